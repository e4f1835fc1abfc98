//! The edges that a user or a model gave.

use rusqlite::params;

use super::Store;
use crate::base::model::{Place, SymbolId};
use crate::base::{error::Result, rows::Link};

impl Store {
    /// The function that a hint is in.
    pub fn hint_owner(&self, hint: i64) -> Result<Option<SymbolId>> {
        Ok(self.rows("SELECT symbol_id FROM hint_rows WHERE id = ?", [hint], |row| row.get(0))?.pop())
    }

    pub fn add_link(&self, link: &Link) -> Result<()> {
        let Link { caller, callee, hint_id, origin } = link;
        let row = params![caller.function_id, callee.function_id, callee.file, hint_id.unwrap_or(0), origin.as_str()];
        self.db.execute("INSERT OR REPLACE INTO links VALUES (?, ?, ?, ?, ?)", row)?;
        // The link is now its author's, whatever a model answers.
        hint_id.map_or(Ok(()), |hint| self.forget_choice(hint, callee.function_id))
    }

    /// Removes a caller's links, or only those to `callee` or for `hint`, and says how many there were.
    pub fn remove_links(&self, caller: &Place, callee: Option<&Place>, hint: Option<i64>) -> Result<usize> {
        let meant =
            "FROM links WHERE caller_id = ? AND callee_id = coalesce(?, callee_id) AND hint_id = coalesce(?, hint_id)";
        let remember = format!(
            "INSERT INTO hint_choices SELECT hint_id, callee_id, caller_id, '', '', 1 {meant} AND hint_id != 0
             ON CONFLICT DO UPDATE SET is_unlinked = 1"
        );
        let ids = (caller.function_id, callee.map(|callee| callee.function_id), hint);
        self.db.execute(&remember, ids)?;
        Ok(self.db.execute(&format!("DELETE {meant}"), ids)?)
    }
}
