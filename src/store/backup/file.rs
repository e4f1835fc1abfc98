//! The backup's file, which holds the rows of all worktrees.
//!
//! A worktree sees its own entry for a row, or else the common one. A new row is common, so every worktree gets it.
//! Before a common entry is changed or removed, the other worktrees are given it as their own. So nothing that one
//! worktree does takes anything from another, and a new worktree starts from what was written last.

use std::time::Duration;

use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior, params};

use super::location::Location;
use super::tables::Table;
use crate::base::error::{Error, Result};

/// The worktree of a common entry.
const COMMON: &str = "";

const VERSION: u32 = 1;

/// It has SQLite's default journal, which unlike WAL can be read from a read-only folder.
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS backup AS SELECT hex(randomblob(16)) AS id;
    CREATE TABLE IF NOT EXISTS worktrees (name TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS entries (
        position INTEGER PRIMARY KEY AUTOINCREMENT,
        table_name TEXT NOT NULL,
        identity TEXT NOT NULL,
        worktree TEXT NOT NULL,
        row_json TEXT, -- NULL if the worktree has removed the row
        UNIQUE (table_name, identity, worktree)
    );";

/// No transaction on this file includes any analysis.
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct BackupFile {
    db: Connection,
    worktree: String,
    /// Names this file and this worktree, which is all that a position holds for.
    pub reader: String,
}

impl BackupFile {
    /// Creates it if there is none.
    pub fn open(location: &Location) -> Result<Self> {
        if let Some(folder) = location.file.parent() {
            std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        }
        let db = Connection::open(&location.file)?;
        db.busy_timeout(PATIENCE)?;
        match db.pragma_query_value(None, "user_version", |row| row.get(0))? {
            0 => db.execute_batch(&format!("BEGIN IMMEDIATE; {SCHEMA} PRAGMA user_version = {VERSION}; COMMIT"))?,
            VERSION => {}
            found => {
                let (path, supported) = (location.file.clone(), VERSION as usize);
                return Err(Error::NewerDatabase { path, found: found as usize, supported });
            }
        }
        let id: String = db.query_row("SELECT id FROM backup", [], |row| row.get(0))?;
        Ok(Self { db, worktree: location.worktree.clone(), reader: format!("{id} {}", location.worktree) })
    }

    pub fn begin(&self, behavior: TransactionBehavior) -> Result<Transaction<'_>> {
        Ok(Transaction::new_unchecked(&self.db, behavior)?)
    }

    /// The position of the last entry that was written.
    pub fn end(&self) -> Result<i64> {
        let mut select = self.db.prepare_cached("SELECT coalesce(max(seq), 0) FROM sqlite_sequence")?;
        Ok(select.query_row([], |row| row.get(0))?)
    }

    /// Visits the identity and JSON of each row that this worktree sees after `position`, in the order of their numbers.
    pub fn each_after(
        &self,
        position: i64,
        table: &Table,
        mut visit: impl FnMut(&str, &str) -> Result<()>,
    ) -> Result<()> {
        let order = table.number.map(|number| format!("ORDER BY row_json ->> '{number}'")).unwrap_or_default();
        let mut select = self.db.prepare(&format!(
            "SELECT identity, row_json FROM entries e NOT INDEXED
             WHERE position > ?1 AND table_name = ?2 AND row_json NOT NULL AND (
                 worktree = ?3 OR worktree = ?4 AND NOT EXISTS (
                     SELECT 1 FROM entries WHERE table_name = ?2 AND identity = e.identity AND worktree = ?3
                 )
             ) {order}"
        ))?;
        let mut rows = select.query(params![position, table.name, self.worktree, COMMON])?;
        while let Some(row) = rows.next()? {
            let (identity, json): (String, String) = row.try_into()?;
            visit(&identity, &json)?;
        }
        Ok(())
    }

    /// Adds this worktree to those that use the file, and gives the others.
    pub fn register(&self) -> Result<Vec<String>> {
        self.db.prepare_cached("INSERT OR IGNORE INTO worktrees VALUES (?)")?.execute([&self.worktree])?;
        let mut select = self.db.prepare_cached("SELECT name FROM worktrees WHERE name != ?")?;
        Ok(select.query_map([&self.worktree], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// Makes `row` what this worktree sees under `identity`, and keeps what `others` see unless that is nothing.
    pub fn save(&self, table: &Table, identity: &str, row: Option<&str>, others: &[String]) -> Result<()> {
        let entry = |worktree| Entry { db: &self.db, table: table.name, identity, worktree };
        let (own, common) = (entry(&self.worktree), entry(COMMON));
        if !table.is_shared {
            return own.set(row);
        }
        if let Some(before) = common.get()?
            && row != Some(&before)
        {
            others.iter().try_for_each(|other| entry(other).add(Some(&before)))?;
        }
        common.set(row)?;
        own.set(None)?;
        // Another worktree may still have the row, and make it common again.
        if row.is_none() && !others.is_empty() { own.add(None) } else { Ok(()) }
    }

    /// Forgets the worktrees that git no longer has, and gives unused room back to the file system.
    pub fn compact(&self, location: &Location) -> Result<()> {
        let transaction = self.begin(TransactionBehavior::Immediate)?;
        for gone in self.register()?.iter().filter(|name| !location.has_worktree(name)) {
            self.db.execute("DELETE FROM entries WHERE worktree = ?", [gone])?;
            self.db.execute("DELETE FROM worktrees WHERE name = ?", [gone])?;
        }
        transaction.commit()?;
        Ok(self.db.execute_batch("VACUUM")?)
    }
}

struct Entry<'e> {
    db: &'e Connection,
    table: &'e str,
    identity: &'e str,
    worktree: &'e str,
}

impl Entry<'_> {
    const ROW: &'static str = "FROM entries WHERE table_name = ? AND identity = ? AND worktree = ?";

    fn get(&self) -> Result<Option<String>> {
        let mut select = self.db.prepare_cached(&format!("SELECT row_json {}", Self::ROW))?;
        Ok(select.query_row([self.table, self.identity, self.worktree], |row| row.get(0)).optional()?.flatten())
    }

    /// With no row, it leaves no entry. A row that has changed gets a new position.
    fn set(&self, row: Option<&str>) -> Result<()> {
        if row.is_some() && self.get()?.as_deref() == row {
            return Ok(());
        }
        let mut delete = self.db.prepare_cached(&format!("DELETE {}", Self::ROW))?;
        delete.execute([self.table, self.identity, self.worktree])?;
        if row.is_some() { self.add(row) } else { Ok(()) }
    }

    /// An entry that exists stays.
    fn add(&self, row: Option<&str>) -> Result<()> {
        let mut insert = self.db.prepare_cached("INSERT OR IGNORE INTO entries VALUES (NULL, ?, ?, ?, ?)")?;
        insert.execute(params![self.table, self.identity, self.worktree, row])?;
        Ok(())
    }
}
