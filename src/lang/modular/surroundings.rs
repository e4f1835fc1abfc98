//! Which files there are around one: modules by path, a package's files, and what an import names.

use std::sync::Arc;

use ustr::Ustr;

use super::language::{Surroundings, Table};
use super::{Modules, Topic, module::ByName};
use crate::base::source::{FileId, folder_of};
use crate::lang::{catalog::Key, questions};

impl Modules<'_> {
    fn find_file(&self, path: &str) -> Option<FileId> {
        questions::ask([Key::text(path)]);
        self.tree.find(path)
    }

    /// The file of the module or package at a path with no extension.
    pub(super) fn file_at(&self, path: &str) -> Option<FileId> {
        let grammar = self.grammar();
        let mut stems = [path.into(), format!("{path}/{}", grammar.package_file)];
        stems.rotate_left(grammar.prefers_packages.into());
        let extensions = || grammar.dialects.iter().flat_map(|dialect| dialect.extensions.split(' '));
        let mut paths =
            stems.iter().flat_map(|stem| extensions().map(move |it| format!("{}.{it}", stem.trim_start_matches('/'))));
        paths.find_map(|path| self.find_file(&path).filter(|file| self.covered[file.index()]))
    }

    pub(super) fn has_module(&self, path: &str) -> bool {
        self.file_at(path).is_some() || self.catalog.has(Topic::Under.key(path))
    }

    pub(super) fn find_module(&self, from: FileId, import: &str) -> Option<Ustr> {
        let find = || self.language.find_module(self.tree.path(from), import, self).as_deref().map(Ustr::from);
        self.imports.get((from, import.into()), find)
    }

    /// The files that an import of a folder sees.
    pub(super) fn package(&self, folder: &str) -> Arc<ByName<FileId>> {
        self.files_in(folder, None, false)
    }

    /// The files of a file's own package. Only a test sees the other tests.
    pub(super) fn siblings(&self, file: FileId) -> Arc<ByName<FileId>> {
        let path = self.tree.path(file);
        self.files_in(folder_of(path), Some(self.module(file).package), self.language.is_test(path))
    }

    fn files_in(&self, folder: &str, package: Option<Ustr>, with_tests: bool) -> Arc<ByName<FileId>> {
        let find = || {
            let mut files = self.catalog.files(&[Topic::In.key(folder)]);
            files.retain(|&file| {
                let path = self.tree.path(file);
                let is_seen = folder_of(path) == folder && (with_tests || !self.language.is_test(path));
                is_seen && package.is_none_or(|package| self.module(file).package == package)
            });
            ByName::new(files, |file| self.module(file).defs[0].names.keys().copied()).into()
        };
        self.packages.get((folder.into(), package, with_tests), find)
    }
}

impl Surroundings for Modules<'_> {
    fn has_module(&self, path: &str) -> bool {
        Modules::has_module(self, path)
    }

    fn has_file(&self, path: &str) -> bool {
        self.find_file(path).is_some()
    }

    fn read(&self, path: &str) -> Option<String> {
        self.tree.read(self.find_file(path)?).ok()
    }

    fn tagged(&self, tag: &str) -> Vec<&str> {
        self.catalog.files(&[Topic::Tag.key(tag)]).into_iter().map(|file| self.tree.path(file)).collect()
    }

    fn table(&self, key: &str, work: &dyn Fn() -> Vec<(String, String)>) -> Table {
        self.tables.get(key.into(), || work().into())
    }
}
