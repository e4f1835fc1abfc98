//! Finds the functions that a hint may mean. Each clue that points to one adds to its score.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::functions::Functions;
use super::mentions::{self, Mentions};
use super::site::{LINE_BYTES, Site};
use crate::base::rows::{OpenHint, Symbol};
use crate::base::{error::Result, selector::last_name, source::shared_folders, words::words};
use crate::lang::Languages;
use crate::store::{Store, hints::Reference};

const MOST_CANDIDATES: usize = 100;
/// Of those that are merely used as values in the caller's class or file.
const MOST_BYSTANDERS: usize = 12;
/// A name that more variables of other files have says nothing of which is meant.
const MOST_TABLES: usize = 4;
/// How many assignments are followed back from the call.
const MOST_STEPS_BACK: usize = 2;

/// Why a function is a candidate, strongest first. `hint.jinja` puts it into words.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum Clue {
    Stored { table: String },
    Passed,
    Listed,
    Named,
    Prefix,
    Suffix,
    NamedNearby,
    InFunction,
    Sibling,
    InClass,
    InFile,
}

impl Clue {
    fn score(&self) -> u32 {
        match self {
            Self::Stored { .. } | Self::Passed | Self::Listed | Self::Named => 16,
            Self::Prefix | Self::Suffix => 12,
            Self::NamedNearby | Self::InFunction => 6,
            Self::Sibling | Self::InClass => 2,
            Self::InFile => 1,
        }
    }
}

pub(super) struct Ranking {
    /// Best first, each with its strongest clue.
    pub best: Vec<(Symbol, Clue)>,
    /// How many there were before the list was cut.
    pub total: usize,
}

/// A hint, and what is around it.
pub(super) struct Scene<'a> {
    pub hint: &'a OpenHint,
    pub owner: &'a Symbol,
    pub site: &'a Site,
    pub lines: &'a [String],
    pub symbols: &'a [Symbol],
}

impl Scene<'_> {
    /// The innermost that the call is in.
    fn class(&self) -> Option<&Symbol> {
        self.symbols.iter().rfind(|it| it.holds_methods() && spans(it, self.hint.line))
    }
}

/// By position in `Finder::functions`.
type Clues = BTreeMap<usize, Vec<Clue>>;

pub(super) struct Finder<'a, 's> {
    store: &'a Store,
    languages: &'a Languages<'s>,
    functions: Functions,
    references: RefCell<HashMap<String, Vec<Reference>>>,
}

impl<'a, 's> Finder<'a, 's> {
    pub fn new(store: &'a Store, languages: &'a Languages<'s>) -> Result<Self> {
        let functions = Functions::new(store.compiled_functions()?);
        Ok(Self { store, languages, functions, references: RefCell::default() })
    }

    pub fn find(&self, scene: &Scene) -> Result<Ranking> {
        let (Scene { hint, site, .. }, mut clues) = (scene, Clues::new());
        let (listed, subject) = (mentions::listed(&hint.note), mentions::subject(&hint.expression));
        for name in &listed {
            let meant =
                self.functions.named(last_name(name)).filter(|&at| self.functions[at].qualified_name.ends_with(name));
            note(&mut clues, meant, &Clue::Listed);
        }
        let params = self.store.head(scene.owner.id)?.map(|head| head.signature.params).unwrap_or_default();
        let params: Vec<_> = params.into_iter().filter_map(|param| param.name).collect();
        // Such a call names its function, and only the class or the overload is in doubt.
        if hint.kind == "dynamic_call" && !listed.is_empty() {
            if let Some(called) = subject {
                note(&mut clues, self.kin(scene, self.functions.named(called)), &Clue::Named);
                self.add_stored(scene, called, false, &mut clues)?;
            }
            return Ok(self.rank(scene, clues));
        }
        // What is looked up by a key may be a local table, whose name is on the lines that fill it.
        let mut tables: Vec<_> =
            subject.filter(|_| hint.kind == "string_key_dispatch").map(String::from).into_iter().collect();
        for (at, text) in [&hint.expression, &site.line].into_iter().chain(sources(scene)).enumerate() {
            let mut mentions = Mentions::of(text);
            let is_local = |name: &String| {
                let is_bound = params.contains(name)
                    || site.before.iter().chain([&site.line]).any(|line| mentions::binds(line, name));
                is_bound && !mentions::has_member(text, name)
            };
            mentions.names.retain(|name| !is_local(name));
            mentions.receivers.retain(|name| !is_local(name));
            self.add_namesakes(scene, &mentions, &if at == 0 { Clue::Named } else { Clue::NamedNearby }, &mut clues);
            tables.extend(mentions.names.into_iter().chain(mentions.receivers));
        }
        self.add_values_nearby(scene, &mut clues)?;
        if Mentions::of(&hint.expression).names.iter().any(|name| params.contains(name)) {
            self.add_arguments(scene, &mut clues)?;
        }
        tables.sort_unstable();
        tables.dedup();
        for table in &tables {
            self.add_stored(scene, table, Some(table.as_str()) == subject, &mut clues)?;
        }
        // With nothing better to go by, a computed name may be that of any method of the caller's class.
        let is_computed = matches!(&*hint.kind, "reflection" | "string_key_dispatch");
        if let Some(class) =
            scene.class().filter(|_| is_computed && clues.values().flatten().all(|it| *it > Clue::Suffix))
        {
            let siblings = self.among(scene, |it| it.kind == "method" && spans(class, it.start_line));
            note(&mut clues, siblings, &Clue::Sibling);
        }
        Ok(self.rank(scene, clues))
    }

