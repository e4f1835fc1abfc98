//! The files that a program may be made of, besides those that the outlines name.

use foldhash::HashSet;

use super::super::files::Files;
use super::super::platform::{self, Fit};
use super::super::unit::View;
use crate::base::source::FileId;
use crate::base::words::identifiers;
use crate::compile::is_assembly;

const MAX_INCLUDERS: usize = 4;

/// How many assembly files are tried for a symbol that a macro may have spelt.
const MAX_UNNAMED: usize = 16;

/// Those of the compile database, or else those that seem to be for this machine.
fn assembly_files<'f>(files: &'f Files) -> Vec<&'f str> {
    if files.flags.has_commands() {
        return files.flags.units().iter().map(String::as_str).filter(|path| is_assembly(path)).collect();
    }
    let paths = files.tree.files.iter().filter(|file| !file.include_only).map(|file| file.path.as_str());
    let is_native = |path: &str| platform::fit(path, files.target) != Fit::Foreign && !platform::is_auxiliary(path);
    paths.filter(|path| is_assembly(path) && is_native(path)).collect()
}

pub(super) fn assembly_naming(files: &Files, symbol: &str) -> Vec<String> {
    let names_it = |path: &&str| {
        let text = files.tree.find(path).and_then(|file| files.tree.read(file).ok());
        text.is_some_and(|text| text.contains(symbol) && identifiers(&text).any(|word| word == symbol))
    };
    assembly_files(files).into_iter().filter(names_it).map(Into::into).collect()
}

pub(super) fn assembly_defining(files: &Files, symbol: &str) -> (Vec<String>, bool) {
    let named = assembly_naming(files, symbol);
    if !named.is_empty() || !files.flags.has_commands() {
        return (named, true);
    }
    (assembly_files(files).into_iter().take(MAX_UNNAMED).map(Into::into).collect(), false)
}

/// The units of the same language that include the header at any depth, the best first, and then the header itself.
pub(super) fn other_includers(files: &Files, view: View) -> Vec<FileId> {
    if view.forced || view.host == view.subject {
        return Vec::new();
    }
    let (mut reached, mut seen, mut next) = (vec![view.subject], HashSet::from_iter([view.subject]), 0);
    while let Some(&file) = reached.get(next) {
        reached.extend(files.includers(file).iter().map(|includer| includer.file).filter(|&it| seen.insert(it)));
        next += 1;
    }
    reached.retain(|&file| files.is_unit(file) && file != view.host && files.is_cpp(file) == view.cpp);
    reached.sort_by_key(|&file| files.rank(file));
    reached.into_iter().take(MAX_INCLUDERS).chain([view.subject]).collect()
}
