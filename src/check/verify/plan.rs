//! What is compiled into each function, and what has had to be taken out again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use foldhash::HashMap;

use super::{judge::Inputs, log::Slot, report::VerifyOptions};
use crate::base::error::{Error, Result};
use crate::base::model::{FactKind, Origin, Place};
use crate::base::{record::Condition, source::Tree, words::identifiers};
use crate::compile::diagnostics::{self, Diagnostic};
use crate::index::{self, Analyser};
use crate::lang::probe::{Check, FIRST_POINT, FIRST_SLOT_LINE, Instrumented, Probe};
use crate::store::Store;

/// No function has so many places to change, and each mutant that is asked for takes a slot.
const MAX_MUTANTS: u32 = 1000;

pub(crate) struct Target {
    pub place: Place,
    pub fingerprint: String,
    /// A hash of all the code that it reaches.
    pub version: String,
    /// Whether some of its conditions are those of a record that is no longer current.
    pub has_stale_record: bool,
    pub conditions: Vec<(FactKind, Condition)>,
    /// Its own slot, which those of its checks and then of its mutants follow.
    pub slot: u32,
    /// One for each distinct expression.
    pub checks: Vec<Check>,
    /// Those that name something which `version` does not cover.
    pub unwatched: BTreeSet<String>,
    /// Empty if it cannot be instrumented.
    pub code: Instrumented,
    /// If coverage is wanted, the slot by which all of its points are dropped.
    pub coverage_slot: Option<u32>,
    /// The slot of the first of `code.points`, which those of the others follow.
    pub first_point: u32,
    /// The most that are made.
    mutants: u32,
}

impl Target {
    pub fn check_slots(&self) -> impl Iterator<Item = (u32, &Check)> {
        (self.slot + 1..).zip(&self.checks)
    }

    pub fn mutant_slots(&self) -> std::ops::Range<u32> {
        let first = self.slot + 1 + self.checks.len() as u32;
        first..first + self.code.mutants.len() as u32
    }

    fn contains(&self, (path, line): &(&str, u32)) -> bool {
        let path = crate::base::source::normalize(path);
        let (own, path) = (Path::new(&self.place.file), Path::new(path.trim_start_matches("../")));
        (own.ends_with(path) || path.ends_with(own)) && (self.place.start_line..=self.place.end_line).contains(line)
    }
}

pub(crate) struct Plan {
    pub targets: Vec<Target>,
    pub slots: u32,
    /// The slots that are left out, each with the reason.
    pub dropped: HashMap<u32, String>,
    /// A hash of all the project's source.
    pub source_hash: String,
    /// The files that the targets are in, by path.
    files: BTreeMap<String, File>,
}

struct File {
    /// As it was analysed.
    text: String,
    /// Reached by each program that the file is a part of.
    slot: u32,
}

/// With generated inputs every precondition is a gate.
fn checks_of(conditions: &[(FactKind, Condition)], inputs: Inputs) -> Vec<Check> {
    let mut checks: Vec<Check> = Vec::new();
    for (kind, condition) in conditions {
        let Some(expr) = &condition.expr else { continue };
        let is_stated = matches!(condition.origin, Origin::Assert | Origin::Annotation);
        let is_gate = *kind == FactKind::Precondition && (is_stated || inputs == Inputs::Generated);
        match checks.iter_mut().find(|known| known.kind == *kind && known.expr == *expr) {
            Some(known) => known.is_gate |= is_gate,
            None => checks.push(Check { kind: *kind, expr: expr.clone(), is_gate }),
        }
    }
    checks
}

