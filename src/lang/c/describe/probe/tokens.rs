//! A condition's text to a syntax tree, by way of tokens that the parser can read in one way only.

use super::super::super::lex::{Class, Lexer};
use super::super::super::parse::{self, Kind, Node};
use super::super::super::preprocess::{self, Token};
use super::super::super::resolve::{Scope, Want};
use super::super::{super::ir::Traits, super::keywords, Subject};
use crate::base::model::FactKind;

/// A macro can make a long expression of a short one, and the guards grow with the square of it.
const MAX_TOKENS: usize = 600;

/// How deep the brackets that are written may nest.
const MAX_DEPTH: i32 = 48;

fn is_too_deep(text: &str) -> bool {
    let mut depth = 0;
    Lexer::new(text).any(|token| {
        depth += i32::from(matches!(token.text, "(" | "[")) - i32::from(matches!(token.text, ")" | "]"));
        depth > MAX_DEPTH
    })
}

/// Whether a macro's expansion is a constant, which can stay as written and so follow the real build's flags.
fn is_constant(tokens: &[Token]) -> bool {
    let is_plain = |token: &Token| {
        token.class != Class::Punct
            || matches!(token.text, "(" | ")" | "+" | "-" | "*" | "<<" | ">>" | "|" | "&" | "~" | "^")
    };
    let calls_or_reads = |pair: &[Token]| match (pair[0].class, pair[0].text, pair[1].text) {
        (Class::Word, name, "(") => name != "sizeof",
        (Class::Punct, before, "*") => before != ")",
        _ => false,
    };
    let names_only_types = tokens
        .iter()
        .all(|token| token.class != Class::Word || keywords::is_keyword(token.text) || token.text.ends_with("_t"));
    tokens.iter().all(is_plain)
        && names_only_types
        && !tokens.windows(2).any(calls_or_reads)
        && tokens.iter().any(|token| matches!(token.class, Class::Number | Class::Char | Class::String))
}

/// The name that a callee ends with, before any template arguments.
pub(super) fn last_name<'t>(tokens: &[Token<'t>]) -> &'t str {
    let mut depth = 0;
    for token in tokens.iter().rev() {
        match token.text {
            ">" => depth += 1,
            ">>" => depth += 2,
            "<" => depth -= 1,
            name if depth == 0 => return name,
            _ => {}
        }
    }
    ""
}

impl<'s> Subject<'s, '_> {
    pub(super) fn names_type(&self, name: &str) -> bool {
        let found = self.resolver.find_name(name.into(), &Scope::of(self.item), Want::Any);
        !self.is_parameter(name) && found.first().map_or(name.ends_with("_t"), |found| found.item.is_type())
    }

    /// Lends the expression to `work`, with the function's macros expanded.
    pub(super) fn parse_condition<T>(
        &self,
        text: &str,
        kind: FactKind,
        work: impl FnOnce(Node) -> Result<T, String>,
    ) -> Result<T, String> {
        let tokens = self.condition_tokens(text, kind)?;
        let syntax = parse::parse(&tokens, self.is_cpp(), None, parse::Extent::Whole, self.source.arena)?;
        // The parser drops what it takes for noise, which here would change the meaning.
        let is_whole = syntax.errors == 0 && syntax.tokens.len() == tokens.len();
        let returned = syntax.root().descendants().find(|node| node.kind() == Kind::ReturnStatement && is_whole);
        work(returned.and_then(|node| node.children().next()).ok_or("it does not parse as one expression")?)
    }

    /// The tokens of `int f() { return (TEXT); }`.
    fn condition_tokens(&self, text: &str, kind: FactKind) -> Result<Vec<Token<'s>>, String> {
        if is_too_deep(text) {
            return Err("it is nested too deeply".into());
        }
        let (text, is_active) = (self.source.arena.alloc_str(text), !self.item.traits.has(Traits::INACTIVE));
        let expanded = preprocess::expand_text(self.source, text, is_active, &is_constant);
        if expanded.len() > MAX_TOKENS {
            return Err(format!("it has more than {MAX_TOKENS} tokens once its macros are expanded"));
        }
        let (mut tokens, mut depth, mut at): (Vec<Token>, _, _) = (Vec::new(), 0, 0);
        while let Some(&token) = expanded.get(at) {
            depth += i32::from(token.text == "(") - i32::from(token.text == ")");
            let is_foreign = matches!(token.text, ";" | "{" | "}" | "\"" | "'" | "\\")
                || token.text.contains('\n')
                || token.text.contains("??");
            if depth < 0 || is_foreign || token.text.to_ascii_lowercase().starts_with("focal_") {
                return Err(format!("it is not one expression, at `{}`", token.text));
            }
            let follows_name = tokens.last().is_some_and(|before| {
                before.class == Class::Word && before.text != "sizeof" || before.text == ">" && self.is_cpp()
            });
            // `(name) * x` is a cast or a product, by what the name is.
            match expanded[at..] {
                [open, name, close, ..]
                    if (open.text, close.text) == ("(", ")") && name.class == Class::Word && !follows_name =>
                {
                    // A template's parameter may be a value too, but then no operand follows it.
                    let precedes_operand =
                        expanded.get(at + 3).is_some_and(|it| it.class != Class::Punct || it.text == "(");
                    let is_type_parameter = precedes_operand && self.is_template_parameter(name.text);
                    if keywords::is_keyword(name.text) || self.names_type(name.text) || is_type_parameter {
                        tokens.extend([open, name.respelt("const", Class::Word), name, close]);
                    } else {
                        tokens.push(name);
                    }
                    (depth, at) = (depth - 1, at + 3);
                }
                _ => {
                    tokens.push(token);
                    at += 1;
                }
            }
        }
        let tokens = self.settle_result(tokens, kind)?;
        let Some(&first) = tokens.first() else { return Err("it is empty once its macros are expanded".into()) };
        let is_open = |last: &Token| last.class == Class::Punct && !matches!(last.text, ")" | "]" | "++" | "--");
        if depth > 0 || tokens.last().is_some_and(is_open) {
            return Err("it ends too soon".into());
        }
        let made = |words: &'static str| {
            let class = |word: &str| if word.starts_with(char::is_alphabetic) { Class::Word } else { Class::Punct };
            words.split(' ').map(move |word| first.respelt(word, class(word)))
        };
        Ok(made("int f ( ) { return (").chain(tokens).chain(made(") ; }")).collect())
    }
}
