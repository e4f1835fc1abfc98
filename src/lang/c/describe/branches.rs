//! The branches in a body, and for each call when it is made and what becomes of its result.

use super::super::parse::{self, Field, Kind, Node};
use super::super::{lex::Class, lower::Origins};
use super::{Subject, tested};
use crate::base::words::identifiers;
use crate::lang::{Anatomy, Branch, CallUse};

/// Of the tests on the way to a place, only the last few are kept.
const MAX_GUARDS: usize = 8;

struct Walk<'s, 'w> {
    subject: &'s Subject<'s, 'w>,
    /// One that no longer says anything is emptied.
    guards: Vec<String>,
    /// The nodes around the one that is visited, outermost first.
    around: Vec<Node<'s, 's>>,
    found: Anatomy,
}

impl Subject<'_, '_> {
    pub(super) fn flow(&self) -> Anatomy {
        let mut walk = Walk { subject: self, guards: Vec::new(), around: Vec::new(), found: Anatomy::default() };
        self.node.into_iter().for_each(|node| walk.visit(node));
        walk.found
    }
}

/// The jump that a statement always ends with.
fn exit_of<'s>(statement: Node<'s, 's>) -> Option<Node<'s, 's>> {
    match statement.kind() {
        Kind::CompoundStatement | Kind::ElseClause => exit_of(statement.children().last()?),
        _ => matches!(statement.text(), "return" | "goto" | "break" | "continue" | "throw").then_some(statement),
    }
}

fn is_within(inner: Node, outer: Node) -> bool {
    outer.span().start <= inner.span().start && inner.span().end <= outer.span().end
}

