//! The calls that C++ makes unasked: constructors, conversions and destructors.

use super::super::ir::{Init, Op, Reference, Role, Traits};
use super::lookup::{Finds, Found};
use super::overload::{Arguments, Choice};
use super::{calls::Callee, evaluate::Evaluation, library, types::Ty};

impl<'w> Evaluation<'_, 'w> {
    /// `types` are those of the operands of `at` from the `skip`-th on.
    pub fn convert_arguments(&mut self, at: usize, skip: usize, types: &[Ty<'w>], function: &Found<'w>) {
        let params = function.item.decl().function().into_iter().flat_map(|function| &function.params);
        for ((param, from), argument) in params.zip(types).zip(self.body.operands(at).skip(skip)) {
            if from.is_known() {
                self.convert(at, argument, from, &self.resolver.resolve(&param.ty, &function.scope()));
            }
        }
    }

    /// Notes at `site` what it takes to make a `to` of the node `value`.
    pub fn convert(&mut self, site: usize, value: usize, from: &Ty<'w>, to: &Ty<'w>) {
        if self.op(value) == Op::List {
            return self.construct_from_list(site, value, to);
        }
        if !from.is_known() || !to.is_known() || from.class().is_none() && to.class().is_none() {
            return;
        }
        let is_copied = to.reference == Reference::None && to.class().is_some() && !is_elided(from, to);
        if (self.resolver.standard_cost(from, to).is_none() || is_copied)
            && let Some(found) = self.resolver.conversion(from, to)
        {
            self.note(site, Callee::Function { found, dispatch: None });
        }
    }

    pub fn cast(&mut self, at: usize, given: &[Ty<'w>], to: &Ty<'w>) {
        match given {
            [_] if to.class().is_some() && to.reference == Reference::None => self.construct(at, 0, given, to, false),
            [from] if to.class().is_none() && to.is_known() => {
                if let Some(found) = self.resolver.conversion_function(from, to, true) {
                    self.note(at, Callee::Function { found, dispatch: None });
                }
            }
            _ => {}
        }
    }

    /// Initializes an object of type `ty` with the operands of `at` from the `skip`-th on.
    pub fn initialize(&mut self, at: usize, skip: usize, ty: &Ty<'w>, init: Init) {
        if !self.cpp {
            return;
        }
        let types = self.operand_types(at, skip);
        match (self.body.operand(at, skip), &types[..]) {
            (Some(list), [_]) if self.op(list) == Op::List => self.construct_from_list(at, list, ty),
            (Some(value), [from]) if init == Init::Copy || ty.reference != Reference::None || ty.class().is_none() => {
                self.convert(at, value, from, ty)
            }
            (None, _) if ty.pointers == ty.dimensions && ty.reference == Reference::None => {
                self.construct(at, skip, &[], &Ty { pointers: 0, ..ty.clone() }, true)
            }
            _ => self.construct(at, skip, &types, ty, false),
        }
    }

    fn construct_from_list(&mut self, site: usize, list: usize, ty: &Ty<'w>) {
        let types = self.operand_types(list, 0);
        let parts: Vec<_> = match ty.class() {
            Some(class) if !self.resolver.special_members(&class, Role::Constructor).is_empty() => {
                let first = self.sites.len();
                self.construct(list, 0, &types, ty, false);
                return self.sites[first..].iter_mut().for_each(|noted| noted.node = site);
            }
            Some(class) => self.fields(&class).iter().map(|field| self.resolver.type_of_value(field)).collect(),
            None if ty.dimensions > 0 => vec![Ty { reference: Reference::None, ..ty.clone().pointee() }; types.len()],
            None => library::element(ty).map(|element| vec![element.decayed(); types.len()]).unwrap_or_default(),
        };
        for ((value, from), to) in self.body.operands(list).zip(&types).zip(&parts) {
            self.convert(site, value, from, to);
        }
    }

    /// Notes the constructor of `ty` that takes `types`, the operands of `at` from the `skip`-th on.
    pub fn construct(&mut self, at: usize, skip: usize, types: &[Ty<'w>], ty: &Ty<'w>, is_default: bool) {
        let Some(class) = ty.class() else { return };
        let constructors: Finds = self.resolver.special_members(&class, Role::Constructor);
        let is_copy = matches!(types, [only] if only.class().is_some_and(|given| self.resolver.ancestor(&given, class.item).is_some()));
        if is_copy && is_elided(&types[0], ty) {
            return;
        }
        let arguments = Arguments { allows_user_conversions: !is_copy, ..Arguments::new(types) };
        match if is_copy || is_default {
            self.resolver.choose(&constructors, arguments)
        } else {
            self.resolver.choose_anyway(&constructors, arguments)
        } {
            // One argument of unknown type may as well be copied.
            Choice::One(found)
                if matches!(types, [only] if !only.is_known())
                    && constructors.len() > 1
                    && !found.item.traits.has(Traits::EXPLICIT) =>
            {
                self.note(at, Callee::Unresolved(class.item.name, vec![found.item]));
            }
            Choice::One(found) => {
                if !is_copy {
                    self.convert_arguments(at, skip, types, &found);
                }
                self.note(at, Callee::Function { found, dispatch: None });
            }
            Choice::Tie(tied) => self.note(at, Callee::one_of(class.item.name, &tied)),
            Choice::None => {}
        }
    }

    /// Notes the destructor that ends an object: its class's own, or else its nearest base's.
    pub fn destroy(&mut self, at: usize, object: &Ty<'w>, through_pointer: bool) {
        if let Some(owned) = library::owned(object) {
            return self.destroy(at, &owned, true);
        }
        let Some(class) = object.class().filter(|_| self.cpp) else { return };
        let lineage =
            std::iter::successors(Some(class.clone()), |class| self.resolver.bases(class).iter().find_map(Ty::class));
        let destructor = lineage
            .take(16)
            .find_map(|class| self.resolver.special_members(&class, Role::Destructor).into_iter().next());
        if let Some(found) = destructor {
            self.note(at, Callee::Function { found, dispatch: through_pointer.then_some(class.item) });
        }
    }
}

/// Whether `from` is a temporary that is built in the place of the `to`, so that nothing is copied.
fn is_elided<'w>(from: &Ty<'w>, to: &Ty<'w>) -> bool {
    let class = |ty: &Ty<'w>| ty.class().map(|class| class.item);
    from.is_temporary && from.reference == Reference::None && class(from) == class(to)
}
