//! The client for Ollama. ollama-rs supplies the requests and the model's details. They are sent directly, because
//! its calls lose an error's status, follow redirects and proxies, and do not say why a reply ended.

use std::sync::{Mutex, PoisonError};

use ollama_rs::generation::chat::ChatMessage;
use ollama_rs::generation::chat::request::ChatMessageRequest;
use ollama_rs::generation::parameters::ThinkType;
use ollama_rs::models::{ModelInfo, ModelOptions};
use reqwest::StatusCode;
use serde_json::{Map, Value, json};

use super::http::{Endpoint, LARGEST_CHAT_BYTES, count};
use super::refusal::says;
use super::spending::Tokens;
use super::{Client, Fault, FaultKind, Provider, ReasoningEffort, Reply, Request, Setting, async_trait};
use super::{extra_body, truncation};

/// Ollama takes memory for the whole context, so a model's full length is used only when asked for.
const LARGEST_DEFAULT_CONTEXT: u32 = 16_384;

pub(super) struct Ollama {
    endpoint: Endpoint,
    extra_body: Map<String, Value>,
    /// Goes from a level to `True` to nothing, as the model turns out to lack each.
    think: Mutex<Option<ThinkType>>,
}

impl Ollama {
    pub fn new(endpoint: Endpoint, effort: Option<ReasoningEffort>, extra_body: Map<String, Value>) -> Self {
        let think = effort.map(|effort| match effort {
            ReasoningEffort::None => ThinkType::False,
            ReasoningEffort::Minimal | ReasoningEffort::Low => ThinkType::Low,
            ReasoningEffort::Medium => ThinkType::Medium,
            ReasoningEffort::High | ReasoningEffort::ExtraHigh | ReasoningEffort::Max => ThinkType::High,
        });
        Self { endpoint, extra_body, think: think.into() }
    }

    fn body(&self, request: &Request, think: Option<ThinkType>) -> Value {
        let messages = vec![ChatMessage::system(request.system.clone()), ChatMessage::user(request.user.clone())];
        let limit = request.reply_tokens.try_into().unwrap_or(i32::MAX);
        let options = ModelOptions::default().num_ctx(request.context_tokens.into()).num_predict(limit);
        let mut chat = ChatMessageRequest::new(self.endpoint.model.clone(), messages).options(options);
        chat.think = think;
        let mut body = json!(chat);
        body["format"] = request.schema.clone();
        body["options"]["temperature"] = request.temperature.into();
        // Or Ollama drops the start of a prompt that is too long, before or while it replies.
        (body["truncate"], body["shift"]) = (false.into(), false.into());
        extra_body::merge(&mut body, &self.extra_body);
        body
    }

    /// Learns from the refusal of a request that was sent with `used`.
    fn adapt(&self, used: Option<ThinkType>, fault: Fault) -> Fault {
        if fault.kind != FaultKind::Rejected || used.is_none() || !says(&fault.message, &["think"]) {
            return fault;
        }
        let is_level = !matches!(used, Some(ThinkType::True | ThinkType::False));
        let may_think = is_level && !says(&fault.message, &["not support thinking"]);
        let mut think = self.think.lock().unwrap_or_else(PoisonError::into_inner);
        if think.is_some() {
            *think = may_think.then_some(ThinkType::True);
        }
        Fault { kind: FaultKind::Adapted, ..fault }
    }
}

#[async_trait]
impl Client for Ollama {
    fn provider(&self) -> &str {
        Provider::Ollama.as_str()
    }

    fn model(&self) -> &str {
        &self.endpoint.model
    }

    fn host(&self) -> Option<String> {
        Some(self.endpoint.host())
    }

    async fn context_tokens(&self) -> Result<Option<u32>, Fault> {
        let model = &self.endpoint.model;
        // Older versions read `name`.
        match self.endpoint.post("api/show", &json!({"model": model, "name": model}), LARGEST_CHAT_BYTES).await {
            Ok(details) => Ok(serde_json::from_str(&details).ok().and_then(|details| context_of(&details))),
            Err(fault) if is_unknown_model(&fault) => {
                let advice = format!("run `ollama pull {model}`, or pass another with {}", Setting::Model);
                Err(Fault::new(FaultKind::Fatal, format!("{} has no model `{model}`; {advice}", self.endpoint.shown())))
            }
            // A gateway may offer chat alone. If the server is down, the first chat request says so.
            Err(_) => Ok(None),
        }
    }

    async fn complete(&self, request: &Request) -> Result<Reply, Fault> {
        let think = self.think.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let sent = self.endpoint.post("api/chat", &self.body(request, think.clone()), LARGEST_CHAT_BYTES).await;
        let text = sent.map_err(|fault| self.adapt(think, fault))?;
        let response: Value = serde_json::from_str(&text).unwrap_or_default();
        if response["message"].is_null() {
            return Err(self.endpoint.refusal(StatusCode::OK, &text));
        }
        let (prompt_tokens, reply_tokens) = (count(&response["prompt_eval_count"]), count(&response["eval_count"]));
        // Older versions ignore `truncate`.
        truncation::check(request, Tokens::new(prompt_tokens.unwrap_or(0), reply_tokens.unwrap_or(0)), false)?;
        let content = self.endpoint.redact(response["message"]["content"].as_str().unwrap_or_default());
        Ok(Reply { prompt_tokens, reply_tokens, cut_short: response["done_reason"] == "length", ..Reply::new(content) })
    }
}

/// By the server's own words, which lie between the status and our advice. A gateway's bare 404 names no model.
fn is_unknown_model(fault: &Fault) -> bool {
    let words = fault.message.split_once("404 Not Found: ").and_then(|(_, rest)| rest.split(';').next());
    words.is_some_and(|words| words.contains("model") && words.contains("not found"))
}

/// The context that the model's author or owner chose, else a moderate share of what it was trained for.
fn context_of(info: &ModelInfo) -> Option<u32> {
    let chosen = info.parameters.lines().find_map(|line| line.strip_prefix("num_ctx")?.trim().parse().ok());
    let trained = info.model_info.iter().find(|(name, _)| name.ends_with(".context_length"));
    chosen.or(trained.and_then(|(_, length)| count(length)).map(|length| length.min(LARGEST_DEFAULT_CONTEXT)))
}
