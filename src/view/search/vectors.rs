//! `embed`: stores the vectors that let a search go by meaning.

use std::num::{NonZeroU32, NonZeroUsize};
use std::time::Duration;

use serde::Serialize;

use crate::base::config::Config;
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::index::Workspace;
use crate::llm::dispatch::Dispatcher;
use crate::llm::spending::Spending;
use crate::llm::{self, ClientOptions, RunOptions};
use crate::view::search::embed::{Run, Tally};

const DEFAULT_BATCH_SIZE: usize = 32;

/// Which model embeds, and within which limits. What is left out comes from `focal.toml`, or has a default.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct EmbedOptions {
    /// The server and the model. What is left out comes from `FOCAL_EMBED_LLM`, `FOCAL_EMBED_MODEL` and
    /// `FOCAL_EMBED_BASE_URL` before `focal.toml`. In a dry run nothing is sent, and the spending is an estimate.
    pub client: ClientOptions,
    /// Embeds every text again. If the model has changed under its name, its old vectors are dropped.
    pub force: bool,
    /// The most texts in a request.
    pub batch_size: Option<NonZeroUsize>,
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
    /// The most tokens that the run may spend.
    pub budget_tokens: Option<u64>,
}

/// What a run did. `embedded`, `reused` and `remaining` add up to `total_texts`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct EmbedReport {
    /// The different texts of the project: each function's source, and each summary.
    pub total_texts: usize,
    /// Those that this run stored a vector of.
    pub embedded: usize,
    /// Those that had one already.
    pub reused: usize,
    /// Those that the next run has to do.
    pub remaining: usize,
    /// Why some remain.
    pub stopped: Option<String>,
    /// What it spent.
    #[serde(flatten)]
    pub spending: Spending,
}

pub(crate) async fn embed(
    workspace: &Workspace,
    options: &EmbedOptions,
    progress: &dyn Progress,
) -> Result<EmbedReport> {
    let (config, variable) = (Config::load(&workspace.root)?, |name: &str| std::env::var(name).ok());
    let client = llm::embedding_options(&options.client, &variable)?;
    let embedder = llm::connect_embedder(&client, &config.embed, &variable)?;
    workspace.ensure_searchable(progress)?;
    let store = &workspace.store;
    let stored = store.embedding_model(embedder.provider().as_str(), embedder.model())?.filter(|_| !options.force);
    let (total_texts, keys) = store.read(|| Ok((store.passage_count()?, store.unembedded(stored.map(|it| it.id))?)))?;
    let batch_size = options.batch_size.or(config.embed.batch_size).map_or(DEFAULT_BATCH_SIZE, Into::into);

    let (tally, spending) = if client.dry_run {
        (Tally::default(), forecast_embedding(workspace, &keys, batch_size)?)
    } else {
        let EmbedOptions { jobs, rpm, tpm, timeout, retries, budget_tokens, .. } = *options;
        let given = RunOptions { jobs, rpm, tpm, timeout, retries, budget_tokens, ..RunOptions::default() };
        let limits = given.limits(&config.embed.server(), embedder.provider().as_str());
        if let Some(host) = embedder.host() {
            let estimate = forecast_embedding(workspace, &keys, batch_size)?.priced(&config, embedder.model());
            estimate.announce(&workspace.root, &host, limits.budget_tokens, progress)?;
        }
        let dispatcher = Dispatcher::new(&embedder, &limits);
        let run = Run { store, embedder: &embedder, dispatcher, batch_size, force: options.force };
        (run.embed(&keys, progress).await?, run.dispatcher.spending())
    };
    Ok(EmbedReport {
        total_texts,
        embedded: tally.embedded,
        reused: total_texts - keys.len(),
        remaining: keys.len() - tally.embedded,
        stopped: tally.problem,
        spending: spending.priced(&config, embedder.model()),
    })
}

fn forecast_embedding(workspace: &Workspace, keys: &[i64], batch_size: usize) -> Result<Spending> {
    let tokens = |key: &i64| Ok(u64::from(llm::estimate_tokens(&workspace.store.passage(*key)?.unwrap_or_default())));
    // One more request checks which model the server has.
    let requests = keys.len().div_ceil(batch_size) as u64 + u64::from(!keys.is_empty());
    Ok(Spending { requests, prompt_tokens: keys.iter().map(tokens).sum::<Result<_>>()?, ..Spending::default() })
}
