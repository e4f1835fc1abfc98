//! `focal status`.

use std::io::{self, Write};
use std::process::ExitCode;

use focal::{Purpose, Status};

use super::Common;
use super::advice::with_flags;
use super::output::{self, counted};
use super::progress::StderrProgress;

pub fn run(common: &Common) -> anyhow::Result<ExitCode> {
    let status = common.open_to(Purpose::Read)?.status(&StderrProgress::new())?;
    output::print(common, &status, write_status)?;
    Ok(ExitCode::SUCCESS)
}

fn write_status(out: &mut dyn Write, status: &Status) -> io::Result<()> {
    if status.total_functions == 0 && status.total_rollups == 0 {
        writeln!(out, "Nothing is built yet. Start with `focal build FUNC`.")?;
        return super::annotate::write_list(out, &status.orphaned_conditions);
    }
    for focal in &status.focals {
        writeln!(out, "focal: {focal}")?;
    }
    let Status { summarized, remaining, progress_percent, prompt_tokens, reply_tokens, .. } = status;
    let (functions, edges) = (counted(status.total_functions, "function"), counted(status.call_edges, "call edge"));
    writeln!(out, "{functions}, {edges}: {summarized} summarized ({progress_percent:.1}%), {remaining} remaining")?;
    if status.with_stale_callees > 0 {
        let records = counted(status.with_stale_callees, "record");
        writeln!(out, "{records} may be out of date, until what has changed below them is summarized")?;
    }
    for (provider, count) in &status.providers {
        writeln!(out, "{} by {provider}", counted(*count, "record"))?;
    }
    if status.requests > 0 {
        let requests = counted(status.requests as usize, "request");
        writeln!(out, "{requests} logged, with {prompt_tokens} prompt and {reply_tokens} reply tokens")?;
    }
    for unfinished in &status.unfinished {
        writeln!(out, "  {:11} {}: {}", unfinished.state, unfinished.function, with_flags(&unfinished.reason))?;
    }
    if status.with_open_feedback > 0 {
        let functions = counted(status.with_open_feedback, "function");
        writeln!(out, "`focal summarize` has missed mutants or crashes of {functions} to put to the model")?;
    }
    for bug in &status.suspected_bugs {
        let label = if bug.is_regression { "regression" } else { "suspected bug" };
        writeln!(out, "{label} in {}: {}", bug.function, bug.subject)?;
        let mut lines = bug.counterexample.lines().chain(bug.reason.iter().flat_map(|reason| reason.lines()));
        lines.try_for_each(|line| writeln!(out, "  {line}"))?;
    }
    if status.total_rollups > 0 {
        let (total, remaining) = (status.total_rollups, status.unfinished_rollups.len());
        writeln!(out, "{}: {} summarized, {remaining} remaining", counted(total, "roll-up"), total - remaining)?;
    }
    for it in &status.unfinished_rollups {
        writeln!(out, "  {:11} {}: {}", it.rollup.state, it.rollup, with_flags(&it.reason))?;
    }
    super::annotate::write_list(out, &status.orphaned_conditions)
}