    /// Whether the front end that reads the hint's file reads this one too.
    fn is_kin(&self, scene: &Scene, file: &str) -> bool {
        let family = |path| {
            let file = self.languages.tree.find(path)?;
            self.languages.all().position(|front_end| front_end.covers(file))
        };
        family(file) == family(&scene.hint.file)
    }

    fn kin(&self, scene: &Scene, functions: impl Iterator<Item = usize>) -> Vec<usize> {
        functions.filter(|&at| self.is_kin(scene, &self.functions[at].file)).collect()
    }

    fn add_namesakes(&self, scene: &Scene, mentions: &Mentions, clue: &Clue, clues: &mut Clues) {
        let spelt_out = mentions.quoted.iter().map(|name| (name, true));
        for (name, is_spelt_out) in mentions.names.iter().map(|name| (name, name.ends_with(':'))).chain(spelt_out) {
            let kin = self.kin(scene, self.functions.named(name));
            // A string or a selector is how one language names a function of another.
            if kin.is_empty() && is_spelt_out && *clue == Clue::Named {
                note(clues, self.functions.named(name), clue);
            }
            note(clues, kin, clue);
        }
        for prefix in &mentions.prefixes {
            note(clues, self.kin(scene, self.functions.with_prefix(prefix)), &Clue::Prefix);
        }
        for suffix in &mentions.suffixes {
            note(clues, self.kin(scene, self.functions.with_suffix(suffix)), &Clue::Suffix);
        }
    }

    /// Notes the functions that are used as values in a file, wherever `is_meant` holds.
    fn add_values(
        &self,
        file: &str,
        is_meant: impl Fn(&Reference) -> bool,
        clue: &Clue,
        clues: &mut Clues,
    ) -> Result<()> {
        let mut by_file = self.references.borrow_mut();
        if !by_file.contains_key(file) {
            by_file.insert(file.into(), self.store.references_in(file)?);
        }
        let meant = by_file[file].iter().filter(|reference| is_meant(reference));
        note(clues, meant.filter_map(|reference| self.functions.position(reference.function)), clue);
        Ok(())
    }

    fn add_values_nearby(&self, scene: &Scene, clues: &mut Clues) -> Result<()> {
        let Scene { hint, owner, .. } = scene;
        // A class is named in every annotation and type test, which is no sign that this call makes one.
        let is_plain = |it: &Reference| !it.is_constructor;
        if owner.kind != "module" {
            let is_meant =
                |it: &Reference| spans(owner, it.line) && (is_plain(it) || hint.kind == "string_key_dispatch");
            self.add_values(&hint.file, is_meant, &Clue::InFunction, clues)?;
        }
        if let Some(class) = scene.class() {
            self.add_values(&hint.file, |it| is_plain(it) && spans(class, it.line), &Clue::InClass, clues)?;
        }
        self.add_values(&hint.file, is_plain, &Clue::InFile, clues)
    }

    /// The functions on the lines that call the hint's owner.
    fn add_arguments(&self, scene: &Scene, clues: &mut Clues) -> Result<()> {
        // A link must not change a question, or each run would raise new ones.
        for call in self.store.calls_to(scene.owner.id)?.iter().filter(|call| !call.is_link()) {
            let is_argument = |it: &Reference| it.line == call.call_line && it.function != scene.owner.id;
            self.add_values(&call.caller.file, is_argument, &Clue::Passed, clues)?;
        }
        Ok(())
    }

