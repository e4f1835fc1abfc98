//! Removes the copies of source text that outlast the rows which they were made for.

use std::collections::BTreeSet;

use rusqlite::params;

use super::{Json, Store};
use crate::base::error::Result;
use crate::base::model::SymbolId;

const WITHHELD_PROMPT: &str = "(withheld: it may have quoted a file that is no longer shown)";

impl Store {
    pub fn has_requests(&self) -> Result<bool> {
        Ok(self.db.query_row("SELECT EXISTS (SELECT 1 FROM requests)", [], |row| row.get(0))?)
    }

    /// Removes the search documents of `files`, and those that have their comments, until the next search.
    pub fn forget_documents_of(&self, files: &BTreeSet<String>) -> Result<()> {
        let sql = "WITH given AS (SELECT file_id FROM files WHERE path IN (SELECT value FROM json_each(?)))
            SELECT path FROM files WHERE file_id IN (SELECT file_id FROM search_documents)
            AND (file_id IN given OR file_id IN (SELECT file_id FROM search_readings WHERE read_file_id IN given))";
        let paths: Vec<String> = self.rows(sql, [Json(files)], |row| row.get(0))?;
        for path in &paths {
            self.set_documents(Some(path), &[])?;
            self.db
                .prepare_cached("INSERT OR IGNORE INTO search_backlog VALUES (?)")?
                .execute([self.file_id(path)?])?;
        }
        if !paths.is_empty() {
            // The keyword index keeps deleted words until its segments are merged.
            self.db.execute("INSERT INTO search_words (search_words) VALUES ('optimize')", [])?;
        }
        Ok(())
    }

    /// Removes the texts of definitions that no built function uses.
    pub fn forget_unused_texts(&self) -> Result<()> {
        Ok(self.db.execute_batch(
            "DELETE FROM texts WHERE text_id NOT IN
                (SELECT json_extract(value, '$[4]') FROM built_functions, json_each(context_json))",
        )?)
    }

    /// Replaces the logged prompts that may quote `files`, or that are about `functions`. Replies stay.
    pub fn withhold_prompts(&self, files: &BTreeSet<String>, functions: &[SymbolId]) -> Result<()> {
        // A function that has had another id since is known only by its file's name in the prompt.
        let names_a_file = |prompt: &str| prompt.split_whitespace().any(|word| files.contains(word));
        let naming = self.rows("SELECT request_id, user_prompt FROM requests", [], |row| {
            Ok(if names_a_file(row.get_ref(1)?.as_str()?) { Some(row.get::<_, i64>(0)?) } else { None })
        })?;
        // A callee's prompt has the lines that call it, and those of `ask` and of a hint can have any.
        let sql = "WITH given AS (SELECT value FROM json_each(?2)),
            inside AS (
                SELECT function_id FROM built_functions WHERE file IN given
                UNION SELECT id FROM symbol_rows JOIN files USING (file_id) WHERE path IN given
                UNION SELECT id FROM rollup_standings WHERE file IN given
            ),
            subjects AS (
                SELECT value FROM json_each(?3)
                UNION SELECT * FROM inside
                UNION SELECT callee_id FROM call_edges WHERE caller_id IN inside
                UNION SELECT id FROM rollup_standings WHERE part_of IN inside
            )
            UPDATE requests SET user_prompt = ?1
            WHERE job IN (SELECT job FROM requests WHERE purpose IN ('ask', 'hint'))
                OR request_id IN (SELECT value FROM json_each(?4))
                OR EXISTS (SELECT 1 FROM json_each(function_ids_json) WHERE value IN subjects)";
        let naming: Vec<_> = naming.into_iter().flatten().collect();
        self.db.execute(sql, params![WITHHELD_PROMPT, Json(files), Json(functions), Json(naming)])?;
        Ok(())
    }
}
