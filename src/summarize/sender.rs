//! Sends the requests of a job and logs them, whatever they are about.

use std::cell::{Cell, RefCell};

use super::fit::Window;
use super::prompts::Prompts;
use crate::base::error::Error;
use crate::base::model::SymbolId;
use crate::base::record::digest;
use crate::llm::dispatch::{Attempt, Dispatcher, Lost};
use crate::llm::{Client, Request};
use crate::store::Store;
use crate::store::records::Provenance;

/// Below this the instructions leave no room for code.
pub(crate) const SMALLEST_CONTEXT: u32 = 1500;

/// What all the jobs of a run share.
pub(crate) struct Sender<'a> {
    pub store: &'a Store,
    pub client: &'a dyn Client,
    pub dispatcher: &'a Dispatcher<'a>,
    pub prompts: &'a Prompts,
    /// Shrinks when the server says that a prompt was too long.
    pub window: Cell<Window>,
}

/// Why a job has no result.
pub(crate) enum Setback {
    Lost(Lost),
    /// The model's replies failed the checks, or the question cannot be made to fit.
    Unusable(String),
    Error(Error),
}

impl Setback {
    pub fn too_large_for(window: Window) -> Self {
        let tokens = window.context_tokens;
        Self::Unusable(format!("it does not fit a context of {tokens} tokens; pass a larger --context-tokens"))
    }

    pub fn rejected_twice(complaints: &[String]) -> Self {
        Self::Unusable(format!("two replies failed the checks. {}", complaints.join(" ")))
    }

    /// Gives up the job's lease. Unless the run was only halted, the job has failed, and this gives the reason.
    pub fn end_job(self, store: &Store, job: &str) -> Result<Option<String>, Error> {
        match self {
            Self::Error(error) => Err(error),
            Self::Lost(Lost::Halted) => store.release_lease(job).map(|()| None),
            Self::Lost(Lost::TooLong(reason) | Lost::OutOfRetries(reason)) | Self::Unusable(reason) => {
                store.write(|| store.end_job(job, Some(&reason)))?;
                Ok(Some(reason))
            }
        }
    }
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl Sender<'_> {
    pub fn provenance(&self, job: &str, shed: Vec<String>) -> Provenance {
        Provenance {
            job: job.into(),
            provider: self.client.provider().into(),
            model: self.client.model().into(),
            prompts_hash: self.prompts.hash.clone(),
            shed,
        }
    }

    /// Sends nothing if an interrupted run got a reply to a request of the same `identity`.
    pub async fn send(
        &self,
        job: &str,
        subjects: &[SymbolId],
        request: &Request,
        purpose: &str,
        identity: &str,
    ) -> Result<String, Setback> {
        let Self { store, client, dispatcher, prompts, window } = self;
        let request_key = digest([client.provider(), client.model(), &prompts.hash, purpose, identity]);
        if let Some(reply) = store.unused_reply(job, &request_key)? {
            return Ok(reply);
        }
        let log_error = RefCell::new(None);
        let log = |attempt: Attempt| {
            let logged = attempt.logged(purpose, *client, request);
            if let Err(error) = store.log_request(job, subjects, &request_key, &logged) {
                log_error.replace(Some(error));
            }
        };
        let outcome = dispatcher.send(request.clone(), &log).await;
        if let Some(error) = log_error.take() {
            return Err(error.into());
        }
        if let Err(Lost::TooLong(_)) = outcome {
            let refused = request.prompt_tokens().saturating_add(request.reply_tokens);
            let smaller = (refused / 4 * 3).max(SMALLEST_CONTEXT);
            window.update(|window| Window { context_tokens: window.context_tokens.min(smaller), ..window });
        }
        outcome.map_err(Setback::Lost)
    }
}
