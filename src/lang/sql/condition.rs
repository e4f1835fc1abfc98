//! Checks that a precondition or postcondition is one expression of SQL, and finds the names that it uses.

use super::cursor::{key_at, key_before, outermost, unquoted};
use super::keywords::{CONSTANTS, RESERVED};
use super::lex::Lexer;
use super::token::{Class, Token};
use crate::base::words::listed;

const EFFECTS: &str = ":= insert update delete merge truncate into create alter drop call exec execute nextval setval";

/// Words of expressions that are not reserved.
const PARTICLES: &str = "left right asc desc similar to escape at time zone date timestamp year month day hour minute \
    second precision varying epoch filter";

fn is_operand(token: &Token) -> bool {
    match token.class {
        Class::Word => CONSTANTS.has(token.key) || !RESERVED.has(token.key) && !listed(PARTICLES, token.key),
        class => class != Class::Mark,
    }
}

fn is_one_expression(tokens: &[Token]) -> bool {
    let mut depth = 0;
    let never_dips = tokens.iter().all(|token| {
        depth += i32::from(matches!(token.key, "(" | "[" | "case")) - i32::from(matches!(token.key, ")" | "]" | "end"));
        depth >= 0
    });
    let outer: Vec<_> = outermost(tokens).map(|it| it.1).collect();
    let is_c = |pair: &[Token]| matches!((pair[0].key, pair[1].key), ("&", "&") | ("=", "="));
    let ends = |last: &Token| is_operand(last) || listed(") ] end", last.key) || listed(PARTICLES, last.key);
    never_dips
        && depth == 0
        && tokens.last().is_some_and(ends)
        && !tokens.windows(2).any(is_c)
        && !outer.iter().any(|token| listed("; , select", token.key))
        && !outer.windows(2).any(|pair| is_operand(pair[0]) && is_operand(pair[1]))
}

/// Functions, types and the aliases of a subquery are left out, as is all but the first part of a dotted name.
pub(super) fn names(expr: &str) -> Result<Vec<String>, String> {
    let lower = expr.to_ascii_lowercase();
    let mut lexer = Lexer::new(expr, &lower, 0..expr.len());
    let tokens = &lexer.by_ref().collect::<Vec<_>>()[..];
    if let Some(effect) = tokens.iter().find(|token| listed(EFFECTS, token.key)) {
        return Err(format!("`{}` has a side effect", effect.text));
    }
    if lexer.unclosed.is_some() || !is_one_expression(tokens) {
        return Err("it is not one expression of sql".into());
    }
    let is_bound = |at: &usize| *at > 0 && (is_operand(&tokens[at - 1]) || listed("as )", tokens[at - 1].key));
    let bound: Vec<_> = (0..tokens.len()).filter(is_bound).map(|at| tokens[at].text).collect();
    let is_free = |(at, token): &(usize, &Token)| {
        let is_own = match key_at(tokens, at + 1) {
            "(" => token.key != "old",
            "." => matches!(token.key, "new" | "old") || key_at(tokens, at + 3) == "(",
            _ => CONSTANTS.has(token.key) || token.key.starts_with('$') || token.key.starts_with("@@"),
        };
        token.is_name()
            && is_operand(token)
            && !is_own
            && !listed(". ::", key_before(tokens, *at))
            && !bound.contains(&token.text)
    };
    Ok(tokens.iter().enumerate().filter(is_free).map(|it| unquoted(it.1).trim_start_matches('@').into()).collect())
}
