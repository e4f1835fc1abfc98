//! What a running call and the protocol tell each other.

use std::io::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::base::progress::Progress;
use crate::base::terminal::printable;

#[derive(Default)]
pub(super) struct Watch {
    stage: Mutex<Option<String>>,
    is_cancelled: AtomicBool,
}

impl Watch {
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    pub fn activity(&self) -> Option<String> {
        self.stage.lock().ok()?.clone()
    }
}

impl Progress for Watch {
    fn stage(&self, name: &str, _steps: Option<u64>) {
        if let Ok(mut stage) = self.stage.lock() {
            *stage = Some(name.into());
        }
    }

    #[allow(clippy::disallowed_methods)]
    fn warn(&self, message: &str) {
        let _ = writeln!(std::io::stderr(), "warning: {}", printable(message));
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }
}
