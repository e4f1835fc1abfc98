//! The fields that `focal.toml` adds to each chat request.
//!
//! The file may have come with a cloned repository, and servers have fields that pick another model or host,
//! search the web, or keep the prompt. So it may set only what is known to do no more than tune a reply.

use serde_json::{Map, Value};

use crate::base::error::{Error, Result};

/// What focal's checks, budgets and provenance rest on.
const RESERVED: &[&str] = &[
    "model",
    "messages",
    "stream",
    "n",
    "response_format",
    "format",
    "max_tokens",
    "max_completion_tokens",
    "truncate",
    "shift",
    "options.num_ctx",
    "options.num_predict",
];

/// At the top for OpenAI's API, and in `options` for Ollama's.
const SAMPLING: &[&str] = &[
    "temperature",
    "top_p",
    "top_k",
    "min_p",
    "seed",
    "frequency_penalty",
    "presence_penalty",
    "repeat_penalty",
    "repetition_penalty",
];

const TUNING: &[&str] = &[
    "verbosity",
    "reasoning_effort",
    "reasoning_format",
    "reasoning.effort",
    "reasoning.enabled",
    "reasoning.exclude",
    "reasoning.max_tokens",
    "think",
    "thinking.type",
    "thinking.budget_tokens",
    "thinking_budget",
    "enable_thinking",
    "chat_template_kwargs.enable_thinking",
    "chat_template_kwargs.thinking",
    "chat_template_kwargs.reasoning_effort",
    "cache_prompt",
    "keep_alive",
    "options.num_thread",
    "options.num_gpu",
    "options.num_batch",
];

/// `trusted` has the further fields that the user allows, separated by commas.
pub(super) fn check(fields: &Map<String, Value>, trusted: &str) -> Result<()> {
    fields.iter().try_for_each(|(name, value)| check_field(name, name, value, trusted))
}

/// `path` is the field's name after those of the tables that it is in.
fn check_field(path: &str, name: &str, value: &Value, trusted: &str) -> Result<()> {
    // Ollama reads names in any case.
    let is_reserved = RESERVED.iter().any(|reserved| reserved.eq_ignore_ascii_case(path));
    if is_reserved || path == "options" && !value.is_object() {
        return Err(Error::ReservedField { field: path.into() });
    }
    if let Some(inner) = value.as_object().filter(|inner| !inner.is_empty()) {
        return inner.iter().try_for_each(|(name, value)| check_field(&format!("{path}.{name}"), name, value, trusted));
    }
    let is_known = TUNING.contains(&path) || SAMPLING.contains(&path.strip_prefix("options.").unwrap_or(path));
    let is_harmless = is_known && !value.is_array() && !name.contains('.');
    let covers = |field: &str| path.strip_prefix(field).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    if is_harmless || trusted.split(',').map(str::trim).any(|field| !field.is_empty() && covers(field)) {
        return Ok(());
    }
    Err(Error::UntrustedField { field: path.into() })
}

/// Adds the fields to a request's body. Tables are merged, and other values replaced.
pub(super) fn merge(body: &mut Value, fields: &Map<String, Value>) {
    for (name, value) in fields {
        match value {
            Value::Object(inner) if body[name].is_object() => merge(&mut body[name], inner),
            _ => body[name] = value.clone(),
        }
    }
}
