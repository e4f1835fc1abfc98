//! Every failure of the library. A message names no flag: the command line adds that advice.

use std::path::PathBuf;

use super::config::Provider;
use super::model::{FactKind, Place};

/// The result of a library call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a library call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each variant's message is its description.
pub enum Error {
    #[error("the project folder {} does not exist", path.display())]
    #[non_exhaustive]
    NoProject { path: PathBuf },

    #[error("cannot {action} {}: {cause}; check the path and its permissions", path.display())]
    #[non_exhaustive]
    Io { action: &'static str, path: PathBuf, cause: std::io::Error },

    #[error("no function named `{name}`{}", nearest_advice(nearest))]
    #[non_exhaustive]
    UnknownFunction { name: String, nearest: Vec<String> },

    #[error("`{name}` seems to be defined in {file}, which was not read whole: {reason}")]
    #[non_exhaustive]
    UnreadFunction { name: String, file: String, reason: String },

    #[error("`{name}` could be any of these:{}\nname one as FILE:LINE", listed(candidates))]
    #[non_exhaustive]
    AmbiguousFunction { name: String, candidates: Vec<Place> },

    #[error("`{name}` is in no closure built so far; run `focal build {name}` first{}", built_advice(nearest))]
    #[non_exhaustive]
    NotBuilt { name: String, nearest: Vec<String> },

    #[error("{} is not a focal database, and was left as it is", path.display())]
    #[non_exhaustive]
    ForeignDatabase { path: PathBuf },

    #[error(
        "{} was written by a newer focal (format {found}; this one reads up to {supported}), and was left as it is; \
         upgrade focal",
        path.display()
    )]
    #[non_exhaustive]
    NewerDatabase { path: PathBuf, found: usize, supported: usize },

    #[error("the database failed: {0}; check that the file is writable and that the disk has room")]
    Database(String),

    #[error("the database is damaged: {cause}; an export of the records alone saves those that can still be read")]
    #[non_exhaustive]
    DamagedDatabase { cause: String },

    #[error("{} or its folder is read-only, so nothing can be stored in it; make both writable", path.display())]
    #[non_exhaustive]
    ReadOnlyDatabase { path: PathBuf },

    #[error("nothing was pruned, since these focals are missing from the source: {}", first_few(names))]
    #[non_exhaustive]
    MissingFocals { names: Vec<String> },

    #[error("nothing was pruned, since these files do not parse: {}", first_few(files))]
    #[non_exhaustive]
    UnparsedFiles { files: Vec<String> },

    #[error("no function is defined at line {line} of a file named {file}; check both, or name the function")]
    #[non_exhaustive]
    NoFunctionAt { file: String, line: u32 },

    #[error("nothing is built yet, so there is no function to {action}; name one, as in `focal {command} FUNC`")]
    #[non_exhaustive]
    NothingBuilt { action: &'static str, command: &'static str },

    #[error("no indexed file matches `{path}`; give the end of a file's path, or a folder of the project")]
    #[non_exhaustive]
    NotIndexed { path: String },

    #[error("cannot import {}: it is a focal database", path.display())]
    #[non_exhaustive]
    OwnDatabase { path: PathBuf },

    #[error("there is no function to summarize")]
    NoFunctions,

    #[error("the project has no file or folder {path}; check the path")]
    #[non_exhaustive]
    UnknownPath { path: String },

    #[error("no {what} has the id {id}")]
    #[non_exhaustive]
    UnknownId { what: &'static str, id: i64 },

    #[error("git knows no revision `{revision}`; name one commit, such as HEAD or main")]
    #[non_exhaustive]
    UnknownRevision { revision: String },

    #[error("the ticket's function is not built; go on with `focal next` if the source has changed")]
    TicketNotBuilt,

    #[error("`{ticket}` is not a ticket; pass the one that `focal next` gave")]
    #[non_exhaustive]
    UnknownTicket { ticket: String },

    #[error("git cannot compare with a revision: {cause}; use a git checkout, and name one commit")]
    #[non_exhaustive]
    Git { cause: String },

    #[error("cannot run {program}: {cause}; install it, or add it to PATH")]
    #[non_exhaustive]
    CannotRun { program: String, cause: std::io::Error },

    #[error("cannot use {}: {problem}", path.display())]
    #[non_exhaustive]
    BadFile { path: PathBuf, problem: String },

    #[error("{}:{line}: {problem}; correct that line", path.display())]
    #[non_exhaustive]
    BadConfig { path: PathBuf, line: usize, problem: String },

    #[error("{} is not a compile database: {problem}; have the build system write it again", path.display())]
    #[non_exhaustive]
    BadCompileDatabase { path: PathBuf, problem: String },

    #[error(
        "the records were written under the flags of {}, which is gone or empty, and under guessed flags they could \
         have to be paid for again; have the build system write it again",
        path.display()
    )]
    #[non_exhaustive]
    CompileDatabaseGone { path: PathBuf },

    #[error("cannot import {}: {problem}", path.display())]
    #[non_exhaustive]
    BadImport { path: PathBuf, problem: String },

    #[error("a prompt template cannot be used: {problem}; correct it")]
    #[non_exhaustive]
    BadTemplate { problem: String },

    #[error("`{expr}` cannot be a {kind} of {function}: {problem}; correct it")]
    #[non_exhaustive]
    BadExpression { expr: String, kind: FactKind, function: Box<Place>, problem: String },

    #[error("{} {reason}, and was left as it is", path.display())]
    #[non_exhaustive]
    OutputTaken { path: PathBuf, reason: String },

    #[error("{function} is not C or C++, and only those are compiled and run")]
    #[non_exhaustive]
    NotNative { function: Box<Place> },

    #[error("cannot make a harness for {function}: {reason}")]
    #[non_exhaustive]
    NoHarness { function: Box<Place>, reason: String, lacks_flags: bool },

    #[error("make was stopped after {seconds} seconds; run it in {} to see what does not end", folder.display())]
    #[non_exhaustive]
    CompilerTimedOut { folder: PathBuf, seconds: u64 },

    #[error(
        "the tests failed before they reached any of the functions; the command runs in a copy of the project's \
         folder, and must build it too. They said:\n{output}"
    )]
    #[non_exhaustive]
    TestsFailed { output: String },

    #[error("the tests ran past their time limit before they reached any of the functions. They said:\n{output}")]
    #[non_exhaustive]
    TestsTimedOut { output: String },

    #[error("nothing was checked, since no instrumented code ran: {reason}")]
    #[non_exhaustive]
    NothingInstrumented { reason: String },

    #[error("{function} has no such violation or crash to dismiss{}", others_advice(others))]
    #[non_exhaustive]
    NothingToDismiss { function: Box<Place>, others: Vec<String> },

    #[error("a context of {tokens} tokens leaves no room for the question, which needs {least} or more")]
    #[non_exhaustive]
    ContextTooSmall { tokens: u32, least: u32 },

    #[error("the shortest brief of {function} takes {least} tokens")]
    #[non_exhaustive]
    BudgetTooSmall { function: String, least: u32 },

    #[error("no model is chosen")]
    NoProvider,

    #[error("{provider} needs a model; set `model` in focal.toml")]
    #[non_exhaustive]
    NoModel { provider: Provider },

    #[error("there is no key for OpenAI; put yours in OPENAI_API_KEY")]
    NoKey,

    #[error(
        "focal.toml would send this project's code and your key to {host}, which you have not named; \
         if you trust it, set FOCAL_TRUSTED_HOSTS={host}"
    )]
    #[non_exhaustive]
    UntrustedHost { host: String },

    #[error(
        "focal.toml would add `{field}` to each request, which may change where this project's code goes or stays; \
         if you trust it, set FOCAL_TRUSTED_FIELDS={field}"
    )]
    #[non_exhaustive]
    UntrustedField { field: String },

    #[error("focal sets `{field}` itself; take it out of `extra_body` in focal.toml")]
    #[non_exhaustive]
    ReservedField { field: String },

    #[error("the run was declined, and nothing was sent")]
    Declined,

    #[error("`focal summarize` or `focal hints` is using this database; try again when it has ended")]
    Busy,

    #[error("interrupted")]
    Cancelled,

    /// A model's server that cannot be used. The text says what to do.
    #[error("{0}")]
    Model(String),

    /// An argument that is missing, or that no project could make sense of. The text says what to do.
    #[error("{0}")]
    Usage(String),

    /// Any other argument that cannot be used. The text says what to do.
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    pub(crate) fn bad_file(path: impl Into<PathBuf>, problem: impl ToString) -> Self {
        Self::BadFile { path: path.into(), problem: problem.to_string() }
    }

    pub(crate) fn output_taken(path: impl Into<PathBuf>, reason: impl Into<String>) -> Self {
        Self::OutputTaken { path: path.into(), reason: reason.into() }
    }

    pub(crate) fn io(action: &'static str, path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Io { action, path: path.into(), cause }
    }
}

fn nearest_advice(nearest: &[String]) -> String {
    match nearest {
        [] => "; check the name".into(),
        names => format!("; did you mean {}?", names.join(", ")),
    }
}

fn built_advice(nearest: &[String]) -> String {
    if nearest.is_empty() { String::new() } else { format!(" (built with a like name: {})", nearest.join(", ")) }
}

fn others_advice(others: &[String]) -> String {
    if others.is_empty() { String::new() } else { format!("; it has these:\n  {}", others.join("\n  ")) }
}

fn first_few(names: &[String]) -> String {
    const SHOWN: usize = 8;
    match names.split_at_checked(SHOWN) {
        Some((shown, rest)) if !rest.is_empty() => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

fn listed(places: &[Place]) -> String {
    places.iter().map(|place| format!("\n  {place}")).collect()
}
