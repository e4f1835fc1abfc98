//! `impact`: what a change reaches.
//!
//! The symbols that the diff touches come first. Each round adds what depends on the last round's: by the index's
//! calls and relations, and for a macro or a removed symbol, which have neither, by its name in the files that can see it.

mod removed;

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use serde::Serialize;

use crate::base::error::Result;
use crate::base::model::{Place, SymbolId};
use crate::base::progress::Progress;
use crate::base::rows::Symbol;
use crate::base::selector::last_name;
use crate::base::source::diff::{self, Hunk};
use crate::base::source::{Tree, folder_of};
use crate::base::words::identifiers;
use crate::index::{Analyser, Workspace};
use crate::lang;

/// What the difference between a revision and the files as they are reaches.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ImpactReport {
    /// The symbols whose text has changed, by file and line.
    pub changed: Vec<Symbol>,
    /// The changed functions and all that depend on a change, nearest first.
    pub functions: Vec<Reached>,
    /// The built focals among them.
    pub focals: Vec<Place>,
    /// Those among them that are in test files.
    pub tests: Vec<Place>,
    /// The files with a change that is in no symbol, such as to an include or a build script, and those
    /// that are gone. Such a change is not followed.
    pub untraced_files: Vec<String>,
}

/// A function that a change reaches.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Reached {
    /// Which one.
    #[serde(flatten)]
    pub place: Place,
    /// How many steps it is from a change: 0 if it has changed itself.
    pub depth: u32,
    /// The name of what it calls or uses that is one step nearer.
    pub via: Option<String>,
}

/// What is followed by its name alone.
#[derive(Clone)]
struct Name {
    name: String,
    /// The file that defines or defined it.
    home: String,
    seen_by: SeenBy,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum SeenBy {
    Importers,
    /// And its importers.
    Folder,
    All,
}

/// A symbol, and the name of what it was reached through.
type Step = (SymbolId, String);

/// What a diff touches itself.
#[derive(Default)]
struct DirectChanges {
    symbols: Vec<Symbol>,
    /// The macros, types and values that are gone.
    removed_names: Vec<Name>,
    removed_functions: HashSet<String>,
    untraced_files: BTreeSet<String>,
}

fn position(symbol: &Symbol) -> impl Ord {
    (&symbol.file, symbol.start_line, symbol.id)
}

impl Workspace {
    pub fn impact(&self, revision: &str, progress: &dyn Progress) -> Result<ImpactReport> {
        let files = diff::since(&self.root, revision)?;
        self.ensure_indexed(progress)?;
        let report = |analyser: &Analyser| {
            let (mut changes, removed) = (DirectChanges::default(), removed::symbols(analyser, &files)?);
            for (file, hunks) in &files {
                self.add_changes(file, hunks, removed.get(file).map_or(&[], Vec::as_slice), &mut changes)?;
            }
            changes.symbols.sort_by(|a, b| position(a).cmp(&position(b)));
            changes.symbols.dedup();
            self.impact_of(changes, analyser)
        };
        self.store.read(|| self.analyse(progress, report))
    }

    fn impact_of(&self, changes: DirectChanges, analyser: &Analyser) -> Result<ImpactReport> {
        let functions = self.functions_reached(&analyser.snapshot.tree, &changes)?;
        let focals: HashSet<_> = self.store.requests()?.iter().map(|request| request.id).collect();
        let places = || functions.iter().map(|reached| &reached.place);
        Ok(ImpactReport {
            changed: changes.symbols,
            focals: places().filter(|place| focals.contains(&place.function_id)).cloned().collect(),
            tests: analyser.run(|languages| places().filter(|it| languages.is_test(&it.file)).cloned().collect())?,
            untraced_files: changes.untraced_files.into_iter().collect(),
            functions,
        })
    }

    fn add_changes(
        &self,
        file: &str,
        hunks: &[Hunk],
        removed: &[lang::Symbol],
        changes: &mut DirectChanges,
    ) -> Result<()> {
        let (symbols, prototypes) = (self.store.symbols_in(file)?, self.store.prototypes_in(file)?);
        for symbol in removed {
            let seen_by = match (symbol.kind, symbol.visibility) {
                ("function" | "method", _) => {
                    changes.removed_functions.insert(symbol.name.clone());
                    continue;
                }
                ("macro", _) => SeenBy::Importers,
                (_, Some("internal" | "private")) => SeenBy::Folder,
                _ => SeenBy::All,
            };
            changes.removed_names.push(Name { name: symbol.name.clone(), home: file.into(), seen_by });
        }
        // What imported a file that is gone cannot be told from what is there now.
        if !self.root.join(file).exists() {
            changes.untraced_files.insert(file.into());
        }
        for hunk in hunks {
            let count = changes.symbols.len();
            changes.symbols.extend(touched(&symbols, hunk).cloned());
            for (_, declared) in prototypes.iter().filter(|(line, _)| hunk.touches(*line, *line)) {
                changes.symbols.extend(self.store.symbol(*declared)?);
            }
            let mut words = hunk.removed.iter().flat_map(|line| identifiers(line));
            if changes.symbols.len() == count && !words.any(|word| removed.iter().any(|symbol| symbol.name == word)) {
                changes.untraced_files.insert(file.into());
            }
        }
        Ok(())
    }

