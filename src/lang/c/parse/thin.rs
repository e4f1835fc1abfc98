//! Leaves the parser only what the call graph needs of a C definition: declarations, calls, stores and returns.
//!
//! Macros make most of a body's tokens, and most of those are control flow and arithmetic. In C neither can call,
//! so dropping them first saves most of the parser's time. Facts are derived from a parse of the whole text.

use super::super::keywords::{is_keyword, is_specifier, is_tag_word, is_type_word};
use super::super::{lex::Class, preprocess::Token};
use super::{TYPEOF, after_group, text_at};

pub(super) fn thin<'a>(tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let mut thinner = Thinner { out: Vec::with_capacity(tokens.len() / 2), declares: false };
    let open = top_level(tokens).find(|&at| matches!(tokens[at].text, "{" | "="));
    let follows_parameters = |open: usize| open > 0 && tokens[open - 1].text == ")" && tokens[open].text == "{";
    match open.filter(|&open| follows_parameters(open) && after_group(tokens, open) == tokens.len()) {
        Some(open) => {
            thinner.out.extend(&tokens[..=open]);
            thinner.statements(inside(&tokens[open..]), false);
            thinner.out.extend(tokens.last());
        }
        None => thinner.declaration(tokens),
    }
    thinner.out
}

/// The indexes of the tokens that are in no brackets, and of the opening brackets.
fn top_level(tokens: &[Token]) -> impl Iterator<Item = usize> {
    let next = |&at: &usize| {
        Some(if opens(&tokens[at]) { after_group(tokens, at) } else { at + 1 }).filter(|&next| next < tokens.len())
    };
    std::iter::successors((!tokens.is_empty()).then_some(0), next)
}

fn opens(token: &Token) -> bool {
    matches!(token.text.as_bytes(), b"(" | b"[" | b"{")
}

fn inside<'t, 'a>(group: &'t [Token<'a>]) -> &'t [Token<'a>] {
    group.get(1..group.len() - 1).unwrap_or_default()
}

/// The parts between the top-level tokens that `separates` accepts, each with the token that ends it.
fn split<'t, 'a>(
    tokens: &'t [Token<'a>],
    separates: impl Fn(usize) -> bool,
) -> impl Iterator<Item = (&'t [Token<'a>], Option<&'t Token<'a>>)> {
    let mut start = 0;
    let ends = top_level(tokens).filter(move |&at| separates(at)).chain([tokens.len()]);
    ends.map(move |end| (&tokens[std::mem::replace(&mut start, end + 1)..end], tokens.get(end)))
}

fn is_name(token: &Token) -> bool {
    token.class == Class::Word && !is_keyword(token.text)
}

fn starts_type(word: &str) -> bool {
    is_type_word(word) || is_specifier(word) || is_tag_word(word) && word != "class" || word == TYPEOF
}

/// Spelt as only types are, so that `(word)(x)` is a cast.
fn looks_like_type(word: &str) -> bool {
    word.ends_with("_t")
        || word.trim_start_matches('_').len() <= 4
            && word.ends_with(|c: char| c.is_ascii_digit())
            && word.trim_start_matches('_').starts_with(['u', 's', 'i', 'l', 'b'])
        || !word.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// Whether the tokens could call or store.
fn has_effect(tokens: &[Token]) -> bool {
    tokens.iter().enumerate().any(|(at, token)| {
        match (token.text.as_bytes(), at.checked_sub(1).map(|before| &tokens[before])) {
            (b"=" | b"{", _) => true,
            (b"(", Some(before)) if before.text == ")" => {
                let last = text_at(tokens, at.wrapping_sub(2));
                let is_alone =
                    text_at(tokens, at.wrapping_sub(3)) == "(" && !tokens.get(at.wrapping_sub(4)).is_some_and(is_name);
                last != "*" && !is_type_word(last) && last != TYPEOF && !(is_alone && looks_like_type(last))
            }
            (b"(", Some(before)) => is_name(before) || before.text == "]",
            _ => false,
        }
    })
}

/// Whether the token at `at` is an operator whose result is a number.
fn is_arithmetic(tokens: &[Token], at: usize) -> bool {
    match tokens[at].text {
        "/" | "%" | "<<" | ">>" | "<" | ">" | "<=" | ">=" | "==" | "!=" | "|" | "^" | "&&" | "||" | "!" | "~" => true,
        "*" | "&" => {
            at > 0
                && (tokens[at - 1].class != Class::Punct || tokens[at - 1].text == "]")
                && !starts_type(tokens[at - 1].text)
        }
        operator => operator.len() > 1 && operator.ends_with('=') && tokens[at].class == Class::Punct,
    }
}

fn is_declaration(tokens: &[Token]) -> bool {
    let stars = tokens.iter().skip(1).take_while(|token| matches!(token.text, "*" | "const")).count();
    let declares = || {
        tokens.get(1 + stars).is_some_and(|name| name.class == Class::Word)
            && (stars == 0 || matches!(text_at(tokens, 2 + stars), "" | "=" | "," | "["))
    };
    let declares_pointer = || {
        text_at(tokens, 1 + stars) == "("
            && text_at(tokens, 2 + stars) == "*"
            && text_at(tokens, after_group(tokens, 1 + stars)) == "("
    };
    tokens.first().is_some_and(|first| starts_type(first.text) || is_name(first) && (declares() || declares_pointer()))
}

struct Thinner<'a> {
    out: Vec<Token<'a>>,
    /// Whether the innermost block has a declaration so far.
    declares: bool,
}

