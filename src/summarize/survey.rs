//! Where every built function stands and why, with no model.

use std::collections::HashMap;

use super::ledger::{Ledger, Policy, Verdict};
use super::plan::{Pass, Plan, Task};
use crate::base::error::Result;
use crate::base::model::SymbolId;
use crate::base::record::State;
use crate::store::Store;
use crate::store::records::Standing;

pub(crate) struct Survey {
    pub standings: HashMap<SymbolId, Standing>,
    /// The records that a built function has, had last, or got in its cycle's first pass.
    pub used_records: Vec<i64>,
    /// The jobs that are still to be done.
    pub open_jobs: Vec<String>,
}

/// Surveys all that is built, and brings the `functions` view up to date with it.
pub(crate) fn refresh(store: &Store) -> Result<Survey> {
    let outdated = |survey: &Survey| -> Result<Vec<SymbolId>> {
        let stored = store.standings()?;
        Ok(survey.standings.iter().filter(|(id, now)| stored.get(id) != Some(now)).map(|(id, _)| *id).collect())
    };
    let unchanged = store.read(|| {
        let survey = survey(store)?;
        Ok(outdated(&survey)?.is_empty().then_some(survey))
    })?;
    if let Some(survey) = unchanged {
        return Ok(survey);
    }
    // Again under the write lock, or a record that another run has just committed would be written over.
    store.write(|| {
        let survey = survey(store)?;
        outdated(&survey)?.iter().try_for_each(|id| store.set_standing(*id, &survey.standings[id]))?;
        Ok(survey)
    })
}

pub(crate) fn survey(store: &Store) -> Result<Survey> {
    let plan = Plan::load(store, None)?;
    let ledger = Ledger::new(store, &plan, Policy::ANY_RECORD)?;
    let failures = store.failures()?;
    let mut survey = Survey { standings: HashMap::new(), used_records: Vec::new(), open_jobs: Vec::new() };
    for task in &plan.tasks {
        if task.pass == Pass::Second && !ledger.has_first_pass(task.members[0]) {
            continue;
        }
        let decision = ledger.decide(task)?;
        let failure = failures.get(&decision.job);
        let is_done = match &decision.verdict {
            Verdict::Reuse { turns, .. } => {
                ledger.settle(task, &decision, turns);
                true
            }
            Verdict::Ask { .. } => {
                survey.open_jobs.push(decision.job.clone());
                false
            }
        };
        for &member in &task.members {
            let function = &plan.functions[member];
            let record_id = ledger.latest(member).map(|stamp| stamp.record_id);
            let (state, reason) = match is_done || !decision.positions().any(|open| open == member) {
                true if ledger.latest(member).is_some_and(|stamp| ledger.is_refuted(member, &stamp)) => {
                    (State::Refuted, Some("`focal verify` refuted a condition, which the model is to repair".into()))
                }
                true => (State::Done, None),
                false => {
                    let (state, reason) = explain(&ledger, task, record_id.is_some(), failure);
                    (state, Some(reason))
                }
            };
            let standing = Standing { fingerprint: function.fingerprint.clone(), record_id, state, reason };
            survey.standings.insert(function.place.function_id, standing);
            survey.used_records.extend(record_id);
        }
    }
    Ok(survey)
}

fn explain(ledger: &Ledger, task: &Task, has_record: bool, failure: Option<&String>) -> (State, String) {
    let awaited = task.after.iter().flat_map(|&earlier| &ledger.plan.tasks[earlier].members);
    let unwritten = awaited.copied().find(|&callee| ledger.latest(callee).is_none());
    match (task.pass, failure, unwritten.map(|callee| ledger.plan.name(callee))) {
        (Pass::Second, Some(reason), _) => (State::Provisional, format!("its second pass failed: {reason}")),
        (Pass::Second, None, _) => (State::Provisional, "it is in a cycle, and is due a second pass".into()),
        (_, Some(reason), _) => (State::Failed, reason.clone()),
        (_, None, Some(callee)) => {
            (if has_record { State::Stale } else { State::Waiting }, format!("it waits for {callee}"))
        }
        (_, None, None) if has_record => (State::Stale, "it, something that it uses, or a callee has changed".into()),
        (_, None, None) => (State::Pending, "it has not been summarized yet".into()),
    }
}
