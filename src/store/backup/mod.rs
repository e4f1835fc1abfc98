//! A second copy of what cannot be rebuilt, in git's common folder. It outlives `git clean`, and worktrees share it.
//!
//! Triggers note each changed row in `backup_backlog`. After the commit those rows are saved, and the notes are cleared
//! only when the backup has committed too, so a crash between the two costs one repeat. On opening, a database takes
//! the rows that it lacks among those after the position that it has read up to. Neither step looks at any other row.
//! The database is always locked before the backup. A backup that fails never fails a command.

mod file;
mod location;
pub(super) mod tables;

use std::cell::{Cell, OnceCell};
use std::path::Path;
use std::time::Duration;

use rusqlite::{ErrorCode, OptionalExtension, Transaction, TransactionBehavior};

use super::Store;
use super::open::{WRITER_PATIENCE, is_read_only_folder};
use crate::base::error::{Error, Result};
use file::BackupFile;
use location::Location;
use tables::TABLES;

/// The key in `metadata` of the reader and its position.
const POSITION: &str = "backup_position";

/// Readers do not wait for a writer, which saves the whole backlog itself when it commits.
const SHORT_PATIENCE: Duration = Duration::from_millis(500);

pub(super) struct Backup {
    location: Location,
    file: OnceCell<BackupFile>,
    problem: Cell<Option<String>>,
}

/// Whether the project in this folder has had a default database.
pub(crate) fn has_backup(root: &Path) -> bool {
    Location::of_project(root).is_some_and(|location| location.file.is_file())
}

impl Backup {
    fn file(&self) -> Result<&BackupFile> {
        if let Some(file) = self.file.get() {
            return Ok(file);
        }
        let file = BackupFile::open(&self.location)?;
        Ok(self.file.get_or_init(|| file))
    }

    /// Keeps a failure for [`Store::take_backup_problem`]. A read-only repository is none.
    fn attempt(&self, work: impl FnOnce() -> Result<()>) {
        let Err(error) = work() else { return };
        if !is_read_only_folder(&self.location.common) {
            let cause = match error {
                Error::DamagedDatabase { cause } => format!("{cause}; remove it, and it is made again"),
                other => other.to_string(),
            };
            self.problem.set(Some(format!("cannot use the backup {}: {cause}", self.location.file.display())));
        }
    }
}

impl Store {
    /// From now on keeps the backup, if this is the default database of a project in a git repository.
    pub(super) fn follow_backup(&mut self) -> Result<()> {
        let Some(location) = Location::of_database(&self.path) else { return Ok(()) };
        TABLES.iter().try_for_each(|table| self.db.execute_batch(&table.triggers()))?;
        let backup = Backup { location, file: OnceCell::new(), problem: Cell::new(None) };
        backup.attempt(|| {
            let is_unused = !backup.location.file.exists() && self.metadata("basis")?.is_none();
            if is_unused { Ok(()) } else { self.restore(backup.file()?) }
        });
        self.backup = Some(backup);
        self.save_backlog();
        Ok(())
    }

    /// Whether the backup has given focals, settings or links that the built closures do not follow yet.
    pub fn awaits_rebuild(&self) -> Result<bool> {
        Ok(self.metadata("basis")?.is_some_and(|basis| basis.is_empty()))
    }

    /// Why the backup could not be read or written. It is given once.
    pub fn take_backup_problem(&self) -> Option<String> {
        self.backup.as_ref()?.problem.take()
    }

    pub(super) fn save_backlog(&self) {
        if let Some(backup) = &self.backup {
            backup.attempt(|| self.save(backup));
        }
    }

    pub(super) fn compact_backup(&self) {
        if let Some(backup) = &self.backup {
            backup.attempt(|| backup.file()?.compact(&backup.location));
        }
    }

