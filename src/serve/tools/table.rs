//! Each tool's arguments, and the library call that they go to. `prompts/tools.toml` describes them.

use std::io::{self, Write};
use std::num::{NonZeroU32, NonZeroUsize};
use std::sync::LazyLock;

use serde::Serialize;

use super::Access::{Adds, Reads, Runs};
use super::{Context, Object, Reply, Tool, bound, runs, wording};
use crate::base::error::{Error, Result};
use crate::{
    BriefOptions, BuildOptions, CallsOptions, ListOptions, NextOptions, SearchOptions, Selector, SourceText,
    SqlOptions, SubmitOptions, SubmitTarget, text,
};

/// What `next` cuts a question to. One that is longer than a reply comes in pages.
const QUESTION_TOKENS: u32 = 16_000;

pub(super) static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    vec![
        Tool::new("project_info", Reads, |it, Nothing {}| it.reply(it.project.info(it.progress)?, text::write_info)),
        Tool::new("brief", Adds, brief),
        Tool::new("find_symbols", Reads, find_symbols),
        Tool::new("search", Reads, search),
        Tool::new("source", Reads, source),
        Tool::new("callers", Reads, |it, calls: Calls| {
            it.reply(it.project.callers(&calls.selector(), &calls.options(), it.progress)?, text::write_callers)
        }),
        Tool::new("callees", Reads, |it, calls: Calls| {
            it.reply(it.project.callees(&calls.selector(), &calls.options(), it.progress)?, text::write_callees)
        }),
        Tool::new("path", Reads, |it, Path { from, to }| {
            it.reply(it.project.path(&Selector::new(from), &Selector::new(to), it.progress)?, text::write_path)
        }),
        Tool::new("impact", Reads, |it, Impact { revision }| {
            it.reply(it.project.impact(revision.as_deref().unwrap_or("HEAD"), it.progress)?, text::write_impact)
        }),
        Tool::new("build", Adds, build),
        Tool::new("show", Reads, |it, Show { function, file }| {
            let name = selector(&function, &file);
            match it.project.show_rollup(&name, it.progress)? {
                Some(rollup) => it.reply(rollup, text::write_rollup),
                None => it.reply(it.project.show(&name, it.progress)?, text::write_function),
            }
        }),
        Tool::new("next", Adds, next),
        Tool::new("submit", Adds, submit),
        Tool::new("verify", Runs, runs::verify),
        Tool::new("test", Runs, runs::test),
        Tool::new("try_test", Runs, runs::try_test),
        Tool::new("schema", Reads, |it, Nothing {}| it.reply(it.project.schema()?, text::write_schema)),
        Tool::new("sql", Reads, sql),
    ]
});

