//! Runs git, without the programs that a repository's own settings would have it run.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::base::error::{Error, Result};

/// What a hook or a user sets to choose one repository.
const REPOSITORY_VARIABLES: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];

/// An empty variable, which unlike `-c` can give its value to a setting of any name.
const EMPTY_VARIABLE: &str = "FOCAL_NO_VALUE";

pub(super) struct Git {
    pub folder: PathBuf,
    /// Whether the folder alone says which repository it is, whatever the environment does.
    is_by_folder: bool,
    emptied_settings: Vec<String>,
}

impl Git {
    /// As git would find it from `folder`.
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.into(), is_by_folder: false, emptied_settings: Vec::new() }
    }

    /// The repository that `folder` is in.
    pub fn around(folder: &Path) -> Self {
        Self { is_by_folder: true, ..Self::new(folder) }
    }

    /// Turns off the repository's own filters, which git runs on each file that it compares.
    pub fn without_filters(mut self) -> Result<Self> {
        let pattern = r"^filter\..*\.(clean|process|required)$";
        let listed = self.run("config --show-scope --name-only -z --get-regexp", &[pattern])?.unwrap_or_default();
        let fields: Vec<_> = listed.split_terminator('\0').collect();
        for [scope, name] in fields.as_chunks().0 {
            if matches!(*scope, "local" | "worktree") {
                self.emptied_settings.push(format!("--config-env={name}={EMPTY_VARIABLE}"));
            }
        }
        Ok(self)
    }

    /// What git prints, or its complaint.
    pub fn run(&self, words: &str, operands: &[&str]) -> Result<Result<String, String>> {
        let mut command = Command::new("git");
        command.arg("-C").arg(&self.folder).args(["-c", "core.fsmonitor="]).args(&self.emptied_settings);
        command.args(words.split(' ')).args(operands).stdin(Stdio::null());
        command.env(EMPTY_VARIABLE, "").env_remove("GIT_DIFF_OPTS");
        if self.is_by_folder {
            for name in REPOSITORY_VARIABLES {
                command.env_remove(name);
            }
        }
        let output = command.output().map_err(|cause| Error::CannotRun { program: "git".into(), cause })?;
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ok(if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr).trim().into()) })
    }
}

/// The top folder of the repository that `folder` is in.
pub(crate) fn top_folder(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

/// The paths that git tracks under `folder`, also in submodules, each with a NUL after it. Else why git cannot say.
pub(super) fn tracked(folder: &Path) -> Result<String, String> {
    let Some(marker) = top_folder(folder).map(|top| top.join(".git")) else { return Ok(String::new()) };
    if marker.is_dir() && !marker.join("index").exists() {
        return Ok(String::new());
    }
    // `--sparse` keeps a partial clone from fetching the folders that are not checked out.
    let git = Git::around(folder);
    let list = |words| git.run(words, &[]).unwrap_or_else(|error| Err(error.to_string()));
    list("ls-files -z --recurse-submodules --sparse").or_else(|_| list("ls-files -z"))
}

/// The folder that stands for `folder` in the worktree around `here`, if that is another one of the same repository.
pub(crate) fn in_other_worktree(folder: &Path, here: &Path) -> Option<PathBuf> {
    let (top, top_here) = (top_folder(folder)?, top_folder(here)?);
    let common = |top: &Path| {
        let path = Git::around(top).run("rev-parse --git-common-dir", &[]).ok()?.ok()?;
        top.join(path.trim_end_matches('\n')).canonicalize().ok()
    };
    if top == top_here || common(top)? != common(top_here)? {
        return None;
    }
    top_here.join(folder.strip_prefix(top).ok()?).canonicalize().ok()
}
