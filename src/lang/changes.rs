//! What a front end is told of edits, and what it answers: which stored results no longer hold.

use foldhash::{HashMap, HashSet};

use super::catalog::{Key, Keys};
use crate::base::model::SymbolId;
use crate::base::source::FileId;

/// What a quick look at a file finds.
#[derive(Debug, Clone, Default)]
pub(crate) struct Outline {
    pub keys: Keys,
    /// In a form that only its front end reads.
    pub summary: Vec<u8>,
}

/// A file that was edited, added or removed.
pub(crate) struct Change {
    pub path: String,
    /// Absent if it was removed.
    pub file: Option<FileId>,
    pub is_new: bool,
    pub before: Option<Outline>,
    pub after: Option<Outline>,
}

/// What a front end noted of each file that it analysed, by path, in a form that only it reads.
pub(crate) type Memories = HashMap<String, Vec<u8>>;

pub(crate) struct Changes {
    pub files: Vec<Change>,
    pub flags_changed: bool,
    /// Those of the changed files at least.
    pub memories: Memories,
    pub has_all_memories: bool,
}

#[derive(Default)]
pub(crate) struct Stale {
    /// The files whose own results must be worked out again.
    pub files: HashSet<FileId>,
    /// The questions whose answers may have changed.
    pub keys: HashSet<Key>,
    /// The functions in those files that are as they were, each with the number of lines that it has moved.
    pub kept: HashMap<FileId, HashMap<SymbolId, i32>>,
    /// In the files with such functions, the line that each definition now starts on, by the one that it started on.
    pub new_lines: HashMap<FileId, HashMap<u32, u32>>,
}

impl Stale {
    pub fn absorb(&mut self, other: Self) {
        self.files.extend(other.files);
        self.keys.extend(other.keys);
        self.kept.extend(other.kept);
        self.new_lines.extend(other.new_lines);
    }
}
