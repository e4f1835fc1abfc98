//! `summarize`: has a model describe the built functions, or says what that would cost.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use super::refresh_records;
use crate::base::config::Config;
use crate::base::error::{Error, Result};
use crate::base::model::Place;
use crate::base::progress::Progress;
use crate::base::selector::Selector;
use crate::index::Workspace;
use crate::lang::probe::Mention;
use crate::llm::dispatch::{Limits, Usage};
use crate::llm::{self, Client, ClientOptions, Provider};
use crate::summarize::forecast::{Forecast, forecast};
use crate::summarize::plan::Plan;
use crate::summarize::prompts::Prompts;
use crate::summarize::rollup::counts::RollupCounts;
use crate::summarize::rollup::counts::count_rollups;
use crate::summarize::run::Tally;
use crate::summarize::{SMALLEST_CONTEXT, Setup, rollup, run};

const DEFAULT_JOBS: usize = 8;
/// Ollama answers one request at a time unless told otherwise, and the time in its queue counts against ours.
const DEFAULT_OLLAMA_JOBS: usize = 2;
pub(crate) const DEFAULT_TIMEOUT_SECONDS: u64 = 300;
pub(crate) const DEFAULT_RETRIES: u32 = 10;
pub(crate) const DEFAULT_CONTEXT_TOKENS: u32 = 32_000;
pub(crate) const DEFAULT_REPLY_TOKENS: u32 = 2000;
const CONTEXT_QUERY_TIMEOUT: Duration = Duration::from_secs(30);

/// What to summarize, and within which limits. What is left out comes from `focal.toml`, or has a default.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct SummarizeOptions {
    /// The functions whose closures to summarize, built first if need be. With none, all that is built.
    pub focals: Vec<Selector>,
    /// Builds and summarizes every function of the project, and then its types, namespaces, files and folders.
    pub all: bool,
    /// Writes current records again.
    pub force: bool,
    /// The most requests in flight.
    pub jobs: Option<NonZeroUsize>,
    /// The most requests in a minute.
    pub rpm: Option<NonZeroU32>,
    /// The most tokens in a minute.
    pub tpm: Option<NonZeroU32>,
    /// How long to wait for one reply.
    pub timeout: Option<Duration>,
    /// How often a request is sent again after a fault of the server or the network.
    pub retries: Option<u32>,
    /// The model's context.
    pub context_tokens: Option<u32>,
    /// The room for one record in a reply.
    pub reply_tokens: Option<NonZeroU32>,
    /// The most tokens that the run may spend.
    pub budget_tokens: Option<u64>,
    /// A folder of templates that replace the built-in ones.
    pub prompts: Option<PathBuf>,
}

/// Requests and what they cost.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Spending {
    /// With retries.
    pub requests: u64,
    /// Tokens sent.
    pub prompt_tokens: u64,
    /// Tokens received.
    pub reply_tokens: u64,
    /// If `focal.toml` has the model's prices.
    pub cost: Option<f64>,
}

impl Spending {
    pub(crate) fn of(
        Usage { requests, prompt_tokens, reply_tokens }: Usage,
        config: &Config,
        client: &dyn Client,
    ) -> Self {
        let cost = config.prices.get(client.model()).map(|price| price.of(prompt_tokens, reply_tokens));
        Self { requests, prompt_tokens, reply_tokens, cost }
    }
}

/// What a run did. `summarized`, `reused` and `remaining` add up to `total_functions`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SummarizeReport {
    /// The functions in the chosen closures.
    pub total_functions: usize,
    /// Those that this run finished with the model.
    pub summarized: usize,
    /// Those of `summarized` whose old record the model confirmed.
    pub confirmed: usize,
    /// Those that had a current record already.
    pub reused: usize,
    /// Those that the next run has to do.
    pub remaining: usize,
    /// Those of `remaining` that were asked about in vain. The others wait for these, or were not reached.
    pub failures: Vec<Failure>,
    /// What became of the roll-ups, with [`SummarizeOptions::all`].
    pub rollups: Option<RollupCounts>,
    /// Why the run ended early.
    pub stopped: Option<String>,
    /// What it spent.
    #[serde(flatten)]
    pub spending: Spending,
}

impl SummarizeReport {
    /// Whether nothing is left for the next run.
    pub fn is_complete(&self) -> bool {
        self.remaining == 0 && self.rollups.as_ref().is_none_or(|rollups| rollups.remaining == 0)
    }
}

/// A function that got no record.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// Which.
    #[serde(flatten)]
    pub function: Place,
    /// Why.
    pub reason: String,
}

