//! Checks conditions by running the code, in a copy of the project.
//!
//! `plan` has the front ends instrument the functions, `scratch` makes the copy, and `command` runs the tests there.
//! What does not compile, by `diagnostics`, is taken out and the tests run again; each round takes out something,
//! so the rounds end. `judge` turns the `log` into statuses. Then the tests run once more for each mutant.

mod command;
mod diagnostics;
mod judge;
mod log;
mod plan;
pub(crate) mod report;
mod scratch;

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::base::error::{Error, Result};
use crate::base::model::{FactKind, Place};
use crate::base::progress::Progress;
use crate::index::Analyser;
use crate::lang::probe::Runtime;
use crate::store::Store;
use command::{Ended, TestCommand};
use log::{Log, Slot};
use plan::{Plan, Target};
use report::{Mutant, MutantOutcome, TestRun, Tests, VerifyOptions, VerifyReport};

use crate::index::Workspace;
use crate::summarize::refresh_records;

pub(crate) fn verify(
    workspace: &Workspace,
    tests: &Tests,
    options: &VerifyOptions,
    progress: &dyn Progress,
) -> Result<VerifyReport> {
    let named = workspace.ensure_built(&options.functions, progress)?.into_iter().map(|place| place.function_id);
    let chosen = if options.closure { workspace.store.built_graph()?.closure(named) } else { named.collect() };
    let mut places = workspace.store.built_functions()?;
    places.retain(|place| chosen.is_empty() || chosen.contains(&place.function_id));
    if places.is_empty() {
        return Err(Error::NothingBuilt { action: "verify", command: "verify" });
    }
    let trial = workspace
        .analyse(progress, |analyser| Trial::prepare(&workspace.store, analyser, places, options, progress))?;
    let report = trial.run(&workspace.store, &workspace.root, &workspace.db_path, tests);
    refresh_records(&workspace.store)?;
    report
}

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// A mutant may take this many times as long as the tests do without one, and this much more.
const MUTANT_SLOWDOWN: u32 = 3;
const MUTANT_GRACE: Duration = Duration::from_secs(2);

const OUTPUT_LINES: usize = 40;

/// A project's copy, and the plan for it.
pub(crate) struct Trial<'t> {
    plan: Plan,
    runtime: Runtime,
    log: Log,
    folder: tempfile::TempDir,
    options: &'t VerifyOptions,
    progress: &'t dyn Progress,
}

impl<'t> Trial<'t> {
    pub fn prepare(
        store: &Store,
        analyser: &Analyser,
        places: Vec<Place>,
        options: &'t VerifyOptions,
        progress: &'t dyn Progress,
    ) -> Result<Self> {
        let plan = Plan::new(store, analyser, places, options)?;
        let temporary = std::env::temp_dir().canonicalize().map_err(Error::io("find", std::env::temp_dir()))?;
        let mut builder = tempfile::Builder::new();
        builder.prefix("focal-verify-").disable_cleanup(options.keep);
        let folder = builder.tempdir_in(&temporary).map_err(Error::io("create a folder in", &temporary))?;
        let log = Log { path: folder.path().join("log"), slots: plan.slots };
        let runtime =
            crate::lang::probe_runtime(&folder.path().join("runtime.h"), &log.path, plan.slots).ok_or_else(|| {
                Error::Invalid(format!(
                    "C cannot include a file from {}; set TMPDIR to a plainer path",
                    temporary.display()
                ))
            })?;
        Ok(Self { plan, runtime, log, folder, options, progress })
    }

    /// Runs the tests, stores the statuses, and goes on to the mutants.
    pub fn run(mut self, store: &Store, root: &Path, database: &Path, tests: &Tests) -> Result<VerifyReport> {
        let command = self.lay_out(root, database, tests)?;
        let (ended, log) = self.run_until_sound(&command)?;
        let lines: Vec<_> = ended.output.lines().collect();
        let output = lines[lines.len().saturating_sub(OUTPUT_LINES)..].join("\n");
        if ended.exit_code != Some(0) && log.iter().all(|slot| slot.begun == 0) {
            return Err(if ended.timed_out { Error::TestsTimedOut { output } } else { Error::TestsFailed { output } });
        }
        let mut functions: Vec<_> =
            self.plan.targets.iter().map(|target| judge::function(&self.plan, target, &log)).collect();
        judge::store(store, &self.plan, &functions, &format!("{tests:?}"))?;
        if self.options.mutants > 0 {
            let limit = self.mutant_limit(&command, &log)?;
            for (function, target) in functions.iter_mut().zip(&self.plan.targets).filter(|it| it.0.skipped.is_none()) {
                let mutants = target.mutant_slots().map(|slot| self.try_mutant(target, slot, &log, &command, limit));
                function.mutants = mutants.collect::<Result<_>>()?;
            }
        }
        Ok(VerifyReport {
            conditions: judge::count_conditions(&functions),
            mutants: (self.options.mutants > 0).then(|| judge::count_mutants(&functions)),
            functions,
            tests: TestRun { exit_code: ended.exit_code, timed_out: ended.timed_out, output },
            kept_folder: self.options.keep.then(|| self.folder.path().into()),
        })
    }

