//! Hands out questions to agents and takes their answers, one function at a time.
//!
//! No process lives between the two, so each call walks the ledger afresh inside one write transaction.
//! An agent's record is final for its version of the code: a large cycle's second pass does not come back to it.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use super::ledger::{Decision, Ledger, Policy, Verdict};
use super::plan::{Plan, Task};
use super::question::Question;
use super::reply;
use super::ticket::Ticket;
use crate::base::error::Result;
use crate::base::model::SymbolId;
use crate::index::ConditionChecker;
use crate::llm::prompt::{Fitted, Prompt, Window};
use crate::llm::templates::Templates;
use crate::llm::{Request, lease, scheduler};
use crate::store::Store;
use crate::store::records::Provenance;

const PROVIDER: &str = "agent";
const UNDESCRIBED_PEERS: &str = "the records of callees in its cycle that had none yet";

/// How questions are put.
pub(crate) struct AgentSettings {
    pub templates: Templates,
    /// The project's description.
    pub project: Option<String>,
    pub window: Window,
}

/// A question that is now under a lease.
pub(crate) struct Handout {
    pub function: usize,
    pub ticket: Ticket,
    pub request: Request,
    pub shed: Vec<String>,
}

/// What an agent sends back.
pub(crate) struct Answer<'a> {
    pub function: usize,
    /// With none, the function need not be due.
    pub ticket: Option<&'a Ticket>,
    pub record: &'a str,
    pub model: &'a str,
    /// Takes a record whose faults leave it usable.
    pub force: bool,
}

pub(crate) enum Acceptance {
    Stored {
        is_confirmed: bool,
        complaints: Vec<String>,
    },
    Rejected(Vec<String>),
    /// The question is no longer open, for this reason.
    Obsolete(&'static str),
}

/// A task that needs an answer.
struct Open {
    task: usize,
    decision: Decision,
    /// The member to ask about, once all that the task waits for is done.
    ready: Option<usize>,
}

pub(crate) struct WorkQueue<'a> {
    ledger: Ledger<'a>,
    database: &'a Path,
    settings: &'a AgentSettings,
    open: Vec<Open>,
    /// The job and holder of each lease that an agent has taken and not answered.
    handed_out: Vec<(String, String)>,
}

/// Agents have no names, so a lease is held in the name of its function.
fn holder(function: SymbolId) -> String {
    format!("{PROVIDER}:{function}")
}

impl<'a> WorkQueue<'a> {
    /// To be made and used in one write transaction.
    pub fn open(store: &'a Store, database: &'a Path, plan: &'a Plan, settings: &'a AgentSettings) -> Result<Self> {
        let ledger = Ledger::new(store, plan, Policy::REAL_RECORDS)?;
        let (mut open, mut is_finished) = (Vec::new(), Vec::new());
        for (position, task) in plan.tasks.iter().enumerate() {
            let is_ready = task.after.iter().all(|&earlier| is_finished[earlier]);
            let decision = ledger.decide(task)?;
            is_finished.push(is_ready && matches!(decision.verdict, Verdict::Reuse { .. }));
            match decision.verdict {
                Verdict::Reuse { ref turns, is_stored } => {
                    if is_ready && !is_stored {
                        ledger.store_turns(task, &decision, turns)?;
                    }
                    ledger.settle(task, &decision, turns);
                }
                Verdict::Ask { due } => open.push(Open { task: position, decision, ready: is_ready.then_some(due) }),
            }
        }
        Ok(Self { ledger, database, settings, open, handed_out: store.timed_leases()? })
    }

    /// How many functions have no current record.
    pub fn remaining(&self) -> usize {
        self.open.iter().flat_map(|open| open.decision.positions()).collect::<BTreeSet<_>>().len()
    }

    /// How many questions agents and runs are working on.
    pub fn leased(&self) -> Result<usize> {
        let jobs: BTreeSet<_> = self.open.iter().map(|open| &open.decision.job).collect();
        jobs.into_iter().map(|job| self.is_leased(job).map(usize::from)).sum()
    }

    /// Whether a function was handed out and has not been answered, however long ago.
    pub fn is_handed_out(&self, function: SymbolId) -> bool {
        let name = holder(function);
        self.handed_out.iter().any(|lease| lease.1 == name)
    }

    fn is_leased(&self, job: &str) -> Result<bool> {
        let store = self.ledger.store;
        Ok(store.lease(job)?.is_some_and(|(_, expires)| expires) || lease::is_held_by_run(store, self.database, job)?)
    }

