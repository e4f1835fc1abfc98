//! How the index's functions are declared: signatures, visibility and prototypes.

use rusqlite::Row;

use super::{Json, Store, built::place};
use crate::base::error::Result;
use crate::base::model::{Place, Signature, SymbolId};
use crate::lang::Declared;

const HEAD: &str = "SELECT s.id, s.name, s.qualified_name, s.file, s.line_start, s.line_end, s.signature_json,
        s.caller_count, class.name, s.extra_json ->> 'static', s.extra_json ->> 'constructor', s.extra_json ->> 'destructor'
    FROM symbols s LEFT JOIN symbol_rows class ON class.id = s.parent_id AND s.type = 'method'";

/// A function, apart from its body.
#[derive(Debug, Clone)]
pub(crate) struct Head {
    pub place: Place,
    pub signature: Signature,
    pub caller_count: u32,
    /// The name of the class that it is a member of.
    pub class: Option<String>,
    pub is_static: bool,
    pub is_constructor: bool,
    pub is_destructor: bool,
}

fn head(row: &Row) -> rusqlite::Result<Head> {
    let mark = |at| row.get::<_, Option<bool>>(at).map(Option::unwrap_or_default);
    Ok(Head {
        place: place(row)?,
        signature: row.get::<_, Option<Json<_>>>(6)?.map(|json| json.0).unwrap_or_default(),
        caller_count: row.get(7)?,
        class: row.get(8)?,
        is_static: mark(9)?,
        is_constructor: mark(10)?,
        is_destructor: mark(11)?,
    })
}

impl Store {
    pub fn head(&self, function: SymbolId) -> Result<Option<Head>> {
        Ok(self.rows(&format!("{HEAD} WHERE s.id = ?"), [function], head)?.pop())
    }

    /// The compiled functions whose signature has this text, and the members of classes of this name.
    pub fn heads_mentioning(&self, name: &str) -> Result<Vec<Head>> {
        let sql = format!(
            "{HEAD} WHERE s.type IN ('function', 'method') AND (instr(s.signature_json, ?1) OR class.name = ?1)
             AND s.extra_json ->> 'inactive' IS NULL ORDER BY s.file, s.line_start, s.id"
        );
        self.rows(&sql, [name], head)
    }

    /// Whether a class, struct, union or interface has this name, or an alias that leads to one.
    pub fn is_compound_type(&self, name: &str) -> Result<bool> {
        let sql = "WITH RECURSIVE meant (id, type, extra_json) AS (
                       SELECT id, type, extra_json FROM symbol_rows WHERE name = ?
                       UNION SELECT s.id, s.type, s.extra_json FROM meant m
                           CROSS JOIN relation_rows r ON r.from_id = m.id CROSS JOIN symbol_rows s ON s.id = r.to_id
                           WHERE m.type = 'typedef'
                   )
                   SELECT 1 FROM meant WHERE type IN ('class', 'struct', 'union', 'interface') OR extra_json ->> 'opaque'";
        Ok(self.db.prepare_cached(sql)?.exists([name])?)
    }

    pub fn declared(&self, function: &Place) -> Result<Declared> {
        let id = [function.function_id];
        let prototype_files = self.rows("SELECT file FROM prototypes WHERE symbol_id = ?", id, |row| row.get(0))?;
        let visibility = self.rows("SELECT visibility FROM symbol_rows WHERE id = ?", id, |row| row.get(0))?.pop();
        Ok(Declared { file: function.file.clone(), prototype_files, visibility: visibility.flatten() })
    }
}
