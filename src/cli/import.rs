//! `focal import`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use focal::ImportReport;

use super::Common;
use super::output::{self, counted, some_of};
use super::progress::StderrProgress;

#[derive(clap::Args)]
pub struct Arguments {
    /// What `focal export` wrote as JSONL, or a semantic-indexer database. It is left as it is
    #[arg(value_name = "FILE")]
    file: PathBuf,
}

pub fn run(common: &Common, arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let report = common.open()?.import(&arguments.file, &StderrProgress::new())?;
    output::print(common, &report, write_text)?;
    if report.records + report.kept + report.conditions == 0 && !report.unmatched.is_empty() {
        anyhow::bail!("nothing was imported; check that --project is the folder that the file is about");
    }
    Ok(ExitCode::SUCCESS)
}

fn write_text(out: &mut dyn Write, report: &ImportReport) -> io::Result<()> {
    writeln!(out, "imported {} and {}", counted(report.records, "record"), counted(report.conditions, "condition"))?;
    if report.to_confirm > 0 {
        writeln!(out, "to be confirmed, since the lines do not fit: {}", counted(report.to_confirm, "record"))?;
    }
    if report.links > 0 {
        writeln!(out, "added {}", counted(report.links, "link"))?;
    }
    if report.kept > 0 {
        writeln!(out, "kept the record that focal had of {}", counted(report.kept, "function"))?;
    }
    let mut unmatched: Vec<_> = report.unmatched.iter().collect();
    unmatched.sort_by_key(|entry| &entry.reason);
    for group in unmatched.chunk_by(|a, b| a.reason == b.reason) {
        let names: Vec<_> = group.iter().map(|entry| &entry.name).collect();
        writeln!(out, "left out ({}): {}", group[0].reason, some_of(&names))?;
    }
    Ok(())
}
