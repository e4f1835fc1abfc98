//! What it costs to pass a value of one type for another, and which function that calls.

use super::super::ir::{Builtin, Reference, Role, Traits};
use super::likeness::{is_opaque, type_distance};
use super::lookup::Found;
use super::overload::{Arguments, Choice};
use super::types::{Sort, Ty};
use super::{Resolver, library};

pub(super) const BINDING: u32 = 1;
pub(super) const TEMPLATE: u32 = 10;
pub(super) const PROMOTION: u32 = 100;
pub(super) const CONVERSION: u32 = 200;
/// Worse than a conversion that is known to work, and better than one through a constructor.
pub(super) const UNTYPED: u32 = 300;
const USER_CONVERSION: u32 = 1000;
pub(super) const ELLIPSIS: u32 = 2000;

/// A braced list with more values says nothing of what it makes.
const MAX_LISTED: usize = 16;

fn is_va_list(ty: &Ty) -> bool {
    matches!(&ty.sort, Sort::Library(name, _) if name.ends_with("va_list"))
}

impl<'w> Resolver<'w> {
    pub(super) fn conversion_cost(&self, from: &Ty<'w>, to: &Ty<'w>, allows_user: bool) -> Option<u32> {
        // It is the twin of a function with an ellipsis, which takes anything else.
        if is_va_list(to) && !is_va_list(from) {
            return (!from.is_known()).then_some(ELLIPSIS + BINDING);
        }
        if let Some(cost) = self.standard_cost(from, to) {
            return Some(cost);
        }
        let binds_temporary = to.reference != Reference::Lvalue || to.is_const;
        if !allows_user {
            return None;
        }
        // Of two overloads that a wrapper converts to, the better for what it holds wins.
        if let Some(cost) = library::unwrapped(from).and_then(|held| self.standard_cost(&held, to)) {
            return Some(USER_CONVERSION + cost);
        }
        if let Some(held) = library::wrapped(from, to).filter(|_| binds_temporary) {
            return self.step(|| self.conversion_cost(from, &held, true)).map(|_| USER_CONVERSION);
        }
        let base = from.class().filter(|_| to.class().is_none()).and_then(|class| self.library_base(&class));
        let base = base.filter(|base| matches!(base.sort, Sort::Library(..))).map(|base| base.part_of(from));
        if binds_temporary && library::converts(base.as_ref().unwrap_or(from), to) {
            return Some(USER_CONVERSION + BINDING * u32::from(to.reference == Reference::Lvalue));
        }
        let found =
            if binds_temporary { self.conversion(from, to) } else { self.conversion_function(from, to, false) }?;
        let is_function = found.item.function().is_some_and(|it| it.role == Role::Conversion);
        let after = if is_function { self.standard_cost(&self.return_type(&found), to) } else { None };
        // What a constructor makes is a temporary.
        let binding = BINDING * u32::from(!is_function && to.reference == Reference::Lvalue);
        // Two conversions would be ambiguous, and a template is the one that a condition may rule out.
        let doubt = 2 * BINDING * u32::from(found.item.is_template());
        Some(USER_CONVERSION + doubt + after.unwrap_or(0) / TEMPLATE + binding)
    }

