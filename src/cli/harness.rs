//! `focal harness`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use focal::{HarnessOptions, HarnessReport};

use super::Common;
use super::flags::Flags;
use super::names::OneFunction;
use super::output::{self, counted, some_of};
use super::progress::StderrProgress;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    function: OneFunction,
    /// The folder to write it in. Tests that you have written there are kept
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(common: &Common, arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let project = common.open()?;
    let mut options = HarnessOptions::default();
    options.settings = arguments.flags.settings(&project);
    options.forget_settings = arguments.flags.reset_flags;
    let function = arguments.function.selector();
    let report = project.harness(&function, &arguments.out, &options, &StderrProgress::new())?;
    output::print(common, &report, write_text)?;
    Ok(ExitCode::SUCCESS)
}

fn write_text(out: &mut dyn Write, report: &HarnessReport) -> io::Result<()> {
    writeln!(out, "harness for {}", report.function)?;
    let advice = if report.pending_tests == 0 { " (`focal summarize` finds scenarios)" } else { "" };
    let tests = report.folder.join(&report.tests_file);
    writeln!(out, "tests: {}, with {} pending{advice}", tests.display(), counted(report.pending_tests, "scenario"))?;
    if let Some(obstacle) = &report.smoke_obstacle {
        writeln!(out, "no smoke test, since {obstacle}")?;
    }
    writeln!(out, "linked: {} and {}", report.compilation.unit, counted(report.linked_files.len(), "other file"))?;
    let stubs: Vec<_> = report.stubs.iter().map(|stub| stub.name.clone()).collect();
    for (label, items) in [
        ("stubs (support/stubs.c says why)", &stubs),
        ("flags guessed to make it compile", &report.guessed_flags),
        ("flags left out (add those that you trust to the Makefile)", &report.left_out_flags),
        ("kept as you changed them (any news is in NAME.new)", &report.kept_files),
    ] {
        if !items.is_empty() {
            writeln!(out, "{label}: {}", some_of(items))?;
        }
    }
    let folder = report.folder.to_string_lossy();
    writeln!(out, "run it with: make -C {}", shlex::try_quote(&folder).unwrap_or_default())
}
