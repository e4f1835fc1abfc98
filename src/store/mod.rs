//! All SQL, and the numbered migrations. It knows nothing of parsing or models.

mod backup;
mod built;
mod cache;
pub(crate) mod checks;
mod closures;
pub(crate) mod corrections;
mod declarations;
pub(crate) mod entry;
mod feedback;
mod grades;
pub(crate) mod graph;
mod health;
pub(crate) mod hints;
mod index;
mod inputs;
mod jobs;
pub(crate) mod legacy;
mod links;
pub(crate) mod manual;
mod open;
pub(crate) mod prune;
mod queries;
pub(crate) mod queue;
pub(crate) mod records;
pub(crate) mod rollups;
mod salvage;
pub(crate) mod search;
pub(crate) mod slices;
mod transfer;
pub(crate) mod untrusted;
mod v1;
mod vectors;
mod withhold;

use std::path::PathBuf;

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, ValueRef};
use rusqlite::{Connection, ErrorCode, OptionalExtension, ToSql};

pub(crate) use backup::has_backup;
pub(crate) use cache::{FileStamp, Results};
pub(crate) use closures::{Member, Notes, Request};
pub(crate) use declarations::Head;
pub(crate) use open::is_read_only_folder;
pub(crate) use vectors::StoredModel;

use crate::base::error::{Error, Result};
use crate::base::model::{SymbolId, Worded};

pub(crate) struct Store {
    db: Connection,
    path: PathBuf,
    backup: Option<backup::Backup>,
    /// What SQLite said, if the file was too damaged to be opened.
    damage: Option<String>,
    /// The database that this is a copy of, if that cannot be written.
    read_only: Option<PathBuf>,
    /// The folder of a temporary database. It comes after `db`, so that the file is closed first.
    folder: Option<tempfile::TempDir>,
}

impl Store {
    pub fn metadata(&self, key: &str) -> Result<Option<String>> {
        self.check_intact()?;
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
        self.check_intact()?;
        let transaction = rusqlite::Transaction::new_unchecked(&self.db, rusqlite::TransactionBehavior::Immediate)?;
        let (value, is_kept) = work()?;
        if is_kept {
            transaction.commit()?;
            self.save_backlog();
        }
        Ok(value)
    }
}

#[doc(hidden)]
impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        let is_damage = matches!(error, rusqlite::Error::FromSqlConversionFailure(..))
            || matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase));
        if is_damage { Self::DamagedDatabase { cause: error.to_string() } } else { Self::Database(error.to_string()) }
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
