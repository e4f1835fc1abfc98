//! Finds, reads and decodes files. It knows no language.

mod decode;
pub(crate) mod diff;
mod disclosure;
pub(crate) mod git;
mod lines;
mod walk;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

pub(crate) use decode::decode;
pub(crate) use disclosure::{Disclosure, Globs, Scope};
pub(crate) use lines::Lines;

use crate::base::error::Result;

/// A larger file is data, whatever its name says.
const MAX_FILE_BYTES: u64 = 64 << 20;

/// A file's place in its [`Tree`], which is sorted by path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct FileId(pub u32);

impl FileId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug, Clone)]
pub(crate) struct SourceFile {
    /// Relative to the project with `/`, or absolute for a file outside it.
    pub path: String,
    pub size: u64,
    /// Nanoseconds since 1970 of the last change to its contents or status.
    pub changed: i64,
    /// Ignored, excluded or outside the project: it may be included by others, but is not indexed.
    pub include_only: bool,
    pub disclosure: Disclosure,
}

impl SourceFile {
    /// One of the project's own.
    pub fn new(path: String, size: u64, changed: i64) -> Self {
        Self { path, size, changed, include_only: false, disclosure: Disclosure::Everything }
    }

    /// A number for whether it is indexed and what may be shown of it, which is 0 for one of the project's own.
    pub fn class(&self) -> u8 {
        if self.include_only { 1 + self.disclosure as u8 } else { 0 }
    }
}

/// The files of a project at one moment.
#[derive(Default)]
pub(crate) struct Tree {
    pub root: PathBuf,
    pub files: Vec<SourceFile>,
    /// Each link inside the project, with the path that it leads to. Files are known only by their real names.
    pub links: Vec<(String, String)>,
    /// What could not be looked at, as path and reason.
    pub passed_over: Vec<(String, String)>,
    pub has_changed: AtomicBool,
    pub bytes_read: AtomicU64,
}

impl Tree {
    pub fn scan(root: &Path, scope: &Scope) -> Result<Self> {
        walk::scan(root, scope)
    }

    pub fn ids(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.files.len() as u32).map(FileId)
    }

    pub fn file(&self, file: FileId) -> &SourceFile {
        &self.files[file.index()]
    }

    pub fn path(&self, file: FileId) -> &str {
        &self.file(file).path
    }

    pub fn find(&self, path: &str) -> Option<FileId> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|at| FileId(at as u32))
    }

    /// Whether there is a file at `path` in the project's folder, but one that may not be shown whole.
    pub fn has_left_out(&self, path: &str) -> bool {
        match self.find(path) {
            Some(file) => self.file(file).disclosure != Disclosure::Everything,
            None => Path::new(path).is_relative() && self.root.join(path).is_file(),
        }
    }

    /// A file's text to quote from. It is empty if the file is gone or unreadable, or may not be shown whole.
    pub fn quotable(&self, path: &str) -> String {
        match self.find(path) {
            Some(file) if self.file(file).disclosure == Disclosure::Everything => self.read(file).unwrap_or_default(),
            _ => String::new(),
        }
    }

    /// Lines `first` to `last` of that.
    pub fn lines(&self, path: &str, first: u32, last: u32) -> String {
        let text = self.quotable(path);
        let lines: Vec<_> = text.lines().take(last as usize).skip(first.saturating_sub(1) as usize).collect();
        lines.join("\n")
    }

    /// Whether some file, when it was read, was no longer as it had been listed.
    pub fn has_changed(&self) -> bool {
        self.has_changed.load(Ordering::Relaxed)
    }

    /// The file's text, or why it cannot be had.
    pub fn read(&self, file: FileId) -> Result<String, String> {
        let file = self.file(file);
        if file.size > MAX_FILE_BYTES {
            return Err(format!("larger than the limit of {} MB", MAX_FILE_BYTES >> 20));
        }
        let path = self.root.join(&file.path);
        let bytes = std::fs::read(&path);
        self.bytes_read.fetch_add(file.size, Ordering::Relaxed);
        if !path.metadata().is_ok_and(|now| (now.len(), walk::changed(&now)) == (file.size, file.changed)) {
            self.has_changed.store(true, Ordering::Relaxed);
        }
        let text = decode(bytes.map_err(|error| format!("cannot be read: {error}; check its permissions"))?);
        let start = &text.as_bytes()[..text.len().min(4096)];
        if memchr::memchr_iter(0, start).count() > 4 {
            return Err("not a text file".into());
        }
        Ok(text)
    }
}

/// Resolves `.` and `..` in a path with `/`, without looking at the disk.
pub(crate) fn normalize(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, parts.join("/"))
}

/// How a [`Tree`] spells `path`: relative to `root` if it is inside.
pub(crate) fn tree_path(root: &Path, path: &Path) -> String {
    let path = root.join(path);
    let path = path.canonicalize().unwrap_or(path);
    normalize(&path.strip_prefix(root).unwrap_or(&path).to_string_lossy().replace('\\', "/"))
}

pub(crate) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The folders that a file is in, innermost first. The project's own is empty.
pub(crate) fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder_of(path)), |folder| (!folder.is_empty()).then(|| folder_of(folder)))
}

/// A path in the project, from a folder of it.
#[cfg_attr(not(feature = "default"), allow(dead_code))]
pub(crate) fn joined(folder: &str, path: &str) -> String {
    normalize(&format!("./{folder}/{path}"))
}

pub(crate) fn name_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub(crate) fn extension_of(path: &str) -> &str {
    name_of(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// How many leading folders two paths share.
pub(crate) fn shared_folders(a: &str, b: &str) -> usize {
    a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).filter(|pair| pair.0 == b'/').count()
}

/// Whether `file` is `path`, or is in that folder.
pub(crate) fn is_within(file: &str, path: &str) -> bool {
    Path::new(file).starts_with(path)
}
