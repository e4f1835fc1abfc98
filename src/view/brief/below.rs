//! What the function reaches: callees, branches, and places where a failure can be injected.
//!
//! A callee's record stands for all that is below it. Its body and branches rank well only if it has no record and
//! shows in the result: its caller uses what it returns, or it writes something. A callee ranks behind its caller's body.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::chains::{Chains, Link, is_incidental};
use super::definitions::Definitions;
use super::draft::{Draft, ESSENTIAL, FAR, Piece, penalty};
use super::report::{Branches, Callee, FailurePoint, Step, Unresolved};
use crate::base::error::Result;
use crate::base::model::{ConnectionType, FactKind, Outcome, Place, SymbolId};
use crate::index::Analyser;
use crate::lang::{Anatomy, CallUse, incidental};
use crate::view::show::{Call, ClosureFunction};

/// How many of the nearest functions are taken apart, with a budget and with none, and how many failure points are followed.
const MAX_FUNCTIONS: usize = 120;
const MAX_DEFAULT_FUNCTIONS: usize = 48;
const MAX_FAILURE_POINTS: usize = 40;

/// No budget has room for a longer chain to a failure point.
const MAX_CHAIN_CALLS: usize = 40;

/// A long list of branches loses one rank for each so many, and so does one of callees.
const BRANCHES_PER_RANK: usize = 12;
const CALLEES_PER_RANK: usize = 12;

type Anatomies = HashMap<SymbolId, Anatomy>;

pub(super) fn add(
    analyser: &Analyser,
    closure: &[ClosureFunction],
    draft: &mut Draft,
    definitions: &mut Definitions,
) -> Result<()> {
    let chains = Chains::new(closure);
    // What a plain call logs with is named, and what a macro asserts or logs with is not.
    let loggers: HashSet<_> =
        closure[0].calls.iter().filter(|call| call.via_macro.is_none()).filter_map(|call| call.callee_id).collect();
    let is_listed = |it: &&ClosureFunction| !chains.to(it).is_empty() || loggers.contains(&it.function.function_id);
    let (mut near, aside): (Vec<_>, Vec<_>) = closure.iter().partition(is_listed);
    near.sort_by_key(|member| chains.to(member).first().copied().unwrap_or(1));
    let far = near.split_off(near.len().min(if draft.has_budget() { MAX_FUNCTIONS } else { MAX_DEFAULT_FUNCTIONS }));
    draft.pass_over("callees", "show", far.iter().map(|it| it.function.qualified_name.clone()));
    draft.pass_over(
        "callees of asserts and logging",
        "show",
        aside.iter().map(|it| it.function.qualified_name.clone()),
    );

    let failures = failures(analyser, closure, &chains, draft)?;
    let on_chains = failures.iter().flat_map(|(_, chain)| chain).map(|link| link.0);
    let mut places: Vec<_> = near.iter().map(|member| &member.function).chain(on_chains).collect();
    places.sort_by_key(|place| place.function_id);
    places.dedup();
    let mut anatomies = analyser.dissect(&places)?;
    for (at, (kind, chain)) in (0..).zip(&failures) {
        let chain: Vec<_> = chain.iter().map(|link| step(*link, &anatomies, true)).collect();
        draft.add(1 + 2 * at + chain.len() as u32 / 2, Piece::Failure(FailurePoint { kind: (*kind).into(), chain }));
    }

    let writers = writers(analyser, &near)?;
    // For each function, the least rank of its callees.
    let (mut ranks, mut external) = (HashMap::<SymbolId, u32>::default(), BTreeSet::new());
    for (at, member) in near.iter().enumerate() {
        let (function, id) = (&member.function, member.function.function_id);
        let chain = chains.links(chains.to(member).first().copied().unwrap_or(0));
        let (mut body_rank, mut below_rank) = (ESSENTIAL, 2);
        if at > 0 {
            let above = chain.last().and_then(|link| ranks.get(&link.0.function_id));
            let rank = above.map_or(6, |rank| rank + (at / CALLEES_PER_RANK) as u32);
            // The text spells few of these calls, and an overrider says little more than its base.
            let is_minor = function.name.starts_with('~')
                || function.name == "operator="
                || chain.last().is_some_and(|link| link.1.connection_type == ConnectionType::Override);
            let rank = rank + if is_minor { 4 } else { 0 };
            let (detail, record) = (analyser.store.detail(id)?, super::contract(analyser, member)?);
            definitions.add_record(rank, &record);
            let has_record = !record.summary.is_empty() && record.stale_callee.is_none();
            let shows = chain
                .last()
                .is_some_and(|link| writers.contains(&id) || is_result_used(link.0, id, closure, &anatomies));
            // A file's own helpers decide its branches, and a comment mostly says enough of another file's function.
            let delay =
                if function.file == near[0].function.file { 1 } else { 2 + 2 * u32::from(!detail.comment.is_empty()) };
            body_rank = if shows && !has_record { rank + delay } else { FAR + rank };
            let source = Piece::Source(id, function.qualified_name.clone(), detail.source.clone());
            let (signature, depth) = (analyser.spell(function, &detail.signature)?, chain.len().max(1) as u32);
            let comment = detail.comment.clone();
            draft.add(
                rank,
                Piece::Callee(Callee { function: function.clone(), depth, signature, comment, record, source: None }),
            );
            draft.add(body_rank, source);
            body_rank += penalty(2 * detail.source.len());
            below_rank = if has_record { rank + 6 } else { body_rank + 2 };
            // A body says little without its constants.
            definitions.add_slice(body_rank - 1, &detail);
        }
        ranks.insert(id, below_rank);
        add_branches(function, &chain, if at == 0 { ESSENTIAL } else { body_rank + 5 }, &anatomies, draft);
        add_unresolved(analyser, member, if at == 0 { ESSENTIAL } else { body_rank + 1 }, draft)?;
        let outside = member.calls.iter().filter(|call| call.outcome == Outcome::External && !is_incidental(call));
        for call in outside.filter(|call| external.insert(&call.callee_name)) {
            draft.add(body_rank.min(below_rank), Piece::External(call.callee_name.clone()));
        }
    }
    for member in near {
        definitions.add_wholes(anatomies.remove(&member.function.function_id).unwrap_or_default().needs);
    }
    Ok(())
}

