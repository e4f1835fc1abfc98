//! What lets built closures be kept up to date: the requests behind them, and each function as it was analysed.

use foldhash::HashMap;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::{Json, Store};
use crate::base::error::Result;
use crate::base::model::{BuiltCall, Fact, Outcome, Place};
use crate::base::model::{FactKind, SymbolId};

/// A focal function and the bounds of its closure. It is stored as JSON, so a new field needs a default.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Request {
    pub id: SymbolId,
    pub qualified_name: String,
    pub file: String,
    pub is_named: bool,
    pub depth: Option<u32>,
    pub stop_at: Vec<String>,
}

/// What the analysis of a function's file assumed, and the limits that it met.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Notes {
    pub assumed: Vec<String>,
    pub problems: Vec<String>,
}

/// A built function, without its text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Member {
    pub place: Place,
    pub calls: Vec<BuiltCall>,
    pub cycle: Option<SymbolId>,
    pub own_fingerprint: String,
    pub own_effects: Vec<Fact>,
    pub carried: Vec<Fact>,
    pub notes: Notes,
}

impl Member {
    pub fn followed(&self) -> impl Iterator<Item = SymbolId> {
        self.calls.iter().filter(|call| call.outcome == Outcome::Followed).filter_map(|call| call.callee)
    }
}

impl Store {
    pub fn requests(&self) -> Result<Vec<Request>> {
        self.rows("SELECT request_json FROM focals ORDER BY function_id", [], |row| Ok(row.get::<_, Json<_>>(0)?.0))
    }

    pub fn set_requests(&self, requests: &[Request]) -> Result<()> {
        // Only what differs is written, since the backup follows each write.
        let ids = Json(requests.iter().map(|request| request.id).collect::<Vec<_>>());
        self.db.execute("DELETE FROM focals WHERE function_id NOT IN (SELECT value FROM json_each(?))", [ids])?;
        let mut insert = self.db.prepare_cached(
            "INSERT INTO focals VALUES (?1, ?2, ?3)
             ON CONFLICT DO UPDATE SET is_named = ?2, request_json = ?3 WHERE request_json != ?3",
        )?;
        requests
            .iter()
            .try_for_each(|request| insert.execute(params![request.id, request.is_named, Json(request)]).map(drop))?;
        Ok(())
    }

    /// Every built function, without its text.
    pub fn members(&self) -> Result<HashMap<SymbolId, Member>> {
        self.read_members(true)
    }

    /// The same without their effects either, which is quicker.
    pub fn members_without_facts(&self) -> Result<HashMap<SymbolId, Member>> {
        self.read_members(false)
    }

    fn read_members(&self, with_facts: bool) -> Result<HashMap<SymbolId, Member>> {
        let sql = "SELECT function_id, name, qualified_name, file, start_line, end_line, cycle_id, own_fingerprint, own_fact_count, notes_json
                   FROM built_functions JOIN built_origins USING (function_id)";
        let rows = self.rows(sql, [], |row| {
            Ok((
                super::built::place(row)?,
                row.get(6)?,
                row.get(7)?,
                row.get::<_, u32>(8)?,
                row.get::<_, Json<Notes>>(9)?.0,
            ))
        })?;
        let member = |(place, cycle, own_fingerprint, own_fact_count, notes): (Place, _, _, u32, _)| {
            let (id, mut facts) =
                (place.function_id, if with_facts { self.facts(place.function_id)? } else { Vec::new() });
            let carried = facts.split_off(facts.len().min(own_fact_count as usize));
            facts.retain(|fact| fact.kind == FactKind::Effect);
            Ok((
                id,
                Member {
                    calls: self.built_calls(id)?,
                    place,
                    cycle,
                    own_fingerprint,
                    own_effects: facts,
                    carried,
                    notes,
                },
            ))
        };
        rows.into_iter().map(member).collect()
    }

    pub fn insert_origin(&self, member: &Member, own_fact_count: usize) -> Result<()> {
        let row = params![member.place.function_id, member.own_fingerprint, own_fact_count as u32, Json(&member.notes)];
        self.db.prepare_cached("INSERT INTO built_origins VALUES (?, ?, ?, ?)")?.execute(row)?;
        Ok(())
    }

    pub fn remove_built(&self, function: SymbolId) -> Result<()> {
        let owners = [
            ("built_functions", "function_id"),
            ("built_origins", "function_id"),
            ("facts", "function_id"),
            ("built_calls", "caller_id"),
            ("call_edges", "caller_id"),
        ];
        for (table, column) in owners {
            self.db.prepare_cached(&format!("DELETE FROM {table} WHERE {column} = ?"))?.execute([function])?;
        }
        Ok(())
    }

    /// The edges that were given by hand or by a model, with each callee's file.
    pub fn links(&self) -> Result<Vec<(SymbolId, SymbolId, String)>> {
        self.rows("SELECT DISTINCT caller_id, callee_id, callee_file FROM links ORDER BY 1, 2", [], |row| {
            row.try_into()
        })
    }
}
