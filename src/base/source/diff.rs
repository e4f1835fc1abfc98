//! Asks git how the files differ from a revision.

use std::collections::BTreeMap;
use std::path::Path;

use super::git::Git;
use crate::base::error::{Error, Result};

/// One run of changed lines, counted in the file as it is now.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Hunk {
    /// If lines were only removed, this is the line after them, and `last` is the one before.
    pub first: u32,
    pub last: u32,
    pub removed: Vec<String>,
}

impl Hunk {
    const WHOLE_FILE: Self = Self { first: 1, last: u32::MAX, removed: Vec::new() };

    /// A removal touches only what stands on both sides of it.
    pub fn touches(&self, first: u32, last: u32) -> bool {
        first <= self.last && self.first <= last
    }
}

/// The hunks of each changed file under `root`, by its path from there, also in submodules.
///
/// An untracked file is one hunk. A file that was moved is both removed and new, since its name is part of its meaning.
pub(crate) fn since(root: &Path, revision: &str) -> Result<BTreeMap<String, Vec<Hunk>>> {
    let git = Git::new(root);
    git.run("rev-parse --git-dir", &[])?.map_err(failed)?;
    let hash = resolve(&git, revision)?.ok_or_else(|| Error::UnknownRevision { revision: revision.into() })?;
    compare(&git.without_filters()?, &format!("{hash}^{{tree}}"))
}

fn failed(cause: String) -> Error {
    Error::Git { cause }
}

/// Only the hash goes further, so nothing in `revision` can be taken for an option, a range or a path.
fn resolve(git: &Git, revision: &str) -> Result<Option<String>> {
    let hash = git.run("rev-parse --verify --quiet --end-of-options", &[revision])?.unwrap_or_default();
    let hash = hash.trim();
    let is_hash = !hash.is_empty() && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    Ok(if is_hash { Some(hash.into()) } else { None })
}

fn compare(git: &Git, tree: &str) -> Result<BTreeMap<String, Vec<Hunk>>> {
    // Each of these options overrides a setting of the user's that would change the output.
    let diff = "-c core.quotePath=false -c diff.autoRefreshIndex=false diff --unified=0 --inter-hunk-context=0 \
                --no-color --no-ext-diff --no-textconv --ignore-submodules=dirty --submodule=short --no-renames \
                --relative --src-prefix=a/ --dst-prefix=b/";
    let mut files = parse(&git.run(diff, &[tree, "--"])?.map_err(failed)?);
    let staged = git.run("ls-files --stage -z", &[])?.map_err(failed)?;
    let submodules = staged.split_terminator('\0').filter_map(|entry| entry.strip_prefix("160000 ")?.split_once('\t'));
    let mut nested: Vec<_> = submodules.map(|(_, path)| path).collect();
    let untracked = git.run("ls-files --others --exclude-standard -z", &[])?.map_err(failed)?;
    for path in untracked.split_terminator('\0') {
        match path.strip_suffix('/') {
            Some(repository) => nested.push(repository),
            None => drop(files.insert(path.into(), vec![Hunk::WHOLE_FILE])),
        }
    }
    // One that is not checked out stays a changed path of its own.
    nested.retain(|path| git.folder.join(path).join(".git").exists() && !git.folder.join(path).is_symlink());
    for path in nested {
        let inner = Git::around(&git.folder.join(path)).without_filters()?;
        let changed = compare(&inner, &tree_before(git, tree, path, &inner)?)?;
        files.remove(path);
        files.extend(changed.into_iter().map(|(file, hunks)| (format!("{path}/{file}"), hunks)));
    }
    Ok(files)
}

/// The tree that the repository at `path` had in `tree` of the outer one. It is empty if there was none, or it is not here.
fn tree_before(outer: &Git, tree: &str, path: &str, inner: &Git) -> Result<String> {
    if let Some(commit) = resolve(outer, &format!("{tree}:./{path}"))?
        && let Some(tree) = resolve(inner, &format!("{commit}^{{tree}}"))?
    {
        return Ok(tree);
    }
    Ok(inner.run("hash-object -t tree --stdin", &[])?.map_err(failed)?.trim().into())
}

fn parse(patch: &str) -> BTreeMap<String, Vec<Hunk>> {
    let mut files = BTreeMap::new();
    // Every line of content starts with a sign, so neither separator can be content.
    for section in patch.split("\ndiff --git ") {
        let mut parts = section.split("\n@@ ");
        let header = parts.next().unwrap_or_default();
        let named = |mark| header.lines().find_map(|line| path(line.strip_prefix(mark)?));
        if let Some(file) = named("+++ ").or_else(|| named("--- ")) {
            files.insert(file, parts.filter_map(hunk).collect());
        } else if let Some(file) = header.lines().find_map(binary_path) {
            // UTF-16 source is binary to git.
            files.insert(file, vec![Hunk::WHOLE_FILE]);
        }
    }
    files
}

fn binary_path(line: &str) -> Option<String> {
    let both = line.strip_prefix("Binary files ")?.strip_suffix(" differ")?;
    if let Some(removed) = both.strip_suffix(" and /dev/null") {
        return path(removed);
    }
    path(&both[both.rfind(" and b/").or_else(|| both.rfind(" and \"b/"))? + " and ".len()..])
}

/// `text` starts as in `-7,2 +7,3 @@`.
fn hunk(text: &str) -> Option<Hunk> {
    let now = text.split(' ').nth(1)?.strip_prefix('+')?;
    let (start, count) = now.split_once(',').unwrap_or((now, "1"));
    let (start, count): (u32, u32) = (start.parse().ok()?, count.parse().ok()?);
    let first = start + u32::from(count == 0);
    let removed = text.lines().skip(1).filter_map(|line| line.strip_prefix('-')).map(String::from).collect();
    Some(Hunk { first, last: first + count - 1, removed })
}

/// Reads `a/PATH` or `b/PATH`, which git quotes as a C string if it has odd characters.
fn path(text: &str) -> Option<String> {
    let text = text.trim_end_matches('\t');
    let mut rest = text.strip_prefix('"').and_then(|quoted| quoted.strip_suffix('"')).unwrap_or(text).chars();
    let mut path = String::new();
    while let Some(next) = rest.next() {
        path.push(match if next == '\\' { rest.next() } else { None } {
            None => next,
            Some(high @ '0'..='3') => {
                u8::from_str_radix(&String::from_iter([high, rest.next()?, rest.next()?]), 8).ok()?.into()
            }
            Some(letter) => "abtnvfr".find(letter).map_or(letter, |at| char::from(7 + at as u8)),
        });
    }
    path.strip_prefix("a/").or(path.strip_prefix("b/")).map(String::from)
}
