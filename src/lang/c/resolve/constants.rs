//! The values of template arguments: named constants, members of traits, and arithmetic on them.
//!
//! A wrong value would rule the right overload out, so whatever is in doubt is left unknown.

use super::super::ir::{Base, Builtin, Entity, Name, Operation, Path, Segment, Traits, Type};
use super::super::workspace::Item;
use super::Resolver;
use super::lookup::{Found, Prefix, Want};
use super::types::{Scope, Sort, Ty};
use crate::base::hash;

/// Bound in a class template's instance that some specialization may have been meant for.
pub(super) const IN_DOUBT: &str = "<in doubt>";

/// Arithmetic stays below this. Above it are the numbers that stand for enumerators of unknown value.
const MAX_EXACT: u64 = 1 << 61;

pub(super) fn constant<'w>(value: impl Into<u64>) -> Ty<'w> {
    Sort::Constant(value.into()).into()
}

/// The number, if it is one that arithmetic is done on.
fn number(ty: &Ty) -> Option<i64> {
    let Sort::Constant(value) = ty.sort else { return None };
    Some(value as i64).filter(|value| value.unsigned_abs() < MAX_EXACT)
}

/// With 64-bit pointers and `long`, as `size_t` has here.
fn size_of(ty: &Ty) -> Option<i64> {
    let Sort::Builtin(builtin) = ty.sort else { return None };
    Some(match builtin {
        _ if ty.dimensions > 0 => return None,
        _ if ty.pointers > 0 => 8,
        Builtin::Bool | Builtin::Char | Builtin::SignedChar | Builtin::UnsignedChar => 1,
        Builtin::Short | Builtin::UnsignedShort => 2,
        Builtin::Int | Builtin::Unsigned | Builtin::Float => 4,
        Builtin::Int128 | Builtin::UnsignedInt128 => 16,
        Builtin::Void | Builtin::LongDouble => return None,
        _ => 8,
    })
}

/// `numeric_limits<T>::digits`.
fn digits(ty: &Ty) -> Option<i64> {
    let Sort::Builtin(builtin) = ty.sort else { return None };
    let is_integer = builtin > Builtin::Char && builtin < Builtin::Float;
    Some(8 * size_of(ty).filter(|_| is_integer)? - i64::from(!builtin.is_unsigned()))
}

fn binary(symbol: &str, left: i64, right: i64) -> Option<i64> {
    Some(match symbol {
        "==" => (left == right).into(),
        "!=" => (left != right).into(),
        "+" => left + right,
        "-" => left - right,
        "*" => left.checked_mul(right)?,
        "&" => left & right,
        "|" => left | right,
        "^" => left ^ right,
        // Types are not kept, and a negative number may be a large unsigned one.
        _ if left < 0 || right < 0 => return None,
        "<" => (left < right).into(),
        ">" => (left > right).into(),
        "<=" => (left <= right).into(),
        ">=" => (left >= right).into(),
        "/" => left.checked_div(right)?,
        "%" => left.checked_rem(right)?,
        "<<" => left.checked_mul(2i64.checked_pow(right.try_into().ok()?)?)?,
        ">>" => left.checked_shr(right.try_into().ok()?)?,
        _ => return None,
    })
}

