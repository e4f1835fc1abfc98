//! `focal next`.

use std::num::{NonZeroU32, NonZeroUsize};
use std::process::ExitCode;
use std::time::Duration;

use focal::{NextOptions, text};

use super::Common;
use super::names::AnyFunctions;
use super::output;
use super::progress::StderrProgress;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    functions: AnyFunctions,
    /// Hand out up to this many functions [default: 1]
    #[arg(long, value_name = "N")]
    count: Option<NonZeroUsize>,
    /// How long no other worker gets them [default: 600]
    #[arg(long, value_name = "SECONDS", env = "FOCAL_LEASE")]
    lease: Option<NonZeroU32>,
    /// While all that is ready is leased, wait instead of saying so
    #[arg(long)]
    wait: bool,
    /// The context that a question is cut to fit [default: 32000]
    #[arg(long, value_name = "N")]
    context_tokens: Option<u32>,
}

pub fn run(common: &Common, arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let mut options = NextOptions::default();
    options.focals = arguments.functions.selectors();
    options.count = arguments.count;
    options.lease_seconds = arguments.lease;
    options.wait = if arguments.wait { Duration::MAX } else { Duration::ZERO };
    options.context_tokens = arguments.context_tokens;
    let report = common.open()?.next(&options, &StderrProgress::new())?;
    output::print(common, &report, text::write_next)?;
    Ok(ExitCode::SUCCESS)
}
