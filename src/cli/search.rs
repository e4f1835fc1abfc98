//! `focal search`.

use std::process::ExitCode;

use focal::{Progress, Purpose, SearchOptions, text};

use super::Common;
use super::embed::Server;
use super::output;
use super::progress::StderrProgress;

#[derive(clap::Args)]
pub struct Arguments {
    /// Plain words or identifiers; punctuation is never syntax
    #[arg(required = true)]
    query: Vec<String>,
    /// Keep to the files whose path ends so, or to a folder
    #[arg(long, value_name = "HINT")]
    file: Option<String>,
    /// Keep to these kinds: function, method, class, struct, enum, macro, file, folder, ...
    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',')]
    kinds: Vec<String>,
    /// Print at most this many, or all if it is 0 [default: 10]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Use no vectors, and contact no server
    #[arg(long)]
    keywords_only: bool,
    #[command(flatten)]
    server: Server,
}

pub fn run(common: &Common, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let mut options = SearchOptions::default();
    options.file = arguments.file;
    options.kinds = arguments.kinds;
    options.limit = arguments.limit.map(|limit| if limit == 0 { usize::MAX } else { limit });
    options.keywords_only = arguments.keywords_only;
    options.client = arguments.server.options();
    let progress = StderrProgress::new();
    let report = common.open_to(Purpose::Query)?.search(&arguments.query.join(" "), &options, &progress)?;
    report.warnings.iter().for_each(|warning| progress.warn(warning));
    drop(progress);
    output::print(common, &report, text::write_hits)?;
    Ok(ExitCode::SUCCESS)
}
