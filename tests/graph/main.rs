//! `build` and `index` through the binary, read back from the database as a pipeline would.

mod backup;
mod bad_input;
mod brief;
mod build_files;
mod cases;
mod checkout;
mod clangd;
mod closures;
mod conditions;
mod configuration;
mod damage;
mod diffs;
mod durability;
mod edits;
mod export;
mod facts;
mod files;
mod flags;
#[cfg(target_os = "linux")]
mod harness;
#[cfg_attr(not(feature = "default"), allow(dead_code))]
mod languages;
mod limits;
#[cfg(unix)]
mod links;
mod outputs;
mod privacy;
mod prune;
mod queries;
#[cfg(feature = "default")]
mod released;
mod report;
mod repositories;
mod search;
mod slice;
mod source;
mod sql;
#[cfg(unix)]
mod terminal;
#[cfg(unix)]
mod verify;
mod written;
