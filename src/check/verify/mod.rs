//! Checks conditions by running the code, in a copy of the project.
//!
//! `plan` has the front ends instrument the functions, `scratch` makes the copy, and `runner` runs the tests there.
//! What does not compile is taken out and the tests run again; each round takes out something, so the rounds end.
//! `judge` turns the `log` into statuses. Then the tests run once more for each of the `mutants`.

mod judge;
mod log;
mod mutants;
mod plan;
pub(crate) mod report;
mod runner;
mod scratch;

use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::index::Workspace;
use crate::summarize::refresh_records;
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
    let named = workspace.ensure_built(&options.functions, progress)?.into_iter().map(|place| place.function_id);
    let chosen = if options.closure { workspace.store.built_graph()?.closure(named) } else { named.collect() };
    let mut places = workspace.store.built_functions()?;
    places.retain(|place| chosen.is_empty() || chosen.contains(&place.function_id));
    if places.is_empty() {
        return Err(Error::NothingBuilt { action: "verify", command: "verify" });
    }
    let plan = workspace.analyse(progress, |analyser| Plan::new(&workspace.store, analyser, places, options))?;
    let report = run(workspace, plan, tests, options, progress);
    refresh_records(&workspace.store)?;
    report
}

/// Runs the tests, stores the statuses, and goes on to the mutants.
fn run(
    workspace: &Workspace,
    mut plan: Plan,
    tests: &Tests,
    options: &VerifyOptions,
    progress: &dyn Progress,
) -> Result<VerifyReport> {
    let runner = Runner::new(workspace, tests, plan.slots, options, progress)?;
    let (ended, log) = runner.run_until_stable(&mut plan)?;
    let lines: Vec<_> = ended.text.lines().collect();
    let output = lines[lines.len().saturating_sub(OUTPUT_LINES)..].join("\n");
    if !ended.succeeded() && log.iter().all(|slot| slot.begun == 0) {
        return Err(if ended.timed_out { Error::TestsTimedOut { output } } else { Error::TestsFailed { output } });
    }
    let mut functions: Vec<_> = plan.targets.iter().map(|target| judge::function(&plan, target, &log)).collect();
    judge::store(&workspace.store, &plan, &functions, &format!("{tests:?}"))?;
    if options.mutants > 0 {
        mutants::try_all(&runner, &plan, &log, &mut functions)?;
    }
    Ok(VerifyReport {
        conditions: judge::count_conditions(&functions),
        mutants: (options.mutants > 0).then(|| mutants::count(&functions)),
        functions,
        tests: TestRun { exit_code: ended.exit_code, timed_out: ended.timed_out, output },
        kept_folder: options.keep.then(|| runner.folder.path().into()),
    })
}
