//! The records that were stored under keys of the first version, and their move to today's keys.

use rusqlite::params;

use super::Store;
use crate::base::error::Result;
use crate::base::model::{Place, SymbolId};

impl Store {
    /// The id and version of each built function that has no current record, and has one under an old key.
    /// The same for one that has an old violation, and has not been verified since.
    pub fn awaiting_new_keys(&self) -> Result<Vec<String>> {
        let sql = "SELECT function_id || ' ' || version FROM built_functions JOIN standings s USING (function_id)
                   WHERE state NOT IN ('done', 'provisional', 'refuted')
                       AND EXISTS (SELECT 1 FROM records r WHERE r.function_id = s.function_id AND key = v1_key)
                       OR function_id IN (SELECT function_id FROM condition_checks WHERE status = 'violated' AND version = '')
                       AND NOT EXISTS (SELECT 1 FROM condition_checks k WHERE k.function_id = s.function_id AND k.version != '')
                   ORDER BY function_id";
        self.rows(sql, [], |row| row.get(0))
    }

    /// Copies what freshness depends on into an empty database, with the old keys and no text.
    pub fn copy_v1_records(&self, to: &Self) -> Result<()> {
        let tables = [
            (
                "SELECT record_id, v1_key, revision, is_fake, is_provisional FROM records WHERE v1_key IS NOT NULL",
                "INSERT INTO records (record_id, key, revision, is_fake, is_provisional, function_id, job, provider, model,
                     prompts_hash, shed_json, content_json) VALUES (?, ?, ?, ?, ?, 0, '', '', '', '', '[]', '{}')",
            ),
            ("SELECT * FROM cycle_turns", "INSERT INTO cycle_turns VALUES (?, ?, ?, ?, ?)"),
            (
                "SELECT function_id, record_id FROM standings",
                "INSERT INTO standings (function_id, record_id, fingerprint, state) VALUES (?, ?, '', 'stale')",
            ),
        ];
        for (select, insert) in tables {
            let (mut select, mut insert) = (self.db.prepare(select)?, to.db.prepare(insert)?);
            let (columns, mut rows) = (select.column_count(), select.query([])?);
            while let Some(row) = rows.next()? {
                for at in 0..columns {
                    insert.raw_bind_parameter(at + 1, row.get::<_, rusqlite::types::Value>(at)?)?;
                }
                insert.raw_execute()?;
            }
        }
        Ok(())
    }

    /// The record's old key, if it has no other yet.
    pub fn pending_v1_key(&self, record_id: i64) -> Result<Option<String>> {
        let sql = "SELECT key FROM records WHERE record_id = ? AND key = v1_key";
        Ok(self.rows(sql, [record_id], |row| row.get(0))?.pop())
    }

    pub fn rekey_records(&self, old: &str, new: &str) -> Result<()> {
        self.db.prepare_cached("UPDATE records SET key = ?2 WHERE v1_key = ?1 AND key = ?1")?.execute([old, new])?;
        Ok(())
    }

    /// The functions that have checks with no version.
    pub fn with_v1_checks(&self) -> Result<Vec<SymbolId>> {
        self.rows("SELECT DISTINCT function_id FROM condition_checks WHERE version = ''", [], |row| row.get(0))
    }

    /// Gives a new fingerprint and version to the checks that were made under an old fingerprint and closure.
    pub fn rekey_checks(&self, function: &Place, old: [&str; 2], new: [&str; 2]) -> Result<()> {
        let sql =
            "UPDATE OR IGNORE condition_checks SET fingerprint = ?, version = ?, start_line = coalesce(start_line, ?)
                   WHERE function_id = ? AND fingerprint = ? AND closure = ? AND version = ''";
        let row = params![new[0], new[1], function.start_line, function.function_id, old[0], old[1]];
        self.db.prepare_cached(sql)?.execute(row)?;
        Ok(())
    }
}
