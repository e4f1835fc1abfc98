//! Gathers all that a model is told for one request. The fields are the variables of `summary.jinja`.

use std::collections::BTreeSet;

use serde::Serialize;

use super::ledger::Ledger;
use super::plan::Task;
use crate::base::error::Result;
use crate::base::model::{Definition, Fact, FactKind, Origin, Outcome, Place};
use crate::base::record::{Claim, Content, Stamp, Violation};
use crate::store::Store;

const CALL_SITES: u32 = 3;
const CALL_SITE_CHARS: usize = 400;
/// About the length of a record as its callers see it.
const USUAL_RECORD_BYTES: usize = 900;

#[derive(Clone, Default, Serialize)]
pub(super) struct Question {
    pub project: Option<String>,
    /// Most useful first.
    pub definitions: Vec<Definition>,
    pub callees: Vec<Callee>,
    /// One, or the members of a small cycle.
    pub functions: Vec<Subject>,
    /// What was wrong with the last reply.
    pub complaints: Vec<String>,
}

#[derive(Clone, Serialize)]
pub(super) struct Callee {
    pub name: String,
    /// Empty for a peer that has no record yet.
    pub summary: String,
    pub preconditions: Vec<Statement>,
    pub postconditions: Vec<Statement>,
}

#[derive(Clone, Serialize)]
pub(super) struct Statement {
    pub text: String,
    pub expr: Option<String>,
}

#[derive(Clone, Serialize)]
pub(super) struct Counterexample {
    expr: String,
    evidence: String,
    /// Whether the comment promises it.
    is_documented: bool,
}

#[derive(Clone, Serialize)]
pub(super) struct CallSite {
    caller: String,
    code: String,
}

#[derive(Clone, Serialize)]
pub(super) struct Subject {
    #[serde(skip)]
    pub place: Place,
    /// Its qualified name, numbered if another in the request has the same.
    pub label: String,
    pub file: String,
    pub language: String,
    pub comment: String,
    /// With `parts`, only its beginning.
    pub source: String,
    /// Notes on each part of a function that is too long to show.
    pub parts: Vec<String>,
    pub preconditions: Vec<Statement>,
    pub postconditions: Vec<Statement>,
    /// Most useful first.
    pub facts: Vec<Fact>,
    pub unseen_calls: Vec<String>,
    pub call_sites: Vec<CallSite>,
    pub previous: Option<Content>,
    /// What running the code has refuted of that.
    pub counterexamples: Vec<Counterexample>,
    /// All that it has refuted of this code.
    #[serde(skip)]
    pub violations: Vec<Violation>,
    /// One line on it, for a client with no model.
    #[serde(skip)]
    pub gist: String,
}

impl Question {
    /// The question about `members` of a task, each with its key.
    pub fn gather(ledger: &Ledger, task: &Task, members: &[(usize, String)], project: Option<&str>) -> Result<Self> {
        let (store, plan) = (ledger.store, ledger.plan);
        let mut question = Self { project: project.map(Into::into), ..Self::default() };
        let mut shown: BTreeSet<_> = members.iter().map(|member| member.0).collect();
        for &(member, _) in members {
            let function = &plan.functions[member];
            let outside = function.callees.iter().map(|&callee| (callee, ledger.latest(callee)));
            let inside = function.peers.iter().map(|&peer| (peer, ledger.peer_record(task, peer)));
            for (callee, stamp) in outside.chain(inside).filter(|(callee, _)| shown.insert(*callee)) {
                let content = stamp.map(|stamp| content_of(store, &stamp)).transpose()?.unwrap_or_default();
                let [mut preconditions, mut postconditions] = stated_conditions(ledger, callee)?;
                let statement = |claim: Claim| Statement { text: claim.text, expr: claim.expr };
                preconditions.extend(content.preconditions.into_iter().map(statement));
                postconditions.extend(content.postconditions.into_iter().map(statement));
                // A caller may be at fault for a precondition, but it cannot rely on a postcondition that is false.
                let is_false = |it: &Statement| {
                    ledger
                        .violations(callee)
                        .iter()
                        .any(|seen| seen.kind == FactKind::Postcondition && it.expr.as_ref() == Some(&seen.expr))
                };
                postconditions.retain(|it| !is_false(it));
                let name = plan.name(callee).into();
                question.callees.push(Callee { name, summary: content.summary, preconditions, postconditions });
            }
        }
        members.iter().try_for_each(|(member, key)| question.add_subject(ledger, *member, key))?;
        Ok(question)
    }

