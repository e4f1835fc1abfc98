//! Where every built function stands and why, with no model.

use std::collections::HashMap;
use std::ops::Range;

use super::ledger::{Ledger, Policy};
use super::plan::{Pass, Plan, Task};
use crate::base::error::Result;
use crate::base::model::SymbolId;
use crate::base::record::State;
use crate::store::Store;
use crate::store::records::Standing;

#[derive(Default)]
pub(crate) struct Survey {
    pub standings: HashMap<SymbolId, Standing>,
    /// The records that a built function has, had last, or got in its cycle's first pass.
    pub used_records: Vec<i64>,
    /// The jobs that are still to be done.
    pub open_jobs: Vec<String>,
}

impl Survey {
    /// The standings that are not those in the database.
    pub(super) fn unstored(&self, store: &Store) -> Result<Vec<(SymbolId, &Standing)>> {
        let mut unstored = Vec::new();
        for (&id, standing) in &self.standings {
            if store.standing(id)?.as_ref() != Some(standing) {
                unstored.push((id, standing));
            }
        }
        Ok(unstored)
    }
}

/// Surveys all that is built, and brings the `functions` view up to date with it.
pub(crate) fn refresh(store: &Store) -> Result<Survey> {
    let unchanged = store.read(|| {
        let survey = survey(store)?;
        Ok(survey.unstored(store)?.is_empty().then_some(survey))
    })?;
    if let Some(survey) = unchanged {
        return Ok(survey);
    }
    // Again under the write lock, or a record that another run has just committed would be written over.
    store.write(|| rewrite(store))
}

/// The same, in a write transaction.
pub(super) fn rewrite(store: &Store) -> Result<Survey> {
    let survey = survey(store)?;
    survey.unstored(store)?.into_iter().try_for_each(|(id, standing)| store.set_standing(id, standing))?;
    Ok(survey)
}

pub(crate) fn survey(store: &Store) -> Result<Survey> {
    survey_plan(store, &Plan::load(store, None)?)
}

pub(super) fn survey_plan(store: &Store, plan: &Plan) -> Result<Survey> {
    let (ledger, mut survey) = (Ledger::new(store, plan, Policy::ANY_RECORD)?, Survey::default());
    for callee in plan.outside() {
        let id = callee.place.function_id;
        survey.standings.extend(store.standing(id)?.map(|standing| (id, standing)));
    }
    for component in &plan.components {
        for task in &plan.tasks[component.tasks.clone()] {
            if task.pass != Pass::Second || ledger.has_first_pass(task.members[0]) {
                survey_task(&ledger, task, &mut survey)?;
            }
        }
        name_stale_callees(plan, component.functions.clone(), &mut survey.standings);
    }
    Ok(survey)
}

fn survey_task(ledger: &Ledger, task: &Task, survey: &mut Survey) -> Result<()> {
    let open = ledger.reuse(task)?;
    for &member in &task.members {
        let (function, latest) = (&ledger.plan.functions[member], ledger.latest(member));
        let is_refuted = latest.as_ref().map_or(Ok(false), |stamp| ledger.is_refuted(member, stamp))?;
        let (state, reason) = match &open {
            Some(open) if open.positions().any(|position| position == member) => {
                let (state, reason) = explain(ledger, task, latest.is_some(), ledger.store.failure(&open.job)?);
                (state, Some(reason))
            }
            _ if is_refuted => {
                (State::Refuted, Some("`focal verify` refuted a condition, which the model is to repair".into()))
            }
            _ => (State::Done, None),
        };
        let (fingerprint, version) = (function.fingerprint.clone(), function.version.clone());
        let record_id = latest.map(|stamp| stamp.record_id);
        let standing = Standing { fingerprint, record_id, state, reason, version, stale_callee: None };
        survey.standings.insert(function.place.function_id, standing);
        survey.used_records.extend(record_id);
    }
    survey.open_jobs.extend(open.map(|open| open.job));
    Ok(())
}

/// Each member of a cycle reaches all the others, so what one of them lacks, all do.
fn name_stale_callees(plan: &Plan, members: Range<usize>, standings: &mut HashMap<SymbolId, Standing>) {
    let is_behind = |function: &usize| !standings.get(&plan.id(*function)).is_some_and(Standing::is_up_to_date);
    let nearest = |member: usize| {
        let function = &plan.functions[member];
        function.callees.iter().chain(&function.peers).copied().find(is_behind)
    };
    let found: Vec<_> = members.clone().map(nearest).collect();
    if found.iter().all(Option::is_none) {
        return;
    }
    for (member, nearest) in members.zip(found) {
        let callee = nearest.or(plan.functions[member].peers.first().copied());
        if let Some(standing) = standings.get_mut(&plan.id(member)) {
            standing.stale_callee = callee.map(|callee| plan.name(callee).into());
        }
    }
}

fn explain(ledger: &Ledger, task: &Task, has_record: bool, failure: Option<String>) -> (State, String) {
    let callees = task.members.iter().flat_map(|&member| &ledger.plan.functions[member].callees);
    let unwritten = callees.chain(&task.awaited_peers).find(|&&callee| ledger.latest(callee).is_none());
    match (task.pass, failure, unwritten.map(|&callee| ledger.plan.name(callee))) {
        (Pass::Second, Some(reason), _) => (State::Provisional, format!("its second pass failed: {reason}")),
        (Pass::Second, None, _) => (State::Provisional, "it is in a cycle, and is due a second pass".into()),
        (_, Some(reason), _) => (State::Failed, reason),
        (_, None, Some(callee)) => {
            (if has_record { State::Stale } else { State::Waiting }, format!("it waits for {callee}"))
        }
        (_, None, None) if has_record => (State::Stale, "it, something that it uses, or a callee has changed".into()),
        (_, None, None) => (State::Pending, "it has not been summarized yet".into()),
    }
}
