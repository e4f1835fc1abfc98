//! Gathers all that is needed to write a test of one function. It knows no one language.
//!
//! `below` looks at what the function calls, `above` at what calls it, and `arguments` at the types that it takes.
//! Each adds ranked pieces to a `Draft`, which keeps as many as fit the budget.

mod above;
mod arguments;
mod below;
mod draft;
mod markdown;
pub(crate) mod report;

use foldhash::HashSet;

use crate::base::error::Result;
use crate::base::grade::Grade;
use crate::base::model::FactKind;
use crate::base::record::ConditionStatus;
use crate::index::{self, Analyser};
use crate::lang::Anatomy;
use crate::view::show::FunctionReport;
use draft::{Draft, Piece};
use report::{Brief, BriefOptions, Contract, Dependency, Measured, MissedBranch};

use crate::base::progress::Progress;
use crate::base::selector::Selector;
use crate::index::Workspace;
use crate::view::show::ClosureFunction;
use crate::view::show::report_on;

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

const DEFAULT_BUDGET_TOKENS: u32 = 16_000;

/// Of the branches not taken, and of the surviving mutants.
const MAX_OPEN: usize = 40;

pub(crate) fn write(analyser: &Analyser, shown: FunctionReport, options: &BriefOptions) -> Result<Brief> {
    let (function, detail) = (&shown.function, analyser.store.detail(shown.function.function_id)?);
    let access = analyser.access(function)?;
    let mut compilations = analyser.run(|languages| {
        index::examine(languages, &[function], |_, functions| vec![languages.compilation(functions[0])])
    })?;
    let mut draft = Draft::new(Brief {
        function: function.clone(),
        language: detail.language,
        source: String::new(),
        comment: shown.comment.clone(),
        record: contract(analyser, &shown.closure[0])?,
        scenarios: shown.scenarios.clone(),
        discrepancies: shown.discrepancies.clone(),
        facts: Vec::new(),
        compilation: compilations.remove(&function.function_id).flatten(),
        access,
        can_call_directly: access.is_callable(),
        ways_in: Vec::new(),
        arguments: Vec::new(),
        definitions: Vec::new(),
        callees: Vec::new(),
        external: Vec::new(),
        branches: Vec::new(),
        measured: None,
        failure_points: Vec::new(),
        call_sites: Vec::new(),
        tests: Vec::new(),
        omitted: Vec::new(),
    });
    draft.add_source(&detail.source, function.start_line);
    draft.add(2, Piece::Facts(shown.facts.clone()));
    if let Some(measured) = measured(analyser.store.grade(function.function_id)?, &mut draft) {
        draft.add(2, Piece::Measured(measured));
    }
    let mut needs = below::add(analyser, &shown.closure, &mut draft)?;
    needs.extend(arguments::add(analyser, function, &mut draft)?);
    above::add(analyser, function, access, &mut draft)?;
    add_definitions(needs, &mut draft);
    draft.fit(options.budget_tokens.unwrap_or(DEFAULT_BUDGET_TOKENS), options.fit_json)
}

fn measured(Grade { coverage, mut surviving_mutants }: Grade, draft: &mut Draft) -> Option<Measured> {
    let coverage = coverage?;
    let open = coverage.branches.iter().filter(|it| !it.is_taken);
    let mut open =
        open.map(|it| MissedBranch { line: it.line, condition: it.condition.clone(), direction: it.direction });
    let open_branches = open.by_ref().take(MAX_OPEN).collect();
    draft.pass_over("branches not taken", open.map(|it| format!("line {}", it.line)));
    surviving_mutants.retain(|it| it.killed == Some(false));
    let more = surviving_mutants.split_off(surviving_mutants.len().min(MAX_OPEN));
    draft.pass_over("surviving mutants", more.iter().map(|it| format!("line {}", it.line)));
    Some(Measured {
        lines: coverage.lines,
        lines_reached: coverage.lines_reached(),
        branches: coverage.branches.len(),
        branches_taken: coverage.branches_taken(),
        open_branches,
        surviving_mutants,
    })
}

/// Each function comes with the rank of what it uses itself.
fn add_definitions(users: Vec<(u32, Anatomy)>, draft: &mut Draft) {
    let ranked = |(rank, user): (u32, Anatomy)| user.needs.into_iter().map(move |it| (rank + 2 * it.distance, it));
    let mut needs: Vec<_> = users.into_iter().flat_map(ranked).collect();
    needs.sort_by_key(|need| need.0);
    let mut seen = HashSet::default();
    needs.retain(|(_, it)| seen.insert((it.definition.file.clone(), it.definition.line, it.definition.text.clone())));
    for (rank, need) in needs {
        let crate::base::model::Definition { kind, name, file, line, text } = need.definition;
        draft.add(
            rank,
            Piece::Definition(Dependency { kind, name, file, line, comment: need.comment, text: text.to_string() }),
        );
    }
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
