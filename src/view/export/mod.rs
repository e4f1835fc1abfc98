//! Writes the graph and the records for other programs. It holds no SQL.

pub(crate) mod jsonl;
pub(crate) mod neo4j;

use std::collections::BTreeMap;
use std::io::{self, Seek, Write};
use std::path::Path;

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::output::{Kind, Output};
use crate::base::progress::Progress;
use crate::index::Workspace;
use crate::store::Store;
use crate::store::graph::Sheet;

/// An export of records that is larger than this waits in a temporary file.
const SPOOL_BYTES: usize = 64 << 20;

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
    let kind = Kind { name: "a focal export", matches: &jsonl::is_export };
    let mut output = Output::create(file, &kind, &workspace.db_path)?;
    let report = write_jsonl(workspace, &mut output, file, options, progress)?;
    if !report.has_real_records
        && let Some(earlier) = output.earlier()
    {
        // Fake records may take the place of fake ones.
        let counts = |is_fake: bool| !is_fake || report.records == 0;
        if jsonl::has_record(earlier, counts).map_err(Error::io("read", file))? {
            return Err(Error::output_taken(file, "has records, of which this export would have none"));
        }
    }
    output.finish()?;
    Ok(report)
}

pub(crate) fn export_neo4j(workspace: &Workspace, folder: &Path, progress: &dyn Progress) -> Result<ExportReport> {
    workspace.ensure_indexed(progress)?;
    workspace.store.read(|| neo4j::write(&workspace.store, folder, &workspace.db_path))
}

fn write_jsonl(
    workspace: &Workspace,
    out: &mut dyn Write,
    name: &Path,
    options: &ExportOptions,
    progress: &dyn Progress,
) -> Result<ExportReport> {
    let warn = |error: Error| progress.warn(&format!("the records are exported as they were last stored: {error}"));
    if !options.records_only {
        match workspace.ensure_indexed(progress) {
            Err(error @ Error::CompileDatabaseGone { .. }) => warn(error),
            updated => updated?,
        }
        let has_graph = workspace.is_indexed()?;
        return workspace.store.read(|| jsonl::write(&workspace.store, out, name, has_graph));
    }
    // Damage may show only when some lines have been written.
    let spool = |store: &Store| {
        let mut lines = tempfile::spooled_tempfile(SPOOL_BYTES);
        let report = store.read(|| jsonl::write(store, &mut lines, &std::env::temp_dir(), false))?;
        Ok((lines, report))
    };
    let spooled = match workspace.refresh(progress) {
        Ok(()) => spool(&workspace.store),
        Err(error @ (Error::DamagedDatabase { .. } | Error::Cancelled)) => Err(error),
        Err(error) => {
            warn(error);
            spool(&workspace.store)
        }
    };
    let (mut lines, report) = match spooled {
        Err(Error::DamagedDatabase { .. }) => spool(&salvage(&workspace.store, progress)?)?,
        spooled => spooled?,
    };
    lines.rewind().map_err(Error::io("read a file in", std::env::temp_dir()))?;
    io::copy(&mut lines, out).and_then(|_| out.flush()).map_err(Error::io("write to", name))?;
    Ok(report)
}

fn salvage(store: &Store, progress: &dyn Progress) -> Result<Store> {
    let (salvaged, incomplete) = store.salvage()?;
    progress.warn(&if incomplete.is_empty() {
        "the database is damaged, but only in what can be rebuilt".into()
    } else {
        format!("the database is damaged, and some rows of these tables cannot be read: {}", incomplete.join(", "))
    });
    Ok(salvaged)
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
    #[serde(skip)]
    has_real_records: bool,
}

impl ExportReport {
    fn count(&mut self, sheet: &Sheet, rows: u64) {
        (if sheet.is_node { &mut self.nodes } else { &mut self.relationships }).insert(sheet.kind.into(), rows);
    }
}