impl<'s> Walk<'s, '_> {
    fn line(&self, node: Node) -> u32 {
        node.tokens().first().map_or(self.subject.item.span.first_line, |token| self.subject.line(token))
    }

    /// The macro whose body has the keyword or operator of a branch.
    fn macro_of(&self, branch: Node) -> Option<String> {
        let is_operator = branch.kind() == Kind::ConditionalExpression;
        let token = if is_operator { branch.field(Field::Condition)?.next_token() } else { branch.tokens().first() };
        Some(self.subject.source.invocation(token?)?.name.into())
    }

    /// Absent if it is a constant, as in `do { ... } while (0)`.
    fn condition(&self, branch: Node) -> Option<String> {
        let condition = tested(branch)?;
        condition.tokens().iter().find(|it| it.class == Class::Word && !matches!(it.text, "true" | "false"))?;
        let is_in_macro = self.macro_of(branch).is_some();
        Some(if is_in_macro { parse::spell(condition.tokens()) } else { self.subject.text_of(condition) })
    }

    fn reached_when(&self) -> Vec<String> {
        let mut last: Vec<_> = self.guards.iter().rev().filter(|it| !it.is_empty()).take(MAX_GUARDS).cloned().collect();
        last.reverse();
        last
    }

    fn add_branch(&mut self, kind: &str, condition: Option<String>, node: Node) {
        let (line, reached_when, via_macro) = (self.line(node), self.reached_when(), self.macro_of(node));
        let branch = |condition| Branch { line, kind: kind.into(), condition, reached_when, via_macro };
        self.found.branches.extend(condition.map(branch));
    }

    fn visit_under(&mut self, guard: Option<String>, node: Node<'s, 's>) {
        let depth = self.guards.len();
        self.guards.extend(guard);
        self.visit(node);
        self.guards.truncate(depth);
    }

    fn visit(&mut self, node: Node<'s, 's>) {
        let condition = match node.kind() {
            Kind::SizeofExpression => return,
            Kind::CallExpression | Kind::NewExpression => {
                self.add_call(node);
                None
            }
            Kind::CaseStatement => self.case_condition(node),
            Kind::CatchClause => node.field(Field::Parameters).map(|caught| self.subject.text_of(caught)),
            Kind::ForRangeLoop => node.field(Field::Right).map(|all| format!("more of {}", self.subject.text_of(all))),
            Kind::SwitchStatement => None,
            _ => self.condition(node),
        };
        let kind = match node.kind() {
            Kind::IfStatement => "if",
            Kind::ConditionalExpression => "conditional",
            Kind::CaseStatement => "case",
            Kind::CatchClause => "catch",
            _ => "loop",
        };
        self.add_branch(kind, condition.clone(), node);
        self.around.push(node);
        let depth = self.guards.len();
        for child in node.children() {
            let guard = match (node.kind(), child.role()) {
                (Kind::DoStatement, _) => None,
                (Kind::CaseStatement, _) | (_, Field::Consequence | Field::Body) => condition.clone(),
                (_, Field::Alternative) => condition.as_ref().map(|condition| format!("!({condition})")),
                _ => None,
            };
            // A jump to a label may come from any of the early exits before it.
            if child.kind() == Kind::LabeledStatement {
                self.guards.truncate(depth);
            }
            self.visit_under(guard, child);
            // What follows an early exit runs only if that was not taken.
            if child.kind() == Kind::IfStatement && child.field(Field::Consequence).and_then(exit_of).is_some() {
                self.guards.extend(self.condition(child).map(|condition| format!("!({condition})")));
            }
        }
        self.guards.truncate(depth);
        self.around.pop();
        if let (Kind::AssignmentExpression, Some([variable])) = (node.kind(), node.field(Field::Left).map(Node::tokens))
        {
            let is_outdated =
                |it: &&mut String| it.starts_with("!(") && identifiers(it).any(|name| name == variable.text);
            self.guards.iter_mut().filter(is_outdated).for_each(String::clear);
        }
    }

    fn case_condition(&self, case: Node) -> Option<String> {
        let switch = self.around.iter().rev().find(|it| it.kind() == Kind::SwitchStatement)?;
        let switched = self.condition(*switch)?;
        Some(match case.field(Field::Value) {
            Some(value) => format!("{switched} == {}", self.subject.text_of(value)),
            None => format!("{switched} matches no case"),
        })
    }

    fn add_call(&mut self, call: Node<'s, 's>) {
        let called = call.field(Field::Function).map_or(call.tokens().get(..1).unwrap_or_default(), Node::tokens);
        let before_arguments = called.split(|token| token.text == "<").next().unwrap_or_default();
        let Some(name) = before_arguments.iter().rfind(|token| token.class == Class::Word) else { return };
        let (line, result) = (self.subject.line(name), self.fate(call));
        self.found.calls.push(CallUse { line, name: name.text.into(), reached_when: self.reached_when(), result });
    }

    fn fate(&self, call: Node<'s, 's>) -> String {
        let is_wrapper = |it: &&Node| matches!(it.kind(), Kind::ParenthesizedExpression | Kind::CastExpression);
        let Some(&user) = self.around.iter().rev().find(|it| !is_wrapper(it)) else { return "uses it".into() };
        let is_tested = |it: &&Node| it.field(Field::Condition).is_some_and(|condition| is_within(call, condition));
        if let Some(&branch) = self.around.iter().rev().find(is_tested) {
            return self.test(branch);
        }
        match user.kind() {
            Kind::ExpressionStatement => "ignores the result".into(),
            Kind::ReturnStatement => "returns the result".into(),
            Kind::AssignmentExpression | Kind::InitDeclarator => self.after_store(user),
            _ => format!("uses the result in `{}`", self.subject.text_of(user)),
        }
    }

    fn test(&self, branch: Node<'s, 's>) -> String {
        let condition = self.condition(branch).unwrap_or_default();
        let exit = branch.field(Field::Consequence).and_then(exit_of).map(|exit| self.subject.text_of(exit));
        let then = exit.map(|exit| format!(", and if that holds does `{}`", exit.trim_end_matches(';')));
        format!("tests `{condition}` at line {}{}", self.line(branch), then.unwrap_or_default())
    }

    /// Follows a stored result to the first statement that tests or returns it.
    fn after_store(&self, store: Node<'s, 's>) -> String {
        let target = store.field(Field::Left).or(store.field(Field::Declarator)).unwrap_or(store);
        let name = target.tokens().iter().rfind(|token| token.class == Class::Word).map_or("", |token| token.text);
        let shown = if store.kind() == Kind::InitDeclarator { name.into() } else { self.subject.text_of(target) };
        let mentions = |node: Node| node.tokens().iter().any(|token| token.text == name);
        let mut later = self.around[0].descendants().filter(|it| it.span().start >= store.span().end);
        let next = later.find_map(|it| match it.kind() {
            Kind::ReturnStatement if mentions(it) => {
                Some(format!("does `{}`", self.subject.text_of(it).trim_end_matches(';')))
            }
            _ => it.field(Field::Condition).filter(|condition| mentions(*condition)).map(|_| self.test(it)),
        });
        let next = next.map_or("and does not test it".into(), |next| format!("then {next}"));
        format!("stores the result in `{shown}`, {next}")
    }
}
