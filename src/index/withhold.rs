//! When a file may no longer be shown, takes its text out of what was stored while it could be.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::{Analyser, function_at};
use crate::base::error::Result;
use crate::base::model::{Detail, Place, SymbolId};

/// How many functions' texts are in memory at once.
const BATCH_FUNCTIONS: usize = 512;

/// It goes by the stored results, so it must run before they are redone.
pub(super) fn withhold_stored_text(analyser: &Analyser) -> Result<()> {
    let (store, tree) = (analyser.store, &analyser.snapshot.tree);
    let built = store.built_functions()?;
    let mut files: BTreeSet<_> = built.iter().map(|place| place.file.clone()).chain(store.analysed_files()?).collect();
    files.retain(|path| tree.has_left_out(path));
    store.forget_documents_of(&files)?;
    if !store.has_requests()? {
        return Ok(());
    }
    let mut functions = Vec::new();
    for batch in built.chunks(BATCH_FUNCTIONS) {
        let details = batch.iter().map(|place| store.detail(place.function_id)).collect::<Result<Vec<_>>>()?;
        functions.extend(showing_too_much(analyser, batch, details)?);
    }
    if files.is_empty() && functions.is_empty() {
        return Ok(());
    }
    store.withhold_prompts(&files, &functions)
}

fn showing_too_much(analyser: &Analyser, places: &[Place], details: Vec<Detail>) -> Result<Vec<SymbolId>> {
    analyser.run(|languages| {
        let shows_too_much = |(place, stored): &(&Place, Detail)| {
            let Some(function) = function_at(languages, place) else {
                return stored.context.iter().any(|definition| languages.tree.has_left_out(&definition.file));
            };
            let mut allowed = stored.clone();
            languages.censor(function, &mut allowed);
            allowed != *stored
        };
        places.par_iter().zip(details).filter(shows_too_much).map(|(place, _)| place.function_id).collect()
    })
}
