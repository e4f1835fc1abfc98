//! Freshness: decides for each task whether the records that exist will do, or a model must be asked.
//!
//! A function's key hashes its fingerprint and the revisions of its callees outside its cycle, and any record
//! under that key will do. Within a cycle revisions would chase each other for ever, so keys leave them out.
//! There a member is also asked when a peer that it waits for got a new revision in the first pass, and what each
//! pass gave it is stored under the cycle's version. A stored turn is final, which is why a cycle settles.
//! A model answers for a small cycle at once, but an agent for one member at a time, so some may have had their turn.
//!
//! A record with a guess that running the code has refuted will not do, nor any while there is open feedback,
//! so the model is asked again under the same key.
//! Decisions come from the database alone, so a run can die at any moment and several can share the work.

use std::cell::RefCell;
use std::collections::HashMap;

use super::plan::{Function, Pass, Plan, Task};
use super::{feedback, rollup};
use crate::base::error::Result;
use crate::base::feedback::{Feedback, FeedbackState};
use crate::base::model::SymbolId;
use crate::base::record::{Content, Stamp, State, Turn, Violation, digest};
use crate::store::Store;
use crate::store::records::{Provenance, Standing};

/// Which records count.
#[derive(Debug, Clone, Copy)]
pub(super) struct Policy {
    /// Whether fake ones do.
    pub is_fake: bool,
    /// Those up to this id are to be written again.
    pub redo_through: i64,
}

impl Policy {
    pub const ANY_RECORD: Self = Self { is_fake: true, redo_through: 0 };
    pub const REAL_RECORDS: Self = Self { is_fake: false, redo_through: 0 };

    pub fn accepts(self, stamp: &Stamp) -> bool {
        match (self.is_fake, stamp.is_fake) {
            (false, true) => false,
            (true, false) => true,
            _ => stamp.record_id > self.redo_through,
        }
    }
}

pub(super) struct Decision {
    /// Names the work for leases, failures and the log.
    pub job: String,
    /// The task's members with their keys. When asking, those that have had their turn are left out.
    pub members: Vec<(usize, String)>,
    pub verdict: Verdict,
}

impl Decision {
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.members.iter().map(|member| member.0)
    }
}

pub(super) enum Verdict {
    /// There is a record for each member. `is_stored` unless a cycle has yet to note it as its turn.
    Reuse { turns: Vec<Turn>, is_stored: bool },
    /// `due` is the first member that no record will do for.
    Ask { due: usize },
}

#[derive(Clone, Default)]
struct Entry {
    /// The record that it had when the run began.
    previous: Option<Stamp>,
    first_pass: Option<Turn>,
    /// The record that its callers go by.
    latest: Option<Stamp>,
}

/// What is known so far in one walk over a plan. Tasks must be settled or left in an order that the plan allows.
pub(super) struct Ledger<'a> {
    pub store: &'a Store,
    pub plan: &'a Plan,
    policy: Policy,
    /// Only of these can running the code have shown anything.
    with_feedback: foldhash::HashSet<SymbolId>,
    entries: RefCell<Vec<Entry>>,
}

impl<'a> Ledger<'a> {
    pub fn new(store: &'a Store, plan: &'a Plan, policy: Policy) -> Result<Self> {
        let mut entries = Vec::new();
        for function in &plan.functions {
            let previous = store.last_record(function.place.function_id)?.filter(|stamp| policy.accepts(stamp));
            // Until a stale function is asked again its callers go by its old record, which may yet be confirmed.
            entries.push(Entry { latest: previous.clone(), previous, first_pass: None });
        }
        Ok(Self { store, plan, policy, with_feedback: store.functions_with_feedback()?, entries: entries.into() })
    }

