//! `focal harness`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use focal::{HarnessOptions, HarnessReport, HarnessesReport};

use super::Common;
use super::flags::Flags;
use super::names;
use super::output::{self, counted, some_of};
use super::progress::StderrProgress;

#[derive(clap::Args)]
pub struct Arguments {
    /// A name, a qualified name or FILE:LINE
    #[arg(value_name = "FUNC", required_unless_present = "within")]
    functions: Vec<String>,
    /// Look for FUNC only in files whose path ends like this
    #[arg(long, value_name = "HINT", requires = "functions")]
    file: Option<String>,
    /// Take every function in a file or folder
    #[arg(long = "in", value_name = "FILE_OR_FOLDER")]
    within: Vec<String>,
    /// The folder to write it in. Tests that you have written there are kept
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Replace the callees whose names match with doubles, whose results a test sets. The harness remembers it
    #[arg(long, value_name = "GLOB")]
    stub: Vec<String>,
    /// Forget the globs that the harness remembers
    #[arg(long)]
    reset_stubs: bool,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(common: &Common, arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let project = common.open()?;
    let mut options = HarnessOptions::default();
    options.settings = arguments.flags.settings(&project);
    options.forget_settings = arguments.flags.reset_flags;
    options.stubs.clone_from(&arguments.stub);
    options.forget_stubs = arguments.reset_stubs;
    let functions: Vec<_> =
        arguments.functions.iter().map(|it| names::selector(it, arguments.file.as_deref())).collect();
    let within = names::locate(&project, &arguments.within);
    let report = project.harnesses(&functions, &within, &arguments.out, &options, &StderrProgress::new())?;
    match &report.harnesses[..] {
        [only] if only.folder == report.folder => output::print(common, only, |out, _| write_text(out, &report))?,
        _ => output::print(common, &report, write_text)?,
    }
    Ok(if report.failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn write_text(out: &mut dyn Write, report: &HarnessesReport) -> io::Result<()> {
    report.harnesses.iter().try_for_each(|harness| write_harness(out, harness))?;
    report.failures.iter().try_for_each(|it| writeln!(out, "no harness for {}: {}", it.name, it.reason))?;
    let folder = report.folder.to_string_lossy();
    writeln!(out, "run it with: make -C {}", shlex::try_quote(&folder).unwrap_or_default())
}

fn write_harness(out: &mut dyn Write, report: &HarnessReport) -> io::Result<()> {
    match report.functions.len() {
        1 => writeln!(out, "harness for {}", report.function)?,
        count => writeln!(out, "harness for {count} functions of {}", report.function.file)?,
    }
    let advice = if report.pending_tests == 0 { " (`focal summarize` finds scenarios)" } else { "" };
    let tests = report.folder.join(&report.tests_file);
    writeln!(out, "tests: {}, with {} pending{advice}", tests.display(), counted(report.pending_tests, "scenario"))?;
    for it in &report.functions {
        if let Some(obstacle) = &it.smoke_obstacle {
            writeln!(out, "no smoke test of {}, since {obstacle}", it.function.qualified_name)?;
        }
    }
    report.left_out_functions.iter().try_for_each(|it| writeln!(out, "left out: {}, since {}", it.name, it.reason))?;
    writeln!(out, "linked: {} and {}", report.compilation.unit, counted(report.linked_files.len(), "other file"))?;
    let stubs: Vec<_> = report.stubs.iter().map(|stub| stub.name.clone()).collect();
    let doubles: Vec<_> = report.doubles.iter().map(|double| double.name.clone()).collect();
    for (label, items) in [
        ("doubles", &doubles),
        ("stubs (support/stubs.c says why)", &stubs),
        ("flags guessed to make it compile", &report.guessed_flags),
        ("flags left out (add those that you trust to the Makefile)", &report.left_out_flags),
        ("kept as you changed them (any news is in NAME.new)", &report.kept_files),
    ] {
        if !items.is_empty() {
            writeln!(out, "{label}: {}", some_of(items))?;
        }
    }
    Ok(())
}
