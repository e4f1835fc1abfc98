//! What gives names their values: assignments, blocks' parameters, `require`, mixins and attributes.

use tree_sitter::Node;

use super::Ruby;
use crate::lang::modular::ir::{Binding, Expr, Role};
use crate::lang::modular::nodes::{child_of, children, children_at, enclosing, string_of};
use crate::lang::modular::reader::Reader;

impl Reader<'_, Ruby> {
    /// Each name in a target, which gets `value` only if it is the whole of it.
    fn assign(&self, target: Node, value: Expr) -> Vec<Binding> {
        let name = self.text_of(target);
        match (target.kind(), self.deeper()) {
            ("identifier", _) => {
                let outermost = || enclosing(target, "do_block block class module program").map(|it| it.byte_range());
                let within = if enclosing(target, "method singleton_method").is_some() { None } else { outermost() };
                vec![Binding { within, ..Binding::named(name, value, Role::Assigned) }]
            }
            ("constant", _) => vec![Binding { kind: Some("constant"), ..Binding::named(name, value, Role::Assigned) }],
            ("instance_variable", _) => vec![Binding::new(Expr::name("self").member(name), value, Role::Assigned)],
            ("call" | "element_reference" | "scope_resolution", _) | (_, None) => Vec::new(),
            (_, Some(inner)) => {
                let parts = target.child_by_field_name("name").map_or_else(|| children(target), |name| vec![name]);
                parts.into_iter().flat_map(|part| inner.assign(part, Expr::Unknown)).collect()
            }
        }
    }

    fn block_parameters(&self, list: Node) -> Option<Vec<Binding>> {
        let block = list.parent()?;
        let callee = block.parent().filter(|it| it.kind() == "call").map(|call| self.called(call));
        let passed = |at| match callee.clone() {
            Some(Expr::Member(object, name)) if at == 0 && matches!(&*name, "tap" | "then") => *object,
            Some(callee) => callee.passes(0, at),
            None => Expr::Unknown,
        };
        let all = children(list).into_iter().enumerate().flat_map(|(at, it)| self.assign(it, passed(at)));
        Some(all.map(|binding| binding.within(block.byte_range())).collect())
    }

    /// What a call with no receiver declares with one of its arguments.
    fn declared_by(&self, method: &str, argument: Node) -> Option<Binding> {
        let attribute =
            || Some(self.text_of(argument)).filter(|_| argument.kind() == "simple_symbol")?.strip_prefix(':');
        let is_constant = matches!(argument.kind(), "constant" | "scope_resolution");
        let required = || string_of(argument, self.text).filter(|path| !path.contains("#{"));
        Some(match method {
            "require" => Binding::bare_import(required()?),
            "require_relative" => Binding::bare_import(&format!("./{}", required()?.trim_start_matches("./"))),
            "include" | "prepend" if is_constant => Binding::new(Expr::Super, self.value(argument), Role::Declared),
            "extend" if is_constant => Binding::new(Expr::Class, self.value(argument), Role::Declared),
            "attr_reader" | "attr_accessor" => {
                let name = attribute()?;
                Binding::named(name, Expr::Class.instance().member(&format!("@{name}")), Role::Assigned)
            }
            _ => return None,
        })
    }

    pub(super) fn bindings(&self, node: Node) -> Vec<Binding> {
        let into = |field, value| node.child_by_field_name(field).map(|target| self.assign(target, value));
        let all = match node.kind() {
            "assignment" | "operator_assignment" => into("left", self.field(node, "right")),
            "for" => into("pattern", self.field(node, "value").element()),
            "rescue" => {
                let classes = children_at(node, "exceptions").into_iter().map(|it| self.of_type(it)).collect();
                let name = child_of(node, "exception_variable").and_then(|it| it.named_child(0));
                name.map(|name| self.assign(name, Expr::Any(classes)))
            }
            "call" => self.word(node, "method").map(|method| {
                children_at(node, "arguments").into_iter().filter_map(|it| self.declared_by(method, it)).collect()
            }),
            _ => self.block_parameters(node),
        };
        all.unwrap_or_default()
    }
}
