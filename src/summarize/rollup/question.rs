//! What a model is asked about a node, cut to fit its context, and the check of its reply.

use serde::Serialize;
use serde_json::Value;

use super::ledger::Ledger;
use crate::base::error::Result;
use crate::base::record::{Content, RollupKind, Stamp};
use crate::llm::dispatch::{Found, find_json};
use crate::llm::fit::{Cut, Draft, first_cut, halve};
use crate::llm::{prompt::Prompt, templates};
use crate::summarize::reply::{self, Complaint};

const NAMES_IN_GIST: usize = 6;

/// The variables of `rollup.jinja`.
#[derive(Clone, Serialize)]
pub(in crate::summarize) struct Question {
    project: Option<String>,
    kind: RollupKind,
    name: String,
    file: Option<String>,
    is_part: bool,
    source: String,
    /// The members that have a summary.
    members: Vec<Entry>,
    /// Those that are known only by name.
    declarations: Vec<Entry>,
    previous: Option<String>,
    complaints: Vec<String>,
    #[serde(skip)]
    label: String,
}

#[derive(Clone, Serialize)]
struct Entry {
    kind: String,
    name: String,
    summary: String,
}

const LEAST_USEFUL_FIRST: &[Cut<Question>] = &[
    ("the source", |question| shorten(&mut question.source, 4000)),
    ("members' summaries", |question| shorten_summaries(question, 300)),
    ("declarations", |question| question.declarations.len() > 16 && halve(&mut question.declarations)),
    ("the project's description", |question| question.project.take().is_some()),
    ("the source", |question| shorten(&mut question.source, 600)),
    ("the previous record", |question| question.previous.take().is_some()),
    ("members' summaries", |question| shorten_summaries(question, 60)),
    ("declarations", |question| halve(&mut question.declarations)),
    ("members", |question| halve(&mut question.members)),
    ("complaints", |question| halve(&mut question.complaints)),
];

/// Takes a quarter off a text of more than `bytes`.
fn shorten(text: &mut String, bytes: usize) -> bool {
    let is_long = text.len() > bytes;
    text.truncate(text.floor_char_boundary(bytes.max(text.len() / 4 * 3)));
    is_long
}

fn shorten_summaries(question: &mut Question, bytes: usize) -> bool {
    question.members.iter_mut().map(|member| shorten(&mut member.summary, bytes)).filter(|&did| did).count() > 0
}

impl Draft for Question {
    fn shed(&mut self) -> Option<&'static str> {
        first_cut(self, LEAST_USEFUL_FIRST)
    }
}

impl Prompt for Question {
    const SYSTEM: &'static str = templates::ROLLUP_SYSTEM;
    const USER: &'static str = templates::ROLLUP;

    fn topics(&self) -> Vec<(String, String)> {
        vec![(self.label.clone(), self.gist())]
    }

    fn schema(&self, reply_tokens: u32) -> Value {
        reply::rollup_schema(reply_tokens, self.previous.is_some())
    }

    fn set_complaints(&mut self, complaints: Vec<String>) {
        self.complaints = complaints;
    }
}

impl Question {
    pub fn gather(ledger: &Ledger, position: usize, project: Option<&str>) -> Result<Self> {
        let node = &ledger.nodes[position];
        // A forecast's records are not stored.
        let summary = |stamp: Option<Stamp>| {
            let stored = stamp.filter(|stamp| stamp.record_id != 0);
            stored.map(|stamp| ledger.store.content(stamp.record_id).map(|content| content.summary)).transpose()
        };
        let (mut members, mut declarations) = (Vec::new(), Vec::new());
        for member in &node.members {
            let list = if member.described_by.is_some() { &mut members } else { &mut declarations };
            let summary = summary(ledger.record_of(member))?.unwrap_or_default();
            list.push(Entry { kind: member.kind.clone(), name: member.name.clone(), summary });
        }
        Ok(Self {
            project: project.map(Into::into),
            kind: node.head.kind,
            name: node.head.name.clone(),
            file: node.head.file.clone(),
            is_part: node.head.part_of.is_some(),
            source: node.excerpt.clone(),
            members,
            declarations,
            previous: summary(ledger.latest(position))?,
            complaints: Vec::new(),
            label: node.label(),
        })
    }

    /// How many members' summaries a forecast lacks.
    pub fn unwritten(&self) -> u32 {
        self.members.iter().filter(|member| member.summary.is_empty()).count() as u32
    }

    /// What the fake client makes its summary of.
    fn gist(&self) -> String {
        let entries = self.members.iter().chain(&self.declarations);
        let names: Vec<_> = entries.map(|entry| entry.name.as_str()).filter(|name| !name.is_empty()).collect();
        match names.len() {
            0 if self.members.is_empty() => "Defines nothing.".into(),
            0 => format!("Summarized in {} parts.", self.members.len()),
            1..=NAMES_IN_GIST => format!("Holds {}.", names.join(", ")),
            count => format!("Holds {} and {} more.", names[..NAMES_IN_GIST].join(", "), count - NAMES_IN_GIST),
        }
    }

    pub fn check(&self, reply: &str) -> Result<Content, Complaint> {
        let Found::Object(json) = find_json(reply) else { return Err(Complaint::not_json(reply)) };
        let written = json["summary"].as_str().map(str::trim).filter(|summary| !summary.is_empty());
        let (confirms, function) = (json[reply::CONFIRMS] == Value::Bool(true), self.label.clone());
        match self.previous.as_deref().filter(|_| confirms).or(written) {
            Some(summary) => Ok(Content { summary: summary.into(), ..Content::default() }),
            None if confirms => Err(Complaint::NothingToConfirm { function }),
            None => Err(Complaint::EmptySummary { function }),
        }
    }
}
