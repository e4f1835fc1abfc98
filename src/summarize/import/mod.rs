//! `import`: finds the functions that records from elsewhere are about, and stores those records.

mod adopt;
pub(crate) mod read;
mod shards;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::model::{Origin, Place, SymbolId};
use crate::base::progress::Progress;
use crate::base::record::Imported;
use crate::base::selector::{Selector, path_matches};
use crate::base::source::{name_of, normalize};
use crate::index;
use crate::index::Workspace;
use crate::index::build::BuildOptions;
use crate::index::renames;
use crate::store::legacy;
use crate::summarize::import::shards::merge_shards;
use crate::summarize::refresh_records;
use adopt::{adopt, adopt_as_stale};

/// What was brought over.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct ImportReport {
    /// The records that were stored.
    pub records: usize,
    /// Those of them that are stale until a model confirms them, since their function's length has changed.
    pub to_confirm: usize,
    /// The records that were not stored, as their function has one already.
    pub kept: usize,
    /// The conditions that were added.
    pub conditions: usize,
    /// The links that were added.
    pub links: usize,
    /// What belongs to no one function of the project.
    pub unmatched: Vec<Unmatched>,
}

/// An entry that was not brought over.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Unmatched {
    /// Its name there.
    pub name: String,
    /// Its file there.
    pub file: String,
    /// Why not.
    pub reason: String,
}

pub(crate) fn import(workspace: &Workspace, file: &Path, progress: &dyn Progress) -> Result<ImportReport> {
    let mut reader = BufReader::new(File::open(file).map_err(Error::io("read", file))?);
    if reader.fill_buf().map_err(Error::io("read", file))?.starts_with(legacy::SQLITE_HEADER) {
        return store_imported(workspace, &legacy::read(file)?, progress);
    }
    merge_shards(workspace, &read::read(reader, file)?, progress)
}

fn store_imported(workspace: &Workspace, entries: &[Imported], progress: &dyn Progress) -> Result<ImportReport> {
    workspace.refresh(progress)?;
    let (matched, unmatched) = pair(entries, &functions_in_files_of(workspace, entries, progress)?);
    let built: HashSet<_> = workspace.store.built_functions()?.iter().map(|place| place.function_id).collect();
    let is_missing = |place: &Place| matched.contains_key(&place.function_id) && !built.contains(&place.function_id);
    let files: HashSet<_> = matched.values().filter(|it| is_missing(&it.0)).map(|it| it.0.file.as_str()).collect();
    if !files.is_empty() {
        workspace.build_each(&|file| files.contains(file), &is_missing, &BuildOptions::default(), progress)?;
    }
    let (mut fitting, mut doubtful) = (HashMap::new(), HashMap::new());
    for (&id, (place, entry)) in &matched {
        if let Some(content) = &entry.content {
            if fits(entry, place) { &mut fitting } else { &mut doubtful }.insert(id, content);
        }
    }
    let report = workspace.store.write(|| {
        let mut conditions = 0;
        for (place, entry) in matched.values() {
            let anchor = renames::anchor(&workspace.store, place)?;
            for (kind, text) in &entry.conditions {
                conditions +=
                    usize::from(workspace.store.add_condition(&anchor, *kind, text, None, Origin::Imported)?.1);
            }
        }
        // First, since the keys of their callers' records hold their revisions.
        let to_confirm = adopt_as_stale(&workspace.store, &doubtful)?;
        let records = to_confirm + adopt(&workspace.store, &fitting)?;
        let kept = fitting.len() + doubtful.len() - records;
        Ok(ImportReport { records, to_confirm, kept, conditions, links: 0, unmatched })
    })?;
    refresh_records(&workspace.store)?;
    Ok(report)
}

/// By file, the functions of every file that has the name of an entry's, in whatever folder.
fn functions_in_files_of(workspace: &Workspace, entries: &[Imported], progress: &dyn Progress) -> Result<Files> {
    let names: HashSet<_> = entries.iter().map(|entry| name_of(&slashed(&entry.file)).to_owned()).collect();
    workspace.analyse(progress, |analyser| {
        analyser.run(|languages| {
            let paths = languages.indexed_files().into_par_iter().map(|file| languages.tree.path(file));
            let places = |path| index::functions_in(languages, path).into_iter().map(|it| languages.place(it));
            let named = paths.filter(|path| names.contains(name_of(path)));
            named.map(|path| (path.to_owned(), places(path).collect())).collect()
        })
    })
}

type Files = BTreeMap<String, Vec<Place>>;
type Matched<'e> = BTreeMap<SymbolId, (Place, &'e Imported)>;

fn slashed(path: &str) -> String {
    normalize(&path.replace('\\', "/"))
}

/// An old database has no source, so the number of lines is all that can show an edit. Moved code is the same code.
fn fits(entry: &Imported, place: &Place) -> bool {
    entry.start_line > 0 && entry.end_line.checked_sub(entry.start_line) == Some(place.end_line - place.start_line)
}

fn shared_lines(entry: &Imported, place: &Place) -> u32 {
    entry.end_line.min(place.end_line).saturating_add(1).saturating_sub(entry.start_line.max(place.start_line))
}

/// Of several entries for one function, the one whose lines fit it best is taken.
fn pair<'e>(entries: &'e [Imported], files: &Files) -> (Matched<'e>, Vec<Unmatched>) {
    let (mut matched, mut unmatched) = (Matched::new(), Vec::new());
    for entry in entries {
        let (entry, reason) = match find(entry, files) {
            Err(reason) => (entry, reason),
            Ok(place) => {
                let mut rivals = vec![entry];
                rivals.extend(matched.remove(&place.function_id).map(|earlier| earlier.1));
                rivals.sort_by_key(|rival| shared_lines(rival, place));
                matched.extend(rivals.pop().map(|best| (place.function_id, (place.clone(), best))));
                let Some(other) = rivals.pop() else { continue };
                (other, "another entry fits its function better")
            }
        };
        unmatched.push(Unmatched { name: entry.name.clone(), file: entry.file.clone(), reason: reason.into() });
    }
    (matched, unmatched)
}

/// An entry's path begins with the project's folder as it was typed, so the longest path that it ends with is meant.
/// If that folder was inside the project, it is the path that ends with the entry's.
fn find<'f>(entry: &Imported, files: &'f Files) -> Result<&'f Place, &'static str> {
    let path = slashed(&entry.file);
    let longest = files.iter().filter(|file| path_matches(&path, file.0)).max_by_key(|file| file.0.len());
    let mut found: Vec<_> = longest.into_iter().collect();
    if found.is_empty() {
        found.extend(files.iter().filter(|file| path_matches(file.0, path.trim_start_matches("../"))));
    }
    if found.is_empty() {
        return Err("the project has no such file");
    }
    let selector = Selector::new(&entry.name);
    let mut namesakes: Vec<_> = found.into_iter().flat_map(|file| file.1).filter(|it| selector.matches(it)).collect();
    let most = namesakes.iter().map(|place| shared_lines(entry, place)).max();
    namesakes.retain(|place| Some(shared_lines(entry, place)) == most);
    match namesakes[..] {
        [only] => Ok(only),
        [] => Err("its file defines no such function, so it is a macro or is gone"),
        _ => Err("several functions have its name, and its lines do not say which"),
    }
}
