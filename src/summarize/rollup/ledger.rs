//! Freshness of roll-ups, by the rules for functions. A key hashes a node's kind, name and excerpt, and its members'
//! names and revisions. It holds no id, line or checkout path, and it also names the job.

use std::cell::RefCell;

use super::{Described, Member, Node};
use crate::base::record::{Content, Stamp, State, digest};
use crate::base::{error::Result, model::SymbolId};
use crate::store::{Store, records::Provenance, rollups::RollupStanding};
use crate::summarize::ledger::Policy;

/// The record that a function has at this point of the walk.
type FunctionRecord<'a> = Box<dyn Fn(SymbolId) -> Option<Stamp> + 'a>;

pub(in crate::summarize) enum Verdict {
    Reuse,
    /// Asking would put a fake record in the place of a real one.
    Spare,
    Ask {
        key: String,
    },
}

/// What is known so far in one walk over the nodes.
pub(in crate::summarize) struct Ledger<'a> {
    pub store: &'a Store,
    pub nodes: &'a [Node],
    policy: Policy,
    function_record: FunctionRecord<'a>,
    /// Until a stale node is asked again its holders go by its old record, which may yet be confirmed.
    latest: RefCell<Vec<Option<Stamp>>>,
}

impl<'a> Ledger<'a> {
    pub fn new(
        store: &'a Store,
        nodes: &'a [Node],
        policy: Policy,
        function_record: FunctionRecord<'a>,
    ) -> Result<Self> {
        let mut records = store.last_rollup_records()?;
        let latest =
            nodes.iter().map(|node| records.remove(&node.head.id).filter(|stamp| policy.accepts(stamp))).collect();
        Ok(Self { store, nodes, policy, function_record, latest: RefCell::new(latest) })
    }

    /// Settles the node if a record will do.
    pub fn decide(&self, node: usize) -> Result<Verdict> {
        let (key, last) = (self.key(node), self.latest(node));
        let records = self.store.records_by_key(&key)?.into_iter().filter(|stamp| self.policy.accepts(stamp));
        Ok(match records.min_by_key(|stamp| (stamp.is_fake, Some(stamp) != last.as_ref())) {
            Some(stamp) => {
                self.settle(node, stamp);
                Verdict::Reuse
            }
            None if self.policy.is_fake && last.is_some_and(|last| !last.is_fake) => Verdict::Spare,
            None => Verdict::Ask { key },
        })
    }

    pub fn key(&self, node: usize) -> String {
        let node = &self.nodes[node];
        let entry = |member: &Member| {
            let revision = member.described_by.map(|_| self.record_of(member).map_or("none".into(), |it| it.revision));
            [member.kind.clone(), member.name.clone(), revision.unwrap_or_default()]
        };
        let mut members: Vec<_> = node.members.iter().map(entry).collect();
        members.sort_unstable();
        let text: String = node.excerpt.split_whitespace().collect();
        let scope = if node.head.part_of.is_some() { "part of a roll-up" } else { "roll-up" };
        let own = [scope, node.head.kind.as_str(), &node.head.name, &text];
        digest(own.into_iter().chain(members.iter().flatten().map(String::as_str)))
    }

    pub fn record_of(&self, member: &Member) -> Option<Stamp> {
        match member.described_by? {
            Described::Function(id) => (self.function_record)(id),
            Described::Node(node) => self.latest(node),
        }
    }

    /// The record that a node has at this point of the walk, current or not.
    pub fn latest(&self, node: usize) -> Option<Stamp> {
        self.latest.borrow()[node].clone()
    }

    pub fn settle(&self, node: usize, stamp: Stamp) {
        self.latest.borrow_mut()[node] = Some(stamp);
    }

    /// What a new record of `revision` would be. It has no id until it is stored.
    pub fn new_stamp(&self, revision: String) -> Stamp {
        Stamp { record_id: 0, revision, is_fake: self.policy.is_fake, is_provisional: false }
    }

    /// Stores the node's record and ends the job, all or nothing. Says whether its revision changed.
    pub fn commit(&self, node: usize, key: &str, content: &Content, by: &Provenance) -> Result<bool> {
        let (store, subject) = (self.store, &self.nodes[node]);
        let stamp = store.write(|| {
            let stamp = store.insert_record(subject.owner(), key, self.new_stamp(content.revision()), content, by)?;
            let (head, record_id) = (subject.head.clone(), Some(stamp.record_id));
            store.set_rollup_standing(&RollupStanding { head, record_id, state: State::Done, reason: None })?;
            store.end_job(key, None)?;
            Ok(stamp)
        })?;
        let changed = self.latest(node).is_none_or(|last| last.revision != stamp.revision);
        self.settle(node, stamp);
        Ok(changed)
    }
}
