//! `verify` with generated inputs: from an exploration to statuses, findings and the scores of mutants.

use super::api::discover::NOT_COMPILED;
use super::driver::trace::{Ending, Trace};
use super::exploration::{Exploration, Explored};
use super::report::GeneratedRun;
use super::search::campaign::{Workers, add_log};
use super::triage::findings::{Found, Reporter};
use crate::base::error::{Error, Result};
use crate::base::model::{FactKind, Place};
use crate::base::progress::Progress;
use crate::base::record::{ConditionStatus, Evidence};
use crate::check::verify::history;
use crate::check::verify::judge::{self, Inputs};
use crate::check::verify::log::Slot;
use crate::check::verify::mutants::{self, Trial};
use crate::check::verify::report::{TestRun, VerifiedFunction, VerifyOptions, VerifyReport};
use crate::index::Workspace;

pub(crate) fn verify(
    workspace: &Workspace,
    places: Vec<Place>,
    options: &VerifyOptions,
    progress: &dyn Progress,
) -> Result<VerifyReport> {
    let exploration = Exploration::run(workspace, places, options, progress)?;
    let mut report = exploration.judge(workspace, options)?;
    if options.mutants > 0 {
        exploration.try_mutants(&mut report.functions, progress)?;
        if options.stubs.is_empty() {
            mutants::store(&workspace.store, &exploration.plan, &report.functions, options.strengthen)?;
        }
        report.mutants = Some(mutants::count(&report.functions));
    }
    if options.keep {
        exploration.prepare_for_other_engines()?;
    }
    Ok(report)
}

impl Exploration {
    /// Stores the statuses, findings and questions too.
    pub fn judge(&self, workspace: &Workspace, options: &VerifyOptions) -> Result<VerifyReport> {
        let (store, plan) = (&workspace.store, &self.plan);
        let mut functions = judge::functions(plan, &self.log(), Inputs::Generated);
        functions.truncate(self.chosen);
        let mut found = Found::default();
        for Explored { driver, outcome, .. } in &self.units {
            Reporter { driver, plan, shows_flags: self.shows_flags }.report(&outcome.cases, &mut functions, &mut found);
        }
        for function in functions.iter_mut().filter(|it| it.calls.unwrap_or(0) == 0) {
            let reason = self.left_out.iter().find(|it| it.0 == function.function);
            function.skipped = reason.map(|it| it.1.clone()).or(function.skipped.take());
            function.coverage.take_if(|_| reason.is_some_and(|it| it.1 == NOT_COMPILED));
        }
        // These inputs say nothing of whether callers meet a precondition, so what tests have shown of it stands.
        let preconditions: Vec<_> = functions.iter_mut().map(|it| std::mem::take(&mut it.preconditions)).collect();
        // What holds with a double need not hold with the real callee.
        let is_real = options.stubs.is_empty();
        if is_real {
            history::store(store, plan, &mut functions)?;
        }
        for ((function, preconditions), target) in functions.iter_mut().zip(preconditions).zip(&plan.targets) {
            for condition in preconditions {
                let mut checks = plan.live(target.check_slots());
                let slot = checks
                    .find(|(_, it)| it.kind == FactKind::Precondition && Some(&it.expr) == condition.expr.as_ref());
                let Some((slot, _)) = slot.filter(|_| condition.evidence.is_some()) else {
                    function.preconditions.push(condition);
                    continue;
                };
                let rejected = self.units.iter().filter_map(|unit| unit.outcome.rejected.get(&slot)).sum();
                let evidence = Some(Evidence::of_filter(rejected));
                function.preconditions.push(condition.with_status(ConditionStatus::Unchecked, evidence));
            }
        }
        if is_real {
            found.store(store, plan, &functions)?;
        }

        let tests = TestRun { exit_code: Some(0), timed_out: false, output: String::new() };
        let mut report = VerifyReport::new(functions, tests, options, self.scratch.folder.path());
        (report.findings, report.questions) = (found.findings, found.questions);
        report.generated = self.units.iter().map(|unit| unit.summary(options.keep)).collect();
        Ok(report)
    }

    /// A mutant is killed if some stored input gives something else with it.
    fn try_mutants(&self, functions: &mut [VerifiedFunction], progress: &dyn Progress) -> Result<()> {
        let mut units = Vec::new();
        for Explored { driver, outcome, .. } in &self.units {
            let mut workers = Workers::new(driver, self.plan.slots);
            workers.begin(&self.plan.is_on())?;
            let (first, second) = (workers.observe(&outcome.inputs)?, workers.observe(&outcome.inputs)?);
            let (mut inputs, mut traces) = (Vec::new(), Vec::new());
            for ((input, first), second) in outcome.inputs.iter().zip(first).zip(second) {
                if first.is_clean() && first.is_like(&second) {
                    inputs.push(input.clone());
                    traces.push(first);
                }
            }
            units.push((workers, inputs, traces, outcome));
        }
        mutants::try_all(&self.plan, &self.log(), functions, progress, &mut |is_on| {
            let mut trial = Trial {
                has_failed: Some(false),
                timed_out: false,
                log: vec![Slot::default(); self.plan.slots as usize],
            };
            let mutant = self.plan.targets.iter().flat_map(|it| it.mutant_slots()).find(|&slot| is_on(slot));
            // Every function's preconditions must go on turning calls back.
            let is_gate = self.plan.gates();
            for (workers, inputs, traces, outcome) in &mut units {
                if mutant.is_some_and(|slot| outcome.log[slot as usize].begun == 0) {
                    continue;
                }
                workers.begin(&|slot| is_on(slot) || is_gate.contains(&slot))?;
                for (inputs, traces) in inputs.chunks(16).zip(traces.chunks(16)) {
                    let seen = workers.observe(inputs)?;
                    trial.has_failed = Some(
                        trial.has_failed == Some(true) || !seen.iter().zip(traces).all(|(new, old)| old.is_like(new)),
                    );
                    if seen.iter().any(|it: &Trace| it.ending == Ending::Hung) {
                        trial.timed_out = true;
                        break;
                    }
                }
                add_log(&mut trial.log, workers.log()?);
            }
            Ok(trial)
        })
    }

    /// Leaves a log, and each driver's inputs as bytes.
    fn prepare_for_other_engines(&self) -> Result<()> {
        self.scratch.log.reset(self.plan.is_on())?;
        for Explored { driver, outcome, .. } in &self.units {
            let folder = driver.folder.join("corpus");
            std::fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
            for (input, number) in outcome.inputs.iter().zip(1..) {
                let (mut bytes, path) = (Vec::new(), folder.join(format!("input{number}")));
                input.encode(&driver.target.api, &mut bytes);
                std::fs::write(&path, bytes).map_err(Error::io("write", &path))?;
            }
        }
        Ok(())
    }
}

impl Explored {
    fn summary(&self, is_kept: bool) -> GeneratedRun {
        let Self { driver, outcome, replayed } = self;
        GeneratedRun {
            unit: driver.target.api.unit.unit.clone(),
            runs: outcome.runs,
            replayed: *replayed,
            stored: outcome.inputs.len() + outcome.aborting.len() + outcome.cases.len(),
            guards: driver.target.guard.guards.describe().into(),
            stubs_reached: outcome.stubs_reached.iter().cloned().collect(),
            folder: is_kept.then(|| driver.folder.clone()),
        }
    }
}
