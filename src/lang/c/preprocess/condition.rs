//! Evaluates the condition of an `#if`.

use std::sync::LazyLock;

use super::super::script::{Directive, MacroKey, Script, Test};
use super::super::{includes::HeaderName, lex::Class, platform};
use super::{Preprocessor, Token};

const MAX_NESTING: usize = 256;

/// Operators that compilers provide, and that code tests for with `defined`.
const BUILTINS: [&str; 7] =
    ["__has_include", "__has_include_next", "__has_attribute", "__has_builtin", "__LINE__", "__FILE__", "__COUNTER__"];
static BUILTIN_KEYS: LazyLock<[MacroKey; 7]> = LazyLock::new(|| BUILTINS.map(MacroKey::of));

impl<'a> Preprocessor<'a> {
    pub(super) fn holds(&mut self, script: &'a Script, directive: &Directive, test: Test) -> bool {
        match test {
            Test::Always => true,
            Test::Defined | Test::Undefined => {
                let own = self.look_up(directive.key);
                // A header of the project's is not shut out by a system header that has the same guard.
                let is_guard = script.guard == Some(directive.key);
                let is_systems =
                    !is_guard && self.or_systems(own, directive.key, || script.first_operand(directive)).is_some();
                let defined = match own {
                    None if is_systems => test == Test::Defined || !self.guards_stand_in(script, directive),
                    None => BUILTIN_KEYS.contains(&directive.key),
                    Some(_) => is_systems || is_guard,
                };
                defined == (test == Test::Defined)
            }
            Test::Expression => {
                let file = self.frames.last().and_then(|frame| frame.file).unwrap_or(self.job.unit);
                self.expansion.in_condition = true;
                let tokens = self.expand_operands(script, directive, file);
                self.expansion.in_condition = false;
                let mut evaluator = Evaluator { preprocessor: Some(self), rest: &tokens, depth: 0 };
                let holds = evaluator.expression(0).is_some_and(|value| value.bits != 0);
                self.expansion.give_back(tokens);
                holds
            }
        }
    }

    fn has_include(&self, operand: &[Token]) -> bool {
        let name = HeaderName::parse(&operand.iter().map(|token| token.text).collect::<String>());
        name.zip(operand.first()).is_some_and(|(name, first)| {
            let is_usual = || {
                platform::is_standard_header(&name.text) && !platform::is_foreign_header(&name.text, self.files.target)
            };
            if self.system_has(&name.text).unwrap_or_else(is_usual) {
                return true;
            }
            let candidates = self.files.candidates(first.file, name);
            !self.system.is_reading()
                && candidates.choose(self.files.tree, &self.flags.line, self.infers(), None).is_some()
        })
    }
}

/// The value of an expression of integer literals.
pub(crate) fn evaluate(tokens: &[Token]) -> Option<i128> {
    let mut evaluator = Evaluator { preprocessor: None, rest: tokens, depth: 0 };
    let value = evaluator.expression(0).filter(|_| evaluator.rest.is_empty())?;
    Some(if value.unsigned { (value.bits as u64).into() } else { value.bits.into() })
}

/// The bytes of a plain string literal.
pub(crate) fn unquote(literal: &str) -> Option<Vec<u8>> {
    let (mut rest, mut bytes) = (literal.strip_prefix('"')?.strip_suffix('"')?.as_bytes(), Vec::new());
    while let Some(&first) = rest.split_off_first() {
        bytes.push(if first == b'\\' { escape(&mut rest) as u8 } else { first });
    }
    Some(bytes)
}

#[derive(Clone, Copy)]
struct Value {
    bits: i64,
    unsigned: bool,
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self { bits: truth.into(), unsigned: false }
    }
}

struct Evaluator<'e, 'a> {
    /// Absent outside an `#if`, where a name has no value.
    preprocessor: Option<&'e Preprocessor<'a>>,
    rest: &'e [Token<'a>],
    depth: usize,
}

fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "," => 1,
        "?" => 2,
        "||" | "or" => 3,
        "&&" | "and" => 4,
        "|" => 5,
        "^" => 6,
        "&" => 7,
        "==" | "!=" => 8,
        "<" | ">" | "<=" | ">=" => 9,
        "<<" | ">>" => 10,
        "+" | "-" => 11,
        "*" | "/" | "%" => 12,
        _ => return None,
    })
}

impl<'e, 'a> Evaluator<'e, 'a> {
    fn next(&mut self) -> Option<&'e Token<'a>> {
        self.rest.split_off_first()
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.first().is_some_and(|token| token.text == text) && self.next().is_some()
    }

