//! `focal callers`, `focal callees` and `focal path`.

use std::io::{self, Write};
use std::process::ExitCode;

use focal::{CallSite, CallsOptions, CallsReport, ConnectionType, Purpose, Selector};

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
    output::print(common, &report, |out, report| write_report(out, report, "has no callers"))?;
    Ok(ExitCode::SUCCESS)
}

pub fn callees(common: &Common, arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let (function, options) = arguments.parts();
    let report = common.open_to(Purpose::Query)?.callees(&function, &options, &StderrProgress::new())?;
    output::print(common, &report, |out, report| write_report(out, report, "calls nothing"))?;
    Ok(ExitCode::SUCCESS)
}

pub fn path(common: &Common, arguments: PathArguments) -> anyhow::Result<ExitCode> {
    let (from, to) = (Selector::new(arguments.from), Selector::new(arguments.to));
    let report = common.open_to(Purpose::Query)?.path(&from, &to, &StderrProgress::new())?;
    output::print(common, &report, |out, report| {
        if report.calls.is_empty() {
            writeln!(out, "no known calls lead from {} to {}", report.from, report.to)?;
        }
        report.calls.iter().try_for_each(|call| write_call(out, call, 0))
    })?;
    Ok(if report.calls.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn write_report(out: &mut dyn Write, report: &CallsReport, if_none: &str) -> io::Result<()> {
    if report.calls.is_empty() {
        writeln!(out, "{} {if_none}", report.function)?;
    }
    report.calls.iter().try_for_each(|call| write_call(out, call, 2 * (call.depth as usize - 1).min(20)))?;
    report.hints.iter().try_for_each(|hint| writeln!(out, "{}", super::hints::line(hint)))
}

fn write_call(out: &mut dyn Write, call: &CallSite, indent: usize) -> io::Result<()> {
    let marks = [
        (call.connection_type != ConnectionType::Direct).then(|| call.connection_type.to_string()),
        call.callee.is_none().then(|| if call.is_unresolved { "unresolved" } else { "external" }.into()),
        call.via_macro.as_ref().map(|name| format!("via {name}")),
        matches!(call.origin.as_str(), "manual" | "model").then(|| format!("{} link", call.origin)),
    ];
    let marks: Vec<_> = marks.into_iter().flatten().collect();
    let marks = if marks.is_empty() { String::new() } else { format!(" ({})", marks.join(", ")) };
    let (caller, callee) = (&call.caller, call.callee.as_ref().map_or(&call.callee_name, |it| &it.qualified_name));
    let line = format!("{}:{}: {} -> {callee}{marks}", caller.file, call.call_line, caller.qualified_name);
    writeln!(out, "{:indent$}{line}", "")
}
