//! Stores records that were written elsewhere, as the records of the code as it is now.

use std::collections::HashMap;

use crate::base::error::Result;
use crate::base::model::{Origin, SymbolId};
use crate::base::record::Content;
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
        let by = Provenance {
            job: decision.job.clone(),
            provider: Origin::Imported.as_str().into(),
            model: String::new(),
            prompts_hash: String::new(),
            shed: Vec::new(),
        };
        for member in decision.positions().filter(|&member| ledger.latest(member).is_none()) {
            if let Some(content) = records.get(&plan.functions[member].place.function_id) {
                ledger.put_final(task, member, content, &by)?;
                stored += 1;
            }
        }
    }
    Ok(stored)
}
