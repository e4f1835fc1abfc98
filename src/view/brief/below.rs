//! What the function reaches: callees, branches, and places where a failure can be injected.

use std::collections::{BTreeSet, VecDeque};

use foldhash::HashMap;

use super::draft::{Draft, Piece};
use super::report::{Branches, Callee, FailurePoint, Step};
use crate::base::error::Result;
use crate::base::model::{FactKind, Outcome, Place, SymbolId};
use crate::index::Analyser;
use crate::lang::Anatomy;
use crate::view::show::{Call, ClosureFunction};

/// How many of the nearest functions are taken apart, and how many failure points are followed.
const MAX_FUNCTIONS: usize = 120;
const MAX_FAILURE_POINTS: usize = 40;

/// How many different chains are followed to one function.
const MAX_CHAINS: usize = 3;

/// A caller, and one of its calls.
type Link<'c> = (&'c Place, &'c Call);

/// The shortest few chains from the first function of the closure to each. None meets a function twice.
struct Chains<'c> {
    /// Each chain's last link and the place here of the chain before it, shortest first. The first has no link.
    ends: Vec<Option<(Link<'c>, usize)>>,
    by_function: HashMap<SymbolId, Vec<usize>>,
}

impl<'c> Chains<'c> {
    fn new(closure: &'c [ClosureFunction]) -> Self {
        let by_id: HashMap<_, _> = closure.iter().map(|member| (member.function.function_id, member)).collect();
        let mut chains = Self { ends: vec![None], by_function: HashMap::default() };
        chains.by_function.insert(closure[0].function.function_id, vec![0]);
        let mut queue = VecDeque::from([(&closure[0], 0)]);
        while let Some((caller, chain)) = queue.pop_front() {
            for call in caller.calls.iter().filter(|call| call.outcome == Outcome::Followed) {
                let Some(&callee) = call.callee_id.and_then(|id| by_id.get(&id)) else { continue };
                let known = chains.to(callee);
                // It can be on this chain only by a chain to it, and each link is later than those before it.
                let before = std::iter::successors(Some(chain), |&at| Some(chains.ends[at]?.1));
                let first = known.first().copied().unwrap_or(usize::MAX);
                if known.len() == MAX_CHAINS || before.take_while(|&at| at >= first).any(|at| known.contains(&at)) {
                    continue;
                }
                chains.by_function.entry(callee.function.function_id).or_default().push(chains.ends.len());
                queue.push_back((callee, chains.ends.len()));
                chains.ends.push(Some(((&caller.function, call), chain)));
            }
        }
        chains
    }

    fn to(&self, member: &ClosureFunction) -> &[usize] {
        self.by_function.get(&member.function.function_id).map_or(&[], Vec::as_slice)
    }

    fn links(&self, chain: usize) -> Vec<Link<'c>> {
        let mut links: Vec<_> =
            std::iter::successors(self.ends[chain], |end| self.ends[end.1]).map(|end| end.0).collect();
        links.reverse();
        links
    }

    fn lengths(&self) -> Vec<usize> {
        let mut lengths = Vec::with_capacity(self.ends.len());
        for end in &self.ends {
            lengths.push(end.map_or(0, |(_, before)| lengths[before] + 1));
        }
        lengths
    }
}

