//! All SQL, and the numbered migrations. It knows nothing of parsing or models.

mod built;
mod cache;
pub(crate) mod checks;
mod closures;
pub(crate) mod corrections;
mod declarations;
pub(crate) mod entry;
pub(crate) mod graph;
mod health;
pub(crate) mod hints;
mod index;
mod jobs;
pub(crate) mod legacy;
mod links;
pub(crate) mod manual;
mod queries;
pub(crate) mod queue;
pub(crate) mod records;
pub(crate) mod rollups;
pub(crate) mod search;
pub(crate) mod slices;
mod transfer;
pub(crate) mod untrusted;
mod v1;
mod vectors;
mod withhold;

use std::path::Path;
use std::time::Duration;

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, ToSql};
use rusqlite_migration::{M, Migrations};

pub(crate) use cache::{FileStamp, Results};
pub(crate) use closures::{Member, Notes, Request};
pub(crate) use declarations::Head;
pub(crate) use vectors::StoredModel;

use crate::base::error::{Error, Result};
use crate::base::model::{SymbolId, Worded};

/// Marks a SQLite file as focal's: "focl".
const APPLICATION_ID: i32 = 0x666f_636c;

/// The format version is the number of these that have run.
const MIGRATIONS: &[&str] = &[
    include_str!("migrations/0001_index.sql"),
    include_str!("migrations/0002_records.sql"),
    include_str!("migrations/0003_search.sql"),
    include_str!("migrations/0004_slices.sql"),
];

/// How long a writer waits for another, which may be indexing a large tree.
const WRITER_PATIENCE: Duration = Duration::from_secs(600);

pub(crate) struct Store {
    db: Connection,
}

impl Store {
    /// Opens the database, creating or migrating it as needed. Any other file is refused untouched.
    pub fn open(path: &Path) -> Result<Self> {
        let version = if path.exists() { format_version(path)? } else { 0 };
        let mut db = Connection::open(path)?;
        db.busy_timeout(WRITER_PATIENCE)?;
        if version < MIGRATIONS.len() {
            migrate(&mut db, path)?;
        }
        db.pragma_update(None, "synchronous", "NORMAL")?;
        db.set_prepared_statement_cache_capacity(96);
        Ok(Self { db })
    }

    /// An empty database that lives as long as the value.
    pub fn scratch() -> Result<Self> {
        let db = Connection::open_in_memory()?;
        MIGRATIONS.iter().try_for_each(|sql| db.execute_batch(sql))?;
        db.set_prepared_statement_cache_capacity(96);
        Ok(Self { db })
    }

    pub fn metadata(&self, key: &str) -> Result<Option<String>> {
        Ok(self.db.query_row("SELECT value FROM metadata WHERE key = ?", [key], |row| row.get(0)).optional()?)
    }

    pub fn set_metadata(&self, key: &str, value: &str) -> Result<()> {
        self.db.execute("INSERT OR REPLACE INTO metadata VALUES (?, ?)", [key, value])?;
        Ok(())
    }

    /// Runs `work` as one transaction, or as part of the one that is open: all of its writes land, or none.
    pub fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.db.is_autocommit() {
            return work();
        }
        self.write_if(|| Ok((work()?, true)))
    }

    /// Runs `work` as one transaction, which is undone unless it also gives `true`.
    pub fn write_if<T>(&self, work: impl FnOnce() -> Result<(T, bool)>) -> Result<T> {
        let transaction = rusqlite::Transaction::new_unchecked(&self.db, rusqlite::TransactionBehavior::Immediate)?;
        let (value, is_kept) = work()?;
        if is_kept {
            transaction.commit()?;
        }
        Ok(value)
    }
}

/// Reads the version without writing, so that a refused file stays as it was.
fn format_version(path: &Path) -> Result<usize> {
    let foreign = || Error::ForeignDatabase { path: path.into() };
    if !path.is_file() {
        return Err(foreign());
    }
    // Closing a file drops all of this process's locks on it, so only SQLite may open one that can be opened.
    let explain =
        |error: rusqlite::Error| std::fs::File::open(path).err().map_or(error.into(), Error::io("read", path));
    let db = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY).map_err(explain)?;
    db.busy_timeout(WRITER_PATIENCE)?;
    let header = db.query_row(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version",
        [],
        |row| Ok((row.get::<_, i32>(0)?, row.get::<_, u32>(1)? as usize, row.get::<_, u32>(2)?)),
    );
    match header {
        Ok((APPLICATION_ID, found, _)) if found > MIGRATIONS.len() => {
            Err(Error::NewerDatabase { path: path.into(), found, supported: MIGRATIONS.len() })
        }
        Ok((APPLICATION_ID, found, _)) => Ok(found),
        Ok((0, 0, 0)) => Ok(0),
        Ok(_) => Err(foreign()),
        Err(error) if error.sqlite_error_code() == Some(ErrorCode::NotADatabase) => Err(foreign()),
        Err(error) => Err(error.into()),
    }
}

fn migrate(db: &mut Connection, path: &Path) -> Result<()> {
    // Two processes may find the same old file, and the migration library reads the version outside its transaction.
    let mut lock_path = path.as_os_str().to_owned();
    lock_path.push("-lock");
    let lock = std::fs::File::create(&lock_path).map_err(Error::io("create", &lock_path))?;
    lock.lock().map_err(Error::io("lock", &lock_path))?;
    db.pragma_update(None, "page_size", 16384)?;
    db.pragma_update(None, "application_id", APPLICATION_ID)?;
    db.pragma_update(None, "journal_mode", "WAL")?;
    let migrations = Migrations::new(MIGRATIONS.iter().map(|sql| M::up(sql)).collect());
    migrations.to_latest(db).map_err(|error| Error::Database(error.to_string()))?;
    // Whoever still waits on the lock finds nothing left to do.
    let _ = std::fs::remove_file(&lock_path);
    Ok(())
}

#[doc(hidden)]
impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error.to_string())
    }
}

#[doc(hidden)]
impl ToSql for SymbolId {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        self.0.to_sql()
    }
}

#[doc(hidden)]
impl FromSql for SymbolId {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_i64().map(Self)
    }
}

/// Reads a column that holds one of an enum's words.
struct Word<T>(T);

impl<T: Worded> FromSql for Word<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        T::from_word(value.as_str()?).map(Self).ok_or(FromSqlError::InvalidType)
    }
}

/// Reads or writes a column that holds JSON.
struct Json<T>(T);

impl<T: serde::de::DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(|error| FromSqlError::Other(error.into()))
    }
}

impl<T: serde::Serialize> ToSql for Json<T> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        let text = serde_json::to_string(&self.0);
        text.map(Into::into).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
    }
}
