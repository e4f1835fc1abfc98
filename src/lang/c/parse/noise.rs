//! Removes what says nothing about calls and would only get in the parser's way.

use super::super::{keywords, lex::Class, preprocess::Token};
use super::{after_angles, after_group, respell, text_at};

/// Stands for `typeof(...)` in C, whose grammar lacks it.
pub(crate) const TYPEOF: &str = "__typeof__";

/// A first argument that makes `Type name(a);` a variable to the parser, not a prototype. Lowering drops it.
pub(crate) const FILLER: &str = "0x0p0";

/// Names what the grammar wants a name for, such as the parameter in `T* = nullptr` and the type in `co_return {}`.
pub(crate) const UNNAMED: &str = "focal_unnamed";

/// How far back the start of a parameter list is looked for, so that a long table costs linear time.
const MAX_PARAMETER_TOKENS: usize = 512;

/// A word that neither C nor C++ reserves.
pub(super) fn is_name(token: Token) -> bool {
    token.class == Class::Word && !keywords::is_keyword(token.text) && !keywords::is_cpp_keyword(token.text)
}

/// Microsoft's source annotations, such as `_In_reads_(n)`.
pub(crate) fn is_annotation(word: &str) -> bool {
    let bytes = word.as_bytes();
    let current = bytes.len() > 3
        && bytes[0] == b'_'
        && bytes[1].is_ascii_uppercase()
        && word.ends_with('_')
        && !word.ends_with("__");
    let old =
        ["__in", "__out", "__inout", "__deref"].iter().filter_map(|prefix| word.strip_prefix(prefix)).any(|rest| {
            rest.is_empty() || ["_opt", "_ecount", "_bcount", "_z", "_out"].iter().any(|part| rest.starts_with(part))
        });
    current && bytes.iter().any(u8::is_ascii_lowercase) || old || word.starts_with("__drv_")
}

