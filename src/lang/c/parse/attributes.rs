//! The attributes that make calls: `cleanup` and `alias`.

use super::super::{lex::Class, preprocess::Token};
use super::{noise::UNNAMED, text_at};

/// Adds a call of each variable's `cleanup` function at the end of the variable's block.
pub(super) fn with_cleanups<'a>(tokens: &[Token<'a>]) -> Option<Vec<Token<'a>>> {
    let names_cleanup = |at: usize| {
        matches!(tokens[at].text, "cleanup" | "__cleanup__")
            && text_at(tokens, at + 1) == "("
            && text_at(tokens, at + 3) == ")"
            && is_in_attribute(&tokens[..at])
    };
    (0..tokens.len()).find(|&at| names_cleanup(at))?;
    // For each open brace, the functions to call at its end. A block that has a value must end with that.
    let (mut blocks, mut out) = (Vec::<Option<Vec<Token>>>::new(), Vec::new());
    for (at, &token) in tokens.iter().enumerate() {
        match token.text {
            "{" => blocks.push((text_at(tokens, at.wrapping_sub(1)) != "(").then(Vec::new)),
            "}" => {
                for name in blocks.pop().flatten().into_iter().flatten().rev() {
                    let punct = |text| name.respelt(text, Class::Punct);
                    out.extend([name, punct("("), name.respelt(UNNAMED, Class::Word), punct(")"), punct(";")]);
                }
            }
            _ if names_cleanup(at) => {
                if let Some(calls) = blocks.iter_mut().flatten().next_back() {
                    calls.push(tokens[at + 2]);
                }
            }
            _ => {}
        }
        out.push(token);
    }
    Some(out)
}

/// The function that a declaration's `alias` attribute names.
pub(crate) fn alias_target<'a>(tokens: &[Token<'a>]) -> Option<&'a str> {
    let head = tokens.iter().take_while(|it| !matches!(it.text, "{" | "=")).count();
    let at =
        (0..head).find(|&at| matches!(tokens[at].text, "alias" | "__alias__") && is_in_attribute(&tokens[..at]))?;
    // A macro may make the name of several strings, some of them empty.
    let strings = tokens.get(at + 2..)?.iter().take_while(|it| it.class == Class::String);
    strings.map(|it| it.text.trim_matches('"')).find(|name| !name.is_empty())
}

/// Whether what comes after these tokens is in an attribute's list.
fn is_in_attribute(before: &[Token]) -> bool {
    let mut depth = 0;
    for (at, token) in before.iter().enumerate().rev().take(64) {
        match token.text {
            ")" => depth += 1,
            "(" if depth > 0 => depth -= 1,
            "(" => return text_at(before, at.wrapping_sub(2)).starts_with("__attribute"),
            "[" => return text_at(before, at.wrapping_sub(1)) == "[",
            ";" | "{" | "}" | "]" => return false,
            _ => {}
        }
    }
    false
}
