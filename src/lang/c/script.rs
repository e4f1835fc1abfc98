//! A file's text with its directives parsed once, so that the preprocessor can run them without lexing.

use std::sync::OnceLock;

use super::includes::Candidates;
use super::lex::{Class, Lexer, in_word};
use crate::base::shrink;
use crate::base::source::Lines;

/// A macro's name, hashed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct MacroKey(u64);

impl MacroKey {
    pub fn of(name: &str) -> Self {
        Self(xxhash_rust::xxh3::xxh3_64(name.as_bytes()))
    }

    pub fn bits(self) -> u64 {
        self.0
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Test {
    Expression,
    Defined,
    Undefined,
    /// An `#else`.
    Always,
}

pub(super) enum Action {
    Define(OnceLock<Box<Macro>>),
    Undef,
    Include {
        next: bool,
        candidates: OnceLock<Box<Candidates>>,
    },
    /// An `#if`, `#elif` or `#else`, with the index of the directive that ends its arm.
    Arm {
        opens: bool,
        test: Test,
        next: u32,
    },
    Endif,
    Error,
    Once,
    PushMacro,
    PopMacro,
    Ignored,
}

pub(super) struct Directive {
    pub action: Action,
    /// The first word after the directive's name.
    pub key: MacroKey,
    /// The offset of `#`.
    pub start: u32,
    /// Where the text after the directive's name starts.
    pub rest: u32,
    pub end: u32,
}

pub(super) struct Macro {
    /// How many parameters it has, unless it is object-like.
    pub params: Option<u16>,
    pub variadic: bool,
    pub body: Box<[Piece]>,
}

#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub start: u32,
    pub end: u32,
    pub class: Class,
    pub after_space: bool,
    pub param: Option<u16>,
}

pub(super) struct Script {
    pub text: String,
    pub directives: Vec<Directive>,
    /// The macro of an `#ifndef` around the whole file.
    pub guard: Option<MacroKey>,
    /// Has a guard or `#pragma once`.
    pub read_once: bool,
    lines: OnceLock<Lines>,
}

impl Script {
    pub fn new(mut text: String) -> Self {
        rejoin_spliced_words(&mut text);
        let mut directives = Vec::new();
        let mut lexer = Lexer::new(&text);
        let mut code = None;
        while let Some(token) = lexer.next() {
            if token.opens_directive() {
                directives.push(directive(token.offset, &mut lexer));
            } else {
                code = Some((code.map_or(token.offset, |(first, _)| first), token.offset));
            }
        }
        link_arms(&mut directives);
        shrink(&mut directives);
        let guard = guard(&text, &directives, code);
        let read_once = guard.is_some() || directives.iter().any(|directive| matches!(directive.action, Action::Once));
        Self { text, directives, guard, read_once, lines: OnceLock::new() }
    }

    pub fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| Lines::new(&self.text))
    }

    pub fn slice(&self, start: u32, end: u32) -> &str {
        self.text.get(start as usize..end as usize).unwrap_or_default()
    }

    /// The tokens after a directive's name.
    pub fn operands(&self, directive: &Directive) -> Lexer<'_> {
        Lexer::within(&self.text, directive.rest, directive.end)
    }

    pub fn first_operand(&self, directive: &Directive) -> &str {
        self.operands(directive).next().map_or("", |token| token.text)
    }

    /// Most macros are never used, so a body is lexed on first use.
    pub fn parse_macro(&self, directive: &Directive) -> Macro {
        let mut tokens = self.operands(directive).skip(1).peekable();
        let (mut names, mut variadic) = (Vec::new(), false);
        let function_like = tokens.next_if(|token| token.text == "(" && !token.after_space).is_some();
        let mut after_name = false;
        for token in tokens.by_ref().take(if function_like { usize::MAX } else { 0 }) {
            match token.text {
                ")" => break,
                "..." => {
                    variadic = true;
                    names.extend((!after_name).then_some("__VA_ARGS__"));
                }
                name if token.class == Class::Word => names.push(name),
                _ => {}
            }
            after_name = token.class == Class::Word;
        }
        let body = tokens.map(|token| {
            let param = names.iter().position(|name| *name == token.text).map(|at| at as u16);
            Piece { start: token.offset, end: token.end(), class: token.class, after_space: token.after_space, param }
        });
        Macro { body: body.collect(), params: function_like.then_some(names.len() as u16), variadic }
    }
}

