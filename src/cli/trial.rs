//! `focal try`.

use std::io::{self, Read};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use focal::TrialOptions;

use super::Common;
use super::names;
use super::output;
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
    let printed = output::print(common, &report, focal::text::write_trial);
    // A closed pipe must not turn a failure into a success.
    if !report.passes {
        return Ok(ExitCode::FAILURE);
    }
    printed?;
    Ok(ExitCode::SUCCESS)
}
