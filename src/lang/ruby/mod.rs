//! Ruby, for the front end in `modular`.

mod bindings;
mod expressions;
mod heads;
mod routes;

use tree_sitter::Node;

use super::Hint;
use super::family::ForeignFolders;
use super::modular::grammar::{Dialect, Gives, Grammar, Sharing};
use super::modular::ir::{Binding, Expr, Head, Route};
use super::modular::language::{Callee, Language, Outlined, Surroundings};
use super::modular::nodes::{
    BY_KEY, children_at, first_word, heads_after, hint_about, is_assigned, line_of, quoted, text_of, words_after,
    words_in,
};
use super::modular::reader::Reader;
use crate::base::source::{folder_of, folders_above, joined};
use crate::base::words::listed;

pub(super) struct Ruby;

const QUERIES: [&str; 2] = [include_str!("definitions.scm"), include_str!("bodies.scm")];
static DIALECTS: [Dialect; 1] = [Dialect::new("ruby", "rb rake", || tree_sitter_ruby::LANGUAGE.into(), QUERIES)];

static GRAMMAR: Grammar = Grammar {
    dialects: &DIALECTS,
    foreign_folders: ForeignFolders::with("vendor"),
    sharing: Sharing::Project,
    separator: "::",
    sees_members: true,
    reading_calls: true,
    separates_statics: true,
    default_marks: &['=', ':'],
    constructors: &["initialize"],
    library: &[
        (Gives::Element, "first last pop shift fetch find detect sample"),
        (Gives::Elements, "select filter reject compact reverse sort sort_by uniq to_a values dup freeze"),
    ],
    visitors: "each each_with_index each_with_object each_value map flat_map select filter reject find detect any? all? sort_by sum",
    effects: &[
        ("io", "puts print warn gets system File.open File.read File.write File.delete IO.popen"),
        ("locks", ".synchronize"),
        ("aborts", "exit exit! abort"),
    ],
    built_ins: "Array Comparable Float Hash Integer Math Numeric Range Set String Symbol Time",
    ..Grammar::PLAIN
};

/// The calls that name methods for the framework to run.
const CALLBACKS: &str = "before after around";

fn reader(text: &str) -> Reader<'_, Ruby> {
    Reader::new(text)
}

impl Language for Ruby {
    fn grammar(&self) -> &Grammar {
        &GRAMMAR
    }

    fn outline<'t>(&self, _path: &str, text: &'t str) -> Outlined<'t> {
        let mut outlined = Outlined::default();
        // An operator has no word, and a singleton method has two.
        let names =
            heads_after("def", "(;\n", text).filter_map(|head| head.split_whitespace().next()?.rsplit('.').next());
        outlined.functions.extend(names.map(first_word));
        for head in ["class", "module"].into_iter().flat_map(|keyword| heads_after(keyword, ";\n", text)) {
            let (own, base) = head.split_once('<').unwrap_or((head, ""));
            outlined.shared.extend(words_in(own).map(|word| word.1));
            outlined.namespaces.extend(own.trim().rsplit_once("::").map(|parts| parts.0));
            outlined.derived.extend(words_in(base).map(|word| word.1));
        }
        outlined
            .derived
            .extend(["include", "prepend"].into_iter().flat_map(|keyword| words_after(keyword, "\n", text)).flatten());
        let is_shared = |(before, word, after): (&str, &'t str, &str)| {
            let is_top_method = before.ends_with("\ndef ") || before == "def ";
            (is_top_method || word.starts_with(char::is_uppercase) && after.trim_start().starts_with('='))
                .then_some(word)
        };
        outlined.shared.extend(words_in(text).filter_map(is_shared));
        outlined
    }

    fn head<'t>(&self, definition: Node<'t>, text: &str, is_member: bool) -> Option<Head<'t>> {
        heads::head(&reader(text), definition, is_member)
    }

    fn bindings(&self, node: Node, text: &str) -> Vec<Binding> {
        reader(text).bindings(node)
    }

    fn expression(&self, node: Node, text: &str) -> Expr {
        reader(text).value(node)
    }

    fn callee(&self, call: Node, text: &str) -> Option<Callee> {
        if let Some(object) = call.child_by_field_name("left").or(call.child_by_field_name("object")) {
            let is_set = is_assigned(call, "assignment");
            let name = reader(text).word(call, "operator").unwrap_or(if is_set { "[]=" } else { "[]" });
            return Some(Callee::operator(call, reader(text).value(object).member(name)));
        }
        let name = call.child_by_field_name("method").unwrap_or(call);
        if call.kind() != "call" && !expressions::is_used(call)
            || listed("require require_relative", text_of(name, text))
        {
            return None;
        }
        let written = match call.child_by_field_name("receiver").map(|it| quoted(it, text)) {
            Some(receiver) if receiver.len() < 40 => format!("{receiver}.{}", text_of(name, text)),
            Some(_) => format!("(...).{}", text_of(name, text)),
            None => text_of(name, text).into(),
        };
        Some(Callee { value: reader(text).called(call), text: written, line: line_of(name), arguments: None })
    }

    /// A `require` starts in the `lib` of a folder above the file.
    fn find_module(&self, file: &str, import: &str, project: &dyn Surroundings) -> Option<String> {
        let import = import.trim_end_matches(".rb");
        let starts = match self.is_relative(import) {
            true => vec![folder_of(file).to_owned()],
            false => folders_above(file).flat_map(|it| ["lib", "test", "spec"].map(|name| joined(it, name))).collect(),
        };
        starts.iter().map(|start| joined(start, import)).find(|path| project.has_file(&format!("{path}.rb")))
    }

    fn hint(&self, call: Node, text: &str) -> Option<Hint> {
        let (name, first) = (reader(text).word(call, "method")?, children_at(call, "arguments").into_iter().next());
        let is_symbol = first.is_some_and(|it| it.kind() == "simple_symbol");
        let is_callback = name.split_once('_').is_some_and(|it| listed(CALLBACKS, it.0)) || name == "validate";
        let (kind, note) = match name {
            "send" | "public_send" | "__send__" | "method" if first.is_some() && !is_symbol => {
                ("reflection", "a method is looked up by a computed name")
            }
            "define_method" | "define_singleton_method" => ("reflection", "a method is defined when the code runs"),
            "const_get" | "constantize" | "safe_constantize" => {
                ("reflection", "a class is looked up by a computed name")
            }
            "eval" | "class_eval" | "module_eval" | "instance_eval"
                if first.is_some_and(|it| it.kind() != "block_argument") =>
            {
                ("reflection", "code is run from a string")
            }
            "call" if call.child_by_field_name("receiver")?.kind() == "element_reference" => {
                ("string_key_dispatch", BY_KEY)
            }
            "notify_observers" | "instrument" => ("framework_magic", "its observers run"),
            _ if is_callback && is_symbol && call.child_by_field_name("receiver").is_none() => {
                ("framework_magic", "the framework calls this method")
            }
            _ => return None,
        };
        Some(Hint { line: line_of(call), ..hint_about(call, text, kind, note) })
    }

    fn routes(&self, call: Node, path: &str, text: &str) -> Vec<Route> {
        let is_for_routes = path.ends_with("routes.rb") || folder_of(path).ends_with("config/routes");
        if is_for_routes { routes::of_call(&reader(text), call) } else { Vec::new() }
    }
}
