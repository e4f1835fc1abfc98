//! The library's front door. Each method documents one operation, and hands it to the layer that does it.

mod checks;
mod graph;
mod records;
mod views;

use std::path::Path;

use crate::base::error::Result;
use crate::index::{OpenOptions, Workspace};
use crate::summarize::follow_update;

/// A source tree and what is known of it.
pub struct Project {
    pub(crate) workspace: Workspace,
}

impl Project {
    /// Opens a project, and creates its database if there is none and the [`Purpose`](crate::Purpose) calls for one.
    pub fn open(options: &OpenOptions) -> Result<Self> {
        Ok(Self { workspace: Workspace::open(options, follow_update)? })
    }

    /// The project folder.
    pub fn root(&self) -> &Path {
        &self.workspace.root
    }

    /// The database file.
    pub fn database(&self) -> &Path {
        &self.workspace.db_path
    }

    /// The workspace, for an operation whose purpose is to store something.
    fn writable(&self) -> Result<&Workspace> {
        self.workspace.store.check_writable()?;
        Ok(&self.workspace)
    }
}
