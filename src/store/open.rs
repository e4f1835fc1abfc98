//! Opens a database: checks whose it is, migrates it, and stands in for one that cannot be written.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags};
use rusqlite_migration::{M, Migrations};
use tempfile::TempDir;

use super::Store;
use crate::base::error::{Error, Result};

/// Marks a SQLite file as focal's: "focl".
pub(super) const APPLICATION_ID: i32 = 0x666f_636c;

/// The format version is the number of these that have run.
pub(super) const MIGRATIONS: &[&str] = &[
    include_str!("migrations/0001_index.sql"),
    include_str!("migrations/0002_records.sql"),
    include_str!("migrations/0003_search.sql"),
    include_str!("migrations/0004_slices.sql"),
    include_str!("migrations/0005_backup.sql"),
    include_str!("migrations/0006_incidental.sql"),
    include_str!("migrations/0007_evidence.sql"),
    include_str!("migrations/0008_inputs.sql"),
];

/// How long a writer waits for another, which may be indexing a large tree.
pub(super) const WRITER_PATIENCE: Duration = Duration::from_secs(600);

/// The ends of the names of a database's file, and of those that may hold its latest changes.
const PARTS: [&str; 3] = ["", "-wal", "-journal"];

impl Store {
    /// Opens the database, creating or migrating it as needed. Any other file is refused untouched.
    ///
    /// One that cannot be written is read through a temporary copy, which can then follow the source.
    /// A damaged one opens, so that it can be salvaged, and each use of it fails.
    pub fn open(path: &Path) -> Result<Self> {
        if path.exists() && !path.is_file() {
            return Err(Error::ForeignDatabase { path: path.into() });
        }
        if !path.exists() || is_writable(path)? {
            let mut store = Self::open_file(path, path)?;
            if store.damage.is_none() {
                store.follow_backup()?;
            }
            return Ok(store);
        }
        let (folder, copy) = temporary_file()?;
        copy_read_only(path, &copy)?;
        let mut store = Self::open_file(&copy, path)?;
        (store.read_only, store.folder) = (Some(path.into()), Some(folder));
        Ok(store)
    }

    /// An empty database that lives as long as the value.
    pub fn scratch() -> Result<Self> {
        let db = Connection::open_in_memory()?;
        MIGRATIONS.iter().try_for_each(|sql| db.execute_batch(sql))?;
        Ok(Self::new(db, Path::new(""), None))
    }

    fn new(db: Connection, path: &Path, damage: Option<String>) -> Self {
        db.set_prepared_statement_cache_capacity(128);
        Self { db, path: path.into(), backup: None, damage, read_only: None, folder: None }
    }

    /// A copy to try things on, which is removed when it is dropped.
    pub fn temporary_copy(&self) -> Result<Self> {
        let (folder, copy) = temporary_file()?;
        self.db.execute("VACUUM INTO ?", [copy.to_string_lossy()])?;
        let mut store = Self::open_file(&copy, &copy)?;
        store.folder = Some(folder);
        Ok(store)
    }

    /// `name` is what errors call the file.
    pub(super) fn open_file(path: &Path, name: &Path) -> Result<Self> {
        let version = if path.exists() { format_version(path, name) } else { Ok(0) };
        let mut db = Connection::open(path)?;
        db.busy_timeout(WRITER_PATIENCE)?;
        let damage = match version.and_then(|version| prepare(&mut db, path, version)) {
            Ok(()) => None,
            Err(Error::DamagedDatabase { cause }) => Some(cause),
            Err(error) => return Err(error),
        };
        Ok(Self::new(db, path, damage))
    }

    /// The file that holds what this store reads.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// To be called before work whose results would be lost with a temporary copy.
    pub fn check_writable(&self) -> Result<()> {
        match &self.read_only {
            Some(path) => Err(Error::ReadOnlyDatabase { path: path.clone() }),
            None => Ok(()),
        }
    }

    pub(super) fn check_intact(&self) -> Result<()> {
        match &self.damage {
            Some(cause) => Err(Error::DamagedDatabase { cause: cause.clone() }),
            None => Ok(()),
        }
    }
}

/// Reads nothing, since a reader leaves files beside a database that it cannot write.
fn is_writable(database: &Path) -> Result<bool> {
    // Closing a file drops all of this process's locks on it, so only SQLite may open one that can be opened.
    let explain = |error: rusqlite::Error| File::open(database).err().map_or(error.into(), Error::io("read", database));
    if Connection::open(database).map_err(explain)?.is_readonly(MAIN_DB)? {
        return Ok(false);
    }
    let real = database.canonicalize().map_err(Error::io("find", database))?;
    Ok(!real.parent().is_some_and(is_read_only_folder))
}

