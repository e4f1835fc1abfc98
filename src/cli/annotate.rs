//! `focal annotate`, `focal annotations` and `focal unannotate`.

use std::io::{self, Write};
use std::process::ExitCode;

use focal::{Annotation, FactKind, Purpose};

use super::Common;
use super::names::{OneFunction, selector};
use super::output::{self, counted};
use super::progress::StderrProgress;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    function: OneFunction,
    /// When it holds
    #[arg(long = "type", value_name = "TYPE")]
    kind: Kind,
    /// The condition in words
    #[arg(long, allow_hyphen_values = true)]
    text: String,
    /// The condition as an expression of the function's language, which may use result, old(e) and implies(a, b).
    /// In C and C++ also forall(i, low, high, e), exists(i, low, high, e) and capacity(p)
    #[arg(long, allow_hyphen_values = true)]
    expr: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// On entry
    Precondition,
    /// On return
    Postcondition,
}

#[derive(clap::Args)]
pub struct ListArguments {
    /// A name, a qualified name or FILE:LINE [default: every function]
    #[arg(value_name = "FUNC")]
    function: Option<String>,
    /// Look for FUNC only in files whose path ends like this
    #[arg(long, value_name = "HINT", requires = "function")]
    file: Option<String>,
}

#[derive(clap::Args)]
pub struct RemoveArguments {
    /// As `focal annotations` prints them
    #[arg(value_name = "ID", required = true)]
    ids: Vec<i64>,
}

pub fn add(common: &Common, arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let kind = match arguments.kind {
        Kind::Precondition => FactKind::Precondition,
        Kind::Postcondition => FactKind::Postcondition,
    };
    let (function, expr) = (arguments.function.selector(), arguments.expr.as_deref());
    let added = common.open()?.annotate(&function, kind, &arguments.text, expr, &StderrProgress::new())?;
    output::print(common, &added, |out, added| write_list(out, std::slice::from_ref(added)))?;
    Ok(ExitCode::SUCCESS)
}

pub fn list(common: &Common, arguments: &ListArguments) -> anyhow::Result<ExitCode> {
    let function = arguments.function.as_deref().map(|name| selector(name, arguments.file.as_deref()));
    let report = common.open_to(Purpose::Read)?.annotations(function.as_ref(), &StderrProgress::new())?;
    output::print(common, &report, |out, report| match &report.annotations[..] {
        [] => writeln!(out, "no manual or imported conditions"),
        annotations => write_list(out, annotations),
    })?;
    Ok(ExitCode::SUCCESS)
}

pub fn remove(common: &Common, arguments: &RemoveArguments) -> anyhow::Result<ExitCode> {
    let report = common.open_to(Purpose::Read)?.unannotate(&arguments.ids)?;
    output::print(common, &report, |out, report| {
        writeln!(out, "removed {}:", counted(report.annotations.len(), "condition"))?;
        write_list(out, &report.annotations)
    })?;
    Ok(ExitCode::SUCCESS)
}

pub fn write_list(out: &mut dyn Write, annotations: &[Annotation]) -> io::Result<()> {
    for Annotation { id, qualified_name, file, kind, text, expr, origin, is_orphaned, .. } in annotations {
        let orphaned = if *is_orphaned { "orphaned " } else { "" };
        let expr = expr.as_ref().map(|expr| format!(" [{expr}]")).unwrap_or_default();
        let line = format!("{id}: {orphaned}{origin} {kind} of {qualified_name} ({file}): {text}{expr}");
        writeln!(out, "{line}")?;
    }
    Ok(())
}
