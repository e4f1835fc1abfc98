//! Puts to a model what running the code has shown of a function, and stores what it answers.
//!
//! Counterexamples, missed mutants and crashes make one list. While any of it is open, no record will do for the function.
//! The model answers with a new record, and lists under `code_is_wrong` what it blames on the code. That is then a
//! suspected bug of this version of the code, and a condition among it stays in the record.

use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use super::reply::Complaint;
use crate::base::error::Result;
use crate::base::feedback::{Feedback, FeedbackKind, FeedbackState};
use crate::base::model::{FactKind, Origin};
use crate::base::record::{Claim, Content, Violation};

pub(super) const CODE_IS_WRONG: &str = "code_is_wrong";

/// One entry of the list, as `summary.jinja` sees it.
#[derive(Clone, Serialize)]
pub(super) struct Item {
    pub kind: FeedbackKind,
    /// The expression, the mutant's change or the crash's cause.
    pub subject: String,
    /// The evidence, the mutant's line of source or the calls that crash.
    pub detail: String,
    /// It stays in the record, whatever the reply makes of it.
    pub is_suspected_bug: bool,
    /// A user has said that the code is right.
    pub is_dismissed: bool,
    /// It held before the code changed.
    pub is_regression: bool,
    /// For a counterexample, the condition that was false.
    #[serde(skip)]
    claim: Option<(FactKind, Claim)>,
}

impl Item {
    pub fn can_blame_code(&self) -> bool {
        self.kind != FeedbackKind::MissedMutant && !self.is_dismissed
    }
}

/// An entry of a reply's `code_is_wrong`.
#[derive(Deserialize)]
pub(super) struct Blame {
    #[serde(alias = "expr", alias = "cause")]
    about: String,
    reason: String,
}

/// What a reply made of one item.
pub(super) struct Response {
    kind: FeedbackKind,
    subject: String,
    bug_reason: Option<String>,
    is_settled: bool,
}

/// Whether the model owes a repair of a condition that was false. One from the comment is a bug of the code's.
pub(super) fn refutes(claim: &Claim, violation: &Violation) -> bool {
    claim.origin == Origin::Model && !violation.evidence.is_bug_of(claim.origin)
}

pub(super) fn gather(ledger: &Ledger, function: usize, previous: Option<&Content>) -> Result<Vec<Item>> {
    let violations = ledger.violations(function)?;
    let counterexample = |(claim, violation): (&Claim, &Violation)| Item {
        kind: FeedbackKind::Counterexample,
        subject: violation.expr.clone(),
        detail: match &violation.evidence.calls {
            Some(calls) => format!("{}, after these calls: {}", violation.evidence, calls.replace('\n', " ")),
            None => violation.evidence.to_string(),
        },
        is_suspected_bug: violation.evidence.is_bug_of(claim.origin),
        is_dismissed: violation.evidence.is_dismissed,
        is_regression: violation.evidence.is_regression,
        claim: Some((violation.kind, claim.clone())),
    };
    let stored = |it: Feedback| Item {
        kind: it.kind,
        subject: it.subject,
        detail: it.detail,
        is_suspected_bug: false,
        is_dismissed: false,
        is_regression: false,
        claim: None,
    };
    let mut items: Vec<_> = previous.iter().flat_map(|it| it.violated(&violations)).map(counterexample).collect();
    items.extend(ledger.open_feedback(function)?.into_iter().map(stored));
    Ok(items)
}

/// Reads the answer to each item out of a reply.
pub(super) fn respond(
    function: &str,
    items: &[Item],
    blames: &[Blame],
    adds_precondition: bool,
    complaints: &mut Vec<Complaint>,
) -> Vec<Response> {
    let is_about = |blame: &Blame, item: &Item| item.can_blame_code() && blame.about.trim() == item.subject;
    for blame in blames {
        if blame.reason.trim().is_empty() || !items.iter().any(|item| is_about(blame, item)) {
            complaints.push(Complaint::Blame { function: function.into(), about: blame.about.clone() });
        }
    }
    let mut responses = Vec::new();
    for item in items {
        let reason = blames.iter().find(|blame| is_about(blame, item)).map(|blame| blame.reason.trim());
        let bug_reason = reason.filter(|reason| !reason.is_empty()).map(String::from);
        let is_settled = bug_reason.is_none() && (item.kind == FeedbackKind::MissedMutant || adds_precondition);
        if item.kind == FeedbackKind::Crash && bug_reason.is_none() && !is_settled {
            complaints.push(Complaint::Crash { function: function.into(), cause: item.subject.clone() });
        }
        responses.push(Response { kind: item.kind, subject: item.subject.clone(), bug_reason, is_settled });
    }
    responses
}

/// Puts back the conditions that the code is suspected of breaking, and gives their expressions.
pub(super) fn keep_suspected_bugs<'i>(items: &'i [Item], responses: &[Response], record: &mut Content) -> Vec<&'i str> {
    let mut kept = Vec::new();
    for (item, response) in items.iter().zip(responses) {
        let Some((kind, promise)) = &item.claim else { continue };
        if !item.is_suspected_bug && response.bug_reason.is_none() {
            continue;
        }
        let claims = record.claims_mut(*kind);
        match claims.iter_mut().find(|claim| claim.expr == promise.expr) {
            Some(claim) if promise.origin == Origin::Doc => claim.origin = Origin::Doc,
            Some(_) => {}
            None => claims.push(promise.clone()),
        }
        kept.push(item.subject.as_str());
    }
    kept
}

/// To be called in the transaction that stores the record.
pub(super) fn store(ledger: &Ledger, function: usize, responses: &[Response]) -> Result<()> {
    if responses.is_empty() {
        return Ok(());
    }
    let (store, id, version) = (ledger.store, ledger.plan.id(function), &ledger.plan.functions[function].version);
    let response_to = |kind, subject: &str| responses.iter().find(|it| it.kind == kind && it.subject == subject);
    for mut check in store.violated_checks(id, version)? {
        if let Some(Response { bug_reason: Some(reason), .. }) = response_to(FeedbackKind::Counterexample, &check.expr)
        {
            check.evidence.bug_reason = Some(reason.clone());
            store.set_checked(&check)?;
        }
    }
    for it in store.feedback(id, version)? {
        let Some(response) = response_to(it.kind, &it.subject) else { continue };
        let state = if response.is_settled { FeedbackState::Settled } else { FeedbackState::Asked };
        store.advance_feedback(&Feedback { state, bug_reason: response.bug_reason.clone(), ..it })?;
    }
    Ok(())
}
