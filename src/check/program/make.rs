//! Runs make in a program's folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::json;

use super::{Folder, Recipe, assembly, doubles, makefile, text};
use crate::base::error::{Error, Result};
use crate::base::record::digest;
use crate::compile::symbols::{self, Symbols};
use crate::compile::{self, Compilation, Output, diagnostics};

/// For each file that one call compiles.
const TIME_LIMIT: Duration = Duration::from_secs(600);

/// The file among the program's objects that holds a text which is only checked.
const DRAFT: &str = "focal-draft";

pub(super) struct Make<'m> {
    pub folder: Folder<'m>,
    /// How the main source is compiled.
    pub main: Compilation,
    pub changes: makefile::Changes,
    root: &'m Path,
    recipe: Recipe,
    /// As the Makefile spells them: the folder of the program's own objects, and that of the project's.
    own: String,
    objects: String,
    /// The shared C library.
    system: PathBuf,
}

impl<'m> Make<'m> {
    pub fn new(mut folder: Folder<'m>, root: &'m Path, recipe: Recipe, main: Compilation) -> Result<Self> {
        let project = makefile::project(recipe.copy.as_deref().unwrap_or(root), &folder.path)?;
        let template = recipe.makefile_template.unwrap_or(include_str!("templates/Makefile.jinja"));
        folder.offer("Makefile", &text::render(template, &json!({ "cpp": main.is_cpp(), "project": project }))?)?;
        folder.write("support/program.mk", include_str!("templates/program.mk"))?;
        folder.write("support/common.mk", include_str!("templates/common.mk"))?;
        folder.write("support/stub_support.h", include_str!("templates/stub_support.h"))?;
        folder.write("support/focal_doubles.h", include_str!("templates/focal_doubles.h"))?;
        folder.write(assembly::HEADER, include_str!("templates/foreign_assembly.h"))?;
        for (name, text) in &recipe.support {
            folder.write(&format!("support/{name}"), text)?;
        }
        let (changes, own, objects, system) = Default::default();
        let mut make = Self { folder, main: main.clone(), changes, root, recipe, own, objects, system };
        make.set_main(main)?;
        let text = make.run(&["folders".into()])?.text;
        let folders: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("folder: ")).collect();
        let [own, shared, system] = folders[..] else {
            let why = format!("GNU make refuses it; correct this:\n{text}");
            return Err(Error::bad_file(make.folder.path.join("Makefile"), why));
        };
        Ok(Self { own: own.into(), objects: shared.into(), system: system.into(), ..make })
    }

    pub fn set_main(&mut self, main: Compilation) -> Result<()> {
        if main.unit.contains(|letter: char| letter == '"' || letter.is_control()) {
            return Err(Error::Invalid(format!("no #include can name {:?}; rename that file", main.unit)));
        }
        let text = makefile::flags(&self.folder.main_file, &self.located(&main), &self.recipe)?;
        self.main = main;
        self.folder.write(makefile::FLAGS, &text)?;
        self.write_subject()
    }

    fn write_subject(&mut self) -> Result<()> {
        let unit = self.located(&self.main).unit;
        let values = json!({ "ending": self.changes.endings.get(&unit).map(|it| &it.0), "unit": unit });
        self.folder.write("support/subject.h", &text::render(include_str!("templates/subject.h.jinja"), &values)?)
    }

    /// Has `text` compiled after a unit, wherever that is linked.
    pub fn set_ending(&mut self, unit: &Compilation, text: &str) -> Result<()> {
        let name = doubles::ending_name(unit);
        self.folder.write(&format!("support/{name}"), text)?;
        self.changes.endings.insert(self.located(unit).unit, (name, digest([text])[..10].into()));
        self.write_subject()
    }

    fn located(&self, unit: &Compilation) -> Compilation {
        match &self.recipe.copy {
            Some(copy) => makefile::in_copy(unit, self.root, copy),
            None => unit.clone(),
        }
    }

    fn write_sources(&mut self, units: &[Compilation]) -> Result<()> {
        let units: Vec<_> = units.iter().map(|unit| self.located(unit)).collect();
        self.folder.write(makefile::SOURCES, &makefile::sources(&units, &self.changes)?)
    }

    pub fn program(&self) -> PathBuf {
        self.folder.path.join(&self.own).join("program")
    }

    fn run(&self, arguments: &[String]) -> Result<Output> {
        let jobs = std::thread::available_parallelism().map_or(1, usize::from);
        let mut command = Command::new("make");
        command.args(["-sk", &format!("-j{jobs}")]).args(arguments).current_dir(&self.folder.path);
        // The messages are read, and a make that runs focal must not pass its options on.
        command.env("LC_ALL", "C").env_remove("MAKEFLAGS").env_remove("MAKELEVEL");
        let output = compile::run(&mut command, TIME_LIMIT * arguments.len() as u32, self.folder.progress, &|| false)?;
        if output.timed_out {
            let seconds = output.elapsed.as_secs();
            return Err(Error::CompilerTimedOut { folder: self.folder.path.clone(), seconds });
        }
        Ok(output)
    }

    pub fn check_syntax(&self, compilation: &Compilation) -> Result<Output> {
        self.run(&["syntax".into(), format!("COMMAND={}", makefile::command(&self.located(compilation))?)])
    }

    pub fn check_main(&self, text: &str) -> Result<Output> {
        self.check_draft("$(COMPILE_MAIN) -iquote $(ROOT) $(MAIN_FLAGS)", text)
    }

    pub fn check_text_after(&self, unit: &Compilation, text: &str) -> Result<Output> {
        self.check_draft(&(makefile::command_after(&self.located(unit))? + " -w"), text)
    }

    fn check_draft(&self, command: &str, text: &str) -> Result<Output> {
        let folder = self.folder.path.join(&self.own);
        let written = std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(folder.join(DRAFT), text));
        written.map_err(Error::io("write in", &folder))?;
        self.run(&["syntax".into(), format!("COMMAND={command} -iquote . $(OUT)/{DRAFT}")])
    }

    /// Each line of the main source or of a draft that an error comes from, with the error.
    pub fn errors_by_line<'o>(&self, output: &'o Output) -> Vec<(u32, &'o str)> {
        let mut found = Vec::new();
        for error in diagnostics::errors(&output.text) {
            let own = error.places.iter().filter(|(file, _)| *file == self.folder.main_file || file.ends_with(DRAFT));
            found.extend(own.map(|place| (place.1, error.message)));
        }
        found
    }

    pub fn system_functions(&self) -> BTreeSet<String> {
        symbols::read(&self.system).unwrap_or_default().functions
    }

    fn object(&self, unit: &Compilation) -> String {
        format!("{}/{}", self.objects, makefile::object(&self.located(unit)))
    }

    pub fn compile_main(&self) -> Result<Output> {
        self.run(&[format!("{}/main.o", self.own)])
    }

    /// Those that do not compile are left with no object.
    pub fn compile(&mut self, units: &[Compilation]) -> Result<Output> {
        self.write_sources(units)?;
        self.run(&units.iter().map(|unit| self.object(unit)).collect::<Vec<_>>())
    }

    pub fn link(&mut self, units: &[Compilation]) -> Result<Output> {
        self.write_sources(units)?;
        self.run(&["linked".into(), "LINK_REPORT=-Wl,--no-demangle".into()])
    }

    /// Absent if the unit did not compile.
    pub fn symbols_of(&self, unit: &Compilation) -> Option<Symbols> {
        symbols::read(&self.folder.path.join(self.object(unit)))
    }

    pub fn symbols_of_main(&self) -> Symbols {
        symbols::read(&self.folder.path.join(&self.own).join("main.o")).unwrap_or_default()
    }
}
