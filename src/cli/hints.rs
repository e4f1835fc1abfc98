//! `focal hints`.

use std::io::{self, Write};
use std::process::ExitCode;

use focal::text::hint_line;
use focal::{HintOutcome, HintState, HintsOptions, Place, Purpose, ResolveOptions, ResolveReport};

use super::advice::with_flags;
use super::model::{self, ModelFlags, RunFlags};
use super::output::{self, counted, some_of};
use super::progress::StderrProgress;
use super::{Common, INTERRUPTED};

#[derive(clap::Args)]
// A variable that is set for `summarize` must not turn a listing into a paid run.
#[command(mut_arg("llm", |llm| llm.env(None).help("Have a model on this kind of server choose each hint's targets")))]
#[command(group(clap::ArgGroup::new("asks").args(["llm", "dry_run"]).multiple(true)))]
#[command(group(
    clap::ArgGroup::new("bounds")
        .args(["force", "rpm", "tpm", "timeout", "retries", "context_tokens", "reply_tokens", "budget_tokens", "prompts"])
        .multiple(true)
        .requires("asks")
))]
pub struct Arguments {
    /// Keep to the files whose path ends so, or to a folder
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
    /// Keep to these types, such as string_key_dispatch,reflection
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    kinds: Vec<String>,
    /// List or ask about at most this many, or all if it is 0
    #[arg(long, value_name = "N", default_value_t = 200)]
    limit: usize,
    #[command(flatten)]
    model: ModelFlags,
    /// Send nothing, and print the candidates, and the requests, tokens and cost that a run would take
    #[arg(long)]
    dry_run: bool,
    /// Ask again what has an answer, as after a change of model or prompts
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    run: RunFlags,
}

pub fn run(common: &Common, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { file, kinds, limit, model, dry_run, force, run } = arguments;
    let (mut options, mut client_options) = (ResolveOptions::from(run.options()), model.client_options());
    (options.hints.file, options.hints.kinds) = (file, kinds);
    options.hints.limit = Some(limit).filter(|limit| *limit > 0);
    if client_options.provider.is_none() && !dry_run {
        if client_options.model.is_some() || client_options.base_url.is_some() {
            output::say("only listing; pass --llm to have the model choose targets");
        }
        return list(common, &options.hints);
    }
    (options.dry_run, client_options.dry_run, options.force) = (dry_run, dry_run, force);

    let project = common.open_for_run(dry_run)?;
    let client = project.client(&client_options)?;
    let resolving = async { project.resolve_hints(&*client, &options, &model.consent.progress()).await };
    let Some(mut report) = model::until_ctrl_c(resolving)?.transpose()? else {
        output::say("interrupted; every answer so far is kept, and the next run goes on from there");
        return Ok(INTERRUPTED.into());
    };
    report.stopped = report.stopped.as_deref().map(with_flags);
    let printed = output::print(common, &report, write_report);
    if let Some(reason) = &report.stopped {
        output::say(format_args!("error: {reason}"));
    }
    if !dry_run && report.hints.iter().any(|it| matches!(it.state, HintState::Failed | HintState::Pending)) {
        return Ok(ExitCode::FAILURE);
    }
    printed?;
    Ok(ExitCode::SUCCESS)
}

fn list(common: &Common, options: &HintsOptions) -> anyhow::Result<ExitCode> {
    let report = common.open_to(Purpose::Query)?.hints(options, &StderrProgress::new())?;
    output::print(common, &report, |out, report| {
        report.hints.iter().try_for_each(|hint| writeln!(out, "{}", hint_line(hint)))?;
        match report.hints.len() {
            0 => writeln!(out, "no hint is open"),
            shown if report.is_truncated => writeln!(out, "cut after {shown}; --limit 0 lists all"),
            _ => Ok(()),
        }
    })?;
    Ok(ExitCode::SUCCESS)
}

fn write_report(out: &mut dyn Write, report: &ResolveReport) -> io::Result<()> {
    report.hints.iter().try_for_each(|outcome| write_outcome(out, outcome, report.dry_run))?;
    let count = |state| report.hints.iter().filter(|outcome| outcome.state == state).count();
    let (total, remaining) =
        (counted(report.hints.len(), "hint"), count(HintState::Failed) + count(HintState::Pending));
    let unasked =
        format!("{} answered before, {} with no candidate", count(HintState::Reused), count(HintState::NoCandidates));
    let (added, removed) = (counted(report.links_added, "link"), report.links_removed);
    if !report.dry_run {
        writeln!(out, "{total}: {} answered, {unasked}, {remaining} remaining", count(HintState::Answered))?;
        writeln!(out, "{added} added, {removed} removed")?;
    } else {
        writeln!(out, "{total}: {remaining} to ask about, {unasked}")?;
        if report.links_added + removed > 0 {
            writeln!(out, "{added} to add and {removed} to remove, by the answers so far")?;
        }
    }
    writeln!(out, "{}", model::spent(&report.spending, if report.dry_run { "about " } else { "" }))?;
    if report.is_truncated {
        writeln!(out, "cut by --limit; the next run goes on from there, and --limit 0 takes all")?;
    }
    Ok(())
}

/// Of a hint that had its answer already, only a choice that is held back is news.
fn write_outcome(out: &mut dyn Write, outcome: &HintOutcome, is_dry_run: bool) -> io::Result<()> {
    let names = |places: &[Place]| some_of(&places.iter().map(ToString::to_string).collect::<Vec<_>>());
    let mut lines = match outcome.state {
        HintState::Pending if is_dry_run => vec![format!("candidates: {}", names(&outcome.candidates))],
        HintState::Failed => vec![format!("failed: {}", with_flags(outcome.reason.as_deref().unwrap_or_default()))],
        HintState::Answered if !outcome.chosen.is_empty() => vec![format!("chose {}", names(&outcome.chosen))],
        HintState::Answered if outcome.unlinked.is_empty() => vec!["chose none".into()],
        _ => Vec::new(),
    };
    if !lines.is_empty() && outcome.total_candidates > outcome.candidates.len() {
        lines.push(format!("the candidates were cut to {} of {}", outcome.candidates.len(), outcome.total_candidates));
    }
    if !outcome.unlinked.is_empty() {
        lines.push(format!("chosen, but left unlinked: {}", names(&outcome.unlinked)));
    }
    if lines.is_empty() {
        return Ok(());
    }
    writeln!(out, "{}\n  {}", hint_line(&outcome.hint), lines.join("\n  "))
}
