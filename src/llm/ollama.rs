//! The client for Ollama. ollama-rs supplies the model's details. The chat request is sent directly,
//! because the crate can neither forbid truncation nor say why a reply ended.

use ollama_rs::error::OllamaError;
use ollama_rs::models::ModelInfo;
use reqwest::StatusCode;
use serde_json::{Value, json};

use super::http::{Endpoint, count};
use super::{Client, Fault, FaultKind, Provider, Reply, Request, Setting, async_trait};

/// Ollama takes memory for the whole context, so a model's full length is used only when asked for.
const LARGEST_DEFAULT_CONTEXT: u32 = 16_384;

pub(super) struct Ollama(pub Endpoint);

#[async_trait]
impl Client for Ollama {
    fn provider(&self) -> &str {
        Provider::Ollama.as_str()
    }

    fn model(&self) -> &str {
        &self.0.model
    }

    async fn context_tokens(&self) -> Result<Option<u32>, Fault> {
        let Endpoint { url, model, .. } = &self.0;
        let mut base = url.clone();
        base.set_path(&format!("{}/", url.path().trim_end_matches('/')));
        match ollama_rs::Ollama::from_url(base).show_model_info(model.clone()).await {
            Ok(info) => Ok(context_of(&info)),
            Err(OllamaError::Other(body)) if body.contains("model") && body.contains("not found") => {
                let advice = format!("run `ollama pull {model}`, or pass another with {}", Setting::Model);
                Err(Fault::new(FaultKind::Fatal, format!("{} has no model `{model}`; {advice}", self.0.shown())))
            }
            // A gateway may offer chat alone. If the server is down, the first chat request says so.
            Err(_) => Ok(None),
        }
    }

    async fn complete(&self, request: &Request) -> Result<Reply, Fault> {
        let endpoint = &self.0;
        let body = json!({
            "model": endpoint.model,
            "messages": [{"role": "system", "content": request.system}, {"role": "user", "content": request.user}],
            "format": request.schema,
            "stream": false,
            "truncate": false,
            "options": {
                "num_ctx": request.context_tokens,
                "num_predict": request.reply_tokens,
                "temperature": request.temperature,
            },
        });
        let mut url = endpoint.url.clone();
        url.set_path(&format!("{}/api/chat", endpoint.url.path().trim_end_matches('/')));
        let response = endpoint.checked(endpoint.http.post(url).json(&body).send().await).await?;
        let text = response.text().await.map_err(|error| endpoint.transport_fault(error))?;
        let response: Value = serde_json::from_str(&text).unwrap_or_default();
        if response["message"].is_null() {
            return Err(endpoint.refusal(StatusCode::OK, &text));
        }
        Ok(Reply {
            text: response["message"]["content"].as_str().unwrap_or_default().to_owned(),
            prompt_tokens: count(&response["prompt_eval_count"]),
            reply_tokens: count(&response["eval_count"]),
            cut_short: response["done_reason"] == "length",
        })
    }
}

/// The context that the model's author or owner chose, else a moderate share of what it was trained for.
fn context_of(info: &ModelInfo) -> Option<u32> {
    let chosen = info.parameters.lines().find_map(|line| line.strip_prefix("num_ctx")?.trim().parse().ok());
    let trained = info.model_info.iter().find(|(name, _)| name.ends_with(".context_length"));
    chosen.or(trained.and_then(|(_, length)| count(length)).map(|length| length.min(LARGEST_DEFAULT_CONTEXT)))
}
