//! Gathers all that a model is told for one request. The fields are the variables of `summary.jinja`.

use std::collections::BTreeSet;

use serde::Serialize;

use super::feedback;
use super::ledger::Ledger;
use super::material::{CallSite, Material, Statement};
use super::plan::Task;
use crate::base::error::Result;
use crate::base::model::{Definition, Fact, FactKind, Place};
use crate::base::record::{Claim, Content, Stamp, Violation};
use crate::store::Store;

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
    pub discrepancies: Vec<String>,
}

#[derive(Clone, Serialize)]
pub(super) struct Subject {
    #[serde(skip)]
    pub place: Place,
    /// Its qualified name, numbered if another in the request has the same.
    pub label: String,
    pub file: String,
    pub language: String,
    /// The names of its parameters, in C and C++.
    #[serde(skip)]
    pub parameters: Vec<String>,
    /// Whether it is asked for `arguments`.
    pub takes_pointers: bool,
    pub comment: String,
    /// With `parts`, only its beginning.
    pub source: String,
    /// Notes on each part of a function that is too long to show.
    pub parts: Vec<String>,
    pub preconditions: Vec<Statement>,
    pub postconditions: Vec<Statement>,
    /// Its effects. The other facts only restate the source.
    pub facts: Vec<Fact>,
    pub unseen_calls: Vec<String>,
    pub call_sites: Vec<CallSite>,
    pub previous: Option<Content>,
    /// How its slice differs from the one that that was written from.
    pub diff: Option<String>,
    /// What running the code has shown, for the model to answer.
    pub feedback: Vec<feedback::Item>,
    /// Those of the previous record, which stay here if that is shed.
    #[serde(skip)]
    pub known_preconditions: Vec<Claim>,
    /// All that it has refuted of this code.
    #[serde(skip)]
    pub violations: Vec<Violation>,
    /// One line on it, for a client with no model.
    #[serde(skip)]
    pub gist: String,
}

impl Callee {
    fn of(ledger: &Ledger, function: usize, record: Option<Stamp>) -> Result<Self> {
        let content = record.map(|stamp| content_of(ledger.store, &stamp)).transpose()?.unwrap_or_default();
        let [mut preconditions, mut postconditions] = ledger.plan.stated(ledger.store, function)?;
        let statement = |claim: Claim| Statement { text: claim.text, expr: claim.expr };
        preconditions.extend(content.preconditions.into_iter().map(statement));
        postconditions.extend(content.postconditions.into_iter().map(statement));
        // A caller may be at fault for a precondition, but it cannot rely on a postcondition that is false.
        for violation in ledger.violations(function)?.iter().filter(|it| it.kind == FactKind::Postcondition) {
            postconditions.retain(|it| it.expr.as_ref() != Some(&violation.expr));
        }
        let Content { summary, discrepancies, .. } = content;
        Ok(Self { name: ledger.plan.name(function).into(), summary, preconditions, postconditions, discrepancies })
    }
}

impl Question {
    /// The question about `members` of a task, each with its key.
    pub fn gather(ledger: &Ledger, task: &Task, members: &[(usize, String)], project: Option<&str>) -> Result<Self> {
        let plan = ledger.plan;
        let mut question = Self { project: project.map(Into::into), ..Self::default() };
        let mut shown: BTreeSet<_> = members.iter().map(|member| member.0).collect();
        for &(member, _) in members {
            let function = &plan.functions[member];
            let outside = function.callees.iter().map(|&callee| (callee, ledger.latest(callee)));
            let inside = function.peers.iter().map(|&peer| (peer, ledger.peer_record(task, peer)));
            for (callee, stamp) in outside.chain(inside).filter(|(callee, _)| shown.insert(*callee)) {
                question.callees.push(Callee::of(ledger, callee, stamp)?);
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
        let Material { detail, stated, followed, unfollowed, call_sites, diff } =
            ledger.plan.material(store, member)?.into_owned();
        let mut facts = detail.facts;
        facts.retain(|fact| fact.kind == FactKind::Effect);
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
        let ([preconditions, postconditions], last) = (stated, ledger.latest(member));
        let previous = last.as_ref().map(|stamp| content_of(store, stamp)).transpose()?;
        let diff = diff.filter(|(record_id, _)| last.is_some_and(|last| last.record_id == *record_id));
        let params = if matches!(detail.language.as_str(), "c" | "cpp") { &detail.signature.params[..] } else { &[] };
        self.functions.push(Subject {
            parameters: params.iter().filter_map(|param| param.name.clone()).collect(),
            takes_pointers: params.iter().flat_map(|param| &param.type_name).any(|it| it.contains(['*', '['])),
            place: place.clone(),
            label,
            file: place.file.clone(),
            gist: gist(&detail.comment, &followed, key),
            language: detail.language,
            comment: detail.comment,
            source: detail.source,
            parts: Vec::new(),
            preconditions,
            postconditions,
            facts,
            unseen_calls: unfollowed,
            call_sites,
            diff: diff.map(|(_, text)| text).filter(|text| !text.is_empty()),
            feedback: feedback::gather(ledger, member, previous.as_ref())?,
            known_preconditions: previous.as_ref().map(|it| it.preconditions.clone()).unwrap_or_default(),
            violations: ledger.violations(member)?,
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
