//! The client for embeddings: OpenAI's API, Ollama's, or a fake. Both requests are sent directly,
//! since the crates lose an error's status and headers.

use reqwest::StatusCode;
use serde::Deserialize;
use serde_json::json;
use xxhash_rust::xxh3::xxh3_64;

use super::http::Endpoint;
use super::{Fault, FaultKind, Provider, Setting};
use crate::base::words::words;

const FAKE_DIMENSIONS: usize = 384;
/// Several times the largest vector, written out in full.
const LARGEST_BYTES_PER_TEXT: usize = 2 << 20;

/// A way to reach one embedding model.
pub(crate) struct Embedder {
    pub(super) provider: Provider,
    /// The fake has none.
    pub(super) endpoint: Option<Endpoint>,
}

/// A vector for each text, in order.
pub(super) struct Embedded {
    pub vectors: Vec<Vec<f32>>,
    /// As counted by the server.
    pub tokens: Option<u32>,
}

/// OpenAI sends `data` and `usage`, and Ollama the other two.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Response {
    data: Vec<Item>,
    usage: serde_json::Value,
    embeddings: Vec<Vec<f32>>,
    prompt_eval_count: Option<u32>,
}

#[derive(Deserialize)]
struct Item {
    index: Option<usize>,
    embedding: Vec<f32>,
}

impl Embedder {
    pub fn provider(&self) -> Provider {
        self.provider
    }

    pub fn model(&self) -> &str {
        self.endpoint.as_ref().map_or(Provider::Fake.as_str(), |endpoint| &endpoint.model)
    }

    pub fn host(&self) -> Option<String> {
        self.endpoint.as_ref().map(Endpoint::host)
    }

    /// Sends the texts once.
    pub(super) async fn embed(&self, texts: &[String]) -> Result<Embedded, Fault> {
        let Some(endpoint) = &self.endpoint else {
            // It would otherwise never let Ctrl-C be seen.
            tokio::task::yield_now().await;
            return Ok(Embedded { vectors: texts.iter().map(|text| hashed_words(text)).collect(), tokens: None });
        };
        let path = if self.provider == Provider::Ollama { "api/embed" } else { "embeddings" };
        let body = json!({"model": endpoint.model, "input": texts});
        let text = endpoint.post(path, &body, LARGEST_BYTES_PER_TEXT.saturating_mul(texts.len())).await?;

        let Response { mut data, usage, embeddings, prompt_eval_count } =
            serde_json::from_str(&text).unwrap_or_default();
        data.sort_by_key(|item| item.index);
        let vectors: Vec<_> = data.into_iter().map(|item| item.embedding).chain(embeddings).collect();
        if vectors.is_empty() {
            return Err(endpoint.refusal(StatusCode::OK, &text));
        }
        if vectors.len() != texts.len() || !vectors.iter().all(|vector| has_direction(vector)) {
            let message =
                format!("{} did not give a usable vector for each text; check {}", endpoint.shown(), Setting::Model);
            return Err(Fault::new(FaultKind::Transient, message));
        }
        Ok(Embedded { vectors, tokens: prompt_eval_count.or(super::http::count(&usage["prompt_tokens"])) })
    }
}

fn has_direction(vector: &[f32]) -> bool {
    vector.iter().map(|number| number * number).sum::<f32>().is_normal()
}

/// Texts that share words lie near each other. The first number keeps a text with no words from being zero.
fn hashed_words(text: &str) -> Vec<f32> {
    let mut vector = vec![0.0; FAKE_DIMENSIONS];
    vector[0] = 0.1;
    for word in words(text) {
        vector[(xxh3_64(word.as_bytes()) % FAKE_DIMENSIONS as u64) as usize] += 1.0;
    }
    vector
}
