//! What conditions have beside C and C++, and a condition as a body that the resolver can give types and calls.

use super::super::super::ir::{Base, Body, Builtin, Expr, Op, Param, Type};
use super::super::super::lower::expression_body;
use super::super::super::parse::{Field, Kind, Node};
use super::super::super::resolve::{Scope, Ty, Want};
use super::super::Subject;

/// The returned value, also where `result` is a parameter.
pub(super) const RETURN_VALUE: &str = "return_value";

/// Each is written as a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Old,
    Implies,
    Forall,
    Exists,
    Capacity,
}

pub(super) fn arguments<'s, 'a>(call: Node<'s, 'a>) -> Vec<Node<'s, 'a>> {
    call.field(Field::Arguments).into_iter().flat_map(Node::children).collect()
}

fn applied(operator: &str, mut body: Body) -> Body {
    body.nodes.insert(0, Expr { op: Op::Operator(operator.into()), size: body.nodes.len() as u32 + 1, line: 0 });
    body
}

impl<'w> Subject<'_, 'w> {
    /// Whether the project has a function of this name, which takes that many arguments.
    pub(super) fn declares_function(&self, name: &str, count: Option<usize>) -> bool {
        let found = self.resolver.find_name(name.into(), &Scope::of(self.item), Want::Any);
        let mut functions = found.iter().filter_map(|found| found.item.function());
        functions.any(|it| count.is_none_or(|count| (it.required.into()..=it.params.len()).contains(&count)))
    }

    /// The project's own `exists` or `capacity` comes first.
    fn form_named(&self, name: &str, count: usize) -> Option<Form> {
        let form = match name {
            "old" => return Some(Form::Old),
            "implies" => return Some(Form::Implies),
            "forall" => Form::Forall,
            "exists" => Form::Exists,
            "capacity" if count == 1 => Form::Capacity,
            _ => return None,
        };
        if self.declares_function(name, Some(count)) { None } else { Some(form) }
    }

    pub(super) fn form(&self, node: Node) -> Option<Form> {
        let callee = node.field(Field::Function).filter(|it| it.kind() == Kind::Identifier)?;
        self.form_named(callee.text(), arguments(node).len())
    }

    /// The names that its quantifiers bind.
    pub(super) fn indices<'a>(&self, root: Node<'_, 'a>) -> Vec<&'a str> {
        let quantifiers = root.descendants().filter(|&it| matches!(self.form(it), Some(Form::Forall | Form::Exists)));
        quantifiers.filter_map(|it| Some(arguments(it).first()?.text())).collect()
    }

    /// Whether the name means the returned value, in a postcondition.
    pub(super) fn is_returned(&self, name: &str) -> bool {
        match name {
            "result" => !self.is_parameter(name),
            RETURN_VALUE => !self.is_parameter(name) && self.is_parameter("result"),
            _ => false,
        }
    }

    /// A part of a condition. `old` passes its operand on, and the other forms are casts.
    pub(super) fn lowered(&self, node: Node, indices: &[&str]) -> Body {
        let function = self.item.function();
        let mut params = function.map(|it| it.params.to_vec()).unwrap_or_default();
        let mut add = |name: &str, ty: Type| params.push(Param { name: name.into(), ty, spelt: "".into() });
        for name in ["result", RETURN_VALUE].into_iter().filter(|name| self.is_returned(name)) {
            add(name, function.map(|it| it.returns.clone()).unwrap_or_default());
        }
        indices.iter().for_each(|name| add(name, Base::Builtin(Builtin::LongLong).into()));
        let mut body = expression_body(self.item.decl(), &params, node);
        for at in 0..body.nodes.len() {
            let name = match (body.nodes[at].op, body.nodes.get(at + 1).map(|callee| callee.op)) {
                (Op::Call, Some(Op::Name(name))) => name,
                (Op::Call, Some(Op::Local(local))) => body.locals[local as usize].name,
                _ => continue,
            };
            let Some(form) = self.form_named(&name, body.operands(at).count() - 1) else { continue };
            body.types
                .push(Base::Builtin(if form == Form::Capacity { Builtin::LongLong } else { Builtin::Bool }).into());
            body.nodes[at].op = if form == Form::Old { Op::Sequence } else { Op::Cast(body.types.len() as u32 - 1) };
            body.nodes[at + 1].op = Op::Zero;
        }
        body
    }

    pub(super) fn lowered_as_truth(&self, node: Node, indices: &[&str]) -> Body {
        applied("!", self.lowered(node, indices))
    }

    /// The type of what a pointer, or an object that acts as one, leads to.
    pub(super) fn type_behind(&self, node: Node, indices: &[&str]) -> Ty<'w> {
        self.resolver.type_of_expression(Scope::of(self.item), &applied("*", self.lowered(node, indices)))
    }

    pub(super) fn type_of(&self, node: Node, indices: &[&str]) -> Ty<'w> {
        self.resolver.type_of_expression(Scope::of(self.item), &self.lowered(node, indices))
    }
}
