//! `focal prune`.

use std::process::ExitCode;

use focal::{PruneOptions, Purpose};

use super::Common;
use super::output::{self, counted};
use super::progress::StderrProgress;

#[derive(clap::Args)]
pub struct Arguments {
    /// Remove nothing, and print how much would go
    #[arg(long)]
    dry_run: bool,
    /// Go on though a focal is missing, which is then forgotten, or a file does not parse, whose records all stay
    #[arg(long)]
    force: bool,
}

pub fn run(common: &Common, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let mut options = PruneOptions::default();
    (options.dry_run, options.force) = (arguments.dry_run, arguments.force);
    let report = common.open_to(Purpose::Read)?.prune(&options, &StderrProgress::new())?;
    output::print(common, &report, |out, report| {
        let verb = if report.dry_run { "would remove" } else { "removed" };
        writeln!(
            out,
            "{verb} {} and {}",
            counted(report.records, "record"),
            counted(report.requests, "logged request")
        )?;
        let mut others =
            [(report.answers, "hint answer"), (report.vectors, "vector")].into_iter().filter(|it| it.0 > 0);
        others.try_for_each(|(count, noun)| writeln!(out, "{verb} {}", counted(count, noun)))
    })?;
    Ok(ExitCode::SUCCESS)
}
