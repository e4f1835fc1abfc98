//! What generated inputs show besides the statuses of conditions.

use serde::Serialize;

use crate::base::model::{Place, worded_enum};

worded_enum! {
    /// What went wrong.
    pub enum FindingKind {
        /// An access outside its block or array.
        Overflow = "overflow",
        /// A use of memory that was freed.
        UseAfterFree = "use_after_free",
        /// A block that is freed twice, or that was not allocated so.
        BadFree = "bad_free",
        /// An access through a null pointer.
        NullDereference = "null_dereference",
        /// Any other report of the address sanitizer, or a fatal signal.
        Crash = "crash",
        /// A report of the sanitizer of undefined behaviour.
        UndefinedBehaviour = "undefined_behavior",
        /// A block that nothing refers to, once every object is destroyed.
        Leak = "leak",
        /// An assert that failed, or a call of `abort`.
        Assert = "assert",
        /// A postcondition that a comment, an annotation or a user states.
        ViolatedCondition = "violated_condition",
    }
}

/// A suspected bug, or in `questions` a crash that more likely lacks a precondition.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What went wrong.
    pub kind: FindingKind,
    /// The function that it went wrong in. For a leak, the one that allocated the block.
    pub function: String,
    /// Where.
    pub file: String,
    /// Where.
    pub line: u32,
    /// What went wrong, in a sentence. For a question, also what the calls do that may be wrong.
    pub cause: String,
    /// The chosen function that it is kept with.
    pub of: Place,
    /// The project's frames, innermost first.
    pub stack: Vec<String>,
    /// The shrunk calls, as statements.
    pub calls: String,
    /// Those as a whole program.
    pub reproducer: String,
    /// Builds and runs that from the project's folder, once it is saved under the name in this command.
    pub command: String,
    /// Whether a user has said that it is no bug.
    pub is_dismissed: bool,
}

/// One file's search.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct GeneratedRun {
    /// The source file that was compiled.
    pub unit: String,
    /// How many inputs ran.
    pub runs: u64,
    /// How many of those were stored ones.
    pub replayed: usize,
    /// How many are stored now.
    pub stored: usize,
    /// What kept the code from the machine.
    pub guards: String,
    /// The functions with no definition that inputs reached, which ended them.
    pub stubs_reached: Vec<String>,
    /// With `keep`, where `make fuzz` runs the same driver on libFuzzer.
    pub folder: Option<std::path::PathBuf>,
}
