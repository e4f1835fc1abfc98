//! `annotate`, `annotations` and `unannotate`: conditions that belong to a function, whatever record it has.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Project, renames};
use crate::error::{Error, Result};
use crate::model::{FactKind, Origin, SymbolId};
use crate::progress::Progress;
use crate::selector::Selector;
use crate::summarize::expr_problem;

/// A condition that was added by hand or imported.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Annotation {
    /// What it is removed by. An id is never used again.
    pub id: i64,
    /// Its function, or the one that it had last.
    pub function_id: SymbolId,
    /// That function's name.
    pub qualified_name: String,
    /// That function's file.
    pub file: String,
    /// `precondition` or `postcondition`.
    pub kind: FactKind,
    /// In words.
    pub text: String,
    /// As an expression of the function's language.
    pub expr: Option<String>,
    /// `manual` or `imported`.
    pub origin: Origin,
    /// Whether its function is gone from the source, and no one function has taken its place.
    pub is_orphaned: bool,
}

/// Manual and imported conditions.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AnnotationsReport {
    /// Oldest first.
    pub annotations: Vec<Annotation>,
}

impl Project {
    /// Adds a condition to a function, which is built first if need be. Later runs keep it and show it to the model,
    /// and it makes no record stale. `kind` is [`FactKind::Precondition`] or [`FactKind::Postcondition`],
    /// and `expr` must pass the checks that a model's does.
    pub fn annotate(
        &self,
        function: &Selector,
        kind: FactKind,
        text: &str,
        expr: Option<&str>,
        progress: &dyn Progress,
    ) -> Result<Annotation> {
        let (text, expr) = (text.trim(), expr.map(str::trim).filter(|expr| !expr.is_empty()));
        if !matches!(kind, FactKind::Precondition | FactKind::Postcondition) {
            return Err(Error::Invalid(format!("`{kind}` is no type of condition; use precondition or postcondition")));
        }
        if text.is_empty() {
            return Err(Error::Invalid("the condition is empty; say it in words with --text".into()));
        }
        let place = self.ensure_built(std::slice::from_ref(function), progress)?.remove(0);
        self.store.write(|| {
            if let Some(expr) = expr
                && let Some(problem) = expr_problem(&self.store, place.function_id, expr, kind, &|place, mention| {
                    self.has_name(place, mention)
                })?
            {
                return Err(Error::Invalid(format!(
                    "`{expr}` cannot be a {kind} of {place}: {problem}; mend it, or leave out --expr"
                )));
            }
            let anchor = renames::anchor(&self.store, &place)?;
            self.annotation(self.store.add_condition(&anchor, kind, text, expr, Origin::Manual)?.0)
        })
    }

    /// The manual and imported conditions of one built function, or all of them with the orphaned ones.
    pub fn annotations(&self, function: Option<&Selector>, progress: &dyn Progress) -> Result<AnnotationsReport> {
        self.refresh(progress)?;
        let function = function.map(|selector| self.find_built(selector)).transpose()?;
        let mut annotations = self.store.annotations()?;
        annotations.retain(|it| function.as_ref().is_none_or(|place| place.function_id == it.function_id));
        Ok(AnnotationsReport { annotations })
    }

    /// Removes manual or imported conditions by their ids, all or none, and gives them.
    pub fn unannotate(&self, ids: &[i64]) -> Result<AnnotationsReport> {
        self.store.write(|| {
            let annotations = ids.iter().map(|&id| self.annotation(id)).collect::<Result<_>>()?;
            ids.iter().try_for_each(|&id| self.store.remove_condition(id))?;
            Ok(AnnotationsReport { annotations })
        })
    }

    fn annotation(&self, id: i64) -> Result<Annotation> {
        let unknown = || Error::Invalid(format!("no condition has the id {id}; `focal annotations` lists them"));
        self.store.annotations()?.into_iter().find(|annotation| annotation.id == id).ok_or_else(unknown)
    }
}
