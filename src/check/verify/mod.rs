//! Checks conditions by running the code, in a copy of the project.
//!
//! `choose` finds the functions, `plan` has the front ends instrument them, `scratch` holds the `copy`, and `runner` runs
//! the tests there. What does not compile is taken out and the tests run again; each round takes out something, so the
//! rounds end. `judge` turns the `log` into statuses and coverage, and `history` stores those beside what earlier runs showed.
//! Then the tests run once more for each of the `mutants`. Only `runner` and this file know how the code is run.

pub(crate) mod choose;
pub(crate) mod copy;
pub(crate) mod dismiss;
pub(crate) mod history;
pub(crate) mod judge;
mod junit;
pub(crate) mod log;
pub(crate) mod mutants;
pub(crate) mod plan;
pub(crate) mod report;
mod runner;
mod sarif;
pub(crate) mod scratch;
mod watch;

use crate::base::error::{Error, Result};
use crate::base::{model::Place, progress::Progress};
use crate::check::generate;
use crate::index::Workspace;
use crate::summarize::refresh_records;
use judge::Inputs;
use log::Slot;
use plan::Plan;
use report::{TestRun, Tests, VerifyOptions, VerifyReport};
use runner::Runner;

const OUTPUT_LINES: usize = 40;

pub(crate) fn verify(
    workspace: &Workspace,
    tests: &Tests,
    options: &VerifyOptions,
    progress: &dyn Progress,
) -> Result<VerifyReport> {
    if !options.stubs.is_empty() && !matches!(tests, Tests::Generated) {
        return Err(Error::Usage("only generated inputs take doubles; tests bring their own".into()));
    }
    let places = choose::functions(workspace, options, progress)?;
    let report = match tests {
        Tests::Generated => generate::verdict::verify(workspace, places, options, progress),
        _ => run(workspace, places, tests, options, progress),
    };
    refresh_records(&workspace.store)?;
    report
}

/// Runs the tests, stores the statuses, and goes on to the mutants.
fn run(
    workspace: &Workspace,
    places: Vec<Place>,
    tests: &Tests,
    options: &VerifyOptions,
    progress: &dyn Progress,
) -> Result<VerifyReport> {
    let mut plan =
        workspace.analyse(progress, |analyser| Plan::new(&workspace.store, analyser, places, None, options))?;
    let runner = Runner::new(workspace, tests, plan.slots, options, progress)?;
    let (ended, log) = runner.run_until_stable(&mut plan)?;
    let lines: Vec<_> = ended.text.lines().collect();
    let output = lines[lines.len().saturating_sub(OUTPUT_LINES)..].join("\n");
    if !ended.succeeded() && !plan.targets.is_empty() && !plan.is_any_called(&log) {
        return Err(if ended.timed_out { Error::TestsTimedOut { output } } else { Error::TestsFailed { output } });
    }
    // A change may well touch only code that has nothing to check.
    if options.changed.is_none() || plan.instrumented().any(|target| !target.checks.is_empty()) {
        require_instrumented(workspace, &plan, &log)?;
    }
    let mut functions = judge::functions(&plan, &log, Inputs::Tests);
    history::store(&workspace.store, &plan, &mut functions)?;
    if options.mutants > 0 {
        runner.try_mutants(&plan, &log, &mut functions)?;
        mutants::store(&workspace.store, &plan, &functions, options.strengthen)?;
    }
    let tests = TestRun { exit_code: ended.exit_code, timed_out: ended.timed_out, output };
    Ok(VerifyReport::new(functions, tests, options, runner.scratch.folder.path()))
}

/// Fails if no program that ran had any instrumented code.
fn require_instrumented(workspace: &Workspace, plan: &Plan, log: &[Slot]) -> Result<()> {
    if plan.instrumented().any(|target| plan.is_loaded(target, log)) {
        return Ok(());
    }
    let skipped = plan.targets.iter().find_map(|it| Some((&it.place, plan.dropped.get(&it.slot)?)));
    let reason = match (plan.instrumented().next(), skipped) {
        (None, Some((place, reason))) => format!("no function can be instrumented, such as {place}: {reason}"),
        (None, None) => "the paths hold no function".into(),
        _ if workspace.root.join("CMakeCache.txt").exists() => {
            "CMake was run in the project's folder, so its makefiles name the original's files and not the copy's; \
             have the command run `cmake` first"
                .into()
        }
        (Some(first), _) => format!(
            "no program that the command ran was built from the copy of {} or of another instrumented file; \
             have it build the project and run the tests, with no absolute path to the original",
            first.place.file
        ),
    };
    Err(Error::NothingInstrumented { reason })
}
