//! Where every roll-up stands and why, with no model. It goes by the functions' standings, so they come first.

use super::ledger::{Ledger, Verdict};
use super::{Described, Member, Node, outline};
use crate::base::error::Result;
use crate::base::record::State;
use crate::store::Store;
use crate::store::rollups::RollupStanding;
use crate::summarize::ledger::Policy;

#[derive(Default)]
pub(crate) struct Survey {
    pub nodes: Vec<Node>,
    /// One for each node.
    pub standings: Vec<RollupStanding>,
    /// The jobs that are still to be done.
    pub open_jobs: Vec<String>,
}

/// Surveys the roll-ups, and brings the `rollups` view up to date with them.
pub(crate) fn refresh(store: &Store) -> Result<Survey> {
    let (mut survey, is_stored) = store.read(|| {
        let survey = survey(store)?;
        let stored = store.rollup_standings()?;
        let is_stored = stored.len() == survey.standings.len()
            && survey.standings.iter().all(|standing| stored.get(&standing.head.id) == Some(standing));
        Ok((survey, is_stored))
    })?;
    if !is_stored {
        // Again under the write lock, or a record that another run has just committed would be written over.
        survey = store.write(|| {
            let survey = self::survey(store)?;
            store.replace_rollup_standings(&survey.standings)?;
            Ok(survey)
        })?;
    }
    Ok(survey)
}

/// It is empty until a run has asked for roll-ups.
pub(crate) fn survey(store: &Store) -> Result<Survey> {
    if !store.keeps_rollups()? {
        return Ok(Survey::default());
    }
    let (nodes, functions) = (outline::load(store)?, store.last_records()?);
    let ledger = Ledger::new(store, &nodes, Policy::ANY_RECORD, Box::new(|id| functions.get(&id).cloned()))?;
    let (mut standings, mut open_jobs) = (Vec::new(), Vec::new());
    for (position, node) in nodes.iter().enumerate() {
        let (state, reason) = match ledger.decide(position)? {
            Verdict::Reuse => match unfinished_part(node, &standings) {
                Some(part) => {
                    (if part.state == State::Failed { part.state } else { State::Stale }, part.reason.clone())
                }
                None => (State::Done, None),
            },
            _ => {
                open_jobs.push(ledger.key(position));
                let (state, reason) = explain(&ledger, position, &standings, store.failure(&ledger.key(position))?);
                (state, Some(reason))
            }
        };
        let record_id = ledger.latest(position).map(|stamp| stamp.record_id);
        standings.push(RollupStanding { head: node.head.clone(), record_id, state, reason });
    }
    drop(ledger);
    Ok(Survey { nodes, standings, open_jobs })
}

/// Parts are not shown, so a roll-up is only as far as they are. A failed one comes first.
fn unfinished_part<'s>(node: &Node, standings: &'s [RollupStanding]) -> Option<&'s RollupStanding> {
    let held = node.members.iter().filter_map(|member| match member.described_by? {
        Described::Node(position) => standings.get(position),
        Described::Function(_) => None,
    });
    held.filter(|it| it.head.part_of.is_some() && it.state != State::Done).min_by_key(|it| it.state != State::Failed)
}

fn explain(ledger: &Ledger, position: usize, standings: &[RollupStanding], failure: Option<String>) -> (State, String) {
    let (node, has_record) = (&ledger.nodes[position], ledger.latest(position).is_some());
    let is_unwritten = |member: &&Member| member.described_by.is_some() && ledger.record_of(member).is_none();
    let (state, reason) = match (failure, unfinished_part(node, standings)) {
        (Some(reason), _) => (State::Failed, reason),
        (None, Some(part)) => (part.state, part.reason.clone().unwrap_or_default()),
        (None, None) => match node.members.iter().find(is_unwritten) {
            Some(member) => (State::Waiting, format!("it waits for {}", member.name)),
            None if has_record => (State::Stale, "it or something in it has changed".into()),
            None => (State::Pending, "it has not been summarized yet".into()),
        },
    };
    (if has_record && state != State::Failed { State::Stale } else { state }, reason)
}
