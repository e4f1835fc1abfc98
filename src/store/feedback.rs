//! What is to be put to a model about a function, and what came of it.

use rusqlite::{Row, params};

use super::{Store, Word};
use crate::base::error::Result;
use crate::base::feedback::{Crash, Feedback, FeedbackKind, FeedbackState};
use crate::base::model::SymbolId;

fn feedback(row: &Row) -> rusqlite::Result<Feedback> {
    let (function_id, version, Word(kind), subject, detail, Word(state), bug_reason) = row.try_into()?;
    Ok(Feedback { function_id, version, kind, subject, detail, state, bug_reason })
}

impl Store {
    /// Has the next run ask a model about a built function as it is now. For a crash, `subject` is the cause and
    /// `detail` the reproducer. A crash is asked about once for each cause and version, and a mutant whenever it is added.
    pub fn add_feedback(&self, function: SymbolId, kind: FeedbackKind, subject: &str, detail: &str) -> Result<()> {
        let sql = "INSERT INTO feedback VALUES (?, ?, ?, ?, ?, 'open', NULL)
                   ON CONFLICT DO UPDATE SET state = 'open' WHERE kind = 'missed_mutant'";
        self.write(|| {
            let row = params![function, self.version(function)?, kind.as_str(), subject, detail];
            self.db.prepare_cached(sql)?.execute(row)?;
            self.mark_queue_outdated()
        })
    }

    /// Stores it, unless it is there already and has come further.
    pub fn advance_feedback(&self, it: &Feedback) -> Result<()> {
        let sql = "INSERT INTO feedback VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
                   ON CONFLICT DO UPDATE SET state = ?6, bug_reason = coalesce(?7, bug_reason)
                   WHERE state = 'open' OR state = 'asked' AND ?6 != 'open'";
        let (kind, state) = (it.kind.as_str(), it.state.as_str());
        let row = params![it.function_id, it.version, kind, it.subject, it.detail, state, it.bug_reason];
        self.db.prepare_cached(sql)?.execute(row)?;
        Ok(())
    }

    /// Those that no model or user has answered: the open ones, and those with focal's own reason.
    pub fn forget_unanswered_crashes(&self, function: SymbolId, own_reason: &str) -> Result<()> {
        let sql = "DELETE FROM feedback WHERE function_id = ? AND kind = 'crash'
                   AND (state = 'open' OR state = 'asked' AND bug_reason = ?)";
        self.db.prepare_cached(sql)?.execute(params![function, own_reason])?;
        Ok(())
    }

    pub fn feedback(&self, function: SymbolId, version: &str) -> Result<Vec<Feedback>> {
        let sql = "SELECT * FROM feedback WHERE function_id = ? AND version = ? ORDER BY kind, subject";
        self.rows(sql, params![function, version], feedback)
    }

    /// Of every function and version.
    pub fn all_crashes(&self) -> Result<Vec<Feedback>> {
        self.rows("SELECT * FROM feedback WHERE kind = 'crash' ORDER BY 1, 2, 3, 4", [], feedback)
    }

    /// Those of a function as it is now that are not settled.
    pub fn crashes(&self, function: SymbolId) -> Result<Vec<Crash>> {
        let mut all = self.feedback(function, &self.version(function)?)?;
        all.retain(|it| it.kind == FeedbackKind::Crash && it.state != FeedbackState::Settled);
        let crash = |it: Feedback| Crash { cause: it.subject, reproducer: it.detail, bug_reason: it.bug_reason };
        Ok(all.into_iter().map(crash).collect())
    }

    /// How many built functions have feedback that a model has yet to see.
    pub fn count_with_open_feedback(&self) -> Result<usize> {
        let sql = "SELECT DISTINCT function_id FROM feedback f JOIN standings USING (function_id, version)
                   JOIN built_functions USING (function_id) WHERE f.state = 'open'";
        Ok(self.rows(sql, [], |_| Ok(()))?.len())
    }

    /// The functions that have, in some version, a violation or feedback that is not settled.
    pub fn functions_with_feedback(&self) -> Result<foldhash::HashSet<SymbolId>> {
        let sql = "SELECT function_id FROM condition_checks WHERE status = 'violated'
                   UNION SELECT function_id FROM feedback WHERE state != 'settled'";
        Ok(self.rows(sql, [], |row| row.get(0))?.into_iter().collect())
    }
}
