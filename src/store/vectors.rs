//! Vectors, kept by model and text in a plain table, and compared by sqlite-vec.

use std::ffi::{c_char, c_int};

use rusqlite::{ffi, params};

use super::Store;
use super::search::{Filter, Match};
use super::search::{PASSES, scored};
use crate::base::error::{Error, Result};

/// A model that has vectors here.
pub(crate) struct StoredModel {
    pub id: i64,
    pub provider: String,
    pub model: String,
    probe: Vec<u8>,
}

/// How far a model's vectors of one text may lie apart, as on other hardware. Two models' lie much further.
const PROBE_TOLERANCE: f64 = 0.02;

const LACKS_VECTOR: &str = "NOT EXISTS (SELECT 1 FROM embeddings WHERE model_id = ?1 AND text_key = p.text_key)";

fn bytes(vector: &[f32]) -> Vec<u8> {
    vector.iter().flat_map(|number| number.to_le_bytes()).collect()
}

impl Store {
    /// Gives this connection sqlite-vec's functions. The process's other connections are left alone.
    fn load_sqlite_vec(&self) -> Result<()> {
        type Init =
            unsafe extern "C" fn(*mut ffi::sqlite3, *mut *mut c_char, *const ffi::sqlite3_api_routines) -> c_int;
        if self.db.prepare_cached("SELECT vec_version()").is_ok() {
            return Ok(());
        }
        // SAFETY: the crate declares the entry point without its parameters, and `Init` is its type in sqlite-vec.h.
        // It is compiled with SQLITE_CORE, so it ignores the routines. The handle is open, and used by this thread alone.
        #[allow(unsafe_code)]
        let code = unsafe {
            let init = std::mem::transmute::<unsafe extern "C" fn(), Init>(sqlite_vec::sqlite3_vec_init);
            let mut message = std::ptr::null_mut();
            let code = init(self.db.handle(), &raw mut message, std::ptr::null());
            ffi::sqlite3_free(message.cast());
            code
        };
        if code == ffi::SQLITE_OK { Ok(()) } else { Err(Error::Database(ffi::Error::new(code).to_string())) }
    }

    /// Newest first.
    pub fn embedding_models(&self) -> Result<Vec<StoredModel>> {
        self.rows("SELECT model_id, provider, model, probe FROM embedding_models ORDER BY model_id DESC", [], |row| {
            let (id, provider, model, probe) = row.try_into()?;
            Ok(StoredModel { id, provider, model, probe })
        })
    }

    pub fn embedding_model(&self, provider: &str, model: &str) -> Result<Option<StoredModel>> {
        Ok(self.embedding_models()?.into_iter().find(|it| it.provider == provider && it.model == model))
    }

    /// Starts a model afresh, without any vectors that were stored under its name.
    pub fn replace_embedding_model(&self, provider: &str, model: &str, probe: &[f32]) -> Result<i64> {
        // The vectors go first, since the backup knows them by their model.
        let named = "FROM embedding_models WHERE provider = ? AND model = ?";
        self.db.execute(
            &format!("DELETE FROM embeddings WHERE model_id = (SELECT model_id {named})"),
            [provider, model],
        )?;
        self.db.execute(&format!("DELETE {named}"), [provider, model])?;
        let row = params![provider, model, bytes(probe)];
        Ok(self.db.prepare("INSERT INTO embedding_models VALUES (NULL, ?, ?, ?)")?.insert(row)?)
    }

    /// Whether the model that gave `probe` is the stored one.
    pub fn is_same_model(&self, stored: &StoredModel, probe: &[f32]) -> Result<bool> {
        self.load_sqlite_vec()?;
        let probe = bytes(probe);
        let sql = "SELECT coalesce(vec_distance_cosine(?, ?) < ?, 0)";
        Ok(probe.len() == stored.probe.len()
            && self.db.query_row(sql, params![probe, stored.probe, PROBE_TOLERANCE], |row| row.get(0))?)
    }

    /// How many different texts there are to embed.
    pub fn passage_count(&self) -> Result<usize> {
        let sql = "SELECT count(DISTINCT text_key) FROM search_passages";
        Ok(self.db.query_row(sql, [], |row| row.get::<_, u32>(0))? as usize)
    }

    /// The keys of the texts that a model has no vector of. With no model, all.
    pub fn unembedded(&self, model: Option<i64>) -> Result<Vec<i64>> {
        let sql = format!("SELECT DISTINCT text_key FROM search_passages p WHERE {LACKS_VECTOR} ORDER BY text_key");
        self.rows(&sql, [model], |row| row.get(0))
    }

    pub fn passage(&self, key: i64) -> Result<Option<String>> {
        Ok(self.rows("SELECT text FROM search_passages WHERE text_key = ? LIMIT 1", [key], |row| row.get(0))?.pop())
    }

    pub fn insert_vector(&self, model: i64, key: i64, vector: &[f32]) -> Result<()> {
        let mut insert = self.db.prepare_cached("INSERT OR REPLACE INTO embeddings VALUES (?, ?, ?)")?;
        Ok(insert.execute(params![model, key, bytes(vector)]).map(drop)?)
    }

    /// The documents of the texts that lie nearest to `vector`, by an exact scan in the order of the file.
    pub fn documents_near(&self, model: i64, vector: &[f32], filter: &Filter, limit: u32) -> Result<Vec<Match>> {
        self.load_sqlite_vec()?;
        let sql = format!(
            "SELECT d.id, coalesce(1 - vec_distance_cosine(e.vector, ?4), -1) AS score, d.weight
             FROM embeddings e NOT INDEXED
             CROSS JOIN search_passages p USING (text_key) CROSS JOIN search_documents d USING (document_id)
             WHERE e.model_id = ?3 AND length(e.vector) = length(?4) AND {PASSES}
             ORDER BY score DESC, d.id LIMIT ?5"
        );
        let (kinds, files) = filter.parameters();
        self.rows(&sql, params![kinds, files, model, bytes(vector), limit], scored)
    }

    pub fn has_vectors(&self) -> Result<bool> {
        Ok(self.db.query_row("SELECT EXISTS (SELECT 1 FROM embeddings)", [], |row| row.get(0))?)
    }
}
