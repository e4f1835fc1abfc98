//! `schema`: the public tables, and what their columns mean.

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::index::Workspace;

/// The tables that keep working in every later release.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Schema {
    /// What holds for all of them.
    pub notes: String,
    /// Some of them are views.
    pub tables: Vec<SchemaTable>,
}

/// A public table.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SchemaTable {
    /// Its name in SQL.
    pub name: String,
    /// What a row is.
    pub meaning: String,
    /// Whether it is empty until the whole project is indexed.
    #[serde(default)]
    pub needs_index: bool,
    /// Its public columns.
    pub columns: Vec<SchemaColumn>,
}

/// A column of a public table.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SchemaColumn {
    /// Its name in SQL.
    pub name: String,
    /// What it holds.
    pub meaning: String,
}

impl Workspace {
    pub fn schema(&self) -> Result<Schema> {
        toml::from_str(include_str!("../../../prompts/schema.toml"))
            .map_err(|error| Error::bad_file("prompts/schema.toml", error))
    }
}
