//! The explicit specializations of a function, which its template's arguments choose once overloads are settled.

use foldhash::HashMap;

use super::super::ir::{Base, Traits, Type};
use super::super::{outline::Topic, workspace::Item};
use super::Resolver;
use super::likeness::type_distance;
use super::lookup::{Found, Prefix};
use super::types::{Scope, Sort, Ty};
use crate::base::hash;

/// How many files are read for the specializations of one member.
const MAX_FILES: usize = 8;

/// By the outline of the first argument, if that is written, and of the parameters. So a call tries only a few.
pub(super) type Specializations<'w> = HashMap<(Option<u64>, u64), Vec<Item<'w>>>;

/// A hash that is the same for two types that are known to be.
fn outline_of(ty: &Ty) -> u64 {
    match &ty.sort {
        Sort::Builtin(builtin) => hash(builtin),
        Sort::Constant(value) => *value,
        Sort::Class(item, _) | Sort::Enum(item) => hash(item.name.as_str()),
        Sort::Library(name, _) => hash(name.as_str()),
        _ => 0,
    }
}

/// Whether it starts with `template <>`.
pub(super) fn is_explicit(item: Item) -> bool {
    item.is_template() && item.template_params().is_empty() && item.function().is_some()
}

impl<'w> Resolver<'w> {
    /// The definition for these very arguments of a function template, or of a class template's member.
    pub(super) fn specialization_for(&self, called: &Found<'w>) -> Option<Item<'w>> {
        if !called.bindings.all().iter().any(|bound| bound.1.is_known()) || !self.is_in_template(called.item) {
            return None;
        }
        let all = self.cached(&self.specializations, called.item, || self.sorted_out(called.item).into());
        let scope = called.scope();
        let first = match called.item.template_params().first() {
            Some(own) => Some(own),
            None => called.item.parent().and_then(|class| class.decl().template_params().first()),
        };
        let argument = first.and_then(|it| called.bindings.get(it.name)).map(outline_of);
        let params = if all.is_empty() || called.item.template_params().is_empty() {
            0
        } else {
            self.outline_of_parameters(called.item, &scope)
        };
        let near = [argument, None].into_iter().filter_map(|argument| all.get(&(argument, params))).flatten();
        self.definition(*near.inspect(|_| self.budget.charge(1)).find(|&&item| self.is_for(item, called))?)
    }

    fn outline_of_parameters(&self, function: Item<'w>, scope: &Scope<'w>) -> u64 {
        let params = function.decl().function().into_iter().flat_map(|it| &it.params);
        hash(params.map(|param| outline_of(&self.resolve(&param.ty, scope))).collect::<Vec<_>>())
    }

    fn sorted_out(&self, declared: Item<'w>) -> Specializations<'w> {
        let mut all = Specializations::default();
        for special in self.explicit_namesakes(declared) {
            let (theirs, scope) = (self.of_unit(special.unit), Found::from(special).scope());
            let (written, params) = match declared.template_params() {
                [] => (special.decl().qualifier().and_then(|it| it.last().args.as_deref()), 0),
                _ => (special.decl().specializes(), theirs.outline_of_parameters(special, &scope)),
            };
            let argument = written.and_then(<[_]>::first).map(|it| outline_of(&theirs.argument(it, &scope)));
            all.entry((argument, params)).or_default().push(special);
        }
        all
    }

    fn explicit_namesakes(&self, declared: Item<'w>) -> Vec<Item<'w>> {
        let (workspace, name) = (self.workspace, declared.name);
        let mut items = match declared.parent().filter(|_| !declared.traits.has(Traits::FRIEND)) {
            None => self.visible(name).iter().copied().filter(|it| it.namespace == declared.namespace).collect(),
            Some(class) => {
                let files = workspace.files.catalog.files(&[Topic::Defines.key(&format!("{}::{name}", class.name))]);
                let elsewhere = files.into_iter().take(MAX_FILES).flat_map(|file| workspace.named_in(file, name));
                // One that names its class by an alias is found only beside the class or the caller.
                let near = [declared.unit, self.unit].into_iter();
                let near = near.flat_map(|unit| unit.named(name).map(move |at| Item { unit, at }));
                near.chain(elsewhere).filter(|it| it.qualifier().is_some()).collect::<Vec<_>>()
            }
        };
        items.retain(|&it| is_explicit(it) && !it.traits.has(Traits::INACTIVE));
        items.sort_by_key(|it| it.body().is_none());
        items
    }

    fn is_for(&self, special: Item<'w>, called: &Found<'w>) -> bool {
        let Some((own, usual)) = special.decl().function().zip(called.item.decl().function()) else { return false };
        let (theirs, scope) = (self.of_unit(special.unit), Found::from(special).scope());
        let is = |written: &Type, wanted: &Ty<'w>| type_distance(&theirs.argument(written, &scope), wanted) == Some(0);
        let is_same = |written: &Type, usual: &Type| is(written, &self.resolve(usual, &called.scope()));
        if let Some((qualifier, class)) = special.qualifier().zip(called.item.parent()) {
            let wanted = Found { item: class, bindings: called.bindings.clone() }.as_class();
            let named = theirs.qualifier(qualifier.rooted, &qualifier.segments, &scope);
            if !matches!(named, Prefix::Type(ty) if type_distance(&ty, &wanted) == Some(0)) {
                return false;
            }
        }
        let params = called.item.template_params();
        if params.is_empty() {
            return self.signature_distance(called.item, special).is_some();
        }
        let arguments_agree = match special.specializes() {
            Some(written @ [_, ..]) => written
                .iter()
                .zip(params)
                .all(|(ty, it)| called.bindings.get(it.name).is_some_and(|given| is(ty, given))),
            _ => matches!(own.returns.base, Base::Auto) || is_same(&own.returns, &usual.returns),
        };
        arguments_agree
            && special.traits.has(Traits::CONST) == called.item.traits.has(Traits::CONST)
            && own.params.len() == usual.params.len()
            && own.params.iter().zip(&usual.params).all(|(own, usual)| is_same(&own.ty, &usual.ty))
    }
}
