//! `status`: how far the built functions have come, and why each of the others has no current record.

use std::collections::BTreeMap;

use serde::Serialize;

use super::bugs::{SuspectedBug, suspected_bugs};
use crate::base::error::Result;
use crate::base::model::Place;
use crate::base::progress::Progress;
use crate::base::record::State;
use crate::base::rows::Annotation;
use crate::index::Workspace;
use crate::store::records::Standing;
use crate::summarize::rollup::counts::UnfinishedRollup;
use crate::summarize::rollup::counts::unfinished_rollups;
use crate::summarize::{rollup, survey};

/// How far the built functions have come.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// The functions that were built by name.
    pub focals: Vec<Place>,
    /// All built functions.
    pub total_functions: usize,
    /// Those that are done.
    pub summarized: usize,
    /// Those that are not.
    pub remaining: usize,
    /// Those of `summarized` that reach a function with no current record, and so may be out of date.
    pub with_stale_callees: usize,
    /// `summarized` as a share of all, to one decimal.
    pub progress_percent: f64,
    /// Those that call no built function.
    pub leaf_functions: usize,
    /// The pairs of caller and callee.
    pub call_edges: usize,
    /// How many of `summarized` each provider wrote.
    pub providers: BTreeMap<String, usize>,
    /// The requests to real models that are in the log.
    pub requests: u64,
    /// The tokens that those sent.
    pub prompt_tokens: u64,
    /// The tokens that those received.
    pub reply_tokens: u64,
    /// Each function that is not done, failures first.
    pub unfinished: Vec<Unfinished>,
    /// The functions with a missed mutant or a crash that the next `summarize` or `next` puts to the model.
    pub with_open_feedback: usize,
    /// The suspected bugs and the regressions, by file and line.
    pub suspected_bugs: Vec<SuspectedBug>,
    /// The roll-ups, of which there are none until `summarize --all`.
    pub total_rollups: usize,
    /// Each of them that is not done, failures first.
    pub unfinished_rollups: Vec<UnfinishedRollup>,
    /// The manual and imported conditions whose function is gone from the source.
    pub orphaned_conditions: Vec<Annotation>,
}

/// A function that is not done.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Unfinished {
    /// Which.
    #[serde(flatten)]
    pub function: Place,
    /// How far it has come.
    pub state: State,
    /// Why no further.
    pub reason: String,
}

pub(crate) fn status(workspace: &Workspace, progress: &dyn Progress) -> Result<Status> {
    workspace.ensure_built(&[], progress)?;
    let mut standings = survey::refresh(&workspace.store)?.standings;
    let (places, graph, focal_ids) =
        (workspace.store.built_functions()?, workspace.store.built_graph()?, workspace.store.focal_ids()?);
    let is_behind = |it: &&Standing| it.state == State::Done && it.stale_callee.is_some();
    let with_stale_callees = standings.values().filter(is_behind).count();
    let (mut unfinished, mut providers) = (Vec::new(), BTreeMap::new());
    for place in &places {
        let Some(standing) = standings.remove(&place.function_id) else { continue };
        match (standing.reason, standing.record_id) {
            (None, Some(record)) => *providers.entry(workspace.store.provenance(record)?.provider).or_default() += 1,
            (reason, _) => {
                let (function, state) = (place.clone(), standing.state);
                unfinished.push(Unfinished { function, state, reason: reason.unwrap_or_default() });
            }
        }
    }
    unfinished.sort_by_key(|function| (function.state != State::Failed, function.state));
    let callee_counts: Vec<_> = places.iter().map(|place| graph.callees(place.function_id).count()).collect();
    let summarized = places.len() - unfinished.len();
    let [requests, prompt_tokens, reply_tokens] = workspace.store.request_totals()?;
    let mut rollups = rollup::survey::refresh(&workspace.store)?.standings;
    rollups.retain(|standing| standing.head.part_of.is_none());
    let mut unfinished_rollups = unfinished_rollups(
        workspace,
        rollups.iter().filter_map(|it| Some((it.head.id, it.reason.clone()?))).collect(),
    )?;
    unfinished_rollups.sort_by_key(|it| (it.rollup.state != State::Failed, it.rollup.state));
    Ok(Status {
        total_functions: places.len(),
        summarized,
        with_stale_callees,
        remaining: unfinished.len(),
        progress_percent: (summarized as f64 * 1000.0 / places.len().max(1) as f64).round() / 10.0,
        leaf_functions: callee_counts.iter().filter(|&&count| count == 0).count(),
        call_edges: callee_counts.iter().sum(),
        focals: places.into_iter().filter(|place| focal_ids.binary_search(&place.function_id).is_ok()).collect(),
        providers,
        requests,
        prompt_tokens,
        reply_tokens,
        unfinished,
        with_open_feedback: workspace.store.count_with_open_feedback()?,
        suspected_bugs: suspected_bugs(&workspace.store)?,
        total_rollups: rollups.len(),
        unfinished_rollups,
        orphaned_conditions: workspace.store.annotations()?.into_iter().filter(|it| it.is_orphaned).collect(),
    })
}
