//! Makes code of a condition, which is a model's text: only what is known to have no side effect gets through.
//!
//! Each part gives its value, and a test of whether that is defined: no null pointer is followed and no divisor is
//! zero, as far as `&&`, `||`, `?:` and `implies` would evaluate it. The value is taken only if the test passes.

use super::super::super::parse::{Field, Kind, Node, spell};
use super::super::{super::lex::Class, super::preprocess::Token, Subject};
use super::{library, tokens::last_name};
use crate::base::model::FactKind;
use crate::lang::probe::MAX_VALUES;

/// One bit is kept for each.
const MAX_IMPLICATIONS: u32 = 64;

const ALWAYS: &str = "1";
const CASTS: [&str; 4] = ["static_cast", "dynamic_cast", "reinterpret_cast", "const_cast"];

#[derive(Clone, Default)]
pub(super) struct Operand {
    pub value: String,
    pub is_defined: String,
    /// As a reader would write it.
    pub shown: String,
}

#[derive(Default)]
pub(super) struct Compiled<'w> {
    pub value: String,
    pub is_defined: String,
    /// What to report when it is false.
    pub operands: Vec<Operand>,
    /// What to save on entry, with the name of the variable for each.
    pub old_values: Vec<(String, Operand)>,
    /// Those whose values on entry it needs.
    pub parameters: Vec<&'w str>,
    pub implications: u32,
    /// Whether it calls a function, which may come to `sqrt` or `pow`.
    pub may_set_errno: bool,
}

fn both(first: &str, second: &str) -> String {
    match (first, second) {
        (ALWAYS, only) | (only, ALWAYS) => only.into(),
        _ => format!("{first} && {second}"),
    }
}

/// `then` matters only where `condition` holds.
fn only_if(condition: &str, then: &str) -> String {
    if then == ALWAYS { ALWAYS.into() } else { format!("(!({condition}) || ({then}))") }
}

fn not_null(pointer: &Operand) -> String {
    both(&pointer.is_defined, &format!("!FOCAL_IS_NULL(({}))", pointer.value))
}

fn joined(tokens: &[Token]) -> String {
    tokens.iter().map(|token| token.text).collect::<Vec<_>>().join(" ")
}

impl<'w> Subject<'_, 'w> {
    pub(super) fn compile(&self, root: Node, kind: FactKind, slot: u32) -> Result<Compiled<'w>, String> {
        let is_after = kind == FactKind::Postcondition;
        let mut compiler = Compiler { subject: self, kind, slot, is_after, is_inside: false, out: Compiled::default() };
        let Operand { value, is_defined, .. } = compiler.part(root)?;
        // The arguments complete the counterexample.
        for name in self.parameters() {
            let parameter = compiler.name(name)?;
            compiler.report(&parameter);
        }
        Ok(Compiled { value, is_defined, ..compiler.out })
    }
}

struct Compiler<'c, 's, 'w> {
    subject: &'c Subject<'s, 'w>,
    kind: FactKind,
    slot: u32,
    /// Whether the part is evaluated on return.
    is_after: bool,
    /// Whether it is part of something whose value is reported whole, or is not evaluated.
    is_inside: bool,
    out: Compiled<'w>,
}

