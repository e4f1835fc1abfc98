//! `focal sql`.

use std::io;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use focal::{Progress, Purpose, SqlLimit, SqlOptions, text};

use super::Common;
use super::output::{self, counted};
use super::progress::StderrProgress;

#[derive(clap::Args)]
pub struct Arguments {
    /// One SELECT, or - to read it from stdin
    #[arg(required_unless_present = "schema")]
    query: Option<String>,
    /// Print the tables, and what their columns mean
    #[arg(long, conflicts_with = "query")]
    schema: bool,
    /// First bring the database up to date with the source, and make the index if the query needs it
    #[arg(long)]
    refresh: bool,
    /// Print at most this many rows, or all if it is 0 [default: 1000]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Print at most this much, or all if it is 0 [default: 1000000]
    #[arg(long, value_name = "N")]
    max_bytes: Option<usize>,
    /// Fail after this long, or never if it is 0 [default: 10]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
}

pub fn run(common: &Common, arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let purpose = if arguments.refresh { Purpose::Query } else { Purpose::Read };
    let (project, progress) = (common.open_to(purpose)?, StderrProgress::new());
    let query = match arguments.query.as_deref() {
        None => {
            output::print(common, &project.schema()?, text::write_schema)?;
            return Ok(ExitCode::SUCCESS);
        }
        Some("-") => io::read_to_string(io::stdin()).context("cannot read the query from stdin; send it as UTF-8")?,
        Some(query) => query.to_owned(),
    };
    let mut options = SqlOptions::default();
    options.refresh = arguments.refresh;
    options.max_rows = arguments.limit.or(options.max_rows).filter(|most| *most > 0);
    options.max_bytes = arguments.max_bytes.or(options.max_bytes).filter(|most| *most > 0);
    options.timeout = arguments.timeout.map(Duration::from_secs).or(options.timeout).filter(|most| !most.is_zero());
    let report = project.sql(&query, &options, &progress)?;
    output::print(common, &report, text::write_rows)?;
    if let Some(limit) = report.cut_by {
        let flag = if limit == SqlLimit::Rows { "--limit" } else { "--max-bytes" };
        progress.warn(&format!("cut after {}; {flag} 0 lifts that limit", counted(report.rows.len(), "row")));
    }
    Ok(ExitCode::SUCCESS)
}
