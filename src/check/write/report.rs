//! What `test` wrote, and what the tests leave open.

use std::path::PathBuf;

use serde::Serialize;

use crate::base::grade::{Coverage, Mutant};
use crate::base::model::Place;
use crate::check::generate::report::Finding;
use crate::check::harness::report::LeftOut;

/// The tests of one run.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct TestReport {
    /// Where they are.
    pub folder: PathBuf,
    /// One for each source file.
    pub files: Vec<TestFile>,
    /// The source files that got none, and why.
    pub failures: Vec<LeftOut>,
    /// By file and line.
    pub functions: Vec<TestedFunction>,
    /// The suspected bugs, as `verify` gives them.
    pub findings: Vec<Finding>,
    /// The files that the user has changed. Where focal has something new for one, that is beside it as `NAME.new`.
    pub kept: Vec<String>,
}

/// The tests of one source file.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct TestFile {
    /// Its name in the folder.
    pub file: String,
    /// The source file.
    pub unit: String,
    /// Absent for plain C or C++.
    pub framework: Option<String>,
    /// Whether it includes the source file whole, and not its header.
    pub includes_unit: bool,
    /// How many tests pass.
    pub tests: usize,
    /// How many reproduce a suspected bug.
    pub known_failures: usize,
    /// How many tests were left out since they did not compile, or did not pass in every build.
    pub dropped_tests: usize,
    /// The same for single assertions.
    pub dropped_assertions: usize,
    /// How many were left out since they would reach the network, another process or a file outside their folder.
    pub unconfined_tests: usize,
    /// The names of the callees that its doubles replace.
    pub doubles: Vec<String>,
}

/// How well the passing tests pin one function down.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct TestedFunction {
    /// Which.
    #[serde(flatten)]
    pub function: Place,
    /// Why no test can call it.
    pub skipped: Option<String>,
    /// The tests that are named after it.
    pub tests: Vec<String>,
    /// What the tests run of it.
    pub coverage: Option<Coverage>,
    /// What the generated inputs ran of it, those that crash included.
    pub searched: Option<Coverage>,
    /// The branches that the tests do not take.
    pub open_branches: Vec<OpenBranch>,
    /// How many of its mutants compile.
    pub mutants: usize,
    /// The rest of those were killed. These include the ones that no test reaches.
    pub surviving_mutants: Vec<Mutant>,
}

/// A branch that no test takes.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct OpenBranch {
    /// Where its test is.
    pub line: u32,
    /// The text of that.
    pub condition: String,
    /// The value that it never had.
    pub direction: bool,
    /// What the function has tested on the way there, outermost first.
    pub reached_when: Vec<String>,
    /// The test that goes the other way there, or else comes closest before it.
    pub nearest_test: Option<String>,
    /// The calls of that test, as statements.
    pub nearest_input: Option<String>,
}
