//! Runs the code with one mutant on at a time, and sees whether the run fails and whether a postcondition notices.

use super::plan::{Plan, Target};
use super::report::{MutantCounts, VerifiedFunction};
use super::{judge::share, log::Slot};
use crate::base::error::Result;
use crate::base::feedback::FeedbackKind;
use crate::base::grade::{Mutant, MutantOutcome};
use crate::base::model::FactKind;
use crate::base::progress::Progress;
use crate::base::record::ConditionStatus;
use crate::store::Store;

/// The most missed mutants of one function that a model is shown.
const MOST_SHOWN: usize = 16;

/// How a run ended.
pub(crate) struct Trial {
    /// Absent if failing says nothing, as when the run fails with no mutant too.
    pub has_failed: Option<bool>,
    pub timed_out: bool,
    pub log: Vec<Slot>,
}

/// Runs the code once. It is told which slots are on, which is one mutant and its function's checks.
pub(crate) type Run<'r> = &'r mut dyn FnMut(&dyn Fn(u32) -> bool) -> Result<Trial>;

/// How many mutants `try_all` would run.
pub(crate) fn count_reached(plan: &Plan, baseline: &[Slot]) -> usize {
    plan.instrumented().flat_map(Target::mutant_slots).filter(|&slot| baseline[slot as usize].begun > 0).count()
}

/// `baseline` is the log of the run with no mutant, and `functions` are what was judged of it.
pub(crate) fn try_all(
    plan: &Plan,
    baseline: &[Slot],
    functions: &mut [VerifiedFunction],
    progress: &dyn Progress,
    run: Run,
) -> Result<()> {
    progress.stage("trying mutants", Some(count_reached(plan, baseline) as u64));
    for (function, target) in functions.iter_mut().zip(&plan.targets).filter(|it| it.0.skipped.is_none()) {
        for (slot, mutation) in target.mutant_slots().zip(&target.code.mutants) {
            let (line, change) = (mutation.line, mutation.change.clone());
            let mut mutant = Mutant { line, change, outcome: MutantOutcome::Missed, caught_by: None, killed: None };
            if plan.dropped.contains_key(&slot) {
                mutant.outcome = MutantOutcome::Invalid;
            } else if baseline[slot as usize].begun == 0 {
                mutant.outcome = MutantOutcome::Unreached;
            } else {
                progress.step(&format!("{}:{line}", target.place.file));
                try_one(plan, target, function, slot, &mut mutant, run)?;
            }
            function.mutants.push(mutant);
        }
    }
    Ok(())
}

fn try_one(
    plan: &Plan,
    target: &Target,
    function: &VerifiedFunction,
    own: u32,
    mutant: &mut Mutant,
    run: Run,
) -> Result<()> {
    let violated = function.postconditions.iter().filter(|it| it.status == ConditionStatus::Violated);
    let violated: Vec<_> = violated.filter_map(|it| it.expr.as_ref()).collect();
    let mut checks: Vec<_> = plan.live(target.check_slots()).collect();
    checks.retain(|(_, it)| it.is_gate || it.kind == FactKind::Postcondition && !violated.contains(&&it.expr));
    loop {
        let Trial { has_failed, timed_out, log } =
            run(&|slot| slot == own || slot == target.slot || checks.iter().any(|it| it.0 == slot))?;
        let catcher = checks.iter().find(|(slot, check)| !check.is_gate && log[*slot as usize].failed > 0);
        if let Some((_, check)) = catcher.filter(|_| mutant.caught_by.is_none()) {
            (mutant.outcome, mutant.caught_by) = (MutantOutcome::Caught, Some(check.expr.clone()));
        }
        if timed_out && mutant.caught_by.is_none() {
            mutant.outcome = MutantOutcome::TimedOut;
        }
        mutant.killed = has_failed;
        // A check that stopped the program has kept the tests, and the checks after it, from their turn.
        let count = checks.len();
        checks.retain(|(slot, _)| !log[*slot as usize].was_cut_short);
        if timed_out || checks.len() == count {
            return Ok(());
        }
    }
}

/// Keeps the survivors. With `strengthen`, a model is to be shown those that the postconditions missed.
pub(crate) fn store(store: &Store, plan: &Plan, functions: &[VerifiedFunction], strengthen: bool) -> Result<()> {
    store.write(|| {
        for (target, function) in plan.targets.iter().zip(functions).filter(|it| it.1.skipped.is_none()) {
            let (id, mut survivors) = (target.place.function_id, function.mutants.clone());
            survivors.retain(|it| it.is_reached() && (it.caught_by.is_none() || it.killed == Some(false)));
            store.set_grade(&target.place, &target.fingerprint, None, Some(&survivors))?;
            if !strengthen || store.version(id)? != target.version {
                continue;
            }
            for mutant in survivors.iter().filter(|it| it.outcome == MutantOutcome::Missed).take(MOST_SHOWN) {
                let line = plan.line(&target.place.file, mutant.line);
                store.add_feedback(id, FeedbackKind::MissedMutant, &mutant.change, line.trim())?;
            }
        }
        Ok(())
    })
}

pub(crate) fn count(functions: &[VerifiedFunction]) -> MutantCounts {
    let count =
        |is_counted: fn(&&Mutant) -> bool| functions.iter().flat_map(|it| &it.mutants).filter(is_counted).count();
    let (reached, caught) = (count(|it| it.is_reached()), count(|it| it.caught_by.is_some()));
    let killed = count(|it| it.killed == Some(true));
    MutantCounts {
        total: count(|_| true),
        reached,
        caught,
        share_caught: share(caught, reached),
        killed,
        share_killed: share(killed, count(|it| it.killed.is_some())),
    }
}
