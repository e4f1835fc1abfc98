//! Lists a project's files.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use globset::{Glob, GlobSet, GlobSetBuilder};
use ignore::{DirEntry, WalkBuilder, WalkState};

use super::{SourceFile, Tree, folder_of, tree_path};
use crate::base::error::{Error, Result};

/// Which files belong to a project.
#[derive(Debug, Clone, Default)]
pub(crate) struct Scope {
    pub exclude: Vec<String>,
    /// If there are any, only files that match one are indexed.
    pub include: Vec<String>,
    /// Folders and files that may be included from, even if ignored or outside the project.
    pub include_from: Vec<PathBuf>,
}

/// What a walk meets.
enum Met {
    File(SourceFile),
    /// Its path, and that of what it leads to.
    Link(String, String),
    /// A path and the reason.
    PassedOver(String, String),
}

pub(super) fn scan(root: &Path, scope: &Scope) -> Result<Tree> {
    std::fs::read_dir(root).map_err(Error::io("read the project folder", root))?;
    let (exclude, include) = (globs(&scope.exclude)?, globs(&scope.include)?);
    let in_repository = root.ancestors().any(|folder| folder.join(".git").exists());
    let mut tree = Tree { root: root.into(), ..Tree::default() };
    for met in walk(WalkBuilder::new(root), root, root, in_repository) {
        match met {
            Met::File(file) => tree.files.push(file),
            Met::Link(path, real) => tree.links.push((path, real)),
            Met::PassedOver(path, reason) => tree.passed_over.push((path, reason)),
        }
    }
    for file in &mut tree.files {
        file.include_only = exclude.is_match(&file.path) || !(include.is_empty() || include.is_match(&file.path));
    }
    tree.files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    let mut starts: Vec<_> = scope.include_from.iter().filter_map(|path| root.join(path).canonicalize().ok()).collect();
    starts.sort();
    starts.dedup_by(|inner, outer| inner.starts_with(outer));
    // What is above the project is not taken wholesale, and what is in it has been walked, unless it is ignored.
    starts.retain(|start| {
        if start.starts_with(root) { in_repository || is_hidden(start, root) } else { !root.starts_with(start) }
    });
    let mut extra: Vec<_> = starts.iter().flat_map(|start| walk(WalkBuilder::new(start), start, root, false)).collect();
    if in_repository {
        // A generated header such as `config.h` is ignored, but stands among files that are not.
        let folders: BTreeSet<_> = tree.files.iter().map(|file| folder_of(&file.path)).collect();
        let mut builder = WalkBuilder::new(root);
        folders.into_iter().filter(|folder| !folder.is_empty()).for_each(|folder| _ = builder.add(root.join(folder)));
        builder.max_depth(Some(1));
        extra.extend(walk(builder, root, root, false));
    }
    let is_new = |file: &SourceFile| tree.find(&file.path).is_none();
    let extra: Vec<_> = extra
        .into_iter()
        .filter_map(|met| if let Met::File(file) = met { Some(file) } else { None })
        .filter(is_new)
        .collect();
    tree.files.extend(extra.into_iter().map(|file| SourceFile { include_only: true, ..file }));
    tree.files.sort_by(|a, b| a.path.cmp(&b.path));
    tree.files.dedup_by(|a, b| a.path == b.path);
    tree.links.sort();
    tree.passed_over.sort();
    Ok(tree)
}

fn is_hidden(path: &Path, root: &Path) -> bool {
    tree_path(root, path).split('/').any(|part| part.starts_with('.'))
}

/// A pattern matches at any depth, and a folder's name matches all that is in it.
fn globs(patterns: &[String]) -> Result<GlobSet> {
    let invalid =
        |error: globset::Error| Error::Invalid(format!("{error}; write a glob such as 'tests/**' or '*.pb.cc'"));
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let pattern = pattern.trim_start_matches("./").trim_matches('/');
        set.add(Glob::new(&format!("**/{pattern}")).map_err(invalid)?);
        set.add(Glob::new(&format!("**/{pattern}/**")).map_err(invalid)?);
    }
    set.build().map_err(invalid)
}

/// A link may lead anywhere under `within`.
fn walk(mut builder: WalkBuilder, within: &Path, root: &Path, obeys_git: bool) -> Vec<Met> {
    let (sender, receiver) = mpsc::channel();
    builder.standard_filters(false).hidden(true).filter_entry(|entry| !is_nested_worktree(entry));
    builder.git_ignore(obeys_git).git_exclude(obeys_git).parents(obeys_git);
    builder.build_parallel().run(|| {
        let sender = sender.clone();
        Box::new(move |entry| {
            let met = entry.map_or_else(|error| Some(unreadable(&error, root)), |entry| meet(&entry, within, root));
            let _ = met.map(|met| sender.send(met));
            WalkState::Continue
        })
    });
    drop(sender);
    receiver.into_iter().collect()
}

fn meet(entry: &DirEntry, within: &Path, root: &Path) -> Option<Met> {
    let kind = entry.file_type().filter(|kind| !kind.is_dir())?;
    let relative = entry.path().strip_prefix(root).unwrap_or(entry.path());
    let Some(path) = relative.to_str() else {
        return Some(Met::PassedOver(relative.to_string_lossy().into(), "its name is not UTF-8; rename it".into()));
    };
    let path = if cfg!(windows) { path.replace('\\', "/") } else { path.to_owned() };
    if kind.is_symlink() {
        return Some(match entry.path().canonicalize() {
            Ok(real) if real.starts_with(within) => Met::Link(path, tree_path(root, &real)),
            Ok(_) => Met::PassedOver(path, "a link that leaves the project".into()),
            Err(_) => Met::PassedOver(path, "a link that leads nowhere".into()),
        });
    }
    let metadata = entry.metadata().ok().filter(Metadata::is_file)?;
    Some(Met::File(SourceFile { path, size: metadata.len(), changed: changed(&metadata), include_only: false }))
}

fn unreadable(error: &ignore::Error, root: &Path) -> Met {
    match error {
        ignore::Error::WithDepth { err, .. } => unreadable(err, root),
        ignore::Error::WithPath { path, err } => {
            Met::PassedOver(tree_path(root, path), format!("cannot be read: {err}"))
        }
        error => Met::PassedOver(String::new(), error.to_string()),
    }
}

/// A second checkout of the same repository. A submodule's `.git` file names `modules`, not `worktrees`.
fn is_nested_worktree(entry: &DirEntry) -> bool {
    entry.depth() > 0
        && entry.file_type().is_some_and(|kind| kind.is_dir())
        && std::fs::read_to_string(entry.path().join(".git"))
            .is_ok_and(|link| link.trim_end().rsplit('/').nth(1) == Some("worktrees"))
}

/// The status time, which tools that restore the modification time cannot set.
#[cfg(unix)]
fn changed(metadata: &Metadata) -> i64 {
    use std::os::unix::fs::MetadataExt;
    metadata.ctime().saturating_mul(1_000_000_000).saturating_add(metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn changed(metadata: &Metadata) -> i64 {
    let since = metadata.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    since.map_or(0, |since| since.as_nanos() as i64)
}
