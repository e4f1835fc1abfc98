//! Turns the built call graph into tasks. The plan depends on the code alone, never on records or on the model.
//!
//! A function outside any cycle is one task, and so is a small cycle. Each member of a larger cycle has two:
//! a first pass after the callees that the cycle's order keeps, and a second after all of its callees' first.

use std::collections::HashMap;

use super::rollup::{self, Described};
use crate::base::error::Result;
use crate::base::graph::order::break_cycle;
use crate::base::model::{Place, SymbolId};
use crate::base::record::digest;
use crate::llm::scheduler::Node;
use crate::store::Store;

/// The most members, and the most source without white space, that are asked about in one request.
const SMALL_CYCLE_MEMBERS: usize = 4;
const SMALL_CYCLE_BYTES: usize = 6000;
/// A request takes about as long as this many more bytes of source would make it take.
pub(super) const REQUEST_WEIGHT: u64 = 8000;

/// Functions and tasks refer to each other by position. Callees and what is waited for come first.
#[derive(Default)]
pub(crate) struct Plan {
    pub functions: Vec<Function>,
    pub tasks: Vec<Task>,
    /// None, unless all of the project is planned.
    pub rollups: Vec<rollup::Node>,
}

pub(crate) struct Function {
    pub place: Place,
    pub fingerprint: String,
    pub size: usize,
    /// The callees outside its cycle.
    pub callees: Vec<usize>,
    /// The callees inside its cycle, apart from itself.
    pub peers: Vec<usize>,
    /// A hash of all the code that it reaches.
    pub version: String,
    /// For a member of a cycle, a hash of all the code that the cycle reaches.
    pub cycle_version: Option<String>,
}

pub(crate) struct Task {
    pub members: Vec<usize>,
    pub pass: Pass,
    /// The tasks that it waits for.
    pub after: Vec<usize>,
    /// The peers whose first pass it waits for, and no earlier task of its member did.
    pub awaited_peers: Vec<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pass {
    Only,
    First,
    Second,
}

impl Pass {
    pub fn number(self) -> u8 {
        if self == Self::Second { 2 } else { 1 }
    }
}

impl Plan {
    /// Plans the closure of `roots`, or with none all that is built.
    pub fn load(store: &Store, roots: Option<&[SymbolId]>) -> Result<Self> {
        let (graph, places, mut fingerprints) =
            store.read(|| Ok((store.built_graph()?, store.built_functions()?, store.fingerprints()?)))?;
        let wanted = roots.map(|roots| graph.closure(roots.iter().copied()));
        let mut places: HashMap<_, _> = places.into_iter().map(|place| (place.function_id, place)).collect();
        let mut planner = Planner::default();
        for component in graph.components() {
            let is_wanted = |id: &&SymbolId| wanted.as_ref().is_none_or(|wanted| wanted.contains(id));
            let member = |id| Some((places.remove(id)?, fingerprints.remove(id)?));
            let mut members: Vec<_> = component.iter().filter(is_wanted).filter_map(member).collect();
            // Ids change when code moves to another file, and the order of a cycle should not.
            members.sort_by(|a, b| (&a.0.qualified_name, &a.1).cmp(&(&b.0.qualified_name, &b.1)));
            planner.add(members, |id| graph.callees(id).collect());
        }
        Ok(planner.plan)
    }

    /// The tasks, as the scheduler sees them.
    pub(super) fn nodes(&self) -> Vec<Node<'_>> {
        let weight = |task: &Task| match task.pass {
            Pass::Second if task.awaited_peers.is_empty() => 0,
            _ => REQUEST_WEIGHT + task.members.iter().map(|&member| self.functions[member].size as u64).sum::<u64>(),
        };
        self.tasks.iter().map(|task| Node { after: &task.after, weight: weight(task) }).collect()
    }

    /// What each roll-up waits for. To the scheduler, roll-ups are tasks that follow those of the functions.
    pub(super) fn awaited_by_rollups(&self) -> Vec<Vec<usize>> {
        let mut last_task = HashMap::new();
        for (position, task) in self.tasks.iter().enumerate() {
            last_task.extend(task.members.iter().map(|&member| (self.functions[member].place.function_id, position)));
        }
        let awaited = |member: &rollup::Member| match member.described_by? {
            Described::Function(id) => last_task.get(&id).copied(),
            Described::Node(node) => Some(self.tasks.len() + node),
        };
        self.rollups.iter().map(|node| node.members.iter().filter_map(awaited).collect()).collect()
    }

