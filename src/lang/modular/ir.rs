//! What a language makes of its syntax: expressions, bindings and the heads of definitions.

use std::ops::Range;

use tree_sitter::Node;
use ustr::Ustr;

use crate::base::model::Signature;
use crate::lang::Hint;

/// The member that says what a class's elements are. Read as a type, it is any of the library's containers.
pub(crate) const ELEMENT: &str = "<element>";

/// The member that says what a generic pointer leads to.
pub(crate) const POINTEE: &str = "*";

/// As much of an expression or a type as says what it may be.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Expr {
    Unknown,
    /// A literal or a type of the library's, by the type's name if that is known.
    Outside(Ustr),
    /// A name, apart from those that end with a block.
    Name(Ustr),
    /// A name, as it is seen at a byte of the file.
    Local(Ustr, usize),
    /// A name that can only be a type's or a module's.
    Type(Ustr),
    Member(Box<Expr>, Ustr),
    /// What calling it gives, with the arguments that may matter to that.
    Call(Box<Expr>, Vec<Expr>),
    /// A value of this type.
    Instance(Box<Expr>),
    /// A value of a generic class, with its type arguments.
    Applied(Box<Expr>, Vec<Expr>),
    /// The type argument at a place of the class that the code is in, with what is known of any such type.
    Parameter(usize, Box<Expr>),
    /// One of the library's containers, of these.
    Container(Box<Expr>),
    Element(Box<Expr>),
    /// Its members are `.0`, `.1` and so on.
    Tuple(Vec<Expr>),
    Any(Vec<Expr>),
    /// The first of these that is the project's, or else the first that is known.
    First(Vec<Expr>),
    /// An unnamed function, by what it returns.
    Closure(Box<Expr>),
    /// A function of a written type, by what it is passed and what it returns.
    Callback(Vec<Expr>, Box<Expr>),
    /// What `callee` passes as a parameter to the function that it is given as an argument.
    Passed {
        callee: Box<Expr>,
        argument: usize,
        parameter: usize,
    },
    /// A module, as an import spells it.
    Module(Ustr),
    /// By its qualified name.
    Namespace(Ustr),
    /// A function that is linked to by its name in C.
    Native(Ustr),
    /// The class that the code is in, and its object as its bases see it.
    Class,
    Super,
    /// By its index in the module.
    Defined(u32),
    /// By the byte where it starts.
    DefinedAt(usize),
}

impl Expr {
    pub fn name(name: &str) -> Self {
        Self::Name(name.into())
    }

    pub fn outside(name: &str) -> Self {
        Self::Outside(name.into())
    }

    pub fn member(self, name: &str) -> Self {
        Self::Member(self.into(), name.into())
    }

    /// A tuple's member.
    pub fn part(self, at: usize) -> Self {
        self.member(&format!(".{at}"))
    }

    pub fn called(self) -> Self {
        Self::Call(self.into(), Vec::new())
    }

    pub fn instance(self) -> Self {
        Self::Instance(self.into())
    }

    pub fn contained(self) -> Self {
        Self::Container(self.into())
    }

    pub fn element(self) -> Self {
        Self::Element(self.into())
    }

    pub fn passes(self, argument: usize, parameter: usize) -> Self {
        Self::Passed { callee: self.into(), argument, parameter }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Assigned,
    /// A written type says so, which outweighs any assignment.
    Declared,
    /// It only declares what is defined elsewhere, and so is no symbol.
    Declaration,
    /// It is another name for a type.
    Alias,
    /// With the module as it is written.
    Import(Ustr),
    /// An import that holds in the whole project.
    Prelude(Ustr),
}

/// `target` is one of these:
///
/// - A name. One that starts with a dot is a field that no method of that name hides,
///   and one with other punctuation is no symbol.
/// - A member of a method's object.
/// - `Unknown`, for all the names of a module.
/// - `Super`, for a further base of the class, and `Class`, for a type whose members it has without deriving from it.
pub(crate) struct Binding {
    pub target: Expr,
    pub value: Expr,
    pub role: Role,
    /// The bytes where a name is seen, if not in all of its definition.
    pub within: Option<Range<usize>>,
    /// Those of its symbol, if it makes one.
    pub kind: Option<&'static str>,
    pub visibility: Option<&'static str>,
}

impl Binding {
    pub fn new(target: Expr, value: Expr, role: Role) -> Self {
        Self { target, value, role, within: None, kind: None, visibility: None }
    }

    pub fn named(name: &str, value: Expr, role: Role) -> Self {
        Self::new(Expr::name(name), value, role)
    }

