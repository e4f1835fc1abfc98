//! `submit`: takes a record that an agent wrote, through the checks that a model's reply goes through.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::model::{Place, SymbolId};
use crate::base::progress::Progress;
use crate::base::selector::Selector;
use crate::index::{ConditionChecker, Workspace};
use crate::summarize::next::agent_settings;
use crate::summarize::plan::Plan;
use crate::summarize::queue::{Acceptance, Answer, WorkQueue};
use crate::summarize::refresh_records;
use crate::summarize::ticket::Ticket;

/// What a record is for.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum SubmitTarget {
    /// The assignment that has this ticket.
    Ticket(String),
    /// A built function, handed out or not. The record replaces any that it has.
    /// Among namesakes, the one that was handed out is meant.
    Function(Selector),
}

/// Who wrote a record, and how strictly it is checked.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct SubmitOptions {
    /// The name of the agent's model. The record's provider is `agent`.
    pub model: Option<String>,
    /// Takes a summary that repeats a callee's, and drops and marks an `expr` that fails the checks.
    pub force: bool,
}

/// What became of a record.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SubmitStatus {
    /// It is stored.
    Accepted,
    /// It failed the checks. Mend it and submit it again, with the same ticket.
    Rejected,
    /// It is no longer wanted, as the function is done or has changed. Go on to the next.
    Obsolete,
}

/// What became of a record, and why.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SubmitReport {
    /// Whether it is stored.
    pub status: SubmitStatus,
    /// What it is about.
    #[serde(flatten)]
    pub function: Place,
    /// Whether the previous record stands, so that the callers' do too.
    pub confirmed: bool,
    /// What to mend, or why it is no longer wanted.
    pub complaints: Vec<String>,
}

pub(crate) fn submit(
    workspace: &Workspace,
    target: &SubmitTarget,
    record: &str,
    options: &SubmitOptions,
    progress: &dyn Progress,
) -> Result<SubmitReport> {
    let settings = agent_settings(workspace, None)?;
    workspace.refresh(progress)?;
    let (function, acceptance) = workspace.store.write(|| {
        let plan = Plan::load(&workspace.store, None)?;
        let queue = WorkQueue::open(&workspace.store, &workspace.db_path, &plan, &settings)?;
        let (id, ticket) = match target {
            SubmitTarget::Ticket(text) => text.parse().map(|ticket: Ticket| (ticket.function, Some(ticket)))?,
            SubmitTarget::Function(selector) => (meant(workspace, selector, &plan, &queue)?, None),
        };
        let Some(function) = plan.functions.iter().position(|function| function.place.function_id == id) else {
            return Err(Error::TicketNotBuilt);
        };
        let model = options.model.as_deref().unwrap_or_default();
        let answer = Answer { function, ticket: ticket.as_ref(), record, model, force: options.force };
        Ok((plan.functions[function].place.clone(), queue.accept(&answer, &ConditionChecker::new(workspace))?))
    })?;
    let (status, confirmed, complaints) = match acceptance {
        Acceptance::Stored { is_confirmed, complaints } => {
            refresh_records(&workspace.store)?;
            (SubmitStatus::Accepted, is_confirmed, complaints)
        }
        Acceptance::Rejected(complaints) => (SubmitStatus::Rejected, false, complaints),
        Acceptance::Obsolete(reason) => (SubmitStatus::Obsolete, false, vec![reason.into()]),
    };
    Ok(SubmitReport { status, function, confirmed, complaints })
}

/// A record is never put on a namesake by a guess, not even on a focal.
fn meant(workspace: &Workspace, selector: &Selector, plan: &Plan, queue: &WorkQueue) -> Result<SymbolId> {
    let places = plan.functions.iter().map(|function| &function.place);
    let candidates: Vec<_> = places.filter(|place| selector.matches(place)).cloned().collect();
    let handed_out: Vec<_> = candidates.iter().filter(|place| queue.is_handed_out(place.function_id)).collect();
    match (candidates.len(), &handed_out[..]) {
        (_, [only]) => Ok(only.function_id),
        (0 | 1, _) => Ok(workspace.find_built(selector)?.function_id),
        _ => Err(Error::AmbiguousFunction { name: selector.text().into(), candidates }),
    }
}
