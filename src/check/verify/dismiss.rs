//! `dismiss`: a user says that what running the code showed is no bug of the code's.

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::feedback::{Feedback, FeedbackKind, FeedbackState};
use crate::base::model::Place;
use crate::base::progress::Progress;
use crate::base::selector::Selector;
use crate::index::Workspace;
use crate::summarize::refresh_records;

/// What was dismissed.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct DismissReport {
    /// Of which function.
    #[serde(flatten)]
    pub function: Place,
    /// The expression of each violated condition, and the cause of each crash.
    pub dismissed: Vec<String>,
}

pub(crate) fn dismiss(
    workspace: &Workspace,
    function: &Selector,
    only: Option<&str>,
    progress: &dyn Progress,
) -> Result<DismissReport> {
    workspace.refresh(progress)?;
    let (store, function) = (&workspace.store, workspace.find_built(function)?);
    let (mut dismissed, mut others) = (Vec::new(), Vec::new());
    let mut is_meant = |subject: &str| {
        let is_meant = only.is_none_or(|only| only.trim() == subject);
        if is_meant { &mut dismissed } else { &mut others }.push(subject.to_owned());
        is_meant
    };
    store.write(|| {
        let version = store.version(function.function_id)?;
        for mut check in store.violated_checks(function.function_id, &version)? {
            if !check.evidence.is_dismissed && is_meant(&check.expr) {
                check.evidence.is_dismissed = true;
                store.set_checked(&check)?;
            }
        }
        for it in store.feedback(function.function_id, &version)? {
            if it.kind == FeedbackKind::Crash && it.state != FeedbackState::Settled && is_meant(&it.subject) {
                store.advance_feedback(&Feedback { state: FeedbackState::Settled, ..it })?;
            }
        }
        Ok(())
    })?;
    if dismissed.is_empty() {
        return Err(Error::NothingToDismiss { function: function.into(), others });
    }
    refresh_records(store)?;
    Ok(DismissReport { function, dismissed })
}
