//! A question as a request that fits the model's context, and the check of the reply.

use serde::{Deserialize, Serialize};

use super::question::{Candidate, Question};
use super::{candidates::Clue, site::Site};
use crate::base::model::Signature;
use crate::llm::dispatch::{Found, find_json};
use crate::llm::fit::{Cut, Draft, first_cut};
use crate::llm::{prompt::Prompt, templates};
use crate::store::hints::Answer;
use crate::summarize::reply::{self, Complaint};

const ABOUT_BYTES: usize = 300;
/// The source before the call is cut to this before any candidate goes.
const FEW_LINES: usize = 8;
/// What a reply is taken to spend, in a dry run.
pub(crate) const USUAL_REPLY_TOKENS: u32 = 80;
/// Of the names that a reply made up, how many are quoted back, and how much of each.
const MOST_QUOTED: (usize, usize) = (5, 100);

/// The variables of `hint.jinja`.
#[derive(Clone, Serialize)]
pub(crate) struct HintPrompt<'a> {
    project: Option<&'a str>,
    kind: &'a str,
    file: &'a str,
    expression: &'a str,
    note: &'a str,
    caller_kind: &'a str,
    caller: &'a str,
    source: Site,
    candidates: Vec<Entry<'a>>,
    total_candidates: usize,
    complaints: Vec<String>,
}

#[derive(Clone, Serialize)]
struct Entry<'a> {
    /// What a reply calls it.
    label: String,
    signature: &'a Signature,
    file: &'a str,
    clue: &'a Clue,
    about: &'a str,
    #[serde(skip)]
    identity: &'a str,
}

#[derive(Deserialize)]
struct Written {
    targets: Vec<String>,
}

impl<'a> HintPrompt<'a> {
    pub fn new(question: &'a Question, project: Option<&'a str>) -> Self {
        let Question { hint, owner, candidates, .. } = question;
        let entries = candidates.iter().enumerate().map(|(at, candidate)| {
            let name = &candidate.place.qualified_name;
            let is_namesake = |other: &&Candidate| other.place.qualified_name == *name;
            let label = match candidates.iter().filter(is_namesake).count() {
                1 => name.clone(),
                _ => format!("{name}#{}", candidates[..=at].iter().filter(is_namesake).count()),
            };
            let (signature, file, clue) = (&candidate.signature, &candidate.place.file, &candidate.clue);
            let about = &candidate.about[..candidate.about.floor_char_boundary(ABOUT_BYTES)];
            Entry { label, signature, file, clue, about, identity: &candidate.identity }
        });
        Self {
            project,
            kind: &hint.kind,
            file: &hint.file,
            expression: &hint.expression,
            // The list that may follow is among the candidates, under the labels that a reply must use.
            note: hint.note.split("candidates:").next().unwrap_or_default().trim_end_matches([' ', ';']),
            caller_kind: &owner.kind,
            caller: &owner.qualified_name,
            source: question.site.clone(),
            candidates: entries.collect(),
            total_candidates: question.total_candidates,
            complaints: Vec::new(),
        }
    }

    pub(super) fn check(&self, reply: &str) -> Result<Answer, Complaint> {
        let Found::Object(json) = find_json(reply) else { return Err(Complaint::NoTargets) };
        let written = Written::deserialize(&json).map_err(|_| Complaint::NoTargets)?;
        let (mut chosen, mut unknown) = (Vec::new(), Vec::new());
        for name in written.targets.iter().map(|name| name.trim().trim_matches('`')) {
            match self.candidates.iter().find(|entry| entry.label == name) {
                Some(entry) => chosen.push(entry.identity.to_owned()),
                None => unknown.push(name[..name.floor_char_boundary(MOST_QUOTED.1)].to_owned()),
            }
        }
        if !unknown.is_empty() {
            unknown.truncate(MOST_QUOTED.0);
            return Err(Complaint::NoCandidate { names: unknown });
        }
        let reason = json["reason"].as_str().unwrap_or_default().trim().into();
        Ok(Answer { chosen, shown: self.candidates.len(), reason })
    }
}

impl Draft for HintPrompt<'_> {
    fn shed(&mut self) -> Option<&'static str> {
        let least_useful_first: [Cut<Self>; 5] = [
            ("notes on candidates", |it| {
                let last_noted = it.candidates.iter_mut().rfind(|entry| !entry.about.is_empty());
                last_noted.map(|entry| std::mem::take(&mut entry.about)).is_some()
            }),
            ("the project's description", |it| it.project.take().is_some()),
            ("the source", |it| it.source.before.len() > FEW_LINES && it.source.narrow()),
            ("candidates", |it| it.candidates.len() > 1 && it.candidates.pop().is_some()),
            ("the source", |it| it.source.narrow()),
        ];
        first_cut(self, &least_useful_first)
    }
}

impl Prompt for HintPrompt<'_> {
    const SYSTEM: &'static str = templates::HINT_SYSTEM;
    const USER: &'static str = templates::HINT;

    fn topics(&self) -> Vec<(String, String)> {
        vec![(self.caller.into(), self.expression.into())]
    }

    fn schema(&self, reply_tokens: u32) -> serde_json::Value {
        let labels: Vec<_> = self.candidates.iter().map(|entry| entry.label.as_str()).collect();
        reply::choice_schema(reply_tokens, &labels)
    }

    fn set_complaints(&mut self, complaints: Vec<String>) {
        self.complaints = complaints;
    }
}
