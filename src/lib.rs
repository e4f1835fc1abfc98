//! Finds everything a function calls, has a language model describe that closure leaves first,
//! and keeps the result in SQLite.
//!
//! [`Project`] is the way in. This prints all that is needed to write a test of one function, with no build and no model:
//!
//! ```
//! use focal::{BriefOptions, OpenOptions, Project, Selector, Silent};
//!
//! # let scratch = tempfile::tempdir().unwrap();
//! let mut options = OpenOptions::default();
//! options.project = Some("fixtures/range".into());
//! # options.db = Some(scratch.path().join("focal.db"));
//! let project = Project::open(&options)?;
//!
//! let brief = project.brief(&Selector::new("QuicRangeCompact"), &BriefOptions::default(), &Silent)?;
//! println!("{}", brief.to_markdown());
//! # assert!(brief.to_markdown().contains("QuicRangeShrink"));
//! # Ok::<(), focal::Error>(())
//! ```
//!
//! | to | call |
//! |---|---|
//! | find what functions reach | [`Project::build`], [`Project::build_changed`] |
//! | have a model describe them | [`Project::summarize`], or [`Project::next`] and [`Project::submit`] |
//! | read what is known | [`Project::brief`], [`Project::show`], [`Project::source`], [`Project::sql`] |
//! | walk the whole project | [`Project::list`], [`Project::callers`], [`Project::path`], [`Project::impact`] |
//! | find code by what it does | [`Project::search`], [`Project::embed`] |
//! | serve a coding agent | [`mcp::serve`] |
//!
//! A program that is written against these items works with every later release. That leaves out the wording of
//! messages, the order of an enum's variants, and the traits of `rusqlite` and `schemars`, whose versions may change.
//!
//! `docs/architecture.md` has the code map.

mod ask;
mod brief;
mod clangd;
mod config;
mod error;
mod export;
mod graph;
mod harness;
mod hints;
mod index;
mod lang;
pub mod llm;
pub mod mcp;
mod model;
mod progress;
mod project;
mod record;
mod report;
mod search;
mod selector;
mod source;
mod store;
mod summarize;
mod template;
mod tools;
mod verify;
mod words;

pub use ask::{ToolCall, citations::Citation};
pub use brief::report::*;
pub use clangd::ClangdReport;
pub use error::{Error, Result};
pub use export::ExportReport;
pub use harness::{HarnessReport, Stub};
#[cfg(fuzzing)]
pub use lang::c::fuzzing;
pub use lang::{Access, Branch, Compilation};
pub use model::{ConnectionType, Fact, FactKind, Origin, Outcome, Place, Settings, SymbolId, Target};
pub use progress::{Progress, Silent};
pub use project::export::*;
pub use project::harness::*;
pub use project::report::*;
pub use project::{OpenOptions, Project, build::*, doctor::*, index::*};
pub use project::{annotate::*, ask::*, import::*, next::*, submit::*};
pub use project::{calls::*, hints::*, impact::*, link::*, list::*, resolve::*};
pub use project::{embed::*, search::*};
pub use project::{info::*, schema::*, source::*, sql::*};
pub use project::{log::*, prune::*, rollups::*, show::*, status::*, summarize::*};
pub use record::{Condition, ConditionStatus, Evidence, LoggedRequest, Rollup, RollupKind, Scenario, SeenValue, State};
pub use selector::Selector;
pub use verify::report::*;
