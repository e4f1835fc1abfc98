//! What `summarize` and its dry run report.

use std::collections::BTreeMap;

use serde::Serialize;

use super::rollup::counts::RollupCounts;
use crate::base::model::Place;
use crate::llm::spending::Spending;

/// What a run did. `summarized`, `reused` and `remaining` add up to `total_functions`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SummarizeReport {
    /// The functions in the chosen closures.
    pub total_functions: usize,
    /// Those that this run finished with the model.
    pub summarized: usize,
    /// Those of `summarized` whose old record the model confirmed.
    pub confirmed: usize,
    /// Those that had a current record already.
    pub reused: usize,
    /// Those that the next run has to do.
    pub remaining: usize,
    /// Those of `remaining` that were asked about in vain. The others wait for these, or were not reached.
    pub failures: Vec<Failure>,
    /// What became of the roll-ups, with [`SummarizeOptions::all`](crate::SummarizeOptions::all).
    pub rollups: Option<RollupCounts>,
    /// Why the run ended early.
    pub stopped: Option<String>,
    /// What it spent.
    #[serde(flatten)]
    pub spending: Spending,
}

impl SummarizeReport {
    /// Whether nothing is left for the next run.
    pub fn is_complete(&self) -> bool {
        self.remaining == 0 && self.rollups.as_ref().is_none_or(|rollups| rollups.remaining == 0)
    }
}

/// A function that got no record.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// Which.
    #[serde(flatten)]
    pub function: Place,
    /// Why.
    pub reason: String,
}

/// What a run would spend, if every reply passed the checks and confirmed no old record.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The functions in the chosen closures.
    pub total_functions: usize,
    /// Those that the model would be asked about.
    pub to_summarize: usize,
    /// The roll-ups, with [`SummarizeOptions::all`](crate::SummarizeOptions::all).
    pub total_rollups: usize,
    /// Those that the model would be asked about.
    pub rollups_to_summarize: usize,
    /// The requests that it takes if the model confirms every old record.
    pub requests_if_confirmed: u64,
    /// The prompt tokens of each section of the questions. They add up to those of `spending`.
    pub prompt_tokens_by_section: BTreeMap<String, u64>,
    /// Tokens are estimated.
    #[serde(flatten)]
    pub spending: Spending,
}
