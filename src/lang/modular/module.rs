//! What is kept of a file: its definitions, what their names are bound to, and their calls.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use ustr::Ustr;

use super::ir::{Argument, Expr, Parameter, Role};
use super::resolve::{Lineage, Value, Values};
use crate::base::source::FileId;
use crate::lang::questions::Remembered;
use crate::lang::{Hint, Symbol};

#[derive(Debug, Clone)]
pub(super) struct Bound {
    pub value: Expr,
    /// The definition that `value` is written in.
    pub scope: u32,
    pub role: Role,
    pub within: Option<Range<usize>>,
    /// Whether it is not compiled for the target.
    pub is_inactive: bool,
    /// The bytes of the node that binds it. Empty for a parameter or a definition.
    pub written: Range<usize>,
    /// The variable, constant or alias that it made.
    pub symbol: Option<u32>,
}

impl Bound {
    pub fn new(value: Expr, scope: u32, role: Role) -> Self {
        Self { value, scope, role, within: None, is_inactive: false, written: 0..0, symbol: None }
    }

    pub fn is_import(&self) -> bool {
        matches!(self.role, Role::Import(_) | Role::Prelude(_))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Call,
    Macro,
    /// Most are the language's own, so one is listed only if the project defines it.
    Operator,
    Access,
    Reference,
}

pub(super) struct Site {
    pub kind: Use,
    pub line: u32,
    pub callee: Expr,
    pub arguments: Option<Vec<Argument>>,
    /// As written.
    pub text: Ustr,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Ref {
    pub file: FileId,
    pub at: u32,
}

impl Ref {
    /// The module itself.
    pub fn top(file: FileId) -> Self {
        Self { file, at: 0 }
    }
}

/// Definitions or files, and for each name those of them that bind it.
pub(super) struct ByName<T> {
    pub all: Vec<T>,
    binders: HashMap<Ustr, Vec<T>>,
}

impl<T: Copy> ByName<T> {
    pub fn new<N: IntoIterator<Item = Ustr>>(all: Vec<T>, names: impl Fn(T) -> N) -> Self {
        let mut binders = HashMap::<_, Vec<_>>::default();
        for &it in &all {
            names(it).into_iter().for_each(|name| binders.entry(name).or_default().push(it));
        }
        Self { all, binders }
    }

    pub fn binding(&self, name: Ustr) -> &[T] {
        self.binders.get(&name).map_or(&[], Vec::as_slice)
    }
}

/// A module's definitions, by each type that they name.
pub(super) type ByType = OnceLock<Remembered<HashMap<Value, Vec<Ref>>>>;

/// What has been worked out about a definition, and what that rests on.
#[derive(Default)]
pub(super) struct Known {
    pub wildcards: OnceLock<Remembered<Values>>,
    pub extended: OnceLock<Remembered<Values>>,
    pub lineage: OnceLock<Remembered<Arc<Lineage>>>,
    pub parts: OnceLock<Remembered<Arc<ByName<Ref>>>>,
    pub subclasses: OnceLock<Remembered<Vec<Ref>>>,
}

/// The module itself, or anything in it that is a symbol.
pub(super) struct Def {
    pub symbol: Symbol,
    pub parent: Option<u32>,
    /// Whether it has members.
    pub is_class: bool,
    /// The name that it is looked up by.
    pub key: Ustr,
    /// What tells it and its members from their namesakes.
    pub distinction: String,
    /// Where its decorators start.
    pub start: usize,
    pub whole: Range<usize>,
    pub body: Range<usize>,
    pub comment: String,
    pub receiver: Option<Ustr>,
    pub accepts: Vec<Parameter>,
    pub names: HashMap<Ustr, Vec<Bound>>,
    /// The modules all of whose names it has.
    pub wildcards: Vec<Bound>,
    pub bases: Vec<Expr>,
    /// The types whose members it has without deriving from them.
    pub embedded: Vec<Expr>,
    pub extends: Option<Expr>,
    pub returns: Vec<Bound>,
    pub sites: Vec<Site>,
    pub hints: Vec<Hint>,
    pub known: Known,
}

impl Def {
    pub fn new(symbol: Symbol, parent: Option<u32>, whole: Range<usize>) -> Self {
        Self {
            symbol,
            parent,
            is_class: false,
            key: Ustr::default(),
            distinction: String::new(),
            start: whole.start,
            whole,
            body: 0..0,
            comment: String::new(),
            receiver: None,
            accepts: Vec::new(),
            names: HashMap::default(),
            wildcards: Vec::new(),
            bases: Vec::new(),
            embedded: Vec::new(),
            extends: None,
            returns: Vec::new(),
            sites: Vec::new(),
            hints: Vec::new(),
            known: Known::default(),
        }
    }

    pub fn is_function(&self) -> bool {
        matches!(self.symbol.kind, "function" | "method")
    }

    /// The bytes before its body.
    pub fn head(&self) -> Range<usize> {
        self.whole.start..if self.body.is_empty() { self.whole.end } else { self.body.start }
    }

    pub fn is(&self, kind: &str) -> bool {
        self.symbol.kind == kind
    }

    /// Whether it only implements one interface for a type, which may have other methods of the same names.
    pub fn implements_apart(&self) -> bool {
        self.is_class && !self.distinction.is_empty()
    }

    pub fn has(&self, mark: &str) -> bool {
        self.symbol.extra.contains_key(mark)
    }
}

pub(super) struct Imported {
    pub line: u32,
    pub module: Ustr,
    pub names: Vec<String>,
}

/// The first definition is the module itself.
#[derive(Default)]
pub(super) struct Module {
    pub defs: Vec<Def>,
    pub imports: Vec<Imported>,
    pub package: Ustr,
    /// What the whole project sees, by qualified name: the definition that binds it, and the name there.
    pub shared: HashMap<String, Vec<(u32, Ustr)>>,
    /// Those that add to a type, and those that derive from one.
    pub extensions: ByType,
    pub heirs: ByType,
    /// Its functions and methods, by name.
    pub functions: OnceLock<ByName<u32>>,
    pub error_lines: Vec<u32>,
    /// Why it could not be read.
    pub skipped: Option<String>,
    /// The limits that it passes.
    pub problems: Vec<String>,
}

impl Module {
    pub fn functions_named(&self, name: Ustr) -> &[u32] {
        let index = || {
            let functions = (0..self.defs.len() as u32).filter(|&at| self.defs[at as usize].is_function()).collect();
            ByName::new(functions, |at| [self.defs[at as usize].symbol.name.as_str().into()])
        };
        self.functions.get_or_init(index).binding(name)
    }
}
