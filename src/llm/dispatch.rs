//! Sends requests: paced, within a time limit and the budget, and retried when that may help.

use std::cell::{Cell, RefCell};
use std::num::NonZeroU32;
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::Instant;

use super::embedder::Embedded;
pub(crate) use super::json::{Found, find as find_json};
use super::pace::{Budget, Pacer};
use super::spending::{Spending, Tokens};
use super::{Client, Embedder, Fault, FaultKind, Setting, estimate_tokens};

const FIRST_BACKOFF: Duration = Duration::from_millis(100);
const LONGEST_BACKOFF: Duration = Duration::from_secs(5);
/// Rate limits are counted by the minute, so the retries of a 429 must outlast one.
const LONGEST_RATE_BACKOFF: Duration = Duration::from_secs(60);
/// A server that asks for a longer pause is out of quota for the day.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(900);
/// After this many requests in a row have used up their retries, the server is taken to be down.
const MOST_FAILURES_IN_A_ROW: u32 = 8;
/// More than any built-in client needs. It bounds a client that never stops adapting.
const MOST_ADAPTATIONS: u32 = 8;

pub(crate) struct Limits {
    pub jobs: usize,
    pub rpm: Option<NonZeroU32>,
    pub tpm: Option<NonZeroU32>,
    pub timeout: Duration,
    pub retries: u32,
    pub budget_tokens: Option<u64>,
}

/// Why no more requests are sent.
#[derive(Debug, Clone)]
pub(crate) enum Halt {
    /// The budget cannot cover a request of this many tokens.
    Budget(u32),
    /// A request that may take this many tokens is more than the whole budget.
    OverBudget(u32),
    Fatal(String),
}

impl Halt {
    /// For the user.
    pub fn message(self) -> String {
        match self {
            Self::Fatal(message) => message,
            Self::OverBudget(tokens) => {
                format!(
                    "the next request may take {tokens} tokens, more than all of {}; raise it",
                    Setting::BudgetTokens
                )
            }
            Self::Budget(tokens) => format!(
                "the next request may take {tokens} tokens, more than is left of {}; run again to go on",
                Setting::BudgetTokens
            ),
        }
    }
}

/// Why one request has no reply.
#[derive(Debug)]
pub(crate) enum RequestError {
    Halted,
    TooLong(String),
    Failed(String),
}

/// What one request has been through.
#[derive(Default)]
pub(super) struct Tries {
    rejections: u32,
    failures: u32,
    adaptations: u32,
}

pub(crate) struct Dispatcher<'a, C: ?Sized = dyn Client + 'a> {
    pub(super) client: &'a C,
    timeout: Duration,
    retries: u32,
    pacer: Pacer,
    budget: Budget,
    spending: RefCell<Spending>,
    has_answered: Cell<bool>,
    failures_in_a_row: Cell<u32>,
    halt: RefCell<Option<Halt>>,
    halting: Notify,
}

impl<'a, C: ?Sized> Dispatcher<'a, C> {
    pub fn new(client: &'a C, limits: &Limits) -> Self {
        Self {
            client,
            timeout: limits.timeout,
            retries: limits.retries,
            pacer: Pacer::new(limits.jobs, limits.rpm, limits.tpm),
            budget: Budget::new(limits.budget_tokens),
            spending: RefCell::default(),
            has_answered: false.into(),
            failures_in_a_row: 0.into(),
            halt: None.into(),
            halting: Notify::new(),
        }
    }

    /// How many requests should be in flight now.
    pub fn jobs(&self) -> usize {
        self.pacer.jobs()
    }

    pub fn spending(&self) -> Spending {
        self.spending.borrow().clone()
    }

    pub fn halted(&self) -> Option<Halt> {
        self.halt.borrow().clone()
    }

    /// Lets the requests in flight finish, since they are paid for, and sends no more.
    pub fn halt(&self, reason: Halt) -> RequestError {
        self.halt.borrow_mut().get_or_insert(reason);
        self.halting.notify_waiters();
        RequestError::Halted
    }

    /// Waits until a request that met `fault` may be sent again, or says why it may not.
    pub(super) async fn recover(&self, fault: Fault, tries: &mut Tries) -> Result<(), RequestError> {
        match fault.kind {
            FaultKind::Adapted if tries.adaptations < MOST_ADAPTATIONS => {
                tries.adaptations += 1;
                return Ok(());
            }
            FaultKind::TooLong => return Err(RequestError::TooLong(fault.message)),
            FaultKind::Refused => return Err(RequestError::Failed(fault.message)),
            // Some servers answer 400 for a passing fault of their own.
            FaultKind::Rejected if tries.rejections == 0 && self.retries > 0 => tries.rejections += 1,
            FaultKind::Rejected => return Err(RequestError::Failed(fault.message)),
            FaultKind::Fatal => return Err(self.halt(Halt::Fatal(fault.message))),
            FaultKind::Unreachable if !self.has_answered.get() || tries.failures >= self.retries => {
                return Err(self.halt(Halt::Fatal(fault.message)));
            }
            _ if fault.retry_after > Some(LONGEST_RETRY_AFTER) => {
                let minutes = fault.retry_after.unwrap_or_default().as_secs() / 60;
                return Err(self.halt(Halt::Fatal(format!("{fault}; run the command again in {minutes} minutes"))));
            }
            FaultKind::RateLimited => self.pacer.overloaded(fault.retry_after),
            _ => {}
        }
        if tries.failures >= self.retries {
            return Err(self.give_up(&fault, tries.failures + 1));
        }
        self.unless_halted(tokio::time::sleep(backoff(&fault, tries.failures))).await?;
        tries.failures += 1;
        Ok(())
    }

