//! A project at one moment, and the front ends over it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;

use super::catalog::Catalog;
use super::censor::Blanked;
use super::corrections::Corrections;
use super::family::{self, FAMILIES, Input};
use super::{Calls, FrontEnd, Function, Outline, Target};
use crate::base::config;
use crate::base::error::Result;
use crate::base::model::{Place, Settings, Signature};
use crate::base::source::{Disclosure, FileId, Globs, Scope, Tree, tree_path};
use crate::compile::Flags;

/// A project's files and flags at one moment.
pub(crate) struct Snapshot {
    pub tree: Tree,
    pub taken: SystemTime,
    settings: Settings,
    flags: Flags,
    /// Whether the strings in the flags may be shown.
    shows_flags: bool,
}

/// What the user has said, unlike what a file that came with the project says.
#[derive(Clone, Copy)]
pub(crate) struct UserChoices<'u> {
    pub settings: &'u Settings,
    /// Globs of the files to show whole, though they are not indexed.
    pub disclose: &'u [String],
}

impl UserChoices<'_> {
    /// The folders and files that the user named, directly or by naming a compile database.
    fn named(self, root: &Path, settings: &Settings, flags: &Flags) -> Vec<PathBuf> {
        let real = |path: &Path| root.join(path).canonicalize().ok();
        let folders = |of: &Settings| of.include_dirs.iter().filter_map(|dir| real(dir.as_ref())).collect::<Vec<_>>();
        let mut named = folders(self.settings);
        if self.settings.compile_commands.is_some() {
            let given_apart = folders(settings);
            let through_database = flags.include_sources().into_iter().chain(flags.files());
            named.extend(through_database.filter_map(|path| real(&path)).filter(|path| !given_apart.contains(path)));
        }
        named
    }
}

impl Snapshot {
    /// `own_files` starts the paths of focal's database and its companions, which are no part of the project.
    pub fn take(root: &Path, settings: &Settings, user: UserChoices, own_files: &str) -> Result<Self> {
        let taken = SystemTime::now();
        let mut flags = Flags::load(root, settings)?;
        let scope = Scope {
            exclude: Globs::new(&settings.exclude)?,
            include: Globs::new(&settings.include)?,
            include_from: flags.include_sources(),
            named_by_user: user.named(root, settings, &flags),
            disclose: Globs::new(user.disclose)?,
        };
        let mut tree = Tree::scan(root, &scope)?;
        flags.read_build_files(&tree);
        let mut flag_files: Vec<_> = flags.files().collect();
        if settings.defines != user.settings.defines {
            flag_files.push(config::FILE_NAME.into());
        }
        let shows_flags = flag_files.iter().map(|path| tree_path(root, path)).all(|path| {
            let disclosure = tree.find(&path).map(|file| tree.file(file).disclosure);
            disclosure.unwrap_or_else(|| scope.disclosure(root, &path)) == Disclosure::Everything
        });
        tree.files
            .retain(|file| !file.path.starts_with(own_files) || family::covers(file, &flags) && file.path != own_files);
        let skipped =
            tree.files.iter().filter(|file| !file.include_only).filter_map(|it| family::skipped_folder(&it.path));
        let reason = "named as a folder of installed or built code, so only its C and C++ are read";
        let skipped: BTreeSet<_> = skipped.collect();
        tree.passed_over.extend(skipped.into_iter().map(|folder| (format!("{folder}/"), reason.into())));
        Ok(Self { tree, taken, settings: settings.clone(), flags, shows_flags })
    }

    /// Loose files in another folder, read for the same system.
    pub fn of_other_folder(&self, folder: &Path) -> Result<Self> {
        let settings = Settings { target: Some(self.flags.target), ..Settings::default() };
        Self::take(folder, &settings, UserChoices { settings: &settings, disclose: &[] }, ".focal")
    }

    pub fn flags(&self) -> &Flags {
        &self.flags
    }

