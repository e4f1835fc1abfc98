//! Has the front ends check the expressions of conditions.

use std::cell::OnceCell;

use super::survey::Survey;
use super::{Workspace, analysing, function_at, open_languages};
use crate::base::error::Result;
use crate::base::model::Place;
use crate::base::progress::Silent;
use crate::lang::{Condition, Languages, Snapshot};

self_cell::self_cell! {
    struct Analysis {
        owner: Snapshot,
        #[not_covariant]
        dependent: Languages,
    }
}

/// Takes one snapshot for all of its checks, when the first is asked for.
pub(crate) struct ConditionChecker<'w> {
    workspace: &'w Workspace,
    analysis: OnceCell<Option<Analysis>>,
}

impl<'w> ConditionChecker<'w> {
    pub fn new(workspace: &'w Workspace) -> Self {
        Self { workspace, analysis: OnceCell::new() }
    }

    /// What is wrong with each condition, if anything. If the function is gone, or its file no longer has `source`, they all pass,
    /// since a paid answer must not be lost to an edit, and `verify` checks them again before it runs any.
    pub fn problems(&self, function: &Place, source: &str, conditions: &[Condition]) -> Vec<Option<String>> {
        if conditions.is_empty() {
            return Vec::new();
        }
        let check = |languages: &Languages| {
            let found = function_at(languages, function)?;
            let results = languages.of(found).check_conditions(found, conditions)?;
            let is_edited = || {
                let text = languages.tree.find(&function.file).and_then(|file| languages.tree.read(file).ok());
                !text.is_some_and(|text| text.contains(source))
            };
            if results.iter().any(Result::is_err) && is_edited() { None } else { Some(results) }
        };
        let analysis = self.analysis.get_or_init(|| self.analyse().ok()).as_ref();
        match analysis.and_then(|it| it.with_dependent(|_, languages| analysing(|| check(languages)))) {
            Some(results) => results.into_iter().map(|result| result.err()).collect(),
            None => vec![None; conditions.len()],
        }
    }

    fn analyse(&self) -> Result<Analysis> {
        let store = &self.workspace.store;
        Analysis::try_new(self.workspace.current_snapshot()?, |snapshot| {
            open_languages(snapshot, &Survey::take(snapshot, store.stamps()?, &Silent), store)
        })
    }
}
