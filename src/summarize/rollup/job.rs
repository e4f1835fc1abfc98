//! A node as a job.

use std::cell::RefCell;

use super::ledger::{Ledger, Verdict};
use super::question::Question;
use crate::base::{error::Result, progress::Progress, record::Content};
use crate::llm::job::Job;
use crate::llm::sender::{Exchange, JobError, Sender};
use crate::store::records::Provenance;
use crate::summarize::job::Outcomes;

pub(in crate::summarize) struct RollupJob<'a> {
    pub node: usize,
    /// The project's description.
    pub project: Option<&'a str>,
    pub ledger: &'a Ledger<'a>,
    pub outcomes: &'a RefCell<Outcomes>,
    pub progress: &'a dyn Progress,
}

impl Job for RollupJob<'_> {
    type Work = ();
    type Answer = (Content, Provenance);

    fn name(&self) -> String {
        self.ledger.nodes[self.node].label()
    }

    fn pending(&self) -> Result<Option<(String, ())>> {
        match self.ledger.decide(self.node)? {
            Verdict::Ask { key } => return Ok(Some((key, ()))),
            Verdict::Reuse => self.finish(),
            Verdict::Spare => self.outcomes.borrow_mut().spared.extend([self.node]),
        }
        Ok(None)
    }

    async fn ask(&self, sender: &Sender<'_>, job: &str, _: &()) -> Result<Self::Answer, JobError> {
        let node = &self.ledger.nodes[self.node];
        let mut question = Question::gather(self.ledger, self.node, self.project)?;
        let purpose = if node.head.part_of.is_some() { "part" } else { "summary" };
        let exchange = Exchange { sender, job, subjects: vec![node.owner()] };
        exchange.ask(&mut question, purpose, |shown, reply| shown.check(reply).into()).await
    }

    fn commit(&self, key: &str, _: &(), (content, by): Self::Answer) -> Result<()> {
        let is_revised = self.ledger.commit(self.node, key, &content, &by)?;
        self.outcomes.borrow_mut().wrote(self.node, is_revised);
        self.finish();
        Ok(())
    }

    fn failed(&self, _: &(), reason: String) {
        self.progress.warn(&format!("{} failed: {reason}", self.name()));
        self.outcomes.borrow_mut().failures.push((self.node, reason));
    }
}

impl RollupJob<'_> {
    fn finish(&self) {
        self.outcomes.borrow_mut().finished.insert(self.node);
        self.progress.step(&self.name());
    }
}
