//! Arguments in, one library call, rendering out. A file for each subcommand.

mod advice;
mod annotate;
mod ask;
mod brief;
mod build;
mod calls;
mod dismiss;
mod doctor;
mod embed;
mod export;
mod flags;
mod harness;
mod help;
mod hints;
mod impact;
mod import;
mod index;
mod inputs;
mod link;
mod list;
mod log;
mod mcp;
mod model;
mod names;
mod next;
mod output;
mod progress;
mod prune;
mod report;
mod search;
mod show;
mod sql;
mod status;
mod submit;
mod summarize;
mod test;
mod trial;
mod verify;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use focal::{OpenOptions, Project, Purpose};

const INTERRUPTED: u8 = 130;
const USAGE: u8 = 2;

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(flatten)]
    common: Common,
    #[command(subcommand)]
    command: Command,
}

/// The options that every command takes.
#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
struct Common {
    /// The project folder [default: the nearest folder above with .focal/ or .git, else the current one]
    #[arg(long, global = true, value_name = "DIR", env = "FOCAL_PROJECT")]
    project: Option<PathBuf>,
    /// The database [default: .focal/focal.db in the project]
    #[arg(long, global = true, value_name = "FILE", env = "FOCAL_DB")]
    db: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
    /// Let models see all of what is used from the ignored, excluded or outside files that match
    #[arg(long, global = true, value_name = "GLOB", env = "FOCAL_DISCLOSE", value_delimiter = ',')]
    disclose: Vec<String>,
}

impl Common {
    fn open(&self) -> focal::Result<Project> {
        self.open_to(Purpose::Write)
    }

    fn open_to(&self, purpose: Purpose) -> focal::Result<Project> {
        let mut options = self.open_options();
        options.purpose = purpose;
        let project = Project::open(&options)?;
        if self.project.is_none() && is_in_other_repository(project.root()) {
            let root = project.root().display();
            output::say(format_args!(
                "reading {root}, which this database was made for; --project names another folder"
            ));
        }
        Ok(project)
    }

    /// A dry run leaves no mark on a folder that may be the wrong one.
    fn open_for_run(&self, is_dry_run: bool) -> focal::Result<Project> {
        self.open_to(if is_dry_run { Purpose::Query } else { Purpose::Write })
    }

    fn open_options(&self) -> OpenOptions {
        let mut options = OpenOptions::default();
        options.project.clone_from(&self.project);
        options.db.clone_from(&self.db);
        options.disclose.clone_from(&self.disclose);
        options
    }
}

fn is_in_other_repository(root: &Path) -> bool {
    let Ok(here) = Path::new(".").canonicalize() else { return false };
    let top = here.ancestors().find(|folder| folder.join(".git").exists());
    !here.starts_with(root) && top.is_some_and(|top| !root.starts_with(top))
}

#[derive(Subcommand)]
enum Command {
    /// Find everything that a function calls, and store it
    Build(build::Arguments),
    /// Analyse every file, and store all symbols and calls
    Index(index::IndexArguments),
    /// Print the calls that lead to a function
    Callers(calls::Arguments),
    /// Print the calls that a function makes
    Callees(calls::Arguments),
    /// Print a shortest chain of calls from one function to another
    Path(calls::PathArguments),
    /// Print the project's symbols, by name, file and kind
    List(list::Arguments),
    /// Find functions, types and folders by what they do, in plain words
    Search(search::Arguments),
    /// Store vectors of source and summaries, so that `search` goes by meaning too
    Embed(embed::Arguments),
    /// Print the functions, built focals and tests that the changes since a git revision reach
    Impact(impact::Arguments),
    /// Run one SQL query, which can only read
    Sql(sql::Arguments),
    /// Serve focal's tools to a coding agent, by the Model Context Protocol on stdin and stdout
    Mcp,
    /// Print the calls whose targets are not known, or have a model choose their targets
    Hints(hints::Arguments),
    /// Add a call that the source does not show, or settle a hint
    Link(link::Arguments),
    /// Remove calls that `link` or `hints --llm` added
    Unlink(link::UnlinkArguments),
    /// Print how well the project is understood, and which flags would help
    Doctor(index::Arguments),
    /// Have a model describe the built functions, leaves first
    Summarize(summarize::Arguments),
    /// Hand out a function that is ready to be described, for an agent's own model
    Next(next::Arguments),
    /// Check and store the record of a function that `next` handed out
    Submit(submit::Arguments),
    /// Add a condition by hand, which later runs keep
    Annotate(annotate::Arguments),
    /// Print the manual and imported conditions, and which are orphaned
    Annotations(annotate::ListArguments),
    /// Remove manual or imported conditions
    Unannotate(annotate::RemoveArguments),
    /// Write the graph and the records as JSON Lines, or the graph as CSV files for Neo4j
    Export(export::Arguments),
    /// Bring over the summaries and conditions of a JSONL export or a semantic-indexer database
    Import(import::Arguments),
    /// Print a function's summary, conditions, facts and call tree, or what a type, file or folder is for
    Show(show::Arguments),
    /// Write one HTML page with the call graph, the source and the records, which works offline
    Report(report::Arguments),
    /// Print all that is needed to write a test of a function
    Brief(brief::Arguments),
    /// Write a test program for C or C++ functions, which builds and runs with make
    Harness(harness::Arguments),
    /// Check conditions by running the tests in an instrumented copy of the project
    Verify(verify::Arguments),
    /// Write unit tests of C or C++ functions from generated inputs, for make and CTest
    Test(test::Arguments),
    /// Say whether a candidate test compiles and passes, and which branches and mutants it adds
    Try(trial::Arguments),
    /// Say that a function's violated conditions or crashes are no bugs of its code
    Dismiss(dismiss::Arguments),
    /// Have a model answer a question about the project, with citations that are checked
    Ask(ask::Arguments),
    /// Print how much is summarized, and why the rest is not
    Status,
    /// Print the exact prompts and replies about a function or a roll-up
    Log(log::Arguments),
    /// Remove the records, answers and logs of code that is no longer in the tree
    Prune(prune::Arguments),
}

