//! `prune`: the only thing that removes records.

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::index::Workspace;
use crate::llm::lease;
use crate::summarize::hints::resolve::hint_keys;
use crate::summarize::refresh_records;
use crate::summarize::{rollup, survey};

/// How to prune.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct PruneOptions {
    /// Only counts.
    pub dry_run: bool,
}

/// What was removed, or in a dry run would be.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct PruneReport {
    /// Whether everything is still there.
    pub dry_run: bool,
    /// The records that no built function or roll-up uses.
    pub records: usize,
    /// The logged requests that led to no record in use, and belong to no unfinished work.
    pub requests: usize,
    /// The answers to questions that no hint raises any more, and those that a newer one has replaced.
    pub answers: usize,
    /// The vectors of texts that the project no longer has.
    pub vectors: usize,
}

pub(crate) fn prune(workspace: &Workspace, options: &PruneOptions, progress: &dyn Progress) -> Result<PruneReport> {
    workspace.ensure_built(&[], progress)?;
    refresh_records(&workspace.store)?;
    let (unused, answers) = workspace.store.write(|| {
        if !options.dry_run && lease::is_run_active(&workspace.db_path) {
            return Err(Error::Busy);
        }
        let (mut survey, rollups) = (survey::survey(&workspace.store)?, rollup::survey::survey(&workspace.store)?);
        survey.used_records.extend(rollups.standings.iter().filter_map(|standing| standing.record_id));
        survey.open_jobs.extend(rollups.open_jobs);
        let keys = if workspace.store.newest_answer_id()? > 0 { hint_keys(workspace, progress)? } else { Vec::new() };
        let answers = workspace.store.prune_answers(&keys, !options.dry_run)?;
        survey.open_jobs.extend(keys);
        Ok((workspace.store.prune(&survey.used_records, &survey.open_jobs, !options.dry_run)?, answers))
    })?;
    let mut vectors = 0;
    if workspace.store.has_vectors()? {
        workspace.ensure_searchable(progress)?;
        vectors = workspace.store.prune_vectors(!options.dry_run)?;
    }
    if !options.dry_run && unused.records + unused.requests + answers + vectors > 0 {
        workspace.store.vacuum()?;
    }
    Ok(PruneReport { dry_run: options.dry_run, records: unused.records, requests: unused.requests, answers, vectors })
}
