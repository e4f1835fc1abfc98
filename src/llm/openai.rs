//! The client for OpenAI and the servers that copy its chat API. They differ in what they accept,
//! so it starts with the strictest way of asking and learns from each refusal.

use std::sync::{Mutex, PoisonError};
use std::task::{Context, Poll};

use async_openai::config::OpenAIConfig;
use async_openai::error::OpenAIError;
use async_openai::middleware::HttpRequestFactory;
use async_openai::types::chat::{
    ChatCompletionRequestSystemMessage, ChatCompletionRequestUserMessage, CreateChatCompletionRequest, ResponseFormat,
    ResponseFormatJsonSchema,
};
use futures::future::BoxFuture;
use reqwest::StatusCode;
use reqwest::header::AUTHORIZATION;
use serde_json::{Map, Value, json};

use super::http::{Endpoint, LARGEST_CHAT_BYTES, count};
use super::refusal::says;
use super::spending::Tokens;
use super::{Client, Fault, FaultKind, Provider, ReasoningEffort, Reply, Request, Setting, async_trait};
use super::{estimate_tokens, extra_body, truncation};

/// The reasons for which a filter ends a reply.
const FILTERED: &[&str] = &["content_filter", "refusal", "safety", "prohibited", "recitation", "blocklist"];

pub(super) struct OpenAi {
    endpoint: Endpoint,
    api: async_openai::Client<OpenAIConfig>,
    extra_body: Map<String, Value>,
    dialect: Mutex<Dialect>,
}

/// What this server has turned out to need. It only ever moves one way, so adapting ends.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Dialect {
    format: Format,
    max_completion_tokens: bool,
    fixed_temperature: bool,
    /// Dropped for a model that does not reason.
    effort: Option<ReasoningEffort>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Format {
    #[default]
    Schema,
    /// Azure refuses limits on lengths.
    SchemaWithoutLimits,
    Object,
    Text,
}

impl OpenAi {
    pub fn new(endpoint: Endpoint, effort: Option<ReasoningEffort>, extra_body: Map<String, Value>) -> Self {
        // The crate would take a key and ids from the environment. `Transport` adds the key instead.
        let config =
            OpenAIConfig::new().with_api_base(endpoint.shown()).with_api_key("").with_org_id("").with_project_id("");
        let api = async_openai::Client::build(endpoint.http.clone(), config);
        let dialect = Dialect { effort, ..Dialect::default() }.into();
        Self { api: api.with_http_service(Transport(endpoint.clone())), endpoint, extra_body, dialect }
    }

    fn body(&self, request: &Request, dialect: Dialect) -> Value {
        let strict = |schema: Value| ResponseFormat::JsonSchema {
            json_schema: ResponseFormatJsonSchema {
                description: None,
                name: "reply".into(),
                schema,
                strict: Some(true),
            },
        };
        let mut body = json!(CreateChatCompletionRequest {
            model: self.endpoint.model.clone(),
            messages: vec![
                ChatCompletionRequestSystemMessage::from(request.system.as_str()).into(),
                ChatCompletionRequestUserMessage::from(request.user.as_str()).into(),
            ],
            response_format: match dialect.format {
                Format::Schema => Some(strict(request.schema.clone())),
                Format::SchemaWithoutLimits => Some(strict(without_limits(request.schema.clone()))),
                Format::Object => Some(ResponseFormat::JsonObject),
                Format::Text => None,
            },
            ..Default::default()
        });
        let limit = if dialect.max_completion_tokens { "max_completion_tokens" } else { "max_tokens" };
        body[limit] = request.reply_tokens.into();
        if !dialect.fixed_temperature {
            body["temperature"] = request.temperature.into();
        }
        if let Some(effort) = dialect.effort {
            body["reasoning_effort"] = effort.as_str().into();
        }
        extra_body::merge(&mut body, &self.extra_body);
        body
    }

