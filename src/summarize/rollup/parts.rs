//! Divides a node with too many members into parts.
//!
//! The leading bits of the hash of a member's name choose its part. So whatever is edited, added or removed,
//! all other members stay where they are, unless their own part has to split or can merge.

use super::{Described, Member, Node};
use crate::base::model::SymbolId;
use crate::store::rollups::RollupHead;

/// The most members with a summary in one request.
const MOST_MEMBERS: usize = 1 << BITS_PER_LEVEL;
/// A summary takes about as much room as this many bare names.
const NAMES_PER_SUMMARY: usize = 8;
/// Beyond this, parts have parts of their own.
const BITS_PER_LEVEL: u32 = 5;

/// Appends the node's parts, if it needs any, and then the node, whose position it gives.
pub(super) fn push(nodes: &mut Vec<Node>, mut node: Node) -> usize {
    let mut members = std::mem::take(&mut node.members);
    members.sort_by(|a, b| (&a.name, &a.kind).cmp(&(&b.name, &b.kind)));
    node.members = arrange(nodes, &node, members, 0);
    nodes.push(node);
    nodes.len() - 1
}

/// `members` share the first `depth` bits.
fn arrange(nodes: &mut Vec<Node>, whole: &Node, members: Vec<Member>, depth: u32) -> Vec<Member> {
    if !should_split(&members) {
        return members;
    }
    let mut groups = Vec::new();
    split(members, depth, depth + BITS_PER_LEVEL, &mut groups);
    let part = |(group, depth): (Vec<Member>, u32)| {
        let prefix = format!("{depth}:{}", hash(&group[0]) >> (u64::BITS - depth));
        let id = SymbolId::of([whole.head.id.to_string().as_str(), &prefix]);
        let members = arrange(nodes, whole, group, depth);
        let head = RollupHead { id, part_of: Some(whole.head.id), ..whole.head.clone() };
        nodes.push(Node { head, excerpt: String::new(), members });
        Member { kind: "part".into(), name: String::new(), described_by: Some(Described::Node(nodes.len() - 1)) }
    };
    groups.into_iter().map(part).collect()
}

fn split(members: Vec<Member>, depth: u32, deepest: u32, groups: &mut Vec<(Vec<Member>, u32)>) {
    if depth < deepest && should_split(&members) {
        let (low, high) = members.into_iter().partition(|member| hash(member) << depth >> (u64::BITS - 1) == 0);
        split(low, depth + 1, deepest, groups);
        split(high, depth + 1, deepest, groups);
    } else if !members.is_empty() {
        groups.push((members, depth));
    }
}

/// Members of one name cannot be told apart, however many they are.
fn should_split(members: &[Member]) -> bool {
    let room = |member: &Member| if member.described_by.is_some() { NAMES_PER_SUMMARY } else { 1 };
    members.iter().map(room).sum::<usize>() > MOST_MEMBERS * NAMES_PER_SUMMARY
        && members.iter().any(|member| hash(member) != hash(&members[0]))
}

fn hash(member: &Member) -> u64 {
    xxhash_rust::xxh3::xxh3_64(member.name.as_bytes())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::base::record::RollupKind;

    fn divided(names: impl Iterator<Item = String>) -> Vec<Node> {
        let id = SymbolId::of(["a.c"]);
        let member = |name| Member { kind: "function".into(), name, described_by: Some(Described::Function(id)) };
        let file = Node { members: names.map(member).collect(), ..Node::new(RollupKind::File, "a.c") };
        let mut nodes = Vec::new();
        push(&mut nodes, file);
        nodes
    }

    #[test]
    fn no_part_is_too_large_and_a_new_member_disturbs_only_one() {
        let groups = |count: usize| -> BTreeSet<Vec<String>> {
            let nodes = divided((0..count).map(|number| format!("f{number}")));
            assert!(nodes.iter().all(|node| node.members.len() <= MOST_MEMBERS));
            assert_eq!(nodes.iter().map(|node| node.head.id).collect::<BTreeSet<_>>().len(), nodes.len());
            let names = nodes.into_iter().map(|node| node.members.into_iter().map(|member| member.name));
            names.map(Vec::from_iter).filter(|names| !names[0].is_empty()).collect()
        };
        for count in (30..70).chain(1500..1503) {
            let (before, after) = (groups(count), groups(count + 1));
            assert_eq!(after.iter().map(Vec::len).sum::<usize>(), count + 1);
            assert_eq!(before.difference(&after).count(), 1, "{count}");
        }
    }

    #[test]
    fn members_of_one_name_stay_together() {
        assert_eq!(divided(std::iter::repeat_n("f".into(), 100)).len(), 1);
    }
}
