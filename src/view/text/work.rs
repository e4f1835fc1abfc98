//! The work of an agent that describes functions with its own model.

use std::io::{self, Write};

use super::counted;
use crate::summarize::next::{NextReport, NextStatus};
use crate::summarize::submit::{SubmitReport, SubmitStatus};

/// How much is left to describe, and each function that is handed out.
pub fn write_next(out: &mut dyn Write, report: &NextReport) -> io::Result<()> {
    let (total, remaining, leased) = (counted(report.total_functions, "function"), report.remaining, report.leased);
    match report.status {
        NextStatus::Complete => writeln!(out, "complete: {total}, 0 remaining")?,
        NextStatus::Waiting => writeln!(
            out,
            "waiting: {total}, {remaining} remaining, of which {leased} leased and the others behind those; \
             ask again later, or pass --wait"
        )?,
        _ => writeln!(out, "ready: {total}, {remaining} remaining")?,
    }
    for it in &report.assignments {
        writeln!(
            out,
            "\n{} is yours for {} seconds. Answer with the tool `submit` and this ticket, or with:",
            it.function, it.lease_seconds
        )?;
        writeln!(out, "  focal submit --ticket {} RECORD.json", it.ticket)?;
        if !it.shed.is_empty() {
            writeln!(out, "Left out to fit the context: {}", it.shed.join("; "))?;
        }
        writeln!(out, "\n{}\n\n{}\n\nJSON Schema: {}", it.instructions, it.prompt, it.schema)?;
    }
    Ok(())
}

/// Whether a record was taken, and if not, why.
pub fn write_submission(out: &mut dyn Write, report: &SubmitReport) -> io::Result<()> {
    let function = &report.function;
    match report.status {
        SubmitStatus::Accepted if report.confirmed => writeln!(out, "accepted: {function} keeps its previous record")?,
        SubmitStatus::Accepted => writeln!(out, "accepted: {function}")?,
        SubmitStatus::Rejected => writeln!(out, "rejected: {function}; mend this and submit it again:")?,
        _ => writeln!(out, "obsolete: {function}; nothing was stored, so go on with `focal next`:")?,
    }
    report.complaints.iter().try_for_each(|complaint| writeln!(out, "- {complaint}"))
}