    /// What a reply is an answer to, given the job. The exact prompt can differ when a run is resumed.
    pub fn identity(&self) -> String {
        let identity =
            |subject: &Subject| format!("{} {:?};", subject.label, subject.previous.as_ref().map(Content::revision));
        self.functions.iter().map(identity).collect()
    }

    fn add_subject(&mut self, ledger: &Ledger, member: usize, key: &str) -> Result<()> {
        let (store, place) = (ledger.store, &ledger.plan.functions[member].place);
        let detail = store.detail(place.function_id)?;
        let calls = store.built_calls(place.function_id)?;
        let called = |is_followed: bool| {
            let made = calls.iter().filter(|call| call.outcome != Outcome::NotCalled);
            let chosen = made.filter(|call| (call.outcome == Outcome::Followed) == is_followed);
            chosen.map(|call| call.callee_name.clone()).collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>()
        };

        let mut facts = detail.facts;
        facts.retain(|fact| !matches!(fact.kind, FactKind::Precondition | FactKind::Postcondition));
        // What the source shows anyway is the first to go when room is short.
        facts.sort_by_key(|fact| (fact.kind != FactKind::Effect, fact.kind == FactKind::Reads));
        let known = self.definitions.len();
        for definition in detail.context {
            if !self.definitions[..known].contains(&definition) {
                self.definitions.push(definition);
            }
        }
        let mut label = place.qualified_name.clone();
        if self.functions.iter().any(|other| other.label == label) {
            label = format!("{label} #{}", self.functions.len() + 1);
        }
        let call_site =
            |(caller, code): (_, String)| CallSite { caller, code: code.chars().take(CALL_SITE_CHARS).collect() };
        let [preconditions, postconditions] = stated_conditions(ledger, member)?;
        let (previous, violations) =
            (ledger.latest(member).map(|stamp| content_of(store, &stamp)).transpose()?, ledger.violations(member));
        let counterexample = |(claim, violation): (&Claim, &Violation)| Counterexample {
            expr: violation.expr.clone(),
            evidence: violation.evidence.to_string(),
            is_documented: claim.origin == Origin::Doc,
        };
        self.functions.push(Subject {
            place: place.clone(),
            label,
            file: place.file.clone(),
            gist: gist(&detail.comment, &called(true), key),
            language: detail.language,
            comment: detail.comment,
            source: detail.source,
            parts: Vec::new(),
            preconditions,
            postconditions,
            facts,
            unseen_calls: called(false),
            call_sites: store.call_sites(place.function_id, CALL_SITES)?.into_iter().map(call_site).collect(),
            counterexamples: previous.iter().flat_map(|it| it.violated(violations)).map(counterexample).collect(),
            violations: violations.into(),
            previous,
        });
        Ok(())
    }
}

/// A dry run has stamps of records that were never written, and needs only their length.
fn content_of(store: &Store, stamp: &Stamp) -> Result<Content> {
    match stamp.record_id {
        0 => Ok(Content { summary: "x".repeat(USUAL_RECORD_BYTES), ..Content::default() }),
        id => store.content(id),
    }
}

fn stated_conditions(ledger: &Ledger, function: usize) -> Result<[Vec<Statement>; 2]> {
    let mut lists = [Vec::new(), Vec::new()];
    for (kind, text, expr) in ledger.store.stated_conditions(ledger.plan.functions[function].place.function_id)? {
        lists[usize::from(kind == FactKind::Postcondition)].push(Statement { text, expr });
    }
    Ok(lists)
}

/// It ends with a piece of the key, so that a fake record changes when a real one might.
fn gist(comment: &str, callees: &[String], key: &str) -> String {
    let comment = comment.split_whitespace().collect::<Vec<_>>().join(" ");
    let sentence = first_sentence(&comment).trim_end_matches('.');
    let about = if sentence.is_empty() { String::new() } else { format!("{sentence}. ") };
    let calls = if callees.is_empty() { String::new() } else { format!("Calls {}. ", callees.join(", ")) };
    format!("{about}{calls}({})", &key[..8])
}

pub(super) fn first_sentence(text: &str) -> &str {
    text.find(". ").map_or(text, |end| &text[..=end])
}
