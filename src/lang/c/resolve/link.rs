//! From a function's name or declaration to its definition, as a linker would go.

use super::super::ir::{Base, Name, Traits, Type};
use super::super::workspace::{Item, Workspace};
use super::super::{describe::is_library_function, outline::Topic};
use super::{Resolver, Scope, Want, limits, lookup::Found, narrowing};
use crate::base::source::FileId;
use crate::compile::Choice;
use crate::lang::catalog::Key;

/// A part of a name that more files than this pass to macros says nothing of where the name is defined.
const MAX_FILES_PER_PART: usize = 16;

/// How many files are tried for a definition, the likeliest first.
const MAX_DEFINING_FILES: usize = 24;

/// How long a chain of `alias` attributes is followed.
const MAX_ALIASES: usize = 8;

/// A definition that is looked for.
#[derive(Clone, Copy)]
struct Sought<'s, 'w> {
    name: Name,
    /// Its class's name, if it has one, and its declaration.
    declared: Option<(Name, Item<'w>)>,
    /// How far a definition is from it, if it can be that at all.
    distance: &'s dyn Fn(Item<'w>) -> Option<u32>,
}

/// The places where a macro could have pasted a name together: at `_`, and where the case changes.
fn name_parts(name: &str) -> Vec<&str> {
    let bytes = name.as_bytes();
    let is_edge = |&at: &usize| {
        at == 0
            || at == bytes.len()
            || bytes[at - 1] == b'_'
            || bytes[at] == b'_'
            || bytes[at].is_ascii_uppercase() && !bytes[at - 1].is_ascii_uppercase()
            || bytes[at].is_ascii_digit() != bytes[at - 1].is_ascii_digit()
    };
    let edges: Vec<_> = (0..=bytes.len()).filter(is_edge).take(24).collect();
    let starts = edges.iter().enumerate();
    let parts = starts.flat_map(|(at, &start)| edges[at + 1..].iter().filter_map(move |&end| name.get(start..end)));
    let mut parts: Vec<_> =
        parts.filter(|part| !part.starts_with('_') && !part.ends_with('_') || *part == name).collect();
    parts.sort_by_key(|part| std::cmp::Reverse(part.len()));
    parts
}

/// The files where a file-scope macro could define `name`.
pub(crate) fn files_generating(workspace: &Workspace, name: &str) -> Vec<FileId> {
    let catalog = &workspace.files.catalog;
    let files_of = |part: &str| {
        let (before, after) = name.split_once(part).unwrap_or_default();
        let mut files = catalog.files(&[Topic::Argument.key(part)]);
        // What stands around the part is pasted on by some macro, or is another argument.
        for rest in [before, after].into_iter().filter(|rest| !rest.is_empty()) {
            if !files.is_empty() && !catalog.has(Topic::Pastes.key(rest)) {
                let others = name_parts(rest).into_iter().map(|other| Topic::Argument.key(other)).collect::<Vec<_>>();
                let others = catalog.files(&others);
                files.retain(|file| others.binary_search(file).is_ok());
            }
        }
        files
    };
    let likely = name_parts(name).into_iter().map(files_of).filter(|files| files.len() <= MAX_FILES_PER_PART);
    let mut files: Vec<_> = likely.flatten().take(MAX_FILES_PER_PART).collect();
    files.sort_unstable();
    files.dedup();
    files
}

