//! The languages besides C and C++. This is the one place that names them.

use std::sync::LazyLock;

use super::catalog::{Catalog, Key};
use super::{FrontEnd, Outline};
use crate::base::model::Target;
use crate::base::source::{Tree, extension_of, folders_above, name_of};
use crate::base::words::listed;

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

/// The languages that one front end serves.
pub(super) trait Family: Sync {
    fn name(&self) -> &'static str;

    /// Those of its files, in lower case.
    fn extensions(&self) -> Vec<&'static str>;

    fn foreign_folders(&self) -> ForeignFolders;

    /// Whether a file that has the name of C or C++ is of this family after all.
    fn claims(&self, _path: &str, _text: &str) -> bool {
        false
    }

    /// Every file is outlined, so this must cost next to nothing. Its `summary` stays empty.
    fn outline(&self, path: &str, text: &str) -> Outline;

    /// `covered` says for each file whether it is of this family, and `catalog` has the keys of those.
    fn open<'t>(
        &'static self,
        tree: &'t Tree,
        target: Target,
        catalog: Catalog,
        covered: Vec<bool>,
    ) -> Box<dyn FrontEnd + 't>;

    /// The names that a condition uses, or why it is none. `None` if the language is not of this family.
    fn names_in_condition(&self, language: &str, expr: &str) -> Option<Result<Vec<String>, String>>;
}

pub(super) static FAMILIES: &[&dyn Family] = &[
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

pub(super) fn by_path(path: &str) -> Option<usize> {
    by_extension(path).filter(|&at| FAMILIES[at].foreign_folders().around(path).is_none())
}

/// The folder for whose sake a file of some family is not read.
pub(super) fn skipped_folder(path: &str) -> Option<&str> {
    FAMILIES[by_extension(path)?].foreign_folders().around(path)
}

/// `None` for C and C++.
pub(super) fn outline(path: &str, text: &str) -> Option<Outline> {
    if let Some(at) = by_path(path) {
        return Some(FAMILIES[at].outline(path, text));
    }
    let family = FAMILIES.iter().find(|family| family.claims(path, text))?;
    if family.foreign_folders().around(path).is_some() {
        return Some(Outline::default());
    }
    let mut outline = family.outline(path, text);
    outline.keys.own.push(Key::claimed_by(family.name()));
    Some(Outline { keys: outline.keys.sorted(), ..outline })
}

/// The place in `FAMILIES` of the one that made an outline. `None` for C and C++.
pub(super) fn owner(path: &str, outline: &Outline) -> Option<usize> {
    if !outline.summary.is_empty() {
        return None;
    }
    let has_claimed = |family: &&dyn Family| outline.keys.own.binary_search(&Key::claimed_by(family.name())).is_ok();
    by_path(path).or_else(|| FAMILIES.iter().position(has_claimed))
}

/// The names that a condition uses, or why it is none. `None` if the language's conditions are written in C.
pub(crate) fn names_in_condition(language: &str, expr: &str) -> Option<Result<Vec<String>, String>> {
    FAMILIES.iter().find_map(|family| family.names_in_condition(language, expr))
}
