//! What `verify` found, as text.

use std::io::{self, Write};

use focal::{Condition, ConditionStatus, Coverage, Mutant, MutantOutcome, VerifiedFunction, VerifyReport};

use crate::cli::output::counted;

/// Lines up what follows a status.
const INDENT: &str = "\n             ";

pub fn write(out: &mut dyn Write, report: &VerifyReport) -> io::Result<()> {
    for function in &report.functions {
        let calls = function.calls.map(|calls| format!(": {}", counted(calls as usize, "call"))).unwrap_or_default();
        let record = if function.has_stale_record { ", checked against its last record" } else { "" };
        writeln!(out, "{}{calls}{record}", function.function)?;
        lines(function).iter().try_for_each(|line| writeln!(out, "  {line}"))?;
    }
    if report.functions.is_empty() {
        writeln!(out, "no function has changed")?;
    } else {
        write_totals(out, report)?;
    }
    if let Some(failure) = report.tests.failure() {
        writeln!(out, "FAILED: {failure}")?;
    }
    report.kept_folder.iter().try_for_each(|folder| writeln!(out, "kept: {}", folder.display()))
}

fn percent(share: Option<f64>) -> String {
    match share {
        None => "-".into(),
        Some(1.0) => "100%".into(),
        Some(share) => format!("{:.0}%", (100.0 * share).min(99.0)),
    }
}

fn write_totals(out: &mut dyn Write, report: &VerifyReport) -> io::Result<()> {
    let it = &report.conditions;
    writeln!(
        out,
        "conditions: {} held ({} held, {} violated); {} unreached, {} invalid, {} unchecked",
        percent(it.share_held),
        it.held,
        it.violated,
        it.unreached,
        it.invalid,
        it.unchecked
    )?;
    match &report.mutants {
        Some(it) => {
            let killed = match it.share_killed {
                None if it.reached > 0 => "no score for the tests, which fail with no mutant too".into(),
                share => format!("{} killed by the tests ({})", percent(share), it.killed),
            };
            let caught = format!("{} caught by the conditions ({})", percent(it.share_caught), it.caught);
            writeln!(out, "mutants: {} reached of {} made; {killed}, {caught}", it.reached, it.total)?;
        }
        None => writeln!(
            out,
            "mutants: not tried. An empty contract always holds, so measure its strength with --mutants N"
        )?,
    }
    if it.regressions > 0 {
        writeln!(out, "{}: what held before the code changed is now false", counted(it.regressions, "regression"))?;
    }
    if it.suspected_bugs > 0 {
        writeln!(out, "{}: the code does not do what is stated of it", counted(it.suspected_bugs, "suspected bug"))?;
    }
    Ok(())
}

fn lines(function: &VerifiedFunction) -> Vec<String> {
    let mut lines = Vec::from_iter(function.why_unchecked());
    if function.skipped.is_some() {
        return lines;
    }
    lines.extend(function.conditions().map(|(title, it)| condition(&title, it)));
    lines.extend(function.coverage.iter().map(coverage));
    lines.extend(function.mutants.iter().filter_map(survivor));
    lines
}

fn condition(title: &str, it: &Condition) -> String {
    let said = format!("{:<10} {title} [{}]", it.status, it.origin);
    if let (ConditionStatus::Held, Some(evidence)) = (it.status, &it.evidence)
        && evidence.undefined == 0
    {
        let inputs = if evidence.is_generated { " on generated inputs" } else { "" };
        return format!("{said}, {}{inputs}", counted(evidence.checks as usize, "check"));
    }
    let words = Some(&it.text).filter(|_| it.status == ConditionStatus::Violated && Some(&it.text) != it.expr.as_ref());
    words.cloned().into_iter().chain(it.finding()).fold(said, |text, more| format!("{text}{INDENT}{more}"))
}

fn coverage(it: &Coverage) -> String {
    let (lines, branches) = (it.lines_reached(), it.branches_taken());
    let mut text =
        format!("{:<10} {lines} of {} lines, {branches} of {} branches", "covered", it.lines, it.branches.len());
    if lines == 0 {
        return text;
    }
    if !it.unreached_lines.is_empty() {
        let numbers: Vec<_> = it.unreached_lines.iter().map(u32::to_string).collect();
        text += &format!("{INDENT}lines not reached: {}", numbers.join(", "));
    }
    for branch in it.branches.iter().filter(|branch| !branch.is_taken && !it.unreached_lines.contains(&branch.line)) {
        text += &format!("{INDENT}line {}: `{}` is never {}", branch.line, branch.condition, branch.direction);
    }
    text
}

fn survivor(it: &Mutant) -> Option<String> {
    let survived = match (it.killed, it.outcome) {
        (Some(false), MutantOutcome::Caught) => "the tests",
        (Some(false), _) => "the tests and the conditions",
        (_, MutantOutcome::Missed) => "the conditions",
        (_, MutantOutcome::TimedOut) => "the conditions, and hung the tests",
        _ => return None,
    };
    Some(format!("{:<10} at line {}: {}; it survived {survived}", "mutant", it.line, it.change))
}
