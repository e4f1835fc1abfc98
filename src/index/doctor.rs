//! `doctor`: how well the project is understood, and what would help.

use serde::Serialize;

use crate::base::{error::Result, progress::Progress};
use crate::index::Workspace;
use crate::index::indexing::{IndexOptions, TroubledFile};

/// How many missing includes and flags the advice names.
const ADVISED: usize = 3;

/// How well the project is understood.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct DoctorReport {
    /// How many files are indexed, wholly or in part.
    pub files_indexed: u64,
    /// Whether the project has a file that compiler flags apply to.
    pub uses_flags: bool,
    /// The file that compiler flags came from, if they were not inferred.
    pub flags_file: Option<String>,
    /// Calls with a callee in the project.
    pub calls_resolved: u64,
    /// Calls of a name that the project does not define.
    pub calls_external: u64,
    /// Calls whose callee is not known.
    pub calls_unresolved: u64,
    /// The files that are skipped or incomplete.
    pub troubled_files: Vec<TroubledFile>,
    /// The includes that were not found, each with the number of files that want it.
    pub missing_includes: Vec<Tally>,
    /// The macros that were taken to be defined, each with the number of files that needed it.
    pub assumed_macro_counts: Vec<Tally>,
    /// The flags that would compile more, each with the number of functions that it brings in.
    pub enabling_flags: Vec<Tally>,
    /// What to try, most helpful first.
    pub advice: Vec<String>,
}

/// A name and a count.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Tally {
    /// What is counted.
    pub name: String,
    /// How many.
    pub count: u32,
}

impl Workspace {
    pub fn doctor(&self, options: &IndexOptions, progress: &dyn Progress) -> Result<DoctorReport> {
        let index = self.index(options, progress)?;
        let (resolved, external, unresolved) = self.store.call_counts()?;
        let tallies = |rows: Vec<_>| rows.into_iter().map(|(name, count)| Tally { name, count }).collect();
        let mut report = DoctorReport {
            files_indexed: index.files_indexed,
            uses_flags: index.uses_flags,
            flags_file: index.flags_file,
            calls_resolved: resolved as u64,
            calls_external: external as u64,
            calls_unresolved: unresolved as u64,
            troubled_files: index.troubled_files,
            missing_includes: tallies(self.store.missing_imports()?),
            assumed_macro_counts: tallies(self.store.assumed_macros()?),
            enabling_flags: tallies(self.store.enabling_flags()?),
            advice: Vec::new(),
        };
        if report.uses_flags {
            report.advice = advice(&report);
        }
        Ok(report)
    }
}

/// All of it is about compiler flags.
fn advice(report: &DoctorReport) -> Vec<String> {
    let guesses = report.assumed_macro_counts.len() + report.missing_includes.len() + report.enabling_flags.len();
    let database = (report.flags_file.is_none() && guesses > 0).then(|| {
        "--compile-commands FILE gives the true flags; CMake writes it with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, and `bear -- make` does for make".into()
    });
    let includes = report.missing_includes.iter().take(ADVISED).map(|Tally { name, count }| {
        format!(
            "-I with the folder that holds {name}, if it is generated or a dependency's (files that want it: {count})"
        )
    });
    let assumed = report.assumed_macro_counts.iter().take(ADVISED).map(|Tally { name, count }| {
        format!("-D{name} confirms an assumption, and -U{name} rules it out (files that needed it: {count})")
    });
    let flags =
        report.enabling_flags.iter().take(ADVISED).map(|Tally { name, count }| {
            format!("{name}, if your build sets it (functions that it brings in: {count})")
        });
    database.into_iter().chain(includes).chain(assumed).chain(flags).collect()
}
