//! Keeps two runs from paying for the same job.
//!
//! A run holds a lock on a file beside the database for as long as it lives. The system drops the lock however
//! the run dies, so the next run knows at once that its leases are void, and no reply is too slow for a lease.
//! An agent has no process that focal can watch, so its leases expire.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use crate::base::error::{Error, Result};
use crate::store::Store;

const LOCK_INFIX: &str = "-run-";

/// A live run, which can take leases. Dropping it gives them up.
pub(crate) struct Holder<'a> {
    store: &'a Store,
    database: PathBuf,
    name: String,
    lock: Option<File>,
}

impl<'a> Holder<'a> {
    pub fn register(store: &'a Store, database: &Path) -> Result<Self> {
        let database = database.canonicalize().map_err(Error::io("find", database))?;
        let name = format!("{:x}-{:016x}", std::process::id(), fastrand::u64(..));
        // The database's write lock keeps another run from clearing the file away before it is locked.
        let lock = store.write(|| {
            for dead in holders(&database).into_iter().filter(|other| !is_alive(&database, other)) {
                store.release_leases_of(&dead)?;
                let _ = std::fs::remove_file(lock_path(&database, &dead));
            }
            let path = lock_path(&database, &name);
            let lock = File::create(&path).map_err(Error::io("create", &path))?;
            lock.lock().map_err(Error::io("lock", &path))?;
            Ok(lock)
        })?;
        Ok(Self { store, database, name, lock: Some(lock) })
    }

    /// Takes the lease on `job` unless someone has it. To be called in a write transaction.
    pub fn try_lease(&self, job: &str) -> Result<bool> {
        match self.store.lease(job)? {
            Some((holder, expires)) if expires || holder == self.name || is_alive(&self.database, &holder) => Ok(false),
            _ => self.store.take_lease(job, &self.name, None).map(|()| true),
        }
    }
}

impl Drop for Holder<'_> {
    fn drop(&mut self) {
        // If either fails, the next run clears up.
        let _ = self.store.release_leases_of(&self.name);
        self.lock = None;
        let _ = std::fs::remove_file(lock_path(&self.database, &self.name));
    }
}

/// Whether a live run has the lease on `job`.
pub(crate) fn is_held_by_run(store: &Store, database: &Path, job: &str) -> Result<bool> {
    let Some((holder, false)) = store.lease(job)? else { return Ok(false) };
    Ok(database.canonicalize().is_ok_and(|database| is_alive(&database, &holder)))
}

/// Whether any process is summarizing into this database.
pub(crate) fn is_run_active(database: &Path) -> bool {
    database.canonicalize().is_ok_and(|database| holders(&database).iter().any(|name| is_alive(&database, name)))
}

fn lock_path(database: &Path, holder: &str) -> PathBuf {
    let mut path = database.as_os_str().to_owned();
    path.push(format!("{LOCK_INFIX}{holder}.lock"));
    path.into()
}

fn holders(database: &Path) -> Vec<String> {
    let prefix = format!("{}{LOCK_INFIX}", database.file_name().unwrap_or_default().to_string_lossy());
    let entries = database.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    let holder = |name: &str| Some(name.strip_prefix(&prefix)?.strip_suffix(".lock")?.to_owned());
    entries.filter_map(|entry| holder(&entry.file_name().to_string_lossy())).collect()
}

fn is_alive(database: &Path, holder: &str) -> bool {
    File::open(lock_path(database, holder))
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}
