//! Reads and writes what travels between databases: records, cycles' turns, links and answers.

use rusqlite::params;

use super::{Json, Store, Word};
use crate::base::error::Result;
use crate::store::entry::{AnswerEntry, LinkEntry, RecordEntry, TurnEntry};

impl Store {
    /// Oldest first, which is an order that the ledger goes by.
    pub fn each_record(&self, mut visit: impl FnMut(RecordEntry) -> Result<()>) -> Result<()> {
        let mut select = self.db.prepare("SELECT * FROM records ORDER BY record_id")?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            visit(RecordEntry {
                id: row.get("record_id")?,
                key: row.get("key")?,
                v1_key: row.get("v1_key")?,
                revision: row.get("revision")?,
                is_fake: row.get("is_fake")?,
                is_provisional: row.get("is_provisional")?,
                function_id: row.get("function_id")?,
                job: row.get("job")?,
                provider: row.get("provider")?,
                model: row.get("model")?,
                prompts_hash: row.get("prompts_hash")?,
                shed: row.get::<_, Json<_>>("shed_json")?.0,
                created_at: row.get("created_at")?,
                content: row.get::<_, Json<_>>("content_json")?.0,
            })?;
        }
        Ok(())
    }

    /// Gives the record's id here, and whether it is new.
    pub fn add_record(&self, it: &RecordEntry) -> Result<(i64, bool)> {
        let sql = "SELECT record_id FROM records WHERE (key = ?1 OR v1_key = ?1)
                       AND revision = ?2 AND is_fake = ?3 AND is_provisional = ?4 ORDER BY record_id";
        let identity = params![it.key, it.revision, it.is_fake, it.is_provisional];
        if let Some(id) = self.rows(sql, identity, |row| row.get(0))?.pop() {
            return Ok((id, false));
        }
        let mut insert = self.db.prepare_cached(
            "INSERT INTO records (key, revision, is_fake, is_provisional, function_id, job, provider, model,
                 prompts_hash, shed_json, created_at, content_json, v1_key) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        )?;
        let (shed, content) = (Json(&it.shed), Json(&it.content));
        let rest = params![
            it.function_id,
            it.job,
            it.provider,
            it.model,
            it.prompts_hash,
            shed,
            it.created_at,
            content,
            it.v1_key
        ];
        Ok((insert.insert(&*[identity, rest].concat())?, true))
    }

    /// The ids of the functions and roll-ups whose current or last record is real.
    pub fn really_described(&self) -> Result<foldhash::HashSet<crate::base::model::SymbolId>> {
        let sql = "SELECT s.id FROM (SELECT function_id AS id, record_id FROM standings
                                     UNION ALL SELECT id, record_id FROM rollup_standings) s
                   JOIN records USING (record_id) WHERE NOT is_fake";
        Ok(self.rows(sql, [], |row| row.get(0))?.into_iter().collect())
    }

    pub fn turn_entries(&self) -> Result<Vec<TurnEntry>> {
        let sql =
            "SELECT cycle_version, t.key, pass, record_id, changed FROM cycle_turns t JOIN records USING (record_id)
                   ORDER BY 1, 2, 3";
        self.rows(sql, [], |row| {
            let (cycle_version, key, pass, record, changed) = row.try_into()?;
            Ok(TurnEntry { cycle_version, key, pass, record, changed })
        })
    }

    /// A turn that is stored already stays, unless it is fake and this one is not.
    pub fn add_turn(&self, it: &TurnEntry, record_id: i64) -> Result<()> {
        let mut insert = self.db.prepare_cached(
            "INSERT INTO cycle_turns VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET record_id = ?4, changed = ?5
             WHERE (SELECT is_fake FROM records r WHERE r.record_id = cycle_turns.record_id)
                 > (SELECT is_fake FROM records r WHERE r.record_id = ?4)",
        )?;
        insert.execute(params![it.cycle_version, it.key, it.pass, record_id, it.changed])?;
        Ok(())
    }

    pub fn link_entries(&self) -> Result<Vec<LinkEntry>> {
        self.rows("SELECT caller_id, callee_id, callee_file, hint_id, origin FROM links ORDER BY 1, 2, 4", [], |row| {
            let (caller_id, callee_id, callee_file, hint_id, Word(origin)) = row.try_into()?;
            Ok(LinkEntry { caller_id, callee_id, callee_file, hint_id, origin })
        })
    }

    /// Says whether it is new.
    pub fn add_link_entry(&self, it: &LinkEntry) -> Result<bool> {
        let row = params![it.caller_id, it.callee_id, it.callee_file, it.hint_id, it.origin.as_str()];
        Ok(self.db.execute("INSERT OR IGNORE INTO links VALUES (?, ?, ?, ?, ?)", row)? > 0)
    }

    /// Oldest first.
    pub fn answer_entries(&self) -> Result<Vec<AnswerEntry>> {
        let sql = "SELECT key, is_fake, provider, model, prompts_hash, created_at, content_json
                   FROM hint_answers ORDER BY answer_id";
        self.rows(sql, [], |row| {
            let (key, is_fake, provider, model, prompts_hash, created_at, Json(content)) = row.try_into()?;
            Ok(AnswerEntry { key, is_fake, provider, model, prompts_hash, created_at, content })
        })
    }

    /// A question that has an answer keeps it, unless that is fake and this one is not.
    pub fn add_answer_entry(&self, it: &AnswerEntry) -> Result<()> {
        let mut insert = self.db.prepare_cached(
            "INSERT INTO hint_answers (key, is_fake, provider, model, prompts_hash, created_at, content_json)
             SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7
             WHERE NOT EXISTS (SELECT 1 FROM hint_answers WHERE key = ?1 AND is_fake <= ?2)",
        )?;
        let content = Json(&it.content);
        insert.execute(params![it.key, it.is_fake, it.provider, it.model, it.prompts_hash, it.created_at, content])?;
        Ok(())
    }
}
