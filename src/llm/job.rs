//! The one loop of paid work: a job is looked at, leased, asked and committed.
//!
//! Whether a job is pending is read from the database alone, so a run can die at any moment and several can share the work.

use std::cell::RefCell;
use std::path::Path;
use std::time::Duration;

use super::dispatch::{Halt, RequestError};
use super::lease::Holder;
use super::scheduler::{self, Node};
use super::sender::{JobError, Sender};
use crate::base::error::Result;
use crate::base::progress::Progress;

/// How often a job that another run holds is looked at again.
const LEASE_POLL: Duration = Duration::from_millis(50);

/// Something that a model is paid for once.
pub(crate) trait Job {
    /// What is left to do.
    type Work;
    type Answer;

    /// For the user.
    fn name(&self) -> String;

    /// The key that names the job in leases, failures and the log, and its work. `None` if there is nothing to ask.
    fn pending(&self) -> Result<Option<(String, Self::Work)>>;

    async fn ask(&self, sender: &Sender<'_>, key: &str, work: &Self::Work) -> Result<Self::Answer, JobError>;

    /// Stores the answer and ends the job, in one transaction.
    fn commit(&self, key: &str, work: &Self::Work, answer: Self::Answer) -> Result<()>;

    /// Hears why the job got no answer. The reason is stored already.
    fn failed(&self, work: &Self::Work, reason: String);
}

/// A live run. Dropping it gives up its leases.
pub(crate) struct Runner<'a> {
    sender: &'a Sender<'a>,
    holder: Holder<'a>,
    progress: &'a dyn Progress,
}

impl<'a> Runner<'a> {
    pub fn start(sender: &'a Sender<'a>, database: &Path, progress: &'a dyn Progress) -> Result<Self> {
        if let Some(warning) = sender.room.window().shortfall() {
            progress.warn(&warning);
        }
        Ok(Self { sender, holder: Holder::register(sender.store, database)?, progress })
    }

    /// Calls `work` on each node, in the scheduler's order. The first error lets the requests in flight finish.
    pub async fn run_all(&self, nodes: &[Node<'_>], work: impl AsyncFn(usize) -> Result<bool>) -> Result<()> {
        let (dispatcher, first_error) = (&self.sender.dispatcher, RefCell::new(None));
        let work_or_halt = async |node: usize| {
            work(node).await.unwrap_or_else(|error| {
                dispatcher.halt(Halt::Fatal(error.to_string()));
                first_error.borrow_mut().get_or_insert(error);
                false
            })
        };
        scheduler::run(nodes, || dispatcher.jobs(), work_or_halt).await;
        first_error.take().map_or(Ok(()), Err)
    }

    /// Sees one job to its end, and says whether those that wait for it can go on.
    pub async fn run(&self, job: impl Job) -> Result<bool> {
        let store = self.sender.store;
        let mut has_warned = false;
        while let Some((key, _)) = job.pending()? {
            if self.sender.dispatcher.halted().is_some() {
                return Ok(false);
            }
            if store.write(|| self.holder.try_lease(&key))? {
                return self.run_leased(&job, &key).await;
            }
            // An agent may have gone away, and then the wait is long.
            if !has_warned && store.lease(&key)?.is_some_and(|(_, expires)| expires) {
                let name = job.name();
                self.progress
                    .warn(&format!("`focal next` handed out {name}; waiting until it is done or its lease ends"));
                has_warned = true;
            }
            tokio::time::sleep(LEASE_POLL).await;
        }
        Ok(true)
    }

    async fn run_leased(&self, job: &impl Job, key: &str) -> Result<bool> {
        let store = self.sender.store;
        // Another run may have committed the answer and let go of the lease since the last look.
        let Some((_, work)) = job.pending()? else { return store.release_lease(key).map(|()| true) };
        let reason = match job.ask(self.sender, key, &work).await {
            Ok(answer) => return job.commit(key, &work, answer).map(|()| true),
            Err(JobError::Internal(error)) => return Err(error),
            Err(JobError::Request(RequestError::Halted)) => return store.release_lease(key).map(|()| false),
            Err(JobError::Request(RequestError::TooLong(reason) | RequestError::Failed(reason))) => reason,
            Err(JobError::Unusable(reason)) => reason,
        };
        store.write(|| store.end_job(key, Some(&reason)))?;
        job.failed(&work, reason);
        Ok(false)
    }
}
