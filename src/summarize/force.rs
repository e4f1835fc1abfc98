//! A run that writes current records or answers again. If it stops early, the same command goes on from there.

use crate::base::error::Result;
use crate::base::record::digest;
use crate::llm::Client;
use crate::llm::templates::Templates;
use crate::store::Store;

pub(super) struct Force {
    name: String,
    /// What has an id up to this is to be written again.
    pub redo_through: i64,
}

impl Force {
    /// `subject` says what the run is about, and `newest` is the last id that is in use now.
    pub fn new(store: &Store, subject: &str, client: &dyn Client, templates: &Templates, newest: i64) -> Result<Self> {
        let name = digest([subject, client.provider(), client.model(), &templates.hash]);
        Ok(Self { redo_through: store.forced_run(&name)?.unwrap_or(newest), name })
    }

    pub fn begin(&self, store: &Store) -> Result<()> {
        store.begin_forced_run(&self.name, self.redo_through)
    }

    pub fn end(&self, store: &Store) -> Result<()> {
        store.end_forced_run(&self.name)
    }
}
