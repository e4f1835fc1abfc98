//! The vocabulary that the front ends, the store and the summarizer share. It knows no language.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Defines an enum that is one fixed word in JSON and in the database.
macro_rules! worded_enum {
    ($(#[$doc:meta])* $vis:vis enum $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        #[derive(schemars::JsonSchema)]
        #[non_exhaustive]
        $vis enum $name {
            $($(#[$variant_doc])* #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            /// The word that stands for this in JSON and in the database.
            $vis fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word,)+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl $crate::base::model::Worded for $name {
            fn from_word(word: &str) -> Option<Self> {
                match word { $($word => Some(Self::$variant),)+ _ => None }
            }
        }
    };
}
pub(crate) use worded_enum;

/// An enum that can be read back from its word.
pub(crate) trait Worded: Sized {
    fn from_word(word: &str) -> Option<Self>;
}

/// A hash of what a symbol is, not of where it stands: the same in every table and every database.
/// It has 53 bits, so JavaScript reads it exactly.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct SymbolId(pub(crate) i64);

impl SymbolId {
    pub(crate) fn of<'a>(identity: impl IntoIterator<Item = &'a str>) -> Self {
        let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
        for part in identity {
            hasher.update(part.as_bytes());
            hasher.update(&[0]);
        }
        Self((hasher.digest() >> 11) as i64)
    }

    /// The number in the database's `id` and `function_id` columns.
    pub fn get(self) -> i64 {
        self.0
    }
}

impl fmt::Display for SymbolId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A function and where it is defined.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Place {
    /// Its id.
    pub function_id: SymbolId,
    /// Its name, without namespaces or classes.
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

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}:{})", self.qualified_name, self.file, self.start_line)
    }
}

worded_enum! {
    /// How a call reaches its callee.
    pub enum ConnectionType {
        /// By name, also through macros.
        Direct = "direct",
        /// The method that a virtual call names.
        Virtual = "virtual",
        /// An overrider of the method that a virtual call names.
        Override = "override",
        /// A possible target of a pointer.
        Indirect = "indirect",
        /// Not called, but passed as a value.
        Reference = "reference",
        /// In a conditional arm that is not compiled.
        Inactive = "inactive",
    }
}

worded_enum! {
    /// What became of a call when a closure was built.
    pub enum Outcome {
        /// The callee is built, and the call is an edge.
        Followed = "followed",
        /// The project has no definition of the callee.
        External = "external",
        /// Cut by the depth limit.
        Depth = "depth",
        /// Cut by a stop pattern.
        StopAt = "stop_at",
        /// A pointer or virtual call with more targets than a closure follows.
        TooManyTargets = "too_many_targets",
        /// A possible target that only a test has, of a call that is in no test.
        TestOnly = "test_only",
        /// The callee could not be determined.
        Unresolved = "unresolved",
        /// A reference or an inactive call, which closures do not follow.
        NotCalled = "not_called",
    }
}

worded_enum! {
    /// Who says that a condition holds.
    pub enum Origin {
        /// An assert in the code.
        Assert = "assert",
        /// An annotation such as `_In_` or `nonnull`.
        Annotation = "annotation",
        /// The function's comment.
        Doc = "doc",
        /// A language model.
        Model = "model",
        /// A user.
        Manual = "manual",
        /// Another tool's database.
        Imported = "imported",
    }
}

worded_enum! {
    /// What a [`Fact`] is about.
    pub enum FactKind {
        /// Must hold on entry.
        Precondition = "precondition",
        /// Holds on return.
        Postcondition = "postcondition",
        /// A return or a throw, with the guard that leads to it.
        Return = "return",
        /// A global or field that is read.
        Reads = "reads",
        /// A global or field that is written.
        Writes = "writes",
        /// An effect: `allocates`, `frees`, `locks`, `io` or `aborts`.
        Effect = "effect",
        /// A call whose result is thrown away.
        DiscardedResult = "discarded_result",
    }
}

worded_enum! {
    /// Why an effect is no part of a function's own work.
    pub enum Incidental {
        /// It comes from an assert.
        Assert = "assert",
        /// It comes from logging or tracing.
        Logging = "logging",
    }
}

