//! What `verify` found, as text.

use std::io::{self, Write};

use crate::base::grade::{Coverage, Mutant, MutantOutcome};
use crate::base::record::{Condition, ConditionStatus};
use crate::check::verify::report::{VerifiedFunction, VerifyReport};

use super::counted;

/// Lines up what follows a status.
const INDENT: &str = "\n             ";

/// What `verify` found.
pub fn write_verification(out: &mut dyn Write, report: &VerifyReport) -> io::Result<()> {
    for function in &report.functions {
        let calls = function.calls.map(|calls| format!(": {}", counted(calls as usize, "call"))).unwrap_or_default();
        let record = if function.has_stale_record { ", checked against its last record" } else { "" };
        writeln!(out, "{}{calls}{record}", function.function)?;
        lines(function, !report.generated.is_empty()).iter().try_for_each(|line| writeln!(out, "  {line}"))?;
    }
    // Most functions crash on a null argument, which would bury the other questions.
    let (nulls, others): (Vec<_>, Vec<_>) = report.questions.iter().partition(|it| it.cause.contains(" is null: "));
    if !nulls.is_empty() {
        writeln!(out)?;
    }
    nulls.iter().try_for_each(|it| writeln!(out, "question at {}:{}: {}", it.file, it.line, it.cause))?;
    for (label, it) in others.into_iter().map(|it| ("question", it)).chain(report.crashes().map(|it| ("FINDING", it))) {
        let label = if it.is_dismissed { "dismissed" } else { label };
        writeln!(out, "\n{label} at {}:{}: {}\n    {}", it.file, it.line, it.cause, it.calls.replace('\n', "\n    "))?;
    }
    if !report.generated.is_empty() {
        write_searches(out, report)?;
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

fn write_searches(out: &mut dyn Write, report: &VerifyReport) -> io::Result<()> {
    writeln!(out)?;
    for run in &report.generated {
        let runs = counted(run.runs as usize, "input");
        writeln!(out, "{}: {runs} ran, {} of them replayed, and {} are stored", run.unit, run.replayed, run.stored)?;
        if !run.stubs_reached.is_empty() {
            writeln!(out, "  some ended at a function that is not linked: {}", run.stubs_reached.join(", "))?;
        }
        if let Some(folder) = &run.folder {
            writeln!(out, "  to go on with libFuzzer, run `make fuzz` in {}", folder.display())?;
        }
    }
    let all = || report.functions.iter().filter_map(|it| it.coverage.as_ref());
    let (lines, reached): (usize, usize) = (all().map(|it| it.lines).sum(), all().map(Coverage::lines_reached).sum());
    let (branches, taken): (usize, usize) =
        (all().map(|it| it.branches.len()).sum(), all().map(Coverage::branches_taken).sum());
    writeln!(out, "covered: {reached} of {lines} lines, {taken} of {branches} branches")?;
    let findings = report.findings.iter().filter(|it| !it.is_dismissed).count();
    let more = if findings + report.questions.len() > 0 { "; --json has each as a whole program" } else { "" };
    writeln!(out, "{}, {}{more}", counted(findings, "finding"), counted(report.questions.len(), "question"))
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

fn lines(function: &VerifiedFunction, is_generated: bool) -> Vec<String> {
    // Generated inputs check a function with no condition too, for crashes.
    let mut lines = Vec::from_iter(function.why_unchecked().filter(|_| !is_generated || function.skipped.is_some()));
    if function.skipped.is_some() {
        return lines;
    }
    lines.extend(function.conditions().map(|(title, it)| condition(&title, it)));
    lines.extend(function.coverage.iter().map(coverage));
    lines.extend(function.mutants.iter().filter_map(survivor));
    lines
}

fn condition(title: &str, it: &Condition) -> String {
    if let Some(rejected) = it.evidence.as_ref().and_then(|evidence| evidence.rejected) {
        return format!(
            "{:<10} {title} [{}], which rejected {}",
            "filter",
            it.origin,
            counted(rejected as usize, "call")
        );
    }
    let said = format!("{:<10} {title} [{}]", it.status, it.origin);
    if let (ConditionStatus::Held, Some(evidence)) = (it.status, &it.evidence)
        && evidence.undefined == 0
    {
        let inputs = if evidence.is_generated { " on generated inputs" } else { "" };
        return format!("{said}, {}{inputs}", counted(evidence.checks as usize, "check"));
    }
    let words = Some(&it.text).filter(|_| it.status == ConditionStatus::Violated && Some(&it.text) != it.expr.as_ref());
    let calls =
        it.evidence.iter().flat_map(|it| &it.calls).flat_map(|calls| calls.lines()).map(|line| format!("    {line}"));
    words.cloned().into_iter().chain(it.finding()).chain(calls).fold(said, |text, more| format!("{text}{INDENT}{more}"))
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
