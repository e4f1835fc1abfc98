//! `prune`: the only thing that removes records.

use serde::Serialize;

use super::Project;
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::summarize::{lease, rollup, survey};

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

impl Project {
    /// Removes the records, answers and logs that no built function, roll-up or hint uses, those of other branches among them.
    /// A stale function keeps its last record, which a model may yet confirm.
    pub fn prune(&self, options: &PruneOptions, progress: &dyn Progress) -> Result<PruneReport> {
        self.ensure_built(&[], progress)?;
        self.refresh_records()?;
        let (unused, answers) = self.store.write(|| {
            if !options.dry_run && lease::is_run_active(self.database()) {
                return Err(Error::Invalid(
                    "`focal summarize` or `focal hints` is using this database; prune when it has ended".into(),
                ));
            }
            let (mut survey, rollups) = (survey::survey(&self.store)?, rollup::survey::survey(&self.store)?);
            survey.used_records.extend(rollups.standings.iter().filter_map(|standing| standing.record_id));
            survey.open_jobs.extend(rollups.open_jobs);
            let keys = if self.store.newest_answer_id()? > 0 { self.hint_keys(progress)? } else { Vec::new() };
            let answers = self.store.prune_answers(&keys, !options.dry_run)?;
            survey.open_jobs.extend(keys);
            Ok((self.store.prune(&survey.used_records, &survey.open_jobs, !options.dry_run)?, answers))
        })?;
        let mut vectors = 0;
        if self.store.has_vectors()? {
            self.ensure_searchable(progress)?;
            vectors = self.store.prune_vectors(!options.dry_run)?;
        }
        if !options.dry_run && unused.records + unused.requests + answers + vectors > 0 {
            self.store.vacuum()?;
        }
        Ok(PruneReport {
            dry_run: options.dry_run,
            records: unused.records,
            requests: unused.requests,
            answers,
            vectors,
        })
    }
}
