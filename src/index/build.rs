//! `build`: finds the closures of focal functions and stores them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::graph::CallGraph;
use crate::base::model::{Outcome, Place, Settings};
use crate::base::progress::Progress;
use crate::base::selector::Selector;
use crate::base::source::diff;
use crate::index::Workspace;
use crate::index::update::{Update, Updated};
use crate::index::{self, Analyser};
use crate::store::Request;

/// What bounds a closure, and how the source is read.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct BuildOptions {
    /// How many calls to follow from a focal.
    pub depth: Option<u32>,
    /// Globs of the names or files of functions to leave out.
    pub stop_at: Vec<String>,
    /// The database remembers each of these that is set.
    pub settings: Settings,
    /// Forget the settings that it remembers first.
    pub forget_settings: bool,
}

/// What a build found, in the closures of the focals that it was given.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct BuildReport {
    /// The focal functions.
    pub focals: Vec<Place>,
    /// They and all that they reach, by file and line.
    pub functions: Vec<Place>,
    /// How many pairs of those are caller and callee.
    pub call_edges: usize,
    /// The number of functions in each cycle, largest first.
    pub cycle_sizes: Vec<usize>,
    /// What is called and not followed: outside functions, and those that were cut or not resolved.
    pub boundary: Vec<Boundary>,
    /// Whether the project has a file that compiler flags apply to.
    pub uses_flags: bool,
    /// The file that compiler flags came from, if they were not inferred.
    pub flags_file: Option<String>,
    /// The macros that were taken to be defined, to get past an `#error`.
    pub assumed_macros: Vec<String>,
    /// The limits that the closure's files met.
    pub problems: Vec<String>,
}

/// A callee that a closure ends at.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Boundary {
    /// Why it is not followed.
    pub outcome: Outcome,
    /// Its name, or the expression that is called.
    pub name: String,
    /// The file that defines it, if the project has it.
    pub file: Option<String>,
}

impl BuildOptions {
    fn request(&self, place: Place, is_named: bool) -> Request {
        let (depth, stop_at) = (self.depth, self.stop_at.clone());
        Request {
            id: place.function_id,
            qualified_name: place.qualified_name,
            file: place.file,
            is_named,
            depth,
            stop_at,
        }
    }
}

impl Workspace {
    pub fn build(&self, focals: &[Selector], options: &BuildOptions, progress: &dyn Progress) -> Result<BuildReport> {
        let find = |analyser: &Analyser| {
            let found = |selector| analyser.run(|languages| index::find(languages, selector))?;
            focals.iter().map(|selector| Ok(options.request(found(selector)?.1, true))).collect()
        };
        let question = crate::base::hash((format!("{focals:?}"), options.depth, &options.stop_at));
        self.build_found(&find, Some(question), options, progress)
    }

    /// Files and folders of the project, as its tree spells them.
    pub fn known_paths(&self, paths: &[String]) -> Result<Vec<String>> {
        let within: Vec<_> = paths.iter().map(|path| self.relative(path)).collect();
        let is_unknown =
            |path: &&String| !self.root.join(path).exists() || Path::new(path).has_root() || path.starts_with("../");
        if let Some(path) = within.iter().find(is_unknown) {
            return Err(Error::UnknownPath { path: path.clone() });
        }
        Ok(within)
    }

    pub fn build_in(&self, paths: &[String], options: &BuildOptions, progress: &dyn Progress) -> Result<BuildReport> {
        let within = self.known_paths(paths)?;
        self.build_each(
            &|file| within.iter().any(|path| crate::base::source::is_within(file, path)),
            &|_| true,
            options,
            progress,
        )
    }

    pub fn build_changed(
        &self,
        revision: &str,
        options: &BuildOptions,
        progress: &dyn Progress,
    ) -> Result<BuildReport> {
        let files = diff::since(&self.root, revision)?;
        let gone: Vec<_> = files.keys().filter(|file| !self.root.join(file).exists()).map(String::as_str).collect();
        if let [first, others @ ..] = &gone[..] {
            let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
            progress.warn(&format!(
                "removed or moved: {first}{more}; `focal impact` lists the functions that this reaches"
            ));
        }
        let is_touched = |place: &Place| {
            files.get(&place.file).into_iter().flatten().any(|hunk| hunk.touches(place.start_line, place.end_line))
        };
        self.build_each(&|file| files.contains_key(file), &is_touched, options, progress)
    }

    fn build_found(
        &self,
        find: &dyn Fn(&Analyser) -> Result<Vec<Request>>,
        question: Option<u64>,
        options: &BuildOptions,
        progress: &dyn Progress,
    ) -> Result<BuildReport> {
        let update = Update {
            settings: options.settings.clone(),
            forget_settings: options.forget_settings,
            focals: Some(find),
            question,
            ..Update::default()
        };
        self.update(update, progress).map(report)
    }

