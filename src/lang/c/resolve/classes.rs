//! Members, bases, subclasses and overriders.

use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::super::ir::{Entity, Name, Role, Traits};
use super::super::{outline::Topic, workspace::Item};
use super::likeness::type_distance;
use super::lookup::{Finds, Found, Want, inherits_constructors};
use super::{Resolver, limits, types::Ty};
use crate::base::model::SymbolId;
use crate::lang::Function;

/// How many bases are searched for the method that another overrides.
const MAX_BASES: usize = 64;

impl<'w> Resolver<'w> {
    pub(super) fn bases(&self, class: &Found<'w>) -> Rc<[Ty<'w>]> {
        let Entity::Class { bases, .. } = &class.item.decl().entity else { return Rc::default() };
        if bases.is_empty() {
            return Rc::default();
        }
        let resolve = || self.step(|| bases.iter().map(|base| self.resolve(base, &class.scope())).collect());
        self.cached(&self.bases, (class.item, class.bindings.clone()), resolve)
    }

    /// The classes that `class` derives from directly.
    pub(crate) fn base_classes(&self, class: Item<'w>) -> Vec<Item<'w>> {
        self.bases(&class.into()).iter().filter_map(|base| Some(base.class()?.item)).collect()
    }

    pub(crate) fn members(&self, class: &Found<'w>, name: Name, want: Want) -> Finds<'w> {
        self.members_for(class, name, &[], want)
    }

    /// As `members`, but it may leave out overloads that cannot take `arguments`.
    pub(super) fn members_for(&self, class: &Found<'w>, name: Name, arguments: &[Ty<'w>], want: Want) -> Finds<'w> {
        if name == class.item.name && class.item.unit.view.cpp {
            return [class.clone()].into_iter().collect();
        }
        let own = self.through_usings(self.declared_for(class, name, arguments, want), want);
        if !own.is_empty() {
            return own;
        }
        self.step(|| {
            let members = class.item.children();
            let unnamed =
                members.filter(|member| member.name.is_empty() && matches!(member.entity, Entity::Variable { .. }));
            let unnamed = unnamed.map(|item| self.type_of_value(&Found { item, bindings: class.bindings.clone() }));
            let bases = self.bases(class);
            let parts = unnamed.chain(bases.iter().cloned()).filter_map(|part| part.class());
            let mut inherited = parts.map(|part| self.members_for(&part, name, arguments, want));
            let nested = self.nested_elsewhere(class, name, want);
            nested.or_else(|| inherited.find(|found| !found.is_empty())).unwrap_or_default()
        })
    }

    /// A nested class that is defined outside its own, as `struct Outer::Inner {...}`.
    fn nested_elsewhere(&self, class: &Found<'w>, name: Name, want: Want) -> Option<Finds<'w>> {
        let mut files =
            self.workspace.files.catalog.files(&[Topic::Declares.key(&format!("{}::{name}", class.item.name))]);
        // Many namespaces may each have a `File::Private`.
        files.sort_by_cached_key(|&file| (!self.unit.sees(file), self.workspace.preference(class.item.unit, file)));
        let mut candidates = files.into_iter().take(4).flat_map(|file| self.workspace.named_in(file, name));
        let nested = candidates.find(|&item| {
            item.is_type()
                && want.accepts(item)
                && item.qualifier().is_some()
                && self.owner(item).class == Some(class.item)
        })?;
        Some([Found { item: nested, bindings: class.bindings.clone() }].into_iter().collect())
    }

    /// Its constructors, destructor or conversions.
    pub(super) fn special_members(&self, class: &Found<'w>, role: Role) -> Finds<'w> {
        let mut found = Finds::new();
        for member in class.item.children() {
            match &member.entity {
                Entity::Function(function) if function.role == role && !member.traits.has(Traits::FRIEND) => {
                    found.push(Found { item: member, bindings: class.bindings.clone() });
                }
                _ if role == Role::Constructor && inherits_constructors(member) => {
                    found.extend(self.step(|| {
                        let inherited = |base: Found<'w>| {
                            let mut constructors = self.special_members(&base, role);
                            constructors.retain(|it| !self.copies(it));
                            constructors
                        };
                        self.bases(class).iter().filter_map(Ty::class).flat_map(inherited).collect::<Vec<_>>()
                    }));
                }
                _ => {}
            }
        }
        self.through_usings(found, Want::Any)
    }

    /// Whether a constructor or an `operator=` is the one that copies or moves its class.
    pub(super) fn copies(&self, member: &Found<'w>) -> bool {
        let Some(function) = member.item.decl().function().filter(|it| it.required <= 1) else { return false };
        let taken = || self.resolve(&function.params.first()?.ty, &member.scope()).class();
        !member.item.is_template() && taken().is_some_and(|class| Some(class.item) == member.item.parent())
    }

    /// The constructors that may make a `class` of a `from`. What would copy it, the compiler writes if the class does not.
    pub(super) fn constructors_for(&self, class: &Found<'w>, from: &Ty<'w>) -> Finds<'w> {
        let mut constructors = self.special_members(class, Role::Constructor);
        if from.class().is_some_and(|given| type_distance(&given.as_class(), &class.as_class()).is_some()) {
            constructors.retain(|it| self.copies(it));
        }
        constructors
    }

