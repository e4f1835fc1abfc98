//! What requests cost.

use std::path::Path;

use serde::Serialize;

use crate::base::config::Config;
use crate::base::error::{Error, Result};
use crate::base::progress::{Progress, Upload};

/// The tokens of one request.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tokens {
    pub prompt: u32,
    pub reply: u32,
    /// These two are part of `prompt`.
    pub cached: u32,
    pub cache_written: u32,
}

impl Tokens {
    pub fn new(prompt: u32, reply: u32) -> Self {
        Self { prompt, reply, ..Self::default() }
    }

    pub fn total(self) -> u32 {
        self.prompt.saturating_add(self.reply)
    }
}

/// Requests and what they cost.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Spending {
    /// With retries.
    pub requests: u64,
    /// Tokens sent.
    pub prompt_tokens: u64,
    /// Tokens received, with any hidden reasoning.
    pub reply_tokens: u64,
    /// Those of `prompt_tokens` that the server read from its cache.
    pub cached_tokens: u64,
    /// Those of `prompt_tokens` that it wrote to its cache.
    pub cache_write_tokens: u64,
    /// If `focal.toml` has the model's prices.
    pub cost: Option<f64>,
}

impl Spending {
    pub(crate) fn add_request(&mut self, prompt_tokens: u32, reply_tokens: u32) {
        self.requests += 1;
        self.prompt_tokens += u64::from(prompt_tokens);
        self.reply_tokens += u64::from(reply_tokens);
    }

    pub(crate) fn add(&mut self, tokens: Tokens) {
        self.add_request(tokens.prompt, tokens.reply);
        let cached = tokens.cached.min(tokens.prompt);
        self.cached_tokens += u64::from(cached);
        self.cache_write_tokens += u64::from(tokens.cache_written.min(tokens.prompt - cached));
    }

    pub(crate) fn priced(self, config: &Config, model: &str) -> Self {
        let Some(price) = config.prices.get(model) else { return self };
        let items = [
            (self.prompt_tokens - self.cached_tokens - self.cache_write_tokens, price.input),
            (self.cached_tokens, price.cached_input.unwrap_or(price.input)),
            (self.cache_write_tokens, price.cache_write.unwrap_or(price.input)),
            (self.reply_tokens, price.output),
        ];
        let cost = items.iter().map(|&(tokens, price)| tokens as f64 * price).sum::<f64>() / 1e6;
        Self { cost: Some(cost), ..self }
    }

    /// Tells the caller of this estimate before any code is sent, and fails if the caller says no.
    pub(crate) fn announce(
        &self,
        root: &Path,
        host: &str,
        budget_tokens: Option<u64>,
        progress: &dyn Progress,
    ) -> Result<()> {
        let Self { requests, cost, .. } = *self;
        let upload =
            Upload { root, host, requests, tokens: self.prompt_tokens + self.reply_tokens, cost, budget_tokens };
        if requests == 0 || progress.allows(&upload) { Ok(()) } else { Err(Error::Declined) }
    }
}
