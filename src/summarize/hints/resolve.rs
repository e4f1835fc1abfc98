//! `hints --llm`: has a model choose the targets of hints, and links them.

use std::cell::Cell;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use crate::base::config::Config;
use crate::base::error::Result;
use crate::base::model::{Place, worded_enum};
use crate::base::progress::Progress;
use crate::base::rows::OpenHint;
use crate::index::Workspace;
use crate::index::query::hints::HintsOptions;
use crate::index::update::Update;
use crate::llm::dispatch::{Dispatcher, Halt, Usage};
use crate::llm::{Client, Provider};
use crate::summarize::fit::Window;
use crate::summarize::hints::links::{self, Changes};
use crate::summarize::hints::prompt::{Prompt, USUAL_REPLY_TOKENS};
use crate::summarize::hints::question::{self, Examiner, Question};
use crate::summarize::hints::run::{Policy, Run};
use crate::summarize::prompts::Prompts;
use crate::summarize::sender::Sender;
use crate::summarize::whole::{
    DEFAULT_CONTEXT_TOKENS, DEFAULT_REPLY_TOKENS, Spending, SummarizeOptions, ask_context, large_enough, limits,
};

/// Which hints to put to a model. The fields from `jobs` on are as in [`SummarizeOptions`], and have the same defaults.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ResolveOptions {
    /// Its `limit` counts only the questions that have no answer yet.
    pub hints: HintsOptions,
    /// Contacts no server and changes no link.
    pub dry_run: bool,
    /// Asks again what has an answer.
    pub force: bool,
    /// The most requests in flight.
    pub jobs: Option<NonZeroUsize>,
    /// The most requests in a minute.
    pub rpm: Option<NonZeroU32>,
    /// The most tokens in a minute.
    pub tpm: Option<NonZeroU32>,
    /// How long to wait for one reply.
    pub timeout: Option<Duration>,
    /// How often a request is sent again after a fault.
    pub retries: Option<u32>,
    /// The model's context.
    pub context_tokens: Option<u32>,
    /// The room for a reply.
    pub reply_tokens: Option<NonZeroU32>,
    /// The most tokens that the run may spend.
    pub budget_tokens: Option<u64>,
    /// A folder of templates that replace the built-in ones.
    pub prompts: Option<PathBuf>,
}

/// What a run did, or in a dry run would do.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ResolveReport {
    /// Whether nothing was sent or linked. The spending is then an estimate.
    pub dry_run: bool,
    /// The open hints and those that a model has settled, by file and line.
    pub hints: Vec<HintOutcome>,
    /// Whether the limit left some hints to the next run.
    pub is_truncated: bool,
    /// The links that were made.
    pub links_added: usize,
    /// The links of earlier answers that no longer hold.
    pub links_removed: usize,
    /// Why the run ended early.
    pub stopped: Option<String>,
    /// What it spent.
    #[serde(flatten)]
    pub spending: Spending,
}

/// What became of one hint.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct HintOutcome {
    /// Which.
    #[serde(flatten)]
    pub hint: OpenHint,
    /// Whether it has an answer.
    pub state: HintState,
    /// The functions to choose from, best first.
    pub candidates: Vec<Place>,
    /// How many were found. If that is more than `candidates` has, the list was cut.
    pub total_candidates: usize,
    /// Those that the model chose, but for `unlinked`. A fake model's are never linked.
    pub chosen: Vec<Place>,
    /// Those that it chose and that [`Project::unlink`](crate::Project::unlink) has removed.
    pub unlinked: Vec<Place>,
    /// The model's reason, or why it failed.
    pub reason: Option<String>,
}

worded_enum! {
    /// Whether a hint has an answer.
    pub enum HintState {
        /// It got one in this run.
        Answered = "answered",
        /// It had one already.
        Reused = "reused",
        /// There is nothing to choose from, so it is not asked about.
        NoCandidates = "no_candidates",
        /// It was asked about in vain.
        Failed = "failed",
        /// It has not been asked about yet.
        Pending = "pending",
    }
}

#[derive(Default)]
struct Agenda {
    questions: Vec<Question>,
    /// The keys that had no answer.
    open: HashSet<String>,
    is_truncated: bool,
}

