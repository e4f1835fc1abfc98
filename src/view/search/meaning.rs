//! Gets the vector of a query, from the model that made the stored ones.
//!
//! The database may have come from someone else. It can say which model to ask for, and never which host to ask.

use std::time::Duration;

use super::PROBE;
use crate::base::error::{Error, Result};
use crate::base::{config::EmbedConfig, document::passage, model::Worded};
use crate::llm::dispatch::{Dispatcher, Limits};
use crate::llm::{self, ClientOptions, Embedder, Provider, Setting};
use crate::store::{Store, StoredModel};

/// Someone is waiting, and the keywords give an answer anyway. It allows for a local server loading the model.
const QUERY_LIMITS: Limits =
    Limits { jobs: 1, rpm: None, tpm: None, timeout: Duration::from_secs(20), retries: 1, budget_tokens: None };
const QUERY_WORDS: usize = 256;

/// The model and the query's vector. `None` if there are no vectors and the user has not asked for any.
pub(crate) fn locate(
    store: &Store,
    query: &str,
    options: &ClientOptions,
    config: &EmbedConfig,
) -> Result<Option<(StoredModel, Vec<f32>)>> {
    let variable = |name: &str| std::env::var(name).ok();
    let mut options = llm::embedding_options(options, &variable)?;
    let (chosen, model) = (options.provider.or(config.llm), options.model.as_ref());
    let model = model.or(config.model.as_ref().filter(|_| config.llm.is_none_or(|llm| Some(llm) == chosen)));
    let mut stored = store.embedding_models()?;
    if stored.is_empty() && chosen.is_none() && model.is_none() {
        return Ok(None);
    }
    stored.retain(|it| match chosen {
        Some(Provider::Fake) => it.provider == Provider::Fake.as_str(),
        _ => chosen.is_none_or(|chosen| it.provider == chosen.as_str()) && model.is_none_or(|name| it.model == *name),
    });
    // Placeholders give way to any real model's vectors.
    let stored = stored.into_iter().min_by_key(|it| it.provider == Provider::Fake.as_str());
    let stored =
        stored.ok_or_else(|| Error::Model("the chosen model has no vectors here; run `focal embed`".into()))?;
    if chosen.is_none() {
        let is_named = |it: &Provider| *it == Provider::Fake || llm::has_named_host(*it, &options, &variable);
        options.provider = Some(Provider::from_word(&stored.provider).filter(is_named).ok_or_else(|| {
            Error::Model(format!(
                "you have named no server for the vectors of `{}`; pass {2} {1}, or set FOCAL_EMBED_LLM={1}",
                stored.model,
                stored.provider,
                Setting::Llm
            ))
        })?);
    }
    options.model = Some(stored.model.clone());
    let embedder = llm::connect_embedder(&options, config, &variable)?;
    let [probe, vector] = ask(&embedder, [PROBE.to_owned(), passage(query, QUERY_WORDS)])?;
    if !store.is_same_model(&stored, &probe)? {
        return Err(super::embed::other_model(&stored));
    }
    Ok(Some((stored, vector)))
}

/// On a thread of its own, since the caller may or may not be inside a runtime.
fn ask(embedder: &Embedder, texts: [String; 2]) -> Result<[Vec<f32>; 2]> {
    let work = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| format!("cannot start a request: {error}"))?;
        let vectors = runtime.block_on(async {
            let dispatcher = Dispatcher::new(embedder, &QUERY_LIMITS);
            dispatcher.embed(&texts).await.map_err(|error| dispatcher.explain(error))
        });
        // A name lookup that hangs must not hold up the answer.
        runtime.shutdown_background();
        vectors
    };
    let vectors = std::thread::scope(|scope| scope.spawn(work).join());
    let vectors = vectors.unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map_err(Error::Model)?;
    vectors.try_into().map_err(|_| Error::Model("the server left out a vector; check it".into()))
}