impl<'a> Thinner<'a> {
    fn punct(&mut self, text: &'a str, near: &Token<'a>) {
        self.out.push(near.respelt(text, Class::Punct));
    }

    fn number(&mut self, near: &Token<'a>) {
        self.out.push(near.respelt("1", Class::Number));
    }

    /// With `yields`, the last statement is the value of the block.
    fn statements(&mut self, tokens: &[Token<'a>], yields: bool) {
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            let rest = &tokens[at..];
            let until = |end: &str| top_level(rest).find(|&at| rest[at].text == end).unwrap_or(rest.len());
            let header = if text_at(rest, 1) == "(" && token.class == Class::Word { after_group(rest, 1) } else { 0 };
            at += match token.text {
                ";" | "else" | "do" => 1,
                "{" => {
                    let end = after_group(rest, 0);
                    self.block(&rest[..end]);
                    end
                }
                "if" | "while" | "switch" | "for" if header > 0 => {
                    self.statements(inside(&rest[1..header]), false);
                    header
                }
                "case" => until(":") + 1,
                "goto" | "break" | "continue" => until(";"),
                _ if token.class == Class::Word && text_at(rest, 1) == ":" => 2,
                // A loop macro that is defined nowhere.
                _ if header > 0
                    && is_name(token)
                    && rest.get(header).is_some_and(|next| next.text == "{" || next.class == Class::Word) =>
                {
                    self.effects(&rest[..header]);
                    header
                }
                _ => {
                    let end = until(";");
                    self.statement(&rest[..end], yields && end + 1 >= rest.len());
                    end.max(1)
                }
            };
        }
    }

