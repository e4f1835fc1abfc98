//! `focal.toml`: the settings that a project keeps with its source. Flags and the environment come before it.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::Path;

use serde::Deserialize;

use crate::base::error::{Error, Result};
use crate::base::model::{Settings, worded_enum};

worded_enum! {
    /// The clients that are built in.
    pub enum Provider {
        /// Deterministic and offline.
        Fake = "fake",
        /// OpenAI, or any server with its chat API.
        OpenAi = "openai",
        /// Ollama.
        Ollama = "ollama",
    }
}

worded_enum! {
    /// How long a model that reasons may think. No model has every level.
    pub enum ReasoningEffort {
        /// Not at all.
        None = "none",
        /// Hardly.
        Minimal = "minimal",
        /// A little.
        Low = "low",
        /// A fair while.
        Medium = "medium",
        /// Long.
        High = "high",
        /// Longer.
        ExtraHigh = "xhigh",
        /// As long as it can.
        Max = "max",
    }
}

pub(crate) const FILE_NAME: &str = "focal.toml";

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    pub project: ProjectConfig,
    pub index: Settings,
    pub summarize: SummarizeConfig,
    pub embed: EmbedConfig,
    /// By the model's name.
    pub prices: BTreeMap<String, Price>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ProjectConfig {
    /// Goes into every prompt.
    pub description: Option<String>,
}

/// Each is the default of the `summarize` flag of the same name.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SummarizeConfig {
    pub llm: Option<Provider>,
    pub model: Option<String>,
    pub base_url: Option<String>,
    pub jobs: Option<NonZeroUsize>,
    pub rpm: Option<NonZeroU32>,
    pub tpm: Option<NonZeroU32>,
    /// In seconds.
    pub timeout: Option<NonZeroU64>,
    pub retries: Option<u32>,
    pub context_tokens: Option<u32>,
    pub reply_tokens: Option<NonZeroU32>,
    pub budget_tokens: Option<u64>,
    pub reasoning_effort: Option<ReasoningEffort>,
    /// Further fields of each request. It has no flag.
    pub extra_body: serde_json::Map<String, serde_json::Value>,
}

/// Each is the default of the `embed` flag of the same name. `search` takes the first three.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct EmbedConfig {
    pub llm: Option<Provider>,
    pub model: Option<String>,
    pub base_url: Option<String>,
    pub batch_size: Option<NonZeroUsize>,
    pub jobs: Option<NonZeroUsize>,
    pub rpm: Option<NonZeroU32>,
    pub tpm: Option<NonZeroU32>,
    /// In seconds.
    pub timeout: Option<NonZeroU64>,
    pub retries: Option<u32>,
    pub budget_tokens: Option<u64>,
}

impl EmbedConfig {
    /// The settings that it shares with `[summarize]`.
    pub fn server(&self) -> SummarizeConfig {
        let Self { llm, model, base_url, jobs, rpm, tpm, timeout, retries, budget_tokens, batch_size: _ } =
            self.clone();
        SummarizeConfig { llm, model, base_url, jobs, rpm, tpm, timeout, retries, budget_tokens, ..Default::default() }
    }
}

/// What a million tokens cost, in the user's currency.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Price {
    pub input: f64,
    /// An embedding model has none.
    #[serde(default)]
    pub output: f64,
    /// For input that is read from the server's cache, and written to it. By default `input`.
    pub cached_input: Option<f64>,
    pub cache_write: Option<f64>,
}

impl Config {
    /// Reads the project's `focal.toml`. A project without one has the defaults.
    pub fn load(root: &Path) -> Result<Self> {
        let path = root.join(FILE_NAME);
        let text = match std::fs::read(&path) {
            Ok(bytes) => crate::base::source::decode(bytes),
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            Err(error) => return Err(Error::io("read", path)(error)),
        };
        toml::from_str(&text).map_err(|error| {
            // The parser's own message quotes the line, which may be a key that was pasted there by mistake.
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            Error::BadConfig { path, line, problem: error.message().into() }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(bytes: &[u8]) -> Result<Config> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(FILE_NAME), bytes).unwrap();
        Config::load(folder.path())
    }

    #[test]
    fn files_saved_on_windows_are_read() {
        let text = "\u{feff}[index]\r\ndefines = [\"A=1\"]\r\n";
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.as_bytes(), &utf16] {
            assert_eq!(load(bytes).unwrap().index.defines, ["A=1"]);
        }
    }

    #[test]
    fn an_unknown_setting_is_named_with_its_line_but_not_its_value() {
        let message = load(b"[summarize]\napi_key = \"sk-secret\"\n").unwrap_err().to_string();
        assert!(message.contains("focal.toml:2") && message.contains("api_key"), "{message}");
        assert!(!message.contains("sk-secret"), "{message}");
    }
}
