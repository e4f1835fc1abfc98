//! Finds the declarations that a name means where it is written.

use std::rc::Rc;

use smallvec::SmallVec;

use super::super::ir::{Builtin, Entity, Name, Path, Segment, Traits};
use super::super::outline::Topic;
use super::super::workspace::Item;
use super::types::{Bindings, Scope, Sort, Ty};
use super::{Resolver, limits};
use crate::lang::catalog::Key;

/// How many files are tried for a name that no included file declares.
const MAX_UNSEEN_FILES: usize = 8;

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

/// `a::b`, `a` and the global namespace.
fn enclosing(namespace: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(namespace), |inner| {
        (!inner.is_empty()).then(|| inner.rsplit_once("::").map_or("", |split| split.0))
    })
}

fn is_joined(whole: &str, outer: &str, inner: &str) -> bool {
    match (outer, inner) {
        ("", only) | (only, "") => whole == only,
        _ => whole.strip_prefix(outer).and_then(|rest| rest.strip_prefix("::")) == Some(inner),
    }
}

/// Whether it is `using Base::Base;`, which declares no name. To look `Base` up through it would never end.
pub(super) fn inherits_constructors(item: Item) -> bool {
    matches!(&item.entity, Entity::Using(path) if path.segments.iter().rev().nth(1).is_some_and(|it| it.name == item.name))
}

/// The questions that the files which declare `name` answer. The first is enough for a type.
fn declaring(name: Name) -> [Key; 3] {
    [Topic::Declares, Topic::Defines, Topic::Argument].map(|topic| topic.key(&name))
}

/// Whether it is found by its name in its namespace.
fn is_namespace_member(item: Item) -> bool {
    let Some(parent) = item.parent() else {
        return item.qualifier().is_none()
            || item.function().is_some() && item.qualifier().is_some_and(|it| it.last().args.is_none());
    };
    match item.entity {
        Entity::Enumerator => !parent.traits.has(Traits::SCOPED) && is_namespace_member(parent),
        Entity::Function(_) => item.traits.has(Traits::FRIEND) && item.qualifier().is_none(),
        Entity::Class { .. } | Entity::Enum => !item.unit.view.cpp && parent.function().is_none(),
        _ => false,
    }
}

impl<'w> Resolver<'w> {
    /// The namespace-level declarations of `name` in this unit and the files that it includes.
    pub(super) fn visible(&self, name: Name) -> Rc<[Item<'w>]> {
        self.cached(&self.visible, name, || {
            let unit = self.unit;
            let mut items: Vec<_> = unit.named(name).map(|at| Item { unit, at }).collect();
            let (files, _) = self.workspace.files.catalog.files_for(&declaring(name), &unit.seen);
            for file in files.into_iter().filter(|file| !unit.emitted.contains(file)) {
                if unit.sees(file) {
                    items.extend(self.workspace.named_in(file, name));
                } else if unit.view.cpp {
                    items.extend(self.imported(file, name));
                }
            }
            // A macro may open one namespace thousands of times.
            items.retain(|&item| !matches!(item.entity, Entity::Namespace) && is_namespace_member(item));
            items.into()
        })
    }

