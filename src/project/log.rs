//! `log`: the exact prompts and replies about a function.

use serde::Serialize;

use super::Project;
use crate::error::{Error, Result};
use crate::model::Place;
use crate::progress::Silent;
use crate::record::LoggedRequest;
use crate::selector::Selector;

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

impl Project {
    /// The requests about a built function, or about the hints of one that is only indexed.
    pub fn log(&self, function: &Selector) -> Result<RequestLog> {
        let log =
            |function: Place| Ok(RequestLog { requests: self.store.requests_about(function.function_id)?, function });
        match self.find_built(function) {
            Err(unbuilt @ Error::NotBuilt { .. }) if self.is_indexed()? => {
                let indexed = self.find_indexed(function, &Silent).ok().map(log).transpose()?;
                indexed.filter(|log| !log.requests.is_empty()).ok_or(unbuilt)
            }
            found => log(found?),
        }
    }
}
