//! The front end for C and C++.
//!
//! `outline` looks at every file, and says which could answer a question. `unit` analyses one file, through
//! `preprocess`, `parse` and `lower`, into the declarations of `ir`. `resolve` answers questions from those,
//! and `describe` and `symbols` put the answers in the form that all languages share.

mod arms;
mod compilation;
mod constants;
mod describe;
mod digest;
mod family;
mod files;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod includes;
mod ir;
mod keywords;
mod lex;
mod literals;
mod lower;
mod native;
mod outline;
mod parse;
mod platform;
mod preprocess;
mod resolve;
mod script;
mod staleness;
mod stringized;
mod symbols;
mod unit;
mod workspace;

pub(crate) use describe::{Caller, Restated, load_mark, restate, runtime};
pub(super) use family::C;
pub(super) use platform::is_auxiliary;

use std::sync::Arc;

use super::native::Native;
use super::probe::{Instrumented, Probe};
use super::{Access, Anatomy, Calls, Changes, Condition, Declared, FileReport, FrontEnd, Function, Preference, Stale};
use crate::base::model::{Definition, Detail, Place, SymbolId};
use crate::base::source::FileId;
use crate::compile::{Choice, Compilation};
use ir::Traits;
use outline::Topic;
use resolve::Resolver;
use workspace::{Item, Workspace};

/// How many files are read for the other definitions of one function.
const MAX_ALTERNATIVES: usize = 16;

