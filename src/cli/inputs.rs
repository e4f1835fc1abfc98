//! The arguments that `verify` and `test` share: which functions, and how their inputs are generated.

use std::time::Duration;

use focal::{Project, VerifyOptions};

use super::model::seconds;
use super::names::{AnyFunctions, locate};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("chosen").args(["functions", "within", "changed"]))]
pub struct Inputs {
    #[command(flatten)]
    functions: AnyFunctions,
    /// Take every function in a file or folder
    #[arg(long = "in", value_name = "FILE_OR_FOLDER")]
    within: Vec<String>,
    /// Take the functions that differ from a git revision, and those of untracked files
    #[arg(long, value_name = "REV")]
    changed: Option<String>,
    /// How long to generate inputs for each source file [default: 10 for verify; test generates 20000 inputs]
    #[arg(long, value_name = "N", value_parser = seconds)]
    seconds: Option<Duration>,
    /// Generate this many inputs for each source file instead, which --seed makes repeatable
    #[arg(long, value_name = "N")]
    runs: Option<u64>,
    /// Replace the callees whose names match with doubles, whose results the generated inputs choose
    #[arg(long, value_name = "GLOB")]
    stub: Vec<String>,
    /// Choose other mutants, and other generated inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Inputs {
    pub fn options(self, project: &Project) -> VerifyOptions {
        let mut options = VerifyOptions::default();
        options.functions = self.functions.selectors();
        (options.paths, options.changed) = (locate(project, &self.within), self.changed);
        (options.time, options.runs, options.stubs, options.seed) = (self.seconds, self.runs, self.stub, self.seed);
        options
    }
}
