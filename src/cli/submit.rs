//! `focal submit`.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use focal::{SubmitOptions, SubmitStatus, SubmitTarget, text};

use super::Common;
use super::names::selector;
use super::output;
use super::progress::StderrProgress;

#[derive(clap::Args)]
pub struct Arguments {
    /// A file with the record as JSON, or - for stdin
    #[arg(value_name = "RECORD", default_value = "-")]
    record: PathBuf,
    /// The ticket that `focal next` gave
    #[arg(long, required_unless_present = "function", conflicts_with_all = ["function", "file"])]
    ticket: Option<String>,
    /// With no ticket: the built function whose record this is, or replaces
    #[arg(long, value_name = "FUNC")]
    function: Option<String>,
    /// Look for FUNC only in files whose path ends like this
    #[arg(long, value_name = "HINT")]
    file: Option<String>,
    /// The name of the model that wrote it
    #[arg(long)]
    model: Option<String>,
    /// Take a summary that repeats a callee's, and drop an expr that fails the checks
    #[arg(long)]
    force: bool,
}

pub fn run(common: &Common, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let path = &arguments.record;
    let record = read(path)
        .with_context(|| format!("cannot read the record from {}, which must be JSON in UTF-8", path.display()))?;
    let by_name =
        || SubmitTarget::Function(selector(&arguments.function.unwrap_or_default(), arguments.file.as_deref()));
    let target = arguments.ticket.map_or_else(by_name, SubmitTarget::Ticket);
    let mut options = SubmitOptions::default();
    options.model = arguments.model;
    options.force = arguments.force;
    let report = common.open()?.submit(&target, &record, &options, &StderrProgress::new())?;
    let printed = output::print(common, &report, text::write_submission);
    if report.status != SubmitStatus::Accepted {
        return Ok(ExitCode::FAILURE);
    }
    printed?;
    Ok(ExitCode::SUCCESS)
}

fn read(path: &Path) -> io::Result<String> {
    if path != Path::new("-") {
        return std::fs::read_to_string(path);
    }
    let mut text = String::new();
    io::stdin().read_to_string(&mut text).map(|_| text)
}