    /// Hashes of what, if it changes, could change any result, and of the flags, which `FrontEnd::stale` looks into.
    pub fn configuration(&self) -> (u64, u64) {
        let Settings { exclude, include, undefines, .. } = &self.settings;
        let whole = format!(
            "{:?} {exclude:?} {include:?} {:?} {undefines:?} {:?} {} {}",
            FAMILIES.iter().map(|family| family.name()).collect::<Vec<_>>(),
            self.flags.target,
            self.tree.links,
            self.flags.layout(),
            self.shows_flags
        );
        (xxhash_rust::xxh3::xxh3_64(whole.as_bytes()), self.flags.digest())
    }

    pub fn is_filtered(&self) -> bool {
        !self.settings.include.is_empty() || !self.settings.exclude.is_empty()
    }

    /// Whether some front end reads the file.
    pub fn covers(&self, file: FileId) -> bool {
        family::covers(self.tree.file(file), &self.flags)
    }

    pub fn outline(&self, file: FileId, text: &str) -> Outline {
        family::outline(self.tree.path(file), text, &self.flags)
    }

    /// `outlines` has one for each file that is covered.
    pub fn open(&self, outlines: &[Option<&Outline>]) -> Languages<'_> {
        let (tree, flags, target) = (&self.tree, &self.flags, self.flags.target);
        let owners: Vec<_> = tree.files.par_iter().zip(outlines).map(|(it, of)| family::owner(&it.path, *of)).collect();
        let mut front_ends = Vec::new();
        for (at, family) in FAMILIES.iter().enumerate() {
            // Another family's calls by a linker's name must be able to ask for what a later file may define.
            if !family.includes_any_file() && !owners.contains(&at) {
                front_ends.push(None);
                continue;
            }
            let own: Vec<_> = outlines.iter().zip(&owners).map(|(it, owner)| it.filter(|_| *owner == at)).collect();
            let keys: Vec<_> = tree.ids().zip(&own).filter_map(|(file, it)| Some((file, &(*it)?.keys))).collect();
            front_ends.push(Some(family.open(Input { tree, flags, target, catalog: Catalog::new(&keys) }, &own)));
        }
        let (corrections, blanked) = Default::default();
        Languages { tree, corrections, shows_flags: self.shows_flags, blanked, front_ends, owners }
    }
}

/// All the front ends over one snapshot.
pub(crate) struct Languages<'t> {
    pub tree: &'t Tree,
    pub corrections: Corrections,
    pub shows_flags: bool,
    pub(super) blanked: Blanked,
    /// One for each family that the project has.
    front_ends: Vec<Option<Box<dyn FrontEnd + 't>>>,
    /// For each file, the place of its family.
    owners: Vec<usize>,
}

impl Languages<'_> {
    pub fn all(&self) -> impl Iterator<Item = &dyn FrontEnd> {
        self.front_ends.iter().flatten().map(|front_end| &**front_end as &dyn FrontEnd)
    }

    pub fn trim(&mut self, reported: FileId) {
        self.front_ends.iter_mut().flatten().for_each(|front_end| front_end.trim(reported));
    }

    pub fn memory(&self, file: FileId) -> Option<Vec<u8>> {
        self.all().find_map(|front_end| front_end.memory(file))
    }

    /// The front end that answers for a file, even one that is only included and that it does not cover.
    pub fn owner(&self, file: FileId) -> &dyn FrontEnd {
        self.front_ends[self.owners[file.index()]].as_deref().expect("the family of each file is opened")
    }

    pub fn covering(&self, file: FileId) -> Option<&dyn FrontEnd> {
        Some(self.owner(file)).filter(|front_end| front_end.covers(file))
    }

    pub fn at(&self, path: &str) -> Option<&dyn FrontEnd> {
        self.covering(self.tree.find(path)?)
    }

    pub fn is_test(&self, path: &str) -> bool {
        self.at(path).is_some_and(|front_end| front_end.is_test(path))
    }

    /// The front end that found `function`.
    pub fn of(&self, function: Function) -> &dyn FrontEnd {
        self.owner(function.unit)
    }

    pub fn place(&self, function: Function) -> Place {
        self.of(function).place(function)
    }

    pub fn spell(&self, function: &Place, signature: &Signature) -> String {
        match self.tree.find(&function.file) {
            Some(file) => self.owner(file).spell(&function.qualified_name, signature),
            None => super::spell_type_first(&function.qualified_name, signature),
        }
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
