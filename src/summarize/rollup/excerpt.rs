//! The source that a roll-up is shown. The index has only the names of a type's fields, and not its comments.

use std::collections::BTreeSet;
use std::path::Path;

use crate::store::rollups::Declaration;

/// The most lines above a type that are taken for its comment.
const MOST_LINES_ABOVE: usize = 30;

/// A file that has just gone has no text, and the next look at the source removes its nodes.
pub(super) fn read(root: &Path, file: &str) -> String {
    std::fs::read(root.join(file)).map(crate::base::source::decode).unwrap_or_default()
}

pub(super) struct Excerpts<'a> {
    lines: Vec<&'a str>,
    /// The lines on which a declaration starts or ends.
    edges: BTreeSet<usize>,
}

impl<'a> Excerpts<'a> {
    pub fn new(text: &'a str, declarations: &[Declaration]) -> Self {
        let edges = declarations.iter().flat_map(|it| [it.line_start as usize, it.line_end as usize]).collect();
        Self { lines: text.lines().collect(), edges }
    }

    /// A type with the lines that stand directly above it, and without those of `left_out`.
    pub fn of(&self, whole: &Declaration, left_out: &[&Declaration]) -> String {
        let start = whole.line_start as usize;
        let line = |number: usize| self.lines.get(number.wrapping_sub(1)).copied().unwrap_or_default();
        let is_above = |number: &usize| !self.edges.contains(number) && !line(*number).trim().is_empty();
        let first = (1..start).rev().take(MOST_LINES_ABOVE).take_while(is_above).last().unwrap_or(start);
        let cut: BTreeSet<_> = left_out.iter().flat_map(|it| it.line_start as usize..=it.line_end as usize).collect();
        let kept = (first..=whole.line_end as usize).filter(|number| *number == start || !cut.contains(number));
        kept.map(line).filter(|line| !line.trim().is_empty()).collect::<Vec<_>>().join("\n")
    }
}
