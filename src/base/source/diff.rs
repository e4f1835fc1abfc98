//! Asks git how the files differ from a revision.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};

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

/// The hunks of each changed file under `root`, by its path from there. An untracked file is one hunk.
pub(crate) fn since(root: &Path, revision: &str) -> Result<BTreeMap<String, Vec<Hunk>>> {
    git(root, "rev-parse --git-dir", &[])?.map_err(|cause| Error::Git { cause })?;
    // Only the hash goes further, so nothing in `revision` can be taken for an option, a range or a path.
    let hash = git(root, "rev-parse --verify --quiet --end-of-options", &[revision])?.unwrap_or_default();
    let hash = hash.trim();
    if hash.is_empty() || !hash.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(Error::UnknownRevision { revision: revision.into() });
    }
    let failed = |cause| Error::Git { cause };
    // Each of these options overrides a setting of the user's that would change the output.
    let diff = "-c core.quotePath=false -c diff.autoRefreshIndex=false diff --unified=0 --inter-hunk-context=0 \
                --no-color --no-ext-diff --no-textconv --ignore-submodules --find-renames --relative \
                --src-prefix=a/ --dst-prefix=b/";
    let mut files = parse(&git(root, diff, &[&format!("{hash}^{{tree}}"), "--"])?.map_err(failed)?);
    let untracked = git(root, "ls-files --others --exclude-standard -z", &[])?.map_err(failed)?;
    files.extend(untracked.split_terminator('\0').map(|path| (path.into(), vec![Hunk::WHOLE_FILE])));
    Ok(files)
}

/// What git prints, or its complaint.
fn git(root: &Path, words: &str, operands: &[&str]) -> Result<Result<String, String>> {
    let mut command = Command::new("git");
    command.arg("-C").arg(root).args(words.split(' ')).args(operands).env_remove("GIT_DIFF_OPTS").stdin(Stdio::null());
    let output = command.output().map_err(|cause| Error::CannotRun { program: "git".into(), cause })?;
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Ok(if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr).trim().into()) })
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
