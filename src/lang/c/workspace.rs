//! The analysed files. Each is analysed on first use, so `build` and `index` differ only in what they ask.

use std::cmp::Reverse;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::OnceLock;

use smallvec::{SmallVec, smallvec};

use super::describe::{Parts, Purities};
use super::files::{self, Files};
use super::ir::{self, Decl, Name, Traits};
use super::resolve::Memos;
use super::unit::{self, Unit};
use crate::base::source::{self, FileId};
use crate::compile::Choice;
use crate::lang::catalog::Key;
use crate::lang::slot::Slot;
use crate::lang::{Function, questions};
use rayon::prelude::*;

/// An unguarded header is looked for in this many of the files that include it.
const MAX_VIEWS: usize = 16;

/// For how many batches of an index an analysis is kept unused. A header's is smaller, and more likely to be needed.
const HEADER_PATIENCE: u8 = 12;
const UNIT_PATIENCE: u8 = 4;

/// A declaration, with the unit that it is in.
#[derive(Clone, Copy)]
pub(super) struct Item<'w> {
    pub unit: &'w Unit,
    pub at: u32,
}

impl<'w> Item<'w> {
    pub fn decl(self) -> &'w Decl {
        &self.unit.decls[self.at as usize]
    }

    pub fn sibling(self, at: u32) -> Self {
        Self { at, ..self }
    }

    pub fn parent(self) -> Option<Self> {
        self.decl().parent.map(|at| self.sibling(at))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.decl().children().iter().map(move |&at| self.sibling(at))
    }

    pub fn qualified_name(self) -> String {
        ir::qualified_name(&self.unit.decls, self.decl())
    }

    /// Known only in its own unit.
    pub fn is_internal(self) -> bool {
        self.traits.has(Traits::UNNAMED_NAMESPACE) || self.traits.has(Traits::STATIC) && self.parent.is_none()
    }

    pub fn handle(self) -> Function {
        Function { id: self.id, unit: self.unit.view.subject, at: self.at }
    }
}

impl Deref for Item<'_> {
    type Target = Decl;

    fn deref(&self) -> &Decl {
        self.decl()
    }
}

/// An unguarded header has a copy of each declaration in every includer, and they are one.
impl PartialEq for Item<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Item<'_> {}

impl Hash for Item<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

pub(crate) struct Workspace<'t> {
    pub(super) files: Files<'t>,
    pub(super) memos: Memos,
    pub(super) purities: Purities,
    /// For the declarations that are too long to show, by unit and place.
    pub(super) whole_hashes: questions::Memo<(FileId, u32), blake3::Hash>,
    parts: Vec<OnceLock<Parts>>,
    units: Vec<Slot<Box<Unit>>>,
    /// For each file, the units that hold its declarations.
    views: Vec<OnceLock<SmallVec<[FileId; 2]>>>,
}

impl<'t> Workspace<'t> {
    pub(super) fn new(files: Files<'t>) -> Self {
        let ids = || files.tree.ids();
        Self {
            units: ids().map(|_| Slot::default()).collect(),
            views: ids().map(|_| OnceLock::new()).collect(),
            memos: Memos::default(),
            purities: Purities::default(),
            whole_hashes: questions::Memo::default(),
            parts: ids().map(|_| OnceLock::new()).collect(),
            files,
        }
    }

    pub(super) fn unit(&self, file: FileId) -> &Unit {
        self.units[file.index()].get_or_init(|| questions::unrecorded(|| unit::analyse(&self.files, file).into()))
    }

    pub(super) fn parts(&self, unit: &Unit, cut: impl FnOnce() -> Parts) -> &Parts {
        self.parts[unit.view.subject.index()].get_or_init(cut)
    }

    pub(super) fn free_unused(&mut self, reported: FileId) {
        // A file that is not indexed has no memory stored yet.
        let done = self.units[..=reported.index()]
            .par_iter_mut()
            .zip(&self.files.tree.files)
            .filter(|(_, file)| !file.include_only);
        done.for_each(|(unit, file)| {
            drop(unit.age(if files::is_unit(&file.path) { UNIT_PATIENCE } else { HEADER_PATIENCE }))
        });
        self.files.free_unused();
    }

