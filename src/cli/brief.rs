//! `focal brief`.

use std::process::ExitCode;

use focal::{Brief, BriefOptions};

use super::Common;
use super::names::selector;
use super::output;
use super::progress::StderrProgress;

#[derive(clap::Args)]
pub struct Arguments {
    /// A name, a qualified name or FILE:LINE
    #[arg(value_name = "FUNC", required_unless_present = "schema")]
    function: Option<String>,
    /// Look for FUNC only in files whose path ends like this
    #[arg(long, value_name = "HINT")]
    file: Option<String>,
    /// Fill up to this many tokens [default: stop when a reader has enough, and at 8000]
    #[arg(long, value_name = "N")]
    budget_tokens: Option<u32>,
    /// Print the JSON Schema of a brief instead
    #[arg(long, conflicts_with = "function")]
    schema: bool,
}

pub fn run(common: &Common, arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let Some(function) = &arguments.function else {
        output::print(common, &Brief::schema(), |out, schema| writeln!(out, "{schema:#}"))?;
        return Ok(ExitCode::SUCCESS);
    };
    let mut options = BriefOptions::default();
    (options.budget_tokens, options.fit_json) = (arguments.budget_tokens, common.json);
    let brief =
        common.open()?.brief(&selector(function, arguments.file.as_deref()), &options, &StderrProgress::new())?;
    output::print(common, &brief, |out, brief| write!(out, "{}", brief.to_markdown()))?;
    Ok(ExitCode::SUCCESS)
}
