//! `focal link` and `focal unlink`.

use std::process::ExitCode;

use focal::{LinkSource, Origin, Selector};

use super::output::{self, counted};
use super::{Common, progress::StderrProgress};

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Source {
    /// The caller: a name, a qualified name or FILE:LINE
    #[arg(long, value_name = "FUNC")]
    from: Option<String>,
    /// The call that this hint is about; `focal hints` lists the open ones
    #[arg(long, value_name = "ID")]
    hint: Option<i64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Author {
    Manual,
    Model,
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    source: Source,
    /// The callee
    #[arg(long, value_name = "FUNC")]
    to: String,
    /// Who says so
    #[arg(long, value_enum, default_value = "manual")]
    origin: Author,
}

#[derive(clap::Args)]
pub struct UnlinkArguments {
    #[command(flatten)]
    source: Source,
    /// The callee [default: every one that was linked]
    #[arg(long, value_name = "FUNC")]
    to: Option<String>,
}

impl From<Source> for LinkSource {
    fn from(source: Source) -> Self {
        source.hint.map_or_else(|| Self::Function(Selector::new(source.from.unwrap_or_default())), Self::Hint)
    }
}

pub fn link(common: &Common, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let origin = match arguments.origin {
        Author::Manual => Origin::Manual,
        Author::Model => Origin::Model,
    };
    let (from, to) = (arguments.source.into(), Selector::new(arguments.to));
    let link = common.open()?.link(&from, &to, origin, &StderrProgress::new())?;
    output::print(common, &link, |out, link| writeln!(out, "linked {} to {}", link.caller, link.callee))?;
    Ok(ExitCode::SUCCESS)
}

pub fn unlink(common: &Common, arguments: UnlinkArguments) -> anyhow::Result<ExitCode> {
    let (from, to) = (arguments.source.into(), arguments.to.map(Selector::new));
    let report = common.open()?.unlink(&from, to.as_ref(), &StderrProgress::new())?;
    output::print(common, &report, |out, report| {
        writeln!(out, "removed {} from {}", counted(report.removed, "link"), report.caller)
    })?;
    Ok(ExitCode::SUCCESS)
}