/// Declares the arguments of tools.
macro_rules! arguments {
    ($(struct $name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty),* $(,)? })+) => {$(
        #[derive(serde::Deserialize, schemars::JsonSchema)]
        pub(super) struct $name { $($(#[$attribute])* $field: $type),* }
    )+};
}
pub(super) use arguments;

arguments! {
    struct Nothing {}
    struct Brief { function: String, file: Option<String>, budget_tokens: Option<u32> }
    struct FindSymbols {
        pattern: Option<String>,
        file: Option<String>,
        kinds: Option<Vec<String>>,
        limit: Option<NonZeroUsize>,
    }
    struct Search { query: String, file: Option<String>, kinds: Option<Vec<String>>, limit: Option<NonZeroUsize> }
    struct Source { function: Option<String>, file: Option<String>, start_line: Option<u32>, end_line: Option<u32> }
    struct Calls { function: String, file: Option<String>, depth: Option<NonZeroU32> }
    struct Path { from: String, to: String }
    struct Impact { revision: Option<String> }
    struct Build {
        functions: Option<Vec<String>>,
        file: Option<String>,
        paths: Option<Vec<String>>,
        changed: Option<String>,
        depth: Option<u32>,
        stop_at: Option<Vec<String>>,
    }
    struct Show { function: String, file: Option<String> }
    struct Next { functions: Option<Vec<String>>, file: Option<String>, lease_seconds: Option<NonZeroU32> }
    struct Submit { ticket: String, record: Object, model: Option<String> }
    struct Sql { query: String, limit: Option<NonZeroUsize> }
}

pub(super) fn selector(function: &str, file: &Option<String>) -> Selector {
    file.iter().fold(Selector::new(function), Selector::in_file)
}

/// The room for a reply's main part, when the tool cuts that itself, at a better place than its end.
fn body_bytes(context: &Context) -> usize {
    context.max_bytes * 7 / 8
}

impl Calls {
    fn selector(&self) -> Selector {
        selector(&self.function, &self.file)
    }

    fn options(&self) -> CallsOptions {
        self.depth.map_or_else(CallsOptions::default, |depth| CallsOptions { depth: depth.get() })
    }
}

fn brief(context: &Context, Brief { function, file, budget_tokens }: Brief) -> Result<Reply> {
    let options = BriefOptions { budget_tokens, fit_json: context.is_json };
    let brief = context.project.brief(&selector(&function, &file), &options, context.progress)?;
    context.reply(brief, |out, brief| out.write_all(brief.to_markdown().as_bytes()))
}

fn find_symbols(context: &Context, FindSymbols { pattern, file, kinds, limit }: FindSymbols) -> Result<Reply> {
    let (kinds, limit) = (kinds.unwrap_or_default(), Some(limit.map_or(100, NonZeroUsize::get)));
    let report = context.project.list(&ListOptions { pattern, file, kinds, limit }, context.progress)?;
    context.reply(report, |out, report| {
        text::write_symbols(out, report)?;
        write_limit(out, report.is_truncated)
    })
}

fn write_limit(out: &mut dyn Write, is_truncated: bool) -> io::Result<()> {
    if is_truncated { writeln!(out, "[{}]", wording::messages().cut_by_limit) } else { Ok(()) }
}

/// It takes no server, so that only the user can say where a query goes.
fn search(context: &Context, Search { query, file, kinds, limit }: Search) -> Result<Reply> {
    let (kinds, limit) = (kinds.unwrap_or_default(), limit.map(NonZeroUsize::get));
    let options = SearchOptions { file, kinds, limit, ..SearchOptions::default() };
    context.reply(context.project.search(&query, &options, context.progress)?, |out, report| {
        report.warnings.iter().try_for_each(|warning| writeln!(out, "warning: {warning}"))?;
        text::write_hits(out, report)
    })
}

fn source(context: &Context, arguments: Source) -> Result<Reply> {
    #[derive(Serialize)]
    struct Page {
        #[serde(flatten)]
        source: SourceText,
        is_truncated: bool,
    }
    let mut source = match arguments {
        Source { function: Some(function), file, start_line: None, end_line: None } => {
            context.project.source(&selector(&function, &file), context.progress)?
        }
        Source { function: None, file: Some(file), start_line, end_line } => {
            let lines = start_line.unwrap_or(1)..=end_line.unwrap_or(u32::MAX);
            context.project.source_lines(&file, lines, context.progress)?
        }
        _ => return Err(Error::Invalid(wording::messages().source_needs.clone())),
    };
    if !context.is_json {
        let SourceText { file, start_line, end_line, total_lines, text } = source;
        return Ok(Reply::Text(format!("{file}:{start_line}-{end_line} of {total_lines} lines\n{text}")));
    }
    let lines: Vec<_> = source.text.split_inclusive('\n').collect();
    let kept = bound::count_within(lines.iter().map(|line| bound::escaped_size(line)), body_bytes(context)).max(1);
    let is_truncated = kept < lines.len();
    if is_truncated {
        (source.text, source.end_line) = (lines[..kept].concat(), source.start_line + kept as u32 - 1);
    }
    Reply::json(Page { source, is_truncated })
}

/// It takes no compiler flags, since an include folder would let a model have any file read.
fn build(context: &Context, Build { functions, file, paths, changed, depth, stop_at }: Build) -> Result<Reply> {
    let Context { project, progress, .. } = *context;
    let options = BuildOptions { depth, stop_at: stop_at.unwrap_or_default(), ..BuildOptions::default() };
    let report = match (&functions.unwrap_or_default()[..], &paths.unwrap_or_default()[..], changed, &file) {
        (names @ [_, ..], [], None, _) => {
            project.build(&names.iter().map(|name| selector(name, &file)).collect::<Vec<_>>(), &options, progress)?
        }
        ([], paths @ [_, ..], None, None) => project.build_in(paths, &options, progress)?,
        ([], [], Some(revision), None) => project.build_changed(&revision, &options, progress)?,
        _ => return Err(Error::Invalid(wording::messages().build_needs.clone())),
    };
    context.reply(report, text::write_build)
}

/// It hands out one function, since a second might be on a page that is never read, and stay leased.
fn next(context: &Context, Next { functions, file, lease_seconds }: Next) -> Result<Reply> {
    let focals = functions.iter().flatten().map(|name| selector(name, &file)).collect();
    let context_tokens = Some(QUESTION_TOKENS);
    let options = NextOptions { focals, lease_seconds, context_tokens, ..NextOptions::default() };
    context.reply(context.project.next(&options, context.progress)?, text::write_next)
}

fn submit(context: &Context, Submit { ticket, record, model }: Submit) -> Result<Reply> {
    let (target, record) = (SubmitTarget::Ticket(ticket), serde_json::Value::from(record).to_string());
    let options = SubmitOptions { model, ..SubmitOptions::default() };
    context.reply(context.project.submit(&target, &record, &options, context.progress)?, text::write_submission)
}

fn sql(context: &Context, Sql { query, limit }: Sql) -> Result<Reply> {
    let max_rows = Some(limit.map_or(200, NonZeroUsize::get));
    let mut options = SqlOptions { max_rows, refresh: true, ..SqlOptions::default() };
    if context.is_json {
        options.max_bytes = Some(body_bytes(context));
    }
    context.reply(context.project.sql(&query, &options, context.progress)?, |out, report| {
        text::write_rows(out, report)?;
        write_limit(out, report.is_truncated)
    })
}
