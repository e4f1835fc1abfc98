//! Text to preprocessing tokens. Any text lexes: what is no token becomes a one-character one.

use memchr::{memchr, memchr3, memmem};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Word,
    Number,
    String,
    Char,
    Punct,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Lexeme<'a> {
    pub text: &'a str,
    pub offset: u32,
    pub class: Class,
    pub after_space: bool,
    pub starts_line: bool,
}

impl Lexeme<'_> {
    pub fn end(&self) -> u32 {
        self.offset + self.text.len() as u32
    }

    pub fn opens_directive(&self) -> bool {
        self.starts_line && self.text == "#"
    }
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    starts_line: bool,
}

const IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] =
            (byte as u8).is_ascii_alphanumeric() || byte == b'_' as usize || byte == b'$' as usize || byte > 127;
        byte += 1;
    }
    table
};

pub(super) fn in_word(byte: u8) -> bool {
    IN_WORD[byte as usize]
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0, starts_line: true }
    }

    /// Lexes a part of `text`, with offsets into the whole.
    pub fn within(text: &'a str, start: u32, end: u32) -> Self {
        Self { text: &text[..end as usize], at: start as usize, starts_line: false }
    }

    pub fn offset(&self) -> u32 {
        self.at as u32
    }

    /// The next token, unless a directive's line ends first.
    pub fn next_in_line(&mut self) -> Option<Lexeme<'a>> {
        self.token::<true>()
    }

    /// Moves to the end of a directive's line.
    pub fn skip_line(&mut self) {
        let rest = &self.text.as_bytes()[self.at..];
        let line = &rest[..memchr(b'\n', rest).unwrap_or(rest.len())];
        if memchr::memchr2(b'/', b'\\', line).is_none() {
            self.at += line.len();
        }
        while self.next_in_line().is_some() {}
    }

    fn peek(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    #[inline]
    fn token<const IN_LINE: bool>(&mut self) -> Option<Lexeme<'a>> {
        let bytes = self.text.as_bytes();
        let mut before_space = self.at;
        let first = loop {
            match *bytes.get(self.at)? {
                b'\n' if IN_LINE => return None,
                b'\n' => {
                    self.starts_line = true;
                    self.at += 1;
                }
                0..=b' ' => self.at += 1,
                b'\\' => match self.splice_at(self.at) {
                    Some(next_line) => {
                        // A splice is no white space.
                        before_space = if before_space == self.at { next_line } else { before_space };
                        self.at = next_line;
                    }
                    None => break b'\\',
                },
                b'/' if self.peek(1) == b'/' => self.skip_line_comment(),
                b'/' if self.peek(1) == b'*' => self.skip_block_comment(),
                0xc2 if self.peek(1) == 0xa0 => self.at += 2,
                0xef if (self.peek(1), self.peek(2)) == (0xbb, 0xbf) => self.at += 3,
                byte => break byte,
            }
        };
        let start = self.at;
        let class = match first {
            b'0'..=b'9' => self.number(),
            b'.' if self.peek(1).is_ascii_digit() => self.number(),
            b'"' | b'\'' => self.quoted(),
            byte if in_word(byte) => self.word(),
            byte => self.punct(byte),
        };
        Some(Lexeme {
            text: &self.text[start..self.at],
            offset: start as u32,
            class,
            after_space: start != before_space,
            starts_line: std::mem::take(&mut self.starts_line),
        })
    }

    /// If the backslash at `at` ends its line, where the next line starts.
    fn splice_at(&self, at: usize) -> Option<usize> {
        let rest = &self.text.as_bytes()[at + 1..];
        let blanks = rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        (rest.get(blanks) == Some(&b'\n')).then_some(at + blanks + 2)
    }

    fn skip_line_comment(&mut self) {
        let bytes = self.text.as_bytes();
        loop {
            self.at = memchr(b'\n', &bytes[self.at..]).map_or(bytes.len(), |found| self.at + found);
            let continued = self.text[..self.at].trim_end_matches([' ', '\t']).strip_suffix('\\');
            // Straight after other than ASCII, a backslash is the second byte of an East Asian character.
            if self.at == bytes.len() || !continued.is_some_and(|line| line.ends_with(|c: char| c.is_ascii())) {
                return;
            }
            self.at += 1;
        }
    }

    fn skip_block_comment(&mut self) {
        let bytes = self.text.as_bytes();
        let from = (self.at + 3).min(bytes.len());
        let close = memchr::memchr_iter(b'/', &bytes[from..]).find(|found| bytes[from + found - 1] == b'*');
        self.at = close.map_or(bytes.len(), |found| from + found + 1);
    }

    fn word(&mut self) -> Class {
        let (bytes, start) = (self.text.as_bytes(), self.at);
        self.at += bytes[start..].iter().position(|&byte| !in_word(byte)).unwrap_or(bytes.len() - start);
        if !matches!(self.peek(0), b'"' | b'\'') {
            return Class::Word;
        }
        match &bytes[start..self.at] {
            b"L" | b"u" | b"U" | b"u8" => self.quoted(),
            b"R" | b"LR" | b"uR" | b"UR" | b"u8R" if self.peek(0) == b'"' => self.raw_string().unwrap_or(Class::Word),
            _ => Class::Word,
        }
    }

    fn number(&mut self) -> Class {
        loop {
            self.at += match (self.peek(0), self.peek(1)) {
                (b'e' | b'E' | b'p' | b'P', b'+' | b'-') => 2,
                (b'\'', next) if next.is_ascii_alphanumeric() => 2,
                (byte, _) if byte == b'.' || in_word(byte) => 1,
                _ => return Class::Number,
            };
        }
    }

    /// A quote that its line does not close, as in the prose of an `#error`, is a token by itself.
    fn quoted(&mut self) -> Class {
        let (bytes, quote) = (self.text.as_bytes(), self.peek(0));
        let mut at = self.at + 1;
        while let Some(found) = bytes.get(at..).and_then(|rest| memchr3(quote, b'\\', b'\n', rest)) {
            at += found;
            match bytes[at] {
                b'\\' => at += 2,
                b'\n' => break,
                _ => {
                    self.at = at + 1;
                    return if quote == b'"' { Class::String } else { Class::Char };
                }
            }
        }
        self.at += 1;
        Class::Punct
    }

    fn raw_string(&mut self) -> Option<Class> {
        let rest = &self.text.as_bytes()[self.at + 1..];
        let open = rest.iter().take(17).position(|&byte| byte == b'(')?;
        let closer = [b")", &rest[..open], b"\""].concat();
        self.at += 1 + memmem::find(rest, &closer)? + closer.len();
        Some(Class::String)
    }

    fn punct(&mut self, first: u8) -> Class {
        self.at += match (first, self.peek(1), self.peek(2)) {
            (b'.', b'.', b'.') | (b'<', b'<', b'=') | (b'>', b'>', b'=') | (b'<', b'=', b'>') | (b'-', b'>', b'*') => 3,
            (b'+' | b'-' | b'&' | b'|' | b'<' | b'>' | b':' | b'#', second, _) if second == first => 2,
            (b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^' | b'<' | b'>' | b'=' | b'!', b'=', _) => 2,
            (b'-', b'>', _) => 2,
            _ => 1,
        };
        Class::Punct
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Lexeme<'a>;

    #[inline]
    fn next(&mut self) -> Option<Lexeme<'a>> {
        self.token::<false>()
    }
}

/// The tokens of `text` with one space wherever it had any white space or comment.
pub(super) fn squeeze(text: &str) -> String {
    let mut squeezed = String::with_capacity(text.len());
    for token in Lexer::new(text) {
        if token.after_space && !squeezed.is_empty() {
            squeezed.push(' ');
        }
        squeezed.push_str(token.text);
    }
    squeezed
}
