//! Finds what is stored of code that is still in the tree, built or not and excluded or not.
//!
//! A record is known by its key alone, so only building its function shows whether it still serves. That is done for
//! every function in a temporary copy of the database: with the project's filters of files, and then without them.

use foldhash::HashSet;

use crate::base::error::{Error, Result};
use crate::base::model::{Settings, SymbolId};
use crate::base::progress::Progress;
use crate::index::Workspace;
use crate::index::indexing::{IndexOptions, TroubledFile};
use crate::summarize::hints::resolve::hint_keys;
use crate::summarize::{rollup, survey};

/// What some built functions, roll-ups and hints use.
#[derive(Default)]
pub(super) struct Used {
    /// The functions and the roll-ups.
    pub subjects: HashSet<SymbolId>,
    pub records: HashSet<i64>,
    /// The jobs that are still to be done.
    pub jobs: HashSet<String>,
    /// The keys of the hints' questions.
    pub questions: HashSet<String>,
}

impl Used {
    pub fn add(&mut self, workspace: &Workspace, progress: &dyn Progress) -> Result<()> {
        let store = &workspace.store;
        let (functions, rollups) = (survey::survey(store)?, rollup::survey::survey(store)?);
        self.subjects.extend(functions.standings.keys());
        self.subjects.extend(rollups.standings.iter().map(|standing| standing.head.id));
        self.records.extend(functions.used_records);
        self.records.extend(rollups.standings.iter().filter_map(|standing| standing.record_id));
        self.jobs.extend(functions.open_jobs.into_iter().chain(rollups.open_jobs));
        if store.newest_answer_id()? > 0 && workspace.is_indexed()? {
            self.questions.extend(hint_keys(workspace, progress)?);
        }
        Ok(())
    }
}

#[derive(Default)]
pub(super) struct InTree {
    pub used: Used,
    /// The keys of the texts that have vectors or could have.
    pub passages: HashSet<i64>,
    /// Later records were not looked at.
    pub newest_record: i64,
    /// The files that were read with no error and within every limit.
    pub whole_files: HashSet<String>,
    pub has_incomplete_files: bool,
}

impl InTree {
    /// Unless `force`, it refuses while a file of the project does not parse.
    pub fn find(workspace: &Workspace, force: bool, progress: &dyn Progress) -> Result<Self> {
        let mut copy = workspace.temporary_copy()?;
        let mut found = Self { newest_record: copy.store.newest_record_id()?, ..Self::default() };
        let remembered: Settings = copy.stored("settings")?.unwrap_or_default();
        let as_configured = Settings { exclude: Vec::new(), include: Vec::new(), ..remembered.clone() };
        let mut views = vec![(remembered, true), (as_configured.clone(), true), (as_configured, false)];
        views.dedup();
        for (at, (settings, is_filtered)) in views.into_iter().enumerate() {
            copy.is_filtered = is_filtered;
            let options = IndexOptions { settings, forget_settings: true, ..IndexOptions::default() };
            let troubled = copy.index(&options, progress)?.troubled_files;
            let unparsed = unparsed_files(&copy, &troubled, progress)?;
            if at == 0 && !force && !unparsed.is_empty() {
                return Err(Error::UnparsedFiles { files: unparsed });
            }
            found.add(&copy, progress)?;
            found.whole_files = copy.store.analysed_files()?.into_iter().collect();
            for file in troubled.iter().map(|it| &it.file).chain(&unparsed) {
                found.has_incomplete_files |= found.whole_files.remove(file);
            }
            if copy.store.metadata("scope")?.as_deref() == Some("all") {
                break;
            }
        }
        Ok(found)
    }

    fn add(&mut self, copy: &Workspace, progress: &dyn Progress) -> Result<()> {
        copy.store.keep_rollups()?;
        copy.ensure_all_built(progress)?;
        self.used.add(copy, progress)?;
        // A function that has moved while it was not built has a new id, and may have had other bounds.
        self.used.records.extend(copy.store.last_records_of_built_code()?);
        if copy.store.has_vectors()? {
            copy.ensure_searchable(progress)?;
            self.passages.extend(copy.store.unembedded(None)?);
        }
        Ok(())
    }
}

/// The markers of a merge conflict count too, though a parser may pass over those inside a body.
fn unparsed_files(copy: &Workspace, troubled: &[TroubledFile], progress: &dyn Progress) -> Result<Vec<String>> {
    let with_errors: HashSet<_> =
        troubled.iter().filter(|it| it.reason.contains("syntax error")).map(|it| &it.file).collect();
    let mut files = copy.store.analysed_files()?;
    copy.analyse(progress, |analyser| {
        let is_in_conflict = |file: &str| {
            let text = analyser.lines(file, 1, u32::MAX);
            ["<<<<<<< ", ">>>>>>> "].iter().all(|marker| text.lines().any(|line| line.starts_with(marker)))
        };
        files.retain(|file| with_errors.contains(file) || is_in_conflict(file));
        Ok(())
    })?;
    Ok(files)
}