    /// The ledger of the plan's roll-ups, which goes by the records that this one settles.
    pub fn for_rollups(&self) -> Result<rollup::ledger::Ledger<'_>> {
        let ids = self.plan.functions.iter().map(|function| function.place.function_id);
        let positions: HashMap<_, usize> = ids.zip(0..).collect();
        let record = Box::new(move |id| self.latest(*positions.get(&id)?));
        rollup::ledger::Ledger::new(self.store, &self.plan.rollups, self.policy, record)
    }

    /// When the verdict is to ask, this settles the members that have had their turn.
    pub fn decide(&self, task: &Task) -> Result<Decision> {
        let members: Vec<_> = task.members.iter().map(|&member| (member, self.key(member))).collect();
        let pass = task.pass.number().to_string();
        // An answer to a question that lacked some feedback is no answer to that.
        let mut asked = Vec::new();
        for &member in &task.members {
            asked.extend(self.stored_feedback(member)?.into_iter().map(|it| it.subject));
        }
        let keys = members.iter().map(|member| &member.1);
        let job = digest(keys.chain([&pass]).chain(&asked).map(String::as_str));
        let existing = members.iter().map(|(member, key)| self.existing_turn(task, *member, key));
        let existing: Vec<_> = existing.collect::<Result<_>>()?;
        let Some(due) = existing.iter().position(Option::is_none).map(|at| task.members[at]) else {
            let is_stored = existing.iter().flatten().all(|found| found.1);
            let turns = existing.into_iter().flatten().map(|found| found.0).collect();
            return Ok(Decision { job, members, verdict: Verdict::Reuse { turns, is_stored } });
        };
        let mut open = Vec::new();
        for (member, found) in members.into_iter().zip(existing) {
            match found {
                Some((turn, true)) => self.settle_member(task, member.0, &turn),
                _ => open.push(member),
            }
        }
        Ok(Decision { job, members: open, verdict: Verdict::Ask { due } })
    }

    /// Holds no id, file or line, so that moving code leaves it as it is.
    pub fn key(&self, member: usize) -> String {
        self.key_under(Policy::ANY_RECORD, member)
    }

    fn key_under(&self, policy: Policy, member: usize) -> String {
        let (function, entries) = (&self.plan.functions[member], self.entries.borrow());
        let revision = |callee: usize| match &entries[callee].latest {
            Some(stamp) if policy.is_fake || !stamp.is_fake => stamp.revision.as_str(),
            _ => "none",
        };
        let callees = function.callees.iter().map(|&callee| [self.plan.name(callee), revision(callee)]);
        let mut called: Vec<_> =
            callees.chain(function.peers.iter().map(|&peer| [self.plan.name(peer), "peer"])).collect();
        called.sort_unstable();
        digest([self.plan.name(member), &function.fingerprint].into_iter().chain(called.into_iter().flatten()))
    }

    pub fn violations(&self, function: usize) -> Result<Vec<Violation>> {
        let Function { place, version, .. } = &self.plan.functions[function];
        if !self.with_feedback.contains(&place.function_id) {
            return Ok(Vec::new());
        }
        self.store.violations(place.function_id, version, place.start_line)
    }

    /// The missed mutants and crashes that a model has yet to see. A fake one is shown none.
    pub fn open_feedback(&self, function: usize) -> Result<Vec<Feedback>> {
        if self.policy.is_fake { Ok(Vec::new()) } else { self.stored_feedback(function) }
    }

    fn stored_feedback(&self, function: usize) -> Result<Vec<Feedback>> {
        let Function { place, version, .. } = &self.plan.functions[function];
        if !self.with_feedback.contains(&place.function_id) {
            return Ok(Vec::new());
        }
        let all = self.store.feedback(place.function_id, version)?;
        Ok(all.into_iter().filter(|it| it.state == FeedbackState::Open).collect())
    }

    /// Whether the model owes a repair of one of its conditions.
    pub fn is_refuted(&self, function: usize, stamp: &Stamp) -> Result<bool> {
        Ok(self.has_wrong_guess(stamp, &self.violations(function)?))
    }

    fn has_wrong_guess(&self, stamp: &Stamp, violations: &[Violation]) -> bool {
        let has_one = |content: Content| content.violated(violations).any(|(claim, it)| feedback::refutes(claim, it));
        !violations.is_empty() && self.store.content(stamp.record_id).is_ok_and(has_one)
    }

    fn existing_turn(&self, task: &Task, member: usize, key: &str) -> Result<Option<(Turn, bool)>> {
        if !self.open_feedback(member)?.is_empty() && task.pass != Pass::Second {
            return Ok(None);
        }
        let violations = self.violations(member)?;
        let is_refuted = |stamp: &Stamp| self.has_wrong_guess(stamp, &violations);
        // Placeholders repair nothing, so a fake run leaves a refuted record alone.
        let accepts = |stamp: &Stamp| self.policy.accepts(stamp) && (self.policy.is_fake || !is_refuted(stamp));
        let entries = self.entries.borrow();
        let entry = &entries[member];
        let candidate = match (task.pass, &entry.first_pass) {
            (Pass::Second, Some(first)) => Some(first.stamp.clone()),
            (Pass::Second, None) => return Ok(None),
            _ => {
                let mut records = self.store.records_by_key(key)?;
                // A real record that was written out of turn took its callees' placeholders for no records.
                let real_key = self.key_under(Policy::REAL_RECORDS, member);
                if real_key != key {
                    records.extend(self.store.records_by_key(&real_key)?.into_iter().filter(|it| !it.is_fake));
                }
                let records = records.into_iter().filter(accepts);
                records.min_by_key(|stamp| (stamp.is_fake, is_refuted(stamp), Some(stamp) != entry.previous.as_ref()))
            }
        };
        let Some(stamp) = candidate else { return Ok(None) };
        let Some(version) = &self.plan.functions[member].cycle_version else {
            return Ok(Some((Turn { stamp, changed: false }, true)));
        };
        let is_final = |turn: &Turn| {
            let follows_first_pass = task.pass != Pass::Second || turn.stamp.record_id >= stamp.record_id;
            self.policy.accepts(&turn.stamp) && (stamp.is_fake || !turn.stamp.is_fake) && follows_first_pass
        };
        if let Some(turn) = self
            .store
            .cycle_turn(version, key, task.pass.number())?
            .filter(is_final)
            .filter(|turn| accepts(&turn.stamp))
        {
            return Ok(Some((turn, true)));
        }
        let has_changed = |&peer: &usize| entries[peer].first_pass.as_ref().is_some_and(|turn| turn.changed);
        let mut is_due =
            task.awaited_peers.iter().any(has_changed) || task.pass == Pass::Second && stamp.is_provisional;
        for &peer in self.plan.functions[member].peers.iter().filter(|_| task.pass == Pass::Only) {
            is_due |= self.store.cycle_turn(version, &self.key(peer), 1)?.filter(is_final).is_some_and(|it| it.changed);
        }
        Ok((!is_due).then_some((Turn { stamp, changed: false }, false)))
    }

    /// Notes what a task gave its members, for the tasks that wait for it.
    pub fn settle(&self, task: &Task, decision: &Decision, turns: &[Turn]) {
        decision.positions().zip(turns).for_each(|(member, turn)| self.settle_member(task, member, turn));
    }

    fn settle_member(&self, task: &Task, member: usize, turn: &Turn) {
        let entry = &mut self.entries.borrow_mut()[member];
        entry.latest = Some(turn.stamp.clone());
        if task.pass != Pass::Second {
            entry.first_pass = Some(turn.clone());
        }
    }

    /// Decides a task and settles it, if the records that exist will do. Gives the decision if they will not.
    pub fn reuse(&self, task: &Task) -> Result<Option<Decision>> {
        let decision = self.decide(task)?;
        let Verdict::Reuse { turns, .. } = &decision.verdict else { return Ok(Some(decision)) };
        self.settle(task, &decision, turns);
        Ok(None)
    }

    /// The record that a function has at this point of the walk, current or not.
    pub fn latest(&self, function: usize) -> Option<Stamp> {
        self.entries.borrow()[function].latest.clone()
    }

    pub fn has_first_pass(&self, function: usize) -> bool {
        self.entries.borrow()[function].first_pass.is_some()
    }

    /// The record of `peer` that a task is shown. It does not depend on which other tasks happen to be done.
    pub fn peer_record(&self, task: &Task, peer: usize) -> Option<Stamp> {
        let entry = &self.entries.borrow()[peer];
        let is_awaited = task.pass != Pass::First || task.awaited_peers.contains(&peer);
        let first_pass = entry.first_pass.as_ref().filter(|_| is_awaited);
        first_pass.map(|turn| &turn.stamp).or(entry.previous.as_ref()).cloned()
    }

    /// Whether asking would put a fake record in the place of a real one.
    pub fn would_displace_real(&self, task: &Task) -> bool {
        self.policy.is_fake && task.members.iter().any(|&member| self.latest(member).is_some_and(|last| !last.is_fake))
    }

    /// The turn that a new record of `revision` would be. It has no id until it is stored.
    pub fn new_turn(&self, task: &Task, member: usize, revision: String) -> Turn {
        let peers = &self.plan.functions[member].peers;
        let is_provisional =
            task.pass == Pass::First && peers.iter().any(|&peer| self.peer_record(task, peer).is_none());
        let changed = self.latest(member).is_none_or(|last| last.revision != revision);
        Turn { stamp: Stamp { record_id: 0, revision, is_fake: self.policy.is_fake, is_provisional }, changed }
    }

    /// Stores a record for each member and ends the job, all or nothing.
    pub fn commit(&self, task: &Task, decision: &Decision, records: &[(Content, Provenance)]) -> Result<Vec<Turn>> {
        self.store.write(|| {
            let mut turns = Vec::new();
            for ((member, key), (content, by)) in decision.members.iter().zip(records) {
                turns.push(self.insert(*member, key, self.new_turn(task, *member, content.revision()), content, by)?);
            }
            self.store_turns(task, decision, &turns)?;
            self.store.end_job(&decision.job, None)?;
            Ok(turns)
        })
    }

    /// Stores and settles one member's record as its turn in this pass and in any later one, so that it is not
    /// asked about again. To be called in a write transaction.
    pub fn put_final(&self, task: &Task, member: usize, content: &Content, by: &Provenance) -> Result<Turn> {
        let (key, mut turn) = (self.key(member), self.new_turn(task, member, content.revision()));
        turn.stamp.is_provisional = false;
        let turn = self.insert(member, &key, turn, content, by)?;
        self.store_turn(task.pass, member, &key, &turn)?;
        if task.pass == Pass::First {
            self.store_turn(Pass::Second, member, &key, &turn)?;
        }
        self.settle_member(task, member, &turn);
        Ok(turn)
    }

    fn insert(&self, member: usize, key: &str, turn: Turn, content: &Content, by: &Provenance) -> Result<Turn> {
        let function = &self.plan.functions[member];
        let stamp = self.store.insert_record(function.place.function_id, key, turn.stamp, content, by)?;
        // If another command has built other code since the plan was made, the record waits under its key.
        let id = function.place.function_id;
        if let Some(standing) = self.store.standing(id)?.filter(|it| it.version == function.version) {
            let mut called = function.callees.iter().chain(&function.peers);
            let stale_callee = called.find(|&&callee| !self.has_first_pass(callee));
            let standing = Standing {
                record_id: Some(stamp.record_id),
                state: if stamp.is_provisional { State::Provisional } else { State::Done },
                reason: None,
                stale_callee: stale_callee.map(|&callee| self.plan.name(callee).into()),
                ..standing
            };
            self.store.set_standing(id, &standing)?;
        }
        Ok(Turn { stamp, changed: turn.changed })
    }

    pub fn store_turns(&self, task: &Task, decision: &Decision, turns: &[Turn]) -> Result<()> {
        let mut members = decision.members.iter().zip(turns);
        members.try_for_each(|((member, key), turn)| self.store_turn(task.pass, *member, key, turn))
    }

    fn store_turn(&self, pass: Pass, member: usize, key: &str, turn: &Turn) -> Result<()> {
        let version = self.plan.functions[member].cycle_version.as_ref();
        version.map_or(Ok(()), |version| self.store.set_cycle_turn(version, key, pass.number(), turn))
    }
}
