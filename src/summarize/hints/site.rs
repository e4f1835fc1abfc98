//! The source around the call that a hint is about.

use serde::Serialize;

use crate::base::rows::Symbol;

const LINES_BEFORE: usize = 30;
const LINES_AFTER: usize = 10;
/// Minified code has a whole program on a line.
pub(super) const LINE_BYTES: usize = 400;

/// No line is blank, and none is numbered, so it is the same wherever the code moves.
#[derive(Debug, Clone, Default, Serialize)]
pub(super) struct Site {
    /// The caller's first line, if `before` does not reach it.
    pub head: Option<String>,
    pub before: Vec<String>,
    pub line: String,
    pub after: Vec<String>,
}

impl Site {
    /// A function shows its own lines. A module or a class shows the paragraph of the call, up to the nearest of `functions`.
    pub fn cut(lines: &[String], line: u32, expression: &str, owner: &Symbol, functions: &[(u32, u32)]) -> Self {
        let text = |number: u32| number.checked_sub(1).and_then(|at| lines.get(at as usize)).map_or("", |it| it);
        let is_blank = |number: &u32| text(*number).trim().is_empty();
        let is_whole = !matches!(&*owner.kind, "module" | "namespace") && !owner.holds_methods();
        let belongs = |number: &u32| {
            is_whole || !is_blank(number) && !functions.iter().any(|(first, last)| (first..=last).contains(&number))
        };
        let nearest = |numbers: &mut dyn Iterator<Item = u32>, most| -> Vec<u32> {
            numbers.take_while(belongs).filter(|number| !is_blank(number)).take(most).collect()
        };
        let before = nearest(&mut (owner.start_line..line).rev(), LINES_BEFORE);
        let after = nearest(&mut (line + 1..=owner.end_line), LINES_AFTER);
        let has_head = owner.kind != "module" && *before.last().unwrap_or(&line) > owner.start_line;
        let shown = |number: &u32| clip(text(*number), 0);
        Self {
            head: has_head.then(|| shown(&owner.start_line)),
            before: before.iter().rev().map(shown).collect(),
            line: clip(text(line), text(line).find(expression).unwrap_or(0)),
            after: after.iter().map(shown).collect(),
        }
    }

    /// What it says, however it is indented or spaced.
    pub fn essence(&self) -> [String; 4] {
        let dense = |lines: &[String]| lines.iter().flat_map(|line| line.split_whitespace()).collect();
        [self.head.as_slice(), &self.before, std::slice::from_ref(&self.line), &self.after].map(dense)
    }

    /// Gives up the farther half of the lines, and says whether there were any.
    pub fn narrow(&mut self) -> bool {
        let had_any = self.before.len() + self.after.len() > 0;
        self.before.drain(..self.before.len().div_ceil(2));
        self.after.truncate(self.after.len() / 2);
        had_any
    }
}

/// The part of a long line that is around the byte `at`.
fn clip(line: &str, at: usize) -> String {
    let start = if line.len() > LINE_BYTES { line.floor_char_boundary(at.saturating_sub(LINE_BYTES / 4)) } else { 0 };
    line[start..line.floor_char_boundary(start + LINE_BYTES)].trim_end().to_owned()
}
