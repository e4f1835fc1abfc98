//! The declarations of a name in namespaces: those that a unit sees, and those that directives and arguments bring.

use std::rc::Rc;

use smallvec::SmallVec;

use super::super::ir::{Entity, Name, Traits};
use super::super::{describe::is_library_function, outline::Topic, workspace::Item};
use super::lookup::{Finds, Found, Prefix, Want};
use super::types::{Scope, Sort, Ty};
use super::{Resolver, limits};
use crate::lang::catalog::Key;

/// How many files are tried for a name that no included file declares.
const MAX_UNSEEN_FILES: usize = 8;

/// The questions that the files which declare `name` answer. The first is enough for a type.
fn declaring(name: Name) -> [Key; 3] {
    [Topic::Declares, Topic::Defines, Topic::Argument].map(|topic| topic.key(&name))
}

/// `a::b`, `a` and the global namespace.
pub(super) fn enclosing(namespace: &str) -> impl Iterator<Item = &str> {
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
        let is_library = want == Want::Any && is_library_function(&name);
        files.retain(|&file| {
            let it = workspace.files.standing(file);
            let is_apart = it.foreign && !own.foreign || it.auxiliary && !own.auxiliary;
            // Whether another unit's `printf` is meant is for linking to say.
            let is_rival = is_library && workspace.files.is_unit(file);
            !self.unit.sees(file) && (from.sees(file) || !is_apart && !is_rival)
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
    pub(super) fn in_namespaces(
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
