//! Joins the parts that a walk has reached into one entry for each outermost declaration.

use std::sync::Arc;

use foldhash::HashMap;

use super::excerpt::Excerpt;
use super::walk::{Extent, Id, Walk, fields, id};
use crate::base::model::Definition;
use crate::lang::c::ir::{Base, Entity, Span};
use crate::lang::c::resolve::Resolver;
use crate::lang::c::symbols;
use crate::lang::c::workspace::{Item, Workspace};
use crate::lang::catalog::Key;
use crate::lang::questions;

/// Stands for the fields or enumerators that are not shown.
pub(super) const OMITTED: &str = "/* ... */";

/// The members that were reached of each class or enum, in order.
type Members<'w> = HashMap<Id, Vec<Item<'w>>>;

/// A hash of all of a declaration that is too long to show, and of all that it rests on.
pub(super) fn hash_whole<'w>(workspace: &'w Workspace<'w>, item: Item<'w>) -> blake3::Hash {
    workspace.whole_hashes.get(id(item), || {
        let resolver = Resolver::new(workspace, item.unit);
        let mut walk = Walk::new(workspace, &resolver, Extent::Hashed);
        walk.add(item, true, 0);
        let walk = walk.finish();
        questions::ask(walk.files().map(|file| Key::text(workspace.files.tree.path(file))));
        let entries = walk.entries("", None);
        let quotes = walk.quotes.iter().map(|(cited, _)| cited.quote.hash);
        super::hash_set(entries.iter().map(|entry| super::hash_entry(&entry.text)).chain(quotes))
    })
}

impl<'w> Walk<'_, 'w> {
    /// For a reader in `namespace`, who has the text `in_view` already.
    pub fn entries(&self, namespace: &str, in_view: Option<Span>) -> Vec<Definition> {
        let mut members = Members::default();
        for &(item, _) in &self.reached {
            if let Some(outer) = self.outer(item) {
                members.entry(id(outer)).or_default().push(item);
            }
        }
        members.values_mut().for_each(|members| members.sort_by_key(|member| member.at));
        let mut entries = Vec::new();
        for (item, _) in self.outermost(in_view).filter(|&(item, _)| !self.says_nothing(item, &members)) {
            let mut text = self.statement(item, &members);
            if self.part(item).outer.is_some() {
                text = format!("/* An included member: */ {text}");
            } else if let Some(inner) = namespace_from(namespace, &item.namespace) {
                text = format!("namespace {inner} {{ {text} }}");
            }
            entries.push(self.definition(item, &text));
        }
        entries
    }

    /// The declarations whose text is in no other's, with their distances.
    pub fn outermost(&self, in_view: Option<Span>) -> impl Iterator<Item = (Item<'w>, u32)> {
        let is_in_view = move |it: Span| {
            in_view.is_some_and(|view| view.file == it.file && view.start <= it.start && it.end <= view.end)
        };
        self.reached.iter().copied().filter(move |&(item, _)| self.outer(item).is_none() && !is_in_view(item.span))
    }

    pub fn definition(&self, item: Item, text: &str) -> Definition {
        let other = match item.entity {
            Entity::Function(_) => "function",
            Entity::Variable { .. } => "variable",
            _ => "typedef",
        };
        Definition {
            kind: symbols::kind(item, false).unwrap_or(other).into(),
            name: item.qualified_name(),
            file: self.workspace.files.tree.path(item.span.file).into(),
            line: item.span.first_line,
            text: text.into(),
        }
    }

    /// A member that is written in another file than its class has an entry of its own.
    fn outer(&self, item: Item<'w>) -> Option<Item<'w>> {
        Some(item.sibling(self.part(item).outer?)).filter(|outer| outer.span.file == item.span.file)
    }

    /// Such as `typedef struct a a;`, or a class of which nothing is used.
    fn says_nothing(&self, item: Item<'w>, members: &Members<'w>) -> bool {
        let part = self.part(item);
        match (&item.entity, part.inner) {
            (Entity::Alias(ty), _) if ty.pointers > 0 => false,
            (Entity::Alias(_), Some(inner)) => self.says_nothing(item.sibling(inner), members),
            (Entity::Alias(ty), None) => matches!(ty.base, Base::Tag(tag) if tag == item.name),
            (Entity::Class { bases, .. }, _) => {
                let is_used = members.contains_key(&id(item)) || self.cut.contains(&item);
                bases.is_empty() && !is_used && !item.is_template()
            }
            _ => false,
        }
    }

    /// Its text, with the mark that ends it.
    fn statement(&self, item: Item<'w>, members: &Members<'w>) -> String {
        let mut text = self.text(item, members);
        if matches!(item.entity, Entity::Enumerator) {
            text.push(',');
        } else if !text.ends_with([';', '/']) && item.function().is_none() {
            text.push(';');
        }
        text
    }

    fn text(&self, item: Item<'w>, members: &Members<'w>) -> String {
        let (part, is_whole) = (self.part(item), self.wholes.contains(&id(item)));
        let taken = |excerpt: &'w Excerpt| self.taken(excerpt).text.clone();
        let mut head = taken(part.definition.as_ref().filter(|_| is_whole).unwrap_or(&part.head));
        if let Some(alignment) = part.packing.as_ref().filter(|_| is_whole) {
            head = format!("/* Under #pragma pack({alignment}): */ {head}");
        }
        let Some(tail) = &part.tail else { return head };
        let mut pieces = vec![head];
        if let Some(inner) = part.inner {
            pieces.push(self.text(item.sibling(inner), members));
        } else {
            pieces.extend(members.get(&id(item)).into_iter().flatten().map(|&member| self.statement(member, members)));
            // Members that are declared together have the same text.
            pieces.dedup();
            if self.cut.contains(&item) {
                pieces.push("/* The other members are too many to show. */".into());
            } else if !is_whole && self.omits_some(item, members) {
                pieces.push(OMITTED.into());
            }
        }
        pieces.push(taken(tail));
        pieces.retain(|piece| !piece.is_empty() && piece != ";");
        pieces.join(" ")
    }

    /// Whether a field is not shown, or any member of a type that has no fields.
    fn omits_some(&self, item: Item<'w>, members: &Members<'w>) -> bool {
        let shown = members.get(&id(item)).map_or(&[][..], Vec::as_slice);
        let is_omitted = |member| !shown.iter().any(|&it| Arc::ptr_eq(&self.part(it).head, &self.part(member).head));
        match fields(item).next() {
            Some(_) => fields(item).any(is_omitted),
            None => shown.len() < item.children().count(),
        }
    }
}

/// How code in `reader` names the namespace `home`, unless it need not.
fn namespace_from(reader: &str, home: &str) -> Option<String> {
    let shared = reader.split("::").zip(home.split("::")).take_while(|(a, b)| a == b).count();
    let inner = home.split("::").skip(shared).collect::<Vec<_>>().join("::");
    (!inner.is_empty()).then_some(inner)
}
