//! JavaScript and TypeScript, with JSX, for the front end in `modular`. TypeScript's grammars read both.

mod bindings;
mod comments;
mod exports;
mod expressions;
mod heads;
mod paths;
mod routes;

use tree_sitter::Node;
use tree_sitter_typescript::{LANGUAGE_TSX, LANGUAGE_TYPESCRIPT};

use super::Hint;
use super::family::ManifestCheck;
use super::modular::grammar::{Dialect, Gives, Grammar, Spelling};
use super::modular::ir::{Binding, Expr, Head, Route};
use super::modular::language::{Callee, Language, Outlined, Surroundings};
use super::modular::nodes::{BY_KEY, hint_about, text_of, words_in};
use crate::base::selector::last_name;
use crate::base::source::{extension_of, folder_of, joined, name_of};
use expressions::reader;

pub(super) struct Script;

const PLAIN: [&str; 2] = [include_str!("definitions.scm"), include_str!("bodies.scm")];
const WITH_JSX: [&str; 2] = [concat!(include_str!("definitions.scm"), include_str!("jsx.scm")), PLAIN[1]];

/// In the order that an import tries them.
static DIALECTS: [Dialect; 3] = [
    Dialect::new("typescript", "ts mts cts", || LANGUAGE_TYPESCRIPT.into(), PLAIN),
    Dialect::new("typescript", "tsx", || LANGUAGE_TSX.into(), WITH_JSX),
    Dialect::new("javascript", "js jsx mjs cjs", || LANGUAGE_TSX.into(), WITH_JSX),
];

static GRAMMAR: Grammar = Grammar {
    dialects: &DIALECTS,
    package_file: "index",
    hides_unexported: true,
    default_marks: &['='],
    constructors: &["constructor"],
    library: &[(Gives::Element, "at find get pop shift"), (Gives::Elements, "concat filter reverse slice sort values")],
    asserts: &[("assert assert.ok console.assert invariant", "")],
    spelling: Spelling::NameFirst(": ", ": "),
    built_ins: "Array BigInt Boolean Date Error Infinity JSON Map Math NaN Number Object Promise Set String isFinite isNaN",
    effects: &[
        (
            "io",
            "fetch console.log console.error console.warn .readFile .writeFile .readFileSync .writeFileSync .execSync",
        ),
        ("aborts", "process.exit process.abort"),
    ],
    ..Grammar::PLAIN
};

/// A file whose lines are longer than this on average is a bundler's output.
const MINIFIED_LINE_BYTES: usize = 500;

impl Language for Script {
    fn grammar(&self) -> &Grammar {
        &GRAMMAR
    }

    fn refusal(&self, text: &str) -> Option<&'static str> {
        // Qt's translations end in `.ts` too.
        if ["<?xml", "<!DOCTYPE"].iter().any(|start| text.trim_start().starts_with(start)) {
            return Some("it is XML");
        }
        (text.len() > MINIFIED_LINE_BYTES * text.lines().count().max(10)).then_some("it is minified")
    }

    /// No keyword marks a method, so this takes each word before a colon, an `=`, or parameters that are no member's.
    fn outline<'t>(&self, path: &str, text: &'t str) -> Outlined<'t> {
        let is_defined = |(before, word, after): (&str, &'t str, &str)| {
            let next = after.trim_start_matches(['"', '\'', '?']).trim_start();
            (next.starts_with('=') || !before.ends_with('.') && next.starts_with(['(', '<', ':'])).then_some(word)
        };
        let functions = words_in(text).filter_map(is_defined).chain(["default"]).collect();
        let tags = name_of(path).starts_with("index.").then(|| paths::ENTRY.into()).into_iter().collect();
        let mut outlined = Outlined { functions, tags, ..Outlined::default() };
        outlined.add_types("class interface", ":{", text);
        outlined
    }

    fn head<'t>(&self, definition: Node<'t>, text: &str, is_member: bool) -> Option<Head<'t>> {
        heads::head(definition, text, is_member)
    }

    fn bindings(&self, node: Node, text: &str) -> Vec<Binding> {
        reader(text).bindings(node)
    }

    fn expression(&self, node: Node, text: &str) -> Expr {
        reader(text).value(node)
    }

    fn callee(&self, call: Node, text: &str) -> Option<Callee> {
        let written = expressions::called(call).unwrap_or(call);
        Some(Callee::at(written, text, self.expression(written, text)))
    }

    /// What an unnamed function returns is not a result of the function that its code belongs to.
    fn returned(&self, node: Node, text: &str) -> Expr {
        let function = std::iter::successors(node.parent(), Node::parent).find(|it| heads::is_function(*it));
        function.and_then(|it| heads::naming(it, text)).map_or(Expr::Unknown, |_| self.expression(node, text))
    }

    /// The empty import is the file itself, which stands for its namespaces.
    fn manifest(&self, name: &str) -> Option<ManifestCheck> {
        let is_configuration =
            (name.starts_with("tsconfig") || name.starts_with("jsconfig")) && name.ends_with(".json");
        (is_configuration || name == "package.json").then_some(|text| paths::parse_json(text).map(drop))
    }

    fn find_module(&self, file: &str, import: &str, project: &dyn Surroundings) -> Option<String> {
        let stem = |path: String| match GRAMMAR.dialect(&path) {
            Some(_) => path[..path.len() - extension_of(&path).len() - 1].to_owned(),
            None => path,
        };
        let candidates = match import {
            "" => vec![file.into()],
            _ if import.starts_with('.') => vec![joined(folder_of(file), import)],
            _ => paths::candidates(file, import, project),
        };
        candidates.into_iter().map(stem).find(|path| project.has_module(path))
    }

    fn hint(&self, call: Node, text: &str) -> Option<Hint> {
        let callee = call.child_by_field_name("function")?;
        let first = call.child_by_field_name("arguments").and_then(|arguments| arguments.named_child(0));
        let (kind, note, about) = match text_of(callee, text) {
            _ if callee.kind() == "subscript_expression" => ("string_key_dispatch", BY_KEY, callee),
            "eval" => ("reflection", "code is run from a string", call),
            "require" | "import" if first?.kind() != "string" => ("reflection", "the module's name is computed", call),
            "Inject" | "inject" | "useContext" => ("framework_magic", "what this gives is injected", call),
            name if matches!(last_name(name), "emit" | "dispatchEvent") && first.is_some() => {
                ("framework_magic", "the listeners of this event run", call)
            }
            _ => return None,
        };
        Some(hint_about(about, text, kind, note))
    }

    fn routes(&self, call: Node, _path: &str, text: &str) -> Vec<Route> {
        routes::of_call(call, text).into_iter().collect()
    }

    fn exports(&self, statement: Node, text: &str) -> Vec<(String, String)> {
        exports::of(statement, text).into_iter().map(|(own, exported)| (own.into(), exported.into())).collect()
    }
}
