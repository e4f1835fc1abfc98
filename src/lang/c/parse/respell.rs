//! Syntax that the grammars lack or misread, in other words that make the same calls.

use super::super::lex::{Class, in_word};
use super::super::{keywords, lower::standard_integer, preprocess::Token};
use super::noise::{self, FILLER, TYPEOF, UNNAMED, is_name};
use super::{after_angles, after_group, looks_like_macro, text_at};

/// How far one construct is followed, so that a long body costs linear time.
pub(super) const MAX_LOOKAHEAD: usize = 4096;

/// A longer list of nothing but literals is data, which would cost the parser gigabytes.
const MAX_LITERALS: usize = 1 << 16;

/// If the construct at `at` needs other tokens, adds those to `kept` and gives the index after it.
pub(super) fn construct<'a>(tokens: &[Token<'a>], at: usize, cpp: bool, kept: &mut Vec<Token<'a>>) -> Option<usize> {
    let (token, next) = (tokens[at], text_at(tokens, at + 1));
    match token.text {
        "_BitInt" if next == "(" => {
            kept.push(token.respelt("int", Class::Word));
            Some(after_group(tokens, at + 1))
        }
        "auto" if !cpp && infers_type(&tokens[at + 1..]) => {
            kept.push(token.respelt(TYPEOF, Class::Word));
            Some(at + 1)
        }
        name if next == "(" && kept.last().is_some_and(|before| is_macro_value(name, before.text)) => {
            type_arguments(tokens, at, kept)
        }
        // An operator as the last argument of a system's macro, as in `timercmp(a, b, <)`.
        "," if matches!(next, "<" | ">" | "<=" | ">=" | "==" | "!=") && text_at(tokens, at + 2) == ")" => Some(at + 2),
        _ if !cpp => None,
        "explicit" if next == "(" && text_at(tokens, at + 2) == "false" && text_at(tokens, at + 3) == ")" => {
            Some(at + 4)
        }
        "using" => list_of_usings(tokens, at, kept),
        "export" | "__global__" | "__device__" | "__host__" | "__shared__" | "__constant__" | "__managed__" => {
            Some(at + 1)
        }
        "co_return" | "co_yield" if next == "{" => {
            kept.extend([token, token.respelt(UNNAMED, Class::Word)]);
            Some(at + 1)
        }
        "requires" if let Some(end) = after_requirements(tokens, at) => {
            kept.push(token.respelt(UNNAMED, Class::Word));
            Some(end)
        }
        // The grammar has no `decltype` as a base or before a value, and no type after `typeid`.
        "decltype" if next == "(" && is_converted_to(tokens, at) => {
            let (end, punct) = (after_group(tokens, at + 1), |text| token.respelt(text, Class::Punct));
            kept.extend([token.respelt("type_identity_t", Class::Word), punct("<"), token]);
            kept.extend(noise::remove(&tokens[at + 1..end], true));
            kept.push(tokens[end - 1].respelt(">", Class::Punct));
            Some(end)
        }
        // Nor a comma in it, outside parentheses.
        "decltype" if next == "(" && has_comma(tokens, at + 1) => {
            let end = after_group(tokens, at + 1);
            kept.extend([token, tokens[at + 1]]);
            kept.extend(noise::remove(&tokens[at + 1..end], true));
            kept.push(tokens[end - 1]);
            Some(end)
        }
        "typeid" if next == "(" => {
            let end = after_group(tokens, at + 1);
            let first = text_at(tokens, at + 2);
            let is_type = keywords::is_keyword(first) || matches!(text_at(tokens, end - 2), "*" | "&" | "const");
            kept.extend([token, tokens[at + 1], tokens[end - 1]].into_iter().filter(|_| is_type));
            is_type.then_some(end)
        }
        "void" if next == "(" && text_at(tokens, at + 2) == ")" && is_void_value(tokens, at) => {
            kept.extend([token, tokens[at + 1], tokens[at + 1].respelt(FILLER, Class::Number)]);
            Some(at + 2)
        }
        // The width of a bit-field that has an initializer.
        ":" if let Some(end) = after_width(tokens, at + 1) => Some(end),
        "extern" if matches!(text_at(tokens, at + 2), "struct" | "class") && text_at(tokens, at + 4) == ";" => {
            (tokens[at + 1].class == Class::String).then_some(at + 2)
        }
        "=" if let Some(end) = after_built_in_default(tokens, at) => {
            kept.extend([token, token.respelt("type_identity_t", Class::Word), token.respelt("<", Class::Punct)]);
            kept.extend(tokens[at + 1..end].iter().copied().chain([token.respelt(">", Class::Punct)]));
            Some(end)
        }
        // A function's type as a default, as in `template <class F = void()>`.
        "=" if next == "void"
            && text_at(tokens, at + 2) == "("
            && matches!(text_at(tokens, at.wrapping_sub(2)), "typename" | "class") =>
        {
            kept.extend([token, tokens[at + 1]]);
            Some(after_group(tokens, at + 2))
        }
        "friend" if matches!(next, "class" | "struct") && text_at(tokens, at + 2) == "::" => {
            kept.extend([token, tokens[at + 1]]);
            Some(at + 3)
        }
        // A pointer to a function that has a default and no name.
        "*" if [kept.last()?.text, next, text_at(tokens, at + 2)] == ["(", ")", "("]
            && text_at(tokens, after_group(tokens, at + 2)) == "=" =>
        {
            kept.extend([token, token.respelt(UNNAMED, Class::Word)]);
            Some(at + 1)
        }
        // `object.Class::~Class()`
        "." | "->" if text_at(tokens, at + 2) == "::" && text_at(tokens, at + 3) == "~" => {
            kept.push(token);
            Some(at + 3)
        }
        // `using Bases::operator()...;`
        "..." if next == ";" => Some(at + 1),
        // `{.name{value}}`
        "." if text_at(tokens, at + 2) == "{" && matches!(kept.last()?.text, "{" | ",") => {
            kept.extend([token, tokens[at + 1], tokens[at + 1].respelt("=", Class::Punct)]);
            Some(at + 2)
        }
        // A pointer to a member as a parameter, as in `f(T Class::*)`.
        _ if next == "::"
            && text_at(tokens, at + 2) == "*"
            && (3..=4).any(|after| matches!(text_at(tokens, at + after), ")" | "," | ">"))
            && kept.last()?.class == Class::Word =>
        {
            Some(at + 2)
        }
        "__launch_bounds__" if next == "(" => Some(after_group(tokens, at + 1)),
        "<<" if next == "<" && kept.last()?.text != "operator" => kernel_launch(tokens, at, kept),
        "new" if kept.last()?.text != "operator" => new_of_pointers(tokens, at, kept),
        // `(ns::Class::*)` is as good as a plain pointer.
        "(" if text_at(tokens, at + 2) == "::" => {
            let class = tokens[at + 1..].iter().take_while(|it| it.class == Class::Word || it.text == "::").count();
            let end = at + 1 + class;
            if tokens[end - 1].text != "::" || text_at(tokens, end) != "*" || text_at(tokens, end + 1) != ")" {
                return None;
            }
            kept.push(token);
            Some(end)
        }
        // What follows is a pointer, and no member's name.
        "." if next == "*" && is_in_callee(&tokens[at..]) => {
            kept.push(token.respelt(".*", Class::Punct));
            Some(at + 2)
        }
        "->*" if kept.last()?.text != "operator" && is_in_callee(&tokens[at..]) => {
            kept.push(token.respelt(".*", Class::Punct));
            Some(at + 1)
        }
        "{" if kept.last()?.text == "=" => {
            let is_data =
                |it: &&Token| it.class != Class::Word && it.class != Class::Punct || matches!(it.text, "," | "-");
            let length = tokens[at + 1..].iter().take_while(is_data).count();
            if length < MAX_LITERALS || text_at(tokens, at + 1 + length) != "}" {
                return None;
            }
            kept.push(token);
            Some(at + 1 + length)
        }
        _ if is_suffix(tokens, at) => {
            kept.push(token);
            Some(at + 1)
        }
        _ => None,
    }
}

