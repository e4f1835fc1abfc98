//! `focal export`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::error::ErrorKind;
use focal::{Error, ExportOptions, ExportReport, Project, Purpose};

use super::Common;
use super::output::{self, counted};
use super::progress::StderrProgress;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// JSON Lines of the graph and the records, which `focal import` reads
    Jsonl,
    /// CSV files of the graph, for `neo4j-admin database import`
    Neo4j,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// What to write
    #[arg(long, value_enum, default_value = "jsonl")]
    format: Format,
    /// The file for jsonl [default: stdout], or the folder for neo4j
    #[arg(long, value_name = "PATH", required_if_eq("format", "neo4j"))]
    out: Option<PathBuf>,
    /// Leave the graph out of jsonl, and do not index the project
    #[arg(long)]
    records_only: bool,
}

pub fn run(common: &Common, arguments: &Arguments) -> anyhow::Result<ExitCode> {
    if arguments.records_only && matches!(arguments.format, Format::Neo4j) {
        clap::Error::raw(ErrorKind::ArgumentConflict, "--records-only needs --format jsonl\n").exit();
    }
    let (project, progress, mut options) =
        (open(common, arguments.records_only)?, StderrProgress::new(), ExportOptions::default());
    options.records_only = arguments.records_only;
    let report = match (arguments.format, &arguments.out) {
        (Format::Neo4j, Some(folder)) => project.export_neo4j(folder, &progress)?,
        (_, Some(file)) if file.as_os_str() != "-" => project.export_jsonl_file(file, &options, &progress)?,
        _ => {
            return match project.export_jsonl(&mut output::JsonOut::new(), &options, &progress) {
                Err(Error::Io { cause, .. }) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(ExitCode::SUCCESS),
                outcome => Ok(outcome.map(|_| ExitCode::SUCCESS)?),
            };
        }
    };
    output::print(common, &report, write_text)?;
    Ok(ExitCode::SUCCESS)
}

/// The records alone need no project.
fn open(common: &Common, records_only: bool) -> anyhow::Result<Project> {
    match common.open_to(if records_only { Purpose::Read } else { Purpose::Query }) {
        Err(error @ Error::NoProject { .. }) if common.db.as_ref().is_some_and(|db| db.is_file()) => {
            anyhow::ensure!(records_only, "{error}; pass an existing folder with --project, or use --records-only");
            let mut options = common.open_options();
            options.project = None;
            Ok(Project::open(&options)?)
        }
        opened => Ok(opened?),
    }
}

fn write_text(out: &mut dyn Write, report: &ExportReport) -> io::Result<()> {
    let nodes = counted(report.nodes.values().sum::<u64>() as usize, "node");
    let relationships = counted(report.relationships.values().sum::<u64>() as usize, "relationship");
    match &report.load_command {
        Some(command) => writeln!(out, "exported {nodes} and {relationships}; in their folder, run:\n{command}"),
        None => writeln!(out, "exported {nodes}, {relationships} and {}", counted(report.records as usize, "record")),
    }
}
