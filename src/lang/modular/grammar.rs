//! What is plain data about a language: its parsers and queries, its rules of scope, and what its library does.
//!
//! The query `definitions` has these captures:
//!
//! | capture | is |
//! |---|---|
//! | `function`, `class` | a definition, for `Language::head`. A `class` is anything that has members. |
//! | `binding` | what gives names their values, imports too, for `Language::bindings` |
//! | `call`, `macro`, `operator` | a call, a macro's invocation or an operator, for `Language::callee` |
//! | `access`, `reference` | a member that may be a property, and a value that may be a function |
//! | `returned` | what a function returns |
//! | `hint`, `route`, `export` | for the methods of `Language` with those names. Each `call` is a `hint` too. |
//! | `embedded` | text that the grammar leaves as tokens, and that is parsed again as code |
//!
//! The query `bodies` has `if`, `unless`, `loop`, `conditional`, `case` and `catch` for branches, `exit` for returns
//! and raises, `written` for the target of an assignment, `call`, `discarded` for a call that is a whole statement,
//! `closure` for an unnamed function that has exits of its own, `path` for a qualified name, `name` for a name that is
//! no member, `bound` for one that a condition declares, and `effect` for what a condition must not have.

use std::sync::OnceLock;

use tree_sitter::Query;

use crate::base::words::listed;
use crate::lang::family::ForeignFolders;

/// The files of a language that one parser reads.
pub(crate) struct Dialect {
    /// A word of `file_manifest.language`.
    pub name: &'static str,
    pub extensions: &'static str,
    pub(super) parser: fn() -> tree_sitter::Language,
    pub(super) definitions: LazyQuery,
    pub(super) bodies: LazyQuery,
}

pub(super) type LazyQuery = (&'static str, OnceLock<Query>);

impl Dialect {
    pub const fn new(
        name: &'static str,
        extensions: &'static str,
        parser: fn() -> tree_sitter::Language,
        [definitions, bodies]: [&'static str; 2],
    ) -> Self {
        Self {
            name,
            extensions,
            parser,
            definitions: (definitions, OnceLock::new()),
            bodies: (bodies, OnceLock::new()),
        }
    }
}

/// Where a file's top-level names are seen with no import.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sharing {
    File,
    /// In the folder's files of the same package.
    Folder,
    /// Everywhere, by their qualified names.
    Project,
}

/// What a method of the library's gives.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gives {
    /// Its object, or a new one of its class.
    Itself,
    Element,
    /// A container of its object's elements.
    Elements,
    /// A container of what the function that it is given returns.
    Mapped,
    /// What the function that it is given returns.
    Returned,
    /// A container of pairs, each of something and an element.
    Numbered,
    /// A container of pairs, of its object's elements and its argument's.
    Zipped,
    /// A container of its elements' elements.
    Flattened,
    /// Something that holds nothing of the project's.
    Plain,
}

/// How a parameter is written with its type.
#[derive(Clone, Copy)]
pub(crate) enum Spelling {
    TypeFirst,
    /// With what stands before a parameter's type, and before the result's.
    NameFirst(&'static str, &'static str),
}

pub(crate) struct Grammar {
    pub dialects: &'static [Dialect],
    pub foreign_folders: ForeignFolders,
    /// The name of the file that stands for its folder, without the extension.
    pub package_file: &'static str,
    /// Whether an import takes such a folder before a file of the same name.
    pub prefers_packages: bool,
    pub sharing: Sharing,
    /// What joins the parts of a qualified name.
    pub separator: &'static str,
    /// Whether every member is declared, and a name ends with its block.
    pub is_typed: bool,
    /// Whether a method sees its class's members by their bare names.
    pub sees_members: bool,
    /// Whether to name a method is to call it.
    pub reading_calls: bool,
    /// Whether a class and its instances may have different methods of one name.
    pub separates_statics: bool,
    /// Whether functions of one name may differ in the number and the labels of their parameters.
    pub overloads_by_count: bool,
    /// Whether a type implements each interface whose methods it has.
    pub is_structural: bool,
    /// Whether methods may be added to a type from outside it.
    pub has_extensions: bool,
    /// Whether a function that none of its files defines may be one of C's.
    pub links_to_c: bool,
    /// Whether its types have `*` and `const`, with the meaning that C gives them.
    pub has_pointers: bool,
    /// Whether a public top-level name is exported with no more said.
    pub exports_public: bool,
    /// Whether a top-level name that a module does not export is known only there.
    pub hides_unexported: bool,
    /// Whether a name with a `!` after it is a macro's.
    pub has_macros: bool,
    /// What in a list of parameters shows that one has a default.
    pub default_marks: &'static [char],
    /// The methods that run when a class is called, and when an instance is.
    pub constructors: &'static [&'static str],
    pub call_method: &'static str,
    pub library: &'static [(Gives, &'static str)],
    /// The library's methods that pass a container's elements to a function.
    pub visitors: &'static str,
    /// Each effect, and the library's functions that have it. A name that starts with a dot is any object's method.
    pub effects: &'static [(&'static str, &'static str)],
    /// The names that assert their first argument, or with an operator, how their first two compare.
    pub asserts: &'static [(&'static str, &'static str)],
    /// What joins two conditions, and what negates one.
    pub and_not: (&'static str, &'static str),
    /// What must stand before and after a condition for it to parse.
    pub condition_frame: (&'static str, &'static str),
    /// The names that a condition may use with no import.
    pub built_ins: &'static str,
    pub spelling: Spelling,
}

impl Grammar {
    pub const PLAIN: Self = Self {
        dialects: &[],
        foreign_folders: ForeignFolders::with(""),
        package_file: "",
        prefers_packages: false,
        sharing: Sharing::File,
        separator: ".",
        is_typed: false,
        sees_members: false,
        reading_calls: false,
        separates_statics: false,
        overloads_by_count: false,
        is_structural: false,
        has_extensions: false,
        links_to_c: false,
        has_pointers: false,
        exports_public: false,
        hides_unexported: false,
        has_macros: false,
        default_marks: &[],
        constructors: &[],
        call_method: "()",
        library: &[],
        visitors: "",
        effects: &[],
        asserts: &[],
        and_not: (" && ", "!"),
        condition_frame: ("", ""),
        built_ins: "",
        spelling: Spelling::NameFirst(": ", " -> "),
    };

    pub fn dialect(&self, path: &str) -> Option<&'static Dialect> {
        let extension = crate::base::source::extension_of(path);
        self.dialects.iter().find(|dialect| listed(dialect.extensions, extension))
    }

    pub fn gives(&self, method: &str) -> Option<Gives> {
        self.library.iter().find(|entry| listed(entry.1, method)).map(|entry| entry.0)
    }

    pub(super) fn qualify(&self, outer: &str, name: &str) -> String {
        if outer.is_empty() { name.into() } else { format!("{outer}{}{name}", self.separator) }
    }
}
