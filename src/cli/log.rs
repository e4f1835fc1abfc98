//! `focal log`.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use focal::{LoggedRequest, Purpose};

use super::Common;
use super::names::FunctionOrRollup;
use super::output;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    function: FunctionOrRollup,
}

pub fn run(common: &Common, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let (project, name) = (common.open_to(Purpose::Read)?, arguments.function.selector());
    match project.log_rollup(&name)? {
        Some(log) => output::print(common, &log, |out, log| write_log(out, &log.rollup, &log.requests))?,
        None => output::print(common, &project.log(&name)?, |out, log| write_log(out, &log.function, &log.requests))?,
    }
    Ok(ExitCode::SUCCESS)
}

fn write_log(out: &mut dyn Write, subject: &dyn Display, requests: &[LoggedRequest]) -> io::Result<()> {
    if requests.is_empty() {
        return writeln!(out, "No request about {subject} is in the log.");
    }
    for (number, request) in (1..).zip(requests) {
        writeln!(
            out,
            "=== request {number} ({}) to {} {} at {}: {} ms, {} prompt and {} reply tokens",
            request.purpose,
            request.provider,
            request.model,
            request.finished_at,
            request.elapsed_ms,
            request.prompt_tokens,
            request.reply_tokens,
        )?;
        let prompts = [("system", Some(&request.system_prompt)), ("user", Some(&request.user_prompt))];
        for (heading, text) in
            prompts.into_iter().chain([("reply", request.reply.as_ref()), ("error", request.error.as_ref())])
        {
            if let Some(text) = text {
                writeln!(out, "--- {heading}\n{text}")?;
            }
        }
    }
    Ok(())
}