/// Gives the anatomy of each function that it shows, with the rank of what that needs.
pub(super) fn add(analyser: &Analyser, closure: &[ClosureFunction], draft: &mut Draft) -> Result<Vec<(u32, Anatomy)>> {
    let chains = Chains::new(closure);
    let (near, far) = closure.split_at(closure.len().min(MAX_FUNCTIONS));
    let names = || far.iter().map(|member| member.function.qualified_name.clone());
    draft.pass_over("callees", names());

    let mut failures = Vec::new();
    for member in closure {
        for (kind, call) in fallible_calls(analyser, member)? {
            failures.extend(chains.to(member).iter().map(|&chain| (kind, chain, (&member.function, call))));
        }
    }
    let lengths = chains.lengths();
    failures.sort_by_key(|&(_, chain, _)| lengths[chain]);
    let unfollowed = failures.split_off(failures.len().min(MAX_FAILURE_POINTS));
    let last_links = unfollowed.iter().map(|(.., last)| last);
    draft.pass_over(
        "failure points",
        last_links.map(|(caller, call)| format!("{} in {}", call.callee_name, caller.name)),
    );

    let whole = |(kind, chain, last)| (kind, [chains.links(chain), vec![last]].concat());
    let failures: Vec<(&str, _)> = failures.into_iter().map(whole).collect();
    let on_chains = failures.iter().flat_map(|(_, chain)| chain).map(|link| link.0);
    let mut places: Vec<_> = near.iter().map(|member| &member.function).chain(on_chains).collect();
    places.sort_by_key(|place| place.function_id);
    places.dedup();
    let mut anatomies = analyser.dissect(&places)?;
    let steps = |chain: &[Link], with_results| chain.iter().map(|link| step(*link, &anatomies, with_results)).collect();

    for (at, (kind, chain)) in (0..).zip(&failures) {
        draft.add(2 + at, Piece::Failure(FailurePoint { kind: (*kind).into(), chain: steps(chain, true) }));
    }
    let (mut ranks, mut external) = (Vec::new(), BTreeSet::new());
    for member in near {
        let (function, chain) = (&member.function, &chains.links(chains.to(member).first().copied().unwrap_or(0)));
        let (id, depth) = (function.function_id, chain.len() as u32);
        if depth > 0 {
            let detail = analyser.store.detail(id)?;
            let callee = Callee {
                function: function.clone(),
                depth,
                signature: analyser.spell(function, &detail.signature)?,
                comment: detail.comment,
                record: super::contract(analyser, member)?,
                source: None,
            };
            draft.add(3 * depth - 1, Piece::Callee(callee));
            draft.add(3 * depth + 2, Piece::Source(id, function.qualified_name.clone(), detail.source));
        }
        if let Some(anatomy) = anatomies.get(&id).filter(|anatomy| !anatomy.branches.is_empty()) {
            let branches =
                Branches { function: function.clone(), chain: steps(chain, false), branches: anatomy.branches.clone() };
            draft.add(3 * depth + 1, Piece::Branches(branches));
        }
        let outside = member.calls.iter().filter(|call| call.outcome == Outcome::External);
        for call in outside.filter(|call| external.insert(&call.callee_name)) {
            draft.add(depth + 1, Piece::External(call.callee_name.clone()));
        }
        ranks.push((3 * depth + 1, id));
    }
    Ok(ranks.into_iter().filter_map(|(rank, id)| Some((rank, anatomies.remove(&id)?))).collect())
}

/// The calls out of the project that allocate or do I/O.
fn fallible_calls<'c>(analyser: &Analyser, member: &'c ClosureFunction) -> Result<Vec<(&'static str, &'c Call)>> {
    let outside: Vec<_> = member.calls.iter().filter(|call| call.outcome == Outcome::External).collect();
    let facts = if outside.is_empty() { Vec::new() } else { analyser.store.facts(member.function.function_id)? };
    let effects: Vec<_> = facts.iter().filter(|fact| fact.kind == FactKind::Effect).collect();
    let fallible = |call: &'c Call| {
        let has = |effect: &str| {
            effects.iter().any(|it| it.text == effect && it.via.as_deref() == Some(last_name(&call.callee_name)))
        };
        let kind = if has("allocates") { "allocation" } else { has("io").then_some("io")? };
        Some((kind, call))
    };
    Ok(outside.into_iter().filter_map(fallible).collect())
}

fn last_name(callee: &str) -> &str {
    callee.rsplit([':', '.', '>']).next().unwrap_or(callee)
}

fn step((caller, call): Link, anatomies: &HashMap<SymbolId, Anatomy>, with_result: bool) -> Step {
    let uses = anatomies.get(&caller.function_id).into_iter().flat_map(|anatomy| &anatomy.calls);
    // A call through a pointer, or of a constructor, is not written with its callee's name.
    let used = uses
        .map(|used| (used.name != last_name(&call.callee_name), used.line.abs_diff(call.call_line), used))
        .filter(|(is_other, distance, _)| !is_other || *distance == 0)
        .min_by_key(|(is_other, distance, _)| (*is_other, *distance));
    Step {
        caller: caller.qualified_name.clone(),
        callee: call.callee_name.clone(),
        file: caller.file.clone(),
        line: call.call_line,
        is_reference: false,
        reached_when: used.map(|used| used.2.reached_when.clone()).unwrap_or_default(),
        result: used.filter(|_| with_result).map(|used| used.2.result.clone()),
    }
}
