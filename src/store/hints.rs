//! What a model is shown of hints, its answers, and the links that were made of them.

use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use super::queries::{SYMBOL, symbol};
use super::records::Provenance;
use super::{Json, Store};
use crate::base::error::Result;
use crate::base::model::{Origin, SymbolId};
use crate::base::rows::OpenHint;
use crate::base::rows::Symbol;

/// A function that is passed or stored as a value.
pub(crate) struct Reference {
    pub function: SymbolId,
    pub line: u32,
    pub is_constructor: bool,
}

/// What a model said of one question.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Answer {
    /// The identities of the candidates that it chose.
    pub chosen: Vec<String>,
    /// How many candidates fitted its context.
    pub shown: usize,
    pub reason: String,
}

/// A row of `hint_choices`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Choice {
    pub hint: i64,
    pub caller: SymbolId,
    pub callee: SymbolId,
    pub key: String,
    pub identity: String,
    pub is_unlinked: bool,
}

const CHOICE: &str = "SELECT hint_id, caller_id, callee_id, key, identity, is_unlinked FROM hint_choices c";

fn choice(row: &Row) -> rusqlite::Result<Choice> {
    let (hint, caller, callee, key, identity, is_unlinked) = row.try_into()?;
    Ok(Choice { hint, caller, callee, key, identity, is_unlinked })
}

impl Store {
    /// A file's hints that the source leaves open, each with its owner, and whether it is a model's to settle:
    /// it is open, or an answer made one of its links.
    pub fn doubtful_hints(&self, file: &str) -> Result<Vec<(OpenHint, SymbolId, bool)>> {
        let sql = "SELECT h.id, h.type, h.file, h.line, h.expression, h.note, h.symbol_id,
                       NOT h.resolved OR EXISTS (SELECT 1 FROM hint_choices WHERE hint_id = h.id AND NOT is_unlinked)
                   FROM connection_hints h
                   WHERE file = ? AND EXISTS (SELECT 1 FROM hint_rows WHERE id = h.id AND NOT resolved)
                   ORDER BY line, id";
        self.rows(sql, [file], |row| {
            let (id, kind, file, line, expression, note, owner, is_for_model) = row.try_into()?;
            Ok((OpenHint { id, kind, file, line, expression, note }, owner, is_for_model))
        })
    }

    /// By name.
    pub fn compiled_functions(&self) -> Result<Vec<Symbol>> {
        let sql = format!(
            "{SYMBOL} WHERE type IN ('function', 'method') AND name != '' AND extra_json ->> 'inactive' IS NULL
             GROUP BY id ORDER BY name, id"
        );
        self.rows(&sql, [], symbol)
    }

    pub fn references_in(&self, file: &str) -> Result<Vec<Reference>> {
        let sql = "SELECT c.callee_id, c.call_line, s.extra_json ->> 'constructor' NOT NULL
                   FROM files f CROSS JOIN call_rows c USING (file_id) CROSS JOIN symbol_rows s ON s.id = c.callee_id
                   WHERE f.path = ? AND c.connection_type = 'reference'";
        self.rows(sql, [file], |row| {
            Ok(Reference { function: row.get(0)?, line: row.get(1)?, is_constructor: row.get(2)? })
        })
    }

    /// Of a built function. A fake summary does not count.
    pub fn summary_or_comment(&self, function: SymbolId) -> Result<Option<String>> {
        let sql = "SELECT iif(summary != '' AND provider != 'fake', summary, comment)
                   FROM functions JOIN function_sources USING (function_id) WHERE function_id = ?";
        Ok(self.rows(sql, [function], |row| row.get(0))?.pop())
    }

    /// The newest answer after the id `after`. A real one comes before any fake one.
    pub fn answer(&self, key: &str, accepts_fake: bool, after: i64) -> Result<Option<Answer>> {
        let sql = "SELECT content_json FROM hint_answers WHERE key = ? AND is_fake <= ? AND answer_id > ?
                   ORDER BY is_fake, answer_id DESC LIMIT 1";
        Ok(self.rows(sql, params![key, accepts_fake, after], |row| row.get(0))?.pop().map(|Json(answer)| answer))
    }

