//! Stores what a run showed beside what earlier runs did, and tells a regression by those.

use std::time::{SystemTime, UNIX_EPOCH};

use super::plan::{Plan, Target};
use super::report::VerifiedFunction;
use crate::base::error::Result;
use crate::base::model::FactKind;
use crate::base::record::{Condition, ConditionStatus};
use crate::store::Store;
use crate::store::checks::Checked;

/// `functions` are the plan's targets. Afterwards they say what is a regression, and have each violation that still stands.
pub(crate) fn store(store: &Store, plan: &Plan, functions: &mut [VerifiedFunction]) -> Result<()> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as i64);
    store.write(|| {
        for (target, function) in plan.targets.iter().zip(functions) {
            let before = function.preconditions.iter_mut().map(|it| (FactKind::Precondition, it));
            let after = function.postconditions.iter_mut().map(|it| (FactKind::Postcondition, it));
            for (kind, condition) in before.chain(after) {
                if let Some(new) = checked(plan, target, kind, condition, now) {
                    store_one(store, target, new, condition)?;
                }
            }
            if let Some(coverage) = &function.coverage {
                store.set_grade(&target.place, &target.fingerprint, Some(coverage), None)?;
            }
        }
        store.mark_queue_outdated()
    })
}

fn checked(plan: &Plan, target: &Target, kind: FactKind, condition: &Condition, now: i64) -> Option<Checked> {
    Some(Checked {
        function_id: target.place.function_id,
        kind,
        expr: condition.expr.clone()?,
        fingerprint: target.fingerprint.clone(),
        version: target.version.clone(),
        status: condition.status,
        evidence: condition.evidence.clone()?,
        text: condition.text.clone(),
        origin: condition.origin,
        start_line: Some(target.place.start_line),
        checked_at: now,
        tests: plan.source_hash.clone(),
        closure: String::new(),
    })
}

fn store_one(store: &Store, target: &Target, mut new: Checked, condition: &mut Condition) -> Result<()> {
    let history = store.checks_of(new.function_id, new.kind, &new.expr)?;
    let same_code = history.iter().find(|old| old.version == new.version && old.fingerprint == new.fingerprint);
    if new.status == ConditionStatus::Violated {
        let is_verdict = |old: &&Checked| matches!(old.status, ConditionStatus::Held | ConditionStatus::Violated);
        let last = same_code.filter(is_verdict).or_else(|| history.iter().find(is_verdict));
        new.evidence.is_regression = last.is_some_and(|last| has_regressed(last, &new));
        if let Some(old) = same_code {
            new.evidence.bug_reason.clone_from(&old.evidence.bug_reason);
            new.evidence.is_dismissed = old.evidence.is_dismissed;
        }
    }
    let standing = match same_code {
        Some(old) if !new.replaces(old) => old,
        _ => {
            store.set_checked(&new)?;
            &new
        }
    };
    if standing.status == ConditionStatus::Violated {
        let evidence = standing.evidence_at(target.place.start_line);
        *condition = condition.clone().with_status(standing.status, Some(evidence));
    }
    Ok(())
}

/// Whether a violation is due to a change, given the verdict before it. New inputs alone make no regression.
fn has_regressed(last: &Checked, new: &Checked) -> bool {
    if last.status == ConditionStatus::Violated {
        return last.evidence.is_regression && !last.evidence.is_dismissed;
    }
    // With tests, the change may also be to a caller or to a callee that is not followed.
    let is_same_kind_of_run = !last.evidence.is_generated && !new.evidence.is_generated;
    last.version != new.version || is_same_kind_of_run && last.tests != new.tests
}
