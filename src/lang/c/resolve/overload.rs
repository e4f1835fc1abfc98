//! Chooses among overloads. Each argument has a cost, and the function with the least total wins.

use std::cell::Cell;

use super::super::ir::{Base, Builtin, Name, Reference, Role, Traits, Type};
use super::super::workspace::Item;
use super::lookup::{Finds, Found};
use super::specializations::is_explicit;
use super::types::{Scope, Sort, Ty};
use super::{Resolver, library, limits};

const BINDING: u32 = 1;
const TEMPLATE: u32 = 10;
const PROMOTION: u32 = 100;
const CONVERSION: u32 = 200;
/// Worse than a conversion that is known to work, and better than one through a constructor.
const UNTYPED: u32 = 300;
const USER_CONVERSION: u32 = 1000;
const ELLIPSIS: u32 = 2000;

/// No more of the overloads that tie are told apart from each other.
const MAX_TIED: usize = 64;

/// A braced list with more values says nothing of what it makes.
const MAX_LISTED: usize = 16;

#[derive(Default)]
pub(super) enum Choice<'w> {
    One(Found<'w>),
    /// Too little is known of the arguments to tell these apart.
    Tie(Finds<'w>),
    #[default]
    None,
}

/// A call to be matched.
#[derive(Clone, Copy)]
pub(super) struct Arguments<'c, 'w> {
    pub types: &'c [Ty<'w>],
    pub object: Option<&'c Ty<'w>>,
    /// The template arguments that are written.
    pub explicit: &'c [Ty<'w>],
    /// The first of `types` is the object, for a candidate that is a member.
    pub is_operator: bool,
    pub allows_user_conversions: bool,
}

impl<'c, 'w> Arguments<'c, 'w> {
    pub fn new(types: &'c [Ty<'w>]) -> Self {
        Self { types, object: None, explicit: &[], is_operator: false, allows_user_conversions: true }
    }
}

fn is_opaque(ty: &Ty) -> bool {
    matches!(&ty.sort, Sort::Library(name, _) if !library::is_known(*name))
}

fn is_va_list(ty: &Ty) -> bool {
    matches!(&ty.sort, Sort::Library(name, _) if name.ends_with("va_list"))
}

/// Whether two templates are different functions even if their parameters are the same.
fn differ_by_constraints<'w>(a: Item<'w>, b: Item<'w>) -> bool {
    let is_primary = |it: Item| it.is_template() && it.specializes().is_none() && it.qualifier().is_none();
    let are_apart = a.parent.is_some() || a.body().is_some() && b.body().is_some();
    is_primary(a) && is_primary(b) && a.parent() == b.parent() && are_apart
}

/// How many templates a parameter's type spells out: two in `vector<unique_ptr<T>>`.
fn pattern_size(ty: &Type) -> usize {
    let Base::Path(path) = &ty.base else { return 0 };
    let arguments = path.last().args.as_ref().filter(|_| !path.last().name.ends_with("_t"));
    arguments.map_or(0, |arguments| 1 + arguments.iter().map(pattern_size).sum::<usize>())
}

/// Of templates that tie, drops those that only befriend another, and if all fit exactly, the more general.
fn keep_most_special(tied: &mut Finds, is_exact: bool) {
    if !tied.iter().all(|found| found.item.is_template()) {
        return;
    }
    let rank = |found: &Found| {
        let params = found.item.function().into_iter().flat_map(|function| &function.params);
        let size: usize = params.filter(|_| is_exact).map(|param| pattern_size(&param.ty)).sum();
        (size, !found.item.traits.has(Traits::FRIEND) || found.item.body().is_some())
    };
    let best = tied.iter().map(rank).max();
    tied.retain(|found| Some(rank(found)) == best);
}

fn wants_array(param: &Type) -> bool {
    param.dimensions > 0 && param.reference != Reference::None
}

fn is_same_name(a: &Type, b: &Type) -> bool {
    matches!((&a.base, &b.base), (Base::Name(a), Base::Name(b)) if a == b)
}

fn is_list(ty: &Ty) -> bool {
    matches!(ty.sort, Sort::List(_))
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
        (Sort::Function(_), Sort::Function(_)) => Some(0),
        _ => None,
    }
}

