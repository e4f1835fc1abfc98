//! The closures built so far: their functions, facts and calls.

use rusqlite::{Row, params};

use super::{Json, Store, Word};
use crate::base::error::Result;
use crate::base::graph::CallGraph;
use crate::base::model::{BuiltCall, Definition, Detail, Fact, Incidental, Origin, Outcome, Place, SymbolId};

const PLACE: &str = "function_id, name, qualified_name, file, start_line, end_line";

/// Kind, name, file, line and the id of its text.
type StoredDefinition = (String, String, String, u32, i64);

pub(super) fn place(row: &Row) -> rusqlite::Result<Place> {
    Ok(Place {
        function_id: row.get(0)?,
        name: row.get(1)?,
        qualified_name: row.get(2)?,
        file: row.get(3)?,
        start_line: row.get(4)?,
        end_line: row.get(5)?,
    })
}

impl Store {
    /// Runs a query and maps each of its rows.
    pub(super) fn rows<T>(
        &self,
        sql: &str,
        params: impl rusqlite::Params,
        map: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.db.prepare_cached(sql)?.query_map(params, map)?.collect::<Result<_, _>>()?)
    }

    /// Every built function, by file and line.
    pub fn built_functions(&self) -> Result<Vec<Place>> {
        self.rows(&format!("SELECT {PLACE} FROM built_functions ORDER BY file, start_line, function_id"), [], place)
    }

    pub fn built_function(&self, function: SymbolId) -> Result<Option<Place>> {
        Ok(self.rows(&format!("SELECT {PLACE} FROM built_functions WHERE function_id = ?"), [function], place)?.pop())
    }

    /// The built functions with this unqualified name, by file and line.
    pub fn built_named(&self, name: &str) -> Result<Vec<Place>> {
        let sql = format!("SELECT {PLACE} FROM built_functions WHERE name = ? ORDER BY file, start_line, function_id");
        self.rows(&sql, [name], place)
    }

    pub fn built_callees(&self, caller: SymbolId) -> Result<Vec<SymbolId>> {
        self.rows("SELECT callee_id FROM call_edges WHERE caller_id = ?", [caller], |row| row.get(0))
    }

    /// The first call of `callee` in each of a few other functions, as the caller and the line.
    pub fn first_calls_of(&self, callee: SymbolId, most: u32) -> Result<Vec<(SymbolId, u32)>> {
        let sql = "SELECT caller_id, min(call_line) FROM built_calls
                   WHERE callee_id = ?1 AND caller_id != ?1 AND outcome = 'followed'
                   GROUP BY caller_id ORDER BY caller_id LIMIT ?2";
        self.rows(sql, params![callee, most], |row| row.try_into())
    }

    /// How many calls the closures' bounds cut.
    pub fn cut_call_count(&self) -> Result<u32> {
        let sql = "SELECT count(*) FROM built_calls WHERE outcome IN ('depth', 'stop_at')";
        Ok(self.db.query_row(sql, [], |row| row.get(0))?)
    }

    /// The size of a function's source without white space, which re-indenting leaves as it is.
    pub fn source_size(&self, function: SymbolId) -> Result<usize> {
        let mut select = self.db.prepare_cached("SELECT source FROM built_functions WHERE function_id = ?")?;
        Ok(select.query_row([function], |row| {
            Ok(row.get_ref(0)?.as_bytes()?.iter().filter(|byte| !byte.is_ascii_whitespace()).count())
        })?)
    }

    /// The functions that were asked for by name.
    pub fn focal_ids(&self) -> Result<Vec<SymbolId>> {
        self.rows("SELECT function_id FROM focals WHERE is_named ORDER BY function_id", [], |row| row.get(0))
    }

    pub fn built_graph(&self) -> Result<CallGraph> {
        let functions = self.rows("SELECT function_id FROM built_functions", [], |row| row.get(0))?;
        let edges = self.rows("SELECT caller_id, callee_id FROM call_edges", [], |row| row.try_into())?;
        Ok(CallGraph::new(functions, edges))
    }

    pub fn detail(&self, function: SymbolId) -> Result<Detail> {
        let facts = self.facts(function)?;
        let mut select = self.db.prepare_cached(
            "SELECT language, signature_json, source, comment, context_json, fingerprint
             FROM built_functions WHERE function_id = ?",
        )?;
        let mut text = self.db.prepare_cached("SELECT text FROM texts WHERE text_id = ?")?;
        Ok(select.query_row([function], |row| {
            let definition = |(kind, name, file, line, text_id): StoredDefinition| {
                let text = text.query_row([text_id], |row| row.get::<_, String>(0))?.into();
                Ok(Definition { kind, name, file, line, text })
            };
            let context =
                row.get::<_, Json<Vec<_>>>(4)?.0.into_iter().map(definition).collect::<rusqlite::Result<_>>()?;
            Ok(Detail {
                language: row.get(0)?,
                signature: row.get::<_, Json<_>>(1)?.0,
                source: row.get(2)?,
                comment: row.get(3)?,
                context,
                facts,
                fingerprint: row.get(5)?,
            })
        })?)
    }

    pub fn facts(&self, function: SymbolId) -> Result<Vec<Fact>> {
        let sql = "SELECT kind, text, expr, origin, line, via, incidental
                   FROM facts WHERE function_id = ? ORDER BY sequence_order";
        self.rows(sql, [function], |row| {
            Ok(Fact {
                kind: row.get::<_, Word<_>>(0)?.0,
                text: row.get(1)?,
                expr: row.get(2)?,
                origin: row.get::<_, Option<Word<_>>>(3)?.map(|word| word.0),
                line: row.get(4)?,
                via: row.get(5)?,
                incidental: row.get::<_, Option<Word<_>>>(6)?.map(|word| word.0),
            })
        })
    }

    /// The calls that a built function makes, in source order, followed or not.
    pub fn built_calls(&self, caller: SymbolId) -> Result<Vec<BuiltCall>> {
        let sql =
            "SELECT callee_id, callee_name, callee_file, callee_line, call_line, connection_type, via_macro, outcome
                   FROM built_calls WHERE caller_id = ? ORDER BY sequence_order";
        self.rows(sql, [caller], |row| {
            Ok(BuiltCall {
                caller,
                callee: row.get(0)?,
                callee_name: row.get(1)?,
                callee_at: row.get::<_, Option<String>>(2)?.zip(row.get(3)?),
                line: row.get(4)?,
                connection_type: row.get::<_, Word<_>>(5)?.0,
                via_macro: row.get(6)?,
                outcome: row.get::<_, Word<_>>(7)?.0,
            })
        })
    }

    /// Forgets the built functions, ahead of writing them anew. Records are not touched.
    #[cfg(test)]
    pub fn clear_built(&self) -> Result<()> {
        Ok(self.db.execute_batch(
            "DELETE FROM built_functions; DELETE FROM facts; DELETE FROM built_calls; DELETE FROM call_edges;
             DELETE FROM built_origins; DELETE FROM texts;",
        )?)
    }

    pub fn insert_built(
        &self,
        place: &Place,
        cycle: Option<SymbolId>,
        detail: &Detail,
        calls: &[BuiltCall],
    ) -> Result<()> {
        let id = place.function_id;
        let mut context: Vec<StoredDefinition> = Vec::new();
        for Definition { kind, name, file, line, text } in &detail.context {
            let text_id = xxhash_rust::xxh3::xxh3_64(text.as_bytes()) as i64;
            if !self.db.prepare_cached("SELECT 1 FROM texts WHERE text_id = ?")?.exists([text_id])? {
                self.db.prepare_cached("INSERT INTO texts VALUES (?, ?)")?.execute(params![text_id, &**text])?;
            }
            context.push((kind.clone(), name.clone(), file.clone(), *line, text_id));
        }
        self.db.prepare_cached("INSERT INTO built_functions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute(
            params![
                id,
                place.name,
                place.qualified_name,
                place.file,
                place.start_line,
                place.end_line,
                cycle,
                detail.fingerprint,
                detail.language,
                Json(&detail.signature),
                detail.comment,
                detail.source,
                Json(&context),
            ],
        )?;
        let mut insert_fact = self.db.prepare_cached("INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
        for (order, fact) in (0u32..).zip(&detail.facts) {
            let origin = fact.origin.map(Origin::as_str);
            insert_fact.execute(params![
                id,
                order,
                fact.kind.as_str(),
                fact.text,
                fact.expr,
                origin,
                fact.line,
                fact.via,
                fact.incidental.map(Incidental::as_str),
            ])?;
        }
        let mut insert_call =
            self.db.prepare_cached("INSERT INTO built_calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
        let mut insert_edge = self.db.prepare_cached("INSERT OR IGNORE INTO call_edges VALUES (?, ?)")?;
        for (order, call) in (0u32..).zip(calls) {
            insert_call.execute(params![
                id,
                order,
                call.callee,
                call.callee_name,
                call.callee_at.as_ref().map(|at| &at.0),
                call.callee_at.as_ref().map(|at| at.1),
                call.line,
                call.connection_type.as_str(),
                call.via_macro,
                call.outcome.as_str(),
            ])?;
            if call.outcome == Outcome::Followed {
                insert_edge.execute(params![id, call.callee])?;
            }
        }
        Ok(())
    }
}
