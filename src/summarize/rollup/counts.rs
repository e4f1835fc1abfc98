//! What a run reports of the roll-ups.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use super::Node;
use crate::base::{error::Result, model::SymbolId, record::Rollup};
use crate::index::Workspace;
use crate::summarize::job::Outcomes;

/// A roll-up that is not done.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct UnfinishedRollup {
    /// Which.
    #[serde(flatten)]
    pub rollup: Rollup,
    /// Why.
    pub reason: String,
}

/// What a run did with the roll-ups. `summarized`, `reused` and `remaining` add up to `total`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RollupCounts {
    /// All of them. Their parts do not count.
    pub total: usize,
    /// Those that this run finished with the model.
    pub summarized: usize,
    /// Those of `summarized` whose old summary the model confirmed.
    pub confirmed: usize,
    /// Those that had a current record already.
    pub reused: usize,
    /// Those that the next run has to do.
    pub remaining: usize,
    /// Those of `remaining` that were asked about in vain.
    pub failures: Vec<UnfinishedRollup>,
}

/// What became of a part counts for its roll-up.
pub(crate) fn count_rollups(workspace: &Workspace, nodes: &[Node], outcomes: Outcomes) -> Result<Option<RollupCounts>> {
    if nodes.is_empty() {
        return Ok(None);
    }
    let owners = |set: &BTreeSet<usize>| set.iter().map(|&node| nodes[node].owner()).collect::<BTreeSet<_>>();
    let (written, spared) = (owners(&outcomes.written), owners(&outcomes.spared));
    let wholes = || (0..nodes.len()).filter(|&node| nodes[node].head.part_of.is_none());
    let finished =
        || wholes().filter(|node| outcomes.finished.contains(node) && !spared.contains(&nodes[*node].head.id));
    let summarized = || finished().filter(|&node| written.contains(&nodes[node].head.id));
    let reasons = outcomes.failures.iter().map(|(node, reason)| (nodes[*node].owner(), reason.clone()));
    Ok(Some(RollupCounts {
        total: wholes().count(),
        summarized: summarized().count(),
        confirmed: summarized().filter(|node| !outcomes.revised.contains(node)).count(),
        reused: finished().count() - summarized().count(),
        remaining: wholes().count() - finished().count(),
        failures: unfinished_rollups(workspace, reasons.collect())?,
    }))
}

/// The roll-ups with these ids, each with its reason.
pub(crate) fn unfinished_rollups(
    workspace: &Workspace,
    mut reasons: HashMap<SymbolId, String>,
) -> Result<Vec<UnfinishedRollup>> {
    let unfinished = |rollup: Rollup| Some(UnfinishedRollup { reason: reasons.remove(&rollup.id)?, rollup });
    Ok(workspace.store.rollups()?.into_iter().filter_map(unfinished).collect())
}
