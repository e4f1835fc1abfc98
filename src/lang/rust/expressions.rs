//! Expressions, as far as they say what type a value has.

use tree_sitter::Node;

use super::Rust;
use super::types::{CONTAINERS, POINTERS};
use crate::base::words::listed;
use crate::lang::modular::ir::Expr;
use crate::lang::modular::nodes::{child_of, children, children_at};
use crate::lang::modular::reader::{Expressions, Reader};

/// How many arms of a `match` are asked for its type.
const MAX_ARMS: usize = 4;

/// The method of the trait that gives an operator.
pub(super) fn operator_method(operator: &str) -> Option<String> {
    const METHODS: [(&str, &str); 13] = [
        ("+", "add"),
        ("-", "sub"),
        ("*", "mul"),
        ("/", "div"),
        ("%", "rem"),
        ("&", "bitand"),
        ("|", "bitor"),
        ("^", "bitxor"),
        ("<<", "shl"),
        (">>", "shr"),
        ("[]", "index"),
        ("== !=", "eq"),
        ("< <= > >=", "partial_cmp"),
    ];
    let method = |operator| METHODS.iter().find(|it| listed(it.0, operator)).map(|it| it.1);
    method(operator).map(Into::into).or_else(|| Some(format!("{}_assign", method(operator.strip_suffix('=')?)?)))
}

impl Expressions for Rust {
    fn of_type(reader: &Reader<Self>, node: Node) -> Expr {
        reader.written_type(node)
    }

    fn value(reader: &Reader<Self>, node: Node) -> Expr {
        match node.kind() {
            "identifier" if reader.text_of(node) == "Self" => Expr::Class,
            "identifier" => reader.local(node),
            "self" => Expr::Type("Self".into()),
            "scoped_identifier" => reader.path(node),
            "field_expression" => reader.field(node, "value").member(&format!(".{}", reader.name(node, "field"))),
            "call_expression" => reader.call(node).unwrap_or(Expr::Unknown),
            "generic_function" => reader.field(node, "function"),
            "try_expression" => reader.first(node).element(),
            "index_expression" if child_of(node, "range_expression").is_some() => reader.first(node),
            "index_expression" => reader.first(node).element(),
            "await_expression"
            | "parenthesized_expression"
            | "unary_expression"
            | "reference_expression"
            | "block"
            | "unsafe_block"
            | "async_block"
            | "else_clause" => reader.last(node),
            // An expression that ends with a brace is a statement even as the last of a block.
            "expression_statement" if !reader.text_of(node).ends_with(';') => reader.first(node),
            "if_expression" => Expr::Any(vec![reader.field(node, "consequence"), reader.field(node, "alternative")]),
            "match_expression" => Expr::Any(
                children_at(node, "body").into_iter().take(MAX_ARMS).map(|arm| reader.field(arm, "value")).collect(),
            ),
            "struct_expression" => {
                node.child_by_field_name("name").map_or(Expr::Unknown, |name| reader.path(name).instance())
            }
            "type_cast_expression" => reader.typed(node, "type"),
            "tuple_expression" => Expr::Tuple(reader.values(node)),
            "array_expression" => reader.first(node).contained(),
            "closure_expression" => {
                Expr::Closure(reader.declared(node, "return_type").unwrap_or_else(|| reader.field(node, "body")).into())
            }
            // Arithmetic mostly gives the type of its left side.
            "binary_expression"
                if reader.word(node, "operator").is_some_and(|it| listed("+ - * / % | & ^ << >>", it)) =>
            {
                reader.field(node, "left")
            }
            "macro_invocation" if reader.word(node, "macro") == Some("format") => Expr::outside("String"),
            "string_literal" | "raw_string_literal" => Expr::outside("str"),
            "char_literal" => Expr::outside("char"),
            "boolean_literal" => Expr::outside("bool"),
            "integer_literal" | "float_literal" | "binary_expression" => Expr::outside(""),
            "range_expression" => Expr::outside("").contained(),
            _ => Expr::Unknown,
        }
    }
}

impl Reader<'_, Rust> {
    /// What is named before a call's brackets, where a name after a dot is a method and no field.
    pub(super) fn called(&self, callee: Node) -> Expr {
        match (callee.kind(), callee.child_by_field_name("function")) {
            ("generic_function", Some(plain)) => self.called(plain),
            ("field_expression", _) => self.field(callee, "value").member(self.name(callee, "field")),
            _ if self.text_of(callee) == "Default::default" => {
                self.expected(callee).unwrap_or(Expr::Unknown).member("default")
            }
            _ => self.value(callee),
        }
    }

    /// The type that the place of a call asks for.
    fn expected(&self, callee: Node) -> Option<Expr> {
        let holder = callee.parent()?.parent()?;
        let built = || Some(self.path(holder.parent()?.parent()?.child_by_field_name("name")?).instance());
        match holder.kind() {
            "base_field_initializer" => built(),
            "field_initializer" => Some(built()?.member(&format!(".{}", self.word(holder, "field")?))),
            "block" => self.declared(holder.parent()?, "return_type"),
            _ => self.declared(holder, "type"),
        }
    }

    fn call(&self, call: Node) -> Option<Expr> {
        let (callee, arguments) = (call.child_by_field_name("function")?, call.child_by_field_name("arguments")?);
        let plain =
            callee.child_by_field_name("function").filter(|_| callee.kind() == "generic_function").unwrap_or(callee);
        let name = self.word(plain, "name").or(self.word(plain, "field")).unwrap_or(self.text_of(plain));
        let owner = self.word(plain, "path").map_or("", crate::base::selector::last_name);
        let asked_for = children_at(callee, "type_arguments").first().map(|it| self.of_type(*it));
        let or_own = |library| Expr::First(vec![self.called(callee).called(), library]);
        Some(match (owner, name, asked_for) {
            (_, "Some" | "Ok", _) | ("iter", "once" | "repeat", _) => self.first(arguments).contained(),
            ("mem", "take" | "replace", _) => self.first(arguments),
            (_, "new" | "clone" | "pin" | "from", _) if listed(POINTERS, owner) => or_own(self.first(arguments)),
            (_, "new", _) if listed(CONTAINERS, owner) => or_own(self.first(arguments).contained()),
            (_, "parse" | "downcast" | "downcast_ref" | "downcast_mut", Some(asked)) => asked.contained(),
            (_, "collect" | "sum", Some(asked)) if !self.text_of(callee).contains('_') => asked,
            _ => {
                // Only the library's methods make anything of an argument, and of the last alone.
                let last = children(arguments).pop().filter(|_| super::GRAMMAR.gives(name).is_some());
                Expr::Call(self.called(callee).into(), last.into_iter().map(|it| self.value(it)).collect())
            }
        })
    }
}