/// Something derived from the code, with no model.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Fact {
    /// What it is about.
    pub kind: FactKind,
    /// The fact in a few words, or the code that it names.
    pub text: String,
    /// A condition as an expression, or the guard of a return.
    pub expr: Option<String>,
    /// For a condition, where it came from.
    pub origin: Option<Origin>,
    /// The line in the function's file.
    pub line: u32,
    /// For an effect, the callee that it comes through.
    pub via: Option<String>,
    /// For an effect, whether it comes only from asserts or from logging.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub incidental: Option<Incidental>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Signature {
    pub params: Vec<Param>,
    pub return_type: Option<String>,
    /// The result's type, as the doc comment gives it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doc_type: Option<String>,
}

impl Signature {
    pub fn new(params: Vec<Param>, return_type: Option<String>) -> Self {
        Self { params, return_type, doc_type: None }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Param {
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doc_type: Option<String>,
}

impl Param {
    pub fn new(name: Option<String>, type_name: Option<String>) -> Self {
        Self { name, type_name, doc_type: None }
    }
}

/// A macro, type, constant, global or prototype that a function uses. Its text is all from one file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Definition {
    /// A word of `symbols.type`, or `include` or `conditional`.
    pub kind: String,
    pub name: String,
    /// `<command line>` or `<built-in>` for a macro that no file defines, whose line is 0.
    pub file: String,
    pub line: u32,
    pub text: std::sync::Arc<str>,
}

/// All that a model is told about one function, apart from its callees.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Detail {
    pub language: String,
    pub signature: Signature,
    /// As written, from `start_line` to `end_line`.
    pub source: String,
    /// The doc comment without its markers, from the definition or its prototype.
    pub comment: String,
    /// Most useful first.
    pub context: Vec<Definition>,
    pub facts: Vec<Fact>,
    /// A hash of the tokens, comment, context and facts. Moving or re-indenting the code leaves it as it is.
    pub fingerprint: String,
}

/// One call made by a built function.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct BuiltCall {
    pub caller: SymbolId,
    /// Set for any callee in the project, built or not.
    pub callee: Option<SymbolId>,
    pub callee_name: String,
    /// The file and first line of the callee.
    pub callee_at: Option<(String, u32)>,
    pub line: u32,
    pub connection_type: ConnectionType,
    pub via_macro: Option<String>,
    pub outcome: Outcome,
}

worded_enum! {
    /// The system that code is taken to be compiled for.
    pub enum Target {
        /// Linux, with GCC.
        Linux = "linux",
        /// macOS, with Clang.
        Macos = "macos",
        /// Windows, with Microsoft's compiler.
        Windows = "windows",
    }
}

/// The system that focal runs on.
impl Default for Target {
    fn default() -> Self {
        Self::from_word(std::env::consts::OS).unwrap_or(Self::Linux)
    }
}

impl std::str::FromStr for Target {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        Self::from_word(word).ok_or_else(|| format!("`{word}` is no target; use windows, linux or macos"))
    }
}

/// Which files make up a project, and how they are compiled. Relative paths start at the project's folder.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// A `compile_commands.json` or `compile_flags.txt`. By default, the one in the project or its `build` folder.
    pub compile_commands: Option<String>,
    /// Macros to define, as `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Macros to undefine.
    pub undefines: Vec<String>,
    /// Folders to look for includes in.
    pub include_dirs: Vec<String>,
    /// Globs of files to leave out.
    pub exclude: Vec<String>,
    /// If there are any, globs of the only files to take.
    pub include: Vec<String>,
    /// By default, the system that focal runs on.
    pub target: Option<Target>,
}

impl Settings {
    /// The same over a project's own settings. What those exclude stays excluded, since it may be secret.
    pub(crate) fn over_project(self, project: Self) -> Self {
        let exclude = [&project.exclude[..], &self.exclude].concat();
        Self { exclude, ..self.over(project) }
    }

    /// These settings, and `below` for each that is not set.
    pub(crate) fn over(self, below: Self) -> Self {
        let list = |own: Vec<String>, below| if own.is_empty() { below } else { own };
        Self {
            compile_commands: self.compile_commands.or(below.compile_commands),
            defines: list(self.defines, below.defines),
            undefines: list(self.undefines, below.undefines),
            include_dirs: list(self.include_dirs, below.include_dirs),
            exclude: list(self.exclude, below.exclude),
            include: list(self.include, below.include),
            target: self.target.or(below.target),
        }
    }
}
