//! `focal verify`.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use focal::{Error, Tests, VerifyReport, text};

use super::Common;
use super::inputs::Inputs;
use super::model::seconds;
use super::output;
use super::progress::StderrProgress;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("tests").conflicts_with_all(["seconds", "runs", "stub"]))]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// Also verify all that the chosen functions call
    #[arg(long, requires = "chosen")]
    closure: bool,
    /// Also verify the functions whose conditions held until they, a callee, a macro or a type changed
    #[arg(long, requires = "chosen")]
    lapsed: bool,
    /// The shell command that builds and tests the project. It runs in a copy of the project's folder
    #[arg(long, value_name = "COMMAND", group = "tests")]
    run: Option<String>,
    /// Run the tests of a harness from `focal harness` instead
    #[arg(long, value_name = "DIR", group = "tests")]
    harness: Option<PathBuf>,
    /// How long one run of the tests may take [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "tests")]
    timeout: Option<Duration>,
    /// Try up to N small changes to each function, and count those that the tests kill and that its postconditions catch
    #[arg(long, value_name = "N", default_value_t = 0)]
    mutants: u32,
    /// Have the next `summarize` or `next` show the model the mutants that its conditions missed
    #[arg(long, requires = "mutants")]
    strengthen: bool,
    /// Measure each function's own line and branch coverage, as --mutants does too
    #[arg(long)]
    coverage: bool,
    /// What makes the exit status 1, besides tests that fail
    #[arg(long, value_name = "WHAT", default_value = "violation")]
    fail_on: FailOn,
    /// What to print. With sarif and junit, the text goes to stderr
    #[arg(long)]
    format: Option<Format>,
    /// Leave the instrumented copy in place, and print where
    #[arg(long)]
    keep: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    /// Any violated condition or finding that is not dismissed
    Violation,
    /// Only one that held before the code changed
    Regression,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    Junit,
}

pub fn run(common: &Common, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let format = arguments.format.unwrap_or(if common.json { Format::Json } else { Format::Text });
    if common.json && format != Format::Json {
        return Err(Error::Usage("--json and --format ask for different things; pass one of them".into()).into());
    }
    let project = common.open()?;
    let mut options = arguments.inputs.options(&project);
    (options.closure, options.lapsed) = (arguments.closure, arguments.lapsed);
    (options.timeout, options.keep, options.coverage) = (arguments.timeout, arguments.keep, arguments.coverage);
    (options.mutants, options.strengthen) = (arguments.mutants, arguments.strengthen);
    let tests = arguments.harness.map(Tests::Harness).or(arguments.run.map(Tests::Command)).unwrap_or(Tests::Generated);
    let report = project.verify(&tests, &options, &StderrProgress::new())?;
    if let Some(failure) = report.tests.failure() {
        output::say(format_args!("{}\n{failure}; what they checked until then counts", report.tests.output));
    }
    let printed = print(common, format, &report);
    let has_failed = match arguments.fail_on {
        FailOn::Violation => report.has_failed(),
        FailOn::Regression => report.tests.failure().is_some() || report.conditions.regressions > 0,
    };
    // A closed pipe must not turn a failure into a success.
    if has_failed && printed.as_ref().err().is_none_or(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return Ok(ExitCode::FAILURE);
    }
    printed?;
    Ok(ExitCode::SUCCESS)
}

fn print(common: &Common, format: Format, report: &VerifyReport) -> io::Result<()> {
    if matches!(format, Format::Sarif | Format::Junit) {
        let mut text = Vec::new();
        text::write_verification(&mut text, report)?;
        output::say(String::from_utf8_lossy(&text).trim_end());
    }
    match format {
        Format::Text => output::print(common, report, text::write_verification),
        Format::Junit => output::print(common, report, |out, report| out.write_all(report.to_junit().as_bytes())),
        Format::Json => output::print_json(report),
        Format::Sarif => output::print_json(&report.to_sarif()),
    }
}
