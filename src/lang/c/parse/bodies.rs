//! Statements that the grammar misreads in a C++ function's body, mostly as declarations or for them.

use ustr::Ustr;

use super::super::{keywords, lex::Class, preprocess::Token};
use super::noise::{FILLER, is_name};
use super::respell::MAX_LOOKAHEAD;
use super::{after_angles, after_group, spell, text_at};

/// Appends a function's body, with a filler in each `Type name(arguments);`.
pub(super) fn append<'a>(body: &[Token<'a>], out: &mut Vec<Token<'a>>) {
    // Where the next token to copy is, and the next declarator of `Type a(x), b(y);`.
    let (mut resumed, mut listed) = (0, 0);
    for (at, &token) in body.iter().enumerate() {
        if at < resumed {
            continue;
        }
        if let Some(end) = respelt(body, at, out) {
            resumed = end;
            continue;
        }
        out.push(token);
        let (Some([kind, name]), "(") = (at.checked_sub(2).map(|from| [body[from], body[from + 1]]), token.text) else {
            continue;
        };
        let ends_type = is_name(kind)
            || at - 1 == listed
            || matches!(kind.text, ">" | ">>" | "}" | "auto" | "&" | "&&" | "*" | "const")
            || keywords::is_type_word(kind.text) && kind.text != "void";
        if !is_name(name) || !ends_type {
            continue;
        }
        let end = after_group(body, at);
        let arguments = body.get(at + 1..end - 1).unwrap_or_default();
        let declares = arguments.first().is_none_or(|first| {
            keywords::is_specifier(first.text) || keywords::is_type_word(first.text) && text_at(arguments, 1) != "("
        }) || arguments.len() > 1 && is_name(arguments[0]) && is_name(arguments[1]);
        if !declares && initializes_pointer(body, at) {
            out.insert(out.len() - 1, token.respelt("=", Class::Punct));
        } else if !declares && kind.text != "&&" && matches!(text_at(body, end), ";" | ",") {
            out.extend([token.respelt(FILLER, Class::Number), token.respelt(",", Class::Punct)]);
            if text_at(body, end) == "," && end >= listed {
                listed = end + 1;
            }
        }
    }
}

/// If the construct at `at` needs other tokens, adds those to `out` and gives the index after it.
fn respelt<'a>(body: &[Token<'a>], at: usize, out: &mut Vec<Token<'a>>) -> Option<usize> {
    let (token, before) = (body[at], |back: usize| text_at(body, at.wrapping_sub(back)));
    let punct = |text| token.respelt(text, Class::Punct);
    match token.text {
        "operator" => {
            let end = after_called_operator(body, at)?;
            out.push(token.respelt(Ustr::from(&spell(&body[at..end])).as_str(), Class::Word));
            return Some(end);
        }
        // `size() = 0;` would be a pure virtual.
        _ if token.class == Class::Number && [before(2), before(1), text_at(body, at + 1)] == [")", "=", ";"] => {
            let statement = body[..at].iter().rev().take(64).take_while(|it| !matches!(it.text, ";" | "{" | "}"));
            if statement.into_iter().any(|it| it.text == "virtual") {
                return None;
            }
            out.extend([punct("("), token, punct(")")]);
        }
        // A local class's `void f() {};` would be a field with an initializer.
        "{" if [text_at(body, at + 1), text_at(body, at + 2)] == ["}", ";"] && ends_in_head(&body[..at]) => {
            out.extend([token, punct(";")]);
        }
        // `ready && run(a);` would be a prototype.
        "&&" if text_at(body, at + 2) == "("
            && is_name(body[at + 1])
            && ends_in_name(&body[..at])
            && text_at(body, after_group(body, at + 2)) == ";"
            && !initializes_pointer(body, at + 2) =>
        {
            out.extend([token, punct("!")]);
        }
        // `(a = b, c)` would be a fold.
        "(" if is_assigning_sequence(body, at) => out.extend([token, token.respelt(FILLER, Class::Number), punct(",")]),
        _ => return None,
    }
    Some(at + 1)
}

/// Where the arguments start, if the `operator` at `at` is called by name.
fn after_called_operator(body: &[Token], at: usize) -> Option<usize> {
    let start = at + if text_at(body, at + 1) == "(" { 3 } else { 2 };
    let open = (start..body.len().min(start + 8)).find(|&open| matches!(body[open].text, "(" | ";" | ")" | ","))?;
    if text_at(body, at + 1) == "(" && text_at(body, start) == "<" {
        return Some(start);
    }
    let is_conversion =
        body[at + 1].class == Class::Word && !matches!(body[at + 1].text, "new" | "delete" | "co_await");
    let is_member = matches!(text_at(body, at.wrapping_sub(1)), "." | "->");
    // A local class's definition is read as well under one word, unless it is a conversion's, which has no type.
    let is_defined = matches!(text_at(body, after_group(body, open)), "{" | "const" | "noexcept");
    (body[open].text == "(" && (is_member || !is_conversion || !is_defined)).then_some(open)
}

