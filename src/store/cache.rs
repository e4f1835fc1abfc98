//! What makes a refresh cheap: each file's stamp and outline, what its analysis read, and the questions that it asked.

use foldhash::{HashMap, HashSet};
use rusqlite::{Row, params};

use super::Store;
use crate::base::{error::Result, model::worded_enum};
use crate::lang::{Memories, Outline, catalog::Key};

worded_enum! {
    /// The two sets of results, each of which records its own questions.
    pub(crate) enum Results {
        Index = "index",
        Built = "built",
    }
}

/// What the database knows of a file without reading it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct FileStamp {
    pub size: i64,
    /// 0 if it was too recent to be trusted.
    pub changed: i64,
    pub hash: i64,
}

const OUTLINES: &str = "SELECT path, keys, summary FROM outlines JOIN files USING (file_id)";

fn outline(row: &Row) -> rusqlite::Result<Outline> {
    let keys = postcard::from_bytes(row.get_ref(1)?.as_blob()?).unwrap_or_default();
    Ok(Outline { keys, summary: row.get(2)? })
}

fn keys_in(bytes: &[u8]) -> impl Iterator<Item = Key> {
    bytes.as_chunks().0.iter().map(|&bytes| Key::from_bytes(bytes))
}

impl Store {
    pub fn stamps(&self) -> Result<HashMap<String, FileStamp>> {
        let stamp =
            |row: &Row| Ok((row.get(0)?, FileStamp { size: row.get(1)?, changed: row.get(2)?, hash: row.get(3)? }));
        let sql = "SELECT path, size, changed, hash FROM file_stamps JOIN files USING (file_id)";
        Ok(self.rows(sql, [], stamp)?.into_iter().collect())
    }

    pub fn set_stamp(&self, path: &str, stamp: FileStamp, outline: Option<&Outline>) -> Result<()> {
        let file = self.file_id(path)?;
        let sql = "INSERT OR REPLACE INTO file_stamps VALUES (?, ?, ?, ?)";
        self.db.prepare_cached(sql)?.execute((file, stamp.size, stamp.changed, stamp.hash))?;
        if let Some(outline) = outline {
            let keys = postcard::to_stdvec(&outline.keys).unwrap_or_default();
            let sql = "INSERT OR REPLACE INTO outlines VALUES (?, ?, ?)";
            self.db.prepare_cached(sql)?.execute((file, keys, &outline.summary))?;
        }
        Ok(())
    }

    pub fn outline(&self, path: &str) -> Result<Option<Outline>> {
        Ok(self.rows(&format!("{OUTLINES} WHERE path = ?"), [path], outline)?.pop())
    }

    pub fn outlines(&self) -> Result<Vec<(String, Outline)>> {
        self.rows(OUTLINES, [], |row| Ok((row.get(0)?, outline(row)?)))
    }

    /// Those of `paths`, or all.
    pub fn memories(&self, paths: Option<&[&str]>) -> Result<Memories> {
        let sql = "SELECT path, memory FROM memories JOIN files USING (file_id)";
        let Some(paths) = paths else { return Ok(self.rows(sql, [], |row| row.try_into())?.into_iter().collect()) };
        let mut memories = Memories::default();
        for path in paths {
            memories
                .extend(self.rows(&format!("{sql} WHERE path = ?"), [path], |row| <(String, Vec<u8>)>::try_from(row))?);
        }
        Ok(memories)
    }

    pub fn set_memory(&self, path: &str, memory: &[u8]) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO memories VALUES (?, ?)";
        self.db.prepare_cached(sql)?.execute((self.file_id(path)?, memory))?;
        Ok(())
    }

    /// Adds to the questions that a file's results rest on. They are kept by topic, since an edit touches few topics.
    pub fn add_questions(&self, results: Results, path: &str, sorted: &[Key]) -> Result<()> {
        let file = self.file_id(path)?;
        for keys in sorted.chunk_by(|a, b| a.topic() == b.topic()) {
            let place = params![results.as_str(), keys[0].topic(), file];
            let sql = "SELECT keys FROM questions WHERE results = ? AND topic = ? AND file_id = ?";
            let known = self.rows(sql, place, |row| row.get::<_, Vec<u8>>(0))?;
            let mut all: Vec<_> = known.iter().flat_map(|bytes| keys_in(bytes)).chain(keys.iter().copied()).collect();
            all.sort_unstable();
            all.dedup();
            let bytes: Vec<_> = all.into_iter().flat_map(Key::to_bytes).collect();
            let sql = "INSERT OR REPLACE INTO questions VALUES (?, ?, ?, ?)";
            self.db.prepare_cached(sql)?.execute((results.as_str(), keys[0].topic(), file, bytes))?;
        }
        Ok(())
    }

    /// Those of one file, or of all.
    pub fn forget_questions(&self, results: Results, path: Option<&str>) -> Result<()> {
        match path {
            Some(path) => self
                .db
                .prepare_cached("DELETE FROM questions WHERE file_id = ? AND results = ?")?
                .execute(params![self.file_id(path)?, results.as_str()])?,
            None => self.db.execute("DELETE FROM questions WHERE results = ?", [results.as_str()])?,
        };
        Ok(())
    }

    /// The files that asked any of `keys`.
    pub fn askers(&self, results: Results, keys: &HashSet<Key>) -> Result<HashSet<String>> {
        let mut askers = HashSet::default();
        let mut select =
            self.db.prepare_cached("SELECT file_id, keys FROM questions WHERE results = ? AND topic = ?")?;
        for topic in keys.iter().map(|key| key.topic()).collect::<HashSet<_>>() {
            let mut rows = select.query(params![results.as_str(), topic])?;
            while let Some(row) = rows.next()? {
                if keys_in(row.get_ref(1)?.as_blob().unwrap_or_default()).any(|key| keys.contains(&key)) {
                    let sql = "SELECT path FROM files WHERE file_id = ?";
                    askers.extend(self.rows(sql, [row.get::<_, i64>(0)?], |row| row.get::<_, String>(0))?);
                }
            }
        }
        Ok(askers)
    }

    /// Forgets a file that is gone.
    pub fn forget_file(&self, path: &str) -> Result<()> {
        let file = self.file_id(path)?;
        for table in ["file_stamps", "outlines", "memories", "questions"] {
            self.db.prepare_cached(&format!("DELETE FROM {table} WHERE file_id = ?"))?.execute([file])?;
        }
        self.remove_file_rows(path, &HashMap::default())
    }

    /// Forgets all that analyses left, and with `outlines` all that is known of the files.
    pub fn forget_analyses(&self, outlines: bool) -> Result<()> {
        let more = if outlines { "DELETE FROM file_stamps; DELETE FROM outlines;" } else { "" };
        Ok(self.db.execute_batch(&format!("DELETE FROM memories; DELETE FROM questions; {more}"))?)
    }
}