/// clap quotes an argument that it does not know, which a shell may have made from a file's name.
fn exit_for(error: &clap::Error) -> ! {
    if error.use_stderr() && std::env::args_os().any(|it| it.to_string_lossy().contains(char::is_control)) {
        output::say(error.to_string().trim_end());
        std::process::exit(error.exit_code());
    }
    error.exit()
}

pub fn main() -> ExitCode {
    let matches = help::grouped(Cli::command()).try_get_matches().unwrap_or_else(|error| exit_for(&error));
    let Cli { common, command } = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let outcome = match command {
        Command::Build(arguments) => build::run(&common, arguments),
        Command::Index(arguments) => index::run(&common, arguments),
        Command::Callers(arguments) => calls::callers(&common, &arguments),
        Command::Callees(arguments) => calls::callees(&common, &arguments),
        Command::Path(arguments) => calls::path(&common, arguments),
        Command::List(arguments) => list::run(&common, arguments),
        Command::Search(arguments) => search::run(&common, arguments),
        Command::Embed(arguments) => embed::run(&common, arguments),
        Command::Impact(arguments) => impact::run(&common, &arguments),
        Command::Sql(arguments) => sql::run(&common, &arguments),
        Command::Mcp => mcp::run(&common),
        Command::Hints(arguments) => hints::run(&common, arguments),
        Command::Link(arguments) => link::link(&common, arguments),
        Command::Unlink(arguments) => link::unlink(&common, arguments),
        Command::Doctor(arguments) => doctor::run(&common, &arguments),
        Command::Summarize(arguments) => summarize::run(&common, arguments),
        Command::Next(arguments) => next::run(&common, &arguments),
        Command::Submit(arguments) => submit::run(&common, arguments),
        Command::Annotate(arguments) => annotate::add(&common, &arguments),
        Command::Annotations(arguments) => annotate::list(&common, &arguments),
        Command::Unannotate(arguments) => annotate::remove(&common, &arguments),
        Command::Export(arguments) => export::run(&common, &arguments),
        Command::Import(arguments) => import::run(&common, &arguments),
        Command::Show(arguments) => show::run(&common, arguments),
        Command::Report(arguments) => report::run(&common, &arguments),
        Command::Brief(arguments) => brief::run(&common, &arguments),
        Command::Harness(arguments) => harness::run(&common, &arguments),
        Command::Try(arguments) => trial::run(&common, arguments),
        Command::Verify(arguments) => verify::run(&common, arguments),
        Command::Test(arguments) => test::run(&common, arguments),
        Command::Dismiss(arguments) => dismiss::run(&common, &arguments),
        Command::Ask(arguments) => ask::run(&common, &arguments),
        Command::Status => status::run(&common),
        Command::Log(arguments) => log::run(&common, arguments),
        Command::Prune(arguments) => prune::run(&common, arguments),
    };
    outcome.unwrap_or_else(|error| {
        if output::is_closed_pipe(&error) {
            return ExitCode::SUCCESS;
        }
        let advice = error.downcast_ref().map(advice::after).unwrap_or_default();
        output::say(format_args!("error: {}{advice}", advice::with_flags(&format!("{error:#}"))));
        match error.downcast_ref() {
            Some(focal::Error::Cancelled) => INTERRUPTED.into(),
            Some(focal::Error::Usage(_) | focal::Error::NoProvider | focal::Error::NoModel { .. }) => USAGE.into(),
            _ => ExitCode::FAILURE,
        }
    })
}
