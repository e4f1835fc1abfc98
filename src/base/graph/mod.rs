//! Closures, cycles and order. Pure: no input or output.

pub(crate) mod order;

use std::collections::{BTreeSet, VecDeque};

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use crate::base::model::SymbolId;

/// Functions and who calls whom. Every answer is independent of the order in which they were given.
#[derive(Debug, Clone, Default)]
pub(crate) struct CallGraph(DiGraphMap<SymbolId, ()>);

impl CallGraph {
    pub fn new(
        functions: impl IntoIterator<Item = SymbolId>,
        edges: impl IntoIterator<Item = (SymbolId, SymbolId)>,
    ) -> Self {
        let mut graph = DiGraphMap::new();
        for function in functions.into_iter().collect::<BTreeSet<_>>() {
            graph.add_node(function);
        }
        graph.extend(edges.into_iter().collect::<BTreeSet<_>>());
        Self(graph)
    }

    pub fn callees(&self, caller: SymbolId) -> impl Iterator<Item = SymbolId> {
        self.0.neighbors(caller)
    }

    /// The roots and all that they reach.
    pub fn closure(&self, roots: impl IntoIterator<Item = SymbolId>) -> BTreeSet<SymbolId> {
        let mut reached: BTreeSet<_> = roots.into_iter().collect();
        let mut queue: VecDeque<_> = reached.iter().copied().collect();
        while let Some(function) = queue.pop_front() {
            queue.extend(self.callees(function).filter(|&callee| reached.insert(callee)));
        }
        reached
    }

    /// The strongly connected components, leaves first, each sorted by id.
    pub fn components(&self) -> Vec<Vec<SymbolId>> {
        // Kosaraju's is the one that petgraph runs without recursion, so a long chain cannot overflow the stack.
        let mut components = kosaraju_scc(&self.0);
        components.iter_mut().for_each(|members| members.sort());
        components
    }
}
