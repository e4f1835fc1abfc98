//! `status`: how far the built functions have come, and why each of the others has no current record.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Project;
use super::annotate::Annotation;
use super::rollups::UnfinishedRollup;
use crate::error::Result;
use crate::model::Place;
use crate::progress::Progress;
use crate::record::State;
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

impl Project {
    /// How far the built functions have come, once they are brought up to date with the source.
    pub fn status(&self, progress: &dyn Progress) -> Result<Status> {
        self.ensure_built(&[], progress)?;
        let mut standings = survey::refresh(&self.store)?.standings;
        let (places, graph, focal_ids) =
            (self.store.built_functions()?, self.store.built_graph()?, self.store.focal_ids()?);
        let (mut unfinished, mut providers) = (Vec::new(), BTreeMap::new());
        for place in &places {
            let Some(standing) = standings.remove(&place.function_id) else { continue };
            match (standing.reason, standing.record_id) {
                (None, Some(record)) => *providers.entry(self.store.provenance(record)?.provider).or_default() += 1,
                (reason, _) => {
                    let (function, state) = (place.clone(), standing.state);
                    unfinished.push(Unfinished { function, state, reason: reason.unwrap_or_default() });
                }
            }
        }
        unfinished.sort_by_key(|function| (function.state != State::Failed, function.state));
        let callee_counts: Vec<_> = places.iter().map(|place| graph.callees(place.function_id).count()).collect();
        let summarized = places.len() - unfinished.len();
        let [requests, prompt_tokens, reply_tokens] = self.store.request_totals()?;
        let mut rollups = rollup::survey::refresh(&self.store)?.standings;
        rollups.retain(|standing| standing.head.part_of.is_none());
        let mut unfinished_rollups =
            self.unfinished_rollups(rollups.iter().filter_map(|it| Some((it.head.id, it.reason.clone()?))).collect())?;
        unfinished_rollups.sort_by_key(|it| (it.rollup.state != State::Failed, it.rollup.state));
        Ok(Status {
            total_functions: places.len(),
            summarized,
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
            total_rollups: rollups.len(),
            unfinished_rollups,
            orphaned_conditions: self.store.annotations()?.into_iter().filter(|it| it.is_orphaned).collect(),
        })
    }
}
