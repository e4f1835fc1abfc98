//! Template arguments that a use does not write, and the specializations of a member that they choose.

use super::super::ir::Role;
use super::super::workspace::Item;
use super::Resolver;
use super::lookup::{Found, MAX_SCOPES, Prefix};
use super::overload::type_distance;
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
                && param.ty.is_none()
                && !param.name.is_empty()
                && found.bindings.get(param.name).is_none()
            {
                found.bindings = found.bindings.with([(param.name, self.resolve(default, &found.scope()))]);
            }
        }
        found
    }

    /// The definition of a class template's member for these very arguments, if it is beside the usual one.
    pub(super) fn specialized_member(&self, member: &Found<'w>, usual: Item<'w>) -> Option<Item<'w>> {
        let class = member.item.parent().filter(|class| class.is_template() && !member.bindings.all().is_empty())?;
        let wanted = Found { item: class, bindings: member.bindings.clone() }.as_class();
        let is_for_them = |item: &Item<'w>| {
            let is_explicit = item.is_template() && item.template_params().is_empty() && item.body().is_some();
            let Some(qualifier) = item.qualifier().filter(|_| is_explicit) else { return false };
            let named = self.qualifier(qualifier.rooted, &qualifier.segments, &Found::from(*item).scope());
            matches!(named, Prefix::Type(ty) if type_distance(&ty, &wanted) == Some(0))
                && self.signature_distance(member.item, *item).is_some()
        };
        let mut namesakes = usual.unit.named(member.item.name).map(|at| usual.sibling(at));
        namesakes.find(is_for_them).map(|item| self.workspace.canonical(item))
    }
}
