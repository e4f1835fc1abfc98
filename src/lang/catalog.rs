//! Which files could answer a question, from their outlines alone.

use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::questions;
use crate::base::shrink;
use crate::base::{model::SymbolId, source::FileId};

/// How many links a lookup follows from one key to another.
const MAX_LINKS: usize = 6;

/// A link that leads to more files than this, as that of a macro which most units use, says nothing of any one.
const MAX_LINKED_FILES: usize = 512;

/// A question's hash. A collision only adds a file that has no answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Key(#[serde(with = "postcard::fixint::le")] u32);

impl Key {
    pub fn new(topic: u8, name: &str) -> Self {
        Self(u32::from(topic) << 28 | xxhash_rust::xxh3::xxh3_64_with_seed(name.as_bytes(), topic.into()) as u32 >> 4)
    }

    /// The low four bits of the topic that it was made with. Front ends have the topics below 13.
    pub fn topic(self) -> u8 {
        (self.0 >> 28) as u8
    }

    /// Which units hold this file's declarations?
    pub fn views(path: &str) -> Self {
        Self::new(13, path)
    }

    /// Which files with the names of C or C++ are of this family of languages?
    pub fn claimed_by(family: &str) -> Self {
        Self::new(13, &format!("//{family}"))
    }

    /// What does this function's body do?
    pub fn body(function: SymbolId) -> Self {
        Self(14 << 28 | function.get() as u32 >> 4)
    }

    /// What is this file's text?
    pub fn text(path: &str) -> Self {
        Self::new(15, path)
    }

    pub fn to_bytes(self) -> [u8; 4] {
        self.0.to_le_bytes()
    }

    pub fn from_bytes(bytes: [u8; 4]) -> Self {
        Self(u32::from_le_bytes(bytes))
    }
}

/// The questions that one file might answer.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Keys {
    pub own: Vec<Key>,
    /// Whatever answers the second might answer the first, as the users of a macro do for what it mentions.
    pub through: Vec<(Key, Key)>,
}

impl Keys {
    pub fn sorted(mut self) -> Self {
        self.own.sort_unstable();
        self.own.dedup();
        shrink(&mut self.own);
        self.through.sort_unstable();
        self.through.dedup();
        self
    }
}

/// Values by key, in buckets by the low bits of the key, so that it takes no sort to build and few reads to search.
struct Table<T> {
    entries: Vec<(Key, T)>,
    /// Where each bucket starts, and where the last one ends.
    starts: Vec<u32>,
}

impl<T: Copy> Table<T> {
    fn new(entries: impl Iterator<Item = (Key, T)> + Clone) -> Self {
        let count = entries.clone().count();
        let mask = (count / 8).next_power_of_two() - 1;
        let mut starts = vec![0; mask + 3];
        entries.clone().for_each(|(key, _)| starts[(key.0 as usize & mask) + 2] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut placed = entries.clone().next().map_or_else(Vec::new, |first| vec![first; count]);
        for entry in entries {
            let next = &mut starts[(entry.0.0 as usize & mask) + 1];
            placed[*next as usize] = entry;
            *next += 1;
        }
        starts.pop();
        Self { entries: placed, starts }
    }

    fn get(&self, key: Key) -> impl Iterator<Item = T> {
        let bucket = key.0 as usize & (self.starts.len() - 2);
        let entries = &self.entries[self.starts[bucket] as usize..self.starts[bucket + 1] as usize];
        entries.iter().filter(move |entry| entry.0 == key).map(|entry| entry.1)
    }

    fn keys_of_many(&self) -> HashSet<Key> {
        let mut counts = HashMap::<_, usize>::default();
        for bucket in self.starts.windows(2).filter(|it| (it[1] - it[0]) as usize > MAX_LINKED_FILES) {
            let entries = &self.entries[bucket[0] as usize..bucket[1] as usize];
            entries.iter().for_each(|entry| *counts.entry(entry.0).or_default() += 1);
        }
        counts.into_iter().filter(|it| it.1 > MAX_LINKED_FILES).map(|it| it.0).collect()
    }
}

pub(crate) struct Catalog {
    files: Table<FileId>,
    through: Table<Key>,
    /// The keys of more than `MAX_LINKED_FILES` files.
    common: OnceLock<HashSet<Key>>,
    files_of_common: questions::Memo<Vec<Key>, Arc<[FileId]>>,
}

impl Default for Catalog {
    fn default() -> Self {
        Self::new(&[])
    }
}

impl Catalog {
    pub fn new(outlined: &[(FileId, &Keys)]) -> Self {
        let files =
            || Table::new(outlined.iter().flat_map(|&(file, keys)| keys.own.iter().map(move |&key| (key, file))));
        let through = || Table::new(outlined.iter().flat_map(|(_, keys)| keys.through.iter().copied()));
        let (files, through) = rayon::join(files, through);
        Self { files, through, common: OnceLock::new(), files_of_common: questions::Memo::default() }
    }

    /// Whether any file has this very key.
    pub fn has(&self, key: Key) -> bool {
        questions::ask([key]);
        self.files.get(key).next().is_some()
    }

    /// The files that might answer any of `keys`, in order.
    pub fn files(&self, keys: &[Key]) -> Vec<FileId> {
        self.files_with(&self.ask(keys), [])
    }

    /// The same for a unit, and whether some were left out: a link to very many files counts only among those `seen`.
    pub fn files_for(&self, keys: &[Key], seen: &[FileId]) -> (Vec<FileId>, bool) {
        let mut asked = self.ask(keys);
        let is_common = |key: &mut Key| self.common.get_or_init(|| self.files.keys_of_many()).contains(key);
        let mut common: Vec<_> = asked.extract_if(keys.len().., is_common).collect();
        if common.is_empty() {
            return (self.files_with(&asked, []), false);
        }
        common.sort_unstable();
        let many = self.files_of_common.get(common.clone(), || self.files_with(&common, []).into());
        (self.files_with(&asked, seen.iter().copied().filter(|file| many.binary_search(file).is_ok())), true)
    }

    /// The files that have one of these very keys, and `others`, in order.
    fn files_with(&self, keys: &[Key], others: impl IntoIterator<Item = FileId>) -> Vec<FileId> {
        let mut files: Vec<_> = keys.iter().flat_map(|&key| self.files.get(key)).chain(others).collect();
        files.sort_unstable();
        files.dedup();
        files
    }

    /// Notes the questions, and gives them followed by those that they lead to.
    fn ask(&self, keys: &[Key]) -> Vec<Key> {
        let mut asked = keys.to_vec();
        let (mut from, mut known) = (0, HashSet::<Key>::default());
        for _ in 0..MAX_LINKS {
            let mut linked: Vec<_> = asked[from..].iter().flat_map(|&key| self.through.get(key)).collect();
            if linked.is_empty() {
                break;
            }
            known.extend(keys);
            linked.retain(|&key| known.insert(key));
            from = asked.len();
            asked.extend(linked);
        }
        questions::ask(asked.iter().copied());
        asked
    }
}
