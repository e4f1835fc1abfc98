//! Progress on stderr: a bar on a terminal, plain lines elsewhere.

use std::io::IsTerminal;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use focal::printable;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::output;

/// Away from a terminal, a stage prints a line no more often than this, so a quick one prints none.
const LINE_INTERVAL: Duration = Duration::from_secs(2);

/// Nor more often than this share of the time so far, so that a long run does not fill a log.
const LINE_SHARE: f32 = 0.25;

/// On a terminal, a run of more requests than this that has no budget asks first.
const MOST_REQUESTS_UNASKED: u64 = 300;

pub struct StderrProgress {
    /// Whether the user has agreed beforehand to a run of any size.
    pub has_consent: bool,
    bar: ProgressBar,
    /// When the last plain line was due; absent on a terminal.
    last_line: Option<Mutex<Instant>>,
    /// Set once Ctrl-C is watched for.
    is_interrupted: OnceLock<Arc<AtomicBool>>,
}

impl StderrProgress {
    pub fn new() -> Self {
        let terminal = output::is_stderr_a_terminal();
        let target = if terminal { ProgressDrawTarget::stderr() } else { ProgressDrawTarget::hidden() };
        Self {
            bar: ProgressBar::with_draw_target(None, target),
            last_line: (!terminal).then(|| Instant::now().into()),
            is_interrupted: OnceLock::new(),
            has_consent: false,
        }
    }
}

fn watch_for_ctrl_c() -> Arc<AtomicBool> {
    let is_interrupted = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&is_interrupted);
    std::thread::spawn(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        flag.store(runtime.is_ok_and(|runtime| runtime.block_on(tokio::signal::ctrl_c()).is_ok()), Ordering::Relaxed);
    });
    is_interrupted
}

fn user_agrees() -> bool {
    output::say("Go on? Answer y or n. --yes or --budget-tokens spares this question.");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).is_ok() && matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}

impl focal::Progress for StderrProgress {
    fn stage(&self, name: &str, steps: Option<u64>) {
        let template = match steps {
            Some(_) => "{prefix} [{bar:30}] {pos}/{len} {eta} {wide_msg}",
            None => "{prefix} {spinner} {pos} {wide_msg}",
        };
        if let Ok(style) = ProgressStyle::with_template(template) {
            self.bar.set_style(style.progress_chars("=> "));
        }
        match steps {
            Some(steps) => self.bar.set_length(steps),
            None => self.bar.unset_length(),
        }
        self.bar.set_prefix(printable(name));
        self.bar.reset();
    }

    fn step(&self, item: &str) {
        self.bar.inc(1);
        let Some(last_line) = &self.last_line else {
            return self.bar.set_message(printable(item));
        };
        if let Ok(mut last) = last_line.try_lock()
            && last.elapsed() >= LINE_INTERVAL.max(self.bar.elapsed().mul_f32(LINE_SHARE))
        {
            *last = Instant::now();
            let total = self.bar.length().map(|steps| format!("/{steps}")).unwrap_or_default();
            output::say(format_args!("{}: {}{total} {item}", self.bar.prefix(), self.bar.position()));
        }
    }

    /// Ctrl-C ends the process at once, until a call asks this and so shows that it can clear up first.
    fn is_cancelled(&self) -> bool {
        self.is_interrupted.get_or_init(watch_for_ctrl_c).load(Ordering::Relaxed)
    }

    fn allows(&self, upload: &focal::Upload) -> bool {
        let focal::Upload { root, host, requests, tokens, cost, budget_tokens, .. } = *upload;
        let cost = cost.map(|cost| format!(", costing about {cost:.4}")).unwrap_or_default();
        let budget = budget_tokens.map(|most| format!(", within a budget of {most} tokens")).unwrap_or_default();
        let estimate =
            format!("about {} and {tokens} tokens{cost}{budget}", output::counted(requests as usize, "request"));
        let notice = format!("sending code of {} to {host}: {estimate}", root.display());
        let is_large = requests > MOST_REQUESTS_UNASKED && budget_tokens.is_none();
        let can_ask = std::io::stdin().is_terminal() && output::is_stderr_a_terminal();
        self.bar.suspend(|| {
            output::say(&notice);
            self.has_consent || !is_large || !can_ask || user_agrees()
        })
    }

    fn warn(&self, message: &str) {
        self.bar.suspend(|| output::say(format_args!("warning: {}", super::advice::with_flags(message))));
    }
}

impl Drop for StderrProgress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
