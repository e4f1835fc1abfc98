//! Runs the tests in an instrumented copy of the project.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::log::{Log, Slot};
use super::plan::Plan;
use super::report::{Tests, VerifyOptions};
use super::scratch::{self, Copier};
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::compile::{self, Output};
use crate::index::Workspace;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

pub(super) struct Runner<'r> {
    /// Holds the copy, and all else that a run makes.
    pub folder: tempfile::TempDir,
    pub log: Log,
    pub timeout: Duration,
    pub progress: &'r dyn Progress,
    copy: PathBuf,
    /// The program and its arguments.
    words: Vec<OsString>,
    /// The lines that each instrumented file starts with.
    preamble: String,
}

/// Copies a harness, and gives the command that runs it against the project's copy.
fn harness_command(harness: &Path, copier: &Copier) -> Result<Vec<OsString>> {
    let found = harness.canonicalize().ok().filter(|folder| folder.join("Makefile").is_file());
    let found = found.ok_or_else(|| Error::bad_file(harness, "it has no Makefile; make it with `focal harness`"))?;
    copier.copy(&found)?;
    let project = format!("PROJECT={}", copier.copy_of(copier.root).to_string_lossy().replace('$', "$$"));
    // The smoke test's made-up arguments would violate preconditions that no real caller does.
    let make = ["make", &project, "FOCAL_NO_SMOKE=1", "FOCAL_OBJECTS=", "-sC"].map(Into::into);
    Ok(make.into_iter().chain([copier.copy_of(&found).into()]).collect())
}

impl<'r> Runner<'r> {
    pub fn new(
        workspace: &Workspace,
        tests: &Tests,
        slots: u32,
        options: &VerifyOptions,
        progress: &'r dyn Progress,
    ) -> Result<Self> {
        let temporary = std::env::temp_dir().canonicalize().map_err(Error::io("find", std::env::temp_dir()))?;
        let mut builder = tempfile::Builder::new();
        builder.prefix("focal-verify-").disable_cleanup(options.keep);
        let folder = builder.tempdir_in(&temporary).map_err(Error::io("create a folder in", &temporary))?;
        let (log, header) = (Log { path: folder.path().join("log"), slots }, folder.path().join("runtime.h"));
        let Some(runtime) = crate::lang::probe_runtime(&header, &log.path, slots) else {
            let place = temporary.display();
            return Err(Error::Invalid(format!("C cannot include a file from {place}; set TMPDIR to a plainer path")));
        };
        scratch::replace(&header, &runtime.text)?;

        progress.stage("copying the project", None);
        let database = workspace.db_path.canonicalize().unwrap_or_default();
        let copier = Copier { root: &workspace.root, database: &database, scratch: folder.path(), progress };
        let words = match tests {
            Tests::Command(line) => ["sh", "-c", line].map(Into::into).into(),
            Tests::Harness(harness) => harness_command(harness, &copier)?,
        };
        copier.copy(&workspace.root)?;
        let copy = copier.copy_of(&workspace.root);
        let timeout = options.timeout.unwrap_or(DEFAULT_TIMEOUT);
        Ok(Self { folder, log, timeout, progress, copy, words, preamble: runtime.preamble })
    }

    /// Runs the tests once, with the slots that are on.
    pub fn run(
        &self,
        is_on: impl Fn(u32) -> bool,
        limit: Duration,
        is_done: &dyn Fn() -> bool,
    ) -> Result<(Output, Vec<Slot>)> {
        self.log.reset(is_on)?;
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).current_dir(&self.copy);
        // Make goes on after an error, so that one run shows every check that does not compile. The errors are read.
        command.env("MAKEFLAGS", "k").env("LANGUAGE", "en").env("PWD", &self.copy);
        let output = compile::run(&mut command, limit, self.progress, is_done)?;
        scratch::replace(&self.folder.path().join("output.txt"), &output.text)?;
        Ok((output, self.log.read()?))
    }

    /// Runs the tests until nothing that was inserted keeps them from compiling, or crashes them.
    pub fn run_until_stable(&self, plan: &mut Plan) -> Result<(Output, Vec<Slot>)> {
        self.progress.stage("running the tests", None);
        loop {
            self.progress.step(&format!("with {} functions instrumented", plan.instrumented().count()));
            for (path, text) in plan.files(&self.preamble) {
                let path = self.copy.join(path);
                // A file under a build folder is not in the copy, and one of the system's is only linked to.
                if path.canonicalize().is_ok_and(|real| real.starts_with(self.folder.path())) {
                    scratch::replace(&path, &text)?;
                }
            }
            let (output, log) = self.run(plan.is_on(), self.timeout, &|| false)?;
            let has_failed = !output.succeeded() && !output.timed_out;
            if !(plan.drop_uncompilable(&output.text) || has_failed && plan.drop_fatal(&log)) {
                return Ok((output, log));
            }
        }
    }
}
