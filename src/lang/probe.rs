//! How conditions and mutants are compiled into a function, for `verify`.
//!
//! The function, each check and each mutant has a *slot* in a log that all processes share. The code of a slot is
//! numbered as line `FIRST_SLOT_LINE + slot`, so that a compiler's error says whose it is.

use super::Function;
use crate::base::model::FactKind;

pub(crate) const FIRST_SLOT_LINE: u32 = 9_000_000;

/// In the text of a function's points, this stands for the slot of the first, which is chosen once they are counted.
pub(crate) const FIRST_POINT: &str = "FOCAL_FIRST_POINT";

/// The most values that are kept of one violation.
pub(crate) const MAX_VALUES: usize = 16;

/// Room for the digits of a `long double`, in whole words.
pub(crate) const MAX_TEXT: usize = 56;

/// How many threads can each note in the log which check they are in. Later ones take turns.
pub(crate) const LANES: usize = 1024;

/// What to compile into one function. Its slots are its own, then its checks', then its mutants'.
pub(crate) struct Probe {
    pub function: Function,
    pub slot: u32,
    pub checks: Vec<Check>,
    pub mutants: u32,
    pub seed: u64,
    /// If coverage is wanted, the slot that the text of its points belongs to.
    pub coverage: Option<u32>,
}

#[derive(Debug, Clone)]
pub(crate) struct Check {
    pub kind: FactKind,
    pub expr: String,
    /// Whether the checks that are no gates are made only on calls that pass it.
    pub is_gate: bool,
}

/// Text to insert. Those at one offset go in order, and any slot's may be left out but the function's own.
#[derive(Debug, Clone)]
pub(crate) struct Insertion {
    pub offset: u32,
    pub slot: u32,
    pub text: String,
}

/// What a check writes to its slot.
#[derive(Debug, Clone, Default)]
pub(crate) struct Shape {
    /// The expressions whose values it keeps when it fails.
    pub values: Vec<String>,
    /// How many uses of `implies`, `forall` and `exists` it has.
    pub implications: u32,
}

#[derive(Debug, Clone)]
pub(crate) struct Mutation {
    pub line: u32,
    pub change: String,
}

/// A statement, or a way that a test can go. Its slot's count is not 0 once it is reached.
#[derive(Debug, Clone)]
pub(crate) struct Point {
    pub line: u32,
    /// For a test, its text and its value.
    pub branch: Option<(String, bool)>,
}

/// Each error says why that cannot be done.
#[derive(Debug, Default)]
pub(crate) struct Instrumented {
    pub insertions: Vec<Insertion>,
    pub checks: Vec<Result<Shape, String>>,
    pub mutants: Vec<Mutation>,
    pub points: Vec<Point>,
}

/// A file that instrumented files need, and the lines that each starts with.
pub(crate) struct Runtime {
    pub text: String,
    pub preamble: String,
}
