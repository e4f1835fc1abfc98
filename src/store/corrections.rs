//! What a compiler's index said, and the rows of the index that it is compared with.

use rusqlite::params;
use ustr::Ustr;

use super::{Json, Store, Word};
use crate::base::error::Result;
use crate::base::model::{ConnectionType, SymbolId};
use crate::lang::corrections::{Correction, Corrections};

/// A function or a class, and its lines.
pub(crate) struct Span {
    pub id: SymbolId,
    pub name: String,
    pub lines: std::ops::RangeInclusive<u32>,
    pub is_function: bool,
    /// Whether it is a template, or is in one.
    pub is_generic: bool,
}

pub(crate) struct InferredCall {
    pub site: u32,
    pub line: u32,
    pub connection_type: ConnectionType,
    pub name: Ustr,
    pub callee: Option<SymbolId>,
    pub is_unresolved: bool,
    pub via_macro: Option<Ustr>,
}

impl Store {
    pub fn spans(&self, path: &str) -> Result<Vec<Span>> {
        let sql = "SELECT id, name, line_start, line_end, type IN ('function', 'method', 'lambda'), EXISTS (
                WITH RECURSIVE above (id) AS (SELECT s.id UNION SELECT parent_id FROM above JOIN symbol_rows USING (id))
                SELECT 1 FROM above CROSS JOIN symbol_rows r USING (id) WHERE json_extract(r.extra_json, '$.template')
            ) FROM files CROSS JOIN symbol_rows s USING (file_id)
            WHERE path = ? AND +type IN ('function', 'method', 'lambda', 'class', 'struct', 'union') ORDER BY s.rowid";
        self.rows(sql, [path], |row| {
            let (id, name, first, last, is_function, is_generic) = row.try_into()?;
            Ok(Span { id, name, lines: first..=last, is_function, is_generic })
        })
    }

    /// In the order that its front end gave them.
    pub fn inferred_calls(&self, caller: SymbolId) -> Result<Vec<InferredCall>> {
        self.rows("SELECT * FROM call_rows WHERE caller_id = ? ORDER BY rowid", [caller], |row| {
            Ok(InferredCall {
                site: row.get("site")?,
                line: row.get("call_line")?,
                connection_type: row.get::<_, Word<_>>("connection_type")?.0,
                name: row.get_ref("callee_name")?.as_str()?.into(),
                callee: row.get("callee_id")?,
                is_unresolved: row.get("is_unresolved")?,
                via_macro: row.get_ref("via_macro")?.as_str_or_null()?.map(Ustr::from),
            })
        })
    }

    /// It holds while the file is as its stamp says that it is now.
    pub fn set_correction(&self, path: &str, symbol: SymbolId, correction: &Correction) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO corrections SELECT ?, file_id, hash, ? FROM file_stamps WHERE file_id = ?";
        self.db.prepare_cached(sql)?.execute(params![symbol, Json(correction), self.file_id(path)?])?;
        Ok(())
    }

    /// Those of the files for whose path and hash `is_current` holds.
    pub fn corrections(&self, is_current: impl Fn(&str, i64) -> bool) -> Result<Corrections> {
        let sql = "SELECT path, hash, symbol_id, correction_json FROM corrections CROSS JOIN files USING (file_id)";
        let rows = self.rows(sql, [], |row| {
            let is_current = is_current(row.get_ref(0)?.as_str()?, row.get(1)?);
            is_current.then(|| Ok((row.get(2)?, row.get(3)?))).transpose()
        })?;
        Ok(rows.into_iter().flatten().collect())
    }

    pub fn corrected_files(&self) -> Result<Vec<String>> {
        self.rows("SELECT path FROM files WHERE file_id IN (SELECT file_id FROM corrections)", [], |row| row.get(0))
    }

    pub fn forget_corrections(&self) -> Result<()> {
        Ok(self.db.execute_batch("DELETE FROM corrections")?)
    }
}
