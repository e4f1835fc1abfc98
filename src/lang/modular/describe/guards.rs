//! What decides a branch, and what is tested on the way to a node.

use tree_sitter::Node;

use super::super::nodes::{child_of, children, fields, quoted, squeezed};
use super::{BLOCKS, Subject};
use crate::base::words::listed;

impl<'s> Subject<'s> {
    /// What decides a branch.
    pub(super) fn condition(&self, branch: Node) -> String {
        // A loop's head may be a node of its own.
        let head = children(branch).first().copied().filter(|it| it.kind().ends_with("_clause")).unwrap_or(branch);
        let parts: Vec<_> = head.children_by_field_name("condition", &mut head.walk()).collect();
        let middle =
            || children(branch).get(1).copied().filter(|_| self.captured("conditional").any(|it| it == branch));
        let is_loop = self.captured("loop").any(|it| it == branch);
        let all =
            ["right", "value", "collection"].iter().find_map(|it| head.child_by_field_name(it)).filter(|_| is_loop);
        match (&parts[..], middle(), all) {
            ([first, .., last], ..) => squeezed(&self.text[first.start_byte()..last.end_byte()]),
            (&[condition], ..) | (_, Some(condition), _) => {
                let inner = condition.named_child(0).filter(|_| condition.kind() == "parenthesized_expression");
                quoted(inner.unwrap_or(condition), self.text)
            }
            // A declaration that may fail to match.
            _ if let (Some(value), Some(_)) =
                (branch.child_by_field_name("value"), branch.child_by_field_name("alternative")) =>
            {
                squeezed(&self.text[branch.start_byte()..value.end_byte()])
            }
            (.., Some(all)) => format!("more of {}", quoted(all, self.text)),
            _ => {
                let pattern =
                    children(branch).into_iter().find(|it| !it.kind().ends_with("block") && !listed(BLOCKS, it.kind()));
                pattern.map_or("anything".into(), |pattern| quoted(pattern, self.text))
            }
        }
    }

    /// What is tested on the way to a node, outermost first.
    pub(super) fn guards(&self, node: Node) -> Vec<String> {
        let is_in = |part: Node| part.byte_range().contains(&node.start_byte());
        let mut guards = Vec::new();
        let is_branch =
            |it: &&(&str, Node)| matches!(it.0, "if" | "unless" | "loop" | "case" | "catch") && it.1 != node;
        for &(kind, branch) in self.captures.iter().filter(is_branch) {
            // Of the branches that it is not in, only an earlier `elif` can have been tested on the way.
            let is_earlier_arm = || branch.kind().starts_with("el") && branch.end_byte() <= node.start_byte();
            if !is_in(branch) && !is_earlier_arm() {
                continue;
            }
            if matches!(kind, "case" | "catch") {
                guards.push(format!("{kind} {}", self.condition(branch)));
                continue;
            }
            let later = |after: Node<'s>| std::iter::successors(after.next_named_sibling(), Node::next_named_sibling);
            let marked = ["consequence", "body"].iter().find_map(|field| branch.child_by_field_name(field));
            let Some(taken) = marked.or_else(|| child_of(branch, BLOCKS)).or(branch.child_by_field_name("alternative"))
            else {
                continue;
            };
            let is_passed_over = || match marked {
                _ if kind == "loop" => false,
                Some(_) if !is_in(branch) => branch.parent().is_some_and(is_in),
                Some(_) => fields(branch, "alternative").into_iter().any(is_in),
                None => later(taken).any(is_in),
            };
            if is_in(taken) || is_passed_over() {
                let (condition, not) = (self.condition(branch), self.modules.grammar().and_not.1);
                guards.push(if is_in(taken) == (kind == "unless") { format!("{not}({condition})") } else { condition });
            }
        }
        guards
    }
}
