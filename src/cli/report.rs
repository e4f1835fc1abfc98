//! `focal report`.

use std::path::PathBuf;
use std::process::ExitCode;

use focal::{Purpose, ReportOptions};

use super::Common;
use super::names::selector;
use super::output::{self, counted};
use super::progress::StderrProgress;

#[derive(clap::Args)]
pub struct Arguments {
    /// A name, a qualified name or FILE:LINE [default: all that is built]
    #[arg(value_name = "FUNC")]
    function: Option<String>,
    /// Look for FUNC only in files whose path ends like this
    #[arg(long, value_name = "HINT", requires = "function")]
    file: Option<String>,
    /// The page to write
    #[arg(long, value_name = "FILE.html")]
    out: PathBuf,
}

pub fn run(common: &Common, arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let mut options = ReportOptions::default();
    options.function = arguments.function.as_ref().map(|function| selector(function, arguments.file.as_deref()));
    let page = common.open_to(Purpose::Query)?.report(&arguments.out, &options, &StderrProgress::new())?;
    output::print(common, &page, |out, page| {
        writeln!(out, "wrote {}, with {}", page.file, counted(page.total_functions, "function"))
    })?;
    Ok(ExitCode::SUCCESS)
}
