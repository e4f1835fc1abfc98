//! Reports as the text that the command line prints and that MCP replies with. Its wording may change in any release.

mod build;
mod calls;
mod diagram;
mod function;
mod info;
mod rollup;
mod sql;
mod symbols;
mod testing;
mod verify;
mod work;

pub use build::{write_basis, write_build};
pub use calls::{hint_line, write_callees, write_callers, write_path};
pub use diagram::{write_dot, write_mermaid};
pub use function::write_function;
pub use info::write_info;
pub use rollup::write_rollup;
pub use sql::{write_rows, write_schema};
pub use symbols::{write_hits, write_impact, write_symbols};
pub use testing::{write_tests, write_trial};
pub use verify::write_verification;
pub use work::{write_next, write_submission};

/// "1 function", "2 functions".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few of a list, and how many more there are.
pub fn some_of(items: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 12;
    let shown: Vec<_> = items.iter().take(SHOWN).map(AsRef::as_ref).collect();
    let more =
        items.len().checked_sub(SHOWN).filter(|more| *more > 0).map(|more| format!(" and {more} more (see --json)"));
    shown.join(", ") + &more.unwrap_or_default()
}
