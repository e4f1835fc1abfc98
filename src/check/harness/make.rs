//! Runs make and the binary tools in a harness's folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::makefile;
use crate::base::error::{Error, Result};
use crate::compile::Compilation;

/// What a tool printed, as the error if it failed.
pub(super) type Said = Result<String, String>;

pub(super) struct Make {
    folder: PathBuf,
    /// The folders of the harness's objects and of the project's, as the Makefile spells them.
    own: String,
    shared: String,
}

impl Make {
    pub fn new(folder: &Path) -> Result<Self> {
        let mut make = Self { folder: folder.into(), own: String::new(), shared: String::new() };
        let said = make.make(["folders".into()])?;
        let (own, shared) = said.as_ref().ok().and_then(|text| text.split_once('\n')).ok_or_else(|| {
            let said = said.as_ref().unwrap_or_else(|text| text);
            Error::bad_file(folder.join("Makefile"), format!("GNU make refuses it; correct this:\n{said}"))
        })?;
        (make.own, make.shared) = (own.into(), shared.lines().next().unwrap_or_default().into());
        Ok(make)
    }

    fn run(&self, program: &str, arguments: impl IntoIterator<Item = String>) -> Result<Said> {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.folder).stdin(Stdio::null());
        // The messages are read, and a make that runs focal must not pass its options on.
        let output = command
            .env("LC_ALL", "C")
            .env_remove("MAKEFLAGS")
            .env_remove("MAKELEVEL")
            .output()
            .map_err(|cause| Error::CannotRun { program: program.into(), cause })?;
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        Ok(if output.status.success() { Ok(text) } else { Err(text) })
    }

    fn make(&self, arguments: impl IntoIterator<Item = String>) -> Result<Said> {
        let jobs = std::thread::available_parallelism().map_or(1, usize::from);
        self.run("make", ["-sk".into(), format!("-j{jobs}")].into_iter().chain(arguments))
    }

    pub fn check_syntax(&self, compilation: &Compilation) -> Result<Said> {
        self.make(["syntax".into(), format!("TRIAL={}", makefile::command(compilation)?)])
    }

    fn tests_object(&self) -> String {
        format!("{}/tests.o", self.own)
    }

    fn object(&self, unit: &Compilation) -> String {
        format!("{}/{}", self.shared, makefile::object(unit))
    }

    pub fn compile_tests(&self) -> Result<Said> {
        self.make([self.tests_object()])
    }

    /// Those that do not compile are left with no object.
    pub fn compile(&self, units: &[Compilation]) -> Result<Said> {
        self.make(units.iter().map(|unit| self.object(unit)))
    }

    pub fn link(&self) -> Result<Said> {
        self.make(["program".into(), "LINK_REPORT=-Wl,--no-demangle".into()])
    }

    /// What a unit gives other files, if it has been compiled.
    pub fn defined_in(&self, unit: &Compilation) -> Result<Option<BTreeSet<String>>> {
        let listing = self.run("nm", ["-Pg".into(), "--defined-only".into(), self.object(unit)])?.ok();
        Ok(listing.map(|text| text.lines().filter_map(|line| line.split(' ').next()).map(Into::into).collect()))
    }

    /// What the tests define and what they leave undefined, as source spells them.
    pub fn names_in_tests(&self) -> Result<[Vec<String>; 2]> {
        let names = |which: &str| -> Result<_> {
            let listing = self.run("nm", ["-C".into(), which.into(), self.tests_object()])?.unwrap_or_default();
            // Each line has an address unless it is undefined, a letter and the name.
            let name = |line: &str| Some(line.split_once(' ')?.1.trim_start().get(2..)?.to_owned());
            Ok(listing.lines().filter_map(name).collect())
        };
        Ok([names("--defined-only")?, names("--undefined-only")?])
    }

    /// The symbols as source spells them, in the same order.
    pub fn demangled(&self, symbols: &[String]) -> Result<Vec<String>> {
        if !symbols.iter().any(|symbol| symbol.starts_with("_Z")) {
            return Ok(symbols.to_vec());
        }
        let names = self.run("c++filt", symbols.iter().cloned())?;
        Ok(names.map_or_else(|_| symbols.to_vec(), |text| text.lines().map(Into::into).collect()))
    }
}
