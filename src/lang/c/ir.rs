//! What is kept of a file once it is parsed: its declarations, and as much of each body as calls depend on.
//! Names are as written. Only locals are resolved, since everything else may be declared in another file.

use serde::{Deserialize, Serialize};
use ustr::Ustr;

use crate::base::model::SymbolId;
use crate::base::source::FileId;

pub(super) type Name = Ustr;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Segment {
    pub name: Name,
    pub args: Option<Box<[Type]>>,
}

/// Such as `::a::b<int>::c`. It has at least one segment.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Path {
    pub rooted: bool,
    pub segments: Box<[Segment]>,
}

impl Path {
    pub fn simple(name: Name) -> Self {
        Self { rooted: false, segments: [Segment { name, args: None }].into() }
    }

    pub fn last(&self) -> &Segment {
        &self.segments[self.segments.len() - 1]
    }

    /// The names, without template arguments.
    pub fn spelt(&self) -> String {
        self.segments.iter().map(|segment| segment.name.as_str()).collect::<Vec<_>>().join("::")
    }
}

/// In the order of the usual arithmetic conversions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) enum Builtin {
    Void,
    Bool,
    Char,
    SignedChar,
    UnsignedChar,
    Short,
    UnsignedShort,
    Int,
    Unsigned,
    Long,
    UnsignedLong,
    LongLong,
    UnsignedLongLong,
    Int128,
    UnsignedInt128,
    Float,
    Double,
    LongDouble,
}

impl Builtin {
    pub fn is_unsigned(self) -> bool {
        use Builtin::{Bool, Unsigned, UnsignedChar, UnsignedInt128, UnsignedLong, UnsignedLongLong, UnsignedShort};
        matches!(
            self,
            Bool | UnsignedChar | UnsignedShort | Unsigned | UnsignedLong | UnsignedLongLong | UnsignedInt128
        )
    }
}