/// Whether `name`, which parentheses follow, is a macro that is defined nowhere and stands for a value.
fn is_macro_value(name: &str, before: &str) -> bool {
    matches!(before, "(" | "," | "=" | "==" | "case" | "return")
        && name.starts_with(|first: char| first == '_' || first.is_ascii_uppercase())
        && !name.starts_with("__")
        && looks_like_macro(name)
}

/// Drops the arguments of such a macro if one is a type and none is a call, as in `_IOR('a', 1, struct b)`.
fn type_arguments<'a>(tokens: &[Token<'a>], at: usize, kept: &mut Vec<Token<'a>>) -> Option<usize> {
    let length = tokens[at + 2..].iter().take(64).position(|it| matches!(it.text, "(" | ")"))?;
    let group = &tokens[at + 1..at + 3 + length];
    let is_type = |pair: &[Token]| {
        matches!(pair[0].text, "(" | ",")
            && (keywords::is_tag_word(pair[1].text) || keywords::is_type_word(pair[1].text))
    };
    let end = at + 3 + length;
    if tokens[end - 1].text != ")"
        || !group.windows(2).any(is_type)
        || !matches!(text_at(tokens, end), ")" | "," | ";" | ":")
    {
        return None;
    }
    kept.extend([tokens[at], tokens[at + 1], tokens[end - 1]]);
    Some(end)
}