impl<'w> Resolver<'w> {
    /// All the candidates share one budget.
    pub(super) fn choose(&self, candidates: &[Found<'w>], arguments: Arguments<'_, 'w>) -> Choice<'w> {
        if candidates.is_empty() { Choice::None } else { self.step(|| self.cheapest(candidates, arguments)) }
    }

    fn cheapest(&self, candidates: &[Found<'w>], arguments: Arguments<'_, 'w>) -> Choice<'w> {
        let (mut least, mut best) = (u32::MAX, Finds::new());
        for (cost, found) in candidates.iter().filter_map(|candidate| self.step(|| self.cost(candidate, arguments))) {
            if cost > least {
                continue;
            }
            // An argument of unknown type might have bound a parameter.
            let found = if arguments.types.iter().all(Ty::is_known) { self.with_defaults(found) } else { found };
            if candidates.len() > 1 && self.is_disabled(&found) {
                continue;
            }
            if cost < least {
                (least, best) = (cost, Finds::new());
            }
            // A prototype and its definition are one function.
            let is_new = |known: &Found<'w>| {
                known.item != found.item
                    && (differ_by_constraints(known.item, found.item)
                        || self.signature_distance(known.item, found.item) != Some(0))
            };
            if best.len() < MAX_TIED && best.iter().all(is_new) {
                best.push(found);
            }
        }
        if best.len() > 1 {
            keep_most_special(&mut best, least < PROMOTION);
        }
        match best.len() {
            0 => Choice::None,
            1 => Choice::One(best.remove(0)),
            _ => Choice::Tie(best),
        }
    }

    /// For a call that must compile: if no candidate seems to fit, the types were misjudged and the count decides.
    pub(super) fn choose_anyway(&self, candidates: &[Found<'w>], arguments: Arguments<'_, 'w>) -> Choice<'w> {
        let mut choice = self.choose(candidates, arguments);
        if let Choice::None = choice {
            let unknown = vec![Ty::default(); arguments.types.len()];
            choice = self.choose(candidates, Arguments { types: &unknown, object: None, ..arguments });
        }
        match (choice, candidates) {
            (Choice::None, [only]) if self.is_defined_with_defaults(only.item, arguments.types.len()) => {
                Choice::One(only.clone())
            }
            (choice, _) => choice,
        }
    }

    /// Whether its definition has the default arguments that a call with so few needs.
    fn is_defined_with_defaults(&self, declared: Item<'w>, count: usize) -> bool {
        let required = |item: Item| item.function().map(|function| usize::from(function.required));
        required(declared) > Some(count) && self.definition(declared).and_then(required).is_some_and(|it| it <= count)
    }

    fn cost(&self, candidate: &Found<'w>, arguments: Arguments<'_, 'w>) -> Option<(u32, Found<'w>)> {
        let (item, function) = (candidate.item, candidate.item.decl().function()?);
        let is_member = item.parent.is_some() && !item.traits.has(Traits::FRIEND);
        let (object, types) = match arguments.types.split_first().filter(|_| arguments.is_operator && is_member) {
            Some((object, rest)) => (Some(object), rest),
            None => (arguments.object.filter(|_| is_member), arguments.types),
        };
        if types.len() < usize::from(function.required)
            || types.len() > function.params.len() && !function.variadic
            || !arguments.explicit.is_empty() && !item.is_template()
        {
            return None;
        }
        // A plain function beats a template only if it fits as well, which untyped arguments cannot show.
        let is_typed = types.iter().all(Ty::is_known);
        let mut cost = TEMPLATE * u32::from(item.is_template() && is_typed) + u32::from(item.specializes().is_some());
        // Written arguments go to the template, and choose among its specializations afterwards.
        cost += ELLIPSIS * u32::from(is_explicit(item) && !arguments.explicit.is_empty());
        if let Some(object) = object.filter(|_| !item.traits.has(Traits::STATIC) && function.role != Role::Constructor)
        {
            cost += match (object.is_const, item.traits.has(Traits::CONST)) {
                (true, false) => ELLIPSIS,
                (false, true) => BINDING,
                _ => 0,
            };
            cost += match (object.is_temporary, item.traits.has(Traits::RVALUE)) {
                (true, false) => BINDING,
                (false, true) => ELLIPSIS,
                _ => 0,
            };
        }
        let mut scope = candidate.scope();
        if item.is_template() {
            let mut deduced: Vec<_> =
                item.template_params().iter().map(|param| param.name).zip(arguments.explicit.iter().cloned()).collect();
            for (param, actual) in function.params.iter().zip(types) {
                self.deduce(&param.ty, actual, &scope, &mut deduced);
            }
            scope.bindings = scope.bindings.with(deduced);
        }
        let ends_in_pack = function.variadic && item.template_params().iter().any(|param| param.is_pack);
        for (at, actual) in types.iter().enumerate() {
            cost += match function.params.get(at) {
                _ if ends_in_pack && at + 1 >= function.params.len() => 1,
                Some(param)
                    if self.is_deduced(&param.ty, &scope) && is_list(actual) && arguments.explicit.is_empty() =>
                {
                    return None;
                }
                Some(param) if wants_array(&param.ty) && actual.pointers > 0 && actual.dimensions == 0 => ELLIPSIS,
                Some(param) if self.is_deduced(&param.ty, &scope) && actual.pointers >= param.ty.pointers => {
                    // A pointer asks more than a bare parameter does, and so does one that is named twice.
                    let is_special = param.ty.pointers > 0
                        || function.params[..at].iter().any(|earlier| is_same_name(&earlier.ty, &param.ty));
                    match self.resolve(&param.ty, &scope) {
                        _ if !actual.is_known() => UNTYPED,
                        // Two arguments may disagree on one parameter.
                        deduced => type_distance(&deduced.decayed(), &actual.clone().decayed())
                            .or((!arguments.explicit.is_empty() || actual.pointers > 0).then_some(CONVERSION))
                            .map(|distance| distance + u32::from(!is_special))?,
                    }
                }
                Some(param) if self.is_deduced(&param.ty, &scope) && actual.is_known() => return None,
                Some(param) => {
                    self.conversion_cost(actual, &self.resolve(&param.ty, &scope), arguments.allows_user_conversions)?
                }
                None => ELLIPSIS,
            };
        }
        Some((cost, Found { item, bindings: scope.bindings }))
    }

    /// Whether `written` is one of the function's own template parameters, so that anything fits it.
    fn is_deduced(&self, written: &Type, scope: &Scope<'w>) -> bool {
        match written.base {
            Base::Name(name) => scope.at.template_params().iter().any(|param| param.name == name),
            Base::Auto => true,
            _ => false,
        }
    }

    /// Binds the template parameters of `scope` that `pattern` mentions.
    pub(super) fn deduce(&self, pattern: &Type, actual: &Ty<'w>, scope: &Scope<'w>, deduced: &mut Vec<(Name, Ty<'w>)>) {
        match &pattern.base {
            Base::Name(name)
                if self.is_deduced(pattern, scope)
                    && actual.is_known()
                    && !is_list(actual)
                    && !deduced.iter().any(|bound| bound.0 == *name) =>
            {
                let keeps_const = !pattern.is_const && (pattern.reference != Reference::None || actual.pointers > 0)
                    || actual.pointers > pattern.pointers;
                let pointers = actual.pointers.saturating_sub(pattern.pointers);
                let is_const = actual.is_const && keeps_const;
                deduced.push((*name, Ty { pointers, is_const, ..actual.clone().decayed() }));
            }
            Base::Path(path) => {
                let is_class = matches!(actual.sort, Sort::Class(..));
                let given: Vec<_> = match &actual.sort {
                    Sort::Library(_, given) => given.to_vec(),
                    Sort::Class(item, bindings) => {
                        let bound = item.template_params().iter().map(|param| bindings.get(param.name));
                        bound.map(|ty| ty.cloned().unwrap_or_default()).collect()
                    }
                    _ => Vec::new(),
                };
                for (pattern, actual) in path.last().args.iter().flatten().zip(&given) {
                    let before = deduced.len();
                    self.deduce(pattern, actual, scope, deduced);
                    // A class's argument keeps its `const`, as a value does not.
                    if let (Base::Name(_), true, Some(bound)) = (&pattern.base, is_class, deduced.get_mut(before)) {
                        bound.1.is_const |= actual.is_const && !pattern.is_const;
                    }
                }
            }
            Base::Function(returns) if let Sort::Function(result) = &actual.sort => {
                self.deduce(returns, result, scope, deduced);
            }
            _ => {}
        }
    }

    /// Whether `actual` is known to match the pattern of a specialization.
    pub(super) fn deduce_exactly(
        &self,
        pattern: &Type,
        actual: &Ty<'w>,
        scope: &Scope<'w>,
        deduced: &mut Vec<(Name, Ty<'w>)>,
    ) -> bool {
        self.deduce(pattern, actual, scope, deduced);
        let wanted =
            self.resolve(pattern, &Scope { bindings: scope.bindings.with(deduced.iter().cloned()), ..scope.clone() });
        type_distance(&wanted, actual) == Some(0) && wanted.is_const == actual.is_const
    }

    fn conversion_cost(&self, from: &Ty<'w>, to: &Ty<'w>, allows_user: bool) -> Option<u32> {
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
        let by_constructor = to.class().and_then(|class| {
            let mut constructors = self.special_members(&class, Role::Constructor);
            constructors.retain(|found| !found.item.traits.has(Traits::EXPLICIT));
            let arguments = Arguments { allows_user_conversions: false, ..Arguments::new(std::slice::from_ref(from)) };
            match self.choose(&constructors, arguments) {
                Choice::One(found) => Some(found),
                Choice::Tie(found) => found.into_iter().next(),
                Choice::None => None,
            }
        });
        by_constructor.or_else(|| self.conversion_function(from, to, false))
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
            (Sort::Function(_) | Sort::Lambda(_), Sort::Function(_)) => return Some(0),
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
