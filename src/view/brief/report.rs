//! What a brief holds. Its JSON Schema is made from these types.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::feedback::Crash;
use crate::base::grade::Mutant;
use crate::base::model::{Fact, Place};
use crate::base::record::{Condition, Scenario, State};
use crate::compile::Compilation;
use crate::lang::{Access, Branch};

/// How large a brief may be.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct BriefOptions {
    /// The tokens to fill, by focal's estimate. By default it stops when a reader has enough, and at 8,000.
    pub budget_tokens: Option<u32>,
    /// Whether a budget that is given is for its indented JSON, which is longer than its Markdown.
    pub fit_json: bool,
}

/// All that is needed to write a test of one function.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Brief {
    /// The function.
    pub function: Place,
    /// Its language.
    pub language: String,
    /// Its text, as written.
    pub source: String,
    /// Its doc comment.
    pub comment: String,
    /// What is known of it.
    pub record: Contract,
    /// Cases worth a test.
    pub scenarios: Vec<Scenario>,
    /// Where its comment and its code disagree.
    pub discrepancies: Vec<String>,
    /// What else is derived from its code.
    pub facts: Vec<Fact>,
    /// How to compile a test of it.
    pub compilation: Option<Compilation>,
    /// How far it is offered to other code.
    pub access: Access,
    /// Whether a test can include or import it, and call it.
    pub can_call_directly: bool,
    /// Unless it is public: a shortest chain to it from a function that a test can call, and one from a public function.
    pub ways_in: Vec<WayIn>,
    /// How to make and destroy its arguments.
    pub arguments: Vec<Argument>,
    /// The types, constants and active macros that it and the other quoted functions need.
    pub definitions: Vec<Dependency>,
    /// What it reaches, nearest first.
    pub callees: Vec<Callee>,
    /// What it and they call outside the project.
    pub external: Vec<String>,
    /// The calls in it and its quoted callees whose targets are not known, and those elsewhere that may be calls of it.
    pub unresolved: Vec<Unresolved>,
    /// Its branches, then those of its callees.
    pub branches: Vec<Branches>,
    /// What runs of it have left open, once `verify` or `test` has measured it as it is now.
    pub measured: Option<Measured>,
    /// Where a failure can be injected.
    pub failure_points: Vec<FailurePoint>,
    /// The places that call it.
    pub call_sites: Vec<Excerpt>,
    /// The tests that reach it or name it: the likeliest to exercise it first.
    pub tests: Vec<ExistingTest>,
    /// The files with the `main` of the few test programs whose paths are most like its own.
    pub test_programs: Vec<String>,
    /// What is left out.
    pub omitted: Vec<Omission>,
}

/// A function's summary and conditions.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Contract {
    /// How far its record has come.
    pub state: State,
    /// If the record may be out of date, a callee that has changed or has no record, or that reaches such a function.
    pub stale_callee: Option<String>,
    /// Empty until it has a current record.
    pub summary: String,
    /// What a caller must ensure.
    pub preconditions: Vec<Condition>,
    /// What holds on return.
    pub postconditions: Vec<Condition>,
    /// The conditions that were seen to be false, also of its earlier records. They are in neither list above, and are not to be asserted.
    pub violated: Vec<Condition>,
    /// The calls that are known to crash it.
    pub crashes: Vec<Crash>,
}

/// A function's coverage, and what a new test could add to it.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Measured {
    /// How many lines begin a statement.
    pub lines: usize,
    /// How many of those ran.
    pub lines_reached: usize,
    /// How many ways its tests can go.
    pub branches: usize,
    /// How many of those were taken.
    pub branches_taken: usize,
    /// The first 40 of the others.
    pub open_branches: Vec<MissedBranch>,
    /// The first 40 of the mutants that were run, and not killed.
    pub surviving_mutants: Vec<Mutant>,
}

/// A way that a test has never gone.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct MissedBranch {
    /// Where the test is.
    pub line: u32,
    /// Its text.
    pub condition: String,
    /// The value that it never had.
    pub direction: bool,
}

