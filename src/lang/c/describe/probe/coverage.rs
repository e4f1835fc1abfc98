//! Notes in the log which of a body's statements run, and which ways its tests go.
//!
//! A statement gets a point in front of it. A test is split at each `&&` and `||`, and each part gets a point for either
//! value. What a macro makes, or takes as an argument, gets none, so a macro counts as one statement or one test.

use std::ops::Range;

use super::super::super::keywords;
use super::super::super::lex::{self, Class, Lexer};
use super::super::super::parse::{Field, Kind, Node};
use super::super::{Subject, tested};
use super::mutants::evaluated_children;
use crate::lang::probe::{FIRST_POINT, Insertion, Point};

/// Lines for the top of a file, which mark `slot` as reached in each program that the file is a part of.
pub(crate) fn load_mark(slot: u32) -> String {
    format!(
        "#if !defined(FOCAL_LOADED_{slot}) && !defined(__ASSEMBLER__) && !defined(FOCAL_GENERATED)\n\
         #define FOCAL_LOADED_{slot}\n\
         __attribute__((constructor)) static void focal_loaded_{slot}(void) {{ focal_reach({slot}); }}\n#endif\n#line 1\n"
    )
}

/// The text that goes around any other at the same offset: `opening` before it, and `closing` after.
#[derive(Default)]
pub(super) struct Points {
    pub points: Vec<Point>,
    pub opening: Vec<Insertion>,
    pub closing: Vec<Insertion>,
}

struct Walk<'a, 's, 'w> {
    subject: &'a Subject<'s, 'w>,
    slot: u32,
    found: Points,
}

impl Subject<'_, '_> {
    /// All of the text belongs to `slot`. With none, there are no points.
    pub(super) fn cover(&self, body: Node, slot: Option<u32>) -> Points {
        let Some(slot) = slot else { return Points::default() };
        let mut walk = Walk { subject: self, slot, found: Points::default() };
        walk.visit(body);
        walk.found.closing.reverse();
        walk.found
    }
}

fn is_statement(node: Node) -> bool {
    match node.kind() {
        Kind::ExpressionStatement => node.children().next().is_some(),
        Kind::Declaration => node.child(Kind::InitDeclarator).is_some() && evaluated_children(node).next().is_some(),
        Kind::IfStatement | Kind::SwitchStatement | Kind::WhileStatement | Kind::DoStatement => true,
        Kind::ForStatement | Kind::ForRangeLoop | Kind::ReturnStatement | Kind::GotoStatement => true,
        Kind::ThrowStatement => true,
        Kind::CompoundStatement => node.tokens().first().is_some_and(|brace| brace.via().is_some()),
        _ => matches!(node.text(), "break" | "continue"),
    }
}

/// Whether control may run on past the end of a case.
fn falls_through(statement: Node) -> bool {
    match statement.kind() {
        Kind::CaseStatement | Kind::CompoundStatement => statement.children().last().is_none_or(falls_through),
        _ => !matches!(statement.text(), "break" | "return" | "goto" | "continue" | "throw"),
    }
}

