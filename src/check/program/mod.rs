//! Builds a program around one C or C++ unit, by asking the compiler and the linker what it lacks.
//!
//! ```text
//! let subject = Subject::new(languages, function, progress)?;      // any function of the unit
//! let folder = Folder::open(path, &subject, "main.c")?;
//! let mut program = Program::new(&subject, folder, Recipe { .. })?; // guesses flags if the project gives none
//! while !program.compile_main(&text)?.succeeded() { /* change the text */ }
//! let linked = program.link()?;                                     // path, units and stubs
//! ```
//!
//! - The main source starts with `#include "support/subject.h"`, which includes the unit whole, statics and all.
//! - The program starts at `int focal_main(int, char **)`, and the project's own `main` is an ordinary function.
//! - A stub that is reached calls `void focal_stub_reached(const char *name)`, which must not return.
//! - The caller defines those two with C linkage, and `__wrap_NAME` for each wrapped symbol.
//! - `support/focal_doubles.h` declares the table of doubles, the hook that chooses their results, and
//!   `focal_watch_stubs`, without which a stubbed variable is merely zeros.
//! - After a change to the main source or to a file of the project, `link` compiles only what it touches.
//!
//! Every question goes through a Makefile in the folder, so what focal saw work is what `make` does later.

mod assembly;
pub(crate) mod doubles;
mod folder;
mod guess;
mod link;
mod make;
pub(crate) mod makefile;
mod stubs;
mod subject;
pub(crate) mod text;

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::base::error::Result;
use crate::base::model::Place;
use crate::compile::symbols::demangle;
use crate::compile::{Compilation, Output};
pub use doubles::Double;
use doubles::Doubles;
pub(crate) use doubles::{Gives, Pattern};
pub(crate) use folder::Folder;
use guess::{EMIT_INLINES, Effort, FlagSearch};
use link::Linker;
use make::Make;
pub use stubs::Stub;
pub(crate) use subject::Subject;

/// What a program has besides the project's code.
#[derive(Debug, Clone, Default)]
pub(crate) struct Recipe {
    /// A copy of the project to compile from. What it lacks, such as generated headers, is taken from the project.
    pub copy: Option<PathBuf>,
    /// For the main source and all the project's code, such as sanitizers and coverage.
    pub compile_flags: Vec<String>,
    pub link_flags: Vec<String>,
    /// The name and text of each file to write in `support/`. Those that end in `.c` or `.cc` are compiled and linked.
    pub support: Vec<(String, String)>,
    /// For those, which get neither the project's flags nor `compile_flags`.
    pub support_flags: Vec<String>,
    /// The symbols whose uses the linker sends to `__wrap_NAME`.
    pub wrapped: Vec<String>,
    /// The callees to replace with doubles.
    pub doubles: Vec<Pattern>,
    /// The qualified names of functions that stay real all the same, as the subject does.
    pub tested: Vec<String>,
    /// A Makefile that the user may change. It sets `PROJECT` and includes `support/program.mk`, as the default does.
    pub makefile_template: Option<&'static str>,
}

/// A program that links.
pub(crate) struct Linked {
    pub path: PathBuf,
    /// The project's other units.
    pub units: Vec<Compilation>,
    pub stubs: Vec<Stub>,
    /// In the order of `focal_doubles`.
    pub doubles: Vec<Double>,
}

pub(crate) struct Program<'p> {
    subject: &'p Subject<'p>,
    make: Make<'p>,
    search: FlagSearch,
    has_searched: bool,
    linker: Linker<'p>,
}

impl<'p> Program<'p> {
    pub fn new(subject: &'p Subject<'p>, folder: Folder<'p>, mut recipe: Recipe) -> Result<Self> {
        let search = FlagSearch::default();
        let compilation = search.with_learnt(as_main(subject, subject.compilation.clone()));
        let tested: Vec<_> = recipe.tested.iter().chain([&subject.place.qualified_name]).cloned().collect();
        let linker = Linker::new(subject, tested.clone(), Doubles::new(recipe.doubles.clone(), tested));
        if !recipe.doubles.is_empty() {
            recipe.compile_flags.extend(doubles::FLAGS.map(Into::into));
        }
        let make = Make::new(folder, &subject.languages.tree.root, recipe, compilation)?;
        let mut program = Self { subject, make, search, has_searched: false, linker };
        // A guess can compile and still be wrong, as when a function is called that nothing declares.
        if program.compilation().flags_are_inferred {
            program.find_flags()?;
        }
        Ok(program)
    }

    /// How the main source is compiled.
    pub fn compilation(&self) -> &Compilation {
        &self.make.main
    }

