//! Reads names, groups and lists from a run of tokens.

use super::token::{Class, Token};
use crate::base::words::listed;

const MAX_QUOTE_BYTES: usize = 160;

/// The schemas that a name with none is taken to be in.
const DEFAULT_SCHEMAS: &str = "public dbo main";

/// The name of a table, routine or the like.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Name {
    /// Its last part as written, without quotes.
    pub written: String,
    /// That in lower case, by which it is looked up.
    pub key: String,
    /// As written. A template's placeholder counts as none.
    pub schema: Option<String>,
    /// Whether double quotes keep its capitals, which sets it apart in PostgreSQL alone.
    pub keeps_case: bool,
}

impl Name {
    pub fn qualified(&self) -> String {
        self.schema.as_ref().map_or_else(|| self.written.clone(), |schema| format!("{schema}.{}", self.written))
    }

    pub fn has_case_of(&self, other: &Self) -> bool {
        self.keeps_case == other.keeps_case && (!self.keeps_case || self.written == other.written)
    }

    pub fn has_schema_of(&self, other: &Self) -> bool {
        match (&self.schema, &other.schema) {
            (Some(own), Some(other)) => own.eq_ignore_ascii_case(other),
            _ => self.has_default_schema() && other.has_default_schema(),
        }
    }

    pub fn has_default_schema(&self) -> bool {
        self.schema.as_ref().is_none_or(|schema| listed(DEFAULT_SCHEMAS, &schema.to_ascii_lowercase()))
    }

    /// A name with no schema may be in any, since the search path is not known.
    pub fn may_be(&self, other: &Self) -> bool {
        self.key == other.key && (self.schema.is_none() || other.schema.is_none() || self.has_schema_of(other))
    }
}

pub(super) fn unquoted(token: &Token) -> String {
    match token.class {
        Class::Quoted => {
            let closer = if token.text.starts_with('[') { "]" } else { &token.text[..1] };
            let inside = &token.text[1..];
            inside.strip_suffix(closer).unwrap_or(inside).replace(&closer.repeat(2), closer)
        }
        Class::String => token.contents(),
        _ => token.text.into(),
    }
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    tokens: &'a [Token<'a>],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(tokens: &'a [Token<'a>], at: usize) -> Self {
        Self { tokens, at }
    }

    /// The tokens after the first outermost `key`.
    pub fn after(tokens: &'a [Token<'a>], key: &str) -> Option<Self> {
        outermost(tokens).find(|it| it.1.key == key).map(|it| Self::new(tokens, it.0 + 1))
    }

    pub fn rest(&self) -> &'a [Token<'a>] {
        self.tokens.get(self.at..).unwrap_or_default()
    }

    pub fn key(&self) -> &'a str {
        key_at(self.tokens, self.at)
    }

    /// Passes these words, if all of them come next.
    pub fn eat(&mut self, phrase: &str) -> bool {
        let mut ahead = *self;
        let is_next = phrase.split(' ').all(|word| ahead.next().is_some_and(|token| token.key == word));
        self.at = if is_next { ahead.at } else { self.at };
        is_next
    }

    /// Passes any number of these words.
    pub fn skip_any(&mut self, words: &str) {
        while listed(words, self.key()) {
            self.at += 1;
        }
    }

    pub fn name(&mut self) -> Option<Name> {
        let mut last = self.rest().first().filter(|token| token.is_name())?;
        let mut schema = None;
        self.at += 1;
        while self.key() == "." {
            // T-SQL writes `database..table` for the default schema.
            let dots = 1 + usize::from(key_at(self.tokens, self.at + 1) == ".");
            let Some(part) = self.rest().get(dots).filter(|token| token.is_name()) else { break };
            schema = Some(last).filter(|it| dots == 1 && !it.text.contains(['{', '@', '(']));
            (last, self.at) = (part, self.at + dots + 1);
        }
        let written = unquoted(last);
        let key = written.to_lowercase();
        let keeps_case = last.text.starts_with('"') && key != written;
        Some(Name { written, key, schema: schema.map(unquoted), keeps_case })
    }

    /// What is between the parentheses that come next.
    pub fn group(&mut self) -> Option<&'a [Token<'a>]> {
        let rest = Some(self.rest()).filter(|_| self.key() == "(")?;
        let end = outermost(rest).nth(1).filter(|it| it.1.key == ")")?.0;
        self.at += end + 1;
        Some(&rest[1..end])
    }

    /// The tokens before the first outermost one that `stops`, given its place among them.
    pub fn until(&mut self, mut stops: impl FnMut(usize, &Token) -> bool) -> &'a [Token<'a>] {
        let rest = self.rest();
        let end = outermost(rest).find(|(at, token)| stops(*at, token)).map_or(rest.len(), |it| it.0);
        self.at += end;
        &rest[..end]
    }
}

impl<'a> Iterator for Cursor<'a> {
    type Item = &'a Token<'a>;

    fn next(&mut self) -> Option<Self::Item> {
        self.at += 1;
        self.tokens.get(self.at - 1)
    }
}

/// Empty if there is no such token.
pub(super) fn key_at<'a>(tokens: &[Token<'a>], at: usize) -> &'a str {
    tokens.get(at).map_or("", |token| token.key)
}

pub(super) fn key_before<'a>(tokens: &[Token<'a>], at: usize) -> &'a str {
    key_at(tokens, at.wrapping_sub(1))
}

/// The tokens that are in no parentheses or brackets, and the outermost of those themselves.
pub(super) fn outermost<'a>(tokens: &'a [Token<'a>]) -> impl Iterator<Item = (usize, &'a Token<'a>)> {
    let mut depth = 0_usize;
    tokens.iter().enumerate().filter(move |(_, token)| {
        depth = depth.saturating_sub(matches!(token.key, ")" | "]").into());
        let is_outermost = depth == 0;
        depth += usize::from(matches!(token.key, "(" | "["));
        is_outermost
    })
}

/// The parts of a list with commas.
pub(super) fn items<'a>(tokens: &'a [Token<'a>]) -> Vec<&'a [Token<'a>]> {
    let ends = outermost(tokens).filter(|it| it.1.key == ",").map(|it| it.0).chain([tokens.len()]);
    let mut start = 0;
    ends.map(|end| &tokens[std::mem::replace(&mut start, end + 1)..end]).filter(|item| !item.is_empty()).collect()
}

/// As written, without comments and with one space for any spacing.
pub(super) fn spelled(tokens: &[Token]) -> String {
    let mut text = String::new();
    for (at, token) in tokens.iter().enumerate() {
        text.extend((at > 0 && tokens[at - 1].end() < token.start).then_some(' '));
        text += token.text;
    }
    text
}

/// As `spelled`, on one line and cut short.
pub(super) fn quoted(tokens: &[Token]) -> String {
    let text = spelled(&tokens[..tokens.len().min(MAX_QUOTE_BYTES + 1)]);
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match text.len() > MAX_QUOTE_BYTES {
        true => format!("{} ...", &text[..text.floor_char_boundary(MAX_QUOTE_BYTES)]),
        false => text,
    }
}

/// A hash that comments, spacing and the case of words do not change.
pub(super) fn digest<'a>(tokens: impl IntoIterator<Item = &'a Token<'a>>) -> u128 {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    for token in tokens {
        let text = if token.key.is_empty() { token.text } else { token.key };
        text.lines().for_each(|line| hasher.update(line.as_bytes()));
        hasher.update(&[0]);
    }
    hasher.digest128()
}
