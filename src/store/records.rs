//! Records, and which of them each function has.

use std::collections::HashMap;

use rusqlite::{Row, params};

use super::{Json, Store, Word};
use crate::base::error::Result;
use crate::base::model::{FactKind, SymbolId};
use crate::base::record::{Condition, ConditionStatus, Content, Stamp, State, Turn};

pub(super) const STAMP: &str = "record_id, revision, is_fake, is_provisional";

pub(super) fn stamp(row: &Row) -> rusqlite::Result<Stamp> {
    Ok(Stamp { record_id: row.get(0)?, revision: row.get(1)?, is_fake: row.get(2)?, is_provisional: row.get(3)? })
}

/// Who wrote a record, and from what.
#[derive(Debug, Clone)]
pub(crate) struct Provenance {
    pub job: String,
    pub provider: String,
    pub model: String,
    pub prompts_hash: String,
    /// What was left out of the prompt.
    pub shed: Vec<String>,
}

/// Where a function stands.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Standing {
    pub fingerprint: String,
    /// Its current record, or else its last.
    pub record_id: Option<i64>,
    pub state: State,
    /// Why it is not done.
    pub reason: Option<String>,
    /// A hash of all the code that it reaches.
    pub version: String,
    /// A callee that has no current record, or that reaches a function with none.
    pub stale_callee: Option<String>,
}

impl Standing {
    pub fn current_record(&self) -> Option<i64> {
        self.record_id.filter(|_| self.state.has_current_record())
    }

    /// Whether it and all that it reaches have current records.
    pub fn is_up_to_date(&self) -> bool {
        self.state.has_current_record() && self.stale_callee.is_none()
    }
}

impl Store {
    /// Real ones first, then the newest first.
    pub fn records_by_key(&self, key: &str) -> Result<Vec<Stamp>> {
        self.rows(&format!("SELECT {STAMP} FROM records WHERE key = ? ORDER BY is_fake, record_id DESC"), [key], stamp)
    }

    pub fn stamp(&self, record_id: i64) -> Result<Stamp> {
        let mut select = self.db.prepare_cached(&format!("SELECT {STAMP} FROM records WHERE record_id = ?"))?;
        Ok(select.query_row([record_id], stamp)?)
    }

    pub fn newest_record_id(&self) -> Result<i64> {
        Ok(self.db.query_row("SELECT coalesce(max(record_id), 0) FROM records", [], |row| row.get(0))?)
    }

    pub fn content(&self, record_id: i64) -> Result<Content> {
        let mut select = self.db.prepare_cached("SELECT content_json FROM records WHERE record_id = ?")?;
        Ok(select.query_row([record_id], |row| row.get::<_, Json<_>>(0))?.0)
    }

    pub fn provenance(&self, record_id: i64) -> Result<Provenance> {
        let sql = "SELECT job, provider, model, prompts_hash, shed_json FROM records WHERE record_id = ?";
        Ok(self.db.prepare_cached(sql)?.query_row([record_id], |row| {
            Ok(Provenance {
                job: row.get(0)?,
                provider: row.get(1)?,
                model: row.get(2)?,
                prompts_hash: row.get(3)?,
                shed: row.get::<_, Json<_>>(4)?.0,
            })
        })?)
    }

