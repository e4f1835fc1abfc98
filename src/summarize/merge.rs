//! Merges the records of another database into this one.
//!
//! Two runs word a shared callee differently, so by their keys only one run's callers would stay current. But both
//! describe the same code. So a record whose function reaches exactly the same code here is stored under the key
//! that it has here too.

use std::collections::{HashMap, HashSet};

use super::ledger::{Ledger, Policy};
use super::plan::{Function, Pass, Plan};
use super::{survey, v1};
use crate::base::error::Result;
use crate::base::record::{Stamp, State};
use crate::index::Analyser;
use crate::store::Store;
use crate::store::entry::{Shard, StandingEntry};

pub(crate) struct Merged<'s> {
    pub added: usize,
    /// Those that were here already, and fake ones of functions that have real ones.
    pub passed_over: usize,
    /// The functions that were up to date there, and whose code is not built here as it was.
    pub differing: Vec<&'s StandingEntry>,
}

/// The record of each built function that has one.
pub(crate) fn standings(store: &Store) -> Result<Vec<StandingEntry>> {
    let (plan, standings) = (Plan::load(store, None)?, survey::survey(store)?.standings);
    let standing = |function: &Function| standings.get(&function.place.function_id);
    // A function is done while a stale callee keeps its old record, but what it says may be of the old code.
    let mut is_settled: Vec<bool> = Vec::new();
    for members in plan.functions.chunk_by(|a, b| a.cycle_version.is_some() && a.cycle_version == b.cycle_version) {
        let is_done = |it: &Function| standing(it).is_some_and(|standing| standing.state == State::Done);
        let settled = members.iter().all(|it| is_done(it) && it.callees.iter().all(|&callee| is_settled[callee]));
        is_settled.extend(members.iter().map(|_| settled));
    }
    let entry = |(function, is_settled): (&Function, bool)| {
        Some(StandingEntry {
            function_id: function.place.function_id,
            qualified_name: function.place.qualified_name.clone(),
            file: function.place.file.clone(),
            record: standing(function)?.record_id?,
            code: is_settled.then(|| function.code()),
        })
    };
    Ok(plan.functions.iter().zip(is_settled).filter_map(entry).collect())
}

/// To be called in a write transaction. A function that has a current real record keeps it.
pub(crate) fn merge<'s>(analyser: &Analyser, shard: &'s Shard) -> Result<Merged<'s>> {
    let store = analyser.store;
    let (last, really_described) = (store.last_records()?, store.really_described()?);
    let mut by_code = HashMap::new();
    for it in standings(store)? {
        by_code.extend(it.code.zip(last.get(&it.function_id).filter(|stamp| !stamp.is_fake).cloned()));
    }
    let (mut stamps, mut added) = (HashMap::new(), 0);
    for it in shard.records.iter().filter(|it| !it.is_fake || !really_described.contains(&it.function_id)) {
        let (record_id, is_new) = store.add_record(it)?;
        let (revision, is_fake, is_provisional) = (it.revision.clone(), it.is_fake, it.is_provisional);
        stamps.insert(it.id, Stamp { record_id, revision, is_fake, is_provisional });
        added += usize::from(is_new);
    }
    for turn in &shard.turns {
        stamps.get(&turn.record).map_or(Ok(()), |stamp| store.add_turn(turn, stamp.record_id))?;
    }
    let standings = || shard.standings.iter().filter_map(|it| Some((it, stamps.get(&it.record)?)));
    for (it, stamp) in standings() {
        // Of several records under one key, the ledger takes the one that the function had last.
        if last.get(&it.function_id).is_none_or(|own| own.is_fake && !stamp.is_fake) {
            store.set_last_record(it.function_id, stamp.record_id)?;
        }
    }
    let has_old_keys = shard.records.iter().any(|it| it.v1_key.as_ref() == Some(&it.key));
    let new_codes = if has_old_keys { v1::migrate(analyser)? } else { HashMap::new() };
    for (it, stamp) in standings().filter(|(_, stamp)| !stamp.is_fake) {
        let Some(mut code) = it.code.as_ref() else { continue };
        if store.pending_v1_key(stamp.record_id)?.is_some() {
            code = new_codes.get(code).unwrap_or(code);
        }
        by_code.entry(code.clone()).or_insert_with(|| stamp.clone());
    }
    let plan = Plan::load(store, None)?;
    rekey(store, &plan, &by_code)?;
    let codes: HashSet<_> = plan.functions.iter().map(Function::code).chain(new_codes.into_keys()).collect();
    let differing = shard.standings.iter().filter(|it| it.code.as_ref().is_some_and(|code| !codes.contains(code)));
    Ok(Merged { added, passed_over: shard.records.len() - added, differing: differing.collect() })
}

fn rekey(store: &Store, plan: &Plan, by_code: &HashMap<String, Stamp>) -> Result<()> {
    let ledger = Ledger::new(store, plan, Policy::REAL_RECORDS)?;
    for task in &plan.tasks {
        if task.pass == Pass::Second && !ledger.has_first_pass(task.members[0]) {
            continue;
        }
        let Some(decision) = ledger.reuse(task)? else { continue };
        for member in decision.positions() {
            if let Some(stamp) = by_code.get(&plan.functions[member].code())
                && !ledger.is_refuted(member, stamp)?
            {
                ledger.put_final(
                    task,
                    member,
                    &store.content(stamp.record_id)?,
                    &store.provenance(stamp.record_id)?,
                )?;
            }
        }
    }
    Ok(())
}
