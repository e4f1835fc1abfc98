//! What the tests that are written cover and kill, and what they leave open.

use std::collections::BTreeSet;

use super::bench::{Difference, is_block};
use super::draft::Test;
use super::report::{OpenBranch, TestedFunction};
use crate::base::error::Result;
use crate::base::grade::{CoveredBranch, Mutant, MutantOutcome};
use crate::base::progress::Progress;
use crate::check::generate::api::discover::NOT_COMPILED;
use crate::check::generate::exploration::Exploration;
use crate::check::verify::judge::{self, Inputs};
use crate::check::verify::{log::Slot, plan::Target, report::VerifiedFunction};
use crate::index::Workspace;
use crate::lang::Anatomy;

/// Only by an assertion that it still has.
pub(super) fn is_killed_by(test: &Test, difference: &Difference) -> bool {
    difference.is_fatal || difference.bases.iter().any(|&basis| test.asserts(basis))
}

/// Stores each function's grade too, unless it had doubles. `killed` has the slots of mutants.
pub(super) fn functions(
    workspace: &Workspace,
    exploration: &Exploration,
    verified: &[VerifiedFunction],
    (tests, killed): (&[Test], &BTreeSet<u32>),
    progress: &dyn Progress,
) -> Result<Vec<TestedFunction>> {
    let (store, plan) = (&workspace.store, &exploration.plan);
    let mut log = vec![Slot::default(); plan.slots as usize];
    for &slot in tests.iter().flat_map(|it| &it.sample.reached).filter(|&&slot| !is_block(slot)) {
        log[slot as usize].begun = 1;
    }
    let places: Vec<_> = verified.iter().map(|it| &it.function).collect();
    let anatomies = workspace.analyse(progress, |analyser| analyser.dissect(&places))?;
    let mut functions = Vec::new();
    for ((target, verified), judged) in
        plan.targets.iter().zip(verified).zip(judge::functions(plan, &log, Inputs::Generated))
    {
        let id = target.place.function_id;
        let is_compiled = verified.skipped.as_deref() != Some(NOT_COMPILED);
        let mutants = plan.live(target.mutant_slots().zip(&target.code.mutants));
        let (mutants, coverage) =
            (Vec::from_iter(mutants.filter(|_| is_compiled)), judged.coverage.filter(|_| is_compiled));
        let survivors = mutants.iter().filter(|it| !killed.contains(&it.0)).map(|(slot, it)| {
            let is_reached = log[*slot as usize].begun > 0;
            let outcome = if is_reached { MutantOutcome::Missed } else { MutantOutcome::Unreached };
            Mutant {
                line: it.line,
                change: it.change.clone(),
                outcome,
                caught_by: None,
                killed: is_reached.then_some(false),
            }
        });
        let open = coverage.iter().flat_map(|it| &it.branches).filter(|it| !it.is_taken);
        functions.push(TestedFunction {
            function: target.place.clone(),
            skipped: verified.skipped.clone(),
            tests: tests.iter().filter(|it| it.function == id).map(Test::title).collect(),
            open_branches: open.map(|it| open_branch(target, it, anatomies.get(&id), tests)).collect(),
            coverage,
            searched: verified.coverage.clone(),
            mutants: mutants.len(),
            surviving_mutants: survivors.collect(),
        });
    }
    if exploration.units.iter().any(|it| !it.driver.doubles.is_empty()) {
        return Ok(functions);
    }
    store.write(|| {
        for (target, function) in plan.targets.iter().zip(&functions).filter(|it| it.1.skipped.is_none()) {
            let reached: Vec<_> = function.surviving_mutants.iter().filter(|it| it.is_reached()).cloned().collect();
            let survivors = (function.mutants > 0).then_some(&reached[..]);
            store.set_grade(&target.place, &target.fingerprint, function.coverage.as_ref(), survivors)?;
        }
        Ok(())
    })?;
    Ok(functions)
}

fn open_branch(target: &Target, branch: &CoveredBranch, anatomy: Option<&Anatomy>, tests: &[Test]) -> OpenBranch {
    let CoveredBranch { line, condition, direction, .. } = branch.clone();
    // The branch may be one operand of a test that takes several lines.
    let before = || anatomy.into_iter().flat_map(|it| &it.branches).filter(|it| it.line <= line);
    let around = before().filter(|it| it.condition.contains(&condition)).max_by_key(|it| it.line);
    let around = around.or_else(|| before().max_by_key(|it| it.line));
    let nearness = |test: &Test| {
        let points = (target.first_point..).zip(&target.code.points);
        let reached = points.filter(|(slot, point)| point.line <= line && test.sample.reached.contains(slot));
        let closest = reached.map(|(_, it)| (it.line, it.branch.as_ref().is_some_and(|it| it.0 == condition))).max()?;
        Some((closest, std::cmp::Reverse(test.sample.input.weight())))
    };
    let nearest = tests.iter().filter_map(|it| Some((nearness(it)?, it))).max_by_key(|it| it.0).map(|it| it.1);
    OpenBranch {
        line,
        direction,
        reached_when: around.map(|it| it.reached_when.clone()).unwrap_or_default(),
        nearest_test: nearest.map(Test::title),
        nearest_input: nearest.map(|it| it.script.lines().join("\n")),
        condition,
    }
}
