//! A roll-up as text.

use std::io::{self, Write};

use crate::view::rollups::RollupReport;

/// What a type, file or folder is for, with its members.
pub fn write_rollup(out: &mut dyn Write, report: &RollupReport) -> io::Result<()> {
    let rollup = &report.rollup;
    writeln!(out, "{rollup}")?;
    match (&report.reason, &rollup.provider) {
        (None, Some(provider)) => {
            let model = rollup.model.as_ref().filter(|model| *model != provider);
            let by = model.map_or(provider.clone(), |model| format!("{provider} {model}"));
            writeln!(out, "{}, by {by}\n\n{}", rollup.state, rollup.summary)?;
        }
        (reason, _) => {
            writeln!(out, "{}: {}", rollup.state, reason.as_deref().unwrap_or_default())?;
            writeln!(out, "`focal summarize --all` does what is missing.")?;
        }
    }
    if !report.shed.is_empty() {
        writeln!(out, "\nCut from the prompt: {}", report.shed.join("; "))?;
    }
    if !report.members.is_empty() {
        writeln!(out, "\nMembers:")?;
    }
    for member in &report.members {
        let opening = member.summary.lines().next().and_then(|line| line.split_inclusive(". ").next());
        let gist = opening.map_or_else(|| format!("({})", member.state), |text| text.trim_end().into());
        writeln!(out, "  {} {}: {gist}", member.kind, member.name)?;
    }
    Ok(())
}
