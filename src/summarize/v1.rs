//! Migrates the records that focal 0.1.0 stored, whose keys hashed other text than the slice.
//!
//! A key cannot be translated without the code, and a database holds records of other branches too. So when built code
//! lacks a record and has an old one, its closures are built again by the old rules, in a scratch database. Each record
//! that is current there gets its function's new key. That happens once to a record, so no later edit goes unnoticed.

use std::collections::{HashMap, HashSet};

use super::ledger::{Ledger, Policy};
use super::plan::{Component, Function, Plan};
use super::survey;
use crate::base::error::Result;
use crate::base::model::SymbolId;
use crate::base::record::{Stamp, State, Turn, digest};
use crate::index::{self, Analyser};
use crate::store::Store;
use crate::store::records::Standing;

/// The key in `metadata` of a hash of the code that was left without records the last time. Empty if checks are to move.
const TRIED: &str = "v1_tried";

/// To be called in a write transaction, with the standings up to date. It leaves them so.
pub(super) fn migrate_if_due(analyser: &Analyser) -> Result<()> {
    let store = analyser.store;
    let hash = |functions: &[String]| digest(functions.iter().map(String::as_str));
    let awaiting = store.awaiting_new_keys()?;
    let tried = store.metadata(TRIED)?;
    if tried.as_deref() == Some("") || !awaiting.is_empty() && tried != Some(hash(&awaiting)) {
        migrate(analyser)?;
        store.mark_queue_outdated()?;
        survey::rewrite(store)?;
        store.set_metadata(TRIED, &hash(&store.awaiting_new_keys()?))?;
    }
    Ok(())
}

/// Gives each built function's old hash of its code, with the new one.
pub(super) fn migrate(analyser: &Analyser) -> Result<HashMap<String, String>> {
    let (store, scratch) = (analyser.store, index::v1_closures(analyser)?);
    scratch.write(|| store.copy_v1_records(&scratch))?;
    let (old_plan, plan) = (Plan::load(&scratch, None)?, Plan::load(store, None)?);
    migrate_checks(store, &scratch, &plan)?;
    let mut migration = Migration {
        old_standings: survey::survey_plan(&scratch, &old_plan)?.standings,
        scratch: &scratch,
        ledger: Ledger::new(store, &plan, Policy::ANY_RECORD)?,
        moved: HashSet::new(),
    };
    for component in &plan.components {
        migration.migrate_component(component)?;
    }
    let codes: HashMap<_, _> = plan.functions.iter().map(|it| (it.place.function_id, it.code())).collect();
    let pair = |old: &Function| Some((old.code(), codes.get(&old.place.function_id)?.clone()));
    Ok(old_plan.functions.iter().filter_map(pair).collect())
}

/// A check moves if the function and all that it reaches are as they were then. The others only say what held before.
fn migrate_checks(store: &Store, scratch: &Store, plan: &Plan) -> Result<()> {
    let (checked, graph): (HashSet<_>, _) = (store.with_v1_checks()?.into_iter().collect(), scratch.built_graph()?);
    for function in plan.functions.iter().filter(|it| checked.contains(&it.place.function_id)) {
        let id = function.place.function_id;
        let Ok(fingerprint) = scratch.fingerprint(id) else { continue };
        let reached: Vec<_> = graph.closure([id]).into_iter().filter_map(|id| scratch.fingerprint(id).ok()).collect();
        let closure = digest(reached.iter().map(String::as_str));
        store.rekey_checks(&function.place, [&fingerprint, &closure], [&function.fingerprint, &function.version])?;
    }
    Ok(())
}

struct Migration<'a> {
    scratch: &'a Store,
    old_standings: HashMap<SymbolId, Standing>,
    ledger: Ledger<'a>,
    /// The records that have got a new key in this walk.
    moved: HashSet<i64>,
}

impl Migration<'_> {
    fn migrate_component(&mut self, component: &Component) -> Result<()> {
        let (store, plan) = (self.ledger.store, self.ledger.plan);
        let mut finished = Vec::new();
        for member in component.functions.clone() {
            let Some(old) = self.old_standings.get(&plan.id(member)).cloned() else { continue };
            if let Some(record_id) = old.current_record()
                && self.has_same_callee_records(member)?
                && let Some(stamp) = self.rekey(member, record_id)?
                && old.state == State::Done
            {
                finished.push((member, stamp));
            }
        }
        // A cycle may have several records under one key, of which its turns say which is for this code.
        if let Some(version) = &plan.functions[component.functions.start].cycle_version
            && finished.len() == component.functions.len()
        {
            for (member, stamp) in finished {
                let (key, turn) = (self.ledger.key(member), Turn { stamp, changed: false });
                if store.cycle_turn(version, &key, 1)?.is_none() {
                    [1, 2].into_iter().try_for_each(|pass| store.set_cycle_turn(version, &key, pass, &turn))?;
                }
            }
        }
        plan.tasks[component.tasks.clone()].iter().try_for_each(|task| self.ledger.reuse(task).map(drop))
    }

    /// Gives the record, if it then has the function's key.
    fn rekey(&mut self, member: usize, record_id: i64) -> Result<Option<Stamp>> {
        let (store, key) = (self.ledger.store, self.ledger.key(member));
        if let Some(old_key) = store.pending_v1_key(record_id)? {
            store.rekey_records(&old_key, &key)?;
            self.moved.insert(record_id);
        }
        let under_key = store.records_by_key(&key)?;
        if under_key.is_empty() && self.moved.contains(&record_id) {
            // Twins shared it, and their slices now differ.
            let (content, by) = (store.content(record_id)?, store.provenance(record_id)?);
            let id = self.ledger.plan.id(member);
            return store.insert_record(id, &key, store.stamp(record_id)?, &content, &by).map(Some);
        }
        Ok(under_key.into_iter().find(|stamp| stamp.record_id == record_id))
    }

    /// Whether its callees have the records that they have by the old rules, from which its own was written.
    fn has_same_callee_records(&self, member: usize) -> Result<bool> {
        for &callee in &self.ledger.plan.functions[member].callees {
            let Some(old) = self.old_standings.get(&self.ledger.plan.id(callee)) else { return Ok(false) };
            let old = old.record_id.map(|record_id| self.scratch.stamp(record_id)).transpose()?;
            if old.map(|stamp| stamp.revision) != self.ledger.latest(callee).map(|stamp| stamp.revision) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
