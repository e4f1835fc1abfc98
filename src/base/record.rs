//! What is known of a function beyond its source: the vocabulary that the summarizer, the store and `show` share.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::model::{FactKind, Origin, SymbolId, worded_enum};

worded_enum! {
    /// How far a built function has come.
    pub enum State {
        /// It has a current record.
        Done = "done",
        /// It has a current record that was written without some callees in its cycle, and is due a second pass.
        Provisional = "provisional",
        /// It has a current record, of which running the code has refuted a condition. The model is to repair it.
        Refuted = "refuted",
        /// Its record is of an earlier version of it or of its callees.
        Stale = "stale",
        /// The last attempt to summarize it failed.
        Failed = "failed",
        /// It has no record, and its callees have theirs.
        Pending = "pending",
        /// It has no record, and neither has one of its callees.
        Waiting = "waiting",
    }
}

impl State {
    /// Whether the function's record describes the code as it is.
    pub(crate) fn has_current_record(self) -> bool {
        matches!(self, Self::Done | Self::Provisional | Self::Refuted)
    }
}

worded_enum! {
    /// What a [`Rollup`] describes.
    pub enum RollupKind {
        /// A class.
        Class = "class",
        /// A struct.
        Struct = "struct",
        /// A union.
        Union = "union",
        /// An interface, a trait or a protocol.
        Interface = "interface",
        /// A block that adds methods to a type: an impl, an extension or a category.
        Impl = "impl",
        /// A namespace, in all the files that add to it.
        Namespace = "namespace",
        /// A source file.
        File = "file",
        /// A folder.
        Folder = "folder",
        /// The whole project.
        Project = "project",
    }
}

/// What something larger than a function is for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Rollup {
    /// A type's id as a symbol, and else a hash of the kind and the name.
    pub id: SymbolId,
    /// What it describes.
    pub kind: RollupKind,
    /// The qualified name or the path, which for the project is `.`.
    pub name: String,
    /// The roll-up that holds it. A type's is the type around it, or else its file.
    pub parent_id: Option<SymbolId>,
    /// A type's file, or a file's own path.
    pub file: Option<String>,
    /// A type's first line.
    pub line: Option<u32>,
    /// Empty until it has a current record.
    pub summary: String,
    /// How far it has come.
    pub state: State,
    /// The client that wrote the record.
    pub provider: Option<String>,
    /// The model that wrote the record.
    pub model: Option<String>,
}

impl fmt::Display for Rollup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.name)?;
        self.file.iter().zip(self.line).try_for_each(|(file, line)| write!(f, " ({file}:{line})"))
    }
}

worded_enum! {
    /// What running the code has shown of a condition.
    pub enum ConditionStatus {
        /// Nothing yet.
        Unchecked = "unchecked",
        /// It was true whenever it was checked.
        Held = "held",
        /// It was false at least once.
        Violated = "violated",
        /// No test reached it.
        Unreached = "unreached",
        /// Its expression cannot be used.
        Invalid = "invalid",
    }
}

/// A precondition or a postcondition, from any origin.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Condition {
    /// In words.
    pub text: String,
    /// As an expression of the function's language, which may use `result`, `old(e)` and `implies(a, b)`.
    pub expr: Option<String>,
    /// Who says so.
    pub origin: Origin,
    /// Whether it was seen to hold.
    pub status: ConditionStatus,
    /// For an assert or an annotation, its line.
    pub line: Option<u32>,
    /// Why the expression that the model gave was dropped.
    pub expr_problem: Option<String>,
    /// What its status rests on, unless it is unchecked.
    pub evidence: Option<Evidence>,
    /// Whether it is violated and the code is to blame: it is no model's guess, or a model has said that the code is wrong.
    pub is_suspected_bug: bool,
}

impl Condition {
    /// One that the code itself states.
    pub(crate) fn stated(text: String, expr: Option<String>, origin: Origin) -> Self {
        let status = ConditionStatus::Unchecked;
        Self { text, expr, origin, status, line: None, expr_problem: None, evidence: None, is_suspected_bug: false }
    }

    pub(crate) fn with_status(self, status: ConditionStatus, evidence: Option<Evidence>) -> Self {
        let is_bug =
            status == ConditionStatus::Violated && evidence.as_ref().is_some_and(|it| it.is_bug_of(self.origin));
        Self { status, evidence, is_suspected_bug: is_bug, ..self }
    }

    /// Whether it is violated, and no user has dismissed that.
    pub fn is_failing(&self) -> bool {
        self.status == ConditionStatus::Violated && !self.evidence.as_ref().is_some_and(|it| it.is_dismissed)
    }

