//! `index`: analyses every file, and stores all symbols and calls.

use std::cell::Cell;
use std::path::PathBuf;

use serde::Serialize;

use crate::base::{error::Result, model::Settings, progress::Progress};
use crate::index::Workspace;
use crate::index::clangd::{ClangdIndex, ClangdReport};
use crate::index::update::{Update, Updated};

/// How the source is read.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct IndexOptions {
    /// The database remembers each of these that is set.
    pub settings: Settings,
    /// Forget the settings that it remembers first.
    pub forget_settings: bool,
    /// The YAML of clangd-indexer, whose references and relations take the place of inferred ones until their file changes.
    pub clangd_index: Option<PathBuf>,
    /// Forget what such a file gave before.
    pub forget_clangd_index: bool,
}

/// What the index holds.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct IndexReport {
    /// How many files are indexed, wholly or in part.
    pub files_indexed: u64,
    /// How many symbols they have.
    pub total_symbols: u64,
    /// Whether the project has a file that compiler flags apply to.
    pub uses_flags: bool,
    /// The file that compiler flags came from, if they were not inferred.
    pub flags_file: Option<String>,
    /// The macros that were taken to be defined, to get past an `#error`.
    pub assumed_macros: Vec<String>,
    /// The files that are skipped or incomplete.
    pub troubled_files: Vec<TroubledFile>,
    /// What was taken from `clangd_index`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clangd: Option<ClangdReport>,
}

/// A file that is not wholly indexed.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct TroubledFile {
    /// Its path.
    pub file: String,
    /// `incomplete` or `skipped`.
    pub status: String,
    /// Why.
    pub reason: String,
}

impl Workspace {
    pub fn index(&self, options: &IndexOptions, progress: &dyn Progress) -> Result<IndexReport> {
        let read = |file: &PathBuf| {
            progress.stage("reading clangd's index", None);
            ClangdIndex::read(file, &self.root)
        };
        let clangd = options.clangd_index.as_ref().map(read).transpose()?;
        let forgets = (clangd.is_some() || options.forget_clangd_index) && !self.store.corrected_files()?.is_empty();
        let forget = || self.store.forget_corrections();
        let update = Update {
            change: forgets.then_some(&forget),
            redo_everything: forgets,
            settings: options.settings.clone(),
            forget_settings: options.forget_settings,
            index: true,
            ..Update::default()
        };
        let Updated { uses_flags, flags_file, .. } = self.update(update, progress)?;
        let clangd = clangd.map(|index| self.correct_by(&index, progress)).transpose()?;
        let count = |key| self.store.metadata(key).map(|value| value.and_then(|value| value.parse().ok()).unwrap_or(0));
        let troubled = self.store.troubled_files()?.into_iter();
        Ok(IndexReport {
            files_indexed: count("files_indexed")?,
            total_symbols: count("total_symbols")?,
            uses_flags,
            flags_file,
            assumed_macros: self.store.assumed_macros()?.into_iter().map(|assumed| assumed.0).collect(),
            troubled_files: troubled.map(|(file, status, reason)| TroubledFile { file, status, reason }).collect(),
            clangd,
        })
    }

    fn correct_by(&self, index: &ClangdIndex, progress: &dyn Progress) -> Result<ClangdReport> {
        let report = Cell::default();
        let change = || index.store(&self.store).map(|stored| report.set(stored));
        self.update(Update { change: Some(&change), redo_everything: true, ..Update::default() }, progress)?;
        let report: ClangdReport = report.take();
        if report.calls_removed > 10 + report.calls_confirmed / 20 {
            progress.warn(
                "clangd's index lacks many inferred calls; if clangd-indexer printed errors, mend them and run it \
                 again, or use --forget-clangd-index",
            );
        }
        Ok(report)
    }

    /// Makes the index if there is none, and brings it up to date.
    pub fn ensure_indexed(&self, progress: &dyn Progress) -> Result<()> {
        self.update(Update { index: true, ..Update::default() }, progress).map(drop)
    }
}
