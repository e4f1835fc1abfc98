//! What gives names their values: `using`, fields and properties, variables, patterns and lambdas.

use tree_sitter::Node;

use super::heads::{has_code, has_modifier, visibility};
use super::{CSharp, expressions::declared_key};
use crate::lang::modular::ir::{Binding, Expr, Role};
use crate::lang::modular::nodes::{children, children_at, enclosing, has_token};
use crate::lang::modular::reader::Reader;

const BLOCKS: &str = "block for_statement using_statement catch_clause switch_section switch_expression_arm \
    lambda_expression arrow_expression_clause compilation_unit";

impl Reader<'_, CSharp> {
    fn using(&self, directive: Node) -> Option<Binding> {
        let written = *children(directive).last()?;
        let path = self.text_of(written).trim_start_matches("global::").into();
        let role = if has_token(directive, "global") { Role::Prelude(path) } else { Role::Import(path) };
        Some(match self.word(directive, "name") {
            Some(alias) => Binding::named(alias, self.class(written), role),
            None => Binding::new(Expr::Unknown, Expr::First(vec![Expr::Namespace(path), self.class(written)]), role),
        })
    }

    /// A local variable, which is seen from here to the end of its block.
    fn variable(&self, node: Node, name: &str, written: Option<Node>, value: Expr) -> Binding {
        let binding = match written.filter(|it| it.kind() != "implicit_type") {
            Some(written) => Binding::named(name, self.of_type(written), Role::Declared),
            None => Binding::named(name, value, Role::Assigned),
        };
        binding.within(node.start_byte()..enclosing(node, BLOCKS).unwrap_or(node).end_byte())
    }

    fn declarator(&self, node: Node) -> Option<Binding> {
        let (name, declaration) = (self.word(node, "name")?, node.parent()?);
        let Some(field) = declaration.parent().filter(|it| it.kind().ends_with("field_declaration")) else {
            return Some(self.variable(node, name, declaration.child_by_field_name("type"), self.last(node)));
        };
        let kind = has_modifier(field, "const", self.text).then_some("constant");
        let binding = Binding::named(name, self.typed(declaration, "type"), Role::Declared);
        Some(Binding { kind, visibility: Some(visibility(field, self.text)), ..binding })
    }

    /// What the method that a lambda is handed to passes it as one parameter.
    fn passed_to(&self, lambda: Node, parameter: usize) -> Option<Expr> {
        let argument = lambda.parent().filter(|it| it.kind() == "argument")?;
        let (all, call) = (children(argument.parent()?), argument.parent()?.parent()?);
        let callee = call
            .child_by_field_name("function")
            .map(|it| self.value(it))
            .or_else(|| Some(self.class(call.child_by_field_name("type")?)))?;
        Some(callee.passes(all.iter().position(|it| *it == argument)?, parameter))
    }

    fn lambda(&self, lambda: Node) -> Vec<Binding> {
        let list = lambda.child_by_field_name("parameters");
        let all =
            list.map(|it| if it.kind() == "parameter_list" { children(it) } else { vec![it] }).unwrap_or_default();
        let bind = |(at, it): (usize, Node)| {
            let name = self.word(it, "name").unwrap_or(self.text_of(it));
            let passed = self.passed_to(lambda, at).unwrap_or(Expr::Unknown);
            self.variable(it, name, it.child_by_field_name("type"), passed)
        };
        all.into_iter().enumerate().map(bind).collect()
    }

    /// `out var x` is an element, if it is given to a container's `TryGetValue`.
    fn out_value(&self, node: Node) -> Option<Expr> {
        let callee = enclosing(node, "invocation_expression")?.child_by_field_name("function")?;
        self.word(callee, "name")?.starts_with("Try").then(|| self.field(callee, "expression").element())
    }

    pub(super) fn bindings(&self, node: Node) -> Vec<Binding> {
        let (name, written) = (self.word(node, "name"), node.child_by_field_name("type"));
        let member = |name: &str, value, role| Binding {
            visibility: Some(visibility(node, self.text)),
            ..Binding::named(name, value, role)
        };
        let one = match (node.kind(), name) {
            ("lambda_expression", _) => return self.lambda(node),
            ("using_directive", _) => self.using(node),
            ("variable_declarator", _) => self.declarator(node),
            ("foreach_statement", _) => self.word(node, "left").map(|name| {
                let body = node.child_by_field_name("body").unwrap_or(node).byte_range();
                self.variable(node, name, written, self.field(node, "right").element()).within(body)
            }),
            ("property_declaration", Some(name)) => {
                (!has_code(node)).then(|| member(name, self.typed(node, "type"), Role::Declared))
            }
            ("enum_member_declaration", Some(name)) => Some(Binding::enum_case(name)),
            ("delegate_declaration", Some(name)) => {
                let passed = children_at(node, "parameters").into_iter().map(|it| self.typed(it, "type")).collect();
                let key = declared_key(name, node);
                Some(member(&key, Expr::Callback(passed, self.typed(node, "type").into()), Role::Alias))
            }
            (_, name) => {
                name.map(|name| self.variable(node, name, written, self.out_value(node).unwrap_or(Expr::Unknown)))
            }
        };
        one.into_iter().collect()
    }
}
