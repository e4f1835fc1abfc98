//! Reads the whole-project tables.

use rusqlite::{Row, params};

use super::{Json, Store, Word};
use crate::base::error::Result;
use crate::base::model::{Place, SymbolId};
use crate::base::rows::CallSite;
use crate::base::rows::OpenHint;
use crate::base::rows::Symbol;

pub(super) const SYMBOL: &str = "SELECT id, type, name, qualified_name, file, line_start, line_end FROM symbols";

pub(super) fn symbol(row: &Row) -> rusqlite::Result<Symbol> {
    let (id, kind, name, qualified_name, file, start_line, end_line) = row.try_into()?;
    Ok(Symbol { id, kind, name, qualified_name, file, start_line, end_line })
}

impl Store {
    pub fn symbol(&self, id: SymbolId) -> Result<Option<Symbol>> {
        Ok(self.rows(&format!("{SYMBOL} WHERE id = ?"), [id], symbol)?.pop())
    }

    pub fn symbols_named(&self, name: &str) -> Result<Vec<Symbol>> {
        self.rows(&format!("{SYMBOL} WHERE name = ?"), [name], symbol)
    }

    pub fn symbols_in(&self, file: &str) -> Result<Vec<Symbol>> {
        self.rows(&format!("{SYMBOL} WHERE file = ? ORDER BY line_start, line_end DESC, id"), [file], symbol)
    }

    /// Those of a file whose name or qualified name matches `pattern`, and whose kind is among `kinds` if there are any.
    pub fn symbols_matching(&self, file: &str, pattern: &str, kinds: &[String]) -> Result<Vec<Symbol>> {
        let sql = format!(
            "{SYMBOL} WHERE file = ?1 AND (+name GLOB ?2 OR +qualified_name GLOB ?2)
             AND (?3 = '[]' OR +type IN (SELECT value FROM json_each(?3))) ORDER BY line_start, line_end DESC, id"
        );
        self.rows(&sql, params![file, pattern, Json(kinds)], symbol)
    }

    pub fn manifest_files(&self) -> Result<Vec<String>> {
        self.rows("SELECT file FROM file_manifest ORDER BY file", [], |row| row.get(0))
    }

    /// Each prototype in a file, as its line and what it declares.
    pub fn prototypes_in(&self, file: &str) -> Result<Vec<(u32, SymbolId)>> {
        self.rows("SELECT line, symbol_id FROM prototypes WHERE file = ?", [file], |row| row.try_into())
    }

    pub fn calls_from(&self, caller: SymbolId) -> Result<Vec<CallSite>> {
        self.calls_where("caller_id", caller)
    }

    pub fn calls_to(&self, callee: SymbolId) -> Result<Vec<CallSite>> {
        self.calls_where("callee_id", callee)
    }

    fn calls_where(&self, column: &str, id: SymbolId) -> Result<Vec<CallSite>> {
        let sql = format!(
            "SELECT caller_id, callee_id, callee_name, call_line, connection_type, via_macro, origin, is_unresolved
             FROM calls WHERE {column} = ? ORDER BY call_file, call_line, caller_id, site, callee_name, callee_id"
        );
        let rows = self.rows(&sql, [id], |row| <(_, Option<_>, _, _, Word<_>, _, _, _)>::try_from(row))?;
        let place = |id| Ok::<_, crate::base::error::Error>(self.symbol(id)?.map(Place::of));
        let mut calls = Vec::new();
        for (caller, callee, callee_name, line, Word(connection_type), via_macro, origin, is_unresolved) in rows {
            let (Some(caller), callee) = (place(caller)?, callee.map(place).transpose()?.flatten()) else { continue };
            calls.push(CallSite {
                depth: 1,
                caller,
                callee,
                callee_name,
                call_line: line,
                connection_type,
                via_macro,
                origin,
                is_unresolved,
            });
        }
        Ok(calls)
    }

    /// Those of a file, or of one function in it.
    pub fn open_hints(&self, file: &str, function: Option<SymbolId>) -> Result<Vec<OpenHint>> {
        let sql = "SELECT id, type, file, line, expression, note FROM connection_hints
                   WHERE file = ? AND symbol_id = coalesce(?, symbol_id) AND NOT resolved ORDER BY line, id";
        self.rows(sql, params![file, function], |row| {
            let (id, kind, file, line, expression, note) = row.try_into()?;
            Ok(OpenHint { id, kind, file, line, expression, note })
        })
    }

    /// What calls, names, inherits or holds a symbol, and an enum's constants, whose values follow from it.
    pub fn dependents(&self, id: SymbolId) -> Result<Vec<SymbolId>> {
        let sql = "SELECT caller_id FROM calls WHERE callee_id = ?1 AND connection_type != 'inactive'
                   UNION SELECT from_id FROM relation_rows WHERE to_id = ?1 AND type NOT IN ('declares', 'overrides')
                   UNION SELECT parent_id FROM symbol_rows WHERE id = ?1 AND +type = 'field' AND +parent_id NOT NULL
                   UNION SELECT child.id FROM symbol_rows it CROSS JOIN symbol_rows child ON child.parent_id = it.id
                       WHERE it.id = ?1 AND +it.type = 'enum'
                   ORDER BY 1";
        self.rows(sql, [id], |row| row.get(0))
    }

    /// The names that are called, and that the project does not define.
    pub fn missing_callees(&self) -> Result<Vec<String>> {
        self.rows("SELECT DISTINCT callee_name FROM call_rows WHERE callee_id IS NULL ORDER BY 1", [], |row| row.get(0))
    }

    /// The callers of a name that the project does not define.
    pub fn callers_of_missing(&self, name: &str) -> Result<Vec<SymbolId>> {
        let sql = "SELECT DISTINCT caller_id FROM call_rows WHERE callee_name = ? AND +callee_id IS NULL ORDER BY 1";
        self.rows(sql, [name], |row| row.get(0))
    }

    /// `files`, and all that import them, directly or not.
    pub fn with_importers(&self, files: &[&str]) -> Result<Vec<String>> {
        let sql = "WITH RECURSIVE reached (file_id) AS (
                       SELECT file_id FROM files WHERE path IN (SELECT value FROM json_each(?))
                       UNION SELECT i.file_id FROM reached r JOIN import_rows i ON i.resolved_file_id = r.file_id
                   )
                   SELECT path FROM reached JOIN files USING (file_id) ORDER BY path";
        self.rows(sql, [Json(files)], |row| row.get(0))
    }
}
