//! Answers a question by letting a model call the tools that only read.
//!
//! Each turn is one request with all that has happened so far, and a reply in JSON, so any client will do.

pub(crate) mod citations;

use std::num::NonZeroU32;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

use crate::base::config::Config;
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::base::record::digest;
use crate::base::template;
use crate::llm::chat::Attempt;
use crate::llm::dispatch::{Dispatcher, Found, Halt, RequestError, find_json};
use crate::llm::prompt::MARGIN_TOKENS;
use crate::llm::room::Room;
use crate::llm::spending::Spending;
use crate::llm::{Client, Request, RunOptions};
use crate::project::Project;
use crate::serve::tools::{self, Access, Context, Object, Tool, bound};
use citations::{Citation, Seen};

const DEFAULT_STEPS: u32 = 12;
const DEFAULT_BUDGET_TOKENS: u64 = 100_000;
const DEFAULT_REPLY_TOKENS: u32 = 1000;
/// For the estimate: the instructions and a few results.
const USUAL_TURN_TOKENS: u64 = 8000;

/// The limits of one question.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct AskOptions {
    /// The most turns that the model gets. By default 12.
    pub max_steps: Option<NonZeroU32>,
    /// The most tokens to spend. By default 100,000.
    pub budget_tokens: Option<u64>,
    /// The model's context.
    pub context_tokens: Option<u32>,
    /// The room for one reply, with any reasoning.
    pub reply_tokens: Option<NonZeroU32>,
    /// How long to wait for one reply.
    pub timeout: Option<Duration>,
}

/// A model's answer, and how it came by it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct AskReport {
    /// Absent if none came within the limits.
    pub answer: Option<String>,
    /// The places that it names.
    pub citations: Vec<Citation>,
    /// Whether it has citations, and each is of lines that exist and that the model was shown.
    pub is_supported: bool,
    /// The tools that were called, in order.
    pub steps: Vec<ToolCall>,
    /// What it cost.
    #[serde(flatten)]
    pub spending: Spending,
}

impl Project {
    /// Has a model answer a question, with the tools of the MCP server that only read.
    ///
    /// It needs a Tokio runtime, as [`summarize`](Self::summarize) does. It makes the index if there is none.
    pub async fn ask(
        &self,
        client: &dyn Client,
        question: &str,
        options: &AskOptions,
        progress: &dyn Progress,
    ) -> Result<AskReport> {
        if question.trim().is_empty() {
            return Err(Error::Invalid(
                "the question is empty; ask one, as in `focal ask \"where is the file parsed?\"`".into(),
            ));
        }
        let config = Config::load(self.root())?;
        self.workspace.ensure_indexed(progress)?;
        let AskOptions { context_tokens, reply_tokens, timeout, .. } = *options;
        let budget_tokens = options.budget_tokens.unwrap_or(DEFAULT_BUDGET_TOKENS);
        let max_steps = options.max_steps.map_or(DEFAULT_STEPS, Into::into);
        if let Some(host) = client.host() {
            let prompt_tokens = budget_tokens.min(u64::from(max_steps) * USUAL_TURN_TOKENS);
            let estimate = Spending { requests: max_steps.into(), prompt_tokens, ..Spending::default() };
            estimate.priced(&config, client.model()).announce(self.root(), &host, Some(budget_tokens), progress)?;
        }
        let given = RunOptions {
            context_tokens,
            reply_tokens,
            timeout,
            budget_tokens: Some(budget_tokens),
            ..RunOptions::default()
        };
        let mut window = given.window_of(&config.summarize, client).await?;
        if !window.is_reply_given {
            window.reply_tokens = DEFAULT_REPLY_TOKENS;
        }
        if let Some(warning) = window.shortfall() {
            progress.warn(&warning);
        }
        let dispatcher = Dispatcher::new(client, &given.limits(&config.summarize, client.provider()));
        let conversation = Conversation {
            project: self,
            description: config.project.description.as_deref(),
            client,
            dispatcher: &dispatcher,
            progress,
            room: Room::new(window),
            max_steps,
            budget_tokens,
        };
        let (answered, steps) = conversation.run(question.trim()).await?;
        let (answer, citations) = answered.map(|Answered { answer, citations }| (answer, citations)).unzip();
        let citations: Vec<Citation> = citations.unwrap_or_default();
        Ok(AskReport {
            answer,
            is_supported: !citations.is_empty() && citations.iter().all(|citation| citation.problem.is_none()),
            citations,
            steps,
            spending: dispatcher.spending().priced(&config, client.model()),
        })
    }
}

