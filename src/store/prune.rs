//! What `prune` reads and removes.

use rusqlite::params;

use super::{Json, Store};
use crate::base::error::Result;
use crate::base::model::SymbolId;

/// What a record was written for.
pub(crate) struct RecordSubject {
    pub record_id: i64,
    /// A function or a roll-up.
    pub id: SymbolId,
    pub file: Option<String>,
    /// The flags and filters that the database remembered then.
    pub settings: String,
    /// Whether it has only the key that an earlier release gave it, by which no survey finds it.
    pub awaits_key: bool,
}

/// What `prune` finds unused.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Unused {
    pub records: usize,
    pub requests: usize,
}

impl Store {
    pub fn record_subjects(&self) -> Result<Vec<RecordSubject>> {
        self.rows("SELECT record_id, function_id, file, settings, key IS v1_key FROM records", [], |row| {
            let (record_id, id, file, settings, awaits_key) = row.try_into()?;
            Ok(RecordSubject { record_id, id, file, settings, awaits_key })
        })
    }

    /// The last records of the functions whose fingerprint some built function has, be it under another id.
    pub fn last_records_of_built_code(&self) -> Result<Vec<i64>> {
        let sql = "SELECT record_id FROM standings
                   WHERE record_id NOT NULL AND fingerprint IN (SELECT fingerprint FROM built_functions)";
        self.rows(sql, [], |row| row.get(0))
    }

    /// Counts, and with `delete` removes, all but these records and the requests of their jobs and of `open_jobs`.
    pub fn prune(&self, records: &[i64], open_jobs: &[String], delete: bool) -> Result<Unused> {
        const KEPT: &str = "(SELECT value FROM json_each(?1))";
        let (records, open_jobs) = (Json(records), Json(open_jobs));
        let unused_requests = format!(
            "FROM requests WHERE job NOT IN (SELECT value FROM json_each(?2))
             AND job NOT IN (SELECT job FROM records WHERE record_id IN {KEPT})"
        );
        let unused = Unused {
            requests: self.remove(&unused_requests, params![records, open_jobs], delete)?,
            records: self.remove(&format!("FROM records WHERE record_id NOT IN {KEPT}"), [&records], delete)?,
        };
        if delete {
            self.db.execute("DELETE FROM failures WHERE job NOT IN (SELECT value FROM json_each(?))", [&open_jobs])?;
            self.db.execute_batch(
                "DELETE FROM cycle_turns WHERE record_id NOT IN (SELECT record_id FROM records);
                 DELETE FROM earlier_slices WHERE record_id NOT IN (SELECT record_id FROM records);
                 DELETE FROM standings WHERE function_id NOT IN (SELECT function_id FROM built_functions)
                     AND NOT EXISTS (SELECT 1 FROM records WHERE record_id = standings.record_id);",
            )?;
        }
        Ok(unused)
    }

    pub fn answered_questions(&self) -> Result<Vec<String>> {
        self.rows("SELECT DISTINCT key FROM hint_answers", [], |row| row.get(0))
    }

    /// Counts, and with `delete` removes, all but the best answer under each of these keys.
    pub fn prune_answers(&self, keys: &[String], delete: bool) -> Result<usize> {
        let unused = "FROM hint_answers AS a WHERE key NOT IN (SELECT value FROM json_each(?)) OR answer_id !=
                      (SELECT answer_id FROM hint_answers WHERE key = a.key ORDER BY is_fake, answer_id DESC LIMIT 1)";
        self.remove(unused, [Json(keys)], delete)
    }

    /// Counts, and with `delete` removes, the vectors of all but these texts and those that are searched now.
    pub fn prune_vectors(&self, text_keys: &[i64], delete: bool) -> Result<usize> {
        let unused = "FROM embeddings WHERE text_key NOT IN (SELECT value FROM json_each(?))
                      AND text_key NOT IN (SELECT text_key FROM search_passages)";
        self.remove(unused, [Json(text_keys)], delete)
    }

    /// Gives the room of deleted rows back to the file system.
    pub fn vacuum(&self) -> Result<()> {
        self.compact_backup();
        Ok(self.db.execute_batch("VACUUM")?)
    }

    fn remove(&self, rows: &str, params: impl rusqlite::Params, delete: bool) -> Result<usize> {
        if delete {
            return Ok(self.db.execute(&format!("DELETE {rows}"), params)?);
        }
        Ok(self.db.query_row(&format!("SELECT count(*) {rows}"), params, |row| row.get::<_, u32>(0))? as usize)
    }
}
