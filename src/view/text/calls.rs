//! Calls, one to a line.

use std::io::{self, Write};

use crate::base::model::ConnectionType;
use crate::base::rows::{CallSite, OpenHint};
use crate::index::query::calls::{CallsReport, PathReport};

/// The calls that lead to a function.
pub fn write_callers(out: &mut dyn Write, report: &CallsReport) -> io::Result<()> {
    write_report(out, report, "has no callers")
}

/// The calls that a function makes.
pub fn write_callees(out: &mut dyn Write, report: &CallsReport) -> io::Result<()> {
    write_report(out, report, "calls nothing")
}

/// A chain of calls.
pub fn write_path(out: &mut dyn Write, report: &PathReport) -> io::Result<()> {
    if report.calls.is_empty() {
        writeln!(out, "no known calls lead from {} to {}", report.from, report.to)?;
    }
    report.calls.iter().try_for_each(|call| write_call(out, call, 0))
}

/// A call whose targets are not known.
pub fn hint_line(hint: &OpenHint) -> String {
    format!("hint {}: {}:{}: {}: {}", hint.id, hint.file, hint.line, hint.expression, hint.note)
}

fn write_report(out: &mut dyn Write, report: &CallsReport, if_none: &str) -> io::Result<()> {
    if report.calls.is_empty() {
        writeln!(out, "{} {if_none}", report.function)?;
    }
    report.calls.iter().try_for_each(|call| write_call(out, call, 2 * (call.depth as usize - 1).min(20)))?;
    report.hints.iter().try_for_each(|hint| writeln!(out, "{}", hint_line(hint)))
}

fn write_call(out: &mut dyn Write, call: &CallSite, indent: usize) -> io::Result<()> {
    let marks = [
        (call.connection_type != ConnectionType::Direct).then(|| call.connection_type.to_string()),
        call.callee.is_none().then(|| if call.is_unresolved { "unresolved" } else { "external" }.into()),
        call.via_macro.as_ref().map(|name| format!("via {name}")),
        matches!(call.origin.as_str(), "manual" | "model").then(|| format!("{} link", call.origin)),
    ];
    let marks: Vec<_> = marks.into_iter().flatten().collect();
    let marks = if marks.is_empty() { String::new() } else { format!(" ({})", marks.join(", ")) };
    let (caller, callee) = (&call.caller, call.callee.as_ref().map_or(&call.callee_name, |it| &it.qualified_name));
    let line = format!("{}:{}: {} -> {callee}{marks}", caller.file, call.call_line, caller.qualified_name);
    writeln!(out, "{:indent$}{line}", "")
}
