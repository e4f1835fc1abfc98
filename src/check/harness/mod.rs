//! Writes test programs around C and C++ functions, one for each source file.

mod collection;
mod members;
mod plan;
pub(crate) mod report;
pub(crate) mod skeleton;
mod smoke;
pub(crate) mod tests_file;
mod write;

use std::collections::BTreeMap;
use std::path::Path;

use crate::base::error::{Error, Result};
use crate::base::model::{Place, Settings};
use crate::base::source::is_within;
use crate::base::{progress::Progress, selector::Selector};
use crate::check::generate::api::discover;
use crate::check::program::{Folder, Pattern};
use crate::index::{self, Analyser, Workspace, build::BuildOptions, query::makers::lifecycles};
use crate::lang::{Function, Languages};
use crate::summarize::survey;
use members::{Choice, Members};
use report::{HarnessOptions, HarnessReport, HarnessesReport, LeftOut};

pub(crate) fn harnesses(
    workspace: &Workspace,
    functions: &[Selector],
    paths: &[String],
    folder: &Path,
    options: &HarnessOptions,
    progress: &dyn Progress,
) -> Result<HarnessesReport> {
    let patterns = options.stubs.iter().map(|glob| Pattern::new(glob)).collect::<Result<Vec<_>>>()?;
    let paths = workspace.known_paths(paths)?;
    let (settings, forget_settings) = (options.settings.clone(), options.forget_settings);
    if forget_settings || settings != Settings::default() {
        workspace.build(&[], &BuildOptions { settings, forget_settings, ..BuildOptions::default() }, progress)?;
    }
    workspace.ensure_indexed(progress)?;
    let report = workspace.analyse(progress, |analyser| {
        let mut files: BTreeMap<String, Choice> = BTreeMap::new();
        for selector in functions {
            let (function, place) = find(workspace, analyser, selector)?;
            files.entry(place.file).or_default().named.push(function);
        }
        for file in analyser.run(|languages| files_within(languages, &paths))? {
            files.entry(file).or_default().is_whole = true;
        }
        if files.is_empty() {
            return Err(Error::Usage(format!("there is no C or C++ function to test in {}", paths.join(", "))));
        }
        let is_one_file = files.len() == 1 && paths.iter().all(|path| files.contains_key(path));
        let is_collection = !is_one_file || collection::exists(folder);
        if is_collection {
            collection::open(folder)?;
        }
        let mut report = HarnessesReport { folder: folder.into(), harnesses: Vec::new(), failures: Vec::new() };
        for (file, choice) in &files {
            let out = if is_collection { folder.join(collection::folder_name(file)) } else { folder.into() };
            match harness(workspace, analyser, file, choice, &out, options) {
                Ok(harness) => report.harnesses.push(harness),
                Err(error) if files.len() == 1 || matches!(error, Error::Cancelled) => return Err(error),
                Err(error) => report.failures.push(LeftOut { name: file.clone(), reason: error.to_string() }),
            }
        }
        Ok(report)
    })?;
    if report.failures.is_empty() {
        Pattern::require_matches(&patterns, report.harnesses.iter().flat_map(|harness| &harness.doubles))?;
    }
    Ok(report)
}

fn find(workspace: &Workspace, analyser: &Analyser, function: &Selector) -> Result<(Function, Place)> {
    match analyser.run(|languages| index::find(languages, function))? {
        // Among namesakes, the one that was built is meant.
        Err(ambiguous @ Error::AmbiguousFunction { .. }) => {
            let Ok(built) = workspace.find_built(function) else { return Err(ambiguous) };
            let position = Selector::new(format!("{}:{}", built.file, built.start_line));
            analyser.run(|languages| index::find(languages, &position))?
        }
        found => found,
    }
}

/// Those with functions of C or C++. A folder does not stand for the tests in it.
fn files_within(languages: &Languages, paths: &[String]) -> Vec<String> {
    let is_test = |file: &str| {
        languages.is_test(file) || Path::new(file).ancestors().any(|it| Folder::exists(&languages.tree.root.join(it)))
    };
    let is_chosen = |file: &&str| {
        paths.iter().any(|path| path == file || is_within(file, path) && !is_test(file))
            && languages.at(file).is_some_and(|front_end| front_end.native().is_some())
            && !index::functions_in(languages, file).is_empty()
    };
    let files = languages.indexed_files().into_iter().map(|file| languages.tree.path(file));
    files.filter(is_chosen).map(Into::into).collect()
}

fn harness(
    workspace: &Workspace,
    analyser: &Analyser,
    file: &str,
    choice: &Choice,
    out: &Path,
    options: &HarnessOptions,
) -> Result<HarnessReport> {
    let progress = analyser.progress;
    let mut members = analyser.run(|languages| Members::choose(languages, file, choice, out, options, progress))??;
    let standings = survey::refresh(&workspace.store)?.standings;
    let mut apis = discover::apis(analyser, &Vec::from_iter(members.list.iter().map(|it| it.place.clone())))?;
    let doubles = members.stubs.iter().map(|glob| Pattern::new(glob)).collect::<Result<Vec<_>>>()?;
    for api in &mut apis {
        // A double makes nothing.
        api.operations.retain(|it| it.is_target || !doubles.iter().any(|glob| glob.matches(&it.place.qualified_name)));
        api.add_statements();
    }
    for member in &mut members.list {
        member.plan = apis.iter().find_map(|api| plan::of(api, &member.place));
        let current = standings.get(&member.place.function_id).filter(|it| it.state.has_current_record());
        if let Some(record) = current.and_then(|it| it.record_id) {
            member.scenarios = workspace.store.content(record)?.scenarios;
        }
        member.lifecycles = lifecycles(analyser, &member.place)?;
    }
    analyser.run(|languages| write::harness(languages, members, out, progress))?
}
