//! Reads expressions and types to a bounded depth. Each language says what its own nodes are.

use std::marker::PhantomData;

use tree_sitter::Node;

use super::ir::Expr;
use super::nodes::{children, quoted, text_of};

const MAX_DEPTH: u32 = 80;

/// How many parts of a list are looked at.
const MAX_WIDTH: usize = 32;

pub(crate) trait Expressions: Sized {
    fn value(reader: &Reader<Self>, node: Node) -> Expr;

    /// A value of a written type.
    fn of_type(reader: &Reader<Self>, node: Node) -> Expr;
}

pub(crate) struct Reader<'t, L> {
    pub text: &'t str,
    depth: u32,
    language: PhantomData<L>,
}

impl<'t, L: Expressions> Reader<'t, L> {
    pub fn new(text: &'t str) -> Self {
        Self { text, depth: 0, language: PhantomData }
    }

    /// `None` once it is too deep to go on.
    pub fn deeper(&self) -> Option<Self> {
        (self.depth < MAX_DEPTH).then_some(Self { depth: self.depth + 1, ..*self })
    }

    pub fn value(&self, node: Node) -> Expr {
        self.deeper().map_or(Expr::Unknown, |inner| L::value(&inner, node))
    }

    pub fn of_type(&self, node: Node) -> Expr {
        self.deeper().map_or(Expr::Unknown, |inner| L::of_type(&inner, node))
    }

    pub fn text_of(&self, node: Node) -> &'t str {
        text_of(node, self.text)
    }

    /// The text at a field, without a string's quotes.
    pub fn word(&self, node: Node, field: &str) -> Option<&'t str> {
        Some(self.text_of(node.child_by_field_name(field)?).trim_matches(['"', '\'']))
    }

    /// The same, or empty.
    pub fn name(&self, node: Node, field: &str) -> &'t str {
        self.word(node, field).unwrap_or_default()
    }

    /// The text at a field as it is written, on one line.
    pub fn quoted(&self, node: Node, field: &str) -> Option<String> {
        Some(quoted(node.child_by_field_name(field)?, self.text))
    }

    pub fn field(&self, node: Node, field: &str) -> Expr {
        node.child_by_field_name(field).map_or(Expr::Unknown, |child| self.value(child))
    }

    /// A value of the type that is written at a field.
    pub fn declared(&self, node: Node, field: &str) -> Option<Expr> {
        node.child_by_field_name(field).map(|written| self.of_type(written))
    }

    pub fn typed(&self, node: Node, field: &str) -> Expr {
        self.declared(node, field).unwrap_or(Expr::Unknown)
    }

    /// The value of each child.
    pub fn values(&self, node: Node) -> Vec<Expr> {
        children(node).into_iter().take(MAX_WIDTH).map(|child| self.value(child)).collect()
    }

    pub fn types(&self, node: Node) -> Vec<Expr> {
        children(node).into_iter().take(MAX_WIDTH).map(|child| self.of_type(child)).collect()
    }

    pub fn first(&self, node: Node) -> Expr {
        children(node).first().map_or(Expr::Unknown, |child| self.value(*child))
    }

    pub fn last(&self, node: Node) -> Expr {
        children(node).last().map_or(Expr::Unknown, |child| self.value(*child))
    }

    /// The name that a node spells, as its own place sees it.
    pub fn local(&self, node: Node) -> Expr {
        Expr::Local(self.text_of(node).into(), node.start_byte())
    }
}
