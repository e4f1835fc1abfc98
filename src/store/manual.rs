//! The conditions that were added by hand or imported.

use rusqlite::params;

use super::{Store, Word};
use crate::base::error::Result;
use crate::base::model::{FactKind, Origin, SymbolId};
use crate::base::rows::Annotation;

/// A function that has such conditions, as it was last seen.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Anchor {
    pub function_id: SymbolId,
    pub qualified_name: String,
    pub file: String,
    /// A hash of its source without its name.
    pub shape: String,
    pub is_orphaned: bool,
}

impl Store {
    /// Gives the condition's id, and whether it is new. One that the function has already is not added again.
    pub fn add_condition(
        &self,
        on: &Anchor,
        kind: FactKind,
        text: &str,
        expr: Option<&str>,
        origin: Origin,
    ) -> Result<(i64, bool)> {
        let (function, kind) = (on.function_id, kind.as_str());
        let sql = "SELECT condition_id FROM manual_conditions
                   WHERE function_id = ? AND kind = ? AND text = ? AND expr IS ?";
        if let Some(id) = self.rows(sql, params![function, kind, text, expr], |row| row.get(0))?.pop() {
            return Ok((id, false));
        }
        // A like condition may have followed an earlier function of this id to its new name.
        let mut insert = self.db.prepare_cached(
            "INSERT INTO manual_conditions
                 (kind, text, expr, origin, function_id, qualified_name, file, shape, first_function_id)
             SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, iif(count(*) = 0, ?5, random())
             FROM manual_conditions WHERE first_function_id = ?5 AND kind = ?1 AND text = ?2 AND expr IS ?3",
        )?;
        let row = params![kind, text, expr, origin.as_str(), function, on.qualified_name, on.file, on.shape];
        Ok((insert.insert(row)?, true))
    }

    pub fn remove_condition(&self, id: i64) -> Result<()> {
        self.db.prepare_cached("DELETE FROM manual_conditions WHERE condition_id = ?")?.execute([id])?;
        Ok(())
    }

    /// Oldest first.
    pub fn annotations(&self) -> Result<Vec<Annotation>> {
        self.rows("SELECT * FROM manual_conditions ORDER BY condition_id", [], |row| {
            Ok(Annotation {
                id: row.get("condition_id")?,
                function_id: row.get("function_id")?,
                qualified_name: row.get("qualified_name")?,
                file: row.get("file")?,
                kind: row.get::<_, Word<_>>("kind")?.0,
                text: row.get("text")?,
                expr: row.get("expr")?,
                origin: row.get::<_, Word<_>>("origin")?.0,
                is_orphaned: row.get("is_orphaned")?,
            })
        })
    }

    pub fn anchors(&self) -> Result<Vec<Anchor>> {
        self.rows("SELECT * FROM manual_conditions GROUP BY function_id ORDER BY function_id", [], |row| {
            Ok(Anchor {
                function_id: row.get("function_id")?,
                qualified_name: row.get("qualified_name")?,
                file: row.get("file")?,
                shape: row.get("shape")?,
                is_orphaned: row.get("is_orphaned")?,
            })
        })
    }

    /// Puts the conditions of one function on `to`, which may be the same function as it is now.
    pub fn move_conditions(&self, from: SymbolId, to: &Anchor) -> Result<()> {
        let mut update = self.db.prepare_cached(
            "UPDATE manual_conditions SET function_id = ?, qualified_name = ?, file = ?, shape = ?, is_orphaned = ?
             WHERE function_id = ?",
        )?;
        update.execute(params![to.function_id, to.qualified_name, to.file, to.shape, to.is_orphaned, from])?;
        Ok(())
    }

    pub fn built_source(&self, function: SymbolId) -> Result<String> {
        let mut select = self.db.prepare_cached("SELECT source FROM built_functions WHERE function_id = ?")?;
        Ok(select.query_row([function], |row| row.get(0))?)
    }
}
