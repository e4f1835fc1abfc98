//! Lets an input choose what doubles return: each gets an operation that is `FOCAL_WILL_RETURN`.

use super::shapes::number;
use super::{Api, Callee, Constant, Extent, Integer, Literal, Operation, Parameter, Shape, StandIn};
use crate::base::error::Result;
use crate::base::model::{FactKind, Place};
use crate::base::record::ConditionStatus;
use crate::base::words::identifiers;
use crate::check::program::{Double, Gives, Pattern};
use crate::lang::native::Native;
use crate::lang::types::{Binding, Kind, Prototype, Types, Variable};
use crate::store::Store;

/// The callees that are to be replaced.
pub(crate) struct Replaced {
    pub patterns: Vec<Pattern>,
    /// The qualified names of the chosen functions, which stay real.
    pub tested: Vec<String>,
    /// Those of each built function that matches.
    postconditions: Vec<(Place, Vec<String>)>,
}

impl Replaced {
    pub fn new(store: &Store, globs: &[String], chosen: &[Place]) -> Result<Self> {
        let patterns = globs.iter().map(|glob| Pattern::new(glob)).collect::<Result<_>>()?;
        let tested = chosen.iter().map(|it| it.qualified_name.clone()).collect();
        let mut it = Self { patterns, tested, postconditions: Vec::new() };
        if globs.is_empty() {
            return Ok(it);
        }
        for place in store.built_functions()? {
            if it.has(&place.qualified_name) {
                let mut conditions = store.conditions(place.function_id, FactKind::Postcondition)?;
                conditions.retain(|it| !matches!(it.status, ConditionStatus::Invalid | ConditionStatus::Violated));
                it.postconditions.push((place, conditions.into_iter().filter_map(|it| it.expr).collect()));
            }
        }
        Ok(it)
    }

    pub fn has(&self, name: &str) -> bool {
        self.patterns.iter().any(|it| it.matches(name)) && !self.tested.iter().any(|it| it == name)
    }

    /// The clauses of a callee's postconditions that speak only of its result.
    fn clauses(&self, prototypes: &[Prototype], is_pointer: bool, native: &dyn Native) -> Vec<String> {
        let of = |(place, exprs): &(Place, Vec<String>)| {
            let prototype = prototypes.iter().find(|it| it.function.id == place.function_id)?;
            let mut clauses = Vec::new();
            // Its constants are those of its own unit.
            native.with_types(prototype.function, &mut |types| {
                let all = exprs.iter().flat_map(|expr| conjuncts(expr));
                clauses.extend(all.filter_map(|it| of_result(it, prototype, is_pointer, types)));
            });
            Some(clauses)
        };
        let mut known: Vec<_> = self.postconditions.iter().filter_map(of).collect();
        // Overloads share their results, and not their promises.
        known.pop().filter(|_| known.is_empty()).unwrap_or_default()
    }
}

fn is_balanced(text: &str) -> bool {
    text.matches('(').count() == text.matches(')').count()
}

fn conjuncts(expr: &str) -> Vec<&str> {
    let can_split = !expr.contains("||") && !expr.contains('?') && expr.split("&&").all(is_balanced);
    if can_split { expr.split("&&").collect() } else { vec![expr] }
}

/// The clause with a number for each constant, so that it compiles after any unit and can neither crash nor run code.
fn of_result(clause: &str, callee: &Prototype, is_pointer: bool, types: &dyn Types) -> Option<String> {
    let signs = if is_pointer { " ()!=&|" } else { " ()!=&|<>+-*^~?:,.%/" };
    let is_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let is_divisor = |text: &str| text.trim_start().starts_with(|it| matches!(it, '1'..='9'));
    if !identifiers(clause).any(|it| it == "result") || !clause.split(['%', '/']).skip(1).all(is_divisor) {
        return None;
    }
    let (mut text, mut rest) = (String::new(), clause.trim());
    while let Some(first) = rest.chars().next() {
        let is_number = first.is_ascii_digit();
        let is_part =
            |it: char| is_word(it) || is_number && it == '.' || !is_number && it == ':' && rest.contains("::");
        let end = if is_word(first) { rest.find(|it| !is_part(it)).unwrap_or(rest.len()) } else { first.len_utf8() };
        let (token, after) = rest.split_at(end);
        text += &match token {
            _ if is_number || signs.contains(token) => token.into(),
            "result" => "focal_result".into(),
            "implies" => "FOCAL_IMPLIES".into(),
            "NULL" | "nullptr" | "false" => "0".into(),
            "true" => "1".into(),
            _ if !is_word(first) || callee.parameters.iter().any(|it| it.name == token) => return None,
            _ => format!("({})", types.value(callee.function, token)?),
        };
        rest = after;
    }
    Some(text)
}

