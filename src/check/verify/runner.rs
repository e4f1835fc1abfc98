//! Runs the tests in an instrumented copy of the project.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::copy::Copier;
use super::log::Slot;
use super::mutants::{self, Trial};
use super::plan::Plan;
use super::report::{Tests, VerifiedFunction, VerifyOptions};
use super::scratch::{self, Scratch};
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::compile::{self, Output};
use crate::index::Workspace;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// A mutant may take this many times as long as the tests do without one, and this much more.
const SLOWDOWN: u32 = 3;
const GRACE: Duration = Duration::from_secs(2);

pub(super) struct Runner<'r> {
    pub scratch: Scratch,
    timeout: Duration,
    progress: &'r dyn Progress,
    /// The program and its arguments.
    words: Vec<OsString>,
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
        let scratch = Scratch::new(workspace, slots, options.keep)?;
        // A command configures the project again, and a harness goes by what was configured.
        let copier = scratch.copier(matches!(tests, Tests::Harness(_)), progress);
        progress.stage("copying the project", None);
        let words = match tests {
            Tests::Command(line) => ["sh", "-c", line].map(Into::into).into(),
            Tests::Harness(harness) => harness_command(harness, &copier)?,
            Tests::Generated => return Err(Error::Invalid("generated inputs have no command".into())),
        };
        copier.copy(&workspace.root)?;
        Ok(Self { scratch, timeout: options.timeout.unwrap_or(DEFAULT_TIMEOUT), progress, words })
    }

    /// Runs the tests once, with the slots that are on.
    fn run(&self, is_on: impl Fn(u32) -> bool, limit: Duration) -> Result<(Output, Vec<Slot>)> {
        let Scratch { folder, log, copy, .. } = &self.scratch;
        log.reset(is_on)?;
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).current_dir(copy);
        // Make goes on after an error, so that one run shows every check that does not compile. The errors are read.
        command.env("MAKEFLAGS", "k").env("LANGUAGE", "en").env("PWD", copy);
        let output = compile::run(&mut command, limit, self.progress, &|| false)?;
        scratch::replace(&folder.path().join("output.txt"), &output.text)?;
        Ok((output, log.read()?))
    }

    /// `baseline` is the log of the run with no mutant.
    pub fn try_mutants(&self, plan: &Plan, baseline: &[Slot], functions: &mut [VerifiedFunction]) -> Result<()> {
        let (mut limit, mut tests_pass) = (self.timeout, false);
        if mutants::count_reached(plan, baseline) > 0 {
            // This run has nothing left to build.
            let (output, log) = self.run(plan.is_on(), self.timeout)?;
            if !plan.is_any_called(&log) {
                return Err(Error::Invalid(
                    "the statuses are stored, but a second run of the command reached no function, so no mutant can \
                     be tried; make the command one that can be repeated, as with `mkdir -p`"
                        .into(),
                ));
            }
            (limit, tests_pass) = ((output.elapsed * SLOWDOWN + GRACE).min(limit), output.succeeded());
        }
        mutants::try_all(plan, baseline, functions, self.progress, &mut |is_on| {
            let (output, log) = self.run(is_on, limit)?;
            Ok(Trial { has_failed: tests_pass.then_some(!output.succeeded()), timed_out: output.timed_out, log })
        })?;
        // A mutant may have left behind a file that fails every later run.
        if tests_pass && !self.run(|_| false, self.timeout)?.0.succeeded() {
            self.progress.warn("after the mutants the tests fail with none, so they get no score");
            functions.iter_mut().flat_map(|it| &mut it.mutants).for_each(|mutant| mutant.killed = None);
        }
        Ok(())
    }

    /// Runs the tests until nothing that was inserted keeps them from compiling, or crashes them.
    pub fn run_until_stable(&self, plan: &mut Plan) -> Result<(Output, Vec<Slot>)> {
        self.progress.stage("running the tests", None);
        loop {
            self.progress.step(&format!("with {} functions instrumented", plan.instrumented().count()));
            self.scratch.instrument(plan)?;
            let (output, mut log) = self.run(plan.is_on(), self.timeout)?;
            if plan.drop_uncompilable(&output.text) {
                continue;
            }
            if output.succeeded() || output.timed_out {
                return Ok((output, log));
            }
            self.clear_bystanders(&mut log)?;
            if !plan.drop_fatal(&log) {
                return Ok((output, log));
            }
        }
    }

    /// One thread may end a process while another is in a check. That is not to blame if the tests fail with no check on.
    fn clear_bystanders(&self, log: &mut [Slot]) -> Result<()> {
        if log.iter().any(|slot| slot.was_cut_short && !slot.was_alone)
            && !self.run(|_| false, self.timeout)?.0.succeeded()
        {
            log.iter_mut().for_each(|slot| slot.was_cut_short = slot.was_alone);
        }
        Ok(())
    }
}
