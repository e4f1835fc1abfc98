//! `focal list`.

use std::process::ExitCode;

use focal::{ListOptions, Purpose, Symbol};

use super::Common;
use super::output;
use super::progress::StderrProgress;

#[derive(clap::Args)]
pub struct Arguments {
    /// A glob of the name or the qualified name, such as 'Quic*Add*'
    pattern: Option<String>,
    /// Keep to the files whose path ends so, or to a folder
    #[arg(long, value_name = "HINT")]
    file: Option<String>,
    /// Keep to these kinds: function, method, class, struct, union, enum, typedef, field, variable, constant, macro, ...
    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',')]
    kinds: Vec<String>,
    /// List at most this many, or all if it is 0
    #[arg(long, value_name = "N", default_value_t = 200)]
    limit: usize,
}

pub fn run(common: &Common, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let mut options = ListOptions::default();
    options.pattern = arguments.pattern;
    options.file = arguments.file;
    options.kinds = arguments.kinds;
    options.limit = Some(arguments.limit).filter(|limit| *limit > 0);
    let report = common.open_to(Purpose::Query)?.list(&options, &StderrProgress::new())?;
    output::print(common, &report, |out, report| {
        report.symbols.iter().try_for_each(|symbol| writeln!(out, "{}", line(symbol)))?;
        match report.symbols.len() {
            0 => writeln!(out, "no symbol matches"),
            shown if report.is_truncated => writeln!(out, "cut after {shown}; --limit 0 lists all"),
            _ => Ok(()),
        }
    })?;
    Ok(ExitCode::SUCCESS)
}

pub fn line(symbol: &Symbol) -> String {
    let name = if symbol.name.is_empty() { "(unnamed)" } else { &symbol.qualified_name };
    format!("{}:{}: {} {name}", symbol.file, symbol.start_line, symbol.kind)
}
