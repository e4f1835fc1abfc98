//! `annotate`, `annotations` and `unannotate`: conditions that belong to a function, whatever record it has.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::model::{FactKind, Origin};
use crate::base::progress::Progress;
use crate::base::rows::Annotation;
use crate::base::selector::Selector;
use crate::index::{ConditionChecker, Workspace, renames};
use crate::lang::Condition;

/// Manual and imported conditions.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AnnotationsReport {
    /// Oldest first.
    pub annotations: Vec<Annotation>,
}

pub(crate) fn annotate(
    workspace: &Workspace,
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
        return Err(Error::Invalid("the condition is empty; say it in words".into()));
    }
    let place = workspace.ensure_built(std::slice::from_ref(function), progress)?.remove(0);
    if let Some(expr) = expr
        && let Some(problem) =
            ConditionChecker::new(workspace).problems(&place, "", &[Condition { kind, expr }]).remove(0)
    {
        return Err(Error::BadExpression { expr: expr.into(), kind, function: place.into(), problem });
    }
    workspace.store.write(|| {
        let anchor = renames::anchor(&workspace.store, &place)?;
        annotation(workspace, workspace.store.add_condition(&anchor, kind, text, expr, Origin::Manual)?.0)
    })
}

pub(crate) fn annotations(
    workspace: &Workspace,
    function: Option<&Selector>,
    progress: &dyn Progress,
) -> Result<AnnotationsReport> {
    workspace.refresh(progress)?;
    let function = function.map(|selector| workspace.find_built(selector)).transpose()?;
    let mut annotations = workspace.store.annotations()?;
    annotations.retain(|it| function.as_ref().is_none_or(|place| place.function_id == it.function_id));
    Ok(AnnotationsReport { annotations })
}

pub(crate) fn unannotate(workspace: &Workspace, ids: &[i64]) -> Result<AnnotationsReport> {
    workspace.store.write(|| {
        let annotations = ids.iter().map(|&id| annotation(workspace, id)).collect::<Result<_>>()?;
        ids.iter().try_for_each(|&id| workspace.store.remove_condition(id))?;
        Ok(AnnotationsReport { annotations })
    })
}

fn annotation(workspace: &Workspace, id: i64) -> Result<Annotation> {
    let unknown = || Error::UnknownId { what: "condition", id };
    workspace.store.annotations()?.into_iter().find(|annotation| annotation.id == id).ok_or_else(unknown)
}
