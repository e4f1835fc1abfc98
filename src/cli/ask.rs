//! `focal ask`.

use std::io::{self, Write};
use std::num::NonZeroU32;
use std::process::ExitCode;
use std::time::Duration;

use focal::{AskOptions, AskReport};

use super::model::{self, ModelFlags, seconds};
use super::output;
use super::{Common, INTERRUPTED};

#[derive(clap::Args)]
pub struct Arguments {
    /// What to ask, in plain words
    question: String,
    #[command(flatten)]
    model: ModelFlags,
    /// The most turns that the model gets [default: 12]
    #[arg(long, value_name = "N")]
    max_steps: Option<NonZeroU32>,
    /// The most tokens to spend [default: 100000]
    #[arg(long, value_name = "N")]
    budget_tokens: Option<u64>,
    /// The model's context [default: what Ollama says, else 32000]
    #[arg(long, value_name = "N")]
    context_tokens: Option<u32>,
    /// The room for one reply, with any reasoning [default: 1000, and more if the model needs it]
    #[arg(long, value_name = "N")]
    reply_tokens: Option<NonZeroU32>,
    /// How long to wait for one reply [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
}

pub fn run(common: &Common, arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let project = common.open()?;
    let (client, mut options) = (project.client(&arguments.model.client_options())?, AskOptions::default());
    (options.max_steps, options.budget_tokens) = (arguments.max_steps, arguments.budget_tokens);
    (options.context_tokens, options.timeout) = (arguments.context_tokens, arguments.timeout);
    options.reply_tokens = arguments.reply_tokens;
    let asking =
        async { project.ask(&*client, &arguments.question, &options, &arguments.model.consent.progress()).await };
    let Some(report) = model::until_ctrl_c(asking)?.transpose()? else { return Ok(INTERRUPTED.into()) };
    output::print(common, &report, write_text)?;
    match (&report.answer, report.is_supported) {
        (None, _) => output::say("error: no answer came within the limits; raise --max-steps or --budget-tokens"),
        (_, false) => output::say("warning: the answer does not rest on checked citations"),
        _ => return Ok(ExitCode::SUCCESS),
    }
    Ok(ExitCode::FAILURE)
}

fn write_text(out: &mut dyn Write, report: &AskReport) -> io::Result<()> {
    report.answer.iter().try_for_each(|answer| writeln!(out, "{answer}\n"))?;
    for citation in &report.citations {
        let problem = citation.problem.as_ref().map(|problem| format!("[not confirmed: {problem}]"));
        let said = problem.or(citation.text.clone()).unwrap_or_default();
        writeln!(out, "{}:{}: {said}", citation.file, citation.start_line)?;
    }
    Ok(())
}
