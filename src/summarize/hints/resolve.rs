//! Has a model choose the targets of hints, and links them.

use std::cell::{Cell, RefCell};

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
use crate::llm::dispatch::Halt;
use crate::llm::job::Runner;
use crate::llm::options::with_run_options;
use crate::llm::prompt::{Prompt, Window};
use crate::llm::scheduler::Node;
use crate::llm::sender::Sender;
use crate::llm::spending::Spending;
use crate::llm::templates::Templates;
use crate::llm::{Client, Provider};
use crate::summarize::force::Force;
use crate::summarize::hints::job::{HintJob, Policy};
use crate::summarize::hints::links::{self, Changes};
use crate::summarize::hints::prompt::{HintPrompt, USUAL_REPLY_TOKENS};
use crate::summarize::hints::question::{self, Question, QuestionBuilder};

with_run_options! {
    /// Which hints to put to a model. What is left out comes from `focal.toml`, or has a default.
    pub struct ResolveOptions {
        /// Its `limit` counts only the questions that have no answer yet.
        pub hints: HintsOptions,
        /// Contacts no server and changes no link.
        pub dry_run: bool,
        /// Asks again what has an answer.
        pub force: bool,
    }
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
struct Worklist {
    questions: Vec<Question>,
    /// The keys that had no answer.
    open: HashSet<String>,
    is_truncated: bool,
}

impl Worklist {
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
    let (config, templates) = (Config::load(&workspace.root)?, Templates::load(options.prompts.as_deref())?);
    let (store, run_options) = (&workspace.store, options.run_options());
    let mut window = run_options.window(&config.summarize)?;
    workspace.ensure_indexed(progress)?;
    let mut force = None;
    if options.force {
        let subject = format!("answers {:?} {:?}", options.hints.file, options.hints.kinds);
        force = Some(Force::new(store, &subject, client, &templates, store.newest_answer_id()?)?);
    }
    let redo_through = force.as_ref().map_or(0, |force| force.redo_through);
    let policy = Policy { is_fake: client.provider() == Provider::Fake.as_str(), redo_through };
    let worklist = worklist(workspace, &options.hints, policy, progress)?;
    let (to_ask, project) = (worklist.to_ask(), config.project.description.as_deref());
    let limits = run_options.limits(&config.summarize, client.provider());
    if !options.dry_run && !to_ask.is_empty() {
        if let Some(host) = client.host() {
            let estimate = forecast(&to_ask, &templates, project, window)?.priced(&config, client.model());
            estimate.announce(&workspace.root, &host, limits.budget_tokens, progress)?;
        }
        window = run_options.window_of(&config.summarize, client).await?;
    }

    let failures = RefCell::default();
    let (spending, halt, (links_added, links_removed)) = if options.dry_run {
        let changes = Changes::plan(store, worklist.questions.iter())?;
        (forecast(&to_ask, &templates, project, window)?, None, changes.counts())
    } else {
        let sender = Sender::new(store, client, &templates, &limits, window);
        let mut unlinked_answers = LinkOnDrop(Some((workspace, &worklist, progress)));
        let runner = Runner::start(&sender, &workspace.db_path, progress)?;
        let job = |at: usize| HintJob { question: to_ask[at], project, store, policy, failures: &failures, progress };
        let nodes: Vec<_> = to_ask.iter().map(|_| Node { after: &[], weight: 1 }).collect();
        progress.stage("resolving hints", Some(nodes.len() as u64));
        if let Some(force) = &force {
            force.begin(store)?;
        }
        runner.run_all(&nodes, async |at| runner.run(job(at)).await).await?;
        let is_finished =
            sender.dispatcher.halted().is_none() && failures.borrow().is_empty() && !worklist.is_truncated;
        if let Some(force) = force.filter(|_| is_finished) {
            force.end(store)?;
        }
        unlinked_answers.0 = None;
        (sender.dispatcher.spending(), sender.dispatcher.halted(), link_answers(workspace, &worklist, progress)?)
    };
    let failures = failures.take();
    let outcome = |question| outcome(workspace, question, &worklist, policy, &failures);
    Ok(ResolveReport {
        dry_run: options.dry_run,
        hints: workspace.store.read(|| worklist.questions.iter().map(outcome).collect())?,
        is_truncated: worklist.is_truncated,
        links_added,
        links_removed,
        stopped: halt.map(Halt::message),
        spending: spending.priced(&config, client.model()),
    })
}

/// The key of each hint's question, whoever has settled it.
pub(crate) fn hint_keys(workspace: &Workspace, progress: &dyn Progress) -> Result<Vec<String>> {
    let (hints, _) = workspace.gather(None, None, |file| workspace.store.doubtful_hints(file))?;
    workspace.analyse(progress, |analyser| {
        let (mut builder, mut keys) = (QuestionBuilder::new(&workspace.store, analyser)?, Vec::new());
        for (hint, owner, _) in hints {
            let Some(owner) = workspace.store.symbol(owner)? else { continue };
            keys.push(builder.question(hint, owner)?.key);
        }
        Ok(keys)
    })
}

fn worklist(
    workspace: &Workspace,
    options: &HintsOptions,
    policy: Policy,
    progress: &dyn Progress,
) -> Result<Worklist> {
    let (mut hints, _) =
        workspace.gather(options.file.as_deref(), None, |file| workspace.store.doubtful_hints(file))?;
    hints.retain(|(hint, _, is_for_model)| *is_for_model && options.wants(hint));
    workspace.analyse(progress, |analyser| {
        let (mut builder, mut worklist) = (QuestionBuilder::new(&workspace.store, analyser)?, Worklist::default());
        progress.stage("finding candidates", Some(hints.len() as u64));
        for (hint, owner, _) in hints {
            progress.step(&format!("hint {}", hint.id));
            let Some(owner) = workspace.store.symbol(owner)? else { continue };
            let question = builder.question(hint, owner)?;
            let is_new = !question.candidates.is_empty() && !worklist.open.contains(&question.key);
            if is_new && policy.answer(&workspace.store, &question.key)?.is_none() {
                if options.limit == Some(worklist.open.len()) {
                    worklist.is_truncated = true;
                    break;
                }
                worklist.open.insert(question.key.clone());
            }
            worklist.questions.push(question);
        }
        let mut open: Vec<_> = worklist.questions.iter_mut().filter(|it| worklist.open.contains(&it.key)).collect();
        question::describe(&workspace.store, analyser, &mut open)?;
        Ok(worklist)
    })
}

/// Changes all the links and the built closures in one transaction. Says how many were added, and removed.
fn link_answers(workspace: &Workspace, worklist: &Worklist, progress: &dyn Progress) -> Result<(usize, usize)> {
    let plan = || Changes::plan(&workspace.store, worklist.questions.iter());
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
    worklist: &Worklist,
    policy: Policy,
    failures: &HashMap<String, String>,
) -> Result<HintOutcome> {
    let (answer, failure) = (policy.answer(&workspace.store, &question.key)?, failures.get(&question.key));
    let state = match &answer {
        Some(_) if worklist.open.contains(&question.key) => HintState::Answered,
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
fn forecast(questions: &[&Question], templates: &Templates, project: Option<&str>, window: Window) -> Result<Spending> {
    let mut spending = Spending::default();
    for question in questions {
        if let Some(fitted) = HintPrompt::new(question, project).fit(templates, window)? {
            spending.add_request(fitted.request.prompt_tokens(), USUAL_REPLY_TOKENS);
        }
    }
    Ok(spending)
}

/// However a run ends, the answers that it got must become links.
struct LinkOnDrop<'a>(Option<(&'a Workspace, &'a Worklist, &'a dyn Progress)>);

impl Drop for LinkOnDrop<'_> {
    fn drop(&mut self) {
        if let Some((workspace, worklist, progress)) = self.0 {
            // The answers are safe either way, and the next run links them.
            let _ = link_answers(workspace, worklist, progress);
        }
    }
}
