//! `focal try`.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use focal::{TrialOptions, TrialReport};

use super::Common;
use super::names;
use super::output::{self, counted};
use super::progress::StderrProgress;

/// More than the library takes, so that it can refuse an endless stream.
const MAX_READ_BYTES: u64 = 2 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// A name, a qualified name or FILE:LINE
    #[arg(value_name = "FUNC")]
    function: String,
    /// A file of tests as a harness has them, or - for stdin
    test: PathBuf,
    /// Look for FUNC only in files whose path ends like this
    #[arg(long, value_name = "HINT")]
    file: Option<String>,
    /// Replace the callees whose names match with doubles, whose results the test sets
    #[arg(long, value_name = "GLOB")]
    stub: Vec<String>,
    /// Run it against up to N mutants [default: 100]
    #[arg(long, value_name = "N")]
    mutants: Option<u32>,
}

pub fn run(common: &Common, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let mut text = String::new();
    let read = match arguments.test.to_str() {
        Some("-") => io::stdin().take(MAX_READ_BYTES).read_to_string(&mut text),
        _ => std::fs::File::open(&arguments.test).and_then(|file| file.take(MAX_READ_BYTES).read_to_string(&mut text)),
    };
    read.with_context(|| format!("cannot read {}", arguments.test.display()))?;
    let mut options = TrialOptions::default();
    (options.stubs, options.mutants) = (arguments.stub, arguments.mutants);
    let function = names::selector(&arguments.function, arguments.file.as_deref());
    let report = common.open()?.try_test(&function, &text, &options, &StderrProgress::new())?;
    let printed = output::print(common, &report, write_text);
    // A closed pipe must not turn a failure into a success.
    if !report.passes {
        return Ok(ExitCode::FAILURE);
    }
    printed?;
    Ok(ExitCode::SUCCESS)
}

fn write_text(out: &mut dyn Write, report: &TrialReport) -> io::Result<()> {
    if !report.passes {
        writeln!(out, "{}", report.output)?;
        match (report.compiles, report.runs_passed) {
            (false, _) => writeln!(out, "it does not compile")?,
            (true, 0) => writeln!(out, "it fails")?,
            (true, count) => {
                writeln!(out, "it is flaky: it fails after it passed {}", counted(count as usize, "time"))?
            }
        }
        return report.errors.iter().try_for_each(|error| writeln!(out, "  {error}"));
    }
    writeln!(out, "it passes {} under the sanitizers", counted(report.runs_passed as usize, "time"))?;
    if !report.calls_function {
        return writeln!(out, "no call of {} was seen", report.function);
    }
    if !report.has_baseline {
        writeln!(out, "no coverage is stored for {}, so all counts as added", report.function)?;
    }
    for (title, branches) in [("adds", &report.added_branches), ("still not taken", &report.open_branches)] {
        for it in branches {
            writeln!(out, "  {title}: line {}, `{}` {}", it.line, it.condition, it.direction)?;
        }
    }
    writeln!(out, "it kills {} of {}", report.mutants_killed, counted(report.mutants_tried, "mutant"))?;
    for (title, mutants) in [("adds", &report.added_mutants), ("still alive", &report.surviving_mutants)] {
        mutants.iter().try_for_each(|it| writeln!(out, "  {title}: line {}, {}", it.line, it.change))?;
    }
    Ok(())
}
