//! `focal summarize`.

use std::io::{self, Write};
use std::process::ExitCode;

use focal::{Estimate, RollupCounts, SummarizeOptions, SummarizeReport};

use super::advice::with_flags;
use super::model::{self, ModelFlags, RunFlags, spent};
use super::names::AnyFunctions;
use super::output::{self, counted};
use super::progress::StderrProgress;
use super::{Common, INTERRUPTED};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    functions: AnyFunctions,
    /// Build and summarize every function, and then the types, namespaces, files, folders and project
    #[arg(long, conflicts_with = "functions")]
    all: bool,
    #[command(flatten)]
    model: ModelFlags,
    /// Send nothing, and print the requests, tokens and cost that a run would take
    #[arg(long)]
    dry_run: bool,
    /// Write current records again, as after a change of model or prompts
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    run: RunFlags,
}

pub fn run(common: &Common, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let project = common.open_for_run(arguments.dry_run)?;
    let mut client_options = arguments.model.client_options();
    client_options.dry_run = arguments.dry_run;
    let (client, mut options) = (project.client(&client_options)?, SummarizeOptions::from(arguments.run.options()));
    (options.focals, options.all, options.force) = (arguments.functions.selectors(), arguments.all, arguments.force);
    if arguments.dry_run {
        let estimate = project.estimate(&*client, &options, &StderrProgress::new())?;
        output::print(common, &estimate, write_estimate)?;
        return Ok(ExitCode::SUCCESS);
    }
    let summarizing = async { project.summarize(&*client, &options, &arguments.model.consent.progress()).await };
    let Some(mut report) = model::until_ctrl_c(summarizing)?.transpose()? else {
        output::say("interrupted; every reply so far is kept, and the next run goes on from there");
        return Ok(ExitCode::from(INTERRUPTED));
    };
    report.stopped = report.stopped.as_deref().map(with_flags);
    let printed = output::print(common, &report, write_report);
    if let Some(reason) = &report.stopped {
        output::say(format_args!("error: {reason}"));
    }
    if !report.is_complete() {
        return Ok(ExitCode::FAILURE);
    }
    printed?;
    Ok(ExitCode::SUCCESS)
}

fn write_report(out: &mut dyn Write, report: &SummarizeReport) -> io::Result<()> {
    let SummarizeReport { summarized, confirmed, reused, remaining, .. } = report;
    write_counts(out, &counted(report.total_functions, "function"), [summarized, confirmed, reused, remaining])?;
    if let Some(RollupCounts { total, summarized, confirmed, reused, remaining, .. }) = &report.rollups {
        write_counts(out, &counted(*total, "roll-up"), [summarized, confirmed, reused, remaining])?;
    }
    writeln!(out, "{}", spent(&report.spending, ""))?;
    for failure in &report.failures {
        writeln!(out, "failed: {}: {}", failure.function, with_flags(&failure.reason))?;
    }
    let failed_rollups = report.rollups.as_ref().map_or(&[][..], |rollups| &rollups.failures);
    for failure in failed_rollups {
        writeln!(out, "failed: {}: {}", failure.rollup, with_flags(&failure.reason))?;
    }
    if !report.failures.is_empty() || !failed_rollups.is_empty() {
        writeln!(out, "`focal log FUNC` shows the replies. The next run does only what is missing.")?;
    }
    Ok(())
}

fn write_counts(out: &mut dyn Write, total: &str, counts: [&usize; 4]) -> io::Result<()> {
    let [summarized, confirmed, reused, remaining] = counts;
    let confirmed = if *confirmed > 0 { format!(" ({confirmed} confirmed)") } else { String::new() };
    writeln!(out, "{total}: {summarized} summarized{confirmed}, {reused} already current, {remaining} remaining")
}

fn write_estimate(out: &mut dyn Write, estimate: &Estimate) -> io::Result<()> {
    writeln!(out, "{}: {} to summarize", counted(estimate.total_functions, "function"), estimate.to_summarize)?;
    if estimate.total_rollups > 0 {
        writeln!(
            out,
            "{}: {} to summarize",
            counted(estimate.total_rollups, "roll-up"),
            estimate.rollups_to_summarize
        )?;
    }
    writeln!(out, "{}", spent(&estimate.spending, "about "))?;
    let mut sections: Vec<_> = estimate.prompt_tokens_by_section.iter().collect();
    sections.sort_by_key(|(_, tokens)| std::cmp::Reverse(**tokens));
    for (section, tokens) in sections {
        writeln!(out, "  {tokens:>9} for {section}")?;
    }
    if estimate.requests_if_confirmed < estimate.spending.requests {
        let requests = counted(estimate.requests_if_confirmed as usize, "request");
        writeln!(out, "{requests} if the model confirms the old records")?;
    }
    Ok(())
}
