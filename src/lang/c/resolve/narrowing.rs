//! Finds the few of a name's many overloads that could take an argument or match a declaration, so that not all are tried.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::super::ir::{Decl, Name, Role, Traits};
use super::super::unit::Unit;
use super::super::workspace::Item;
use super::Resolver;
use super::lookup::{Finds, Found, Want};
use super::overload::{Arguments, Choice};
use super::specializations::is_explicit;
use super::types::{Sort, Ty};
use crate::base::{hash, model::SymbolId};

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

/// A unit's functions, by the hash of how they are spelt.
pub(crate) type Spellings = HashMap<u64, Vec<u32>>;

/// `class` is empty for a free function.
fn spelling(class: Name, function: &Decl) -> u64 {
    let params = function.function().into_iter().flat_map(|it| &it.params);
    hash((class.as_str(), function.name.as_str(), params.map(|param| param.spelt.as_str()).collect::<Vec<_>>()))
}

fn spellings(unit: &Unit) -> Spellings {
    let mut spellings = Spellings::default();
    for (at, decl) in (0..).zip(&unit.decls).filter(|(_, decl)| decl.function().is_some()) {
        let parent = decl.parent.map(|parent| unit.decls[parent as usize].name);
        let class = decl.qualifier().map(|it| it.last().name).or(parent).unwrap_or_default();
        spellings.entry(spelling(class, decl)).or_default().push(at);
    }
    spellings
}

/// The functions of `class` in a unit that are spelt as `function` is. None are given if it has few namesakes there.
pub(super) fn spelt_as<'w>(unit: &'w Unit, class: Name, function: Item) -> impl Iterator<Item = Item<'w>> + use<'w> {
    let all = (unit.count_named(function.name) > FEW).then(|| unit.spellings.get_or_init(|| spellings(unit)));
    let places = all.and_then(|all| all.get(&spelling(class, function.decl())));
    places.into_iter().flatten().map(move |&at| Item { unit, at })
}

/// A template's explicit specializations are no overloads: its arguments choose among them afterwards.
fn without_specializations(all: Rc<[Item<'_>]>) -> Rc<[Item<'_>]> {
    let is_primary = |it: &&Item| it.function().is_some() && !it.template_params().is_empty();
    let homes: HashSet<_> = all.iter().filter(is_primary).map(|it| it.namespace).collect();
    all.iter().copied().filter(|&it| !is_explicit(it) || !homes.contains(&it.namespace)).collect()
}

impl<'w> Resolver<'w> {
    /// The visible declarations of `name`, less overloads that cannot take `arguments`.
    pub(super) fn visible_for(&self, name: Name, arguments: &[Ty<'w>]) -> Rc<[Item<'w>]> {
        self.narrowed(self.visible(name), None, name, arguments)
    }

    /// The same for the members that a class declares.
    pub(super) fn declared_for(&self, class: &Found<'w>, name: Name, arguments: &[Ty<'w>], want: Want) -> Finds<'w> {
        let item = class.item;
        if item.decl().children().len() <= FEW || item.unit.count_named(name) <= FEW {
            return self.declared_in(class, name, want);
        }
        let declared = || self.declared_in(class, name, Want::Any).iter().map(|found| found.item).collect();
        let all = self.cached(&self.declared, (item, name), declared);
        let few = self.narrowed(all, Some(item), name, arguments);
        let wanted = few.iter().filter(|&&item| want.accepts(item));
        wanted.map(|&item| Found { item, bindings: class.bindings.clone() }).collect()
    }

    /// Among many namesakes, the member of `class` whose parameters are spelt as those of `function` are.
    pub(super) fn member_spelt_as(&self, class: Item<'w>, function: Item<'w>) -> Option<Item<'w>> {
        if class.decl().children().len() <= FEW {
            return None;
        }
        let mut alike = spelt_as(class.unit, class.name, function);
        alike.find(|member| {
            member.parent == Some(class.at)
                && !member.traits.has(Traits::INACTIVE | Traits::FRIEND)
                && self.signature_distance(*member, function) == Some(0)
        })
    }

    fn narrowed(
        &self,
        all: Rc<[Item<'w>]>,
        class: Option<Item<'w>>,
        name: Name,
        arguments: &[Ty<'w>],
    ) -> Rc<[Item<'w>]> {
        if all.len() <= FEW {
            return all;
        }
        let all = self.cached(&self.unspecialized, (class, name), || without_specializations(all));
        if all.len() <= FEW {
            return all;
        }
        let given = arguments.iter().enumerate().find_map(|(position, ty)| Some((position, self.lineage(ty)?)));
        let Some((position, lineage)) = given else { return all };
        let set =
            self.cached(&self.overload_sets, (class, name, position), || self.overload_set(&all, position).into());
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
