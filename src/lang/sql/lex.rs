//! Text to tokens. A file does not say its dialect, so the lexer takes in all of them, and turns to MySQL's rules for
//! backslashes and `#` once it has met something that only MySQL writes.

use std::ops::Range;

use memchr::{memchr, memchr2, memmem};

use super::token::{Class, Token};

/// A longer `[name]`, `$tag$` or `{{ placeholder }}` is taken to be something else.
const MAX_NAME_BYTES: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    /// Or SQLite, which takes MySQL's backticks.
    MySql,
    Postgres,
    TransactSql,
    Oracle,
}

#[derive(Clone)]
pub(super) struct Lexer<'t> {
    text: &'t str,
    lower: &'t str,
    at: usize,
    previous_key: &'t str,
    delimiter: Option<&'t str>,
    /// By the first thing that only one dialect writes.
    pub dialect: Option<Dialect>,
    nests_comments: bool,
    /// The text is itself in single quotes, so its own are doubled.
    doubles_quotes: bool,
    /// Where a string or comment starts that never ends.
    pub unclosed: Option<usize>,
}

fn is_in_word(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | b'@' | 128..)
}

impl<'t> Lexer<'t> {
    /// `lower` is `text` with its ASCII letters in lower case.
    pub fn new(text: &'t str, lower: &'t str, range: Range<usize>) -> Self {
        Self {
            text: &text[..range.end],
            lower: &lower[..range.end],
            at: range.start,
            previous_key: "",
            delimiter: None,
            dialect: None,
            nests_comments: true,
            doubles_quotes: false,
            unclosed: None,
        }
    }

    /// A lexer for the code in one of this lexer's strings.
    pub fn within(&self, string: &Token) -> Self {
        Self { doubles_quotes: !string.text.starts_with('$'), ..Self::new(self.text, self.lower, string.inside()) }
    }

    pub fn offset(&self) -> usize {
        self.at
    }

    pub fn has_delimiter(&self) -> bool {
        self.delimiter.is_some()
    }

    pub fn set_delimiter(&mut self, delimiter: &'t str) {
        self.delimiter = Some(delimiter).filter(|it| !matches!(*it, "" | ";"));
        self.dialect.get_or_insert(Dialect::MySql);
    }

