//! `focal impact`.

use std::process::ExitCode;

use focal::{Purpose, text};

use super::Common;
use super::output;
use super::progress::StderrProgress;

#[derive(clap::Args)]
pub struct Arguments {
    /// The git revision to compare the files with, such as HEAD or main
    #[arg(value_name = "REV")]
    revision: String,
}

pub fn run(common: &Common, arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let report = common.open_to(Purpose::Query)?.impact(&arguments.revision, &StderrProgress::new())?;
    output::print(common, &report, text::write_impact)?;
    Ok(ExitCode::SUCCESS)
}