/// One call in a chain.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Step {
    /// The function that makes it.
    pub caller: String,
    /// The function that it reaches.
    pub callee: String,
    /// The caller's file.
    pub file: String,
    /// The line of the call.
    pub line: u32,
    /// Whether the caller only hands the callee out, as a pointer.
    pub is_reference: bool,
    /// What the caller has tested on the way to it, outermost first.
    pub reached_when: Vec<String>,
    /// On the way to a failure point, what the caller does with the result.
    pub result: Option<String>,
}

/// A way to reach the function from one that is easier to call.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct WayIn {
    /// The function to call.
    pub entry: Place,
    /// How far that is offered.
    pub access: Access,
    /// The calls from there.
    pub chain: Vec<Step>,
}

/// The parameters of one of the project's types, or the object of a method.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Argument {
    /// The parameters' names. The object is `this`.
    pub names: Vec<String>,
    /// The type's name.
    pub type_name: String,
    /// The maker that takes it or the argument's type that holds it, if the function itself does not.
    pub needed_by: Option<String>,
    /// Constructors and functions that make one. The likeliest is first.
    pub makers: Vec<Helper>,
    /// The same for destroying one.
    pub destroyers: Vec<Helper>,
    /// Other functions that take one first, which can fill it or read it. The most used is first.
    pub operations: Vec<Helper>,
}

/// A function that a test may call around the one under test.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Helper {
    /// Which.
    pub function: Place,
    /// Its name, parameters and result.
    pub signature: String,
    /// How far it is offered. A test that is compiled with the function's file can call a static of that file.
    pub access: Access,
    /// Its doc comment.
    pub comment: String,
    /// For a maker, one call of it as written, from a test if there is one.
    pub example: Option<String>,
    /// Its text, where there is room.
    pub source: Option<String>,
}

/// A type, constant, variable or macro.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Dependency {
    /// A word of `symbols.type`.
    pub kind: String,
    /// Its name.
    pub name: String,
    /// The file that defines it.
    pub file: String,
    /// Its first line.
    pub line: u32,
    /// The comment above it.
    pub comment: String,
    /// Without the bodies of methods and the rows of long tables. A large type may have only the members that are used.
    pub text: String,
}

/// A function in the closure.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Callee {
    /// Which.
    pub function: Place,
    /// How many calls away it is.
    pub depth: u32,
    /// Its name, parameters and result.
    pub signature: String,
    /// Its doc comment.
    pub comment: String,
    /// What is known of it.
    pub record: Contract,
    /// Its text, where there is room.
    pub source: Option<String>,
}

/// A call that is not followed to its target.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Unresolved {
    /// The function that makes it.
    pub caller: String,
    /// What is called.
    pub callee: String,
    /// The caller's file.
    pub file: String,
    /// The line of the call.
    pub line: u32,
    /// Why it is open.
    pub reason: String,
}

/// The branches of one function.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Branches {
    /// Which.
    pub function: Place,
    /// A shortest chain of calls to it. Empty for the function under test.
    pub chain: Vec<Step>,
    /// In source order.
    pub branches: Vec<Branch>,
}

/// A call out of the project that can fail.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FailurePoint {
    /// `allocation` or `io`.
    pub kind: String,
    /// The calls from the function under test, of which the last is the one that fails.
    pub chain: Vec<Step>,
}

/// Some lines of a function.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Excerpt {
    /// The function.
    pub function: Place,
    /// The line of the call.
    pub line: u32,
    /// The lines around it.
    pub text: String,
}

/// A test that reaches the function.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ExistingTest {
    /// Which.
    pub function: Place,
    /// A shortest chain of calls from it. Empty if it only has the function's name or one of its strings.
    pub chain: Vec<Step>,
    /// Its text, where there is room.
    pub source: Option<String>,
}

/// Things of one kind that a brief leaves out.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Omission {
    /// The kind, such as `definitions`.
    pub what: String,
    /// How many.
    pub count: usize,
    /// The first few.
    pub names: Vec<String>,
    /// The command that gives more of them.
    pub command: String,
}
