//! What the commands that talk to a language model share.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use focal::Spending;
use focal::llm::{ClientOptions, Provider, ReasoningEffort, RunOptions};

use super::output::counted;
use super::progress::StderrProgress;

#[derive(clap::Args)]
pub struct ModelFlags {
    /// The kind of server
    #[arg(long, env = "FOCAL_LLM")]
    llm: Option<Llm>,
    /// The model's name on the server
    #[arg(long, env = "FOCAL_MODEL")]
    model: Option<String>,
    /// The server's address [default: OPENAI_BASE_URL or OLLAMA_HOST, else the provider's usual one]
    #[arg(long, value_name = "URL", env = "FOCAL_BASE_URL", hide_env_values = true)]
    base_url: Option<String>,
    /// How long a model that reasons may think: none, minimal, low, medium, high, xhigh or max [default: the server's]
    #[arg(long, value_name = "LEVEL", env = "FOCAL_REASONING_EFFORT", value_parser = effort)]
    reasoning_effort: Option<ReasoningEffort>,
    #[command(flatten)]
    pub consent: Consent,
}

#[derive(Clone, Copy, clap::Args)]
pub struct Consent {
    /// Do not ask before a large run that has no budget
    #[arg(long, short)]
    yes: bool,
}

impl Consent {
    pub fn progress(self) -> StderrProgress {
        let mut progress = StderrProgress::new();
        progress.has_consent = self.yes;
        progress
    }
}

fn effort(word: &str) -> Result<ReasoningEffort, serde_json::Error> {
    serde_json::from_value(word.into())
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Llm {
    /// Placeholders, with no model and no network
    Fake,
    /// OpenAI or any server with its API; the key is read from OPENAI_API_KEY
    Openai,
    /// Ollama
    Ollama,
}

impl From<Llm> for Provider {
    fn from(llm: Llm) -> Self {
        match llm {
            Llm::Fake => Self::Fake,
            Llm::Openai => Self::OpenAi,
            Llm::Ollama => Self::Ollama,
        }
    }
}

impl ModelFlags {
    pub fn client_options(&self) -> ClientOptions {
        let mut options = ClientOptions::default();
        options.provider = self.llm.map(Into::into);
        options.model.clone_from(&self.model);
        options.base_url.clone_from(&self.base_url);
        options.reasoning_effort = self.reasoning_effort;
        options
    }
}

#[derive(clap::Args)]
pub struct Pace {
    /// The most requests in a minute
    #[arg(long, value_name = "N")]
    pub rpm: Option<NonZeroU32>,
    /// The most tokens in a minute
    #[arg(long, value_name = "N")]
    pub tpm: Option<NonZeroU32>,
    /// How long to wait for one reply [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// How often to send a request again after a fault of the server or the network [default: 10]
    #[arg(long, value_name = "N")]
    pub retries: Option<u32>,
}

#[derive(clap::Args)]
pub struct RunFlags {
    /// The most requests in flight [default: 8, or 2 for Ollama]
    #[arg(long, short, value_name = "N", env = "FOCAL_JOBS")]
    pub jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    pub pace: Pace,
    /// The model's context [default: what Ollama says, else 32000]
    #[arg(long, value_name = "N")]
    pub context_tokens: Option<u32>,
    /// The room for one record or answer, with any reasoning [default: 2000, and more if the model needs it]
    #[arg(long, value_name = "N")]
    pub reply_tokens: Option<NonZeroU32>,
    /// Stop before spending more tokens than this; the next run goes on from there
    #[arg(long, value_name = "N")]
    pub budget_tokens: Option<u64>,
    /// A folder of templates that replace the built-in ones
    #[arg(long, value_name = "DIR")]
    pub prompts: Option<PathBuf>,
}

impl RunFlags {
    pub fn options(self) -> RunOptions {
        let mut options = RunOptions::default();
        Pace { rpm: options.rpm, tpm: options.tpm, timeout: options.timeout, retries: options.retries } = self.pace;
        (options.jobs, options.budget_tokens, options.prompts) = (self.jobs, self.budget_tokens, self.prompts);
        (options.context_tokens, options.reply_tokens) = (self.context_tokens, self.reply_tokens);
        options
    }
}

pub fn spent(spending: &Spending, about: &str) -> String {
    let Spending { prompt_tokens, reply_tokens, .. } = spending;
    let cost = spending.cost.map(|cost| format!(", costing {about}{cost:.4}")).unwrap_or_default();
    let requests = counted(spending.requests as usize, "request");
    let cached =
        if spending.cached_tokens > 0 { format!(" ({} cached)", spending.cached_tokens) } else { String::new() };
    format!("{requests}, {about}{prompt_tokens} prompt{cached} and {reply_tokens} reply tokens{cost}")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("give a number of seconds above 0")
}

/// Runs `work` to its end, or gives `None` at Ctrl-C.
pub fn until_ctrl_c<T>(work: impl Future<Output = T>) -> std::io::Result<Option<T>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        tokio::select! {
            // Reading the source comes first and never yields, so Ctrl-C is taken over only once that is done.
            biased;
            value = work => Some(value),
            Ok(()) = tokio::signal::ctrl_c() => None,
        }
    });
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    Ok(outcome)
}
