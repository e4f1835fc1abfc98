//! `next`: hands out functions to an agent that describes them with its own model.

use std::num::{NonZeroU32, NonZeroUsize};
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::config::Config;
use crate::base::error::{Error, Result};
use crate::base::model::{Place, SymbolId};
use crate::base::progress::Progress;
use crate::base::selector::Selector;
use crate::index::Workspace;
use crate::llm::RunOptions;
use crate::llm::templates::Templates;
use crate::summarize::agent::{AgentSettings, Agents, Handout};

const DEFAULT_LEASE_SECONDS: u32 = 600;
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// What to hand out.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct NextOptions {
    /// Keeps to the closures of these functions, built first if need be. With none, all that is built.
    pub focals: Vec<Selector>,
    /// The most functions to hand out, by default one.
    pub count: Option<NonZeroUsize>,
    /// How long no other worker gets them, by default 600 seconds.
    pub lease_seconds: Option<NonZeroU32>,
    /// How long to block while all that is ready is leased.
    pub wait: Duration,
    /// The context that a question is cut to fit. By default that of `focal.toml`, or 32,000.
    /// A function's source is never cut.
    pub context_tokens: Option<u32>,
}

/// Whether there is work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NextStatus {
    /// There is at least one assignment.
    Ready,
    /// Functions remain, but each is leased or waits for one that is. Ask again later.
    Waiting,
    /// Every function has a current record.
    Complete,
}

/// What was handed out, and how much is left.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NextReport {
    /// Whether there is work.
    pub status: NextStatus,
    /// The functions in the chosen closures.
    pub total_functions: usize,
    /// Those with no current record, leased or not. A fake record does not count as one.
    pub remaining: usize,
    /// Those of `remaining` that are under a lease, these assignments included.
    pub leased: usize,
    /// Empty unless the status is `ready`.
    pub assignments: Vec<Assignment>,
}

/// One function to describe, with all that a model would be told.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Assignment {
    /// Which.
    #[serde(flatten)]
    pub function: Place,
    /// To be submitted with the record. It stays good after the lease, until the function is done or changes.
    pub ticket: String,
    /// How long no other worker gets this function.
    pub lease_seconds: u32,
    /// What a record is: a model's system prompt.
    pub instructions: String,
    /// The question, with the source, what it uses, the callees' records and any previous record.
    pub prompt: String,
    /// The JSON Schema of the record.
    pub schema: serde_json::Value,
    /// What was left out of the prompt, in whole or in part, to fit the context.
    pub shed: Vec<String>,
}

pub(crate) fn next(workspace: &Workspace, options: &NextOptions, progress: &dyn Progress) -> Result<NextReport> {
    let settings = agent_settings(workspace, options.context_tokens)?;
    let (start, mut pause) = (Instant::now(), FIRST_PAUSE);
    loop {
        let focals = workspace.ensure_built(&options.focals, progress)?;
        let roots: Vec<_> = focals.iter().map(|place| place.function_id).collect();
        let report = workspace.store.write(|| hand_out(workspace, &roots, &settings, options))?;
        let patience = options.wait.saturating_sub(start.elapsed());
        if report.status != NextStatus::Waiting || patience.is_zero() {
            return Ok(report);
        }
        if pause == FIRST_PAUSE {
            progress.stage("waiting for other workers", None);
        }
        std::thread::sleep(pause.min(patience));
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
}

fn hand_out(
    workspace: &Workspace,
    roots: &[SymbolId],
    settings: &AgentSettings,
    options: &NextOptions,
) -> Result<NextReport> {
    let (agents, scope) = (Agents::open(workspace, settings)?, workspace.store.queue_scope(roots)?);
    let (total_functions, remaining) = workspace.store.queue_counts(&scope)?;
    if total_functions == 0 {
        return Err(Error::NothingBuilt { action: "hand out", command: "next" });
    }
    let lease_seconds = options.lease_seconds.map_or(DEFAULT_LEASE_SECONDS, Into::into);
    let assignment = |Handout { function, ticket, request, shed }| Assignment {
        function,
        ticket: ticket.to_string(),
        lease_seconds,
        instructions: request.system,
        prompt: request.user,
        schema: request.schema,
        shed,
    };
    let handouts = agents.hand_out(&scope, options.count.map_or(1, Into::into), lease_seconds)?;
    let status = match (handouts.len(), remaining) {
        (0, 0) => NextStatus::Complete,
        (0, _) => NextStatus::Waiting,
        _ => NextStatus::Ready,
    };
    let assignments = handouts.into_iter().map(assignment).collect();
    Ok(NextReport { status, total_functions, remaining, leased: agents.leased(&scope)?, assignments })
}

pub(crate) fn agent_settings(workspace: &Workspace, context_tokens: Option<u32>) -> Result<AgentSettings> {
    let Config { project, summarize, .. } = Config::load(&workspace.root)?;
    let window = RunOptions { context_tokens, ..RunOptions::default() }.window(&summarize)?;
    Ok(AgentSettings { templates: Templates::load(None)?, project: project.description, window })
}
