//! Links a program as the project's own is linked.
//!
//! Each undefined symbol brings in the file that defines it, or else gets a stub. Once it links, each symbol that has
//! only a weak definition or the system's brings in a file that overrides that, if there is one.
//! A round adds a file or settles a symbol. Files and symbols are finite, so it ends.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::doubles::Doubles;
use super::guess::{EMIT_INLINES, Effort, FlagSearch};
use super::make::Make;
use super::stubs::{self, Stub};
use super::subject::Subject;
use super::{Linked, assembly};
use crate::base::error::Result;
use crate::base::words::listed;
use crate::compile::symbols::{self, Symbols, demangle};
use crate::compile::{Compilation, diagnostics, is_assembly};
use crate::lang::native::Definer;

/// In a project so entangled, the rest is stubbed.
const MAX_LINKED_FILES: usize = 400;

/// The C library frees what its users allocate, so a program has only one set of these.
const ALLOCATOR: &str = "malloc calloc realloc reallocarray free aligned_alloc posix_memalign memalign valloc \
    pvalloc malloc_usable_size";

/// How the symbols of the global `new` and `delete` start.
const NEW_AND_DELETE: [&str; 4] = ["_Znw", "_Zna", "_Zdl", "_Zda"];

/// A compiled unit and its symbols, or why it does not compile.
type Built = Result<(Compilation, Symbols), String>;

/// What the program has for a symbol so far.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Has {
    Nothing,
    WeakDefault,
    SystemFunction,
}

/// A symbol, with the units that have yet to be tried for it.
struct Wanted {
    symbol: String,
    has: Has,
    definers: VecDeque<Definer>,
    /// Why one of those could not be linked.
    trouble: Option<String>,
    /// Whether the assembly files among them are likely enough to be named in that.
    may_blame_assembly: bool,
}

impl Wanted {
    /// Whether the unit replaces a function of the system's only for another program, or in a library to preload.
    fn is_interposed_by(&self, symbols: &Symbols) -> bool {
        self.has == Has::SystemFunction && (symbols.exported.contains("main") || symbols.undefined.contains("dlsym"))
    }

    fn is_met_by(&self, symbols: &Symbols) -> bool {
        symbols.exported.contains(&self.symbol)
            && (self.has != Has::WeakDefault || !symbols.weak.contains(&self.symbol))
    }
}

/// What is linked so far.
pub(super) struct Linker<'l> {
    subject: &'l Subject<'l>,
    /// The qualified names of the functions that nothing may take the place of.
    tested: Vec<String>,
    doubles: Doubles,
    built: BTreeMap<Definer, Built>,
    main: Symbols,
    units: Vec<(Compilation, Symbols)>,
    stubs: BTreeMap<String, Stub>,
    /// Those that an overrider was sought for.
    settled: BTreeSet<String>,
}

impl<'l> Linker<'l> {
    pub fn new(subject: &'l Subject<'l>, tested: Vec<String>, doubles: Doubles) -> Self {
        let (built, main, units, stubs, settled) = Default::default();
        Self { subject, tested, doubles, built, main, units, stubs, settled }
    }

    pub fn units(&self) -> Vec<Compilation> {
        self.units.iter().map(|(unit, _)| unit.clone()).collect()
    }

    fn objects(&self) -> impl Iterator<Item = &Symbols> {
        self.units.iter().map(|(_, symbols)| symbols).chain([&self.main])
    }

    pub fn complete(&mut self, make: &mut Make, search: &mut FlagSearch) -> Result<Linked> {
        self.main = make.symbols_of_main();
        let system = make.system_functions();
        loop {
            self.doubles.find(self.subject, make, &self.main, &self.units)?;
            make.changes.renames = self.namesakes_of(&system).chain(self.doubles.renames()).collect();
            stubs::write(&mut make.folder, self.stubs.values(), make.changes.doubles)?;
            let output = make.link(&self.units())?;
            let wanted = if output.succeeded() {
                self.overridable(&symbols::read(&make.program()).unwrap_or_default())
            } else {
                self.undefined(&make.main, &output.text)?
            };
            if wanted.is_empty() {
                break;
            }
            self.define(wanted, make, search)?;
        }
        self.check_tested_are_linked()?;
        let (stubs, doubles) = (self.stubs.values().cloned().collect(), self.doubles.list());
        Ok(Linked { path: make.program(), units: self.units(), stubs, doubles })
    }

    fn is_tested(&self, symbol: &str) -> bool {
        demangle(symbol).split(['(', '[']).next().is_some_and(|name| self.tested.iter().any(|it| it == name))
    }