/// The index after arithmetic on numbers, if an initializer follows that.
fn after_width(tokens: &[Token], start: usize) -> Option<usize> {
    let is_part = |it: &&Token| it.class == Class::Number || matches!(it.text, "+" | "-" | "*" | "/");
    let end = start + tokens[start..].iter().take(16).take_while(is_part).count();
    (end > start && matches!(text_at(tokens, end), "=" | "{")).then_some(end)
}

/// The index after the type in `Concept T = int`, where the grammar wants a value.
fn after_built_in_default(tokens: &[Token], equals: usize) -> Option<usize> {
    let is_part = |it: &&Token| keywords::is_type_word(it.text) || standard_integer(it.text).is_some();
    let end = equals + 1 + tokens[equals + 1..].iter().take(4).take_while(is_part).count();
    let is_constrained =
        || (1..=2).all(|back| !matches!(text_at(tokens, equals.wrapping_sub(back)), "typename" | "class"));
    (end > equals + 1 && matches!(text_at(tokens, end), "," | ">") && is_constrained()).then_some(end)
}

/// Makes `using a::b, c::d;` into two declarations.
fn list_of_usings<'a>(tokens: &[Token<'a>], at: usize, kept: &mut Vec<Token<'a>>) -> Option<usize> {
    let length = tokens[at..].iter().take(256).position(|it| matches!(it.text, ";" | "=" | "<"))?;
    let list = &tokens[at..at + length];
    if tokens[at + length].text != ";" || list.iter().all(|it| it.text != ",") {
        return None;
    }
    for (index, &token) in list.iter().enumerate() {
        if token.text == "," && list[index - 1].text != "operator" {
            kept.extend([token.respelt(";", Class::Punct), token.respelt("using", Class::Word)]);
        } else {
            kept.push(token);
        }
    }
    Some(at + length)
}

/// Whether the parentheses at `open` hold a comma that is in no other brackets.
fn has_comma(tokens: &[Token], open: usize) -> bool {
    let (near, mut at) = (&tokens[..tokens.len().min(open + 256)], open + 1);
    while let Some(token) = near.get(at) {
        at = match token.text {
            "," => return true,
            ")" => return false,
            "(" | "[" | "{" => after_group(near, at),
            "<" => after_angles(near, at).unwrap_or(at + 1),
            _ => at + 1,
        };
    }
    false
}

