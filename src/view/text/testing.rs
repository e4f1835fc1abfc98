//! Tests that were written, and a test that was tried.

use std::io::{self, Write};

use super::counted;
use crate::check::candidate::report::TrialReport;
use crate::check::write::report::TestReport;

/// The tests that were written, and what they reach.
pub fn write_tests(out: &mut dyn Write, report: &TestReport) -> io::Result<()> {
    let mut totals = [0; 4];
    for it in &report.functions {
        let name = &it.function.qualified_name;
        let (taken, branches) = it.coverage.as_ref().map_or((0, 0), |it| (it.branches_taken(), it.branches.len()));
        let killed = it.mutants - it.surviving_mutants.len();
        let is_reached = it.coverage.as_ref().is_some_and(|it| it.lines_reached() > 0);
        let tests = match it.tests.len() {
            0 if is_reached => "tested through others".into(),
            count => counted(count, "test"),
        };
        totals.iter_mut().zip([taken, branches, killed, it.mutants]).for_each(|(total, count)| *total += count);
        match &it.skipped {
            Some(reason) => writeln!(out, "{name}: not tested: {reason}")?,
            None => {
                writeln!(out, "{name}: {tests}, {taken} of {branches} branches, {killed} of {} mutants", it.mutants)?
            }
        }
    }
    for it in report.findings.iter().filter(|it| !it.is_dismissed) {
        writeln!(out, "suspected bug at {}:{}: {}", it.file, it.line, it.cause)?;
    }
    for it in &report.failures {
        writeln!(out, "no tests of {}: {}", it.name, it.reason)?;
    }
    if report.files.is_empty() {
        return writeln!(out, "there is nothing to test");
    }
    writeln!(out)?;
    for it in &report.files {
        let (tests, known) = (counted(it.tests, "test"), counted(it.known_failures, "known failure"));
        let framework = it.framework.as_ref().map(|name| format!(", with {name}")).unwrap_or_default();
        writeln!(out, "{}: {tests} and {known}{framework}", report.folder.join(&it.file).display())?;
        if it.dropped_tests + it.dropped_assertions > 0 {
            let (tests, assertions) = (counted(it.dropped_tests, "test"), counted(it.dropped_assertions, "assertion"));
            writeln!(out, "  left out {tests} and {assertions}, which did not compile or pass in every build")?;
        }
        if it.unconfined_tests > 0 {
            let tests = counted(it.unconfined_tests, "test");
            writeln!(out, "  left out {tests} that would reach the network, another process or the machine's files")?;
        }
        if !it.doubles.is_empty() {
            writeln!(out, "  with doubles of {}", it.doubles.join(", "))?;
        }
    }
    for name in &report.kept {
        let has_news = report.folder.join(format!("{name}.new")).exists();
        let news = if has_news { format!("; focal's own is in {name}.new") } else { String::new() };
        writeln!(out, "kept your {name}{news}")?;
    }
    let ([taken, branches, killed, mutants], folder) = (totals, report.folder.display());
    writeln!(out, "the tests take {taken} of {branches} branches, and kill {killed} of {mutants} mutants")?;
    writeln!(out, "run them with `make -C {folder}`, or in CMake with add_subdirectory({folder})")
}

/// Whether a candidate test passes, and what it adds.
pub fn write_trial(out: &mut dyn Write, report: &TrialReport) -> io::Result<()> {
    if !report.passes {
        report.output.lines().try_for_each(|line| writeln!(out, "{line}"))?;
        match (report.compiles, report.runs_passed) {
            (false, _) => writeln!(out, "it does not compile")?,
            (true, 0) => writeln!(out, "it fails")?,
            (true, count) => {
                writeln!(out, "it is flaky: it fails after it passed {}", counted(count as usize, "time"))?
            }
        }
        return report.errors.iter().try_for_each(|error| writeln!(out, "  {error}"));
    }
    writeln!(out, "it passes {} under the sanitizers", counted(report.runs_passed as usize, "time"))?;
    if !report.calls_function {
        return writeln!(out, "no call of {} was seen", report.function);
    }
    if !report.has_baseline {
        writeln!(out, "no coverage is stored for {}, so all counts as added", report.function)?;
    }
    for (title, branches) in [("adds", &report.added_branches), ("still not taken", &report.open_branches)] {
        for it in branches {
            writeln!(out, "  {title}: line {}, `{}` {}", it.line, it.condition, it.direction)?;
        }
    }
    writeln!(out, "it kills {} of {}", report.mutants_killed, counted(report.mutants_tried, "mutant"))?;
    for (title, mutants) in [("adds", &report.added_mutants), ("still alive", &report.surviving_mutants)] {
        mutants.iter().try_for_each(|it| writeln!(out, "  {title}: line {}, {}", it.line, it.change))?;
    }
    Ok(())
}
