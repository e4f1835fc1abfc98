//! Expressions and types, as far as they say what type a value has. An optional is as good as what it wraps.

use tree_sitter::Node;

use super::Swift;
use crate::base::words::listed;
use crate::lang::modular::ir::Expr;
use crate::lang::modular::nodes::{child_of, children, children_at, children_of, text_of};
use crate::lang::modular::reader::{Expressions, Reader};

pub(super) fn is_container(name: &str) -> bool {
    listed("Array Set Dictionary Sequence Collection ArraySlice", name)
}

/// A call, with its trailing closures.
pub(super) struct Invocation<'n> {
    pub callee: Node<'n>,
    pub arguments: Vec<Node<'n>>,
    /// The grammar reads `a[b]` as a call.
    pub is_subscript: bool,
}

impl<'n> Invocation<'n> {
    pub fn of(call: Node<'n>, text: &str) -> Option<Self> {
        let suffix = child_of(call, "call_suffix constructor_suffix")?;
        let listed =
            child_of(suffix, "value_arguments").map(|all| children_of(all, "value_argument")).unwrap_or_default();
        let arguments = listed.into_iter().chain(children_of(suffix, "lambda_literal")).collect();
        // The grammar also reads `a + b()` as a call of `a + b`.
        let last_operand = |it: &Node<'n>| match it.kind() {
            "prefix_expression" if text_of(*it, text).starts_with('.') => None,
            "prefix_expression"
            | "try_expression"
            | "await_expression"
            | "nil_coalescing_expression"
            | "ternary_expression"
            | "range_expression" => children(*it).pop(),
            _ => it.child_by_field_name("rhs"),
        };
        let callee = std::iter::successors(call.named_child(0), last_operand).last()?;
        Some(Self { callee, arguments, is_subscript: text_of(suffix, text).starts_with('[') })
    }
}

impl Expressions for Swift {
    fn of_type(reader: &Reader<Self>, node: Node) -> Expr {
        let last = |node| reader.types(node).pop().unwrap_or(Expr::Unknown);
        match node.kind() {
            "type_annotation"
            | "optional_type"
            | "existential_type"
            | "opaque_type"
            | "tuple_type_item"
            | "inheritance_specifier" => last(node),
            "protocol_composition_type" | "metatype" => Expr::Any(reader.types(node)),
            "array_type" | "dictionary_type" => last(node).contained(),
            "tuple_type" if node.named_child_count() == 1 => last(node),
            "function_type" => {
                let passed = children_at(node, "params").into_iter().map(|it| reader.of_type(it)).collect();
                Expr::Callback(passed, last(node).into())
            }
            "user_type" => {
                let (name, own) =
                    (node.named_child(0).map_or("", |it| reader.text_of(it)), reader.value(node).instance());
                match child_of(node, "type_arguments") {
                    held if is_container(name) => Expr::First(vec![own, held.map_or(Expr::Unknown, last).contained()]),
                    Some(wrapped) if name == "Optional" => last(wrapped),
                    Some(arguments) => Expr::Applied(reader.value(node).into(), reader.types(arguments)),
                    None => own,
                }
            }
            _ => Expr::Unknown,
        }
    }

    fn value(reader: &Reader<Self>, node: Node) -> Expr {
        match node.kind() {
            "simple_identifier" if reader.text_of(node) == "Self" => Expr::Class,
            "simple_identifier" => reader.local(node),
            "user_type" => {
                let names = children_of(node, "type_identifier").into_iter().map(|it| reader.text_of(it));
                let mut names = names.filter(|it| *it != "Type");
                let class = |name: &str| if name == "Self" { Expr::Class } else { Expr::Type(name.into()) };
                let first = names.next().map_or(Expr::Unknown, class);
                names.fold(first, Expr::member)
            }
            "self_expression" => Expr::Class.instance(),
            "super_expression" => Expr::Super,
            "navigation_expression" => {
                match node.child_by_field_name("suffix").and_then(|it| reader.word(it, "suffix")) {
                    Some("self") => reader.first(node),
                    name => reader.first(node).member(name.unwrap_or_default()),
                }
            }
            "call_expression" | "constructor_expression" => match Invocation::of(node, reader.text) {
                Some(it) if it.is_subscript => reader.value(it.callee).element(),
                Some(it) => {
                    let closure =
                        it.arguments.last().filter(|it| it.kind() == "lambda_literal").map(|it| reader.value(*it));
                    Expr::Call(reader.value(it.callee).into(), closure.into_iter().collect())
                }
                None => Expr::Unknown,
            },
            "prefix_expression" if reader.text_of(node).starts_with('.') => {
                Expr::Unknown.member(reader.name(node, "target"))
            }
            "try_expression" | "await_expression" | "statements" => reader.last(node),
            "postfix_expression" => reader.first(node),
            "tuple_expression" if node.named_child_count() == 1 => reader.first(node),
            "as_expression" => reader.types(node).pop().unwrap_or(Expr::Unknown),
            "nil_coalescing_expression" => Expr::First(reader.values(node)),
            "ternary_expression" => Expr::First(vec![reader.field(node, "if_true"), reader.field(node, "if_false")]),
            "array_literal" => reader.first(node).contained(),
            "lambda_literal" => {
                let only = child_of(node, "statements").filter(|it| it.named_child_count() == 1);
                Expr::Closure(only.map_or(Expr::Unknown, |it| reader.value(it)).into())
            }
            "integer_literal" => Expr::outside("Int"),
            "real_literal" => Expr::outside("Double"),
            "boolean_literal" => Expr::outside("Bool"),
            kind if kind.ends_with("string_literal") => Expr::outside("String"),
            _ => Expr::Unknown,
        }
    }
}
