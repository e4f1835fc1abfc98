//! Template arguments that a use does not write.

use super::super::ir::Role;
use super::Resolver;
use super::lookup::{Found, MAX_SCOPES};
use super::types::{Scope, Sort, Ty};

impl<'w> Resolver<'w> {
    /// The type of an object that is made of `given`. A class template with no arguments takes them from its constructor's.
    pub(super) fn deduced_from(&self, ty: Ty<'w>, given: &[Ty<'w>], scope: &Scope<'w>) -> Ty<'w> {
        let Some(class) = ty.class().filter(|class| self.lacks_arguments(class, scope)) else { return ty };
        if let [only] = given
            && only.class().is_some_and(|copied| copied.item == class.item)
        {
            return Ty { sort: only.sort.clone(), ..ty };
        }
        for constructor in self.special_members(&class, Role::Constructor) {
            let Some(function) = constructor.item.decl().function() else { continue };
            if !(usize::from(function.required)..=function.params.len()).contains(&given.len()) {
                continue;
            }
            let mut deduced = Vec::new();
            for (param, actual) in function.params.iter().zip(given) {
                self.deduce(&param.ty, actual, &class.scope(), &mut deduced);
            }
            let found = self.with_defaults(Found { item: class.item, bindings: class.bindings.with(deduced) });
            if class.item.template_params().iter().all(|param| found.bindings.get(param.name).is_some()) {
                return Ty { sort: Sort::Class(found.item, found.bindings), ..ty };
            }
        }
        ty
    }

    /// Inside a template its bare name has the template's own parameters.
    pub(super) fn lacks_arguments(&self, class: &Found<'w>, scope: &Scope<'w>) -> bool {
        let is_unbound = class.item.template_params().first().is_some_and(|it| class.bindings.get(it.name).is_none());
        let around = std::iter::successors(Some(scope.at), |&item| self.owner(item).class.or(item.parent()));
        is_unbound && class.item.specializes().is_none() && !around.take(MAX_SCOPES).any(|it| it == class.item)
    }

    /// Binds the parameters that are still open to their defaults.
    pub(super) fn with_defaults(&self, mut found: Found<'w>) -> Found<'w> {
        for param in found.item.decl().template_params() {
            if let Some(default) = &param.default
                && !param.name.is_empty()
                && found.bindings.get(param.name).is_none()
            {
                found.bindings = found.bindings.with([(param.name, self.argument(default, &found.scope()))]);
            }
        }
        found
    }
}
