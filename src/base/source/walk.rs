//! Lists a project's files.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use ignore::{DirEntry, WalkBuilder, WalkState};

use super::{Scope, SourceFile, Tree, folder_of, git, tree_path};
use crate::base::error::{Error, Result};

/// What a walk meets.
enum Met {
    File(SourceFile),
    /// Its path, and that of what it leads to.
    Link(String, String),
    /// A path and the reason.
    PassedOver(String, String),
    /// The top folder of a repository that is no submodule.
    Repository(PathBuf),
}

pub(super) fn scan(root: &Path, scope: &Scope) -> Result<Tree> {
    std::fs::read_dir(root).map_err(Error::io("read the project folder", root))?;
    let mut tree = Tree { root: root.into(), ..Tree::default() };
    // git answers while the folders are read, so that it adds no wait.
    let (met, tracked) = std::thread::scope(|threads| {
        let tracked = threads.spawn(|| git::tracked(root));
        (walk(WalkBuilder::new(root), root, root, true), tracked.join())
    });
    let nested = add(&mut tree, met);
    add_tracked(&mut tree, root, tracked.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
    for folder in &nested {
        add_tracked(&mut tree, folder, git::tracked(folder));
    }
    for file in &mut tree.files {
        file.include_only = scope.rules_out(root, &file.path);
    }
    let others = includable(&tree, scope, !nested.is_empty() || git::top_folder(root).is_some());
    add(&mut tree, others);
    for file in tree.files.iter_mut().filter(|file| file.include_only) {
        file.disclosure = scope.disclosure(root, &file.path);
    }
    Ok(tree)
}

/// Keeps the tree sorted, and gives the repositories that were met.
fn add(tree: &mut Tree, met: Vec<Met>) -> Vec<PathBuf> {
    let mut repositories = Vec::new();
    if met.is_empty() {
        return repositories;
    }
    for met in met {
        match met {
            Met::File(file) => tree.files.push(file),
            Met::Link(path, real) => tree.links.push((path, real)),
            Met::PassedOver(path, reason) => tree.passed_over.push((path, reason)),
            Met::Repository(folder) => repositories.push(folder),
        }
    }
    tree.files.sort_by(|a, b| a.path.cmp(&b.path));
    tree.files.dedup_by(|a, b| a.path == b.path);
    for pairs in [&mut tree.links, &mut tree.passed_over] {
        pairs.sort();
        pairs.dedup();
    }
    repositories
}

/// A rule of `.gitignore` does not apply to a file that git tracks. `listed` is what git said of `folder`.
fn add_tracked(tree: &mut Tree, folder: &Path, listed: Result<String, String>) {
    let (root, mut met) = (&tree.root, Vec::new());
    let prefix = if folder == root { String::new() } else { tree_path(root, folder) + "/" };
    let listed = listed.unwrap_or_else(|cause| {
        let reason = format!("git cannot list the files that it tracks, so all that it ignores are left out: {cause}");
        met.push(Met::PassedOver(format!("{prefix}.git"), reason));
        String::new()
    });
    // Both lists are sorted, so most paths are the next of the tree's.
    let mut next = 0;
    for listed in listed.split_terminator('\0') {
        if tree.files.get(next).is_some_and(|file| file.path.strip_prefix(&prefix) == Some(listed)) {
            next += 1;
        } else if let Some(file) = tree.find(&format!("{prefix}{listed}")) {
            next = file.index() + 1;
        } else if !is_hidden(listed) {
            let path = folder.join(listed);
            let Ok(metadata) = path.symlink_metadata() else { continue };
            // A folder on the way may have become a link.
            let is_real = |parent: &Path| parent.canonicalize().is_ok_and(|real| real == parent);
            if path.starts_with(root) && path.parent().is_some_and(is_real) {
                met.extend(meet(&path, &metadata, root, root));
            }
        }
    }
    add(tree, met);
}

/// The files that are not the project's own, but that an include may reach.
fn includable(tree: &Tree, scope: &Scope, has_repository: bool) -> Vec<Met> {
    let root = &tree.root;
    let mut starts: Vec<_> = scope.include_from.iter().filter_map(|path| root.join(path).canonicalize().ok()).collect();
    // What is above the project is not taken wholesale, and what is in it has been walked, unless it is ignored.
    starts.retain(|start| {
        if start.starts_with(root) {
            has_repository || is_hidden(&tree_path(root, start))
        } else {
            !root.starts_with(start)
        }
    });
    starts.sort();
    starts.dedup_by(|inner, outer| inner.starts_with(outer));
    let mut met: Vec<_> = starts.iter().flat_map(|start| walk(WalkBuilder::new(start), start, root, false)).collect();
    if has_repository {
        // A generated header such as `config.h` is ignored, but stands among files that are not.
        let folders: BTreeSet<_> = tree.files.iter().map(|file| folder_of(&file.path)).collect();
        let mut builder = WalkBuilder::new(root);
        folders.into_iter().filter(|folder| !folder.is_empty()).for_each(|folder| _ = builder.add(root.join(folder)));
        builder.max_depth(Some(1));
        met.extend(walk(builder, root, root, false));
    }
    let if_new = |met| match met {
        Met::File(file) if tree.find(&file.path).is_none() => {
            Some(Met::File(SourceFile { include_only: true, ..file }))
        }
        // Bazel offers a library's headers as links in a folder of its own.
        Met::Link(path, real) if tree.find(&real).is_some() => Some(Met::Link(path, real)),
        _ => None,
    };
    met.into_iter().filter_map(if_new).collect()
}

fn is_hidden(path: &str) -> bool {
    path.split('/').any(|part| part.starts_with('.'))
}

/// A link may lead anywhere under `within` or in the project. git's rules count only inside a repository.
fn walk(mut builder: WalkBuilder, within: &Path, root: &Path, obeys_git: bool) -> Vec<Met> {
    let (sender, receiver) = mpsc::channel();
    let repositories = sender.clone();
    builder.standard_filters(false).hidden(true).filter_entry(move |entry| enters(entry, &repositories));
    builder.git_ignore(obeys_git).git_exclude(obeys_git).git_global(obeys_git).parents(obeys_git);
    builder.current_dir(git::top_folder(root).unwrap_or(root));
    builder.build_parallel().run(|| {
        let sender = sender.clone();
        Box::new(move |entry| {
            let met = match entry {
                Ok(entry) if entry.file_type().is_none_or(|kind| kind.is_dir()) => None,
                Ok(entry) => entry.metadata().ok().and_then(|metadata| meet(entry.path(), &metadata, within, root)),
                Err(error) => Some(unreadable(&error, root)),
            };
            let _ = met.map(|met| sender.send(met));
            WalkState::Continue
        })
    });
    receiver.try_iter().collect()
}

fn meet(full: &Path, metadata: &Metadata, within: &Path, root: &Path) -> Option<Met> {
    let relative = full.strip_prefix(root).unwrap_or(full);
    let Some(path) = relative.to_str() else {
        return Some(Met::PassedOver(relative.to_string_lossy().into(), "its name is not UTF-8; rename it".into()));
    };
    let path = if cfg!(windows) { path.replace('\\', "/") } else { path.to_owned() };
    if metadata.is_symlink() {
        return Some(match full.canonicalize() {
            Ok(real) if real.starts_with(within) || real.starts_with(root) => Met::Link(path, tree_path(root, &real)),
            Ok(_) => Met::PassedOver(path, "a link that leaves the project".into()),
            Err(_) => Met::PassedOver(path, "a link that leads nowhere".into()),
        });
    }
    metadata.is_file().then(|| Met::File(SourceFile::new(path, metadata.len(), changed(metadata))))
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

/// Refuses a second checkout of the same repository. A submodule's `.git` file names `modules`, not `worktrees`.
fn enters(entry: &DirEntry, repositories: &mpsc::Sender<Met>) -> bool {
    if entry.depth() == 0 || !entry.file_type().is_some_and(|kind| kind.is_dir()) {
        return true;
    }
    let marker = entry.path().join(".git");
    match std::fs::read_to_string(&marker) {
        Ok(link) => link.trim_end().rsplit('/').nth(1) != Some("worktrees"),
        Err(error) => {
            if error.kind() != ErrorKind::NotFound && marker.is_dir() {
                let _ = repositories.send(Met::Repository(entry.path().into()));
            }
            true
        }
    }
}

/// The status time, which tools that restore the modification time cannot set.
#[cfg(unix)]
pub(super) fn changed(metadata: &Metadata) -> i64 {
    use std::os::unix::fs::MetadataExt;
    metadata.ctime().saturating_mul(1_000_000_000).saturating_add(metadata.ctime_nsec())
}

#[cfg(not(unix))]
pub(super) fn changed(metadata: &Metadata) -> i64 {
    let since = metadata.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    since.map_or(0, |since| since.as_nanos() as i64)
}
