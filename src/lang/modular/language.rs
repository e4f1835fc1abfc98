//! What a language must say of itself to be served by this front end. `grammar.rs` lists its queries' captures.

use std::sync::Arc;

use tree_sitter::Node;

use super::grammar::Grammar;
use super::ir::{Argument, Binding, Expr, Head, Route};
use super::nodes::words_after;
use crate::base::model::{Definition, Target};
use crate::lang::Hint;
use crate::lang::family::ManifestCheck;

/// What a look at a file's words finds, with no parse. Each list may have names too many.
#[derive(Default)]
pub(crate) struct Outlined<'t> {
    pub functions: Vec<&'t str>,
    /// What other files see with no import, unqualified.
    pub shared: Vec<&'t str>,
    /// The types that it derives from or adds to.
    pub derived: Vec<&'t str>,
    /// The qualified names of its namespaces.
    pub namespaces: Vec<&'t str>,
    /// What [`Surroundings::tagged`] finds it by.
    pub tags: Vec<String>,
}

/// The tag of a file that has imports for the whole project.
pub(crate) const PRELUDE: &str = "prelude";

impl<'t> Outlined<'t> {
    /// Takes the words from each keyword to one of `ends` as the name of a type and those that it derives from.
    pub fn add_types(&mut self, keywords: &str, ends: &'static str, text: &'t str) {
        for names in keywords.split(' ').flat_map(|keyword| words_after(keyword, ends, text)) {
            self.shared.extend(names.first());
            self.derived.extend(names.iter().skip(1));
        }
    }

    /// Takes the word after each use of a keyword as a function's name.
    pub fn add_functions(&mut self, keyword: &str, text: &'t str) {
        self.functions.extend(words_after(keyword, "(\n", text).filter_map(|words| words.first().copied()));
    }
}

/// Pairs of words, such as a package's name and its folder.
pub(crate) type Table = Arc<[(String, String)]>;

/// The rest of the project. An answer that rests on it is worked out again when it changes.
pub(crate) trait Surroundings {
    /// Whether there is a module or a package at a path with no extension.
    fn has_module(&self, path: &str) -> bool;

    fn has_file(&self, path: &str) -> bool;

    /// The text of any file, such as a manifest.
    fn read(&self, path: &str) -> Option<String>;

    fn tagged(&self, tag: &str) -> Vec<&str>;

    /// What `work` gives, which is kept under `key`.
    fn table(&self, key: &str, work: &dyn Fn() -> Vec<(String, String)>) -> Table;
}

/// What a call names.
pub(crate) struct Callee {
    pub value: Expr,
    /// As it is written.
    pub text: String,
    /// That of its name, since a chain of calls may take many.
    pub line: u32,
    /// Given only where they choose among overloads.
    pub arguments: Option<Vec<Argument>>,
}

impl Callee {
    pub fn operator(applied: Node, value: Expr) -> Self {
        Self { value, text: String::new(), line: super::nodes::line_of(applied), arguments: None }
    }

    pub fn at(written: Node, text: &str, value: Expr) -> Self {
        let (text, line) = (super::nodes::abridged(written, text), super::nodes::end_line_of(written));
        Self { value, text, line, arguments: None }
    }
}

pub(crate) trait Language: Sync {
    fn grammar(&self) -> &Grammar;

    /// Why a file that has the language's extension is not worth reading.
    fn refusal(&self, _text: &str) -> Option<&'static str> {
        None
    }

    /// Whether a file with another language's extension is of this one.
    fn claims(&self, _path: &str, _text: &str) -> bool {
        false
    }

    /// The text to parse instead, with every byte in its place, if some would only be in the parser's way.
    fn prepare(&self, _text: &str) -> Option<String> {
        None
    }

    fn outline<'t>(&self, path: &str, text: &'t str) -> Outlined<'t>;

    /// `None` for what has no name, or only declares something that is defined elsewhere.
    fn head<'t>(&self, definition: Node<'t>, text: &str, is_member: bool) -> Option<Head<'t>>;

    fn bindings(&self, node: Node, text: &str) -> Vec<Binding>;

    fn expression(&self, node: Node, text: &str) -> Expr;

    /// `None` for what only looks like a call.
    fn callee(&self, call: Node, text: &str) -> Option<Callee> {
        let written = call.child_by_field_name("function").unwrap_or(call);
        Some(Callee::at(written, text, self.expression(written, text)))
    }

    fn returned(&self, node: Node, text: &str) -> Expr {
        self.expression(node, text)
    }

    /// The path, with no extension, of the module that an import in `file` names.
    fn find_module(&self, _file: &str, _import: &str, _project: &dyn Surroundings) -> Option<String> {
        None
    }

    /// What a name means in the file at `path`, if it is defined by text that is not parsed, as a C macro is.
    fn unparsed_definition(&self, _name: &str, _path: &str, _project: &dyn Surroundings) -> Option<Definition> {
        None
    }

    /// How to check a file that imports are resolved by, if this is the name of one.
    fn manifest(&self, _name: &str) -> Option<ManifestCheck> {
        None
    }

    /// Whether an import can only be of the project's own files.
    fn is_relative(&self, import: &str) -> bool {
        import.starts_with('.')
    }

    /// The package that a file says it is in.
    fn package<'t>(&self, _root: Node, _text: &'t str) -> &'t str {
        ""
    }

    /// The condition under which a definition or a binding is compiled. For the root, that of the file.
    fn condition(&self, _node: Node, _path: &str, _text: &str) -> Option<String> {
        None
    }

    /// Whether such a condition is surely false for a file and the target.
    fn excludes(&self, _condition: &str, _path: &str, _target: Target, _project: &dyn Surroundings) -> bool {
        false
    }

    /// Whether code in the file `from` may call a private method of the file `path`.
    fn sees_private(&self, _from: &str, _path: &str) -> bool {
        true
    }

    /// What a node says of calls that the source does not show.
    fn hint(&self, _node: Node, _text: &str) -> Option<Hint> {
        None
    }

    /// The routes that a call registers.
    fn routes(&self, _call: Node, _path: &str, _text: &str) -> Vec<Route> {
        Vec::new()
    }

    /// Each top-level name that a statement exports, and the name that it is exported as.
    fn exports(&self, _statement: Node, _text: &str) -> Vec<(String, String)> {
        Vec::new()
    }

    fn is_test(&self, path: &str) -> bool {
        crate::base::words::words(path).iter().any(|word| crate::base::words::listed("test tests spec", word))
    }
}
