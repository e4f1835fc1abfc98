//! Gathers what is needed to write a test of one function. It knows no one language.
//!
//! `below` looks at what the function calls, `above` and `existing` at what calls it, `arguments` at the types that it
//! takes, and `definitions` at the names in all that is quoted. Each adds pieces to a `Draft`, with a rank: the lower,
//! the more a test needs it. The draft keeps the lowest, and stops when the reader has enough or the budget is spent.

mod above;
mod arguments;
mod below;
mod callers;
mod chains;
mod definitions;
mod draft;
mod existing;
mod markdown;
mod programs;
pub(crate) mod report;

use crate::base::error::Result;
use crate::base::grade::Grade;
use crate::base::model::FactKind;
use crate::base::progress::Progress;
use crate::base::record::ConditionStatus;
use crate::base::selector::Selector;
use crate::index::{self, Analyser, Workspace};
use crate::view::show::{ClosureFunction, FunctionReport, report_on};
use callers::Callers;
use definitions::Definitions;
use draft::{Draft, ESSENTIAL, Piece};
use programs::Programs;
use report::{Brief, BriefOptions, Contract, Measured, MissedBranch};

/// Of the branches not taken, and of the surviving mutants.
const MAX_OPEN: usize = 40;

pub(crate) fn brief(
    workspace: &Workspace,
    function: &Selector,
    options: &BriefOptions,
    progress: &dyn Progress,
) -> Result<Brief> {
    workspace.ensure_indexed(progress)?;
    workspace.with_built(function, progress, |function| {
        let shown = report_on(workspace, function)?;
        workspace.store.read(|| workspace.analyse(progress, |analyser| write(analyser, shown, options)))
    })
}

fn write(analyser: &Analyser, shown: FunctionReport, options: &BriefOptions) -> Result<Brief> {
    let (function, detail) = (&shown.function, analyser.store.detail(shown.function.function_id)?);
    let (access, programs) = (analyser.access(function)?, Programs::of(analyser)?);
    let mut compilations = analyser.run(|languages| {
        index::examine(languages, &[function], |_, functions| vec![languages.compilation(functions[0])])
    })?;
    let mut compilation = compilations.remove(&function.function_id).flatten();
    if let Some(compilation) = compilation.as_mut().filter(|it| it.test_framework.is_none()) {
        compilation.test_framework = programs.framework().map(Into::into);
    }
    let core = Brief {
        function: function.clone(),
        language: detail.language.clone(),
        source: String::new(),
        comment: shown.comment.clone(),
        record: contract(analyser, &shown.closure[0])?,
        scenarios: shown.scenarios.clone(),
        discrepancies: shown.discrepancies.clone(),
        facts: Vec::new(),
        compilation,
        access,
        can_call_directly: access.is_callable(),
        ways_in: Vec::new(),
        arguments: Vec::new(),
        definitions: Vec::new(),
        callees: Vec::new(),
        external: Vec::new(),
        unresolved: Vec::new(),
        branches: Vec::new(),
        measured: None,
        failure_points: Vec::new(),
        call_sites: Vec::new(),
        tests: Vec::new(),
        test_programs: programs.nearest(&function.file),
        omitted: Vec::new(),
    };
    let (mut draft, mut definitions) = (Draft::new(core, options), Definitions::default());
    draft.add_source(&detail.source, function.start_line);
    draft.add(ESSENTIAL, Piece::Facts(shown.facts.clone()));
    if let Some(measured) = measured(shown.grade, &mut draft) {
        draft.add(ESSENTIAL, Piece::Measured(measured));
    }
    definitions.add_slice(ESSENTIAL, &detail);
    definitions.add_record(ESSENTIAL, &draft.core.record);
    below::add(analyser, &shown.closure, &mut draft, &mut definitions)?;
    arguments::add(analyser, function, &mut draft, &mut definitions)?;
    definitions.add_to(&mut draft);
    let callers = Callers::of(analyser, function, |call| call.is_call())?;
    above::add(analyser, function, access, &callers, &mut draft)?;
    existing::add(analyser, function, &detail, &callers, &programs, &mut draft)?;
    draft.fit()
}

fn measured(Grade { coverage, mut surviving_mutants }: Grade, draft: &mut Draft) -> Option<Measured> {
    let coverage = coverage?;
    let open = coverage.branches.iter().filter(|it| !it.is_taken);
    let mut open =
        open.map(|it| MissedBranch { line: it.line, condition: it.condition.clone(), direction: it.direction });
    let open_branches = open.by_ref().take(MAX_OPEN).collect();
    draft.pass_over("branches not taken", "show --json", open.map(|it| format!("line {}", it.line)));
    surviving_mutants.retain(|it| it.killed == Some(false));
    let more = surviving_mutants.split_off(surviving_mutants.len().min(MAX_OPEN));
    draft.pass_over("surviving mutants", "show --json", more.iter().map(|it| format!("line {}", it.line)));
    Some(Measured {
        lines: coverage.lines,
        lines_reached: coverage.lines_reached(),
        branches: coverage.branches.len(),
        branches_taken: coverage.branches_taken(),
        open_branches,
        surviving_mutants,
    })
}

fn contract(analyser: &Analyser, member: &ClosureFunction) -> Result<Contract> {
    let function = member.function.function_id;
    let mut violated = Vec::new();
    let mut standing = |kind| -> Result<_> {
        let mut conditions = analyser.store.conditions(function, kind)?;
        violated.extend(conditions.extract_if(.., |condition| condition.status == ConditionStatus::Violated));
        Ok(conditions)
    };
    let (preconditions, postconditions) = (standing(FactKind::Precondition)?, standing(FactKind::Postcondition)?);
    violated.extend(analyser.store.earlier_violations(function)?);
    Ok(Contract {
        state: member.state,
        stale_callee: member.stale_callee.clone(),
        summary: member.summary.clone(),
        preconditions,
        postconditions,
        violated,
        crashes: analyser.store.crashes(function)?,
    })
}