pub(super) fn remove<'a>(tokens: &[Token<'a>], cpp: bool) -> Vec<Token<'a>> {
    let mut kept: Vec<Token> = Vec::with_capacity(tokens.len());
    let mut at = 0;
    while let Some(&token) = tokens.get(at) {
        if let Some(end) = respell::construct(tokens, at, cpp, &mut kept) {
            at = end;
            continue;
        }
        at += 1;
        let next = text_at(tokens, at);
        let after_arguments = |at| if text_at(tokens, at) == "(" { after_group(tokens, at) } else { at };
        let before = kept.last().map_or("", |before| before.text);
        let respell = |text| token.respelt(text, token.class);
        if token.class != Class::Word {
            match token.text {
                "[" if next == "[" && !matches!(before, "operator") => at = after_group(tokens, at - 1),
                "->*" if before != "operator" => kept.push(respell("->")),
                // The grammar lacks a braced default argument, and this initializes nothing that a call depends on.
                "{" if cpp && before == "=" && is_default_argument(tokens, at - 1) => {
                    kept.push(token.respelt("0", Class::Number));
                    at = after_group(tokens, at - 1);
                }
                "[" if cpp && before == "delete" && next == "]" && !is_operator_name(&kept) => at += 1,
                "=" if cpp
                    && (before == "*" || before == "const" && text_at(&kept, kept.len().wrapping_sub(2)) == "*")
                    && !is_operator_name(&kept) =>
                {
                    kept.extend([token.respelt(UNNAMED, Class::Word), token])
                }
                // The grammar takes no `*` or `&` in the default of a template's type parameter.
                "=" if cpp && matches!(kept[..], [.., word, _] if matches!(word.text, "typename" | "class")) => {
                    kept.push(token);
                    let is_part = |it: &&Token| it.class == Class::Word || matches!(it.text, "::" | "*" | "&");
                    let default = &tokens[at..at + tokens[at..].iter().take_while(is_part).count()];
                    if default.last().is_some_and(|last| matches!(last.text, "*" | "&")) {
                        kept.extend([token.respelt("type_identity_t", Class::Word), respell("<")]);
                        kept.extend(default.iter().copied().chain([respell(">")]));
                        at += default.len();
                    }
                }
                // Nor the underlying type of an unnamed enum.
                ":" if before == "enum" => {
                    at += tokens[at..].iter().take_while(|it| !matches!(it.text, "{" | ";")).count()
                }
                "." if next == "*" => {
                    kept.push(token);
                    at += 1;
                }
                // The grammar lacks `case 1 ... 5:`.
                "..." if kept.iter().rev().take(8).take_while(|it| it.text != ":").any(|it| it.text == "case") => {
                    kept.push(respell("-"))
                }
                // In `"a"_s "b" "c"_s` the first suffix is that of the whole.
                _ if cpp
                    && token.class == Class::String
                    && !kept.is_empty()
                    && respell::is_suffix(&kept, kept.len() - 1) =>
                {
                    at += usize::from(at < tokens.len() && respell::is_suffix(tokens, at));
                }
                _ if token.class == Class::String && kept.last().is_some_and(|it| it.class == Class::String) => {}
                _ => kept.push(token),
            }
            continue;
        }
        match token.text {
            "__attribute__" | "__attribute" | "__declspec" | "_Pragma" | "__pragma" | "alignas" | "_Alignas"
            | "_Static_assert" => {
                at = after_arguments(at);
            }
            "static_assert" if next == "(" => at = after_arguments(at),
            "noexcept" | "throw"
                if cpp
                    && next == "("
                    && matches!(before, ")" | "const" | "&" | "&&")
                    && is_specification(tokens, at) =>
            {
                at = after_arguments(at);
            }
            "asm" | "__asm" | "__asm__" => {
                at += tokens[at..].iter().take(3).take_while(|it| it.class == Class::Word).count();
                at = if text_at(tokens, at) == "{" { after_group(tokens, at) } else { after_arguments(at) };
            }
            "__extension__" | "__restrict" | "__restrict__" | "__cdecl" | "__stdcall" | "__fastcall"
            | "__vectorcall" | "__thread" | "_Thread_local" | "_Noreturn" | "__volatile__" | "volatile"
            | "register" | "_Nullable" | "_Nonnull" | "_Complex" | "__unaligned" => {}
            "typename"
                if cpp && (matches!(before, "=" | "?" | "return" | "using") || text_at(tokens, at + 1) == "::") => {}
            // The grammar wants braces, which macros omit to keep an `else` from dangling. Control flow is dropped anyway.
            "switch" if next == "(" && matches!(text_at(tokens, after_group(tokens, at)), "case" | "default") => {
                let end = after_group(tokens, at);
                kept.push(respell("while"));
                kept.extend(&tokens[at..end]);
                at = after_labels(tokens, end);
            }
            // `(Class::*member)` is as good as a plain pointer.
            _ if cpp && before == "(" && next == "::" && text_at(tokens, at + 1) == "*" => at += 1,
            // The grammar takes a conversion such as `unsigned(x)` only with a one-word type of its own list.
            "unsigned" | "long" | "short" if cpp && is_conversion(before, &tokens[at..]) => {
                kept.push(respell(match token.text {
                    "unsigned" => "uint32_t",
                    "long" => "int64_t",
                    _ => "int16_t",
                }))
            }
            // The grammar lacks the arguments in `object->~Class<T>()` and `Class<T>::~Class<T>()`.
            _ if cpp
                && next == "<"
                && matches!(kept[..], [.., access, tilde] if tilde.text == "~" && matches!(access.text, "." | "->" | "::")) =>
            {
                kept.push(token);
                at = after_angles(tokens, at).unwrap_or(at);
            }
            "restrict" if !cpp && before == "*" => {}
            "_Atomic" if next == "(" => {
                let end = after_group(tokens, at);
                kept.extend(tokens.get(at + 1..end - 1).unwrap_or_default());
                at = end;
            }
            "_Atomic" => {}
            "__inline" | "__inline__" | "__forceinline" => kept.push(respell("inline")),
            "__const" | "__const__" => kept.push(respell("const")),
            "__signed__" | "__signed" => kept.push(respell("signed")),
            "__int128" if cpp => kept.push(token),
            "__int128" | "__int64" => kept.push(respell("long")),
            "__label__" => kept.push(respell("int")),
            "__auto_type" => kept.push(respell(TYPEOF)),
            "typeof" | "__typeof" | "__typeof__" | "typeof_unqual" if cpp => kept.push(respell("decltype")),
            "typeof" | "__typeof" | "__typeof__" | "typeof_unqual" => {
                kept.push(respell(TYPEOF));
                at = after_arguments(at);
            }
            word if word.starts_with('_')
                && is_annotation(word)
                && !matches!(before, "." | "->")
                && !matches!(next, "=" | "." | "->" | ",") =>
            {
                at = after_arguments(at);
            }
            "and" | "or" | "not_eq" if cpp => kept.push(token),
            // A format macro such as `PRIu64` between the parts of a string.
            _ if kept.last().is_some_and(|it| it.class == Class::String)
                && kept.iter().rev().nth(1).is_none_or(|it| !matches!(it.text, "extern" | "operator")) => {}
            _ if tokens.get(at).is_some_and(|it| it.class == Class::String) && is_name(token) => {}
            _ => kept.push(token),
        }
    }
    kept
}

