//! Swift, for the front end in `modular`.

mod bindings;
mod expressions;
mod heads;

use tree_sitter::Node;

use super::Hint;
use super::family::ForeignFolders;
use super::modular::grammar::{Dialect, Gives, Grammar, Sharing};
use super::modular::ir::{Argument, Binding, ELEMENT, Expr, Head};
use super::modular::language::{Callee, Language, Outlined};
use super::modular::nodes::{BY_KEY, enclosing, first_word, heads_after, hint_about, text_of, words_after};
use super::modular::reader::Reader;
use crate::base::selector::last_name;
use crate::base::words::listed;
use expressions::Invocation;

pub(super) struct Swift;

const QUERIES: [&str; 2] = [include_str!("definitions.scm"), include_str!("bodies.scm")];
static DIALECTS: [Dialect; 1] = [Dialect::new("swift", "swift", || tree_sitter_swift::LANGUAGE.into(), QUERIES)];

static GRAMMAR: Grammar = Grammar {
    dialects: &DIALECTS,
    foreign_folders: ForeignFolders::with("DerivedData"),
    sharing: Sharing::Project,
    is_typed: true,
    sees_members: true,
    overloads_by_count: true,
    has_extensions: true,
    exports_public: true,
    default_marks: &['='],
    constructors: &["init"],
    call_method: "callAsFunction",
    library: &[
        (Gives::Element, "first last min max popLast removeFirst removeLast removeValue randomElement"),
        (Gives::Elements, "filter sorted reversed dropFirst dropLast prefix suffix values lazy"),
        (Gives::Mapped, "map compactMap"),
    ],
    visitors: "map compactMap flatMap filter forEach first contains allSatisfy sorted sort firstIndex removeAll",
    effects: &[
        ("io", "print debugPrint readLine NSLog .dataTask .createFile .removeItem"),
        ("locks", ".lock"),
        ("aborts", "fatalError preconditionFailure exit abort"),
    ],
    asserts: &[("assert precondition", "")],
    condition_frame: ("let _ = ", ""),
    built_ins: "abs max min zip Array Bool Double Float Int Set String UInt",
    ..Grammar::PLAIN
};

fn reader(text: &str) -> Reader<'_, Swift> {
    Reader::new(text)
}

impl Language for Swift {
    fn grammar(&self) -> &Grammar {
        &GRAMMAR
    }

    fn outline<'t>(&self, _path: &str, text: &'t str) -> Outlined<'t> {
        let mut outlined = Outlined::default();
        outlined.functions.extend(heads_after("func", "(\n", text).map(|head| first_word(head.trim())));
        outlined.add_functions("var", text);
        outlined.functions.extend(["init", "deinit", "subscript"].into_iter().filter(|name| text.contains(name)));
        outlined.add_types("class struct enum actor protocol typealias", "{=", text);
        for words in words_after("extension", "{", text) {
            outlined.derived.extend(words.first().filter(|name| expressions::is_container(name)).map(|_| ELEMENT));
            outlined.derived.extend(words);
        }
        for line in text.lines().filter(|line| !line.starts_with(char::is_whitespace)) {
            let names = ["func", "let", "var"].into_iter().flat_map(|keyword| words_after(keyword, "(:=", line));
            outlined.shared.extend(names.filter_map(|words| words.first().copied()));
        }
        outlined
    }

    fn head<'t>(&self, definition: Node<'t>, text: &str, _is_member: bool) -> Option<Head<'t>> {
        heads::head(&reader(text), definition)
    }

    fn bindings(&self, node: Node, text: &str) -> Vec<Binding> {
        reader(text).bindings(node)
    }

    fn expression(&self, node: Node, text: &str) -> Expr {
        reader(text).value(node)
    }

    fn callee(&self, call: Node, text: &str) -> Option<Callee> {
        if let Some(operator) = reader(text).word(call, "op") {
            return Some(Callee::operator(call, reader(text).field(call, "lhs").member(operator)));
        }
        let (reader, invocation) = (reader(text), Invocation::of(call, text)?);
        if invocation.is_subscript
            || text_of(invocation.callee, text) == "defer"
            || enclosing(call, "selector_expression").is_some()
        {
            return None;
        }
        let argument = |it: &Node| match it.kind() {
            "lambda_literal" => Argument { is_free: true, ..Argument::plain(Expr::Closure(Expr::Unknown.into())) },
            _ => Argument {
                label: reader.word(*it, "name").map(Into::into),
                ..Argument::plain(reader.field(*it, "value"))
            },
        };
        let arguments = Some(invocation.arguments.iter().map(argument).collect());
        Some(Callee { arguments, ..Callee::at(invocation.callee, text, reader.value(invocation.callee)) })
    }

    fn is_relative(&self, _import: &str) -> bool {
        false
    }

    fn hint(&self, node: Node, text: &str) -> Option<Hint> {
        let Some(Invocation { callee, arguments, .. }) = Invocation::of(node, text) else {
            let is_selector = node.kind() == "selector_expression";
            return is_selector.then(|| {
                hint_about(node, text, "framework_magic", "whatever is given this selector calls its method")
            });
        };
        let label = arguments.first().and_then(|it| reader(text).word(*it, "name")).unwrap_or_default();
        let (kind, note, about) = match last_name(text_of(callee, text)) {
            _ if Invocation::of(callee, text).is_some_and(|it| it.is_subscript) => {
                ("string_key_dispatch", BY_KEY, callee)
            }
            "post" if label == "name" => ("framework_magic", "the observers of this notification run", node),
            name if listed("NSSelectorFromString NSClassFromString Selector", name) => {
                ("reflection", "what runs is looked up by a name", node)
            }
            _ => return None,
        };
        Some(hint_about(about, text, kind, note))
    }
}
