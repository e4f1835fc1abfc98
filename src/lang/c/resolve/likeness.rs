//! Whether two types are the same, as far as is known.

use std::cell::Cell;

use super::super::ir::Reference;
use super::types::{Sort, Ty};
use super::{library, limits};

/// Whether it is from a header that is not read, and so may be an alias of anything.
pub(super) fn is_opaque(ty: &Ty) -> bool {
    matches!(&ty.sort, Sort::Library(name, _) if !library::is_known(*name))
}

/// 0 for the same type, 1 if too little is known, and none for two different ones.
pub(super) fn type_distance(a: &Ty, b: &Ty) -> Option<u32> {
    distance_within(a, b, &Cell::new(limits::MAX_TYPE_PARTS))
}

fn distance_within(a: &Ty, b: &Ty, parts_left: &Cell<usize>) -> Option<u32> {
    let Some(left) = parts_left.get().checked_sub(1) else { return Some(1) };
    parts_left.set(left);
    let type_distance = |a: &Ty, b: &Ty| distance_within(a, b, parts_left);
    let is_vague = |ty: &Ty| !ty.is_known() || is_opaque(ty);
    let is_by_value = a.pointers == 0 && a.reference == Reference::None;
    let same_shape =
        a.pointers == b.pointers && a.reference == b.reference && (a.is_const == b.is_const || is_by_value);
    let inner = |x: &[Ty], y: &[Ty]| x.iter().zip(y).map(|(x, y)| type_distance(x, y)).sum::<Option<u32>>();
    match (&a.sort, &b.sort) {
        (Sort::Dependent, Sort::Dependent) => same_shape.then_some(0),
        (Sort::Library(x, xs), Sort::Library(y, ys)) if x == y => inner(xs, ys).filter(|_| same_shape),
        _ if is_vague(a) || is_vague(b) => (a.reference == b.reference).then_some(if same_shape { 1 } else { 2 }),
        (Sort::Builtin(x), Sort::Builtin(y)) => (x == y && same_shape).then_some(0),
        (Sort::Enum(x), Sort::Enum(y)) => (x == y && same_shape).then_some(0),
        (Sort::Class(x, xs), Sort::Class(y, ys)) if x == y && same_shape => {
            let names = x.template_params().iter().map(|param| param.name);
            let of_arguments =
                |x: &Ty, y: &Ty| type_distance(x, y).filter(|_| x.is_const == y.is_const || is_vague(x) || is_vague(y));
            names.filter_map(|name| Some(of_arguments(xs.get(name)?, ys.get(name)?))).sum()
        }
        (Sort::Constant(x), Sort::Constant(y)) => (x == y).then_some(0),
        // The other is a named constant, whose value is not worked out.
        (Sort::Constant(_), _) | (_, Sort::Constant(_)) => Some(1),
        (Sort::Function(_), Sort::Function(_)) | (Sort::Lambda(_), Sort::Lambda(_)) => Some(0),
        _ => None,
    }
}
