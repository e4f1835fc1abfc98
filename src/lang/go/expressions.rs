//! Expressions and types, as far as they say what type a value has.

use tree_sitter::Node;

use super::Go;
use crate::base::words::listed;
use crate::lang::modular::ir::Expr;
use crate::lang::modular::nodes::{children, children_at, fields};
use crate::lang::modular::reader::{Expressions, Reader};

impl Expressions for Go {
    /// An element that has a key is a tuple of that key too, which is what `range` gives first.
    fn of_type(reader: &Reader<Self>, node: Node) -> Expr {
        let keyed =
            |key| Expr::Any(vec![reader.typed(node, "value"), Expr::Tuple(vec![reader.typed(node, key)])]).contained();
        match node.kind() {
            "pointer_type" | "parenthesized_type" | "type_constraint" | "type_elem" => Expr::Any(reader.types(node)),
            "slice_type" | "array_type" | "implicit_length_array_type" => reader.typed(node, "element").contained(),
            "map_type" => keyed("key"),
            "channel_type" => keyed("value"),
            "function_type" => Expr::Callback(
                reader.parameter_types(node.child_by_field_name("parameters")),
                reader.result(node).into(),
            ),
            "type_identifier" | "identifier" | "qualified_type" => reader.value(node).instance(),
            "generic_type" => {
                let arguments = node.child_by_field_name("type_arguments").map(|all| reader.types(all));
                Expr::Applied(reader.value(node).into(), arguments.unwrap_or_default())
            }
            _ => Expr::Unknown,
        }
    }

    fn value(reader: &Reader<Self>, node: Node) -> Expr {
        match node.kind() {
            "identifier" => reader.local(node),
            "type_identifier" => Expr::Type(reader.text_of(node).into()),
            "qualified_type" => Expr::name(reader.name(node, "package")).member(reader.name(node, "name")),
            "generic_type" => reader.field(node, "type"),
            "selector_expression" => match (reader.word(node, "operand"), reader.name(node, "field")) {
                (Some("C"), name) => Expr::Native(name.into()),
                (_, name) => reader.field(node, "operand").member(name),
            },
            "call_expression" => reader.call(node).unwrap_or(Expr::Unknown),
            "type_conversion_expression" => match node.child_by_field_name("type") {
                Some(written) if written.kind() == "generic_type" => reader.called(written).called(),
                _ => reader.typed(node, "type"),
            },
            "composite_literal" | "type_assertion_expression" => reader.typed(node, "type"),
            "index_expression" => reader.field(node, "operand").element(),
            "unary_expression" if reader.word(node, "operator") == Some("<-") => {
                reader.field(node, "operand").element()
            }
            "unary_expression" | "slice_expression" => reader.field(node, "operand"),
            "parenthesized_expression" => reader.first(node),
            "binary_expression"
                if reader.word(node, "operator").is_some_and(|it| listed("+ - * / % | & ^ &^ << >>", it)) =>
            {
                Expr::First(vec![reader.field(node, "left"), reader.field(node, "right")])
            }
            "func_literal" => Expr::Closure(reader.result(node).into()),
            kind if kind.ends_with("_literal") || kind == "binary_expression" => Expr::outside(""),
            _ => Expr::Unknown,
        }
    }
}

impl Reader<'_, Go> {
    /// What is named before a call's brackets. An index may be a key, or a generic function's type.
    pub(super) fn called(&self, callee: Node) -> Expr {
        let indexed = match (callee.kind(), callee.child_by_field_name("type")) {
            ("index_expression", _) => self.field(callee, "operand"),
            ("generic_type", Some(name)) if name.kind() == "type_identifier" => self.local(name),
            ("generic_type", Some(name)) => match children(name)[..] {
                [package, member] => self.local(package).member(self.text_of(member)),
                _ => Expr::Unknown,
            },
            _ => return self.value(callee),
        };
        Expr::First(vec![indexed.clone().element(), indexed])
    }

    fn call(&self, call: Node) -> Option<Expr> {
        let (callee, arguments) = (call.child_by_field_name("function")?, children_at(call, "arguments"));
        Some(match (self.text_of(callee), arguments.first()) {
            ("new" | "make", Some(&written)) => self.of_type(written),
            ("append" | "slices.Clone" | "maps.Clone", Some(&all)) => self.value(all),
            _ => self.called(callee).called(),
        })
    }

    /// The type of each parameter in a list, where several names may share one.
    pub(super) fn parameter_types(&self, list: Option<Node>) -> Vec<Expr> {
        let each = |it: Node| std::iter::repeat_n(self.typed(it, "type"), fields(it, "name").len().max(1));
        list.map(children).unwrap_or_default().into_iter().flat_map(each).collect()
    }

    /// What a function returns.
    pub(super) fn result(&self, function: Node) -> Expr {
        match function.child_by_field_name("result") {
            Some(list) if list.kind() == "parameter_list" => match self.parameter_types(Some(list)) {
                all if all.len() == 1 => Expr::Any(all),
                all => Expr::Tuple(all),
            },
            _ => self.typed(function, "result"),
        }
    }
}
