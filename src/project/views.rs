//! Reading what is known.

use std::io::Write;
use std::path::Path;

use super::Project;
use crate::view::brief;
use crate::view::export;
use crate::view::info;
use crate::view::log;
use crate::view::report;
use crate::view::rollups;
use crate::view::search::rank;
use crate::view::search::vectors;
use crate::view::show;
use crate::view::status;
use crate::{
    Brief, BriefOptions, EmbedOptions, EmbedReport, ExportOptions, ExportReport, FunctionReport, Progress, ProjectInfo,
    ReportOptions, ReportPage, RequestLog, Result, RollupLog, RollupReport, SearchOptions, SearchReport, Selector,
    Status,
};

impl Project {
    /// All that is needed to write a test of a function, within a budget. It makes the index, and builds the function.
    pub fn brief(&self, function: &Selector, options: &BriefOptions, progress: &dyn Progress) -> Result<Brief> {
        brief::brief(&self.workspace, function, options, progress)
    }

    /// Stores a vector of each function's source and of each summary, unless the model has one of that text.
    ///
    /// It needs a Tokio runtime with time and I/O, and the future is not `Send`. Each batch is committed as it arrives,
    /// so dropping the future loses only the requests in flight. A bad key and a spent budget are in the report.
    pub async fn embed(&self, options: &EmbedOptions, progress: &dyn Progress) -> Result<EmbedReport> {
        let workspace = if options.client.dry_run { &self.workspace } else { self.writable()? };
        vectors::embed(workspace, options, progress).await
    }

    /// Searches names, comments, code, summaries and conditions as they are now. It indexes the project if need be.
    ///
    /// If [`embed`](Self::embed) has stored vectors and the user has named their server, the query is sent there,
    /// and the two rankings are merged. A server that cannot be used is a warning in the report, and not an error.
    pub fn search(&self, query: &str, options: &SearchOptions, progress: &dyn Progress) -> Result<SearchReport> {
        rank::search(&self.workspace, query, options, progress)
    }

    /// Streams the graph and the records as JSON Lines, which [`Project::import`] reads.
    /// The records alone can also be had from a damaged database, or one whose project is gone.
    pub fn export_jsonl(
        &self,
        out: &mut dyn Write,
        options: &ExportOptions,
        progress: &dyn Progress,
    ) -> Result<ExportReport> {
        export::export_jsonl(&self.workspace, out, options, progress)
    }

    /// The same into a file, which replaces only an export, only when it is whole, and never one that has records
    /// if it has none itself.
    pub fn export_jsonl_file(
        &self,
        file: &Path,
        options: &ExportOptions,
        progress: &dyn Progress,
    ) -> Result<ExportReport> {
        export::export_jsonl_file(&self.workspace, file, options, progress)
    }

    /// Writes the graph into a folder, as CSV files for `neo4j-admin database import`.
    pub fn export_neo4j(&self, folder: &Path, progress: &dyn Progress) -> Result<ExportReport> {
        export::export_neo4j(&self.workspace, folder, progress)
    }

    /// The project at a glance, once what is stored is up to date with the source. It makes no index.
    pub fn info(&self, progress: &dyn Progress) -> Result<ProjectInfo> {
        info::info(&self.workspace, progress)
    }

    /// The requests about a built function, or about the hints of one that is only indexed.
    pub fn log(&self, function: &Selector) -> Result<RequestLog> {
        log::log(&self.workspace, function)
    }

    /// Writes one HTML page that works offline, once what is built is up to date with the source.
    ///
    /// It replaces only an earlier report, and only when it is whole.
    pub fn report(&self, out: &Path, options: &ReportOptions, progress: &dyn Progress) -> Result<ReportPage> {
        report::report(&self.workspace, out, options, progress)
    }

    /// The roll-up of a type or namespace by name, of a file or folder by path, or of the project by `.`.
    /// None if `name` names a built function, or nothing: [`show`](Self::show) answers for those.
    pub fn show_rollup(&self, name: &Selector, progress: &dyn Progress) -> Result<Option<RollupReport>> {
        rollups::show_rollup(&self.workspace, name, progress)
    }

    /// The requests about a roll-up, which is named as for [`show_rollup`](Self::show_rollup).
    pub fn log_rollup(&self, name: &Selector) -> Result<Option<RollupLog>> {
        rollups::log_rollup(&self.workspace, name)
    }

    /// All that is known of a built function, once it is brought up to date with the source.
    pub fn show(&self, function: &Selector, progress: &dyn Progress) -> Result<FunctionReport> {
        show::show(&self.workspace, function, progress)
    }

    /// How far the built functions have come, once they are brought up to date with the source.
    pub fn status(&self, progress: &dyn Progress) -> Result<Status> {
        status::status(&self.workspace, progress)
    }
}
