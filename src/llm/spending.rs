//! What requests cost.

use serde::Serialize;

use crate::base::config::Config;

/// Requests and what they cost.
#[derive(Debug, Clone, Default, Serialize)]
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
    pub(crate) fn add_request(&mut self, prompt_tokens: u32, reply_tokens: u32) {
        self.requests += 1;
        self.prompt_tokens += u64::from(prompt_tokens);
        self.reply_tokens += u64::from(reply_tokens);
    }

    pub(crate) fn priced(self, config: &Config, model: &str) -> Self {
        Self { cost: config.prices.get(model).map(|price| price.of(self.prompt_tokens, self.reply_tokens)), ..self }
    }
}