    pub(super) fn analysed(&self, file: FileId) -> Option<&Unit> {
        self.units[file.index()].get().map(Box::as_ref)
    }

    pub(super) fn was_viewed(&self, file: FileId) -> bool {
        self.views[file.index()].get().is_some()
    }

    pub(super) fn item(&self, function: Function) -> Item<'_> {
        Item { unit: self.unit(function.unit), at: function.at }
    }

    /// Whether the file is expanded in its includers, and not analysed by itself.
    pub(super) fn is_fragment(&self, file: FileId) -> bool {
        let always_nested = || {
            self.files.includers(file).iter().all(|includer| includer.nested) && !self.files.includers(file).is_empty()
        };
        !self.files.is_compiled(file) && (self.files.is_list(file) || always_nested())
    }

    /// The files that a fragment may expand in, best first.
    pub(super) fn expanders(&self, file: FileId) -> Vec<FileId> {
        let (mut fragments, mut hosts, mut next) = (vec![file], Vec::new(), 0);
        while let Some(&fragment) = fragments.get(next).filter(|_| next > 0 || self.is_fragment(file)) {
            for includer in self.files.includers(fragment) {
                let list = if self.is_fragment(includer.file) { &mut fragments } else { &mut hosts };
                list.extend((!list.contains(&includer.file) && list.len() < 8 * MAX_VIEWS).then_some(includer.file));
            }
            next += 1;
        }
        hosts.sort_by_key(|&host| {
            (self.files.is_unit(host) && self.files.rank(host).0, self.files.standing(host), host)
        });
        hosts.truncate(MAX_VIEWS);
        hosts
    }

    /// The units that hold the file's declarations, best first.
    pub(super) fn views(&self, file: FileId) -> impl Iterator<Item = &Unit> {
        let views = self.views[file.index()].get_or_init(|| {
            let expanded_in: SmallVec<_> =
                self.expanders(file).into_iter().filter(|&host| self.unit(host).emitted.contains(&file)).collect();
            let is_prose = self.files.outline(file).is_some() && !self.files.is_code(file);
            if expanded_in.is_empty() && !is_prose { smallvec![file] } else { expanded_in }
        });
        questions::ask([Key::views(self.files.tree.path(file))]);
        views.iter().map(|&view| self.unit(view))
    }

    /// What `file` declares under `name`, each declaration once.
    pub(super) fn named_in(&self, file: FileId, name: Name) -> SmallVec<[Item<'_>; 2]> {
        let mut items = SmallVec::<[Item; 2]>::new();
        for unit in self.views(file) {
            let earlier = items.len();
            for item in unit.named(name).map(|at| Item { unit, at }) {
                if !items[..earlier].contains(&item) && (item.span.file == file || unit.view.subject == file) {
                    items.push(item);
                }
            }
        }
        items
    }

    /// The one copy of a declaration that stands for all of them.
    pub(super) fn canonical<'w>(&'w self, item: Item<'w>) -> Item<'w> {
        if item.span.file == item.unit.view.subject {
            return item;
        }
        self.named_in(item.span.file, item.name).into_iter().find(|copy| *copy == item).unwrap_or(item)
    }

    /// Orders the files that might define something for `from`, best first.
    pub(super) fn preference(&self, from: &Unit, file: FileId) -> impl Ord + use<> {
        let (tree, own, it) = (self.files.tree, self.files.standing(from.view.subject), self.files.standing(file));
        let uncompiled = self.files.is_unit(file) && self.files.rank(file).0;
        let nearness = Reverse(source::shared_folders(tree.path(file), tree.path(from.view.subject)));
        let beside = || source::folder_of(tree.path(file)) == source::folder_of(tree.path(from.view.subject));
        (
            !from.sees(file),
            uncompiled,
            it.foreign && !own.foreign,
            it.auxiliary && !(own.auxiliary && beside()),
            it.foreign != own.foreign,
            it.choice == Choice::Optional && own.choice == Choice::Taken,
            nearness,
            it.choice == Choice::Unlisted && own.choice == Choice::Taken,
            it.fit,
            file,
        )
    }
}
