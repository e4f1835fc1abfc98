//! What a test asserts of the values that a call was seen to give.

use std::collections::BTreeSet;

use super::bench::Basis;
use super::draft::{Claim, Line};
use crate::base::words::{listed, words};
use crate::check::generate::api::{Api, Literal, Operation, Parameter, Passing, Returns, Shape};
use crate::check::generate::driver::{FIELD_STRIDE, trace::Seen};
use crate::check::generate::script::{Statement, literal};

const STATUSES: &str = "error err e fail failed failure invalid status result";

/// What the call gave and wrote.
pub(super) fn observations(api: &Api, statement: &Statement) -> Vec<Line> {
    let (step, operation) = (&statement.step, &api.operations[statement.step.operation]);
    if statement.repetition.is_some() || step.has_thrown && statement.failing.is_some() {
        return Vec::new();
    }
    if step.has_thrown {
        let (claim, fallback) = (Claim::Throws(statement.call.clone()), statement.lines(None).pop());
        return vec![Line::Assertion { basis: Basis::Thrown(step.call), heads: String::new(), claim, fallback }];
    }
    let mut lines = Vec::new();
    for (place, seen) in &step.seen {
        let is_inline = *place == 0 && statement.result.is_none();
        let claim = match *place {
            0 if is_inline && statement.failing.is_some() => None,
            0 => {
                let has_text = step.seen.iter().any(|it| matches!(it, (0, Seen::Bytes(_))));
                let actual = statement.result.as_ref().map_or(&statement.call, |it| &it.0).clone();
                match status_name(operation, seen) {
                    Some(name) => Some(Claim::Equal(actual, name.into())),
                    None => of_result(api, operation, actual, seen, has_text),
                }
            }
            _ if place % FIELD_STRIDE == 0 => match (&operation.returns, &statement.result) {
                (Returns::Parts(parts), Some((name, _))) => parts
                    .get(place / FIELD_STRIDE - 1)
                    .and_then(|(access, shape)| of_value(api, shape, format!("{name}{access}"), seen)),
                _ => None,
            },
            _ => {
                let (at, field) = (place % FIELD_STRIDE - 1, (place / FIELD_STRIDE).checked_sub(1));
                let given = operation.parameters.get(at).zip(statement.arguments.get(at));
                given.and_then(|(parameter, argument)| of_output(api, parameter, argument, field, seen))
            }
        };
        let (basis, fallback) = (Basis::Seen(step.call, *place), is_inline.then(|| format!("{};", statement.call)));
        lines.extend(claim.map(|claim| Line::Assertion { basis, heads: String::new(), claim, fallback }));
    }
    lines
}

/// The one constant of the function's that has this negative value and is named as an error. Any other may be equal by chance.
fn status_name<'o>(operation: &'o Operation, seen: &Seen) -> Option<&'o str> {
    let (Returns::Number { shape: Shape::Integer(kind), .. }, Seen::Number(number)) = (&operation.returns, seen) else {
        return None;
    };
    let is_status = |name: &&str| words(name).iter().any(|word| listed(STATUSES, word));
    let equal = operation
        .constants
        .iter()
        .filter(|it| matches!(it.value, Literal::Integer(value) if value == i128::from(*number)));
    let mut names: BTreeSet<_> = equal.filter_map(|it| it.name.as_deref()).filter(is_status).collect();
    names.pop_first().filter(|_| names.is_empty() && kind.is_signed && *number < 0)
}

fn of_result(api: &Api, operation: &Operation, actual: String, seen: &Seen, has_text: bool) -> Option<Claim> {
    let null = if api.unit.is_cpp() { "nullptr" } else { "NULL" };
    match (&operation.returns, seen) {
        (Returns::Container(element), _) => of_container(&operation.returns_spelt, element.as_ref(), &actual, seen),
        (Returns::Pointer, Seen::Number(item)) => Some(is_item(&actual, *item)),
        (Returns::Number { shape, .. }, _) => of_value(api, shape, actual, seen),
        (Returns::String, _) => of_value(api, &Shape::String, actual, seen),
        (Returns::Text, Seen::Bytes(bytes)) => Some(Claim::Text(actual, literal::text(bytes))),
        (
            Returns::Text
            | Returns::Pointer
            | Returns::Unique { .. }
            | Returns::Object { passing: Passing::Pointer, .. },
            Seen::IsSet(is_set),
        ) if !has_text => Some(Claim::True(format!("{actual} {} {null}", if *is_set { "!=" } else { "==" }))),
        _ => None,
    }
}

fn is_item(actual: &str, number: i64) -> Claim {
    Claim::True(format!("{actual} == focal_item({number})"))
}