    /// Whether it is failing, and held before the code changed.
    pub fn is_regression(&self) -> bool {
        self.is_failing() && self.evidence.as_ref().is_some_and(|it| it.is_regression)
    }

    /// Its evidence in a line.
    pub fn finding(&self) -> Option<String> {
        let evidence = self.evidence.as_ref()?;
        let label = match (self.is_regression(), self.is_suspected_bug) {
            (true, true) => "REGRESSION, SUSPECTED BUG: ",
            (true, false) => "REGRESSION: ",
            (false, true) => "SUSPECTED BUG: ",
            (false, false) if evidence.is_dismissed => "dismissed: ",
            (false, false) => "",
        };
        let reason = evidence.bug_reason.as_ref().filter(|_| self.is_suspected_bug);
        let reason = reason.map(|reason| format!(". The code is wrong, says the model: {reason}")).unwrap_or_default();
        Some(format!("{label}{evidence}{reason}"))
    }
}

impl From<Claim> for Condition {
    fn from(Claim { text, expr, origin, expr_problem }: Claim) -> Self {
        let status = ConditionStatus::Unchecked;
        Self { text, expr, origin, status, line: None, expr_problem, evidence: None, is_suspected_bug: false }
    }
}

/// What running the code has shown of a condition.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Evidence {
    /// How often it was judged. A time when no `implies` in it had a true left side does not count.
    pub checks: u64,
    /// How many of those found it false.
    pub failures: u64,
    /// How often it was not judged, as for a null pointer, a zero divisor or an unknown capacity.
    pub undefined: u64,
    /// Where it first failed: the `return`, or for a precondition the function's first line.
    pub line: Option<u32>,
    /// The numbers and pointers in it then, and the arguments.
    pub values: Vec<SeenValue>,
    /// Why it is unreached or invalid.
    pub note: Option<String>,
    /// Whether focal generated the inputs. Else they are those of the tests.
    #[serde(default)]
    pub is_generated: bool,
    /// Whether it held before the code changed.
    #[serde(default)]
    pub is_regression: bool,
    /// Why a model holds that the code is wrong, and not the condition.
    #[serde(default)]
    pub bug_reason: Option<String>,
    /// Whether a user has said that the violation is no bug of the code's.
    #[serde(default)]
    pub is_dismissed: bool,
    /// The generated calls that make it false, as statements.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calls: Option<String>,
    /// Of a precondition, how many generated calls it turned back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rejected: Option<u64>,
    /// Whether the condition names something that the code does not, so that any edit may change its meaning.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unwatched: bool,
}

impl Evidence {
    /// That of a precondition which only filtered generated calls.
    pub(crate) fn of_filter(rejected: u64) -> Self {
        let note = Some(format!("it rejected {rejected} of the generated calls"));
        Self { note, rejected: Some(rejected), is_generated: true, ..Self::default() }
    }

    /// Whether this, as a violation of a condition of that origin, is a suspected bug.
    pub(crate) fn is_bug_of(&self, origin: Origin) -> bool {
        let is_guess = matches!(origin, Origin::Model | Origin::Imported);
        !self.is_dismissed && (!is_guess || self.bug_reason.is_some())
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { checks, failures, undefined, .. } = self;
        let inputs = if self.is_generated { " on generated inputs" } else { "" };
        match (&self.note, self.line) {
            (Some(note), _) => return f.write_str(note),
            (None, Some(line)) => write!(f, "false in {failures} of {checks} checks{inputs}, first at line {line}")?,
            (None, None) => write!(f, "true in {checks} of {checks} checks{inputs}")?,
        }
        for (at, SeenValue { expr, value }) in self.values.iter().enumerate() {
            write!(f, "{} {expr} = {value}", if at == 0 { " with" } else { "," })?;
        }
        if *undefined > 0 { write!(f, "; {undefined} more could not be judged") } else { Ok(()) }
    }
}

/// A value that was seen when a condition failed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SeenValue {
    /// What it is the value of.
    pub expr: String,
    /// A decimal number, `NULL` or an address.
    pub value: String,
}

/// An expression that was seen to be false.
#[derive(Debug, Clone)]
pub(crate) struct Violation {
    pub kind: FactKind,
    pub expr: String,
    pub evidence: Evidence,
}

/// A case worth a test.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Scenario {
    /// The input or state.
    pub given: String,
    /// What should follow.
    pub expect: String,
}

worded_enum! {
    /// What a function does with a pointer that it is given.
    pub enum Ownership {
        /// It is done with it when it returns.
        Borrows = "borrows",
        /// It holds on to it, so the caller must keep it valid.
        Keeps = "keeps",
        /// It frees it or takes it over, so the caller may not use it again.
        Takes = "takes",
    }
}

