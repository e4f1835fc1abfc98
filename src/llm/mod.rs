//! Clients for language models, and the loop that pays for each of their answers once. They know nothing of functions or graphs.
//!
//! A [`Client`] sends one request once. Pacing, time limits, retries and the budget are added around it,
//! so a client of your own needs none of them:
//!
//! ```
//! use focal::llm::{Client, Fault, Reply, Request, async_trait};
//!
//! struct Gateway;
//!
//! #[async_trait]
//! impl Client for Gateway {
//!     fn provider(&self) -> &str {
//!         "gateway"
//!     }
//!
//!     fn model(&self) -> &str {
//!         "in-house"
//!     }
//!
//!     async fn complete(&self, request: &Request) -> Result<Reply, Fault> {
//!         // Send `request.system` and `request.user`, and ask for JSON that fits `request.schema`.
//!         Ok(Reply::new(r#"{"summary": "...", "preconditions": [], "postconditions": []}"#))
//!     }
//! }
//! ```

pub(crate) mod chat;
mod connect;
pub(crate) mod dispatch;
mod embedder;
mod extra_body;
mod fake;
pub(crate) mod fit;
mod http;
pub(crate) mod job;
mod json;
pub(crate) mod lease;
mod ollama;
mod openai;
pub(crate) mod options;
mod pace;
pub(crate) mod prompt;
mod refusal;
pub(crate) mod room;
pub(crate) mod scheduler;
pub(crate) mod sender;
pub(crate) mod spending;
pub(crate) mod templates;
mod truncation;

use std::time::Duration;

pub use async_trait::async_trait;
pub use connect::ClientOptions;
pub(crate) use connect::{connect, connect_embedder, embedding_options, has_named_host};
pub(crate) use embedder::Embedder;
pub use fake::Fake;
pub use options::{RunOptions, Setting};

pub use crate::base::config::{Provider, ReasoningEffort};

/// A way to reach one model.
#[async_trait]
pub trait Client: Send + Sync {
    /// Stored with each record. The records of a provider called `fake` give way to any other's.
    fn provider(&self) -> &str;

    /// Stored with each record, and the name under which `focal.toml` lists its prices.
    fn model(&self) -> &str;

    /// Where the requests go. With one, a run first tells [`Progress::allows`](crate::Progress::allows) what it will send.
    fn host(&self) -> Option<String> {
        None
    }

    /// How many tokens the prompt and the reply may have together, if the server can say.
    async fn context_tokens(&self) -> Result<Option<u32>, Fault> {
        Ok(None)
    }

    /// Sends the request once.
    async fn complete(&self, request: &Request) -> Result<Reply, Fault>;
}

/// One question to a model.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Request {
    /// The instructions.
    pub system: String,
    /// The question.
    pub user: String,
    /// The JSON Schema of the reply.
    pub schema: serde_json::Value,
    /// The most tokens that the reply may have, with any reasoning.
    pub reply_tokens: u32,
    /// The context that the request was fitted to.
    pub context_tokens: u32,
    /// The sampling temperature.
    pub temperature: f64,
    /// The name of each thing that is asked about, with a line on it. Not meant for the model.
    pub(crate) topics: Vec<(String, String)>,
}

impl Request {
    pub(crate) fn prompt_tokens(&self) -> u32 {
        estimate_tokens(&self.system).saturating_add(estimate_tokens(&self.user))
    }
}

/// What a model answered.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Reply {
    /// JSON, bare or in a fence.
    pub text: String,
    /// As counted by the server.
    pub prompt_tokens: Option<u32>,
    /// As counted by the server, with any hidden reasoning.
    pub reply_tokens: Option<u32>,
    /// Those of `prompt_tokens` that were read from the server's cache.
    pub cached_tokens: u32,
    /// Those of `prompt_tokens` that were written to it.
    pub cache_write_tokens: u32,
    /// Whether the reply ended because it reached [`Request::reply_tokens`].
    pub cut_short: bool,
}

impl Reply {
    /// A whole reply, with no token counts.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

/// Why a request got no reply.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Fault {
    /// Decides what happens next.
    pub kind: FaultKind,
    /// For the user and the log. It must hold no secret.
    pub message: String,
    /// How long the server asked to be left alone.
    pub retry_after: Option<Duration>,
    /// What the server charges all the same.
    pub(crate) spent: spending::Tokens,
}

impl Fault {
    /// A fault with no waiting time.
    pub fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), retry_after: None, spent: spending::Tokens::default() }
    }
}

/// What to do about a [`Fault`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// Try again after a while.
    Transient,
    /// Try again later, and with fewer jobs.
    RateLimited,
    /// No connection. Stops the run, unless the server has answered before and soon does again.
    Unreachable,
    /// The client has changed how it asks. Try again at once.
    Adapted,
    /// The prompt does not fit. Send a shorter one.
    TooLong,
    /// No request can succeed, as with a bad key. Stops the run.
    Fatal,
    /// The model or a filter declines this prompt. It is not sent again, and the run goes on.
    Refused,
    /// The server finds fault with this request. It is sent once more, and the run goes on.
    Rejected,
}

/// Errs on the high side: tokenizers get three to four bytes of code into a token.
pub(crate) fn estimate_tokens(text: &str) -> u32 {
    u32::try_from(text.len().div_ceil(3)).unwrap_or(u32::MAX)
}
