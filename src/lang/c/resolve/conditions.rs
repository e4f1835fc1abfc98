//! The conditions of `enable_if`, as far as the standard's simplest traits decide them.
//!
//! Lowering spells `!`, `&&` and `||` as the traits `negation_v`, `conjunction_v` and `disjunction_v`.
//! So a condition is resolved as any template argument is, to a constant or to something unknown.

use super::super::ir::{Builtin, Reference, Type};
use super::likeness::type_distance;
use super::types::{Sort, Ty};
use super::{Resolver, library, lookup::Found};

/// Names the type of an `enable_if` whose condition is false.
pub(super) const DISABLED: &str = "<disabled>";

impl<'w> Resolver<'w> {
    /// Whether an `enable_if` is known to rule a function template out, for the arguments that it is bound to.
    pub(super) fn is_disabled(&self, template: &Found<'w>) -> bool {
        let (decl, scope) = (template.item.decl(), template.scope());
        let Some(function) = decl.function().filter(|_| decl.is_template()) else { return false };
        let in_head = decl.template_params().iter().flat_map(|param| param.ty.iter().chain(&param.default));
        let unpassed = function.params.iter().skip(function.required.into()).map(|param| &param.ty);
        let fails = |ty: &Type| matches!(self.resolve(ty, &scope).sort, Sort::Library(name, _) if name == DISABLED);
        in_head.chain(unpassed).chain([&function.returns]).any(fails)
    }
}

/// The value of a trait, if it is one of those known and enough is known of its arguments.
pub(super) fn value_of<'w>(name: &str, arguments: &[Ty<'w>]) -> Option<Ty<'w>> {
    let holds = match (name, arguments) {
        ("negation", [only]) => !truth(only)?,
        ("conjunction" | "disjunction", [left, right]) => {
            let deciding = name == "disjunction";
            match [truth(left), truth(right)] {
                both if both.contains(&Some(deciding)) => deciding,
                [left, right] => left.and(right)?,
            }
        }
        ("is_same", [a, b]) if is_plain(a) && is_plain(b) => match type_distance(a, b) {
            Some(0) => a.is_const == b.is_const,
            Some(_) => return None,
            None => false,
        },
        (_, [only]) if is_plain(only) => is_of_kind(name, only)?,
        _ => return None,
    };
    Some(Sort::Constant(holds.into()).into())
}

fn truth(condition: &Ty) -> Option<bool> {
    if let Sort::Constant(value) = condition.sort { Some(value != 0) } else { None }
}

/// Of pointers and references too little is kept to tell.
fn is_plain(ty: &Ty) -> bool {
    let is_exact = match ty.sort {
        Sort::Builtin(_) | Sort::Enum(_) | Sort::Class(..) => true,
        Sort::Library(name, _) => name != "iterator" && library::is_known(name),
        _ => false,
    };
    is_exact && ty.pointers == 0 && ty.reference == Reference::None
}

fn is_of_kind(name: &str, ty: &Ty) -> Option<bool> {
    let builtin = if let Sort::Builtin(builtin) = ty.sort { builtin } else { Builtin::Void };
    if matches!(builtin, Builtin::Int128 | Builtin::UnsignedInt128) {
        return None;
    }
    Some(match name {
        "is_arithmetic" => builtin > Builtin::Void,
        "is_integral" => builtin > Builtin::Void && builtin < Builtin::Float,
        "is_floating_point" => builtin >= Builtin::Float,
        "is_enum" => matches!(ty.sort, Sort::Enum(_)),
        _ => return None,
    })
}