/// What a pointer parameter of C or C++ must be given.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PointerArgument {
    /// The parameter.
    pub name: String,
    /// How many elements fit there: a number, a constant, a parameter, `*parameter`, a product of two, or `string`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub capacity: Option<String>,
    /// What becomes of the pointer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ownership: Option<Ownership>,
    /// Another parameter that may point to the same memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub may_alias: Option<String>,
    /// Whether it may be null.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub may_be_null: Option<bool>,
}

impl PointerArgument {
    /// The capacity of a terminated string.
    pub(crate) const STRING: &str = "string";
}

impl fmt::Display for PointerArgument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            self.capacity
                .as_ref()
                .map(|it| if it == Self::STRING { "a string".into() } else { format!("capacity {it}") }),
            self.ownership.map(|it| format!("the function {it} it")),
            self.may_alias.as_ref().map(|it| format!("may alias {it}")),
            self.may_be_null.map(|it| if it { "may be null" } else { "not null" }.into()),
        ];
        write!(f, "{}: {}", self.name, parts.into_iter().flatten().collect::<Vec<String>>().join("; "))
    }
}

/// What a model said of a function, once checked.
///
/// Its JSON is stored and exported, and is hashed as its revision. So a new field, here or in what it holds,
/// needs `#[serde(default, skip_serializing_if = ...)]`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Content {
    pub summary: String,
    pub preconditions: Vec<Claim>,
    pub postconditions: Vec<Claim>,
    pub scenarios: Vec<Scenario>,
    /// Where comment and code disagree.
    pub discrepancies: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<PointerArgument>,
}

impl Content {
    /// Each of its conditions that is among `violations`.
    pub fn violated<'c>(&'c self, violations: &'c [Violation]) -> impl Iterator<Item = (&'c Claim, &'c Violation)> {
        violations.iter().flat_map(|violation| {
            let claims =
                if violation.kind == FactKind::Precondition { &self.preconditions } else { &self.postconditions };
            claims
                .iter()
                .filter(|claim| claim.expr.as_ref() == Some(&violation.expr))
                .map(move |claim| (claim, violation))
        })
    }

    pub fn claims_mut(&mut self, kind: FactKind) -> &mut Vec<Claim> {
        if kind == FactKind::Precondition { &mut self.preconditions } else { &mut self.postconditions }
    }

    /// A record that is confirmed, or written again word for word, keeps its revision.
    pub fn revision(&self) -> String {
        digest([serde_json::to_string(self).unwrap_or_default().as_str()])
    }
}

/// A condition as a model states it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Claim {
    pub text: String,
    pub expr: Option<String>,
    pub origin: Origin,
    pub expr_problem: Option<String>,
}

/// What a file from elsewhere says of one function, whatever the file's format.
#[derive(Debug, Clone, Default)]
pub(crate) struct Imported {
    /// Qualified or not.
    pub name: String,
    /// As the file spells it, which may begin with any folder.
    pub file: String,
    pub start_line: u32,
    pub end_line: u32,
    pub content: Option<Content>,
    /// Conditions that stand apart from any record.
    pub conditions: Vec<(FactKind, String)>,
}

/// As much of a stored record as freshness depends on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub record_id: i64,
    pub revision: String,
    pub is_fake: bool,
    /// Written without the record of some callee in its cycle.
    pub is_provisional: bool,
}

/// What one pass left a function with.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Turn {
    pub stamp: Stamp,
    /// Whether the pass gave it a new revision.
    pub changed: bool,
}

/// A hash that is the same on every machine and in every version.
pub(crate) fn digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part.as_bytes());
    }
    hasher.finalize().to_hex()[..32].to_owned()
}

/// One request to a model, exactly as it went and came back.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct LoggedRequest {
    /// `summary`, `part` of an oversized function or roll-up, `retry` after a reply that failed the checks, `hint` or `ask`.
    pub purpose: String,
    /// The client.
    pub provider: String,
    /// The model.
    pub model: String,
    /// In UTC, as in RFC 3339.
    pub finished_at: String,
    /// How long it took.
    pub elapsed_ms: u32,
    /// As the server counted them, or else estimated.
    pub prompt_tokens: u32,
    /// As the server counted them, or else estimated.
    pub reply_tokens: u32,
    /// The instructions.
    pub system_prompt: String,
    /// The question.
    pub user_prompt: String,
    /// The answer, if one came.
    pub reply: Option<String>,
    /// Why no whole answer came.
    pub error: Option<String>,
}
