//! The form of a reply, and the checks that make records of one. Whoever wrote it, the checks are the same.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::arguments;
use super::feedback::{self, Blame, CODE_IS_WRONG, Response};
use super::question::{Question, Subject};
use crate::base::feedback::FeedbackKind;
use crate::base::model::{FactKind, Origin, Worded};
use crate::base::record::{Claim, Content, Ownership, Scenario};
use crate::index::ConditionChecker;
use crate::lang::Condition;
use crate::llm::dispatch::{Found, find_json};
use crate::llm::sender::Checked;

pub(super) const CONFIRMS: &str = "confirms_previous";

/// Strict servers want every field required and no others allowed.
fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let properties: Map<_, _> = fields.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect();
    let required: Vec<_> = properties.keys().collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

/// Limits on lengths keep a small model from looping, and shrink with the room for the reply so that
/// a server which enforces them is not cut off in mid-record. Replies are not held to them.
#[derive(Clone, Copy)]
struct Limits {
    reply_tokens: u32,
}

impl Limits {
    /// The room for which the limits are written.
    const FULL_ROOM: u32 = 2000;

    fn scaled(self, full: u32) -> u32 {
        full * self.reply_tokens.min(Self::FULL_ROOM) / Self::FULL_ROOM
    }

    fn text(self, full: u32) -> Value {
        json!({"type": "string", "maxLength": self.scaled(full).max(80)})
    }

    fn list(self, items: Value, full: u32) -> Value {
        json!({"type": "array", "items": items, "maxItems": self.scaled(full).max(1)})
    }
}

/// `reply_tokens` is the room for all of the question's records.
pub(super) fn schema(question: &Question, reply_tokens: u32) -> Value {
    let limits = Limits { reply_tokens: reply_tokens / question.functions.len().max(1) as u32 };
    let record = |subject: &Subject| {
        let mut expr = limits.text(300);
        expr["type"] = json!(["string", "null"]);
        let condition = object([
            ("text", limits.text(300)),
            ("expr", expr),
            ("origin", json!({"type": "string", "enum": [Origin::Model, Origin::Doc]})),
        ]);
        let confirms = subject.previous.as_ref().map(|_| (CONFIRMS, json!({"type": "boolean"})));
        let doubted: Vec<_> = subject.feedback.iter().filter(|it| it.can_blame_code()).map(|it| &it.subject).collect();
        let blame = object([("about", json!({"type": "string", "enum": doubted})), ("reason", limits.text(300))]);
        let blames = json!({"type": "array", "items": blame, "maxItems": doubted.len()});
        let blames = (!doubted.is_empty()).then_some((CODE_IS_WRONG, blames));
        let is_to_grow = subject.feedback.iter().any(|it| it.kind == FeedbackKind::MissedMutant);
        let arguments = subject.takes_pointers.then(|| ("arguments", limits.list(argument_schema(), 6)));
        let fields = confirms.into_iter().chain(blames).chain([
            ("summary", limits.text(1500)),
            ("preconditions", limits.list(condition.clone(), 6)),
            ("postconditions", limits.list(condition, if is_to_grow { 12 } else { 8 })),
            ("scenarios", limits.list(object([("given", limits.text(300)), ("expect", limits.text(300))]), 6)),
            ("discrepancies", limits.list(limits.text(300), 3)),
        ]);
        object(fields.chain(arguments))
    };
    match &question.functions[..] {
        [only] => record(only),
        several => object(several.iter().map(|subject| (subject.label.as_str(), record(subject)))),
    }
}

fn argument_schema() -> Value {
    let name = json!({"type": ["string", "null"], "maxLength": 80});
    let ownerships = json!([Ownership::Borrows, Ownership::Keeps, Ownership::Takes]);
    object([
        ("name", json!({"type": "string", "maxLength": 80})),
        ("capacity", name.clone()),
        ("ownership", json!({"type": "string", "enum": ownerships})),
        ("may_alias", name),
        ("may_be_null", json!({"type": "boolean"})),
    ])
}

pub(super) fn part_schema(reply_tokens: u32) -> Value {
    object([("summary", Limits { reply_tokens }.text(800))])
}

pub(super) fn rollup_schema(reply_tokens: u32, has_previous: bool) -> Value {
    let confirms = has_previous.then(|| (CONFIRMS, json!({"type": "boolean"})));
    object(confirms.into_iter().chain([("summary", Limits { reply_tokens }.text(1200))]))
}

/// Of a choice among a hint's candidates.
pub(crate) fn choice_schema(reply_tokens: u32, labels: &[&str]) -> Value {
    let targets = json!({"type": "array", "items": {"type": "string", "enum": labels}, "maxItems": labels.len()});
    object([("reason", Limits { reply_tokens }.text(300)), ("targets", targets)])
}

