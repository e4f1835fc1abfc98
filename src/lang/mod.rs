//! The seam between languages and the rest: text to symbols, calls and facts. It knows no SQL, model or terminal.

mod anatomy;
pub(crate) mod c;
pub(crate) mod catalog;
mod censor;
mod changes;
pub(crate) mod condition;
pub(crate) mod corrections;
#[cfg(feature = "csharp")]
mod csharp;
mod family;
#[cfg(feature = "go")]
mod go;
pub(crate) mod incidental;
#[cfg(feature = "objc")]
mod objc;
#[cfg(feature = "ruby")]
mod ruby;
#[cfg(feature = "rust")]
mod rust;
#[cfg(feature = "swift")]
mod swift;
// Each language uses only some of it.
#[cfg_attr(not(feature = "default"), allow(dead_code))]
mod modular;
pub(crate) mod native;
pub(crate) mod probe;
#[cfg(feature = "python")]
mod python;
pub(crate) mod questions;
#[cfg(feature = "javascript")]
mod script;
mod slot;
mod snapshot;
#[cfg(feature = "sql")]
mod sql;
pub(crate) mod types;

use ustr::Ustr;

pub use anatomy::{Access, Branch};
pub(crate) use anatomy::{Anatomy, CallUse, Declared, Needed, Passing};
pub(crate) use c::{Caller, Restated, load_mark, restate, runtime as probe_runtime};
pub(crate) use changes::{Change, Changes, Memories, Outline, Stale};
pub(crate) use condition::Condition;
pub(crate) use family::{broken_manifests, passing};
pub(crate) use snapshot::{Languages, Snapshot, UserChoices};

use c::is_auxiliary;

use crate::base::model::{ConnectionType, Definition, Detail, Place, Signature, SymbolId, worded_enum};
use crate::base::source::FileId;
use crate::compile::Compilation;

/// A function, as its front end finds it again while the tree is unchanged.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Function {
    pub id: SymbolId,
    /// The file whose analysis holds it, which says whose front end it is.
    pub unit: FileId,
    pub at: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Target {
    Function(Function),
    /// Defined outside the project.
    External,
    Unresolved,
}

