//! Reads a database of the semantic-indexer scripts.

use std::collections::BTreeMap;
use std::path::Path;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, Row};

use super::open::{APPLICATION_ID, copy_files, temporary_file};
use crate::base::error::{Error, Result};
use crate::base::model::FactKind;
use crate::base::record::{Content, Imported};

pub(crate) const SQLITE_HEADER: &[u8; 16] = b"SQLite format 3\0";

/// The functions that have a summary or a condition.
pub(crate) fn read(path: &Path) -> Result<Vec<Imported>> {
    let refused = |why: &str| Error::BadImport {
        path: path.into(),
        problem: format!("{why}; pass a database that the semantic-indexer scripts wrote"),
    };
    let (_folder, copy) = temporary_file()?;
    copy_files(path, &copy).map_err(Error::io("copy", path))?;
    let functions = || {
        let db = Connection::open(&copy)?;
        let is_focals = db.query_row("PRAGMA application_id", [], |row| row.get(0)) == Ok(APPLICATION_ID);
        (!is_focals).then(|| functions(&db)).transpose()
    };
    match functions() {
        Ok(Some(functions)) => Ok(functions),
        Ok(None) => Err(Error::OwnDatabase { path: path.into() }),
        Err(error) => Err(refused(&error.to_string())),
    }
}

fn functions(db: &Connection) -> rusqlite::Result<Vec<Imported>> {
    let mut functions: BTreeMap<i64, _> = BTreeMap::new();
    let mut select = db.prepare("SELECT function_id, name, file, start_line, end_line, summary FROM functions")?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        let summary = Some(text(row, 5)?).filter(|summary| !summary.is_empty());
        let function = Imported {
            name: text(row, 1)?,
            file: text(row, 2)?,
            start_line: row.get(3).unwrap_or(0),
            end_line: row.get(4).unwrap_or(0),
            content: summary.map(|summary| Content { summary, ..Content::default() }),
            conditions: Vec::new(),
        };
        functions.insert(row.get(0)?, function);
    }
    for kind in [FactKind::Precondition, FactKind::Postcondition] {
        let table = format!("{kind}s");
        if !db.table_exists(None, table.as_str())? {
            continue;
        }
        let mut select =
            db.prepare(&format!("SELECT function_id, condition_text FROM {table} ORDER BY sequence_order"))?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let (function, text) = (row.get(0).ok().and_then(|id| functions.get_mut(&id)), text(row, 1)?);
            if let Some(function) = function.filter(|_| !text.is_empty()) {
                function.conditions.push((kind, text));
            }
        }
    }
    Ok(functions
        .into_values()
        .filter(|function| function.content.is_some() || !function.conditions.is_empty())
        .collect())
}

/// Empty for NULL.
fn text(row: &Row, column: usize) -> rusqlite::Result<String> {
    Ok(match row.get_ref(column)? {
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).trim().to_owned(),
        _ => String::new(),
    })
}
