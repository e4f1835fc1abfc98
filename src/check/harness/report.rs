//! What `harness` is asked, and what it made.

use std::path::PathBuf;

use serde::Serialize;

use crate::base::model::{Place, Settings};
use crate::check::program::Stub;
use crate::compile::Compilation;

/// How the source is read for a harness.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct HarnessOptions {
    /// The database remembers each of these that is set.
    pub settings: Settings,
    /// Forget the settings that it remembers first.
    pub forget_settings: bool,
}

/// What was written, and what the test program is made of.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct HarnessReport {
    /// The function under test.
    pub function: Place,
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
    /// How many scenarios have a pending test.
    pub pending_tests: usize,
    /// Why there is no smoke test, if there is none.
    pub smoke_obstacle: Option<String>,
    /// The files that a user had changed. Each is as it was. If focal has something new for one, that is in `NAME.new`.
    pub kept_files: Vec<String>,
}
