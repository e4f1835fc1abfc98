//! What annotations and wrapping macros say of a function's parameters.

use super::super::describe::arguments;
use super::super::lex::{Lexeme, Lexer, squeeze};
use super::super::parse::is_annotation;
use super::super::script::{Action, Script};
use crate::lang::types::{Stated, Variable};

fn joined(tokens: &[Lexeme]) -> String {
    squeeze(&tokens.iter().flat_map(|it| [if it.after_space { " " } else { "" }, it.text]).collect::<String>())
}

/// Adds what SAL and `counted_by` say in the declaration of one parameter or field.
pub(super) fn read_annotations(tokens: &[Lexeme], stated: &mut Stated) {
    let mut at = 0;
    while let Some(token) = tokens.get(at) {
        at += 1;
        let (given, word) = (arguments(&tokens[at..]), token.text.trim_matches('_'));
        let parts: Vec<_> = word.split('_').collect();
        let has = |words: &[&str]| parts.iter().any(|part| words.contains(part));
        if matches!(word, "When" | "At" | "On_failure") {
            at += given.iter().map(|group| group.len() + 1).sum::<usize>();
        } else if is_annotation(token.text) || matches!(word, "counted_by" | "sized_by") {
            let is_sized = has(&["reads", "writes", "updates", "size", "ecount", "bcount", "counted", "sized"]);
            if let Some(size) = given.first().filter(|_| is_sized && !has(&["Outptr", "Deref", "deref", "Post"])) {
                (stated.capacity, stated.is_in_bytes) = (Some(joined(size)), has(&["bytes", "bcount", "sized"]));
            }
            stated.is_output |= matches!(parts[0], "Out" | "Outptr" | "out");
            stated.is_text |= has(&["z"]) && parts[0] == "In";
            if has(&["Frees", "freesMem"]) || word == "Post_invalid" {
                stated.is_taken = Some(true);
            }
        }
    }
}

/// Adds what one declaration of the function `name` says.
pub(super) fn read_head(text: &str, name: &str, parameters: &mut [Variable]) {
    let head: Vec<_> = Lexer::new(text).take_while(|it| it.text != "{").collect();
    let Some(list) = head.windows(2).position(|pair| pair[0].text == name && pair[1].text == "(") else { return };
    let declared = arguments(&head[list + 1..]);
    // A prototype may name its parameters otherwise than the definition does.
    let renamed = |capacity: &str| {
        let at = declared.iter().position(|it| it.last().is_some_and(|last| last.text == capacity))?;
        Some(parameters.get(at)?.name.clone())
    };
    let mut all: Vec<_> = parameters.iter().map(|it| it.stated.clone()).collect();
    for (tokens, stated) in declared.iter().zip(&mut all) {
        read_annotations(tokens, stated);
        stated.capacity = stated.capacity.take().map(|it| renamed(&it).unwrap_or(it));
    }
    let place = |tokens: &[Lexeme]| joined(tokens).parse::<usize>().ok()?.checked_sub(1);
    for at in (0..head.len()).filter(|&at| head[at].text.trim_matches('_') == "access") {
        let [mode, pointer, size @ ..] = &arguments(&head[at + 1..])[..] else { continue };
        let Some(stated) = place(pointer).and_then(|at| all.get_mut(at)) else { continue };
        stated.is_output |= joined(mode).contains("write_only");
        if let Some(size) = size.first().and_then(|it| parameters.get(place(it)?)) {
            stated.capacity = Some(size.name.clone());
        }
    }
    parameters.iter_mut().zip(all).for_each(|(parameter, stated)| parameter.stated = stated);
}

/// Fixes the versions and sizes that the macros of a header pass for their users, as `deflateInit` does.
pub(super) fn read_wrappers(header: &Script, name: &str, parameters: &mut [Variable]) {
    let defines = header.directives.iter().filter(|it| matches!(it.action, Action::Define(_)));
    for directive in defines.filter(|it| header.slice(it.rest, it.end).contains(name)) {
        let tokens: Vec<_> = header.operands(directive).collect();
        let Some(call) = tokens.iter().skip(1).position(|it| it.text == name) else { continue };
        let own: Vec<_> = arguments(&tokens[1..]).iter().filter_map(|it| Some(it.first()?.text)).collect();
        let given = arguments(&tokens[call + 2..]);
        let is_constant = |argument: &[Lexeme]| !argument.iter().any(|it| own.contains(&it.text));
        let is_version = |argument: &[Lexeme]| argument.iter().any(|it| it.text.contains("VERSION"));
        let is_checked = given.iter().any(|it| is_constant(it) && is_version(it));
        let is_alias = name.trim_matches('_') == tokens[0].text;
        for (argument, parameter) in given.iter().zip(parameters.iter_mut()).filter(|it| is_constant(it.0)) {
            let is_size = argument.iter().any(|it| it.text == "sizeof" || it.text.contains("SIZE"));
            if is_version(argument) || is_size && (is_checked || is_alias) {
                parameter.stated.fixed = Some(joined(argument));
            }
        }
    }
}