/// Moves a line splice from inside a word to its end, which keeps every other offset and lets tokens borrow the text.
fn rejoin_spliced_words(text: &mut String) {
    let bytes = text.as_bytes();
    let inside_word = |&at: &usize| {
        at > 0 && bytes[at - 1].is_ascii() && in_word(bytes[at - 1]) && bytes.get(at + 2).copied().is_some_and(in_word)
    };
    let splices: Vec<_> = memchr::memmem::find_iter(bytes, b"\\\n").filter(inside_word).collect();
    for at in splices.into_iter().rev() {
        let length = text.as_bytes()[at + 2..].iter().take_while(|&&byte| in_word(byte)).count();
        let moved = format!("{}\\\n", &text[at + 2..at + 2 + length]);
        text.replace_range(at..at + 2 + length, &moved);
    }
}

fn directive(start: u32, lexer: &mut Lexer) -> Directive {
    let name = lexer.next_in_line().map_or("", |token| token.text);
    let rest = lexer.offset();
    let mut first = lexer.next_in_line().map_or("", |token| token.text);
    let arm = |opens, test| Action::Arm { opens, test, next: 0 };
    let action = match name {
        "define" => Action::Define(OnceLock::new()),
        "undef" => Action::Undef,
        "include" | "import" | "include_next" => {
            Action::Include { next: name == "include_next", candidates: OnceLock::new() }
        }
        "if" | "elif" => arm(name == "if", Test::Expression),
        "ifdef" | "elifdef" => arm(name == "ifdef", Test::Defined),
        "ifndef" | "elifndef" => arm(name == "ifndef", Test::Undefined),
        "else" => arm(false, Test::Always),
        "endif" => Action::Endif,
        "error" => Action::Error,
        "pragma" if first == "once" => Action::Once,
        "pragma" if matches!(first, "push_macro" | "pop_macro") => {
            let action = if first == "push_macro" { Action::PushMacro } else { Action::PopMacro };
            first =
                lexer.next_in_line().and_then(|_| lexer.next_in_line()).map_or("", |name| name.text.trim_matches('"'));
            action
        }
        _ => Action::Ignored,
    };
    lexer.skip_line();
    Directive { action, key: MacroKey::of(first), start, rest, end: lexer.offset() }
}

/// Points each arm at its end. A stray `#else` or `#endif` is ignored, and an open arm runs to the end of the file.
fn link_arms(directives: &mut [Directive]) {
    let count = directives.len();
    let mut open: Vec<usize> = Vec::new();
    let close = |directives: &mut [Directive], arm: usize, end: usize| {
        if let Action::Arm { next, .. } = &mut directives[arm].action {
            *next = end as u32;
        }
    };
    for at in 0..count {
        match directives[at].action {
            Action::Arm { opens: true, .. } => open.push(at),
            Action::Arm { .. } | Action::Endif => match open.pop() {
                Some(arm) => {
                    close(directives, arm, at);
                    open.extend(matches!(directives[at].action, Action::Arm { .. }).then_some(at));
                }
                None => directives[at].action = Action::Ignored,
            },
            _ => {}
        }
    }
    open.into_iter().for_each(|arm| close(directives, arm, count));
}

/// `code` is the offsets of the first and last token outside directives.
fn guard(text: &str, directives: &[Directive], code: Option<(u32, u32)>) -> Option<MacroKey> {
    let (at, opener) =
        directives.iter().enumerate().find(|(_, it)| !matches!(it.action, Action::Ignored | Action::Once))?;
    let Action::Arm { test, next, .. } = opener.action else { return None };
    let operands: Vec<_> = Lexer::within(text, opener.rest, opener.end).map(|token| token.text).collect();
    let key = match (test, &operands[..]) {
        (Test::Undefined, [name, ..])
        | (Test::Expression, ["!", "defined", name] | ["!", "defined", "(", name, ")"]) => MacroKey::of(name),
        _ => return None,
    };
    let (closer, after) = directives.get(next as usize..)?.split_first()?;
    let whole = matches!(closer.action, Action::Endif)
        && after.iter().all(|directive| matches!(directive.action, Action::Ignored))
        && code.is_none_or(|(first, last)| opener.start < first && last < closer.start);
    let defines = |directive: &Directive| directive.key == key && matches!(directive.action, Action::Define(_));
    (whole && directives[at..].iter().any(defines)).then_some(key)
}
