//! Stores records that were written elsewhere: as those of the code as it is now, or for a model to confirm.

use std::collections::HashMap;

use crate::base::error::Result;
use crate::base::model::{Origin, SymbolId};
use crate::base::record::{Content, Stamp, digest};
use crate::store::Store;
use crate::store::records::Provenance;
use crate::summarize::ledger::{Ledger, Policy};
use crate::summarize::plan::Plan;

/// Gives how many were stored. A function that has a real record, even a stale one, keeps it.
/// To be called in a write transaction.
pub(crate) fn adopt(store: &Store, records: &HashMap<SymbolId, &Content>) -> Result<usize> {
    let plan = Plan::load(store, None)?;
    let ledger = Ledger::new(store, &plan, Policy::REAL_RECORDS)?;
    let mut stored = 0;
    // Leaves first, since a record's key holds the revisions of its callees' records.
    for task in &plan.tasks {
        let Some(decision) = ledger.reuse(task)? else { continue };
        let by = provenance(decision.job.clone());
        for member in decision.positions().filter(|&member| ledger.latest(member).is_none()) {
            if let Some(content) = records.get(&plan.functions[member].place.function_id) {
                ledger.put_final(task, member, content, &by)?;
                stored += 1;
            }
        }
    }
    Ok(stored)
}

/// The same, but each becomes only its function's last record, under a key that no code has.
pub(crate) fn adopt_as_stale(store: &Store, records: &HashMap<SymbolId, &Content>) -> Result<usize> {
    let (described, mut stored) = (store.really_described()?, 0);
    for (&function, content) in records.iter().filter(|it| !described.contains(it.0)) {
        let key = digest(["to confirm", &function.to_string()]);
        let stamp = Stamp { record_id: 0, revision: content.revision(), is_fake: false, is_provisional: false };
        let stamp = store.insert_record(function, &key, stamp, content, &provenance(key.clone()))?;
        store.set_last_record(function, stamp.record_id)?;
        stored += 1;
    }
    Ok(stored)
}

fn provenance(job: String) -> Provenance {
    let (model, prompts_hash, shed) = Default::default();
    Provenance { job, provider: Origin::Imported.as_str().into(), model, prompts_hash, shed }
}