impl Plan {
    /// `helpers` are other functions that generated inputs call, with their preconditions. They follow the chosen ones.
    pub fn new(
        store: &Store,
        analyser: &Analyser,
        places: Vec<Place>,
        helpers: Option<Vec<(Place, Vec<Condition>)>>,
        options: &VerifyOptions,
    ) -> Result<Self> {
        let inputs = if helpers.is_some() { Inputs::Generated } else { Inputs::Tests };
        let (targets, dropped, files) = Default::default();
        let mut plan = Self { targets, slots: 0, dropped, source_hash: store.source_hash()?, files };
        let mutants = options.mutants.min(MAX_MUTANTS);
        for place in places {
            let (id, mut conditions) = (place.function_id, Vec::new());
            for kind in [FactKind::Precondition, FactKind::Postcondition] {
                conditions.extend(store.last_conditions(id, kind)?.into_iter().map(|it| (kind, it)));
            }
            let checks = checks_of(&conditions, inputs);
            let slot = plan.take_slots(1 + checks.len() as u32 + mutants);
            let coverage_slot =
                (options.coverage || mutants > 0 || inputs == Inputs::Generated).then(|| plan.take_slots(1));
            let exprs = checks.iter().map(|it| it.expr.as_str());
            plan.targets.push(Target {
                unwatched: super::watch::unwatched(store, &analyser.snapshot.tree, &place, exprs)?,
                place,
                fingerprint: store.fingerprint(id)?,
                version: store.version(id)?,
                has_stale_record: store.stale_record(id)?.is_some(),
                conditions,
                slot,
                checks,
                code: Instrumented::default(),
                coverage_slot,
                first_point: 0,
                mutants,
            });
        }
        for (place, preconditions) in helpers.unwrap_or_default() {
            let conditions: Vec<_> = preconditions.into_iter().map(|it| (FactKind::Precondition, it)).collect();
            let checks = checks_of(&conditions, inputs);
            let slot = plan.take_slots(1 + checks.len() as u32);
            let (fingerprint, version, has_stale_record, code, coverage_slot, first_point, mutants) =
                Default::default();
            plan.targets.push(Target {
                place,
                unwatched: BTreeSet::new(),
                fingerprint,
                version,
                has_stale_record,
                conditions,
                slot,
                checks,
                code,
                coverage_slot,
                first_point,
                mutants,
            });
        }
        let languages = analyser.languages()?;
        let is_served = |target: &Target| languages.at(&target.place.file).is_none_or(|it| it.native().is_some());
        if options.changed.is_none()
            && !plan.targets.iter().any(is_served)
            && let Some(first) = plan.targets.first()
        {
            return Err(Error::NotNative { function: first.place.clone().into() });
        }
        plan.instrument(analyser, options.seed)?;
        Ok(plan)
    }

    /// Gives the first.
    fn take_slots(&mut self, count: u32) -> u32 {
        self.slots += count;
        self.slots - count
    }

    /// Asks the front ends for the text to insert, and drops what they cannot write.
    fn instrument(&mut self, analyser: &Analyser, seed: u64) -> Result<()> {
        let by_id: HashMap<_, _> = self.targets.iter().map(|it| (it.place.function_id, it)).collect();
        let places: Vec<_> = self.targets.iter().map(|target| &target.place).collect();
        let probe = |&function: &crate::lang::Function| {
            let Target { slot, checks, coverage_slot, mutants, .. } = by_id[&function.id];
            Probe { function, slot: *slot, checks: checks.clone(), mutants: *mutants, seed, coverage: *coverage_slot }
        };
        let mut done = analyser.run(|languages| {
            index::examine(languages, &places, |front_end, unit| {
                front_end.instrument(&unit.iter().map(probe).collect::<Vec<_>>())
            })
        })?;
        for mut target in std::mem::take(&mut self.targets) {
            let code =
                done.remove(&target.place.function_id).unwrap_or_else(|| Err("it is no longer in its file".into()));
            if let Err(reason) = code.and_then(|code| self.add_code(&mut target, code, &analyser.snapshot.tree)) {
                self.dropped.insert(target.slot, reason);
            }
            self.targets.push(target);
        }
        Ok(())
    }

    fn add_code(&mut self, target: &mut Target, mut code: Instrumented, tree: &Tree) -> Result<(), String> {
        if !self.files.contains_key(&target.place.file) {
            let text = tree.read(tree.find(&target.place.file).ok_or("its file is gone")?)?;
            let slot = self.take_slots(1);
            self.files.insert(target.place.file.clone(), File { text, slot });
        }
        target.first_point = self.take_slots(code.points.len() as u32);
        for insertion in code.insertions.iter_mut().filter(|it| Some(it.slot) == target.coverage_slot) {
            insertion.text = insertion.text.replace(FIRST_POINT, &target.first_point.to_string());
        }
        for (slot, check) in (target.slot + 1..).zip(&code.checks) {
            if let Err(reason) = check {
                self.dropped.insert(slot, reason.clone());
            }
        }
        target.code = code;
        Ok(())
    }

    pub fn is_any_called(&self, log: &[Slot]) -> bool {
        self.instrumented().any(|target| log[target.slot as usize].begun > 0)
    }

    /// Whether a program ran that was built from the instrumented file of `target`.
    pub fn is_loaded(&self, target: &Target, log: &[Slot]) -> bool {
        let file = self.files.get(&target.place.file).map(|file| file.slot);
        file.into_iter().chain([target.slot]).any(|slot| log[slot as usize].begun > 0)
    }

    /// A line of an instrumented file, as it was analysed.
    pub fn line(&self, path: &str, line: u32) -> &str {
        self.files.get(path).and_then(|file| file.text.lines().nth(line.saturating_sub(1) as usize)).unwrap_or_default()
    }

    /// Those whose slots have not been dropped.
    pub fn live<T>(&self, slots: impl Iterator<Item = (u32, T)>) -> impl Iterator<Item = (u32, T)> {
        slots.filter(|(slot, _)| !self.dropped.contains_key(slot))
    }

    pub fn instrumented(&self) -> impl Iterator<Item = &Target> {
        self.targets.iter().filter(|it| !it.code.insertions.is_empty() && !self.dropped.contains_key(&it.slot))
    }

