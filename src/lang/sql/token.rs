//! A token of SQL.

use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Word,
    /// A name in quotes or brackets.
    Quoted,
    String,
    Number,
    Mark,
    /// What ends a batch: `GO`, a lone `/`, or the delimiter that a script has chosen.
    Break,
    /// From a backslash to the end of its line.
    Command,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Token<'t> {
    pub class: Class,
    /// A word in lower case, or a mark. It is empty for the rest, so that no string passes for a keyword.
    pub key: &'t str,
    pub text: &'t str,
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_name(&self) -> bool {
        matches!(self.class, Class::Word | Class::Quoted)
    }

    /// Where the contents of a string are.
    pub fn inside(&self) -> Range<usize> {
        let (opening, closer) = match self.text.strip_prefix('$').and_then(|rest| rest.find('$')) {
            Some(tag) => (tag + 2, &self.text[..tag + 2]),
            None => (self.text.find('\'').map_or(0, |quote| quote + 1), "'"),
        };
        let rest = &self.text[opening..];
        self.start + opening..self.start + opening + rest.strip_suffix(closer).unwrap_or(rest).len()
    }

    /// What a string says.
    pub fn contents(&self) -> String {
        let inside = self.inside();
        let text = &self.text[inside.start - self.start..inside.end - self.start];
        if self.text.starts_with('$') { text.into() } else { text.replace("''", "'") }
    }
}
