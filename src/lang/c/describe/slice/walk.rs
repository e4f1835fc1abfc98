//! Follows names from one declaration to the next, until there is no new one.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashSet;

use super::excerpt::{Cited, Excerpt, Mention, Quote, Rank, Role};
use super::parts::{Part, Parts};
use crate::base::source::FileId;
use crate::lang::c::ir::{Entity, Name, Reference, Traits};
use crate::lang::c::resolve::{Resolver, Scope, Want};
use crate::lang::c::workspace::{Item, Workspace};

/// A class whose fields take more than this is not shown whole.
const MAX_CLASS_BYTES: usize = 600;

/// A central struct leads to most of a project's types. No brief has room for more declarations than these.
const MAX_FOR_BRIEF: usize = 4000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// The members that are named, and the beginnings of what is too long.
    Shown,
    /// The same, however long it is.
    Hashed,
    /// Every type whole, and so the types that its members lead to.
    Brief,
}

/// A declaration's unit and its place there.
pub(super) type Id = (FileId, u32);

pub(super) fn id(item: Item) -> Id {
    (item.unit.view.subject, item.at)
}

pub(super) struct Walk<'r, 'w> {
    pub workspace: &'w Workspace<'w>,
    resolver: &'r Resolver<'w>,
    extent: Extent,
    /// Each with whether all of it matters, and through how many others it was reached.
    queue: VecDeque<(Item<'w>, bool, u32)>,
    visited: HashSet<(Id, bool)>,
    /// By address, since the declarations that one macro gives share an excerpt.
    followed: HashSet<(*const Excerpt, bool)>,
    quoted: HashSet<(*const Quote, Rank)>,
    /// The members whose objects have no known type. They are looked for in each of `classes`.
    member_names: Vec<Name>,
    classes: Vec<Item<'w>>,
    /// Nearest first, with their distances.
    pub reached: Vec<(Item<'w>, u32)>,
    pub quotes: Vec<(Cited, u32)>,
    /// The classes with all their fields among `reached`, and the functions with their bodies.
    pub wholes: HashSet<Id>,
    /// What matters whole and is too long to show.
    pub cut: Vec<Item<'w>>,
}

impl<'r, 'w> Walk<'r, 'w> {
    pub fn new(workspace: &'w Workspace<'w>, resolver: &'r Resolver<'w>, extent: Extent) -> Self {
        let (queue, visited, followed, quoted, member_names, classes, reached, quotes, wholes, cut) =
            Default::default();
        Self {
            workspace,
            resolver,
            extent,
            queue,
            visited,
            followed,
            quoted,
            member_names,
            classes,
            reached,
            quotes,
            wholes,
            cut,
        }
    }

    pub fn part(&self, item: Item<'w>) -> &'w Part {
        Parts::part(self.workspace, item)
    }

    /// As much of an excerpt as this walk takes.
    pub fn taken(&self, excerpt: &'w Excerpt) -> &'w Excerpt {
        match &excerpt.beginning {
            Some(beginning) if self.extent != Extent::Hashed => beginning,
            _ => excerpt,
        }
    }

    /// The files whose text it has read.
    pub fn files(&self) -> impl Iterator<Item = FileId> {
        let quoted = self.quotes.iter().filter_map(|(cited, _)| Some(cited.quote.place.as_ref()?.0));
        let files: HashSet<_> = self.reached.iter().map(|(item, _)| item.span.file).chain(quoted).collect();
        files.into_iter()
    }

    pub fn add(&mut self, item: Item<'w>, is_whole: bool, distance: u32) {
        // A brief shows callees in its own way.
        if self.extent != Extent::Brief || item.function().is_none() {
            self.queue.push_back((item, is_whole, distance));
        }
    }

    pub fn add_member_name(&mut self, name: Name, distance: u32) {
        if self.extent != Extent::Brief && !self.member_names.contains(&name) {
            self.member_names.push(name);
            for &class in &self.classes {
                self.queue.extend(self.resolver.members_named(class, name).map(|member| (member, false, distance)));
            }
        }
    }

    pub fn cite(&mut self, excerpt: &Excerpt, distance: u32) {
        for cited in &excerpt.quotes {
            if self.quoted.insert((Arc::as_ptr(&cited.quote), cited.rank)) {
                self.quotes.push((cited.clone(), distance + u32::from(cited.rank != Rank::Written)));
            }
        }
    }

    /// Adds what a name means. `is_whole` says that the text holds an object of any type that it names.
    pub fn resolve(
        &mut self,
        resolver: &Resolver<'w>,
        mention: &Mention,
        scope: &Scope<'w>,
        is_whole: bool,
        takes_functions: bool,
        distance: u32,
    ) {
        let found = resolver.meanings(&mention.path, scope, mention.want);
        if found.is_empty() && mention.path.segments.len() > 1 {
            self.add_member_name(mention.path.last().name, distance);
        }
        let (functions, data): (Vec<_>, Vec<_>) = found.into_iter().partition(|item| item.function().is_some());
        for item in data {
            let is_held = is_whole && item.is_type() && mention.role != Role::Indirect;
            self.add(item, is_held || mention.role == Role::Measured, distance);
        }
        if takes_functions && mention.role == Role::Called {
            // C has no overloads, so one declaration says it all.
            let count = if scope.at.unit.view.cpp { functions.len() } else { 1 };
            // What a declaration calls gives it its value.
            let gives_value = scope.at.function().is_none() || self.wholes.contains(&id(scope.at));
            functions.into_iter().take(count).for_each(|function| self.add(function, gives_value, distance));
        }
    }

    pub fn finish(mut self) -> Self {
        while let Some((item, is_whole, distance)) = self.queue.pop_front() {
            if self.extent == Extent::Brief && self.reached.len() > MAX_FOR_BRIEF {
                break;
            }
            self.visit(item, is_whole, distance);
        }
        self
    }

    fn visit(&mut self, item: Item<'w>, is_whole: bool, distance: u32) {
        let part = self.part(item);
        let is_whole = is_whole || part.is_aggregate;
        let is_new = !self.visited.contains(&(id(item), !is_whole));
        if !self.visited.insert((id(item), is_whole)) {
            return;
        }
        if is_new {
            self.reached.push((item, distance));
        }
        let holds_whole = is_whole && holds_by_value(item);
        for (next, is_whole) in [(part.outer, false), (part.counted_from, false), (part.inner, holds_whole)] {
            if let Some(next) = next {
                self.visit(item.sibling(next), is_whole, distance);
            }
        }
        for excerpt in [&part.head].into_iter().chain(&part.tail) {
            self.follow(item, excerpt, holds_whole, distance + 1);
        }
        // A caller chooses the template's arguments, and so what these names mean.
        part.dependent_names.iter().flatten().for_each(|&name| self.add_member_name(name, distance + 1));
        match item.entity {
            Entity::Class { .. } | Entity::Enum if self.extent == Extent::Brief => {
                item.children().for_each(|member| self.visit(member, false, distance));
            }
            Entity::Class { .. } => {
                if is_new {
                    self.add_class(item, distance);
                }
                if is_whole {
                    self.add_fields(item, distance);
                }
            }
            Entity::Function(_) if is_whole => {
                if let Some(definition) = &part.definition {
                    self.wholes.insert(id(item));
                    self.follow(item, definition, false, distance + 1);
                }
            }
            Entity::Variable { .. } if !part.has_value && is_defined_elsewhere(item) => {
                let definition = self.resolver.variable_definitions(item).find(|&other| self.part(other).has_value);
                self.queue.extend(definition.map(|definition| (definition, is_whole, distance)));
            }
            _ => {}
        }
    }

    fn add_class(&mut self, class: Item<'w>, distance: u32) {
        self.classes.push(class);
        for &name in &self.member_names {
            self.queue.extend(self.resolver.members_named(class, name).map(|member| (member, false, distance)));
        }
    }

    fn add_fields(&mut self, class: Item<'w>, distance: u32) {
        if self.extent == Extent::Shown && self.is_too_large(class, &mut 0) {
            return self.cut.push(class);
        }
        self.wholes.insert(id(class));
        fields(class).for_each(|field| self.visit(field, true, distance));
    }

    /// Adds the length of its fields' text to `bytes`, and stops at the limit.
    fn is_too_large(&self, class: Item<'w>, bytes: &mut usize) -> bool {
        fields(class).any(|field| {
            let part = self.part(field);
            *bytes += part.head.text.len() + part.tail.as_ref().map_or(0, |tail| tail.text.len());
            *bytes > MAX_CLASS_BYTES || part.inner.is_some_and(|inner| self.is_too_large(field.sibling(inner), bytes))
        })
    }

    fn follow(&mut self, item: Item<'w>, excerpt: &'w Excerpt, is_whole: bool, distance: u32) {
        if !self.followed.insert((excerpt, is_whole)) {
            return;
        }
        if excerpt.beginning.is_some() && self.extent == Extent::Shown {
            self.cut.push(item);
        }
        let excerpt = self.taken(excerpt);
        self.cite(excerpt, distance);
        // A definition in a file that the function's does not include has that file's names in view.
        let elsewhere = (!self.resolver.sees(item)).then(|| Resolver::new(self.workspace, item.unit));
        let (resolver, scope) = (elsewhere.as_ref().unwrap_or(self.resolver), Scope::of(item));
        for mention in &excerpt.mentions {
            // A template's name leads to its specializations.
            let is_own_name = mention.is_bare() && mention.path.last().name == item.name && !item.is_template();
            if !is_own_name || mention.want == Want::Tag && !item.is_class() {
                self.resolve(resolver, mention, &scope, is_whole, true, distance);
            }
        }
        excerpt.members.iter().for_each(|&name| self.add_member_name(name, distance));
    }
}

pub(super) fn fields(class: Item<'_>) -> impl Iterator<Item = Item<'_>> {
    class.children().filter(move |member| {
        matches!(member.entity, Entity::Variable { .. })
            && !member.traits.has(Traits::STATIC)
            && member.traits.has(Traits::INACTIVE) == class.traits.has(Traits::INACTIVE)
    })
}

/// Whether it is made of the types that it names, and does not only point to them.
fn holds_by_value(item: Item) -> bool {
    match &item.entity {
        Entity::Variable { ty, .. } | Entity::Alias(ty) => {
            ty.pointers == ty.dimensions && ty.reference == Reference::None
        }
        Entity::Function(_) => false,
        _ => true,
    }
}

fn is_defined_elsewhere(variable: Item) -> bool {
    variable.traits.has(Traits::EXTERN) || variable.traits.has(Traits::STATIC) && variable.parent.is_some()
}