/// What a run would spend, if every reply passed the checks and confirmed no old record.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The functions in the chosen closures.
    pub total_functions: usize,
    /// Those that the model would be asked about.
    pub to_summarize: usize,
    /// The roll-ups, with [`SummarizeOptions::all`].
    pub total_rollups: usize,
    /// Those that the model would be asked about.
    pub rollups_to_summarize: usize,
    /// The requests that it takes if the model confirms every old record.
    pub requests_if_confirmed: u64,
    /// Tokens are estimated.
    #[serde(flatten)]
    pub spending: Spending,
}

pub(crate) fn client(workspace: &Workspace, options: &ClientOptions) -> Result<Box<dyn Client>> {
    llm::connect(options, &Config::load(&workspace.root)?.summarize, &|name| std::env::var(name).ok())
}

pub(crate) async fn summarize(
    workspace: &Workspace,
    client: &dyn Client,
    options: &SummarizeOptions,
    progress: &dyn Progress,
) -> Result<SummarizeReport> {
    summarize_plan(workspace, plan(workspace, options, progress)?, client, options, progress).await
}

pub(crate) async fn summarize_plan(
    workspace: &Workspace,
    plan: Plan,
    client: &dyn Client,
    options: &SummarizeOptions,
    progress: &dyn Progress,
) -> Result<SummarizeReport> {
    let prepared = Prepared::new(workspace, plan, options)?;
    let context_tokens = match prepared.context_tokens {
        Some(tokens) => tokens,
        // A run with nothing to ask should not need the server.
        None if prepared.is_settled(workspace, client)? => DEFAULT_CONTEXT_TOKENS,
        None => ask_context(client).await?,
    };
    let setup = prepared.setup(workspace, client, context_tokens);
    let limits = limits(options, &prepared.config, client);
    if !prepared.plan.rollups.is_empty() {
        workspace.store.keep_rollups()?;
    }
    let Tally { functions: tally, rollups, usage, halt } = {
        let _refresh = RefreshOnDrop(workspace);
        run::run(&setup, &workspace.db_path, &limits, progress).await?
    };

    let total_functions = prepared.plan.functions.len();
    let summarized: Vec<_> = tally.written.intersection(&tally.finished).collect();
    let failure =
        |(function, reason): (usize, _)| Failure { function: prepared.plan.functions[function].place.clone(), reason };
    let stopped = match halt {
        Some(halt) => Some(halt.message()),
        None if tally.spared.is_empty() && rollups.spared.is_empty() => None,
        None => Some("a fake run never replaces a real record, even a stale one; run with a real model".into()),
    };
    Ok(SummarizeReport {
        total_functions,
        summarized: summarized.len(),
        confirmed: summarized.iter().filter(|function| !tally.revised.contains(function)).count(),
        reused: tally.finished.len() - summarized.len(),
        remaining: total_functions - tally.finished.len(),
        failures: tally.failures.into_iter().map(failure).collect(),
        rollups: count_rollups(workspace, &prepared.plan.rollups, rollups)?,
        stopped,
        spending: prepared.spending(client, usage),
    })
}

pub(crate) fn estimate(
    workspace: &Workspace,
    client: &dyn Client,
    options: &SummarizeOptions,
    progress: &dyn Progress,
) -> Result<Estimate> {
    estimate_plan(workspace, plan(workspace, options, progress)?, client, options)
}

pub(crate) fn estimate_plan(
    workspace: &Workspace,
    plan: Plan,
    client: &dyn Client,
    options: &SummarizeOptions,
) -> Result<Estimate> {
    let prepared = Prepared::new(workspace, plan, options)?;
    let setup = prepared.setup(workspace, client, prepared.context_tokens.unwrap_or(DEFAULT_CONTEXT_TOKENS));
    let Forecast { usage, functions, rollups } = forecast(&setup, false)?;
    Ok(Estimate {
        total_functions: prepared.plan.functions.len(),
        to_summarize: functions,
        total_rollups: prepared.plan.rollups.iter().filter(|node| node.head.part_of.is_none()).count(),
        rollups_to_summarize: rollups,
        requests_if_confirmed: forecast(&setup, true)?.usage.requests,
        spending: prepared.spending(client, usage),
    })
}

