//! `show`: all that is known of one function, and its closure.

use std::collections::{HashMap, HashSet, VecDeque};

use serde::Serialize;

use crate::base::error::Result;
use crate::base::feedback::Crash;
use crate::base::grade::Grade;
use crate::base::model::{BuiltCall, ConnectionType, Fact, FactKind, Outcome, Place, SymbolId};
use crate::base::progress::Progress;
use crate::base::record::{Condition, PointerArgument, Scenario, State};
use crate::base::selector::Selector;
use crate::index::Workspace;
use crate::summarize::survey;

/// All that is known of one function.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct FunctionReport {
    /// Which.
    #[serde(flatten)]
    pub function: Place,
    /// How far it has come.
    pub state: State,
    /// Why it is not done.
    pub reason: Option<String>,
    /// If its record may be out of date, a callee that has changed or has no record, or that reaches such a function.
    pub stale_callee: Option<String>,
    /// Empty until it has a current record.
    pub summary: String,
    /// The client that wrote the record.
    pub provider: Option<String>,
    /// The model that wrote the record.
    pub model: Option<String>,
    /// What was left out of the prompt, in whole or in part.
    pub shed: Vec<String>,
    /// Its doc comment.
    pub comment: String,
    /// What a caller must ensure.
    pub preconditions: Vec<Condition>,
    /// What holds on return.
    pub postconditions: Vec<Condition>,
    /// What its earlier records said and is false of the code as it is, such as a condition that a repair weakened.
    pub earlier_violations: Vec<Condition>,
    /// The calls that are known to crash it.
    pub crashes: Vec<Crash>,
    /// Its last coverage and surviving mutants.
    #[serde(flatten)]
    pub grade: Grade,
    /// What else is derived from its code.
    pub facts: Vec<Fact>,
    /// Cases worth a test.
    pub scenarios: Vec<Scenario>,
    /// Where its comment and its code disagree.
    pub discrepancies: Vec<String>,
    /// What its pointer parameters must be given, if its record says.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<PointerArgument>,
    /// The function itself, then all that it reaches, nearest first. Flat, since the graph has cycles.
    pub closure: Vec<ClosureFunction>,
    /// The definitions that other platforms or configurations have of the nearest 200 of those.
    pub alternatives: Vec<Place>,
}

/// A function in a closure.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ClosureFunction {
    /// Which.
    #[serde(flatten)]
    pub function: Place,
    /// How far it has come.
    pub state: State,
    /// As in [`FunctionReport`].
    pub stale_callee: Option<String>,
    /// Empty until it has a current record.
    pub summary: String,
    /// In source order, followed or not.
    pub calls: Vec<Call>,
}

/// One call in a function's body.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Call {
    /// The callee, if it is in the project.
    pub callee_id: Option<SymbolId>,
    /// Its name.
    pub callee_name: String,
    /// The file that defines it.
    pub callee_file: Option<String>,
    /// The first line of its definition.
    pub callee_line: Option<u32>,
    /// The line of the call, in the caller's file.
    pub call_line: u32,
    /// How the call reaches it.
    pub connection_type: ConnectionType,
    /// The macro that the call is made through.
    pub via_macro: Option<String>,
    /// Whether the closure goes on there, and if not, why.
    pub outcome: Outcome,
}

impl From<BuiltCall> for Call {
    fn from(call: BuiltCall) -> Self {
        let (callee_file, callee_line) = call.callee_at.unzip();
        Self {
            callee_id: call.callee,
            callee_name: call.callee_name,
            callee_file,
            callee_line,
            call_line: call.line,
            connection_type: call.connection_type,
            via_macro: call.via_macro,
            outcome: call.outcome,
        }
    }
}

fn alternatives(workspace: &Workspace, closure: &[ClosureFunction], progress: &dyn Progress) -> Result<Vec<Place>> {
    let places: Vec<_> = closure.iter().map(|member| &member.function).collect();
    workspace.analyse(progress, |analyser| analyser.run(|languages| crate::index::alternatives(languages, &places)))
}

pub(crate) fn show(workspace: &Workspace, function: &Selector, progress: &dyn Progress) -> Result<FunctionReport> {
    workspace.ensure_built(&[], progress)?;
    let report = report_on(workspace, workspace.find_built(function)?)?;
    let nearest = &report.closure[..report.closure.len().min(200)];
    Ok(FunctionReport { alternatives: alternatives(workspace, nearest, progress)?, ..report })
}

/// What the database has of a built function, which is all but the alternatives.
pub(crate) fn report_on(workspace: &Workspace, function: Place) -> Result<FunctionReport> {
    let (store, id) = (&workspace.store, function.function_id);
    let standings = survey::refresh(store)?.standings;
    let state = |id| standings.get(&id).map_or(State::Pending, |standing| standing.state);
    let record = |id| standings.get(&id)?.current_record();
    let stale_callee = |id| record(id).and(standings.get(&id)?.stale_callee.clone());
    let content = |id| record(id).map(|record| store.content(record)).transpose().map(Option::unwrap_or_default);

    let mut places: HashMap<_, _> = store.built_functions()?.into_iter().map(|at| (at.function_id, at)).collect();
    let (mut closure, mut queue, mut seen) = (Vec::new(), VecDeque::from([id]), HashSet::from([id]));
    while let Some(id) = queue.pop_front() {
        let Some(function) = places.remove(&id) else { continue };
        let calls: Vec<Call> = store.built_calls(id)?.into_iter().map(Into::into).collect();
        let followed = calls.iter().filter(|call| call.outcome == Outcome::Followed);
        queue.extend(followed.filter_map(|call| call.callee_id).filter(|&callee| seen.insert(callee)));
        closure.push(ClosureFunction {
            function,
            state: state(id),
            stale_callee: stale_callee(id),
            summary: content(id)?.summary,
            calls,
        });
    }

    let (content, mut detail) = (content(id)?, store.detail(id)?);
    detail.facts.retain(|fact| !matches!(fact.kind, FactKind::Precondition | FactKind::Postcondition));
    let provenance = record(id).map(|record| store.provenance(record)).transpose()?;
    Ok(FunctionReport {
        function,
        state: state(id),
        reason: standings.get(&id).and_then(|standing| standing.reason.clone()),
        stale_callee: stale_callee(id),
        summary: content.summary,
        provider: provenance.as_ref().map(|by| by.provider.clone()),
        model: provenance.as_ref().map(|by| by.model.clone()).filter(|model| !model.is_empty()),
        shed: provenance.map(|by| by.shed).unwrap_or_default(),
        comment: detail.comment,
        preconditions: store.conditions(id, FactKind::Precondition)?,
        postconditions: store.conditions(id, FactKind::Postcondition)?,
        earlier_violations: store.earlier_violations(id)?,
        crashes: store.crashes(id)?,
        grade: store.grade(id)?,
        facts: detail.facts,
        scenarios: content.scenarios,
        discrepancies: content.discrepancies,
        arguments: content.arguments,
        alternatives: Vec::new(),
        closure,
    })
}
