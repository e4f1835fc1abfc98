//! `focal index`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use focal::{ClangdReport, IndexOptions};

use super::Common;
use super::flags::Flags;
use super::output::{self, counted, some_of};
use super::progress::StderrProgress;

const FILES_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    flags: Flags,
}

#[derive(clap::Args)]
pub struct IndexArguments {
    /// Take references and relations from the YAML of clangd-indexer, for each file until it changes
    #[arg(long, value_name = "FILE.yaml")]
    clangd_index: Option<PathBuf>,
    /// Forget what --clangd-index gave
    #[arg(long)]
    forget_clangd_index: bool,
    #[command(flatten)]
    reading: Arguments,
}

impl Arguments {
    pub fn options(&self, project: &focal::Project) -> IndexOptions {
        let mut options = IndexOptions::default();
        options.settings = self.flags.settings(project);
        options.forget_settings = self.flags.reset_flags;
        options
    }
}

pub fn run(common: &Common, arguments: IndexArguments) -> anyhow::Result<ExitCode> {
    let project = common.open()?;
    let mut options = arguments.reading.options(&project);
    (options.clangd_index, options.forget_clangd_index) = (arguments.clangd_index, arguments.forget_clangd_index);
    let report = project.index(&options, &StderrProgress::new())?;
    output::print(common, &report, |out, report| {
        writeln!(
            out,
            "indexed {}: {}",
            counted(report.files_indexed as usize, "file"),
            counted(report.total_symbols as usize, "symbol")
        )?;
        if report.uses_flags {
            focal::text::write_basis(out, report.flags_file.as_deref(), &report.assumed_macros)?;
        }
        report.clangd.iter().try_for_each(|clangd| write_clangd(out, clangd))?;
        for troubled in report.troubled_files.iter().take(FILES_SHOWN) {
            writeln!(out, "{}: {}: {}", troubled.status, troubled.file, troubled.reason)?;
        }
        match report.troubled_files.len().saturating_sub(FILES_SHOWN) {
            0 => Ok(()),
            more => writeln!(out, "and {more} more; `focal doctor` says what would help"),
        }
    })?;
    Ok(ExitCode::SUCCESS)
}

fn write_clangd(out: &mut dyn Write, report: &ClangdReport) -> io::Result<()> {
    let ClangdReport { calls_added, calls_removed, .. } = report;
    let (functions, confirmed) = (counted(report.functions, "function"), counted(report.calls_confirmed, "call"));
    let folder = &report.indexed_at;
    writeln!(
        out,
        "clangd's index of {folder} has {functions}: {confirmed} confirmed, {calls_added} added, {calls_removed} removed"
    )?;
    if report.changed_files.is_empty() {
        return Ok(());
    }
    writeln!(out, "changed since it was made, and so inferred: {}", some_of(&report.changed_files))
}