impl Agenda {
    /// One question for each open key.
    fn to_ask(&self) -> Vec<&Question> {
        let mut seen = HashSet::default();
        self.questions.iter().filter(|it| self.open.contains(&it.key) && seen.insert(&it.key)).collect()
    }
}

pub(crate) async fn resolve_hints(
    workspace: &Workspace,
    client: &dyn Client,
    options: &ResolveOptions,
    progress: &dyn Progress,
) -> Result<ResolveReport> {
    options.hints.check()?;
    let (config, prompts) = (Config::load(&workspace.root)?, Prompts::load(options.prompts.as_deref())?);
    let context_tokens = options.context_tokens.or(config.summarize.context_tokens).map(large_enough).transpose()?;
    workspace.ensure_indexed(progress)?;
    let redo_through = if options.force { workspace.store.newest_answer_id()? } else { 0 };
    let policy = Policy { is_fake: client.provider() == Provider::Fake.as_str(), redo_through };
    let agenda = agenda(workspace, &options.hints, policy, progress)?;
    let (to_ask, project) = (agenda.to_ask(), config.project.description.as_deref());
    let context_tokens = match context_tokens {
        Some(tokens) => tokens,
        None if options.dry_run || to_ask.is_empty() => DEFAULT_CONTEXT_TOKENS,
        None => ask_context(client).await?,
    };
    let reply_tokens = options.reply_tokens.or(config.summarize.reply_tokens).map_or(DEFAULT_REPLY_TOKENS, Into::into);
    let window = Window { context_tokens, reply_tokens };

    let (failures, usage, halt, (links_added, links_removed)) = if options.dry_run {
        let changes = Changes::plan(&workspace.store, agenda.questions.iter())?;
        (HashMap::default(), forecast(&to_ask, &prompts, project, window)?, None, changes.counts())
    } else {
        let ResolveOptions { jobs, rpm, tpm, timeout, retries, budget_tokens, .. } = *options;
        let pace = SummarizeOptions { jobs, rpm, tpm, timeout, retries, budget_tokens, ..SummarizeOptions::default() };
        let dispatcher = Dispatcher::new(client, &limits(&pace, &config, client));
        let (store, window) = (&workspace.store, window.into());
        let sender = Sender { store, client, dispatcher: &dispatcher, prompts: &prompts, window };
        let mut unlinked_answers = LinkOnDrop(Some((workspace, &agenda, progress)));
        let failures = Run { sender: &sender, policy, project, progress }.ask_all(&to_ask, &workspace.db_path).await?;
        unlinked_answers.0 = None;
        (failures, dispatcher.usage(), dispatcher.halted(), link_answers(workspace, &agenda, progress)?)
    };
    let outcome = |question| outcome(workspace, question, &agenda, policy, &failures);
    Ok(ResolveReport {
        dry_run: options.dry_run,
        hints: workspace.store.read(|| agenda.questions.iter().map(outcome).collect())?,
        is_truncated: agenda.is_truncated,
        links_added,
        links_removed,
        stopped: halt.map(Halt::message),
        spending: Spending::of(usage, &config, client),
    })
}

/// The key of each hint's question, whoever has settled it.
pub(crate) fn hint_keys(workspace: &Workspace, progress: &dyn Progress) -> Result<Vec<String>> {
    let (hints, _) = workspace.gather(None, None, |file| workspace.store.doubtful_hints(file))?;
    workspace.analyse(progress, |analyser| {
        let (mut examiner, mut keys) = (Examiner::new(&workspace.store, analyser)?, Vec::new());
        for (hint, owner, _) in hints {
            let Some(owner) = workspace.store.symbol(owner)? else { continue };
            keys.push(examiner.question(hint, owner)?.key);
        }
        Ok(keys)
    })
}

