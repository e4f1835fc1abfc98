//! The values of integer constant expressions: macros, enumerators and `const` variables.

use std::cell::RefCell;

use foldhash::HashMap;

use super::ir::{Entity, Traits};
use super::lex::Class;
use super::lower::standard_integer;
use super::preprocess::{self, Token};
use super::resolve::{Resolver, Scope, Want};
use super::unit::Source;
use super::workspace::{Item, Workspace};
use super::{keywords, parse};

/// An initializer that is longer is a table.
const MAX_INITIALIZER_BYTES: u32 = 400;

/// The system's headers are not read.
const LIMITS: &[(&str, &str)] = &[
    ("true", "1"),
    ("false", "0"),
    ("CHAR_BIT", "8"),
    ("UCHAR_MAX", "255"),
    ("UINT8_MAX", "255"),
    ("SHRT_MAX", "32767"),
    ("INT16_MAX", "32767"),
    ("USHRT_MAX", "65535"),
    ("UINT16_MAX", "65535"),
    ("INT_MAX", "2147483647"),
    ("INT32_MAX", "2147483647"),
    ("UINT_MAX", "4294967295"),
    ("UINT32_MAX", "4294967295"),
    ("INT64_MAX", "9223372036854775807"),
    ("UINT64_MAX", "18446744073709551615u"),
    ("SIZE_MAX", "18446744073709551615u"),
];

pub(super) struct Constants<'s, 'w> {
    workspace: &'w Workspace<'w>,
    source: &'s Source<'s>,
    /// One that is being worked out has no value yet, which ends a cycle.
    known: RefCell<HashMap<Item<'w>, Option<i128>>>,
}

/// The parts of `tokens` between the separators that are in no brackets.
pub(super) fn split<'t, 'a>(tokens: &'t [Token<'a>], separator: &str) -> Vec<&'t [Token<'a>]> {
    let (mut parts, mut start, mut at) = (Vec::new(), 0, 0);
    while let Some(token) = tokens.get(at) {
        if token.text == separator {
            parts.push(&tokens[start..at]);
            start = at + 1;
        }
        at = if matches!(token.text, "(" | "[" | "{") { parse::after_group(tokens, at) } else { at + 1 };
    }
    parts.push(&tokens[start..]);
    parts
}

/// What is between the bracket at `open` and the one that closes it.
pub(super) fn inside<'t, 'a>(tokens: &'t [Token<'a>], open: usize) -> &'t [Token<'a>] {
    tokens.get(open + 1..parse::after_group(tokens, open).saturating_sub(1)).unwrap_or_default()
}

impl<'s, 'w> Constants<'s, 'w> {
    pub fn new(workspace: &'w Workspace<'w>, source: &'s Source<'s>) -> Self {
        Self { workspace, source, known: RefCell::default() }
    }

    pub fn expand(&self, text: &str) -> Vec<Token<'s>> {
        preprocess::expand_text(self.source, self.source.arena.alloc_str(text), true, &|_| false)
    }

    /// A declaration as it is written.
    pub fn text_of(&self, item: Item) -> &'s str {
        self.source.script(item.span.file).slice(item.span.start, item.span.end)
    }

    /// `tokens` are expanded, and are written at `at`.
    pub fn evaluate(&self, tokens: &[Token<'s>], at: Item<'w>) -> Option<i128> {
        let (resolver, scope) = (Resolver::new(self.workspace, at.unit), Scope::of(at));
        let is_type = |token: &Token| {
            keywords::is_type_word(token.text)
                || standard_integer(token.text).is_some()
                || token.class == Class::Word && !resolver.find_name(token.text.into(), &scope, Want::Type).is_empty()
        };
        let (mut plain, mut next) = (Vec::new(), 0);
        while let Some(&token) = tokens.get(next) {
            let cast = if token.text == "(" { inside(tokens, next) } else { &[] };
            next += 1;
            if !cast.is_empty() && cast.iter().all(is_type) {
                next += cast.len() + 1;
            } else if token.class != Class::Word {
                plain.push(token);
            } else if let Some(limit) = LIMITS.iter().find(|limit| limit.0 == token.text) {
                plain.push(token.respelt(limit.1, Class::Number));
            } else {
                let value = self.value(resolver.find_name(token.text.into(), &scope, Want::Any).first()?.item)?;
                plain.extend((value < 0).then(|| token.respelt("-", Class::Punct)));
                plain
                    .push(token.respelt(self.source.arena.alloc_str(&value.unsigned_abs().to_string()), Class::Number));
            }
        }
        preprocess::evaluate(&plain)
    }

    /// Of an enumerator or a `const` variable.
    pub fn value(&self, item: Item<'w>) -> Option<i128> {
        if let Some(&known) = self.known.borrow().get(&item) {
            return known;
        }
        self.known.borrow_mut().insert(item, None);
        match item.entity {
            Entity::Enumerator => self.number_enumerators(item.parent()?),
            Entity::Variable { .. }
                if item.traits.has(Traits::CONST) && item.span.end - item.span.start < MAX_INITIALIZER_BYTES =>
            {
                let tokens = self.expand(self.text_of(item));
                let start = tokens.windows(2).position(|it| it[0].text == item.name.as_str() && it[1].text == "=")?;
                let value = self.evaluate(split(split(&tokens[start + 2..], ";")[0], ",")[0], item);
                self.known.borrow_mut().insert(item, value);
            }
            _ => {}
        }
        self.known.borrow()[&item]
    }

    fn number_enumerators(&self, of: Item<'w>) {
        self.known.borrow_mut().extend(of.children().map(|it| (it, None)));
        let written: Vec<_> = of.children().map(|it| self.text_of(it)).collect();
        // The enumerators that one macro lists all have its text.
        let mut distinct = written.clone();
        distinct.dedup_by(|a, b| std::ptr::eq(*a, *b));
        let tokens = self.expand(&distinct.join("\n,"));
        let parts = split(&tokens, ",");
        let parts: HashMap<_, _> = parts.iter().filter_map(|part| Some((part.first()?.text, &part[1..]))).collect();
        let mut next = Some(0);
        for enumerator in of.children() {
            let value = match parts.get(enumerator.name.as_str()) {
                Some([equals, value @ ..]) if equals.text == "=" => self.evaluate(value, of),
                _ => next,
            };
            self.known.borrow_mut().insert(enumerator, value);
            next = value.map(|value| value + 1);
        }
    }
}
