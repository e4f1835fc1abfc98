//! `log`: the exact prompts and replies about a function.

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::{model::Place, progress::Silent, record::LoggedRequest, selector::Selector};
use crate::index::Workspace;

/// The requests about one function.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RequestLog {
    /// Which.
    #[serde(flatten)]
    pub function: Place,
    /// Oldest first, with those that failed.
    pub requests: Vec<LoggedRequest>,
}

pub(crate) fn log(workspace: &Workspace, function: &Selector) -> Result<RequestLog> {
    let log =
        |function: Place| Ok(RequestLog { requests: workspace.store.requests_about(function.function_id)?, function });
    match workspace.find_built(function) {
        Err(unbuilt @ Error::NotBuilt { .. }) if workspace.is_indexed()? => {
            let indexed = workspace.find_indexed(function, &Silent).ok().map(log).transpose()?;
            indexed.filter(|log| !log.requests.is_empty()).ok_or(unbuilt)
        }
        found => log(found?),
    }
}
