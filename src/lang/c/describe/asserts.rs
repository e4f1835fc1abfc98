//! The asserts that guard a function's entry, as preconditions.
//!
//! A macro is an assert if its definition in any arm stops on one of its arguments. Asserts are usually compiled out,
//! so their conditions are read from the invocations as written.

use super::super::lex::{self, Class, Lexeme, Lexer};
use super::super::parse::{Field, Kind};
use super::super::platform::{listed, words};
use super::super::script::{Action, MacroKey, Script};
use super::{Subject, condition};
use crate::base::model::{Fact, FactKind, Origin};

/// Words in the name of something that does not return.
const STOPPING_WORDS: &str =
    "abort exit trap assert assertion panic bug bugcheck fatal die unreachable breakpoint debugbreak";

const MAX_MACRO_DEPTH: usize = 6;

/// Which argument a macro tests, and whether it stops when that is true rather than false.
#[derive(Clone, Copy)]
struct Assertion {
    argument: usize,
    stops_if_true: bool,
}

/// The comma-separated parts of the parentheses that `tokens` start with.
pub(crate) fn arguments<'t, 'a>(tokens: &'t [Lexeme<'a>]) -> Vec<&'t [Lexeme<'a>]> {
    let (mut parts, mut depth, mut start) = (Vec::new(), 0, 1);
    for (at, token) in tokens.iter().enumerate().take_while(|_| tokens[0].text == "(") {
        depth += i32::from(matches!(token.text, "(" | "[" | "{")) - i32::from(matches!(token.text, ")" | "]" | "}"));
        if depth == 0 || depth == 1 && token.text == "," {
            parts.push(&tokens[start..at]);
            start = at + 1;
        }
        if depth == 0 {
            break;
        }
    }
    parts
}

pub(super) fn written(script: &Script, tokens: &[Lexeme]) -> String {
    tokens
        .first()
        .zip(tokens.last())
        .map(|(first, last)| lex::squeeze(script.slice(first.offset, last.end())))
        .unwrap_or_default()
}

impl Subject<'_, '_> {
    pub(super) fn entry_asserts(&self) -> Vec<Fact> {
        let Some(body) = self.node.and_then(|node| node.field(Field::Body)) else { return Vec::new() };
        let Some(open) = body.tokens().first().filter(|open| open.via().is_none()) else { return Vec::new() };
        let is_preamble = |statement: &super::Node| {
            let first = statement.tokens().first();
            let leaves =
                statement.descendants().any(|it| matches!(it.kind(), Kind::ReturnStatement | Kind::GotoStatement));
            let is_inert = |first: &super::Token| {
                first.via().is_some()
                    || matches!(first.text, ";" | "(")
                    || self.assertion(first.text, None, 0).is_some()
            };
            let changes = statement.descendants().any(|it| {
                matches!(it.kind(), Kind::AssignmentExpression | Kind::UpdateExpression)
                    && it.tokens().iter().all(|token| token.via().is_none())
            });
            !leaves && !changes && (statement.kind() == Kind::Declaration || first.is_some_and(is_inert))
        };
        let end = body
            .children()
            .find(|statement| !is_preamble(statement))
            .and_then(|first| first.tokens().first())
            .map_or(self.item.span.end, |token| token.offset);
        let tokens: Vec<_> = Lexer::within(
            &self.script.text,
            open.offset + 1,
            end.clamp(open.offset + 1, self.item.span.end.max(open.offset + 1)),
        )
        .collect();
        let (mut facts, mut depth) = (Vec::new(), 0);
        let is_in_test = super::super::platform::is_test(self.workspace.files.tree.path(self.item.span.file));
        for (at, token) in tokens.iter().enumerate() {
            depth += i32::from(matches!(token.text, "(" | "{")) - i32::from(matches!(token.text, ")" | "}"));
            let is_skipped = || {
                self.source.output.arms.iter().any(|arm| {
                    !arm.active
                        && arm.file == self.item.span.file
                        && arm.text.contains(&token.offset)
                        && arm.text.start > open.offset
                })
            };
            let Some(assertion) = (depth == 0 && token.class == Class::Word && !is_skipped())
                .then(|| self.assertion(token.text, None, 0))
                .flatten()
            else {
                continue;
            };
            let Some(tested) = arguments(&tokens[at + 1..]).get(assertion.argument).copied() else { continue };
            // A test's checks are never compiled out, so it may do its work inside them.
            if is_in_test && tested.windows(2).any(|pair| pair[0].class == Class::Word && pair[1].text == "(") {
                break;
            }
            let names_local = |(at, it): (usize, &Lexeme)| {
                self.is_local(it.text)
                    && !self.is_parameter(it.text)
                    && (at == 0 || !matches!(tested[at - 1].text, "." | "->"))
            };
            if tested.iter().enumerate().any(names_local) || !tested.iter().any(|it| it.class == Class::Word) {
                continue;
            }
            let text = if assertion.stops_if_true {
                format!("!({})", written(self.script, tested))
            } else {
                written(self.script, tested)
            };
            facts.push(condition(
                FactKind::Precondition,
                Origin::Assert,
                text.clone(),
                Some(text),
                self.script.lines().line_of(token.offset),
            ));
        }
        facts
    }