    /// Gives back `stamp` with the id of the new record.
    pub fn insert_record(
        &self,
        function: SymbolId,
        key: &str,
        stamp: Stamp,
        content: &Content,
        by: &Provenance,
    ) -> Result<Stamp> {
        let mut insert = self.db.prepare_cached(
            "INSERT INTO records (key, revision, is_fake, is_provisional, function_id, job, provider, model,
                                  prompts_hash, shed_json, content_json) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        )?;
        let record_id = insert.insert(params![
            key,
            stamp.revision,
            stamp.is_fake,
            stamp.is_provisional,
            function,
            by.job,
            by.provider,
            by.model,
            by.prompts_hash,
            Json(&by.shed),
            Json(content),
        ])?;
        Ok(Stamp { record_id, ..stamp })
    }

    pub fn cycle_turn(&self, cycle_version: &str, key: &str, pass: u8) -> Result<Option<Turn>> {
        let sql = format!(
            "SELECT {STAMP}, changed FROM cycle_turns t JOIN records USING (record_id)
             WHERE cycle_version = ? AND t.key = ? AND pass = ?"
        );
        let turn = |row: &Row| Ok(Turn { stamp: stamp(row)?, changed: row.get(4)? });
        Ok(self.rows(&sql, params![cycle_version, key, pass], turn)?.pop())
    }

    pub fn set_cycle_turn(&self, cycle_version: &str, key: &str, pass: u8, turn: &Turn) -> Result<()> {
        let mut insert = self.db.prepare_cached("INSERT OR REPLACE INTO cycle_turns VALUES (?, ?, ?, ?, ?)")?;
        insert.execute(params![cycle_version, key, pass, turn.stamp.record_id, turn.changed])?;
        Ok(())
    }

    /// The record that each function has now, or had last.
    pub fn last_records(&self) -> Result<HashMap<SymbolId, Stamp>> {
        let sql = format!("SELECT {STAMP}, s.function_id FROM standings s JOIN records USING (record_id)");
        Ok(self.rows(&sql, [], |row| Ok((row.get(4)?, stamp(row)?)))?.into_iter().collect())
    }

    pub fn last_record(&self, function: SymbolId) -> Result<Option<Stamp>> {
        let sql = format!("SELECT {STAMP} FROM standings s JOIN records USING (record_id) WHERE s.function_id = ?");
        Ok(self.rows(&sql, [function], stamp)?.pop())
    }

    /// Makes a record the last that a function had. The next survey finds out whether it is current.
    pub fn set_last_record(&self, function: SymbolId, record_id: i64) -> Result<()> {
        let sql = "INSERT INTO standings (function_id, fingerprint, record_id, state) VALUES (?1, '', ?2, 'stale')
                   ON CONFLICT DO UPDATE SET record_id = ?2, state = 'stale'";
        self.db.prepare_cached(sql)?.execute(params![function, record_id])?;
        Ok(())
    }

    pub fn standing(&self, function: SymbolId) -> Result<Option<Standing>> {
        let sql =
            "SELECT fingerprint, record_id, state, reason, version, stale_callee FROM standings WHERE function_id = ?";
        let mut found = self.rows(sql, [function], |row| {
            let (fingerprint, record_id, Word(state), reason, version, stale_callee) = row.try_into()?;
            Ok(Standing { fingerprint, record_id, state, reason, version, stale_callee })
        })?;
        Ok(found.pop())
    }

    pub fn set_standing(&self, function: SymbolId, standing: &Standing) -> Result<()> {
        let Standing { fingerprint, record_id, state, reason, version, stale_callee } = standing;
        let mut insert = self.db.prepare_cached("INSERT OR REPLACE INTO standings VALUES (?, ?, ?, ?, ?, ?, ?)")?;
        insert.execute(params![function, fingerprint, record_id, state.as_str(), reason, version, stale_callee])?;
        Ok(())
    }

    /// A function's preconditions or postconditions, of every origin.
    pub fn conditions(&self, function: SymbolId, kind: FactKind) -> Result<Vec<Condition>> {
        let sql = "SELECT condition_text, expr, origin, status, line, expr_problem, evidence_json FROM conditions
                   WHERE function_id = ? AND kind = ? ORDER BY sequence_order";
        self.rows(sql, params![function, kind.as_str()], |row| {
            let condition = Condition {
                text: row.get(0)?,
                expr: row.get(1)?,
                origin: row.get::<_, Word<_>>(2)?.0,
                status: ConditionStatus::Unchecked,
                line: row.get(4)?,
                expr_problem: row.get(5)?,
                evidence: None,
                is_suspected_bug: false,
            };
            Ok(condition.with_status(row.get::<_, Word<_>>(3)?.0, row.get::<_, Option<Json<_>>>(6)?.map(|json| json.0)))
        })
    }

    /// The conditions that do not come from a model, as kind, text and expression.
    pub fn stated_conditions(&self, function: SymbolId) -> Result<Vec<(FactKind, String, Option<String>)>> {
        let sql = "SELECT kind, text, expr FROM facts
                   WHERE function_id = ?1 AND kind IN ('precondition', 'postcondition')
                   UNION ALL SELECT kind, text, expr FROM manual_conditions WHERE function_id = ?1";
        self.rows(sql, [function], |row| Ok((row.get::<_, Word<_>>(0)?.0, row.get(1)?, row.get(2)?)))
    }

    /// Runs `work` on one snapshot of the database, whatever other processes write meanwhile.
    pub fn read<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let _snapshot = self.db.is_autocommit().then(|| self.db.unchecked_transaction()).transpose()?;
        work()
    }
}
