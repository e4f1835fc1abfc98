//! Gets a job its answer: fits the question, sends and logs it, checks the reply, and tries once more with the complaints.

use std::cell::RefCell;

use serde::Serialize;

use super::chat::Attempt;
use super::dispatch::{Dispatcher, Limits, RequestError};
use super::json::{self, Found};
use super::prompt::{Fitted, Prompt, Window};
use super::refusal::excerpt;
use super::room::Room;
use super::templates::Templates;
use super::{Client, Request, Setting};
use crate::base::error::Error;
use crate::base::model::SymbolId;
use crate::base::record::digest;
use crate::store::Store;
use crate::store::records::Provenance;

/// What all the jobs of a run share.
pub(crate) struct Sender<'a> {
    pub store: &'a Store,
    pub templates: &'a Templates,
    pub dispatcher: Dispatcher<'a>,
    pub room: Room,
    client: &'a dyn Client,
}

impl<'a> Sender<'a> {
    pub fn new(
        store: &'a Store,
        client: &'a dyn Client,
        templates: &'a Templates,
        limits: &Limits,
        window: Window,
    ) -> Self {
        Self { store, templates, dispatcher: Dispatcher::new(client, limits), client, room: Room::new(window) }
    }
}

/// Why a job has no answer.
pub(crate) enum JobError {
    Request(RequestError),
    /// The model's replies failed the checks, or the question cannot be made to fit.
    Unusable(String),
    /// Ends the whole run.
    Internal(Error),
}

impl JobError {
    pub fn too_large_for(window: Window) -> Self {
        let (tokens, setting) = (window.context_tokens, Setting::ContextTokens);
        Self::Unusable(format!("it does not fit a context of {tokens} tokens; pass a larger {setting}"))
    }
}

impl From<Error> for JobError {
    fn from(error: Error) -> Self {
        Self::Internal(error)
    }
}

/// What the checks made of a reply. It may be usable in spite of some complaints.
pub(crate) struct Checked<A, C> {
    pub answer: Option<A>,
    /// The variables of `complaint.jinja`.
    pub complaints: Vec<C>,
}

impl<A, C> From<Result<A, C>> for Checked<A, C> {
    fn from(result: Result<A, C>) -> Self {
        match result {
            Ok(answer) => Self { answer: Some(answer), complaints: Vec::new() },
            Err(complaint) => Self { answer: None, complaints: vec![complaint] },
        }
    }
}

/// The requests about some subjects of one job.
pub(crate) struct Exchange<'a> {
    pub sender: &'a Sender<'a>,
    pub job: &'a str,
    /// What the log files the requests under.
    pub subjects: Vec<SymbolId>,
}

impl Exchange<'_> {
    /// Asks, and if `check` complains asks once more. The last usable reply is the answer.
    pub async fn ask<P: Prompt, A, C: Serialize>(
        &self,
        question: &mut P,
        purpose: &str,
        check: impl Fn(&P, &str) -> Checked<A, C>,
    ) -> Result<(A, Provenance), JobError> {
        let (mut best, mut complaints) = (None, Vec::new());
        for purpose in [purpose, "retry"] {
            let (fitted, reply) = match self.fit_and_send(question, purpose).await {
                Ok(sent) => sent,
                Err(error @ (JobError::Internal(_) | JobError::Request(RequestError::Halted))) => return Err(error),
                Err(error) => return best.ok_or(error),
            };
            let checked = check(&fitted.question, &reply);
            if let Some(answer) = checked.answer {
                best = Some((answer, self.provenance(fitted.shed)));
            }
            if checked.complaints.is_empty() {
                break;
            }
            complaints = self.sender.templates.word_complaints(&checked.complaints)?;
            question.set_complaints(complaints.clone());
            // Prose in the place of JSON is how many models decline.
            if json::find(&reply) == Found::Malformed {
                complaints.push(format!("The last said: {}", excerpt(&reply)));
            }
        }
        best.ok_or_else(|| JobError::Unusable(format!("two replies failed the checks. {}", complaints.join(" "))))
    }

    /// Each turn of the loop ends it, or shrinks the window or the question.
    async fn fit_and_send<P: Prompt>(&self, question: &mut P, purpose: &str) -> Result<(Fitted<P>, String), JobError> {
        loop {
            let window = self.sender.room.window();
            let outcome = match question.fit(self.sender.templates, window)? {
                None => question.condense(self, window).await,
                Some(fitted) => {
                    let identity = fitted.question.request_identity(&fitted.request);
                    match self.send(&fitted.request, purpose, &identity).await {
                        Ok(reply) => return Ok((fitted, reply)),
                        Err(error) => Err(error),
                    }
                }
            };
            let has_shrunk = self.sender.room.window().is_smaller_than(window);
            match outcome {
                Err(JobError::Request(RequestError::TooLong(_))) if has_shrunk => {}
                outcome => outcome?,
            }
        }
    }

    /// Gives the reply without its reasoning. Sends nothing if an interrupted run got a reply to a request of the same `identity`.
    pub async fn send(&self, request: &Request, purpose: &str, identity: &str) -> Result<String, JobError> {
        let Sender { store, client, dispatcher, templates, room } = self.sender;
        let request_key = digest([client.provider(), client.model(), &templates.hash, purpose, identity]);
        if let Some(reply) = store.unused_reply(self.job, &request_key)? {
            return Ok(json::answer(&reply).into());
        }
        let log_error = RefCell::new(None);
        let log = |attempt: Attempt| {
            let logged = attempt.logged(purpose, *client, request);
            if let Err(error) = store.log_request(self.job, &self.subjects, &request_key, &logged) {
                log_error.replace(Some(error));
            }
        };
        let outcome = dispatcher.send(request, room, &log).await;
        if let Some(error) = log_error.take() {
            return Err(error.into());
        }
        outcome.map(|reply| json::answer(&reply).into()).map_err(JobError::Request)
    }

    fn provenance(&self, shed: Vec<String>) -> Provenance {
        let Sender { client, templates, .. } = self.sender;
        let (provider, model) = (client.provider().into(), client.model().into());
        Provenance { job: self.job.into(), provider, model, prompts_hash: templates.hash.clone(), shed }
    }
}
