//! Works out which stored results still hold after the changes that a survey found.

use foldhash::{HashMap, HashSet};

use super::Analyser;
use crate::base::error::Result;
use crate::base::model::SymbolId;
use crate::base::source::FileId;
use crate::lang::catalog::Key;
use crate::lang::{Changes, Stale};
use crate::store::Results;
use crate::store::Store;

/// What must be done again for one set of results.
#[derive(Default)]
pub(crate) struct Redo {
    pub everything: bool,
    /// Each file to do again, with the functions in it whose results only need moving by some lines.
    pub files: HashMap<FileId, HashMap<SymbolId, i32>>,
    /// See [`Stale::new_lines`].
    pub new_lines: HashMap<FileId, HashMap<u32, u32>>,
    /// The files whose text has changed.
    pub edited: HashSet<FileId>,
}

impl Redo {
    pub fn everything() -> Self {
        Self { everything: true, ..Self::default() }
    }
}

/// Asks the front ends what the changes affect.
pub(crate) fn find_stale(analyser: &Analyser, store: &Store, flags_changed: bool) -> Result<(Stale, HashSet<FileId>)> {
    let files = analyser.survey()?.changes(analyser.snapshot, store)?;
    let mut stale = Stale::default();
    if files.is_empty() && !flags_changed {
        return Ok((stale, HashSet::default()));
    }
    for change in &files {
        let keys = |outline: &Option<crate::lang::Outline>| -> HashSet<_> {
            let keys = outline.iter().map(|outline| &outline.keys);
            keys.flat_map(|keys| {
                keys.own.iter().map(|&key| (key, None)).chain(keys.through.iter().map(|&(key, next)| (key, Some(next))))
            })
            .collect()
        };
        stale.keys.extend(keys(&change.before).symmetric_difference(&keys(&change.after)).map(|entry| entry.0));
        stale.keys.insert(Key::text(&change.path));
    }
    let edited: HashSet<_> = files.iter().filter_map(|change| change.file).collect();
    stale.files.extend(&edited);
    let memories = store.memories(Some(&files.iter().map(|change| change.path.as_str()).collect::<Vec<_>>()))?;
    let mut changes = Changes { files, flags_changed, memories, has_all_memories: false };
    let languages = analyser.languages()?;
    for front_end in languages.all() {
        let mut found = super::analysing(|| front_end.stale(&changes));
        if found.is_none() {
            (changes.memories, changes.has_all_memories) = (store.memories(None)?, true);
            found = super::analysing(|| front_end.stale(&changes));
        }
        stale.absorb(found.unwrap_or_default());
    }
    Ok((stale, edited))
}

/// Adds the files that asked a question whose answer may have changed.
pub(crate) fn plan(
    analyser: &Analyser,
    store: &Store,
    results: Results,
    (stale, edited): &(Stale, HashSet<FileId>),
) -> Result<Redo> {
    let mut files: HashMap<_, _> =
        stale.files.iter().map(|file| (*file, stale.kept.get(file).cloned().unwrap_or_default())).collect();
    if !edited.is_empty() {
        // An edit ends what a compiler said of the whole file, and undoing it brings that back.
        let corrected = store.corrected_files()?.into_iter().filter_map(|path| analyser.snapshot.tree.find(&path));
        files.extend(corrected.filter(|file| edited.contains(file)).map(|file| (file, HashMap::default())));
    }
    let askers = store.askers(results, &stale.keys)?;
    files.extend(
        askers.iter().filter_map(|path| analyser.snapshot.tree.find(path)).map(|file| (file, HashMap::default())),
    );
    Ok(Redo { everything: false, files, new_lines: stale.new_lines.clone(), edited: edited.clone() })
}
