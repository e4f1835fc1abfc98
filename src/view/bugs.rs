//! The suspected bugs and regressions of all that is built.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::error::Result;
use crate::base::model::{FactKind, Place};
use crate::store::Store;

/// A violated condition that the code is blamed for or that held before, or a crash that the code is blamed for.
#[derive(Debug, Clone, Serialize, serde::Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SuspectedBug {
    /// Where.
    #[serde(flatten)]
    pub function: Place,
    /// The condition's expression, or the crash's cause.
    pub subject: String,
    /// The line and the values, or the calls that crash.
    pub counterexample: String,
    /// Why a model holds that the code is wrong, if one has said so.
    pub reason: Option<String>,
    /// Whether the condition held before the code changed.
    pub is_regression: bool,
}

/// By file and line.
pub(crate) fn suspected_bugs(store: &Store) -> Result<Vec<SuspectedBug>> {
    let (candidates, mut bugs) = (store.functions_with_feedback()?, Vec::new());
    for place in store.built_functions()?.into_iter().filter(|place| candidates.contains(&place.function_id)) {
        let (id, first) = (place.function_id, bugs.len());
        let mut add = |subject: String, counterexample, reason, is_regression| {
            if bugs[first..].iter().all(|known: &SuspectedBug| known.subject != subject) {
                bugs.push(SuspectedBug { function: place.clone(), subject, counterexample, reason, is_regression });
            }
        };
        let mut conditions = store.last_conditions(id, FactKind::Precondition)?;
        conditions.extend(store.last_conditions(id, FactKind::Postcondition)?);
        conditions.retain(|it| it.is_suspected_bug || it.is_regression());
        conditions.extend(store.earlier_violations(id)?.into_iter().filter(|it| it.is_suspected_bug));
        for condition in conditions {
            let (Some(expr), Some(evidence)) = (condition.expr, condition.evidence) else { continue };
            add(expr, evidence.to_string(), evidence.bug_reason, evidence.is_regression);
        }
        for crash in store.crashes(id)?.into_iter().filter(|crash| crash.bug_reason.is_some()) {
            add(crash.cause, crash.reproducer, crash.bug_reason, false);
        }
    }
    Ok(bugs)
}
