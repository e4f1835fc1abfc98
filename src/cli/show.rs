//! `focal show`.

use std::process::ExitCode;

use focal::{Purpose, text};

use super::advice::with_flags;
use super::names::FunctionOrRollup;
use super::progress::StderrProgress;
use super::{Common, output};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    function: FunctionOrRollup,
    /// How to print it
    #[arg(long, default_value = "text", conflicts_with = "json")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The record, the facts and the call tree
    Text,
    /// The call graph, for Graphviz
    Dot,
    /// The call graph, as a Mermaid flowchart
    Mermaid,
}

pub fn run(common: &Common, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let function = arguments.function.selector();
    let project = common.open_to(Purpose::Read)?;
    if let Some(mut report) = project.show_rollup(&function, &StderrProgress::new())? {
        let is_text = matches!(arguments.format, Format::Text);
        anyhow::ensure!(is_text, "{} has no call graph; leave out --format, or name a function", report.rollup);
        report.reason = reason_for(common, report.reason);
        output::print(common, &report, text::write_rollup)?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut report = project.show(&function, &StderrProgress::new())?;
    report.reason = reason_for(common, report.reason);
    let write = match arguments.format {
        Format::Text => text::write_function,
        Format::Dot => text::write_dot,
        Format::Mermaid => text::write_mermaid,
    };
    output::print(common, &report, write)?;
    Ok(ExitCode::SUCCESS)
}

/// Text names flags where the library names settings.
fn reason_for(common: &Common, reason: Option<String>) -> Option<String> {
    if common.json { reason } else { reason.as_deref().map(with_flags) }
}
