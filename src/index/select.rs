//! Finds the function that a user names.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::base::error::{Error, Result};
use crate::base::model::{Place, SymbolId};
use crate::base::selector::{self, Selector};
use crate::base::source::FileId;
use crate::lang::{FrontEnd, Function, Languages};

/// Every definition that `selector` matches, the likeliest to be meant first.
pub(crate) fn namesakes(languages: &Languages, selector: &Selector) -> Vec<(Function, Place)> {
    let tree = languages.tree;
    let search = |files: Vec<FileId>| -> Vec<_> {
        let allowed = files
            .into_par_iter()
            .filter(|&file| selector.allows_file(tree.path(file)) && !tree.file(file).include_only);
        let functions = allowed.flat_map_iter(|file| {
            languages.covering(file).map(|front_end| front_end.functions_in(file)).unwrap_or_default()
        });
        functions
            .map(|function| (function, languages.place(function)))
            .filter(|(_, place)| selector.matches(place))
            .collect()
    };
    let mut found = match selector.name() {
        None => search(tree.ids().collect()),
        Some(name) => {
            let tries: [&dyn Fn() -> Vec<FileId>; 3] = [
                &|| languages.all().flat_map(|front_end| front_end.files_defining(name)).collect(),
                &|| languages.all().flat_map(|front_end| front_end.files_generating(name)).collect(),
                &|| tree.ids().filter(|_| selector.has_file()).collect(),
            ];
            tries.iter().map(|files| search(files())).find(|found| !found.is_empty()).unwrap_or_default()
        }
    };
    found.sort_by_key(|(function, _)| languages.of(*function).preference(*function));
    found
}

/// The one function that `selector` means. A definition that is compiled into the product wins over the others.
pub(crate) fn find(languages: &Languages, selector: &Selector) -> Result<(Function, Place)> {
    let mut found = namesakes(languages, selector);
    let preference = |function: Function| languages.of(function).preference(function);
    let Some(best) = found.first().map(|first| preference(first.0)) else {
        return Err(match selector.position() {
            Some((file, line)) => Error::NoFunctionAt { file: file.into(), line },
            None => not_found(languages, selector),
        });
    };
    found.retain(|(function, _)| preference(*function) == best);
    if selector.position().is_some() {
        // A line of a nested function is a line of the one around it too.
        let shortest = found.iter().map(|(_, place)| place.end_line - place.start_line).min();
        found.retain(|(_, place)| Some(place.end_line - place.start_line) == shortest);
    } else if found.iter().any(|(_, place)| place.qualified_name == selector.text()) {
        found.retain(|(_, place)| place.qualified_name == selector.text());
    }
    match found.len() {
        1 => Ok(found.remove(0)),
        _ => Err(Error::AmbiguousFunction {
            name: selector.text().into(),
            candidates: found.into_iter().map(|found| found.1).collect(),
        }),
    }
}

pub(crate) fn functions_in(languages: &Languages, path: &str) -> Vec<Function> {
    languages.tree.find(path).map(|file| languages.owner(file).functions_in(file)).unwrap_or_default()
}

/// None if the file is only there to be included, as it may have become since a function in it was stored.
pub(super) fn indexed_functions_in(languages: &Languages, path: &str) -> Vec<Function> {
    match languages.tree.find(path) {
        Some(file) if !languages.tree.file(file).include_only => functions_in(languages, path),
        _ => Vec::new(),
    }
}

pub(crate) fn function_at(languages: &Languages, place: &Place) -> Option<Function> {
    functions_in(languages, &place.file).into_iter().find(|function| function.id == place.function_id)
}

/// Has `work` answer for the functions at `places`, a unit at a time.
pub(crate) fn examine<T: Send>(
    languages: &Languages,
    places: &[&Place],
    work: impl Fn(&dyn FrontEnd, &[Function]) -> Vec<T> + Sync,
) -> HashMap<SymbolId, T> {
    let mut functions: Vec<_> = places.par_iter().filter_map(|place| function_at(languages, place)).collect();
    functions.sort_by_key(|function| function.unit);
    let answer = |unit: &[Function]| -> Vec<_> {
        unit.iter().map(|function| function.id).zip(work(languages.of(unit[0]), unit)).collect()
    };
    functions.par_chunk_by(|a, b| a.unit == b.unit).flat_map_iter(answer).collect()
}

pub(crate) fn alternatives(languages: &Languages, places: &[&Place]) -> Vec<Place> {
    let of = |place: &&Place| {
        function_at(languages, place).map(|function| languages.of(function).alternatives(function)).unwrap_or_default()
    };
    places.par_iter().flat_map_iter(of).map(|function| languages.place(function)).collect()
}

fn not_found(languages: &Languages, selector: &Selector) -> Error {
    let (tree, name, wanted) = (languages.tree, selector.to_string(), selector.name().unwrap_or_default());
    let elsewhere = namesakes(languages, &Selector::new(wanted));
    for front_end in languages.all() {
        for file in front_end.files_defining(wanted) {
            let path = tree.path(file);
            let is_read = elsewhere.iter().any(|(_, place)| place.file == path);
            if is_read || !selector.allows_file(path) || tree.file(file).include_only {
                continue;
            }
            if let (_, Some(reason)) = front_end.report(file, &|_| false).status() {
                return Error::UnreadFunction { name, file: path.into(), reason };
            }
        }
    }
    let mut nearest: Vec<_> = elsewhere.iter().take(5).map(|(_, place)| place.to_string()).collect();
    if nearest.is_empty() {
        nearest = similar_names(languages, wanted);
    }
    Error::UnknownFunction { name, nearest }
}

/// Outlines keep only hashes, so the names are read from the files again.
fn similar_names(languages: &Languages, wanted: &str) -> Vec<String> {
    let defined_in = |file: FileId| {
        let (text, front_end) = (languages.tree.read(file).unwrap_or_default(), languages.covering(file));
        let before_parentheses = text
            .split('(')
            .filter_map(|part| part.trim_end().rsplit(|c: char| !c.is_alphanumeric() && c != '_').next());
        let names: HashSet<_> =
            before_parentheses.filter(|name| name.len() * 2 > wanted.len() && *name != wanted).collect();
        let is_defined =
            |name: &&str| front_end.is_some_and(|front_end| front_end.files_defining(name).contains(&file));
        selector::nearest(wanted, names.into_iter().filter(is_defined))
    };
    let names: Vec<_> = languages.indexed_files().into_par_iter().flat_map_iter(defined_in).collect();
    selector::nearest(wanted, names.iter().map(String::as_str))
}
