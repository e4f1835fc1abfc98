//! The names in a stretch of code, each as an expression that the resolver can be asked about.

use std::ops::Range;

use tree_sitter::Node;

use super::super::ir::Expr;
use super::super::language::Language;
use super::super::nodes::{ancestors, child_of, children, text_of, words_in};
use super::super::syntax::MAX_DEPTH;
use super::excerpt::Parsed;
use crate::base::words::listed;

/// The kinds of leaf that name something in scope. Any other identifier is a member or a label.
const NAMES: &str =
    "identifier type_identifier simple_identifier constant package_identifier shorthand_property_identifier";

/// The kinds of leaf that may name a member without being identifiers.
const KEYS: &str = "instance_variable simple_symbol hash_key_symbol string_content string_fragment \
    shorthand_property_identifier_pattern";

pub(super) struct Mention<'t> {
    pub word: &'t str,
    pub bytes: Range<usize>,
    /// Absent for a member of something unknown, and for a label.
    pub expr: Option<Expr>,
    /// Whether a value is made of it from arguments that go by position, if it is a class.
    pub is_constructed: bool,
}

/// A member's name without the marks that its declaration or its uses may have.
pub(super) fn bare(name: &str) -> &str {
    name.trim_start_matches(['.', '@', '#', ':', '_'])
}

pub(super) fn mentions<'t>(language: &dyn Language, file: &'t Parsed, bytes: Range<usize>) -> Vec<Mention<'t>> {
    let mut reader = Reader { language, text: &file.code, bytes, previous: "", found: Vec::new() };
    if let Some(node) = file.node_around(&reader.bytes) {
        reader.visit(node, 0);
    }
    reader.found
}

struct Reader<'l, 't> {
    language: &'l dyn Language,
    text: &'t str,
    bytes: Range<usize>,
    /// The last token.
    previous: &'t str,
    found: Vec<Mention<'t>>,
}

impl<'t> Reader<'_, 't> {
    fn visit(&mut self, node: Node, depth: u32) {
        let is_outside = node.end_byte() <= self.bytes.start || self.bytes.end <= node.start_byte();
        if is_outside || node.kind().ends_with("comment") || depth > MAX_DEPTH {
            return;
        }
        let (kind, word) = (node.kind(), text_of(node, self.text));
        if kind.ends_with("identifier") && node.named_child_count() == 0 || kind == "constant" {
            let (expr, is_constructed) = (self.expression(node, word), self.is_constructed(node));
            self.found.push(Mention { word, bytes: node.byte_range(), expr, is_constructed });
        } else if listed(KEYS, kind) {
            self.add_text(node, word);
        } else if node.child_count() > 0 {
            return node.children(&mut node.walk()).for_each(|child| self.visit(child, depth + 1));
        }
        self.previous = word;
    }

    /// A string may be a member's name, or a format that names a constant in braces.
    fn add_text(&mut self, node: Node, text: &'t str) {
        let is_formatted = |before: &str, word: &str| before.ends_with('{') && !word.contains(char::is_lowercase);
        let mut add = |word, expr| {
            self.found.push(Mention { word, bytes: node.byte_range(), expr, is_constructed: false });
        };
        if !text.contains(char::is_whitespace) {
            add(text, None);
        }
        for (_, word, _) in words_in(text).filter(|(before, word, _)| is_formatted(before, word)) {
            add(word, Some(Expr::name(word)));
        }
    }

    fn expression(&self, node: Node, word: &str) -> Option<Expr> {
        let (before, after) = (&self.text[..node.start_byte()], &self.text[node.end_byte()..]);
        if listed(". ?. &. ::", self.previous) || before.ends_with('.') && !before.ends_with("..") {
            return self.member(node, word);
        }
        if after.starts_with('!') && !after.starts_with("!=") && self.language.grammar().has_macros {
            return Some(Expr::name(&format!("{word}!")));
        }
        let is_label = after.trim_start().starts_with('=')
            && node.parent().is_some_and(|it| it.kind() == "keyword_argument" && it.child(0) == Some(node));
        (listed(NAMES, node.kind()) && !is_label).then(|| Expr::Local(word.into(), node.start_byte()))
    }

    fn member(&self, node: Node, word: &str) -> Option<Expr> {
        let access = ancestors(node).find(|it| !it.kind().ends_with("_suffix") && it.kind() != "generic_name")?;
        let expr = self.language.expression(access, self.text);
        if matches!(&expr, Expr::Member(_, name) if bare(name) == bare(word)) {
            return Some(expr);
        }
        // A type, or a path among a macro's tokens, is no expression.
        let last = self.found.last().filter(|last| last.bytes.end + self.previous.len() == node.start_byte());
        match last {
            Some(last) => Some(last.expr.clone()?.member(word)),
            None => (self.previous == "::").then(|| Expr::name(word)),
        }
    }

    fn is_constructed(&self, node: Node) -> bool {
        let after = &self.text[node.end_byte()..];
        if !after.starts_with('{') {
            return after.starts_with('(');
        }
        let values = ancestors(node).take(2).find_map(|it| child_of(it, "literal_value"));
        values.is_some_and(|all| children(all).iter().any(|it| it.kind() == "literal_element"))
    }
}
