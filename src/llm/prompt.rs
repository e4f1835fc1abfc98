//! Makes a request of a question, with as much of it as the model's context has room for.

use serde::Serialize;
use serde_json::Value;

use super::fit::{self, Draft, Fit};
use super::sender::{Exchange, JobError};
use super::templates::Templates;
use super::{Request, Setting, estimate_tokens};
use crate::base::error::Result;

const TEMPERATURE: f64 = 0.2;
/// For the chat template's own tokens.
pub(crate) const MARGIN_TOKENS: u32 = 64;

/// The model's context, and how much of it each record may take.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Window {
    pub context_tokens: u32,
    pub reply_tokens: u32,
    /// What every prompt leaves free, where a model needs more than a record's room.
    pub reserved_tokens: u32,
    /// Whether neither the user nor the server has named the context, so that a reply may go past it.
    pub is_context_assumed: bool,
    /// Whether `reply_tokens` is the user's.
    pub is_reply_given: bool,
}

impl Window {
    pub fn reply_room(self, records: usize) -> u32 {
        self.reply_tokens.saturating_mul(records as u32).min(self.context_tokens / 3)
    }

    pub fn prompt_room(self, records: usize) -> u32 {
        self.context_tokens.saturating_sub(self.reply_room(records).max(self.reserved_tokens) + MARGIN_TOKENS)
    }

    /// Whether a request that was too long for `earlier` may do once it is fitted to this.
    pub fn is_smaller_than(self, earlier: Self) -> bool {
        self.context_tokens < earlier.context_tokens || self.prompt_room(1) < earlier.prompt_room(1)
    }

    /// A warning, if the context cannot hold the reply that the user asked for.
    pub fn shortfall(self) -> Option<String> {
        let Self { context_tokens, reply_tokens, .. } = self;
        if !self.is_reply_given
            || self.is_context_assumed
            || self.reply_room(1).max(self.reserved_tokens) >= reply_tokens
        {
            return None;
        }
        let (reply, context) = (Setting::ReplyTokens, Setting::ContextTokens);
        Some(format!(
            "{reply} {reply_tokens} is lowered to what a context of {context_tokens} leaves; pass a larger {context}"
        ))
    }

    pub fn request(self, system: String, user: String, schema: Value, topics: Vec<(String, String)>) -> Request {
        let (reply_tokens, context_tokens) = (self.reply_room(topics.len()), self.context_tokens);
        Request { system, user, schema, reply_tokens, context_tokens, temperature: TEMPERATURE, topics }
    }
}

/// A question, as the variables of its two templates.
pub(crate) trait Prompt: Draft + Serialize {
    const SYSTEM: &'static str;
    const USER: &'static str;

    /// The name of each thing that is asked about, with a line on it.
    fn topics(&self) -> Vec<(String, String)>;

    /// The JSON Schema of a reply that has this much room.
    fn schema(&self, reply_tokens: u32) -> Value;

    /// Says what was wrong with the last reply.
    fn set_complaints(&mut self, complaints: Vec<String>);

    /// What must be the same for an interrupted run's reply to answer this request.
    fn request_identity(&self, request: &Request) -> String {
        request.user.clone()
    }

    /// Makes the core smaller, with the model's help, when that alone does not fit.
    async fn condense(&mut self, _exchange: &Exchange<'_>, window: Window) -> Result<(), JobError> {
        Err(JobError::too_large_for(window))
    }

    /// The request for as much of the question as fits. `None` if its core does not.
    fn fit(&self, templates: &Templates, window: Window) -> Result<Option<Fitted<Self>>> {
        let (system, records) = (templates.render(Self::SYSTEM, self)?, self.topics().len());
        let room = window.prompt_room(records).saturating_sub(estimate_tokens(&system));
        let Fit::Within { draft: question, shed } = fit::fit(self, room, |it| user_tokens(it, templates))? else {
            return Ok(None);
        };
        let (user, schema) = (templates.render(Self::USER, &question)?, question.schema(window.reply_room(records)));
        Ok(Some(Fitted { request: window.request(system, user, schema, question.topics()), question, shed }))
    }
}

pub(crate) struct Fitted<P> {
    pub request: Request,
    /// What is left of the question.
    pub question: P,
    /// The sections that lost something.
    pub shed: Vec<String>,
}

impl<P: Prompt> Fitted<P> {
    /// The tokens of each section of the request. They add up to its prompt's.
    pub fn section_sizes(&self, templates: &Templates) -> Result<Vec<(&'static str, u32)>> {
        let mut sizes = fit::section_sizes(&self.question, "the source", |it| user_tokens(it, templates))?;
        sizes.push(("instructions", estimate_tokens(&self.request.system)));
        Ok(sizes)
    }
}

fn user_tokens<P: Prompt>(question: &P, templates: &Templates) -> Result<u32> {
    Ok(estimate_tokens(&templates.render(P::USER, question)?))
}
