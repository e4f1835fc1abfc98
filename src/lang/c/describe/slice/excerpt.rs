//! Some tokens as they are written, without comments or skipped arms, and the macros and names that they use.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;

use super::expansion::{Expansion, Use};
use crate::base::model::Definition;
use crate::base::source::{self, FileId};
use crate::lang::c::ir::{Name, Path, Segment, Span};
use crate::lang::c::keywords;
use crate::lang::c::lex::{self, Class, Lexer};
use crate::lang::c::parse::after_group;
use crate::lang::c::preprocess::Token;
use crate::lang::c::resolve::Want;

/// The first rows of a table say as much about the code that reads it as all of them.
const MAX_DECLARATION_BYTES: usize = 1000;

/// Macros and included statements are code, which must be read to its end.
const MAX_QUOTE_BYTES: usize = 6000;

pub(super) const CUT_NOTE: &str = "/* The rest is too long to show. */";

/// A macro, or the text of a file that is included within a declaration.
pub(super) struct Quote {
    pub definition: Definition,
    /// Absent for a macro that no file defines.
    pub place: Option<(FileId, Range<u32>)>,
    /// Of its whole text.
    pub hash: blake3::Hash,
    pub is_cut: bool,
}

impl Quote {
    pub fn new(mut definition: Definition, place: Option<(FileId, Range<u32>)>) -> Self {
        let (hash, is_cut) = (super::hash_entry(&definition.text), definition.text.len() > MAX_QUOTE_BYTES);
        if is_cut {
            definition.text = format!("{} {CUT_NOTE}", beginning(&definition.text, MAX_QUOTE_BYTES)).into();
        }
        Self { definition, place, hash, is_cut }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Rank {
    Written,
    /// Used only by another macro.
    Behind,
    Unshown,
}

#[derive(Clone)]
pub(super) struct Cited {
    pub quote: Arc<Quote>,
    pub rank: Rank,
}

/// A name, with the qualifiers before it.
pub(super) struct Mention {
    pub path: Path,
    pub want: Want,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Plain,
    Called,
    /// In `sizeof` or `offsetof`.
    Measured,
    /// A type of which only a pointer or a member is named.
    Indirect,
}

impl Mention {
    pub fn is_bare(&self) -> bool {
        self.path.segments.len() == 1 && !self.path.rooted
    }
}

#[derive(Default)]
pub(super) struct Excerpt {
    pub text: String,
    pub quotes: Vec<Cited>,
    pub mentions: Vec<Mention>,
    /// Each name after `.` or `->`, as often as it is written.
    pub members: Vec<Name>,
    /// What is shown of it, if it is too long.
    pub beginning: Option<Box<Excerpt>>,
}

impl Excerpt {
    pub fn new(expansion: &Expansion, tokens: &[Token]) -> Self {
        let mut whole = Self::uncut(expansion, tokens);
        let mut bytes = 0;
        let fits = |token: &&Token| {
            bytes += token.text.len() + usize::from(token.after_space);
            bytes <= MAX_DECLARATION_BYTES
        };
        let count = tokens.iter().take_while(fits).count();
        if count < tokens.len() || whole.text.len() > 2 * MAX_DECLARATION_BYTES {
            let row_end = tokens[..count].iter().rposition(|token| token.text == ",").map_or(count, |comma| comma + 1);
            let mut shown = Self::uncut(expansion, &tokens[..row_end]);
            shown.text.truncate(beginning(&shown.text, 2 * MAX_DECLARATION_BYTES).len());
            if shown.text != whole.text {
                shown.text = format!("{} {CUT_NOTE}", shown.text);
            }
            whole.beginning = Some(shown.into());
        }
        whole
    }

    /// Its text is shown as it stands, so the macros in it that expand to nothing are cited too.
    pub fn of_function(expansion: &Expansion, tokens: &[Token], span: Span) -> Self {
        let mut excerpt = Self::uncut(expansion, tokens);
        let giving: HashSet<_> = tokens.iter().filter_map(|token| expansion.use_of(token)).map(|it| it.start).collect();
        for empty in expansion.uses_in(span).filter(|it| !giving.contains(&it.start)) {
            excerpt.quotes.extend_from_slice(&expansion.macros_of(empty));
        }
        excerpt
    }

    fn uncut(expansion: &Expansion, tokens: &[Token]) -> Self {
        let mut excerpt = Self::default();
        let Some(home) = tokens.first().map(|first| first.file) else { return excerpt };
        let mut included: Vec<(FileId, Text)> = Vec::new();
        let (mut own, mut rest) = (Text::default(), tokens);
        while let Some(first) = rest.first() {
            let copies = expansion.uses_at(first.file, first.offset);
            let is_in = |used: &Use, it: &Token| it.file == used.file && (used.start..used.end).contains(&it.offset);
            let count = copies.first().map_or(1, |used| rest.iter().take_while(|it| is_in(used, it)).count());
            for used in Expansion::copies_giving(copies, &rest[..count]) {
                excerpt.quotes.extend_from_slice(&expansion.macros_of(used));
            }
            if first.file == home {
                own.push(expansion, first, copies.first());
            } else {
                own.push_include(expansion, home);
                let at = included.iter().position(|it| it.0 == first.file).unwrap_or_else(|| {
                    included.push((first.file, Text::default()));
                    included.len() - 1
                });
                included[at].1.push(expansion, first, copies.first());
            }
            rest = &rest[count..];
        }
        for (file, Text { text, .. }) in included {
            let path = expansion.source.files.tree.path(file);
            let (name, text) = (source::name_of(path).into(), format!("/* Included: */ {text}").into());
            let definition = Definition { kind: "include".into(), name, file: path.into(), line: 1, text };
            excerpt
                .quotes
                .push(Cited { quote: Quote::new(definition, Some((file, 0..0))).into(), rank: Rank::Written });
        }
        let mut seen = HashSet::default();
        excerpt.quotes.retain(|it| seen.insert((Arc::as_ptr(&it.quote), it.rank)));
        excerpt.text = own.text;
        excerpt.find_names(tokens);
        excerpt
    }

    fn find_names(&mut self, tokens: &[Token]) {
        let text = |at: usize| tokens.get(at).map_or("", |token| token.text);
        let is_name = |token: &Token| token.class == Class::Word && !keywords::is_keyword(token.text);
        let (mut path, mut rooted, mut want) = (Vec::<Name>::new(), false, Want::Any);
        let (mut measured_to, mut seen) = (0, HashSet::default());
        for (at, token) in tokens.iter().enumerate() {
            if matches!(token.text, "sizeof" | "alignof" | "_Alignof" | "__alignof__") && at >= measured_to {
                measured_to = if text(at + 1) == "(" { after_group(tokens, at + 1) } else { at + 2 };
            }
            if !is_name(token) {
                continue;
            }
            let before = text(at.wrapping_sub(1));
            if before != "::" || !tokens.get(at.wrapping_sub(2)).is_some_and(is_name) {
                path.clear();
                (rooted, want) = (before == "::", if keywords::is_tag_word(before) { Want::Tag } else { Want::Any });
            }
            path.push(token.text.into());
            // Template arguments are not followed here, so what comes after them is a member of some class.
            if matches!(before, "." | "->") || before == "::" && matches!(text(at.wrapping_sub(2)), ">" | ">>") {
                self.members.push(token.text.into());
                continue;
            }
            let role = match [1, 2, 3, 4, 5].map(|ahead| text(at + ahead)) {
                ["*", ")", "0", ")", "->"] => Role::Measured,
                ["*", ")" | ">" | ">>" | "," | "*", ..] | ["::" | "." | "->", ..] => Role::Indirect,
                _ if at < measured_to => Role::Measured,
                ["(", ..] => Role::Called,
                _ => Role::Plain,
            };
            let want = if text(at + 1) == "::" { Want::Type } else { want };
            if path[0] != "std" && seen.insert((path.clone(), rooted, want as u8, role)) {
                let segments = path.iter().map(|&name| Segment { name, args: None }).collect();
                self.mentions.push(Mention { path: Path { rooted, segments }, want, role });
            }
        }
    }
}

/// The text of one file's tokens so far.
#[derive(Default)]
struct Text {
    text: String,
    /// Where the last of them ends in the file.
    end: u32,
    is_at_include: bool,
}

impl Text {
    /// Adds a token as it is written, or the use of a macro that it comes from.
    fn push(&mut self, expansion: &Expansion, token: &Token, used: Option<&Use>) {
        let script = expansion.source.script(token.file);
        let start = used.map_or(token.offset, |it| it.start);
        let is_tight = self.text.ends_with(['(', '\n']) || used.is_none() && matches!(token.text, ")" | "," | ";");
        if !self.text.is_empty() && start != self.end && !is_tight {
            self.text.push(' ');
        }
        if let Some(used) = used {
            self.text += &lex::squeeze(script.slice(start, used.end));
            self.end = used.end;
        } else if let Some(written) = Lexer::within(&script.text, start, script.text.len() as u32).next() {
            // Not the token's own text, which for `__LINE__` is a number.
            self.text += written.text;
            self.end = written.end();
        }
        self.is_at_include = false;
    }

    /// Adds the `#include` that comes next in `file`.
    fn push_include(&mut self, expansion: &Expansion, file: FileId) {
        if std::mem::replace(&mut self.is_at_include, true) {
            return;
        }
        let (source, script) = (expansion.source, expansion.source.script(file));
        let Some(next) = source.output.includes.iter().find(|it| it.file == file && it.offset >= self.end) else {
            return;
        };
        let directives = &script.directives[script.directives.partition_point(|it| it.start < next.offset)..];
        if let Some(directive) = directives.first() {
            self.text += &format!("\n{}\n", lex::squeeze(script.slice(directive.start, directive.end)));
        }
    }
}

/// As many of its tokens as fit in `bytes`.
pub(super) fn beginning(text: &str, bytes: usize) -> &str {
    if text.len() <= bytes {
        return text;
    }
    let ends = Lexer::new(text).map(|token| token.end() as usize);
    &text[..ends.take_while(|&end| end <= bytes).last().unwrap_or(0)]
}
