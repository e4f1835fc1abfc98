//! Finds the declarations that a name means where it is written.

use smallvec::SmallVec;

use super::super::ir::{Builtin, Entity, Name, Path, Segment, Traits};
use super::super::workspace::Item;
use super::namespaces::enclosing;
use super::types::{Bindings, Scope, Sort, Ty};
use super::{Resolver, limits};

/// How many functions and classes around a name are searched for it.
pub(super) const MAX_SCOPES: usize = 256;

#[derive(Clone)]
pub(crate) struct Found<'w> {
    pub item: Item<'w>,
    pub bindings: Bindings<'w>,
}

impl<'w> From<Item<'w>> for Found<'w> {
    fn from(item: Item<'w>) -> Self {
        Self { item, bindings: Bindings::default() }
    }
}

pub(crate) type Finds<'w> = SmallVec<[Found<'w>; 2]>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Want {
    Any,
    Type,
    /// A class or enum, and no alias.
    Tag,
}

impl Want {
    pub(super) fn accepts(self, item: Item) -> bool {
        match &item.entity {
            Entity::Namespace
            | Entity::NamespaceAlias(_)
            | Entity::UsingNamespace(_)
            | Entity::Lambda
            | Entity::Module { .. } => false,
            Entity::Using(_) | Entity::Class { .. } | Entity::Enum => true,
            Entity::Alias(_) => self != Self::Tag,
            _ => self == Self::Any,
        }
    }
}

/// What stands before the last `::` of a name.
#[derive(Clone, Default)]
pub(super) enum Prefix<'w> {
    #[default]
    None,
    /// As written, since only a declaration in it tells which namespace is meant.
    Namespace {
        rooted: bool,
        path: String,
    },
    Type(Ty<'w>),
}

/// What a declaration belongs to, wherever it is written.
#[derive(Clone, Copy, Default)]
pub(super) struct Owner<'w> {
    pub class: Option<Item<'w>>,
    pub namespace: Name,
}

/// Whether it is `using Base::Base;`, which declares no name. To look `Base` up through it would never end.
pub(super) fn inherits_constructors(item: Item) -> bool {
    matches!(&item.entity, Entity::Using(path) if path.segments.iter().rev().nth(1).is_some_and(|it| it.name == item.name))
}