/// The note in the reply about a part. Prose will do as well as JSON.
pub(super) fn part_note(reply: &str) -> String {
    match find_json(reply) {
        Found::Object(json) => json["summary"].as_str().unwrap_or(reply).trim().to_owned(),
        _ => reply.trim().to_owned(),
    }
}

/// Something wrong with a reply. `complaint.jinja` puts it into words.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Complaint {
    NotJson { problem: Option<String> },
    NothingToConfirm { function: String },
    ConfirmsAndRewrites { function: String },
    Origin { function: String, origin: String },
    Missing { function: String },
    Schema { function: String, problem: String },
    EmptySummary { function: String },
    Echo { function: String, callee: String },
    Expr { function: String, expr: String, problem: String },
    Blame { function: String, about: String },
    Crash { function: String, cause: String },
    Argument { function: String, name: String, problem: String },
    NoTargets,
    NoCandidate { names: Vec<String> },
}

impl Complaint {
    pub fn not_json(reply: &str) -> Self {
        Self::NotJson { problem: serde_json::from_str::<Value>(reply).err().map(|error| error.to_string()) }
    }
}

/// What a reply says of one function.
pub(super) struct Written {
    pub content: Content,
    pub responses: Vec<Response>,
}

/// Gives a record for each function, with any bad `expr` dropped and marked, unless the reply cannot be used.
pub(super) fn check(question: &Question, reply: &str, checker: &ConditionChecker) -> Checked<Vec<Written>, Complaint> {
    let Found::Object(json) = find_json(reply) else {
        return Checked { answer: None, complaints: vec![Complaint::not_json(reply)] };
    };
    let mut complaints = Vec::new();
    let mut records = Vec::new();
    for subject in &question.functions {
        let json = if question.functions.len() == 1 { &json } else { &json[&subject.label] };
        match check_one(question, subject, json, checker, &mut complaints) {
            Ok(written) => records.push(written),
            Err(complaint) => complaints.push(complaint),
        }
    }
    Checked { answer: (records.len() == question.functions.len()).then_some(records), complaints }
}

fn check_one(
    question: &Question,
    subject: &Subject,
    json: &Value,
    checker: &ConditionChecker,
    complaints: &mut Vec<Complaint>,
) -> Result<Written, Complaint> {
    let mut content = read(question, subject, json, complaints)?;
    let blames = Option::<Vec<Blame>>::deserialize(&json[CODE_IS_WRONG]).map_err(|error| Complaint::Schema {
        function: subject.label.clone(),
        problem: format!("{CODE_IS_WRONG}: {error}"),
    })?;
    let is_known = |claim: &Claim| {
        let is_same = |known: &Claim| known.expr == claim.expr && (claim.expr.is_some() || known.text == claim.text);
        subject.known_preconditions.iter().any(is_same)
    };
    let adds_precondition = !content.preconditions.iter().all(is_known);
    let (items, blames) = (&subject.feedback, blames.unwrap_or_default());
    let responses = feedback::respond(&subject.label, items, &blames, adds_precondition, complaints);
    let suspected = feedback::keep_suspected_bugs(items, &responses, &mut content);
    drop_bad_expressions(subject, &mut content, &suspected, checker, complaints);
    Ok(Written { content, responses })
}

