//! `focal show`.

mod diagram;
mod rollup;
mod text;

use std::process::ExitCode;

use focal::{Call, ClosureFunction, Outcome, Purpose};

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
    if let Some(report) = project.show_rollup(&function, &StderrProgress::new())? {
        let is_text = matches!(arguments.format, Format::Text);
        anyhow::ensure!(is_text, "{} has no call graph; leave out --format, or name a function", report.rollup);
        output::print(common, &report, rollup::write)?;
        return Ok(ExitCode::SUCCESS);
    }
    let report = project.show(&function, &StderrProgress::new())?;
    let write = match arguments.format {
        Format::Text => text::write,
        Format::Dot => diagram::write_dot,
        Format::Mermaid => diagram::write_mermaid,
    };
    output::print(common, &report, write)?;
    Ok(ExitCode::SUCCESS)
}

/// The first call of each function that `caller` calls, without those that it only mentions.
fn distinct_calls(caller: &ClosureFunction) -> Vec<&Call> {
    let mut seen = std::collections::HashSet::new();
    let made = caller.calls.iter().filter(|call| call.outcome != Outcome::NotCalled);
    made.filter(|call| seen.insert((call.callee_id, &call.callee_name, call.outcome))).collect()
}

/// Why the closure does not go on at a call.
fn boundary(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Depth => "cut by --depth",
        Outcome::StopAt => "cut by --stop-at",
        Outcome::TooManyTargets => "one of too many targets",
        Outcome::TestOnly => "only in tests",
        other => other.as_str(),
    }
}
