//! How long calls tell their caller what they are doing.

use std::path::Path;

/// What a run is about to send to a server, by its estimate.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Upload<'a> {
    /// The project whose code it is.
    pub root: &'a Path,
    /// The server.
    pub host: &'a str,
    /// How many requests.
    pub requests: u64,
    /// Of prompts and replies.
    pub tokens: u64,
    /// If `focal.toml` has the model's prices.
    pub cost: Option<f64>,
    /// The most tokens that the run may spend.
    pub budget_tokens: Option<u64>,
}

/// Receives progress from a long call, possibly from several threads. Every method does nothing by default.
pub trait Progress: Send + Sync {
    /// A stage such as "parsing" begins, with its number of steps where that is known.
    fn stage(&self, _name: &str, _steps: Option<u64>) {}

    /// One step of the current stage, about `item`, is done.
    fn step(&self, _item: &str) {}

    /// Something the user should know, which does not stop the call.
    fn warn(&self, _message: &str) {}

    /// Whether a run may send this. If not, it sends nothing and fails with [`Error::Declined`](crate::Error::Declined).
    fn allows(&self, _upload: &Upload) -> bool {
        true
    }

    /// Whether the result is no longer wanted. A call that can stop early, as a SQL query can, asks now and then.
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// Reports nothing.
#[derive(Debug, Clone, Copy)]
pub struct Silent;

impl Progress for Silent {}
