//! Hands out questions to agents and takes their answers, one function at a time.
//!
//! No process lives between the two, so each call is one write transaction.
//! An agent's record is final for its version of the code: a large cycle's second pass does not come back to it.

use super::feedback;
use super::ledger::Ledger;
use super::plan::{Plan, Task};
use super::question::Question;
use super::queue::{self, Walk};
use super::reply::{self, Written};
use super::ticket::Ticket;
use crate::base::error::Result;
use crate::base::model::{Place, SymbolId};
use crate::index::{ConditionChecker, Workspace};
use crate::llm::prompt::{Fitted, Prompt, Window};
use crate::llm::templates::Templates;
use crate::llm::{Request, lease};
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
    pub function: Place,
    pub ticket: Ticket,
    pub request: Request,
    pub shed: Vec<String>,
}

/// What an agent sends back.
pub(crate) struct Answer<'a> {
    pub function: SymbolId,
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

pub(crate) struct Agents<'a> {
    workspace: &'a Workspace,
    settings: &'a AgentSettings,
}

/// Agents have no names, so a lease is held in the name of its function.
fn holder(function: SymbolId) -> String {
    format!("{PROVIDER}:{function}")
}

impl<'a> Agents<'a> {
    /// To be made and used in one write transaction.
    pub fn open(workspace: &'a Workspace, settings: &'a AgentSettings) -> Result<Self> {
        queue::ensure(&workspace.store)?;
        Ok(Self { workspace, settings })
    }

    /// How many questions agents and runs are working on.
    pub fn leased(&self, scope: &str) -> Result<usize> {
        self.workspace.store.taken_jobs(scope)?.iter().map(|job| self.is_leased(job).map(usize::from)).sum()
    }

    /// Whether a function was handed out and has not been answered, however long ago.
    pub fn is_handed_out(&self, function: SymbolId) -> Result<bool> {
        self.workspace.store.has_lease(&holder(function))
    }

    fn is_leased(&self, job: &str) -> Result<bool> {
        Ok(self.workspace.store.lease(job)?.is_some_and(|(_, expires)| expires) || self.is_held_by_run(job)?)
    }

    fn is_held_by_run(&self, job: &str) -> Result<bool> {
        lease::is_held_by_run(&self.workspace.store, &self.workspace.db_path, job)
    }

    /// Leases up to `most` ready functions, in the scheduler's order.
    pub fn hand_out(&self, scope: &str, most: usize, lease_seconds: u32) -> Result<Vec<Handout>> {
        let store = &self.workspace.store;
        let taken = store.taken_jobs(scope)?;
        let mut ready = store.ready_functions(scope, most.saturating_add(taken.len()))?;
        // A worker whose lease has expired may only be slow, so its function goes last.
        ready.sort_by_cached_key(|(_, job)| taken.contains(job));
        let mut handouts = Vec::new();
        for (id, job) in ready {
            if handouts.len() == most {
                break;
            }
            if self.is_leased(&job)? {
                continue;
            }
            let plan = Plan::around(store, id)?;
            let (walk, position) = (Walk::over(store, &plan)?, plan.position(id));
            let Some((open, function)) = walk.open.iter().find(|open| open.ready == position).zip(position) else {
                continue;
            };
            store.release_leases_of(&holder(id))?;
            store.take_lease(&job, &holder(id), Some(lease_seconds))?;
            let ticket = Ticket::new(id, &job, self.settings.window.context_tokens);
            let question = self.question(&walk.ledger, &plan.tasks[open.task], function)?;
            let Fitted { request, shed, .. } = self.fitted(&question, &ticket)?;
            handouts.push(Handout { function: plan.functions[function].place.clone(), ticket, request, shed });
        }
        Ok(handouts)
    }

    /// Checks an answer, and stores it if it passes.
    pub fn accept(&self, answer: &Answer) -> Result<Acceptance> {
        let store = &self.workspace.store;
        let plan = Plan::around(store, answer.function)?;
        let Some(function) = plan.position(answer.function) else {
            return Ok(Acceptance::Obsolete("it is no longer built"));
        };
        let Walk { ledger, open, .. } = Walk::over(store, &plan)?;
        let open = open.iter().find(|open| open.decision.positions().any(|member| member == function));
        if let Some(reason) = self.why_obsolete(answer, open.map(|open| &*open.decision.job))? {
            return Ok(Acceptance::Obsolete(reason));
        }
        let first_task = || plan.tasks.iter().position(|task| task.members.contains(&function)).unwrap_or_default();
        let task = &plan.tasks[open.map_or_else(first_task, |open| open.task)];
        let mut question = self.question(&ledger, task, function)?;
        let mut shed = match answer.ticket {
            Some(ticket) => self.fitted(&question, ticket)?.shed,
            None => Vec::new(),
        };
        if answer.force {
            // With no callee to compare it with, no summary is an echo.
            question.callees.clear();
        }
        let checked = reply::check(&question, answer.record, &ConditionChecker::new(self.workspace));
        let complaints = self.settings.templates.word_complaints(&checked.complaints)?;
        let written = checked.answer.into_iter().flatten().find(|_| answer.force || complaints.is_empty());
        let Some(Written { content, responses }) = written else {
            return Ok(Acceptance::Rejected(complaints));
        };

        if plan.functions[function].peers.iter().any(|&peer| ledger.peer_record(task, peer).is_none()) {
            shed.push(UNDESCRIBED_PEERS.into());
        }
        let by = Provenance {
            job: open.map(|open| open.decision.job.clone()).unwrap_or_default(),
            provider: PROVIDER.into(),
            model: answer.model.into(),
            prompts_hash: self.settings.templates.hash.clone(),
            shed,
        };
        store.release_leases_of(&holder(answer.function))?;
        if open.is_some_and(|open| open.decision.members.len() == 1) {
            store.end_job(&by.job, None)?;
        }
        let is_confirmed = question.functions[0].previous.as_ref() == Some(&content);
        feedback::store(&ledger, function, &responses)?;
        if open.is_some() || !is_confirmed {
            ledger.put_final(task, function, &content, &by)?;
            queue::follow(store, answer.function)?;
        }
        Ok(Acceptance::Stored { is_confirmed, complaints })
    }

    /// Why an answer can no longer be taken, if it cannot. `job` is the function's open one.
    fn why_obsolete(&self, answer: &Answer, job: Option<&str>) -> Result<Option<&'static str>> {
        Ok(match (answer.ticket, job) {
            (Some(_), None) => Some("it has a current record already"),
            (Some(ticket), Some(job)) if !ticket.is_for(job) => {
                Some("it, or the record of a callee, has changed since it was handed out")
            }
            (_, Some(job)) if self.is_held_by_run(job)? => Some("a running `focal summarize` is writing its record"),
            _ => None,
        })
    }

    fn question(&self, ledger: &Ledger, task: &Task, function: usize) -> Result<Question> {
        Question::gather(ledger, task, &[(function, ledger.key(function))], self.settings.project.as_deref())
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
