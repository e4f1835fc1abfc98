//! Cuts a token stream into top-level declarations, and tracks the namespaces around them.

use std::ops::Range;

use ustr::Ustr;

use super::super::{keywords, lex::Class, preprocess::Token};
use super::{after_angles, after_group, looks_like_macro, text_at};

pub(crate) struct Chunk {
    pub tokens: Range<usize>,
    /// Such as `a::b`. Inline and unnamed namespaces are left out.
    pub namespace: Ustr,
    pub in_unnamed_namespace: bool,
    /// A module exports it.
    pub is_exported: bool,
    /// The tokens are a namespace's head and body, whose declarations are chunks of their own.
    pub is_namespace: bool,
}

pub(crate) fn chunks(tokens: &[Token], cpp: bool, namespace: Ustr) -> Vec<Chunk> {
    let mut chunks: Vec<Chunk> = Vec::new();
    // For each open block: its namespace, whether it is in an unnamed one, whether it is exported, and its own chunk.
    let mut scopes = vec![(namespace, false, false, None)];
    let mut at = 0;
    while at < tokens.len() {
        let (namespace, in_unnamed_namespace, in_export, own) = scopes[scopes.len() - 1];
        let (start, is_exported) = (at, in_export || cpp && tokens[at].text == "export");
        match statement(tokens, at, cpp) {
            Statement::Declaration(end) => {
                chunks.push(Chunk {
                    tokens: start..end,
                    namespace,
                    in_unnamed_namespace,
                    is_exported,
                    is_namespace: false,
                });
                at = end;
            }
            Statement::Linkage { open } => {
                scopes.push((namespace, in_unnamed_namespace, is_exported, None));
                at = open + 1;
            }
            Statement::Namespace { keyword, open } => {
                let names = namespace_names(&tokens[keyword + 1..open]);
                let is_inline = text_at(tokens, keyword.wrapping_sub(1)) == "inline";
                let named = !is_inline && !names.is_empty() && scopes.len() < super::MAX_NESTING;
                let path =
                    [namespace.as_str()].into_iter().chain(names.iter().copied()).filter(|name| !name.is_empty());
                let inner = if named { path.collect::<Vec<_>>().join("::").into() } else { namespace };
                scopes.push((
                    inner,
                    in_unnamed_namespace || names.is_empty(),
                    is_exported,
                    named.then_some(chunks.len()),
                ));
                let chunk = Chunk {
                    tokens: keyword..open + 1,
                    namespace: inner,
                    in_unnamed_namespace,
                    is_exported,
                    is_namespace: true,
                };
                chunks.extend(named.then_some(chunk));
                at = open + 1;
            }
            Statement::Close(close) => {
                at = close + 1;
                own.into_iter().for_each(|own: usize| chunks[own].tokens.end = at);
                scopes.truncate((scopes.len() - 1).max(1));
            }
        }
    }
    chunks.retain(|chunk| chunk.tokens.len() > 1);
    chunks
}

/// The names in `a::b`, which attributes or macros may follow.
fn namespace_names<'a>(head: &[Token<'a>]) -> Vec<&'a str> {
    let named = |&(at, token): &(usize, &Token)| token.class == Class::Word && (at == 0 || head[at - 1].text == "::");
    head.iter().enumerate().filter(named).map(|(_, token)| token.text).filter(|name| *name != "inline").collect()
}

enum Statement {
    Declaration(usize),
    Linkage { open: usize },
    Namespace { keyword: usize, open: usize },
    Close(usize),
}

