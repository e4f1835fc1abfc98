//! What `verify` is asked, and what it finds.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use super::{judge, mutants};
use crate::base::grade::{Coverage, Mutant};
use crate::base::{model::Place, record::Condition, selector::Selector};
use crate::check::generate::report::{Finding, FindingKind, GeneratedRun};

/// What runs the functions.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Tests {
    /// A shell command that builds and tests the project, from its folder.
    Command(String),
    /// A folder that [`Project::harness`](crate::Project::harness) wrote.
    Harness(PathBuf),
    /// No tests: focal generates inputs.
    Generated,
}

/// What to verify, and within which limits.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct VerifyOptions {
    /// The functions, built first if need be. With none, no paths and no revision, all that is built.
    pub functions: Vec<Selector>,
    /// Also every function in these files and folders, as in [`Project::build_in`](crate::Project::build_in).
    pub paths: Vec<String>,
    /// Also those that differ from this git revision, as in [`Project::build_changed`](crate::Project::build_changed).
    pub changed: Option<String>,
    /// Also all that those call.
    pub closure: bool,
    /// Also the built functions whose conditions held until they, or something that they use, changed.
    pub lapsed: bool,
    /// How long one run of the tests may take. By default 10 minutes.
    pub timeout: Option<Duration>,
    /// The most mutants of each function.
    pub mutants: u32,
    /// Measures each function's coverage, as is done anyway with mutants.
    pub coverage: bool,
    /// Has the next `summarize` or `next` show the model the mutants that the postconditions missed.
    pub strengthen: bool,
    /// How long inputs are generated for each source file. By default 10 seconds, unless `runs` is given.
    pub time: Option<Duration>,
    /// How many inputs are generated for each source file. With the same `seed`, they are the same ones.
    pub runs: Option<u64>,
    /// With generated inputs, globs of the callees to replace with doubles, whose results the inputs choose too.
    pub stubs: Vec<String>,
    /// Chooses the mutants, and generated inputs.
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
    /// How the tests ended, with no mutant. Generated inputs count as tests that pass.
    pub tests: TestRun,
    /// The suspected bugs that generated inputs show.
    pub findings: Vec<Finding>,
    /// Their other crashes, which more likely lack a precondition.
    pub questions: Vec<Finding>,
    /// For each source file that inputs were generated for.
    pub generated: Vec<GeneratedRun>,
    /// The scratch folder, if it was kept.
    pub kept_folder: Option<PathBuf>,
}

impl VerifyReport {
    pub(crate) fn new(
        functions: Vec<VerifiedFunction>,
        tests: TestRun,
        options: &VerifyOptions,
        scratch: &Path,
    ) -> Self {
        Self {
            conditions: judge::count_conditions(&functions),
            mutants: (options.mutants > 0).then(|| mutants::count(&functions)),
            functions,
            tests,
            findings: Vec::new(),
            questions: Vec::new(),
            generated: Vec::new(),
            kept_folder: options.keep.then(|| scratch.into()),
        }
    }

    /// The findings that are not told as violated conditions already.
    pub fn crashes(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|it| it.kind != FindingKind::ViolatedCondition)
    }

    /// Whether the tests failed, or there is a violation or a finding that no user has dismissed.
    pub fn has_failed(&self) -> bool {
        let has_finding = self.findings.iter().any(|it| !it.is_dismissed);
        self.tests.failure().is_some() || has_finding || self.conditions.violated > self.conditions.dismissed
    }
}

/// One function, with what this run showed of its conditions, and any violation that stands from an earlier one.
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
    /// Whether it was checked against its last record, which is no longer current.
    pub has_stale_record: bool,
    /// What ran of it, if that was asked for and its probes compile.
    pub coverage: Option<Coverage>,
    /// What a caller must ensure.
    pub preconditions: Vec<Condition>,
    /// What holds on return.
    pub postconditions: Vec<Condition>,
    /// In source order.
    pub mutants: Vec<Mutant>,
}

impl VerifiedFunction {
    /// Each condition that has an expression, after a title: `requires` or `ensures`, and the expression.
    pub fn conditions(&self) -> impl Iterator<Item = (String, &Condition)> {
        let before = self.preconditions.iter().map(|it| ("requires", it));
        let all = before.chain(self.postconditions.iter().map(|it| ("ensures", it)));
        all.filter_map(|(verb, it)| Some((format!("{verb} {}", it.expr.as_ref()?), it)))
    }

    /// Why no condition of it could be checked, if none could.
    pub fn why_unchecked(&self) -> Option<String> {
        match &self.skipped {
            Some(reason) => Some(format!("not instrumented: {reason}")),
            None if self.conditions().next().is_none() => Some("it has no condition with an expression".into()),
            None => None,
        }
    }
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
    /// Those of `violated` that the code is blamed for.
    pub suspected_bugs: usize,
    /// Those of `violated` that held before the code changed.
    pub regressions: usize,
    /// Those of `violated` that a user has dismissed, which count as neither.
    pub dismissed: usize,
    /// `held` over `held` and `violated`.
    pub share_held: Option<f64>,
}

/// How much the tests and the postconditions pin down.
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
    /// Those with which the tests failed or hung.
    pub killed: usize,
    /// `killed` over `reached`. Absent if the tests fail with no mutant too.
    pub share_killed: Option<f64>,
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

impl TestRun {
    /// How the tests failed, if they did.
    pub fn failure(&self) -> Option<String> {
        match self.exit_code {
            Some(0) => None,
            Some(code) => Some(format!("the tests ended with status {code}")),
            None => Some("the tests were stopped at their time limit".into()),
        }
    }
}
