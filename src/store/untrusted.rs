//! Runs a query that a user or a model wrote, on a connection of its own that can only read.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use serde::Serialize;
use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::base::{model::worded_enum, progress::Progress};

/// What bounds a query. `None` lifts a limit.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SqlOptions {
    /// The most rows to return. By default 1,000.
    pub max_rows: Option<usize>,
    /// The most that the rows may take as JSON. By default 1,000,000.
    pub max_bytes: Option<usize>,
    /// A query that takes longer is an error. By default 10 seconds.
    pub timeout: Option<Duration>,
    /// First bring the database up to date with the source, and make the index if the query needs it.
    pub refresh: bool,
}

impl Default for SqlOptions {
    fn default() -> Self {
        Self {
            max_rows: Some(1000),
            max_bytes: Some(1_000_000),
            timeout: Some(Duration::from_secs(10)),
            refresh: false,
        }
    }
}

/// The result of a query.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SqlReport {
    /// The columns' names.
    pub columns: Vec<String>,
    /// Whole rows, with a value for each column. A blob is a string such as `x'00ff'`.
    pub rows: Vec<Vec<serde_json::Value>>,
    /// Whether there are more rows.
    pub is_truncated: bool,
    /// The limit that kept them out.
    pub cut_by: Option<SqlLimit>,
}

worded_enum! {
    /// A limit that cuts a query's result.
    pub enum SqlLimit {
        /// [`SqlOptions::max_rows`].
        Rows = "rows",
        /// [`SqlOptions::max_bytes`].
        Bytes = "bytes",
    }
}

/// Together these bound the memory that one row can take before its size is looked at.
const MAX_VALUE_BYTES: i32 = 8 << 20;
const MAX_COLUMNS: i32 = 128;

/// Pragmas whose argument names what to describe.
const DESCRIBING_PRAGMAS: &[&str] = &["table_list", "table_info", "table_xinfo", "index_list", "index_info"];
/// Pragmas that only read if they have no argument. FTS5 asks for `data_version` in every search.
const READABLE_PRAGMAS: &[&str] = &["data_version", "user_version"];
/// Functions that reach beyond the database.
const REFUSED_FUNCTIONS: &[&str] = &["load_extension", "fts3_tokenizer"];

pub(crate) struct Answer {
    pub report: SqlReport,
    /// The tables and views that the query reads.
    pub tables: BTreeSet<String>,
}

/// SQLite can be stopped only between steps, and one step may be slow. So the query has a thread of its own,
/// which is told to stop and is not waited for.
pub(crate) fn query(database: &Path, sql: &str, options: &SqlOptions, progress: &dyn Progress) -> Result<Answer> {
    let stop = Arc::new(AtomicBool::new(false));
    let (db, sql, limits) = (connect(database, stop.clone())?, sql.to_owned(), options.clone());
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new()
        .spawn(move || sender.send(run(db, &sql, &limits)).is_ok())
        .map_err(Error::io("start a thread to read", database))?;
    let started = Instant::now();
    let reason = loop {
        match receiver.recv_timeout(Duration::from_millis(20)) {
            Ok(answer) => return answer,
            Err(RecvTimeoutError::Disconnected) => break "the query ended with no result; simplify it".into(),
            Err(RecvTimeoutError::Timeout) => {}
        }
        if progress.is_cancelled() {
            break "the query was cancelled".into();
        }
        if let Some(timeout) = options.timeout.filter(|timeout| started.elapsed() >= *timeout) {
            break format!("the query was stopped after {timeout:?}; narrow it, and give any recursion an end");
        }
    };
    stop.store(true, Ordering::Relaxed);
    Err(Error::Invalid(reason))
}

fn connect(database: &Path, stop: Arc<AtomicBool>) -> Result<Connection> {
    let mut db = Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    db.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    db.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
    db.set_limit(Limit::SQLITE_LIMIT_COLUMN, MAX_COLUMNS)?;
    db.progress_handler(100, Some(move || stop.load(Ordering::Relaxed)))?;
    Ok(db)
}