    /// Learns from the refusal of a request sent in the dialect `used`, if there is anything to learn.
    fn adapt(&self, used: Dialect, fault: Fault) -> Fault {
        if !matches!(fault.kind, FaultKind::Transient | FaultKind::Rejected) {
            return fault;
        }
        let says = |phrases: &[&str]| says(&fault.message, phrases);
        let mut dialect = self.dialect.lock().unwrap_or_else(PoisonError::into_inner);
        let blames_effort = fault.kind == FaultKind::Rejected && used.effort.is_some() && says(&["effort", "think"]);
        if !used.max_completion_tokens && says(&["max_tokens"]) && says(&["max_completion_tokens", "support"]) {
            dialect.max_completion_tokens = true;
        } else if !used.fixed_temperature && says(&["temperature"]) {
            dialect.fixed_temperature = true;
        } else if blames_effort && says(&["value", "one of", "should be"]) {
            // The model does reason, and its default level may cost far more than the one that was asked for.
            return Fault::new(FaultKind::Fatal, format!("{fault}; pass another {}", Setting::ReasoningEffort));
        } else if blames_effort {
            dialect.effort = None;
        } else if used.format == Format::Schema && says(&["maxitems", "maxlength"]) {
            dialect.format = dialect.format.max(Format::SchemaWithoutLimits);
        } else if used.format < Format::Text && says(&["response_format", "schema", "json_object", "json mode"]) {
            let next = if used.format < Format::Object { Format::Object } else { Format::Text };
            dialect.format = dialect.format.max(next);
        } else {
            return fault;
        }
        Fault { kind: FaultKind::Adapted, ..fault }
    }

    fn reply(&self, request: &Request, response: &Value) -> Result<Reply, Fault> {
        let choice = &response["choices"][0];
        // Some gateways report an error with the status 200.
        if choice.is_null() {
            return Err(self.endpoint.refusal(StatusCode::OK, &response.to_string()));
        }
        let (message, finish_reason) = (&choice["message"], choice["finish_reason"].as_str().unwrap_or_default());
        let mut reply =
            Reply { cut_short: finish_reason == "length", ..Reply::new(self.endpoint.redact(&text_of(message))) };
        read_usage(&response["usage"], message, &mut reply);
        let spent = Tokens {
            cached: reply.cached_tokens,
            cache_written: reply.cache_write_tokens,
            ..Tokens::new(reply.prompt_tokens.unwrap_or(0), reply.reply_tokens.unwrap_or(0))
        };
        let refused = |message: String| Err(Fault { spent, ..Fault::new(FaultKind::Refused, message) });
        if !choice["error"].is_null() {
            let error = json!({"error": choice["error"]}).to_string();
            return Err(Fault { spent, ..self.endpoint.refusal(StatusCode::OK, &error) });
        }
        if let Some(words) = refusal_of(message) {
            return refused(format!("the model declined: {}", self.endpoint.quote(words)));
        }
        if says(finish_reason, FILTERED) {
            let words = self.endpoint.quote(&format!("{finish_reason} {}", reply.text));
            return refused(format!("a filter of the server's ended the reply: {words}"));
        }
        truncation::check(request, spent, response["system_fingerprint"] == "fp_ollama")?;
        Ok(reply)
    }
}

/// The content, but for the parts of it that are reasoning.
fn text_of(message: &Value) -> String {
    let Value::Array(parts) = &message["content"] else {
        return message["content"].as_str().unwrap_or_default().into();
    };
    let is_answer = |part: &&Value| {
        part["thought"] != true && !says(part["type"].as_str().unwrap_or_default(), &["think", "thought", "reasoning"])
    };
    parts.iter().filter(is_answer).filter_map(|part| part["text"].as_str()).collect()
}

fn refusal_of(message: &Value) -> Option<&str> {
    let parts = message["content"].as_array().into_iter().flatten();
    parts.chain([message]).filter_map(|part| part["refusal"].as_str()).find(|words| !words.trim().is_empty())
}

