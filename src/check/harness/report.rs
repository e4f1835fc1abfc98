//! What `harness` is asked, and what it made.

use std::path::PathBuf;

use serde::Serialize;

use crate::base::model::{Place, Settings};
use crate::check::program::{Double, Stub};
use crate::compile::Compilation;

/// How the source is read for a harness, and what is replaced in it.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct HarnessOptions {
    /// The database remembers each of these that is set.
    pub settings: Settings,
    /// Forget the settings that it remembers first.
    pub forget_settings: bool,
    /// Globs of the names of callees to replace with doubles. The harness remembers them.
    pub stubs: Vec<String>,
    /// Forget the globs that it remembers first.
    pub forget_stubs: bool,
}

/// The harnesses of some functions, one for each source file.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct HarnessesReport {
    /// The folder that was given. It is the harness if there is one file, and else has a folder for each.
    pub folder: PathBuf,
    /// Those that build.
    pub harnesses: Vec<HarnessReport>,
    /// The files that got none.
    pub failures: Vec<LeftOut>,
}

/// A file or a function that has no tests.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct LeftOut {
    /// Its path, or its qualified name.
    pub name: String,
    /// Why not.
    pub reason: String,
}

/// A function that has tests in a harness.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Tested {
    /// The function.
    pub function: Place,
    /// How many of its scenarios have a pending test.
    pub pending_tests: usize,
    /// Why it has no smoke test, if it has none.
    pub smoke_obstacle: Option<String>,
}

/// What was written, and what the test program is made of.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct HarnessReport {
    /// The first function that was asked for.
    pub function: Place,
    /// All the functions under test, also those of earlier runs.
    pub functions: Vec<Tested>,
    /// The others, if the whole file was asked for.
    pub left_out_functions: Vec<LeftOut>,
    /// The harness's folder.
    pub folder: PathBuf,
    /// The file in it that tests go in.
    pub tests_file: String,
    /// How that is compiled.
    pub compilation: Compilation,
    /// The flags that were added because some file compiled only with them.
    pub guessed_flags: Vec<String>,
    /// The project's flags that are not used: focal does not know them to be harmless, or this compiler refuses them.
    pub left_out_flags: Vec<String>,
    /// The project's other files that are linked.
    pub linked_files: Vec<String>,
    /// What is still undefined then.
    pub stubs: Vec<Stub>,
    /// The callees that are replaced.
    pub doubles: Vec<Double>,
    /// How many scenarios have a pending test.
    pub pending_tests: usize,
    /// Why `function` has no smoke test, if it has none.
    pub smoke_obstacle: Option<String>,
    /// The files that a user had changed. Each is as it was, but for the tests of new functions. If focal has something new for one, that is in `NAME.new`.
    pub kept_files: Vec<String>,
}
