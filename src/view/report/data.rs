//! What a page is told. It names a function by its position in `functions`.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use super::layout::{self, Group};
use crate::base::error::Result;
use crate::base::feedback::Crash;
use crate::base::grade::Grade;
use crate::base::model::{BuiltCall, ConnectionType, Fact, FactKind, Outcome, Place, SymbolId};
use crate::base::record::{Condition, Rollup, Scenario, State};
use crate::store::Store;
use crate::store::records::Standing;

const OUTSIDE_CALLERS_NAMED: usize = 12;

#[derive(Serialize)]
pub(crate) struct Data {
    project: String,
    /// The function whose closure this is, unless it is all that is built.
    focal: Option<usize>,
    /// Whether callers that are not built are known.
    is_indexed: bool,
    /// By file and line.
    functions: Vec<Function>,
    /// Callers before their callees.
    groups: Vec<Group>,
    rollups: Vec<Rollup>,
}

#[derive(Serialize)]
struct Function {
    #[serde(flatten)]
    place: Place,
    state: State,
    reason: Option<String>,
    stale_callee: Option<String>,
    summary: String,
    provider: Option<String>,
    model: Option<String>,
    comment: String,
    source: String,
    preconditions: Vec<Finding>,
    postconditions: Vec<Finding>,
    earlier_violations: Vec<Finding>,
    crashes: Vec<Crash>,
    facts: Vec<Fact>,
    scenarios: Vec<Scenario>,
    discrepancies: Vec<String>,
    #[serde(flatten)]
    grade: Grade,
    calls: Vec<Call>,
    /// The first few callers that are not in the page, and how many there are.
    outside_callers: Vec<String>,
    outside_caller_count: usize,
}

/// A condition, with its evidence in the words that `show` uses.
#[derive(Serialize)]
struct Finding {
    #[serde(flatten)]
    condition: Condition,
    finding: Option<String>,
}

#[derive(Serialize)]
struct Call {
    /// Set if the call is followed.
    callee: Option<usize>,
    name: String,
    line: u32,
    connection_type: ConnectionType,
    outcome: Outcome,
}

impl Data {
    /// The closure of `focal`, or else all that is built.
    pub fn gather(
        store: &Store,
        project: String,
        focal: Option<SymbolId>,
        is_indexed: bool,
        standings: &HashMap<SymbolId, Standing>,
    ) -> Result<Self> {
        let (graph, mut places) = (store.built_graph()?, store.built_functions()?);
        let mut outside = HashMap::<SymbolId, BTreeSet<String>>::new();
        if let Some(closure) = focal.map(|focal| graph.closure([focal])) {
            for caller in places.extract_if(.., |place| !closure.contains(&place.function_id)) {
                for callee in graph.callees(caller.function_id) {
                    outside.entry(callee).or_default().insert(caller.to_string());
                }
            }
        }
        let positions: HashMap<_, _> = places.iter().map(|place| place.function_id).zip(0..).collect();
        let members = |component: &Vec<SymbolId>| component.iter().map(|id| positions.get(id).copied()).collect();
        let components = graph.components().iter().rev().filter_map(members).collect();
        let callees = |caller: usize| graph.callees(places[caller].function_id).map(|callee| positions[&callee]);
        let groups = layout::arrange(components, callees);

        let mut rollups = store.rollups()?;
        if focal.is_some() {
            let files: BTreeSet<_> = places.iter().map(|place| place.file.as_str()).collect();
            rollups = around(&files, &rollups);
        }
        let function = |place: Place| {
            let standing = standings.get(&place.function_id);
            let mut callers = outside.remove(&place.function_id).unwrap_or_default();
            let mut calls = store.calls_to(place.function_id)?;
            calls.retain(|call| call.is_call() && !positions.contains_key(&call.caller.function_id));
            callers.extend(calls.iter().map(|call| call.caller.to_string()));
            Function::read(store, place, standing, &positions, callers)
        };
        let functions = places.into_iter().map(function).collect::<Result<_>>()?;
        let focal = focal.and_then(|id| positions.get(&id).copied());
        Ok(Self { project, focal, is_indexed, functions, groups, rollups })
    }

    pub fn function_count(&self) -> usize {
        self.functions.len()
    }
}

/// The roll-ups of `files`, of the types in them, and of all that holds them.
fn around(files: &BTreeSet<&str>, rollups: &[Rollup]) -> Vec<Rollup> {
    let parents: HashMap<_, _> = rollups.iter().filter_map(|rollup| Some((rollup.id, rollup.parent_id?))).collect();
    let mut kept = BTreeSet::new();
    for rollup in rollups.iter().filter(|rollup| rollup.file.as_deref().is_some_and(|file| files.contains(file))) {
        let mut next = Some(rollup.id);
        while let Some(id) = next.filter(|&id| kept.insert(id)) {
            next = parents.get(&id).copied();
        }
    }
    rollups.iter().filter(|rollup| kept.contains(&rollup.id)).cloned().collect()
}

impl Function {
    fn read(
        store: &Store,
        place: Place,
        standing: Option<&Standing>,
        positions: &HashMap<SymbolId, usize>,
        outside_callers: BTreeSet<String>,
    ) -> Result<Self> {
        let id = place.function_id;
        let state = standing.map_or(State::Pending, |standing| standing.state);
        let record = standing.and_then(Standing::current_record);
        let content = record.map(|record| store.content(record)).transpose()?.unwrap_or_default();
        let author = record.map(|record| store.provenance(record)).transpose()?;
        let (provider, model) = author.map(|by| (by.provider, by.model)).unzip();
        let mut detail = store.detail(id)?;
        detail.facts.retain(|fact| !matches!(fact.kind, FactKind::Precondition | FactKind::Postcondition));

        let finding = |condition: Condition| Finding { finding: condition.finding(), condition };
        let findings = |kind| store.conditions(id, kind).map(|all| all.into_iter().map(finding).collect());
        let call = |call: BuiltCall| Call {
            callee: call
                .callee
                .filter(|_| call.outcome == Outcome::Followed)
                .and_then(|id| positions.get(&id).copied()),
            name: call.callee_name,
            line: call.line,
            connection_type: call.connection_type,
            outcome: call.outcome,
        };
        let made = store.built_calls(id)?.into_iter().filter(|call| call.outcome != Outcome::NotCalled);
        Ok(Self {
            place,
            state,
            reason: standing.and_then(|standing| standing.reason.clone()),
            stale_callee: record.and(standing.and_then(|standing| standing.stale_callee.clone())),
            summary: content.summary,
            provider,
            model,
            comment: detail.comment,
            source: detail.source,
            preconditions: findings(FactKind::Precondition)?,
            postconditions: findings(FactKind::Postcondition)?,
            earlier_violations: store.earlier_violations(id)?.into_iter().map(finding).collect(),
            crashes: store.crashes(id)?,
            facts: detail.facts,
            scenarios: content.scenarios,
            discrepancies: content.discrepancies,
            grade: store.grade(id)?,
            calls: made.map(call).collect(),
            outside_caller_count: outside_callers.len(),
            outside_callers: outside_callers.into_iter().take(OUTSIDE_CALLERS_NAMED).collect(),
        })
    }
}
