//! What gives names their values: properties, variables, aliases, cases, conditions and closures.

use std::ops::Range;

use tree_sitter::Node;

use super::{Swift, expressions::Invocation, heads::visibility};
use crate::lang::modular::ir::{Binding, Expr, Role};
use crate::lang::modular::nodes::{child_of, children, children_at, enclosing, fields};
use crate::lang::modular::reader::Reader;

impl Reader<'_, Swift> {
    /// Each name in a pattern, which gets `value` only if it is the whole of it.
    fn pattern(&self, pattern: Node, value: Expr, role: Role) -> Vec<Binding> {
        match (pattern.child_by_field_name("bound_identifier"), self.deeper()) {
            (Some(name), _) => vec![Binding::named(self.text_of(name), value, role)],
            (None, Some(inner)) => {
                children(pattern).into_iter().flat_map(|part| inner.pattern(part, Expr::Unknown, role)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// `let a: A, b = B()`, where each pattern has the type and the value that follow it.
    fn property(&self, node: Node) -> Vec<Binding> {
        let (parts, values) = (children(node), fields(node, "value"));
        let within = node.parent().filter(|it| it.kind() == "statements").map(|it| node.end_byte()..it.end_byte());
        let declare = |(at, pattern): (usize, &Node)| {
            let mut own = parts[at + 1..].iter().take_while(|it| it.kind() != "pattern");
            match own.find(|it| it.kind() == "type_annotation" || values.contains(it)) {
                Some(written) if written.kind() == "type_annotation" => {
                    self.pattern(*pattern, self.of_type(*written), Role::Declared)
                }
                value => self.pattern(*pattern, value.map_or(Expr::Unknown, |it| self.value(*it)), Role::Assigned),
            }
        };
        let all = parts.iter().enumerate().filter(|it| it.1.kind() == "pattern").flat_map(declare);
        all.map(|it| Binding { within: within.clone(), visibility: Some(visibility(node, self.text)), ..it }).collect()
    }

    /// What `if let` and `guard let` unwrap. With no value, the name stays what it was.
    fn conditions(&self, statement: Node, end: usize) -> Vec<Binding> {
        let unwrapped = |name: Node| {
            let rest = std::iter::successors(name.next_sibling(), Node::next_sibling)
                .take_while(|it| !matches!(it.kind(), "," | "{" | "else"));
            let value = rest.filter(Node::is_named).last()?;
            Some(Binding::named(self.text_of(name), self.value(value), Role::Assigned).within(value.end_byte()..end))
        };
        fields(statement, "bound_identifier").into_iter().filter_map(unwrapped).collect()
    }

    /// What the function that a closure is handed to passes it as one parameter.
    fn passed_to(&self, closure: Node, parameter: usize) -> Option<Expr> {
        let holder = closure.parent().filter(|it| matches!(it.kind(), "call_suffix" | "value_argument"))?;
        let call = Invocation::of(enclosing(closure, "call_expression")?, self.text)?;
        // A trailing closure is for the last parameter.
        let at = call.arguments.iter().position(|it| *it == holder).unwrap_or(usize::MAX);
        Some(self.value(call.callee).passes(at, parameter))
    }

    fn closure(&self, closure: Node) -> Vec<Binding> {
        let passed = |at| self.passed_to(closure, at).unwrap_or(Expr::Unknown);
        let Some(list) =
            children_at(closure, "type").into_iter().find(|it| it.kind() == "lambda_function_type_parameters")
        else {
            let used = ["$0", "$1"].into_iter().enumerate().filter(|(_, name)| self.text_of(closure).contains(name));
            return used.map(|(at, name)| Binding::named(name, passed(at), Role::Assigned)).collect();
        };
        let parameter = |(at, it): (usize, Node)| {
            let name = self.text_of(child_of(it, "simple_identifier")?);
            Some(Binding::named(name, Expr::First(vec![self.types(it).pop()?, passed(at)]), Role::Declared))
        };
        children(list).into_iter().enumerate().filter_map(parameter).collect()
    }

    pub(super) fn bindings(&self, node: Node) -> Vec<Binding> {
        let within =
            |all: Vec<Binding>, bytes: Range<usize>| all.into_iter().map(|it| it.within(bytes.clone())).collect();
        let body = child_of(node, "statements").map_or(0..0, |it| it.byte_range());
        match node.kind() {
            "import_declaration" => {
                child_of(node, "identifier").map(|it| Binding::bare_import(self.text_of(it))).into_iter().collect()
            }
            "property_declaration" | "protocol_property_declaration" => self.property(node),
            "typealias_declaration" => {
                let alias = |name| Some(Binding::named(self.text_of(name), self.types(node).pop()?, Role::Alias));
                child_of(node, "type_identifier").and_then(alias).into_iter().collect()
            }
            "enum_entry" => fields(node, "name").into_iter().map(|it| Binding::enum_case(self.text_of(it))).collect(),
            "if_statement" | "while_statement" => self.conditions(node, body.end),
            "guard_statement" => self.conditions(node, node.parent().unwrap_or(node).end_byte()),
            "for_statement" => {
                let element = |item| self.pattern(item, self.field(node, "collection").element(), Role::Assigned);
                within(node.child_by_field_name("item").map(element).unwrap_or_default(), body)
            }
            "switch_entry" => {
                let unknown = |pattern| self.pattern(pattern, Expr::Unknown, Role::Assigned);
                within(child_of(node, "switch_pattern").map(unknown).unwrap_or_default(), body)
            }
            _ => within(self.closure(node), node.byte_range()),
        }
    }
}
