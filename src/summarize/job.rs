//! A task of the plan as a job: one function, or the members of a small cycle.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::ledger::{Decision, Ledger, Verdict};
use super::plan::{Pass, Task};
use super::reply::{self, Written};
use super::{Setup, feedback, question::Question};
use crate::base::{error::Result, progress::Progress};
use crate::llm::job::Job;
use crate::llm::sender::{Exchange, JobError, Sender};
use crate::store::records::Provenance;

/// What became of the functions, or of the roll-ups, by position in the plan.
#[derive(Default)]
pub(crate) struct Outcomes {
    /// Those that got a new record.
    pub written: BTreeSet<usize>,
    /// Those of them whose revision changed.
    pub revised: BTreeSet<usize>,
    /// Those that have their final record, new or not.
    pub finished: BTreeSet<usize>,
    /// Those whose stale real record a fake run left alone.
    pub spared: BTreeSet<usize>,
    pub failures: Vec<(usize, String)>,
}

impl Outcomes {
    pub fn wrote(&mut self, position: usize, is_revised: bool) {
        self.written.insert(position);
        if is_revised {
            self.revised.insert(position);
        }
    }
}

pub(super) struct FunctionJob<'a> {
    pub task: &'a Task,
    pub setup: &'a Setup<'a>,
    pub ledger: &'a Ledger<'a>,
    pub outcomes: &'a RefCell<Outcomes>,
    pub progress: &'a dyn Progress,
}

type Records = Vec<(Written, Provenance)>;

impl Job for FunctionJob<'_> {
    type Work = Decision;
    type Answer = Records;

    fn name(&self) -> String {
        self.ledger.plan.name(self.task.members[0]).into()
    }

    fn pending(&self) -> Result<Option<(String, Decision)>> {
        let Self { task, ledger, .. } = self;
        let decision = ledger.decide(task)?;
        match &decision.verdict {
            Verdict::Reuse { turns, is_stored } => {
                if !is_stored {
                    ledger.store.write(|| ledger.store_turns(task, &decision, turns))?;
                }
                ledger.settle(task, &decision, turns);
                self.finish();
            }
            Verdict::Ask { .. } if ledger.would_displace_real(task) => {
                self.outcomes.borrow_mut().spared.extend(&task.members);
            }
            Verdict::Ask { .. } => return Ok(Some((decision.job.clone(), decision))),
        }
        Ok(None)
    }

    async fn ask(&self, sender: &Sender<'_>, key: &str, decision: &Decision) -> Result<Records, JobError> {
        match self.ask_about(sender, key, &decision.members).await {
            // A small model may manage one by one the members of a cycle that are too much for it together.
            Err(JobError::Unusable(_)) if decision.members.len() > 1 => {
                let mut records = Vec::new();
                for member in decision.members.chunks(1) {
                    records.extend(self.ask_about(sender, key, member).await?);
                }
                Ok(records)
            }
            outcome => outcome,
        }
    }

    fn commit(&self, _: &str, decision: &Decision, records: Records) -> Result<()> {
        let turns = self.ledger.store.write(|| {
            let mut contents = Vec::new();
            for (member, (written, by)) in decision.positions().zip(records) {
                feedback::store(self.ledger, member, &written.responses)?;
                contents.push((written.content, by));
            }
            self.ledger.commit(self.task, decision, &contents)
        })?;
        self.ledger.settle(self.task, decision, &turns);
        for (member, turn) in decision.positions().zip(&turns) {
            self.outcomes.borrow_mut().wrote(member, turn.changed);
        }
        self.finish();
        Ok(())
    }

    fn failed(&self, decision: &Decision, reason: String) {
        for member in decision.positions() {
            self.progress.warn(&format!("{} failed: {reason}", self.ledger.plan.name(member)));
            self.outcomes.borrow_mut().failures.push((member, reason.clone()));
        }
    }
}

impl FunctionJob<'_> {
    async fn ask_about(
        &self,
        sender: &Sender<'_>,
        job: &str,
        members: &[(usize, String)],
    ) -> Result<Records, JobError> {
        let subjects = members.iter().map(|member| self.ledger.plan.functions[member.0].place.function_id).collect();
        let mut question = Question::gather(self.ledger, self.task, members, self.setup.project())?;
        let check = |shown: &Question, reply: &str| reply::check(shown, reply, &self.setup.checker);
        let (records, mut by) = Exchange { sender, job, subjects }.ask(&mut question, "summary", check).await?;
        if !question.functions[0].parts.is_empty() {
            by.shed.push("the source, which was read in parts".into());
        }
        Ok(records.into_iter().map(|written| (written, by.clone())).collect())
    }

    fn finish(&self) {
        if self.task.pass == Pass::First {
            return;
        }
        for &member in &self.task.members {
            self.outcomes.borrow_mut().finished.insert(member);
            self.progress.step(self.ledger.plan.name(member));
        }
    }
}
