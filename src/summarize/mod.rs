//! Has a model describe the built functions, leaves first, and pays for each description once.
//! It reads only the store, and knows nothing of HTTP or of any one provider.
//!
//! `plan` makes tasks of the call graph, and `ledger` decides which of them need a model. For one that does,
//! `question` gathers what to say, `prompt` ranks it, and `reply` checks the answer. `job` ties these to the loop in `llm`,
//! and `run` has that loop do a whole plan. `survey` and `forecast` walk it with no model.
//! `feedback` puts what `verify` found into the question. `agent` and `queue` do it one function at a time for an agent that brings its own model, and `import` stores imported records.
//! `rollup` goes on from the functions to types, namespaces, files, folders and the project, in the same run.

mod agent;
pub(crate) mod annotate;
mod arguments;
mod call_site;
mod feedback;
mod force;
pub(crate) mod forecast;
pub(crate) mod hints;
pub(crate) mod import;
mod job;
mod ledger;
mod material;
pub(crate) mod merge;
pub(crate) mod next;
pub(crate) mod plan;
mod prompt;
pub(crate) mod prune;
mod question;
mod queue;
pub(crate) mod reply;
pub(crate) mod report;
pub(crate) mod rollup;
pub(crate) mod run;
pub(crate) mod submit;
pub(crate) mod survey;
#[cfg(test)]
mod tests;
pub(crate) mod ticket;
mod v1;

use run::Setup;

use crate::base::error::Result;
use crate::index::Analyser;
use crate::store::Store;

/// Brings the states and summaries in the `functions` and `rollups` views up to date with what is built.
pub(crate) fn refresh_records(store: &Store) -> Result<()> {
    store.mark_queue_outdated()?;
    survey::refresh(store)?;
    rollup::survey::refresh(store).map(drop)
}

/// The same in the transaction that changed what is built, so that no reader sees the one without the other.
pub(crate) fn follow_update(analyser: &Analyser) -> Result<()> {
    analyser.store.mark_queue_outdated()?;
    // The first build walks every function anyway, which spares the first `next` a walk of its own.
    if analyser.store.is_queue_empty()? {
        queue::ensure(analyser.store)?;
    } else {
        survey::rewrite(analyser.store)?;
    }
    v1::migrate_if_due(analyser)?;
    analyser.store.lapse_unwatched_checks()?;
    rollup::survey::refresh(analyser.store).map(drop)
}