fn read_usage(usage: &Value, message: &Value, reply: &mut Reply) {
    let first = |places: &[&str]| places.iter().find_map(|place| count(usage.pointer(place)?)).unwrap_or(0);
    reply.cached_tokens =
        first(&["/prompt_tokens_details/cached_tokens", "/prompt_cache_hit_tokens", "/cache_read_input_tokens"]);
    reply.cache_write_tokens = first(&["/prompt_tokens_details/cache_write_tokens", "/cache_creation_input_tokens"]);
    let in_cache = reply.cached_tokens.saturating_add(reply.cache_write_tokens);
    // Some gateways leave what the cache had out of the prompt's count.
    reply.prompt_tokens =
        count(&usage["prompt_tokens"]).map(|read| if read < in_cache { read.saturating_add(in_cache) } else { read });
    // Some count reasoning only in the total.
    let rest =
        count(&usage["total_tokens"]).zip(reply.prompt_tokens).map(|(total, prompt)| total.saturating_sub(prompt));
    reply.reply_tokens = count(&usage["completion_tokens"]).max(rest);
    if reply.reply_tokens.is_none()
        && !reply.cut_short
        && let Some(reasoning) = message["reasoning_content"].as_str().or(message["reasoning"].as_str())
    {
        reply.reply_tokens = Some(estimate_tokens(reasoning) + estimate_tokens(&reply.text));
    }
}

#[async_trait]
impl Client for OpenAi {
    fn provider(&self) -> &str {
        Provider::OpenAi.as_str()
    }

    fn model(&self) -> &str {
        &self.endpoint.model
    }

    fn host(&self) -> Option<String> {
        Some(self.endpoint.host())
    }

    async fn complete(&self, request: &Request) -> Result<Reply, Fault> {
        let dialect = *self.dialect.lock().unwrap_or_else(PoisonError::into_inner);
        // The crate's own response types refuse values that other servers send.
        let fault = match self.api.chat().create_byot::<_, Value>(self.body(request, dialect)).await {
            Ok(response) => return self.reply(request, &response).map_err(|fault| self.adapt(dialect, fault)),
            Err(OpenAIError::Reqwest(error)) => self.endpoint.transport_fault(error),
            Err(OpenAIError::JSONDeserialize(_, body)) => self.endpoint.refusal(StatusCode::OK, &body),
            Err(OpenAIError::Boxed(error)) => match error.downcast::<Fault>() {
                Ok(fault) => *fault,
                Err(other) => Fault::new(FaultKind::Transient, self.endpoint.redact(&other.to_string())),
            },
            Err(other) => Fault::new(FaultKind::Transient, self.endpoint.redact(&other.to_string())),
        };
        Err(self.adapt(dialect, fault))
    }
}

fn without_limits(mut schema: Value) -> Value {
    if let Some(object) = schema.as_object_mut() {
        object.retain(|name, value| !(value.is_number() && ["maxItems", "maxLength"].contains(&name.as_str())));
        object.values_mut().for_each(|value| *value = without_limits(value.take()));
    }
    schema
}

/// Stands in for the crate's transport, which retries by itself, loses an error's status and headers, and reads any size.
#[derive(Clone)]
struct Transport(Endpoint);

impl tower::Service<HttpRequestFactory> for Transport {
    type Response = reqwest::Response;
    type Error = OpenAIError;
    type Future = BoxFuture<'static, Result<reqwest::Response, OpenAIError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), OpenAIError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, factory: HttpRequestFactory) -> Self::Future {
        let endpoint = self.0.clone();
        Box::pin(async move {
            let mut request = factory.build().await?;
            // Azure wants its `api-version`, which the user gives as part of the base URL.
            request.url_mut().set_query(endpoint.url.query());
            request.headers_mut().remove(AUTHORIZATION);
            request.headers_mut().extend(endpoint.key_header());
            match endpoint.read(endpoint.http.execute(request).await, LARGEST_CHAT_BYTES).await {
                Ok(body) => Ok(http::Response::new(body).into()),
                Err(fault) => Err(OpenAIError::Boxed(fault.into())),
            }
        })
    }
}