/// The room for one tool's result is this share of the context, within these bounds.
const RESULTS_IN_CONTEXT: u32 = 5;
const RESULT_BYTES: std::ops::RangeInclusive<usize> = 2000..=12_000;

/// One call of a tool.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ToolCall {
    /// Its name.
    pub tool: String,
    /// Its arguments, as JSON.
    pub arguments: String,
    /// Whether it gave an error.
    pub failed: bool,
}

#[derive(Serialize)]
struct Step {
    #[serde(flatten)]
    call: ToolCall,
    /// Absent once it has made room for later ones.
    result: Option<String>,
}

#[derive(Default, Serialize)]
pub(crate) struct Answered {
    pub answer: String,
    pub citations: Vec<Citation>,
}

/// The variables of `ask.jinja`.
#[derive(Default, Serialize)]
struct Transcript<'a> {
    project: Option<&'a str>,
    question: &'a str,
    steps: Vec<Step>,
    /// An answer that was sent back for its citations.
    rejected: Option<Answered>,
    is_malformed: bool,
    is_last: bool,
}

pub(crate) struct Conversation<'a> {
    pub project: &'a Project,
    pub description: Option<&'a str>,
    pub client: &'a dyn Client,
    pub dispatcher: &'a Dispatcher<'a>,
    pub progress: &'a dyn Progress,
    pub room: Room,
    pub max_steps: u32,
    pub budget_tokens: u64,
}

fn readers() -> impl Iterator<Item = &'static Tool> + Clone {
    tools::all().iter().filter(|tool| tool.access == Access::Reads)
}

fn render(source: &str, values: impl Serialize) -> Result<String> {
    let text = template::environment().render_str(source, minijinja::value::Serde(values));
    text.map_err(|error| Error::Invalid(error.to_string()))
}

fn schema(is_last: bool) -> Value {
    let names: Vec<_> = readers().filter(|_| !is_last).map(|tool| json!(tool.name)).chain([Value::Null]).collect();
    let properties = json!({
        "tool": {"type": ["string", "null"], "enum": names},
        "arguments": {"type": "string"},
        "answer": {"type": "string"},
    });
    json!({"type": "object", "properties": properties, "required": ["tool", "arguments", "answer"], "additionalProperties": false})
}

