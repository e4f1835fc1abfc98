//! What running the code has given a model to answer, and the bugs that are suspected.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::model::{SymbolId, worded_enum};

worded_enum! {
    /// What a model is shown about a function.
    pub(crate) enum FeedbackKind {
        /// A condition was false. The model corrects it, or says that the code is wrong.
        Counterexample = "counterexample",
        /// No postcondition noticed a change. The model may add one.
        MissedMutant = "missed_mutant",
        /// Some calls crashed it. The model adds a precondition, or says that the code is wrong.
        Crash = "crash",
    }
}

worded_enum! {
    /// How far a piece of feedback has come.
    pub(crate) enum FeedbackState {
        /// The model has yet to see it.
        Open = "open",
        /// It has, and changed nothing or blamed the code.
        Asked = "asked",
        /// A new precondition or a user has done away with it.
        Settled = "settled",
    }
}

/// A missed mutant or a crash, as it is stored and exported. A counterexample is stored with its check.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Feedback {
    pub function_id: SymbolId,
    /// A hash of all the code that the function reached.
    pub version: String,
    pub kind: FeedbackKind,
    /// The mutant's change, or the crash's cause.
    pub subject: String,
    /// The mutant's line of source, or the calls that crash.
    pub detail: String,
    pub state: FeedbackState,
    pub bug_reason: Option<String>,
}

/// Calls that crash a function as it is now, though they meet its preconditions.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Crash {
    /// What went wrong.
    pub cause: String,
    /// The calls.
    pub reproducer: String,
    /// Why a model holds that the code is wrong, which makes it a suspected bug. Else a precondition may be missing.
    pub bug_reason: Option<String>,
}