    pub fn enum_case(name: &str) -> Self {
        Self { kind: Some("constant"), ..Self::named(name, Expr::Class.instance(), Role::Declared) }
    }

    /// An import that binds no name.
    pub fn bare_import(module: &str) -> Self {
        Self::new(Expr::outside(""), Expr::Unknown, Role::Import(module.into()))
    }

    pub fn within(self, bytes: Range<usize>) -> Self {
        Self { within: Some(bytes), ..self }
    }
}

/// What a call passes.
#[derive(Debug, Clone)]
pub(crate) struct Argument {
    pub label: Option<Ustr>,
    pub value: Expr,
    /// Whether it fits a parameter of any label, as a trailing closure does.
    pub is_free: bool,
}

/// What an overload takes.
#[derive(Debug, Clone)]
pub(crate) struct Parameter {
    pub label: Option<Ustr>,
    pub needs_label: bool,
    pub value: Expr,
    pub is_optional: bool,
    pub is_variadic: bool,
}

impl Argument {
    pub fn plain(value: Expr) -> Self {
        Self { label: None, value, is_free: false }
    }
}

impl Parameter {
    pub fn plain(value: Expr) -> Self {
        Self { label: None, needs_label: false, value, is_optional: false, is_variadic: false }
    }
}

#[derive(Clone)]
pub(crate) struct Route {
    pub method: String,
    pub path: String,
    pub middleware: Vec<String>,
    /// As it is written and what it is, unless it is the definition that has the route.
    pub handler: Option<(String, Expr)>,
}

impl Route {
    /// `parts` are the prefixes of its path, and its own.
    pub fn new(method: &str, parts: &[&str], middleware: Vec<String>) -> Self {
        let steps = parts.iter().map(|part| part.trim_matches('/')).filter(|part| !part.is_empty());
        let mut path: String = steps.flat_map(|step| ["/", step]).collect();
        if path.is_empty() || parts.last().is_some_and(|last| last.len() > 1 && last.ends_with('/')) {
            path.push('/');
        }
        Self { method: method.to_uppercase(), path, middleware, handler: None }
    }
}

/// A definition, apart from its body.
pub(crate) struct Head<'t> {
    /// It is qualified only if the definition is written outside what holds it.
    pub name: String,
    /// The name that is looked up, if it is another.
    pub bound_as: Option<String>,
    /// A word of `symbols.type`, unless it is a class, a function or a method.
    pub kind: Option<&'static str>,
    /// What tells it from its namesakes.
    pub distinction: String,
    pub whole: Node<'t>,
    /// The first decorator, if it stands before `whole`.
    pub start: Option<Node<'t>>,
    /// The bytes of its own code. By default, those of the field `body`.
    pub body: Option<Range<usize>>,
    pub comment: String,
    pub signature: Option<Signature>,
    /// With those of its types.
    pub parameters: Vec<Binding>,
    /// Given only where there are overloads.
    pub accepts: Vec<Parameter>,
    /// The parameter that is a method's object or class.
    pub receiver: Option<Ustr>,
    pub returns: Option<Expr>,
    pub bases: Vec<Expr>,
    /// The type that it adds its members to, or that it is a method of.
    pub extends: Option<Expr>,
    pub decorators: Vec<String>,
    pub visibility: &'static str,
    pub routes: Vec<Route>,
    pub hints: Vec<Hint>,
    /// Those of `symbols.extra_json`, and `async`. A `property` is called by being read, a `pure` method has no body,
    /// and a `partial` class may go on elsewhere. The name of an `accessor` or a `detached` one is not in scope.
    pub marks: Vec<&'static str>,
}

impl<'t> Head<'t> {
    pub fn new(name: impl Into<String>, whole: Node<'t>) -> Self {
        Self {
            name: name.into(),
            bound_as: None,
            kind: None,
            distinction: String::new(),
            whole,
            start: None,
            body: None,
            comment: String::new(),
            signature: None,
            parameters: Vec::new(),
            accepts: Vec::new(),
            receiver: None,
            returns: None,
            bases: Vec::new(),
            extends: None,
            decorators: Vec::new(),
            visibility: "public",
            routes: Vec::new(),
            hints: Vec::new(),
            marks: Vec::new(),
        }
    }
}

/// The marks that hold.
pub(crate) fn marks<const N: usize>(all: [(&'static str, bool); N]) -> Vec<&'static str> {
    all.into_iter().filter_map(|(mark, holds)| holds.then_some(mark)).collect()
}
