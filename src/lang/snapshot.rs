//! A project at one moment, and the front ends over it.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use super::catalog::Catalog;
use super::corrections::Corrections;
use super::family::{self, FAMILIES};
use super::{Calls, FrontEnd, Function, Outline, Target, c};
use crate::base::error::Result;
use crate::base::model::{Place, Settings, Signature};
use crate::base::source::{FileId, Scope, Tree};
use crate::compile::Flags;

/// A project's files and flags at one moment.
pub(crate) struct Snapshot {
    pub tree: Tree,
    pub taken: SystemTime,
    settings: Settings,
    c_flags: Flags,
}

impl Snapshot {
    /// `own_files` starts the paths of focal's database and its companions, which are no part of the project.
    pub fn take(root: &Path, settings: &Settings, own_files: &str) -> Result<Self> {
        let taken = SystemTime::now();
        let c_flags = Flags::load(root, settings)?;
        let scope = Scope {
            exclude: settings.exclude.clone(),
            include: settings.include.clone(),
            include_from: c_flags.include_sources(),
        };
        let mut tree = Tree::scan(root, &scope)?;
        tree.files
            .retain(|file| !file.path.starts_with(own_files) || c::reads(file, &c_flags) && file.path != own_files);
        let skipped =
            tree.files.iter().filter(|file| !file.include_only).filter_map(|it| family::skipped_folder(&it.path));
        let reason = "named as a folder of installed or built code, so only its C and C++ are read";
        let skipped: BTreeSet<_> = skipped.collect();
        tree.passed_over.extend(skipped.into_iter().map(|folder| (format!("{folder}/"), reason.into())));
        Ok(Self { tree, taken, settings: settings.clone(), c_flags })
    }

    /// The file that compiler flags were read from.
    pub fn flags_file(&self) -> Option<&Path> {
        self.c_flags.source.as_deref()
    }

    /// Hashes of what, if it changes, could change any result, and of the flags, which `FrontEnd::stale` looks into.
    pub fn configuration(&self) -> (u64, u64) {
        let Settings { exclude, include, target, undefines, .. } = &self.settings;
        let whole = format!(
            "{:?} {exclude:?} {include:?} {:?} {undefines:?} {:?} {}",
            FAMILIES.iter().map(|family| family.name()).collect::<Vec<_>>(),
            target.unwrap_or_default(),
            self.tree.links,
            self.c_flags.layout()
        );
        (xxhash_rust::xxh3::xxh3_64(whole.as_bytes()), self.c_flags.digest())
    }

    pub fn is_filtered(&self) -> bool {
        !self.settings.include.is_empty() || !self.settings.exclude.is_empty()
    }

    /// Whether some front end reads the file.
    pub fn covers(&self, file: FileId) -> bool {
        c::reads(self.tree.file(file), &self.c_flags) || family::by_path(self.tree.path(file)).is_some()
    }

    pub fn outline(&self, file: FileId, text: &str) -> Outline {
        let path = self.tree.path(file);
        family::outline(path, text).unwrap_or_else(|| c::outline(path, text, &self.c_flags))
    }

    /// `outlines` has one for each file that is covered.
    pub fn open(&self, outlines: &[Option<&Outline>]) -> Languages<'_> {
        let outlined = || self.tree.ids().zip(outlines);
        let owners: Vec<_> = outlined().map(|(file, it)| family::owner(self.tree.path(file), (*it)?)).collect();
        let catalog = |owner| {
            let own = outlined().filter(|(file, _)| owners[file.index()] == owner);
            Catalog::new(&own.filter_map(|(file, outline)| Some((file, &(*outline)?.keys))).collect::<Vec<_>>())
        };
        let target = self.settings.target.unwrap_or_default();
        let mut front_ends: Vec<Box<dyn FrontEnd>> =
            vec![Box::new(c::open(&self.tree, &self.c_flags, target, outlines, Arc::new(catalog(None))))];
        for (at, family) in FAMILIES.iter().enumerate().filter(|(at, _)| owners.contains(&Some(*at))) {
            let covered = owners.iter().map(|owner| *owner == Some(at)).collect();
            front_ends.push(family.open(&self.tree, target, catalog(Some(at)), covered));
        }
        Languages { tree: &self.tree, corrections: Corrections::default(), front_ends }
    }
}

/// All the front ends over one snapshot.
pub(crate) struct Languages<'t> {
    pub tree: &'t Tree,
    pub corrections: Corrections,
    front_ends: Vec<Box<dyn FrontEnd + 't>>,
}

impl Languages<'_> {
    pub fn all(&self) -> impl Iterator<Item = &dyn FrontEnd> {
        self.front_ends.iter().map(|front_end| &**front_end as &dyn FrontEnd)
    }

    pub fn trim(&mut self, reported: FileId) {
        self.front_ends.iter_mut().for_each(|front_end| front_end.trim(reported));
    }

    pub fn memory(&self, file: FileId) -> Option<Vec<u8>> {
        self.all().find_map(|front_end| front_end.memory(file))
    }

    pub fn covering(&self, file: FileId) -> Option<&dyn FrontEnd> {
        self.all().find(|front_end| front_end.covers(file))
    }

    pub fn at(&self, path: &str) -> Option<&dyn FrontEnd> {
        self.covering(self.tree.find(path)?)
    }

    pub fn is_test(&self, path: &str) -> bool {
        self.at(path).is_some_and(|front_end| front_end.is_test(path))
    }

    /// The front end that found `function`.
    pub fn of(&self, function: Function) -> &dyn FrontEnd {
        // A unit that none covers is a header that only C's includes reach.
        self.covering(function.unit).unwrap_or(&*self.front_ends[0])
    }

    pub fn place(&self, function: Function) -> Place {
        self.of(function).place(function)
    }

    pub fn spell(&self, function: &Place, signature: &Signature) -> String {
        self.at(&function.file).unwrap_or(&*self.front_ends[0]).spell(&function.qualified_name, signature)
    }

    /// Takes calls by a name in C to their definitions, and makes external each call into a file that is only there
    /// to be included. `from` is the caller's file.
    pub fn link(&self, from: FileId, calls: &mut Calls) {
        for at in std::mem::take(&mut calls.native) {
            let call = &mut calls.calls[at];
            let found = self.all().find_map(|front_end| front_end.linked(&call.name, self.tree.path(from)));
            call.target = found.map_or(Target::External, Target::Function);
        }
        for call in &mut calls.calls {
            if call.target.function().is_some_and(|callee| self.tree.file(self.of(callee).file_of(callee)).include_only)
            {
                call.target = Target::External;
            }
        }
    }

    /// The files that the index lists.
    pub fn indexed_files(&self) -> Vec<FileId> {
        self.tree.ids().filter(|&file| !self.tree.file(file).include_only && self.covering(file).is_some()).collect()
    }
}
