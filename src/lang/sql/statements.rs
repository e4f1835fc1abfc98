//! Cuts a script into statements, as its database's client would, and picks out the client's own commands.

use super::cursor::{key_at, key_before};
use super::head::{Head, Kind, starts_batch};
use super::lex::Lexer;
use super::token::{Class, Token};
use crate::base::words::listed;

/// The rest of a longer statement is passed over, which bounds the memory that a dump takes.
pub(super) const MAX_TOKENS: usize = 500_000;

/// Enough for `CREATE OR REPLACE ALGORITHM = ... DEFINER = ... SQL SECURITY ... VIEW`.
const MAX_HEAD_TOKENS: usize = 24;

/// Commands of clients that end with their line.
const LINE_COMMANDS: &str = "delimiter source use prompt rem remark spool whenever . :";

pub(super) enum Piece<'t> {
    Statement(Statement<'t>),
    /// A file that the client is told to run, and where that is said.
    Include(&'t str, usize),
    EndOfBatch,
}

pub(super) struct Statement<'t> {
    /// Never empty, and without the final semicolon.
    pub tokens: Vec<Token<'t>>,
    /// Where the code before it ends.
    pub gap_start: usize,
    /// After its semicolon, if it has one.
    pub end: usize,
    pub is_balanced: bool,
    pub is_cut: bool,
}

/// What ends the statement that is being read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Semicolon,
    /// A semicolon in no `BEGIN ... END`.
    OuterSemicolon,
    Batch,
}

pub(super) struct Statements<'t> {
    pub lexer: Lexer<'t>,
    /// A token that ended the last statement, and starts what follows.
    held: Option<Token<'t>>,
    last_end: usize,
}

/// Whether `BEGIN` before this word starts a block, and not a transaction.
pub(super) fn opens_block(next: &str) -> bool {
    !listed("; tran transaction work distributed deferred immediate exclusive isolation dialog , ) =", next)
}

fn included_by(command: &str) -> Option<&str> {
    let (word, argument) = match command.strip_prefix('@') {
        Some(path) => ("@", path.trim_start_matches('@')),
        None => command.split_once(char::is_whitespace)?,
    };
    let argument = argument.split(" --").next()?.trim().trim_end_matches(';').trim_matches(['\'', '"']);
    listed(r"\i \ir \include \include_relative \. source .read :r @", &word.to_ascii_lowercase()).then_some(argument)
}

impl<'t> Statements<'t> {
    pub fn new(lexer: Lexer<'t>) -> Self {
        Self { last_end: lexer.offset(), lexer, held: None }
    }

    fn is_command(&self, first: &Token) -> bool {
        let is_variable = || matches!(self.lexer.peek_key(), ":=" | "=");
        first.class == Class::Command
            || first.key.starts_with('#')
            || (listed(LINE_COMMANDS, first.key) || first.key.starts_with('@')) && !is_variable()
    }

