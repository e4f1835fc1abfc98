//! Python, for the front end in `modular`.

mod expressions;
mod heads;
mod routes;

use tree_sitter::Node;

use super::Hint;
use super::modular::grammar::{Dialect, Gives, Grammar};
use super::modular::ir::{Binding, Expr, Head};
use super::modular::language::{Language, Outlined, Surroundings};
use super::modular::nodes::{BY_KEY, children_at, hint_about, text_of};
use crate::base::selector::last_name;
use crate::base::source::{folder_of, folders_above, joined};
use crate::base::words::{listed, words};

pub(super) struct Python;

const QUERIES: [&str; 2] = [include_str!("definitions.scm"), include_str!("bodies.scm")];
static DIALECTS: [Dialect; 1] = [Dialect::new("python", "py", || tree_sitter_python::LANGUAGE.into(), QUERIES)];

static GRAMMAR: Grammar = Grammar {
    dialects: &DIALECTS,
    package_file: "__init__",
    prefers_packages: true,
    asserts: &[("assert", "")],
    and_not: (" and ", "not "),
    default_marks: &['='],
    constructors: heads::CONSTRUCTORS,
    call_method: "__call__",
    library: &[(Gives::Element, "get pop popleft setdefault"), (Gives::Elements, "values copy")],
    built_ins: "abs all any bool bytes callable dict enumerate float frozenset getattr hasattr int isinstance issubclass \
        len list max min range repr reversed round set sorted str sum tuple type zip",
    effects: &[
        (
            "io",
            "open print input os.remove os.rename os.mkdir os.makedirs os.listdir os.system subprocess.run subprocess.Popen \
            .read_text .write_text .read_bytes .write_bytes .urlopen .recv .sendall",
        ),
        ("locks", ".acquire"),
        ("aborts", "sys.exit os._exit os.abort"),
    ],
    ..Grammar::PLAIN
};

impl Language for Python {
    fn grammar(&self) -> &Grammar {
        &GRAMMAR
    }

    fn outline<'t>(&self, _path: &str, text: &'t str) -> Outlined<'t> {
        let mut outlined = Outlined::default();
        outlined.add_functions("def", text);
        outlined.add_types("class", ":", text);
        outlined
    }

    fn head<'t>(&self, definition: Node<'t>, text: &str, is_member: bool) -> Option<Head<'t>> {
        heads::head(definition, text, is_member)
    }

    fn bindings(&self, node: Node, text: &str) -> Vec<Binding> {
        expressions::reader(text).bindings(node)
    }

    fn expression(&self, node: Node, text: &str) -> Expr {
        expressions::reader(text).value(node)
    }

    /// An absolute import starts in a folder above the file that is no package, or in that folder's `src` or `lib`.
    fn find_module(&self, file: &str, import: &str, project: &dyn Surroundings) -> Option<String> {
        let has_module = |path: &str| project.has_module(path);
        let path = import.trim_start_matches('.').replace('.', "/");
        let mut folders = folders_above(file);
        if let Some(levels_up) = (import.len() - path.len()).checked_sub(1) {
            return Some(joined(folders.nth(levels_up)?, &path)).filter(|path| path.is_empty() || has_module(path));
        }
        let roots = folders.filter(|folder| folder.is_empty() || !has_module(&joined(folder, GRAMMAR.package_file)));
        let starts = roots.flat_map(|root| [root.into(), joined(root, "src"), joined(root, "lib")]);
        let found: Vec<_> = starts.map(|start| joined(&start, &path)).filter(|path| has_module(path)).collect();
        // As in Python, a folder with no `__init__.py` gives way to a package that has one.
        let is_package = |path: &&String| has_module(&joined(path, GRAMMAR.package_file));
        found.iter().find(is_package).or(found.first()).cloned()
    }

    fn hint(&self, call: Node, text: &str) -> Option<Hint> {
        let callee = call.child_by_field_name("function")?;
        let first = call.child_by_field_name("arguments").and_then(|arguments| arguments.named_child(0));
        let name_is_computed = || {
            first
                .and_then(|it| it.next_named_sibling())
                .is_some_and(|name| name.kind() != "string" || text_of(name, text).contains('{'))
        };
        let (kind, note, about) = match last_name(text_of(callee, text)) {
            _ if callee.kind() == "subscript" => ("string_key_dispatch", BY_KEY, callee),
            "getattr" if name_is_computed() => ("reflection", "a member is looked up by a computed name", call),
            "eval" | "exec" | "import_module" | "__import__" => ("reflection", "code is run from a string", call),
            "Depends" if first.is_some() => ("framework_magic", "the framework calls this dependency", call),
            "send" | "emit"
                if first.is_some_and(|it| text_of(it, text).starts_with("sender="))
                    || text_of(callee, text).ends_with(".emit") =>
            {
                ("framework_magic", "whatever is connected to this signal runs", call)
            }
            _ => return None,
        };
        Some(hint_about(about, text, kind, note))
    }

    fn exports(&self, assignment: Node, text: &str) -> Vec<(String, String)> {
        let names = children_at(assignment, "right").into_iter().filter_map(|it| heads::contents(it, text));
        names.map(|name| (name.into(), name.into())).collect()
    }

    fn is_test(&self, path: &str) -> bool {
        let folders = words(folder_of(path));
        let name = words(crate::base::source::name_of(path));
        folders.iter().any(|word| listed("test tests", word))
            || name.iter().any(|word| listed("test tests conftest", word))
    }
}
