//! The lines of a JSONL export, apart from the graph's. docs/export.md describes them.

use serde::{Deserialize, Serialize};

use crate::base::feedback::Feedback;
use crate::base::model::{FactKind, Origin, SymbolId};
use crate::base::record::Content;
use crate::store::Request;
use crate::store::checks::Checked;
use crate::store::hints::{Answer, Choice};

pub(crate) const FORMAT: &str = "focal";

/// Rises when an older focal would misread a file. New kinds of line and new keys need no rise.
pub(crate) const VERSION: u32 = 1;

pub(crate) const KEYS: u32 = 2;

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Entry {
    Header {
        format: String,
        version: u32,
        /// The version of the records' keys. The first had no number.
        #[serde(default)]
        keys: Option<u32>,
    },
    Record(Box<RecordEntry>),
    Turn(TurnEntry),
    Standing(StandingEntry),
    Focal(Request),
    Condition(ConditionEntry),
    Link(LinkEntry),
    Answer(AnswerEntry),
    Choice(Choice),
    /// Without it, a refuted record would count as done where it is imported.
    Violation(Box<Checked>),
    /// What a regression is told by.
    Held(Box<Checked>),
    Crash(Feedback),
    /// The database has roll-ups, whose records are among the others.
    Rollups,
    /// `entries` counts the lines since the header that are not the graph's.
    End {
        entries: u64,
    },
    Node,
    Relationship,
    #[serde(other)]
    Unknown,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RecordEntry {
    /// What the file's other lines call it.
    pub id: i64,
    pub key: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub v1_key: Option<String>,
    pub revision: String,
    pub is_fake: bool,
    pub is_provisional: bool,
    pub function_id: SymbolId,
    pub job: String,
    pub provider: String,
    pub model: String,
    pub prompts_hash: String,
    pub shed: Vec<String>,
    pub created_at: String,
    pub content: Content,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct TurnEntry {
    pub cycle_version: String,
    pub key: String,
    pub pass: u8,
    pub record: i64,
    pub changed: bool,
}

/// The record that a function has, or had last.
#[derive(Serialize, Deserialize)]
pub(crate) struct StandingEntry {
    pub function_id: SymbolId,
    pub qualified_name: String,
    pub file: String,
    pub record: i64,
    /// A hash of the function and all the code that it reaches, if all of that has current records.
    pub code: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ConditionEntry {
    pub function_id: SymbolId,
    pub qualified_name: String,
    pub file: String,
    pub shape: String,
    pub kind: FactKind,
    pub text: String,
    pub expr: Option<String>,
    pub origin: Origin,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct LinkEntry {
    pub caller_id: SymbolId,
    pub callee_id: SymbolId,
    pub callee_file: String,
    pub hint_id: i64,
    pub origin: Origin,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct AnswerEntry {
    pub key: String,
    pub is_fake: bool,
    pub provider: String,
    pub model: String,
    pub prompts_hash: String,
    pub created_at: String,
    pub content: Answer,
}

/// All that an import takes from one export.
#[derive(Default)]
pub(crate) struct Shard {
    pub records: Vec<RecordEntry>,
    pub turns: Vec<TurnEntry>,
    pub standings: Vec<StandingEntry>,
    pub focals: Vec<Request>,
    pub conditions: Vec<ConditionEntry>,
    pub links: Vec<LinkEntry>,
    pub answers: Vec<AnswerEntry>,
    pub choices: Vec<Choice>,
    pub checks: Vec<Checked>,
    pub crashes: Vec<Feedback>,
    pub has_rollups: bool,
}
