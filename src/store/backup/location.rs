//! Finds a project's backup in git's folder. It reads git's own files, so git need not be installed.

use std::path::{Path, PathBuf};

pub(super) struct Location {
    /// The folder that all worktrees of the repository share.
    pub common: PathBuf,
    pub file: PathBuf,
    /// The path from `common` to this worktree's own git folder, which starts with `.`.
    pub worktree: String,
}

impl Location {
    /// None unless it is the default database of a project in a git repository.
    pub fn of_database(database: &Path) -> Option<Self> {
        let database = std::path::absolute(database).ok()?;
        if !database.ends_with(".focal/focal.db") {
            return None;
        }
        Self::of_project(&database.parent()?.parent()?.canonicalize().ok()?)
    }

    pub fn of_project(root: &Path) -> Option<Self> {
        let top = root.ancestors().find(|folder| folder.join(".git").exists())?;
        let mut own = top.join(".git");
        if own.is_file() {
            own = top.join(first_line(&own)?.strip_prefix("gitdir: ")?);
        }
        let own = own.canonicalize().ok()?;
        if !own.join("HEAD").is_file() {
            return None;
        }
        let common = own.join(first_line(&own.join("commondir")).unwrap_or_default()).canonicalize().ok()?;
        let worktree = Path::new(".").join(own.strip_prefix(&common).ok()?).to_string_lossy().replace('\\', "/");
        let file = common.join("focal").join(root.strip_prefix(top).ok()?).join("backup.db");
        Some(Self { common, file, worktree })
    }

    /// Whether git still has the worktree of this name.
    pub fn has_worktree(&self, name: &str) -> bool {
        self.common.join(name).is_dir()
    }
}

fn first_line(file: &Path) -> Option<String> {
    Some(std::fs::read_to_string(file).ok()?.lines().next()?.to_owned())
}
