//! Finds the few of a name's many overloads that could take an argument, so that a call need not try them all.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::super::ir::{Name, Role, Traits};
use super::super::workspace::Item;
use super::Resolver;
use super::lookup::Found;
use super::overload::{Arguments, Choice};
use super::types::{Sort, Ty};
use crate::base::model::SymbolId;

/// So many overloads are simply tried.
const FEW: usize = 32;

/// The overloads of a name by one of their parameters, as places among the name's visible declarations.
#[derive(Default)]
pub(super) struct OverloadSet {
    /// Those that take only this class there, and what derives from it or converts itself to it.
    by_class: HashMap<SymbolId, Vec<usize>>,
    /// With one of each namespace, which hides those around it whether or not it fits.
    others: Vec<usize>,
}

impl<'w> Resolver<'w> {
    /// The visible declarations of `name`, less overloads that cannot take `arguments`.
    pub(super) fn visible_for(&self, name: Name, arguments: &[Ty<'w>]) -> Rc<[Item<'w>]> {
        let all = self.visible(name);
        if all.len() <= FEW {
            return all;
        }
        let given = arguments.iter().enumerate().find_map(|(position, ty)| Some((position, self.lineage(ty)?)));
        let Some((position, lineage)) = given else { return all };
        let set = self.cached(&self.overload_sets, (name, position), || self.overload_set(&all, position).into());
        let taking = lineage.iter().filter_map(|class| set.by_class.get(class)).flatten();
        let mut places: Vec<_> = taking.chain(&set.others).copied().collect();
        places.sort_unstable();
        places.dedup();
        let few: Vec<_> = places.iter().map(|&at| Found::from(all[at])).collect();
        // If none fits, the types were misjudged.
        if few.len() * 4 > all.len() || matches!(self.choose(&few, Arguments::new(arguments)), Choice::None) {
            return all;
        }
        few.iter().map(|found| found.item).collect()
    }

    /// A class and all its bases, unless one of them converts itself to something else.
    fn lineage(&self, ty: &Ty<'w>) -> Option<Vec<SymbolId>> {
        let Sort::Class(item, bindings) = &ty.sort else { return None };
        let (mut classes, mut next) = (vec![Found { item: *item, bindings: bindings.clone() }], 0);
        while let Some(class) = classes.get(next) {
            if next == FEW || !self.special_members(class, Role::Conversion).is_empty() {
                return None;
            }
            classes.extend(self.bases(class).iter().filter_map(Ty::class));
            next += 1;
        }
        Some(classes.iter().map(|class| class.item.id).collect())
    }

    fn overload_set(&self, all: &[Item<'w>], position: usize) -> OverloadSet {
        let (mut set, mut namespaces) = (OverloadSet::default(), HashSet::default());
        for (at, &item) in all.iter().enumerate() {
            let is_first = namespaces.insert((item.namespace, item.traits.has(Traits::INACTIVE)));
            match self.class_taken(item, position).filter(|_| !is_first) {
                Some(class) => set.by_class.entry(class.id).or_default().push(at),
                None => set.others.push(at),
            }
        }
        set
    }

    /// The class of a parameter, if no constructor makes one of something else.
    fn class_taken(&self, function: Item<'w>, position: usize) -> Option<Item<'w>> {
        let param = function.decl().function().filter(|_| !function.is_template())?.params.get(position)?;
        let ty = self.resolve(&param.ty, &Found::from(function).scope());
        let Sort::Class(class, _) = ty.sort else { return None };
        let converts = |constructor: &Found<'w>| {
            let Some(function) = constructor.item.decl().function() else { return false };
            let copies = function.params.first().and_then(|it| it.ty.spelt()).is_some_and(|it| class.name == it);
            let takes_one = function.required <= 1 && (function.variadic || !function.params.is_empty());
            takes_one && !copies && !constructor.item.traits.has(Traits::EXPLICIT)
        };
        (ty.pointers > 0 || !self.special_members(&class.into(), Role::Constructor).iter().any(converts))
            .then_some(class)
    }
}
