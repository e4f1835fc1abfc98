//! The temporary folder of a run: the copy of the project, the runtime and the log.

use std::fs;
use std::path::{Path, PathBuf};

use super::copy::Copier;
use super::log::Log;
use super::plan::Plan;
use crate::base::error::{Error, Result};
use crate::base::progress::{Progress, Silent};
use crate::index::Workspace;

pub(crate) struct Scratch {
    /// Holds the copy, and all else that a run makes.
    pub folder: tempfile::TempDir,
    pub log: Log,
    /// Where the project's folder is copied to.
    pub copy: PathBuf,
    root: PathBuf,
    database: PathBuf,
    /// The lines that each instrumented file starts with.
    preamble: String,
}

impl Scratch {
    /// Nothing is copied yet: have [`Self::copier`] copy the project's folder.
    pub fn new(workspace: &Workspace, slots: u32, keep: bool) -> Result<Self> {
        let temporary = std::env::temp_dir().canonicalize().map_err(Error::io("find", std::env::temp_dir()))?;
        let mut builder = tempfile::Builder::new();
        builder.prefix("focal-verify-").disable_cleanup(keep);
        let folder = builder.tempdir_in(&temporary).map_err(Error::io("create a folder in", &temporary))?;
        let (log, header) = (Log { path: folder.path().join("log"), slots }, folder.path().join("runtime.h"));
        let Some(runtime) = crate::lang::probe_runtime(&header, &log.path, slots) else {
            let place = temporary.display();
            return Err(Error::Invalid(format!("C cannot include a file from {place}; set TMPDIR to a plainer path")));
        };
        replace(&header, &runtime.text)?;
        let (root, database) = (workspace.root.clone(), workspace.db_path.canonicalize().unwrap_or_default());
        let mut scratch = Self { folder, log, copy: PathBuf::new(), root, database, preamble: runtime.preamble };
        scratch.copy = scratch.copier(false, &Silent).copy_of(&scratch.root);
        Ok(scratch)
    }

    /// With `takes_generated`, the copy has the headers and sources of build folders.
    pub fn copier<'c>(&'c self, takes_generated: bool, progress: &'c dyn Progress) -> Copier<'c> {
        Copier { root: &self.root, database: &self.database, scratch: self.folder.path(), takes_generated, progress }
    }

    /// Writes the plan's files into the copy, without what it has dropped so far.
    pub fn instrument(&self, plan: &Plan) -> Result<()> {
        self.write(plan.files(&self.preamble))
    }

    /// Writes them as they were.
    pub fn restore(&self, plan: &Plan) -> Result<()> {
        self.write(plan.originals())
    }

    fn write<'p>(&self, files: impl Iterator<Item = (&'p str, String)>) -> Result<()> {
        for (path, text) in files {
            let path = self.copy.join(path);
            // A file under a build folder may not be in the copy, and one of the system's is only linked to.
            if path.canonicalize().is_ok_and(|real| real.starts_with(self.folder.path())) {
                replace(&path, &text)?;
            }
        }
        Ok(())
    }
}

/// Leaves a file that has this text already alone, so that it is not compiled again. The old one may be read-only.
pub(crate) fn replace(path: &Path, text: &str) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    let _ = fs::remove_file(path);
    fs::write(path, text).map_err(Error::io("write", path))
}
