//! Makes a question fit the model's context, by shedding the least useful part of it first.

use serde::Serialize;

use super::prompts::{self, Prompts};
use super::question::{Callee, Question, Subject, first_sentence};
use super::reply;
use crate::base::error::Result;
use crate::llm::{Request, estimate_tokens};

const TEMPERATURE: f64 = 0.2;
/// For the chat template's own tokens.
const MARGIN_TOKENS: u32 = 64;

/// The model's context, and how much of it each record may take.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Window {
    pub context_tokens: u32,
    pub reply_tokens: u32,
}

impl Window {
    pub fn reply_room(self, records: usize) -> u32 {
        self.reply_tokens.saturating_mul(records as u32).min(self.context_tokens / 3)
    }

    pub fn prompt_room(self, records: usize) -> u32 {
        (self.context_tokens - self.reply_room(records)).saturating_sub(MARGIN_TOKENS)
    }

    pub fn request(
        self,
        system: String,
        user: String,
        schema: serde_json::Value,
        topics: Vec<(String, String)>,
    ) -> Request {
        let (reply_tokens, context_tokens) = (self.reply_room(topics.len()), self.context_tokens);
        Request { system, user, schema, reply_tokens, context_tokens, temperature: TEMPERATURE, topics }
    }
}

pub(super) struct Fitted {
    pub request: Request,
    /// What is left of the question.
    pub question: Question,
    pub shed: Vec<String>,
}

/// Sheds a little, and says whether there was anything left to shed.
type Shedder = fn(&mut Question) -> bool;

const LEAST_USEFUL_FIRST: &[(&str, Shedder)] = &[
    ("call sites", |question| each_subject(question, |subject| halve(&mut subject.call_sites))),
    ("types, constants and macros", |question| question.definitions.len() > 4 && halve(&mut question.definitions)),
    ("facts", |question| each_subject(question, |subject| subject.facts.len() > 8 && halve(&mut subject.facts))),
    ("callees' conditions", |question| {
        each_callee(question, |callee| halve(&mut callee.preconditions) | halve(&mut callee.postconditions))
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
    ("the previous record", |question| each_subject(question, |subject| subject.previous.take().is_some())),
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
    ("complaints", |question| halve(&mut question.complaints)),
];

pub(super) fn halve<T>(list: &mut Vec<T>) -> bool {
    let had_any = !list.is_empty();
    list.truncate(list.len() / 2);
    had_any
}

fn each_subject(question: &mut Question, shed: impl Fn(&mut Subject) -> bool) -> bool {
    question.functions.iter_mut().map(shed).filter(|&did| did).count() > 0
}

fn each_callee(question: &mut Question, shed: impl Fn(&mut Callee) -> bool) -> bool {
    question.callees.iter_mut().map(shed).filter(|&did| did).count() > 0
}

/// The request for as much of the question as fits. None if its source alone does not.
pub(super) fn fit(prompts: &Prompts, question: &Question, window: Window) -> Result<Option<Fitted>> {
    let mut question = question.clone();
    let system = prompts.render(prompts::SYSTEM, &question)?;
    let room = window.prompt_room(question.functions.len()).saturating_sub(estimate_tokens(&system));
    let mut shed: Vec<String> = Vec::new();
    loop {
        let user = prompts.render(prompts::SUMMARY, &question)?;
        if estimate_tokens(&user) <= room {
            let topics = question.functions.iter().map(|subject| (subject.label.clone(), subject.gist.clone()));
            let schema = reply::schema(&question, window.reply_room(question.functions.len()));
            let request = window.request(system, user, schema, topics.collect());
            return Ok(Some(Fitted { request, question, shed }));
        }
        let Some((what, _)) = LEAST_USEFUL_FIRST.iter().find(|(_, shed)| shed(&mut question)) else { return Ok(None) };
        if !shed.iter().any(|known| known == what) {
            shed.push((*what).into());
        }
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
pub(super) fn part_requests(prompts: &Prompts, question: &Question, window: Window) -> Result<Vec<Request>> {
    let subject = &question.functions[0];
    let system = prompts.render(prompts::PART_SYSTEM, question)?;
    let room = window.prompt_room(1).saturating_sub(estimate_tokens(&system));
    let is_notes = !subject.parts.is_empty();
    let whole = if is_notes { subject.parts.join("\n") } else { subject.source.clone() };
    // At three bytes a token, this leaves a third of the room for the callees and the template.
    let pieces = split(&whole, room as usize * 2);
    let request = |(index, text): (usize, &&str)| {
        let is_called = |callee: &&Callee| text.contains(crate::base::selector::last_name(&callee.name));
        let callees = question.callees.iter().filter(|callee| !callee.summary.is_empty()).filter(is_called).collect();
        let mut part = Part { name: &subject.label, number: index + 1, count: pieces.len(), text, is_notes, callees };
        let mut user = prompts.render(prompts::PART, &part)?;
        while estimate_tokens(&user) > room && halve(&mut part.callees) {
            user = prompts.render(prompts::PART, &part)?;
        }
        let topic = (subject.label.clone(), format!("part {}", part.number));
        Ok(window.request(system.clone(), user, reply::part_schema(window.reply_room(1)), vec![topic]))
    };
    pieces.iter().enumerate().map(request).collect()
}

/// Pieces of at most `bytes`, which end at the end of a line where they can.
pub(super) fn split(mut text: &str, bytes: usize) -> Vec<&str> {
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