    /// The same for a name that is written nowhere as a declaration, since a macro in a header makes it.
    pub(super) fn generated(&self, name: Name) -> Vec<Item<'w>> {
        let files = self.cached(&self.generating_files, (), || {
            let mut files = self.workspace.files.catalog.files(&[Topic::Generates.key("")]);
            files.retain(|&file| self.unit.sees(file) && !self.unit.emitted.contains(&file));
            files.into()
        });
        let mut items: Vec<_> = files.iter().flat_map(|&file| self.workspace.named_in(file, name)).collect();
        items.retain(|&item| is_namespace_member(item) && !item.traits.has(Traits::INACTIVE));
        items
    }

    /// Whether more files may declare a name than are tried when no included file does.
    pub(super) fn has_untried_files(&self, name: Name, scope: &Scope<'w>) -> bool {
        self.unseen_files(name, scope, Want::Any).len() > MAX_UNSEEN_FILES
    }

    fn unseen_files(&self, name: Name, scope: &Scope<'w>, want: Want) -> Vec<crate::base::source::FileId> {
        let (workspace, from) = (self.workspace, scope.at.unit);
        let keys = declaring(name);
        let mut files = workspace.files.catalog.files(if want == Want::Any { &keys } else { &keys[..1] });
        let own = workspace.files.standing(from.view.subject);
        files.retain(|&file| {
            let it = workspace.files.standing(file);
            let is_apart = it.foreign && !own.foreign || it.auxiliary && !own.auxiliary;
            !self.unit.sees(file) && (from.sees(file) || !is_apart)
        });
        files
    }

    /// The same in the likeliest other files: a class may be only forward-declared here, and an include may be missing.
    pub(super) fn unseen(
        &self,
        name: Name,
        scope: &Scope<'w>,
        want: Want,
    ) -> impl Iterator<Item = SmallVec<[Item<'w>; 2]>> {
        let (workspace, from) = (self.workspace, scope.at.unit);
        let files = self.cached(&self.likeliest_files, (from.view.subject, name, want), || {
            let mut files = self.unseen_files(name, scope, want);
            files.sort_by_cached_key(|&file| {
                (workspace.files.is_unit(file) && !from.sees(file), workspace.preference(from, file))
            });
            files.into_iter().take(MAX_UNSEEN_FILES).collect()
        });
        files.into_iter().map(move |file| {
            let mut items = workspace.named_in(file, name);
            items.retain(|item| {
                is_namespace_member(*item) && (from.sees(file) || !item.is_internal() || !workspace.files.is_unit(file))
            });
            items
        })
    }

    /// The `using namespace` directives that apply in `scope`.
    fn directives(&self, scope: &Scope<'w>) -> Vec<Item<'w>> {
        let is_directive = |item: &Item| matches!(item.entity, Entity::UsingNamespace(_));
        let in_unit =
            |unit: &'w super::Unit| unit.named(Name::default()).map(move |at| Item { unit, at }).filter(is_directive);
        let included = self.cached(&self.directives, (), || {
            let files = self.workspace.files.catalog.files(&[Topic::OpensNamespace.key("")]);
            let units = files
                .into_iter()
                .filter(|&file| self.unit.sees(file))
                .flat_map(|file| self.workspace.views(file).take(1));
            units.chain([self.unit]).flat_map(in_unit).collect()
        });
        let is_around = |parent: Item| std::iter::successors(Some(scope.at), |it| it.parent()).any(|it| it == parent);
        let own = (!self.unit.sees(scope.at.unit.view.subject)).then(|| in_unit(scope.at.unit));
        included
            .iter()
            .copied()
            .chain(own.into_iter().flatten())
            .filter(|directive| directive.parent().is_none_or(is_around))
            .collect()
    }

    /// The enumerator that a `using enum` brings to `scope`.
    pub(super) fn by_using_enum(&self, name: Name, scope: &Scope<'w>) -> Finds<'w> {
        let brought = |directive: Item<'w>| {
            let Entity::UsingNamespace(path) = &directive.decl().entity else { return None };
            let ty = self.step(|| self.named_type(path, &Found::from(directive).scope(), Want::Type));
            Some(self.find(&Prefix::Type(ty), name, scope, Want::Any)).filter(|found| !found.is_empty())
        };
        self.directives(scope)
            .into_iter()
            .filter(|it| it.traits.has(Traits::SCOPED))
            .find_map(brought)
            .unwrap_or_default()
    }

    /// Looks for `path::name` from `namespace` outwards, among the declarations that are `visible`.
    fn in_namespaces(
        &self,
        namespace: &str,
        path: &str,
        name: Name,
        visible: &[Item<'w>],
        scope: &Scope<'w>,
        want: Want,
    ) -> Finds<'w> {
        let select = |items: &[Item<'w>]| {
            let items: SmallVec<[_; 8]> = items
                .iter()
                .filter(|item| want.accepts(**item))
                .filter_map(|&item| Some((item, self.namespace_of(item)?)))
                .collect();
            if items.is_empty() {
                return Finds::new();
            }
            // Most names are declared only in the innermost namespace, where no directive can add to them.
            let needs_directives =
                scope.at.unit.view.cpp && !items.iter().all(|(_, home)| is_joined(home, namespace, path));
            let directives = if needs_directives { self.directives(scope) } else { Vec::new() };
            for outer in enclosing(namespace) {
                let opened = |home: &str| {
                    directives.iter().any(|directive| {
                        let Entity::UsingNamespace(target) = &directive.entity else { return false };
                        let applies = if path.is_empty() {
                            directive.namespace == outer || directive.parent.is_some()
                        } else {
                            is_joined(&directive.namespace, outer, path)
                        };
                        let reaches =
                            |inner: &str| enclosing(&directive.namespace).any(|around| is_joined(home, around, inner));
                        applies && reaches(&target.spelt())
                            || !path.is_empty() && outer.is_empty() && reaches(&format!("{}::{path}", target.spelt()))
                    })
                };
                let here = items.iter().filter(|(_, home)| is_joined(home, outer, path) || opened(home));
                let found = self.through_usings(here.map(|(item, _)| (*item).into()).collect(), want);
                if !found.is_empty() {
                    return found;
                }
            }
            Finds::new()
        };
        let unit = scope.at.unit;
        let found = if self.unit.sees(unit.view.subject) {
            select(visible)
        } else {
            let own = unit.named(name).map(|at| Item { unit, at }).filter(|&item| is_namespace_member(item));
            select(&own.chain(visible.iter().copied()).collect::<Vec<_>>())
        };
        if found.iter().any(|found| !found.item.traits.has(Traits::INACTIVE))
            || path == "std"
            || path.starts_with("std::")
        {
            return found;
        }
        if !found.is_empty() {
            // What an inactive arm declares in place of a system's own is not that.
            return found
                .into_iter()
                .filter(|found| !found.item.traits.has(Traits::FOREIGN) || scope.at.traits.has(Traits::INACTIVE))
                .collect();
        }
        // C cannot use a value or a complete type that it has not been shown.
        if !scope.at.unit.view.cpp && (want == Want::Any || self.workspace.files.is_unit(self.unit.view.subject)) {
            return found;
        }
        self.unseen(name, scope, want).map(|items| select(&items)).find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// The namespace that it is a member of, unless it is a class's.
    pub(super) fn namespace_of(&self, item: Item<'w>) -> Option<Name> {
        if item.qualifier().is_none() {
            return Some(item.namespace);
        }
        let owner = self.owner(item);
        (owner.class.is_none() && !item.traits.has(Traits::CONST)).then_some(owner.namespace)
    }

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

    /// The operators around `scope` that are no members. A class's own operator does not hide them.
    pub(super) fn free_operators(&self, name: Name, operands: &[Ty<'w>], scope: &Scope<'w>) -> Finds<'w> {
        let visible = self.visible_for(name, operands);
        if visible.is_empty() {
            return Finds::new();
        }
        self.in_namespaces(&self.namespace_around(scope), "", name, &visible, scope, Want::Any)
    }

    /// The functions called `name` in the namespaces of the arguments' types, and of the types that they `bring`.
    pub(super) fn by_arguments(&self, name: Name, arguments: &[Ty<'w>], bring: &[Ty<'w>]) -> Finds<'w> {
        let mut namespaces = SmallVec::<[Name; 4]>::new();
        let mut types = [arguments, bring].concat();
        for _ in 0..limits::MAX_TYPE_PARTS {
            let Some(ty) = types.pop().filter(|_| namespaces.len() < 32) else { break };
            match &ty.sort {
                Sort::Class(item, bindings) => {
                    namespaces.push(item.namespace);
                    types.extend(item.template_params().iter().filter_map(|it| bindings.get(it.name)).cloned());
                    types.extend(self.bases(&Found { item: *item, bindings: bindings.clone() }).iter().cloned());
                }
                Sort::Enum(item) => namespaces.push(item.namespace),
                Sort::Function(result) => types.push(Ty::clone(result)),
                Sort::Library(_, inner) => types.extend(inner.iter().cloned()),
                _ => {}
            }
        }
        if namespaces.is_empty() {
            return Finds::new();
        }
        let is_associated = |item: &Item<'w>| {
            item.function().is_some() && self.namespace_of(*item).is_some_and(|home| namespaces.contains(&home))
        };
        self.through_usings(
            self.visible_for(name, arguments).iter().copied().filter(is_associated).map(Found::from).collect(),
            Want::Any,
        )
    }
}