impl Compiler<'_, '_, '_> {
    fn report(&mut self, operand: &Operand) {
        let known = &mut self.out.operands;
        if !self.is_inside && known.len() < MAX_VALUES && known.iter().all(|it| it.shown != operand.shown) {
            known.push(operand.clone());
        }
    }

    fn inside<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let was_inside = std::mem::replace(&mut self.is_inside, true);
        let done = work(self);
        self.is_inside = was_inside;
        done
    }

    fn part(&mut self, node: Node) -> Result<Operand, String> {
        let is_read = match node.kind() {
            Kind::Identifier | Kind::QualifiedIdentifier | Kind::FieldExpression | Kind::SubscriptExpression => true,
            Kind::PointerExpression => node.text() == "*",
            Kind::CallExpression => node.text() != "implies" && !CASTS.contains(&node.text()),
            _ => false,
        };
        let (value, is_defined) = if is_read { self.inside(|it| it.code(node)) } else { self.code(node) }?;
        let operand = Operand { value, is_defined, shown: spell(node.tokens()) };
        if is_read && !operand.value.starts_with(|first: char| first.is_ascii_digit()) {
            self.report(&operand);
        }
        Ok(operand)
    }

    fn field(&mut self, node: Node, field: Field) -> Result<Operand, String> {
        self.part(node.field(field).ok_or_else(|| format!("`{}` is not allowed", spell(node.tokens())))?)
    }

    fn name(&mut self, name: &str) -> Result<Operand, String> {
        let (subject, is_cpp) = (self.subject, self.subject.is_cpp());
        let value = match (subject.parameters().find(|it| *it == name), name) {
            (Some(parameter), _) if self.is_after => {
                self.out.parameters.push(parameter);
                format!("focal_in_{name}")
            }
            (Some(_), _) => name.into(),
            (None, "result") if self.kind != FactKind::Postcondition => {
                return Err("a precondition cannot use `result`".into());
            }
            (None, "result") if !self.is_after => return Err("`result` has no value on entry".into()),
            (None, "result") if !subject.has_result() => {
                return Err("the function returns nothing, so it has no `result`".into());
            }
            (None, "result") => "focal_result".into(),
            // The file may not include the header that has these.
            (None, "NULL" | "nullptr") => if is_cpp { "nullptr" } else { "0" }.into(),
            (None, "true" | "false") if !is_cpp => u8::from(name == "true").to_string(),
            _ => subject.standard_value(name).unwrap_or_else(|| name.into()),
        };
        Ok(Operand { value, is_defined: ALWAYS.into(), shown: name.into() })
    }

    /// The value, and the test of whether it is defined.
    fn code(&mut self, node: Node) -> Result<(String, String), String> {
        let operator = |field| node.field(field).and_then(Node::next_token).map_or("", |token| token.text);
        Ok(match node.kind() {
            Kind::NumberLiteral | Kind::CharLiteral | Kind::StringLiteral | Kind::This => {
                (joined(node.tokens()), ALWAYS.into())
            }
            Kind::Identifier | Kind::Null | Kind::True | Kind::False => (self.name(node.text())?.value, ALWAYS.into()),
            Kind::QualifiedIdentifier => (names(node.tokens())?, ALWAYS.into()),
            Kind::ParenthesizedExpression => {
                let inner = self.part(node.children().next().ok_or("`()` is no expression")?)?;
                (format!("({})", inner.value), inner.is_defined)
            }
            Kind::UnaryExpression | Kind::PointerExpression => {
                let inner = self.field(node, Field::Argument)?;
                let value = format!("{} {}", node.text(), inner.value);
                (value, if node.text() == "*" { not_null(&inner) } else { inner.is_defined })
            }
            Kind::CastExpression => {
                let (to, inner) =
                    (node.field(Field::Type).map_or(&[][..], Node::tokens), self.field(node, Field::Value)?);
                (format!("({}) {}", names(to)?, inner.value), inner.is_defined)
            }
            Kind::SizeofExpression => match node.field(Field::Type) {
                Some(measured) => (format!("sizeof({})", names(measured.tokens())?), ALWAYS.into()),
                None => (format!("sizeof {}", self.inside(|it| it.field(node, Field::Value))?.value), ALWAYS.into()),
            },
            Kind::BinaryExpression => {
                let (left, right) = (self.field(node, Field::Left)?, self.field(node, Field::Right)?);
                let rest = match operator(Field::Left) {
                    "&&" | "and" => only_if(&left.value, &right.is_defined),
                    "||" | "or" => only_if(&format!("!({})", left.value), &right.is_defined),
                    "/" | "%" => both(&right.is_defined, &format!("({}) != 0", right.value)),
                    _ => right.is_defined,
                };
                (format!("{} {} {}", left.value, operator(Field::Left), right.value), both(&left.is_defined, &rest))
            }
            Kind::ConditionalExpression => {
                let test = self.field(node, Field::Condition)?;
                let (yes, no) = (self.field(node, Field::Consequence)?, self.field(node, Field::Alternative)?);
                let otherwise = only_if(&format!("!({})", test.value), &no.is_defined);
                let rest = both(&only_if(&test.value, &yes.is_defined), &otherwise);
                (format!("{} ? {} : {}", test.value, yes.value, no.value), both(&test.is_defined, &rest))
            }
            Kind::FieldExpression => {
                let (object, access) = (self.field(node, Field::Argument)?, operator(Field::Argument));
                let member = names(node.field(Field::Field).map_or(&[][..], Node::tokens))?;
                let value = format!("{}{access}{member}", object.value);
                (value, if access == "->" { not_null(&object) } else { object.is_defined })
            }
            Kind::SubscriptExpression => {
                let index = node.field(Field::Index).or_else(|| node.field(Field::Indices)?.children().next());
                let (all, index) = (self.field(node, Field::Argument)?, self.part(index.ok_or("`[]` has no index")?)?);
                // A map's `[]` inserts, unless the map is const, and then it does not compile.
                (format!("FOCAL_CONST(({}))[{}]", all.value, index.value), both(&not_null(&all), &index.is_defined))
            }
            Kind::CallExpression => self.call(node)?,
            Kind::AssignmentExpression | Kind::UpdateExpression | Kind::NewExpression | Kind::DeleteExpression => {
                return Err(format!("`{}` has a side effect", spell(node.tokens())));
            }
            // Macros put a check that is compiled out before a value.
            Kind::CommaExpression => {
                let (left, right) = (self.field(node, Field::Left)?, self.field(node, Field::Right)?);
                (format!("{}, {}", left.value, right.value), both(&left.is_defined, &right.is_defined))
            }
            _ => return Err(format!("`{}` is not allowed in a condition", spell(node.tokens()))),
        })
    }

    fn call(&mut self, call: Node) -> Result<(String, String), String> {
        let callee = call.field(Field::Function).ok_or("a call has no callee")?;
        let given: Vec<_> = call.field(Field::Arguments).into_iter().flat_map(Node::children).collect();
        match (callee.kind(), callee.text(), &given[..]) {
            (Kind::Identifier, "old", &[inner]) => return self.old(inner),
            (Kind::Identifier, "implies", &[left, right]) => return self.implies(left, right),
            (Kind::Identifier, name @ ("old" | "implies"), _) => {
                return Err(format!("`{name}` has the wrong number of arguments"));
            }
            (_, "dynamic_cast", _) if callee.tokens().iter().any(|token| token.text == "&") => {
                return Err("a `dynamic_cast` to a reference may throw".into());
            }
            (kind, name, &[inner])
                if CASTS.contains(&name) && kind == Kind::TemplateFunction || kind == Kind::PrimitiveType =>
            {
                let inner = self.part(inner)?;
                return Ok((format!("{}({})", names(callee.tokens())?, inner.value), inner.is_defined));
            }
            _ => {}
        }
        let name = last_name(callee.tokens());
        let (function, mut is_defined) = match callee.kind() {
            Kind::Identifier if !self.subject.is_parameter(name) => {
                if self.subject.allow_function(name)? {
                    library::check_arguments(name, given.len())?;
                    (self.subject.standard_callee(name)?, ALWAYS.into())
                } else {
                    // In parentheses it can be neither a macro that focal has not seen nor implicitly declared.
                    (format!("({name})"), ALWAYS.into())
                }
            }
            Kind::TemplateFunction => {
                self.subject.allow_function(name)?;
                (names(callee.tokens())?, ALWAYS.into())
            }
            Kind::FieldExpression | Kind::QualifiedIdentifier if self.subject.is_cpp() => {
                self.subject.allow_any_named(name)?;
                if matches!(callee.tokens(), [first, _, second, ..] if first.text == "std" && second.text == name) {
                    library::check_arguments(name, given.len())?;
                }
                self.code(callee)?
            }
            _ => return Err(format!("`{}` is not known to be pure", spell(callee.tokens()))),
        };
        self.out.may_set_errno |= !function.starts_with("__builtin_");
        let mut arguments = Vec::new();
        for argument in given {
            let argument = self.part(argument)?;
            is_defined = both(&is_defined, &not_null(&argument));
            arguments.push(argument.value);
        }
        Ok((format!("{function}({})", arguments.join(", ")), is_defined))
    }

    fn old(&mut self, inner: Node) -> Result<(String, String), String> {
        if self.kind != FactKind::Postcondition {
            return Err("a precondition cannot use `old`".into());
        }
        if !std::mem::take(&mut self.is_after) {
            return Err("`old` cannot be inside another".into());
        }
        let saved = self.part(inner)?;
        self.is_after = true;
        let known = self.out.old_values.iter().position(|known| known.1.value == saved.value);
        let name = format!("focal_old_{}_{}", self.slot, known.unwrap_or(self.out.old_values.len()));
        self.out.old_values.extend(known.is_none().then(|| (name.clone(), saved)));
        Ok((name.clone(), format!("{name}_is_set")))
    }

    fn implies(&mut self, left: Node, right: Node) -> Result<(String, String), String> {
        let (left, right, bit) = (self.part(left)?, self.part(right)?, self.out.implications);
        if bit == MAX_IMPLICATIONS {
            return Err(format!("it uses `implies` more than {MAX_IMPLICATIONS} times"));
        }
        self.out.implications += 1;
        let value = format!("(({}) ? (focal_armed |= 1ULL << {bit}, !!({})) : 1)", left.value, right.value);
        Ok((value, both(&left.is_defined, &only_if(&left.value, &right.is_defined))))
    }
}

/// A type or a qualified name. It may have no brackets, in which there could be code.
fn names(tokens: &[Token]) -> Result<String, String> {
    let is_allowed = |it: &Token| {
        matches!(it.class, Class::Word | Class::Number) || matches!(it.text, "*" | "&" | "::" | "<" | ">" | ">>" | ",")
    };
    if tokens.iter().all(is_allowed) {
        Ok(joined(tokens))
    } else {
        Err(format!("`{}` is not allowed in a condition", spell(tokens)))
    }
}