fn of_container(spelt: &str, element: Option<&Shape>, actual: &str, seen: &Seen) -> Option<Claim> {
    let mut rest = match seen {
        Seen::Number(size) => return Some(Claim::Equal(format!("{actual}.size()"), format!("{size}u"))),
        Seen::Bytes(bytes) if bytes.is_empty() => return Some(Claim::True(format!("{actual}.empty()"))),
        Seen::Bytes(bytes) => bytes.as_slice(),
        _ => return None,
    };
    let mut items = Vec::new();
    while let Some((&length, after)) = rest.split_first() {
        let (item, after) = match element? {
            Shape::String => after.split_at_checked(length.into()).map(|it| (string(it.0), it.1))?,
            shape => {
                let (number, after) = rest.split_first_chunk().map(|it| (i64::from_ne_bytes(*it.0), it.1))?;
                let kind = if let Shape::Integer(kind) = shape { Some(*kind) } else { None };
                (kind.map_or((number != 0).to_string(), |it| literal::integer(it.wrap(number.into()), it)), after)
            }
        };
        items.push(item);
        rest = after;
    }
    Some(Claim::True(format!("{actual} == ({}{{{}}})", spelt.trim_start_matches("const "), items.join(", "))))
}

fn string(bytes: &[u8]) -> String {
    let text = literal::text(bytes);
    if bytes.contains(&0) { format!("std::string({text}, {})", bytes.len()) } else { text }
}

fn of_output(api: &Api, parameter: &Parameter, argument: &str, field: Option<usize>, seen: &Seen) -> Option<Claim> {
    let shape = &parameter.shape;
    if let Some(field) = field {
        let field = &api.structs[api.fields_shown(shape)?].fields.get(field)?;
        let actual = match argument.strip_prefix('&') {
            Some(variable) => format!("{variable}.{}", field.name),
            None if argument.starts_with('*') => format!("({argument}).{}", field.name),
            None => format!("{argument}->{}", field.name),
        };
        return of_value(api, &field.shape, actual, seen);
    }
    let variable = argument.strip_prefix('&').map_or_else(|| format!("{argument}[0]"), str::to_owned);
    let element = match shape {
        Shape::LengthPointer { element, .. } | Shape::Buffer { element, .. } => &element.shape,
        Shape::Container(it) => return of_container(&parameter.spelt, Some(&it.shape), argument, seen),
        Shape::Iostream => return of_value(api, &Shape::String, format!("{argument}.str()"), seen),
        _ => return of_value(api, shape, argument.into(), seen),
    };
    let is_text = shape.holds_bytes() && shape.element().is_some_and(|it| it.spelt == "char");
    match seen {
        // The zeros at the end are not among the bytes.
        Seen::Bytes(bytes) if is_text && !bytes.contains(&0) && shape.fixed_count() > Some(bytes.len()) => {
            Some(Claim::Text(argument.into(), literal::text(bytes)))
        }
        Seen::Bytes(bytes) if shape.holds_bytes() => (!bytes.is_empty()).then(|| {
            Claim::Equal(format!("memcmp({argument}, {}, {})", literal::text(bytes), bytes.len()), "0".into())
        }),
        _ => of_value(api, element, variable, seen),
    }
}

fn of_value(api: &Api, shape: &Shape, actual: String, seen: &Seen) -> Option<Claim> {
    Some(match (shape, seen) {
        (Shape::Bool, Seen::Number(0)) => Claim::False(actual),
        (Shape::Bool, Seen::Number(_)) => Claim::True(actual),
        (Shape::Integer(kind) | Shape::Length { integer: kind, .. }, Seen::Number(number)) => {
            let spelt = literal::integer(kind.wrap((*number).into()), *kind);
            let needs_suffix = api.unit.is_cpp() && !kind.is_signed && spelt.bytes().all(|it| it.is_ascii_digit());
            Claim::Equal(actual, if needs_suffix { spelt + "u" } else { spelt })
        }
        (Shape::Choice { names, is_flags }, Seen::Number(number)) => {
            match literal::choice((*number).into(), names, *is_flags) {
                (spelt, false) if api.unit.is_cpp() => {
                    Claim::Equal(format!("(long long){actual}"), format!("({spelt})"))
                }
                (spelt, _) => Claim::Equal(actual, spelt),
            }
        }
        (_, Seen::Real(bits)) if f64::from_bits(*bits).is_finite() => Claim::Near(actual, f64::from_bits(*bits)),
        (_, Seen::Real(_)) => Claim::False(format!("__builtin_isfinite({actual})")),
        (Shape::String, Seen::Bytes(bytes)) => Claim::True(format!("{actual} == {}", string(bytes))),
        (Shape::Fixed(_) | Shape::Buffer { .. }, Seen::Number(item)) => is_item(&actual, *item),
        _ => return None,
    })
}
