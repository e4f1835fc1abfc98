//! `submit`: takes a record that an agent wrote, through the checks that a model's reply goes through.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::model::Place;
use crate::base::progress::Progress;
use crate::base::selector::Selector;
use crate::index::Workspace;
use crate::summarize::agent::{Acceptance, Agents, Answer};
use crate::summarize::next::agent_settings;
use crate::summarize::rollup;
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
        let agents = Agents::open(workspace, &settings)?;
        let (function, ticket) = match target {
            SubmitTarget::Ticket(text) => {
                let ticket: Ticket = text.parse()?;
                (workspace.store.built_function(ticket.function)?.ok_or(Error::TicketNotBuilt)?, Some(ticket))
            }
            SubmitTarget::Function(selector) => (meant(workspace, selector, &agents)?, None),
        };
        let model = options.model.as_deref().unwrap_or_default();
        let answer =
            Answer { function: function.function_id, ticket: ticket.as_ref(), record, model, force: options.force };
        Ok((function, agents.accept(&answer)?))
    })?;
    let (status, confirmed, complaints) = match acceptance {
        Acceptance::Stored { is_confirmed, complaints } => {
            rollup::survey::refresh(&workspace.store)?;
            (SubmitStatus::Accepted, is_confirmed, complaints)
        }
        Acceptance::Rejected(complaints) => (SubmitStatus::Rejected, false, complaints),
        Acceptance::Obsolete(reason) => (SubmitStatus::Obsolete, false, vec![reason.into()]),
    };
    Ok(SubmitReport { status, function, confirmed, complaints })
}

/// A record is never put on a namesake by a guess, not even on a focal.
fn meant(workspace: &Workspace, selector: &Selector, agents: &Agents) -> Result<Place> {
    let (candidates, mut handed_out) = (workspace.built_matching(selector)?, Vec::new());
    for place in &candidates {
        if agents.is_handed_out(place.function_id)? {
            handed_out.push(place);
        }
    }
    match (candidates.len(), &handed_out[..]) {
        (_, &[only]) => Ok(only.clone()),
        (0 | 1, _) => workspace.find_built(selector),
        _ => Err(Error::AmbiguousFunction { name: selector.text().into(), candidates }),
    }
}
