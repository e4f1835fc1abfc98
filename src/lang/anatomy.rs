//! What a test writer needs to know of a function, beyond what a model is told.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::model::{Definition, worded_enum};

/// A place where a function goes one way or another.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Branch {
    /// The line in the function's file.
    pub line: u32,
    /// `if`, `loop`, `conditional`, `case` or `catch`.
    pub kind: String,
    /// What decides it.
    pub condition: String,
    /// What the function has tested on the way there, outermost first.
    pub reached_when: Vec<String>,
    /// The macro that it is in.
    pub via_macro: Option<String>,
}

/// When a call is made, and what becomes of its result.
#[derive(Debug, Clone)]
pub(crate) struct CallUse {
    pub line: u32,
    /// The last name in what is called.
    pub name: String,
    pub reached_when: Vec<String>,
    /// Words that follow the caller's name, such as "returns it".
    pub result: String,
}

/// A definition that a function needs, itself or through `distance` others.
#[derive(Debug, Clone)]
pub(crate) struct Needed {
    pub definition: Definition,
    pub comment: String,
    pub distance: u32,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Anatomy {
    pub branches: Vec<Branch>,
    pub calls: Vec<CallUse>,
    /// Nearest first.
    pub needs: Vec<Needed>,
}

/// What a parameter's type lets a function do with its argument.
#[derive(Clone, Copy, Default)]
pub(crate) struct Passing {
    pub is_read_only: bool,
    /// Whether the function can hand out a new value through it.
    pub is_output: bool,
}

worded_enum! {
    /// How far a function is offered to other code.
    pub enum Access {
        /// It is part of the project's interface.
        Public = "public",
        /// Other files can call it, but it is no part of that interface.
        Internal = "internal",
        /// It can be linked to, but no header declares it.
        Undeclared = "undeclared",
        /// It is known only in its own file.
        Static = "static",
        /// A protected member.
        Protected = "protected",
        /// A private member.
        Private = "private",
    }
}

impl Access {
    pub(crate) fn is_callable(self) -> bool {
        self <= Self::Internal
    }
}

/// What the index says of where a function is declared.
#[derive(Debug, Clone, Default)]
pub(crate) struct Declared {
    pub file: String,
    pub prototype_files: Vec<String>,
    /// A word of `symbols.visibility`.
    pub visibility: Option<String>,
}

impl Declared {
    pub fn by_visibility(&self) -> Access {
        match self.visibility.as_deref() {
            Some("private") => Access::Private,
            Some("protected") => Access::Protected,
            Some("internal") => Access::Static,
            _ => Access::Public,
        }
    }
}
