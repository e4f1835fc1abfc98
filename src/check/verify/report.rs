//! What `verify` is asked, and what it finds.

use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use crate::base::{model::Place, record::Condition, selector::Selector};

/// What runs the functions.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Tests {
    /// A shell command that builds and tests the project, from its folder.
    Command(String),
    /// A folder that [`Project::harness`](crate::Project::harness) wrote.
    Harness(PathBuf),
}

/// What to verify, and within which limits.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct VerifyOptions {
    /// The functions, built first if need be. With none, all that is built.
    pub functions: Vec<Selector>,
    /// Also all that those call.
    pub closure: bool,
    /// How long one run of the tests may take. By default 10 minutes.
    pub timeout: Option<Duration>,
    /// The most mutants of each function.
    pub mutants: u32,
    /// Chooses the mutants.
    pub seed: u64,
    /// Leaves the instrumented copy in place.
    pub keep: bool,
}

/// What running the tests showed.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct VerifyReport {
    /// By file and line.
    pub functions: Vec<VerifiedFunction>,
    /// Their conditions, counted.
    pub conditions: ConditionCounts,
    /// Their mutants, counted, if any were asked for.
    pub mutants: Option<MutantCounts>,
    /// How the tests ended, with no mutant.
    pub tests: TestRun,
    /// The scratch folder, if it was kept.
    pub kept_folder: Option<PathBuf>,
}

/// One function, with what this run showed of its conditions.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct VerifiedFunction {
    /// Which.
    #[serde(flatten)]
    pub function: Place,
    /// Why it could not be instrumented.
    pub skipped: Option<String>,
    /// How often it was called, if it was instrumented.
    pub calls: Option<u64>,
    /// What a caller must ensure.
    pub preconditions: Vec<Condition>,
    /// What holds on return.
    pub postconditions: Vec<Condition>,
    /// In source order.
    pub mutants: Vec<Mutant>,
}

crate::base::model::worded_enum! {
    /// What became of a mutant.
    pub enum MutantOutcome {
        /// A postcondition that was not violated before is violated.
        Caught = "caught",
        /// The tests ended, and no postcondition noticed.
        Missed = "missed",
        /// The tests ran past their time, and no postcondition noticed.
        TimedOut = "timed_out",
        /// The tests do not run the changed code.
        Unreached = "unreached",
        /// It does not compile.
        Invalid = "invalid",
    }
}

/// A small change to a function.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Mutant {
    /// Where.
    pub line: u32,
    /// What.
    pub change: String,
    /// What became of it.
    pub outcome: MutantOutcome,
    /// The expression of a postcondition that caught it.
    pub caught_by: Option<String>,
}

/// How many conditions have each status.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
#[allow(missing_docs)] // Each field is a status.
pub struct ConditionCounts {
    pub held: usize,
    pub violated: usize,
    pub unreached: usize,
    pub invalid: usize,
    pub unchecked: usize,
    /// Those of `violated` that state what the code is meant to do.
    pub suspected_bugs: usize,
    /// `held` over `held` and `violated`.
    pub share_held: Option<f64>,
}

/// How much the postconditions pin down.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct MutantCounts {
    /// All that were made.
    pub total: usize,
    /// Those whose code the tests run.
    pub reached: usize,
    /// Those that a postcondition caught.
    pub caught: usize,
    /// `caught` over `reached`.
    pub share_caught: Option<f64>,
}

/// One run of the tests.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct TestRun {
    /// The shell's, unless it was stopped.
    pub exit_code: Option<i32>,
    /// Whether it was stopped at the time limit.
    pub timed_out: bool,
    /// The end of what it printed.
    pub output: String,
}
