//! The families of languages. This is the one place that names them.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::catalog::{Catalog, Key};
use super::{FrontEnd, Outline, Passing};
use crate::base::model::Target;
use crate::base::source::{SourceFile, Tree, extension_of, folders_above, name_of};
use crate::base::words::listed;
use crate::compile::Flags;

/// What is in these is installed, and is no part of the project.
const INSTALLED: &str = "node_modules site-packages dist-packages __pycache__ venv Pods Carthage";

/// The folders that hold no source of a family's own.
#[derive(Clone, Copy)]
pub(crate) struct ForeignFolders {
    pub installed: &'static str,
    /// Those that builds write to. Under a `src`, such a name is only a module's.
    pub built: &'static str,
}

impl ForeignFolders {
    pub const fn with(installed: &'static str) -> Self {
        Self { installed, built: "target build dist" }
    }

    /// The outermost that a file is in.
    fn around(self, path: &str) -> Option<&str> {
        let is_foreign = |folder: &&str| {
            let (name, is_source) = (name_of(folder), || folder.split('/').any(|part| part == "src"));
            listed(INSTALLED, name) || listed(self.installed, name) || listed(self.built, name) && !is_source()
        };
        folders_above(path).filter(is_foreign).last()
    }
}

/// What a front end is opened on.
pub(super) struct Input<'t> {
    pub tree: &'t Tree,
    pub flags: &'t Flags,
    pub target: Target,
    /// The keys of the family's own files.
    pub catalog: Catalog,
}

/// Says why a manifest's text does not parse.
pub(crate) type ManifestCheck = fn(&str) -> Result<(), String>;

/// The languages that one front end serves.
pub(super) trait Family: Sync {
    fn name(&self) -> &'static str;

    /// Those that make a file its own, in lower case.
    fn extensions(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// Where they do not.
    fn foreign_folders(&self) -> ForeignFolders {
        ForeignFolders::with("")
    }

    /// Whether its sources may include a file of any name, so that it has the files which no other family has.
    fn includes_any_file(&self) -> bool {
        false
    }

    /// Whether it outlines a file, whatever `extensions` says.
    fn reads(&self, _file: &SourceFile, _flags: &Flags) -> bool {
        false
    }

    /// Whether a file that no extension gives to a family is of this one, by its text.
    fn claims(&self, _path: &str, _text: &str) -> bool {
        false
    }

    /// Every file is outlined, so this must cost next to nothing.
    fn outline(&self, path: &str, text: &str, flags: &Flags) -> Outline;

    /// `outlines` has one for each file of this family. Nothing is analysed until it is asked for.
    fn open<'t>(&'static self, input: Input<'t>, outlines: &[Option<&Outline>]) -> Box<dyn FrontEnd + 't>;

    /// How to check a file that imports are resolved by, if this is the name of one.
    fn manifest(&self, _name: &str) -> Option<ManifestCheck> {
        None
    }

    fn passing(&self, _type_text: &str) -> Passing {
        Passing::default()
    }
}

pub(super) static FAMILIES: &[&dyn Family] = &[
    &super::c::C,
    #[cfg(feature = "python")]
    &super::python::Python,
    #[cfg(feature = "sql")]
    &super::sql::Sql,
    #[cfg(feature = "javascript")]
    &super::script::Script,
    #[cfg(feature = "rust")]
    &super::rust::Rust,
    #[cfg(feature = "go")]
    &super::go::Go,
    #[cfg(feature = "csharp")]
    &super::csharp::CSharp,
    #[cfg(feature = "ruby")]
    &super::ruby::Ruby,
    #[cfg(feature = "swift")]
    &super::swift::Swift,
    #[cfg(feature = "objc")]
    &super::objc::ObjectiveC,
];

/// Asked of every file on every command, so it must cost next to nothing.
fn by_extension(path: &str) -> Option<usize> {
    static ALL: LazyLock<Vec<(&str, usize)>> = LazyLock::new(|| {
        FAMILIES
            .iter()
            .zip(0..)
            .flat_map(|(family, at)| family.extensions().into_iter().map(move |it| (it, at)))
            .collect()
    });
    let extension = extension_of(path);
    ALL.iter().find(|known| known.0.eq_ignore_ascii_case(extension)).map(|known| known.1)
}

fn by_path(path: &str) -> Option<usize> {
    by_extension(path).filter(|&at| FAMILIES[at].foreign_folders().around(path).is_none())
}

/// The family of the files that no other has.
fn includer() -> usize {
    FAMILIES.iter().position(|family| family.includes_any_file()).expect("C is always built in")
}

/// Whether some family outlines the file.
pub(super) fn covers(file: &SourceFile, flags: &Flags) -> bool {
    FAMILIES.iter().any(|family| family.reads(file, flags)) || by_path(&file.path).is_some()
}

/// The folder for whose sake a file of some family is not read.
pub(super) fn skipped_folder(path: &str) -> Option<&str> {
    FAMILIES[by_extension(path)?].foreign_folders().around(path)
}

pub(super) fn outline(path: &str, text: &str, flags: &Flags) -> Outline {
    if let Some(at) = by_path(path) {
        return FAMILIES[at].outline(path, text, flags);
    }
    let Some(family) = FAMILIES.iter().find(|family| family.claims(path, text)) else {
        return FAMILIES[includer()].outline(path, text, flags);
    };
    if family.foreign_folders().around(path).is_some() {
        return Outline::default();
    }
    let mut outline = family.outline(path, text, flags);
    outline.keys.own.push(Key::claimed_by(family.name()));
    Outline { keys: outline.keys.sorted(), ..outline }
}

/// The place in `FAMILIES` of the one that answers for a file.
pub(super) fn owner(path: &str, outline: Option<&Outline>) -> usize {
    static CLAIMS: LazyLock<Vec<Key>> =
        LazyLock::new(|| FAMILIES.iter().map(|family| Key::claimed_by(family.name())).collect());
    let Some(outline) = outline else { return includer() };
    let claimant = || CLAIMS.iter().position(|claim| outline.keys.own.binary_search(claim).is_ok());
    by_path(path).or_else(claimant).unwrap_or_else(includer)
}

/// Goes by the name alone, since the file may be gone.
fn named_by(path: &str) -> &'static dyn Family {
    FAMILIES[by_path(path).unwrap_or_else(includer)]
}

/// What a parameter's type allows, as the file at `path` writes it.
pub(crate) fn passing(path: &str, type_text: &str) -> Passing {
    named_by(path).passing(type_text)
}

/// The manifests that do not parse, each with the reason, of the families that some files belong to.
pub(crate) fn broken_manifests<'p>(tree: &Tree, users: impl Iterator<Item = &'p str>) -> Vec<(String, String)> {
    let in_use: BTreeSet<_> = users.filter_map(by_path).collect();
    let mut broken = Vec::new();
    for family in in_use.into_iter().map(|at| FAMILIES[at]) {
        for file in tree.ids().filter(|file| !tree.file(*file).include_only) {
            let path = tree.path(file);
            if let Some(check) = family.manifest(name_of(path))
                && family.foreign_folders().around(path).is_none()
                && let Err(cause) = tree.read(file).and_then(|text| check(&text))
            {
                broken.push((
                    path.into(),
                    format!("it does not parse, so imports that go by it may not be followed: {cause}"),
                ));
            }
        }
    }
    broken
}