    /// Searches breadth first.
    fn functions_reached(&self, tree: &Tree, changes: &DirectChanges) -> Result<Vec<Reached>> {
        let mut seen: HashSet<_> = changes.symbols.iter().map(|symbol| symbol.id).collect();
        let mut level: Vec<_> = changes.symbols.iter().map(|symbol| (symbol.clone(), None)).collect();
        let mut steps = self.callers_of_removed(&changes.removed_functions)?;
        let mut names = changes.removed_names.clone();
        let mut functions = Vec::new();
        for depth in 0.. {
            level.sort_by(|a, b| position(&a.0).cmp(&position(&b.0)));
            for (symbol, via) in level.drain(..) {
                for dependent in self.store.dependents(symbol.id)? {
                    steps.push((dependent, symbol.qualified_name.clone()));
                }
                if symbol.is_function() {
                    functions.push(Reached { place: Place::of(symbol), depth, via });
                } else if symbol.kind == "macro" {
                    names.push(Name { name: symbol.name, home: symbol.file, seen_by: SeenBy::Importers });
                }
            }
            steps.extend(self.users_of(tree, &std::mem::take(&mut names))?);
            for (id, via) in steps.drain(..) {
                if seen.insert(id)
                    && let Some(symbol) = self.store.symbol(id)?
                {
                    level.push((symbol, Some(via)));
                }
            }
            if level.is_empty() {
                break;
            }
        }
        Ok(functions)
    }

    /// The calls that have no callee now, also where they name it with its module or object.
    fn callers_of_removed(&self, functions: &HashSet<String>) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        if functions.is_empty() {
            return Ok(steps);
        }
        for called in self.store.missing_callees()?.iter().filter(|called| functions.contains(last_name(called))) {
            steps.extend(self.store.callers_of_missing(called)?.into_iter().map(|id| (id, last_name(called).into())));
        }
        Ok(steps)
    }

    fn files_seeing(&self, tree: &Tree, names: &[Name]) -> Result<Vec<String>> {
        // Nothing resolves to a file that is gone, so any file may have included it.
        if names.iter().any(|it| it.seen_by == SeenBy::All || tree.find(&it.home).is_none()) {
            return self.store.manifest_files();
        }
        let mut files = self.store.with_importers(&names.iter().map(|it| it.home.as_str()).collect::<Vec<_>>())?;
        let folders: HashSet<_> =
            names.iter().filter(|it| it.seen_by == SeenBy::Folder).map(|it| folder_of(&it.home)).collect();
        if !folders.is_empty() {
            files.extend(self.store.manifest_files()?.into_iter().filter(|file| folders.contains(folder_of(file))));
        }
        Ok(files)
    }

    fn users_of(&self, tree: &Tree, names: &[Name]) -> Result<Vec<Step>> {
        let files = self.files_seeing(tree, names)?;
        let names: HashSet<_> = names.iter().map(|it| it.name.as_str()).collect();
        let mentions_in = |path: &String| {
            let text = tree.quotable(path);
            let mention = |(number, line)| Some((number, *identifiers(line).find_map(|word| names.get(word))?));
            (1..).zip(text.lines()).filter_map(mention).collect::<Vec<(u32, &str)>>()
        };
        let mentions: Vec<_> = files.par_iter().map(mentions_in).collect();
        let mut users = Vec::new();
        for (file, mentions) in files.iter().zip(mentions).filter(|found| !found.1.is_empty()) {
            let (symbols, mut first_use) = (self.store.symbols_in(file)?, HashMap::default());
            for (line, name) in mentions {
                for user in touched(&symbols, &Hunk { first: line, last: line, removed: Vec::new() }) {
                    first_use.entry(user.id).or_insert(name);
                }
            }
            users.extend(first_use.into_iter().map(|(id, name)| (id, name.into())));
        }
        Ok(users)
    }
}

/// An edit within a method leaves its class as it was, and no edit changes a namespace.
fn touched<'s>(symbols: &'s [Symbol], hunk: &Hunk) -> impl Iterator<Item = &'s Symbol> {
    let holds = |it: &Symbol| it.start_line <= hunk.first && hunk.last <= it.end_line;
    let overlapping = symbols
        .iter()
        .filter(|it| !matches!(&*it.kind, "namespace" | "module") && hunk.touches(it.start_line, it.end_line));
    let function = overlapping.clone().find(|it| it.is_function() && holds(it));
    overlapping.filter(move |it| {
        it.is_function()
            || function.is_none_or(|inner| inner.start_line <= it.start_line && it.end_line <= inner.end_line)
    })
}
