//! The types and globals that a declaration uses.

use super::super::ir::{Base, Builtin, Entity, Path};
use super::super::workspace::Item;
use super::lookup::{Found, Want};
use super::{Resolver, Scope, types::Sort};

impl<'w> Resolver<'w> {
    /// The declaration that a variable's or alias's type names.
    pub(crate) fn declared_type(&self, typed: Item<'w>) -> Option<Item<'w>> {
        let (Entity::Variable { ty, .. } | Entity::Alias(ty)) = &typed.decl().entity else { return None };
        let (path, want) = match &ty.base {
            Base::Defined(at) => return Some(typed.sibling(*at)),
            Base::Name(name) => (&Path::simple(*name), Want::Type),
            Base::Tag(name) => (&Path::simple(*name), Want::Tag),
            Base::Path(path) => (&**path, Want::Type),
            _ => return None,
        };
        let found = self.find_path(path, &Found::from(typed).scope(), want);
        found.into_iter().map(|found| found.item).find(|item| *item != typed)
    }

    pub(crate) fn returns_nothing(&self, function: Item<'w>) -> bool {
        let returned = self.return_type(&function.into());
        returned.pointers == 0 && matches!(returned.sort, Sort::Builtin(Builtin::Void))
    }

    pub(crate) fn uses(&self, user: Item<'w>) -> Vec<Item<'w>> {
        let mut used: Vec<_> = self.declared_type(user).into_iter().collect();
        let scope = Scope::of(user);
        for &(name, is_tag) in user.body().into_iter().flat_map(|body| &body.mentions) {
            let found = self.find_name(name, &scope, if is_tag { Want::Tag } else { Want::Any });
            let mut named = found.iter().map(|found| found.item).filter(|item| item.function().is_none());
            let defined = named.next().and_then(|item| self.defining_variable(item));
            used.extend(defined.filter(|item| !used.contains(item) && *item != user));
        }
        used
    }

    /// The definition of a variable that is only declared here. Anything else is its own.
    fn defining_variable(&self, item: Item<'w>) -> Option<Item<'w>> {
        let is_symbol = |item: &Item| super::super::symbols::kind(*item, false).is_some();
        if is_symbol(&item) {
            return Some(item);
        }
        let scope = Scope::of(item);
        let is_it = |other: &Item| {
            matches!(other.entity, Entity::Variable { .. }) && is_symbol(other) && other.namespace == item.namespace
        };
        let visible = self.visible(item.name).iter().copied().find(is_it);
        visible.or_else(|| self.unseen(item.name, &scope, Want::Any).flatten().find(is_it))
    }
}
