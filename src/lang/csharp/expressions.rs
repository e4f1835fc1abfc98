//! Expressions and types, as far as they say what type a value has.

use tree_sitter::Node;

use super::CSharp;
use crate::base::words::listed;
use crate::lang::modular::ir::Expr;
use crate::lang::modular::nodes::{ancestors, children, children_in, first_word};
use crate::lang::modular::reader::{Expressions, Reader};

/// The generic types that are as good as their argument, and those that hold their last.
const WRAPPERS: &str = "Task ValueTask Nullable Lazy IOptions IOptionsSnapshot Expression";
const CONTAINERS: &str = "List IList IReadOnlyList ICollection IReadOnlyCollection IEnumerable IAsyncEnumerable \
    IEnumerator IQueryable HashSet ISet Queue Stack Span ReadOnlySpan ImmutableArray ImmutableList DbSet Dictionary \
    IDictionary IReadOnlyDictionary ConcurrentDictionary";

pub(super) fn is_container(name: &str) -> bool {
    listed(CONTAINERS, name)
}

/// The name that a type is looked up by, since several may differ only in how many parameters they have.
fn type_key(name: &str, parameters: usize) -> String {
    if parameters == 0 { name.into() } else { format!("{name}`{parameters}") }
}

/// That of a type or a delegate, where it is declared.
pub(super) fn declared_key(name: &str, declaration: Node) -> String {
    type_key(name, children_in(declaration, "type_parameter_list").len())
}

fn type_arguments(name: Node) -> Vec<Node> {
    children_in(name, "type_argument_list")
}

/// The type that `new()` makes, where it initializes or is returned by something whose type is written.
pub(super) fn expected_type(creation: Node) -> Option<Node> {
    let holder = ancestors(creation).find(|it| !listed("variable_declarator arrow_expression_clause", it.kind()))?;
    let written = holder.child_by_field_name("type").or(holder.child_by_field_name("returns"));
    written.filter(|_| holder.kind().ends_with("declaration"))
}

impl Expressions for CSharp {
    fn of_type(reader: &Reader<Self>, node: Node) -> Expr {
        let last = node.child_by_field_name("name").unwrap_or(node);
        let (name, mut arguments) =
            (first_word(reader.text_of(last)), type_arguments(last).into_iter().map(|it| reader.of_type(it)));
        match node.kind() {
            "nullable_type" | "ref_type" | "scoped_type" | "pointer_type" => reader.typed(node, "type"),
            "array_type" => reader.typed(node, "type").contained(),
            "predefined_type" => Expr::outside(if name == "object" { "" } else { name }),
            "identifier" | "generic_name" | "qualified_name" | "alias_qualified_name" => {
                let library = match name {
                    "Action" | "Predicate" => Expr::Callback(arguments.collect(), Expr::Unknown.into()),
                    "Func" if let Some(result) = arguments.next_back() => {
                        Expr::Callback(arguments.collect(), result.into())
                    }
                    _ if listed(WRAPPERS, name) => arguments.next().unwrap_or(Expr::Unknown),
                    _ if is_container(name) => arguments.next_back().unwrap_or(Expr::Unknown).contained(),
                    _ => return Expr::Applied(reader.class(node).into(), arguments.collect()),
                };
                Expr::First(vec![reader.class(node).instance(), library])
            }
            _ => Expr::Unknown,
        }
    }

    fn value(reader: &Reader<Self>, node: Node) -> Expr {
        let is_called = || node.parent().is_some_and(|it| it.child_by_field_name("function") == Some(node));
        let member = |object: Expr| object.member(first_word(reader.name(node, "name")));
        match node.kind() {
            "identifier" => reader.local(node),
            "generic_name" if is_called() => node.named_child(0).map_or(Expr::Unknown, |name| reader.local(name)),
            "generic_name" | "qualified_name" | "alias_qualified_name" => reader.class(node),
            "this" => Expr::Class.instance(),
            "base" => Expr::Super,
            "member_access_expression" => member(reader.field(node, "expression")),
            "member_binding_expression" => member(reader.conditional_object(node)),
            "element_binding_expression" => reader.conditional_object(node).element(),
            "element_access_expression" => reader.field(node, "expression").element(),
            "invocation_expression" => reader.call(node).unwrap_or(Expr::Unknown),
            "object_creation_expression"
            | "array_creation_expression"
            | "cast_expression"
            | "declaration_expression"
            | "default_expression" => reader.typed(node, "type"),
            "as_expression" => reader.typed(node, "right"),
            "await_expression"
            | "parenthesized_expression"
            | "conditional_access_expression"
            | "arrow_expression_clause"
            | "postfix_unary_expression" => reader.last(node),
            "with_expression" => reader.first(node),
            "assignment_expression" => reader.field(node, "left"),
            "conditional_expression" => {
                Expr::First(vec![reader.field(node, "consequence"), reader.field(node, "alternative")])
            }
            "binary_expression" if reader.word(node, "operator") == Some("??") => Expr::First(reader.values(node)),
            "lambda_expression" | "anonymous_method_expression" => Expr::Closure(reader.field(node, "body").into()),
            "implicit_array_creation_expression" => {
                node.named_child(0).map_or(Expr::Unknown, |all| reader.first(all)).contained()
            }
            "typeof_expression" => Expr::outside("Type"),
            "integer_literal" => Expr::outside("int"),
            "real_literal" => Expr::outside("double"),
            "boolean_literal" => Expr::outside("bool"),
            "character_literal" => Expr::outside("char"),
            "predefined_type" => Expr::outside(reader.text_of(node)),
            kind if kind.contains("string") => Expr::outside("string"),
            _ => Expr::Unknown,
        }
    }
}

impl Reader<'_, CSharp> {
    /// The class that a written type names.
    pub(super) fn class(&self, node: Node) -> Expr {
        let key = |name: Node| type_key(first_word(self.text_of(name)), type_arguments(name).len());
        let outer = node.child_by_field_name("qualifier").zip(self.deeper());
        match (outer, node.child_by_field_name("name").or(node.child_by_field_name("type"))) {
            (Some((outer, inner)), Some(name)) => inner.class(outer).member(&key(name)),
            (_, name) => Expr::Type(key(name.unwrap_or(node)).into()),
        }
    }

    /// What stands before the `?.` that a member follows.
    fn conditional_object(&self, member: Node) -> Expr {
        let accesses = ancestors(member).filter(|it| it.kind() == "conditional_access_expression");
        let mut conditions = accesses.filter_map(|it| it.child_by_field_name("condition"));
        conditions.find(|it| it.end_byte() <= member.start_byte()).map_or(Expr::Unknown, |it| self.value(it))
    }

    fn call(&self, call: Node) -> Option<Expr> {
        let callee = call.child_by_field_name("function")?;
        let name = callee.child_by_field_name("name").unwrap_or(callee);
        let asked_for = type_arguments(name).first().map(|it| self.of_type(*it));
        Some(match (first_word(self.text_of(name)), asked_for) {
            ("GetService" | "GetRequiredService" | "CreateInstance" | "Deserialize", Some(asked)) => asked,
            ("GetServices" | "OfType" | "Cast", Some(asked)) => asked.contained(),
            (name, _) => {
                let arguments = call.child_by_field_name("arguments")?;
                let last = children(arguments).pop().filter(|_| super::GRAMMAR.gives(name).is_some());
                Expr::Call(self.value(callee).into(), last.map(|it| self.last(it)).into_iter().collect())
            }
        })
    }
}
