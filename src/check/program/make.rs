//! Runs make in a program's folder.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::json;

use super::{Folder, Recipe, makefile, text};
use crate::base::error::{Error, Result};
use crate::compile::symbols::{self, Symbols};
use crate::compile::{self, Compilation, Output};

/// For each file that one call compiles.
const TIME_LIMIT: Duration = Duration::from_secs(600);

pub(super) struct Make<'m> {
    pub folder: Folder<'m>,
    /// How the main source is compiled.
    pub main: Compilation,
    root: &'m Path,
    recipe: Recipe,
    /// As the Makefile spells them: the folder of the program's own objects, and that of the project's.
    own: String,
    objects: String,
}

impl<'m> Make<'m> {
    pub fn new(mut folder: Folder<'m>, root: &'m Path, recipe: Recipe, main: Compilation) -> Result<Self> {
        let project = makefile::project(recipe.copy.as_deref().unwrap_or(root), &folder.path)?;
        let template = recipe.makefile_template.unwrap_or(include_str!("templates/Makefile.jinja"));
        folder.offer("Makefile", &text::render(template, &json!({ "cpp": main.is_cpp(), "project": project }))?)?;
        folder.write("support/program.mk", include_str!("templates/program.mk"))?;
        for (name, text) in &recipe.support {
            folder.write(&format!("support/{name}"), text)?;
        }
        let mut make = Self { folder, main: main.clone(), root, recipe, own: String::new(), objects: String::new() };
        make.set_main(main)?;
        let text = make.run(&["folders".into()])?.text;
        let folders: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("folder: ")).collect();
        let [own, shared] = folders[..] else {
            let why = format!("GNU make refuses it; correct this:\n{text}");
            return Err(Error::bad_file(make.folder.path.join("Makefile"), why));
        };
        Ok(Self { own: own.into(), objects: shared.into(), ..make })
    }

    pub fn set_main(&mut self, main: Compilation) -> Result<()> {
        let text = makefile::flags(&self.folder.main_file, &self.located(&main), &self.recipe)?;
        self.main = main;
        self.folder.write(makefile::FLAGS, &text)
    }

    fn located(&self, unit: &Compilation) -> Compilation {
        match &self.recipe.copy {
            Some(copy) => makefile::in_copy(unit, self.root, copy),
            None => unit.clone(),
        }
    }

    fn write_sources(&mut self, units: &[Compilation]) -> Result<()> {
        let units: Vec<_> = units.iter().map(|unit| self.located(unit)).collect();
        self.folder.write(makefile::SOURCES, &makefile::sources(&units)?)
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
