//! The rows of the index and of manual work, as the store gives them and as reports show them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::model::{ConnectionType, FactKind, Origin, Place, SymbolId};

/// Anything that the project defines.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Symbol {
    /// Its id.
    pub id: SymbolId,
    /// A word of `symbols.type`.
    pub kind: String,
    /// Its name, without namespaces or classes. Empty if it has none.
    pub name: String,
    /// Its name, with them.
    pub qualified_name: String,
    /// Relative to the project, with `/`.
    pub file: String,
    /// Counted from 1.
    pub start_line: u32,
    /// The last line, inclusive.
    pub end_line: u32,
}

impl Symbol {
    pub(crate) fn is_function(&self) -> bool {
        matches!(&*self.kind, "function" | "method")
    }

    pub(crate) fn holds_methods(&self) -> bool {
        matches!(&*self.kind, "class" | "struct" | "union" | "enum" | "interface" | "impl")
    }
}

impl Place {
    pub(crate) fn of(Symbol { id, name, qualified_name, file, start_line, end_line, .. }: Symbol) -> Self {
        Self { function_id: id, name, qualified_name, file, start_line, end_line }
    }
}

/// One call, with one of its possible targets.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CallSite {
    /// How many calls it is from the function that was asked about, counting itself.
    pub depth: u32,
    /// The function that it is in, or the variable whose initializer it is in.
    pub caller: Place,
    /// Absent if it is outside the project or unresolved.
    pub callee: Option<Place>,
    /// The callee's name, or the expression that is called.
    pub callee_name: String,
    /// The line in the caller's file.
    pub call_line: u32,
    /// How it reaches the callee.
    pub connection_type: ConnectionType,
    /// The macro that it is made through.
    pub via_macro: Option<String>,
    /// `source`, `clangd`, `manual` or `model`.
    pub origin: String,
    /// Whether the callee could not be determined.
    pub is_unresolved: bool,
}

impl CallSite {
    pub(crate) fn is_link(&self) -> bool {
        matches!(&*self.origin, "manual" | "model")
    }

    pub(crate) fn is_call(&self) -> bool {
        !matches!(self.connection_type, ConnectionType::Reference | ConnectionType::Inactive)
    }
}

/// A call whose targets are not known.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct OpenHint {
    /// Its id in `connection_hints`.
    pub id: i64,
    /// A word of `connection_hints.type`.
    pub kind: String,
    /// The file that it is in.
    pub file: String,
    /// Its line.
    pub line: u32,
    /// What is called.
    pub expression: String,
    /// Why it is open.
    pub note: String,
}

/// An edge that a user or a model gave.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Link {
    /// The function that makes the call.
    pub caller: Place,
    /// The function that it reaches.
    pub callee: Place,
    /// The hint that it settles.
    pub hint_id: Option<i64>,
    /// Who says so.
    pub origin: Origin,
}

/// A condition that was added by hand or imported.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Annotation {
    /// What it is removed by. An id is never used again.
    pub id: i64,
    /// Its function, or the one that it had last.
    pub function_id: SymbolId,
    /// That function's name.
    pub qualified_name: String,
    /// That function's file.
    pub file: String,
    /// `precondition` or `postcondition`.
    pub kind: FactKind,
    /// In words.
    pub text: String,
    /// As an expression of the function's language.
    pub expr: Option<String>,
    /// `manual` or `imported`.
    pub origin: Origin,
    /// Whether its function is gone from the source, and no one function has taken its place.
    pub is_orphaned: bool,
}

/// A symbol or a roll-up that was found.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SearchHit {
    /// Its id in `symbols` or `rollups`.
    pub id: SymbolId,
    /// A word of `symbols.type` or `rollups.kind`.
    pub kind: String,
    /// Its name, without namespaces or classes.
    pub name: String,
    /// Its name, with them.
    pub qualified_name: String,
    /// Relative to the project, with `/`. Empty for what is in no one file or folder.
    pub file: String,
    /// Counted from 1. A folder has none.
    pub start_line: Option<u32>,
    /// The last line, inclusive.
    pub end_line: Option<u32>,
    /// Empty until it has a current one.
    pub summary: String,
}