impl Target {
    pub fn function(self) -> Option<Function> {
        match self {
            Self::Function(function) => Some(function),
            _ => None,
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Call {
    /// The same for all the possible targets of one call.
    pub site: u32,
    pub line: u32,
    pub connection_type: ConnectionType,
    pub name: Ustr,
    pub target: Target,
    pub via_macro: Option<Ustr>,
    /// Whether an imported index has it, so that it is not merely inferred.
    pub is_from_compiler: bool,
}

impl Call {
    /// One that the source itself makes, through no macro.
    pub fn new(site: u32, line: u32, connection_type: ConnectionType, name: Ustr, target: Target) -> Self {
        Self { site, line, connection_type, name, target, via_macro: None, is_from_compiler: false }
    }
}

/// A place where the graph may be incomplete.
#[derive(Debug, Clone)]
pub(crate) struct Hint {
    /// A word of `connection_hints.type`.
    pub kind: &'static str,
    pub line: u32,
    pub expression: String,
    pub note: String,
    pub resolved: bool,
}

impl Hint {
    pub fn dynamic_call(line: u32, expression: String, note: String, resolved: bool) -> Self {
        Self { kind: "dynamic_call", line, expression, note, resolved }
    }
}

/// What one function calls, in source order.
#[derive(Debug, Clone, Default)]
pub(crate) struct Calls {
    pub calls: Vec<Call>,
    pub hints: Vec<Hint>,
    /// The places in `calls` of those that a linker would resolve by their names in C.
    pub native: Vec<usize>,
}

impl Calls {
    pub fn next_site(&self) -> u32 {
        self.calls.last().map_or(0, |last| last.site + 1)
    }
}

/// A row of `symbols`, but for its file.
#[derive(Debug, Clone)]
pub(crate) struct Symbol {
    pub id: SymbolId,
    pub kind: &'static str,
    pub name: String,
    pub qualified_name: String,
    pub line_start: u32,
    pub line_end: u32,
    pub parent: Option<SymbolId>,
    pub signature: Option<Signature>,
    pub visibility: Option<&'static str>,
    pub is_async: bool,
    pub decorators: Vec<String>,
    pub exports: Vec<String>,
    pub extra: serde_json::Map<String, serde_json::Value>,
}

impl Symbol {
    fn place(&self, file: &str) -> Place {
        Place {
            function_id: self.id,
            name: self.name.clone(),
            qualified_name: self.qualified_name.clone(),
            file: file.into(),
            start_line: self.line_start,
            end_line: self.line_end,
        }
    }

    pub fn new(
        id: SymbolId,
        kind: &'static str,
        name: String,
        qualified_name: String,
        line_start: u32,
        line_end: u32,
    ) -> Self {
        let (decorators, exports, extra) = Default::default();
        Self {
            id,
            kind,
            name,
            qualified_name,
            line_start,
            line_end,
            parent: None,
            signature: None,
            visibility: None,
            is_async: false,
            decorators,
            exports,
            extra,
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Import {
    pub line: u32,
    pub source: String,
    pub resolved: Option<FileId>,
    pub symbols: Vec<String>,
    /// In force and no part of the language's own library, yet not found.
    pub is_missing: bool,
}

worded_enum! {
    pub(crate) enum RelationKind {
        /// The file has a prototype of the symbol, which is both ends of the relation.
        Declares = "declares",
        Inherits = "inherits",
        Overrides = "overrides",
        UsesType = "uses_type",
        UsesValue = "uses_value",
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Relation {
    pub kind: RelationKind,
    pub from: SymbolId,
    pub to: SymbolId,
    pub line: u32,
}

/// One file's rows of the index.
#[derive(Debug, Default)]
pub(crate) struct FileReport {
    pub language: &'static str,
    pub lines: u32,
    /// Why it could not be read at all.
    pub skipped: Option<String>,
    /// The limits that it met.
    pub problems: Vec<String>,
    pub error_lines: Vec<u32>,
    /// The macros that were taken to be defined.
    pub assumed: Vec<String>,
    pub symbols: Vec<Symbol>,
    pub calls: Vec<(SymbolId, Calls)>,
    pub imports: Vec<Import>,
    pub relations: Vec<Relation>,
}

impl FileReport {
    /// Its `status` and `reason` in `file_manifest`.
    pub fn status(&self) -> (&'static str, Option<String>) {
        let lines: Vec<_> = self.error_lines.iter().map(u32::to_string).collect();
        let errors = (!lines.is_empty()).then(|| format!("syntax error at line {}", lines.join(", ")));
        let faults: Vec<_> = self.problems.iter().cloned().chain(errors).collect();
        match &self.skipped {
            Some(reason) => ("skipped", Some(reason.clone())),
            None if faults.is_empty() => ("done", None),
            None => ("incomplete", Some(faults.join("; "))),
        }
    }
}

/// Orders the definitions of one name, best first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Preference {
    /// For another platform.
    pub foreign: bool,
    /// Not compiled.
    pub inactive: bool,
    /// Of a test, tool or example.
    pub auxiliary: bool,
    pub weak: bool,
}

fn spell_type_first(name: &str, signature: &Signature) -> String {
    let params = signature.params.iter().map(|it| [&it.type_name, &it.name].into_iter().flatten().cloned());
    let params: Vec<_> = params.map(|parts| parts.collect::<Vec<_>>().join(" ")).collect();
    let result = signature.return_type.as_ref().map(|result| format!("{result} ")).unwrap_or_default();
    format!("{result}{name}({})", params.join(", "))
}

/// One family of languages. Every answer is the same whatever was asked before.
pub(crate) trait FrontEnd: Send + Sync {
    fn covers(&self, file: FileId) -> bool;

    /// The files that may define a function with this unqualified name.
    fn files_defining(&self, name: &str) -> Vec<FileId>;

    /// The files to try if those do not, as where a macro may make the name.
    fn files_generating(&self, _name: &str) -> Vec<FileId> {
        Vec::new()
    }

    fn functions_in(&self, file: FileId) -> Vec<Function>;
    fn file_of(&self, function: Function) -> FileId;
    fn place(&self, function: Function) -> Place;
    fn preference(&self, function: Function) -> Preference;
    fn is_test(&self, path: &str) -> bool;

    /// The definitions that another platform or configuration would have in its place.
    fn alternatives(&self, _function: Function) -> Vec<Function> {
        Vec::new()
    }

    /// The definition that a linker would give for a name in C, to code at the path `from`.
    fn linked(&self, _name: &str, _from: &str) -> Option<Function> {
        None
    }

    /// A function's head, as the language would write it.
    fn spell(&self, name: &str, signature: &Signature) -> String {
        spell_type_first(name, signature)
    }

    /// `functions` share one unit, here and in `describe`.
    fn calls(&self, functions: &[Function]) -> Vec<Calls>;

    /// Effects are each function's own, and are carried to its callers later.
    /// It has the text of every file: `Languages::describe` gives what may be shown, and likewise for `dissect`.
    fn describe(&self, functions: &[Function]) -> Vec<Detail>;

    /// The fingerprints, effects and context that version 0.1.0 gave, which the migration of its records needs.
    fn describe_v1(&self, functions: &[Function]) -> Vec<Detail> {
        self.describe(functions)
    }

    /// What a test writer needs of each body.
    fn dissect(&self, functions: &[Function]) -> Vec<Anatomy>;

    /// The other files that its comment, facts and branches may quote: those of its prototypes, and those in its body.
    fn quoted_files(&self, _function: Function) -> Vec<FileId> {
        Vec::new()
    }

    /// A definition's text without its strings and comments. One that a flag gave has no file.
    fn without_literals(&self, _file: Option<FileId>, _text: &str) -> String {
        String::new()
    }

    /// The new text, by its old one, of each of a function's definitions that has code which a macro makes a string of.
    fn without_stringized(
        &self,
        _source: &str,
        _definitions: &[&Definition],
    ) -> foldhash::HashMap<std::sync::Arc<str>, String> {
        foldhash::HashMap::default()
    }

    /// Whether each is one expression with no side effect, about things that exist. `None` if the file cannot be read.
    fn check_conditions(&self, function: Function, conditions: &[Condition]) -> Option<Vec<Result<(), String>>>;

    /// The text that compiles checks and mutants into each function, or why that cannot be done.
    fn instrument(&self, probes: &[probe::Probe]) -> Vec<Result<probe::Instrumented, String>> {
        probes.iter().map(|_| Err("`focal verify` serves only C and C++".into())).collect()
    }

    /// How far a function is offered to a test.
    fn access(&self, function: &Declared) -> Access {
        function.by_visibility()
    }

    /// How to compile a test of it, if the language is one that is compiled by file.
    fn compilation(&self, _function: Function) -> Option<Compilation> {
        None
    }

    /// What a harness asks, if the language is C or C++.
    fn native(&self) -> Option<&dyn native::Native> {
        None
    }

    /// Calls and uses are resolved only for the symbols that `wants_calls` accepts.
    fn report(&self, file: FileId, wants_calls: &dyn Fn(SymbolId) -> bool) -> FileReport;

    /// What must be known later to say whether the file's analysis still holds, if it has been analysed.
    fn memory(&self, _file: FileId) -> Option<Vec<u8>> {
        None
    }

    /// What the changes affect, beyond the changed files, their outlines' keys and `Key::text` of their paths.
    /// `None` asks to be called again with the memories of all files.
    fn stale(&self, _changes: &Changes) -> Option<Stale> {
        Some(Stale::default())
    }

    /// Frees what has not been used of late, among the files up to `reported`. It is worked out again if need be.
    fn trim(&mut self, _reported: FileId) {}

    /// What was assumed in analysing a unit, and the limits that it met.
    fn notes(&self, unit: FileId) -> (Vec<String>, Vec<String>);
}
