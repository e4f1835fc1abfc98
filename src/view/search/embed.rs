//! Gets a vector for each passage that has none, and commits each batch as it arrives.

use futures::StreamExt;
use futures::stream::FuturesUnordered;

use super::PROBE;
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::llm::Embedder;
use crate::llm::dispatch::{Dispatcher, Halt, RequestError};
use crate::store::{Store, StoredModel};

pub(crate) struct Run<'a> {
    pub store: &'a Store,
    pub embedder: &'a Embedder,
    pub dispatcher: Dispatcher<'a, Embedder>,
    pub batch_size: usize,
    pub force: bool,
}

#[derive(Default)]
pub(crate) struct Tally {
    pub embedded: usize,
    /// Why the run ended early, or else why the last text that failed did.
    pub problem: Option<String>,
}

/// Texts, by their keys.
type Batch = Vec<(i64, String)>;

pub(super) fn other_model(stored: &StoredModel) -> Error {
    Error::Model(format!(
        "the server's `{}` is not the model that made the stored vectors; \
         name the server that made them, or replace them with `focal embed --force`",
        stored.model
    ))
}

impl Run<'_> {
    pub async fn embed(&self, keys: &[i64], progress: &dyn Progress) -> Result<Tally> {
        let mut tally = Tally::default();
        if keys.is_empty() {
            return Ok(tally);
        }
        progress.stage("embedding", Some(keys.len() as u64));
        let probe = match self.dispatcher.embed(&[PROBE.to_owned()]).await {
            Ok(vectors) => vectors.concat(),
            Err(error) => return Ok(Tally { problem: Some(self.dispatcher.explain(error)), ..tally }),
        };
        let model = self.store.write(|| self.model_id(&probe))?;

        let (mut fresh, mut again) = (keys.chunks(self.batch_size), Vec::<Batch>::new());
        let mut in_flight = FuturesUnordered::new();
        loop {
            while in_flight.len() < self.dispatcher.jobs() && self.dispatcher.halted().is_none() {
                let next = again.pop().map(Ok).or_else(|| fresh.next().map(|keys| self.batch(keys)));
                let Some(batch) = next.transpose()? else { break };
                in_flight.extend((!batch.is_empty()).then(|| self.send(batch)));
            }
            let Some((batch, outcome)) = in_flight.next().await else { break };
            match outcome {
                Ok(vectors) if vectors.iter().any(|vector| vector.len() != probe.len()) => {
                    let message = "the server's vectors changed in length; check that it serves one model by that name";
                    self.dispatcher.halt(Halt::Fatal(message.into()));
                }
                Ok(vectors) => {
                    let mut pairs = batch.iter().zip(&vectors);
                    self.store
                        .write(|| pairs.try_for_each(|((key, _), it)| self.store.insert_vector(model, *key, it)))?;
                    batch.iter().for_each(|_| progress.step(""));
                    tally.embedded += batch.len();
                }
                Err(RequestError::TooLong(message)) => match smaller(batch) {
                    Some(batches) => again.extend(batches),
                    None => tally.problem = Some(message),
                },
                Err(error) => tally.problem = Some(self.dispatcher.explain(error)),
            }
        }
        tally.problem =
            self.dispatcher.halted().map(|_| self.dispatcher.explain(RequestError::Halted)).or(tally.problem);
        Ok(tally)
    }

    fn model_id(&self, probe: &[f32]) -> Result<i64> {
        let (provider, model) = (self.embedder.provider().as_str(), self.embedder.model());
        match self.store.embedding_model(provider, model)? {
            Some(stored) if self.store.is_same_model(&stored, probe)? => Ok(stored.id),
            Some(stored) if !self.force => Err(other_model(&stored)),
            _ => self.store.replace_embedding_model(provider, model, probe),
        }
    }

    /// A text may have gone meanwhile, if another process has seen an edit.
    fn batch(&self, keys: &[i64]) -> Result<Batch> {
        let text = |&key| self.store.passage(key).map(|text| Some((key, text?))).transpose();
        keys.iter().filter_map(text).collect()
    }

    async fn send(&self, batch: Batch) -> (Batch, Result<Vec<Vec<f32>>, RequestError>) {
        let texts: Vec<_> = batch.iter().map(|(_, text)| text.clone()).collect();
        (batch, self.dispatcher.embed(&texts).await)
    }
}

/// What to send in place of a batch that was too long: its halves, or the first half of its one text.
fn smaller(mut batch: Batch) -> Option<Vec<Batch>> {
    const SHORTEST_TEXT: usize = 100;
    if let [(_, text)] = &mut batch[..] {
        text.truncate(text.floor_char_boundary(text.len() / 2));
        let is_useful = text.len() >= SHORTEST_TEXT;
        return is_useful.then_some(vec![batch]);
    }
    let second = batch.split_off(batch.len() / 2);
    Some(vec![batch, second])
}
