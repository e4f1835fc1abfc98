//! A postcondition as a caller would write it after one call, in the caller's own variables.
//!
//! It goes by tokens, and is only for a condition that has compiled in its function. The result may still not compile,
//! as where it names what is private.

use super::super::super::keywords;
use super::super::super::lex::{Class, Lexeme, Lexer};
use super::forms::RETURN_VALUE;
use crate::base::words::listed;

/// In a method, any other name that is not in capitals is taken for a member.
const NOT_MEMBERS: &str =
    "strlen strnlen strcmp strncmp strchr memcmp memchr abs fabs isnan isfinite errno nullptr true false";

/// What the caller has for the names in a condition.
pub(crate) trait Caller {
    fn argument(&self, parameter: &str) -> Option<String>;
    /// A pointer to the object of a method.
    fn receiver(&self) -> Option<String>;
    /// These three each give a variable.
    fn result(&mut self) -> Option<String>;
    fn save(&mut self, expression: String) -> String;
    fn index(&mut self, wish: &str) -> String;
}

pub(crate) struct Restated {
    /// Those of the `for` and `if` statements around the test, each with a space after it.
    pub heads: String,
    pub test: String,
}

/// Absent if a caller cannot say it, as with `capacity`, or a quantifier inside an expression.
pub(crate) fn restate(condition: &str, caller: &mut dyn Caller) -> Option<Restated> {
    let all: Vec<_> = Lexer::new(condition).collect();
    let has = |names: &str| all.iter().any(|it| listed(names, it.text));
    // These would compare bytes that were not saved.
    if has("old") && has("memcmp strcmp strncmp") {
        return None;
    }
    let (mut writer, mut heads, mut tokens) =
        (Writer { caller, indices: Vec::new(), is_old: false }, String::new(), &all[..]);
    while let Some((name, parts, _)) = call(tokens).filter(|it| it.2 == tokens.len()) {
        match (name, &parts[..]) {
            ("implies", &[premise, rest]) => {
                heads += &format!("if ({}) ", writer.spell(premise)?);
                tokens = rest;
            }
            ("forall", &[[index], low, high, rest]) => {
                let (low, high, name) = (writer.spell(low)?, writer.spell(high)?, writer.caller.index(index.text));
                heads += &format!("for (long {name} = {low}; {name} < (long){}; {name}++) ", enclosed(high));
                writer.indices.push((index.text.into(), name));
                tokens = rest;
            }
            _ => break,
        }
    }
    Some(Restated { heads, test: writer.spell(tokens)? })
}

/// The name, the arguments and the number of tokens of the call that these start with.
fn call<'t, 'a>(tokens: &'t [Lexeme<'a>]) -> Option<(&'a str, Vec<&'t [Lexeme<'a>]>, usize)> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 2, 0);
    tokens.get(1).filter(|it| it.text == "(")?;
    for (at, token) in tokens.iter().enumerate().skip(2) {
        match token.text {
            "(" | "[" => depth += 1,
            "," | ")" if depth == 0 => {
                parts.push(&tokens[std::mem::replace(&mut start, at + 1)..at]);
                if token.text == ")" {
                    return Some((tokens[0].text, parts, at + 1));
                }
            }
            ")" | "]" => depth -= 1,
            _ => {}
        }
    }
    None
}

/// In parentheses, unless it is a name, a literal or a member.
fn enclosed(text: String) -> String {
    let is_plain = Lexer::new(&text).all(|it| it.class != Class::Punct || matches!(it.text, "." | "->" | "::"));
    if is_plain { text } else { format!("({text})") }
}

struct Writer<'w> {
    caller: &'w mut dyn Caller,
    indices: Vec<(String, String)>,
    is_old: bool,
}

impl Writer<'_> {
    fn spell(&mut self, tokens: &[Lexeme]) -> Option<String> {
        let (mut text, mut at) = (String::new(), 0);
        let word = |at: usize| tokens.get(at).map_or("", |it| it.text);
        while let Some(token) = tokens.get(at) {
            text += if token.after_space && at > 0 { " " } else { "" };
            if token.class != Class::Word
                || matches!(word(at.wrapping_sub(1)), "." | "->" | "::")
                || word(at + 1) == "::"
            {
                text += token.text;
                at += 1;
                continue;
            }
            if let Some((name, parts, length)) =
                call(&tokens[at..]).filter(|it| listed("old implies forall exists capacity parameter", it.0))
            {
                text += &self.form(name, &parts)?;
                at += length;
                continue;
            }
            let value = self.name(token.text)?;
            let follows_operand =
                at >= 2 && (tokens[at - 2].class != Class::Punct || matches!(word(at - 2), ")" | "]"));
            match value.strip_prefix('&') {
                Some(variable) if word(at + 1) == "->" => {
                    text += &format!("{variable}.");
                    at += 1;
                }
                Some(variable) if text.ends_with('*') && !follows_operand && word(at + 1) != "[" => {
                    text.pop();
                    text += variable;
                }
                Some(_) if word(at + 1) != "[" => text += &value,
                _ => text += &enclosed(value),
            }
            at += 1;
        }
        Some(text)
    }

    fn form(&mut self, name: &str, parts: &[&[Lexeme]]) -> Option<String> {
        match (name, parts) {
            ("parameter", [[name]]) => self.caller.argument(name.text).map(enclosed),
            ("implies", [premise, rest]) => {
                Some(format!("(!{} || ({}))", enclosed(self.spell(premise)?), self.spell(rest)?))
            }
            ("old", [inner]) => {
                let was_old = std::mem::replace(&mut self.is_old, true);
                let value = self.spell(inner);
                self.is_old = was_old;
                value.map(|it| self.caller.save(it))
            }
            _ => None,
        }
    }

    fn name(&mut self, name: &str) -> Option<String> {
        if let Some((_, own)) = self.indices.iter().rfind(|it| it.0 == name) {
            return (!self.is_old).then(|| own.clone());
        }
        if let Some(argument) = self.caller.argument(name) {
            return Some(argument);
        }
        if name == "result" || name == RETURN_VALUE {
            return self.caller.result();
        }
        let is_constant = !name.contains(char::is_lowercase)
            || name.strip_prefix('k').is_some_and(|it| it.starts_with(char::is_uppercase));
        let is_other = is_constant || keywords::is_keyword(name) || name.ends_with("_t") || listed(NOT_MEMBERS, name);
        Some(match self.caller.receiver() {
            Some(object) if name == "this" => object,
            Some(object) if !is_other => {
                object.strip_prefix('&').map_or(format!("{object}->{name}"), |it| format!("{it}.{name}"))
            }
            _ => name.into(),
        })
    }
}
