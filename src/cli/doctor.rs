//! `focal doctor`.

use std::io::{self, Write};
use std::process::ExitCode;

use focal::{DoctorReport, Tally};

use super::output::{self, counted, some_of};
use super::progress::StderrProgress;
use super::{Common, flags, index};

const FILES_SHOWN: usize = 20;

pub fn run(common: &Common, arguments: &index::Arguments) -> anyhow::Result<ExitCode> {
    let project = common.open()?;
    let report = project.doctor(&arguments.options(&project), &StderrProgress::new())?;
    output::print(common, &report, write_text)?;
    Ok(ExitCode::SUCCESS)
}

fn write_text(out: &mut dyn Write, report: &DoctorReport) -> io::Result<()> {
    let calls = report.calls_resolved + report.calls_external + report.calls_unresolved;
    let share = |part: u64| format!("{:.1}%", 100.0 * part as f64 / calls.max(1) as f64);
    let (resolved, external) = (share(report.calls_resolved), share(report.calls_external));
    let unresolved = share(report.calls_unresolved);
    writeln!(
        out,
        "{}: {resolved} resolved, {external} external, {unresolved} unresolved",
        counted(calls as usize, "call")
    )?;
    writeln!(out, "{}: {} with errors", counted(report.files_indexed as usize, "file"), report.troubled_files.len())?;
    for troubled in report.troubled_files.iter().take(FILES_SHOWN) {
        writeln!(out, "  {}: {}", troubled.file, troubled.reason)?;
    }
    if report.troubled_files.len() > FILES_SHOWN {
        writeln!(out, "  and {} more (see --json)", report.troubled_files.len() - FILES_SHOWN)?;
    }
    if !report.uses_flags {
        return write_tallies(out, "missing imports", &report.missing_includes);
    }
    flags::write_basis(out, report.flags_file.as_deref(), &[])?;
    write_tallies(out, "missing includes", &report.missing_includes)?;
    write_tallies(out, "assumed macros", &report.assumed_macro_counts)?;
    report.advice.iter().try_for_each(|advice| writeln!(out, "try: {advice}"))
}

fn write_tallies(out: &mut dyn Write, label: &str, tallies: &[Tally]) -> io::Result<()> {
    let items: Vec<_> = tallies.iter().map(|Tally { name, count, .. }| format!("{name} ({count})")).collect();
    writeln!(out, "{label}: {}", if items.is_empty() { "none".into() } else { some_of(&items) })
}
