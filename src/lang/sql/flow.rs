//! A body's branches, what is tested on the way to each place in it, and its ways out.
//!
//! Most dialects close each construct, as in `IF ... THEN ... END IF`. T-SQL's `IF` and `WHILE` govern one statement.

use super::cursor::{Cursor, items, key_at, key_before, quoted, spelled};
use super::keywords::BODY_STATEMENTS;
use super::statements::opens_block;
use super::token::Token;
use crate::base::model::{Fact, FactKind, Origin};
use crate::base::source::Lines;
use crate::base::words::listed;
use crate::lang::Branch;

/// Deeper constructs are not looked at.
pub(super) const MAX_DEPTH: usize = 200;

/// How many of the innermost tests on the way to a place are given.
const MAX_GUARDS: usize = 24;
const MAX_EXITS: usize = 40;
const MAX_CLAUSE_TOKENS: usize = 2000;

/// A place in `Flow::guards`, if anything has been tested.
type Guard = Option<usize>;

#[derive(Default)]
pub(super) struct Flow {
    /// Each test, and the one before it.
    guards: Vec<(String, Guard)>,
    /// The innermost test from each offset on.
    stretches: Vec<(usize, Guard)>,
    /// The kind, condition and line of each, and what leads to it.
    branches: Vec<(&'static str, String, u32, Guard)>,
    pub facts: Vec<Fact>,
    pub is_too_deep: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Construct {
    Block,
    /// The part of a block after `EXCEPTION`.
    Handlers,
    If,
    Case,
    Loop,
    /// T-SQL's, with the place of the statement that it governs.
    Single(usize),
}

struct Open {
    construct: Construct,
    inside: Guard,
    /// What holds if none of its arms so far is taken.
    otherwise: Guard,
    /// What a simple `CASE` compares.
    subject: String,
}

struct Walk<'a> {
    tokens: &'a [Token<'a>],
    lines: &'a Lines,
    flow: Flow,
    open: Vec<Open>,
    parentheses: usize,
    /// Nothing but asserts has run yet.
    is_at_entry: bool,
}

impl Flow {
    pub fn of(tokens: &[Token], lines: &Lines) -> Self {
        let mut walk =
            Walk { tokens, lines, flow: Self::default(), open: Vec::new(), parentheses: 0, is_at_entry: false };
        let mut at = 0;
        while at < tokens.len() && !walk.flow.is_too_deep {
            walk.end_single(at);
            let guard = walk.guard();
            if walk.flow.stretches.last().is_none_or(|last| last.1 != guard) {
                walk.flow.stretches.push((tokens[at].start, guard));
            }
            at = walk.step(at).unwrap_or(0).max(at + 1);
            walk.flow.is_too_deep = walk.open.len() > MAX_DEPTH;
        }
        walk.flow
    }

    fn spell(&self, guard: Guard) -> Vec<String> {
        let chain = std::iter::successors(guard, |at| self.guards[*at].1).take(MAX_GUARDS);
        let mut tests: Vec<_> = chain.map(|at| self.guards[at].0.clone()).collect();
        tests.reverse();
        tests
    }

    /// What is tested on the way to an offset, outermost first.
    pub fn guards_at(&self, offset: usize) -> Vec<String> {
        self.spell(self.stretches[..self.stretches.partition_point(|it| it.0 <= offset)].last().and_then(|it| it.1))
    }

    pub fn branches(&self) -> Vec<Branch> {
        let branch = |(kind, condition, line, guard): &(&str, String, u32, Guard)| Branch {
            line: *line,
            kind: (*kind).into(),
            condition: condition.clone(),
            reached_when: self.spell(*guard),
            via_macro: None,
        };
        self.branches.iter().map(branch).collect()
    }
}

impl<'a> Walk<'a> {
    fn guard(&self) -> Guard {
        self.open.last().and_then(|open| open.inside)
    }

    fn innermost(&self) -> Option<Construct> {
        self.open.last().map(|open| open.construct)
    }

    fn line(&self, at: usize) -> u32 {
        self.lines.line_of(self.tokens[at].start as u32)
    }

    fn push(&mut self, construct: Construct) {
        self.open.push(Open { construct, inside: self.guard(), otherwise: self.guard(), subject: String::new() });
    }