    fn block(&mut self, group: &[Token<'a>]) {
        let start = self.out.len();
        self.out.push(group[0]);
        let outer = std::mem::take(&mut self.declares);
        self.statements(inside(group), false);
        // Braces matter only as the scope of a declaration.
        if std::mem::replace(&mut self.declares, outer) {
            self.punct("}", &group[group.len() - 1]);
        } else {
            self.out.remove(start);
        }
    }

    fn statement(&mut self, tokens: &[Token<'a>], is_value: bool) {
        let [first, rest @ ..] = tokens else { return };
        if first.text == "return" {
            if !rest.iter().any(is_name) || !has_effect(rest) && rest[0].text == "-" {
                return;
            }
            self.out.push(*first);
            self.value(rest);
        } else if is_declaration(tokens) {
            self.declares = true;
            self.declaration(tokens);
        } else if is_value {
            self.value(tokens);
        } else {
            return self.effects(tokens);
        }
        self.punct(";", &tokens[tokens.len() - 1]);
    }

    /// Copies a declaration, thinning its initializers.
    fn declaration(&mut self, tokens: &[Token<'a>]) {
        for (part, end) in split(tokens, |at| matches!(tokens[at].text, "," | ";")) {
            let value = top_level(part).find(|&at| part[at].text == "=").map_or(part.len(), |at| at + 1);
            // What initializes a local with no name in it says nothing.
            let is_idle = self.declares && value < part.len() && !part[value..].iter().any(is_name);
            self.out.extend(&part[..value - usize::from(is_idle)]);
            self.value(if is_idle { &[] } else { &part[value..] });
            self.out.extend(end);
        }
    }

    /// Writes a statement for each call and store in an expression whose value does not matter.
    fn effects(&mut self, tokens: &[Token<'a>]) {
        if !has_effect(tokens) {
            return;
        }
        for (part, _) in split(tokens, |at| tokens[at].text == ",") {
            let operator = top_level(part).find(|&at| matches!(part[at].text, "=" | "?"));
            let stored = operator.filter(|&at| part[at].text == "=").map(|at| &part[at + 1..]);
            if stored.is_some_and(|value| {
                value.iter().any(|it| is_name(it) && !matches!(it.text, "NULL" | "true" | "false"))
                    && !top_level(value).any(|at| is_arithmetic(value, at) && !value.iter().any(|it| it.text == "?"))
            }) {
                self.value(part);
                self.punct(";", &part[part.len() - 1]);
                continue;
            }
            let separates =
                |at: usize| is_arithmetic(part, at) || matches!(part[at].text, "=" | "?" | ":" | "+" | "-" | "&" | "*");
            split(part, separates).for_each(|(operand, _)| self.operand_effects(operand));
        }
    }

    fn operand_effects(&mut self, tokens: &[Token<'a>]) {
        if !has_effect(tokens) || tokens[0].text == "sizeof" {
            return;
        }
        let first = if opens(&tokens[0]) { after_group(tokens, 0) } else { 1 };
        let is_cast = tokens[0].text == "("
            && first < tokens.len()
            && text_at(tokens, first) != "{"
            && (starts_type(text_at(tokens, 1))
                || text_at(tokens, first - 2) == "*"
                || first == 3 && looks_like_type(tokens[1].text));
        match tokens[0].text {
            "(" if first == tokens.len() => self.effects(inside(tokens)),
            "{" => self.block(tokens),
            "__builtin_expect" | "__builtin_constant_p" | "__builtin_choose_expr" => {
                self.effects(inside(&tokens[1..after_group(tokens, 1).max(2)]))
            }
            _ if is_cast => self.operand_effects(&tokens[first..]),
            _ => {
                self.value(tokens);
                self.punct(";", &tokens[tokens.len() - 1]);
            }
        }
    }

    /// Copies an expression or a list, with a literal in place of each number that takes no call to work out.
    fn value(&mut self, tokens: &[Token<'a>]) {
        for (part, comma) in split(tokens, |at| tokens[at].text == ",") {
            let is_designated = matches!(text_at(part, 0), "." | "[");
            let is_number =
                |at| is_arithmetic(part, at) && !top_level(part).any(|at| matches!(part[at].text, "?" | "="));
            let is_expression = part.len() > 2 && !is_designated && !is_declaration(part);
            if is_expression && top_level(part).any(is_number) && !has_effect(part) {
                self.number(&part[0]);
            } else {
                self.copy(part);
            }
            self.out.extend(comma);
        }
    }

    fn copy(&mut self, tokens: &[Token<'a>]) {
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            let takes_type = matches!(token.text, "sizeof" | "_Alignof" | "__alignof__" | "__builtin_constant_p")
                && text_at(tokens, at + 1) == "(";
            let end = if takes_type {
                after_group(tokens, at + 1)
            } else if opens(token) {
                after_group(tokens, at)
            } else {
                at + 1
            };
            let (group, last) = (&tokens[at..end], &tokens[end - 1]);
            at = end;
            if takes_type {
                self.number(token);
                continue;
            }
            self.out.push(*token);
            // The types of its operands choose what is called.
            if token.text == "_Generic" && text_at(tokens, at) == "(" {
                let end = after_group(tokens, at);
                self.out.extend(&tokens[std::mem::replace(&mut at, end)..end]);
            }
            if group.len() == 1 {
                continue;
            }
            let inner = inside(group);
            match token.text {
                "(" if text_at(inner, 0) == "{" && after_group(inner, 0) == inner.len() => {
                    self.out.push(inner[0]);
                    self.statements(inside(inner), true);
                    self.punct("}", last);
                }
                "(" if starts_type(text_at(inner, 0)) => self.out.extend(inner),
                "(" => self.value(inner),
                "[" if !inner.is_empty() && !has_effect(inner) => self.number(token),
                "{" if !inner.iter().any(is_name) => {}
                _ => self.value(inner),
            }
            self.out.push(*last);
        }
    }
}
