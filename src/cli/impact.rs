//! `focal impact`.

use std::io::{self, Write};
use std::process::ExitCode;

use focal::{ImpactReport, Place, Purpose, Reached};

use super::output;
use super::progress::StderrProgress;
use super::{Common, list};

const LINES_SHOWN: usize = 50;

#[derive(clap::Args)]
pub struct Arguments {
    /// The git revision to compare the files with, such as HEAD or main
    #[arg(value_name = "REV")]
    revision: String,
}

pub fn run(common: &Common, arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let report = common.open_to(Purpose::Query)?.impact(&arguments.revision, &StderrProgress::new())?;
    output::print(common, &report, write_text)?;
    Ok(ExitCode::SUCCESS)
}

fn write_text(out: &mut dyn Write, report: &ImpactReport) -> io::Result<()> {
    let place = |it: &Place| format!("{}:{}: {}", it.file, it.start_line, it.qualified_name);
    let reached = |it: &Reached| Some(format!("{} (via {})", place(&it.place), it.via.as_ref()?));
    let sections: [(_, Vec<_>); _] = [
        ("changed", report.changed.iter().map(list::line).collect()),
        ("reached", report.functions.iter().filter_map(reached).collect()),
        ("built focals", report.focals.iter().map(place).collect()),
        ("tests", report.tests.iter().map(place).collect()),
        ("changed outside any symbol, and not followed", report.untraced_files.clone()),
    ];
    if sections.iter().all(|section| section.1.is_empty()) {
        return writeln!(out, "nothing has changed");
    }
    for (title, lines) in sections.iter().filter(|section| !section.1.is_empty()) {
        writeln!(out, "{title}:")?;
        lines.iter().take(LINES_SHOWN).try_for_each(|line| writeln!(out, "  {line}"))?;
        if lines.len() > LINES_SHOWN {
            writeln!(out, "  and {} more (see --json)", lines.len() - LINES_SHOWN)?;
        }
    }
    Ok(())
}