impl Conversation<'_> {
    /// The answer, if one came within the limits, and the tools that were called.
    pub async fn run(&self, question: &str) -> Result<(Option<Answered>, Vec<ToolCall>)> {
        let (mut transcript, mut seen) =
            (Transcript { project: self.description, question, ..Transcript::default() }, Seen::default());
        // The first two steps would always be these, so no request is spent on them.
        transcript.steps.push(self.call("search", &json!({"query": question}), &mut seen));
        transcript.steps.insert(0, self.call("project_info", &json!({}), &mut seen));
        self.progress.stage("asking", None);
        let mut answered = None;
        for turn in 1..=self.max_steps {
            let Some(reply) = self.take_turn(&mut transcript, turn == self.max_steps, &seen).await? else { break };
            let reply = if let Found::Object(json) = find_json(&reply) { json } else { Value::Null };
            let answer = reply["answer"].as_str().unwrap_or_default().trim();
            transcript.is_malformed = false;
            match reply["tool"].as_str().filter(|name| !name.is_empty() && !transcript.is_last) {
                Some(name) => transcript.steps.push(self.call(name, &reply["arguments"], &mut seen)),
                None if answer.is_empty() => transcript.is_malformed = true,
                None => {
                    let checked = Answered { answer: answer.into(), citations: seen.check(self.project, answer) };
                    let is_sound =
                        !checked.citations.is_empty() && checked.citations.iter().all(|it| it.problem.is_none());
                    if is_sound || transcript.rejected.is_some() {
                        answered = Some(checked);
                        break;
                    }
                    transcript.rejected = Some(checked);
                }
            }
        }
        Ok((answered.or(transcript.rejected), transcript.steps.into_iter().map(|step| step.call).collect()))
    }

    /// `arguments` are an object, or a string that holds one.
    fn call(&self, name: &str, arguments: &Value, seen: &mut Seen) -> Step {
        let text = arguments.as_str().map_or_else(|| arguments.to_string(), Into::into);
        self.progress.step(&format!("{name} {text}"));
        let bytes = (self.room.window().context_tokens / RESULTS_IN_CONTEXT) as usize * 3;
        let max_bytes = bytes.clamp(*RESULT_BYTES.start(), *RESULT_BYTES.end());
        let outcome = tools::among(readers(), name).and_then(|tool| {
            let given =
                if text.trim().is_empty() || text == "null" { Ok(Object::new()) } else { serde_json::from_str(&text) };
            // JSON says which lines a result shows, which citations are checked against.
            let context = Context { project: self.project, progress: self.progress, max_bytes, is_json: true };
            Ok(bound::cut(tool.call(&context, given.map_err(|error| error.to_string())?)?, max_bytes))
        });
        outcome.iter().for_each(|result| seen.note(result));
        let call = ToolCall { tool: name.into(), arguments: text, failed: outcome.is_err() };
        Step { call, result: Some(outcome.unwrap_or_else(|error| error)) }
    }

    /// Leaves out the oldest results until it fits the context and the budget. It is the last if no other would fit after it.
    fn request(&self, transcript: &mut Transcript, is_last_step: bool, seen: &Seen) -> Result<Request> {
        let described =
            |tool: &Tool| json!({"name": tool.name, "description": tool.description, "arguments": tool.arguments});
        let system = render(
            include_str!("../../../prompts/ask_system.jinja"),
            json!({"tools": readers().map(described).collect::<Vec<_>>()}),
        )?;
        let spent = self.dispatcher.spending();
        let left = self.budget_tokens.saturating_sub(spent.prompt_tokens + spent.reply_tokens);
        let first_seen = seen.0.first().map(|(file, lines)| format!("see {file}:{}", lines.start()));
        let window = self.room.window();
        let mut request = Request {
            system,
            reply_tokens: window.reply_room(1),
            context_tokens: window.context_tokens,
            topics: vec![(transcript.question.into(), first_seen.unwrap_or_default())],
            ..Request::default()
        };
        transcript.is_last = is_last_step;
        loop {
            (request.user, request.schema) =
                (render(include_str!("../../../prompts/ask.jinja"), &*transcript)?, schema(transcript.is_last));
            let excess = request.prompt_tokens().saturating_sub(window.prompt_room(1));
            let tokens = u64::from(request.prompt_tokens()) + u64::from(self.room.limit(&request, 0));
            if !transcript.is_last && 2 * tokens > left {
                transcript.is_last = true;
                continue;
            }
            match transcript.steps.iter_mut().find(|step| step.result.is_some()) {
                Some(oldest) if tokens > left || excess > 0 => oldest.result = None,
                None if excess > 0 => {
                    let least = request.prompt_tokens() + window.reply_tokens + MARGIN_TOKENS;
                    return Err(Error::ContextTooSmall { tokens: window.context_tokens, least });
                }
                _ => return Ok(request),
            }
        }
    }

    /// The model's next reply. `None` once the budget is spent.
    async fn take_turn(
        &self,
        transcript: &mut Transcript<'_>,
        is_last_step: bool,
        seen: &Seen,
    ) -> Result<Option<String>> {
        let (store, job) = (&self.project.workspace.store, digest(["ask", transcript.question]));
        loop {
            let (window, request) = (self.room.window(), self.request(transcript, is_last_step, seen)?);
            let log = |attempt: Attempt| {
                if let Err(error) = store.log_request(&job, &[], "", &attempt.logged("ask", self.client, &request)) {
                    self.progress.warn(&format!("a request was not logged: {error}"));
                }
            };
            let outcome = self.dispatcher.send(&request, &self.room, &log).await;
            store.write(|| store.end_job(&job, None))?;
            let reason = match (outcome, self.dispatcher.halted()) {
                (Ok(reply), _) => return Ok(Some(reply)),
                (Err(RequestError::TooLong(_)), _) if self.room.window().is_smaller_than(window) => continue,
                (Err(RequestError::TooLong(reason) | RequestError::Failed(reason)), _) => reason,
                (_, Some(Halt::Fatal(reason))) => reason,
                (Err(RequestError::Halted), _) => return Ok(None),
            };
            return Err(Error::Model(reason));
        }
    }
}