    fn command(&mut self, first: &Token) -> Option<Piece<'t>> {
        if first.key == "use" {
            // It may end with its line, or be followed on it.
            self.lexer.next();
            return None;
        }
        let line = self.lexer.take_line(first.start);
        if first.key == "delimiter" {
            self.lexer.set_delimiter(line.split_whitespace().nth(1).unwrap_or_default());
        }
        if line.starts_with("\\copy") && line.to_ascii_lowercase().contains("from stdin") {
            self.lexer.skip_rows();
        }
        included_by(line).map(|path| Piece::Include(path, first.start))
    }

    fn head_from<R>(&self, first: Token<'t>, ask: impl FnOnce(Head) -> R) -> Option<R> {
        let ahead = self.lexer.clone().take(MAX_HEAD_TOKENS).take_while(|token| token.key != ";");
        Head::read(&[first].into_iter().chain(ahead).collect::<Vec<_>>()).map(ask)
    }

    /// T-SQL needs no semicolons, and in a block a definition may follow `THEN` or `BEGIN`.
    fn starts_another(&self, tokens: &[Token], token: Token<'t>, ending: Ending) -> bool {
        let is_verb = matches!(token.key, "create" | "alter" | "drop");
        if !is_verb {
            return matches!(token.key, "insert" | "exec" | "print" | "declare")
                && self.lexer.starts_line(token.start)
                && Head::read(&tokens[..tokens.len().min(MAX_HEAD_TOKENS)]).is_some_and(|it| !it.kind.has_body());
        }
        if listed("show grant revoke deny or for after on , .", key_before(tokens, tokens.len())) {
            return false;
        }
        let starts = |head: Head| match ending {
            Ending::Semicolon if tokens[0].key == "alter" && head.verb != "create" => {
                head.kind != Kind::Index && !matches!(key_at(tokens, 1), "extension" | "publication")
            }
            Ending::Semicolon => true,
            // T-SQL and PL/SQL let no routine define another.
            Ending::Batch => !self.lexer.has_delimiter() && head.verb == "create" && head.kind.has_body(),
            Ending::OuterSemicolon => false,
        };
        self.head_from(token, starts).unwrap_or(false)
    }

    fn first_ending(&self, first: Token<'t>) -> Ending {
        let is_package = |token: Token| matches!(token.key, "package" | "body");
        match first.key {
            "create" | "alter" if self.head_from(first, |head| head.kind.has_body()) == Some(true) => {
                if self.lexer.has_delimiter() && first.key == "create" { Ending::Batch } else { Ending::OuterSemicolon }
            }
            "create"
                if self.lexer.clone().take(4).find(|it| !listed("or replace type", it.key)).is_some_and(is_package) =>
            {
                Ending::Batch
            }
            _ => Ending::Semicolon,
        }
    }

    fn statement(&mut self, first: Token<'t>) -> Statement<'t> {
        let mut ending = self.first_ending(first);
        let (mut tokens, mut end, mut is_cut) = (vec![first], first.end(), false);
        let (mut parentheses, mut blocks) = (i32::from(first.key == "("), 0_i32);
        let mut is_in_head = ending == Ending::OuterSemicolon;
        while let Some(token) = self.lexer.next() {
            let count = tokens.len();
            if is_in_head && parentheses == 0 && matches!(tokens[count - 1].key, "as" | "is") && !is_cut {
                let around = [&tokens[count.saturating_sub(3)..], &[token]].concat();
                ending = if starts_batch(&around, around.len() - 2) { Ending::Batch } else { ending };
            }
            let is_outermost = parentheses == 0 && token.class == Class::Word;
            if matches!(token.class, Class::Break | Class::Command)
                || is_outermost && self.starts_another(&tokens, token, ending)
            {
                self.held = Some(token);
                break;
            }
            end = token.end();
            match token.key {
                "(" => parentheses += 1,
                ")" => parentheses -= 1,
                // A rule may have several statements in parentheses.
                ";" if parentheses > 0 && tokens.iter().take(4).any(|it| it.key == "rule") => {}
                ";" if ending == Ending::Semicolon || ending == Ending::OuterSemicolon && blocks <= 0 => break,
                _ if ending == Ending::Semicolon || tokens[count - 1].key == "." => {}
                "begin" if opens_block(self.lexer.peek_key()) => (blocks, is_in_head) = (blocks + 1, false),
                "case" if tokens[count - 1].key != "end" => blocks += 1,
                "end" if ending == Ending::Batch => blocks -= 1,
                "end" if !listed("if loop while repeat for", self.lexer.peek_key()) => blocks -= 1,
                "select" | "return" | "do" | "each" if parentheses == 0 => is_in_head = false,
                _ => {}
            }
            is_cut = count == MAX_TOKENS;
            if !is_cut {
                tokens.push(token);
            }
        }
        if first.key == "copy" && tokens.windows(2).any(|pair| (pair[0].key, pair[1].key) == ("from", "stdin")) {
            self.lexer.skip_rows();
        }
        let gap_start = std::mem::replace(&mut self.last_end, end);
        Statement { tokens, gap_start, end, is_balanced: parentheses == 0 && blocks <= 0, is_cut }
    }
}

impl<'t> Iterator for Statements<'t> {
    type Item = Piece<'t>;

    fn next(&mut self) -> Option<Piece<'t>> {
        loop {
            let first = self.held.take().or_else(|| self.lexer.next())?;
            let piece = match first {
                Token { class: Class::Break, .. } => Some(Piece::EndOfBatch),
                Token { key: ";", .. } => None,
                _ if self.is_command(&first) => self.command(&first),
                _ => return Some(Piece::Statement(self.statement(first))),
            };
            self.last_end = self.lexer.offset();
            if piece.is_some() {
                return piece;
            }
        }
    }
}