    pub fn folder(&mut self) -> &mut Folder<'p> {
        &mut self.make.folder
    }

    /// Changes the flags until the unit compiles by itself, and gives whether they changed. It fails if none do.
    pub fn find_flags(&mut self) -> Result<bool> {
        if std::mem::replace(&mut self.has_searched, true) {
            return Ok(false);
        }
        let unit = self.compilation().clone();
        let found = match self.search.find(self.subject, &self.make, &unit, Effort::AllChanges)? {
            Ok(found) => found,
            Err(error) => self.other_includer()?.ok_or_else(|| self.subject.does_not_compile(&unit, &error))?,
        };
        let have_changed = found != unit;
        self.make.set_main(found)?;
        Ok(have_changed)
    }

    /// For a function in a header, another unit that compiles.
    fn other_includer(&mut self) -> Result<Option<Compilation>> {
        for unit in self.subject.native.other_compilations(self.subject.function) {
            let unit = as_main(self.subject, unit);
            if let Ok(found) = self.search.find(self.subject, &self.make, &unit, Effort::LikelyChanges)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Writes the main source, unless a user has changed it, and compiles it. What fails in the output is then
    /// the text's fault, since a unit that does not compile by itself is an error.
    pub fn compile_main(&mut self, text: &str) -> Result<Output> {
        let name = self.make.folder.main_file.clone();
        self.make.folder.offer(&name, text)?;
        loop {
            let (output, mut unit) = (self.make.compile_main()?, self.compilation().clone());
            if output.succeeded() {
                return Ok(output);
            }
            if assembly::set_aside(&mut unit, &output.text) {
                self.make.set_main(unit)?;
            } else if !self.find_flags()? {
                return Ok(output);
            }
        }
    }

    /// What the compiler would say of another text of the main source. Nothing is changed but the flags.
    pub fn check_main(&mut self, text: &str) -> Result<Output> {
        let output = self.make.check_main(text)?;
        if !output.succeeded() && self.find_flags()? {
            return self.make.check_main(text);
        }
        Ok(output)
    }

    /// Each line of the main source that an error of `compile_main` or `check_main` comes from, with the error.
    pub fn errors_by_line<'o>(&self, output: &'o Output) -> Vec<(u32, &'o str)> {
        self.make.errors_by_line(output)
    }

    /// Those of the functions that the compiled main source uses and does not define. The compiler may take another
    /// arm than focal did, and the program would then call a namesake or a stub.
    pub fn left_out<'f>(&mut self, functions: &[&'f Place]) -> Result<Vec<&'f Place>> {
        let missing = |make: &Make| {
            let symbols = make.symbols_of_main();
            let [used, defined] =
                [&symbols.undefined, &symbols.functions].map(|it| it.iter().map(|it| demangle(it)).collect::<Vec<_>>());
            let is_missing = |place: &&Place| {
                let is_it = |name: &String| {
                    *name == place.name
                        || name.strip_prefix(&place.qualified_name).is_some_and(|rest| rest.starts_with(['(', '[']))
                };
                used.iter().any(is_it) && !defined.iter().any(is_it)
            };
            functions.iter().copied().filter(is_missing).collect::<Vec<_>>()
        };
        let (before, unit) = (missing(&self.make), self.compilation().clone());
        if before.is_empty() || unit.is_cpp() {
            return Ok(before);
        }
        // One of C's two meanings of `inline` may give the definition that the other does not.
        let mut other = unit.clone();
        other.flags.retain(|flag| flag != EMIT_INLINES);
        if other == unit {
            other.flags.push(EMIT_INLINES.into());
        }
        self.make.set_main(other)?;
        if !self.make.compile_main()?.succeeded() || missing(&self.make).len() >= before.len() {
            self.make.set_main(unit)?;
            self.make.compile_main()?;
        }
        Ok(missing(&self.make))
    }

    /// Adds files, stubs and doubles until it links.
    pub fn link(&mut self) -> Result<Linked> {
        let subject = self.subject;
        if !self.left_out(&[&subject.place])?.is_empty() {
            let unit = &self.compilation().unit;
            return Err(subject.failure(&format!("the compiler leaves it out of {unit}; choose its arm with -D or -U")));
        }
        self.linker.complete(&mut self.make, &mut self.search)
    }

    /// The flags that were guessed, and those of the project that this compiler refuses.
    pub fn changed_flags(&self) -> (Vec<String>, BTreeSet<String>) {
        let (mut guessed, refused) = self.search.changes();
        let flags = self.linker.units().into_iter().chain([self.compilation().clone()]).flat_map(|unit| unit.flags);
        guessed.extend(flags.filter(|flag| flag.starts_with(assembly::FLAG)).collect::<BTreeSet<_>>());
        (guessed, refused)
    }
}

fn as_main(subject: &Subject, mut unit: Compilation) -> Compilation {
    if !unit.is_cpp() && (subject.place.file != unit.unit || unit.header.as_ref() == Some(&unit.unit)) {
        unit.flags.push(EMIT_INLINES.into());
    }
    unit
}