/// The index after a `requires` at `at` that is an expression, with its braces. Nothing in those is evaluated.
pub(super) fn after_requirements(tokens: &[Token], at: usize) -> Option<usize> {
    let is_expression = match text_at(tokens, at.wrapping_sub(1)) {
        // In `f() && requires (a) {` the braces are a body.
        "&&" => {
            let mut head = tokens[..at].iter().rev().take(128).take_while(|it| !matches!(it.text, ";" | "{" | "}"));
            text_at(tokens, at.wrapping_sub(2)) == "}"
                || head.any(|it| matches!(it.text, "requires" | "concept" | "if"))
        }
        before => matches!(before, "requires" | "||" | "=" | "(" | "," | "!" | "return" | "and" | "or" | "not"),
    };
    let open = if text_at(tokens, at + 1) == "(" { after_group(tokens, at + 1) } else { at + 1 };
    (is_expression && text_at(tokens, open) == "{").then(|| after_group(tokens, open))
}

/// Whether the `decltype` at `at` is a base, a qualifier or the type of a temporary.
fn is_converted_to(tokens: &[Token], at: usize) -> bool {
    let (before, after) = (text_at(tokens, at.wrapping_sub(1)), text_at(tokens, after_group(tokens, at + 1)));
    after == "::"
        || matches!(after, "(" | "{")
            && matches!(
                before,
                "=" | "==" | "!=" | "return" | "(" | "," | ":" | "?" | "public" | "protected" | "private"
            )
}

/// Whether the `void()` at `at` is no function's type.
fn is_void_value(tokens: &[Token], at: usize) -> bool {
    match text_at(tokens, at.wrapping_sub(1)) {
        "," | "(" => text_at(tokens, at + 3) == ")",
        before => matches!(before, "return" | "?" | ":"),
    }
}

/// What the parser is shown for a C++ token, if not its text. Lowering still sees the token.
pub(super) fn shown(tokens: &[Token], at: usize) -> Option<&'static str> {
    let before = |back: usize| text_at(tokens, at.wrapping_sub(back));
    match tokens[at].text {
        ".*" => Some("%"),
        "__int128" => Some("long"),
        name if name.strip_prefix("operator").is_some_and(|rest| !rest.bytes().all(in_word)) => Some("x"),
        "this" if before(1) == "(" && tokens.get(at + 1).is_some_and(starts_type) => Some("const"),
        "consteval" if before(1) == "if" => Some("(x)"),
        "!" | "not" if before(1) == "if" => Some("(!"),
        "consteval" if before(2) == "if" && before(1) != "(" => Some("x)"),
        "." if names_member_template(tokens, at + 1) => Some(". template"),
        "->" if names_member_template(tokens, at + 1) => Some("-> template"),
        _ => None,
    }
}

fn starts_type(token: &Token) -> bool {
    token.class == Class::Word && !matches!(token.text, "and" | "or" | "not_eq") || token.text == "::"
}

/// Whether it is the `_name` of `"text"_name` or `'c'_name`, or a suffix of the standard's strings.
pub(super) fn is_suffix(tokens: &[Token], at: usize) -> bool {
    let token = &tokens[at];
    (token.text.starts_with('_') || matches!(token.text, "s" | "sv"))
        && !token.after_space
        && tokens.get(at.wrapping_sub(1)).is_some_and(|it| matches!(it.class, Class::String | Class::Char))
        && text_at(tokens, at.wrapping_sub(2)) != "operator"
}

/// Whether `rest` follows C23's `auto`, and not the storage class.
fn infers_type(rest: &[Token]) -> bool {
    let name = rest.iter().take_while(|it| matches!(it.text, "*" | "const")).count();
    rest.get(name).is_some_and(|it| it.class == Class::Word) && text_at(rest, name + 1) == "="
}