pub(crate) fn is_read_only_folder(folder: &Path) -> bool {
    tempfile::tempfile_in(folder)
        .is_err_and(|error| matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem))
}

/// A new folder, and the path of a database in it.
pub(super) fn temporary_file() -> Result<(TempDir, PathBuf)> {
    let folder = tempfile::tempdir().map_err(Error::io("create a folder in", std::env::temp_dir()))?;
    let file = folder.path().join("copy.db");
    Ok((folder, file))
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Copies a database with its log, and says whether nobody wrote to either meanwhile. SQLite itself would make files
/// beside a database in WAL mode, or if told not to would miss what is in the log.
pub(super) fn copy_files(database: &Path, copy: &Path) -> io::Result<bool> {
    let database = database.canonicalize()?;
    let stamp = |part| with_suffix(&database, part).metadata().ok().map(|it| (it.len(), it.modified().ok()));
    let before = PARTS.map(stamp);
    for part in PARTS {
        match File::open(with_suffix(&database, part)) {
            Ok(mut file) => _ = io::copy(&mut file, &mut File::create(with_suffix(copy, part))?)?,
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
    }
    Ok(before == PARTS.map(stamp))
}

fn copy_read_only(database: &Path, copy: &Path) -> Result<()> {
    if copy_files(database, copy).map_err(Error::io("make a temporary copy of", database))? {
        return Ok(());
    }
    // Its owner is writing, so the files that a reader needs are there, and SQLite can give one snapshot.
    for part in PARTS {
        let _ = std::fs::remove_file(with_suffix(copy, part));
    }
    read_only_connection(database)?.execute("VACUUM INTO ?", [copy.to_string_lossy()])?;
    Ok(())
}

pub(super) fn read_only_connection(path: &Path) -> Result<Connection> {
    let db = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    db.busy_timeout(WRITER_PATIENCE)?;
    Ok(db)
}

/// Reads the version without writing, so that a refused file stays as it was.
fn format_version(path: &Path, name: &Path) -> Result<usize> {
    let foreign = || Error::ForeignDatabase { path: name.into() };
    let db = read_only_connection(path)?;
    // Parsing the schema is a good part of a short command, so that is done here only ahead of a migration.
    let pragma = |name| db.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
    let is_empty = || db.query_row("SELECT count(*) = 0 FROM sqlite_schema", [], |row| row.get(0));
    let header = || -> rusqlite::Result<_> {
        let _snapshot = db.unchecked_transaction()?;
        let (id, version) = (pragma("application_id")?, pragma("user_version")? as u32 as usize);
        Ok((id, version, version < MIGRATIONS.len() && is_empty()?))
    };
    match header() {
        Ok((APPLICATION_ID, found, _)) if found > MIGRATIONS.len() => {
            Err(Error::NewerDatabase { path: name.into(), found, supported: MIGRATIONS.len() })
        }
        Ok((APPLICATION_ID, found, _)) => Ok(found),
        Ok((0, 0, true)) => Ok(0),
        Ok(_) => Err(foreign()),
        Err(error) if error.sqlite_error_code() == Some(ErrorCode::NotADatabase) => Err(foreign()),
        Err(error) => Err(error.into()),
    }
}

fn prepare(db: &mut Connection, path: &Path, version: usize) -> Result<()> {
    if version < MIGRATIONS.len() {
        migrate(db, path, MIGRATIONS.len())?;
    }
    // Otherwise SQLite compiles a kept statement again for each new value of a parameter.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    Ok(db.pragma_update(None, "synchronous", "NORMAL")?)
}

pub(super) fn migrate(db: &mut Connection, path: &Path, version: usize) -> Result<()> {
    // Two processes may find the same old file, and the migration library reads the version outside its transaction.
    let lock_path = with_suffix(path, "-lock");
    let lock = File::create(&lock_path).map_err(Error::io("create", &lock_path))?;
    lock.lock().map_err(Error::io("lock", &lock_path))?;
    db.pragma_update(None, "page_size", 16384)?;
    db.pragma_update(None, "application_id", APPLICATION_ID)?;
    db.pragma_update(None, "journal_mode", "WAL")?;
    let migrations = Migrations::new(MIGRATIONS.iter().map(|sql| M::up(sql)).collect());
    migrations.to_version(db, version).map_err(|error| match error {
        rusqlite_migration::Error::RusqliteError { err, .. } => err.into(),
        other => Error::Database(other.to_string()),
    })?;
    // Whoever still waits on the lock finds nothing left to do.
    let _ = std::fs::remove_file(&lock_path);
    Ok(())
}
