//! Expressions and types, as far as they say what a name may be.

use tree_sitter::Node;

use super::{Script, bindings::parameters};
use crate::base::words::listed;
use crate::lang::modular::ir::Expr;
use crate::lang::modular::nodes::{children, text_of};
use crate::lang::modular::reader::{Expressions, Reader};

/// Generic types whose last argument is what they hold, and those that are as good as their first.
const CONTAINERS: &str = "Array ReadonlyArray Set ReadonlySet Map ReadonlyMap WeakMap Record Iterable";
const WRAPPERS: &str = "Promise Partial Readonly Required NonNullable Pick Omit";

pub(super) fn reader(text: &str) -> Reader<'_, Script> {
    Reader::new(text)
}

/// What a call names. The grammar takes `!f<T>(a)` for a call of `!f`, and likewise after any other operator.
pub(super) fn called(call: Node) -> Option<Node> {
    let is_operation =
        |node: &Node<'_>| matches!(node.kind(), "unary_expression" | "binary_expression" | "await_expression");
    let mut callee = call.child_by_field_name("function")?;
    while is_operation(&callee) {
        callee = *children(callee).last()?;
    }
    Some(callee)
}

impl Expressions for Script {
    fn of_type(inner: &Reader<Self>, node: Node) -> Expr {
        let parts = |node| inner.types(node).into_iter();
        match node.kind() {
            "type_annotation" | "parenthesized_type" | "readonly_type" | "union_type" | "intersection_type" => {
                Expr::Any(parts(node).collect())
            }
            "array_type" => Expr::Any(parts(node).collect()).contained(),
            "function_type" => {
                let passed = parameters(node).into_iter().filter(|it| inner.word(*it, "pattern") != Some("this"));
                let passed = passed.map(|it| inner.typed(it, "type")).collect();
                Expr::Callback(passed, inner.typed(node, "return_type").into())
            }
            "this_type" => Expr::Class.instance(),
            "predefined_type" if listed("string number boolean bigint", text_of(node, inner.text)) => Expr::outside(""),
            "generic_type" => inner.generic(node, "name").unwrap_or_else(|| inner.value(node).instance()),
            "type_identifier" | "nested_type_identifier" => inner.value(node).instance(),
            _ => Expr::Unknown,
        }
    }

    /// For the name of a type, its class.
    fn value(inner: &Reader<Self>, node: Node) -> Expr {
        let parts = || inner.values(node).into_iter();
        let either = |first, second| Expr::Any(vec![inner.field(node, first), inner.field(node, second)]);
        let is_called = || node.parent().is_some_and(|call| call.child_by_field_name("function") == Some(node));
        match node.kind() {
            "identifier" | "type_identifier" | "shorthand_property_identifier" => Expr::name(inner.text_of(node)),
            "this" => Expr::Class.instance(),
            "super" if is_called() => Expr::Super.member("constructor"),
            "super" => Expr::Super,
            "generic_type" => inner.field(node, "name"),
            "nested_type_identifier" => inner.field(node, "module").member(inner.name(node, "name")),
            "member_expression" => match (inner.field(node, "object"), inner.name(node, "property")) {
                (object, name @ ("call" | "apply")) if is_called() => {
                    Expr::Any(vec![object.clone().member(name), object])
                }
                (object, name) => object.member(name),
            },
            "call_expression" => inner.call(node),
            "new_expression" => {
                inner.generic(node, "constructor").unwrap_or_else(|| inner.field(node, "constructor").instance())
            }
            "subscript_expression" => inner.field(node, "object").element(),
            "await_expression"
            | "parenthesized_expression"
            | "non_null_expression"
            | "satisfies_expression"
            | "instantiation_expression" => parts().next().unwrap_or(Expr::Unknown),
            "as_expression" => match children(node)[..] {
                [value, written] if written.kind() == "predefined_type" => inner.value(value),
                [_, written] => inner.of_type(written),
                _ => parts().next().unwrap_or(Expr::Unknown),
            },
            "assignment_expression" => inner.field(node, "right"),
            "binary_expression" if matches!(inner.word(node, "operator"), Some("||" | "??")) => either("left", "right"),
            "ternary_expression" => either("consequence", "alternative"),
            "arrow_function" | "function_expression" => Expr::Closure(Expr::Unknown.into()),
            "array" => Expr::Any(parts().collect()).contained(),
            "string" | "template_string" | "number" | "true" | "false" | "regex" => Expr::outside(""),
            _ => Expr::Unknown,
        }
    }
}

impl<'t> Reader<'t, Script> {
    /// One of the library's generic types, whose name is at `field`.
    fn generic(&self, node: Node, field: &str) -> Option<Expr> {
        let (name, arguments) = (self.word(node, field)?, children(node.child_by_field_name("type_arguments")?));
        if listed(WRAPPERS, name) {
            return Some(self.of_type(*arguments.first()?));
        }
        arguments.last().filter(|_| listed(CONTAINERS, name)).map(|held| self.of_type(*held).contained())
    }

    /// The module that `require` or `import` is called with.
    pub fn required(&self, call: Node) -> Option<&'t str> {
        self.word(call, "function").filter(|callee| matches!(*callee, "require" | "import"))?;
        let first = call.child_by_field_name("arguments")?.named_child(0).filter(|it| it.kind() == "string")?;
        Some(text_of(first, self.text).trim_matches(['"', '\''])).filter(|module| !module.is_empty())
    }

    fn call(&self, call: Node) -> Expr {
        if let Some(module) = self.required(call) {
            // What is assigned to `module.exports` is kept as the default export.
            return Expr::Any(vec![Expr::Module(module.into()), Expr::Module(module.into()).member("default")]);
        }
        match called(call).map_or(Expr::Unknown, |callee| self.value(callee)) {
            Expr::Member(function, name) if name == "bind" => *function,
            callee => callee.called(),
        }
    }
}
