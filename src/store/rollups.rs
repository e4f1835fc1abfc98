//! Roll-ups: which record each has. The records themselves are among those of functions.

use std::collections::HashMap;

use rusqlite::{Row, params};

use super::records::{STAMP, stamp};
use super::{Store, Word};
use crate::base::record::{Rollup, RollupKind, Stamp, State};
use crate::base::{error::Result, model::SymbolId};

const KEEPS_ROLLUPS: &str = "keeps_rollups";

/// A symbol, or a prototype of one.
#[derive(Debug)]
pub(crate) struct Declaration {
    pub id: SymbolId,
    /// A word of `symbols.type`.
    pub kind: String,
    pub name: String,
    pub qualified_name: String,
    pub parent_id: Option<SymbolId>,
    pub file: String,
    pub line_start: u32,
    pub line_end: u32,
    pub is_prototype: bool,
}

/// Which roll-up, or which part of one, and where it is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct RollupHead {
    pub id: SymbolId,
    /// For a part, the roll-up that it is a part of. The fields below are that one's.
    pub part_of: Option<SymbolId>,
    pub kind: RollupKind,
    pub name: String,
    pub parent_id: Option<SymbolId>,
    pub file: Option<String>,
    pub line: Option<u32>,
}

/// Where a roll-up, or a part of one, stands.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct RollupStanding {
    pub head: RollupHead,
    /// Its current record, or else its last.
    pub record_id: Option<i64>,
    pub state: State,
    /// Why it is not done.
    pub reason: Option<String>,
}

impl Store {
    /// Whether a run has asked for roll-ups, after which the view follows the source.
    pub fn keeps_rollups(&self) -> Result<bool> {
        Ok(self.metadata(KEEPS_ROLLUPS)?.is_some())
    }

    pub fn keep_rollups(&self) -> Result<()> {
        self.set_metadata(KEEPS_ROLLUPS, "true")
    }

    /// Every symbol, and each prototype outside the file of its definition, by file and line.
    pub fn declarations(&self) -> Result<Vec<Declaration>> {
        let sql = "SELECT id, type, name, qualified_name, parent_id, file, line_start, line_end, 0 FROM symbols
                   UNION ALL
                   SELECT s.id, s.type, s.name, s.qualified_name, s.parent_id, p.file, min(p.line), min(p.line), 1
                   FROM prototypes p JOIN symbols s ON s.id = p.symbol_id AND s.file != p.file
                   GROUP BY p.file, s.qualified_name
                   ORDER BY 6, 7, 1";
        self.rows(sql, [], |row| {
            let (id, kind, name, qualified_name, parent_id, file, line_start, line_end, is_prototype) =
                row.try_into()?;
            Ok(Declaration { id, kind, name, qualified_name, parent_id, file, line_start, line_end, is_prototype })
        })
    }

    /// For each type with no name, the qualified name of the first alias that is defined with it.
    pub fn aliases_of_unnamed(&self) -> Result<HashMap<SymbolId, String>> {
        let sql = "SELECT it.id, alias.qualified_name FROM symbol_rows it
                   CROSS JOIN relation_rows r ON r.to_id = it.id CROSS JOIN symbol_rows alias ON alias.id = r.from_id
                   WHERE it.name = '' AND +alias.type = 'typedef' AND +alias.file_id = it.file_id
                       AND it.line_end BETWEEN alias.line_start AND alias.line_end
                   ORDER BY alias.rowid DESC";
        Ok(self.rows(sql, [], |row| row.try_into())?.into_iter().collect())
    }

    pub fn analysed_files(&self) -> Result<Vec<String>> {
        self.rows("SELECT file FROM file_manifest WHERE status != 'skipped' ORDER BY file", [], |row| row.get(0))
    }

    /// The record that each roll-up and part has now, or had last.
    pub fn last_rollup_records(&self) -> Result<HashMap<SymbolId, Stamp>> {
        let sql = format!("SELECT {STAMP}, s.id FROM rollup_standings s JOIN records USING (record_id)");
        Ok(self.rows(&sql, [], |row| Ok((row.get(4)?, stamp(row)?)))?.into_iter().collect())
    }

    pub fn rollup_standings(&self) -> Result<HashMap<SymbolId, RollupStanding>> {
        let standing = |row: &Row| {
            let (id, part_of, Word(kind), name, parent_id, file, line, record_id, Word(state), reason) =
                row.try_into()?;
            let head = RollupHead { id, part_of, kind, name, parent_id, file, line };
            Ok((id, RollupStanding { head, record_id, state, reason }))
        };
        let sql =
            "SELECT id, part_of, kind, name, parent_id, file, line, record_id, state, reason FROM rollup_standings";
        Ok(self.rows(sql, [], standing)?.into_iter().collect())
    }

    pub fn set_rollup_standing(&self, standing: &RollupStanding) -> Result<()> {
        let RollupStanding { head, record_id, state, reason } = standing;
        let RollupHead { id, part_of, kind, name, parent_id, file, line } = head;
        let (kind, state) = (kind.as_str(), state.as_str());
        self.db
            .prepare_cached("INSERT OR REPLACE INTO rollup_standings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?
            .execute(params![id, part_of, kind, name, parent_id, file, line, record_id, state, reason])?;
        Ok(())
    }

    pub fn replace_rollup_standings(&self, standings: &[RollupStanding]) -> Result<()> {
        self.db.execute("DELETE FROM rollup_standings", [])?;
        standings.iter().try_for_each(|standing| self.set_rollup_standing(standing))
    }

    /// The `rollups` view, by name.
    pub fn rollups(&self) -> Result<Vec<Rollup>> {
        let sql = "SELECT id, kind, name, parent_id, file, line, summary, state, provider, model
                   FROM rollups ORDER BY name, kind, file, line";
        self.rows(sql, [], |row| {
            let (id, Word(kind), name, parent_id, file, line, summary, Word(state), provider, model) =
                row.try_into()?;
            Ok(Rollup { id, kind, name, parent_id, file, line, summary, state, provider, model })
        })
    }
}
