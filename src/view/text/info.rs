//! A project at a glance.

use std::io::{self, Write};

use super::{counted, some_of};
use crate::view::info::ProjectInfo;

/// Where a project is, and how much is known of it.
pub fn write_info(out: &mut dyn Write, info: &ProjectInfo) -> io::Result<()> {
    writeln!(out, "project: {}", info.root)?;
    info.description.iter().try_for_each(|text| writeln!(out, "{}", text.trim()))?;
    match info.files_indexed.zip(info.total_symbols) {
        Some((files, symbols)) => {
            writeln!(out, "index: {}, {}", counted(files as usize, "file"), counted(symbols as usize, "symbol"))?
        }
        None => writeln!(out, "index: none yet")?,
    }
    if !info.focals.is_empty() {
        writeln!(out, "focals: {}", some_of(&Vec::from_iter(info.focals.iter().map(ToString::to_string))))?;
        let states = info.states.iter().map(|(state, count)| format!("{count} {state}"));
        writeln!(out, "built functions: {}", Vec::from_iter(states).join(", "))?;
    }
    for bug in &info.suspected_bugs {
        let label = if bug.is_regression { "regression" } else { "suspected bug" };
        writeln!(out, "{label} in {}: {}", bug.function, bug.subject)?;
    }
    Ok(())
}
