//! Inputs as they are stored. Calls go by name, so an input outlives changes to the code.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::input::{Call, Input, MAX_CALLS, MAX_FAILING, Value};
use crate::base::error::Result;
use crate::check::generate::api::Api;
use crate::store::Store;

/// Of those that this run cannot replay, as they call other functions of the file.
const MAX_OTHERS: usize = 1000;

#[derive(Serialize, Deserialize)]
struct StoredCall {
    function: String,
    arguments: Vec<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    failing_allocation: Option<u8>,
}

/// A unit's stored inputs.
pub(crate) struct Stored {
    pub inputs: Vec<Input>,
    others: Vec<String>,
}

impl Stored {
    pub fn load(store: &Store, api: &Api) -> Result<Self> {
        Ok(Self::parse(store.generated_inputs(&api.unit.unit)?, api))
    }

    pub fn parse(texts: Vec<String>, api: &Api) -> Self {
        let places: HashMap<_, _> = api.operations.iter().enumerate().map(|(at, it)| (it.key(api), at)).collect();
        let call = |StoredCall { function, arguments, failing_allocation }| {
            let operation = *places.get(&function)?;
            let failing = failing_allocation.filter(|nth| (1..=MAX_FAILING).contains(nth));
            let call = Call { operation, arguments, failing };
            call.is_admitted(api).then_some(call)
        };
        let mut stored = Self { inputs: Vec::new(), others: Vec::new() };
        for text in texts {
            let Ok(calls) = serde_json::from_str::<Vec<StoredCall>>(&text) else { continue };
            match calls.into_iter().take(MAX_CALLS).map(call).collect() {
                Some(calls) => stored.inputs.push(Input { calls }),
                None => stored.others.push(text),
            }
        }
        stored
    }

    /// These take the place of those that were loaded.
    pub fn save<'i>(self, store: &Store, api: &Api, inputs: impl Iterator<Item = &'i Input>) -> Result<()> {
        let mut texts = Self::texts(api, inputs);
        texts.extend(self.others.into_iter().take(MAX_OTHERS));
        store.set_generated_inputs(&api.unit.unit, &texts)
    }

    pub fn texts<'i>(api: &Api, inputs: impl Iterator<Item = &'i Input>) -> Vec<String> {
        let call = |call: &Call| StoredCall {
            function: api.operations[call.operation].key(api),
            arguments: call.arguments.clone(),
            failing_allocation: call.failing,
        };
        inputs.filter_map(|input| serde_json::to_string(&Vec::from_iter(input.calls.iter().map(call))).ok()).collect()
    }
}