/// The function that an `alias` attribute leads to, which is in the same unit. Any other stands for itself.
fn aliased(mut item: Item<'_>) -> Option<Item<'_>> {
    for _ in 0..MAX_ALIASES {
        let Some(target) = item.alias_of() else { return Some(item) };
        let namesakes = item.unit.named(target).map(|at| item.sibling(at));
        let defining = namesakes.filter(|it| it.parent.is_none() && (it.is_callable() || it.alias_of().is_some()));
        item = defining.min_by_key(|it| it.traits.has(Traits::INACTIVE))?;
    }
    limits::meet();
    None
}

impl<'w> Resolver<'w> {
    /// The functions that may be it in a file, or else in the unit: first those that are spelt alike, then all namesakes.
    fn candidates(&self, sought: Sought<'_, 'w>, file: Option<FileId>) -> impl Iterator<Item = Vec<Item<'w>>> {
        let (workspace, unit) = (self.workspace, self.unit);
        let alike = sought.declared.map(|(class, declared)| {
            let holder = file.and_then(|file| workspace.views(file).next()).unwrap_or(unit);
            let alike = narrowing::spelt_as(holder, class, declared);
            alike.filter(|item| file.is_none_or(|file| item.span.file == file)).collect()
        });
        alike.into_iter().chain(std::iter::once_with(move || match file {
            Some(file) => workspace.named_in(file, sought.name).into_vec(),
            None => unit.named(sought.name).map(|at| Item { unit, at }).collect(),
        }))
    }

    fn best_definition(&self, sought: Sought<'_, 'w>, files: Vec<FileId>) -> Option<Item<'w>> {
        let (workspace, unit, Sought { name, distance, .. }) = (self.workspace, self.unit, sought);
        let own = workspace.files.standing(unit.view.subject);
        let (is_library, is_contested) = (is_library_function(&name), files.len() > 1);
        // Most definitions are in the unit or its headers, and ranking the other files is the costly part.
        let ranked = |seen: bool| {
            let mut files: Vec<_> = files.iter().copied().filter(|&file| unit.sees(file) == seen).collect();
            files.retain(|file| !unit.emitted.contains(file));
            if !seen {
                self.keep_linkable(name, &mut files, is_contested);
            }
            files.sort_by_cached_key(|&file| workspace.preference(unit, file));
            files
        };
        let mut files = [true, false].into_iter().flat_map(ranked);
        let mut best: Option<(_, Item)> = None;
        let tried = files.by_ref().take(MAX_DEFINING_FILES);
        for items in [None].into_iter().chain(tried.map(Some)).flat_map(|file| self.candidates(sought, file)) {
            for item in items
                .into_iter()
                .filter(|item: &Item| item.function().is_some() && item.body().is_some() || item.alias_of().is_some())
            {
                let is_seen = unit.sees(item.span.file);
                // A header may call a static that a later header defines.
                let out_of_reach = !is_seen && item.is_internal();
                let is_unused = item.traits.has(Traits::INACTIVE) && !unit.view.forced;
                if out_of_reach && (workspace.files.is_unit(item.span.file) || is_library)
                    || is_unused && (is_library || item.traits.has(Traits::FOREIGN) && !own.foreign)
                {
                    continue;
                }
                let Some(distance) = distance(item) else { continue };
                let rank = (out_of_reach, is_unused, distance, item.traits.has(Traits::WEAK));
                if best.is_none_or(|(so_far, _)| rank < so_far) {
                    best = Some((rank, item));
                }
            }
            if best.is_some_and(|(rank, _)| rank == (false, false, 0, false)) {
                break;
            }
        }
        if best.is_none() && !is_library && files.next().is_some() {
            limits::meet();
        }
        aliased(best?.1).map(|item| workspace.canonical(item))
    }

    /// Drops the files, of those that the unit does not include, that it would not be linked with for `name`.
    fn keep_linkable(&self, name: Name, candidates: &mut Vec<FileId>, is_contested: bool) {
        let (files, view) = (&self.workspace.files, self.unit.view);
        let (own, is_library) = (files.standing(view.subject), is_library_function(&name));
        let hiding = if is_contested { files.catalog.files(&[Topic::Hides.key(&name)]) } else { Vec::new() };
        let is_declared = || {
            let declaring = files.catalog.files(&[Topic::Declares.key(&name), Topic::Argument.key(&name)]);
            declaring.into_iter().any(|file| self.unit.sees(file))
        };
        // The build names no file that is only included.
        let is_built = || own.choice == Choice::Taken || is_library && !files.includers(view.subject).is_empty();
        candidates.retain(|&file| {
            let it = files.standing(file);
            let is_hidden = files.is_unit(file) && hiding.binary_search(&file).is_ok();
            let is_optional = it.choice == Choice::Optional && own.choice == Choice::Taken;
            let is_unbuilt =
                matches!(it.choice, Choice::Optional | Choice::Unlisted) && is_built() && (!view.cpp || is_library);
            let stands_in = is_library && (it.auxiliary && !own.auxiliary || is_optional)
                || is_unbuilt && files.is_unit(file) && files.includers(file).is_empty() && !is_declared();
            // What the project itself declares is no function of the system's, and may be built for a chip that no target names.
            let is_last_resort = || it.is_only_left_out && !is_library && is_declared();
            let is_other_build = || {
                files.is_compiled(view.host)
                    && files.is_unit(file)
                    && !files.is_compiled(file)
                    && files.includers(file).is_empty()
            };
            !(is_hidden || it.foreign && !own.foreign && !is_last_resort() || stands_in || is_other_build())
        });
    }

    fn search(&self, sought: Sought<'_, 'w>, keys: &[Key], generated: bool) -> Option<Item<'w>> {
        let (catalog, name) = (&self.workspace.files.catalog, sought.name);
        let written = keys.iter().find_map(|&key| {
            let (files, is_cut) = catalog.files_for(&[key], &self.unit.seen);
            let best = self.best_definition(sought, files);
            if is_cut && best.is_none() && !is_library_function(&name) {
                limits::meet();
            }
            best
        });
        if written.is_some_and(|item| !item.traits.has(Traits::INACTIVE)) || !generated || is_library_function(&name) {
            return written;
        }
        let generated = self.best_definition(sought, files_generating(self.workspace, &name));
        generated.filter(|item| written.is_none() || !item.traits.has(Traits::INACTIVE)).or(written)
    }

    /// The function that C means by `name`. With `generated`, also one whose name a macro pastes together.
    pub(crate) fn c_function(&self, name: Name, generated: bool) -> Option<Item<'w>> {
        self.cached(&self.functions, (name, generated), || {
            let is_free = |item: Item| {
                let is_namesake = !item.namespace.is_empty() && is_library_function(&name);
                (item.parent.is_none() && item.qualifier().is_none() && !is_namesake)
                    .then_some(u32::from(!item.namespace.is_empty()))
            };
            self.search(Sought { name, declared: None, distance: &is_free }, &[Topic::Defines.key(&name)], generated)
        })
    }

    /// The node of the call graph that a declaration stands for, if the project has it.
    pub(crate) fn definition(&self, declared: Item<'w>) -> Option<Item<'w>> {
        let workspace = self.workspace;
        if declared.body().is_some() {
            return Some(workspace.canonical(declared));
        }
        if declared.traits.has(Traits::GENERATED) {
            return None;
        }
        let Some(class) = self.owner(declared).class else {
            return if self.unit.view.cpp {
                self.cached(&self.free_definitions, declared, || self.free_definition(declared))
            } else {
                self.c_function(declared.name, true)
            };
        };
        // A member has one definition, whoever asks, but for the platform.
        let is_foreign = workspace.files.standing(self.unit.view.subject).foreign;
        let asks_itself = is_foreign || self.unit.named(declared.name).next().is_some();
        let asker = if asks_itself { self.unit } else { workspace.canonical(declared).unit };
        let definition = workspace.memos.definitions.get((declared.id, asker.view.subject), || {
            let resolver = Resolver::new(workspace, asker);
            let declared = workspace.canonical(declared);
            let distance = |item: Item<'w>| {
                // A qualifier that names another class of the unit needs no lookup.
                let qualifier = item.qualifier()?.last().name;
                let mut namesakes = item.unit.named(qualifier).map(|at| item.sibling(at));
                if qualifier != class.name && namesakes.next().is_some_and(|it| it.is_class()) {
                    return None;
                }
                let theirs = Resolver::new(workspace, item.unit);
                (theirs.owner(item).class == Some(class)).then(|| theirs.signature_distance(declared, item))?
            };
            let keys = [
                Topic::Defines.key(&format!("{}::{}", class.name, declared.name.trim_start_matches('~'))),
                Topic::Defines.key(&declared.name),
            ];
            let keys = if declared.traits.has(Traits::PURE) { &keys[..1] } else { &keys[..] };
            let sought = Sought { name: declared.name, declared: Some((class.name, declared)), distance: &distance };
            let generated = || resolver.best_definition(sought, files_generating(workspace, &class.name));
            // Outside its class, a conversion to a member type may name that with the class.
            let qualified = || {
                let ty = declared.name.strip_prefix("operator ")?;
                resolver.search(Sought { name: format!("operator {}::{ty}", class.name).into(), ..sought }, keys, false)
            };
            let written = resolver.search(sought, keys, !declared.traits.has(Traits::PURE));
            written.or_else(qualified).or_else(generated).map(Item::handle)
        });
        definition
            .map(|handle| workspace.item(handle))
            .or(declared.traits.has(Traits::PURE).then(|| workspace.canonical(declared)))
    }

    fn free_definition(&self, declared: Item<'w>) -> Option<Item<'w>> {
        let namespace = self.owner(declared).namespace;
        let distance = |item: Item<'w>| {
            if !item.unit.view.cpp {
                return item.parent.is_none().then_some(0);
            }
            let theirs = Resolver::new(self.workspace, item.unit);
            let owner = theirs.owner(item);
            // Under `using namespace a`, `void b::f() {}` is `a::b::f`.
            let is_home = owner.namespace == namespace
                || item.qualifier().is_some() && namespace.ends_with(&format!("::{}", owner.namespace));
            if item.function().is_none() {
                return is_home.then_some(0);
            }
            // A template may take anything that a plain function does, but is not its definition.
            let is_same_kind =
                item.template_params().is_empty() == declared.template_params().is_empty() || declared.parent.is_some();
            (owner.class.is_none() && is_home && is_same_kind).then(|| theirs.signature_distance(declared, item))?
        };
        let sought = Sought { name: declared.name, declared: Some((Name::default(), declared)), distance: &distance };
        self.search(sought, &[Topic::Defines.key(&declared.name)], true)
    }

    /// 0 if two functions have the same parameters, more the less that is known of them, and none if they differ.
    pub(super) fn signature_distance(&self, a: Item<'w>, b: Item<'w>) -> Option<u32> {
        let (first, second) = (a.decl().function()?, b.decl().function()?);
        let same_trait = |it| a.traits.has(it) == b.traits.has(it);
        if first.params.len() != second.params.len()
            || first.variadic != second.variadic
            || !same_trait(Traits::CONST)
            || !same_trait(Traits::RVALUE)
        {
            return None;
        }
        let resolve = |item: Item<'w>, ty| self.resolve(ty, &Found::from(item).scope());
        let is_parameter = |item: Item<'w>, ty: &Type| matches!(ty.base, Base::Name(name) if self.template_parameter(name, &Scope::of(item)).is_some());
        let distances = first.params.iter().zip(&second.params).map(|(x, y)| {
            if x.spelt == y.spelt && is_parameter(a, &x.ty) == is_parameter(b, &y.ty) {
                Some(0)
            } else {
                super::likeness::type_distance(&resolve(a, &x.ty), &resolve(b, &y.ty))
            }
        });
        Some(distances.sum::<Option<u32>>()? + u32::from(b.specializes().is_some() && a.specializes().is_none()))
    }

    /// The declaration in its class of a member that is defined outside it.
    pub(crate) fn member_declaration(&self, definition: Item<'w>) -> Option<Item<'w>> {
        let class = self.owner(definition).class?;
        if let Some(member) = self.member_spelt_as(class, definition) {
            return Some(member);
        }
        let namesakes = class.children().filter(|member| member.name == definition.name);
        let scored = namesakes.filter_map(|member| Some((self.signature_distance(member, definition)?, member)));
        scored.min_by_key(|scored| scored.0).map(|scored| scored.1)
    }

    /// The declarations of a function apart from its definition.
    pub(crate) fn prototypes(&self, item: Item<'w>) -> Vec<Item<'w>> {
        if item.qualifier().is_some()
            && let Some(member) = self.member_declaration(item)
        {
            return vec![member];
        }
        let namesakes = self.find_name(item.name, &Scope::of(item), Want::Any).into_iter().map(|found| found.item);
        let prototypes = namesakes.filter(|other| other.function().is_some() && other.body().is_none());
        prototypes.filter(|other| self.definition(*other) == Some(item)).collect()
    }

    pub(crate) fn class_of(&self, item: Item<'w>) -> Option<Item<'w>> {
        self.owner(item).class
    }
}
