//! Notices what has changed since the database was written, with or without git.

use std::time::{SystemTime, UNIX_EPOCH};

use foldhash::HashMap;
use rayon::prelude::*;

use super::analysing;
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::base::source::{FileId, SourceFile, Tree};
use crate::lang::{Change, Outline, Snapshot};
use crate::store::FileStamp;
use crate::store::Store;

/// A file may be written twice within one tick of its clock, so a time this recent proves nothing.
const RACY_NANOSECONDS: i64 = 100_000_000;

#[derive(Default)]
pub(crate) struct Survey {
    /// The files whose stamps must be written, with their outlines if their contents have changed.
    pub touched: Vec<(FileId, FileStamp, bool, Option<Outline>)>,
    pub removed: Vec<String>,
    known: HashMap<String, FileStamp>,
}

/// Whether every file's time is old enough to be trusted.
pub(crate) fn is_settled(snapshot: &Snapshot) -> bool {
    snapshot.tree.files.iter().all(|file| !is_racy(file.changed, snapshot.taken))
}

fn is_racy(changed: i64, taken: SystemTime) -> bool {
    let now = taken.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64);
    // A time in whole seconds comes from a file system that keeps no finer one.
    (now - changed).abs() < if changed % 1_000_000_000 == 0 { 30 * RACY_NANOSECONDS } else { RACY_NANOSECONDS }
}

/// A stamp's size has the file's class above this bit, so that a change to `.gitignore` is noticed.
const CLASS_SHIFT: u32 = 56;

fn size_of(file: &SourceFile) -> i64 {
    file.size as i64 | i64::from(file.class()) << CLASS_SHIFT
}

impl Survey {
    pub fn take(snapshot: &Snapshot, known: HashMap<String, FileStamp>, progress: &dyn Progress) -> Self {
        let tree = &snapshot.tree;
        let differs = |&file: &FileId| {
            let file = tree.file(file);
            known.get(&file.path).is_none_or(|stamp| (stamp.size, stamp.changed) != (size_of(file), file.changed))
        };
        let suspects: Vec<_> = tree.ids().filter(differs).collect();
        progress.stage("outlining", Some(suspects.len() as u64));
        let examine = |&file: &FileId| {
            let it = tree.file(file);
            progress.step(&it.path);
            let text = snapshot.covers(file).then(|| tree.read(file));
            let hash = (match &text {
                Some(Ok(text) | Err(text)) => xxhash_rust::xxh3::xxh3_64(text.as_bytes()) as i64,
                None => it.changed ^ it.size as i64,
            }) ^ i64::from(it.include_only);
            let is_edited = known.get(&it.path).is_none_or(|stamp| stamp.hash != hash);
            let stamp = FileStamp {
                size: size_of(it),
                changed: if is_racy(it.changed, snapshot.taken) { 0 } else { it.changed },
                hash,
            };
            (
                file,
                stamp,
                is_edited,
                text.filter(|_| is_edited).map(|text| snapshot.outline(file, &text.unwrap_or_default())),
            )
        };
        let touched = analysing(|| suspects.par_iter().map(examine).collect());
        let removed = known.keys().filter(|path| tree.find(path).is_none()).cloned().collect();
        Self { touched, removed, known }
    }

    /// Whether a file that is still there has entered or left the project, or may now be shown more or less.
    pub fn has_reclassified(&self, tree: &Tree) -> bool {
        let is_reclassified = |&(file, ..): &(FileId, _, _, _)| {
            let file = tree.file(file);
            self.known.get(&file.path).is_some_and(|stamp| stamp.size >> CLASS_SHIFT != i64::from(file.class()))
        };
        self.touched.iter().any(is_reclassified) || self.removed.iter().any(|path| tree.has_left_out(path))
    }

    pub fn is_new(&self, path: &str) -> bool {
        !self.known.contains_key(path)
    }

    /// The hash of a file as it is now.
    pub fn hash(&self, snapshot: &Snapshot, path: &str) -> Option<i64> {
        match self.touched.binary_search_by_key(&snapshot.tree.find(path)?, |touched| touched.0) {
            Ok(at) => Some(self.touched[at].1.hash),
            Err(_) => self.known.get(path).map(|stamp| stamp.hash),
        }
    }

    pub fn edit_count(&self) -> usize {
        self.touched.iter().filter(|touched| touched.2).count() + self.removed.len()
    }

    pub fn changes(&self, snapshot: &Snapshot, store: &Store) -> Result<Vec<Change>> {
        let edited = self
            .touched
            .iter()
            .filter(|touched| touched.2)
            .map(|(file, _, _, outline)| (snapshot.tree.path(*file), Some(*file), outline.clone()));
        let removed = self.removed.iter().map(|path| (path.as_str(), None, None));
        let change = |(path, file, after): (&str, _, _)| {
            Ok(Change { path: path.into(), file, is_new: self.is_new(path), before: store.outline(path)?, after })
        };
        edited.chain(removed).map(change).collect()
    }
}