fn only_reads(action: AuthAction) -> bool {
    let is_among = |names: &[&str], name: &str| names.iter().any(|listed| listed.eq_ignore_ascii_case(name));
    match action {
        AuthAction::Select | AuthAction::Read { .. } | AuthAction::Recursive => true,
        AuthAction::Function { function_name } => !is_among(REFUSED_FUNCTIONS, function_name),
        AuthAction::Pragma { pragma_name, pragma_value } => {
            is_among(DESCRIBING_PRAGMAS, pragma_name)
                || pragma_value.is_none() && is_among(READABLE_PRAGMAS, pragma_name)
        }
        _ => false,
    }
}

fn run(mut db: Connection, sql: &str, limits: &SqlOptions) -> Result<Answer> {
    let (sender, tables) = mpsc::channel();
    // SQLite reports a refusal under several codes.
    let refusal = Arc::new(OnceLock::new());
    let refused = refusal.clone();
    db.authorizer(Some(move |context: AuthContext| {
        if let AuthAction::Read { table_name, .. } = context.action {
            context.accessor.into_iter().chain([table_name]).for_each(|name| _ = sender.send(name.to_lowercase()));
        }
        if only_reads(context.action) {
            return Authorization::Allow;
        }
        _ = refused.set(());
        Authorization::Deny
    }))?;
    match read(&db, sql, limits) {
        Ok(report) => Ok(Answer { report, tables: tables.try_iter().collect() }),
        Err(error) => Err(Error::Invalid(explain(error, refusal.get().is_some()))),
    }
}

fn read(db: &Connection, sql: &str, limits: &SqlOptions) -> rusqlite::Result<SqlReport> {
    let mut statement = db.prepare(sql)?;
    // VACUUM is the one statement that the authorizer is not asked about beforehand.
    if !statement.readonly() || statement.column_count() == 0 {
        return Err(rusqlite::Error::InvalidQuery);
    }
    let columns: Vec<_> = statement.column_names().map(String::from).collect();
    let (mut cursor, mut rows, mut bytes) = (statement.query([])?, Vec::new(), 0);
    let cut_by = loop {
        let Some(row) = cursor.next()? else { break None };
        if limits.max_rows == Some(rows.len()) {
            break Some(SqlLimit::Rows);
        }
        let row = (0..columns.len()).map(|at| row.get_ref(at).map(json)).collect::<Result<Vec<_>, _>>()?;
        bytes += 2 + row.iter().map(|value| value.to_string().len() + 1).sum::<usize>();
        if limits.max_bytes.is_some_and(|most| bytes > most) {
            break Some(SqlLimit::Bytes);
        }
        rows.push(row);
    };
    Ok(SqlReport { columns, rows, is_truncated: cut_by.is_some(), cut_by })
}

fn json(value: ValueRef) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) if number.is_finite() => number.into(),
        ValueRef::Real(infinite) => infinite.to_string().into(),
        ValueRef::Text(bytes) => String::from_utf8_lossy(bytes).into(),
        ValueRef::Blob(bytes) => {
            format!("x'{}'", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>()).into()
        }
    }
}

fn explain(error: rusqlite::Error, was_refused: bool) -> String {
    use rusqlite::Error as Sql;
    const READ_ONLY: &str = "SQL is read-only here, with no ATTACH, transactions or settings; write one SELECT";
    const CORRECT: &str = "correct the query, with the tables and columns that the schema lists";
    match error {
        _ if was_refused => READ_ONLY.into(),
        Sql::InvalidQuery => READ_ONLY.into(),
        Sql::Empty => "the query is empty; write one SELECT".into(),
        Sql::MultipleStatement => "the query has several statements; run one SELECT at a time".into(),
        Sql::InvalidParameterCount(..) => "the query has parameters; write their values in their places".into(),
        _ if error.sqlite_error_code() == Some(ErrorCode::TooBig) => {
            format!("a value in the query is larger than {} MB; select less", MAX_VALUE_BYTES >> 20)
        }
        Sql::SqlInputError { msg, .. } => format!("{msg}; {CORRECT}"),
        _ => format!("{error}; {CORRECT}"),
    }
}
