//! `focal dismiss`.

use std::process::ExitCode;

use super::names::OneFunction;
use super::progress::StderrProgress;
use super::{Common, output};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    function: OneFunction,
    /// The expression of one violated condition, or the cause of one crash [default: all of the function's]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    only: Option<String>,
}

pub fn run(common: &Common, arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let (function, only) = (arguments.function.selector(), arguments.only.as_deref());
    let report = common.open()?.dismiss(&function, only, &StderrProgress::new())?;
    output::print(common, &report, |out, report| {
        writeln!(out, "dismissed in {}, until its code changes:", report.function)?;
        report.dismissed.iter().try_for_each(|subject| writeln!(out, "  {subject}"))
    })?;
    Ok(ExitCode::SUCCESS)
}
