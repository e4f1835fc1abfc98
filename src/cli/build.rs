//! `focal build`.

use std::process::ExitCode;

use focal::{BuildOptions, Selector, text};

use super::flags::Flags;
use super::output;
use super::{Common, progress::StderrProgress};

#[derive(clap::Args)]
pub struct Arguments {
    /// A name, a qualified name or FILE:LINE
    #[arg(value_name = "FUNC", required_unless_present_any = ["within", "changed"])]
    functions: Vec<String>,
    /// Take every function in a file or folder as a focal
    #[arg(long = "in", value_name = "FILE_OR_FOLDER", conflicts_with_all = ["functions", "file", "changed"])]
    within: Vec<String>,
    /// Take as focals the functions that differ from a git revision, and those of untracked files
    #[arg(long, value_name = "REV", conflicts_with_all = ["functions", "file"])]
    changed: Option<String>,
    /// Keep to the files whose path ends so
    #[arg(long, value_name = "HINT")]
    file: Option<String>,
    /// Follow this many calls from a focal
    #[arg(long, value_name = "N")]
    depth: Option<u32>,
    /// Leave out the functions whose name or file matches
    #[arg(long, value_name = "GLOB")]
    stop_at: Vec<String>,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(common: &Common, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let project = common.open()?;
    let mut options = BuildOptions::default();
    options.depth = arguments.depth;
    options.stop_at = arguments.stop_at;
    options.settings = arguments.flags.settings(&project);
    options.forget_settings = arguments.flags.reset_flags;
    let selector = |text| arguments.file.iter().fold(Selector::new(text), Selector::in_file);
    let focals: Vec<_> = arguments.functions.iter().map(selector).collect();
    let within = super::names::locate(&project, &arguments.within);
    let report = match &arguments.changed {
        Some(revision) => project.build_changed(revision, &options, &StderrProgress::new())?,
        None if within.is_empty() => project.build(&focals, &options, &StderrProgress::new())?,
        None => project.build_in(&within, &options, &StderrProgress::new())?,
    };
    output::print(common, &report, text::write_build)?;
    Ok(ExitCode::SUCCESS)
}