/// Whether the real callee could change it, which a double does not.
fn is_changeable(parameter: &Variable) -> bool {
    match parameter.ty.pointee() {
        Some(to) => !to.is_const,
        None => parameter.binding != Binding::Value && !parameter.ty.is_const,
    }
}

/// Absent for a result that no input can choose.
fn result(gives: Gives, declared: Option<&Prototype>, is_cpp: bool) -> Option<Parameter> {
    let ty = declared.map(|it| &it.returns.ty);
    let (spelt, shape) = match gives {
        Gives::Bool => (if is_cpp { "bool" } else { "_Bool" }.into(), Shape::Bool),
        Gives::Real { bytes: 4 } => ("float".into(), Shape::Real { bits: 32 }),
        Gives::Real { bytes: 8 } => ("double".into(), Shape::Real { bits: 64 }),
        Gives::Integer { bytes, is_signed } => {
            let word = [(1, "char"), (2, "short"), (4, "int"), (8, "long long")].iter().find(|it| it.0 == bytes)?.1;
            let is_named = declared.is_some_and(|it| it.is_seen);
            let choice = ty.filter(|it| is_named && matches!(it.kind, Kind::Enum(_))).and_then(number);
            let integer = Integer { bits: 8 * bytes as u32, is_signed, is_character: false };
            let sign = if is_signed { "signed" } else { "unsigned" };
            (format!("{sign} {word}"), choice.unwrap_or(Shape::Integer(integer)))
        }
        Gives::Pointer if ty.and_then(|it| it.pointee()).is_some_and(|it| it.is_character() && it.is_const) => {
            ("const char *".into(), Shape::Text)
        }
        // Made-up bytes are no object of a class.
        Gives::Pointer if !is_cpp || ty.and_then(|it| it.pointee()).is_some_and(|it| it.record().is_none()) => {
            let byte = Shape::Integer(Integer { bits: 8, is_signed: false, is_character: false });
            let element = Parameter { name: String::new(), spelt: "unsigned char".into(), shape: byte }.into();
            ("void *".into(), Shape::Buffer { element, is_const: false, extent: Extent::Unknown })
        }
        _ => return None,
    };
    Some(Parameter { name: "given".into(), spelt, shape })
}

fn constants_in(clauses: &[String]) -> Vec<Constant> {
    let numbers = clauses.iter().flat_map(|it| identifiers(it)).filter_map(|word| match word.strip_prefix("0x") {
        Some(digits) => i128::from_str_radix(digits, 16).ok(),
        None => word.parse().ok(),
    });
    numbers.flat_map(|it| [it, -it]).map(|it| Constant { name: None, value: Literal::Integer(it) }).collect()
}

impl Api {
    /// `doubles` are those of the linked program, in its order.
    pub fn add_doubles(&mut self, doubles: &[(&Double, Gives)], replaced: &Replaced, native: &dyn Native) {
        let targets: Vec<_> = self.operations.iter().filter(|it| it.is_target).cloned().collect();
        let Some(first) = targets.first() else { return };
        let mut declared = vec![Vec::new(); doubles.len()];
        native.with_types(first.function, &mut |types| {
            declared = doubles.iter().map(|it| types.functions_named(&it.0.name)).collect();
        });
        for (&(Double { name, .. }, gives), prototypes) in doubles.iter().zip(declared) {
            let is_number = matches!(gives, Gives::Nothing | Gives::Bool | Gives::Integer { .. } | Gives::Real { .. });
            let is_faithful = is_number
                && !prototypes.is_empty()
                && !prototypes.iter().flat_map(|it| &it.parameters).any(is_changeable);
            let are_alike = doubles.iter().all(|other| other.0.name != *name || other.1 == gives);
            let parameter = result(gives, prototypes.first(), self.unit.is_cpp()).filter(|_| are_alike);
            let clauses = match parameter {
                Some(_) => replaced.clauses(&prototypes, gives == Gives::Pointer, native),
                None => Vec::new(),
            };
            let mut constants = constants_in(&clauses);
            // What the callers compare it with.
            constants.extend(targets.iter().flat_map(|it| it.constants.iter().take(16).cloned()));
            let spelt = parameter.as_ref().map(|it| it.spelt.clone()).unwrap_or_default();
            let is_new = self.doubles.iter().all(|it| it.name != *name);
            self.doubles.push(StandIn { name: name.clone(), is_faithful, spelt, clauses });
            let Some(parameter) = parameter.filter(|_| is_new) else { continue };
            self.operations.push(Operation {
                callee: Callee::Double(self.doubles.len() - 1),
                parameters: vec![parameter],
                header: None,
                constants,
                ..first.statement()
            });
        }
    }
}
