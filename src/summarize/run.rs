//! One run over a plan: each task is decided, leased, asked and committed, in the scheduler's order.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use super::Setup;
use super::interview::Interviewer;
use super::lease::Holder;
use super::ledger::{Decision, Ledger, Verdict};
use super::plan::{Pass, REQUEST_WEIGHT, Task};
use super::sender::Sender;
use super::{rollup, scheduler};
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::llm::dispatch::{Dispatcher, Halt, Limits, Usage};

/// How often a task that another run holds is looked at again.
pub(crate) const LEASE_POLL: Duration = Duration::from_millis(50);

/// What a run did.
pub(crate) struct Tally {
    pub functions: Outcomes,
    pub rollups: Outcomes,
    pub usage: Usage,
    pub halt: Option<Halt>,
}

/// What became of the functions, or of the roll-ups, by position in the plan.
#[derive(Default)]
pub(crate) struct Outcomes {
    /// Those that got a new record.
    pub written: BTreeSet<usize>,
    /// Those of them whose revision changed.
    pub revised: BTreeSet<usize>,
    /// Those that have their final record, new or not.
    pub finished: BTreeSet<usize>,
    /// Those whose stale real record a fake run left alone.
    pub spared: BTreeSet<usize>,
    pub failures: Vec<(usize, String)>,
}

pub(crate) async fn run(setup: &Setup<'_>, database: &Path, limits: &Limits, progress: &dyn Progress) -> Result<Tally> {
    let holder = Holder::register(setup.store, database)?;
    let ledger = setup.ledger()?;
    let dispatcher = Dispatcher::new(setup.client, limits);
    let sender = Sender {
        store: setup.store,
        client: setup.client,
        dispatcher: &dispatcher,
        prompts: setup.prompts,
        window: Cell::new(setup.window()),
    };
    let interviewer = Interviewer { ledger: &ledger, sender: &sender, project: setup.project, exists: setup.exists };
    let run = Run { ledger: &ledger, holder: &holder, interviewer: &interviewer, progress, tally: RefCell::default() };
    let rollup_ledger = ledger.for_rollups()?;
    let rollups = rollup::run::Run {
        ledger: &rollup_ledger,
        holder: &holder,
        interviewer: &interviewer,
        progress,
        outcomes: RefCell::default(),
    };

    let tasks = &setup.plan.tasks;
    let (mut nodes, awaited) = (setup.plan.nodes(), setup.plan.awaited_by_rollups());
    nodes.extend(awaited.iter().map(|after| scheduler::Node { after, weight: REQUEST_WEIGHT }));
    let first_error: RefCell<Option<Error>> = RefCell::new(None);
    let work = async |task: usize| {
        let outcome = match tasks.get(task) {
            Some(task) => run.work(task).await,
            None => rollups.work(task - tasks.len()).await,
        };
        outcome.unwrap_or_else(|error| {
            dispatcher.halt(Halt::Fatal(error.to_string()));
            first_error.borrow_mut().get_or_insert(error);
            false
        })
    };
    progress.stage("summarizing", Some((setup.plan.functions.len() + awaited.len()) as u64));
    scheduler::run(&nodes, || dispatcher.jobs(), work).await;
    match first_error.take() {
        Some(error) => Err(error),
        None => Ok(Tally {
            functions: run.tally.take(),
            rollups: rollups.outcomes.take(),
            usage: dispatcher.usage(),
            halt: dispatcher.halted(),
        }),
    }
}

struct Run<'a> {
    ledger: &'a Ledger<'a>,
    holder: &'a Holder<'a>,
    interviewer: &'a Interviewer<'a>,
    progress: &'a dyn Progress,
    tally: RefCell<Outcomes>,
}

impl Run<'_> {
    /// Whether the tasks that wait for this one can go on.
    async fn work(&self, task: &Task) -> Result<bool> {
        let (ledger, store) = (self.ledger, self.ledger.store);
        let mut is_explained = false;
        loop {
            let decision = ledger.decide(task)?;
            match &decision.verdict {
                Verdict::Reuse { turns, is_stored } => {
                    if !is_stored {
                        store.write(|| ledger.store_turns(task, &decision, turns))?;
                    }
                    ledger.settle(task, &decision, turns);
                    self.finish(task);
                    return Ok(true);
                }
                Verdict::Ask { .. } if ledger.would_displace_real(task) => {
                    self.tally.borrow_mut().spared.extend(&task.members);
                    return Ok(true);
                }
                Verdict::Ask { .. } if self.interviewer.sender.dispatcher.halted().is_some() => return Ok(false),
                Verdict::Ask { .. } => {}
            }
            // Another run may have committed the records and let go of the lease since the look above.
            let lease = || {
                let decision = ledger.decide(task)?;
                let is_open = matches!(decision.verdict, Verdict::Ask { .. });
                Ok((is_open && self.holder.try_lease(&decision.job)?).then_some(decision))
            };
            if let Some(decision) = store.write(lease)? {
                return self.ask(task, &decision).await;
            }
            // An agent may have gone away, and then the wait is long.
            if !is_explained && store.lease(&decision.job)?.is_some_and(|(_, expires)| expires) {
                let name = ledger.plan.name(task.members[0]);
                self.progress
                    .warn(&format!("`focal next` handed out {name}; waiting until it is done or its lease ends"));
                is_explained = true;
            }
            tokio::time::sleep(LEASE_POLL).await;
        }
    }

    async fn ask(&self, task: &Task, decision: &Decision) -> Result<bool> {
        let store = self.ledger.store;
        let reason = match self.interviewer.records(task, decision).await {
            Ok(records) => {
                let turns = self.ledger.commit(task, decision, &records)?;
                self.ledger.settle(task, decision, &turns);
                self.finish(task);
                let mut tally = self.tally.borrow_mut();
                tally.written.extend(decision.positions());
                tally.revised.extend(decision.positions().zip(&turns).filter(|pair| pair.1.changed).map(|pair| pair.0));
                return Ok(true);
            }
            Err(setback) => setback.end_job(store, &decision.job)?,
        };
        let Some(reason) = reason else { return Ok(false) };
        for member in decision.positions() {
            self.progress.warn(&format!("{} failed: {reason}", self.ledger.plan.name(member)));
            self.tally.borrow_mut().failures.push((member, reason.clone()));
        }
        Ok(false)
    }

    fn finish(&self, task: &Task) {
        if task.pass != Pass::First {
            self.tally.borrow_mut().finished.extend(&task.members);
            task.members.iter().for_each(|&member| self.progress.step(self.ledger.plan.name(member)));
        }
    }
}
