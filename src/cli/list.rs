//! `focal list`.

use std::process::ExitCode;

use focal::{ListOptions, Purpose, text};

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
        text::write_symbols(out, report)?;
        if report.is_truncated {
            writeln!(out, "cut after {}; --limit 0 lists all", report.symbols.len())?;
        }
        Ok(())
    })?;
    Ok(ExitCode::SUCCESS)
}
