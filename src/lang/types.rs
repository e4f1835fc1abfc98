//! The real types of a compiled language, and what bodies do with their parameters.
//!
//! All that is `spelt` is valid at file scope, outside any namespace.

use super::Function;

#[derive(Debug, Clone)]
pub(crate) struct Constant {
    /// The macro, enumerator or constant, if a header of the project has it.
    pub name: Option<String>,
    pub value: Literal,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Literal {
    Integer(i128),
    Real(f64),
    Text(Vec<u8>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Integer {
    /// A bit-field has its own.
    pub bits: u32,
    pub is_signed: bool,
    /// Plain `char`.
    pub is_character: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Type {
    /// As in a cast, with the project's typedefs and no outer `const`. Empty if it has no name.
    pub spelt: String,
    pub is_const: bool,
    pub kind: Kind,
}

/// What a type is, once its typedefs are followed.
#[derive(Debug, Clone)]
pub(crate) enum Kind {
    Void,
    Bool,
    Integer(Integer),
    Real {
        bits: u32,
    },
    Enum(Vec<(String, i128)>),
    Pointer(Box<Type>),
    Array(Box<Type>, Option<usize>),
    Record(Named),
    /// A function or a `std::function`, with how its parameters are spelt.
    Function {
        parameters: Vec<String>,
        returns: Box<Type>,
    },
    /// `FILE`.
    Stream,
    /// One of C++'s streams that a `std::stringstream` is, or can stand for.
    Iostream,
    String,
    /// Any standard container that grows. A map's element is a `Pair`.
    Container(Box<Type>),
    Pair(Box<[Type; 2]>),
    Optional(Box<Type>),
    Unique(Box<Type>),
    Shared(Box<Type>),
    /// A system's type, of which nothing more is known.
    Other,
}

/// A struct, class or union.
#[derive(Debug, Clone)]
pub(crate) struct Named {
    /// The same through every typedef.
    pub spelt: String,
    /// Its bare name, and those of the typedefs that led to it.
    pub names: Vec<String>,
    pub definition: Option<Function>,
}

impl Type {
    pub fn pointee(&self) -> Option<&Self> {
        if let Kind::Pointer(to) = &self.kind { Some(to) } else { None }
    }

    pub fn record(&self) -> Option<&Named> {
        if let Kind::Record(named) = &self.kind { Some(named) } else { None }
    }

    pub fn integer(&self) -> Option<Integer> {
        if let Kind::Integer(integer) = self.kind { Some(integer) } else { None }
    }

    /// Whether it is written as one of C++'s library, as a `std::array` is.
    pub fn is_standard(&self) -> bool {
        self.spelt.starts_with("std::")
    }

    pub fn is_byte(&self) -> bool {
        matches!(self.kind, Kind::Void | Kind::Integer(Integer { bits: 8, .. }))
    }

    pub fn is_character(&self) -> bool {
        self.integer().is_some_and(|it| it.is_character)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Binding {
    Value,
    Reference,
    Moved,
}

/// A parameter, a field or a result.
#[derive(Debug, Clone)]
pub(crate) struct Variable {
    pub name: String,
    pub ty: Type,
    pub binding: Binding,
    pub stated: Stated,
}

/// What annotations, bounds and records say of a parameter or a field.
#[derive(Debug, Clone, Default)]
pub(crate) struct Stated {
    /// A number, or an expression of its neighbours.
    pub capacity: Option<String>,
    pub is_in_bytes: bool,
    pub is_output: bool,
    pub is_text: bool,
    /// Whether the callee takes it over.
    pub is_taken: Option<bool>,
    /// What every caller passes.
    pub fixed: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Form {
    /// Also a static method. It has its scopes.
    Function(String),
    Method(String),
    Constructor,
}

#[derive(Debug, Clone)]
pub(crate) struct Prototype {
    pub function: Function,
    pub name: String,
    pub form: Form,
    /// A method's object comes first.
    pub parameters: Vec<Variable>,
    /// A constructor's is its class.
    pub returns: Variable,
    pub is_variadic: bool,
    pub is_public: bool,
    pub header: Option<String>,
    /// Whether the unit declares it, so that no header need be added.
    pub is_seen: bool,
    /// Whether the unit, or the header of the same name, defines it.
    pub is_near: bool,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Record {
    /// Those that can be assigned. Of a union, only the first.
    pub fields: Vec<Variable>,
    pub bases: Vec<Named>,
    /// Whether only a constructor can make one.
    pub needs_constructor: bool,
    /// Those that can be called, implicit ones too. An abstract class has none.
    pub constructors: Vec<Prototype>,
    pub is_in_header: bool,
}

/// The declarations that a program sees which includes one unit.
pub(crate) trait Types {
    /// Or why no call of it can be written.
    fn prototype(&self, function: Function) -> Result<Prototype, String>;

    /// Absent if the unit does not see its definition.
    fn record(&self, named: &Named) -> Option<Record>;

    /// The product's functions that such a program can call and whose heads name the type, with its methods.
    fn functions_of(&self, named: &Named) -> Vec<Prototype>;

    /// The declarations and definitions with this qualified name, those that the unit sees first.
    fn functions_named(&self, name: &str) -> Vec<Prototype>;

    /// The classes that derive from it, in the unit and its headers.
    fn subclasses(&self, named: &Named) -> Vec<Named>;

    /// The pure virtual methods that a class leaves to those below it. Absent if one cannot be spelt.
    fn pure_methods(&self, named: &Named) -> Option<Vec<Prototype>>;

    /// The type that a `Use` names as its pointee, as if the function had it.
    fn type_named(&self, function: Function, name: &str) -> Type;

    /// Of a constant expression, as if the function had it.
    fn value(&self, function: Function, expression: &str) -> Option<i128>;

    /// About how often the files that include its header name it.
    fn popularity(&self, function: &Prototype) -> usize;
}

/// What one body does, apart from its callees.
#[derive(Debug, Clone, Default)]
pub(crate) struct Usage {
    /// Without a method's object.
    pub parameters: Vec<Use>,
    pub deletes_this: bool,
    pub constants: Vec<Constant>,
    /// The value of each `return`, where it is a constant.
    pub returned: Vec<Option<i128>>,
    pub has_goto: bool,
    pub callees: Vec<Function>,
    /// The names after `.` and `->`.
    pub members: Vec<String>,
    /// The variables outside any function that it names, but for constants. Its own statics go by its name.
    pub globals: Vec<String>,
    /// Whether it names something that opens, moves or removes a file.
    pub uses_paths: bool,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Use {
    /// In source order.
    pub events: Vec<Event>,
    /// Whether it is subscripted or stepped.
    pub is_indexed: bool,
    /// The place of the parameter that its subscript stays below, as `n` in `for (; i < n; i++) p[i]`.
    pub bound: Option<usize>,
    /// What the first local that takes its value is declared to point to: a name, or `struct` and a tag.
    pub pointee: Option<String>,
    /// The named constants that it is compared with or masked by, with their families.
    pub choices: Vec<(String, i128)>,
    pub is_masked: bool,
}

impl Use {
    pub fn first_access(&self) -> Option<&Event> {
        self.events.iter().find(|it| matches!(it, Event::Reads(_) | Event::Writes(_)))
    }
}

/// Something that is done with a pointer. A field with no name is all that it points to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Event {
    Writes(String),
    /// Other than to see whether it is zero.
    Reads(String),
    Frees {
        is_part: bool,
    },
    /// It or a field is the argument at this place of a call, whose callee may be outside the project.
    Passes {
        callee: Option<Function>,
        at: usize,
        is_part: bool,
    },
}
