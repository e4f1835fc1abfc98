//! One run over some questions: each is leased, asked and committed.

use std::cell::RefCell;
use std::path::Path;

use foldhash::HashMap;

use super::prompt::Prompt;
use super::question::Question;
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::llm::dispatch::{Halt, Lost};
use crate::store::Store;
use crate::store::hints::Answer;
use crate::summarize::lease::Holder;
use crate::summarize::run::LEASE_POLL;
use crate::summarize::sender::{Sender, Setback};
use crate::summarize::{reply, scheduler};

/// Which stored answers will do.
#[derive(Clone, Copy)]
pub(crate) struct Policy {
    /// A fake answer serves only a fake run.
    pub is_fake: bool,
    /// The answers up to this id are asked for again.
    pub redo_through: i64,
}

impl Policy {
    pub fn answer(self, store: &Store, key: &str) -> Result<Option<Answer>> {
        store.answer(key, self.is_fake, self.redo_through)
    }
}

pub(crate) struct Run<'a> {
    pub sender: &'a Sender<'a>,
    pub policy: Policy,
    /// The project's description.
    pub project: Option<&'a str>,
    pub progress: &'a dyn Progress,
}

impl Run<'_> {
    /// Asks the questions, which have distinct keys. Gives the reason for each key that failed.
    pub async fn ask_all(&self, questions: &[&Question], database: &Path) -> Result<HashMap<String, String>> {
        let (holder, dispatcher) = (Holder::register(self.sender.store, database)?, self.sender.dispatcher);
        let failures = RefCell::new(Ok(HashMap::default()));
        let work = async |at: usize| {
            let (outcome, key) = (self.work(questions[at], &holder).await, &questions[at].key);
            match (outcome, &mut *failures.borrow_mut()) {
                (Ok(failure), Ok(failures)) => failures.extend(failure.map(|reason| (key.clone(), reason))),
                (Err(error), failures @ Ok(_)) => {
                    dispatcher.halt(Halt::Fatal(error.to_string()));
                    *failures = Err(error);
                }
                (_, Err(_)) => {}
            }
            true
        };
        self.progress.stage("resolving hints", Some(questions.len() as u64));
        let nodes: Vec<_> = questions.iter().map(|_| scheduler::Node { after: &[], weight: 1 }).collect();
        scheduler::run(&nodes, || dispatcher.jobs(), work).await;
        failures.into_inner()
    }

    /// Gives the reason, if it fails.
    async fn work(&self, question: &Question, holder: &Holder<'_>) -> Result<Option<String>> {
        let (store, key) = (self.sender.store, &question.key);
        loop {
            let is_open = || self.policy.answer(store, key).map(|answer| answer.is_none());
            if self.sender.dispatcher.halted().is_some() || !is_open()? {
                return Ok(None);
            }
            // Another run may have committed the answer and let go of the lease since the look above.
            if store.write(|| Ok(is_open()? && holder.try_lease(key)?))? {
                break;
            }
            tokio::time::sleep(LEASE_POLL).await;
        }
        let answer = match self.interview(question).await {
            Ok(answer) => answer,
            Err(setback) => return setback.end_job(store, key),
        };
        store.write(|| {
            store.insert_answer(key, &answer, self.policy.is_fake, &self.sender.provenance(key, Vec::new()))?;
            store.end_job(key, None)
        })?;
        self.progress.step(&format!("hint {}", question.hint.id));
        Ok(None)
    }

    /// Each turn of the loop ends it, shrinks the window, or is the one retry.
    async fn interview(&self, question: &Question) -> Result<Answer, Setback> {
        let (sender, mut prompt) = (self.sender, Prompt::new(question, self.project));
        loop {
            let (window, is_retry) = (sender.window.get(), !prompt.complaints.is_empty());
            let request = prompt.fit(sender.prompts, window)?.ok_or_else(|| Setback::too_large_for(window))?;
            let purpose = if is_retry { "retry" } else { "hint" };
            let checked = match sender.send(&question.key, &[question.owner.id], &request, purpose, &request.user).await
            {
                Err(Setback::Lost(Lost::TooLong(_))) if sender.window.get().context_tokens < window.context_tokens => {
                    continue;
                }
                reply => prompt.check(&reply?),
            };
            match checked {
                Ok(answer) => return Ok(answer),
                Err(complaint) => prompt.complaints = reply::worded(sender.prompts, &[complaint])?,
            }
            if is_retry {
                return Err(Setback::rejected_twice(&prompt.complaints));
            }
        }
    }
}