    /// Leases up to `most` ready functions, in the scheduler's order.
    pub fn hand_out(&self, most: usize, lease_seconds: u32) -> Result<Vec<Handout>> {
        let (store, plan) = (self.ledger.store, self.ledger.plan);
        let path_ahead = scheduler::paths_ahead(&plan.nodes());
        let mut ready: Vec<_> = self.open.iter().filter_map(|open| Some((open, open.ready?))).collect();
        // A worker whose lease has expired may only be slow, so its function goes last.
        let was_leased = |open: &Open| self.handed_out.iter().any(|lease| lease.0 == open.decision.job);
        ready.sort_by_cached_key(|(open, _)| (was_leased(open), Reverse(path_ahead[open.task])));
        let mut handouts = Vec::new();
        for (open, function) in ready {
            let (job, id) = (&open.decision.job, plan.functions[function].place.function_id);
            if handouts.len() == most {
                break;
            }
            if self.is_leased(job)? {
                continue;
            }
            store.release_leases_of(&holder(id))?;
            store.take_lease(job, &holder(id), Some(lease_seconds))?;
            let ticket = Ticket::new(id, job, self.settings.window.context_tokens);
            let Fitted { request, shed, .. } =
                self.fitted(&self.question(&plan.tasks[open.task], function)?, &ticket)?;
            handouts.push(Handout { function, ticket, request, shed });
        }
        Ok(handouts)
    }

    /// Checks an answer, and stores it if it passes.
    pub fn accept(&self, answer: &Answer, checker: &ConditionChecker) -> Result<Acceptance> {
        let (store, plan, function) = (self.ledger.store, self.ledger.plan, answer.function);
        let name = holder(plan.functions[function].place.function_id);
        let open = self.open.iter().find(|open| open.decision.positions().any(|member| member == function));
        if let Some(reason) = self.why_obsolete(answer, open, &name)? {
            if answer.ticket.is_none() {
                store.release_leases_of(&name)?;
            }
            return Ok(Acceptance::Obsolete(reason));
        }
        let first_task = || plan.tasks.iter().find(|task| task.members.contains(&function));
        let Some(task) = open.map(|open| &plan.tasks[open.task]).or_else(first_task) else {
            return Ok(Acceptance::Obsolete("it is no longer built"));
        };
        let mut question = self.question(task, function)?;
        let shed = answer.ticket.map(|ticket| self.fitted(&question, ticket)).transpose()?.map(|fitted| fitted.shed);
        if answer.force {
            // With no callee to compare it with, no summary is an echo.
            question.callees.clear();
        }
        let checked = reply::check(&question, answer.record, checker);
        let complaints = self.settings.templates.word_complaints(&checked.complaints)?;
        let Some(content) = checked.answer.into_iter().flatten().find(|_| answer.force || complaints.is_empty()) else {
            return Ok(Acceptance::Rejected(complaints));
        };

        let lacks_record = |&peer: &usize| self.ledger.peer_record(task, peer).is_none();
        let lacked = plan.functions[function].peers.iter().any(lacks_record).then(|| UNDESCRIBED_PEERS.to_owned());
        let by = Provenance {
            job: open.map(|open| open.decision.job.clone()).unwrap_or_default(),
            provider: PROVIDER.into(),
            model: answer.model.into(),
            prompts_hash: self.settings.templates.hash.clone(),
            shed: shed.into_iter().flatten().chain(lacked).collect(),
        };
        let is_confirmed = question.functions[0].previous.as_ref() == Some(&content);
        if open.is_some() || !is_confirmed {
            self.ledger.put_final(task, function, &content, &by)?;
        }
        store.release_leases_of(&name)?;
        if open.is_some_and(|open| open.decision.members.len() == 1) {
            store.end_job(&by.job, None)?;
        }
        Ok(Acceptance::Stored { is_confirmed, complaints })
    }

    /// Why an answer can no longer be taken, if it cannot.
    fn why_obsolete(&self, answer: &Answer, open: Option<&Open>, holder: &str) -> Result<Option<&'static str>> {
        let Some(job) = open.map(|open| &open.decision.job) else {
            return Ok(answer.ticket.map(|_| "it has a current record already"));
        };
        let is_outdated = match answer.ticket {
            Some(ticket) => !ticket.is_for(job),
            None => self.handed_out.iter().any(|lease| lease.1 == holder && lease.0 != *job),
        };
        if is_outdated {
            return Ok(Some("it, or the record of a callee, has changed since it was handed out"));
        }
        let is_taken = lease::is_held_by_run(self.ledger.store, self.database, job)?;
        Ok(is_taken.then_some("a running `focal summarize` is writing its record"))
    }

    fn question(&self, task: &Task, function: usize) -> Result<Question> {
        Question::gather(&self.ledger, task, &[(function, self.ledger.key(function))], self.settings.project.as_deref())
    }

    /// An agent is not asked for notes on parts, so a function that is too long gets the room that it needs.
    fn fitted(&self, question: &Question, ticket: &Ticket) -> Result<Fitted<Question>> {
        let mut window = Window { context_tokens: ticket.context_tokens, ..self.settings.window };
        loop {
            if let Some(fitted) = question.fit(&self.settings.templates, window)? {
                return Ok(fitted);
            }
            window.context_tokens = window.context_tokens.saturating_add(window.context_tokens / 2);
        }
    }
}