/// Whether the braces at `open`, which follow `=`, are directly inside parentheses and end a parameter.
fn is_default_argument(tokens: &[Token], open: usize) -> bool {
    let mut depth = 0;
    let around = tokens[..open].iter().rev().take(MAX_PARAMETER_TOKENS).take_while(|it| it.text != ";").find(|token| {
        depth += i32::from(matches!(token.text, ")" | "}")) - i32::from(matches!(token.text, "(" | "{"));
        depth < 0
    });
    around.is_some_and(|it| it.text == "(") && matches!(text_at(tokens, after_group(tokens, open)), "," | ")")
}

/// The index after the `case` and `default` labels that start at `at`.
fn after_labels(tokens: &[Token], mut at: usize) -> usize {
    while matches!(text_at(tokens, at), "case" | "default") {
        at += 1 + tokens[at..].iter().take_while(|it| it.text != ":").count();
    }
    at
}

/// Whether a type between `before` and `rest` converts a value.
fn is_conversion(before: &str, rest: &[Token]) -> bool {
    let in_expression = before == "return" || before.ends_with(['(', ',', '=', '>', '+', '-', '*', '/', '?', '|', '&']);
    in_expression && text_at(rest, 0) == "(" && !matches!(text_at(rest, 1), "*" | "&")
}

/// Whether the last of `tokens` follows the word `operator`.
fn is_operator_name(tokens: &[Token]) -> bool {
    matches!(tokens, [.., word, _] if word.text == "operator")
}

/// Whether the parentheses at `open` end a function's head, as opposed to `if (a) throw (b);`.
fn is_specification(tokens: &[Token], open: usize) -> bool {
    tokens[open - 1].text == "noexcept"
        || text_at(tokens, open + 1) == ")"
        || text_at(tokens, after_group(tokens, open)) == "{"
}

/// Puts a semicolon after each statement that looks like a macro defined nowhere, such as `for_each(a, b) {`.
pub(super) fn end_macro_statements<'a>(tokens: &[Token<'a>]) -> Option<Vec<Token<'a>>> {
    let body = tokens.iter().position(|token| token.text == "{")?;
    let mut ends = Vec::new();
    for (at, token) in tokens.iter().enumerate().skip(body + 1) {
        let starts = matches!(tokens[at - 1].text, ";" | "{" | "}" | ")" | "else" | ":") || ends.last() == Some(&at);
        if !starts || !is_name(*token) {
            continue;
        }
        let has_arguments = text_at(tokens, at + 1) == "(";
        let end = if has_arguments { after_group(tokens, at + 1) } else { at + 1 };
        let Some(next) = tokens.get(end) else { continue };
        let starts_statement = matches!(next.text, "{" | "}")
            || next.class == Class::Word && !matches!(next.text, "const" | "noexcept" | "override");
        let bare_macro = super::looks_like_macro(token.text)
            && (keywords::is_keyword(next.text) && next.text != "const" || matches!(next.text, "{" | "}"))
            && tokens[at - 1].text != "{";
        if if has_arguments { starts_statement } else { bare_macro } {
            ends.push(end);
        }
    }
    ends.sort_unstable();
    let semicolon = |at: usize| ends.binary_search(&at).is_ok().then(|| tokens[at - 1].respelt(";", Class::Punct));
    (!ends.is_empty())
        .then(|| tokens.iter().enumerate().flat_map(|(at, &token)| semicolon(at).into_iter().chain([token])).collect())
}
