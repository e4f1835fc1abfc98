//! How to compile a file, and a test of a function in it: from the project's flags, or from how its includes resolved.

use super::files::Files;
use super::includes::folder_before;
use super::ir::Traits;
use super::lex::squeeze;
use super::outline::Topic;
use super::preprocess::Reached;
use super::resolve::Resolver;
use super::script::Action;
use super::unit::{self, Source, View};
use super::workspace::{Item, Workspace};
use crate::base::source::{self, FileId};
use crate::compile::{Compilation, folder_flag};

/// Each test framework, and the headers that its users include.
const FRAMEWORKS: &[(&str, &str)] = &[
    ("GoogleTest", "gtest/gtest.h gmock/gmock.h"),
    ("Catch2", "catch.hpp catch2/catch_test_macros.hpp catch2/catch_all.hpp catch_amalgamated.hpp"),
    ("doctest", "doctest.h"),
    ("Boost.Test", "boost/test/unit_test.hpp boost/test/included/unit_test.hpp"),
    ("CppUTest", "CppUTest/TestHarness.h"),
    ("Unity", "unity.h unity_fixture.h"),
    ("cmocka", "cmocka.h"),
    ("Criterion", "criterion/criterion.h"),
    ("CUnit", "CUnit/CUnit.h CUnit/Basic.h"),
];

pub(super) fn of_function<'w>(workspace: &'w Workspace<'w>, item: Item<'w>) -> Option<Compilation> {
    let (files, view) = (&workspace.files, item.unit.view);
    let prototypes = Resolver::new(workspace, item.unit).prototypes(item);
    let header = prototypes.iter().chain([&item]).map(|it| it.span.file).find(|&file| !files.is_unit(file));
    // A unit that does not reach the header is of no use, and the header must do by itself.
    let host = if view.forced { view.subject } else { view.host };
    let mut compilation = of_file(files, host, view.cpp, header)?;
    let enabler = item.rare.as_ref().and_then(|rare| rare.enabled_by).filter(|_| item.traits.has(Traits::INACTIVE));
    compilation.flags.extend(enabler.map(|name| format!("-D{name}")));
    compilation.test_framework = test_framework(files).map(Into::into);
    Some(compilation)
}

/// With a `header`, also what a test needs to include it as the file does.
pub(super) fn of_file(files: &Files, file: FileId, cpp: bool, header: Option<FileId>) -> Option<Compilation> {
    let path = files.tree.path(file);
    let header_path = header.map(|header| files.tree.path(header).into());
    let mut compilation = Compilation { header: header_path, ..files.flags.compilation(path, cpp) };
    if files.is_compiled(file) && header.is_none() {
        return Some(compilation);
    }
    let complete = |source: &Source| {
        let mut folders = Vec::new();
        if !files.is_compiled(file) {
            compilation.flags.extend(source.output.assumed.iter().map(|name| format!("-D{name}")));
            folders.extend(source.output.reached.iter().filter_map(|it| folder_needed(files, it)));
        }
        if let Some(header) = header {
            let (lines, needs_own_folder) = lines_up_to(source, header);
            compilation.includes = lines;
            folders.extend(needs_own_folder.then(|| source::folder_of(path)));
        }
        for flag in folders.into_iter().map(|folder| folder_flag("-I", folder)) {
            if !compilation.flags.contains(&flag) {
                compilation.flags.push(flag);
            }
        }
    };
    unit::preprocessed(files, View { subject: file, host: file, cpp, forced: false }, true, complete).ok()?;
    Some(compilation)
}

fn is_beside(files: &Files, include: &Reached) -> bool {
    let folder = source::folder_of(files.tree.path(include.from));
    let folder = if folder.is_empty() { "." } else { folder };
    !include.name.angled
        && source::normalize(&format!("{folder}/{}", include.name.text)) == files.tree.path(include.file)
}

/// The folder that a compiler must be told of to find what the include found.
fn folder_needed<'f>(files: &'f Files, include: &Reached) -> Option<&'f str> {
    folder_before(files.tree.path(include.file), &source::normalize(&include.name.text))
        .filter(|_| !is_beside(files, include))
}

/// The file's includes and definitions up to the include that leads to `header`, which may need those before it,
/// and whether any of them finds a file beside it.
fn lines_up_to(source: &Source, header: FileId) -> (Vec<String>, bool) {
    let (files, host, reached) = (source.files, source.view.host, &source.output.reached);
    let Some(first) = reached.iter().position(|it| it.file == header) else {
        let path = files.tree.path(header);
        let name = if header == host { source::name_of(path) } else { path };
        return (vec![format!("#include \"{name}\"")], header == host);
    };
    let own = || reached[..=first].iter().filter(|it| it.from == host);
    let Some(end) = own().next_back().map(|it| it.offset) else { return (Vec::new(), false) };
    let script = source.script(host);
    let is_skipped =
        |at| source.output.arms.iter().any(|arm| arm.file == host && !arm.active && arm.text.contains(&at));
    let directives = script.directives.iter().take_while(|it| it.start <= end).filter(|it| {
        matches!(it.action, Action::Include { .. } | Action::Define(_) | Action::Undef) && !is_skipped(it.start)
    });
    (directives.map(|it| squeeze(script.slice(it.start, it.end))).collect(), own().any(|it| is_beside(files, it)))
}

/// The one that most files include.
fn test_framework(files: &Files) -> Option<&'static str> {
    let users = |header: &str| {
        let named = files.catalog.files(&[Topic::Includes.key(&source::name_of(header).to_lowercase())]);
        let includes = named.into_iter().filter_map(|file| files.outline(file)).flat_map(|outline| &outline.includes);
        includes.filter(|include| folder_before(&include.name.text, header).is_some()).count()
    };
    let counted = FRAMEWORKS.iter().map(|(name, headers)| (headers.split(' ').map(users).sum::<usize>(), *name));
    counted.filter(|(count, _)| *count > 0).max().map(|(_, name)| name)
}