impl Walk<'_, '_, '_> {
    /// Gives the code that marks it, which has the value 0.
    fn point(&mut self, line: u32, branch: Option<(String, bool)>) -> String {
        self.found.points.push(Point { line, branch });
        format!("FOCAL_POINT({FIRST_POINT} + {})", self.found.points.len() - 1)
    }

    fn open(&mut self, offset: u32, text: String) {
        self.found.opening.push(Insertion { offset, slot: self.slot, text });
    }

    fn text(&self, range: &Range<u32>) -> String {
        lex::squeeze(self.subject.script.slice(range.start, range.end))
    }

    fn is_logical(&self, node: Node) -> bool {
        let operator = node.field(Field::Left).and_then(Node::next_token);
        node.kind() == Kind::BinaryExpression
            && operator.is_some_and(|it| matches!(it.text, "&&" | "||" | "and" | "or") && self.subject.is_written(it))
    }

    fn visit(&mut self, node: Node) {
        // A constant of C++ may be needed while the code is compiled, as for a bound or a `static_assert`.
        if node.kind() == Kind::Declaration && self.subject.is_cpp() {
            let head: Vec<_> = node.tokens().iter().map(|it| it.text).take_while(|it| *it != "=").collect();
            if head.contains(&"const") && !head.iter().any(|it| matches!(*it, "*" | "&" | "auto" | "(")) {
                return;
            }
        }
        let test = match node.kind() {
            Kind::IfStatement | Kind::WhileStatement | Kind::DoStatement => tested(node),
            Kind::ForStatement => node.field(Field::Condition),
            // Without a middle operand, the test's own value is the result.
            Kind::ConditionalExpression => node.field(Field::Consequence).and(node.field(Field::Condition)),
            _ => None,
        };
        if node.kind() == Kind::SwitchStatement {
            self.add_cases(node);
        }
        // What comes before a switch's first label never runs.
        let mut can_run = node.kind() != Kind::CompoundStatement || node.child(Kind::CaseStatement).is_none();
        for child in evaluated_children(node) {
            can_run |= child.kind() == Kind::CaseStatement;
            let is_in_sequence = matches!(
                node.kind(),
                Kind::CompoundStatement | Kind::CaseStatement | Kind::LabeledStatement | Kind::ElseClause
            );
            if can_run && (is_in_sequence || matches!(child.role(), Field::Consequence | Field::Body)) {
                self.add_statement(child);
            }
            match test {
                Some(test) if child.role() == Field::Condition => self.add_test(test),
                _ if self.is_logical(node) => self.add_test(child),
                _ => {}
            }
            self.visit(child);
        }
    }

    /// Where a node starts, unless a macro has what is before it too, or something that the parser did not see is
    /// between the two, such as a pragma or an unknown macro. With whether a directive comes before it.
    fn free_start(&self, node: Node) -> Option<(u32, bool)> {
        let (subject, first, before) = (self.subject, node.tokens().first()?, node.previous_token()?);
        if [first, before].iter().any(|token| token.file != subject.item.span.file) {
            return None;
        }
        let (from, start) = (subject.extent(before).end, subject.extent(first).start);
        if from > start {
            return None;
        }
        let Some(unseen) = Lexer::within(&subject.script.text, from, start).last() else { return Some((start, false)) };
        let line = subject.script.slice(from, unseen.offset + unseen.text.len() as u32).rsplit('\n').next()?;
        (line.trim_start().starts_with('#') && !line.contains("pragma")).then_some((start, true))
    }

    fn add_statement(&mut self, node: Node) {
        let Some((start, follows_directive)) = self.free_start(node).filter(|_| is_statement(node)) else { return };
        let before = node.previous_token().map_or("", |token| token.text);
        let is_in_block = matches!(before, ";" | "{" | "}") && !follows_directive;
        if node.kind() == Kind::Declaration && !matches!(before, ";" | "{" | "}" | ":") {
            return;
        }
        let mark = self.point(self.subject.script.lines().line_of(start), None);
        if is_in_block || node.kind() == Kind::Declaration {
            self.open(start, format!(" {mark}; "));
        } else {
            self.open(start, format!(" if ({mark}, 0) {{}} else "));
        }
    }

    fn add_test(&mut self, test: Node) {
        let mut inner = test.unparenthesized();
        while inner.kind() == Kind::UnaryExpression
            && inner.text() == "!"
            && let Some(operand) = inner.field(Field::Argument)
        {
            inner = operand.unparenthesized();
        }
        let is_name = |word: &str| !keywords::is_keyword(word) && !matches!(word, "true" | "false") || word == "this";
        let is_constant = !test.tokens().iter().any(|it| it.class == Class::Word && is_name(it.text));
        if is_constant || self.is_logical(inner) || test.kind() == Kind::Declaration {
            return;
        }
        let Some(range) = self.subject.range_of(test) else { return };
        let (line, text) = (self.subject.script.lines().line_of(range.start), self.text(&range));
        let (yes, no) = (self.point(line, Some((text.clone(), true))), self.point(line, Some((text, false))));
        self.open(range.start, " ((".into());
        let text = format!(") ? ({yes}, 1 == 1) : ({no}, 1 == 0)) ");
        self.found.closing.push(Insertion { offset: range.end, slot: self.slot, text });
    }

    fn add_cases(&mut self, switch: Node) {
        let Some(value) = tested(switch).and_then(|it| self.subject.range_of(it)) else { return };
        let body = switch.field(Field::Body).filter(|body| body.kind() == Kind::CompoundStatement);
        let (switched, mut previous) = (self.text(&value), None);
        for case in body.into_iter().flat_map(Node::children).filter(|it| it.kind() == Kind::CaseStatement) {
            self.add_case(case, &switched, previous.replace(case));
        }
    }

    fn add_case(&mut self, case: Node, switched: &str, previous: Option<Node>) {
        let colon = case.field(Field::Value).map_or(case.tokens().get(1), Node::next_token);
        let (Some(word), Some(colon)) = (case.tokens().first(), colon.filter(|it| it.text == ":")) else { return };
        if !self.subject.is_written(word) || !self.subject.is_written(colon) {
            return;
        }
        let condition = match word.text {
            "case" => format!("{switched} == {}", self.text(&(word.offset + word.text.len() as u32..colon.offset))),
            _ => format!("{switched} matches no case"),
        };
        let mark = self.point(self.subject.line(word), Some((condition, true)));
        // In a block that only the label enters, the point is not reached by falling through. But an attribute
        // that allows that must stand right before the label.
        let is_entered = previous.is_some_and(|previous| {
            let from = previous.tokens().first().map_or(word.offset, |it| it.offset.min(word.offset));
            let mut words = Lexer::within(&self.subject.script.text, from, word.offset);
            falls_through(previous)
                && !words.any(|it| it.text.to_ascii_lowercase().replace('_', "").contains("fallthr"))
        });
        if is_entered {
            self.open(word.offset, " if (0) { ".into());
        }
        self.open(colon.offset + 1, format!(" {mark}; {}", if is_entered { "} " } else { "" }));
    }
}
