//! `build` and `index` through the binary, read back from the database as a pipeline would.

mod bad_input;
mod brief;
mod cases;
mod checkout;
mod clangd;
mod closures;
#[cfg(feature = "sql")]
mod database_code;
mod diffs;
mod durability;
mod edits;
mod export;
mod facts;
mod files;
mod flags;
#[cfg(target_os = "linux")]
mod harness;
mod limits;
#[cfg(unix)]
mod links;
#[cfg(feature = "python")]
mod python;
mod queries;
mod report;
#[cfg(feature = "javascript")]
mod script;
mod search;
mod source;
mod sql;
#[cfg(unix)]
mod verify;