    /// The path and the text of each file that has, or had, something inserted.
    pub fn files(&self, preamble: &str) -> impl Iterator<Item = (&str, String)> {
        self.files.iter().map(move |(path, File { text: original, slot })| {
            let own = self.instrumented().filter(|target| target.place.file == *path);
            let mut insertions: Vec<_> = own.flat_map(|target| &target.code.insertions).collect();
            insertions.retain(|it| !self.dropped.contains_key(&it.slot));
            insertions.sort_by_key(|insertion| insertion.offset);
            let (mut text, mut from) = (String::new(), 0);
            if !insertions.is_empty() {
                text = format!("{preamble}{}", crate::lang::load_mark(*slot));
            }
            for insertion in insertions {
                text += original.get(from..insertion.offset as usize).unwrap_or_default();
                text += &insertion.text;
                from = insertion.offset as usize;
            }
            (path.as_str(), text + original.get(from..).unwrap_or_default())
        })
    }

    pub fn originals(&self) -> impl Iterator<Item = (&str, String)> {
        self.files.iter().map(|(path, file)| (path.as_str(), file.text.clone()))
    }

    /// Whether a slot runs when no mutant does.
    pub fn is_on(&self) -> impl Fn(u32) -> bool + use<> {
        let slots = self.instrumented().flat_map(|target| target.slot..target.mutant_slots().start);
        let on: foldhash::HashSet<_> = slots.filter(|slot| !self.dropped.contains_key(slot)).collect();
        move |slot| on.contains(&slot)
    }

    /// The slots that must be on for preconditions to turn calls back.
    pub fn gates(&self) -> foldhash::HashSet<u32> {
        let gates = |target| self.live(Target::check_slots(target)).filter(|it| it.1.is_gate).map(|it| it.0);
        self.instrumented().flat_map(|target| gates(target).chain([target.slot])).collect()
    }

    /// Takes out what the errors in a build's output are due to, and says whether that was anything.
    pub fn drop_uncompilable(&mut self, output: &str) -> bool {
        let errors = diagnostics::errors(output);
        let name = |symbol| identifiers(str::split(symbol, '(').next()?).next_back();
        let undefined: Vec<_> = diagnostics::undefined_symbols(output).filter_map(name).collect();
        let blamed = self.instrumented().flat_map(|target| self.blame(target, &errors, &undefined));
        self.drop_all(blamed.map(|(slot, message)| (slot, format!("it does not compile: {message}"))).collect())
    }

    /// One bad check can set off errors in the rest of its function, so checks go first, then mutants and points, then it all.
    fn blame(&self, target: &Target, errors: &[Diagnostic], undefined: &[&str]) -> Vec<(u32, String)> {
        let error_in =
            |slot| errors.iter().find(|error| error.places.iter().any(|place| place.1 == FIRST_SLOT_LINE + slot));
        if let Some(error) = error_in(target.slot) {
            return vec![(target.slot, error.message.into())];
        }
        let mut checks = Vec::new();
        for (slot, check) in self.live(target.check_slots()) {
            if let Some(error) = error_in(slot) {
                checks.push((slot, error.message.into()));
            } else if let Some(name) = identifiers(&check.expr).find(|it| undefined.contains(it)) {
                checks.push((slot, format!("the program does not link `{name}`")));
            }
        }
        let in_body = errors.iter().find(|error| error.places.iter().any(|place| target.contains(place)));
        let (Some(error), true) = (in_body, checks.is_empty()) else { return checks };

        let places = errors.iter().flat_map(|error| &error.places);
        let lines: Vec<_> = places.filter(|place| target.contains(place)).map(|place| place.1).collect();
        let mut mutants: Vec<_> = self.live(target.mutant_slots().zip(&target.code.mutants)).collect();
        let coverage = target.coverage_slot.filter(|slot| !self.dropped.contains_key(slot));
        if mutants.iter().any(|(_, mutant)| lines.contains(&mutant.line)) {
            mutants.retain(|(_, mutant)| lines.contains(&mutant.line));
        } else if coverage.is_some() || mutants.is_empty() {
            return vec![(coverage.unwrap_or(target.slot), error.message.into())];
        }
        mutants.into_iter().map(|(slot, _)| (slot, error.message.into())).collect()
    }

    /// Takes out the checks that a process died in.
    pub fn drop_fatal(&mut self, log: &[Slot]) -> bool {
        let slots = self.instrumented().flat_map(Target::check_slots).map(|(slot, _)| slot);
        let fatal = slots.filter(|&slot| log[slot as usize].was_cut_short);
        let why = "checking it stopped the program, as a wild pointer would";
        self.drop_all(fatal.map(|slot| (slot, why.into())).collect())
    }

    fn drop_all(&mut self, reasons: Vec<(u32, String)>) -> bool {
        let count = self.dropped.len();
        self.dropped.extend(reasons);
        self.dropped.len() > count
    }
}