fn statement(tokens: &[Token], start: usize, cpp: bool) -> Statement {
    let (mut at, mut namespace) = (start, None);
    // Whether the head so far could be a function's, and whether it has an initializer.
    let (mut has_parameters, mut assigned, mut initializers) = (false, false, false);
    while let Some(token) = tokens.get(at) {
        let before = text_at(tokens, at.wrapping_sub(1));
        match token.text {
            ";" => return Statement::Declaration(at + 1),
            "}" => return Statement::Close(at),
            "namespace" if cpp => namespace = Some(at),
            "template" if cpp && text_at(tokens, at + 1) == "<" => {
                at = after_angles(tokens, at + 1).map_or(at, |end| end - 1)
            }
            "requires" if cpp && let Some(end) = super::respell::after_requirements(tokens, at) => at = end - 1,
            // The parentheses in `class Function<R(A)> {` are no parameters.
            "<" if cpp && !assigned && !has_parameters && at > start && super::noise::is_name(tokens[at - 1]) => {
                at = after_angles(&tokens[..tokens.len().min(at + 1024)], at).map_or(at, |end| end - 1)
            }
            "=" if before != "operator" => assigned = true,
            ":" if has_parameters => initializers = true,
            word if keywords::is_tag_word(word) && before != "->" && (cpp || word != "class") => {
                has_parameters = false;
                at = class_name(tokens, at + 1).unwrap_or(at);
            }
            "(" | "[" => {
                let open = at;
                at = after_group(tokens, at) - 1;
                has_parameters |= token.text == "(" && !is_attribute(tokens, open, start);
                if let Some(body) = old_style_body(tokens, open, at + 1).filter(|_| !cpp && !assigned) {
                    return Statement::Declaration(after_group(tokens, body));
                }
            }
            "{" => {
                match namespace {
                    Some(keyword) => return Statement::Namespace { keyword, open: at },
                    None if at > start && (tokens[at - 1].class == Class::String || cpp && before == "export") => {
                        return Statement::Linkage { open: at };
                    }
                    None => at = after_group(tokens, at) - 1,
                }
                let member_initializer = initializers && matches!(text_at(tokens, at + 1), "," | "{" | "...");
                if (has_parameters || at == start)
                    && !assigned
                    && !member_initializer
                    && text_at(tokens, at + 1) != "catch"
                {
                    return Statement::Declaration(at + 1);
                }
            }
            _ => {}
        }
        at += 1;
    }
    Statement::Declaration(tokens.len())
}

/// Whether the parentheses at `open` are those of an attribute in a class's head.
fn is_attribute(tokens: &[Token], open: usize, start: usize) -> bool {
    let before = text_at(tokens, open.wrapping_sub(1));
    matches!(before, "__attribute__" | "__declspec" | "alignas" | "_Alignas" | "decltype")
        || open >= start + 2 && keywords::is_tag_word(tokens[open - 2].text)
}

/// The place of the name that a class's bases or members follow, if only macros stand from `at` to there.
pub(super) fn class_name(tokens: &[Token], mut at: usize) -> Option<usize> {
    while tokens.get(at).is_some_and(|it| it.class == Class::Word && looks_like_macro(it.text)) {
        at = if text_at(tokens, at + 1) == "(" { after_group(tokens, at + 1) } else { at + 1 };
    }
    (super::noise::is_name(*tokens.get(at)?) && matches!(text_at(tokens, at + 1), "{" | ":" | "final")).then_some(at)
}

/// For `f(a, b) int a; char* b; {`, with the parentheses at `open..after`, the index of the brace.
pub(super) fn old_style_body(tokens: &[Token], open: usize, after: usize) -> Option<usize> {
    tokens.get(after).filter(|next| next.class == Class::Word)?;
    let names = tokens.get(open + 1..after - 1).filter(|names| names.len() % 2 == 1)?;
    let is_list =
        names.iter().enumerate().all(|(at, it)| if at % 2 == 0 { it.class == Class::Word } else { it.text == "," });
    let rest = &tokens[after..tokens.len().min(after + 40 * names.len())];
    let brace = rest.iter().position(|token| matches!(token.text, "{" | "=" | "}")).filter(|_| is_list)?;
    let declares_one =
        |part: &[Token]| part.iter().any(|token| names.iter().any(|name| name.text == token.text && name.text != ","));
    let (last, declarations) = rest[..brace].split_last()?;
    let holds =
        last.text == ";" && rest[brace].text == "{" && declarations.split(|token| token.text == ";").all(declares_one);
    holds.then_some(after + brace)
}
