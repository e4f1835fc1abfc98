//! How well the tests and the conditions pin a function down: its coverage and its mutants.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::model::worded_enum;

worded_enum! {
    /// What the postconditions made of a mutant.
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
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Mutant {
    /// Where.
    pub line: u32,
    /// What.
    pub change: String,
    /// What the postconditions made of it.
    pub outcome: MutantOutcome,
    /// The expression of a postcondition that caught it.
    pub caught_by: Option<String>,
    /// Whether the tests failed or hung with it. Absent if it was not run, or they fail without it too.
    pub killed: Option<bool>,
}

impl Mutant {
    /// Whether it was run.
    pub fn is_reached(&self) -> bool {
        !matches!(self.outcome, MutantOutcome::Unreached | MutantOutcome::Invalid)
    }
}

/// What ran of a function's own text, without its callees and the bodies of macros.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Coverage {
    /// How many lines begin a statement.
    pub lines: usize,
    /// Those of them where none ran.
    pub unreached_lines: Vec<u32>,
    /// The others.
    #[serde(default)]
    pub reached_lines: Vec<u32>,
    /// Each way that each test in it can go, in source order.
    pub branches: Vec<CoveredBranch>,
}

impl Coverage {
    /// How many of its lines ran.
    pub fn lines_reached(&self) -> usize {
        self.lines.saturating_sub(self.unreached_lines.len())
    }

    /// How many of its branches were taken.
    pub fn branches_taken(&self) -> usize {
        self.branches.iter().filter(|branch| branch.is_taken).count()
    }
}

/// One way that a test can go. Each operand of `&&` and `||` is a test, and so is each `case`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CoveredBranch {
    /// Where the test is.
    pub line: u32,
    /// Its text.
    pub condition: String,
    /// Its value on this way.
    pub direction: bool,
    /// Whether it went this way at least once.
    pub is_taken: bool,
}

/// What was last measured of a function as it is now.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Grade {
    /// Absent until it is measured.
    pub coverage: Option<Coverage>,
    /// The mutants that the tests did not kill, or the postconditions did not catch.
    pub surviving_mutants: Vec<Mutant>,
}