    fn check_tested_are_linked(&self) -> Result<()> {
        for symbol in self.main.weak.intersection(&self.main.functions).filter(|it| self.is_tested(it)) {
            let overrides = |(_, it): &&(_, Symbols)| it.exported.contains(symbol) && !it.weak.contains(symbol);
            if let Some((unit, _)) = self.units.iter().find(overrides) {
                let (name, unit) = (demangle(symbol), &unit.unit);
                let reason =
                    format!("{name} is weak, and {unit} overrides it; test that one, or stub what else it defines");
                return Err(self.subject.failure(&reason));
            }
        }
        Ok(())
    }

    /// The project's own `printf` gets another name, so that it serves the project's code and no other.
    fn namesakes_of(&self, system: &BTreeSet<String>) -> impl Iterator<Item = (String, String)> {
        let own = self.objects().flat_map(|it| it.functions.intersection(&it.exported));
        let namesakes = own.filter(|&name| system.contains(name) && !listed(ALLOCATOR, name));
        namesakes.map(|name| (name.clone(), format!("focal_project_{name}")))
    }

    fn undefined(&self, main: &Compilation, output: &str) -> Result<Vec<Wanted>> {
        let undefined: BTreeSet<_> = diagnostics::undefined_symbols(output).collect();
        if undefined.is_empty() || undefined.iter().any(|&symbol| self.stubs.contains_key(symbol)) {
            let shown: Vec<_> = output.lines().take(8).collect();
            return Err(self.subject.failure(&format!("it does not link; correct this:\n{}", shown.join("\n"))));
        }
        let want = |symbol: &str| {
            let name = demangle(symbol);
            let mut definers = self.subject.native.units_defining(&name, self.subject.function);
            for definer in definers.iter_mut().filter(|it| it.unit == main.unit) {
                definer.is_inline |= !main.is_cpp() && self.subject.native.defines_function(&name);
            }
            definers.retain(|it| it.is_inline || it.unit != main.unit);
            let (assembly, may_blame_assembly) = self.subject.native.assembly_defining(symbol);
            definers.extend(assembly.into_iter().map(|unit| Definer { unit, is_inline: false }));
            Wanted {
                symbol: symbol.into(),
                has: Has::Nothing,
                definers: definers.into(),
                trouble: None,
                may_blame_assembly,
            }
        };
        Ok(undefined.into_iter().map(want).collect())
    }

    fn overridable(&mut self, program: &Symbols) -> Vec<Wanted> {
        let is_system_function = |symbol: &&String| {
            let is_replaceable = !symbol.starts_with("_Z") || NEW_AND_DELETE.iter().any(|it| symbol.starts_with(it));
            is_replaceable
                && !listed(ALLOCATOR, symbol)
                && (program.undefined.contains(*symbol) || program.exported.contains(*symbol))
                && self.subject.native.defines_function(&demangle(symbol))
        };
        let mut symbols = BTreeMap::new();
        for object in self.objects() {
            symbols.extend(object.undefined.iter().filter(is_system_function).map(|it| (it, Has::SystemFunction)));
        }
        symbols.extend(self.objects().flat_map(|object| &object.weak).map(|it| (it, Has::WeakDefault)));

        let mut wanted = Vec::new();
        for (symbol, has) in symbols {
            let mut it = Wanted {
                symbol: symbol.clone(),
                has,
                definers: VecDeque::new(),
                trouble: None,
                may_blame_assembly: false,
            };
            let is_settled =
                self.settled.contains(symbol) || self.stubs.contains_key(symbol) || self.doubles.has(symbol);
            if !is_settled && !self.is_tested(symbol) && !self.objects().any(|object| it.is_met_by(object)) {
                it.definers = self.subject.native.units_overriding(&demangle(symbol), self.subject.function).into();
                it.definers.retain(|definer| definer.unit != self.subject.compilation.unit);
                wanted.push(it);
            }
        }
        self.settled.extend(wanted.iter().map(|it| it.symbol.clone()));
        wanted.retain(|it| !it.definers.is_empty());
        wanted
    }