/// An operator, `?`, `{}` or `sizeof`, applied to constants or a type.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Operation {
    pub symbol: Name,
    pub operands: Box<[Type]>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) enum Base {
    #[default]
    Unknown,
    Builtin(Builtin),
    /// One plain name.
    Name(Name),
    Path(Box<Path>),
    /// `struct name`.
    Tag(Name),
    /// A type that is defined on the spot, by its index among the declarations.
    Defined(u32),
    Auto,
    /// `decltype`.
    Of(Box<Body>),
    /// A template argument that is a number, `true` or `false`.
    Constant(u64),
    Computed(Box<Operation>),
    /// A function that returns this.
    Function(Box<Type>),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Reference {
    #[default]
    None,
    Lvalue,
    Rvalue,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Type {
    pub base: Base,
    /// Pointers and array dimensions together.
    pub pointers: u8,
    /// How many of the outermost are array dimensions.
    pub dimensions: u8,
    /// Of the base, not of a pointer to it.
    pub is_const: bool,
    pub reference: Reference,
}

impl Type {
    /// The name of its base, if that has one.
    pub fn spelt(&self) -> Option<String> {
        match &self.base {
            Base::Name(name) | Base::Tag(name) => Some(name.to_string()),
            Base::Path(path) => Some(path.spelt()),
            _ => None,
        }
    }
}

impl From<Base> for Type {
    fn from(base: Base) -> Self {
        Self { base, ..Self::default() }
    }
}

/// One node of an expression. Its operands follow it in [`Body::nodes`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Op {
    /// Evaluates its operands, and has no value that matters.
    Opaque,
    Literal(Builtin),
    Zero,
    Null,
    Text,
    This,
    Local(u32),
    Name(Name),
    /// By its index in [`Body::paths`].
    Path(u32),
    /// The object, then a `Name` or `Path`.
    Dot,
    Arrow,
    /// The callee, then the arguments.
    Call,
    /// `(name)(x)`, which is a call unless the name is a type.
    CallOrCast,
    /// The symbol, such as `+`, `[]` or `=`, with one operand or two.
    Operator(Name),
    /// `x++` or `x--`.
    Postfix(Name),
    Conditional,
    /// Has the value of its last operand.
    Sequence,
    /// These three name a type by its index in [`Body::types`].
    Cast(u32),
    New(u32),
    /// `T{...}` or `(T){...}`.
    Braced(u32),
    Delete,
    List,
    /// `.name = operand` in a list. An array's designator has no name.
    Designated(Name),
    /// A local, with its initializer's operands.
    Declare(u32),
    /// A constructor's member or base: a `Name` or `Path`, then the arguments.
    Initialize,
    Return,
    Lambda,
    /// What a lambda returns.
    Yield,
    /// `sizeof`, in a whole body.
    Size,
    /// In a lambda it has the written result, by its index in [`Body::types`].
    Coroutine(Resumption, Option<u32>),
    /// A literal with a suffix, by the name of its operator.
    Suffix(Name),
    /// `_Generic`: the expression whose type chooses, then the associations.
    Generic,
    /// One arm of a `Generic`. The default has no type.
    Association(Option<u32>),
    /// A function's name, then a `Cast` to each parameter of the overload that is meant.
    Overload,
}

/// `co_await`, `co_yield` or `co_return`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Resumption {
    Await,
    Yield,
    Return,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Expr {
    pub op: Op,
    /// How many nodes it spans, itself included.
    pub size: u32,
    pub line: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Init {
    Parameter,
    /// `T x;`, `T x(a)` or `T x{a}`.
    Direct,
    /// `T x = a`.
    Copy,
    /// Each element of a range.
    Element,
    /// The n-th name of `auto [a, b]`, whose whole is the given local.
    Binding(u32, u8),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Local {
    pub name: Name,
    pub ty: Type,
    pub init: Init,
    /// Its `Declare` node.
    pub node: Option<u32>,
    pub is_static: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Body {
    /// Whole statements, one after another.
    pub nodes: Vec<Expr>,
    /// The parameters come first.
    pub locals: Vec<Local>,
    pub paths: Vec<Path>,
    pub types: Vec<Type>,
    /// The nodes that came through a macro, in order, with its name.
    pub via: Vec<(u32, Name)>,
    /// Each name of a type or value that is no local, and whether it follows `struct`.
    pub mentions: Vec<(Name, bool)>,
    /// The names that are called in arms which are not compiled, with their lines.
    pub inactive_calls: Vec<(Name, u32)>,
}

impl Body {
    pub fn operands(&self, at: usize) -> impl Iterator<Item = usize> + Clone {
        let end = at + self.nodes[at].size as usize;
        let within = move |at: usize| (at < end).then_some(at);
        std::iter::successors(within(at + 1), move |&operand| within(operand + self.nodes[operand].size as usize))
    }

    pub fn operand(&self, at: usize, which: usize) -> Option<usize> {
        self.operands(at).nth(which)
    }

    /// The last name of a `Name` or `Path`, or the member that a `Dot` or `Arrow` names.
    pub fn name_at(&self, at: usize) -> Option<Name> {
        match self.nodes[at].op {
            Op::Name(name) => Some(name),
            Op::Path(path) => Some(self.paths[path as usize].last().name),
            Op::Dot | Op::Arrow => self.name_at(self.operand(at, 1)?),
            _ => None,
        }
    }

    pub fn via_at(&self, at: usize) -> Option<Name> {
        self.via.binary_search_by_key(&(at as u32), |via| via.0).ok().map(|found| self.via[found].1)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Role {
    Ordinary,
    Constructor,
    Destructor,
    Conversion,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Param {
    pub name: Name,
    pub ty: Type,
    pub spelt: Name,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Function {
    pub role: Role,
    pub returns: Type,
    pub returns_spelt: Name,
    pub params: Box<[Param]>,
    /// How many parameters have no default.
    pub required: u16,
    pub variadic: bool,
    pub body: Option<Body>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Tag {
    Struct,
    Class,
    Union,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) enum Entity {
    Function(Box<Function>),
    Class {
        tag: Tag,
        bases: Box<[Type]>,
    },
    Enum,
    Enumerator,
    Alias(Type),
    /// Its body is one assignment, of the initializer.
    Variable {
        ty: Type,
        body: Option<Box<Body>>,
    },
    Lambda,
    Namespace,
    NamespaceAlias(Box<Path>),
    Using(Box<Path>),
    UsingNamespace(Box<Path>),
    /// `module name;` or `import name;`, without a partition. Each is declared as [`MODULE_LINE`].
    Module {
        name: Name,
        is_import: bool,
    },
}

pub(super) const MODULE_LINE: &str = "<module>";

/// A set of the constants below.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Traits(u32);

impl Traits {
    pub const STATIC: Self = Self(1);
    pub const EXTERN: Self = Self(1 << 1);
    pub const VIRTUAL: Self = Self(1 << 2);
    pub const PURE: Self = Self(1 << 3);
    pub const CONST: Self = Self(1 << 4);
    pub const EXPLICIT: Self = Self(1 << 5);
    pub const FRIEND: Self = Self(1 << 6);
    /// `= default` or `= delete`.
    pub const GENERATED: Self = Self(1 << 7);
    pub const WEAK: Self = Self(1 << 8);
    pub const UNNAMED_NAMESPACE: Self = Self(1 << 9);
    pub const INACTIVE: Self = Self(1 << 10);
    /// Inactive, in an arm for another platform.
    pub const FOREIGN: Self = Self(1 << 11);
    pub const PRIVATE: Self = Self(1 << 12);
    pub const PROTECTED: Self = Self(1 << 13);
    /// `enum class`.
    pub const SCOPED: Self = Self(1 << 14);
    /// Qualified with `&&`.
    pub const RVALUE: Self = Self(1 << 15);
    /// Its text had a syntax error.
    pub const BROKEN: Self = Self(1 << 16);
    pub const MUTABLE: Self = Self(1 << 17);
    /// By a module.
    pub const EXPORTED: Self = Self(1 << 18);

    pub fn has(self, any: Self) -> bool {
        self.0 & any.0 != 0
    }

    pub fn when(self, holds: bool) -> Self {
        if holds { self } else { Self::default() }
    }
}

impl std::ops::BitOr for Traits {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct TemplateParam {
    pub name: Name,
    /// If it stands for a value.
    pub ty: Option<Type>,
    pub default: Option<Type>,
    pub is_pack: bool,
}

/// What few declarations have.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Rare {
    /// The `A::B` of `void A::B::f() {}`.
    pub qualifier: Option<Path>,
    pub is_template: bool,
    /// Those of every `template <...>` before it.
    pub template_params: Vec<TemplateParam>,
    /// The arguments after its name, if it is a specialization.
    pub specializes: Option<Box<[Type]>>,
    /// What a C++ constant is. An enumerator with none has its position.
    pub value: Option<Box<Type>>,
    /// Its `requires` clauses, joined.
    pub constraint: Option<Box<Type>>,
    /// For an inactive function, the macro whose definition would compile it.
    pub enabled_by: Option<Name>,
    /// The function that its `alias` attribute names.
    pub alias_of: Option<Name>,
    /// Members, enumerators, or what a function declares.
    pub children: Vec<u32>,
}

/// Where something is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
    pub first_line: u32,
    pub last_line: u32,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Decl {
    pub id: SymbolId,
    /// Empty for an unnamed type.
    pub name: Name,
    pub namespace: Name,
    /// The class, enum or function that it is written in.
    pub parent: Option<u32>,
    pub entity: Entity,
    pub traits: Traits,
    pub span: Span,
    pub rare: Option<Box<Rare>>,
}

impl Decl {
    pub fn function(&self) -> Option<&Function> {
        match &self.entity {
            Entity::Function(function) => Some(function),
            _ => None,
        }
    }

    pub fn body(&self) -> Option<&Body> {
        match &self.entity {
            Entity::Function(function) => function.body.as_ref(),
            Entity::Variable { body, .. } => body.as_deref(),
            _ => None,
        }
    }

    /// A function that is a node of the call graph: one with a body, or a pure virtual.
    pub fn is_callable(&self) -> bool {
        self.function().is_some_and(|function| function.body.is_some() || self.traits.has(Traits::PURE))
    }

    pub fn is_class(&self) -> bool {
        matches!(self.entity, Entity::Class { .. })
    }

    pub fn is_type(&self) -> bool {
        matches!(self.entity, Entity::Class { .. } | Entity::Enum | Entity::Alias(_))
    }

    pub fn qualifier(&self) -> Option<&Path> {
        self.rare.as_ref()?.qualifier.as_ref()
    }

    pub fn children(&self) -> &[u32] {
        self.rare.as_ref().map_or(&[], |rare| &rare.children)
    }

    pub fn template_params(&self) -> &[TemplateParam] {
        self.rare.as_ref().map_or(&[], |rare| &rare.template_params)
    }

    pub fn value(&self) -> Option<&Type> {
        self.rare.as_ref()?.value.as_deref()
    }

    pub fn constraint(&self) -> Option<&Type> {
        self.rare.as_ref()?.constraint.as_deref()
    }

    pub fn alias_of(&self) -> Option<Name> {
        self.rare.as_ref()?.alias_of
    }

    pub fn is_template(&self) -> bool {
        self.rare.as_ref().is_some_and(|rare| rare.is_template)
    }

    pub fn specializes(&self) -> Option<&[Type]> {
        self.rare.as_ref()?.specializes.as_deref()
    }
}

/// The scopes that a declaration is written in, and its name, joined by `::`.
pub(super) fn qualified_name(decls: &[Decl], decl: &Decl) -> String {
    let parent = decl.parent.map(|parent| &decls[parent as usize]).filter(|_| !decl.traits.has(Traits::FRIEND));
    let outer = match parent {
        Some(parent) if matches!(parent.entity, Entity::Enum) && !parent.traits.has(Traits::SCOPED) => {
            parent.parent.map_or(parent.namespace.to_string(), |class| qualified_name(decls, &decls[class as usize]))
        }
        Some(parent) => qualified_name(decls, parent),
        None if decl.qualifier().is_some_and(|qualifier| qualifier.rooted) => String::new(),
        None => decl.namespace.to_string(),
    };
    let parts = [outer, decl.qualifier().map(Path::spelt).unwrap_or_default(), decl.name.to_string()];
    parts.iter().filter(|part| !part.is_empty()).map(String::as_str).collect::<Vec<_>>().join("::")
}