/// Those that write something or throw, themselves or through a callee.
fn writers(analyser: &Analyser, near: &[&ClosureFunction]) -> Result<HashSet<SymbolId>> {
    let mut writers = HashSet::default();
    // Furthest first, so that a callee mostly comes before its callers.
    for member in near.iter().rev() {
        let (id, mut calls) = (member.function.function_id, member.calls.iter().filter(|call| !is_incidental(call)));
        let facts = analyser.store.facts(id)?;
        let is_copy = |call: &Call| ["mem", "str"].iter().any(|it| last_name(&call.callee_name).starts_with(it));
        if facts
            .iter()
            .any(|it| it.kind == FactKind::Writes || it.kind == FactKind::Return && it.text.starts_with("throw"))
            || calls.any(|call| call.callee_id.map_or_else(|| is_copy(call), |callee| writers.contains(&callee)))
        {
            writers.insert(id);
        }
    }
    Ok(writers)
}

fn is_result_used(caller: &Place, callee: SymbolId, closure: &[ClosureFunction], anatomies: &Anatomies) -> bool {
    let member = closure.iter().find(|it| it.function.function_id == caller.function_id);
    let mut calls = member.into_iter().flat_map(|it| &it.calls).filter(|call| call.callee_id == Some(callee));
    calls.any(|call| use_of((caller, call), anatomies).is_none_or(|used| used.result != "ignores the result"))
}

fn add_branches(function: &Place, chain: &[Link], rank: u32, anatomies: &Anatomies, draft: &mut Draft) {
    let Some(anatomy) = anatomies.get(&function.function_id) else { return };
    let mut branches = anatomy.branches.clone();
    branches.retain(|it| it.via_macro.as_deref().and_then(incidental::of_macro).is_none());
    let chain: Vec<_> = chain.iter().map(|link| step(*link, anatomies, false)).collect();
    for (at, some) in (0..).zip(branches.chunks(BRANCHES_PER_RANK)) {
        let list = Branches { function: function.clone(), chain: chain.clone(), branches: some.to_vec() };
        draft.add(rank + 2 * at, Piece::Branches(list));
    }
}

