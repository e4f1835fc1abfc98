//! Has a model describe the built functions, leaves first, and pays for each description once.
//! It reads only the store, and knows nothing of HTTP or of any one provider.
//!
//! `plan` makes tasks of the call graph, and `ledger` decides which of them need a model. For one that does,
//! `question` gathers what to say, `fit` cuts it to size, `interview` has `sender` send it and `reply` checks the answer.
//! `run` does that for a whole plan, under `scheduler` and `lease`. `survey` and `forecast` walk it with no model.
//! `desk` does it one function at a time for an agent that brings its own model, and `adopt` stores imported records.
//! `rollup` goes on from the functions to types, namespaces, files, folders and the project, in the same run.

pub(crate) mod annotate;
pub(crate) mod desk;
mod expr;
pub(crate) mod fit;
pub(crate) mod forecast;
pub(crate) mod hints;
pub(crate) mod import;
mod interview;
pub(crate) mod lease;
mod ledger;
pub(crate) mod merge;
pub(crate) mod next;
pub(crate) mod plan;
pub(crate) mod prompts;
pub(crate) mod prune;
mod question;
pub(crate) mod reply;
pub(crate) mod rollup;
pub(crate) mod run;
pub(crate) mod scheduler;
pub(crate) mod sender;
pub(crate) mod submit;
pub(crate) mod survey;
#[cfg(test)]
mod tests;
pub(crate) mod ticket;
mod tokens;
pub(crate) mod whole;

pub(crate) use expr::Exists;
pub(crate) use question::expr_problem;
pub(crate) use sender::SMALLEST_CONTEXT;

use crate::base::error::Result;
use crate::llm::{Client, Provider};
use crate::store::Store;

/// Brings the states and summaries in the `functions` and `rollups` views up to date with what is built.
pub(crate) fn refresh_records(store: &Store) -> Result<()> {
    survey::refresh(store)?;
    rollup::survey::refresh(store).map(drop)
}

/// What a run and its forecast both start from.
pub(crate) struct Setup<'a> {
    pub store: &'a Store,
    pub plan: &'a plan::Plan,
    pub client: &'a dyn Client,
    pub prompts: &'a prompts::Prompts,
    /// The project's description.
    pub project: Option<&'a str>,
    pub exists: Exists<'a>,
    pub context_tokens: u32,
    pub reply_tokens: u32,
    /// Whether current records are written again.
    pub force: bool,
}

impl<'a> Setup<'a> {
    /// Whether a run would ask nothing.
    pub fn is_settled(&self) -> Result<bool> {
        let ledger = self.ledger()?;
        for task in &self.plan.tasks {
            let decision = ledger.decide(task)?;
            let ledger::Verdict::Reuse { turns, .. } = &decision.verdict else { return Ok(false) };
            ledger.settle(task, &decision, turns);
        }
        let rollups = ledger.for_rollups()?;
        for node in 0..self.plan.rollups.len() {
            let rollup::ledger::Verdict::Reuse = rollups.decide(node)? else { return Ok(false) };
        }
        Ok(true)
    }

    fn ledger(&self) -> Result<ledger::Ledger<'a>> {
        let is_fake = self.client.provider() == Provider::Fake.as_str();
        let redo_through = if self.force { self.store.newest_record_id()? } else { 0 };
        ledger::Ledger::new(self.store, self.plan, ledger::Policy { is_fake, redo_through })
    }

    fn window(&self) -> fit::Window {
        fit::Window { context_tokens: self.context_tokens, reply_tokens: self.reply_tokens }
    }
}
