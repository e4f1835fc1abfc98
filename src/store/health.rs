//! Measures of how well the index understands the project.

use super::Store;
use crate::base::error::Result;

impl Store {
    /// The compiled calls that lead into the project, out of it, and nowhere known.
    pub fn call_counts(&self) -> Result<(i64, i64, i64)> {
        let sql = "SELECT count(*) FILTER (WHERE inside), count(*) FILTER (WHERE NOT inside AND NOT unresolved),
                       count(*) FILTER (WHERE NOT inside AND unresolved)
                   FROM (SELECT max(callee_id NOT NULL) AS inside, max(is_unresolved) AS unresolved FROM call_rows
                         WHERE connection_type NOT IN ('reference', 'inactive') GROUP BY caller_id, site)";
        Ok(self.db.query_row(sql, [], |row| row.try_into())?)
    }

    /// How many built functions are in each state.
    pub fn state_counts(&self) -> Result<Vec<(String, u32)>> {
        self.rows("SELECT state, count(*) FROM functions GROUP BY 1", [], |row| row.try_into())
    }

    /// Each include or import that was not found, and in how many files.
    pub fn missing_imports(&self) -> Result<Vec<(String, u32)>> {
        let sql =
            "SELECT source, count(DISTINCT file_id) FROM import_rows WHERE is_missing GROUP BY 1 ORDER BY 2 DESC, 1";
        self.rows(sql, [], |row| row.try_into())
    }

    /// Each flag that would compile functions which are now inactive, and how many.
    pub fn enabling_flags(&self) -> Result<Vec<(String, u32)>> {
        let sql = "SELECT extra_json ->> 'enabled_by' AS flag, count(*) FROM symbol_rows
                   WHERE type IN ('function', 'method') AND flag NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1";
        self.rows(sql, [], |row| row.try_into())
    }

    /// The files that are not wholly indexed: path, status and reason.
    pub fn troubled_files(&self) -> Result<Vec<(String, String, String)>> {
        let sql = "SELECT file, status, reason FROM file_manifest WHERE status != 'done' ORDER BY file";
        self.rows(sql, [], |row| row.try_into())
    }

    /// Each macro that was assumed, and in how many files.
    pub fn assumed_macros(&self) -> Result<Vec<(String, u32)>> {
        let sql = "SELECT value, count(*) FROM file_rows, json_each(assumed_json) WHERE assumed_json != '[]' GROUP BY 1 ORDER BY 2 DESC, 1";
        self.rows(sql, [], |row| row.try_into())
    }
}
