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
//! A program that follows these docs keeps working; where users gain by a break, `CHANGELOG.md` has the upgrade step.
//! That leaves out the wording of messages, the order of an enum's variants, and the traits of `rusqlite` and `schemars`.
//! What was stored with a release opens, whole, in every later one.
//!
//! `docs/architecture.md` has the code map.

mod base;
mod check;
mod compile;
mod index;
mod lang;
pub mod llm;
mod project;
mod serve;
mod store;
mod summarize;
mod view;

pub use base::error::{Error, Result};
pub use base::feedback::Crash;
pub use base::grade::{Coverage, CoveredBranch, Grade, Mutant, MutantOutcome};
pub use base::model::{ConnectionType, Fact, FactKind, Incidental, Origin, Outcome, Place, Settings, SymbolId, Target};
pub use base::progress::{Progress, Silent, Upload};
pub use base::record::{
    Condition, ConditionStatus, Evidence, LoggedRequest, Ownership, PointerArgument, Rollup, RollupKind, Scenario,
    SeenValue, State,
};
pub use base::rows::{Annotation, CallSite, Link, OpenHint, SearchHit, Symbol};
pub use base::selector::Selector;
pub use base::terminal::printable;
pub use check::candidate::report::{TrialOptions, TrialReport};
pub use check::generate::report::{Finding, FindingKind, GeneratedRun};
pub use check::harness::report::{HarnessOptions, HarnessReport, HarnessesReport, LeftOut, Tested};
pub use check::program::{Double, Stub};
pub use check::verify::dismiss::DismissReport;
pub use check::verify::report::{
    ConditionCounts, MutantCounts, TestRun, Tests, VerifiedFunction, VerifyOptions, VerifyReport,
};
pub use check::write::report::{OpenBranch, TestFile, TestReport, TestedFunction};
pub use compile::Compilation;
pub use index::build::{Boundary, BuildOptions, BuildReport};
pub use index::clangd::ClangdReport;
pub use index::doctor::{BuildFiles, DoctorReport, Tally};
pub use index::indexing::{IndexOptions, IndexReport, TroubledFile};
pub use index::link::{LinkSource, UnlinkReport};
pub use index::query::calls::{CallsOptions, CallsReport, PathReport};
pub use index::query::hints::{HintsOptions, HintsReport};
pub use index::query::impact::{ImpactReport, Reached};
pub use index::query::list::{ListOptions, ListReport};
pub use index::query::schema::{Schema, SchemaColumn, SchemaTable};
pub use index::query::source::SourceText;
pub use index::{OpenOptions, Purpose};
#[cfg(fuzzing)]
pub use lang::c::fuzzing;
pub use lang::{Access, Branch};
pub use llm::spending::Spending;
pub use project::Project;
pub use serve::ask::citations::Citation;
pub use serve::ask::{AskOptions, AskReport, ToolCall};
pub use serve::mcp;
pub use store::untrusted::{SqlLimit, SqlOptions, SqlReport};
pub use summarize::annotate::AnnotationsReport;
pub use summarize::hints::resolve::{HintOutcome, HintState, ResolveOptions, ResolveReport};
pub use summarize::import::{ImportReport, Unmatched};
pub use summarize::next::{Assignment, NextOptions, NextReport, NextStatus};
pub use summarize::prune::{PruneOptions, PruneReport};
pub use summarize::report::{Estimate, Failure, SummarizeReport};
pub use summarize::rollup::counts::{RollupCounts, UnfinishedRollup};
pub use summarize::run::SummarizeOptions;
pub use summarize::submit::{SubmitOptions, SubmitReport, SubmitStatus, SubmitTarget};
pub use view::brief::report::{
    Argument, Branches, Brief, BriefOptions, Callee, Contract, Dependency, Excerpt, ExistingTest, FailurePoint, Helper,
    Measured, MissedBranch, Omission, Step, Unresolved, WayIn,
};
pub use view::bugs::SuspectedBug;
pub use view::export::{ExportOptions, ExportReport};
pub use view::info::ProjectInfo;
pub use view::log::RequestLog;
pub use view::report::{ReportOptions, ReportPage};
pub use view::rollups::{RollupLog, RollupMember, RollupReport};
pub use view::search::rank::{SearchOptions, SearchReport};
pub use view::search::vectors::{EmbedOptions, EmbedReport};
pub use view::show::{Call, ClosureFunction, FunctionReport};
pub use view::status::{Status, Unfinished};
pub use view::text;
