//! Makes code of a condition, which is a model's text: only what is known to have no side effect gets through.
//!
//! Each part gives its value, and a test of whether that is defined: no null pointer is followed and no divisor is
//! zero, as far as `&&`, `||`, `?:` and the forms would evaluate it. The value is taken only if the test passes.

use super::super::super::parse::{Field, Kind, Node, spell};
use super::super::super::resolve::{Sort, Ty, Want};
use super::super::{super::lex::Class, super::preprocess::Token, Subject};
use super::forms::{Form, arguments};
use super::ranges::{INDEX_PREFIX, Range};
use super::{library, old::Saved, tokens::last_name};
use crate::base::model::FactKind;
use crate::lang::probe::MAX_VALUES;

/// One bit is kept for each.
const MAX_IMPLICATIONS: u32 = 64;

pub(super) const ALWAYS: &str = "1";
const CASTS: [&str; 4] = ["static_cast", "dynamic_cast", "reinterpret_cast", "const_cast"];

/// A value, and the test of whether it is defined.
pub(super) type Code = (String, String);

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
    /// The declarations of its indices.
    pub variables: String,
    pub saved: Vec<Saved>,
    /// Those whose values on entry it needs.
    pub parameters: Vec<&'w str>,
    pub implications: u32,
    /// Whether it calls a function, which may come to `sqrt` or `pow`.
    pub may_set_errno: bool,
}

pub(super) fn both(first: &str, second: &str) -> String {
    match (first, second) {
        (ALWAYS, only) | (only, ALWAYS) => only.into(),
        _ => format!("{first} && {second}"),
    }
}

/// `then` matters only where `condition` holds.
fn only_if(condition: &str, then: &str) -> String {
    if then == ALWAYS { ALWAYS.into() } else { format!("(!({condition}) || ({then}))") }
}

fn joined(tokens: &[Token]) -> String {
    tokens.iter().map(|token| token.text).collect::<Vec<_>>().join(" ")
}

/// Whether it is a name, or a field that one pointer leads to.
fn is_near(tokens: &[Token]) -> bool {
    let hops = tokens.iter().filter(|it| matches!(it.text, "->" | "*")).count();
    hops <= 1 && tokens.iter().all(|it| it.class == Class::Word || matches!(it.text, "->" | "*" | "." | "::"))
}

fn is_number(ty: &Ty) -> bool {
    ty.pointers == 0 && matches!(ty.sort, Sort::Builtin(_))
}

impl<'w> Subject<'_, 'w> {
    pub(super) fn compile(&self, root: Node, kind: FactKind, slot: u32) -> Result<Compiled<'w>, String> {
        let mut compiler = Compiler {
            subject: self,
            kind,
            slot,
            indices: self.indices(root),
            moment: if kind == FactKind::Postcondition { Moment::Return } else { Moment::Entry },
            is_inside: false,
            path: ALWAYS.into(),
            is_guarded: false,
            premises: Vec::new(),
            ranges: Vec::new(),
            quantifiers: 0,
            out: Compiled::default(),
        };
        let Operand { value, is_defined, .. } = compiler.operand(root)?;
        self.allow_condition(&self.lowered_as_truth(root, &compiler.indices))?;
        // The arguments complete the counterexample.
        for name in self.parameters() {
            let value = compiler.name(name)?;
            compiler.report(Operand { value, is_defined: ALWAYS.into(), shown: name.into() });
        }
        Ok(Compiled { value, is_defined, ..compiler.out })
    }
}

/// When a part is evaluated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Moment {
    Entry,
    /// On entry, to tell what `old` must save. There `old(e)` is `e`.
    Foresight,
    Return,
}