    fn timeout(&self) -> Duration {
        self.options.timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    /// It has the original's name, which a build may go by.
    fn copy_of(&self, root: &Path) -> PathBuf {
        self.folder.path().join("copy").join(root.file_name().unwrap_or("project".as_ref()))
    }

    fn lay_out(&self, root: &Path, database: &Path, tests: &Tests) -> Result<TestCommand> {
        self.progress.stage("copying the project", None);
        let (scratch, copy) = (self.folder.path(), self.copy_of(root));
        let words = match tests {
            Tests::Command(line) => ["sh", "-c", line].map(Into::into).into(),
            Tests::Harness(folder) => {
                let found = folder.canonicalize().ok().filter(|folder| folder.join("Makefile").is_file());
                let found =
                    found.ok_or_else(|| Error::bad_file(folder, "it has no Makefile; make it with `focal harness`"))?;
                scratch::copy(&found, &scratch.join("harness"), &[&found.join("build"), scratch])?;
                let mut project = std::ffi::OsString::from("PROJECT=");
                project.push(copy.to_string_lossy().replace('$', "$$"));
                // The smoke test's made-up arguments would violate preconditions that no real caller does.
                let make = ["make", "FOCAL_NO_SMOKE=1", "FOCAL_OBJECTS=", "-sC"].map(Into::into);
                make.into_iter().chain([scratch.join("harness").into(), project]).collect()
            }
        };
        scratch::copy(root, &copy, &[scratch, &database.canonicalize().unwrap_or_default()])?;
        scratch::replace(&scratch.join("runtime.h"), &self.runtime.text)?;
        Ok(TestCommand { words, folder: copy, output: scratch.join("output.txt") })
    }

    fn run_tests(&self, command: &TestCommand, limit: Duration, is_enough: &dyn Fn() -> bool) -> Result<Ended> {
        let ended = command.run(limit, &|| self.progress.is_cancelled() || is_enough())?;
        if self.progress.is_cancelled() { Err(Error::Cancelled) } else { Ok(ended) }
    }

    /// Runs the tests until nothing that was inserted keeps them from compiling, or crashes them.
    fn run_until_sound(&mut self, command: &TestCommand) -> Result<(Ended, Vec<Slot>)> {
        self.progress.stage("running the tests", None);
        loop {
            self.progress.step(&format!("with {} functions instrumented", self.plan.instrumented().count()));
            for (path, text) in self.plan.files(&self.runtime.preamble) {
                let path = command.folder.join(path);
                // A file under a build folder, or behind a link that leads out, is not in the copy.
                if path.canonicalize().is_ok_and(|real| real.starts_with(&command.folder)) {
                    scratch::replace(&path, &text)?;
                }
            }
            self.log.reset(self.plan.is_on())?;
            let (ended, log) = (self.run_tests(command, self.timeout(), &|| false)?, self.log.read()?);
            let has_failed = ended.exit_code != Some(0) && !ended.timed_out;
            if !(self.plan.drop_faulty(&diagnostics::faults(&ended.output)) || has_failed && self.plan.drop_fatal(&log))
            {
                return Ok((ended, log));
            }
        }
    }

    /// A mutant's time limit, from a run that has nothing left to build.
    fn mutant_limit(&self, command: &TestCommand, log: &[Slot]) -> Result<Duration> {
        let slots = self.plan.instrumented().flat_map(Target::mutant_slots);
        let reached = slots.filter(|&slot| log[slot as usize].begun > 0).count();
        if reached == 0 {
            return Ok(self.timeout());
        }
        self.log.reset(self.plan.is_on())?;
        let ended = self.run_tests(command, self.timeout(), &|| false)?;
        if self.log.read()?.iter().all(|slot| slot.begun == 0) {
            return Err(Error::Invalid(
                "the statuses are stored, but a second run of the command reached no function, so no mutant can be tried; \
                 make the command one that can be repeated, as with `mkdir -p`".into(),
            ));
        }
        self.progress.stage("trying mutants", Some(reached as u64));
        Ok((ended.elapsed * MUTANT_SLOWDOWN + MUTANT_GRACE).min(self.timeout()))
    }

    fn try_mutant(
        &self,
        target: &Target,
        slot: u32,
        before: &[Slot],
        command: &TestCommand,
        limit: Duration,
    ) -> Result<Mutant> {
        let mutation = &target.code.mutants[(slot - target.mutant_slots().start) as usize];
        let mutant =
            |outcome, caught_by| Mutant { line: mutation.line, change: mutation.change.clone(), outcome, caught_by };
        if self.plan.dropped.contains_key(&slot) {
            return Ok(mutant(MutantOutcome::Invalid, None));
        }
        if before[slot as usize].begun == 0 {
            return Ok(mutant(MutantOutcome::Unreached, None));
        }
        self.progress.step(&format!("{}:{}", target.place.file, mutation.line));
        let is_on = self.plan.is_on();
        let is_witness =
            |slot: u32, kind| kind == FactKind::Postcondition && is_on(slot) && before[slot as usize].failed == 0;
        let mut witnesses: Vec<_> =
            target.check_slots().filter(|(slot, check)| is_witness(*slot, check.kind)).collect();
        let gates: Vec<_> = target.check_slots().filter(|(slot, check)| check.is_gate && is_on(*slot)).collect();
        while !witnesses.is_empty() {
            let is_needed = |other| witnesses.iter().chain(&gates).any(|it| it.0 == other);
            self.log.reset(|other| other == slot || other == target.slot || is_needed(other))?;
            let catcher = || {
                let log = self.log.read().ok()?;
                witnesses.iter().find(|(slot, _)| log[*slot as usize].failed > 0).map(|(_, check)| check.expr.clone())
            };
            let ended = self.run_tests(command, limit, &|| catcher().is_some())?;
            match catcher() {
                Some(expr) => return Ok(mutant(MutantOutcome::Caught, Some(expr))),
                None if ended.timed_out => return Ok(mutant(MutantOutcome::TimedOut, None)),
                None => {}
            }
            // A check that stopped the program has kept those after it from their turn.
            let (log, count) = (self.log.read()?, witnesses.len());
            witnesses.retain(|(slot, _)| !log[*slot as usize].was_cut_short);
            if witnesses.len() == count {
                break;
            }
        }
        Ok(mutant(MutantOutcome::Missed, None))
    }
}