    /// Reads operators that bind more tightly than `floor`. A malformed condition has no value.
    fn expression(&mut self, floor: u8) -> Option<Value> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return None;
        }
        let mut left = self.operand()?;
        while let Some(level) =
            self.rest.first().and_then(|token| precedence(token.text)).filter(|&level| level > floor)
        {
            left = match self.next()?.text {
                "?" => {
                    let then = self.expression(0)?;
                    self.eat(":").then_some(())?;
                    let otherwise = self.expression(level - 1)?;
                    let bits = if left.bits != 0 { then.bits } else { otherwise.bits };
                    Value { bits, unsigned: then.unsigned || otherwise.unsigned }
                }
                operator => apply(operator, left, self.expression(level)?),
            };
        }
        self.depth -= 1;
        Some(left)
    }

    fn operand(&mut self) -> Option<Value> {
        let token = self.next()?;
        match (token.class, token.text) {
            (Class::Number, digits) => number(digits),
            (Class::Char, quoted) => Some(Value { bits: character(quoted), unsigned: false }),
            (_, "(") => self.expression(0).filter(|_| self.eat(")")),
            (_, "+") => self.expression(u8::MAX),
            (_, "-") => self.expression(u8::MAX).map(|value| Value { bits: value.bits.wrapping_neg(), ..value }),
            (_, "~") => self.expression(u8::MAX).map(|value| Value { bits: !value.bits, ..value }),
            (_, "!" | "not") => self.expression(u8::MAX).map(|value| (value.bits == 0).into()),
            (Class::Word, _) if self.preprocessor.is_none() => None,
            (_, "defined") => {
                let parenthesized = self.eat("(");
                let name = self.next()?.text;
                let (preprocessor, key) = (self.preprocessor?, MacroKey::of(name));
                let own = preprocessor.look_up(key);
                let defined = preprocessor.or_systems(own, key, || name).is_some() || BUILTINS.contains(&name);
                (!parenthesized || self.eat(")")).then_some(defined.into())
            }
            (Class::Word, name) if self.eat("(") => {
                let mut depth = 1;
                let close = self.rest.iter().position(|token| {
                    depth += i32::from(token.text == "(") - i32::from(token.text == ")");
                    depth == 0
                })?;
                let operand = &self.rest.split_off(..=close)?[..close];
                let holds = match name {
                    "__has_include_next" if self.preprocessor?.system.is_reading() => true,
                    "__has_include" => self.preprocessor?.has_include(operand),
                    "__has_attribute" | "__has_builtin" | "__GLIBC_PREREQ" | "__GNUC_PREREQ" => true,
                    _ => false,
                };
                Some(holds.into())
            }
            (Class::Word, name) => Some((name == "true").into()),
            _ => None,
        }
    }
}

fn apply(operator: &str, left: Value, right: Value) -> Value {
    let (a, b, unsigned) = (left.bits, right.bits, left.unsigned || right.unsigned);
    let order = if unsigned { (a as u64).cmp(&(b as u64)) } else { a.cmp(&b) };
    let bits = match operator {
        "||" | "or" => return (a != 0 || b != 0).into(),
        "&&" | "and" => return (a != 0 && b != 0).into(),
        "==" => return order.is_eq().into(),
        "!=" => return order.is_ne().into(),
        "<" => return order.is_lt().into(),
        ">" => return order.is_gt().into(),
        "<=" => return order.is_le().into(),
        ">=" => return order.is_ge().into(),
        "<<" | ">>" => {
            let wide = if left.unsigned { i128::from(a as u64) } else { i128::from(a) };
            let places = b.unsigned_abs().min(64) as u32;
            let shifted = if (operator == "<<") == (b >= 0) { wide << places } else { wide >> places };
            return Value { bits: shifted as i64, ..left };
        }
        "|" => a | b,
        "^" => a ^ b,
        "&" => a & b,
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        // Only an operand that `&&`, `||` or `?` does not evaluate may divide by zero.
        "/" | "%" if b == 0 => 0,
        "/" if unsigned => (a as u64 / b as u64) as i64,
        "%" if unsigned => (a as u64 % b as u64) as i64,
        "/" => a.wrapping_div(b),
        "%" => a.wrapping_rem(b),
        _ => return right,
    };
    Value { bits, unsigned }
}

fn number(written: &str) -> Option<Value> {
    let text = written.replace('\'', "").to_ascii_lowercase();
    let digits = text.trim_end_matches("i64").trim_end_matches(['u', 'l', 'z']);
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x', ..] => (&digits[2..], 16),
        [b'0', b'b', ..] => (&digits[2..], 2),
        [b'0', ..] => (digits, 8),
        _ => (digits, 10),
    };
    let bits = u64::from_str_radix(digits, radix).ok()? as i64;
    Some(Value { bits, unsigned: bits < 0 || text.contains('u') })
}

fn character(quoted: &str) -> i64 {
    let mut rest = quoted.split_once('\'').map_or("", |(_, rest)| rest.strip_suffix('\'').unwrap_or(rest)).as_bytes();
    let (mut value, mut count) = (0i64, 0);
    while let Some(&first) = rest.split_off_first() {
        let code = if first == b'\\' { escape(&mut rest) } else { first.into() };
        (value, count) = (value << 8 | code, count + 1);
    }
    if count == 1 && quoted.starts_with('\'') { i64::from(value as i8) } else { value }
}

/// Reads what follows a backslash.
fn escape(rest: &mut &[u8]) -> i64 {
    let Some(&first) = rest.split_off_first() else { return 0 };
    let (mut code, radix, most) = match first {
        b'x' => (0, 16, 8),
        b'0'..=b'7' => (i64::from(first - b'0'), 8, 2),
        _ => {
            let mut escapes = b"abtnvfre".iter().zip([7, 8, 9, 10, 11, 12, 13, 27]);
            return escapes.find(|it| *it.0 == first).map_or(first.into(), |it| it.1);
        }
    };
    for digit in rest.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix)) {
        code = code * i64::from(radix) + i64::from(digit);
        *rest = &rest[1..];
    }
    code
}