#[derive(Deserialize)]
struct WrittenRecord {
    summary: String,
    preconditions: Vec<WrittenCondition>,
    postconditions: Vec<WrittenCondition>,
    scenarios: Option<Vec<Scenario>>,
    discrepancies: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a condition must be an object with the string `text`")]
enum WrittenCondition {
    Full { text: String, expr: Option<String>, origin: Option<String> },
    Prose(String),
}

/// A fault that leaves the record usable goes into `complaints`.
fn read(
    question: &Question,
    subject: &Subject,
    json: &Value,
    complaints: &mut Vec<Complaint>,
) -> Result<Content, Complaint> {
    let function = subject.label.clone();
    if json.is_null() {
        return Err(Complaint::Missing { function });
    }
    if let Some(previous) = subject.previous.as_ref().filter(|_| json[CONFIRMS] == true) {
        if adds_nothing(json, previous) {
            return Ok(previous.clone());
        }
        complaints.push(Complaint::ConfirmsAndRewrites { function: function.clone() });
    }
    if subject.previous.is_none() && json[CONFIRMS] == true && json["summary"].as_str().is_none_or(str::is_empty) {
        return Err(Complaint::NothingToConfirm { function });
    }
    let written = match WrittenRecord::deserialize(json) {
        Ok(written) => written,
        Err(error) => return Err(Complaint::Schema { function, problem: error.to_string() }),
    };
    let summary = written.summary.trim().to_owned();
    if summary.is_empty() {
        return Err(Complaint::EmptySummary { function });
    }
    if let Some(callee) = question.callees.iter().find(|callee| same_words(&callee.summary, &summary)) {
        return Err(Complaint::Echo { function, callee: callee.name.clone() });
    }
    let mut discrepancies = written.discrepancies.unwrap_or_default();
    discrepancies.retain(|discrepancy| !discrepancy.trim().is_empty());
    Ok(Content {
        summary,
        preconditions: claims(written.preconditions, subject, complaints),
        postconditions: claims(written.postconditions, subject, complaints),
        scenarios: written.scenarios.unwrap_or_default(),
        discrepancies,
        arguments: arguments::read(&json["arguments"], subject, complaints),
    })
}

/// Whether all the words of a reply are empty or are in the previous record. Some models must fill every field.
fn adds_nothing(json: &Value, previous: &Content) -> bool {
    fn texts<'v>(value: &'v Value, found: &mut Vec<&'v str>) {
        match value {
            Value::String(text) => found.push(text.trim()),
            Value::Array(items) => items.iter().for_each(|item| texts(item, found)),
            Value::Object(fields) => {
                fields.iter().filter(|it| it.0 != "origin" && it.0 != CODE_IS_WRONG).for_each(|it| texts(it.1, found));
            }
            _ => {}
        }
    }
    let (previous, mut known, mut given) = (json!(previous), vec![""], Vec::new());
    texts(&previous, &mut known);
    texts(json, &mut given);
    given.iter().all(|text| known.contains(text))
}

fn claims(written: Vec<WrittenCondition>, subject: &Subject, complaints: &mut Vec<Complaint>) -> Vec<Claim> {
    let mut claims = Vec::new();
    for condition in written {
        let (text, expr, origin) = match condition {
            WrittenCondition::Full { text, expr, origin } => (text, expr, origin),
            WrittenCondition::Prose(text) => (text, None, None),
        };
        if let Some(origin) = origin.clone().filter(|word| Origin::from_word(word).is_none()) {
            complaints.push(Complaint::Origin { function: subject.label.clone(), origin });
        }
        // A model cannot claim the authority of an assert, or of a comment that is not there.
        let is_documented = origin.as_deref() == Some(Origin::Doc.as_str()) && !subject.comment.is_empty();
        let claim = Claim {
            text: text.trim().to_owned(),
            expr: expr.map(|expr| expr.trim().to_owned()).filter(|expr| !expr.is_empty() && expr != "null"),
            origin: if is_documented { Origin::Doc } else { Origin::Model },
            expr_problem: None,
        };
        if !claim.text.is_empty() && !claims.contains(&claim) {
            claims.push(claim);
        }
    }
    claims
}

fn drop_bad_expressions(
    subject: &Subject,
    content: &mut Content,
    suspected: &[&str],
    checker: &ConditionChecker,
    complaints: &mut Vec<Complaint>,
) {
    let lists =
        [(FactKind::Precondition, &mut content.preconditions), (FactKind::Postcondition, &mut content.postconditions)];
    let mut claims: Vec<_> =
        lists.into_iter().flat_map(|(kind, claims)| claims.iter_mut().map(move |claim| (kind, claim))).collect();
    claims.retain(|(_, claim)| claim.expr.is_some());
    let conditions: Vec<_> = claims
        .iter()
        .filter_map(|(kind, claim)| Some(Condition { kind: *kind, expr: claim.expr.as_deref()? }))
        .collect();
    let problems = checker.problems(&subject.place, &subject.source, &conditions);
    for ((kind, claim), problem) in claims.into_iter().zip(problems) {
        let violation = subject.violations.iter().find(|it| it.kind == kind && claim.expr.as_ref() == Some(&it.expr));
        let violation = violation.filter(|it| feedback::refutes(claim, it) && !suspected.contains(&it.expr.as_str()));
        if let Some(problem) = violation.map(|it| format!("running the code found it {}", it.evidence)).or(problem) {
            let expr = claim.expr.take().unwrap_or_default();
            claim.expr_problem = Some(format!("`{expr}`: {problem}"));
            complaints.push(Complaint::Expr { function: subject.label.clone(), expr, problem });
        }
    }
}

fn same_words(a: &str, b: &str) -> bool {
    let letters =
        |text: &'_ str| text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect::<String>();
    !a.is_empty() && letters(a) == letters(b)
}