/// Whether `name<...>(` at `at` reads better as a call than as two comparisons.
fn names_member_template(tokens: &[Token], at: usize) -> bool {
    if text_at(tokens, at + 1) != "<" || !is_name(tokens[at]) {
        return false;
    }
    let near = &tokens[..tokens.len().min(at + 256)];
    let Some(end) = after_angles(near, at + 1).filter(|&end| text_at(near, end) == "(") else { return false };
    let (mut inner, is_spaced) = (at + 2, tokens[at + 1].after_space);
    while inner < end {
        match near[inner].text {
            "(" | "[" | "{" => inner = after_group(near, inner) - 1,
            "&&" if matches!(text_at(near, inner + 1), ">" | ">>" | "," | "...") => {}
            "&&" | "||" | "and" | "or" | "?" | ":" | "," | "==" | "!=" | "|" | "&" if is_spaced => return false,
            "&&" | "||" | "and" | "or" | "?" | ":" => return false,
            _ => {}
        }
        inner += 1;
    }
    // In `a.b < c >> (d)` the brackets do not match.
    let count = |text| near[at..end].iter().filter(|it| it.text == text).count();
    near[end - 1].text == ">" || count("<") > 1
}

/// Makes `kernel<<<grid>>>(a)` into `kernel(a), (grid)`.
fn kernel_launch<'a>(tokens: &[Token<'a>], at: usize, kept: &mut Vec<Token<'a>>) -> Option<usize> {
    let ends = |it: &[Token]| it[0].text == ">>" && it[1].text == ">" && it[2].text == "(";
    let close = at + tokens[at..].windows(3).take(MAX_LOOKAHEAD).position(ends)?;
    let (end, punct) = (after_group(tokens, close + 2), |text| tokens[close].respelt(text, Class::Punct));
    let (grid, arguments) = (tokens.get(at + 2..close)?, &tokens[close + 2..end]);
    if grid.windows(2).any(|it| it[0].text == "<<" && it[1].text == "<") {
        return None;
    }
    kept.extend(noise::remove(arguments, true));
    kept.extend([punct(","), punct("(")]);
    kept.extend(noise::remove(grid, true));
    kept.push(punct(")"));
    Some(end)
}

/// The grammar takes no `*` or `const` in the type after `new`.
fn new_of_pointers<'a>(tokens: &[Token<'a>], at: usize, kept: &mut Vec<Token<'a>>) -> Option<usize> {
    let start = if text_at(tokens, at + 1) == "(" { after_group(tokens, at + 1) } else { at + 1 };
    // `new (Type)` has no place.
    if start > at + 3 && matches!(text_at(tokens, start), ";" | "," | ")") {
        let spelt = |text, class| tokens[at + 1].respelt(text, class);
        kept.extend([tokens[at], spelt("type_identity_t", Class::Word), spelt("<", Class::Punct)]);
        kept.extend(&tokens[at + 2..start - 1]);
        kept.push(tokens[start - 1].respelt(">", Class::Punct));
        return Some(start);
    }
    let (mut end, mut is_plain) = (start, true);
    while let Some(token) = tokens.get(end) {
        match token.text {
            "<" => end = after_angles(tokens, end)? - 1,
            "*" | "const" => is_plain = false,
            "::" => {}
            _ if token.class == Class::Word => {}
            _ => break,
        }
        end += 1;
    }
    if is_plain || tokens[start].text == "*" {
        return None;
    }
    let spelt = |text, class| tokens[start].respelt(text, class);
    kept.extend(&tokens[at..start]);
    kept.extend([spelt("type_identity_t", Class::Word), spelt("<", Class::Punct)]);
    kept.extend(tokens[start..end].iter().filter(|it| !matches!(it.text, "volatile" | "typename")));
    kept.push(spelt(">", Class::Punct));
    Some(end)
}

/// Whether the parentheses that `rest` starts in are followed by arguments.
fn is_in_callee(rest: &[Token]) -> bool {
    let (rest, mut at) = (&rest[..rest.len().min(256)], 0);
    loop {
        match text_at(rest, at) {
            "(" | "[" => at = after_group(rest, at),
            ")" => return text_at(rest, at + 1) == "(",
            "" | ";" | "," | "]" | "}" | "=" => return false,
            _ => at += 1,
        }
    }
}
