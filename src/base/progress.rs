//! How long calls tell their caller what they are doing.

/// Receives progress from a long call, possibly from several threads. Every method does nothing by default.
pub trait Progress: Send + Sync {
    /// A stage such as "parsing" begins, with its number of steps where that is known.
    fn stage(&self, _name: &str, _steps: Option<u64>) {}

    /// One step of the current stage, about `item`, is done.
    fn step(&self, _item: &str) {}

    /// Something the user should know, which does not stop the call.
    fn warn(&self, _message: &str) {}

    /// Whether the result is no longer wanted. A call that can stop early, as a SQL query can, asks now and then.
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// Reports nothing.
#[derive(Debug, Clone, Copy)]
pub struct Silent;

impl Progress for Silent {}
