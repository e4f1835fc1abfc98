//! Gets one whole reply out of a client: paced, within a time limit and the budget, and retried when that may help.

use std::cell::{Cell, RefCell};
use std::num::NonZeroU32;
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::Instant;

pub(crate) use super::json::{Found, find as find_json};
use super::pace::{Budget, Pacer};
use super::spending::Spending;
use super::{Client, Embedder, Fault, FaultKind, Reply, Request, Setting, estimate_tokens};
use crate::base::record::LoggedRequest;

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
    Fatal(String),
}

impl Halt {
    /// For the user.
    pub fn message(self) -> String {
        match self {
            Self::Fatal(message) => message,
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

/// One trip to the server, for the log.
pub(crate) struct Attempt<'a> {
    pub reply: Option<&'a str>,
    pub error: Option<&'a str>,
    pub prompt_tokens: u32,
    pub reply_tokens: u32,
    pub elapsed: Duration,
}

impl Attempt<'_> {
    pub fn logged(&self, purpose: &str, client: &dyn Client, request: &Request) -> LoggedRequest {
        LoggedRequest {
            purpose: purpose.into(),
            provider: client.provider().into(),
            model: client.model().into(),
            elapsed_ms: self.elapsed.as_millis().try_into().unwrap_or(u32::MAX),
            prompt_tokens: self.prompt_tokens,
            reply_tokens: self.reply_tokens,
            system_prompt: request.system.clone(),
            user_prompt: request.user.clone(),
            reply: self.reply.map(Into::into),
            error: self.error.map(Into::into),
            ..LoggedRequest::default()
        }
    }
}

/// Of a prompt and of its reply.
type Tokens = (u32, u32);

/// What one request has been through.
#[derive(Default)]
struct Tries {
    failures: u32,
    adaptations: u32,
}

pub(crate) struct Dispatcher<'a, C: ?Sized = dyn Client + 'a> {
    client: &'a C,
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
    async fn recover(&self, fault: Fault, tries: &mut Tries) -> Result<(), RequestError> {
        match fault.kind {
            FaultKind::Adapted if tries.adaptations < MOST_ADAPTATIONS => {
                tries.adaptations += 1;
                return Ok(());
            }
            FaultKind::TooLong => return Err(RequestError::TooLong(fault.message)),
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
    async fn round_trip<T>(
        &self,
        most: Tokens,
        call: impl Future<Output = Result<T, Fault>>,
        spent: impl FnOnce(&T) -> Tokens,
    ) -> Result<(Result<T, Fault>, Tokens, Duration), RequestError> {
        let most_tokens = most.0.saturating_add(most.1);
        if !self.unless_halted(self.budget.reserve(most_tokens.into())).await? {
            return Err(self.halt(Halt::Budget(most_tokens)));
        }
        self.unless_halted(self.pacer.admit(most_tokens)).await?;
        let start = Instant::now();
        let timed = tokio::time::timeout(self.timeout, call).await;
        let (prompt_tokens, reply_tokens) = match &timed {
            Ok(Ok(reply)) => spent(reply),
            Ok(Err(_)) => (0, 0),
            // A server may well charge for a request that we gave up on.
            Err(_) => (most.0, 0),
        };
        let result = timed.unwrap_or_else(|_| {
            let message = format!("no reply in {:?}; a slow model needs a larger {}", self.timeout, Setting::Timeout);
            Err(Fault::new(FaultKind::Transient, message))
        });
        self.budget.settle(most_tokens.into(), u64::from(prompt_tokens) + u64::from(reply_tokens));
        self.spending.borrow_mut().add_request(prompt_tokens, reply_tokens);
        if result.is_ok() {
            self.has_answered.set(true);
            self.pacer.succeeded();
        }
        Ok((result, (prompt_tokens, reply_tokens), start.elapsed()))
    }

    fn give_up(&self, fault: &Fault, attempts: u32) -> RequestError {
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

impl<'a> Dispatcher<'a> {
    /// The text of a reply that is neither empty nor cut. `log` hears of every attempt.
    pub async fn send(&self, mut request: Request, log: &dyn Fn(Attempt)) -> Result<String, RequestError> {
        let mut tries = Tries::default();
        let most_reply_tokens = request.reply_tokens.saturating_mul(4);
        loop {
            let fault = match self.attempt(&request, log).await? {
                Ok(reply) if is_whole(&reply) => {
                    self.failures_in_a_row.set(0);
                    return Ok(reply.text);
                }
                Ok(reply) => {
                    if reply.cut_short {
                        // Either the reply needs more room, or the model is in a loop that some heat will break.
                        let room = request.context_tokens.saturating_sub(request.prompt_tokens());
                        let doubled = request.reply_tokens.saturating_mul(2).min(most_reply_tokens);
                        request.reply_tokens = doubled.min(room).max(request.reply_tokens);
                        request.temperature = (request.temperature + 0.25).min(1.0);
                    }
                    Fault::new(FaultKind::Transient, unfinished())
                }
                Err(fault) => fault,
            };
            self.recover(fault, &mut tries).await?;
        }
    }

    async fn attempt(&self, request: &Request, log: &dyn Fn(Attempt)) -> Result<Result<Reply, Fault>, RequestError> {
        let spent = |reply: &Reply| {
            (
                reply.prompt_tokens.unwrap_or_else(|| request.prompt_tokens()),
                reply.reply_tokens.unwrap_or_else(|| estimate_tokens(&reply.text)),
            )
        };
        let call = async { self.client.complete(request).await };
        let (result, (prompt_tokens, reply_tokens), elapsed) =
            self.round_trip((request.prompt_tokens(), request.reply_tokens), call, spent).await?;
        let error = match &result {
            Ok(reply) => (!is_whole(reply)).then(unfinished),
            Err(fault) => Some(fault.message.clone()),
        };
        let reply = result.as_ref().ok().map(|reply| reply.text.as_str());
        log(Attempt { reply, error: error.as_deref(), prompt_tokens, reply_tokens, elapsed });
        Ok(result)
    }
}

impl Dispatcher<'_, Embedder> {
    /// A vector for each text, in order.
    pub async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, RequestError> {
        let tokens = texts.iter().map(|text| estimate_tokens(text)).fold(0, u32::saturating_add);
        let mut tries = Tries::default();
        loop {
            match self.round_trip((tokens, 0), self.client.embed(texts), |it| (it.tokens.unwrap_or(tokens), 0)).await?.0
            {
                Ok(embedded) => {
                    self.failures_in_a_row.set(0);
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

fn unfinished() -> String {
    format!("the reply was empty or cut short; a model that reasons may need more {}", Setting::ReplyTokens)
}

fn is_whole(reply: &Reply) -> bool {
    match find_json(&reply.text) {
        Found::Object(_) => true,
        Found::Unfinished => false,
        Found::Malformed => !reply.cut_short,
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
