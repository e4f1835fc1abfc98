//! The expressions that depend on the order or size of fields which they do not name.

use super::super::ir::{Base, Builtin, Entity, Init, Op, Tag, Traits};
use super::super::workspace::Item;
use super::calls::Callee;
use super::evaluate::Evaluation;
use super::touched::Touched;
use super::types::{Sort, Ty};

impl<'w> Evaluation<'_, 'w> {
    pub(super) fn add_layouts(&mut self, touched: &mut Touched<'w>) {
        let body = self.body;
        for local in &body.locals {
            if let Init::Binding(whole, 0) = local.init {
                touched.wholes.extend(self.local(whole).class().map(|class| class.item));
            }
        }
        for at in 0..body.nodes.len() {
            match self.op(at) {
                Op::Operator(symbol) | Op::Postfix(symbol) => match symbol.as_str() {
                    "+" | "-" | "+=" | "-=" | "++" | "--" => {
                        touched.wholes.extend(self.operand_types(at, 0).iter().filter_map(pointed_class));
                    }
                    "==" | "!=" | "<" | ">" | "<=" | ">=" | "<=>" if self.cpp => self.add_comparison(at, touched),
                    _ => {}
                },
                Op::Cast(_) => touched.wholes.extend(self.class_as_bytes(at, 0)),
                Op::CallOrCast if matches!(self.callee(at), Callee::None) => {
                    touched.wholes.extend(self.class_as_bytes(at, 1));
                }
                _ => {}
            }
        }
        touched.wholes.extend(self.overlaid_members());
    }

    /// A defaulted comparison goes through every field in order.
    fn add_comparison(&mut self, at: usize, touched: &mut Touched<'w>) {
        for class in self.operand_types(at, 0).iter().filter_map(Ty::class) {
            for name in ["operator==", "operator<=>"] {
                let mut operators: Vec<_> = class.item.children().filter(|member| member.name == name).collect();
                operators.extend(self.resolver.members_named(class.item, name.into()));
                let takes_class = |operator: &&Item<'w>| {
                    let first = operator.decl().function().and_then(|function| function.params.first());
                    first.and_then(|param| param.ty.spelt()).is_some_and(|ty| ty.ends_with(class.item.name.as_str()))
                };
                operators.extend(self.resolver.visible(name.into()).iter().filter(takes_class));
                for operator in operators.into_iter().filter(|operator| operator.traits.has(Traits::GENERATED)) {
                    touched.members.push(operator);
                    touched.wholes.push(class.item);
                }
            }
        }
    }

    /// The class, if the cast at `at` is between a pointer to one and a pointer to numbers.
    fn class_as_bytes(&mut self, at: usize, operand: usize) -> Option<Item<'w>> {
        let mut value = self.body.operand(at, operand)?;
        // As in `(struct s *)(void *)bytes`.
        while matches!(self.op(value), Op::Cast(_)) && matches!(self.ty(value).sort, Sort::Builtin(Builtin::Void)) {
            value = self.body.operand(value, 0)?;
        }
        let is_buffer = |ty: &Ty| match ty.sort {
            Sort::Builtin(builtin) => ty.pointers > 0 && builtin != Builtin::Void,
            Sort::Library(name, _) => ty.pointers > 0 && name.ends_with("byte"),
            _ => false,
        };
        match (self.ty(value), self.ty(at)) {
            (from, to) if is_buffer(&from) => pointed_class(&to),
            (from, to) if is_buffer(&to) => pointed_class(&from),
            _ => None,
        }
    }

    /// The members of a union that the body uses, if it may write one of them and read another.
    fn overlaid_members(&mut self) -> Vec<Item<'w>> {
        let (mut read, mut written) = (Vec::new(), Vec::new());
        // Where the target of the last assignment ends, and that of the last operator which may also read.
        let (mut assigned_to, mut changed_to) = (0, 0);
        for at in 0..self.body.nodes.len() {
            let first_end = self.body.operand(at, 1).unwrap_or(at + self.body.nodes[at].size as usize);
            match self.op(at) {
                Op::Operator(symbol) | Op::Postfix(symbol) => match symbol.as_str() {
                    "=" => assigned_to = assigned_to.max(first_end),
                    "==" | "!=" | "<=" | ">=" => {}
                    "&" if self.body.operand(at, 1).is_some() => {}
                    other if matches!(other, "&" | "++" | "--") || other.ends_with('=') => {
                        changed_to = changed_to.max(first_end);
                    }
                    _ => {}
                },
                Op::Dot | Op::Arrow => {
                    let Some(member) = self.member(at).1.first().and_then(|it| union_member(it.item)) else { continue };
                    if at >= assigned_to && !read.contains(&member) {
                        read.push(member);
                    }
                    // A callee may fill an array.
                    let is_written = at < assigned_to.max(changed_to) || self.ty(at).dimensions > 0;
                    if is_written && !written.contains(&member) {
                        written.push(member);
                    }
                }
                _ => {}
            }
        }
        let mut overlaid = Vec::new();
        for &member in &read {
            for &other in written.iter().filter(|&&other| other != member && other.parent() == member.parent()) {
                overlaid.extend([member, other]);
            }
        }
        overlaid
    }
}

/// The class that a pointer steps over, or that an array holds.
fn pointed_class<'w>(ty: &Ty<'w>) -> Option<Item<'w>> {
    match ty.sort {
        Sort::Class(class, _) if ty.pointers == ty.dimensions.max(1) => Some(class),
        _ => None,
    }
}

/// The member of a union that a field is, or the unnamed one that it is in.
fn union_member(field: Item<'_>) -> Option<Item<'_>> {
    let class = field.parent().filter(|_| field.function().is_none())?;
    if matches!(class.entity, Entity::Class { tag: Tag::Union, .. }) {
        return Some(field);
    }
    let holds_class = |member: &Item| match &member.entity {
        Entity::Variable { ty, .. } => member.name.is_empty() && matches!(ty.base, Base::Defined(at) if at == class.at),
        _ => false,
    };
    union_member(class.parent()?.children().find(holds_class)?)
}