    /// The functions that the variable `name` is defined with, and those on the lines of the hint's file that have that name.
    /// What is looked up may be local, or an object with methods.
    fn add_stored(&self, scene: &Scene, name: &str, is_looked_up: bool, clues: &mut Clues) -> Result<()> {
        let (mut tables, here) = (self.store.symbols_named(name)?, &scene.hint.file);
        let is_table =
            |it: &Symbol| matches!(&*it.kind, "variable" | "constant" | "field") || is_looked_up && it.holds_methods();
        tables.retain(|it| is_table(it) && self.is_kin(scene, &it.file));
        let is_here = tables.iter().any(|table| table.file == *here);
        if is_here || tables.len() > MOST_TABLES {
            tables.retain(|table| table.file == *here);
        }
        let clue = Clue::Stored { table: name.into() };
        tables.sort_by(|a, b| a.file.cmp(&b.file));
        for tables in tables.chunk_by(|a, b| a.file == b.file) {
            let (file, is_inside) = (&tables[0].file, |line| tables.iter().any(|table| spans(table, line)));
            self.add_values(file, |it| is_inside(it.line), &clue, clues)?;
            for table in tables {
                note(clues, self.functions.within(table).filter(|&at| self.functions[at].id != scene.owner.id), &clue);
            }
        }
        let uses_on = |line: u32| {
            let text = scene.lines.get((line as usize).wrapping_sub(1));
            let text = text.filter(|text| text.len() <= LINE_BYTES && text.contains(name));
            mentions::words(text.map_or("", String::as_str)).filter(|(word, _)| *word == name)
        };
        // The name of a field, such as `db`, is on too many lines to say anything.
        if is_looked_up || is_here && tables.iter().any(|table| table.kind != "field") {
            self.add_values(here, |it| uses_on(it.line).next().is_some(), &clue, clues)?;
            // As in `table.key = function () {}`, or a definition under `@table.register`.
            let is_entry = |it: &Symbol| uses_on(it.start_line).any(|(_, after)| after.starts_with(['.', '[']));
            note(clues, self.among(scene, is_entry), &clue);
        }
        Ok(())
    }

    /// The functions of the hint's file that are meant, but for its own.
    fn among(&self, scene: &Scene, is_meant: impl Fn(&Symbol) -> bool) -> Vec<usize> {
        let meant = scene.symbols.iter().filter(|it| it.is_function() && it.id != scene.owner.id && is_meant(it));
        meant.filter_map(|it| self.functions.position(it.id)).collect()
    }

    /// Among equals: the product before its tests, then a name that is like what is called, then the nearest.
    fn rank(&self, scene: &Scene, clues: Clues) -> Ranking {
        let (here, total) = (&scene.hint.file, clues.len());
        let called = words(mentions::subject(&scene.hint.expression).unwrap_or_default());
        let is_in_test = self.languages.is_test(here);
        let mut ranked: Vec<_> = clues.into_iter().map(|(at, clues)| (&self.functions[at], clues)).collect();
        ranked.sort_by_cached_key(|(function, clues)| {
            let score: u32 = clues.iter().map(Clue::score).sum();
            let is_product = is_in_test || !self.languages.is_test(&function.file);
            let likeness = words(&function.name).iter().filter(|word| word.len() > 1 && called.contains(word)).count();
            let nearness = (function.file == *here, shared_folders(&function.file, here));
            let merit = (score, is_product, likeness, nearness);
            (Reverse(merit), &function.qualified_name, &function.file, function.start_line)
        });
        let mut bystanders = HashSet::default();
        let strongest = ranked.into_iter().filter_map(|(function, clues)| Some((function, clues.into_iter().min()?)));
        let kept = strongest.filter(|(function, clue)| {
            *clue < Clue::InClass || bystanders.len() < MOST_BYSTANDERS && bystanders.insert(function.id)
        });
        Ranking { best: kept.take(MOST_CANDIDATES).map(|(function, clue)| (function.clone(), clue)).collect(), total }
    }
}

fn note(clues: &mut Clues, functions: impl IntoIterator<Item = usize>, clue: &Clue) {
    for function in functions {
        let known = clues.entry(function).or_default();
        if !known.contains(clue) {
            known.push(clue.clone());
        }
    }
}

fn spans(symbol: &Symbol, line: u32) -> bool {
    (symbol.start_line..=symbol.end_line).contains(&line)
}

/// The earlier lines that give the expression's names their values, and those that these take theirs from.
fn sources<'s>(scene: &Scene<'s>) -> Vec<&'s String> {
    let (mut found, mut texts) = (Vec::new(), vec![&scene.hint.expression]);
    for _ in 0..MOST_STEPS_BACK {
        let names: Vec<_> = texts.iter().flat_map(|text| Mentions::of(text).names).collect();
        let is_source = |line: &&String| !found.contains(line) && names.iter().any(|name| mentions::binds(line, name));
        texts = scene.site.before.iter().filter(is_source).collect();
        found.extend(&texts);
    }
    found
}
