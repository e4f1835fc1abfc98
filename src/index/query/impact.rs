//! `impact`: what a change reaches.
//!
//! The symbols that the diff touches come first. Each round adds what depends on the last round's: by the index's
//! calls and relations, and for a macro, which has neither, by its name in the files that can see it.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use serde::Serialize;

use crate::base::error::Result;
use crate::base::model::{Place, SymbolId};
use crate::base::progress::Progress;
use crate::base::rows::Symbol;
use crate::base::source::Tree;
use crate::base::source::diff::{self, Hunk};
use crate::index::Workspace;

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
    /// The files with a change that is in no symbol, such as to an include or a build script. It is not followed.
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

/// A macro's name, and the file that defines or defined it.
type Macro = (String, String);

/// A symbol, and the name of what it was reached through.
type Step = (SymbolId, String);

#[derive(Default)]
struct Seeds {
    changed: Vec<Symbol>,
    removed_macros: Vec<Macro>,
    /// The callers of functions that are gone.
    bereft: Vec<Step>,
    untraced_files: BTreeSet<String>,
}

impl Workspace {
    pub fn impact(&self, revision: &str, progress: &dyn Progress) -> Result<ImpactReport> {
        let files = diff::since(&self.root, revision)?;
        self.ensure_indexed(progress)?;
        let report = |analyser: &crate::index::Analyser| {
            let mut seeds = Seeds::default();
            files.iter().try_for_each(|(file, hunks)| self.sow(file, hunks, &mut seeds))?;
            let functions = self.spread(&analyser.snapshot.tree, &seeds)?;
            let focals: HashSet<_> = self.store.requests()?.iter().map(|request| request.id).collect();
            let places = || functions.iter().map(|reached| &reached.place);
            let tests = analyser.run(|languages| {
                let is_test = |place: &&Place| languages.is_test(&place.file);
                places().filter(is_test).cloned().collect()
            })?;
            Ok(ImpactReport {
                focals: places().filter(|place| focals.contains(&place.function_id)).cloned().collect(),
                untraced_files: seeds.untraced_files.into_iter().collect(),
                changed: seeds.changed,
                tests,
                functions,
            })
        };
        self.store.read(|| self.analyse(progress, report))
    }

    fn sow(&self, file: &str, hunks: &[Hunk], seeds: &mut Seeds) -> Result<()> {
        let (symbols, prototypes) = (self.store.symbols_in(file)?, self.store.prototypes_in(file)?);
        let mut changed = Vec::new();
        for hunk in hunks {
            let count = changed.len();
            changed.extend(touched(&symbols, hunk).cloned());
            for (_, declared) in prototypes.iter().filter(|(line, _)| hunk.touches(*line, *line)) {
                changed.extend(self.store.symbol(*declared)?);
            }
            let mut is_traced = changed.len() > count;
            for (name, is_macro) in hunk.removed.iter().filter_map(|line| defined_by(line)) {
                if is_macro {
                    seeds.removed_macros.push((name.into(), file.into()));
                } else {
                    seeds.bereft.extend(self.store.callers_of_missing(name)?.into_iter().map(|id| (id, name.into())));
                }
                is_traced = true;
            }
            seeds.untraced_files.extend((!is_traced).then(|| file.into()));
        }
        seeds.changed.extend(changed);
        seeds.changed.sort_by(|a, b| (&a.file, a.start_line, a.id).cmp(&(&b.file, b.start_line, b.id)));
        seeds.changed.dedup();
        Ok(())
    }

    fn spread(&self, tree: &Tree, seeds: &Seeds) -> Result<Vec<Reached>> {
        let mut seen: HashSet<_> = seeds.changed.iter().map(|symbol| symbol.id).collect();
        let mut level: Vec<_> = seeds.changed.iter().map(|symbol| (symbol.clone(), None)).collect();
        let (mut steps, mut macros, mut functions) = (seeds.bereft.clone(), seeds.removed_macros.clone(), Vec::new());
        for depth in 0.. {
            level.sort_by(|(a, _), (b, _)| (&a.file, a.start_line, a.id).cmp(&(&b.file, b.start_line, b.id)));
            for (symbol, via) in level.drain(..) {
                steps.extend(
                    self.store.dependents(symbol.id)?.into_iter().map(|id| (id, symbol.qualified_name.clone())),
                );
                if symbol.is_function() {
                    functions.push(Reached { place: Place::of(symbol), depth, via });
                } else if symbol.kind == "macro" {
                    macros.push((symbol.name, symbol.file));
                }
            }
            steps.extend(self.users_of_macros(tree, &std::mem::take(&mut macros))?);
            for (id, via) in steps.drain(..).filter(|step| seen.insert(step.0)) {
                level.extend(self.store.symbol(id)?.map(|symbol| (symbol, Some(via))));
            }
            if level.is_empty() {
                break;
            }
        }
        Ok(functions)
    }

    fn users_of_macros(&self, tree: &Tree, macros: &[Macro]) -> Result<Vec<Step>> {
        let homes: Vec<_> = macros.iter().map(|(_, file)| file.as_str()).collect();
        // Nothing resolves to a file that is gone, so any file may have included it.
        let is_gone = homes.iter().any(|home| tree.find(home).is_none());
        let files = if is_gone { self.store.manifest_files()? } else { self.store.with_importers(&homes)? };
        let names: HashSet<_> = macros.iter().map(|(name, _)| name.as_str()).collect();
        let mentions_in = |path: &String| {
            let text = tree.find(path).and_then(|file| tree.read(file).ok()).unwrap_or_default();
            let mention = |(number, line)| Some((number, *words(line).find_map(|word| names.get(word))?));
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

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The name that a removed line seems to have defined, and whether as a macro. The index no longer knows it.
fn defined_by(line: &str) -> Option<(&str, bool)> {
    match line.trim_start().strip_prefix('#') {
        Some(directive) => Some((words(directive.trim_start().strip_prefix("define")?).next()?, true)),
        None if line.starts_with(char::is_alphabetic) => Some((words(line.split_once('(')?.0).next_back()?, false)),
        None => None,
    }
}
