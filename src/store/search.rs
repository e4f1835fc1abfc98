//! The documents that are searched, and their keyword index.

use foldhash::HashMap;
use rusqlite::{Row, params};

use super::{Json, Store};
use crate::base::document::{Document, text_key};
use crate::base::{error::Result, model::SymbolId, rows::SearchHit};

/// Which documents may be found. What is left out does not filter.
#[derive(Debug, Default)]
pub(crate) struct Filter {
    pub kinds: Option<Vec<String>>,
    pub files: Option<Vec<String>>,
}

/// A document's place in one ranking.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Match {
    pub id: SymbolId,
    /// Higher is better.
    pub score: f64,
    pub weight: f64,
}

const HEADING: &str = "id, kind, name, qualified_name, file, start_line, end_line, summary";

/// Holds for a document `d` that passes the filter in `?1` and `?2`.
pub(super) const PASSES: &str = "(?1 IS NULL OR d.kind IN (SELECT value FROM json_each(?1)))
    AND (?2 IS NULL OR d.file IN (SELECT value FROM json_each(?2)))";

/// What a word counts for in each column of `search_words`.
const WEIGHTS: &str = "8.0, 4.0, 3.0, 2.0, 1.0, 2.0";

fn heading(row: &Row) -> rusqlite::Result<SearchHit> {
    let (id, kind, name, qualified_name, file, start_line, end_line, summary) = row.try_into()?;
    Ok(SearchHit { id, kind, name, qualified_name, file, start_line, end_line, summary })
}

/// A row of id, score and weight.
pub(super) fn scored(row: &Row) -> rusqlite::Result<Match> {
    let (id, score, weight) = row.try_into()?;
    Ok(Match { id, score, weight })
}

impl Filter {
    pub(super) fn parameters(&self) -> (Option<impl rusqlite::ToSql>, Option<impl rusqlite::ToSql>) {
        (self.kinds.as_ref().map(Json), self.files.as_ref().map(Json))
    }
}

impl Store {
    pub fn has_search_backlog(&self) -> Result<bool> {
        Ok(self.db.query_row("SELECT EXISTS (SELECT 1 FROM search_backlog)", [], |row| row.get(0))?)
    }

