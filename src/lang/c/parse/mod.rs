//! Preprocessed tokens to syntax trees, one top-level declaration at a time, so that an error stays where it is.

mod attributes;
mod bodies;
mod chunks;
mod heads;
mod kinds;
mod noise;
mod pieces;
mod respell;
mod syntax;
mod thin;

pub(super) use attributes::alias_target;
pub(super) use chunks::chunks;
pub(super) use kinds::{Field, Kind};
pub(super) use noise::{FILLER, TYPEOF, UNNAMED, is_annotation};
pub(super) use syntax::{Node, Syntax};

use bumpalo::Bump;

use super::preprocess::Token;

/// Deeper brackets are refused, since lowering and resolving recurse.
pub(super) const MAX_NESTING: usize = 512;

/// How much of a C function's body to parse.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    Whole,
    /// What can call or store.
    Calls,
}

/// Parses one chunk, or says which limit it passes. `class` is the class that the tokens are members of, if any.
pub(super) fn parse<'a>(
    tokens: &[Token<'a>],
    cpp: bool,
    class: Option<&'a str>,
    extent: Extent,
    arena: &'a Bump,
) -> Result<Syntax<'a>, String> {
    let mut depth = 0usize;
    for token in tokens {
        match token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_NESTING {
            return Err(format!("nested deeper than the limit of {MAX_NESTING} brackets"));
        }
    }
    let with_cleanups = if extent == Extent::Calls { attributes::with_cleanups(tokens) } else { None };
    let tokens = with_cleanups.as_deref().unwrap_or(tokens);
    let tokens = heads::tidy(&noise::remove(tokens, cpp), cpp, class, arena);
    if extent == Extent::Calls
        && !cpp
        && let Some(thinned) = pieces::parse(thin::thin(&tokens))
    {
        return Ok(thinned.cut_from(tokens));
    }
    let first = Syntax::parse(tokens, cpp)?;
    if first.errors == 0 {
        return Ok(first);
    }
    let repaired = noise::end_macro_statements(&first.tokens).and_then(|tokens| Syntax::parse(tokens, cpp).ok());
    Ok(repaired.filter(|second| second.errors < first.errors).unwrap_or(first))
}

/// The index after the bracket that closes the one at `open`, or the length if none does.
pub(super) fn after_group(tokens: &[Token], open: usize) -> usize {
    let mut depth = 0;
    for (at, token) in tokens.iter().enumerate().skip(open) {
        match token.text.as_bytes() {
            b"(" | b"[" | b"{" => depth += 1,
            b")" | b"]" | b"}" => depth -= 1,
            _ => {}
        }
        if depth <= 0 {
            return at + 1;
        }
    }
    tokens.len()
}

/// The first `{` that is in no other brackets.
pub(super) fn body_start(tokens: &[Token]) -> Option<usize> {
    let mut at = 0;
    while tokens.get(at)?.text != "{" {
        at = if matches!(tokens[at].text, "(" | "[") { after_group(tokens, at) } else { at + 1 };
    }
    Some(at)
}

pub(super) fn is_constexpr(token: &Token) -> bool {
    matches!(token.text, "constexpr" | "consteval")
}

/// The index after the `>` that closes the `<` at `open`, if they look like template brackets.
fn after_angles(tokens: &[Token], open: usize) -> Option<usize> {
    let (mut depth, mut at) = (0, open);
    loop {
        match tokens.get(at)?.text {
            "<" if at == open || tokens[at - 1].class == super::lex::Class::Word => depth += 1,
            ">" => depth -= 1,
            ">>" => depth -= 2,
            "(" | "[" | "{" => at = after_group(tokens, at) - 1,
            ";" | ")" | "}" | "]" => return None,
            _ => {}
        }
        at += 1;
        if depth <= 0 {
            return Some(at);
        }
    }
}

fn text_at<'a>(tokens: &[Token<'a>], at: usize) -> &'a str {
    tokens.get(at).map_or("", |token| token.text)
}

/// Spelt as macros are: in capitals, or with two leading underscores.
pub(super) fn looks_like_macro(word: &str) -> bool {
    word.starts_with("__") || word.len() > 1 && !word.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// The tokens as code, with spaces where a reader expects them.
pub(super) fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    let mut before: Option<&Token> = None;
    for token in tokens {
        let is_word = |token: &Token| token.class != super::lex::Class::Punct;
        if before.is_some_and(|before| {
            before.text == "," || is_word(token) && (is_word(before) || matches!(before.text, "*" | "&" | ">"))
        }) {
            text.push(' ');
        }
        text.push_str(token.text);
        before = Some(token);
    }
    text
}
