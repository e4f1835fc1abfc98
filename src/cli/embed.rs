//! `focal embed`.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::process::ExitCode;

use focal::llm::ClientOptions;
use focal::{EmbedOptions, EmbedReport};

use super::advice::with_flags;
use super::model::{Consent, Llm, Pace, until_ctrl_c};
use super::output::{self, counted};

use super::{Common, INTERRUPTED};

/// The server that embeds. The library reads the environment, so that `focal mcp` follows it too.
#[derive(clap::Args)]
pub struct Server {
    /// The kind of server that embeds [env: FOCAL_EMBED_LLM]
    #[arg(long)]
    llm: Option<Llm>,
    /// The embedding model's name on the server [env: FOCAL_EMBED_MODEL]
    #[arg(long)]
    model: Option<String>,
    /// The server's address [env: FOCAL_EMBED_BASE_URL] [default: OPENAI_BASE_URL or OLLAMA_HOST, else the usual one]
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
}

impl Server {
    pub fn options(self) -> ClientOptions {
        let mut options = ClientOptions::default();
        (options.provider, options.model, options.base_url) = (self.llm.map(Into::into), self.model, self.base_url);
        options
    }
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    server: Server,
    /// Send nothing, and print the requests, tokens and cost that a run would take
    #[arg(long)]
    dry_run: bool,
    /// Embed every text again, as when the model has changed under its name
    #[arg(long)]
    force: bool,
    /// The most texts in a request [default: 32]
    #[arg(long, value_name = "N")]
    batch_size: Option<NonZeroUsize>,
    /// The most requests in flight [default: 8, or 2 for Ollama]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    pace: Pace,
    /// Stop before spending more tokens than this; the next run goes on from there
    #[arg(long, value_name = "N")]
    budget_tokens: Option<u64>,
    #[command(flatten)]
    consent: Consent,
}

pub fn run(common: &Common, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let mut options = EmbedOptions::default();
    options.client = arguments.server.options();
    options.client.dry_run = arguments.dry_run;
    options.force = arguments.force;
    options.batch_size = arguments.batch_size;
    options.jobs = arguments.jobs;
    options.rpm = arguments.pace.rpm;
    options.tpm = arguments.pace.tpm;
    options.timeout = arguments.pace.timeout;
    options.retries = arguments.pace.retries;
    options.budget_tokens = arguments.budget_tokens;
    let project = common.open_for_run(arguments.dry_run)?;
    let embedding = async { project.embed(&options, &arguments.consent.progress()).await };
    let Some(mut report) = until_ctrl_c(embedding)?.transpose()? else {
        output::say("interrupted; every vector so far is kept, and the next run goes on from there");
        return Ok(ExitCode::from(INTERRUPTED));
    };
    report.stopped = report.stopped.as_deref().map(with_flags);
    let printed = output::print(common, &report, |out, report| write_report(out, report, arguments.dry_run));
    if let Some(reason) = &report.stopped {
        output::say(format_args!("error: {reason}"));
        return Ok(ExitCode::FAILURE);
    }
    printed?;
    Ok(ExitCode::SUCCESS)
}

fn write_report(out: &mut dyn Write, report: &EmbedReport, is_dry_run: bool) -> io::Result<()> {
    let EmbedReport { embedded, reused, remaining, spending, .. } = report;
    let total = counted(report.total_texts, "text");
    writeln!(out, "{total}: {embedded} embedded, {reused} already current, {remaining} remaining")?;
    let about = if is_dry_run { "about " } else { "" };
    let cost = spending.cost.map(|cost| format!(", costing {about}{cost:.4}")).unwrap_or_default();
    let requests = counted(spending.requests as usize, "request");
    let requests = if is_dry_run { format!("a run would take {requests}") } else { requests };
    writeln!(out, "{requests}, {about}{} tokens{cost}", spending.prompt_tokens)
}
