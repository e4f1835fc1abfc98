//! `focal test`.

use std::path::PathBuf;
use std::process::ExitCode;

use focal::text;

use super::Common;
use super::inputs::Inputs;
use super::output;
use super::progress::StderrProgress;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// The folder to write the tests in. Your changes there are kept
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Make up to N small changes to each function, and add tests that tell them from the code
    #[arg(long, value_name = "N", default_value_t = 20)]
    mutants: u32,
}

pub fn run(common: &Common, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let project = common.open()?;
    let mut options = arguments.inputs.options(&project);
    options.mutants = arguments.mutants;
    let report = project.test(&options, &arguments.out, &StderrProgress::new())?;
    output::print(common, &report, text::write_tests)?;
    Ok(if report.failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
