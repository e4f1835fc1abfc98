//! `focal doctor`.

use std::io::{self, Write};
use std::process::ExitCode;

use focal::{BuildFiles, DoctorReport, Tally};

use super::output::{self, counted, some_of};
use super::progress::StderrProgress;
use super::{Common, index};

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
    focal::text::write_basis(out, report.flags_file.as_deref(), &[])?;
    if let Some(build) = &report.build_files {
        write_build_files(out, build)?;
    }
    match &report.system_header_folders[..] {
        [] => writeln!(
            out,
            "system headers: none for the target, so their macros are assumed undefined, but for the standard limits"
        )?,
        folders => writeln!(out, "system headers: {}", some_of(folders))?,
    }
    write_tallies(out, "missing includes", &report.missing_includes)?;
    write_tallies(out, "assumed macros", &report.assumed_macro_counts)?;
    report.advice.iter().try_for_each(|advice| writeln!(out, "try: {advice}"))
}

fn write_build_files(out: &mut dyn Write, build: &BuildFiles) -> io::Result<()> {
    writeln!(out, "build files read: {}", some_of(&build.files))?;
    if let Some(problem) = &build.problem {
        return writeln!(out, "  not used, so files are chosen by the systems' names: {problem}");
    }
    let taken = build.units_taken;
    let [optional, others, undecided] =
        [&build.units_optional, &build.units_for_other_systems, &build.units_undecided].map(Vec::len);
    writeln!(out, "  sources: {taken} taken, {optional} optional, {others} for other systems, {undecided} undecided")?;
    writeln!(out, "  macros: {}", if build.macros.is_empty() { "none".into() } else { some_of(&build.macros) })
}

fn write_tallies(out: &mut dyn Write, label: &str, tallies: &[Tally]) -> io::Result<()> {
    let items: Vec<_> = tallies.iter().map(|Tally { name, count, .. }| format!("{name} ({count})")).collect();
    writeln!(out, "{label}: {}", if items.is_empty() { "none".into() } else { some_of(&items) })
}