    /// Enters the next arm of the innermost construct.
    fn arm(&mut self, kind: &'static str, condition: String, at: usize) {
        let line = self.line(at);
        let Some(open) = self.open.last_mut() else { return };
        let (before, first) = (open.otherwise, self.flow.guards.len());
        self.flow.guards.extend([(condition.clone(), before), (format!("NOT ({condition})"), before)]);
        self.flow.branches.push((kind, condition, line, before));
        (open.inside, open.otherwise) = (Some(first), if kind == "catch" { before } else { Some(first + 1) });
    }

    /// `IF(a, b, c)` is MySQL's function, and `IF EXISTS name` is part of a definition.
    fn is_if_statement(&self, at: usize) -> bool {
        let mut rest = Cursor::new(&self.tokens[..self.tokens.len().min(at + MAX_CLAUSE_TOKENS)], at + 1);
        if rest.eat("exists") || rest.eat("not exists") {
            return rest.key() == "(";
        }
        rest.group().is_none_or(|list| key_at(list, 0) == "select" || items(list).len() != 3)
    }

    /// The tokens from `start` to one of `ends` or to the next statement, passing over any `CASE`.
    fn clause(&self, start: usize, ends: &str) -> &'a [Token<'a>] {
        let tokens = &self.tokens[start..self.tokens.len().min(start + MAX_CLAUSE_TOKENS)];
        let mut cases = 0;
        Cursor::new(tokens, 0).until(|at, token| {
            let is_function = matches!(token.key, "update" | "insert" | "truncate") && key_at(tokens, at + 1) == "(";
            let is_statement =
                BODY_STATEMENTS.has(token.key) && (token.key != "if" || self.is_if_statement(start + at));
            let is_own = key_before(tokens, at) == "." || matches!(ends, "loop" | ";");
            let stops = cases == 0
                && (listed(ends, token.key) || token.key == "end" || is_statement && !is_function && !is_own);
            cases += i32::from(token.key == "case") - i32::from(token.key == "end");
            stops || token.key == ";"
        })
    }

    /// Leaves each T-SQL `IF` or `WHILE` whose statement has ended before this token.
    fn end_single(&mut self, at: usize) {
        let key = self.tokens[at].key;
        while let Some(Construct::Single(start)) = self.innermost().filter(|_| self.parentheses == 0) {
            let first = key_at(self.tokens, start);
            let goes_on = listed("insert update merge with declare", first) && listed("select set exec execute", key)
                || listed("union all except intersect", key_before(self.tokens, at))
                || key == "if" && !self.is_if_statement(at);
            let is_after_end = key_before(self.tokens, at) == ";" || listed("else end", key);
            let has_ended = at > start && key != ";" && (is_after_end || BODY_STATEMENTS.has(key) && !goes_on);
            let awaits_else = key == "else" && key_before(self.tokens, start) != "else";
            if !has_ended || awaits_else || (key, key_at(self.tokens, at + 1)) == ("begin", "catch") {
                return;
            }
            self.open.pop();
        }
    }

    fn fact(&mut self, kind: FactKind, text: String, expr: Option<String>, at: usize) {
        let origin = (kind == FactKind::Precondition).then_some(Origin::Assert);
        if self.flow.facts.iter().filter(|fact| fact.kind == kind).count() < MAX_EXITS {
            self.flow.facts.push(Fact { kind, text, expr, origin, line: self.line(at), via: None, incidental: None });
        }
    }

    fn exit(&mut self, at: usize) {
        let ends = if matches!(self.tokens[at].key, "raise" | "signal" | "resignal") { ";" } else { "else" };
        let text = quoted(&self.tokens[at..=at + self.clause(at + 1, ends).len()]);
        let tests = self.flow.spell(self.guard());
        let is_loose =
            |test: &str| tests.len() > 1 && !test.starts_with("NOT (") && test.to_lowercase().contains(" or ");
        let tests: Vec<_> = tests.iter().map(|it| if is_loose(it) { format!("({it})") } else { it.clone() }).collect();
        self.fact(FactKind::Return, text, Some(tests.join(" AND ")).filter(|guard| !guard.is_empty()), at);
    }

    /// `IF` or `WHILE`, whose condition one of `ends` closes unless it is T-SQL's.
    fn test(&mut self, at: usize, kind: &'static str, construct: Construct, ends: &str) -> usize {
        let condition = self.clause(at + 1, ends);
        let end = at + 1 + condition.len();
        let is_closed = listed(ends, key_at(self.tokens, end));
        self.push(if is_closed { construct } else { Construct::Single(end) });
        self.arm(kind, quoted(condition), at);
        end + usize::from(is_closed)
    }

    /// Gives the token to go on from, unless that is the next.
    fn step(&mut self, at: usize) -> Option<usize> {
        let (key, before, next) = (self.tokens[at].key, key_before(self.tokens, at), key_at(self.tokens, at + 1));
        let is_first = at == 0 || matches!(before, ";" | "begin" | "then" | "else" | "loop" | "do" | ":" | ">");
        let was_at_entry = std::mem::take(&mut self.is_at_entry);
        match key {
            "(" => self.parentheses += 1,
            ")" => self.parentheses = self.parentheses.saturating_sub(1),
            _ if before == "." => {}
            "begin" if opens_block(next) => {
                self.is_at_entry = self.open.is_empty();
                self.push(Construct::Block);
                if next == "catch" {
                    self.arm("catch", "any error".into(), at);
                }
            }
            "if" if self.is_if_statement(at) => return Some(self.test(at, "if", Construct::If, "then")),
            "while" => return Some(self.test(at, "loop", Construct::Loop, "loop do")),
            "for" | "foreach" if is_first => {
                let range = self.clause(at + 1, "loop");
                let end = Some(at + 1 + range.len()).filter(|end| key_at(self.tokens, *end) == "loop")?;
                self.push(Construct::Loop);
                self.arm("loop", format!("more of {}", quoted(range)), at);
                return Some(end + 1);
            }
            "loop" | "repeat" if is_first && next != "(" => self.push(Construct::Loop),
            "case" => {
                self.push(Construct::Case);
                self.open.last_mut()?.subject = quoted(self.clause(at + 1, "when case"));
            }
            "exception" if next == "when" => self.open.last_mut()?.construct = Construct::Handlers,
            "elsif" | "elseif" | "when" => return self.next_arm(at),
            "else" => {
                let open = self.open.last_mut()?;
                open.inside = open.otherwise;
                if let Construct::Single(start) = &mut open.construct {
                    *start = at + 1;
                }
            }
            "end" => {
                // In T-SQL an `IF` or `WHILE` after `END` starts another statement.
                let closed = self.open.pop()?.construct;
                let is_named = matches!(closed, Construct::If | Construct::Loop) || next == "case";
                return Some(at + 1 + usize::from(is_named));
            }
            "assert" if was_at_entry => {
                let (condition, whole) = (spelled(self.clause(at + 1, ",")), self.clause(at + 1, ";"));
                self.fact(FactKind::Precondition, condition.clone(), Some(condition), at);
                self.is_at_entry = true;
                return Some(at + 2 + whole.len());
            }
            "return" if !matches!(next, "next" | "query") => self.exit(at),
            "raise" if !listed("notice warning info log debug", next) => self.exit(at),
            "signal" | "resignal" | "raise_application_error" if is_first => self.exit(at),
            "throw" => self.exit(at),
            "leave" if is_first && self.open.iter().all(|open| open.construct != Construct::Loop) => self.exit(at),
            "new" if is_first && next == "." && matches!(key_at(self.tokens, at + 3), "=" | ":=") => {
                self.fact(FactKind::Writes, spelled(&self.tokens[at..at + 3]), None, at);
            }
            _ => {}
        }
        None
    }

    fn next_arm(&mut self, at: usize) -> Option<usize> {
        let condition = self.clause(at + 1, "then");
        let end = at + 1 + condition.len();
        if key_at(self.tokens, end) != "then" {
            // `EXIT WHEN` and `CONTINUE WHEN`.
            self.flow.branches.push(("if", quoted(condition), self.line(at), self.guard()));
            return Some(end);
        }
        let (open, condition) = (self.open.last()?, quoted(condition));
        match open.construct {
            Construct::If if self.tokens[at].key != "when" => self.arm("if", condition, at),
            Construct::Case if open.subject.is_empty() => self.arm("case", condition, at),
            Construct::Case => self.arm("case", format!("{} = {condition}", open.subject), at),
            Construct::Handlers => self.arm("catch", condition, at),
            _ => {}
        }
        Some(end + 1)
    }
}
