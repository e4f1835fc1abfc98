//! The queue that agents take their work from.

use rusqlite::params;

use super::{Json, Store};
use crate::base::error::Result;
use crate::base::model::SymbolId;

/// The key in `metadata` of the newest record that the queue knows of.
const MARK: &str = "queue";

/// Whether a row is in the closures that `?1` names. An empty name is of all that is built.
const IN_SCOPE: &str =
    "(?1 = '' OR EXISTS (SELECT 1 FROM queue_closures c WHERE roots = ?1 AND c.function_id = queue.function_id))";

/// What the records decide of a function's row. The migration says what each field means.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct QueueState {
    pub job: Option<String>,
    pub is_ready: bool,
    pub is_finished: bool,
    pub blocker: Option<SymbolId>,
}

impl Store {
    pub fn is_queue_current(&self) -> Result<bool> {
        Ok(self.metadata(MARK)? == Some(self.newest_record_id()?.to_string()))
    }

    pub fn is_queue_empty(&self) -> Result<bool> {
        Ok(!self.db.prepare_cached("SELECT 1 FROM queue")?.exists([])?)
    }

    pub fn mark_queue_current(&self) -> Result<()> {
        self.set_metadata(MARK, &self.newest_record_id()?.to_string())
    }

    pub fn mark_queue_outdated(&self) -> Result<()> {
        if self.metadata(MARK)?.is_some() {
            self.db.execute("DELETE FROM metadata WHERE key = ?", [MARK])?;
        }
        Ok(())
    }

    pub fn clear_queue(&self) -> Result<()> {
        Ok(self.db.execute_batch("DELETE FROM queue; DELETE FROM queue_closures;")?)
    }

    pub fn enqueue(&self, function: SymbolId, component: usize, priority: u64) -> Result<()> {
        let mut insert = self.db.prepare_cached("INSERT INTO queue VALUES (?, ?, ?, NULL, 0, 0, NULL)")?;
        insert.execute(params![function, component as i64, priority as i64])?;
        Ok(())
    }

    pub fn queue_state(&self, function: SymbolId) -> Result<QueueState> {
        let sql = "SELECT job, is_ready, is_finished, blocker FROM queue WHERE function_id = ?";
        let mut found = self.rows(sql, [function], |row| {
            let (job, is_ready, is_finished, blocker) = row.try_into()?;
            Ok(QueueState { job, is_ready, is_finished, blocker })
        })?;
        Ok(found.pop().unwrap_or_default())
    }

    pub fn set_queue_state(&self, function: SymbolId, it: &QueueState) -> Result<()> {
        let sql = "UPDATE queue SET job = ?, is_ready = ?, is_finished = ?, blocker = ? WHERE function_id = ?";
        self.db.prepare_cached(sql)?.execute(params![it.job, it.is_ready, it.is_finished, it.blocker, function])?;
        Ok(())
    }

    /// A function and the other members of its cycle.
    pub fn component_of(&self, function: SymbolId) -> Result<Vec<SymbolId>> {
        let sql = "SELECT function_id FROM queue WHERE component = (SELECT component FROM queue WHERE function_id = ?)";
        self.rows(sql, [function], |row| row.get(0))
    }

    /// The callers outside its cycle that a change to `callee` may affect, each after its component.
    pub fn unblocked_callers(&self, callee: SymbolId) -> Result<Vec<(i64, SymbolId)>> {
        let sql = "SELECT component, caller_id FROM call_edges JOIN queue ON function_id = caller_id
                   WHERE callee_id = ?1 AND coalesce(blocker, ?1) = ?1
                       AND component > (SELECT component FROM queue WHERE function_id = ?1)";
        self.rows(sql, [callee], |row| row.try_into())
    }

    /// Notes what `roots` reach, and gives the name that the queries below take for that.
    pub fn queue_scope(&self, roots: &[SymbolId]) -> Result<String> {
        let scope = roots.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
        if !roots.is_empty()
            && !self.db.prepare_cached("SELECT 1 FROM queue_closures WHERE roots = ?")?.exists([&scope])?
        {
            let sql = "WITH RECURSIVE reached (id) AS (
                           SELECT value FROM json_each(?2)
                           UNION SELECT callee_id FROM call_edges JOIN reached ON caller_id = id)
                       INSERT INTO queue_closures SELECT ?1, id FROM reached";
            self.db.execute(sql, params![scope, Json(roots)])?;
        }
        Ok(scope)
    }

    /// How many functions there are, and how many of them have a job.
    pub fn queue_counts(&self, scope: &str) -> Result<(usize, usize)> {
        let sql = format!("SELECT count(*), count(job) FROM queue WHERE {IN_SCOPE}");
        let (all, open): (u32, u32) = self.db.query_row(&sql, [scope], |row| row.try_into())?;
        Ok((all as usize, open as usize))
    }

    /// The first few functions that can be asked about, each with its job.
    pub fn ready_functions(&self, scope: &str, most: usize) -> Result<Vec<(SymbolId, String)>> {
        let sql = format!(
            "SELECT function_id, job FROM queue WHERE is_ready AND {IN_SCOPE} ORDER BY priority DESC, component LIMIT ?2"
        );
        self.rows(&sql, params![scope, i64::try_from(most).unwrap_or(i64::MAX)], |row| row.try_into())
    }

    /// The open jobs that someone has taken a lease on, whether or not it still holds.
    pub fn taken_jobs(&self, scope: &str) -> Result<Vec<String>> {
        let sql = format!("SELECT DISTINCT job FROM leases CROSS JOIN queue USING (job) WHERE {IN_SCOPE}");
        self.rows(&sql, [scope], |row| row.get(0))
    }
}
