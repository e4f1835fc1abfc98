//! Names what an agent was asked. It holds all that is needed to take the answer, so it outlives its lease.

use std::fmt;
use std::str::FromStr;

use crate::base::{error::Error, model::SymbolId};
use crate::llm::options::SMALLEST_CONTEXT;

const JOB_DIGITS: usize = 10;

pub(crate) struct Ticket {
    pub function: SymbolId,
    /// The start of the job's name, which changes with the function and with its callees' records.
    job: String,
    /// The context that the question was fitted to.
    pub(super) context_tokens: u32,
}

impl Ticket {
    pub(super) fn new(function: SymbolId, job: &str, context_tokens: u32) -> Self {
        Self { function, job: job[..JOB_DIGITS].into(), context_tokens }
    }

    pub(super) fn is_for(&self, job: &str) -> bool {
        job.starts_with(&self.job)
    }
}

impl fmt::Display for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}-{}", self.function, self.job, self.context_tokens)
    }
}

impl FromStr for Ticket {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parse = || {
            let (function, rest) = text.trim().split_once('-')?;
            let (job, tokens) = rest.split_once('-').filter(|parts| parts.0.len() == JOB_DIGITS)?;
            let context_tokens = tokens.parse().ok().filter(|&tokens| tokens >= SMALLEST_CONTEXT)?;
            Some(Self { function: SymbolId(function.parse().ok()?), job: job.into(), context_tokens })
        };
        parse().ok_or_else(|| Error::UnknownTicket { ticket: text.into() })
    }
}
