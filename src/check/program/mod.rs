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
//! - After a change to the main source or to a file of the project, `link` or `rebuild` compiles only what it touches.
//!
//! Every question goes through a Makefile in the folder, so what focal saw work is what `make` does later.

mod folder;
mod guess;
mod link;
mod make;
mod makefile;
mod stubs;
mod subject;
pub(crate) mod text;

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::json;

use crate::base::error::{Error, Result};
use crate::compile::{Compilation, Output};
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
    /// The name and text of each file to write in `support/`. Those that end in `.c` are compiled and linked.
    pub support: Vec<(String, String)>,
    /// For those, which get neither the project's flags nor `compile_flags`.
    pub support_flags: Vec<String>,
    /// The symbols whose uses the linker sends to `__wrap_NAME`.
    pub wrapped: Vec<String>,
    /// A Makefile that the user may change. It sets `PROJECT` and includes `support/program.mk`, as the default does.
    pub makefile_template: Option<&'static str>,
}

/// A program that links.
pub(crate) struct Linked {
    #[allow(dead_code)]
    pub path: PathBuf,
    /// The project's other units.
    pub units: Vec<Compilation>,
    pub stubs: Vec<Stub>,
}

pub(crate) struct Program<'p> {
    subject: &'p Subject<'p>,
    make: Make<'p>,
    search: FlagSearch,
    has_searched: bool,
    linker: Linker,
}

impl<'p> Program<'p> {
    pub fn new(subject: &'p Subject<'p>, mut folder: Folder<'p>, recipe: Recipe) -> Result<Self> {
        let mut compilation = subject.compilation.clone();
        if compilation.unit.contains(|letter: char| letter == '"' || letter.is_control()) {
            return Err(Error::Invalid(format!("no #include can name {:?}; rename that file", compilation.unit)));
        }
        if !compilation.is_cpp() && subject.place.file != compilation.unit {
            compilation.flags.push(EMIT_INLINES.into());
        }
        let header = text::render(include_str!("templates/subject.h.jinja"), &json!({ "unit": compilation.unit }))?;
        folder.write("support/subject.h", &header)?;
        let make = Make::new(folder, &subject.languages.tree.root, recipe, compilation)?;
        let mut program =
            Self { subject, make, search: FlagSearch::default(), has_searched: false, linker: Linker::default() };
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
        let flags = match self.search.find(self.subject, &self.make, &unit, Effort::AllChanges)? {
            Ok(flags) => flags,
            Err(error) => {
                let mut reason = format!("{} does not compile here\n{error}", unit.unit);
                if !unit.left_out.is_empty() {
                    reason += &format!("\nleft out of its flags: {}", unit.left_out.join(", "));
                    reason += "; put those that you trust in CPPFLAGS";
                }
                let function = self.subject.place.clone().into();
                return Err(Error::NoHarness { function, reason, lacks_flags: true });
            }
        };
        let have_changed = flags != unit.flags;
        self.make.set_main(Compilation { flags, ..unit })?;
        Ok(have_changed)
    }

    /// Writes the main source, unless a user has changed it, and compiles it. What fails in the output is then
    /// the text's fault, since a unit that does not compile by itself is an error.
    pub fn compile_main(&mut self, text: &str) -> Result<Output> {
        let name = self.make.folder.main_file.clone();
        self.make.folder.offer(&name, text)?;
        let output = self.make.compile_main()?;
        if !output.succeeded() && self.find_flags()? {
            return self.make.compile_main();
        }
        Ok(output)
    }

    /// Adds files and stubs until it links.
    pub fn link(&mut self) -> Result<Linked> {
        let (units, stubs) = self.linker.complete(self.subject, &mut self.make, &mut self.search)?;
        Ok(Linked { path: self.make.program(), units, stubs })
    }

    /// Compiles what has changed and links it with the same files and stubs. The compiler's errors are in the output.
    #[allow(dead_code)]
    pub fn rebuild(&mut self) -> Result<Output> {
        self.make.link(self.linker.units())
    }

    /// The flags that were guessed, and those of the project that this compiler refuses.
    pub fn changed_flags(&self) -> (Vec<String>, BTreeSet<String>) {
        self.search.changes()
    }
}
