//! Reads what cannot be rebuilt out of a damaged database.

use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};

use super::Store;
use super::backup::tables::{TABLES, Table};
use super::open::{APPLICATION_ID, MIGRATIONS, migrate, read_only_connection, temporary_file};
use crate::base::error::{Error, Result};
use crate::base::record::Content;

/// After this many numbers in a row that lead to a damaged page, the rest of a table is taken to be lost.
const MOST_FAILED_SEEKS: i64 = 100_000;

impl Store {
    /// A temporary database with the rows that can still be read, and the names of the tables that have lost some.
    pub fn salvage(&self) -> Result<(Self, Vec<&'static str>)> {
        let damaged = read_only_connection(&self.path)?;
        // With this, SQLite also reads a file that has been cut short.
        damaged.execute_batch("PRAGMA writable_schema = ON")?;
        let pragma = |name| damaged.pragma_query_value(None, name, |row| row.get::<_, i32>(0)).unwrap_or(0);
        let version = pragma("user_version") as usize;
        let has_records = damaged.prepare("SELECT * FROM records").is_ok();
        if pragma("application_id") != APPLICATION_ID || version > MIGRATIONS.len() || !has_records {
            let problem = "no table of records can be found in it; try `.recover` in the sqlite3 shell";
            return Err(Error::bad_file(self.read_only.as_ref().unwrap_or(&self.path), problem));
        }
        let (folder, path) = temporary_file()?;
        let (mut new, mut incomplete) = (Connection::open(&path)?, Vec::new());
        migrate(&mut new, &path, version)?;
        let transaction = new.transaction()?;
        for table in TABLES {
            if transaction.table_exists(None, table.name)? && !copy_table(&damaged, &transaction, table) {
                incomplete.push(table.name);
            }
        }
        if remove_garbled_records(&transaction)? && !incomplete.contains(&"records") {
            incomplete.push("records");
        }
        transaction.commit()?;
        let mut store = Self::open_file(&path, &path)?;
        store.folder = Some(folder);
        Ok((store, incomplete))
    }
}

/// Says whether all of it could be read. Where rows are numbered, it goes on behind a damaged page.
fn copy_table(from: &Connection, to: &Connection, table: &Table) -> bool {
    let Some(number) = table.number else {
        return copy_rows(from, to, table, "").is_ok();
    };
    if copy_rows(from, to, table, "").is_ok() {
        return true;
    }
    let newest = format!("SELECT coalesce(max({number}), 0) FROM {}", table.name);
    let mut first = 0;
    while let Ok(last) = to.query_row(&newest, [], |row| row.get::<_, i64>(0)) {
        first = last.max(first) + 1;
        let rest = format!("WHERE {number} >= {first}");
        if first > last + MOST_FAILED_SEEKS || copy_rows(from, to, table, &rest).is_ok() {
            break;
        }
    }
    false
}

fn copy_rows(from: &Connection, to: &Connection, table: &Table, filter: &str) -> rusqlite::Result<()> {
    let mut select = from.prepare(&format!("SELECT * FROM {} NOT INDEXED {filter}", table.name))?;
    let columns = select.column_count();
    let mut rows = select.query([])?;
    let insert = format!("INSERT OR IGNORE INTO {} VALUES ({})", table.name, vec!["?"; columns].join(", "));
    while let Some(row) = rows.next()? {
        let values = (0..columns).map(|at| row.get(at)).collect::<rusqlite::Result<Vec<Value>>>()?;
        to.prepare_cached(&insert)?.execute(params_from_iter(values))?;
    }
    Ok(())
}

/// SQLite does not notice damage inside a value. Says whether there were any.
fn remove_garbled_records(db: &Connection) -> Result<bool> {
    let mut select = db.prepare("SELECT record_id, revision, content_json, json_valid(shed_json) FROM records")?;
    let (mut rows, mut garbled) = (select.query([])?, Vec::<i64>::new());
    while let Some(row) = rows.next()? {
        let is_whole = <(i64, String, String, bool)>::try_from(row).is_ok_and(|(_, revision, content, has_shed)| {
            has_shed && serde_json::from_str::<Content>(&content).is_ok_and(|content| content.revision() == revision)
        });
        if !is_whole {
            garbled.push(row.get(0)?);
        }
    }
    for id in &garbled {
        db.execute("DELETE FROM records WHERE record_id = ?", [id])?;
    }
    Ok(!garbled.is_empty())
}