    /// Whether an assert is written at this place in the function.
    pub(super) fn starts_assert(&self, offset: u32) -> bool {
        let first = Lexer::within(&self.script.text, offset, self.item.span.end).next();
        first.is_some_and(|word| self.is_assert(word.text))
    }

    pub(super) fn is_assert(&self, name: &str) -> bool {
        self.assertion(name, None, 0).is_some()
    }

    /// `near` is the file of the macro that uses this one, where an arm that is not compiled may define it.
    fn assertion(&self, name: &str, near: Option<&Script>, depth: usize) -> Option<Assertion> {
        let (key, plain) = (MacroKey::of(name), Assertion { argument: 0, stops_if_true: false });
        if name == "assert" {
            return Some(plain);
        }
        let home = self.source.output.macros.get(key).map(|defined| defined.script);
        let scripts = home.into_iter().chain(near).chain([self.script]).filter(|_| depth < MAX_MACRO_DEPTH);
        let mut definitions = scripts
            .flat_map(|script| script.directives.iter().map(move |it| (script, it)))
            .filter(|(_, it)| it.key == key && matches!(it.action, Action::Define(_)))
            .peekable();
        if definitions.peek().is_none() {
            // The header that defines it is missing, so only its name can tell.
            return (words(name).last().is_some_and(|last| listed("assert dcheck", last)) || name == "CHECK")
                .then_some(plain);
        }
        definitions.find_map(|(script, directive)| {
            self.assertion_in(script, &script.operands(directive).skip(1).collect::<Vec<_>>(), depth)
        })
    }

    /// `definition` is what follows a macro's name.
    fn assertion_in(&self, script: &Script, definition: &[Lexeme], depth: usize) -> Option<Assertion> {
        if definition.first()?.text != "(" || definition[0].after_space {
            let [alias] = definition else { return None };
            return self.assertion(alias.text, Some(script), depth + 1);
        }
        let params = arguments(definition);
        let body = definition.get(definition.iter().position(|token| token.text == ")")? + 1..)?;
        // Tokens that only wrap one parameter, and how often they negate it.
        let lone_parameter = |tokens: &[Lexeme]| {
            let mut named = tokens.iter().filter_map(|token| {
                params.iter().position(|param| param.first().is_some_and(|it| it.text == token.text))
            });
            let wraps = |it: &Lexeme| matches!(it.text, "(" | ")" | "!" | "," | "&&") || it.class != Class::Punct;
            let argument = named.next().filter(|_| tokens.iter().all(wraps))?;
            Some((argument, tokens.iter().filter(|it| it.text == "!").count() % 2 == 1))
        };
        let stops = |tokens: &[Lexeme]| {
            tokens
                .iter()
                .any(|it| it.class == Class::Word && words(it.text).iter().any(|word| listed(STOPPING_WORDS, word)))
        };
        body.iter().enumerate().find_map(|(at, token)| {
            let (before, after) = (&body[..at], &body[at + 1..]);
            let ((argument, negated), stops_if_true) = match token.text {
                "if" => {
                    let tested = *arguments(after).first()?;
                    let mut branches = after[tested.len()..].split(|it| it.text == "else");
                    (
                        lone_parameter(tested)?,
                        if stops(branches.next()?) { true } else { stops(branches.next()?).then_some(false)? },
                    )
                }
                "?" => {
                    let mut branches = after.split(|it| it.text == ":");
                    (
                        lone_parameter(before)?,
                        if stops(branches.next()?) { true } else { stops(branches.next()?).then_some(false)? },
                    )
                }
                "||" if stops(after) => (lone_parameter(before)?, false),
                name if token.class == Class::Word
                    && !before.iter().any(|it| matches!(it.text, "if" | "?"))
                    && after.first()?.text == "(" =>
                {
                    let inner = self.assertion(name, Some(script), depth + 1)?;
                    (lone_parameter(arguments(after).get(inner.argument)?)?, inner.stops_if_true)
                }
                _ => return None,
            };
            Some(Assertion { argument, stops_if_true: stops_if_true != negated })
        })
    }
}
