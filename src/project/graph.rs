//! Building closures, and queries of the index.

use std::ops::RangeInclusive;

use super::Project;
use crate::{
    BuildOptions, BuildReport, CallsOptions, CallsReport, DoctorReport, HintsOptions, HintsReport, ImpactReport,
    IndexOptions, IndexReport, Link, LinkSource, ListOptions, ListReport, Origin, PathReport, Progress, Result, Schema,
    Selector, SourceText, SqlOptions, SqlReport, UnlinkReport,
};

impl Project {
    /// Builds the closure of each focal function, beside those built before.
    pub fn build(&self, focals: &[Selector], options: &BuildOptions, progress: &dyn Progress) -> Result<BuildReport> {
        self.writable()?.build(focals, options, progress)
    }

    /// Builds every function in these files and folders. A relative path starts at the project's folder.
    pub fn build_in(&self, paths: &[String], options: &BuildOptions, progress: &dyn Progress) -> Result<BuildReport> {
        self.writable()?.build_in(paths, options, progress)
    }

    /// Builds the functions whose text differs from that in a git revision, and those of untracked files.
    pub fn build_changed(
        &self,
        revision: &str,
        options: &BuildOptions,
        progress: &dyn Progress,
    ) -> Result<BuildReport> {
        self.writable()?.build_changed(revision, options, progress)
    }

    /// The calls that lead to a function. Like every query, this makes the index if there is none.
    pub fn callers(&self, function: &Selector, options: &CallsOptions, progress: &dyn Progress) -> Result<CallsReport> {
        self.workspace.callers(function, options, progress)
    }

    /// The calls that a function makes, and those that its callees make.
    pub fn callees(&self, function: &Selector, options: &CallsOptions, progress: &dyn Progress) -> Result<CallsReport> {
        self.workspace.callees(function, options, progress)
    }

    /// A shortest chain of calls from one function to another. From a function to itself, that is a cycle.
    pub fn path(&self, from: &Selector, to: &Selector, progress: &dyn Progress) -> Result<PathReport> {
        self.workspace.path(from, to, progress)
    }

    /// Indexes the project if need be, and says how well that went.
    pub fn doctor(&self, options: &IndexOptions, progress: &dyn Progress) -> Result<DoctorReport> {
        self.workspace.doctor(options, progress)
    }

    /// Lists the open hints, each of which [`link`](Self::link) or [`resolve_hints`](Self::resolve_hints) can settle.
    pub fn hints(&self, options: &HintsOptions, progress: &dyn Progress) -> Result<HintsReport> {
        self.workspace.hints(options, progress)
    }

    /// Finds what the changes since a git revision reach. Uncommitted and untracked files count.
    pub fn impact(&self, revision: &str, progress: &dyn Progress) -> Result<ImpactReport> {
        self.workspace.impact(revision, progress)
    }

    /// Fills the whole-project tables. From then on, every call that reads source keeps them up to date.
    pub fn index(&self, options: &IndexOptions, progress: &dyn Progress) -> Result<IndexReport> {
        self.writable()?.index(options, progress)
    }

    /// Adds an edge, which built closures follow at once and indexing leaves alone.
    /// `origin` is [`Origin::Manual`] or [`Origin::Model`].
    pub fn link(&self, from: &LinkSource, callee: &Selector, origin: Origin, progress: &dyn Progress) -> Result<Link> {
        self.writable()?.link(from, callee, origin, progress)
    }

    /// Removes the links from a function or a hint: those to `callee`, or all.
    /// [`resolve_hints`](Self::resolve_hints) does not put them back.
    pub fn unlink(
        &self,
        from: &LinkSource,
        callee: Option<&Selector>,
        progress: &dyn Progress,
    ) -> Result<UnlinkReport> {
        self.writable()?.unlink(from, callee, progress)
    }

    /// Lists the project's symbols.
    pub fn list(&self, options: &ListOptions, progress: &dyn Progress) -> Result<ListReport> {
        self.workspace.list(options, progress)
    }

    /// The text of a function's definition. It needs no index and builds nothing.
    pub fn source(&self, function: &Selector, progress: &dyn Progress) -> Result<SourceText> {
        self.workspace.source(function, progress)
    }

    /// Some lines of a file, counted from 1. The range may end after the file does.
    ///
    /// A relative path starts at the project's folder. A file that is hidden, ignored, excluded or outside the project
    /// is refused, also through a link, and so is a path with `..`.
    pub fn source_lines(&self, file: &str, lines: RangeInclusive<u32>, progress: &dyn Progress) -> Result<SourceText> {
        self.workspace.source_lines(file, lines, progress)
    }

    /// Runs one query, which cannot write, attach another file or change a setting. It waits for no writer.
    pub fn sql(&self, query: &str, options: &SqlOptions, progress: &dyn Progress) -> Result<SqlReport> {
        self.workspace.sql(query, options, progress)
    }

    /// Describes the tables that [`Project::sql`] and pipelines can rely on.
    pub fn schema(&self) -> Result<Schema> {
        self.workspace.schema()
    }
}