    /// Builds every function that `is_wanted` accepts, in the files that `is_searched` accepts.
    pub fn build_each(
        &self,
        is_searched: &(dyn Fn(&str) -> bool + Sync),
        is_wanted: &(dyn Fn(&Place) -> bool + Sync),
        options: &BuildOptions,
        progress: &dyn Progress,
    ) -> Result<BuildReport> {
        let find = |analyser: &Analyser| {
            analyser.run(|languages| {
                let files =
                    languages.indexed_files().into_par_iter().filter(|&file| is_searched(languages.tree.path(file)));
                let functions = files.flat_map_iter(|file| {
                    languages.covering(file).map(|front_end| front_end.functions_in(file)).unwrap_or_default()
                });
                functions
                    .map(|function| languages.place(function))
                    .filter(is_wanted)
                    .map(|place| options.request(place, false))
                    .collect()
            })
        };
        self.build_found(&find, None, options, progress)
    }

    /// Brings the built closures up to date with the source, builds those of `focals` that are not built yet,
    /// and gives the function that each selector names.
    pub fn ensure_built(&self, focals: &[Selector], progress: &dyn Progress) -> Result<Vec<Place>> {
        self.refresh(progress)?;
        let place = |(selector, found): (&Selector, Result<Place>)| match found {
            Err(Error::NotBuilt { .. }) => {
                Ok(self.build(std::slice::from_ref(selector), &BuildOptions::default(), progress)?.focals.remove(0))
            }
            found => found,
        };
        focals.iter().zip(self.find_each_built(focals)).map(place).collect()
    }

    /// Lends `read` a function, which is built if need be. It stays built unless that would take another focal's
    /// closure past its bounds, and so make records stale.
    pub fn with_built<T>(
        &self,
        function: &Selector,
        progress: &dyn Progress,
        read: impl FnOnce(Place) -> Result<T>,
    ) -> Result<T> {
        let build = || self.ensure_built(std::slice::from_ref(function), progress).map(|mut built| built.remove(0));
        self.refresh(progress)?;
        if self.store.cut_call_count()? == 0 || self.find_built(function).is_ok() {
            return read(build()?);
        }
        self.store.write_if(|| {
            let cut_before = self.store.cut_call_count()?;
            let value = read(build()?)?;
            Ok((value, self.store.cut_call_count()? == cut_before))
        })
    }

    /// Builds every function of the project.
    pub fn ensure_all_built(&self, progress: &dyn Progress) -> Result<()> {
        self.build_each(&|_| true, &|_| true, &BuildOptions::default(), progress).map(drop)
    }
}

fn report(Updated { focals, members, broken_manifests, uses_flags, flags_file }: Updated) -> BuildReport {
    let edges = members.iter().flat_map(|(&id, member)| member.followed().map(move |callee| (id, callee)));
    let graph = CallGraph::new(members.keys().copied(), edges);
    let closure = graph.closure(focals.iter().map(|focal| focal.id).filter(|id| members.contains_key(id)));
    let reached = || closure.iter().map(|id| &members[id]);
    let mut functions: Vec<_> = reached().map(|member| member.place.clone()).collect();
    functions.sort_by(|a, b| (&a.file, a.start_line, a.function_id).cmp(&(&b.file, b.start_line, b.function_id)));
    let mut cycles = BTreeMap::<_, usize>::new();
    reached().filter_map(|member| member.cycle).for_each(|cycle| *cycles.entry(cycle).or_default() += 1);
    let mut cycle_sizes: Vec<_> = cycles.into_values().collect();
    cycle_sizes.sort_unstable_by(|a, b| b.cmp(a));
    let ends = reached()
        .flat_map(|member| &member.calls)
        .filter(|call| !matches!(call.outcome, Outcome::Followed | Outcome::NotCalled));
    let boundary = ends.map(|call| Boundary {
        outcome: call.outcome,
        name: call.callee_name.clone(),
        file: call.callee_at.clone().map(|at| at.0),
    });
    let problems = reached()
        .flat_map(|member| member.notes.problems.iter().map(|problem| format!("{}: {problem}", member.place.file)));
    BuildReport {
        focals: focals.iter().filter_map(|focal| Some(members.get(&focal.id)?.place.clone())).collect(),
        call_edges: closure.iter().map(|&id| graph.callees(id).count()).sum(),
        boundary: distinct(boundary),
        assumed_macros: distinct(reached().flat_map(|member| member.notes.assumed.iter().cloned())),
        problems: distinct(problems.chain(broken_manifests.iter().map(|(path, reason)| format!("{path}: {reason}")))),
        functions,
        cycle_sizes,
        uses_flags,
        flags_file,
    }
}

fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<BTreeSet<_>>().into_iter().collect()
}
