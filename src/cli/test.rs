//! `focal test`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use focal::{VerifyOptions, text};

use super::Common;
use super::model::seconds;
use super::names::{AnyFunctions, locate};
use super::output;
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
    output::print(common, &report, text::write_tests)?;
    Ok(if report.failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
