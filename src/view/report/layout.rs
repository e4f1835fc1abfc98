//! Lays the whole graph out with dagre, each cycle as one node. The page keeps its order, and closes the gaps.

use std::collections::{BTreeSet, HashMap};

use dagre::graph::{Graph, GraphOptions};
use dagre::{EdgeLabel, LayoutOptions, NodeLabel, RankDir};
use serde::Serialize;

/// dagre's time grows much faster than the graph, so it is given only this many groups, nearest to the top first.
const MOST_GROUPS: usize = 600;
/// A call that crosses more layers than this costs a node in each, and says little about who belongs side by side.
const LONGEST_CALL: usize = 2;

/// A cycle, or a function that is in none.
#[derive(Debug, Serialize)]
pub(super) struct Group {
    members: Vec<usize>,
    /// How far down the drawing it stands. The page puts those without one last.
    y: Option<f64>,
}

/// `components` has callers before their callees, and so has the result.
pub(super) fn arrange<C: Iterator<Item = usize>>(
    components: Vec<Vec<usize>>,
    callees: impl Fn(usize) -> C,
) -> Vec<Group> {
    let group_of: HashMap<_, _> =
        components.iter().zip(0..).flat_map(|(members, group)| members.iter().map(move |&at| (at, group))).collect();
    let calls_of = |(members, group): (&Vec<usize>, usize)| {
        let called = members.iter().flat_map(|&member| callees(member)).map(|callee| group_of[&callee]);
        called.filter(|&called| called != group).collect()
    };
    let calls: Vec<BTreeSet<usize>> = components.iter().zip(0..).map(calls_of).collect();
    let drawing = draw(&calls);
    let group = |(mut members, group): (Vec<usize>, usize)| {
        members.sort_unstable();
        Group { members, y: drawing.node(&group.to_string()).and_then(|node| node.y) }
    };
    components.into_iter().zip(0..).map(group).collect()
}

fn draw(calls: &[BTreeSet<usize>]) -> Graph<NodeLabel, EdgeLabel> {
    let mut depths = vec![0; calls.len()];
    for (caller, callees) in calls.iter().enumerate() {
        callees.iter().for_each(|&callee| depths[callee] = depths[callee].max(depths[caller] + 1));
    }
    let mut drawn: Vec<_> = (0..calls.len()).collect();
    drawn.sort_by_key(|&group| depths[group]);
    drawn.truncate(MOST_GROUPS);

    let mut graph = Graph::with_options(GraphOptions { directed: true, multigraph: true, compound: false });
    for group in &drawn {
        graph.set_node(group.to_string(), Some(NodeLabel { width: 180.0, height: 24.0, ..NodeLabel::default() }));
    }
    for &caller in &drawn {
        for &callee in calls[caller].iter().filter(|&&callee| depths[callee] - depths[caller] <= LONGEST_CALL) {
            if graph.has_node(&callee.to_string()) {
                graph.set_edge(caller.to_string(), callee.to_string(), Some(EdgeLabel::default()), None);
            }
        }
    }
    let options = LayoutOptions { rankdir: RankDir::LR, nodesep: 8.0, edgesep: 4.0, ..LayoutOptions::default() };
    dagre::layout(&mut graph, Some(options));
    graph
}

#[cfg(test)]
mod tests {
    use super::*;

    fn heights(callees: &[Vec<usize>]) -> Vec<Option<f64>> {
        let components = (0..callees.len()).map(|function| vec![function]).collect();
        arrange(components, |caller| callees[caller].iter().copied()).iter().map(|group| group.y).collect()
    }

    #[test]
    fn calls_do_not_cross_where_they_need_not() {
        let y = heights(&[vec![1, 2], vec![4], vec![3], vec![], vec![]]);
        assert!(y[1] != y[2] && y[3] != y[4]);
        assert_eq!(y[1] < y[2], y[4] < y[3]);
    }

    #[test]
    fn a_long_chain_is_laid_out_from_its_top() {
        let mut chain: Vec<_> = (1..5000).map(|next| vec![next]).collect();
        chain.push(Vec::new());
        assert_eq!(heights(&chain).iter().position(Option::is_none), Some(MOST_GROUPS));
    }
}
