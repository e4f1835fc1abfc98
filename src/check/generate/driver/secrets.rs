//! Keeps strings that may not be shown out of inputs, which would else learn them from comparisons.

use std::path::Path;

use foldhash::HashSet;

use crate::base::source::{Disclosure, Tree, name_of};
use crate::base::words::identifiers;
use crate::check::generate::search::input::{Input, Value};

/// An input may share no run of this many bytes with a withheld string.
const RUN: usize = 4;

#[derive(Default)]
pub(crate) struct Secrets {
    runs: HashSet<[u8; RUN]>,
    /// The files that they are from.
    pub files: HashSet<String>,
}

impl Secrets {
    /// `objects` is a folder where the compiler has listed the files that it read. `flags` are those that may not be shown.
    pub fn new(tree: &Tree, objects: &Path, flags: &[&String]) -> Self {
        let lists = objects.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let lists = lists.filter(|path| path.extension().is_some_and(|it| it == "headers"));
        let read: String =
            lists.filter_map(|path| std::fs::read_to_string(path).ok()).collect::<String>().replace('\\', "");
        let mut secrets = Self::default();
        for file in tree.ids().filter(|&file| tree.file(file).disclosure != Disclosure::Everything) {
            if read.contains(name_of(tree.path(file))) {
                secrets.add_strings(&tree.read(file).unwrap_or_default());
                secrets.files.insert(tree.path(file).into());
            }
        }
        flags.iter().for_each(|flag| secrets.add_strings(flag));
        secrets
    }

    /// Of every file that may not be shown whole.
    pub fn of_all(tree: &Tree, flags: &[&String]) -> Self {
        let mut secrets = Self::default();
        for file in tree.ids().filter(|&file| tree.file(file).disclosure != Disclosure::Everything) {
            secrets.add_strings(&tree.read(file).unwrap_or_default());
        }
        flags.iter().for_each(|flag| secrets.add_strings(flag));
        secrets
    }

    /// The text without the words that may be from a withheld string, unless `known` has them too.
    pub fn masked(&self, text: &str, known: &str) -> String {
        let is_secret = |word: &str| {
            word.len() >= RUN
                && word.as_bytes().array_windows().all(|run| self.runs.contains(run))
                && !known.contains(word)
        };
        let words = text.split(' ').map(|word| if identifiers(word).any(is_secret) { "<withheld>" } else { word });
        Vec::from_iter(words).join(" ")
    }

    /// All from the first quote of a line to its last, which is more than its strings but never less.
    fn add_strings(&mut self, text: &str) {
        for line in text.lines().filter(|line| !line.trim_start().starts_with("#include")) {
            let quoted = line.split_once('"').map_or("", |(_, rest)| rest.rsplit_once('"').map_or(rest, |it| it.0));
            self.runs.extend(quoted.as_bytes().array_windows::<RUN>());
        }
    }

    pub fn are_in(&self, input: &Input) -> bool {
        let has_run = |value: &Value| matches!(value, Value::Bytes { data, .. } if data.array_windows().any(|run| self.runs.contains(run)));
        !self.runs.is_empty() && input.calls.iter().flat_map(|call| &call.arguments).any(|value| value.any(&has_run))
    }
}