    pub fn peek_key(&self) -> &'t str {
        self.clone().next().map_or("", |token| token.key)
    }

    /// Takes the text from `start` to the end of its line.
    pub fn take_line(&mut self, start: usize) -> &'t str {
        self.at = self.line_end(start);
        self.text[start..self.at].trim_end()
    }

    /// Passes over the rows that follow `COPY ... FROM stdin`.
    pub fn skip_rows(&mut self) {
        self.at = memmem::find(self.rest(self.at), b"\n\\.").map_or(self.text.len(), |end| self.at + end + 3);
    }

    pub fn starts_line(&self, at: usize) -> bool {
        matches!(self.text.as_bytes()[..at].iter().rfind(|it| !matches!(it, b' ' | b'\t')), None | Some(b'\n'))
    }

    fn is_mysql(&self) -> bool {
        self.dialect == Some(Dialect::MySql)
    }

    fn rest(&self, at: usize) -> &'t [u8] {
        self.text.as_bytes().get(at..).unwrap_or_default()
    }

    fn line_end(&self, at: usize) -> usize {
        memchr(b'\n', self.rest(at)).map_or(self.text.len(), |end| at + end)
    }

    /// Whether the line has nothing else but a count, a semicolon or a comment.
    fn is_alone(&self, range: Range<usize>, allows_count: bool) -> bool {
        let is_filler = |it: &&u8| matches!(it, b' ' | b'\t' | b'\r' | b';') || allows_count && it.is_ascii_digit();
        let after = self.rest(range.end + self.rest(range.end).iter().take_while(is_filler).count());
        matches!(after, [] | [b'\n', ..] | [b'-', b'-', ..]) && self.starts_line(range.start)
    }

    /// Oracle's `/` ends a block or statement, whereas division follows an operand.
    fn is_slash_break(&self, at: usize) -> bool {
        self.is_alone(at..at + 1, false)
            && (matches!(self.previous_key, ";" | "end") || self.text[..at].ends_with('\n'))
    }

    fn never_ends(&mut self) -> usize {
        self.unclosed = Some(self.at);
        self.text.len()
    }

    fn end_of(&mut self, closer: &[u8], from: usize) -> usize {
        memmem::find(self.rest(from), closer).map_or_else(|| self.never_ends(), |at| from + at + closer.len())
    }

    fn comment_end(&mut self) -> usize {
        let (mut at, mut depth) = (self.at + 2, 1);
        while self.nests_comments && !self.is_mysql() {
            let Some(next) = memchr2(b'*', b'/', self.rest(at)) else { break };
            at += next;
            match self.rest(at) {
                [b'*', b'/', ..] if depth == 1 => return at + 2,
                [b'*', b'/', ..] => (at, depth) = (at + 2, depth - 1),
                [b'/', b'*', ..] => (at, depth) = (at + 2, depth + 1),
                _ => at += 1,
            }
        }
        self.nests_comments = false;
        self.end_of(b"*/", self.at + 2)
    }

    fn is_at_delimiter(&self, at: usize) -> bool {
        self.delimiter.is_some_and(|delimiter| self.rest(at).starts_with(delimiter.as_bytes()))
    }

    fn skip_blanks(&mut self) {
        loop {
            self.at = match self.rest(self.at) {
                [0..=b' ', ..] => self.at + 1,
                [b'-', b'-', ..] => self.line_end(self.at),
                [b'#', ..] if self.is_mysql() && !self.is_at_delimiter(self.at) => self.line_end(self.at),
                [b'#', b' ', ..] if self.starts_line(self.at) => self.line_end(self.at),
                // MySQL runs what is in `/*!50003 ... */`, and its dumps put whole triggers there.
                [b'/', b'*', b'!', version @ ..] if version.first().is_some_and(u8::is_ascii_digit) => {
                    self.dialect.get_or_insert(Dialect::MySql);
                    self.at + 3 + version.iter().take_while(|it| it.is_ascii_digit()).count()
                }
                [b'*', b'/', after @ ..] if after.first() != Some(&b'*') => self.at + 2,
                [b'/', b'*', ..] => self.comment_end(),
                [b'{', b'#', ..] => self.end_of(b"#}", self.at + 2),
                [b'{', b'%', ..] => self.end_of(b"%}", self.at + 2),
                [0xc2, 0xa0, ..] => self.at + 2,
                [0xef, 0xbb, 0xbf, ..] => self.at + 3,
                _ => return,
            };
        }
    }

    fn quoted_end(&mut self, open: usize, has_escapes: bool) -> usize {
        let (quote, mut at) = (self.rest(open)[0], open + 1);
        if self.doubles_quotes && quote == b'\'' {
            at += 1;
            while let Some(next) = memmem::find(self.rest(at), b"''") {
                at += next + 2;
                if !self.rest(at).starts_with(b"''") {
                    return at;
                }
                at += 2;
            }
            return self.never_ends();
        }
        // A placeholder may have quotes of its own.
        if self.rest(at).starts_with(b"{{") && quote == b'"' {
            at = self.near_end(at, b"}}").unwrap_or(at);
        }
        while let Some(next) = memchr2(quote, b'\\', self.rest(at)) {
            at += next;
            at += match self.rest(at) {
                [b'\\', ..] if has_escapes => 2,
                // No dialect lets a letter touch the end of a string, as it would in 'O\'Brien'.
                [b'\\', b'\'', after, ..] if after.is_ascii_alphabetic() => 2,
                [b'\\', b'\\', ..] => 2,
                [b'\\', ..] => 1,
                [_, second, ..] if *second == quote => 2,
                _ => return at + 1,
            };
        }
        self.never_ends()
    }

    /// The end of something short that starts at `at` and ends on its line.
    fn near_end(&self, at: usize, closer: &[u8]) -> Option<usize> {
        let near = &self.rest(at)[..self.rest(at).len().min(MAX_NAME_BYTES)];
        let length = memmem::find(near, closer)?;
        (!near[..length].contains(&b'\n')).then_some(at + length + closer.len())
    }

    /// A placeholder of a template is part of a word.
    fn word_end(&self) -> usize {
        let mut at = self.at + self.rest(self.at).iter().take(2).take_while(|it| **it == b'#').count();
        while !self.is_at_delimiter(at) {
            at = match self.rest(at) {
                [b'{', b'{', ..] if let Some(end) = self.near_end(at, b"}}") => end,
                [b'$', b'{', ..] if let Some(end) = self.near_end(at, b"}") => end,
                [b'$', b'(', ..] if let Some(end) = self.near_end(at, b")") => end,
                [byte, ..] if is_in_word(*byte) && !self.rest(at).starts_with("\u{a0}".as_bytes()) => at + 1,
                _ => break,
            };
        }
        at
    }

    fn dollar_tag(&self) -> Option<&'t [u8]> {
        let tag = &self.text.as_bytes()[self.at..self.near_end(self.at + 1, b"$")?];
        (tag.iter().all(|&byte| is_in_word(byte)) && !tag[1].is_ascii_digit()).then_some(tag)
    }

    /// Brackets quote a name unless they index or make an array.
    fn bracketed_end(&self) -> Option<usize> {
        let touches =
            self.text.as_bytes()[..self.at].last().is_some_and(|&it| is_in_word(it) || b")]\"[".contains(&it));
        let end = self.near_end(self.at, b"]").filter(|_| !touches && self.previous_key != "array")?;
        (end > self.at + 2).then_some(end)
    }

    fn measure(&mut self) -> Option<(Class, usize)> {
        let at = self.at;
        let has_escapes = self.is_mysql() && self.previous_key != "escape";
        Some(match self.rest(at) {
            [] => return None,
            _ if self.is_at_delimiter(at) => (Class::Break, at + self.delimiter?.len()),
            [b'(' | b')' | b',' | b';', ..] => (Class::Mark, at + 1),
            [b'0'..=b'9', ..] => {
                let end = self.word_end();
                let is_number = self.text[at..end].bytes().all(|it| it.is_ascii_hexdigit() || it == b'x');
                (if is_number { Class::Number } else { Class::Word }, end)
            }
            [b'\'', ..] => (Class::String, self.quoted_end(at, has_escapes)),
            [b'e' | b'E', b'\'', ..] => (Class::String, self.quoted_end(at + 1, true)),
            [b'n' | b'N' | b'x' | b'X' | b'b' | b'B', b'\'', ..] => {
                (Class::String, self.quoted_end(at + 1, has_escapes))
            }
            [b'q' | b'Q', b'\'', opener, ..] if let Some(pair) = b"[({<!".iter().position(|it| it == opener) => {
                (Class::String, self.end_of(&[b"])}>!"[pair], b'\''], at + 3))
            }
            [b'"', ..] => (Class::Quoted, self.quoted_end(at, has_escapes)),
            [b'`', ..] => {
                self.dialect.get_or_insert(Dialect::MySql);
                (Class::Quoted, self.quoted_end(at, false))
            }
            [b'[', ..] if let Some(end) = self.bracketed_end() => (Class::Quoted, end),
            [b'$', ..] if let Some(tag) = self.dollar_tag() => (Class::String, self.end_of(tag, at + tag.len())),
            [b'\\', ..] => (Class::Command, self.line_end(at)),
            [b'/', ..] if self.is_slash_break(at) => (Class::Break, at + 1),
            [b':', b':' | b'=', ..] | [b'=', b'>', ..] | [b'#', b'>' | b'-' | b' ', ..] => (Class::Mark, at + 2),
            _ => match self.word_end() {
                end if end == at => (Class::Mark, at + 1),
                end if &self.lower[at..end] == "go" && self.is_alone(at..end, true) => {
                    (Class::Break, self.line_end(at))
                }
                end => (Class::Word, end),
            },
        })
    }
}

impl<'t> Iterator for Lexer<'t> {
    type Item = Token<'t>;

    fn next(&mut self) -> Option<Token<'t>> {
        self.skip_blanks();
        let (class, end) = self.measure()?;
        let start = std::mem::replace(&mut self.at, end);
        let key = if matches!(class, Class::Word | Class::Mark) { &self.lower[start..end] } else { "" };
        self.dialect = self.dialect.or(match (class, key) {
            (_, "auto_increment" | "innodb") => Some(Dialect::MySql),
            (_, "varchar2") => Some(Dialect::Oracle),
            (Class::String, _) if self.rest(start).starts_with(b"$") => Some(Dialect::Postgres),
            (Class::Break, _) if self.lower[start..].starts_with("go") => Some(Dialect::TransactSql),
            _ => None,
        });
        self.previous_key = key;
        Some(Token { class, key, text: &self.text[start..end], start })
    }
}
