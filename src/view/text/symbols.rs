//! Lists of symbols: by name, by meaning, and by what a change reaches.

use std::io::{self, Write};

use crate::base::model::Place;
use crate::base::rows::{SearchHit, Symbol};
use crate::index::query::impact::{ImpactReport, Reached};
use crate::index::query::list::ListReport;
use crate::view::search::rank::SearchReport;

/// Of each section of an impact.
const LINES_SHOWN: usize = 50;

/// It does not say whether the list was cut.
pub fn write_symbols(out: &mut dyn Write, report: &ListReport) -> io::Result<()> {
    if report.symbols.is_empty() {
        writeln!(out, "no symbol matches")?;
    }
    report.symbols.iter().try_for_each(|symbol| writeln!(out, "{}", line(symbol)))
}

fn line(symbol: &Symbol) -> String {
    let name = if symbol.name.is_empty() { "(unnamed)" } else { &symbol.qualified_name };
    format!("{}:{}: {} {name}", symbol.file, symbol.start_line, symbol.kind)
}

/// What a search found, without its warnings.
pub fn write_hits(out: &mut dyn Write, report: &SearchReport) -> io::Result<()> {
    if report.hits.is_empty() {
        writeln!(out, "nothing matches")?;
    }
    report.hits.iter().try_for_each(|hit| write_hit(out, hit))
}

fn write_hit(out: &mut dyn Write, hit: &SearchHit) -> io::Result<()> {
    let place = match hit.start_line {
        Some(line) => format!("{}:{line}: ", hit.file),
        None => String::new(),
    };
    writeln!(out, "{place}{} {}", hit.kind, hit.qualified_name)?;
    hit.summary.lines().take(1).try_for_each(|line| writeln!(out, "    {line}"))
}

/// What a change reaches.
pub fn write_impact(out: &mut dyn Write, report: &ImpactReport) -> io::Result<()> {
    let place = |it: &Place| format!("{}:{}: {}", it.file, it.start_line, it.qualified_name);
    let reached = |it: &Reached| Some(format!("{} (via {})", place(&it.place), it.via.as_ref()?));
    let sections: [(_, Vec<_>); _] = [
        ("changed", report.changed.iter().map(line).collect()),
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
