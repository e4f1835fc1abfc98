//! `doctor`: how well the project is understood, and what would help.

use serde::Serialize;

use crate::base::{error::Result, progress::Progress};
use crate::compile::{Choice, Flags};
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
    /// What was read of the build, for want of a compile database.
    pub build_files: Option<BuildFiles>,
    /// The folders of the system headers whose macros conditions see. With none, those macros count as undefined.
    pub system_header_folders: Vec<String>,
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

/// What was read of CMake's, Meson's or Automake's files.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct BuildFiles {
    /// Their paths, the top one first.
    pub files: Vec<String>,
    /// Why nothing is taken from them, if that is so.
    pub problem: Option<String>,
    /// How many source files a default build for the target takes.
    pub units_taken: usize,
    /// Those that it takes only if an option is changed.
    pub units_optional: Vec<String>,
    /// Those that it takes only for other systems.
    pub units_for_other_systems: Vec<String>,
    /// Those that it takes under conditions that cannot be told, and those that it does not name.
    pub units_undecided: Vec<String>,
    /// The macros that it defines for some of them.
    pub macros: Vec<String>,
}

impl BuildFiles {
    fn of(flags: &Flags) -> Option<Self> {
        let described = &flags.described;
        if described.files.is_empty() {
            return None;
        }
        Some(Self {
            files: described.files.clone(),
            problem: described.problem.clone(),
            units_taken: described.units_taken,
            units_optional: described.units(Choice::Optional),
            units_for_other_systems: described.units(Choice::OtherSystem),
            units_undecided: [Choice::Unknown, Choice::Unlisted].map(|it| described.units(it)).concat(),
            macros: described.macros.iter().filter(|_| flags.are_guessed()).cloned().collect(),
        })
    }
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
        let snapshot = self.current_snapshot()?;
        let (flags, mut folders) = (snapshot.flags(), snapshot.flags().used_system_folders());
        folders.retain(|_| index.uses_flags);
        let mut report = DoctorReport {
            build_files: BuildFiles::of(flags),
            system_header_folders: folders.iter().map(|folder| folder.display().to_string()).collect(),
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
            report.missing_includes.retain(|it| !folders.iter().any(|folder| folder.join(&it.name).is_file()));
            report.advice = advice(&report, flags.described.command);
        }
        Ok(report)
    }
}

/// All of it is about compiler flags. `command` has the project's build write a compile database.
fn advice(report: &DoctorReport, command: Option<&str>) -> Vec<String> {
    let guesses = report.assumed_macro_counts.len() + report.missing_includes.len() + report.enabling_flags.len();
    let database = match command {
        _ if report.flags_file.is_some() => None,
        Some(command) => Some(format!("`{command}` writes a compile_commands.json with the true flags")),
        None if guesses == 0 => None,
        None => Some("--compile-commands FILE gives the true flags; CMake writes it with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, and `bear -- make` does for make".into()),
    };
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