fn agenda(workspace: &Workspace, options: &HintsOptions, policy: Policy, progress: &dyn Progress) -> Result<Agenda> {
    let (mut hints, _) =
        workspace.gather(options.file.as_deref(), None, |file| workspace.store.doubtful_hints(file))?;
    hints.retain(|(hint, _, is_for_model)| *is_for_model && options.wants(hint));
    workspace.analyse(progress, |analyser| {
        let (mut examiner, mut agenda) = (Examiner::new(&workspace.store, analyser)?, Agenda::default());
        progress.stage("finding candidates", Some(hints.len() as u64));
        for (hint, owner, _) in hints {
            progress.step(&format!("hint {}", hint.id));
            let Some(owner) = workspace.store.symbol(owner)? else { continue };
            let question = examiner.question(hint, owner)?;
            let is_new = !question.candidates.is_empty() && !agenda.open.contains(&question.key);
            if is_new && policy.answer(&workspace.store, &question.key)?.is_none() {
                if options.limit == Some(agenda.open.len()) {
                    agenda.is_truncated = true;
                    break;
                }
                agenda.open.insert(question.key.clone());
            }
            agenda.questions.push(question);
        }
        let mut open: Vec<_> = agenda.questions.iter_mut().filter(|it| agenda.open.contains(&it.key)).collect();
        question::describe(&workspace.store, analyser, &mut open)?;
        Ok(agenda)
    })
}

/// Changes all the links and the built closures in one transaction. Says how many were added, and removed.
fn link_answers(workspace: &Workspace, agenda: &Agenda, progress: &dyn Progress) -> Result<(usize, usize)> {
    let plan = || Changes::plan(&workspace.store, agenda.questions.iter());
    if workspace.store.read(plan)?.is_empty() {
        return Ok((0, 0));
    }
    let counts = Cell::default();
    // Planned again under the write lock, since another run or an `unlink` may have come between.
    let change = || {
        let changes = plan()?;
        counts.set(changes.counts());
        changes.write(&workspace.store)
    };
    workspace.update(Update { change: Some(&change), ..Update::default() }, progress)?;
    Ok(counts.get())
}

fn outcome(
    workspace: &Workspace,
    question: &Question,
    agenda: &Agenda,
    policy: Policy,
    failures: &HashMap<String, String>,
) -> Result<HintOutcome> {
    let (answer, failure) = (policy.answer(&workspace.store, &question.key)?, failures.get(&question.key));
    let state = match &answer {
        Some(_) if agenda.open.contains(&question.key) => HintState::Answered,
        Some(_) => HintState::Reused,
        None if question.candidates.is_empty() => HintState::NoCandidates,
        None if failure.is_some() => HintState::Failed,
        None => HintState::Pending,
    };
    let (mut chosen, mut unlinked) = (Vec::new(), Vec::new());
    for candidate in &question.candidates {
        if answer.as_ref().is_some_and(|answer| answer.chosen.contains(&candidate.identity)) {
            let list =
                if links::is_unlinked(&workspace.store, question, candidate)? { &mut unlinked } else { &mut chosen };
            list.push(candidate.place.clone());
        }
    }
    let shown = question.candidates.iter().take(answer.as_ref().map_or(usize::MAX, |answer| answer.shown));
    Ok(HintOutcome {
        hint: question.hint.clone(),
        state,
        candidates: shown.map(|candidate| candidate.place.clone()).collect(),
        total_candidates: question.total_candidates,
        chosen,
        unlinked,
        reason: answer.map(|answer| answer.reason).filter(|reason| !reason.is_empty()).or(failure.cloned()),
    })
}

/// What the questions would take, if every reply passed the checks.
fn forecast(questions: &[&Question], prompts: &Prompts, project: Option<&str>, window: Window) -> Result<Usage> {
    let mut usage = Usage::default();
    for question in questions {
        let Some(request) = Prompt::new(question, project).fit(prompts, window)? else { continue };
        usage.requests += 1;
        usage.prompt_tokens += u64::from(request.prompt_tokens());
        usage.reply_tokens += USUAL_REPLY_TOKENS;
    }
    Ok(usage)
}

/// However a run ends, the answers that it got must become links.
struct LinkOnDrop<'a>(Option<(&'a Workspace, &'a Agenda, &'a dyn Progress)>);

impl Drop for LinkOnDrop<'_> {
    fn drop(&mut self) {
        if let Some((workspace, agenda, progress)) = self.0 {
            // The answers are safe either way, and the next run links them.
            let _ = link_answers(workspace, agenda, progress);
        }
    }
}