    pub fn insert_answer(&self, key: &str, answer: &Answer, is_fake: bool, by: &Provenance) -> Result<()> {
        let sql = "INSERT INTO hint_answers (key, is_fake, provider, model, prompts_hash, content_json)
                   VALUES (?, ?, ?, ?, ?, ?)";
        self.db.execute(sql, params![key, is_fake, by.provider, by.model, by.prompts_hash, Json(answer)])?;
        Ok(())
    }

    /// 0 if there is none.
    pub fn newest_answer_id(&self) -> Result<i64> {
        Ok(self.db.query_row("SELECT coalesce(max(answer_id), 0) FROM hint_answers", [], |row| row.get(0))?)
    }

    pub fn choices(&self) -> Result<Vec<Choice>> {
        self.rows(&format!("{CHOICE} ORDER BY hint_id, callee_id"), [], choice)
    }

    pub fn choices_of(&self, hint: i64) -> Result<Vec<Choice>> {
        self.rows(&format!("{CHOICE} WHERE hint_id = ?"), [hint], choice)
    }

    /// The linked choices whose hint is gone, or is now settled by the source.
    pub fn choices_of_lapsed_hints(&self) -> Result<Vec<Choice>> {
        let lapsed = "NOT EXISTS (SELECT 1 FROM hint_rows WHERE id = c.hint_id AND NOT resolved)";
        self.rows(&format!("{CHOICE} WHERE NOT is_unlinked AND {lapsed}"), [], choice)
    }

    /// By the hint's id while there is such a hint, and else by the key of its question.
    pub fn was_unlinked(&self, it: &Choice) -> Result<bool> {
        let sql = "SELECT 1 FROM hint_choices WHERE is_unlinked AND hint_id = ?1 AND (callee_id = ?2 OR identity = ?4)
                   UNION ALL
                   SELECT 1 FROM hint_choices c WHERE is_unlinked AND key = ?3 AND identity = ?4
                       AND NOT EXISTS (SELECT 1 FROM hint_rows WHERE id = c.hint_id)";
        Ok(self.db.prepare_cached(sql)?.exists(params![it.hint, it.callee, it.key, it.identity])?)
    }

    pub fn has_link(&self, it: &Choice) -> Result<bool> {
        let sql = "SELECT 1 FROM links WHERE caller_id = ? AND callee_id = ? AND hint_id = ?";
        Ok(self.db.prepare_cached(sql)?.exists(params![it.caller, it.callee, it.hint])?)
    }

    pub fn set_choice(&self, it: &Choice) -> Result<()> {
        let row = params![it.hint, it.callee, it.caller, it.key, it.identity, it.is_unlinked];
        self.db.prepare_cached("INSERT OR REPLACE INTO hint_choices VALUES (?, ?, ?, ?, ?, ?)")?.execute(row)?;
        Ok(())
    }

    pub fn add_chosen_link(&self, it: &Choice, callee_file: &str) -> Result<()> {
        let row = params![it.caller, it.callee, callee_file, it.hint, Origin::Model.as_str()];
        self.db.prepare_cached("INSERT INTO links VALUES (?, ?, ?, ?, ?)")?.execute(row)?;
        self.set_choice(it)
    }

    pub fn remove_chosen_link(&self, it: &Choice) -> Result<()> {
        let sql = "DELETE FROM links WHERE caller_id = ? AND callee_id = ? AND hint_id = ?";
        self.db.prepare_cached(sql)?.execute(params![it.caller, it.callee, it.hint])?;
        self.forget_choice(it.hint, it.callee)
    }

    pub(super) fn forget_choice(&self, hint: i64, callee: SymbolId) -> Result<()> {
        let sql = "DELETE FROM hint_choices WHERE hint_id = ? AND callee_id = ?";
        self.db.prepare_cached(sql)?.execute(params![hint, callee])?;
        Ok(())
    }
}
