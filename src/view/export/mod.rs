//! Writes the graph and the records for other programs. It holds no SQL.

pub(crate) mod jsonl;
pub(crate) mod neo4j;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::Path;

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::index::Workspace;
use crate::store::graph::Sheet;

/// What a JSONL export holds.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ExportOptions {
    /// Leave out the graph, which [`Project::import`](crate::Project::import) does not need, and so do not index the project.
    pub records_only: bool,
}

pub(crate) fn export_jsonl(
    workspace: &Workspace,
    out: &mut dyn Write,
    options: &ExportOptions,
    progress: &dyn Progress,
) -> Result<ExportReport> {
    write_jsonl(workspace, out, Path::new("the output"), options, progress)
}

pub(crate) fn export_jsonl_file(
    workspace: &Workspace,
    file: &Path,
    options: &ExportOptions,
    progress: &dyn Progress,
) -> Result<ExportReport> {
    if file.canonicalize().is_ok_and(|file| workspace.db_path.canonicalize().is_ok_and(|database| database == file)) {
        return Err(Error::output_taken(file, "is the database"));
    }
    replace_file(file, |out| write_jsonl(workspace, out, file, options, progress))
}

pub(crate) fn export_neo4j(workspace: &Workspace, folder: &Path, progress: &dyn Progress) -> Result<ExportReport> {
    workspace.ensure_indexed(progress)?;
    workspace.store.read(|| neo4j::write(&workspace.store, folder))
}

fn write_jsonl(
    workspace: &Workspace,
    out: &mut dyn Write,
    name: &Path,
    options: &ExportOptions,
    progress: &dyn Progress,
) -> Result<ExportReport> {
    match if options.records_only { workspace.refresh(progress) } else { workspace.ensure_indexed(progress) } {
        Err(error @ Error::CompileDatabaseGone { .. }) => {
            progress.warn(&format!("the records are exported as they were last stored: {error}"));
        }
        updated => updated?,
    }
    let has_graph = !options.records_only && workspace.is_indexed()?;
    workspace.store.read(|| jsonl::write(&workspace.store, out, name, has_graph))
}

/// What was written.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct ExportReport {
    /// How many nodes of each kind.
    pub nodes: BTreeMap<String, u64>,
    /// How many relationships of each kind.
    pub relationships: BTreeMap<String, u64>,
    /// How many records, which only JSONL has.
    pub records: u64,
    /// For CSV files, the command that loads them when it is run in their folder.
    pub load_command: Option<String>,
}

impl ExportReport {
    fn count(&mut self, sheet: &Sheet, rows: u64) {
        (if sheet.is_node { &mut self.nodes } else { &mut self.relationships }).insert(sheet.kind.into(), rows);
    }
}

/// Has `fill` write a file, which takes the place of an earlier one only when it is whole.
pub(crate) fn replace_file<T>(path: &Path, fill: impl FnOnce(&mut File) -> Result<T>) -> Result<T> {
    // A link, a pipe or a device is written through.
    if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        return fill(&mut File::create(path).map_err(Error::io("write to", path))?);
    }
    let create = |partial: &Path| File::create_new(partial);
    let partial = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), create);
    let mut partial = partial.map_err(Error::io("create", path))?;
    let value = fill(partial.as_file_mut())?;
    partial.persist(path).map_err(|failure| Error::io("create", path)(failure.error))?;
    Ok(value)
}
