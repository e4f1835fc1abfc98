//! The text that an edited function's last record was written from.

use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::{Json, Store};
use crate::base::error::Result;
use crate::base::model::{Definition, SymbolId};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct EarlierSlice {
    pub context: Vec<Definition>,
    pub comment: String,
    pub source: String,
}

impl Store {
    /// The record that is current for the function as it is stored, unless it was written from another kind of text.
    pub fn record_of_slice(&self, function: SymbolId) -> Result<Option<i64>> {
        let sql = "SELECT record_id FROM functions f JOIN records USING (record_id)
                   WHERE f.function_id = ? AND key IS NOT v1_key";
        Ok(self.rows(sql, [function], |row| row.get(0))?.pop())
    }

    pub fn set_earlier_slice(&self, function: SymbolId, record_id: i64, slice: &EarlierSlice) -> Result<()> {
        let mut insert = self.db.prepare_cached("INSERT OR REPLACE INTO earlier_slices VALUES (?, ?, ?)")?;
        insert.execute(params![function, record_id, Json(slice)])?;
        Ok(())
    }

    /// A record, and the text that the function had when that was last current.
    pub fn earlier_slice(&self, function: SymbolId) -> Result<Option<(i64, EarlierSlice)>> {
        let sql = "SELECT record_id, slice_json FROM earlier_slices WHERE function_id = ?";
        Ok(self.rows(sql, [function], |row| Ok((row.get(0)?, row.get::<_, Json<_>>(1)?.0)))?.pop())
    }

    /// They may hold text that is no longer to be shown.
    pub fn forget_earlier_slices(&self) -> Result<()> {
        Ok(self.db.execute_batch("DELETE FROM earlier_slices")?)
    }

    pub fn forget_earlier_slice(&self, function: SymbolId) -> Result<()> {
        self.db.prepare_cached("DELETE FROM earlier_slices WHERE function_id = ?")?.execute([function])?;
        Ok(())
    }
}