fn plan(workspace: &Workspace, options: &SummarizeOptions, progress: &dyn Progress) -> Result<Plan> {
    if options.all {
        workspace.ensure_indexed(progress)?;
        workspace.ensure_all_built(progress)?;
    }
    let roots: Vec<_> =
        workspace.ensure_built(&options.focals, progress)?.iter().map(|place| place.function_id).collect();
    let mut plan = Plan::load(&workspace.store, (!options.all && !roots.is_empty()).then_some(&roots))?;
    if options.all {
        plan.rollups = rollup::outline::load(&workspace.store)?;
    }
    if plan.functions.is_empty() && plan.rollups.is_empty() {
        return Err(if options.all {
            Error::NoFunctions
        } else {
            Error::NothingBuilt { action: "summarize", command: "summarize" }
        });
    }
    Ok(plan)
}

type Lookup<'p> = dyn Fn(&Place, Mention) -> bool + 'p;

struct Prepared<'p> {
    exists: Box<Lookup<'p>>,
    config: Config,
    prompts: Prompts,
    plan: Plan,
    context_tokens: Option<u32>,
    reply_tokens: u32,
    force: bool,
}

impl<'p> Prepared<'p> {
    fn new(workspace: &'p Workspace, plan: Plan, options: &SummarizeOptions) -> Result<Self> {
        let config = Config::load(&workspace.root)?;
        let prompts = Prompts::load(options.prompts.as_deref())?;
        let context_tokens =
            options.context_tokens.or(config.summarize.context_tokens).map(large_enough).transpose()?;
        let reply_tokens =
            options.reply_tokens.or(config.summarize.reply_tokens).map_or(DEFAULT_REPLY_TOKENS, Into::into);
        Ok(Self {
            exists: Box::new(|place, mention| workspace.has_name(place, mention)),
            config,
            prompts,
            plan,
            context_tokens,
            reply_tokens,
            force: options.force,
        })
    }

    fn setup<'a>(&'a self, workspace: &'a Workspace, client: &'a dyn Client, context_tokens: u32) -> Setup<'a> {
        Setup {
            store: &workspace.store,
            plan: &self.plan,
            client,
            prompts: &self.prompts,
            exists: &*self.exists,
            project: self.config.project.description.as_deref(),
            context_tokens,
            reply_tokens: self.reply_tokens,
            force: self.force,
        }
    }

    fn is_settled(&self, workspace: &Workspace, client: &dyn Client) -> Result<bool> {
        self.setup(workspace, client, DEFAULT_CONTEXT_TOKENS).is_settled()
    }

    fn spending(&self, client: &dyn Client, usage: Usage) -> Spending {
        Spending::of(usage, &self.config, client)
    }
}

/// However a run ends, the callers of what it revised must show as stale.
struct RefreshOnDrop<'a>(&'a Workspace);

impl Drop for RefreshOnDrop<'_> {
    fn drop(&mut self) {
        // The records are safe either way, and the next command refreshes again.
        let _ = refresh_records(&self.0.store);
    }
}

pub(crate) async fn ask_context(client: &dyn Client) -> Result<u32> {
    match tokio::time::timeout(CONTEXT_QUERY_TIMEOUT, client.context_tokens()).await {
        Ok(Ok(tokens)) => large_enough(tokens.unwrap_or(DEFAULT_CONTEXT_TOKENS)),
        Ok(Err(fault)) => Err(Error::Model(fault.message)),
        Err(_) => Err(Error::Model("the server does not answer; check it, and --base-url".into())),
    }
}

pub(crate) fn large_enough(context_tokens: u32) -> Result<u32> {
    if context_tokens >= SMALLEST_CONTEXT {
        return Ok(context_tokens);
    }
    Err(Error::ContextTooSmall { tokens: context_tokens, least: SMALLEST_CONTEXT })
}

pub(crate) fn default_jobs(provider: &str) -> usize {
    if provider == Provider::Ollama.as_str() { DEFAULT_OLLAMA_JOBS } else { DEFAULT_JOBS }
}

pub(crate) fn limits(options: &SummarizeOptions, config: &Config, client: &dyn Client) -> Limits {
    let config = &config.summarize;
    let jobs = default_jobs(client.provider());
    let timeout = Duration::from_secs(config.timeout.map_or(DEFAULT_TIMEOUT_SECONDS, Into::into));
    Limits {
        jobs: options.jobs.or(config.jobs).map_or(jobs, Into::into),
        rpm: options.rpm.or(config.rpm),
        tpm: options.tpm.or(config.tpm),
        timeout: options.timeout.unwrap_or(timeout),
        retries: options.retries.or(config.retries).unwrap_or(DEFAULT_RETRIES),
        budget_tokens: options.budget_tokens.or(config.budget_tokens),
    }
}
