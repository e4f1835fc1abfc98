//! Writes the whole-project tables.

use foldhash::HashMap;
use rusqlite::params;

use super::{Json, Store};
use crate::base::{error::Result, model::SymbolId, source::Tree};
use crate::lang::{Calls, FileReport, Target};

const ROW_TABLES: &[&str] = &["file_rows", "symbol_rows", "call_rows", "import_rows", "relation_rows", "hint_rows"];

impl Store {
    /// Empties the index, has `fill` write it, and builds the SQL indexes last, which is much faster than as it goes.
    pub fn rewrite_index(&self, fill: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut indexes: Vec<(String, String)> = Vec::new();
        for table in ROW_TABLES {
            let sql = "SELECT name, sql FROM sqlite_schema WHERE type = 'index' AND tbl_name = ?";
            indexes.extend(self.rows(sql, [table], |row| row.try_into())?);
            self.db.execute(&format!("DELETE FROM {table}"), [])?;
        }
        indexes.iter().try_for_each(|(name, _)| self.db.execute_batch(&format!("DROP INDEX {name}")))?;
        self.db.execute_batch("PRAGMA cache_size = -32000")?;
        fill()?;
        // The sorter's runs are as large as the cache, and it is fastest when they fit in the processor's own.
        self.db.execute_batch("PRAGMA cache_size = -4000")?;
        indexes.iter().try_for_each(|(_, sql)| self.db.execute_batch(sql))?;
        Ok(())
    }

    pub(super) fn file_id(&self, path: &str) -> Result<i64> {
        let known = self.rows("SELECT file_id FROM files WHERE path = ?", [path], |row| row.get(0))?;
        match known.first() {
            Some(&id) => Ok(id),
            None => Ok(self.db.prepare_cached("INSERT INTO files (path) VALUES (?)")?.insert([path])?),
        }
    }

    /// Removes a file's rows, but for the calls, hints and uses of the `kept` functions, which move by some lines.
    pub fn remove_file_rows(&self, path: &str, kept: &HashMap<SymbolId, i32>) -> Result<()> {
        const OWNED: &[(&str, &str, &str, &str)] = &[
            ("call_rows", "caller_id", "call_line", "1"),
            ("hint_rows", "symbol_id", "line", "1"),
            ("relation_rows", "from_id", "line", "type LIKE 'uses%'"),
        ];
        let (file, ids) = (self.file_id(path)?, Json(kept.keys().collect::<Vec<_>>()));
        for table in ROW_TABLES {
            let Some((_, owner, line, only)) = OWNED.iter().find(|owned| owned.0 == *table) else {
                self.db.prepare_cached(&format!("DELETE FROM {table} WHERE file_id = ?"))?.execute([file])?;
                continue;
            };
            let delete = format!(
                "DELETE FROM {table} WHERE file_id = ? AND NOT ({only} AND {owner} IN (SELECT value FROM json_each(?)))"
            );
            self.db.prepare_cached(&delete)?.execute(params![file, ids])?;
            let shift = format!("UPDATE {table} SET {line} = {line} + ? WHERE {owner} = ? AND file_id = ?");
            let mut shift = self.db.prepare_cached(&shift)?;
            for (id, lines) in kept.iter().filter(|moved| *moved.1 != 0) {
                shift.execute(params![lines, id, file])?;
            }
        }
        Ok(())
    }

    /// Removes the rows of the paths that the last scan passed over.
    pub fn remove_passed_over(&self) -> Result<()> {
        Ok(self.db.execute_batch("DELETE FROM file_rows WHERE language IS NULL")?)
    }

    pub fn insert_file(&self, tree: &Tree, path: &str, report: &FileReport) -> Result<()> {
        let file = self.file_id(path)?;
        let (status, reason) = report.status();
        let language = Some(report.language).filter(|language| !language.is_empty());
        let row =
            params![file, language, report.lines, report.symbols.len() as u32, status, reason, Json(&report.assumed)];
        self.db.prepare_cached("INSERT OR REPLACE INTO file_rows VALUES (?, ?, ?, ?, ?, ?, ?)")?.execute(row)?;

        let mut insert =
            self.db.prepare_cached("INSERT INTO symbol_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
        let unless_empty = |list| Some(list).filter(|list: &&Vec<String>| !list.is_empty()).map(Json);
        for it in &report.symbols {
            let (signature, extra) =
                (it.signature.as_ref().map(Json), Some(&it.extra).filter(|extra| !extra.is_empty()).map(Json));
            let (decorators, exports) = (unless_empty(&it.decorators), unless_empty(&it.exports));
            insert.execute(params![
                it.id,
                file,
                it.kind,
                it.name,
                it.qualified_name,
                it.line_start,
                it.line_end,
                it.parent,
                signature,
                it.visibility,
                it.is_async,
                decorators,
                exports,
                extra
            ])?;
        }
        let mut insert = self.db.prepare_cached("INSERT INTO import_rows VALUES (?, ?, ?, ?, ?, ?)")?;
        for it in &report.imports {
            let resolved = it.resolved.map(|resolved| self.file_id(tree.path(resolved))).transpose()?;
            insert.execute(params![file, it.line, it.source, resolved, unless_empty(&it.symbols), it.is_missing])?;
        }
        let mut insert = self.db.prepare_cached("INSERT INTO relation_rows VALUES (?, ?, ?, ?, ?)")?;
        for it in &report.relations {
            insert.execute(params![file, it.kind.as_str(), it.from, it.to, it.line])?;
        }
        report.calls.iter().try_for_each(|(caller, calls)| self.insert_calls(file, *caller, calls))
    }

    fn insert_calls(&self, file: i64, caller: SymbolId, calls: &Calls) -> Result<()> {
        let mut insert = self.db.prepare_cached("INSERT INTO call_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
        for it in &calls.calls {
            let (callee, via) = (it.target.function().map(|callee| callee.id), it.via_macro.map(|name| name.as_str()));
            let (name, kind) = (it.name.as_str(), it.connection_type.as_str());
            let is_unresolved = it.target == Target::Unresolved;
            insert.execute((
                file,
                caller,
                callee,
                name,
                it.line,
                it.site,
                kind,
                via,
                is_unresolved,
                it.is_from_compiler,
            ))?;
        }
        for (at, it) in calls.hints.iter().enumerate() {
            let ordinal = calls.hints[..at].iter().filter(|earlier| earlier.expression == it.expression).count();
            let id = SymbolId::of([&caller.to_string(), &it.expression, &ordinal.to_string()].map(String::as_str));
            let row = params![id, file, caller, it.kind, it.line, it.expression, it.note, it.resolved];
            self.db.prepare_cached("INSERT INTO hint_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?.execute(row)?;
        }
        Ok(())
    }

    /// Fills in the `metadata` that describes the index.
    pub fn describe_index(&self, scope: &str) -> Result<()> {
        self.set_metadata("scope", scope)?;
        Ok(self.db.execute_batch(
            "INSERT OR REPLACE INTO metadata VALUES
                ('generated_at', strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),
                ('languages', (SELECT json_group_array(language) FROM (SELECT DISTINCT language FROM file_rows WHERE language NOT NULL ORDER BY 1))),
                ('files_indexed', (SELECT count(*) FROM file_rows WHERE status != 'skipped')),
                ('total_symbols', (SELECT coalesce(sum(symbols_count), 0) FROM file_rows)),
                ('complete', 'true')",
        )?)
    }
}
