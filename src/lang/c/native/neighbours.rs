//! Finds the functions and classes that have to do with a type, in the files around a unit. It needs no index.

use foldhash::{HashMap, HashSet};

use super::super::ir::{Entity, Role, Traits};
use super::super::lex::{Class, Lexer};
use super::super::outline::Topic;
use super::super::workspace::Item;
use super::types::Reader;
use crate::base::source::FileId;
use crate::base::words::identifiers;
use crate::lang::types::{Named, Prototype};

/// Of the headers that the unit does not include.
const MAX_OTHER_HEADERS: usize = 24;

const MAX_FUNCTIONS: usize = 600;

/// How many includers of a header are read to see how much its functions are used.
const MAX_USERS: usize = 48;

impl<'w> Reader<'_, 'w> {
    /// Whether it is for this system, and is no test or tool unless the unit is one.
    fn is_of_product(&self, file: FileId) -> bool {
        let (own, it) = (self.workspace.files.standing(self.unit.view.subject), self.workspace.files.standing(file));
        self.unit.sees(file) || (own.foreign || !it.foreign) && !it.auxiliary
    }

    fn has_any(&self, file: FileId, names: &[String]) -> bool {
        self.workspace.files.script(file).is_ok_and(|script| names.iter().any(|name| script.text.contains(name)))
    }

    /// The unit and its headers, and the headers that include one which declares the type, or whose source file does.
    fn files_around(&self, names: &[String]) -> Vec<FileId> {
        let files = &self.workspace.files;
        let keys: Vec<_> = names.iter().map(|name| Topic::Declares.key(name)).collect();
        let declaring = files.catalog.files(&keys).into_iter().filter(|&file| self.unit.sees(file));
        let mut others: Vec<_> = declaring.flat_map(|file| files.includers(file)).map(|it| it.file).collect();
        for file in others.iter_mut().filter(|it| files.is_unit(**it)) {
            let stem = files.tree.path(*file).rsplit_once('.').unwrap_or_default().0;
            *file = files.tree.find(&format!("{stem}.h")).unwrap_or(*file);
        }
        others.sort_unstable();
        others.dedup();
        others.retain(|&file| {
            !self.unit.sees(file)
                && !files.is_unit(file)
                && self.is_of_product(file)
                && (self.unit.view.cpp || !files.is_cpp(file))
                && files.script(file).is_ok_and(|script| script.read_once || files.tree.path(file).ends_with(".h"))
                && self.has_any(file, names)
        });
        others.truncate(MAX_OTHER_HEADERS);
        let own = self.unit.view.subject;
        let seen = self.unit.seen.iter().copied().filter(|&file| file != own && self.has_any(file, names));
        std::iter::once(own).chain(seen).chain(others).collect()
    }

    pub fn declarations(&self, file: FileId) -> impl Iterator<Item = Item<'w>> + use<'w> {
        let units = self.workspace.views(file).take(1);
        let items = units.flat_map(|unit| (0..unit.decls.len() as u32).map(move |at| Item { unit, at }));
        items.filter(move |it| it.span.file == file && !it.traits.has(Traits::INACTIVE | Traits::BROKEN))
    }

    pub fn functions_naming(&self, named: &Named) -> Vec<Prototype> {
        let mut names = named.names.clone();
        let is_named =
            |names: &[String], text: &str| identifiers(text).any(|word| names.iter().any(|name| name == word));
        for item in self.files_around(&names).into_iter().flat_map(|file| self.declarations(file)) {
            if matches!(&item.entity, Entity::Alias(ty) if ty.spelt().is_some_and(|it| is_named(&names, &it))) {
                names.push(item.name.to_string());
            }
        }
        let class = named.definition.map(|it| self.workspace.item(it));
        let (mut found, mut listed) = (Vec::new(), HashSet::default());
        for item in self.files_around(&names).into_iter().flat_map(|file| self.declarations(file)) {
            let Some(function) = item.decl().function().filter(|it| it.role == Role::Ordinary) else { continue };
            let mut spelt = function.params.iter().map(|it| it.spelt).chain([function.returns_spelt]);
            let is_wanted = class.is_some() && item.parent() == class || spelt.any(|text| is_named(&names, &text));
            if !is_wanted || found.len() == MAX_FUNCTIONS {
                continue;
            }
            let Some(definition) = self.resolver(item).definition(item) else { continue };
            let is_usable = !definition.traits.has(Traits::INACTIVE)
                && self.is_of_product(definition.span.file)
                && (self.unit.sees(definition.span.file) || !definition.is_internal() || definition == item);
            if is_usable && listed.insert(definition) {
                found.extend(self.prototype_of(definition).ok().filter(|it| it.is_seen || it.header.is_some()));
            }
        }
        found
    }

    pub fn classes_below(&self, named: &Named) -> Vec<Named> {
        let Some(base) = named.definition.map(|it| self.workspace.item(it)) else { return Vec::new() };
        let files = self.files_around(&named.names).into_iter().filter(|&file| self.unit.sees(file));
        let classes = files.flat_map(|file| self.declarations(file)).filter(|it| it.is_class() && *it != base);
        let below = classes.filter(|&class| self.ancestry(class).contains(&base));
        below.filter_map(|class| self.declared(class, None).record().cloned()).collect()
    }

    /// How often the files that include a header, directly or through one other, have a word.
    pub fn mentions(&self, header: FileId, word: &str) -> usize {
        let files = &self.workspace.files;
        let count = || {
            let direct = files.includers(header).iter().map(|it| it.file);
            let mut listed = HashSet::default();
            let users = direct.clone().chain(direct.flat_map(|file| files.includers(file)).map(|it| it.file));
            let mut counts = HashMap::default();
            for file in users.filter(|&file| listed.insert(file)).take(MAX_USERS) {
                for token in Lexer::new(&self.source.script(file).text).filter(|it| it.class == Class::Word) {
                    *counts.entry(token.text).or_default() += 1;
                }
            }
            counts
        };
        self.word_counts.borrow_mut().entry(header).or_insert_with(count).get(word).copied().unwrap_or_default()
    }
}
