//! One node of a run: it is decided, leased, asked and committed, as a function is.

use std::cell::RefCell;

use super::ledger::{Ledger, Verdict};
use super::question::Question;
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::base::record::Content;
use crate::llm::dispatch::Lost;
use crate::store::records::Provenance;
use crate::summarize::interview::Interviewer;
use crate::summarize::lease::Holder;
use crate::summarize::reply;
use crate::summarize::run::{LEASE_POLL, Outcomes};
use crate::summarize::sender::Setback;

pub(in crate::summarize) struct Run<'a> {
    pub ledger: &'a Ledger<'a>,
    pub holder: &'a Holder<'a>,
    pub interviewer: &'a Interviewer<'a>,
    pub progress: &'a dyn Progress,
    pub outcomes: RefCell<Outcomes>,
}

impl Run<'_> {
    /// Whether the nodes that hold this one can go on.
    pub async fn work(&self, node: usize) -> Result<bool> {
        let ledger = self.ledger;
        loop {
            let key = match ledger.decide(node)? {
                Verdict::Reuse => break,
                Verdict::Spare => {
                    self.outcomes.borrow_mut().spared.insert(node);
                    return Ok(true);
                }
                Verdict::Ask { .. } if self.interviewer.sender.dispatcher.halted().is_some() => return Ok(false),
                Verdict::Ask { key } => key,
            };
            // Another run may have committed the record and let go of the lease since the look above.
            let lease = || Ok(matches!(ledger.decide(node)?, Verdict::Ask { .. }) && self.holder.try_lease(&key)?);
            if !ledger.store.write(lease)? {
                tokio::time::sleep(LEASE_POLL).await;
            } else if self.ask(node, &key).await? {
                break;
            } else {
                return Ok(false);
            }
        }
        self.outcomes.borrow_mut().finished.insert(node);
        self.progress.step(&ledger.nodes[node].label());
        Ok(true)
    }

    async fn ask(&self, node: usize, key: &str) -> Result<bool> {
        match self.interview(node, key).await {
            Ok((content, by)) => {
                let changed = self.ledger.commit(node, key, &content, &by)?;
                let mut outcomes = self.outcomes.borrow_mut();
                outcomes.written.insert(node);
                outcomes.revised.extend(changed.then_some(node));
                Ok(true)
            }
            Err(setback) => {
                if let Some(reason) = setback.end_job(self.ledger.store, key)? {
                    self.progress.warn(&format!("{} failed: {reason}", self.ledger.nodes[node].label()));
                    self.outcomes.borrow_mut().failures.push((node, reason));
                }
                Ok(false)
            }
        }
    }

    /// Each turn of the loop ends it, shrinks the window, or is the one retry.
    async fn interview(&self, node: usize, job: &str) -> Result<(Content, Provenance), Setback> {
        let (by, subject) = (self.interviewer.sender, &self.ledger.nodes[node]);
        let mut question = Question::gather(self.ledger, node, self.interviewer.project)?;
        let mut purpose = if subject.head.part_of.is_some() { "part" } else { "summary" };
        loop {
            let window = by.window.get();
            let fitted = question.fit(by.prompts, window)?.ok_or_else(|| Setback::too_large_for(window))?;
            let reply = match by.send(job, &[subject.owner()], &fitted.request, purpose, &fitted.request.user).await {
                Err(Setback::Lost(Lost::TooLong(_))) if by.window.get().context_tokens < window.context_tokens => {
                    continue;
                }
                outcome => outcome?,
            };
            let complaints = match fitted.question.check(&reply) {
                Ok(content) => return Ok((content, by.provenance(job, fitted.shed))),
                Err(complaint) => reply::worded(by.prompts, &[complaint])?,
            };
            if !question.complaints.is_empty() {
                return Err(Setback::rejected_twice(&complaints));
            }
            (question.complaints, purpose) = (complaints, "retry");
        }
    }
}
