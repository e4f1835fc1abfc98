//! Decides what must be analysed now, does it in parallel, and feeds one writer. It knows no one language.

pub(crate) mod build;
pub(crate) mod clangd;
mod closures;
mod conditions;
pub(crate) mod doctor;
pub(crate) mod documents;
mod effects;
pub(crate) mod indexing;
pub(crate) mod link;
mod members;
mod naming;
pub(crate) mod query;
mod refresh;
#[cfg(all(test, feature = "default"))]
mod released_tests;
pub(crate) mod renames;
mod select;
mod survey;
pub(crate) mod update;
mod whole;
mod withhold;
mod workspace;

use std::cell::OnceCell;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

pub(crate) use closures::{update_closures, v1_closures};
pub(crate) use conditions::ConditionChecker;
pub(crate) use refresh::{Redo, find_stale, plan};
pub(crate) use select::{alternatives, examine, find, function_at, functions_in};
pub(crate) use survey::is_settled;
pub(crate) use whole::update_index;
pub(crate) use workspace::Workspace;
pub use workspace::{OpenOptions, Purpose};

use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::base::source::FileId;
use crate::lang::{Access, Anatomy, Languages, Snapshot};
use crate::store::Store;
use survey::Survey;

use crate::base::model::{Place, Signature, SymbolId};

/// Lowering and resolving recurse as deep as the code nests, up to the front ends' limits.
const STACK_BYTES: usize = 256 << 20;

/// Runs `work` on the threads that analysis needs. Every call into a front end goes through here.
pub(crate) fn analysing<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static POOL: LazyLock<Option<rayon::ThreadPool>> =
        LazyLock::new(|| rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().ok());
    match &*POOL {
        Some(pool) => pool.install(work),
        None => work(),
    }
}

/// Opens the front ends, from the stored outlines and those of the files that have changed since.
fn open_languages<'s>(snapshot: &'s Snapshot, survey: &Survey, store: &Store) -> Result<Languages<'s>> {
    let stored = store.outlines()?;
    let mut outlines = vec![None; snapshot.tree.files.len()];
    let kept = stored.iter().filter_map(|(path, outline)| Some((snapshot.tree.find(path)?, outline)));
    let new = survey.touched.iter().filter_map(|(file, _, _, outline)| Some((*file, outline.as_ref()?)));
    kept.chain(new).for_each(|(file, outline)| outlines[file.index()] = Some(outline));
    let mut languages = analysing(|| snapshot.open(&outlines));
    languages.corrections = store.corrections(|path, hash| survey.hash(snapshot, path) == Some(hash))?;
    Ok(languages)
}

/// A snapshot whose front ends are opened only if something must be analysed.
pub(crate) struct Analyser<'s> {
    pub snapshot: &'s Snapshot,
    pub progress: &'s dyn Progress,
    pub store: &'s Store,
    survey: OnceCell<Survey>,
    languages: OnceCell<Languages<'s>>,
    /// The files whose memories are stored already.
    remembered: HashSet<FileId>,
}

impl<'s> Analyser<'s> {
    pub fn new(snapshot: &'s Snapshot, store: &'s Store, progress: &'s dyn Progress) -> Self {
        Self {
            snapshot,
            store,
            progress,
            survey: OnceCell::new(),
            languages: OnceCell::new(),
            remembered: HashSet::default(),
        }
    }

    fn survey(&self) -> Result<&Survey> {
        if let Some(survey) = self.survey.get() {
            return Ok(survey);
        }
        let survey = Survey::take(self.snapshot, self.store.stamps()?, self.progress);
        Ok(self.survey.get_or_init(|| survey))
    }

    /// Whether so much has changed that working out what still holds would not pay.
    pub fn is_mostly_new(&self) -> Result<bool> {
        Ok(self.survey()?.edit_count() > 100.max(self.snapshot.tree.files.len() / 3))
    }

    pub fn languages(&self) -> Result<&Languages<'s>> {
        if let Some(languages) = self.languages.get() {
            return Ok(languages);
        }
        let languages = open_languages(self.snapshot, self.survey()?, self.store)?;
        Ok(self.languages.get_or_init(|| languages))
    }

    /// Lends the front ends to `work`, on the analysis threads.
    pub fn run<T: Send>(&self, work: impl FnOnce(&Languages<'s>) -> T + Send) -> Result<T> {
        let languages = self.languages()?;
        Ok(analysing(|| work(languages)))
    }

    pub fn dissect(&self, places: &[&Place]) -> Result<HashMap<SymbolId, Anatomy>> {
        self.run(|languages| examine(languages, places, |_, unit| languages.dissect(unit)))
    }

    pub fn access(&self, function: &Place) -> Result<Access> {
        let (declared, front_end) = (self.store.declared(function)?, self.languages()?.at(&function.file));
        Ok(front_end.map_or(declared.by_visibility(), |front_end| front_end.access(&declared)))
    }

    pub fn spell(&self, function: &Place, signature: &Signature) -> Result<String> {
        Ok(self.languages()?.spell(function, signature))
    }

    pub fn is_test(&self, function: &Place) -> Result<bool> {
        Ok(self.languages()?.is_test(&function.file))
    }

    /// Lines `first` to `last` of a file.
    pub fn lines(&self, file: &str, first: u32, last: u32) -> String {
        self.snapshot.tree.lines(file, first, last)
    }

    /// Stores what was learnt of the files. The results that rest on it are in the same transaction.
    pub fn save(&self) -> Result<()> {
        let (store, tree) = (self.store, &self.snapshot.tree);
        if let Some(survey) = self.survey.get() {
            survey.removed.iter().try_for_each(|path| store.forget_file(path))?;
            survey.touched.iter().try_for_each(|(file, stamp, _, outline)| {
                store.set_stamp(tree.path(*file), *stamp, outline.as_ref())
            })?;
        }
        let Some(languages) = self.languages.get() else { return Ok(()) };
        // In batches, since all of a large project's at once would double its memory.
        for batch in tree.ids().filter(|file| !self.remembered.contains(file)).collect::<Vec<_>>().chunks(4096) {
            let memory = |&file| Some((file, languages.memory(file)?));
            let memories: Vec<_> = analysing(|| batch.par_iter().filter_map(memory).collect());
            memories.iter().try_for_each(|(file, memory)| store.set_memory(tree.path(*file), memory))?;
        }
        Ok(())
    }
}
