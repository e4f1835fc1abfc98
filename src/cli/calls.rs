//! `focal callers`, `focal callees` and `focal path`.

use std::process::ExitCode;

use focal::{CallsOptions, Purpose, Selector, text};

use super::Common;
use super::names::OneFunction;
use super::output;
use super::progress::StderrProgress;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    function: OneFunction,
    /// Go this many calls away
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    depth: u32,
}

#[derive(clap::Args)]
pub struct PathArguments {
    /// The function to start in: a name, a qualified name or FILE:LINE
    from: String,
    /// The function to reach
    to: String,
}

impl Arguments {
    fn parts(&self) -> (Selector, CallsOptions) {
        let mut options = CallsOptions::default();
        options.depth = self.depth;
        (self.function.selector(), options)
    }
}

pub fn callers(common: &Common, arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let (function, options) = arguments.parts();
    let report = common.open_to(Purpose::Query)?.callers(&function, &options, &StderrProgress::new())?;
    output::print(common, &report, text::write_callers)?;
    Ok(ExitCode::SUCCESS)
}

pub fn callees(common: &Common, arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let (function, options) = arguments.parts();
    let report = common.open_to(Purpose::Query)?.callees(&function, &options, &StderrProgress::new())?;
    output::print(common, &report, text::write_callees)?;
    Ok(ExitCode::SUCCESS)
}

pub fn path(common: &Common, arguments: PathArguments) -> anyhow::Result<ExitCode> {
    let (from, to) = (Selector::new(arguments.from), Selector::new(arguments.to));
    let report = common.open_to(Purpose::Query)?.path(&from, &to, &StderrProgress::new())?;
    output::print(common, &report, text::write_path)?;
    Ok(if report.calls.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
