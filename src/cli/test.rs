//! `focal test`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use focal::{TestReport, VerifyOptions};

use super::Common;
use super::model::seconds;
use super::names::{AnyFunctions, locate};
use super::output::{self, counted};
use super::progress::StderrProgress;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("chosen").args(["functions", "within", "changed"]))]
pub struct Arguments {
    #[command(flatten)]
    functions: AnyFunctions,
    /// Test every function in a file or folder
    #[arg(long = "in", value_name = "FILE_OR_FOLDER")]
    within: Vec<String>,
    /// Test the functions that differ from a git revision, and those of untracked files
    #[arg(long, value_name = "REV")]
    changed: Option<String>,
    /// The folder to write the tests in. Your changes there are kept
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How long to generate inputs for each source file [default: 10]
    #[arg(long, value_name = "N", value_parser = seconds)]
    seconds: Option<Duration>,
    /// Generate this many inputs for each source file instead, which --seed makes repeatable
    #[arg(long, value_name = "N")]
    runs: Option<u64>,
    /// Make up to N small changes to each function, and add tests that tell them from the code
    #[arg(long, value_name = "N", default_value_t = 20)]
    mutants: u32,
    /// Choose other mutants, and other generated inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

pub fn run(common: &Common, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let (project, mut options) = (common.open()?, VerifyOptions::default());
    options.functions = arguments.functions.selectors();
    (options.paths, options.changed) = (locate(&project, &arguments.within), arguments.changed);
    (options.time, options.runs) = (arguments.seconds, arguments.runs);
    (options.mutants, options.seed) = (arguments.mutants, arguments.seed);
    let report = project.test(&options, &arguments.out, &StderrProgress::new())?;
    output::print(common, &report, write)?;
    Ok(if report.failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn write(out: &mut dyn Write, report: &TestReport) -> io::Result<()> {
    let mut totals = [0; 4];
    for it in &report.functions {
        let name = &it.function.qualified_name;
        let (taken, branches) = it.coverage.as_ref().map_or((0, 0), |it| (it.branches_taken(), it.branches.len()));
        let (killed, tests) = (it.mutants - it.surviving_mutants.len(), counted(it.tests.len(), "test"));
        totals.iter_mut().zip([taken, branches, killed, it.mutants]).for_each(|(total, count)| *total += count);
        match &it.skipped {
            Some(reason) => writeln!(out, "{name}: not tested: {reason}")?,
            None => {
                writeln!(out, "{name}: {tests}, {taken} of {branches} branches, {killed} of {} mutants", it.mutants)?
            }
        }
    }
    for it in report.findings.iter().filter(|it| !it.is_dismissed) {
        writeln!(out, "suspected bug at {}:{}: {}", it.file, it.line, it.cause)?;
    }
    for it in &report.failures {
        writeln!(out, "no tests of {}: {}", it.name, it.reason)?;
    }
    if report.files.is_empty() {
        return writeln!(out, "there is nothing to test");
    }
    writeln!(out)?;
    for it in &report.files {
        let (tests, known) = (counted(it.tests, "test"), counted(it.known_failures, "known failure"));
        let framework = it.framework.as_ref().map(|name| format!(", with {name}")).unwrap_or_default();
        writeln!(out, "{}: {tests} and {known}{framework}", report.folder.join(&it.file).display())?;
        if it.dropped_tests + it.dropped_assertions > 0 {
            let (tests, assertions) = (counted(it.dropped_tests, "test"), counted(it.dropped_assertions, "assertion"));
            writeln!(out, "  left out {tests} and {assertions}, which did not compile or pass in every build")?;
        }
    }
    for name in &report.kept {
        let has_news = report.folder.join(format!("{name}.new")).exists();
        let news = if has_news { format!("; focal's own is in {name}.new") } else { String::new() };
        writeln!(out, "kept your {name}{news}")?;
    }
    let ([taken, branches, killed, mutants], folder) = (totals, report.folder.display());
    writeln!(out, "the tests take {taken} of {branches} branches, and kill {killed} of {mutants} mutants")?;
    writeln!(out, "run them with `make -C {folder}`, or in CMake with add_subdirectory({folder})")
}
