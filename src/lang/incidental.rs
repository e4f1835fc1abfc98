//! Tells by their names the calls that only assert or log. Where a name leaves doubt, the call is an ordinary one.

use crate::base::model::Incidental;
use crate::base::words::{listed, words};

const LOGGING_WORDS: &str = "log logf logv trace tracef";
const LEVEL_WORDS: &str = "debug verbose info notice warn warning err error msg printf";

/// `callee` may be qualified.
pub(crate) fn of_call(via_macro: Option<&str>, callee: &str) -> Option<Incidental> {
    via_macro.and_then(of_macro).or_else(|| {
        let name = callee.rsplit([':', '.']).next().unwrap_or(callee);
        // `write_log` may well be the work of a database, so a name needs a level or nothing else.
        let logs = match &words(name)[..] {
            [only] => listed(LOGGING_WORDS, only) || listed("syslog perror printk", only),
            [.., word, level] => listed(LOGGING_WORDS, word) && listed(LEVEL_WORDS, level),
            [] => false,
        };
        logs.then_some(Incidental::Logging)
    })
}

pub(crate) fn of_macro(name: &str) -> Option<Incidental> {
    let has = |list| words(name).iter().any(|word| listed(list, word));
    if has("assert dcheck") {
        Some(Incidental::Assert)
    } else if has(LOGGING_WORDS) || has("dlog vlog") {
        Some(Incidental::Logging)
    } else {
        None
    }
}
