//! A hint's question as a job.

use std::cell::RefCell;

use foldhash::HashMap;

use super::{prompt::HintPrompt, question::Question};
use crate::base::{error::Result, progress::Progress};
use crate::llm::job::Job;
use crate::llm::sender::{Exchange, JobError, Sender};
use crate::store::{Store, hints::Answer, records::Provenance};

/// Which stored answers will do.
#[derive(Clone, Copy)]
pub(super) struct Policy {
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

pub(super) struct HintJob<'a> {
    pub question: &'a Question,
    /// The project's description.
    pub project: Option<&'a str>,
    pub store: &'a Store,
    pub policy: Policy,
    /// The reason for each key that failed.
    pub failures: &'a RefCell<HashMap<String, String>>,
    pub progress: &'a dyn Progress,
}

impl Job for HintJob<'_> {
    type Work = ();
    type Answer = (Answer, Provenance);

    fn name(&self) -> String {
        format!("hint {}", self.question.hint.id)
    }

    fn pending(&self) -> Result<Option<(String, ())>> {
        match self.policy.answer(self.store, &self.question.key)? {
            Some(_) => Ok(None),
            None => Ok(Some((self.question.key.clone(), ()))),
        }
    }

    async fn ask(&self, sender: &Sender<'_>, job: &str, _: &()) -> Result<Self::Answer, JobError> {
        let mut prompt = HintPrompt::new(self.question, self.project);
        let exchange = Exchange { sender, job, subjects: vec![self.question.owner.id] };
        exchange.ask(&mut prompt, "hint", |shown, reply| shown.check(reply).into()).await
    }

    fn commit(&self, key: &str, _: &(), (answer, by): Self::Answer) -> Result<()> {
        self.store.write(|| {
            self.store.insert_answer(key, &answer, self.policy.is_fake, &by)?;
            self.store.end_job(key, None)
        })?;
        self.progress.step(&self.name());
        Ok(())
    }

    fn failed(&self, _: &(), reason: String) {
        self.failures.borrow_mut().insert(self.question.key.clone(), reason);
    }
}
