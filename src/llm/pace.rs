//! When a request may go: rates, the server's own calls for a pause, and the run's budget of tokens.

use std::cell::Cell;
use std::num::NonZeroU32;
use std::time::Duration;

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::sync::{Mutex, Notify};
use tokio::time::Instant;

/// Requests that were sent together are refused together, and count as one sign of overload.
const OVERLOAD_WINDOW: Duration = Duration::from_secs(1);
const SUCCESSES_PER_EXTRA_JOB: usize = 4;

pub(super) struct Pacer {
    requests: Option<Rate>,
    tokens: Option<Rate>,
    /// governor's waiters do not queue, so a large request could starve without this.
    queue: Mutex<()>,
    paused_until: Cell<Instant>,
    most_jobs: usize,
    jobs: Cell<usize>,
    successes: Cell<usize>,
    last_overload: Cell<Option<Instant>>,
}

impl Pacer {
    pub fn new(jobs: usize, rpm: Option<NonZeroU32>, tpm: Option<NonZeroU32>) -> Self {
        Self {
            requests: rpm.map(Rate::per_minute),
            tokens: tpm.map(Rate::per_minute),
            queue: Mutex::new(()),
            paused_until: Instant::now().into(),
            most_jobs: jobs,
            jobs: jobs.into(),
            successes: 0.into(),
            last_overload: None.into(),
        }
    }

    pub fn jobs(&self) -> usize {
        self.jobs.get()
    }

    pub async fn admit(&self, tokens: u32) {
        let _turn = self.queue.lock().await;
        for (rate, amount) in [(&self.tokens, tokens), (&self.requests, 1)] {
            if let Some(rate) = rate {
                rate.take(amount).await;
            }
        }
        while self.paused_until.get() > Instant::now() {
            tokio::time::sleep_until(self.paused_until.get()).await;
        }
    }

    pub fn overloaded(&self, pause: Option<Duration>) {
        let now = Instant::now();
        self.paused_until.set(self.paused_until.get().max(now + pause.unwrap_or_default()));
        if self.last_overload.get().is_none_or(|last| now - last > OVERLOAD_WINDOW) {
            self.last_overload.set(Some(now));
            self.jobs.set(self.jobs.get().div_ceil(2));
            self.successes.set(0);
        }
    }

    pub fn succeeded(&self) {
        self.successes.set(self.successes.get() + 1);
        if self.successes.get().is_multiple_of(SUCCESSES_PER_EXTRA_JOB) {
            self.jobs.set(self.most_jobs.min(self.jobs.get().saturating_add(1)));
        }
    }
}

struct Rate {
    limiter: DefaultDirectRateLimiter,
    burst: NonZeroU32,
}

impl Rate {
    /// The bucket starts full, so it holds a second's worth: a minute's would double the first minute's rate.
    fn per_minute(amount: NonZeroU32) -> Self {
        let burst = NonZeroU32::new(amount.get() / 60).unwrap_or(NonZeroU32::MIN);
        Self { limiter: RateLimiter::direct(Quota::per_minute(amount).allow_burst(burst)), burst }
    }

    /// Takes an amount larger than the bucket in pieces.
    async fn take(&self, mut amount: u32) {
        while let Some(piece) = NonZeroU32::new(amount.min(self.burst.get())) {
            // The only error is a piece larger than the bucket.
            let _ = self.limiter.until_n_ready(piece).await;
            amount -= piece.get();
        }
    }
}

/// Sets aside the most that each request can cost, so that requests in flight cannot overrun the limit together.
pub(super) struct Budget {
    pub total: u64,
    left: Cell<u64>,
    reserved: Cell<u64>,
    settled: Notify,
}

impl Budget {
    pub fn new(tokens: Option<u64>) -> Self {
        let total = tokens.unwrap_or(u64::MAX);
        Self { total, left: total.into(), reserved: 0.into(), settled: Notify::new() }
    }

    /// False if the budget cannot pay for `tokens`.
    pub async fn reserve(&self, tokens: u64) -> bool {
        while tokens <= self.left.get() {
            if self.reserved.get() + tokens <= self.left.get() {
                self.reserved.set(self.reserved.get() + tokens);
                return true;
            }
            self.settled.notified().await;
        }
        false
    }

    pub fn settle(&self, reserved: u64, spent: u64) {
        self.reserved.set(self.reserved.get() - reserved);
        self.left.set(self.left.get().saturating_sub(spent));
        self.settled.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn an_overload_pauses_and_halves_the_jobs_which_then_recover() {
        let (pacer, start) = (Pacer::new(16, None, None), Instant::now());
        pacer.overloaded(Some(Duration::from_secs(7)));
        pacer.overloaded(None);
        assert_eq!(pacer.jobs(), 8);
        pacer.admit(1).await;
        assert_eq!(start.elapsed().as_secs(), 7);
        (0..100).for_each(|_| pacer.succeeded());
        assert_eq!(pacer.jobs(), 16);
    }

    #[tokio::test]
    async fn rates_hold_requests_back() {
        let by_request = Pacer::new(1, NonZeroU32::new(1), None);
        assert!(by_request.admit(1).now_or_never().is_some());
        assert!(by_request.admit(1).now_or_never().is_none());
        assert!(Pacer::new(1, None, NonZeroU32::new(600)).admit(5000).now_or_never().is_none());
    }
}