/// Whether the tokens end in a function's name, parameters and qualifiers.
fn ends_in_head(tokens: &[Token]) -> bool {
    let is_qualifier = |it: &&Token| matches!(it.text, "const" | "noexcept" | "override" | "final");
    let mut depth = 0;
    let mut before = tokens.iter().rev().take(256).skip_while(is_qualifier).skip_while(|it| {
        depth += i32::from(it.text == ")") - i32::from(it.text == "(");
        depth > 0
    });
    before.next().is_some_and(|it| it.text == "(") && before.next().is_some_and(|it| is_name(*it))
}

/// Whether the parentheses at `open` only group, and hold an assignment and then a comma.
fn is_assigning_sequence(body: &[Token], open: usize) -> bool {
    let Some(before) = body.get(open.wrapping_sub(1)) else { return false };
    let groups = match before.text {
        "return" => true,
        ")" => text_at(body, open.wrapping_sub(2)) == "void",
        ">" | ">>" | "]" => false,
        _ => before.class == Class::Punct,
    };
    let (near, mut at, mut assigns) = (&body[..body.len().min(open + 256)], open + 1, false);
    while let Some(token) = near.get(at).filter(|_| groups) {
        match token.text {
            "(" | "[" | "{" => at = after_group(near, at) - 1,
            "," => return assigns,
            ")" | ";" => return false,
            "==" | "!=" | "<=" | ">=" => {}
            text => assigns |= token.class == Class::Punct && text.ends_with('='),
        }
        at += 1;
    }
    false
}

/// Whether the parentheses at `open` hold the initializer in `Type *name(value);`, which the parser takes for a product.
fn initializes_pointer(body: &[Token], open: usize) -> bool {
    let (name, end) = (body[open - 1].text, after_group(body, open));
    let marks = body[..open - 1].iter().rev().take_while(|it| matches!(it.text, "*" | "&" | "&&")).count();
    if marks == 0 || text_at(body, end) != ";" || !is_one_value(&body[open + 1..end - 1]) {
        return false;
    }
    let specified = &body[..open - 1 - marks];
    let has_keyword = has_only_a_type(specified);
    if !has_keyword && !ends_in_name(specified) {
        return false;
    }
    // `archive & named(value);` is an expression.
    match body[end..].iter().take(MAX_LOOKAHEAD).position(|it| it.text == name) {
        Some(used) => text_at(body, end + used + 1) != "(",
        None => has_keyword || body[open - 2].text == "*",
    }
}

fn is_one_value(tokens: &[Token]) -> bool {
    let mut at = 0;
    while let Some(token) = tokens.get(at) {
        at = match token.text {
            "," => return false,
            "(" | "[" | "{" => after_group(tokens, at),
            "<" => after_angles(tokens, at).unwrap_or(at + 1),
            _ => at + 1,
        };
    }
    !tokens.is_empty()
}

/// Whether the last statement so far is a type that starts with `const`, `auto` or the like.
fn has_only_a_type(tokens: &[Token]) -> bool {
    let is_part = |it: &&Token| it.class == Class::Word || matches!(it.text, "::" | "<" | ">" | ">>" | "," | "*");
    let start = tokens.len() - tokens.iter().rev().take(64).take_while(is_part).count();
    let first = text_at(tokens, start);
    matches!(text_at(tokens, start.wrapping_sub(1)), ";" | "{" | "}")
        && (matches!(first, "const" | "static") || keywords::is_type_word(first) && first != "void")
}

/// Whether the last statement so far is one name, which may be qualified or have template arguments.
fn ends_in_name(tokens: &[Token]) -> bool {
    let (mut angles, mut wants_name) = (0, true);
    for (at, token) in tokens.iter().enumerate().rev().take(64) {
        match token.text {
            ";" | "{" | "}" => return angles == 0 && (!wants_name || text_at(tokens, at + 1) == "::"),
            ">" | ">>" => angles += token.text.len(),
            "<" if angles > 0 => angles -= 1,
            _ if angles > 0 => {}
            "::" => wants_name = true,
            "(" => return !wants_name && matches!(text_at(tokens, at.wrapping_sub(1)), "for" | "if" | "switch"),
            ":" => {
                return !wants_name
                    && tokens[..at].iter().rev().take(6).any(|it| matches!(it.text, "case" | "default"));
            }
            _ if wants_name && is_name(*token) && !keywords::is_type_word(token.text) => wants_name = false,
            _ => return false,
        }
    }
    false
}
