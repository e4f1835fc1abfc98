//! Keeps the queue that agents take their work from, and the standings, true to the records.
//!
//! It is worked out for all that is built only after something else has changed the database. After an agent's record,
//! only that function's component is walked again, and then the callers of whatever that changed, leaves first.
//! So a step costs as much as its neighbours, whatever the size of the closure.

use std::collections::BTreeMap;

use super::ledger::{Decision, Ledger, Policy, Verdict};
use super::plan::Plan;
use super::survey;
use crate::base::error::Result;
use crate::base::model::SymbolId;
use crate::llm::scheduler;
use crate::store::Store;
use crate::store::queue::QueueState;
use crate::store::records::Standing;

/// A task that needs an answer.
pub(super) struct OpenTask {
    pub task: usize,
    pub decision: Decision,
    /// The member to ask about, once all that the task waits for is done.
    pub ready: Option<usize>,
}

/// A walk over a plan in which only real records count.
pub(super) struct Walk<'a> {
    pub ledger: Ledger<'a>,
    pub open: Vec<OpenTask>,
    /// For each function, whether it and all that it waits for are done.
    is_finished: Vec<bool>,
}

impl<'a> Walk<'a> {
    pub fn over(store: &'a Store, plan: &'a Plan) -> Result<Self> {
        let (ledger, mut open) = (Ledger::new(store, plan, Policy::REAL_RECORDS)?, Vec::new());
        let (mut is_finished, mut is_task_finished) = (vec![false; plan.functions.len()], Vec::new());
        for (position, callee) in plan.outside().iter().enumerate() {
            is_finished[position] = store.queue_state(callee.place.function_id)?.is_finished;
        }
        for (position, task) in plan.tasks.iter().enumerate() {
            let mut callees = task.members.iter().flat_map(|&member| &plan.functions[member].callees);
            let is_ready = callees.all(|&it| is_finished[it]) && task.after.iter().all(|&it| is_task_finished[it]);
            let decision = ledger.decide(task)?;
            let is_done = is_ready && matches!(decision.verdict, Verdict::Reuse { .. });
            is_task_finished.push(is_done);
            task.members.iter().for_each(|&member| is_finished[member] = is_done);
            match decision.verdict {
                Verdict::Reuse { ref turns, is_stored } => {
                    if is_ready && !is_stored {
                        ledger.store_turns(task, &decision, turns)?;
                    }
                    ledger.settle(task, &decision, turns);
                }
                Verdict::Ask { due } => {
                    open.push(OpenTask { task: position, decision, ready: is_ready.then_some(due) })
                }
            }
        }
        Ok(Self { ledger, open, is_finished })
    }
}

/// Makes the queue anew, unless it is current. This and `follow` are to be called in a write transaction.
pub(super) fn ensure(store: &Store) -> Result<()> {
    if store.is_queue_current()? {
        return Ok(());
    }
    let plan = Plan::load(store, None)?;
    let mut priorities = vec![0; plan.functions.len()];
    for (task, path_ahead) in plan.tasks.iter().zip(scheduler::paths_ahead(&plan.nodes())) {
        task.members.iter().for_each(|&member| priorities[member] = path_ahead.max(priorities[member]));
    }
    store.clear_queue()?;
    for (number, component) in plan.components.iter().enumerate() {
        component
            .functions
            .clone()
            .try_for_each(|member| store.enqueue(plan.id(member), number, priorities[member]))?;
    }
    update(store, &plan)?;
    store.mark_queue_current()
}

/// Takes account of a function's new record.
pub(super) fn follow(store: &Store, function: SymbolId) -> Result<()> {
    let mut changed = update(store, &Plan::around(store, function)?)?;
    changed.push(function);
    let mut due = BTreeMap::new();
    loop {
        for callee in changed {
            due.extend(store.unblocked_callers(callee)?);
        }
        let Some((_, caller)) = due.pop_first() else { return store.mark_queue_current() };
        changed = update(store, &Plan::around(store, caller)?)?;
    }
}

/// Writes the rows and standings of a plan's functions, and gives those that have changed for their callers.
fn update(store: &Store, plan: &Plan) -> Result<Vec<SymbolId>> {
    let Walk { open, is_finished, .. } = Walk::over(store, plan)?;
    let mut states: Vec<_> =
        is_finished.iter().map(|&is_finished| QueueState { is_finished, ..QueueState::default() }).collect();
    for task in &open {
        for member in task.decision.positions() {
            states[member].job.get_or_insert_with(|| task.decision.job.clone());
            states[member].is_ready |= task.ready == Some(member);
        }
    }
    let (standings, mut changed) = (survey::survey_plan(store, plan)?.standings, Vec::new());
    for (member, mut state) in states.into_iter().enumerate().skip(plan.outside().len()) {
        let (id, callees) = (plan.id(member), &plan.functions[member].callees);
        let standing = &standings[&id];
        // A function with a thousand callees would else be walked again after each of them.
        if !standing.state.has_current_record() {
            let unwritten = callees.iter().find(|&&callee| standings[&plan.id(callee)].record_id.is_none());
            state.blocker = unwritten.or(callees.iter().find(|&&it| !is_finished[it])).map(|&it| plan.id(it));
        }
        let (old_standing, old_state) = (store.standing(id)?, store.queue_state(id)?);
        let seen_by_callers = |it: &Standing| (it.record_id, it.is_up_to_date());
        if old_standing.as_ref().map(seen_by_callers) != Some(seen_by_callers(standing))
            || old_state.is_finished != state.is_finished
        {
            changed.push(id);
        }
        if old_standing.as_ref() != Some(standing) {
            store.set_standing(id, standing)?;
        }
        store.set_queue_state(id, &state)?;
    }
    Ok(changed)
}