impl<'w> Resolver<'w> {
    /// Replaces each `using a::b;` by what it names, and drops inactive declarations that have an active rival.
    pub(super) fn through_usings(&self, found: Finds<'w>, want: Want) -> Finds<'w> {
        let any_active = found.iter().any(|found| !found.item.traits.has(Traits::INACTIVE));
        let (mut all, mut brought) = (Finds::new(), Finds::new());
        for found in found.into_iter().filter(|found| !any_active || !found.item.traits.has(Traits::INACTIVE)) {
            match &found.item.decl().entity {
                Entity::Using(path) => brought.extend(self.step(|| self.find_path(path, &found.scope(), want))),
                _ => all.push(found),
            }
        }
        // Of two with one signature the first is chosen, and a class's own member hides its base's.
        all.extend(brought);
        all
    }

    pub(super) fn template_parameter(&self, name: Name, scope: &Scope<'w>) -> Option<Ty<'w>> {
        let mut around = std::iter::successors(Some(scope.at), |item| item.parent());
        let is_parameter = around.any(|item| item.template_params().iter().any(|param| param.name == name));
        is_parameter.then(|| scope.bindings.get(name).cloned().unwrap_or_else(|| Sort::Dependent.into()))
    }

    /// The type that a template's parameter for a value is declared with.
    pub(super) fn type_of_parameter(&self, name: Name, scope: &Scope<'w>) -> Option<Ty<'w>> {
        let around = std::iter::successors(Some(scope.at), |item| item.parent());
        let param = around.flat_map(|item| item.decl().template_params()).find(|param| param.name == name)?;
        let ty = param.ty.as_ref().map(|ty| self.resolve(ty, scope));
        Some(ty.filter(Ty::is_known).unwrap_or_else(|| Builtin::Int.into()))
    }

    pub(crate) fn find_name(&self, name: Name, scope: &Scope<'w>, want: Want) -> Finds<'w> {
        self.find(&Prefix::None, name, scope, want)
    }

    /// What the functions and classes around `scope` have under `name`, or else the namespace that they are in.
    fn in_scopes(&self, name: Name, arguments: &[Ty<'w>], scope: &Scope<'w>, want: Want) -> Result<Finds<'w>, Name> {
        let (mut current, mut in_head) = (scope.at, scope.in_head);
        // Qualifiers may make two declarations each other's owner.
        for _ in 0..MAX_SCOPES {
            let here = Found { item: current, bindings: scope.bindings.clone() };
            let found = match current.entity {
                Entity::Class { .. } if !current.unit.view.cpp => Finds::new(),
                Entity::Class { .. } if !in_head => self.members_for(&here, name, arguments, want),
                // The `A` of `void A::f() { struct A {}; }` is not the one in the body.
                Entity::Function(_) if in_head && self.is_finding_owner(current) => Finds::new(),
                Entity::Function(_) | Entity::Variable { .. } | Entity::Enum => {
                    let declared = self.declared_in(&here, name, want);
                    // `using std::swap;` hides a member of that name, though it brings nothing that is known.
                    if !declared.is_empty() {
                        return Ok(self.through_usings(declared, want));
                    }
                    declared
                }
                _ => Finds::new(),
            };
            // In `using List = List<int>;` the second is not the alias.
            let is_itself =
                matches!(&found[..], [only] if only.item == scope.at && matches!(only.item.entity, Entity::Alias(_)));
            if !found.is_empty() && !is_itself {
                return Ok(found);
            }
            let owner = if current.qualifier().is_some() && !(in_head && self.is_finding_owner(current)) {
                self.owner(current)
            } else {
                Owner { class: current.parent(), namespace: current.namespace }
            };
            match owner.class {
                Some(outer) => (current, in_head) = (outer, false),
                None => return Err(owner.namespace),
            }
        }
        limits::meet();
        Err(current.namespace)
    }

    /// The declarations of `name` directly in a class, function or enum, with the enumerators that spill into it.
    pub(super) fn declared_in(&self, outer: &Found<'w>, name: Name, want: Want) -> Finds<'w> {
        if outer.item.decl().children().is_empty() {
            return Finds::new();
        }
        let is_inside = |item: &Item<'w>| {
            let parent = item.parent().filter(|_| !item.traits.has(Traits::FRIEND));
            let spills = |parent: &Item| matches!(parent.entity, Entity::Enum) && !parent.traits.has(Traits::SCOPED);
            parent.is_some_and(|parent| {
                parent.at == outer.item.at || spills(&parent) && parent.parent == Some(outer.item.at)
            })
        };
        let found = |item: Item<'w>| {
            (item.name == name && is_inside(&item) && want.accepts(item) && !inherits_constructors(item))
                .then(|| Found { item, bindings: outer.bindings.clone() })
        };
        // Thousands of classes may have a member of one name.
        if outer.item.unit.count_named(name) <= outer.item.decl().children().len() {
            return outer.item.unit.named(name).filter_map(|at| found(outer.item.sibling(at))).collect();
        }
        let enumerators = |child: Item<'w>| child.children().take_while(move |_| matches!(child.entity, Entity::Enum));
        outer
            .item
            .children()
            .flat_map(|child| [child].into_iter().chain(enumerators(child)))
            .filter_map(found)
            .collect()
    }

    pub(super) fn find(&self, prefix: &Prefix<'w>, name: Name, scope: &Scope<'w>, want: Want) -> Finds<'w> {
        self.find_for(prefix, name, &[], scope, want)
    }

    /// As `find`, but it may leave out overloads that cannot take `arguments`.
    pub(super) fn find_for(
        &self,
        prefix: &Prefix<'w>,
        name: Name,
        arguments: &[Ty<'w>],
        scope: &Scope<'w>,
        want: Want,
    ) -> Finds<'w> {
        let from = |namespace: &str, path: &str| {
            if !arguments.is_empty() {
                return self.in_namespaces(namespace, path, name, &self.visible_for(name, arguments), scope, want);
            }
            let find = || self.in_namespaces(namespace, path, name, &self.visible_for(name, &[]), scope, want);
            self.cached(&self.lookups, (scope.at, [namespace.into(), path.into(), name], want), find)
        };
        match prefix {
            Prefix::None => {
                self.in_scopes(name, arguments, scope, want).unwrap_or_else(|namespace| from(&namespace, ""))
            }
            Prefix::Namespace { rooted: true, path } => from("", path),
            Prefix::Namespace { path, .. } => from(&self.namespace_around(scope), path),
            Prefix::Type(Ty { sort: Sort::Enum(item), .. }) => self.declared_in(&(*item).into(), name, want),
            Prefix::Type(ty) => {
                ty.class().map(|class| self.members_for(&class, name, arguments, want)).unwrap_or_default()
            }
        }
    }

    pub(crate) fn find_path(&self, path: &Path, scope: &Scope<'w>, want: Want) -> Finds<'w> {
        self.find(&self.prefix(path, scope), path.last().name, scope, want)
    }

    pub(crate) fn namespace_around(&self, scope: &Scope<'w>) -> Name {
        let outermost = std::iter::successors(Some(scope.at), |item| item.parent()).last().unwrap_or(scope.at);
        if outermost.qualifier().is_none() || self.is_finding_owner(outermost) {
            outermost.namespace
        } else {
            self.owner(outermost).namespace
        }
    }

    pub(super) fn prefix(&self, path: &Path, scope: &Scope<'w>) -> Prefix<'w> {
        self.qualifier(path.rooted, &path.segments[..path.segments.len() - 1], scope)
    }

    pub(super) fn qualifier(&self, rooted: bool, segments: &[Segment], scope: &Scope<'w>) -> Prefix<'w> {
        let start = if rooted { Prefix::Namespace { rooted, path: String::new() } } else { Prefix::None };
        segments.iter().fold(start, |prefix, segment| {
            let is_std = matches!(&prefix, Prefix::Namespace { path, .. } if path == "std");
            let ty = if segment.name == "std" { None } else { self.type_in(&prefix, segment, scope, Want::Type) };
            match (ty, prefix) {
                (Some(ty), _) => Prefix::Type(ty),
                _ if segment.args.is_some() || is_std && segment.name.contains("string") => {
                    Prefix::Type(self.library_type(segment, scope))
                }
                (_, Prefix::Namespace { rooted, path }) if !path.is_empty() => {
                    Prefix::Namespace { rooted, path: format!("{path}::{}", segment.name) }
                }
                _ => Prefix::Namespace {
                    rooted,
                    path: self.namespace_alias(segment.name, scope).unwrap_or_else(|| segment.name.to_string()),
                },
            }
        })
    }

    fn namespace_alias(&self, name: Name, scope: &Scope<'w>) -> Option<String> {
        self.cached(&self.namespace_aliases, (scope.at.unit.view.subject, name), || {
            let own = scope.at.unit.named(name).map(|at| scope.at.sibling(at));
            own.chain(self.visible(name).iter().copied()).find_map(|item| match &item.entity {
                Entity::NamespaceAlias(target) => Some(target.spelt()),
                _ => None,
            })
        })
    }

    fn is_finding_owner(&self, item: Item<'w>) -> bool {
        self.finding_owners.borrow().contains(&item)
    }

    pub(super) fn owner(&self, item: Item<'w>) -> Owner<'w> {
        let lexical = Owner {
            class: item.parent().filter(|parent| parent.is_class() && !item.traits.has(Traits::FRIEND)),
            namespace: item.namespace,
        };
        let Some(qualifier) = item.decl().qualifier().filter(|_| !self.is_finding_owner(item)) else { return lexical };
        self.cached(&self.owners, item, || {
            self.finding_owners.borrow_mut().push(item);
            let prefix =
                self.step(|| self.qualifier(qualifier.rooted, &qualifier.segments, &Found::from(item).scope()));
            self.finding_owners.borrow_mut().pop();
            match prefix {
                Prefix::Type(Ty { sort: Sort::Class(class, _), .. }) => {
                    Owner { class: Some(class), namespace: class.namespace }
                }
                Prefix::Namespace { rooted, path } => {
                    // `void a::f() {}` may be written inside `namespace a`, or around it.
                    let repeats = |outer: &&str| outer.rsplit("::").next() == path.split("::").next();
                    let outer = enclosing(&item.namespace)
                        .find(repeats)
                        .map_or(item.namespace.as_str(), |outer| outer.rsplit_once("::").map_or("", |it| it.0));
                    Owner {
                        class: None,
                        namespace: if rooted || outer.is_empty() {
                            path.into()
                        } else {
                            format!("{outer}::{path}").into()
                        },
                    }
                }
                _ => lexical,
            }
        })
    }
}
