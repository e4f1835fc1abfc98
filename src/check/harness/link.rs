//! Links the tests: each undefined symbol brings in the file that defines it, or else gets a stub.
//!
//! A round links, and either adds a file or gives a symbol up. Files and symbols are finite, so it ends.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::flags::{self, Effort, Mender};
use super::folder::Folder;
use super::make::Make;
use super::{Stub, Subject, makefile, skeleton};
use crate::base::error::Result;
use crate::compile::Compilation;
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

pub(super) struct Linker<'l, 'm> {
    subject: &'l Subject<'l>,
    make: &'l Make,
    mender: &'l mut Mender<'m>,
    tests: &'l Compilation,
    built: BTreeMap<Definer, Built>,
    linked: Vec<Compilation>,
    stubs: BTreeMap<String, Stub>,
}

/// As GNU ld, gold, lld and mold report them.
fn undefined_symbols(output: &str) -> BTreeSet<String> {
    let symbol = |line: &str| {
        let (_, rest) = line.split_once("undefined reference to ").or(line.split_once("undefined symbol: "))?;
        Some(rest.trim().trim_matches(['`', '\'']).to_owned())
    };
    output.lines().filter_map(symbol).collect()
}

impl<'l, 'm> Linker<'l, 'm> {
    pub fn new(subject: &'l Subject<'l>, make: &'l Make, mender: &'l mut Mender<'m>, tests: &'l Compilation) -> Self {
        Self { subject, make, mender, tests, built: BTreeMap::new(), linked: Vec::new(), stubs: BTreeMap::new() }
    }

    /// Gives the files that are linked, and the stubs.
    pub fn complete(mut self, folder: &mut Folder) -> Result<(Vec<String>, Vec<Stub>)> {
        self.check_subject_is_compiled()?;
        loop {
            folder.write(makefile::SOURCES, &makefile::sources(&self.linked)?)?;
            skeleton::write_stubs(folder, self.stubs.values())?;
            let Err(output) = self.make.link()? else { break };
            let undefined: Vec<_> = undefined_symbols(&output).into_iter().collect();
            if undefined.is_empty() || undefined.iter().any(|symbol| self.stubs.contains_key(symbol)) {
                let shown: Vec<_> = output.lines().take(8).collect();
                return Err(self.subject.failure(&format!("it does not link; correct this:\n{}", shown.join("\n"))));
            }
            self.define(&undefined, folder)?;
        }
        let files: BTreeSet<_> = self.linked.into_iter().map(|unit| unit.unit).collect();
        Ok((files.into_iter().collect(), self.stubs.into_values().collect()))
    }

    /// The compiler may take another arm than focal did, and the tests would then call a namesake or a stub.
    fn check_subject_is_compiled(&self) -> Result<()> {
        let (place, unit) = (&self.subject.place, &self.tests.unit);
        let is_it = |name: &String| {
            *name == place.name
                || name.strip_prefix(&place.qualified_name).is_some_and(|rest| rest.starts_with(['(', '[']))
        };
        let [defined, undefined] = self.make.names_in_tests()?;
        if undefined.iter().any(is_it) && !defined.iter().any(is_it) {
            return Err(self
                .subject
                .failure(&format!("the compiler leaves it out of {unit}; choose its arm with -D or -U")));
        }
        Ok(())
    }

    fn define(&mut self, symbols: &[String], folder: &mut Folder) -> Result<()> {
        let want = |(symbol, name): (&String, String)| {
            let mut definers = self.subject.native.units_defining(&name, self.subject.function);
            definers.retain(|it| it.is_inline || it.unit != self.tests.unit);
            let reason = "no file of this build of the project defines it".into();
            Wanted {
                stub: Stub { symbol: symbol.clone(), name, is_variable: false, reason },
                definers: definers.into(),
            }
        };
        let mut wanted: Vec<_> = symbols.iter().zip(self.make.demangled(symbols)?).map(want).collect();
        let mut defined = BTreeSet::new();
        while !wanted.is_empty() {
            let is_full = self.linked.len() >= MAX_LINKED_FILES;
            let next = wanted
                .iter()
                .filter_map(|it| it.definers.front())
                .filter(|it| !is_full && !self.built.contains_key(it));
            self.build(next.cloned().collect(), folder)?;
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

    fn build(&mut self, definers: BTreeSet<Definer>, folder: &mut Folder) -> Result<()> {
        let mut batch = Vec::new();
        for definer in definers {
            self.subject.progress.step(&definer.unit);
            match self.subject.native.unit_compilation(&definer.unit) {
                Some(mut unit) => {
                    unit.flags.extend(definer.is_inline.then(|| flags::EMIT_INLINES.into()));
                    batch.push((definer, self.mender.with_learnt(unit)));
                }
                None => drop(self.built.insert(definer, Err("it cannot be read".into()))),
            }
        }
        self.compile(&batch.iter().map(|(_, unit)| unit.clone()).collect::<Vec<_>>(), folder)?;
        for (definer, unit) in batch {
            let built = match self.make.defined_in(&unit)? {
                Some(symbols) => Ok((unit, symbols)),
                None => self.build_mended(unit, folder)?,
            };
            self.built.insert(definer, built);
        }
        Ok(())
    }

    fn build_mended(&mut self, mut unit: Compilation, folder: &mut Folder) -> Result<Built> {
        unit.flags = match self.mender.mend(&unit, Effort::LikelyChanges)? {
            Ok(flags) => flags,
            Err(error) => {
                return Ok(Err(error.replace(&format!("{}/", self.subject.languages.tree.root.display()), "")));
            }
        };
        let output = self.compile(std::slice::from_ref(&unit), folder)?;
        let symbols = self.make.defined_in(&unit)?;
        Ok(symbols.map(|symbols| (unit, symbols)).ok_or_else(|| flags::first_error(&output).into()))
    }

    fn compile(&self, units: &[Compilation], folder: &mut Folder) -> Result<String> {
        if units.is_empty() {
            return Ok(String::new());
        }
        folder.write(makefile::SOURCES, &makefile::sources(units)?)?;
        Ok(self.make.compile(units)?.unwrap_or_else(|output| output))
    }
}
