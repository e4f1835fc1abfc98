//! What a trial of a candidate test is asked, and what it finds.

use serde::Serialize;

use crate::base::grade::{CoveredBranch, Mutant};
use crate::base::model::Place;

/// How a candidate test is tried.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct TrialOptions {
    /// Globs of the callees to replace with doubles.
    pub stubs: Vec<String>,
    /// The most mutants to run it against, first those that nothing has killed. By default 100.
    pub mutants: Option<u32>,
}

/// What became of a candidate test.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct TrialReport {
    /// The function under test.
    pub function: Place,
    /// Whether it compiles and links.
    pub compiles: bool,
    /// Whether it passed three times under the address sanitizer and that of undefined behaviour. Leaks are not looked for.
    pub passes: bool,
    /// In how many runs it passed. They end with the first that fails.
    pub runs_passed: u32,
    /// The compiler's errors, or else why it failed. These hold no text that is withheld from models.
    pub errors: Vec<String>,
    /// Whether it called the function.
    pub calls_function: bool,
    /// Whether a coverage was stored to compare with. If not, all that it takes and kills counts as added.
    pub has_baseline: bool,
    /// If it passes, the branches that it takes in every run and that the stored coverage lacks.
    pub added_branches: Vec<CoveredBranch>,
    /// If it passes, those that neither takes.
    pub open_branches: Vec<CoveredBranch>,
    /// How many mutants it was run against.
    pub mutants_tried: usize,
    /// How many of those it killed.
    pub mutants_killed: usize,
    /// Those that it killed, and that are stored as survivors or are in code that was not reached.
    pub added_mutants: Vec<Mutant>,
    /// Those of that kind that it reached and did not kill.
    pub surviving_mutants: Vec<Mutant>,
    /// The end of what the compiler or the failed run printed, as it is. It may hold anything that the test can read.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub output: String,
}

impl TrialReport {
    pub(super) fn new(function: Place, has_baseline: bool) -> Self {
        Self {
            function,
            compiles: false,
            passes: false,
            runs_passed: 0,
            errors: Vec::new(),
            calls_function: false,
            has_baseline,
            added_branches: Vec::new(),
            open_branches: Vec::new(),
            mutants_tried: 0,
            mutants_killed: 0,
            added_mutants: Vec::new(),
            surviving_mutants: Vec::new(),
            output: String::new(),
        }
    }

    pub(super) fn keep_output(&mut self, output: &str) {
        const MAX_LINES: usize = 60;
        // A sanitizer's map of memory would crowd out its report.
        let lines: Vec<_> =
            output.lines().filter(|line| !line.trim_start_matches([' ', '=', '>']).starts_with("0x")).collect();
        self.output = lines[lines.len().saturating_sub(MAX_LINES)..].join("\n");
    }
}