    /// One trip to the server, within the pace, the time limit and the budget. `spent` counts a reply's tokens.
    pub(super) async fn round_trip<T>(
        &self,
        most: Tokens,
        call: impl Future<Output = Result<T, Fault>>,
        spent: impl FnOnce(&T) -> Tokens,
    ) -> Result<(Result<T, Fault>, Tokens, Duration), RequestError> {
        let most_tokens = most.total();
        if !self.unless_halted(self.budget.reserve(most_tokens.into())).await? {
            let could_fit = u64::from(most_tokens) <= self.budget.total;
            return Err(self.halt(if could_fit { Halt::Budget(most_tokens) } else { Halt::OverBudget(most_tokens) }));
        }
        self.unless_halted(self.pacer.admit(most_tokens)).await?;
        let start = Instant::now();
        let timed = tokio::time::timeout(self.timeout, call).await;
        let tokens = match &timed {
            Ok(Ok(reply)) => spent(reply),
            Ok(Err(fault)) => fault.spent,
            // A server may well charge for a request that we gave up on.
            Err(_) => Tokens::new(most.prompt, 0),
        };
        let result = timed.unwrap_or_else(|_| {
            let message = format!("no reply in {:?}; a slow model needs a larger {}", self.timeout, Setting::Timeout);
            Err(Fault::new(FaultKind::Transient, message))
        });
        self.budget.settle(most_tokens.into(), tokens.total().into());
        self.spending.borrow_mut().add(tokens);
        if result.is_ok() {
            self.has_answered.set(true);
            self.pacer.succeeded();
        }
        Ok((result, tokens, start.elapsed()))
    }

    pub(super) fn note_success(&self) {
        self.failures_in_a_row.set(0);
    }

    pub(super) fn give_up(&self, fault: &Fault, attempts: u32) -> RequestError {
        self.failures_in_a_row.update(|count| count + 1);
        if self.failures_in_a_row.get() >= MOST_FAILURES_IN_A_ROW {
            let advice = "check the server, and run the command again";
            self.halt(Halt::Fatal(format!(
                "{MOST_FAILURES_IN_A_ROW} requests in a row failed, the last so: {fault}; {advice}"
            )));
        }
        RequestError::Failed(format!("{fault} (attempts: {attempts})"))
    }

    async fn unless_halted<T>(&self, wait: impl Future<Output = T>) -> Result<T, RequestError> {
        if self.halted().is_some() {
            return Err(RequestError::Halted);
        }
        tokio::select! {
            biased;
            () = self.halting.notified() => Err(RequestError::Halted),
            value = wait => Ok(value),
        }
    }
}

impl Dispatcher<'_, Embedder> {
    /// A vector for each text, in order.
    pub async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, RequestError> {
        let tokens = texts.iter().map(|text| estimate_tokens(text)).fold(0, u32::saturating_add);
        let mut tries = Tries::default();
        loop {
            let spent = |embedded: &Embedded| Tokens::new(embedded.tokens.unwrap_or(tokens), 0);
            match self.round_trip(Tokens::new(tokens, 0), self.client.embed(texts), spent).await?.0 {
                Ok(embedded) => {
                    self.note_success();
                    return Ok(embedded.vectors);
                }
                Err(fault) => self.recover(fault, &mut tries).await?,
            }
        }
    }

    /// For the user.
    pub fn explain(&self, error: RequestError) -> String {
        match error {
            RequestError::TooLong(message) | RequestError::Failed(message) => message,
            RequestError::Halted => self.halted().map(Halt::message).unwrap_or_default(),
        }
    }
}

/// Doubles with each failure. The jitter keeps jobs that failed together from coming back together.
fn backoff(fault: &Fault, failures: u32) -> Duration {
    let longest = if fault.kind == FaultKind::RateLimited { LONGEST_RATE_BACKOFF } else { LONGEST_BACKOFF };
    let pause = match fault.retry_after {
        Some(_) => FIRST_BACKOFF,
        None => FIRST_BACKOFF.saturating_mul(1 << failures.min(16)).min(longest),
    };
    fault.retry_after.unwrap_or_default() + pause.mul_f64(0.5 + fastrand::f64())
}
