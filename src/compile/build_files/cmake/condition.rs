//! The condition of an `if`.

use std::cmp::Ordering;

use super::super::truth::{self, Truth, UNKNOWN, Word};
use super::super::{MAX_DEPTH, locate};
use super::Cmake;
use super::syntax::{Argument, Quoting};
use crate::base::words::listed;

const UNARY: &str = "DEFINED EXISTS COMMAND POLICY TARGET TEST IS_DIRECTORY IS_SYMLINK IS_ABSOLUTE IS_READABLE";

/// A word whose truth says how certain its text is.
struct Operand {
    word: Word,
    is_quoted: bool,
}

/// What a constant such as `ON` or `0` means, if it is one.
pub(super) fn constant(text: &str) -> Option<bool> {
    let upper = text.to_ascii_uppercase();
    if upper.is_empty() || listed("OFF NO FALSE N IGNORE NOTFOUND", &upper) || upper.ends_with("-NOTFOUND") {
        return Some(false);
    }
    if listed("ON YES TRUE Y", &upper) { Some(true) } else { text.parse::<i64>().ok().map(|number| number != 0) }
}

fn compare_numbers(left: &str, right: &str) -> Option<Ordering> {
    let parts = |text: &str| {
        let mut parts = text.split('.').map(|part| part.parse().ok()).collect::<Option<Vec<i64>>>()?;
        parts.resize(4, 0);
        Some(parts)
    };
    Some(parts(left)?.cmp(&parts(right)?))
}

struct Condition<'c, 'r> {
    cmake: &'c Cmake<'r>,
    rest: &'c [Operand],
}

impl Cmake<'_> {
    pub(super) fn condition(&self, arguments: &[Argument]) -> Truth {
        let mut operands = Vec::new();
        for Argument { text, quoting } in arguments {
            let word =
                if *quoting == Quoting::Literal { Word::new(text, Truth::Always) } else { self.replaced(text, 0) };
            if *quoting == Quoting::Bare && word.text.contains(';') {
                operands.extend(word.text.split(';').map(|it| Operand { word: word.with_text(it), is_quoted: false }));
            } else {
                operands.push(Operand { word, is_quoted: *quoting != Quoting::Bare });
            }
        }
        let mut condition = Condition { cmake: self, rest: &operands };
        condition.expression(0).filter(|_| condition.rest.is_empty()).unwrap_or(Truth::Unknown)
    }
}

