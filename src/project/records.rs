//! Writing records and conditions.

use std::path::Path;

use super::Project;
use crate::base::config::Config;
use crate::llm::{self, Client, ClientOptions};
use crate::summarize::annotate;
use crate::summarize::hints::resolve;
use crate::summarize::import;
use crate::summarize::next;
use crate::summarize::prune;
use crate::summarize::run::{self, Setup};
use crate::summarize::submit;
use crate::{
    Annotation, AnnotationsReport, Estimate, FactKind, ImportReport, NextOptions, NextReport, Progress, PruneOptions,
    PruneReport, ResolveOptions, ResolveReport, Result, Selector, SubmitOptions, SubmitReport, SubmitTarget,
    SummarizeOptions, SummarizeReport,
};

impl Project {
    /// Adds a condition to a function, which is built first if need be. Later runs keep it and show it to the model,
    /// and it makes no record stale. `kind` is [`FactKind::Precondition`] or [`FactKind::Postcondition`],
    /// and `expr` must pass the checks that a model's does.
    pub fn annotate(
        &self,
        function: &Selector,
        kind: FactKind,
        text: &str,
        expr: Option<&str>,
        progress: &dyn Progress,
    ) -> Result<Annotation> {
        annotate::annotate(self.writable()?, function, kind, text, expr, progress)
    }

    /// The manual and imported conditions of one built function, or all of them with the orphaned ones.
    pub fn annotations(&self, function: Option<&Selector>, progress: &dyn Progress) -> Result<AnnotationsReport> {
        annotate::annotations(&self.workspace, function, progress)
    }

    /// Removes manual or imported conditions by their ids, all or none, and gives them.
    pub fn unannotate(&self, ids: &[i64]) -> Result<AnnotationsReport> {
        annotate::unannotate(self.writable()?, ids)
    }

    /// Brings over the summaries and conditions in a JSONL export or a database of the semantic-indexer scripts, and
    /// builds the functions that they are about. The file is left as it was, and so is any current real record.
    pub fn import(&self, file: &Path, progress: &dyn Progress) -> Result<ImportReport> {
        import::import(self.writable()?, file, progress)
    }

    /// Hands out functions whose callees are described, under a lease that keeps them from other workers
    /// and from [`summarize`](Self::summarize). Each is answered with [`submit`](Self::submit).
    ///
    /// ```no_run
    /// # use focal::*;
    /// # fn my_model(instructions: &str, prompt: &str) -> String { String::new() }
    /// # fn work(project: &Project) -> Result<()> {
    /// let mut options = NextOptions::default();
    /// options.wait = std::time::Duration::MAX;
    /// while let Some(assignment) = project.next(&options, &Silent)?.assignments.pop() {
    ///     let record = my_model(&assignment.instructions, &assignment.prompt);
    ///     let target = SubmitTarget::Ticket(assignment.ticket);
    ///     let report = project.submit(&target, &record, &SubmitOptions::default(), &Silent)?;
    ///     eprintln!("{}: {:?} {:?}", report.function, report.status, report.complaints);
    /// }
    /// # Ok(()) }
    /// ```
    pub fn next(&self, options: &NextOptions, progress: &dyn Progress) -> Result<NextReport> {
        next::next(self.writable()?, options, progress)
    }

    /// Checks a record, given as JSON in the form of an [`Assignment`](crate::Assignment)'s schema, and stores it.
    /// `{"confirms_previous": true}` keeps the record that the function had.
    ///
    /// A record that is not taken is in the report, and is not an error.
    pub fn submit(
        &self,
        target: &SubmitTarget,
        record: &str,
        options: &SubmitOptions,
        progress: &dyn Progress,
    ) -> Result<SubmitReport> {
        submit::submit(self.writable()?, target, record, options, progress)
    }

    /// One of the built-in clients. The key for OpenAI and servers like it comes from `OPENAI_API_KEY`.
    pub fn client(&self, options: &ClientOptions) -> Result<Box<dyn Client>> {
        llm::connect(options, &Config::load(self.root())?.summarize, &|name| std::env::var(name).ok())
    }

    /// Gives each chosen function a current record, leaves first.
    ///
    /// It needs a Tokio runtime with time and I/O. The future borrows the database, so it is not `Send`.
    /// Each record is committed as it arrives, so dropping the future loses only the requests in flight.
    /// A function that fails, a bad key and a spent budget are in the report and are not errors.
    pub async fn summarize(
        &self,
        client: &dyn Client,
        options: &SummarizeOptions,
        progress: &dyn Progress,
    ) -> Result<SummarizeReport> {
        let plan = run::plan(self.writable()?, options, progress)?;
        Setup::new(&self.workspace, plan, client, options)?.summarize(progress).await
    }

    /// What [`summarize`](Self::summarize) would spend. It contacts no server.
    pub fn estimate(
        &self,
        client: &dyn Client,
        options: &SummarizeOptions,
        progress: &dyn Progress,
    ) -> Result<Estimate> {
        let plan = run::plan(&self.workspace, options, progress)?;
        Setup::new(&self.workspace, plan, client, options)?.estimate()
    }

    /// Removes the records, answers, vectors and logs of code that is no longer in the tree, such as that of other
    /// branches. Code that is not built or is excluded keeps its own, and a stale function keeps its last record.
    ///
    /// Unless it is forced, it refuses while a focal is missing or a file does not parse.
    pub fn prune(&self, options: &PruneOptions, progress: &dyn Progress) -> Result<PruneReport> {
        let workspace = if options.dry_run { &self.workspace } else { self.writable()? };
        prune::prune(workspace, options, progress)
    }

    /// Has a model choose the targets of hints among real functions, and links those with the origin `model`.
    ///
    /// It needs a Tokio runtime, as [`summarize`](Self::summarize) does. Each answer is committed as it arrives,
    /// so dropping the future loses only the requests in flight.
    /// A hint that fails, a bad key and a spent budget are in the report and are not errors.
    pub async fn resolve_hints(
        &self,
        client: &dyn Client,
        options: &ResolveOptions,
        progress: &dyn Progress,
    ) -> Result<ResolveReport> {
        let workspace = if options.dry_run { &self.workspace } else { self.writable()? };
        resolve::resolve_hints(workspace, client, options, progress).await
    }
}
