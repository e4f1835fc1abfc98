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

use foldhash::{HashMap, HashSet};

use crate::error::Result;
use crate::index::{self, Analyser};
use crate::lang::{Access, Anatomy};
use crate::model::{FactKind, Place, Signature, SymbolId};
use crate::project::show::FunctionReport;
use crate::record::{ConditionStatus, State};
use crate::store::Store;
pub(crate) use arguments::{Lifecycle, lifecycles};
use draft::{Draft, Piece};
use report::{Brief, BriefOptions, Contract, Dependency};

const DEFAULT_BUDGET_TOKENS: u32 = 16_000;

/// The database and the source, at one moment.
pub(crate) struct Sources<'a, 's> {
    pub store: &'a Store,
    pub analyser: &'a Analyser<'s>,
}

pub(crate) fn write(sources: &Sources, shown: FunctionReport, options: &BriefOptions) -> Result<Brief> {
    let (function, detail) = (&shown.function, sources.store.detail(shown.function.function_id)?);
    let access = sources.access(function)?;
    let mut compilations = sources.analyser.run(|languages| {
        index::examine(languages, &[function], |front_end, functions| vec![front_end.compilation(functions[0])])
    })?;
    let mut draft = Draft::new(Brief {
        function: function.clone(),
        language: detail.language,
        source: String::new(),
        comment: shown.comment.clone(),
        record: sources.contract(function.function_id, shown.state, &shown.summary)?,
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
        failure_points: Vec::new(),
        call_sites: Vec::new(),
        tests: Vec::new(),
        omitted: Vec::new(),
    });
    draft.add_source(&detail.source, function.start_line);
    draft.add(2, Piece::Facts(shown.facts.clone()));
    let mut needs = below::add(sources, &shown.closure, &mut draft)?;
    needs.extend(arguments::add(sources, function, &mut draft)?);
    above::add(sources, function, access, &mut draft)?;
    add_definitions(needs, &mut draft);
    draft.fit(options.budget_tokens.unwrap_or(DEFAULT_BUDGET_TOKENS), options.fit_json)
}

/// Each function comes with the rank of what it uses itself.
fn add_definitions(users: Vec<(u32, Anatomy)>, draft: &mut Draft) {
    let ranked = |(rank, user): (u32, Anatomy)| user.needs.into_iter().map(move |it| (rank + 2 * it.distance, it));
    let mut needs: Vec<_> = users.into_iter().flat_map(ranked).collect();
    needs.sort_by_key(|need| need.0);
    let mut seen = HashSet::default();
    needs.retain(|(_, it)| seen.insert((it.definition.file.clone(), it.definition.line, it.definition.text.clone())));
    for (rank, need) in needs {
        let crate::model::Definition { kind, name, file, line, text } = need.definition;
        draft.add(
            rank,
            Piece::Definition(Dependency { kind, name, file, line, comment: need.comment, text: text.to_string() }),
        );
    }
}

impl Sources<'_, '_> {
    fn contract(&self, function: SymbolId, state: State, summary: &str) -> Result<Contract> {
        let mut violated = Vec::new();
        let mut standing = |kind| -> Result<_> {
            let mut conditions = self.store.conditions(function, kind)?;
            violated.extend(conditions.extract_if(.., |condition| condition.status == ConditionStatus::Violated));
            Ok(conditions)
        };
        let (preconditions, postconditions) = (standing(FactKind::Precondition)?, standing(FactKind::Postcondition)?);
        Ok(Contract { state, summary: summary.into(), preconditions, postconditions, violated })
    }

    fn dissect(&self, places: &[&Place]) -> Result<HashMap<SymbolId, Anatomy>> {
        self.analyser.run(|languages| index::examine(languages, places, |front_end, unit| front_end.dissect(unit)))
    }

    fn access(&self, function: &Place) -> Result<Access> {
        let (declared, front_end) = (self.store.declared(function)?, self.analyser.languages()?.at(&function.file));
        Ok(front_end.map_or(declared.by_visibility(), |front_end| front_end.access(&declared)))
    }

    fn spell(&self, function: &Place, signature: &Signature) -> Result<String> {
        Ok(self.analyser.languages()?.spell(function, signature))
    }

    fn is_test(&self, function: &Place) -> Result<bool> {
        Ok(self.analyser.languages()?.is_test(&function.file))
    }

    /// Lines `first` to `last` of a file.
    fn lines(&self, file: &str, first: u32, last: u32) -> String {
        let tree = &self.analyser.snapshot.tree;
        let text = tree.find(file).and_then(|file| tree.read(file).ok()).unwrap_or_default();
        let lines: Vec<_> = text.lines().take(last as usize).skip(first.saturating_sub(1) as usize).collect();
        lines.join("\n")
    }
}
