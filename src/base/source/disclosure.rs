//! How much of each file may be shown. `docs/privacy.md` states the rule, and `lang/censor.rs` applies it.

use std::path::{Path, PathBuf};

use globset::{Glob, GlobSet, GlobSetBuilder};

use crate::base::error::{Error, Result};

/// How much of a file's text may be stored or shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Disclosure {
    Nothing,
    /// Names, types and numbers, but no strings or comments.
    WithoutLiterals,
    Everything,
}

/// Which files belong to a project, and what may be shown of the others.
#[derive(Debug, Clone, Default)]
pub(crate) struct Scope {
    pub exclude: Globs,
    /// If there are any, only files that match one are indexed.
    pub include: Globs,
    /// Folders and files that may be included from, even if ignored or outside the project.
    pub include_from: Vec<PathBuf>,
    /// The folders and files that the user named, unlike those that only the project's own settings did.
    pub named_by_user: Vec<PathBuf>,
    /// The user's exceptions to the rule.
    pub disclose: Globs,
}

impl Scope {
    /// `path` is spelt as in a tree, here and below.
    pub(super) fn rules_out(&self, root: &Path, path: &str) -> bool {
        if Path::new(path).is_absolute() {
            return self.exclude.0.is_match(from_root(root, Path::new(path)));
        }
        self.exclude.0.is_match(path) || !(self.include.0.is_empty() || self.include.0.is_match(path))
    }

    /// What may be shown of a file that is not indexed.
    pub fn disclosure(&self, root: &Path, path: &str) -> Disclosure {
        let full = root.join(path);
        let is_outside = Path::new(path).is_absolute();
        // A folder above the project is not read, so to name it is not to name all that is under it.
        let holds_it = |named: &PathBuf| full.starts_with(named) && !root.starts_with(named);
        if self.disclose.0.is_match(path) || is_outside && self.disclose.0.is_match(from_root(root, &full)) {
            Disclosure::Everything
        } else if self.rules_out(root, path) {
            Disclosure::Nothing
        } else if is_outside && self.named_by_user.iter().any(holds_it) {
            Disclosure::Everything
        } else {
            Disclosure::WithoutLiterals
        }
    }
}

/// An outside path with `..`, so that no pattern matches a folder that the project is in as well.
fn from_root(root: &Path, path: &Path) -> PathBuf {
    let shared = root.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let up = root.components().skip(shared).map(|_| std::path::Component::ParentDir);
    up.chain(path.components().skip(shared)).collect()
}

/// A pattern matches at any depth, and a folder's name matches all that is in it.
#[derive(Debug, Clone, Default)]
pub(crate) struct Globs(GlobSet);

impl Globs {
    pub fn new(patterns: &[String]) -> Result<Self> {
        let invalid =
            |error: globset::Error| Error::Invalid(format!("{error}; write a glob such as 'tests/**' or '*.pb.cc'"));
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            let pattern = pattern.trim_start_matches("./").trim_matches('/');
            set.add(Glob::new(&format!("**/{pattern}")).map_err(invalid)?);
            set.add(Glob::new(&format!("**/{pattern}/**")).map_err(invalid)?);
        }
        set.build().map(Self).map_err(invalid)
    }
}