    /// Empties the backlog. Gives its files, and those that define what these declare or did declare.
    pub fn take_search_backlog(&self) -> Result<Vec<String>> {
        let sql = "SELECT path FROM files WHERE file_id IN (
            SELECT file_id FROM search_backlog
            UNION SELECT file_id FROM search_readings WHERE read_file_id IN search_backlog
            UNION SELECT s.file_id FROM relation_rows r CROSS JOIN symbol_rows s ON s.id = r.to_id
                WHERE r.file_id IN search_backlog AND r.type = 'declares'
        ) ORDER BY path";
        let files = self.rows(sql, [], |row| row.get(0))?;
        self.db.execute("DELETE FROM search_backlog", [])?;
        Ok(files)
    }

    /// Each prototype of a file's symbols, as what it declares, its file and its line.
    pub fn prototypes_of_file(&self, file: &str) -> Result<Vec<(SymbolId, String, u32)>> {
        let sql = "SELECT s.id, f.path, r.line FROM symbol_rows s
            CROSS JOIN relation_rows r ON r.to_id = s.id AND r.type = 'declares'
            CROSS JOIN files f ON f.file_id = r.file_id WHERE s.file_id = ? ORDER BY 1, 2, 3";
        self.rows(sql, [self.file_id(file)?], |row| row.try_into())
    }

    /// A built function's current summary, which may be empty, and the texts of its conditions.
    pub fn claims(&self, function: SymbolId) -> Result<(String, Vec<String>)> {
        let sql = "SELECT summary FROM functions WHERE function_id = ?";
        let Some(summary) = self.rows(sql, [function], |row| row.get(0))?.pop() else { return Ok(Default::default()) };
        let sql = "SELECT condition_text FROM conditions WHERE function_id = ? ORDER BY kind, sequence_order";
        Ok((summary, self.rows(sql, [function], |row| row.get(0))?))
    }

    /// The roll-ups that have a summary, by id.
    pub fn rollup_headings(&self) -> Result<Vec<SearchHit>> {
        let sql = "SELECT r.id, r.kind, coalesce(nullif(s.name, ''), r.name), r.name,
                coalesce(r.file, ''), nullif(r.line, 0), s.line_end, r.summary
            FROM rollups r LEFT JOIN symbol_rows s ON s.id = r.id AND s.line_start = r.line
            WHERE r.summary != '' GROUP BY r.id ORDER BY r.id";
        self.rows(sql, [], heading)
    }

    /// The roll-ups as they were last made searchable, by id.
    pub fn searchable_rollups(&self) -> Result<Vec<SearchHit>> {
        self.rows(&format!("SELECT {HEADING} FROM search_documents WHERE file_id IS NULL ORDER BY id"), [], heading)
    }

    /// Replaces the documents of a file, or with no file those of the roll-ups. One that is as it was only moves.
    pub fn set_documents(&self, file: Option<&str>, documents: &[Document]) -> Result<()> {
        let file = file.map(|path| self.file_id(path)).transpose()?;
        let sql = "SELECT id, digest, document_id FROM search_documents WHERE file_id IS ?";
        let old = self.rows(sql, [file], |row| Ok(((row.get(0)?, row.get(1)?), row.get(2)?)))?;
        let mut old: HashMap<(SymbolId, i64), i64> = old.into_iter().collect();
        for document in documents {
            let (SearchHit { id, start_line, end_line, .. }, digest) = (&document.heading, document.digest());
            let Some(kept) = old.remove(&(*id, digest)) else {
                self.insert_document(file, digest, document)?;
                continue;
            };
            let sql = "UPDATE search_documents SET start_line = ?, end_line = ? WHERE document_id = ?";
            self.db.prepare_cached(sql)?.execute(params![start_line, end_line, kept])?;
        }
        for gone in old.into_values() {
            self.db.prepare_cached("DELETE FROM search_documents WHERE document_id = ?")?.execute([gone])?;
            self.db.prepare_cached("DELETE FROM search_passages WHERE document_id = ?")?.execute([gone])?;
            self.db.prepare_cached("DELETE FROM search_words WHERE rowid = ?")?.execute([gone])?;
        }
        Ok(())
    }

    fn insert_document(&self, file: Option<i64>, digest: i64, document: &Document) -> Result<()> {
        let Document { heading, words, passages, weight } = document;
        let SearchHit { id, kind, name, qualified_name, file: path, start_line, end_line, summary } = heading;
        let row = (id, file, digest, kind, name, qualified_name, path, start_line, end_line, summary, weight);
        let sql = "INSERT INTO search_documents VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let id = self.db.prepare_cached(sql)?.insert(row)?;
        let sql = "INSERT INTO search_words (rowid, name, summary, prose, conditions, code, path)
            VALUES (?, ?, ?, ?, ?, ?, ?)";
        let row = params![id, words.name, words.summary, words.prose, words.conditions, words.code, words.path];
        self.db.prepare_cached(sql)?.execute(row)?;
        let mut insert = self.db.prepare_cached("INSERT OR IGNORE INTO search_passages VALUES (?, ?, ?)")?;
        for text in passages {
            insert.execute(params![id, text_key(text), text])?;
        }
        Ok(())
    }

    /// Notes the files whose comments went into the documents of `file`.
    pub fn set_readings<'a>(&self, file: &str, read: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let file = self.file_id(file)?;
        self.db.prepare_cached("DELETE FROM search_readings WHERE file_id = ?")?.execute([file])?;
        let mut insert = self.db.prepare_cached("INSERT OR IGNORE INTO search_readings VALUES (?, ?)")?;
        for path in read {
            insert.execute([file, self.file_id(path)?])?;
        }
        Ok(())
    }

    /// The documents that have any of the phrases, best first by BM25.
    pub fn documents_with(&self, phrases: &[String], filter: &Filter, limit: u32) -> Result<Vec<Match>> {
        let quoted: Vec<_> = phrases.iter().map(|phrase| format!("\"{}\"", phrase.replace('"', "\"\""))).collect();
        let sql = format!(
            "SELECT d.id, -bm25(search_words, {WEIGHTS}) AS score, d.weight
             FROM search_words CROSS JOIN search_documents d ON d.document_id = search_words.rowid
             WHERE search_words MATCH ?3 AND {PASSES} ORDER BY score DESC, d.id LIMIT ?4"
        );
        let (kinds, files) = filter.parameters();
        self.rows(&sql, params![kinds, files, quoted.join(" OR "), limit], scored)
    }

    /// Those whose name is `name`, in any case, and whose qualified name ends in `whole`.
    pub fn documents_named(&self, name: &str, whole: &str, filter: &Filter) -> Result<Vec<SymbolId>> {
        let sql = format!(
            "SELECT id FROM search_documents d WHERE name = ?3 COLLATE NOCASE
             AND substr(qualified_name, -length(?4)) = ?4 COLLATE NOCASE AND {PASSES} ORDER BY name != ?3, file, start_line"
        );
        let (kinds, files) = filter.parameters();
        self.rows(&sql, params![kinds, files, name, whole], |row| row.get(0))
    }

    /// Of a symbol that has a roll-up too, the one with the summary.
    pub fn heading(&self, id: SymbolId) -> Result<Option<SearchHit>> {
        let sql = format!("SELECT {HEADING} FROM search_documents WHERE id = ? ORDER BY summary = '', file LIMIT 1");
        Ok(self.rows(&sql, [id], heading)?.pop())
    }
}
