//! From the log to each condition's status, and from those to the database and the totals.

use super::log::Slot;
use super::plan::{Plan, Target};
use super::report::{ConditionCounts, VerifiedFunction};
use crate::base::error::Result;
use crate::base::model::FactKind;
use crate::base::record::{Condition, ConditionStatus, Evidence, SeenValue, digest};
use crate::lang::probe::Shape;
use crate::store::Store;
use crate::store::checks::Checked;

fn verdict(slot: &Slot, shape: &Shape, calls: u64) -> (ConditionStatus, Evidence) {
    let evidence = Evidence { checks: slot.passed + slot.failed, undefined: slot.undefined, ..Evidence::default() };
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
    let note = match () {
        _ if calls == 0 => "the tests do not call the function",
        _ if slot.passed + slot.vacuous > 0 => "the left side of an `implies` was never true",
        _ if slot.undefined > 0 => "it had a null pointer or a zero divisor each time",
        _ => "no call met the asserted preconditions and came as far",
    };
    (ConditionStatus::Unreached, Evidence { note: Some(note.into()), ..evidence })
}

pub(super) fn function(plan: &Plan, target: &Target, log: &[Slot]) -> VerifiedFunction {
    let (skipped, calls) = (plan.dropped.get(&target.slot).cloned(), log[target.slot as usize].begun);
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
            (None, Ok(shape)) => verdict(&log[slot as usize], shape, calls),
        };
        (status, Some(evidence))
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
        calls: (skipped.is_none() && !target.code.insertions.is_empty()).then_some(calls),
        preconditions: of_kind(FactKind::Precondition),
        postconditions: of_kind(FactKind::Postcondition),
        mutants: Vec::new(),
        skipped,
    }
}

/// What other tests have shown stands, unless these show more: a violation until the code that it ran has changed.
pub(super) fn store(store: &Store, plan: &Plan, functions: &[VerifiedFunction], tests: &str) -> Result<()> {
    store.write(|| {
        let (graph, tests) = (store.built_graph()?, digest([tests]));
        for (target, function) in plan.targets.iter().zip(functions).filter(|it| it.1.calls.is_some()) {
            let id = target.place.function_id;
            let reached: Vec<_> = graph.closure([id]).into_iter().filter_map(|id| store.fingerprint(id).ok()).collect();
            let closure = digest(reached.iter().map(String::as_str));
            let before = function.preconditions.iter().map(|it| (FactKind::Precondition, it));
            for (kind, condition) in
                before.chain(function.postconditions.iter().map(|it| (FactKind::Postcondition, it)))
            {
                let (Some(expr), Some(evidence)) = (&condition.expr, &condition.evidence) else { continue };
                let new = Checked { status: condition.status, tests: tests.clone(), closure: closure.clone() };
                let stands = |old: Checked| {
                    let says_more = match old.status {
                        ConditionStatus::Violated => new.status != ConditionStatus::Violated,
                        ConditionStatus::Held => new.status == ConditionStatus::Unreached,
                        _ => false,
                    };
                    says_more && old.tests != new.tests && old.closure == new.closure
                };
                let key = (id, target.fingerprint.as_str(), kind, expr.as_str());
                if !store.checked(key)?.is_some_and(stands) {
                    store.set_checked(key, &new, evidence)?;
                }
            }
        }
        Ok(())
    })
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
        share_held: share(held, held + violated),
    }
}
