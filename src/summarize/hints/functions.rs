//! The project's functions, found by name, by either end of it or by place. Each is known by its position.

use foldhash::HashMap;

use crate::base::{model::SymbolId, rows::Symbol};

pub(super) struct Functions {
    by_name: Vec<Symbol>,
    /// Positions, by the name read backwards.
    by_ending: Vec<usize>,
    /// Positions, by file and first line.
    by_place: Vec<usize>,
    by_id: HashMap<SymbolId, usize>,
}

impl Functions {
    pub fn new(by_name: Vec<Symbol>) -> Self {
        let mut by_ending: Vec<_> = (0..by_name.len()).collect();
        by_ending.sort_by(|&a, &b| by_name[a].name.bytes().rev().cmp(by_name[b].name.bytes().rev()));
        let mut by_place = by_ending.clone();
        by_place.sort_by_key(|&at| (&by_name[at].file, by_name[at].start_line));
        let by_id = by_name.iter().enumerate().map(|(at, function)| (function.id, at)).collect();
        Self { by_name, by_ending, by_place, by_id }
    }

    pub fn position(&self, id: SymbolId) -> Option<usize> {
        self.by_id.get(&id).copied()
    }

    /// Those that start on a symbol's lines.
    pub fn within(&self, symbol: &Symbol) -> impl Iterator<Item = usize> {
        let place = |at: &usize| (&self[*at].file, self[*at].start_line);
        let first = self.by_place.partition_point(|at| place(at) < (&symbol.file, symbol.start_line));
        self.by_place[first..].iter().copied().take_while(move |at| place(at) <= (&symbol.file, symbol.end_line))
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = usize> {
        self.starting_with(name).take_while(move |&at| self[at].name == name)
    }

    /// Those whose name goes on from `prefix` with another word.
    pub fn with_prefix(&self, prefix: &str) -> impl Iterator<Item = usize> {
        self.starting_with(prefix).filter(move |&at| starts_word(&self[at].name, prefix.len()))
    }

    pub fn with_suffix(&self, suffix: &str) -> impl Iterator<Item = usize> {
        let name = |at: &usize| &self[*at].name;
        let first = self.by_ending.partition_point(|at| name(at).bytes().rev().lt(suffix.bytes().rev()));
        let ending = self.by_ending[first..].iter().copied().take_while(move |at| name(at).ends_with(suffix));
        ending.filter(move |at| starts_word(name(at), name(at).len() - suffix.len()))
    }

    fn starting_with(&self, prefix: &str) -> impl Iterator<Item = usize> {
        let first = self.by_name.partition_point(|function| function.name.as_str() < prefix);
        (first..self.by_name.len()).take_while(move |&at| self[at].name.starts_with(prefix))
    }
}

impl std::ops::Index<usize> for Functions {
    type Output = Symbol;

    fn index(&self, at: usize) -> &Symbol {
        &self.by_name[at]
    }
}

/// Whether one word of a name ends at `byte`, and another begins.
fn starts_word(name: &str, byte: usize) -> bool {
    let (before, after) = name.split_at(byte);
    let is_border = before.ends_with('_') || after.starts_with(|letter: char| letter == '_' || letter.is_uppercase());
    is_border && !before.is_empty() && !after.is_empty()
}
