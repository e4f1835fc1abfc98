//! From the log to each condition's status, each function's coverage, and the totals.

use std::collections::BTreeMap;

use super::log::Slot;
use super::plan::{Plan, Target};
use super::report::{ConditionCounts, VerifiedFunction};
use crate::base::grade::{Coverage, CoveredBranch};
use crate::base::model::FactKind;
use crate::base::record::{Condition, ConditionStatus, Evidence, SeenValue};
use crate::lang::probe::{Point, Shape};

/// What the code ran on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Inputs {
    Tests,
    Generated,
}

/// One for each of the plan's targets.
pub(crate) fn functions(plan: &Plan, log: &[Slot], inputs: Inputs) -> Vec<VerifiedFunction> {
    plan.targets.iter().map(|target| function(plan, target, log, inputs)).collect()
}

/// `uncalled` says why the function was not called, if it was not.
fn verdict(slot: &Slot, shape: &Shape, uncalled: Option<&str>) -> (ConditionStatus, Evidence) {
    let undefined = slot.undefined + slot.unknown;
    let evidence = Evidence { checks: slot.passed + slot.failed, undefined, ..Evidence::default() };
    if slot.failed > 0 {
        let seen =
            |(expr, value): (&String, &Option<String>)| Some(SeenValue { expr: expr.clone(), value: value.clone()? });
        let values = shape.values.iter().zip(&slot.values).filter_map(seen).collect();
        return (
            ConditionStatus::Violated,
            Evidence { failures: slot.failed, line: Some(slot.line), values, ..evidence },
        );
    }
    if slot.passed > 0 && slot.armed.count_ones() == shape.implications {
        return (ConditionStatus::Held, evidence);
    }
    let note = match uncalled {
        Some(why) => why,
        _ if slot.passed + slot.vacuous > 0 => "the left side of an `implies` was never true, or a range always empty",
        _ if slot.unknown > 0 => {
            "it needs a capacity that only AddressSanitizer knows, or more than `old` or `forall` can take"
        }
        _ if slot.undefined > 0 => "it had a null pointer, a zero divisor or an index out of range each time",
        _ => "no call met the asserted preconditions and came as far",
    };
    (ConditionStatus::Unreached, Evidence { note: Some(note.into()), ..evidence })
}

fn function(plan: &Plan, target: &Target, log: &[Slot], inputs: Inputs) -> VerifiedFunction {
    let (skipped, calls) = (plan.dropped.get(&target.slot).cloned(), log[target.slot as usize].begun);
    let uncalled = match inputs {
        _ if calls > 0 => None,
        Inputs::Generated => Some("no generated input calls the function"),
        Inputs::Tests if plan.is_loaded(target, log) => Some("the tests do not call the function"),
        Inputs::Tests => Some("its file is a part of no program that the tests ran"),
    };
    let judged = |kind: FactKind, condition: &Condition| {
        let mut checks = target.check_slots().zip(&target.code.checks);
        let found = checks.find(|((_, check), _)| check.kind == kind && Some(&check.expr) == condition.expr.as_ref());
        let Some(((slot, _), shape)) = found.filter(|_| skipped.is_none()) else {
            return (ConditionStatus::Unchecked, None);
        };
        let (status, evidence) = match (plan.dropped.get(&slot), shape) {
            (Some(reason), _) | (None, Err(reason)) => {
                (ConditionStatus::Invalid, Evidence { note: Some(reason.clone()), ..Evidence::default() })
            }
            (None, Ok(shape)) => verdict(&log[slot as usize], shape, uncalled),
        };
        let is_unwatched = condition.expr.as_ref().is_some_and(|expr| target.unwatched.contains(expr));
        (status, Some(Evidence { is_generated: inputs == Inputs::Generated, is_unwatched, ..evidence }))
    };
    let of_kind = |kind| {
        let conditions = target.conditions.iter().filter(|it| it.0 == kind).map(|(_, condition)| {
            let (status, evidence) = judged(kind, condition);
            condition.clone().with_status(status, evidence)
        });
        conditions.collect()
    };
    VerifiedFunction {
        function: target.place.clone(),
        calls: skipped.is_none().then_some(calls),
        has_stale_record: target.has_stale_record,
        coverage: coverage(plan, target, log),
        preconditions: of_kind(FactKind::Precondition),
        postconditions: of_kind(FactKind::Postcondition),
        mutants: Vec::new(),
        skipped,
    }
}

fn coverage(plan: &Plan, target: &Target, log: &[Slot]) -> Option<Coverage> {
    if plan.dropped.contains_key(&target.coverage_slot?) || plan.dropped.contains_key(&target.slot) {
        return None;
    }
    let (mut lines, mut branches) = (BTreeMap::<u32, bool>::new(), Vec::new());
    for (Point { line, branch }, slot) in target.code.points.iter().zip(&log[target.first_point as usize..]) {
        let (line, is_taken) = (*line, slot.begun > 0);
        match branch.clone() {
            Some((condition, direction)) => branches.push(CoveredBranch { line, condition, direction, is_taken }),
            None => *lines.entry(line).or_default() |= is_taken,
        }
    }
    branches.sort_by_key(|branch| branch.line);
    let those = |is_reached| lines.iter().filter(|it| *it.1 == is_reached).map(|it| *it.0).collect();
    Some(Coverage { lines: lines.len(), unreached_lines: those(false), reached_lines: those(true), branches })
}

pub(super) fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

pub(super) fn count_conditions(functions: &[VerifiedFunction]) -> ConditionCounts {
    let all = || functions.iter().flat_map(|function| function.preconditions.iter().chain(&function.postconditions));
    let count = |status| all().filter(|condition| condition.status == status).count();
    let (held, violated) = (count(ConditionStatus::Held), count(ConditionStatus::Violated));
    ConditionCounts {
        held,
        violated,
        unreached: count(ConditionStatus::Unreached),
        invalid: count(ConditionStatus::Invalid),
        unchecked: count(ConditionStatus::Unchecked),
        suspected_bugs: all().filter(|condition| condition.is_suspected_bug).count(),
        regressions: all().filter(|condition| condition.is_regression()).count(),
        dismissed: violated - all().filter(|condition| condition.is_failing()).count(),
        share_held: share(held, held + violated),
    }
}