impl<'c> Condition<'c, '_> {
    fn keyword(&mut self, accepts: impl Fn(&str) -> bool) -> Option<&'c str> {
        let first = self.rest.first().filter(|it| !it.is_quoted && accepts(&it.word.text))?;
        self.rest = &self.rest[1..];
        Some(&first.word.text)
    }

    /// In CMake, `AND` binds no more tightly than `OR`.
    fn expression(&mut self, depth: usize) -> Option<Truth> {
        let mut truth = self.operand(depth)?;
        while let Some(operator) = self.keyword(|it| it == "AND" || it == "OR") {
            let right = self.operand(depth)?;
            truth = if operator == "AND" { truth.min(right) } else { truth.max(right) };
        }
        Some(truth)
    }

    fn operand(&mut self, depth: usize) -> Option<Truth> {
        if depth > MAX_DEPTH {
            return None;
        }
        if self.keyword(|it| it == "NOT").is_some() {
            return self.operand(depth + 1).map(|truth| !truth);
        }
        if self.keyword(|it| it == "(").is_some() {
            let truth = self.expression(depth + 1)?;
            return self.keyword(|it| it == ")").map(|_| truth);
        }
        if let Some(test) = self.keyword(|it| listed(UNARY, it)) {
            let operand = self.rest.split_off_first()?;
            return Some(self.unary(test, &operand.word.text));
        }
        let left = self.rest.split_off_first()?;
        match self.keyword(|it| !listed("AND OR )", it)) {
            Some(operator) => {
                let right = self.rest.split_off_first()?;
                Some(self.binary(left, operator, right).unwrap_or(Truth::Unknown))
            }
            None => Some(self.alone(left)),
        }
    }

    fn alone(&self, Operand { word, is_quoted }: &Operand) -> Truth {
        match constant(&word.text) {
            _ if word.text.contains(UNKNOWN) => Truth::Unknown,
            Some(holds) => word.truth.that(holds),
            None if *is_quoted => Truth::Unknown,
            None => {
                let value = self.cmake.value(&word.text);
                let (text, certainty) = truth::joined(&value);
                // Whichever arm has set it, it is off.
                let is_off = value.iter().all(|it| !it.is_live() || constant(&it.text) == Some(false));
                if certainty == Truth::Unknown && is_off {
                    return !word.truth.min(Truth::ByDefault);
                }
                certainty.min(word.truth).that(constant(&text) != Some(false))
            }
        }
    }

    fn unary(&self, test: &str, text: &str) -> Truth {
        let cmake = self.cmake;
        match test {
            _ if text.contains(UNKNOWN) => Truth::Unknown,
            "POLICY" => Truth::ByDefault,
            "EXISTS" => cmake.reader.exists(&locate(&cmake.folder, text)),
            "TARGET" => cmake.targets.truth(text).max(Truth::Unknown),
            "COMMAND" if cmake.callables.contains_key(&text.to_ascii_lowercase()) => Truth::ByDefault,
            "DEFINED" if super::variables::is_of_system(text) => {
                self.alone(&Operand { word: Word::new(text, Truth::Always), is_quoted: false })
            }
            "DEFINED" if !text.contains('{') => {
                let set = |word: &Word| if word.text == UNKNOWN { word.truth.min(Truth::Unknown) } else { word.truth };
                cmake.value(text).iter().map(set).max().unwrap_or(Truth::Never).max(Truth::NotByDefault)
            }
            _ => Truth::Unknown,
        }
    }

    /// A bare word is a variable if there is one of that name. On the left it is meant as one.
    fn text(&self, Operand { word, is_quoted }: &Operand, is_left: bool) -> (String, Truth) {
        let stored = if *is_quoted { None } else { self.cmake.stored(&word.text) };
        let is_meant = !is_quoted && is_left;
        let (text, certainty) = if stored.is_some() || is_meant && self.cmake.is_open(&word.text) {
            truth::joined(&self.cmake.value(&word.text))
        } else {
            truth::joined(std::slice::from_ref(word))
        };
        // The user may set what looks like an option.
        let may_be_set = is_meant && stored.is_none() && word.text.contains('_');
        (text, certainty.min(word.truth).min(if may_be_set { Truth::ByDefault } else { Truth::Always }))
    }

    fn binary(&self, left: &Operand, operator: &str, right: &Operand) -> Option<Truth> {
        let (a, left_certainty) = self.text(left, true);
        if operator == "IN_LIST" {
            return Some(truth::contains(&self.cmake.value(&right.word.text), &[Word::new(a, left_certainty)]));
        }
        let (b, right_certainty) = if operator == "MATCHES" {
            truth::joined(std::slice::from_ref(&right.word))
        } else {
            self.text(right, false)
        };
        let certainty = left_certainty.min(right_certainty);
        if certainty == Truth::Unknown {
            return None;
        }
        let holds = match operator.trim_start_matches("VERSION_") {
            "STREQUAL" => a == b,
            "MATCHES" if b.chars().all(|it| it.is_alphanumeric() || "_|".contains(it)) => {
                b.split('|').any(|choice| a.contains(choice))
            }
            "MATCHES" => self.cmake.pattern(&b)?.is_match(&a),
            "EQUAL" => compare_numbers(&a, &b)?.is_eq(),
            "LESS" => compare_numbers(&a, &b)?.is_lt(),
            "GREATER" => compare_numbers(&a, &b)?.is_gt(),
            "LESS_EQUAL" => compare_numbers(&a, &b)?.is_le(),
            "GREATER_EQUAL" => compare_numbers(&a, &b)?.is_ge(),
            _ => return None,
        };
        Some(certainty.that(holds))
    }
}
