//! A function's question as a prompt: what is shed first, and how a function that is too long is read in parts.

use serde::Serialize;
use serde_json::Value;

use super::question::{Callee, Question, Subject, first_sentence};
use super::reply;
use crate::base::error::Result;
use crate::llm::fit::{Cut, Draft, first_cut, halve};
use crate::llm::prompt::{Prompt, Window};
use crate::llm::sender::{Exchange, JobError};
use crate::llm::templates::{self, Templates};
use crate::llm::{Request, estimate_tokens};

/// How much of an oversized function's source is shown with the notes on its parts.
const HEAD_BYTES: usize = 400;

const LEAST_USEFUL_FIRST: &[Cut<Question>] = &[
    ("call sites", |question| each_subject(question, |subject| halve(&mut subject.call_sites))),
    ("types, constants and macros", |question| question.definitions.len() > 4 && halve(&mut question.definitions)),
    ("callees' conditions", |question| {
        each_callee(question, |callee| {
            halve(&mut callee.preconditions) | halve(&mut callee.postconditions) | halve(&mut callee.discrepancies)
        })
    }),
    ("the project's description", |question| question.project.take().is_some()),
    ("callees' summaries", |question| {
        each_callee(question, |callee| {
            let (before, after) = (callee.summary.len(), first_sentence(&callee.summary).len());
            callee.summary.truncate(after);
            after < before
        })
    }),
    ("types, constants and macros", |question| halve(&mut question.definitions)),
    ("the previous record", |question| {
        each_subject(question, |subject| subject.previous.take().is_some() | subject.diff.take().is_some())
    }),
    ("facts", |question| {
        each_subject(question, |subject| halve(&mut subject.facts) | halve(&mut subject.unseen_calls))
    }),
    ("callees", |question| halve(&mut question.callees)),
    ("known conditions", |question| {
        each_subject(question, |subject| halve(&mut subject.preconditions) | halve(&mut subject.postconditions))
    }),
    ("the comment", |question| {
        each_subject(question, |subject| {
            let had_any = !subject.comment.is_empty();
            subject.comment.truncate(subject.comment.floor_char_boundary(subject.comment.len() / 2));
            had_any
        })
    }),
    ("what running the code showed", |question| {
        each_subject(question, |subject| {
            let longest = subject.feedback.iter_mut().map(|item| &mut item.detail).max_by_key(|detail| detail.len());
            let Some(detail) = longest.filter(|detail| !detail.is_empty()) else { return false };
            detail.truncate(detail.floor_char_boundary(detail.len() / 2));
            true
        })
    }),
    ("complaints", |question| halve(&mut question.complaints)),
];

fn each_subject(question: &mut Question, shed: impl Fn(&mut Subject) -> bool) -> bool {
    question.functions.iter_mut().map(shed).filter(|&did| did).count() > 0
}

fn each_callee(question: &mut Question, shed: impl Fn(&mut Callee) -> bool) -> bool {
    question.callees.iter_mut().map(shed).filter(|&did| did).count() > 0
}

impl Draft for Question {
    fn shed(&mut self) -> Option<&'static str> {
        first_cut(self, LEAST_USEFUL_FIRST)
    }
}

impl Prompt for Question {
    const SYSTEM: &'static str = templates::SYSTEM;
    const USER: &'static str = templates::SUMMARY;

    fn topics(&self) -> Vec<(String, String)> {
        self.functions.iter().map(|subject| (subject.label.clone(), subject.gist.clone())).collect()
    }

    fn schema(&self, reply_tokens: u32) -> Value {
        reply::schema(self, reply_tokens)
    }

    fn set_complaints(&mut self, complaints: Vec<String>) {
        self.complaints = complaints;
    }

    fn request_identity(&self, _: &Request) -> String {
        self.identity()
    }

    /// Puts notes on its parts in the place of the function's source, or shorter notes in the place of those.
    async fn condense(&mut self, exchange: &Exchange<'_>, window: Window) -> Result<(), JobError> {
        if self.functions.len() > 1 {
            return Err(JobError::too_large_for(window));
        }
        let requests = part_requests(exchange.sender.templates, self, window)?;
        let subject = &mut self.functions[0];
        let is_no_shorter = !subject.parts.is_empty() && requests.len() >= subject.parts.len();
        if requests.is_empty() || is_no_shorter {
            return Err(JobError::too_large_for(window));
        }
        let mut notes = Vec::new();
        for request in &requests {
            notes.push(reply::part_note(&exchange.send(request, "part", &request.user).await?));
        }
        subject.source = split(&subject.source, HEAD_BYTES).first().copied().unwrap_or_default().to_owned();
        subject.parts = notes;
        Ok(())
    }
}

/// The variables of `part.jinja`.
#[derive(Serialize)]
struct Part<'a> {
    name: &'a str,
    number: usize,
    count: usize,
    text: &'a str,
    is_notes: bool,
    callees: Vec<&'a Callee>,
}

/// A request for each part of the one function in `question`: parts of its source, or of its notes once it has some.
pub(super) fn part_requests(templates: &Templates, question: &Question, window: Window) -> Result<Vec<Request>> {
    let subject = &question.functions[0];
    let system = templates.render(templates::PART_SYSTEM, question)?;
    let room = window.prompt_room(1).saturating_sub(estimate_tokens(&system));
    let is_notes = !subject.parts.is_empty();
    let whole = if is_notes { subject.parts.join("\n") } else { subject.source.clone() };
    // At three bytes a token, this leaves a third of the room for the callees and the template.
    let pieces = split(&whole, room as usize * 2);
    let request = |(index, text): (usize, &&str)| {
        let is_called = |callee: &&Callee| text.contains(crate::base::selector::last_name(&callee.name));
        let callees = question.callees.iter().filter(|callee| !callee.summary.is_empty()).filter(is_called).collect();
        let mut part = Part { name: &subject.label, number: index + 1, count: pieces.len(), text, is_notes, callees };
        let mut user = templates.render(templates::PART, &part)?;
        while estimate_tokens(&user) > room && halve(&mut part.callees) {
            user = templates.render(templates::PART, &part)?;
        }
        let topic = (subject.label.clone(), format!("part {}", part.number));
        Ok(window.request(system.clone(), user, reply::part_schema(window.reply_room(1)), vec![topic]))
    };
    pieces.iter().enumerate().map(request).collect()
}

/// Pieces of at most `bytes`, which end at the end of a line where they can.
fn split(mut text: &str, bytes: usize) -> Vec<&str> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let most = text.floor_char_boundary(bytes.max(4));
        let line_end = text[..most].rfind('\n').filter(|_| most < text.len());
        let (piece, rest) = text.split_at(line_end.map_or(most, |end| end + 1));
        pieces.push(piece);
        text = rest;
    }
    pieces
}
