//! Small changes to a body. All are compiled in at once, each behind a switch that leaves the code as it is when off.

use std::ops::Range;

use super::super::super::parse::{Field, Kind, Node};
use super::super::{super::preprocess::Token, Subject};
use crate::lang::probe::{Insertion, Mutation, Probe};

/// Stands for the switch in a candidate's text.
const SWITCH: &str = "@";

struct Candidate {
    mutation: Mutation,
    /// What goes before and after a part of the text. An inner part comes later.
    around: Range<u32>,
    before: &'static str,
    after: &'static str,
}

impl Subject<'_, '_> {
    /// The text that a token stands for: its own, or that of the outermost macro invocation that it is in or from.
    pub(super) fn extent(&self, token: &Token) -> Range<u32> {
        let around = self.invocations().filter(|it| it.written).map(|it| it.start..it.end);
        let outermost = around.filter(|it| it.contains(&token.offset)).min_by_key(|it| it.start);
        outermost.unwrap_or(token.offset..token.offset + token.text.len() as u32)
    }

    /// Whether it stands in the function's own text, in no macro's body or arguments.
    pub(super) fn is_written(&self, token: &Token) -> bool {
        token.file == self.item.span.file
            && token.via().is_none()
            && self.extent(token).start == token.offset
            && self.script.slice(token.offset, token.offset + token.text.len() as u32) == token.text
    }

    /// The node's text, unless it ends inside a macro or spans a directive.
    pub(super) fn range_of(&self, node: Node) -> Option<Range<u32>> {
        let range = self.extent(node.tokens().first()?).start..self.extent(node.tokens().last()?).end;
        let is_apart = |token: Option<&Token>| token.is_none_or(|token| !range.contains(&token.offset));
        let is_own = node.tokens().iter().all(|token| token.file == self.item.span.file);
        let is_plain = !self.script.slice(range.start, range.end).contains('#');
        (is_own && is_plain && is_apart(node.previous_token()) && is_apart(node.next_token())).then_some(range)
    }

    /// Draws some of the changes, adds their text, and gives them in the order of their slots.
    pub(super) fn mutate(&self, body: Node, probe: &Probe, first_slot: u32, out: &mut Vec<Insertion>) -> Vec<Mutation> {
        let mut candidates = Vec::new();
        if probe.mutants > 0 {
            self.find_candidates(body, &mut candidates);
        }
        let mut order: Vec<_> = (0..candidates.len()).collect();
        fastrand::Rng::with_seed(probe.seed ^ self.item.id.get() as u64).shuffle(&mut order);
        order.truncate(probe.mutants as usize);
        order.sort_unstable();
        let chosen: Vec<_> = (first_slot..).zip(order.iter().map(|&at| &candidates[at])).collect();
        let insertion = |slot, offset, text: &str| Insertion {
            offset,
            slot,
            text: text.replace(SWITCH, &format!("focal_reach({slot})")),
        };
        out.extend(chosen.iter().rev().map(|(slot, it)| insertion(*slot, it.around.end, it.after)));
        out.extend(chosen.iter().map(|(slot, it)| insertion(*slot, it.around.start, it.before)));
        chosen.iter().map(|(_, it)| it.mutation.clone()).collect()
    }

    fn find_candidates(&self, node: Node, found: &mut Vec<Candidate>) {
        let mut add = |part: Option<Node>, change: &str, before, after| {
            let (Some(around), Some(first)) = (part.and_then(|part| self.range_of(part)), node.tokens().first()) else {
                return;
            };
            let change = format!("`{}` {change}", self.text_of(node).trim_end_matches(';'));
            found.push(Candidate { mutation: Mutation { line: self.line(first), change }, around, before, after });
        };
        match node.kind() {
            Kind::BinaryExpression => {
                let operator = node.field(Field::Left).and_then(Node::next_token).filter(|it| self.is_written(it));
                let (operator, right) = (operator.map_or("", |it| it.text), node.field(Field::Right));
                if matches!(operator, "<" | "<=" | ">" | ">=" | "==" | "!=") {
                    add(Some(node), "is flipped", " (!(", ") == @) ");
                }
                match operator {
                    "<" | ">=" => add(right, "has its bound raised by 1", " ((", ") + @) "),
                    ">" | "<=" => add(right, "has its bound lowered by 1", " ((", ") - @) "),
                    "+" | "-" => {
                        let constant = right.filter(|it| it.kind() == Kind::NumberLiteral);
                        add(constant, "has its constant raised by 1", " ((", ") + @) ");
                    }
                    _ => {}
                }
            }
            Kind::ExpressionStatement => {
                let does = node.children().next().map(Node::kind);
                let is_effect =
                    matches!(does, Some(Kind::AssignmentExpression | Kind::UpdateExpression | Kind::CallExpression));
                let is_assert = self.range_of(node).is_some_and(|range| self.starts_assert(range.start));
                add(Some(node).filter(|_| is_effect && !is_assert), "is dropped", " if (@) {} else ", "");
            }
            _ => {}
        }
        evaluated_children(node).for_each(|child| self.find_candidates(child, found));
    }
}

/// The parts of a node that run with the function, and so need not be constants.
pub(super) fn evaluated_children<'s, 'a>(node: Node<'s, 'a>) -> impl Iterator<Item = Node<'s, 'a>> {
    let is_constant = match node.kind() {
        Kind::Declaration => node.tokens().iter().any(|it| matches!(it.text, "static" | "constexpr")),
        Kind::SizeofExpression | Kind::ArrayDeclarator | Kind::EnumSpecifier | Kind::TemplateType => true,
        Kind::Error | Kind::TemplateFunction | Kind::StructSpecifier | Kind::ClassSpecifier | Kind::Decltype => true,
        _ => matches!(node.text(), "static_assert" | "_Static_assert"),
    };
    let is_fixed = move |child: &Node| match node.kind() {
        Kind::CaseStatement => child.role() == Field::Value,
        Kind::IfStatement => {
            child.role() == Field::Condition && node.tokens().get(1).is_some_and(|it| it.text == "constexpr")
        }
        _ => is_constant,
    };
    node.children().filter(move |child| !is_fixed(child))
}
