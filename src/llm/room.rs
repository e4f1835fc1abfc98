//! What a run learns about the room that its model has for a prompt and needs for a reply.

use std::cell::Cell;

use super::Request;
use super::options::SMALLEST_CONTEXT;
use super::prompt::{MARGIN_TOKENS, Window};

/// Enough for the long reasoning that providers advise leaving room for.
const LARGEST_DEFAULT_LIMIT: u32 = 32_000;
/// How far past the user's setting a reply's limit may be raised.
const LARGEST_MULTIPLE: u32 = 4;

/// A request says how much room its answer needs. Reasoning comes on top of that, and counts against the same limit.
pub(crate) struct Room {
    window: Cell<Window>,
    /// The limit that replies are known to need.
    needed: Cell<u32>,
    /// The highest limit that the server has taken, and the highest that it still might.
    accepted: Cell<u32>,
    ceiling: Cell<u32>,
}

impl Room {
    pub fn new(window: Window) -> Self {
        let needed = if window.is_reply_given { window.reply_tokens } else { 0 };
        Self { window: window.into(), needed: needed.into(), accepted: 0.into(), ceiling: u32::MAX.into() }
    }

    /// What the next prompt is fitted to.
    pub fn window(&self) -> Window {
        self.window.get()
    }

    /// The limit that a reply to this request gets: `wanted` or what is known to be needed, as far as there is room.
    pub fn limit(&self, request: &Request, wanted: u32) -> u32 {
        let window = self.window.get();
        let mut most = if window.is_reply_given {
            window.reply_tokens.max(request.reply_tokens).saturating_mul(LARGEST_MULTIPLE)
        } else {
            LARGEST_DEFAULT_LIMIT
        };
        if !window.is_context_assumed {
            most = most.min(request.context_tokens.saturating_sub(request.prompt_tokens() + MARGIN_TOKENS));
        }
        wanted.max(self.needed.get()).min(most).min(self.ceiling.get()).max(request.reply_tokens)
    }

    pub(super) fn note_accepted(&self, limit: u32) {
        self.accepted.set(self.accepted.get().max(limit));
    }

    /// After a whole reply that took more than a bare record. The next may take twice as much.
    pub(super) fn note_spent(&self, request: &Request, tokens: u32) {
        if tokens > request.reply_tokens / 2 {
            self.note_needed(tokens.saturating_mul(2));
        }
    }

    /// Gives all later replies this limit, for which their prompts give up at most half of a known context.
    pub(super) fn note_needed(&self, limit: u32) {
        self.needed.set(self.needed.get().max(limit));
        let mut window = self.window.get();
        if !window.is_context_assumed {
            window.reserved_tokens = window.reserved_tokens.max(limit.min(window.context_tokens / 2));
            self.window.set(window);
        }
    }

    /// After a request was refused as too long: lowers a raised `limit` that the server has never taken, if it was one.
    pub(super) fn lower_limit(&self, request: &Request, limit: u32) -> bool {
        let safe = self.accepted.get().max(request.reply_tokens);
        if limit <= safe {
            return false;
        }
        self.ceiling.set(self.ceiling.get().min(safe.max(limit / 2)));
        true
    }

    /// After `sent` was too long. `read` is how much of its prompt the server read, or 0 if it refused it.
    pub(super) fn shrink_context(&self, sent: &Request, read: u32) {
        let mut smaller = sent.prompt_tokens().saturating_add(sent.reply_tokens) / 4 * 3;
        if read > 0 {
            // A server that cuts a prompt keeps at least half of its context.
            smaller = smaller.min(read.saturating_mul(2));
        }
        let window = self.window.get();
        let context_tokens = window.context_tokens.min(smaller.max(SMALLEST_CONTEXT));
        let reserved_tokens = self.needed.get().min(context_tokens / 2).min(context_tokens - SMALLEST_CONTEXT);
        self.window.set(Window { context_tokens, reserved_tokens, is_context_assumed: false, ..window });
    }
}
