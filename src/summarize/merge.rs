//! Merges the records of another database into this one.
//!
//! Two runs word a shared callee differently, so by their keys only one run's callers would stay current. But both
//! describe the same code. So a record whose function reaches exactly the same code here is stored under the key
//! that it has here too.

use std::collections::HashMap;

use super::ledger::{Ledger, Policy, Verdict};
use super::plan::{Function, Pass, Plan};
use super::survey;
use crate::base::error::Result;
use crate::base::record::{Stamp, State, digest};
use crate::store::Store;
use crate::store::entry::{Shard, StandingEntry};
use crate::store::records::Standing;

pub(crate) struct Merged<'s> {
    pub added: usize,
    /// Those that were here already, and fake ones of functions that have real ones.
    pub passed_over: usize,
    /// The functions that were up to date there, and whose code is not built here as it was.
    pub differing: Vec<&'s StandingEntry>,
}

fn code_of(function: &Function) -> String {
    digest([function.place.qualified_name.as_str(), &function.fingerprint, &function.version])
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
            code: is_settled.then(|| code_of(function)),
        })
    };
    Ok(plan.functions.iter().zip(is_settled).filter_map(entry).collect())
}

/// To be called in a write transaction. A function that has a current real record keeps it.
pub(crate) fn merge<'s>(store: &Store, shard: &'s Shard) -> Result<Merged<'s>> {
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
    for (it, stamp) in shard.standings.iter().filter_map(|it| Some((it, stamps.get(&it.record)?))) {
        // Of several records under one key, the ledger takes the one that the function had last.
        if last.get(&it.function_id).is_none_or(|own| own.is_fake && !stamp.is_fake) {
            let record_id = Some(stamp.record_id);
            let standing = Standing { fingerprint: String::new(), record_id, state: State::Stale, reason: None };
            store.set_standing(it.function_id, &standing)?;
        }
        if let Some(code) = it.code.clone().filter(|_| !stamp.is_fake) {
            by_code.entry(code).or_insert_with(|| stamp.clone());
        }
    }
    let plan = Plan::load(store, None)?;
    rekey(store, &plan, &by_code)?;
    let codes: std::collections::HashSet<_> = plan.functions.iter().map(code_of).collect();
    let differing = shard.standings.iter().filter(|it| it.code.as_ref().is_some_and(|code| !codes.contains(code)));
    Ok(Merged { added, passed_over: shard.records.len() - added, differing: differing.collect() })
}

fn rekey(store: &Store, plan: &Plan, by_code: &HashMap<String, Stamp>) -> Result<()> {
    let ledger = Ledger::new(store, plan, Policy::REAL_RECORDS)?;
    for task in &plan.tasks {
        if task.pass == Pass::Second && !ledger.has_first_pass(task.members[0]) {
            continue;
        }
        let decision = ledger.decide(task)?;
        if let Verdict::Reuse { turns, .. } = &decision.verdict {
            ledger.settle(task, &decision, turns);
            continue;
        }
        for member in decision.positions() {
            let found = by_code.get(&code_of(&plan.functions[member]));
            if let Some(stamp) = found.filter(|stamp| !ledger.is_refuted(member, stamp)) {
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
