//! Which units an edit affects, and which of their answers it changes.
//!
//! Each analysed file leaves a memory: how it was placed among its includers, what it read, and digests of its
//! answers. A unit is analysed again if it was edited, if it read directives that were, or if its place has changed.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::digest::{self, Digests};
use super::outline::{Outline, Topic};
use super::platform;
use super::workspace::Workspace;
use crate::base::source::{self, FileId};
use crate::lang::catalog::Key;
use crate::lang::{Change, Changes, Stale};

/// What comes first in a memory, so that most are passed over without decoding their digests.
#[derive(Serialize, Deserialize)]
struct Memory {
    placement: u64,
    /// Absent if the file only expands in others.
    directives: Option<u64>,
    /// The files whose directives it ran, sorted.
    reads: Vec<Key>,
    /// The files whose text it holds.
    emitted: Vec<String>,
    /// The files that its text includes and does not expand.
    passed: Vec<String>,
}

impl Workspace<'_> {
    /// What decides which units hold the file, and with which flags.
    fn placement(&self, file: FileId) -> u64 {
        let files = &self.files;
        let hosts = if self.is_fragment(file) { self.expanders(file) } else { Vec::new() };
        let hosts = hosts.into_iter().chain(super::unit::hosts(files, file)).chain([file]);
        let described: Vec<_> = hosts
            .map(|host| (files.tree.path(host), files.is_cpp(host), &files.flags.of(files.tree.path(host)).line))
            .collect();
        crate::base::hash((self.is_fragment(file), described))
    }

    pub(super) fn remember(&self, file: FileId) -> Option<Vec<u8>> {
        let (tree, unit) = (self.files.tree, self.analysed(file));
        if unit.is_none() && !self.was_viewed(file) {
            return None;
        }
        let mut reads: Vec<_> = unit
            .iter()
            .flat_map(|unit| unit.seen.iter().chain(&unit.tried))
            .map(|&read| Key::text(tree.path(read)))
            .collect();
        reads.sort_unstable();
        let emitted =
            unit.iter().flat_map(|unit| &unit.emitted).map(|&emitted| tree.path(emitted).to_owned()).collect();
        let included = unit
            .iter()
            .flat_map(|unit| unit.includes.iter().filter_map(|it| it.resolved).filter(|it| !unit.emitted.contains(it)));
        let passed = included.filter(|&it| !self.files.is_list(it)).map(|it| tree.path(it).to_owned()).collect();
        let memory = Memory {
            placement: self.placement(file),
            directives: unit.map(|unit| unit.directives),
            reads,
            emitted,
            passed,
        };
        postcard::to_stdvec(&(memory, unit.map_or(&Digests::default(), |unit| &unit.digests))).ok()
    }

    /// `None` asks for the memories of all files.
    pub(super) fn find_stale(&self, changes: &Changes) -> Option<Stale> {
        let (files, tree) = (&self.files, self.files.tree);
        let mut stale = Stale::default();
        let includers_of =
            |path: &str| files.catalog.files(&[Topic::Includes.key(&source::name_of(path).to_lowercase())]);
        let relevant: Vec<_> = changes
            .files
            .iter()
            .filter(|change| {
                // Another front end's files have outlines too.
                let may_be_code =
                    super::family::is_source(&change.path, files.flags) || super::files::may_be_header(&change.path);
                may_be_code && (change.before.is_some() || change.after.is_some())
                    || changes.has_all_memories
                    || !includers_of(&change.path).is_empty()
            })
            .collect();
        let mut rerun = HashSet::default();
        let mut moves_files = changes.flags_changed;
        for change in &relevant {
            let remembered =
                changes.memories.get(&change.path).and_then(|memory| postcard::from_bytes::<Memory>(memory).ok());
            let now = change.file.and_then(|file| files.with_text(file, digest::of_directives).ok());
            // A header that loses its guard, or tests other macros, may be placed otherwise.
            moves_files |= change.file.is_some_and(|file| {
                !files.is_unit(file)
                    && remembered.as_ref().is_none_or(|memory| memory.placement != self.placement(file))
            });
            if now.is_none() || remembered.and_then(|memory| memory.directives) != now {
                rerun.insert(Key::text(&change.path));
            }
            if change.is_new || change.file.is_none() {
                rerun.extend(includers_of(&change.path).into_iter().map(|includer| Key::text(tree.path(includer))));
                stale.files.extend(includers_of(&change.path));
            }
            moves_files |= self.changes_includes(change, &mut stale);
        }
        let is_included = |change: &&Change| !includers_of(&change.path).is_empty();
        if !changes.has_all_memories && (moves_files || !rerun.is_empty() || relevant.iter().any(is_included)) {
            return None;
        }
        let edited: HashSet<_> = relevant.iter().map(|change| change.path.as_str()).collect();
        let check = |(path, bytes): (&String, &Vec<u8>)| {
            let (memory, digests) = postcard::take_from_bytes::<Memory>(bytes).ok()?;
            let file = tree.find(path);
            let moved = file.is_none_or(|file| moves_files && self.placement(file) != memory.placement);
            let is_list = |path: &String| tree.find(path).is_some_and(|file| files.is_list(file));
            // A header expands in place or not by what its other includers define.
            let expands_otherwise =
                moves_files && (memory.passed.iter().any(is_list) || !memory.emitted.iter().skip(1).all(is_list));
            let reran = expands_otherwise || rerun.iter().any(|key| memory.reads.binary_search(key).is_ok());
            let is_affected = moved || reran || memory.emitted.iter().any(|emitted| edited.contains(emitted.as_str()));
            is_affected
                .then(|| self.compare(file, &memory, &postcard::from_bytes(digests).unwrap_or_default(), moved, reran))
        };
        let memories: Vec<_> = changes
            .memories
            .iter()
            .filter(|(path, _)| {
                tree.find(path).is_none_or(|file| files.outline(file).is_some() || !includers_of(path).is_empty())
            })
            .collect();
        memories.into_par_iter().filter_map(check).collect::<Vec<_>>().into_iter().for_each(|part| stale.absorb(part));
        Some(stale)
    }

    /// Whether the change could give some header another includer.
    fn changes_includes(&self, change: &Change, stale: &mut Stale) -> bool {
        let decode = |outline: &Option<crate::lang::Outline>| {
            outline.as_ref().and_then(|outline| postcard::from_bytes::<Outline>(&outline.summary).ok())
        };
        let (before, after) = (decode(&change.before), decode(&change.after));
        let is_foreign = |outline: &Option<Outline>| {
            outline
                .iter()
                .flat_map(|it| &it.includes)
                .any(|it| !it.conditional && platform::is_foreign_header(&it.name.text, self.files.target))
        };
        if is_foreign(&before) != is_foreign(&after) {
            // It now ranks otherwise among the files that answer.
            stale.keys.extend(change.after.iter().flat_map(|outline| &outline.keys.own));
        }
        let sets = |outline: &Option<crate::lang::Outline>| -> Vec<Key> {
            outline
                .iter()
                .flat_map(|it| &it.keys.own)
                .copied()
                .filter(|key| key.topic() == Topic::Sets.key("").topic())
                .collect()
        };
        before != after || change.is_new || change.file.is_none() || sets(&change.before) != sets(&change.after)
    }

    /// Analyses a unit again, and says what has changed in it.
    fn compare(&self, file: Option<FileId>, memory: &Memory, before: &Digests, moved: bool, reran: bool) -> Stale {
        let (tree, mut stale) = (self.files.tree, Stale::default());
        stale.files.extend(memory.emitted.iter().filter_map(|path| tree.find(path)).chain(file));
        let units: Vec<_> = match file {
            Some(file) if moved => self.views(file).chain(memory.directives.map(|_| self.unit(file))).collect(),
            Some(file) => vec![self.unit(file)],
            None => Vec::new(),
        };
        stale.files.extend(units.iter().flat_map(|unit| &unit.emitted));
        if let Some(file) = file.filter(|_| moved) {
            stale.keys.insert(Key::views(tree.path(file)));
        }
        let reads_same = |unit: &&&super::unit::Unit| {
            let mut reads: Vec<_> =
                unit.seen.iter().chain(&unit.tried).map(|&read| Key::text(tree.path(read))).collect();
            reads.sort_unstable();
            !moved && reads == memory.reads
        };
        let Some(unit) = units.first().filter(reads_same) else {
            // What it sees has changed, and so may the meaning of anything in it.
            stale.keys.extend(
                units.iter().flat_map(|unit| &unit.digests.answers).chain(&before.answers).map(|answer| answer.0),
            );
            return stale;
        };
        let (old, new) = (&before.answers, &unit.digests.answers);
        let only_in = |these: &'_ Vec<_>, those: &Vec<_>| {
            these
                .iter()
                .filter(|answer| those.binary_search(*answer).is_err())
                .map(|answer: &(Key, _)| answer.0)
                .collect::<Vec<_>>()
        };
        stale.keys.extend(only_in(old, new).into_iter().chain(only_in(new, old)));
        if !reran {
            let was: HashMap<_, _> = before.functions.iter().map(|&(id, digest, line)| (id, (digest, line))).collect();
            let moved_by = |&(id, digest, line): &(_, u64, u32)| {
                was.get(&id).filter(|was| was.0 == digest).map(|was| (id, line as i32 - was.1 as i32))
            };
            stale.kept.insert(unit.view.subject, unit.digests.functions.iter().filter_map(moved_by).collect());
            stale.new_lines.insert(unit.view.subject, unit.digests.lines_since(before));
        }
        stale
    }
}
