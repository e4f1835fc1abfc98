//! The work towards records: leases, failures and the log of requests. A job is named by a hash of what it asks.

use rusqlite::params;

use super::{Json, Store};
use crate::base::error::Result;
use crate::base::model::SymbolId;
use crate::base::record::LoggedRequest;

impl Store {
    /// The holder of an unexpired lease on `job`, and whether the lease has an expiry.
    pub fn lease(&self, job: &str) -> Result<Option<(String, bool)>> {
        let sql = "SELECT holder, expires_at IS NOT NULL FROM leases
                   WHERE job = ? AND (expires_at IS NULL OR expires_at > unixepoch())";
        Ok(self.rows(sql, [job], |row| row.try_into())?.pop())
    }

    /// With `seconds`, the lease expires after at least that long.
    pub fn take_lease(&self, job: &str, holder: &str, seconds: Option<u32>) -> Result<()> {
        let mut insert = self.db.prepare_cached("INSERT OR REPLACE INTO leases VALUES (?, ?, unixepoch() + 1 + ?)")?;
        insert.execute(params![job, holder, seconds])?;
        Ok(())
    }

    /// Whether the holder has a lease, expired or not.
    pub fn has_lease(&self, holder: &str) -> Result<bool> {
        Ok(self.db.prepare_cached("SELECT 1 FROM leases WHERE holder = ?")?.exists([holder])?)
    }

    pub fn release_lease(&self, job: &str) -> Result<()> {
        self.db.prepare_cached("DELETE FROM leases WHERE job = ?")?.execute([job])?;
        Ok(())
    }

    pub fn release_leases_of(&self, holder: &str) -> Result<()> {
        self.db.execute("DELETE FROM leases WHERE holder = ?", [holder])?;
        Ok(())
    }

    /// Ends a job that has its records, or has failed for `failure`.
    pub fn end_job(&self, job: &str, failure: Option<&str>) -> Result<()> {
        match failure {
            Some(reason) => self.db.execute("INSERT OR REPLACE INTO failures VALUES (?, ?)", [job, reason])?,
            None => self.db.prepare_cached("DELETE FROM failures WHERE job = ?")?.execute([job])?,
        };
        self.db.prepare_cached("UPDATE requests SET is_unused = 0 WHERE job = ? AND is_unused")?.execute([job])?;
        self.release_lease(job)
    }

    /// Why the job failed, if it did.
    pub fn failure(&self, job: &str) -> Result<Option<String>> {
        Ok(self.rows("SELECT reason FROM failures WHERE job = ?", [job], |row| row.get(0))?.pop())
    }

    /// The newest id when the forced run of this name began, if it has not finished.
    pub fn forced_run(&self, name: &str) -> Result<Option<i64>> {
        Ok(self.rows("SELECT redo_through FROM forced_runs WHERE name = ?", [name], |row| row.get(0))?.pop())
    }

    pub fn begin_forced_run(&self, name: &str, redo_through: i64) -> Result<()> {
        self.db.execute("INSERT OR IGNORE INTO forced_runs VALUES (?, ?)", params![name, redo_through])?;
        Ok(())
    }

    pub fn end_forced_run(&self, name: &str) -> Result<()> {
        self.db.execute("DELETE FROM forced_runs WHERE name = ?", [name])?;
        Ok(())
    }

    pub fn log_request(
        &self,
        job: &str,
        functions: &[SymbolId],
        request_key: &str,
        request: &LoggedRequest,
    ) -> Result<()> {
        let mut insert = self.db.prepare_cached(
            "INSERT INTO requests (job, function_ids_json, purpose, provider, model, elapsed_ms, prompt_tokens,
                                   reply_tokens, error, request_key, is_unused, reply, system_prompt, user_prompt)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        )?;
        insert.execute(params![
            job,
            Json(functions),
            request.purpose,
            request.provider,
            request.model,
            request.elapsed_ms,
            request.prompt_tokens,
            request.reply_tokens,
            request.error,
            request_key,
            request.error.is_none(),
            request.reply,
            request.system_prompt,
            request.user_prompt,
        ])?;
        Ok(())
    }

    /// The reply that an interrupted run got to this request.
    pub fn unused_reply(&self, job: &str, request_key: &str) -> Result<Option<String>> {
        let sql = "SELECT reply FROM requests WHERE job = ? AND is_unused AND request_key = ?";
        Ok(self.rows(sql, [job, request_key], |row| row.get(0))?.pop())
    }

    /// The requests about a function or a roll-up, and those behind its record if that was written for it elsewhere. Oldest first.
    pub fn requests_about(&self, function: SymbolId) -> Result<Vec<LoggedRequest>> {
        let sql = "SELECT purpose, provider, model, finished_at, elapsed_ms, prompt_tokens, reply_tokens, error, reply,
                          system_prompt, user_prompt
                   FROM requests
                   WHERE ?1 IN (SELECT value FROM json_each(function_ids_json))
                      OR job = (SELECT job FROM standings s JOIN records USING (record_id) WHERE s.function_id = ?1)
                      OR job IN (SELECT job FROM rollup_standings s JOIN records USING (record_id) WHERE s.id = ?1)
                   ORDER BY request_id";
        self.rows(sql, [function], |row| {
            Ok(LoggedRequest {
                purpose: row.get(0)?,
                provider: row.get(1)?,
                model: row.get(2)?,
                finished_at: row.get(3)?,
                elapsed_ms: row.get(4)?,
                prompt_tokens: row.get(5)?,
                reply_tokens: row.get(6)?,
                error: row.get(7)?,
                reply: row.get(8)?,
                system_prompt: row.get(9)?,
                user_prompt: row.get(10)?,
            })
        })
    }

    /// The logged requests to real models, and their prompt and reply tokens.
    pub fn request_totals(&self) -> Result<[u64; 3]> {
        let sql = "SELECT count(*), coalesce(sum(prompt_tokens), 0), coalesce(sum(reply_tokens), 0)
                   FROM requests WHERE provider != 'fake'";
        let totals: (i64, i64, i64) = self.db.query_row(sql, [], |row| row.try_into())?;
        Ok(<[i64; 3]>::from(totals).map(i64::unsigned_abs))
    }
}