    pub fn name(&self, function: usize) -> &str {
        &self.functions[function].place.qualified_name
    }
}

#[derive(Default)]
struct Planner {
    plan: Plan,
    positions: HashMap<SymbolId, usize>,
    /// For each function, the task that gives it its final record.
    last_task: Vec<usize>,
    /// For each function, a hash of all the code that it reaches.
    versions: Vec<String>,
}

impl Planner {
    fn add(&mut self, members: Vec<(Place, (String, usize))>, callees_of: impl Fn(SymbolId) -> Vec<SymbolId>) {
        let start = self.plan.functions.len();
        let range = start..start + members.len();
        self.positions.extend(members.iter().map(|member| member.0.function_id).zip(range.clone()));
        for (position, (place, (fingerprint, size))) in range.clone().zip(members) {
            let called = callees_of(place.function_id).into_iter().filter_map(|id| self.positions.get(&id).copied());
            let mut called: Vec<_> = called.filter(|&callee| callee != position).collect();
            called.sort_by_key(|&callee| (callee < start).then(|| self.plan.name(callee)).ok_or(callee));
            let (callees, peers) = called.into_iter().partition(|&callee| callee < start);
            self.plan.functions.push(Function {
                place,
                fingerprint,
                size,
                callees,
                peers,
                version: String::new(),
                cycle_version: None,
            });
        }

        let members = &mut self.plan.functions[start..];
        let below = members.iter().flat_map(|member| &member.callees).map(|&callee| self.versions[callee].as_str());
        let mut reached: Vec<_> = members.iter().map(|member| member.fingerprint.as_str()).chain(below).collect();
        reached.sort_unstable();
        let version = digest(reached);
        members.iter_mut().for_each(|member| member.version.clone_from(&version));
        if members.len() > 1 {
            members.iter_mut().for_each(|member| member.cycle_version = Some(version.clone()));
        }
        self.versions.resize(range.end, version);

        let size: usize = members.iter().map(|member| member.size).sum();
        match members.len() {
            0 => {}
            count if count == 1 || count <= SMALL_CYCLE_MEMBERS && size <= SMALL_CYCLE_BYTES => {
                let task = self.push(range.clone().collect(), Pass::Only, Vec::new(), Vec::new());
                self.last_task.resize(range.end, task);
            }
            _ => self.add_passes(start),
        }
    }

    fn add_passes(&mut self, start: usize) {
        let within = |member: &Function| member.peers.iter().map(|peer| peer - start).collect();
        let calls: Vec<Vec<usize>> = self.plan.functions[start..].iter().map(within).collect();
        let steps = break_cycle(&calls);
        let mut first_task = vec![0; calls.len()];
        let positions = |members: &[usize]| members.iter().map(|member| start + member).collect();
        for step in &steps {
            let after = step.kept.iter().map(|&peer| first_task[peer]).collect();
            first_task[step.member] = self.push(vec![start + step.member], Pass::First, after, positions(&step.kept));
        }
        self.last_task.resize(start + calls.len(), 0);
        for step in &steps {
            let broken: Vec<_> = calls[step.member].iter().copied().filter(|peer| !step.kept.contains(peer)).collect();
            let after = broken.iter().chain([&step.member]).map(|&member| first_task[member]).collect();
            let member = start + step.member;
            self.last_task[member] = self.push(vec![member], Pass::Second, after, positions(&broken));
        }
    }

    fn push(&mut self, members: Vec<usize>, pass: Pass, mut after: Vec<usize>, awaited_peers: Vec<usize>) -> usize {
        let callees = members.iter().flat_map(|&member| &self.plan.functions[member].callees);
        after.extend(callees.map(|&callee| self.last_task[callee]));
        after.sort_unstable();
        after.dedup();
        self.plan.tasks.push(Task { members, pass, after, awaited_peers });
        self.plan.tasks.len() - 1
    }
}
