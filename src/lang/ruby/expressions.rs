//! Expressions, as far as they say what class a value has.

use tree_sitter::Node;

use super::{Ruby, heads::is_in_class_code};
use crate::base::words::listed;
use crate::lang::modular::ir::Expr;
use crate::lang::modular::nodes::{children_at, enclosing, is_assigned};
use crate::lang::modular::reader::{Expressions, Reader};

/// Whether a bare name is read, and not declared, assigned or part of a larger call.
pub(super) fn is_used(name: Node) -> bool {
    const DECLARING: &str =
        "left_assignment_list destructured_left_assignment rest_assignment exception_variable alias undef setter";
    let Some(parent) = name.parent() else { return false };
    let is_at = |field| parent.child_by_field_name(field) == Some(name);
    let is_declared = parent.kind().contains("parameter") && !is_at("value") || listed(DECLARING, parent.kind());
    !(is_declared
        || is_at("name")
        || is_at("method")
        || is_at("left") && parent.kind() != "binary"
        || parent.kind() == "for" && is_at("pattern"))
}

impl Expressions for Ruby {
    fn of_type(reader: &Reader<Self>, node: Node) -> Expr {
        reader.value(node).instance()
    }

    fn value(reader: &Reader<Self>, node: Node) -> Expr {
        let either = |first, second| Expr::Any(vec![reader.field(node, first), reader.field(node, second)]);
        match node.kind() {
            "identifier" | "call" | "super" => {
                match (reader.word(node, "method").unwrap_or(reader.text_of(node)), reader.called(node)) {
                    ("new", class) => class.instance(),
                    ("class", Expr::Member(object, _)) if *object == Expr::Class.instance() => Expr::Class,
                    ("dup" | "clone" | "freeze" | "tap", Expr::Member(object, _)) => *object,
                    (_, callee) => callee,
                }
            }
            "constant" => Expr::name(reader.text_of(node)),
            "scope_resolution" => match (node.child_by_field_name("scope"), reader.name(node, "name")) {
                (Some(scope), name) => reader.value(scope).member(name),
                (None, name) => Expr::First(vec![Expr::Namespace(name.into()), Expr::outside(name)]),
            },
            "self" if is_in_class_code(node) => Expr::Class,
            "self" => Expr::Class.instance(),
            "instance_variable" => Expr::Class.instance().member(reader.text_of(node)),
            "assignment" | "operator_assignment" => reader.field(node, "right"),
            "parenthesized_statements" | "begin" | "then" | "else" | "superclass" | "in" => reader.last(node),
            "binary" if matches!(reader.word(node, "operator"), Some("||" | "or")) => either("left", "right"),
            "conditional" | "if" | "elsif" | "unless" => either("consequence", "alternative"),
            "element_reference" => reader.field(node, "object").element(),
            "array" => Expr::Any(reader.values(node)).contained(),
            "hash" => Expr::Unknown.contained(),
            "string" | "simple_symbol" | "integer" | "float" | "regex" | "true" | "false" | "range" => {
                Expr::outside("")
            }
            _ => Expr::Unknown,
        }
    }
}

impl Reader<'_, Ruby> {
    /// The method that a call or a bare name may be. For `new`, the class.
    pub(super) fn called(&self, call: Node) -> Expr {
        let (name, receiver) =
            (call.child_by_field_name("method").unwrap_or(call), call.child_by_field_name("receiver"));
        let sent = children_at(call, "arguments").into_iter().next().filter(|it| it.kind() == "simple_symbol");
        match (self.text_of(name), receiver, sent) {
            ("super", ..) => Expr::Super.member(
                enclosing(call, "method singleton_method").and_then(|it| self.word(it, "name")).unwrap_or_default(),
            ),
            ("new", None, _) => Expr::Class,
            ("new", Some(class), _) => self.value(class),
            ("send" | "public_send" | "__send__", _, Some(sent)) => receiver
                .map_or(Expr::Class.instance(), |it| self.value(it))
                .member(self.text_of(sent).trim_start_matches(':')),
            (written, Some(object), _) if is_assigned(call, "assignment") => {
                self.value(object).member(&format!("{written}="))
            }
            (written, Some(object), _) => self.value(object).member(written),
            (_, None, _) => self.local(name),
        }
    }
}
