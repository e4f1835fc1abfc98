//! A project folder with its database: what every operation starts from.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::Analyser;
use crate::base::error::{Error, Result};
use crate::base::source::git;
use crate::store::{Store, has_backup, is_read_only_folder};

const OWN_FOLDER: &str = ".focal";
const DATABASE_NAME: &str = "focal.db";

/// Where a project and its database are. What is left out is found as the command line finds it.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct OpenOptions {
    /// The project folder. By default the one that the database remembers, or the same folder in the worktree that
    /// the process runs in. Else the nearest folder above with `.focal/` or `.git`, else the current one.
    pub project: Option<PathBuf>,
    /// The database file, by default `.focal/focal.db` in the project.
    pub db: Option<PathBuf>,
    /// Globs of ignored, excluded or outside files whose definitions may be shown whole. They are not remembered.
    pub disclose: Vec<String>,
    /// Whether the default database is made if there is none.
    pub purpose: Purpose,
}

/// What a project is opened for. `.focal/` marks a project's folder for all later commands, so reading makes none.
/// A temporary database then stands in, and what is written to it is gone with the [`Project`](crate::Project).
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// To store something. The database is made.
    #[default]
    Write,
    /// To ask the index. The database is made only in a folder that was named, or is marked as a project's already.
    Query,
    /// To read what is stored. The database is made only if git's folder has a backup of it.
    Read,
}

pub(crate) struct Workspace {
    pub root: PathBuf,
    pub db_path: PathBuf,
    pub store: Store,
    /// Whether the `exclude` and `include` of `focal.toml` count. Only a temporary copy may go without.
    pub is_filtered: bool,
    pub(super) disclose: Vec<String>,
    /// Runs at the end of each transaction that changes what is built, so that the layers above can follow it.
    pub(super) after_update: fn(&Analyser) -> Result<()>,
    /// Holds a temporary database. It comes after `store`, so that it is dropped after it.
    scratch: Option<TempDir>,
}

impl Workspace {
    pub fn open(options: &OpenOptions, after_update: fn(&Analyser) -> Result<()>) -> Result<Self> {
        let given_root = options.project.as_deref().map(existing_folder).transpose()?;
        let mut scratch = None;
        let (db_path, given_root) = match (&options.db, given_root) {
            (Some(db), root) => (db.clone(), root),
            (None, root) => {
                let root = root.map_or_else(enclosing_project, Ok)?;
                if options.wants_database_in(&root) {
                    (default_database(&root)?, Some(root))
                } else {
                    let folder = tempfile::tempdir().map_err(Error::io("create a folder in", std::env::temp_dir()))?;
                    (scratch.insert(folder).path().join(DATABASE_NAME), Some(root))
                }
            }
        };
        if let Some(folder) = db_path.parent() {
            std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        }
        let store = Store::open(&db_path)?;
        // A damaged database opens all the same, so that its records can be exported.
        let root = match (given_root, store.metadata("repo").unwrap_or_default()) {
            (Some(root), _) => root,
            (None, Some(remembered)) => {
                let here = existing_folder(Path::new(".")).ok();
                here.and_then(|here| git::in_other_worktree(remembered.as_ref(), &here)).unwrap_or(remembered.into())
            }
            (None, None) => enclosing_project()?,
        };
        Ok(Self { root, db_path, store, is_filtered: true, disclose: options.disclose.clone(), after_update, scratch })
    }

    /// Where the database is, or would be if a temporary one did not stand in.
    pub fn lasting_db_path(&self) -> PathBuf {
        if self.scratch.is_some() { self.root.join(OWN_FOLDER).join(DATABASE_NAME) } else { self.db_path.clone() }
    }

    /// The same project with a copy of its database, which is removed when it is dropped.
    pub fn temporary_copy(&self) -> Result<Self> {
        let (root, db_path, store) = (self.root.clone(), self.db_path.clone(), self.store.temporary_copy()?);
        Ok(Self {
            root,
            db_path,
            store,
            is_filtered: true,
            disclose: self.disclose.clone(),
            after_update: self.after_update,
            scratch: None,
        })
    }

    /// A path that is absolute or starts at the project's folder, as the database spells it. The folder itself is empty.
    pub fn relative(&self, path: &str) -> String {
        crate::base::source::tree_path(&self.root, Path::new(path))
    }
}

impl OpenOptions {
    fn wants_database_in(&self, root: &Path) -> bool {
        match self.purpose {
            Purpose::Write => true,
            _ if root.join(OWN_FOLDER).is_dir() => true,
            _ if is_read_only_folder(root) => false,
            Purpose::Query => self.project.is_some() || is_marked(root),
            Purpose::Read => has_backup(root),
        }
    }
}

fn is_marked(folder: &Path) -> bool {
    folder.join(OWN_FOLDER).is_dir() || folder.join(".git").exists() || has_backup(folder)
}

fn existing_folder(path: &Path) -> Result<PathBuf> {
    path.canonicalize().ok().filter(|found| found.is_dir()).ok_or_else(|| Error::NoProject { path: path.into() })
}

fn enclosing_project() -> Result<PathBuf> {
    let here = existing_folder(Path::new("."))?;
    let marked = here.ancestors().find(|folder| is_marked(folder));
    Ok(marked.unwrap_or(&here).to_owned())
}

/// Makes `.focal/`, which ignores itself in git, and gives the database's path in it.
fn default_database(root: &Path) -> Result<PathBuf> {
    let folder = root.join(OWN_FOLDER);
    if !folder.is_dir() {
        std::fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
        std::fs::write(folder.join(".gitignore"), "*\n").map_err(Error::io("write to", &folder))?;
    }
    Ok(folder.join(DATABASE_NAME))
}