/// The calls of a function whose targets are unknown, or were not all followed.
fn add_unresolved(analyser: &Analyser, member: &ClosureFunction, rank: u32, draft: &mut Draft) -> Result<()> {
    let Place { function_id, qualified_name, file, .. } = &member.function;
    let hints = analyser.store.open_hints(file, Some(*function_id))?;
    let mut open: Vec<_> = hints.into_iter().map(|hint| (hint.line, hint.expression, hint.note)).collect();
    let hinted: HashSet<_> = open.iter().map(|it| it.0).collect();
    for call in member.calls.iter().filter(|call| !hinted.contains(&call.call_line) && !is_incidental(call)) {
        let reason = match call.outcome {
            Outcome::Unresolved => "its target is not known",
            Outcome::TooManyTargets => "it has too many possible targets to follow",
            Outcome::Depth | Outcome::StopAt => "the closure was built to stop here",
            _ => continue,
        };
        if open.last().is_none_or(|last| (last.0, last.2.as_str()) != (call.call_line, reason)) {
            open.push((call.call_line, last_name(&call.callee_name).into(), reason.into()));
        }
    }
    let mut seen = HashSet::default();
    open.retain(|it| seen.insert(it.1.clone()));
    for (at, (line, callee, reason)) in (0..).zip(open) {
        let call = Unresolved { caller: qualified_name.clone(), callee, file: file.clone(), line, reason };
        draft.add(rank + at / 3, Piece::Unresolved(call));
    }
    Ok(())
}

/// The shortest chains to calls that can fail, each with the kind of failure.
fn failures<'c>(
    analyser: &Analyser,
    closure: &'c [ClosureFunction],
    chains: &Chains<'c>,
    draft: &mut Draft,
) -> Result<Vec<(&'static str, Vec<Link<'c>>)>> {
    let mut failures = Vec::new();
    for member in closure {
        for (kind, call) in fallible_calls(analyser, member)? {
            failures.extend(chains.to(member).iter().map(|&chain| (kind, chain, (&member.function, call))));
        }
    }
    let lengths = chains.lengths();
    failures.sort_by_key(|&(_, chain, _)| lengths[chain]);
    let short = failures.partition_point(|&(_, chain, _)| lengths[chain] < MAX_CHAIN_CALLS);
    let unfollowed = failures.split_off(short.min(MAX_FAILURE_POINTS));
    let names = unfollowed.iter().map(|(.., (caller, call))| format!("{} in {}", call.callee_name, caller.name));
    draft.pass_over("failure points", "show", names);
    Ok(failures.into_iter().map(|(kind, chain, last)| (kind, [chains.links(chain), vec![last]].concat())).collect())
}

/// The calls out of the project that allocate or do I/O.
fn fallible_calls<'c>(analyser: &Analyser, member: &'c ClosureFunction) -> Result<Vec<(&'static str, &'c Call)>> {
    let outside: Vec<_> =
        member.calls.iter().filter(|call| call.outcome == Outcome::External && !is_incidental(call)).collect();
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

fn use_of<'a>((caller, call): Link, anatomies: &'a Anatomies) -> Option<&'a CallUse> {
    let uses = anatomies.get(&caller.function_id)?.calls.iter();
    // A call through a pointer, or of a constructor, is not written with its callee's name.
    uses.map(|used| (used.name != last_name(&call.callee_name), used.line.abs_diff(call.call_line), used))
        .filter(|(is_other, distance, _)| !is_other || *distance == 0)
        .min_by_key(|(is_other, distance, _)| (*is_other, *distance))
        .map(|(.., used)| used)
}

fn step((caller, call): Link, anatomies: &Anatomies, with_result: bool) -> Step {
    let used = use_of((caller, call), anatomies);
    Step {
        caller: caller.qualified_name.clone(),
        callee: call.callee_name.clone(),
        file: caller.file.clone(),
        line: call.call_line,
        is_reference: false,
        reached_when: used.map(|used| used.reached_when.clone()).unwrap_or_default(),
        result: used.filter(|_| with_result).map(|used| used.result.clone()),
    }
}