    fn restore(&self, file: &BackupFile) -> Result<()> {
        let patience = match self.position(file)? {
            Some(position) if position == file.end()? => return Ok(()),
            Some(_) => SHORT_PATIENCE,
            None => WRITER_PATIENCE,
        };
        let Some(transaction) = self.begin_within(patience)? else { return Ok(()) };
        let _snapshot = file.begin(TransactionBehavior::Deferred)?;
        let position = self.position_or_start(file)?;
        let noted = "FROM backup_backlog WHERE table_name = ? AND identity = ?";
        let (mut is_noted, mut clear) =
            (self.db.prepare(&format!("SELECT 1 {noted}"))?, self.db.prepare(&format!("DELETE {noted}"))?);
        for table in TABLES {
            let (mut insert, mut taken) = (self.db.prepare(&table.insert(&self.db)?)?, 0);
            file.each_after(position, table, |identity, row| {
                // A change that is not saved yet, such as a removal, is newer than the backup.
                if !is_noted.exists([table.name, identity])? {
                    taken += insert.execute([identity, row])?;
                    clear.execute([table.name, identity])?;
                }
                Ok(())
            })?;
            if taken > 0 {
                self.outdate_basis(table.affects_closures)?;
            }
        }
        self.set_position(file, file.end()?)?;
        Ok(transaction.commit()?)
    }

    /// Keeps the next update from finding nothing to do, so that states follow the new rows, or closures do too.
    fn outdate_basis(&self, of_closures: bool) -> Result<()> {
        if of_closures {
            return self.set_metadata("basis", "");
        }
        let sql = "UPDATE metadata SET value = json_set(value, '$.files', NULL) WHERE key = 'basis' AND value != ''";
        Ok(self.db.execute_batch(sql)?)
    }

    fn save(&self, backup: &Backup) -> Result<()> {
        if !self.db.prepare_cached("SELECT 1 FROM backup_backlog")?.exists([])? {
            return Ok(());
        }
        let file = backup.file()?;
        let Some(transaction) = self.begin_within(SHORT_PATIENCE)? else { return Ok(()) };
        let saving = file.begin(TransactionBehavior::Immediate)?;
        let (position, end) = (self.position_or_start(file)?, file.end()?);
        let mut others = file.register()?;
        others.retain(|name| backup.location.has_worktree(name));
        for table in TABLES {
            let sql = "SELECT identity FROM backup_backlog WHERE table_name = ?";
            let identities: Vec<String> = self.rows(sql, [table.name], |row| row.get(0))?;
            if identities.is_empty() {
                continue;
            }
            let mut select = self.db.prepare_cached(&table.select(&self.db)?)?;
            for identity in &identities {
                let row: Option<String> = select.query_row([identity], |row| row.get(0)).optional()?;
                file.save(table, identity, row.as_deref(), &others)?;
            }
        }
        // With nothing unread before them, its own entries need no reading either.
        self.set_position(file, if position == end { file.end()? } else { position })?;
        saving.commit()?;
        self.db.execute("DELETE FROM backup_backlog", [])?;
        Ok(transaction.commit()?)
    }

    /// None if another process is still writing after that long.
    fn begin_within(&self, patience: Duration) -> Result<Option<Transaction<'_>>> {
        self.db.busy_timeout(patience)?;
        let begun = Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate);
        self.db.busy_timeout(WRITER_PATIENCE)?;
        match begun {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => Ok(None),
            begun => Ok(Some(begun?)),
        }
    }

    /// None if either the database or the backup is new to the other.
    fn position(&self, file: &BackupFile) -> Result<Option<i64>> {
        let stored = self.metadata(POSITION)?.unwrap_or_default();
        let position = stored.strip_prefix(&file.reader).and_then(|rest| rest.strip_prefix(' ')?.parse().ok());
        let end = file.end()?;
        Ok(position.filter(|position| *position <= end))
    }

    /// With no position, all of the backup is to be read and all of the database saved.
    fn position_or_start(&self, file: &BackupFile) -> Result<i64> {
        if let Some(position) = self.position(file)? {
            return Ok(position);
        }
        TABLES.iter().try_for_each(|table| self.db.execute_batch(&table.note_all()))?;
        Ok(0)
    }

    fn set_position(&self, file: &BackupFile, position: i64) -> Result<()> {
        self.set_metadata(POSITION, &format!("{} {position}", file.reader))
    }
}
