//! Turns the built call graph into tasks. The plan depends on the code alone, never on records or on the model.
//!
//! A function outside any cycle is one task, and so is a small cycle. Each member of a larger cycle has two:
//! a first pass after the callees that the cycle's order keeps, and a second after all of its callees' first.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::material::Material;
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
    /// The functions before the first of these are only there as callees, and have no tasks.
    pub components: Vec<Component>,
    /// None, unless all of the project is planned.
    pub rollups: Vec<rollup::Node>,
    /// For a run, what each function's question is made of, as it was when the keys were.
    pub frozen: Vec<Material>,
}

/// A cycle, or a function that is in none.
pub(crate) struct Component {
    pub functions: Range<usize>,
    pub tasks: Range<usize>,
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

impl Function {
    fn new(place: Place, fingerprint: String, size: usize) -> Self {
        let (callees, peers, version, cycle_version) = Default::default();
        Self { place, fingerprint, size, callees, peers, version, cycle_version }
    }

    /// A hash of its name, its slice and all the code that it reaches, which is the same in every database.
    pub fn code(&self) -> String {
        digest([self.place.qualified_name.as_str(), &self.fingerprint, &self.version])
    }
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
        store.read(|| {
            let (graph, mut planner) = (store.built_graph()?, Planner::default());
            let wanted = roots.map(|roots| graph.closure(roots.iter().copied()));
            for component in graph.components() {
                if wanted.as_ref().is_none_or(|wanted| wanted.contains(&component[0])) {
                    planner.add(store, &component, |id| graph.callees(id).collect())?;
                }
            }
            Ok(planner.plan)
        })
    }

    /// Plans one function's component alone. It goes by the queue and the callees' standings, which must be current.
    pub fn around(store: &Store, function: SymbolId) -> Result<Self> {
        let (component, mut calls) = (store.component_of(function)?, HashMap::new());
        for &member in &component {
            calls.insert(member, store.built_callees(member)?);
        }
        let mut planner = Planner::default();
        for &callee in calls.values().flatten().filter(|id| !calls.contains_key(id)).collect::<BTreeSet<_>>() {
            if let (Some(place), Some(standing)) = (store.built_function(callee)?, store.standing(callee)?) {
                planner.add_callee(Function {
                    version: standing.version,
                    ..Function::new(place, standing.fingerprint, 0)
                });
            }
        }
        planner.add(store, &component, |id| calls[&id].clone())?;
        Ok(planner.plan)
    }

    /// The functions that are only there as callees.
    pub fn outside(&self) -> &[Function] {
        &self.functions[..self.components.first().map_or(0, |first| first.functions.start)]
    }

    pub fn position(&self, function: SymbolId) -> Option<usize> {
        self.functions.iter().position(|it| it.place.function_id == function)
    }

    pub fn id(&self, function: usize) -> SymbolId {
        self.functions[function].place.function_id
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
    last_task: Vec<Option<usize>>,
}

impl Planner {
    fn add_callee(&mut self, callee: Function) {
        self.positions.insert(callee.place.function_id, self.plan.functions.len());
        self.plan.functions.push(callee);
        self.last_task.push(None);
    }

    fn add(&mut self, store: &Store, ids: &[SymbolId], callees_of: impl Fn(SymbolId) -> Vec<SymbolId>) -> Result<()> {
        let mut members = Vec::new();
        for &id in ids {
            let Some(place) = store.built_function(id)? else { continue };
            members.push(Function::new(place, store.fingerprint(id)?, store.source_size(id)?));
        }
        if members.is_empty() {
            return Ok(());
        }
        // Ids change when code moves to another file, and the order of a cycle should not.
        members
            .sort_by(|a, b| (&a.place.qualified_name, &a.fingerprint).cmp(&(&b.place.qualified_name, &b.fingerprint)));
        let (start, first_task) = (self.plan.functions.len(), self.plan.tasks.len());
        let range = start..start + members.len();
        self.positions.extend(members.iter().map(|member| member.place.function_id).zip(range.clone()));
        for (position, member) in range.clone().zip(&mut members) {
            let called = callees_of(member.place.function_id).into_iter().filter_map(|id| self.positions.get(&id));
            (member.callees, member.peers) = called.filter(|&&callee| callee != position).partition(|&&it| it < start);
            member.callees.sort_by_key(|&callee| self.plan.name(callee));
            member.peers.sort_unstable();
        }

        let below = members.iter().flat_map(|member| &member.callees).map(|&it| &self.plan.functions[it].version);
        let mut reached: Vec<_> = members.iter().map(|member| &member.fingerprint).chain(below).collect();
        reached.sort_unstable();
        let version = digest(reached.into_iter().map(String::as_str));
        for member in &mut members {
            member.version.clone_from(&version);
            member.cycle_version = (range.len() > 1).then(|| version.clone());
        }
        let size: usize = members.iter().map(|member| member.size).sum();
        self.plan.functions.extend(members);

        if range.len() == 1 || range.len() <= SMALL_CYCLE_MEMBERS && size <= SMALL_CYCLE_BYTES {
            let task = self.push(range.clone().collect(), Pass::Only, Vec::new(), Vec::new());
            self.last_task.resize(range.end, Some(task));
        } else {
            self.add_passes(start);
        }
        self.plan.components.push(Component { functions: range, tasks: first_task..self.plan.tasks.len() });
        Ok(())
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
        self.last_task.resize(start + calls.len(), None);
        for step in &steps {
            let broken: Vec<_> = calls[step.member].iter().copied().filter(|peer| !step.kept.contains(peer)).collect();
            let after = broken.iter().chain([&step.member]).map(|&member| first_task[member]).collect();
            let member = start + step.member;
            self.last_task[member] = Some(self.push(vec![member], Pass::Second, after, positions(&broken)));
        }
    }

    fn push(&mut self, members: Vec<usize>, pass: Pass, mut after: Vec<usize>, awaited_peers: Vec<usize>) -> usize {
        let callees = members.iter().flat_map(|&member| &self.plan.functions[member].callees);
        after.extend(callees.filter_map(|&callee| self.last_task[callee]));
        after.sort_unstable();
        after.dedup();
        self.plan.tasks.push(Task { members, pass, after, awaited_peers });
        self.plan.tasks.len() - 1
    }
}
