//! `summarize`: has a model describe the built functions, or says what that would cost.

use std::cell::RefCell;

use super::force::Force;
use super::forecast::{Forecast, Kind, forecast};
use super::job::{FunctionJob, Outcomes};
use super::ledger::{Ledger, Policy};
use super::plan::{Plan, REQUEST_WEIGHT};
use super::report::{Estimate, Failure, SummarizeReport};
use super::rollup::counts::count_rollups;
use super::rollup::{self, job::RollupJob};
use super::{material, refresh_records};
use crate::base::config::Config;
use crate::base::error::{Error, Result};
use crate::base::progress::{Progress, Silent};
use crate::base::selector::Selector;
use crate::index::{ConditionChecker, Workspace};
use crate::llm::job::Runner;
use crate::llm::options::with_run_options;
use crate::llm::prompt::Window;
use crate::llm::scheduler::Node;
use crate::llm::sender::Sender;
use crate::llm::templates::Templates;
use crate::llm::{Client, Provider};

with_run_options! {
    /// What to summarize, and within which limits. What is left out comes from `focal.toml`, or has a default.
    pub struct SummarizeOptions {
        /// The functions whose closures to summarize, built first if need be. With none, all that is built.
        pub focals: Vec<Selector>,
        /// Builds and summarizes every function of the project, and then its types, namespaces, files and folders.
        pub all: bool,
        /// Writes current records again.
        pub force: bool,
    }
}

/// Builds what the options name, and makes tasks of it.
pub(crate) fn plan(workspace: &Workspace, options: &SummarizeOptions, progress: &dyn Progress) -> Result<Plan> {
    if options.all {
        workspace.ensure_indexed(progress)?;
        workspace.ensure_all_built(progress)?;
    }
    let roots: Vec<_> =
        workspace.ensure_built(&options.focals, progress)?.iter().map(|place| place.function_id).collect();
    let store = &workspace.store;
    // One snapshot, so that each question is about the text that its key hashes, whatever is built later.
    let plan = store.read(|| {
        let mut plan = Plan::load(store, (!options.all && !roots.is_empty()).then_some(&roots))?;
        plan.frozen = material::freeze(store, &plan)?;
        if options.all {
            plan.rollups = rollup::outline::load(store)?;
        }
        Ok(plan)
    })?;
    if plan.functions.is_empty() && plan.rollups.is_empty() {
        return Err(if options.all {
            Error::NoFunctions
        } else {
            Error::NothingBuilt { action: "summarize", command: "summarize" }
        });
    }
    Ok(plan)
}

/// What a run and its forecast both start from.
pub(crate) struct Setup<'a> {
    pub workspace: &'a Workspace,
    pub plan: Plan,
    pub templates: Templates,
    pub checker: ConditionChecker<'a>,
    /// As far as it is known with no server.
    pub window: Window,
    client: &'a dyn Client,
    options: &'a SummarizeOptions,
    config: Config,
    force: Option<Force>,
}

impl<'a> Setup<'a> {
    pub fn new(
        workspace: &'a Workspace,
        plan: Plan,
        client: &'a dyn Client,
        options: &'a SummarizeOptions,
    ) -> Result<Self> {
        let (config, templates) = (Config::load(&workspace.root)?, Templates::load(options.prompts.as_deref())?);
        let window = options.run_options().window(&config.summarize)?;
        let mut force = None;
        if options.force {
            let subject = format!("records {} {:?}", options.all, options.focals);
            let store = &workspace.store;
            force = Some(Force::new(store, &subject, client, &templates, store.newest_record_id()?)?);
        }
        let checker = ConditionChecker::new(workspace);
        Ok(Self { workspace, plan, templates, checker, window, client, options, config, force })
    }

    /// The project's description.
    pub fn project(&self) -> Option<&str> {
        self.config.project.description.as_deref()
    }

