//! Every failure of the library. Each message says what failed and what to do next.

use std::path::PathBuf;

use crate::model::Place;

/// The result of a library call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a library call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each variant's message is its description.
pub enum Error {
    #[error("the project folder {} does not exist; pass an existing folder with --project", path.display())]
    #[non_exhaustive]
    NoProject { path: PathBuf },

    #[error("cannot {action} {}: {cause}; check the path and its permissions", path.display())]
    #[non_exhaustive]
    Io { action: &'static str, path: PathBuf, cause: std::io::Error },

    #[error("no function named `{name}`{}", nearest_advice(nearest))]
    #[non_exhaustive]
    UnknownFunction { name: String, nearest: Vec<String> },

    #[error("`{name}` could be any of these:{}\npick one with --file, or name it as FILE:LINE", listed(candidates))]
    #[non_exhaustive]
    AmbiguousFunction { name: String, candidates: Vec<Place> },

    #[error("`{name}` is in no closure built so far; run `focal build {name}` first{}", built_advice(nearest))]
    #[non_exhaustive]
    NotBuilt { name: String, nearest: Vec<String> },

    #[error("{} is not a focal database, and was left as it is; pass another file with --db", path.display())]
    #[non_exhaustive]
    ForeignDatabase { path: PathBuf },

    #[error(
        "{} was written by a newer focal (format {found}; this one reads up to {supported}), and was left as it is; \
         upgrade focal, or pass another file with --db",
        path.display()
    )]
    #[non_exhaustive]
    NewerDatabase { path: PathBuf, found: usize, supported: usize },

    #[error("the database failed: {0}; check that the file is writable and that the disk has room")]
    Database(String),

    #[error("interrupted")]
    Cancelled,

    /// A model's server that cannot be used. The text says what to do.
    #[error("{0}")]
    Model(String),

    /// An argument that is missing, or that no project could make sense of. The text says what to do.
    #[error("{0}")]
    Usage(String),

    /// A flag, setting or configuration file that cannot be used. The text says what to do.
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    pub(crate) fn io(action: &'static str, path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Io { action, path: path.into(), cause }
    }
}

fn nearest_advice(nearest: &[String]) -> String {
    match nearest {
        [] => "; check the name, and that --project is the right folder".into(),
        names => format!("; did you mean {}?", names.join(", ")),
    }
}

fn built_advice(nearest: &[String]) -> String {
    if nearest.is_empty() { String::new() } else { format!(" (built with a like name: {})", nearest.join(", ")) }
}

fn listed(places: &[Place]) -> String {
    places.iter().map(|place| format!("\n  {place}")).collect()
}
