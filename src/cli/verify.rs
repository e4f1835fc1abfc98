//! `focal verify`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use focal::{Condition, ConditionStatus, MutantOutcome, Tests, VerifiedFunction, VerifyOptions, VerifyReport};

use super::Common;
use super::model::seconds;
use super::names::AnyFunctions;
use super::output::{self, counted};
use super::progress::StderrProgress;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("tests").required(true))]
pub struct Arguments {
    #[command(flatten)]
    functions: AnyFunctions,
    /// Also verify all that FUNC calls
    #[arg(long, requires = "functions")]
    closure: bool,
    /// The shell command that builds and tests the project. It runs in a copy of the project's folder
    #[arg(long, value_name = "COMMAND", group = "tests")]
    run: Option<String>,
    /// Run the tests of a harness from `focal harness` instead
    #[arg(long, value_name = "DIR", group = "tests")]
    harness: Option<PathBuf>,
    /// How long one run of the tests may take [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Try up to N small changes to each function, and count those that its postconditions catch
    #[arg(long, value_name = "N", default_value_t = 0)]
    mutants: u32,
    /// Choose other mutants
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Leave the instrumented copy in place, and print where
    #[arg(long)]
    keep: bool,
}

pub fn run(common: &Common, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let mut options = VerifyOptions::default();
    options.functions = arguments.functions.selectors();
    (options.closure, options.timeout, options.keep) = (arguments.closure, arguments.timeout, arguments.keep);
    (options.mutants, options.seed) = (arguments.mutants, arguments.seed);
    let tests = arguments.harness.map_or_else(|| Tests::Command(arguments.run.unwrap_or_default()), Tests::Harness);
    let report = common.open()?.verify(&tests, &options, &StderrProgress::new())?;
    if report.tests.exit_code != Some(0) {
        let how = report.tests.exit_code.map_or("were stopped".into(), |code| format!("ended with status {code}"));
        output::say(format_args!(
            "{}\nwarning: the tests {how}; what they checked until then counts",
            report.tests.output
        ));
    }
    output::print(common, &report, write_text)?;
    Ok(if report.conditions.violated > 0 || report.tests.timed_out { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn write_text(out: &mut dyn Write, report: &VerifyReport) -> io::Result<()> {
    for function in &report.functions {
        let lines = lines(function);
        if !lines.is_empty() {
            let calls =
                function.calls.map(|calls| format!(": {}", counted(calls as usize, "call"))).unwrap_or_default();
            writeln!(out, "{}{calls}\n  {}", function.function, lines.join("\n  "))?;
        }
    }
    let percent = |share: Option<f64>| share.map_or("-".into(), |share| format!("{:.0}%", 100.0 * share));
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
        Some(it) => writeln!(
            out,
            "mutants: {} caught ({} of the {} reached; {} made)",
            percent(it.share_caught),
            it.caught,
            it.reached,
            it.total
        )?,
        None => writeln!(
            out,
            "mutants: not tried. An empty contract always holds, so measure its strength with --mutants N"
        )?,
    }
    if it.suspected_bugs > 0 {
        writeln!(out, "{}: the code does not do what is stated of it", counted(it.suspected_bugs, "suspected bug"))?;
    }
    report.kept_folder.iter().try_for_each(|folder| writeln!(out, "kept: {}", folder.display()))
}

fn lines(function: &VerifiedFunction) -> Vec<String> {
    let line = |verb: &str, it: &Condition| {
        let said = format!("{:<10} {verb} {} [{}]", it.status, it.expr.as_ref()?, it.origin);
        if let (ConditionStatus::Held, Some(evidence)) = (it.status, &it.evidence)
            && evidence.undefined == 0
        {
            return Some(format!("{said}, {}", counted(evidence.checks as usize, "check")));
        }
        let words =
            Some(&it.text).filter(|_| it.status == ConditionStatus::Violated && Some(&it.text) != it.expr.as_ref());
        let more = words.cloned().into_iter().chain(it.finding());
        Some(more.fold(said, |text, more| format!("{text}\n             {more}")))
    };
    let before = function.preconditions.iter().filter_map(|it| line("requires", it));
    let after = function.postconditions.iter().filter_map(|it| line("ensures", it));
    let uncaught =
        function.mutants.iter().filter(|it| matches!(it.outcome, MutantOutcome::Missed | MutantOutcome::TimedOut));
    let uncaught = uncaught.map(|it| format!("{:<10} mutant at line {}: {}", it.outcome, it.line, it.change));
    match &function.skipped {
        Some(reason) => vec![format!("not instrumented: {reason}")],
        None => before.chain(after).chain(uncaught).collect(),
    }
}