    fn define(&mut self, mut wanted: Vec<Wanted>, make: &mut Make, search: &mut FlagSearch) -> Result<()> {
        let linked_before = self.units.len();
        while !wanted.is_empty() {
            if self.units.len() < MAX_LINKED_FILES {
                let next = wanted.iter().filter_map(|it| it.definers.front()).filter(|it| !self.built.contains_key(it));
                self.build(next.cloned().collect(), make, search)?;
            }
            for it in &mut wanted {
                if !self.units[linked_before..].iter().any(|(_, symbols)| it.is_met_by(symbols)) {
                    self.try_next_definer(it);
                }
            }
            wanted.retain(|it| !self.units[linked_before..].iter().any(|(_, symbols)| it.is_met_by(symbols)));
            for it in wanted.extract_if(.., |it| it.definers.is_empty()) {
                self.give_up(it);
            }
        }
        let added = &self.units[linked_before..];
        self.stubs
            .retain(|symbol, _| !added.iter().any(|(_, it)| it.exported.contains(symbol) && !it.weak.contains(symbol)));
        Ok(())
    }

    fn try_next_definer(&mut self, wanted: &mut Wanted) {
        let Some(definer) = wanted.definers.pop_front() else { return };
        match self.built.get(&definer) {
            Some(Ok((_, symbols))) if wanted.is_interposed_by(symbols) => {}
            Some(Ok((unit, symbols))) if wanted.is_met_by(symbols) => {
                if self.units.iter().all(|(linked, _)| linked != unit) {
                    self.units.push((unit.clone(), symbols.clone()));
                }
            }
            // Unless it is optimized, a file calls its own plain `inline` function as if that were another's.
            Some(Ok((unit, symbols))) if wanted.has == Has::Nothing && symbols.undefined.contains(&wanted.symbol) => {
                if !definer.is_inline && unit.language == "c" && self.subject.native.defines_function(&wanted.symbol) {
                    wanted.definers.push_back(Definer { is_inline: true, ..definer });
                }
            }
            Some(Ok(_)) => {}
            Some(Err(_)) if !wanted.may_blame_assembly && is_assembly(&definer.unit) => {}
            Some(Err(error)) => wanted.trouble = Some(format!("{} does not compile: {error}", definer.unit)),
            None => wanted.trouble = Some(format!("{MAX_LINKED_FILES} files are linked already")),
        }
    }

    fn give_up(&mut self, Wanted { symbol, has, trouble, .. }: Wanted) {
        let name = demangle(&symbol);
        let is_variable = if name == symbol { self.subject.native.is_variable(&name) } else { !name.contains('(') };
        let reason = match (has, trouble) {
            (Has::Nothing, None) => "no file of this build of the project defines it".into(),
            (Has::Nothing, Some(trouble)) => trouble,
            // The default would answer for what the real program runs.
            (Has::WeakDefault, Some(trouble)) if !is_variable => trouble,
            _ => return,
        };
        self.stubs.insert(symbol.clone(), Stub { name, symbol, is_variable, reason });
    }

    fn build(&mut self, definers: BTreeSet<Definer>, make: &mut Make, search: &mut FlagSearch) -> Result<()> {
        let mut batch = Vec::new();
        for definer in definers {
            self.subject.progress.step(&definer.unit);
            match self.subject.native.unit_compilation(&definer.unit) {
                Some(mut unit) => {
                    unit.flags.extend(definer.is_inline.then(|| EMIT_INLINES.into()));
                    batch.push((definer, search.with_learnt(unit)));
                }
                None => drop(self.built.insert(definer, Err("it cannot be read".into()))),
            }
        }
        // With no goal, make would run the tests.
        if !batch.is_empty() {
            make.compile(&batch.iter().map(|(_, unit)| unit.clone()).collect::<Vec<_>>())?;
        }
        for (definer, unit) in batch {
            let root = format!("{}/", self.subject.languages.tree.root.display());
            let built = match make.symbols_of(&unit) {
                Some(symbols) => Ok((unit, symbols)),
                None => self.build_with_guesses(unit, make, search)?.map_err(|error| error.replace(&root, "")),
            };
            self.built.insert(definer, built);
        }
        Ok(())
    }

    fn build_with_guesses(&self, unit: Compilation, make: &mut Make, search: &mut FlagSearch) -> Result<Built> {
        let mut unit = match search.find(self.subject, make, &unit, Effort::LikelyChanges)? {
            Ok(unit) => unit,
            Err(error) => return Ok(Err(error)),
        };
        loop {
            let output = make.compile(std::slice::from_ref(&unit))?.text;
            if let Some(symbols) = make.symbols_of(&unit) {
                return Ok(Ok((unit, symbols)));
            }
            if !assembly::set_aside(&mut unit, &output) {
                return Ok(Err(diagnostics::first_error(&output).into()));
            }
        }
    }
}