    pub(super) fn ledger(&self) -> Result<Ledger<'_>> {
        let (store, is_fake) = (&self.workspace.store, self.client.provider() == Provider::Fake.as_str());
        let redo_through = self.force.as_ref().map_or(0, |force| force.redo_through);
        Ledger::new(store, &self.plan, Policy { is_fake, redo_through })
    }

    pub fn estimate(&self) -> Result<Estimate> {
        let Forecast { spending, sections, functions, rollups } = forecast(self, Kind::BySection)?;
        Ok(Estimate {
            total_functions: self.plan.functions.len(),
            to_summarize: functions,
            total_rollups: self.plan.rollups.iter().filter(|node| node.head.part_of.is_none()).count(),
            rollups_to_summarize: rollups,
            requests_if_confirmed: forecast(self, Kind::Confirming)?.spending.requests,
            prompt_tokens_by_section: sections.unwrap_or_default(),
            spending: spending.priced(&self.config, self.client.model()),
        })
    }

    pub async fn summarize(&self, progress: &dyn Progress) -> Result<SummarizeReport> {
        let Self { workspace, plan, client, config, .. } = self;
        let options = self.options.run_options();
        let limits = options.limits(&config.summarize, client.provider());
        let mut window = self.window;
        // A run with nothing to ask should not need the server.
        if !self.is_settled()? {
            if let Some(host) = client.host() {
                let estimate = forecast(self, Kind::Plain)?.spending.priced(config, client.model());
                estimate.announce(&workspace.root, &host, limits.budget_tokens, progress)?;
            }
            window = options.window_of(&config.summarize, *client).await?;
        }
        let sender = Sender::new(&workspace.store, *client, &self.templates, &limits, window);
        if !plan.rollups.is_empty() {
            workspace.store.keep_rollups()?;
        }
        if let Some(force) = &self.force {
            force.begin(&workspace.store)?;
        }
        let (functions, rollups) = self.run_jobs(&sender, progress).await?;

        if let Some(force) = &self.force
            && sender.dispatcher.halted().is_none()
            && functions.failures.is_empty()
            && rollups.failures.is_empty()
        {
            force.end(&workspace.store)?;
        }
        // The source may have been edited meanwhile. If it cannot be read now, the next command says why.
        let _ = workspace.refresh(&Silent);

        let summarized: Vec<_> = functions.written.intersection(&functions.finished).collect();
        let failure = |(at, reason): (usize, _)| Failure { function: plan.functions[at].place.clone(), reason };
        let stopped = match sender.dispatcher.halted() {
            Some(halt) => Some(halt.message()),
            None if functions.spared.is_empty() && rollups.spared.is_empty() => None,
            None => Some("a fake run never replaces a real record, even a stale one; run with a real model".into()),
        };
        Ok(SummarizeReport {
            total_functions: plan.functions.len(),
            summarized: summarized.len(),
            confirmed: summarized.iter().filter(|function| !functions.revised.contains(function)).count(),
            reused: functions.finished.len() - summarized.len(),
            remaining: plan.functions.len() - functions.finished.len(),
            failures: functions.failures.into_iter().map(failure).collect(),
            rollups: count_rollups(workspace, &plan.rollups, rollups)?,
            stopped,
            spending: sender.dispatcher.spending().priced(config, client.model()),
        })
    }

    /// Gives what became of the functions, and of the roll-ups.
    async fn run_jobs(&self, sender: &Sender<'_>, progress: &dyn Progress) -> Result<(Outcomes, Outcomes)> {
        let _refresh = RefreshOnDrop(self.workspace);
        let runner = Runner::start(sender, &self.workspace.db_path, progress)?;
        let ledger = self.ledger()?;
        let rollup_ledger = ledger.for_rollups()?;
        let (functions, rollups) = (RefCell::default(), RefCell::default());
        let work = async |at: usize| match self.plan.tasks.get(at) {
            Some(task) => {
                runner.run(FunctionJob { task, setup: self, ledger: &ledger, outcomes: &functions, progress }).await
            }
            None => {
                let (node, project) = (at - self.plan.tasks.len(), self.project());
                runner.run(RollupJob { node, project, ledger: &rollup_ledger, outcomes: &rollups, progress }).await
            }
        };
        let (mut nodes, awaited) = (self.plan.nodes(), self.plan.awaited_by_rollups());
        nodes.extend(awaited.iter().map(|after| Node { after, weight: REQUEST_WEIGHT }));
        progress.stage("summarizing", Some((self.plan.functions.len() + awaited.len()) as u64));
        runner.run_all(&nodes, work).await?;
        Ok((functions.take(), rollups.take()))
    }

    /// Whether a run would ask nothing.
    fn is_settled(&self) -> Result<bool> {
        let ledger = self.ledger()?;
        for task in &self.plan.tasks {
            if ledger.reuse(task)?.is_some() {
                return Ok(false);
            }
        }
        let rollups = ledger.for_rollups()?;
        for node in 0..self.plan.rollups.len() {
            let rollup::ledger::Verdict::Reuse = rollups.decide(node)? else { return Ok(false) };
        }
        Ok(true)
    }
}

/// However a run ends, the callers of what it revised must show as stale.
struct RefreshOnDrop<'a>(&'a Workspace);

impl Drop for RefreshOnDrop<'_> {
    fn drop(&mut self) {
        // The records are safe either way, and the next command refreshes again.
        let _ = refresh_records(&self.0.store);
    }
}
