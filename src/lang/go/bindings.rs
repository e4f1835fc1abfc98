//! What gives names their values: imports, declarations, fields, parameters, and the clauses that declare.

use std::ops::Range;

use tree_sitter::Node;

use super::heads::{named_literal, visibility};
use super::{Go, package_name};
use crate::base::selector::last_name;
use crate::lang::modular::ir::{Binding, Expr, Role};
use crate::lang::modular::nodes::{children, children_at, enclosing, fields, has_token, string_of};
use crate::lang::modular::reader::Reader;

const BLOCKS: &str = "block if_statement for_statement expression_switch_statement type_switch_statement \
    expression_case type_case default_case communication_case";

/// Where what a statement declares is seen, unless that is its whole package.
fn scope_after(node: Node) -> Option<Range<usize>> {
    enclosing(node, BLOCKS).map(|block| node.end_byte()..block.end_byte())
}

impl Reader<'_, Go> {
    /// The names in a function's receiver, parameters and results.
    pub(super) fn parameters(&self, function: Node) -> Vec<Binding> {
        let lists =
            ["receiver", "parameters", "result"].into_iter().filter_map(|field| function.child_by_field_name(field));
        let names = |parameter: Node| {
            let value = self.typed(parameter, "type");
            let value = if parameter.kind().starts_with("variadic") { value.contained() } else { value };
            let bind = |name| Binding::named(self.text_of(name), value.clone(), Role::Declared);
            fields(parameter, "name").into_iter().map(bind).collect::<Vec<_>>()
        };
        lists.filter(|list| list.kind() == "parameter_list").flat_map(children).flat_map(names).collect()
    }

    /// Each name with its own value, or with its part of the one value that they share.
    fn assign(&self, names: &[Node], values: &[Node], statement: Node) -> Vec<Binding> {
        let value = |at| match values {
            [only] if names.len() > 1 && is_call(*only) => self.value(*only).part(at),
            _ => values.get(at).map_or(Expr::Unknown, |it| self.value(*it)),
        };
        let within = scope_after(statement);
        let kind = Some(if statement.kind() == "const_spec" { "constant" } else { "variable" });
        let bind = |(at, name): (usize, &Node)| {
            let (name, declared) = (self.text_of(*name), self.declared(statement, "type"));
            let binding = declared.map_or_else(
                || Binding::named(name, value(at), Role::Assigned),
                |it| Binding::named(name, it, Role::Declared),
            );
            Binding { within: within.clone(), kind, visibility: Some(visibility(name)), ..binding }
        };
        names.iter().enumerate().filter(|it| self.text_of(*it.1) != "_").map(bind).collect()
    }

    fn import(&self, node: Node) -> Option<Binding> {
        let path = string_of(node.child_by_field_name("path")?, self.text)?;
        let target = match self.word(node, "name").unwrap_or(package_name(path)) {
            "_" => return Some(Binding::bare_import(path)),
            "." => Expr::Unknown,
            name => Expr::name(name),
        };
        Some(Binding::new(target, Expr::Module(path.into()), Role::Import(path.into())))
    }

    fn field_declaration(&self, node: Node) -> Vec<Binding> {
        let (value, names) = (self.typed(node, "type"), fields(node, "name"));
        let field = |name| Binding {
            visibility: Some(visibility(name)),
            ..Binding::named(name, value.clone(), Role::Declared)
        };
        if names.is_empty() {
            let name = self.word(node, "type").and_then(|it| it.split('[').next()).map_or("", last_name);
            return vec![field(name), Binding::new(Expr::Class, value.clone(), Role::Declared)];
        }
        names.into_iter().map(|name| field(self.text_of(name))).collect()
    }

    /// In each case of `switch v := x.(type)`, `v` has the one type that it names, or else that of `x`.
    fn case(&self, case: Node) -> Option<Binding> {
        let switch = case.parent()?;
        let name = *children_at(switch, "alias").first()?;
        let value = match fields(case, "type")[..] {
            [only] => self.of_type(only),
            _ => self.field(switch, "value"),
        };
        Some(Binding::named(self.text_of(name), value, Role::Declared).within(case.byte_range()))
    }

    pub(super) fn bindings(&self, node: Node) -> Vec<Binding> {
        let left = children_at(node, "left");
        match node.kind() {
            "import_spec" => self.import(node).into_iter().collect(),
            "type_alias" => {
                vec![Binding::named(self.name(node, "name"), self.typed(node, "type"), Role::Alias)]
            }
            "field_declaration" => self.field_declaration(node),
            "type_elem" => vec![Binding::new(Expr::Class, self.of_type(node), Role::Declared)],
            "type_case" | "default_case" => self.case(node).into_iter().collect(),
            "func_literal" => self.parameters(node).into_iter().map(|it| it.within(node.byte_range())).collect(),
            "var_spec" if children_at(node, "value").into_iter().any(|it| named_literal(it).is_some()) => Vec::new(),
            "var_spec" | "const_spec" => self.assign(&fields(node, "name"), &children_at(node, "value"), node),
            _ if !has_token(node, ":=") => Vec::new(),
            "short_var_declaration" => self.assign(&left, &children_at(node, "right"), node),
            "receive_statement" => self.assign(&left, &fields(node, "right"), node),
            _ => {
                let element = self.field(node, "right").element();
                let values = left.into_iter().zip([element.clone().part(0), element]);
                let bindings = values.map(|(name, value)| Binding::named(self.text_of(name), value, Role::Assigned));
                bindings.map(|binding| Binding { within: scope_after(node), ..binding }).collect()
            }
        }
    }
}

fn is_call(node: Node) -> bool {
    matches!(node.kind(), "call_expression" | "type_conversion_expression")
}
