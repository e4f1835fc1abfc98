//! The limits of a run: the caller's options, then `focal.toml`, then the defaults.

use std::time::Duration;

use super::dispatch::Limits;
use super::prompt::Window;
use super::{Client, Provider};
use crate::base::config::SummarizeConfig;
use crate::base::error::{Error, Result};

const DEFAULT_JOBS: usize = 8;
/// Ollama answers one request at a time unless told otherwise, and the time in its queue counts against ours.
const DEFAULT_OLLAMA_JOBS: usize = 2;
const DEFAULT_TIMEOUT_SECONDS: u64 = 300;
const DEFAULT_RETRIES: u32 = 10;
const DEFAULT_CONTEXT_TOKENS: u32 = 32_000;
const DEFAULT_REPLY_TOKENS: u32 = 2000;
/// Below this the instructions leave no room for code.
pub(crate) const SMALLEST_CONTEXT: u32 = 1500;
const CONTEXT_QUERY_TIMEOUT: Duration = Duration::from_secs(30);

/// Declares a command's options as its own fields followed by those of [`RunOptions`], and converts between the two.
macro_rules! with_run_options {
    ($(#[$meta:meta])* pub struct $name:ident { $($own:tt)* }) => {
        $crate::llm::options::with_run_options!(@declare $(#[$meta])* $name { $($own)* });
        $crate::llm::options::with_run_options!(
            @convert $name: jobs rpm tpm timeout retries context_tokens reply_tokens budget_tokens prompts
        );
    };
    (@declare $(#[$meta:meta])* $name:ident { $($own:tt)* }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Default)]
        #[non_exhaustive]
        pub struct $name {
            $($own)*
            /// The most requests in flight.
            pub jobs: Option<std::num::NonZeroUsize>,
            /// The most requests in a minute.
            pub rpm: Option<std::num::NonZeroU32>,
            /// The most tokens in a minute.
            pub tpm: Option<std::num::NonZeroU32>,
            /// How long to wait for one reply.
            pub timeout: Option<std::time::Duration>,
            /// How often a request is sent again after a fault of the server or the network.
            pub retries: Option<u32>,
            /// The model's context.
            pub context_tokens: Option<u32>,
            /// The room for one record or answer in a reply.
            pub reply_tokens: Option<std::num::NonZeroU32>,
            /// The most tokens that the run may spend.
            pub budget_tokens: Option<u64>,
            /// A folder of templates that replace the built-in ones.
            pub prompts: Option<std::path::PathBuf>,
        }
    };
    (@convert $name:ident: $($field:ident)*) => {
        impl From<$crate::llm::RunOptions> for $name {
            fn from(run: $crate::llm::RunOptions) -> Self {
                Self { $($field: run.$field,)* ..Self::default() }
            }
        }

        impl $name {
            fn run_options(&self) -> $crate::llm::RunOptions {
                let Self { $($field,)* .. } = self.clone();
                $crate::llm::RunOptions { $($field),* }
            }
        }
    };
}
pub(crate) use with_run_options;

with_run_options!(
    @declare
    /// The options that every run of a model has. What is left out comes from `focal.toml`, or has a default.
    RunOptions {}
);

impl RunOptions {
    pub(crate) fn limits(&self, config: &SummarizeConfig, provider: &str) -> Limits {
        let jobs = if provider == Provider::Ollama.as_str() { DEFAULT_OLLAMA_JOBS } else { DEFAULT_JOBS };
        let timeout = Duration::from_secs(config.timeout.map_or(DEFAULT_TIMEOUT_SECONDS, Into::into));
        Limits {
            jobs: self.jobs.or(config.jobs).map_or(jobs, Into::into),
            rpm: self.rpm.or(config.rpm),
            tpm: self.tpm.or(config.tpm),
            timeout: self.timeout.unwrap_or(timeout),
            retries: self.retries.or(config.retries).unwrap_or(DEFAULT_RETRIES),
            budget_tokens: self.budget_tokens.or(config.budget_tokens),
        }
    }

    /// The window, as far as it is known with no server.
    pub(crate) fn window(&self, config: &SummarizeConfig) -> Result<Window> {
        let (context, reply) =
            (self.context_tokens.or(config.context_tokens), self.reply_tokens.or(config.reply_tokens));
        let context_tokens = context.unwrap_or(DEFAULT_CONTEXT_TOKENS);
        if context_tokens < SMALLEST_CONTEXT {
            return Err(Error::ContextTooSmall { tokens: context_tokens, least: SMALLEST_CONTEXT });
        }
        let reply_tokens = reply.map_or(DEFAULT_REPLY_TOKENS, Into::into);
        let (is_context_assumed, is_reply_given) = (context.is_none(), reply.is_some());
        let spare = context_tokens - SMALLEST_CONTEXT;
        let reserved_tokens = if is_context_assumed || !is_reply_given {
            0
        } else if reply_tokens <= spare {
            reply_tokens
        } else {
            spare.min(context_tokens / 2)
        };
        Ok(Window { context_tokens, reply_tokens, reserved_tokens, is_context_assumed, is_reply_given })
    }

    /// The same with the context that the server names, unless the user has given one.
    pub(crate) async fn window_of(&self, config: &SummarizeConfig, client: &dyn Client) -> Result<Window> {
        if self.context_tokens.or(config.context_tokens).is_some() {
            return self.window(config);
        }
        match tokio::time::timeout(CONTEXT_QUERY_TIMEOUT, client.context_tokens()).await {
            Ok(Ok(context_tokens)) => Self { context_tokens, ..self.clone() }.window(config),
            Ok(Err(fault)) => Err(Error::Model(fault.message)),
            Err(_) => Err(Error::Model(format!("the server does not answer; check it, and {}", Setting::BaseUrl))),
        }
    }
}

/// An option that a message advises to change. Such messages are stored and passed on as text,
/// so a front end that has its own names for options puts them in with [`Setting::rename_in`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)] // Each is the option of its name.
pub enum Setting {
    Llm,
    Model,
    BaseUrl,
    Timeout,
    ContextTokens,
    ReplyTokens,
    BudgetTokens,
    ReasoningEffort,
}

impl Setting {
    /// Each with its key in `focal.toml`, in the order of the variants.
    const KEYS: [(Self, &str); 8] = [
        (Self::Llm, "llm"),
        (Self::Model, "model"),
        (Self::BaseUrl, "base_url"),
        (Self::Timeout, "timeout"),
        (Self::ContextTokens, "context_tokens"),
        (Self::ReplyTokens, "reply_tokens"),
        (Self::BudgetTokens, "budget_tokens"),
        (Self::ReasoningEffort, "reasoning_effort"),
    ];

    /// Its key in `focal.toml`.
    pub fn key(self) -> &'static str {
        Self::KEYS[self as usize].1
    }

    /// The message, with each setting called what `name` calls it.
    pub fn rename_in(message: &str, name: impl Fn(Self) -> String) -> String {
        Self::KEYS.iter().fold(message.into(), |text, (setting, _)| text.replace(&setting.to_string(), &name(*setting)))
    }
}

impl std::fmt::Display for Setting {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "`{}` setting", self.key())
    }
}
