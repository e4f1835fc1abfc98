//! What is compiled into each function, and what has had to be taken out again.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::Path;

use foldhash::HashMap;

use super::{log::Slot, report::VerifyOptions};
use crate::base::error::{Error, Result};
use crate::base::model::{FactKind, Origin, Place};
use crate::base::{record::Condition, words::identifiers};
use crate::compile::diagnostics::{self, Diagnostic};
use crate::index::{self, Analyser};
use crate::lang::probe::{Check, FIRST_SLOT_LINE, Instrumented, Probe};
use crate::store::Store;

/// No function has so many places to change, and each mutant that is asked for takes a slot.
const MAX_MUTANTS: u32 = 1000;

pub(super) struct Target {
    pub place: Place,
    pub fingerprint: String,
    pub conditions: Vec<(FactKind, Condition)>,
    /// Its own slot, which those of its checks and then of its mutants follow.
    pub slot: u32,
    /// One for each distinct expression.
    pub checks: Vec<Check>,
    /// Empty if there is nothing to compile in.
    pub code: Instrumented,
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

pub(super) struct Plan {
    pub targets: Vec<Target>,
    pub slots: u32,
    /// The slots that are left out, each with the reason.
    pub dropped: HashMap<u32, String>,
    /// The files that the targets are in, as they were analysed.
    texts: BTreeMap<String, String>,
}

fn checks_of(conditions: &[(FactKind, Condition)]) -> Vec<Check> {
    let mut checks: Vec<Check> = Vec::new();
    for (kind, condition) in conditions {
        let Some(expr) = &condition.expr else { continue };
        let is_gate =
            *kind == FactKind::Precondition && matches!(condition.origin, Origin::Assert | Origin::Annotation);
        match checks.iter_mut().find(|known| known.kind == *kind && known.expr == *expr) {
            Some(known) => known.is_gate |= is_gate,
            None => checks.push(Check { kind: *kind, expr: expr.clone(), is_gate }),
        }
    }
    checks
}

impl Plan {
    pub fn new(store: &Store, analyser: &Analyser, places: Vec<Place>, options: &VerifyOptions) -> Result<Self> {
        let mut plan = Self { targets: Vec::new(), slots: 0, dropped: HashMap::default(), texts: BTreeMap::new() };
        let mutants = options.mutants.min(MAX_MUTANTS);
        for place in places {
            let mut conditions = Vec::new();
            for kind in [FactKind::Precondition, FactKind::Postcondition] {
                conditions.extend(store.conditions(place.function_id, kind)?.into_iter().map(|it| (kind, it)));
            }
            let (fingerprint, checks) = (store.fingerprint(place.function_id)?, checks_of(&conditions));
            let slot = plan.slots;
            plan.slots += 1 + checks.len() as u32 + mutants;
            plan.targets.push(Target { place, fingerprint, conditions, slot, checks, code: Instrumented::default() });
        }
        plan.instrument(analyser, mutants, options.seed)?;
        Ok(plan)
    }

    /// Asks the front ends for the text to insert, and drops what they cannot write.
    fn instrument(&mut self, analyser: &Analyser, mutants: u32, seed: u64) -> Result<()> {
        let languages = analyser.languages()?;
        let is_served = |target: &Target| languages.at(&target.place.file).is_none_or(|it| it.native().is_some());
        if !self.targets.iter().any(is_served)
            && let Some(first) = self.targets.first()
        {
            return Err(Error::NotNative { function: first.place.clone().into() });
        }
        // One in another language is asked for only so that the report says why it is skipped.
        let is_wanted = |target: &Target| mutants > 0 || !target.checks.is_empty() || !is_served(target);
        let by_id: HashMap<_, _> =
            self.targets.iter().filter(|it| is_wanted(it)).map(|it| (it.place.function_id, it)).collect();
        let places: Vec<_> = by_id.values().map(|target| &target.place).collect();
        let probe = |&function: &crate::lang::Function| {
            let target = by_id[&function.id];
            Probe { function, slot: target.slot, checks: target.checks.clone(), mutants, seed }
        };
        let mut done = analyser.run(|languages| {
            index::examine(languages, &places, |front_end, unit| {
                front_end.instrument(&unit.iter().map(probe).collect::<Vec<_>>())
            })
        })?;
        let tree = &analyser.snapshot.tree;
        for target in self.targets.iter_mut().filter(|it| is_wanted(it)) {
            let code =
                done.remove(&target.place.function_id).unwrap_or_else(|| Err("it is no longer in its file".into()));
            let code = code.and_then(|code| {
                if let Entry::Vacant(text) = self.texts.entry(target.place.file.clone()) {
                    text.insert(tree.read(tree.find(&target.place.file).ok_or("its file is gone")?)?);
                }
                Ok(code)
            });
            match code {
                Ok(code) => target.code = code,
                Err(reason) => drop(self.dropped.insert(target.slot, reason)),
            }
            for (slot, check) in (target.slot + 1..).zip(&target.code.checks) {
                if let Err(reason) = check {
                    self.dropped.insert(slot, reason.clone());
                }
            }
        }
        Ok(())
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
        self.texts.iter().map(move |(path, original)| {
            let own = self.instrumented().filter(|target| target.place.file == *path);
            let mut insertions: Vec<_> = own.flat_map(|target| &target.code.insertions).collect();
            insertions.retain(|it| !self.dropped.contains_key(&it.slot));
            insertions.sort_by_key(|insertion| insertion.offset);
            let (mut text, mut from) = (if insertions.is_empty() { String::new() } else { preamble.to_owned() }, 0);
            for insertion in insertions {
                text += original.get(from..insertion.offset as usize).unwrap_or_default();
                text += &insertion.text;
                from = insertion.offset as usize;
            }
            (path.as_str(), text + original.get(from..).unwrap_or_default())
        })
    }

    /// Whether a slot runs when no mutant does.
    pub fn is_on(&self) -> impl Fn(u32) -> bool + use<> {
        let slots = self.instrumented().flat_map(|target| target.slot..target.mutant_slots().start);
        let on: foldhash::HashSet<_> = slots.filter(|slot| !self.dropped.contains_key(slot)).collect();
        move |slot| on.contains(&slot)
    }

    /// Takes out what the errors in a build's output are due to, and says whether that was anything.
    pub fn drop_uncompilable(&mut self, output: &str) -> bool {
        let errors = diagnostics::errors(output);
        let name = |symbol| identifiers(str::split(symbol, '(').next()?).next_back();
        let undefined: Vec<_> = diagnostics::undefined_symbols(output).filter_map(name).collect();
        let blamed = self.instrumented().flat_map(|target| self.blame(target, &errors, &undefined));
        self.drop_all(blamed.map(|(slot, message)| (slot, format!("it does not compile: {message}"))).collect())
    }

    /// One bad check can set off errors in the rest of its function, so checks go first, then mutants, then it all.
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
        if mutants.is_empty() {
            return vec![(target.slot, error.message.into())];
        }
        if mutants.iter().any(|(_, mutant)| lines.contains(&mutant.line)) {
            mutants.retain(|(_, mutant)| lines.contains(&mutant.line));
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
