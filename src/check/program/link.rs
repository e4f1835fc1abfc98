//! Links a program: each undefined symbol brings in the file that defines it, or else gets a stub.
//!
//! A round links, and either adds a file or gives a symbol up. Files and symbols are finite, so it ends.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::guess::{EMIT_INLINES, Effort, FlagSearch};
use super::make::Make;
use super::stubs::{self, Stub};
use super::subject::Subject;
use crate::base::error::Result;
use crate::compile::symbols::demangle;
use crate::compile::{Compilation, diagnostics};
use crate::lang::native::Definer;

/// In a project so entangled, the rest is stubbed.
const MAX_LINKED_FILES: usize = 400;

/// A compiled unit and what it defines, or why it does not compile.
type Built = Result<(Compilation, BTreeSet<String>), String>;

/// An undefined symbol, with the units that have yet to be tried for it.
struct Wanted {
    stub: Stub,
    definers: VecDeque<Definer>,
}

/// What is linked so far.
#[derive(Default)]
pub(super) struct Linker {
    built: BTreeMap<Definer, Built>,
    linked: Vec<Compilation>,
    stubs: BTreeMap<String, Stub>,
}

impl Linker {
    pub fn units(&self) -> &[Compilation] {
        &self.linked
    }

    /// Gives the units that are linked, and the stubs.
    pub fn complete(
        &mut self,
        subject: &Subject,
        make: &mut Make,
        search: &mut FlagSearch,
    ) -> Result<(Vec<Compilation>, Vec<Stub>)> {
        let Self { built, linked, stubs } = self;
        Rounds { subject, make, search, built, linked, stubs }.run()?;
        Ok((self.linked.clone(), self.stubs.values().cloned().collect()))
    }
}

struct Rounds<'l, 'm> {
    subject: &'l Subject<'l>,
    make: &'l mut Make<'m>,
    search: &'l mut FlagSearch,
    built: &'l mut BTreeMap<Definer, Built>,
    linked: &'l mut Vec<Compilation>,
    stubs: &'l mut BTreeMap<String, Stub>,
}

impl Rounds<'_, '_> {
    fn run(&mut self) -> Result<()> {
        self.check_subject_is_compiled()?;
        loop {
            stubs::write(&mut self.make.folder, self.stubs.values())?;
            let output = self.make.link(self.linked)?;
            if output.succeeded() {
                break;
            }
            let undefined: BTreeSet<_> = diagnostics::undefined_symbols(&output.text).collect();
            if undefined.is_empty() || undefined.iter().any(|&symbol| self.stubs.contains_key(symbol)) {
                let shown: Vec<_> = output.text.lines().take(8).collect();
                return Err(self.subject.failure(&format!("it does not link; correct this:\n{}", shown.join("\n"))));
            }
            self.define(&undefined)?;
        }
        Ok(())
    }

    /// The compiler may take another arm than focal did, and the tests would then call a namesake or a stub.
    fn check_subject_is_compiled(&self) -> Result<()> {
        let (place, unit) = (&self.subject.place, &self.make.main.unit);
        let is_it = |symbol: &String| {
            let name = demangle(symbol);
            name == place.name
                || name.strip_prefix(&place.qualified_name).is_some_and(|rest| rest.starts_with(['(', '[']))
        };
        let symbols = self.make.symbols_of_main();
        if symbols.undefined.iter().any(is_it) && !symbols.exported.iter().chain(&symbols.local).any(is_it) {
            let reason = format!("the compiler leaves it out of {unit}; choose its arm with -D or -U");
            return Err(self.subject.failure(&reason));
        }
        Ok(())
    }

    fn define(&mut self, symbols: &BTreeSet<&str>) -> Result<()> {
        let want = |&symbol: &&str| {
            let name = demangle(symbol);
            let mut definers = self.subject.native.units_defining(&name, self.subject.function);
            definers.retain(|it| it.is_inline || it.unit != self.make.main.unit);
            let reason = "no file of this build of the project defines it".into();
            Wanted { stub: Stub { symbol: symbol.into(), name, is_variable: false, reason }, definers: definers.into() }
        };
        let mut wanted: Vec<_> = symbols.iter().map(want).collect();
        let mut defined = BTreeSet::new();
        while !wanted.is_empty() {
            let is_full = self.linked.len() >= MAX_LINKED_FILES;
            let next = wanted
                .iter()
                .filter_map(|it| it.definers.front())
                .filter(|it| !is_full && !self.built.contains_key(it));
            self.build(next.cloned().collect())?;
            for Wanted { stub, definers } in &mut wanted {
                match definers.pop_front().map(|definer| (self.built.get(&definer), definer)) {
                    _ if defined.contains(&stub.symbol) => {}
                    Some((Some(Ok((unit, symbols))), _))
                        if symbols.contains(&stub.symbol) && !self.linked.contains(unit) =>
                    {
                        defined.extend(symbols.iter().cloned());
                        self.linked.push(unit.clone());
                    }
                    Some((Some(Err(error)), definer)) => {
                        stub.reason = format!("{} does not compile: {error}", definer.unit)
                    }
                    Some((None, _)) => stub.reason = format!("{MAX_LINKED_FILES} files are linked already"),
                    Some(_) | None => {}
                }
            }
            wanted.retain(|it| !defined.contains(&it.stub.symbol));
            for Wanted { stub, .. } in wanted.extract_if(.., |it| it.definers.is_empty()) {
                let is_variable = if stub.name == stub.symbol {
                    self.subject.native.is_variable(&stub.name)
                } else {
                    !stub.name.contains('(')
                };
                self.stubs.insert(stub.symbol.clone(), Stub { is_variable, ..stub });
            }
            // A stub is weak, so it would do no harm, but it must not be reported.
            self.stubs.retain(|symbol, _| !defined.contains(symbol));
        }
        Ok(())
    }

    fn build(&mut self, definers: BTreeSet<Definer>) -> Result<()> {
        let mut batch = Vec::new();
        for definer in definers {
            self.subject.progress.step(&definer.unit);
            match self.subject.native.unit_compilation(&definer.unit) {
                Some(mut unit) => {
                    unit.flags.extend(definer.is_inline.then(|| EMIT_INLINES.into()));
                    batch.push((definer, self.search.with_learnt(unit)));
                }
                None => drop(self.built.insert(definer, Err("it cannot be read".into()))),
            }
        }
        // With no goal, make would run the tests.
        if !batch.is_empty() {
            self.make.compile(&batch.iter().map(|(_, unit)| unit.clone()).collect::<Vec<_>>())?;
        }
        for (definer, unit) in batch {
            let built = match self.make.symbols_of(&unit) {
                Some(symbols) => Ok((unit, symbols.exported)),
                None => self.build_with_guesses(unit)?,
            };
            self.built.insert(definer, built);
        }
        Ok(())
    }

    fn build_with_guesses(&mut self, mut unit: Compilation) -> Result<Built> {
        unit.flags = match self.search.find(self.subject, self.make, &unit, Effort::LikelyChanges)? {
            Ok(flags) => flags,
            Err(error) => {
                return Ok(Err(error.replace(&format!("{}/", self.subject.languages.tree.root.display()), "")));
            }
        };
        let output = self.make.compile(std::slice::from_ref(&unit))?.text;
        let symbols = self.make.symbols_of(&unit);
        Ok(symbols.map(|symbols| (unit, symbols.exported)).ok_or_else(|| diagnostics::first_error(&output).into()))
    }
}