    /// A base of the class from outside the project.
    pub(super) fn library_base(&self, class: &Found<'w>) -> Option<Ty<'w>> {
        let outside = |base: &Ty<'w>| base.class().map_or_else(|| Some(base.clone()), |base| self.library_base(&base));
        let bases = self.bases(class);
        self.step(|| bases.iter().find_map(outside))
    }

    /// How many levels `class` is below `ancestor`, and the ancestor as it inherits it.
    pub(super) fn ancestor(&self, class: &Found<'w>, ancestor: Item<'w>) -> Option<(u32, Found<'w>)> {
        if class.item == ancestor {
            return Some((0, class.clone()));
        }
        let above = self.step(|| self.bases(class).iter().find_map(|base| self.ancestor(&base.class()?, ancestor)));
        above.map(|(levels, found)| (levels + 1, found))
    }

    /// The member of `class` that has the signature of `method`.
    fn counterpart(&self, class: Item<'w>, method: Item<'w>) -> Option<Item<'w>> {
        let role = method.function()?.role;
        if let Some(member) = self.member_spelt_as(class, method) {
            return Some(member);
        }
        let namesakes = if role == Role::Destructor {
            self.special_members(&class.into(), role)
        } else {
            self.declared_in(&class.into(), method.name, Want::Any)
        };
        let scored =
            namesakes.iter().filter_map(|other| Some((self.signature_distance(method, other.item)?, other.item)));
        scored.min_by_key(|(distance, other)| (other.traits.has(Traits::INACTIVE), *distance)).map(|(_, other)| other)
    }

    /// The virtual methods of the nearest bases that `method`, declared in its class, overrides.
    pub(crate) fn overridden(&self, method: Item<'w>) -> Vec<Item<'w>> {
        let (mut found, mut classes, mut next) =
            (Vec::new(), method.parent().map(|class| self.base_classes(class)).unwrap_or_default(), 0);
        while let Some(&class) = classes.get(next) {
            if next == MAX_BASES {
                limits::meet();
                break;
            }
            match self.counterpart(class, method) {
                Some(above) if self.step(|| self.is_virtual(above)) => found.push(above),
                _ => classes.extend(self.base_classes(class)),
            }
            next += 1;
        }
        found
    }

    pub(super) fn is_virtual(&self, method: Item<'w>) -> bool {
        let may_override = method.function().is_some_and(|function| function.role != Role::Constructor)
            && !method.traits.has(Traits::STATIC | Traits::FRIEND);
        method.traits.has(Traits::VIRTUAL)
            || may_override && self.cached(&self.virtuals, method, || !self.overridden(method).is_empty())
    }

    fn subclasses(&self, class: Item<'w>) -> Vec<Function> {
        let (workspace, class) = (self.workspace, self.workspace.canonical(class));
        let files = workspace.files.catalog.files(&[Topic::Derives.key(&class.name)]);
        let mut found = Vec::new();
        for unit in files.into_iter().flat_map(|file| workspace.views(file)).chain([class.unit]) {
            let heirs = workspace.memos.heirs.get(unit.view.subject, || Resolver::new(workspace, unit).heirs().into());
            let derived = heirs.get(&class.id).into_iter().flatten();
            found.extend(derived.map(|&heir| workspace.canonical(workspace.item(heir)).handle()));
        }
        found
    }

    /// The unit's classes, by each of their direct bases.
    fn heirs(&self) -> HashMap<SymbolId, Vec<Function>> {
        let (unit, mut heirs) = (self.unit, HashMap::<_, Vec<_>>::default());
        for item in (0..unit.decls.len() as u32).map(|at| Item { unit, at }).filter(|item| item.is_class()) {
            for base in self.base_classes(item) {
                heirs.entry(base.id).or_default().push(item.handle());
            }
        }
        heirs
    }

    /// The definitions that override `method` in the classes below `class`, but for other platforms'.
    pub(super) fn overriders(&self, class: Item<'w>, method: Item<'w>) -> Arc<[Function]> {
        let workspace = self.workspace;
        workspace.memos.overriders.get((class.id, method.id), || {
            let (mut below, mut next, mut found) = (self.subclasses(class), 0, Vec::new());
            let mut seen = HashSet::default();
            below.retain(|it| seen.insert(it.id));
            let is_foreign =
                |it: Item| it.traits.has(Traits::FOREIGN) || workspace.files.standing(it.span.file).foreign;
            while let Some(&subclass) = below.get(next) {
                let subclass = workspace.item(subclass);
                let resolver = Resolver::new(workspace, subclass.unit);
                let definition = resolver
                    .counterpart(subclass, workspace.canonical(method))
                    .and_then(|overrider| resolver.definition(overrider))
                    .filter(|&it| !is_foreign(it) || is_foreign(class));
                found.extend(definition.filter(|it| !it.traits.has(Traits::PURE) && *it != method).map(Item::handle));
                below.extend(self.subclasses(subclass).into_iter().filter(|it| seen.insert(it.id)));
                next += 1;
            }
            found.into()
        })
    }
}