impl<'w> Resolver<'w> {
    /// A template's argument, where a name may be a constant's.
    pub(super) fn argument(&self, written: &Type, scope: &Scope<'w>) -> Ty<'w> {
        match &written.base {
            _ if written.pointers > 0 => self.resolve(written, scope),
            Base::Name(name) => {
                let ty = self.resolve(written, scope);
                if !matches!(ty.sort, Sort::Library(given, _) if given == *name)
                    || self.template_parameter(*name, scope).is_some()
                {
                    return ty;
                }
                self.step(|| self.constant_in(&Prefix::None, Path::simple(*name).last(), scope)).unwrap_or(ty)
            }
            Base::Path(path) => self.step(|| {
                let prefix = self.prefix(path, scope);
                let ty = self.type_in(&prefix, path.last(), scope, Want::Type);
                let may_be_value = ty.as_ref().is_none_or(|ty| matches!(ty.sort, Sort::Unknown));
                let value = if may_be_value { self.constant_in(&prefix, path.last(), scope) } else { None };
                value.or(ty).unwrap_or_else(|| self.library_type(path.last(), scope)).declared_as(written)
            }),
            _ => self.resolve(written, scope),
        }
    }

    pub(super) fn arguments(&self, segment: &Segment, scope: &Scope<'w>) -> Vec<Ty<'w>> {
        segment.args.iter().flatten().map(|argument| self.argument(argument, scope)).collect()
    }

    pub(super) fn computed(&self, operation: &Operation, scope: &Scope<'w>) -> Ty<'w> {
        self.budget.charge(1);
        self.number_of(operation, scope)
            .filter(|it| it.unsigned_abs() < MAX_EXACT)
            .map_or_else(Ty::default, |it| constant(it as u64))
    }

    fn number_of(&self, operation: &Operation, scope: &Scope<'w>) -> Option<i64> {
        let value = |written| number(&self.argument(written, scope));
        match (operation.symbol.as_str(), &operation.operands[..]) {
            ("sizeof", [ty]) => size_of(&self.resolve(ty, scope)),
            ("{}", [ty]) => number(&self.member_constant(&self.resolve(ty, scope), "value".into())?),
            ("!", [only]) => Some((value(only)? == 0).into()),
            ("-", [only]) => Some(-value(only)?),
            ("+", [only]) => value(only),
            ("?", [condition, yes, no]) => value(if value(condition)? == 0 { no } else { yes }),
            (symbol @ ("&&" | "||"), [left, right]) => {
                let (deciding, left) = (symbol == "||", value(left).map(|it| it != 0));
                if left == Some(deciding) {
                    return Some(deciding.into());
                }
                let right = value(right)? != 0;
                (right == deciding || left.is_some()).then_some(right.into())
            }
            (symbol, [left, right]) => binary(symbol, value(left)?, value(right)?),
            _ => None,
        }
    }

    fn constant_in(&self, prefix: &Prefix<'w>, segment: &Segment, scope: &Scope<'w>) -> Option<Ty<'w>> {
        let name = segment.name;
        match prefix {
            Prefix::Type(outer) if !matches!(outer.sort, Sort::Enum(_)) => return self.member_constant(outer, name),
            Prefix::Namespace { path, .. } if path.split("::").next() == Some("std") => return None,
            Prefix::None if name == "CHAR_BIT" => return Some(constant(8u8)),
            _ => {}
        }
        // More than one is a variable template with its specializations.
        let [found] = &self.find(prefix, name, scope, Want::Any)[..] else { return None };
        self.value_of(found, segment.args.as_deref(), scope)
    }

    /// The constant that a class has or inherits.
    pub(super) fn member_constant(&self, outer: &Ty<'w>, name: Name) -> Option<Ty<'w>> {
        let Some(class) = outer.class() else {
            let Sort::Library(template, arguments) = &outer.sort else { return None };
            return match (template.as_str(), name.as_str()) {
                ("numeric_limits", "digits") => Some(constant(digits(arguments.first()?)? as u64)),
                (template, "value") => self.standard_trait(template, arguments),
                _ => None,
            };
        };
        if class.bindings.get(IN_DOUBT.into()).is_some() {
            return None;
        }
        match &self.declared_in(&class, name, Want::Any)[..] {
            [] => self.step(|| self.bases(&class).iter().find_map(|base| self.member_constant(base, name))),
            [own] => self.value_of(own, None, &own.scope()),
            _ => None,
        }
    }

    /// `arguments` are written in `scope`.
    fn value_of(&self, found: &Found<'w>, arguments: Option<&[Type]>, scope: &Scope<'w>) -> Option<Ty<'w>> {
        if matches!(found.item.entity, Entity::Enumerator) {
            return self.enumerator_value(found);
        }
        let written = found.item.decl().value().filter(|_| found.bindings.get(IN_DOUBT.into()).is_none())?;
        let inner = Scope { bindings: self.bound(found, arguments, scope), ..found.scope() };
        Some(self.step(|| self.argument(written, &inner))).filter(|ty| matches!(ty.sort, Sort::Constant(_)))
    }

    fn enumerator_value(&self, found: &Found<'w>) -> Option<Ty<'w>> {
        let (item, of) = (found.item, found.item.parent()?);
        let Some(written) = item.decl().value() else {
            return Some(constant(of.decl().children().binary_search(&item.at).ok()? as u64));
        };
        let value = self.step(|| self.argument(written, &found.scope()));
        matches!(value.sort, Sort::Constant(_)).then_some(value).or_else(|| stand_in(item, of))
    }
}

/// A number for an enumerator whose own is not worked out. In an `enum class` it is taken to be no other's.
fn stand_in<'w>(enumerator: Item, of: Item) -> Option<Ty<'w>> {
    of.traits.has(Traits::SCOPED).then(|| constant(hash(enumerator.name.as_str()) % MAX_EXACT + MAX_EXACT))
}
