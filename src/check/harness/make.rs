//! Runs make in a harness's folder.

use std::process::Command;
use std::time::Duration;

use super::{folder::Folder, makefile};
use crate::base::error::{Error, Result};
use crate::compile::symbols::{self, Symbols};
use crate::compile::{self, Compilation, Output};

/// For each file that one call compiles.
const TIME_LIMIT: Duration = Duration::from_secs(600);

pub(super) struct Make<'m> {
    pub folder: Folder<'m>,
    /// As the Makefile spells them: the object of the tests, and the folder of the project's.
    tests_object: String,
    objects: String,
}

impl<'m> Make<'m> {
    pub fn new(folder: Folder<'m>) -> Result<Self> {
        let make = Self { folder, tests_object: String::new(), objects: String::new() };
        let text = make.run(&["folders".into()])?.text;
        let folders: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("folder: ")).collect();
        let [own, shared] = folders[..] else {
            let why = format!("GNU make refuses it; correct this:\n{text}");
            return Err(Error::bad_file(make.folder.path.join("Makefile"), why));
        };
        Ok(Self { tests_object: format!("{own}/tests.o"), objects: shared.into(), ..make })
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
        self.run(&["syntax".into(), format!("COMMAND={}", makefile::command(compilation)?)])
    }

    fn object(&self, unit: &Compilation) -> String {
        format!("{}/{}", self.objects, makefile::object(unit))
    }

    pub fn compile_tests(&self) -> Result<Output> {
        self.run(std::slice::from_ref(&self.tests_object))
    }

    /// Those that do not compile are left with no object.
    pub fn compile(&mut self, units: &[Compilation]) -> Result<Output> {
        self.folder.write(makefile::SOURCES, &makefile::sources(units)?)?;
        self.run(&units.iter().map(|unit| self.object(unit)).collect::<Vec<_>>())
    }

    pub fn link(&mut self, units: &[Compilation]) -> Result<Output> {
        self.folder.write(makefile::SOURCES, &makefile::sources(units)?)?;
        self.run(&["program".into(), "LINK_REPORT=-Wl,--no-demangle".into()])
    }

    /// Absent if the unit did not compile.
    pub fn symbols_of(&self, unit: &Compilation) -> Option<Symbols> {
        symbols::read(&self.folder.path.join(self.object(unit)))
    }

    pub fn symbols_of_tests(&self) -> Symbols {
        symbols::read(&self.folder.path.join(&self.tests_object)).unwrap_or_default()
    }
}
