//! What was built, and with which flags.

use std::io::{self, Write};

use super::{counted, some_of};
use crate::base::model::Outcome;
use crate::index::build::BuildReport;

/// The size of a closure, and where it ends.
pub fn write_build(out: &mut dyn Write, report: &BuildReport) -> io::Result<()> {
    let focals: Vec<_> = report.focals.iter().map(ToString::to_string).collect();
    write!(out, "built {}: ", if focals.is_empty() { "nothing".into() } else { some_of(&focals) })?;
    write!(out, "{}, {}", counted(report.functions.len(), "function"), counted(report.call_edges, "edge"))?;
    match report.cycle_sizes.first() {
        Some(largest) => writeln!(out, ", {} (the largest of {largest})", counted(report.cycle_sizes.len(), "cycle"))?,
        None => writeln!(out)?,
    }
    for group in report.boundary.chunk_by(|a, b| a.outcome == b.outcome) {
        let label = match group[0].outcome {
            Outcome::External => "external",
            Outcome::Depth => "cut by --depth",
            Outcome::StopAt => "cut by --stop-at",
            Outcome::TooManyTargets => "not followed, each being one of many possible targets",
            _ => "unresolved",
        };
        writeln!(out, "{label}: {}", some_of(&group.iter().map(|end| &end.name).collect::<Vec<_>>()))?;
    }
    if report.uses_flags {
        write_basis(out, report.flags_file.as_deref(), &report.assumed_macros)?;
    }
    report.problems.iter().try_for_each(|problem| writeln!(out, "incomplete: {problem}"))
}

/// Says where the flags came from, and what had to be assumed.
pub fn write_basis(out: &mut dyn Write, flags_file: Option<&str>, assumed: &[String]) -> io::Result<()> {
    writeln!(out, "flags: {}", flags_file.map_or("inferred".into(), |file| format!("from {file}")))?;
    if !assumed.is_empty() {
        writeln!(out, "assumed to get past #error: {} (choose others with -D and -U)", some_of(assumed))?;
    }
    Ok(())
}
