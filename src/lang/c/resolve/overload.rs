//! Chooses among overloads. Each argument has a cost, and the function with the least total wins.

use super::super::ir::{Base, Reference, Role, TemplateParam, Traits, Type};
use super::super::workspace::Item;
use super::Resolver;
use super::conversions::{BINDING, CONVERSION, ELLIPSIS, PROMOTION, TEMPLATE, UNTYPED};
use super::likeness::type_distance;
use super::lookup::{Finds, Found};
use super::specializations::is_explicit;
use super::types::{Sort, Ty};

/// No more of the overloads that tie are told apart from each other.
const MAX_TIED: usize = 64;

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

/// Whether two templates are different functions even if their parameters are the same.
fn differ_by_constraints<'w>(a: Item<'w>, b: Item<'w>) -> bool {
    let is_primary = |it: Item| it.is_template() && it.specializes().is_none() && it.qualifier().is_none();
    let are_apart = a.parent.is_some() || a.body().is_some() && b.body().is_some();
    let are_constrained = a.constraint().is_some() || b.constraint().is_some();
    (is_primary(a) && is_primary(b) || are_constrained && a.parent.is_some()) && a.parent() == b.parent() && are_apart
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
        let params = params.filter(|_| is_exact).map(|param| &param.ty);
        let size: usize = params.clone().map(pattern_size).sum();
        // `const T&` asks more than `T&`, and that more than `T&&`.
        let asks = |ty: &Type| usize::from(ty.is_const) + usize::from(ty.reference == Reference::Lvalue);
        let constant: usize = params.filter(|ty| ty.pointers > 0 || ty.reference != Reference::None).map(asks).sum();
        (size, constant, !found.item.traits.has(Traits::FRIEND) || found.item.body().is_some())
    };
    let best = tied.iter().map(rank).max();
    tied.retain(|found| Some(rank(found)) == best);
}

fn wants_array(param: &Type) -> bool {
    param.dimensions > 0 && param.reference != Reference::None
}

/// What it costs to bind `actual` to a parameter whose type is deduced from it.
fn deduced_binding(param: &Type, actual: &Ty) -> u32 {
    let is_pointer = actual.pointers > actual.dimensions;
    let adds_const = param.is_const && !actual.is_const;
    match param.reference {
        Reference::Lvalue if actual.is_temporary && !is_pointer && !param.is_const && !actual.is_const => ELLIPSIS,
        _ if param.pointers > 0 => BINDING * u32::from(adds_const),
        Reference::Lvalue => BINDING * u32::from(adds_const || actual.is_temporary),
        _ => 0,
    }
}

fn is_same_name(a: &Type, b: &Type) -> bool {
    matches!((&a.base, &b.base), (Base::Name(a), Base::Name(b)) if a == b)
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
            // A call that is written must compile, but a conversion need not exist.
            if (candidates.len() > 1 || !arguments.allows_user_conversions) && self.is_disabled(&found) {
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
            self.keep_most_constrained(&mut best);
        }
        match best.len() {
            0 => Choice::None,
            1 => Choice::One(best.remove(0)),
            _ => Choice::Tie(best),
        }
    }

    /// Of functions that tie, one whose constraints are known to hold beats those that have none.
    fn keep_most_constrained(&self, tied: &mut Finds<'w>) {
        let is_constrained = |found: &Found<'w>| self.constraints(found).next().is_some();
        let is_met = |found: &Found<'w>| is_constrained(found) && self.constraints(found).all(|it| it == Some(true));
        if tied.len() > 1 && tied.iter().any(is_met) {
            tied.retain(|found| is_constrained(found));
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
        let is_value_for_type =
            |(param, given): (&TemplateParam, &Ty)| param.ty.is_none() && matches!(given.sort, Sort::Constant(_));
        if item.template_params().iter().zip(arguments.explicit).any(is_value_for_type) {
            return None;
        }
        // A plain function beats a template only if it fits as well, which untyped arguments cannot show.
        let is_typed = types.iter().all(Ty::is_known);
        let mut cost = TEMPLATE * u32::from(item.is_template() && is_typed) + u32::from(item.specializes().is_some());
        // A call goes to the template, whose arguments choose among its specializations afterwards.
        if is_explicit(item) {
            cost += if arguments.explicit.is_empty() { TEMPLATE } else { ELLIPSIS };
        }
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
                    if self.is_deduced(&param.ty, &scope) && actual.is_list() && arguments.explicit.is_empty() =>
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
                            .map(|distance| distance + u32::from(!is_special) + deduced_binding(&param.ty, actual))?,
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
}
