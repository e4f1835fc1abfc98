//! `prune`: the only thing that removes records.

mod in_tree;

use foldhash::HashSet;
use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::index::Workspace;
use crate::llm::lease;
use crate::store::prune::RecordSubject;
use crate::store::{Request, Store};
use crate::summarize::refresh_records;
use in_tree::{InTree, Used};

/// How to prune.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct PruneOptions {
    /// Only counts.
    pub dry_run: bool,
    /// Goes on though a focal is missing, which is then forgotten, or a file does not parse, whose records all stay.
    pub force: bool,
}

/// What was removed, or in a dry run would be.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct PruneReport {
    /// Whether everything is still there.
    pub dry_run: bool,
    /// The records of code that is no longer in the tree.
    pub records: usize,
    /// The logged requests that led to no record in use, and belong to no unfinished work.
    pub requests: usize,
    /// The answers to questions that no hint raises any more, and those that a newer one has replaced.
    pub answers: usize,
    /// The vectors of texts that the project no longer has.
    pub vectors: usize,
}

pub(crate) fn prune(workspace: &Workspace, options: &PruneOptions, progress: &dyn Progress) -> Result<PruneReport> {
    let (store, deletes) = (&workspace.store, !options.dry_run);
    workspace.refresh(progress)?;
    refresh_records(store)?;
    if !options.force {
        check_focals(store)?;
    }
    let tree = InTree::find(workspace, options.force, progress)?;
    if store.has_vectors()? {
        workspace.ensure_searchable(progress)?;
    }
    let report = store.write(|| {
        if deletes && lease::is_run_active(&workspace.db_path) {
            return Err(Error::Busy);
        }
        let mut built = Used::default();
        built.add(workspace, progress)?;
        let kept = Kept::new(workspace, &tree, &built)?;
        let (questions, passages) = (kept.questions()?, Vec::from_iter(tree.passages.iter().copied()));
        let jobs: Vec<_> = built.jobs.iter().chain(&tree.used.jobs).chain(&questions).cloned().collect();
        let unused = store.prune(&kept.records(), &jobs, deletes)?;
        if deletes && options.force {
            store.set_requests(&kept.focals()?)?;
        }
        Ok(PruneReport {
            dry_run: options.dry_run,
            records: unused.records,
            requests: unused.requests,
            answers: store.prune_answers(&questions, deletes)?,
            vectors: store.prune_vectors(&passages, deletes)?,
        })
    })?;
    if deletes && report.records + report.requests + report.answers + report.vectors > 0 {
        store.vacuum()?;
    }
    Ok(report)
}

/// One that was built as one of many may go without a word.
fn check_focals(store: &Store) -> Result<()> {
    let built: HashSet<_> = store.built_functions()?.iter().map(|place| place.function_id).collect();
    let missing = store.requests()?.into_iter().filter(|focal| focal.is_named && !built.contains(&focal.id));
    let names: Vec<_> = missing.map(|focal| focal.qualified_name).collect();
    if names.is_empty() { Ok(()) } else { Err(Error::MissingFocals { names }) }
}

/// Decides what stays.
struct Kept<'k> {
    workspace: &'k Workspace,
    tree: &'k InTree,
    built: &'k Used,
    subjects: Vec<RecordSubject>,
    /// Whether some code may be in the tree and yet not have been seen.
    is_uncertain: bool,
}

impl<'k> Kept<'k> {
    fn new(workspace: &'k Workspace, tree: &'k InTree, built: &'k Used) -> Result<Self> {
        let subjects = workspace.store.record_subjects()?;
        let mut kept = Self { workspace, tree, built, subjects, is_uncertain: false };
        let mut files = kept.subjects.iter().filter_map(|it| it.file.as_deref());
        kept.is_uncertain = tree.has_incomplete_files || files.any(|file| kept.is_unread(file));
        Ok(kept)
    }

    /// Whether a file is there and was not read whole, as when it has a syntax error or git ignores it.
    fn is_unread(&self, file: &str) -> bool {
        !self.tree.whole_files.contains(file) && self.workspace.root.join(file).try_exists().unwrap_or(true)
    }

    fn records(&self) -> Vec<i64> {
        let (tree, built) = (self.tree, self.built);
        let in_use = self.subjects.iter().filter(|it| built.records.contains(&it.record_id));
        let described: HashSet<_> =
            in_use.filter(|it| built.subjects.contains(&it.id)).map(|it| (it.id, &it.settings)).collect();
        let is_kept = |it: &&RecordSubject| {
            let id = it.record_id;
            if id > tree.newest_record || built.records.contains(&id) || tree.used.records.contains(&id) {
                return true;
            }
            if it.file.as_deref().is_some_and(|file| self.is_unread(file)) {
                return true;
            }
            if tree.used.subjects.contains(&it.id) {
                // Only a record that is in use shows that the others from the same settings are outdated.
                return it.awaits_key || !described.contains(&(it.id, &it.settings));
            }
            it.file.is_none() && self.is_uncertain
        };
        self.subjects.iter().filter(is_kept).map(|it| it.record_id).collect()
    }

    /// An answer does not say which file it is about.
    fn questions(&self) -> Result<Vec<String>> {
        let mut keys = if self.is_uncertain { self.workspace.store.answered_questions()? } else { Vec::new() };
        keys.extend(self.built.questions.union(&self.tree.used.questions).cloned());
        Ok(keys)
    }

    fn focals(&self) -> Result<Vec<Request>> {
        let mut focals = self.workspace.store.requests()?;
        focals.retain(|it| {
            self.built.subjects.contains(&it.id) || self.tree.used.subjects.contains(&it.id) || self.is_unread(&it.file)
        });
        Ok(focals)
    }
}