pub(super) struct Compiler<'c, 's, 'w> {
    pub subject: &'c Subject<'s, 'w>,
    pub kind: FactKind,
    pub slot: u32,
    /// The names of all its indices.
    pub indices: Vec<&'c str>,
    pub moment: Moment,
    /// Whether the part is in something whose value is reported whole, or is not evaluated.
    is_inside: bool,
    /// The test of whether a check came to the part, without which reading it for a report could crash.
    path: String,
    /// Whether more than `&&` is on the path.
    is_guarded: bool,
    /// The tests on the path, with the value of each.
    pub premises: Vec<(Node<'c, 'c>, bool)>,
    pub ranges: Vec<Range<'c>>,
    pub quantifiers: u32,
    pub out: Compiled<'w>,
}

impl<'c, 'w> Compiler<'c, '_, 'w> {
    fn report(&mut self, operand: Operand) {
        let (known, is_indexed) = (&mut self.out.operands, operand.value.contains(INDEX_PREFIX));
        let is_same = |it: &Operand| it.shown == operand.shown && (!is_indexed || it.value == operand.value);
        match known.iter().position(is_same) {
            _ if self.is_inside => {}
            Some(at) if known[at].is_defined == operand.is_defined || known[at].is_defined == ALWAYS => {}
            Some(at) => known[at].is_defined = format!("({}) || ({})", known[at].is_defined, operand.is_defined),
            None if known.len() < MAX_VALUES => known.push(operand),
            None => {}
        }
    }

    pub(super) fn inside<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let was_inside = std::mem::replace(&mut self.is_inside, true);
        let done = work(self);
        self.is_inside = was_inside;
        done
    }

    /// Compiles what is evaluated only where `test` holds.
    pub(super) fn under<T>(&mut self, test: &str, is_guard: bool, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = (self.path.clone(), self.is_guarded);
        (self.path, self.is_guarded) = (both(&self.path, &format!("({test})")), self.is_guarded || is_guard);
        let done = work(self);
        (self.path, self.is_guarded) = before;
        done
    }

    /// An operand that is evaluated only where a test, whose code is given, has that value.
    fn given(&mut self, premise: (Node<'c, 'c>, bool), test: &str, node: Node<'c, 'c>) -> Result<Operand, String> {
        let is_guard = premise.0.next_token().is_none_or(|operator| !matches!(operator.text, "&&" | "and"));
        self.premises.push(premise);
        let operand = self.under(test, is_guard, |it| it.operand(node));
        self.premises.pop();
        operand
    }

    pub(super) fn type_of(&self, node: Node) -> Ty<'w> {
        self.subject.type_of(node, &self.indices)
    }

    pub(super) fn not_null(&self, node: Node, pointer: &Operand) -> String {
        if self.subject.is_cpp() && is_number(&self.type_of(node)) {
            return pointer.is_defined.clone();
        }
        both(&pointer.is_defined, &format!("!FOCAL_IS_NULL(({}))", pointer.value))
    }

    /// The same for what `*` or `->` follows. A class of the project is asked through its own arrow.
    fn leads_somewhere(&self, node: Node, pointer: &Operand) -> String {
        let Some(class) = self.type_of(node).class() else { return self.not_null(node, pointer) };
        let is_arrow = node.next_token().is_some_and(|token| token.text == "->");
        if !is_arrow || self.subject.resolver.members(&class, "operator->".into(), Want::Any).is_empty() {
            return self.not_null(node, pointer);
        }
        both(&pointer.is_defined, &format!("!FOCAL_IS_NULL(({}).operator->())", pointer.value))
    }

    pub(super) fn part(&mut self, node: Node<'c, 'c>) -> Result<Operand, String> {
        let form = self.subject.form(node);
        let is_read = match node.kind() {
            Kind::Identifier | Kind::QualifiedIdentifier | Kind::FieldExpression | Kind::SubscriptExpression => true,
            Kind::PointerExpression => node.text() == "*",
            Kind::CallExpression => {
                !matches!(form, Some(Form::Implies | Form::Forall | Form::Exists)) && !CASTS.contains(&node.text())
            }
            _ => false,
        };
        let (value, is_defined) = if is_read { self.inside(|it| it.code(node)) } else { self.code(node) }?;
        let operand = Operand { value, is_defined, shown: spell(node.tokens()) };
        if is_read && !self.is_inside && !operand.value.starts_with(|first: char| first.is_ascii_digit()) {
            let is_at_hand = matches!(node.kind(), Kind::Identifier | Kind::QualifiedIdentifier)
                || form == Some(Form::Old)
                || !self.is_guarded && is_near(node.tokens());
            let mut reported = operand.clone();
            if !is_at_hand || operand.value.contains(INDEX_PREFIX) {
                reported.is_defined = both(&self.path, &operand.is_defined);
            }
            // A reference to a class's constant would need its definition.
            if self.subject.is_cpp() && is_number(&self.type_of(node)) {
                reported.value = format!("+({})", operand.value);
            }
            self.report(reported);
        }
        Ok(operand)
    }

    /// A part that an operator or a function is applied to. Where its type is obscure, the compiler must find it plain.
    pub(super) fn operand(&mut self, node: Node<'c, 'c>) -> Result<Operand, String> {
        self.plain(node, false)
    }

    fn plain(&mut self, node: Node<'c, 'c>, is_compared: bool) -> Result<Operand, String> {
        let mut part = self.part(node)?;
        if self.subject.is_cpp() && self.type_of(node).is_obscure(is_compared) {
            part.is_defined = both(&format!("FOCAL_IS_PLAIN({is_compared}, ({}))", part.value), &part.is_defined);
        }
        Ok(part)
    }

    fn name(&mut self, name: &str) -> Result<String, String> {
        let (subject, is_cpp) = (self.subject, self.subject.is_cpp());
        if let Some(range) = self.ranges.iter().find(|range| range.name == name) {
            return Ok(range.variable.clone());
        }
        if let Some(parameter) = subject.parameters().find(|it| *it == name) {
            if self.moment != Moment::Return {
                return Ok(name.into());
            }
            self.out.parameters.push(parameter);
            return Ok(format!("focal_in_{name}"));
        }
        if self.indices.contains(&name) {
            return Err(format!("`{name}` is an index, and is used outside its `forall` or `exists`"));
        }
        if subject.is_returned(name) {
            return match self.moment {
                _ if self.kind != FactKind::Postcondition => Err(format!("a precondition cannot use `{name}`")),
                Moment::Entry | Moment::Foresight => Err(format!("`{name}` has no value on entry")),
                _ if !subject.has_result() => Err(format!("the function returns nothing, so it has no `{name}`")),
                Moment::Return => Ok("focal_result".into()),
            };
        }
        Ok(match name {
            // The file may not include the header that has these.
            "NULL" | "nullptr" => if is_cpp { "nullptr" } else { "0" }.into(),
            "true" | "false" if !is_cpp => u8::from(name == "true").to_string(),
            _ => subject.standard_value(name).unwrap_or_else(|| name.into()),
        })
    }

    fn code(&mut self, node: Node<'c, 'c>) -> Result<Code, String> {
        let field = |field| node.field(field).ok_or_else(|| format!("`{}` is not allowed", spell(node.tokens())));
        Ok(match node.kind() {
            Kind::NumberLiteral | Kind::CharLiteral | Kind::StringLiteral | Kind::This => {
                (joined(node.tokens()), ALWAYS.into())
            }
            Kind::Identifier | Kind::Null | Kind::True | Kind::False => (self.name(node.text())?, ALWAYS.into()),
            Kind::QualifiedIdentifier => (names(node.tokens())?, ALWAYS.into()),
            Kind::ParenthesizedExpression => {
                let inner = self.part(node.children().next().ok_or("`()` is no expression")?)?;
                (format!("({})", inner.value), inner.is_defined)
            }
            Kind::UnaryExpression | Kind::PointerExpression => {
                let argument = field(Field::Argument)?;
                let inner = if node.text() == "&" { self.part(argument)? } else { self.operand(argument)? };
                let value = format!("{} {}", node.text(), inner.value);
                (value, if node.text() == "*" { self.leads_somewhere(argument, &inner) } else { inner.is_defined })
            }
            Kind::CastExpression => {
                let (to, inner) = (field(Field::Type)?.tokens(), self.operand(field(Field::Value)?)?);
                (format!("({}) {}", names(to)?, inner.value), inner.is_defined)
            }
            Kind::SizeofExpression => match node.field(Field::Type) {
                Some(measured) => (format!("sizeof({})", names(measured.tokens())?), ALWAYS.into()),
                None => {
                    let measured = field(Field::Value)?;
                    (format!("sizeof {}", self.inside(|it| it.part(measured))?.value), ALWAYS.into())
                }
            },
            Kind::BinaryExpression => self.binary(field(Field::Left)?, field(Field::Right)?)?,
            Kind::ConditionalExpression => {
                let premise = field(Field::Condition)?;
                let test = self.operand(premise)?;
                let (yes, no, otherwise) =
                    (field(Field::Consequence)?, field(Field::Alternative)?, format!("!({})", test.value));
                let yes = self.given((premise, true), &test.value, yes)?;
                let no = self.given((premise, false), &otherwise, no)?;
                let rest = both(&only_if(&test.value, &yes.is_defined), &only_if(&otherwise, &no.is_defined));
                (format!("{} ? {} : {}", test.value, yes.value, no.value), both(&test.is_defined, &rest))
            }
            Kind::FieldExpression => {
                let (argument, member) = (field(Field::Argument)?, names(field(Field::Field)?.tokens())?);
                if argument.next_token().is_some_and(|token| token.text == "->") {
                    let pointer = self.operand(argument)?;
                    (format!("{}->{member}", pointer.value), self.leads_somewhere(argument, &pointer))
                } else {
                    let object = self.part(argument)?;
                    (format!("{}.{member}", object.value), object.is_defined)
                }
            }
            Kind::SubscriptExpression => {
                let index = node.field(Field::Index).or_else(|| node.field(Field::Indices)?.children().next());
                self.subscript(field(Field::Argument)?, index.ok_or("`[]` has no index")?)?
            }
            Kind::CallExpression => self.call(node)?,
            Kind::AssignmentExpression | Kind::UpdateExpression | Kind::NewExpression | Kind::DeleteExpression => {
                return Err(format!("`{}` has a side effect", spell(node.tokens())));
            }
            // Macros put a check that is compiled out before a value.
            Kind::CommaExpression => {
                let (left, right) = (self.operand(field(Field::Left)?)?, self.part(field(Field::Right)?)?);
                let first = if self.subject.is_cpp() { format!("(void)({})", left.value) } else { left.value };
                (format!("{first}, {}", right.value), both(&left.is_defined, &right.is_defined))
            }
            _ => return Err(format!("`{}` is not allowed in a condition", spell(node.tokens()))),
        })
    }

    fn binary(&mut self, first: Node<'c, 'c>, second: Node<'c, 'c>) -> Result<Code, String> {
        let operator = first.next_token().map_or("", |token| token.text);
        let left = self.plain(first, true)?;
        let test = match operator {
            "&&" | "and" => Some((left.value.clone(), true)),
            "||" | "or" => Some((format!("!({})", left.value), false)),
            _ => None,
        };
        let right = match &test {
            Some((test, holds)) => self.given((first, *holds), test, second)?,
            None => self.plain(second, true)?,
        };
        let rest = match test {
            Some((test, _)) => only_if(&test, &right.is_defined),
            None if matches!(operator, "/" | "%") && self.type_of(second).class().is_none() => {
                both(&right.is_defined, &format!("({}) != 0", right.value))
            }
            None => right.is_defined,
        };
        Ok((format!("{} {operator} {}", left.value, right.value), both(&left.is_defined, &rest)))
    }

    fn subscript(&mut self, array: Node<'c, 'c>, index: Node<'c, 'c>) -> Result<Code, String> {
        let (all, at, ty) = (self.operand(array)?, self.operand(index)?, self.type_of(array));
        if let (Some(Form::Old), [inner]) = (self.subject.form(array), &arguments(array)[..]) {
            let is_parameter = inner.kind() == Kind::Identifier && self.subject.is_parameter(inner.text());
            if ty.dimensions > 0 || ty.pointers > 0 && is_parameter {
                let (inner, index) = (spell(inner.tokens()), &at.shown);
                return Err(format!("`old({inner})` saves only an address; write `old({inner}[{index}])`"));
            }
        }
        let is_defined = both(&self.not_null(array, &all), &at.is_defined);
        if ty.class().is_some() {
            return Ok((format!("({})[{}]", all.value, at.value), is_defined));
        }
        // A map's `[]` inserts, unless the map is const, and then it does not compile.
        let value = format!("FOCAL_CONST(({}))[{}]", all.value, at.value);
        if !ty.is_sequence() {
            return Ok((value, is_defined));
        }
        let relation = if ty.value_class() == Some("string") { "<=" } else { "<" };
        Ok((value, both(&is_defined, &format!("(focal_word)({}) {relation} ({}).size()", at.value, all.value))))
    }

    fn call(&mut self, call: Node<'c, 'c>) -> Result<Code, String> {
        let callee = call.field(Field::Function).ok_or("a call has no callee")?;
        let given = arguments(call);
        match (self.subject.form(call), &given[..]) {
            (Some(Form::Old), &[inner]) => return self.old(inner),
            (Some(Form::Implies), &[left, right]) => return self.implies(left, right),
            (Some(Form::Capacity), &[pointer]) => return self.capacity(pointer),
            (Some(form @ (Form::Forall | Form::Exists)), &[index, low, high, body]) => {
                return self.quantifier(form, [index, low, high, body]);
            }
            (Some(Form::Forall | Form::Exists), _) => {
                return Err(format!("write `{}(i, low, high, e)`, for low <= i < high", callee.text()));
            }
            (Some(_), _) => return Err(format!("`{}` has the wrong number of arguments", callee.text())),
            (None, _) => {}
        }
        match (callee.kind(), callee.text(), &given[..]) {
            (_, "dynamic_cast", _) if callee.tokens().iter().any(|token| token.text == "&") => {
                return Err("a `dynamic_cast` to a reference may throw".into());
            }
            (kind, name, &[inner])
                if CASTS.contains(&name) && kind == Kind::TemplateFunction || kind == Kind::PrimitiveType =>
            {
                let inner = self.operand(inner)?;
                return Ok((format!("{}({})", names(callee.tokens())?, inner.value), inner.is_defined));
            }
            _ => {}
        }
        let name = last_name(callee.tokens());
        if self.repeats_the_call(callee, &given) {
            return Err(format!(
                "`{}` only runs the same code again, and would agree with any bug",
                spell(call.tokens())
            ));
        }
        let is_standard = self.subject.is_standard_callee(callee);
        if is_standard {
            library::check_arguments(name, given.len())?;
        }
        let (function, mut is_defined) = self.callee(callee, is_standard)?;
        self.out.may_set_errno |= !function.starts_with("__builtin_");
        let (mut values, mut are_saved) = (Vec::new(), ALWAYS.to_owned());
        for (at, &argument) in given.iter().enumerate() {
            if let Some(pointer) = self.compared_bytes(name, at, argument).filter(|_| is_standard) {
                let (copy, is_saved) = self.save_bytes(name, pointer, given.get(2).copied())?;
                are_saved = both(&are_saved, &is_saved);
                values.push(copy);
            } else {
                let operand = self.plain(argument, is_standard)?;
                is_defined = both(&is_defined, &self.not_null(argument, &operand));
                values.push(operand.value);
            }
        }
        Ok((format!("{function}({})", values.join(", ")), both(&is_defined, &are_saved)))
    }

    /// Whether it calls the subject with the subject's own arguments.
    fn repeats_the_call(&self, callee: Node, given: &[Node]) -> bool {
        let subject = self.subject;
        let is_on_other_object = callee.kind() == Kind::FieldExpression && callee.text() != "this";
        if self.kind != FactKind::Postcondition
            || is_on_other_object
            || last_name(callee.tokens()) != subject.item.name.as_str()
        {
            return false;
        }
        let is_own = callee.kind() != Kind::QualifiedIdentifier
            || subject.item.qualified_name().ends_with(&spell(callee.tokens()));
        is_own && given.iter().map(|it| spell(it.tokens())).eq(subject.parameters())
    }

    /// Whether it is pure is judged of the whole condition.
    fn callee(&mut self, callee: Node<'c, 'c>, is_standard: bool) -> Result<Code, String> {
        let (name, is_cpp) = (last_name(callee.tokens()), self.subject.is_cpp());
        let function = match callee.kind() {
            Kind::Identifier if self.subject.is_parameter(name) => None,
            Kind::Identifier if is_standard => Some(self.subject.standard_callee(name)?),
            Kind::Identifier if is_cpp || name.starts_with("__builtin_") => Some(name.into()),
            // In parentheses it can be neither a macro that focal has not seen nor implicitly declared.
            Kind::Identifier => Some(format!("({name})")),
            Kind::TemplateFunction | Kind::QualifiedIdentifier if is_cpp => Some(names(callee.tokens())?),
            Kind::FieldExpression if is_cpp => return self.method(callee, name),
            _ => None,
        };
        let function = function.ok_or_else(|| format!("`{}` is not known to be pure", spell(callee.tokens())))?;
        Ok((function, ALWAYS.into()))
    }

    fn method(&mut self, callee: Node<'c, 'c>, name: &str) -> Result<Code, String> {
        let (method, mut is_defined) = self.code(callee)?;
        let written = callee.field(Field::Argument).ok_or("a method has no object")?;
        let (mut object, mut ty) = (self.part(written)?.value, self.type_of(written));
        if written.next_token().is_some_and(|token| token.text == "->") {
            object = format!("*({object})");
            ty = self.subject.type_behind(written, &self.indices);
        }
        let is_lookup = matches!(name, "count" | "contains" | "find" | "lower_bound" | "upper_bound");
        if ty.is_obscure(is_lookup) {
            is_defined = both(&format!("FOCAL_IS_PLAIN({is_lookup}, ({object}))"), &is_defined);
        }
        if ty.value_class().is_some() && matches!(name, "front" | "back" | "top") {
            is_defined = both(&is_defined, &format!("!({object}).empty()"));
        }
        Ok((method, is_defined))
    }

    /// Code that notes that the check was not true for want of a case. What is saved on entry notes nothing.
    pub(super) fn arm(&mut self) -> Result<String, String> {
        if self.kind == FactKind::Postcondition && self.moment != Moment::Return {
            return Ok("(void)0".into());
        }
        if self.out.implications == MAX_IMPLICATIONS {
            return Err(format!("it uses `implies`, `forall` and `exists` more than {MAX_IMPLICATIONS} times"));
        }
        self.out.implications += 1;
        Ok(format!("focal_armed |= 1ULL << {}", self.out.implications - 1))
    }

    fn implies(&mut self, premise: Node<'c, 'c>, right: Node<'c, 'c>) -> Result<Code, String> {
        let left = self.operand(premise)?;
        let right = self.given((premise, true), &left.value, right)?;
        let value = format!("(({}) ? ({}, !!({})) : 1)", left.value, self.arm()?, right.value);
        Ok((value, both(&left.is_defined, &only_if(&left.value, &right.is_defined))))
    }

    fn capacity(&mut self, node: Node<'c, 'c>) -> Result<Code, String> {
        let (Operand { value, is_defined, shown }, ty) = (self.part(node)?, self.type_of(node));
        if is_number(&ty) || ty.class().is_some() || ty.value_class().is_some() {
            return Err(format!("`capacity` takes a pointer, and `{shown}` is none"));
        }
        self.out.may_set_errno = true;
        Ok((format!("FOCAL_CAPACITY(({value}))"), both(&is_defined, &format!("FOCAL_HAS_CAPACITY(({value}))"))))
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