    /// The constructor or conversion function that makes a `to` of a `from` unasked.
    pub(super) fn conversion(&self, from: &Ty<'w>, to: &Ty<'w>) -> Option<Found<'w>> {
        match self.converting_constructor(from, to) {
            Choice::One(found) => Some(found),
            Choice::Tie(found) => found.into_iter().next(),
            Choice::None => self.conversion_function(from, to, false),
        }
    }

    pub(super) fn converting_constructor(&self, from: &Ty<'w>, to: &Ty<'w>) -> Choice<'w> {
        let mut constructors = to.class().map(|class| self.constructors_for(&class, from)).unwrap_or_default();
        constructors.retain(|found| !found.item.traits.has(Traits::EXPLICIT));
        let arguments = Arguments { allows_user_conversions: false, ..Arguments::new(std::slice::from_ref(from)) };
        self.choose(&constructors, arguments)
    }

    /// The best `operator T` of `from`'s class, or else of its bases. `is_asked` admits explicit ones.
    pub(super) fn conversion_function(&self, from: &Ty<'w>, to: &Ty<'w>, is_asked: bool) -> Option<Found<'w>> {
        let class = from.class()?;
        let mut conversions = self.special_members(&class, Role::Conversion);
        conversions.retain(|found| is_asked || !found.item.traits.has(Traits::EXPLICIT));
        let scored = conversions.into_iter().filter_map(|found| {
            let is_const = found.item.traits.has(Traits::CONST);
            let cost = self.standard_cost(&self.return_type(&found), to)?;
            Some(((from.is_const && !is_const, cost / PROMOTION, is_const != from.is_const, cost), found))
        });
        let own = scored.min_by_key(|scored| scored.0).map(|scored| scored.1);
        own.or_else(|| {
            self.step(|| self.bases(&class).iter().find_map(|base| self.conversion_function(base, to, is_asked)))
        })
    }

    /// Whether a braced list of `values` makes a `to`, if that can be told.
    fn takes_list(&self, to: &Ty<'w>, values: &[Ty<'w>]) -> Option<bool> {
        if values.is_empty() || values.len() > MAX_LISTED || !values.iter().all(Ty::is_known) {
            return None;
        }
        let Some(class) = to.class() else {
            let element = library::element(to).map(Ty::decayed).filter(Ty::is_known)?;
            return values.iter().all(|value| self.conversion_cost(value, &element, true).is_some()).then_some(true);
        };
        let constructors = self.special_members(&class, Role::Constructor);
        let fits = |types| !matches!(self.choose(&constructors, Arguments::new(types)), Choice::None);
        let is_copy = matches!(values, [only] if self.standard_cost(only, &class.as_class()).is_some());
        if is_copy || fits(values) {
            return Some(true);
        }
        let takes_any_number = |found: &Found<'w>| {
            found.item.function().is_some_and(|it| it.params.iter().any(|it| it.spelt.contains("initializer_list")))
        };
        let is_aggregate = constructors.iter().all(|found| found.item.traits.has(Traits::GENERATED));
        let is_open = is_aggregate || constructors.iter().any(takes_any_number) || self.library_base(&class).is_some();
        if is_open { None } else { Some(false) }
    }

    /// The cost of a conversion that calls nothing.
    pub(super) fn standard_cost(&self, from: &Ty<'w>, to: &Ty<'w>) -> Option<u32> {
        if from.is_outside && to.class().is_some() {
            return None;
        }
        let is_same_library = matches!((&from.sort, &to.sort), (Sort::Library(a, _), Sort::Library(b, _)) if a == b);
        // A type from an unread header may be an alias of anything but one of the project's classes.
        let may_alias = |opaque: &Ty, other: &Ty| is_opaque(opaque) && opaque.pointers == 0 && other.class().is_none();
        let may_be_same = !is_same_library && (may_alias(from, to) || may_alias(to, from));
        if !from.is_known() || !to.is_known() || may_be_same {
            let shapes_differ = from.pointers > 0 && to.pointers == 0 && to.is_known()
                || from.pointers == 0 && to.pointers > 0 && from.is_known();
            return Some(if shapes_differ { USER_CONVERSION } else { UNTYPED });
        }
        let by_reference = to.reference != Reference::None;
        let loses_const = from.is_const && !to.is_const && (to.pointers > 0 || by_reference);
        let binding = match to.reference {
            Reference::Rvalue
                if !from.is_temporary
                    && from.pointers == 0
                    && matches!(from.sort, Sort::Class(..) | Sort::Library(..)) =>
            {
                return None;
            }
            Reference::Rvalue if !from.is_temporary => 2 * BINDING,
            Reference::Lvalue if from.is_temporary && !to.is_const && to.pointers == 0 => return None,
            Reference::Lvalue if from.is_temporary => BINDING,
            _ => BINDING * u32::from(to.is_const && !from.is_const && (by_reference || to.pointers > 0)),
        };
        let is_mutable_reference = to.reference == Reference::Lvalue && !to.is_const;
        let cost = match (&from.sort, &to.sort) {
            (Sort::List(_), Sort::Library(name, _)) if *name == "initializer_list" => return Some(0),
            (Sort::List(values), Sort::Class(..) | Sort::Library(..)) if to.pointers == 0 => {
                match self.step(|| self.takes_list(to, values)) {
                    Some(true) => UNTYPED - TEMPLATE,
                    Some(false) => ELLIPSIS,
                    None => UNTYPED,
                }
            }
            (Sort::List(_), _) => return Some(USER_CONVERSION),
            (Sort::Null, Sort::Null) => return Some(0),
            (Sort::Null, _) => return (to.pointers > 0).then_some(PROMOTION),
            (Sort::Zero, _) if to.pointers > 0 => return Some(CONVERSION + 1),
            (Sort::Function(_) | Sort::Lambda(_), Sort::Function(_)) | (Sort::Lambda(_), Sort::Lambda(_)) => {
                return Some(0);
            }
            (_, Sort::Builtin(Builtin::Bool)) if to.pointers == 0 && from.pointers > 0 => {
                return Some(CONVERSION + PROMOTION / 2);
            }
            _ if loses_const && from.pointers <= 1 => return None,
            (Sort::Builtin(Builtin::Void), Sort::Builtin(Builtin::Void)) if from.pointers == to.pointers => 0,
            (_, Sort::Builtin(Builtin::Void)) if to.pointers == 1 && from.pointers > 0 => CONVERSION + PROMOTION / 4,
            _ if from.pointers != to.pointers => return None,
            (Sort::Zero, Sort::Builtin(Builtin::Int)) => 0,
            (Sort::Zero, Sort::Builtin(_)) => CONVERSION,
            (Sort::Builtin(from), Sort::Builtin(to)) if from == to => 0,
            (Sort::Builtin(_) | Sort::Enum(_), Sort::Builtin(_)) if to.pointers > 0 || is_mutable_reference => {
                return None;
            }
            (Sort::Builtin(from), Sort::Builtin(to))
                if *from < Builtin::Int && *to == Builtin::Int || (*from, *to) == (Builtin::Float, Builtin::Double) =>
            {
                PROMOTION
            }
            (Sort::Builtin(_), Sort::Builtin(_)) => CONVERSION,
            (Sort::Enum(from), Sort::Builtin(Builtin::Int)) if !from.traits.has(Traits::SCOPED) => PROMOTION,
            (Sort::Enum(from), Sort::Builtin(_)) if !from.traits.has(Traits::SCOPED) => CONVERSION,
            (Sort::Enum(from), Sort::Enum(to)) if from == to => 0,
            (Sort::Class(item, bindings), Sort::Class(wanted, _)) => {
                let (levels, ancestor) = self.ancestor(&Found { item: *item, bindings: bindings.clone() }, *wanted)?;
                type_distance(&ancestor.as_class(), &to.sort.clone().into())?;
                if levels == 0 { 0 } else { CONVERSION + levels }
            }
            // A smart pointer converts as the pointer that it holds does.
            (Sort::Library(..), Sort::Library(..))
                if is_same_library && let Some((given, wanted)) = library::pointer(from).zip(library::pointer(to)) =>
            {
                let cost = self.step(|| self.standard_cost(&given, &wanted))?;
                if cost <= BINDING { cost } else { UNTYPED + cost / PROMOTION + cost % PROMOTION }
            }
            (Sort::Library(..), Sort::Library(..)) if is_same_library => {
                type_distance(&from.sort.clone().into(), &to.sort.clone().into()).unwrap_or(UNTYPED)
            }
            // A `stringstream` is kept as the first, and is the second too.
            (Sort::Library(given, _), Sort::Library(wanted, _)) if *given == "ostream" && *wanted == "istream" => {
                CONVERSION
            }
            // One may be an alias or a base of the other.
            (Sort::Library(..) | Sort::Class(..), Sort::Library(..)) | (Sort::Library(..), Sort::Builtin(_))
                if is_opaque(to) || is_opaque(from) =>
            {
                USER_CONVERSION - 1
            }
            (Sort::Class(item, bindings), Sort::Library(wanted, _)) => {
                let base = self.library_base(&Found { item: *item, bindings: bindings.clone() })?;
                matches!(base.sort, Sort::Library(name, _) if name == *wanted).then_some(CONVERSION)?
            }
            _ => return None,
        };
        Some(cost + binding)
    }
}
