//! `info`: where a project is, how it is read, and how much is known of it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::bugs::{SuspectedBug, suspected_bugs};
use crate::base::config::Config;
use crate::base::error::Result;
use crate::base::model::{Place, Settings};
use crate::base::progress::Progress;
use crate::index::Workspace;

/// A project at a glance.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ProjectInfo {
    /// The version of focal.
    pub version: String,
    /// The project folder.
    pub root: String,
    /// The database file.
    pub database: String,
    /// What `focal.toml` says that the project is.
    pub description: Option<String>,
    /// Those that the database remembers, over those of `focal.toml`.
    pub settings: Settings,
    /// How many files are indexed, if there is an index.
    pub files_indexed: Option<u64>,
    /// How many symbols they have.
    pub total_symbols: Option<u64>,
    /// The functions that were built by name.
    pub focals: Vec<Place>,
    /// How many built functions there are of each [`State`](crate::State), by its word.
    pub states: BTreeMap<String, u32>,
    /// The suspected bugs and the regressions, by file and line.
    pub suspected_bugs: Vec<SuspectedBug>,
}

pub(crate) fn info(workspace: &Workspace, progress: &dyn Progress) -> Result<ProjectInfo> {
    workspace.refresh(progress)?;
    let config = Config::load(&workspace.root)?;
    workspace.store.read(|| {
        let (mut focals, focal_ids) = (workspace.store.built_functions()?, workspace.store.focal_ids()?);
        focals.retain(|place| focal_ids.binary_search(&place.function_id).is_ok());
        Ok(ProjectInfo {
            version: env!("CARGO_PKG_VERSION").into(),
            root: workspace.root.to_string_lossy().into(),
            database: workspace.lasting_db_path().to_string_lossy().into(),
            description: config.project.description,
            settings: workspace.stored::<Settings>("settings")?.unwrap_or_default().over_project(config.index),
            files_indexed: workspace.stored("files_indexed")?,
            total_symbols: workspace.stored("total_symbols")?,
            focals,
            suspected_bugs: suspected_bugs(&workspace.store)?,
            states: workspace.store.state_counts()?.into_iter().collect(),
        })
    })
}
