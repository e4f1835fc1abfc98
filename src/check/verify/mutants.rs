//! Runs the tests with one mutant on at a time, and sees whether a postcondition notices.

use std::time::Duration;

use super::plan::{Plan, Target};
use super::report::{Mutant, MutantCounts, MutantOutcome, VerifiedFunction};
use super::{judge::share, log::Slot, runner::Runner};
use crate::base::error::{Error, Result};
use crate::base::model::FactKind;

/// A mutant may take this many times as long as the tests do without one, and this much more.
const SLOWDOWN: u32 = 3;
const GRACE: Duration = Duration::from_secs(2);

/// `baseline` is the log of the run with no mutant.
pub(super) fn try_all(
    runner: &Runner,
    plan: &Plan,
    baseline: &[Slot],
    functions: &mut [VerifiedFunction],
) -> Result<()> {
    let limit = time_limit(runner, plan, baseline)?;
    for (function, target) in functions.iter_mut().zip(&plan.targets).filter(|it| it.0.skipped.is_none()) {
        for (slot, mutation) in target.mutant_slots().zip(&target.code.mutants) {
            let (outcome, caught_by) = if plan.dropped.contains_key(&slot) {
                (MutantOutcome::Invalid, None)
            } else if baseline[slot as usize].begun == 0 {
                (MutantOutcome::Unreached, None)
            } else {
                runner.progress.step(&format!("{}:{}", target.place.file, mutation.line));
                try_one(runner, plan, target, slot, baseline, limit)?
            };
            function.mutants.push(Mutant { line: mutation.line, change: mutation.change.clone(), outcome, caught_by });
        }
    }
    Ok(())
}

/// From a run that has nothing left to build.
fn time_limit(runner: &Runner, plan: &Plan, baseline: &[Slot]) -> Result<Duration> {
    let slots = plan.instrumented().flat_map(Target::mutant_slots);
    let reached = slots.filter(|&slot| baseline[slot as usize].begun > 0).count();
    if reached == 0 {
        return Ok(runner.timeout);
    }
    let (output, log) = runner.run(plan.is_on(), runner.timeout, &|| false)?;
    if log.iter().all(|slot| slot.begun == 0) {
        return Err(Error::Invalid(
            "the statuses are stored, but a second run of the command reached no function, so no mutant can be tried; \
             make the command one that can be repeated, as with `mkdir -p`"
                .into(),
        ));
    }
    runner.progress.stage("trying mutants", Some(reached as u64));
    Ok((output.elapsed * SLOWDOWN + GRACE).min(runner.timeout))
}

/// With the expression that caught it, if one did.
fn try_one(
    runner: &Runner,
    plan: &Plan,
    target: &Target,
    mutant: u32,
    baseline: &[Slot],
    limit: Duration,
) -> Result<(MutantOutcome, Option<String>)> {
    let live = || plan.live(target.check_slots());
    let gates: Vec<_> = live().filter(|(_, check)| check.is_gate).collect();
    let mut postconditions: Vec<_> = live()
        .filter(|(slot, check)| check.kind == FactKind::Postcondition && baseline[*slot as usize].failed == 0)
        .collect();
    while !postconditions.is_empty() {
        let is_on =
            |slot| slot == mutant || slot == target.slot || postconditions.iter().chain(&gates).any(|it| it.0 == slot);
        let violated = |log: &[Slot]| postconditions.iter().find(|(slot, _)| log[*slot as usize].failed > 0);
        let (output, log) =
            runner.run(is_on, limit, &|| runner.log.read().is_ok_and(|log| violated(&log).is_some()))?;
        if let Some((_, check)) = violated(&log) {
            return Ok((MutantOutcome::Caught, Some(check.expr.clone())));
        }
        if output.timed_out {
            return Ok((MutantOutcome::TimedOut, None));
        }
        // A check that stopped the program has kept those after it from their turn.
        let count = postconditions.len();
        postconditions.retain(|(slot, _)| !log[*slot as usize].was_cut_short);
        if postconditions.len() == count {
            break;
        }
    }
    Ok((MutantOutcome::Missed, None))
}

pub(super) fn count(functions: &[VerifiedFunction]) -> MutantCounts {
    let outcomes = || functions.iter().flat_map(|function| &function.mutants).map(|mutant| mutant.outcome);
    let reached = outcomes().filter(|it| !matches!(it, MutantOutcome::Unreached | MutantOutcome::Invalid)).count();
    let caught = outcomes().filter(|it| *it == MutantOutcome::Caught).count();
    MutantCounts { total: outcomes().count(), reached, caught, share_caught: share(caught, reached) }
}