impl FrontEnd for Workspace<'_> {
    fn covers(&self, file: FileId) -> bool {
        self.files.is_code(file)
    }

    fn files_defining(&self, name: &str) -> Vec<FileId> {
        self.files.catalog.files(&[Topic::Defines.key(name)])
    }

    fn files_generating(&self, name: &str) -> Vec<FileId> {
        resolve::files_generating(self, name)
    }

    fn functions_in(&self, file: FileId) -> Vec<Function> {
        let mut listed = foldhash::HashSet::default();
        let items = self.views(file).flat_map(|unit| (0..unit.decls.len() as u32).map(move |at| Item { unit, at }));
        items
            .filter(|item| item.span.file == file && item.is_callable() && listed.insert(item.id))
            .map(Item::handle)
            .collect()
    }

    fn file_of(&self, function: Function) -> FileId {
        self.item(function).span.file
    }

    fn place(&self, function: Function) -> Place {
        let item = self.item(function);
        Place {
            function_id: item.id,
            name: item.name.to_string(),
            qualified_name: item.qualified_name(),
            file: self.files.tree.path(item.span.file).into(),
            start_line: item.span.first_line,
            end_line: item.span.last_line,
        }
    }

    fn preference(&self, function: Function) -> Preference {
        let item = self.item(function);
        let (uncompiled, foreign, auxiliary) = self.files.rank(item.span.file);
        let is_optional = !auxiliary && self.files.standing(item.span.file).choice == Choice::Optional;
        Preference {
            foreign: foreign || item.traits.has(Traits::FOREIGN),
            inactive: item.traits.has(Traits::INACTIVE)
                || is_optional
                || uncompiled && self.files.is_unit(item.span.file),
            auxiliary,
            weak: item.traits.has(Traits::WEAK),
        }
    }

    fn is_test(&self, path: &str) -> bool {
        platform::is_test(path)
    }

    fn alternatives(&self, function: Function) -> Vec<Function> {
        let item = self.item(function);
        let is_private = |it: Item| it.is_internal() && self.files.is_unit(it.span.file);
        let types = |it: Item| {
            it.function().map(|function| function.params.iter().map(|param| param.spelt).collect::<Vec<_>>())
        };
        let is_rival = |other: &Item| {
            let same_signature = !item.unit.view.cpp
                || types(*other) == types(item) && other.traits.has(Traits::CONST) == item.traits.has(Traits::CONST);
            *other != item
                && other.is_callable()
                && same_signature
                && (other.span.file == item.span.file || !is_private(*other))
                && other.qualified_name() == item.qualified_name()
        };
        let class = item.qualifier().map(|qualifier| format!("{}::{}", qualifier.last().name, item.name));
        let mut files = if is_private(item) || item.parent.is_some() {
            Vec::new()
        } else {
            self.files_defining(class.as_deref().unwrap_or(&item.name))
        };
        files.retain(|&file| file != item.span.file);
        let files = [item.span.file].into_iter().chain(files).take(MAX_ALTERNATIVES);
        files.flat_map(|file| self.named_in(file, item.name)).filter(is_rival).map(Item::handle).collect()
    }

    fn linked(&self, name: &str, from: &str) -> Option<Function> {
        let items = self.files_defining(name).into_iter().flat_map(|file| self.named_in(file, name.into()));
        let offered = items.filter(|it| it.is_callable() && it.body().is_some() && !it.is_internal());
        let nearness =
            |it: &Function| crate::base::source::shared_folders(self.files.tree.path(self.file_of(*it)), from);
        let global = offered.filter(|it| it.qualified_name() == name).map(Item::handle);
        let usable = global.filter(|it| !FrontEnd::preference(self, *it).foreign);
        usable.min_by_key(|it| (FrontEnd::preference(self, *it), std::cmp::Reverse(nearness(it))))
    }

    fn calls(&self, functions: &[Function]) -> Vec<Calls> {
        let Some(first) = functions.first() else { return Vec::new() };
        let resolver = Resolver::new(self, self.unit(first.unit));
        functions.iter().map(|&function| resolver.calls(self.item(function))).collect()
    }

    fn describe(&self, functions: &[Function]) -> Vec<Detail> {
        describe::describe(self, functions)
    }

    fn describe_v1(&self, functions: &[Function]) -> Vec<Detail> {
        describe::describe_v1(self, functions)
    }

    fn dissect(&self, functions: &[Function]) -> Vec<Anatomy> {
        describe::dissect(self, functions)
    }

    fn quoted_files(&self, function: Function) -> Vec<FileId> {
        let item = self.item(function);
        let (span, mut files) = (item.span, Vec::new());
        // An include comes before those of the file that it brings in.
        for include in &item.unit.includes {
            let is_in_body = include.file == span.file && (span.start..span.end).contains(&include.offset);
            if is_in_body || files.contains(&include.file) {
                files.extend(include.resolved);
            }
        }
        files.extend(Resolver::new(self, item.unit).prototypes(item).iter().map(|prototype| prototype.span.file));
        files
    }

    fn without_literals(&self, _file: Option<FileId>, text: &str) -> String {
        literals::blank(text)
    }

    fn without_stringized(&self, source: &str, definitions: &[&Definition]) -> foldhash::HashMap<Arc<str>, String> {
        stringized::blank(source, definitions)
    }

    fn check_conditions(&self, function: Function, conditions: &[Condition]) -> Option<Vec<Result<(), String>>> {
        describe::check_conditions(self, function, conditions)
    }

    fn instrument(&self, probes: &[Probe]) -> Vec<Result<Instrumented, String>> {
        describe::instrument(self, probes)
    }

    fn access(&self, function: &Declared) -> Access {
        let is_header = |path: &&str| files::is_source(path) && !files::is_unit(path);

        let files = function.prototype_files.iter().chain([&function.file]);
        let headers: Vec<_> = files.map(String::as_str).filter(is_header).collect();
        let is_public = |path: &&str| platform::is_public_header(path) || !self.files.has_public_headers();
        match function.by_visibility() {
            hidden @ (Access::Private | Access::Protected) => hidden,
            Access::Static if !is_header(&function.file.as_str()) => Access::Static,
            _ if headers.is_empty() => Access::Undeclared,
            _ if headers.iter().any(is_public) => Access::Public,
            _ => Access::Internal,
        }
    }

    fn compilation(&self, function: Function) -> Option<Compilation> {
        compilation::of_function(self, self.item(function))
    }

    fn native(&self) -> Option<&dyn Native> {
        Some(self)
    }

    fn report(&self, file: FileId, wants_calls: &dyn Fn(SymbolId) -> bool) -> FileReport {
        symbols::report(self, file, wants_calls)
    }

    fn memory(&self, file: FileId) -> Option<Vec<u8>> {
        self.remember(file)
    }

    fn stale(&self, changes: &Changes) -> Option<Stale> {
        self.find_stale(changes)
    }

    fn trim(&mut self, reported: FileId) {
        self.free_unused(reported);
    }

    fn notes(&self, unit: FileId) -> (Vec<String>, Vec<String>) {
        (self.unit(unit).assumed.clone(), self.unit(unit).problems.clone())
    }
}
