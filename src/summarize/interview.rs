//! Everything said to a model for one task: parts if the function is too long, the question, and one more try.

use super::fit::{self, Fitted, Window};
use super::ledger::{Decision, Ledger};
use super::plan::Task;
use super::question::Question;
use super::reply;
use super::sender::{Sender, Setback};
use crate::base::record::Content;
use crate::llm::Request;
use crate::llm::dispatch::Lost;
use crate::store::records::Provenance;

/// How much of an oversized function's source is shown with the notes on its parts.
const HEAD_BYTES: usize = 400;

/// What all the interviews of a run share.
pub(super) struct Interviewer<'a> {
    pub ledger: &'a Ledger<'a>,
    pub sender: &'a Sender<'a>,
    pub project: Option<&'a str>,
    pub exists: super::Exists<'a>,
}

type Records = Vec<(Content, Provenance)>;

impl Interviewer<'_> {
    /// A record for each member of the decision.
    pub async fn records(&self, task: &Task, decision: &Decision) -> Result<Records, Setback> {
        let members = &decision.members[..];
        let interview = |members| Interview { by: self, task, job: &decision.job, members };
        match interview(members).run().await {
            // A small model may manage one by one the members of a cycle that are too much for it together.
            Err(Setback::Unusable(_)) if members.len() > 1 => {
                let mut records = Vec::new();
                for member in members.chunks(1) {
                    records.extend(interview(member).run().await?);
                }
                Ok(records)
            }
            outcome => outcome,
        }
    }
}

struct Interview<'a> {
    by: &'a Interviewer<'a>,
    task: &'a Task,
    job: &'a str,
    members: &'a [(usize, String)],
}

impl Interview<'_> {
    async fn run(&self) -> Result<Records, Setback> {
        let mut question = Question::gather(self.by.ledger, self.task, self.members, self.by.project)?;
        let (first, reply) = self.ask(&mut question, "summary").await?;
        let checked = reply::check(&first.question, &reply, self.by.exists);
        let mut best = checked.records.map(|records| (records, first.shed));
        if !checked.complaints.is_empty() {
            question.complaints = reply::worded(self.by.sender.prompts, &checked.complaints)?;
            let setback = match self.ask(&mut question, "retry").await {
                Ok((second, reply)) => {
                    let checked = reply::check(&second.question, &reply, self.by.exists);
                    best = checked.records.map(|records| (records, second.shed)).or(best);
                    Setback::rejected_twice(&reply::worded(self.by.sender.prompts, &checked.complaints)?)
                }
                Err(setback @ (Setback::Error(_) | Setback::Lost(Lost::Halted))) => return Err(setback),
                Err(setback) => setback,
            };
            best = Some(best.ok_or(setback)?);
        }
        let (records, mut shed) = best.unwrap_or_default();
        if !question.functions[0].parts.is_empty() {
            shed.push("the source, which was read in parts".into());
        }
        let provenance = self.by.sender.provenance(self.job, shed);
        Ok(records.into_iter().map(|content| (content, provenance.clone())).collect())
    }

    /// Each turn of the loop ends it, or shrinks the window or the question.
    async fn ask(&self, question: &mut Question, purpose: &str) -> Result<(Fitted, String), Setback> {
        loop {
            let window = self.by.sender.window.get();
            let outcome = match fit::fit(self.by.sender.prompts, question, window)? {
                Some(fitted) => self
                    .send(&fitted.request, purpose, &fitted.question.identity())
                    .await
                    .map(|reply| Some((fitted, reply))),
                None => self.read_in_parts(question, window).await.map(|()| None),
            };
            match outcome {
                Ok(Some(answer)) => return Ok(answer),
                Ok(None) => {}
                Err(Setback::Lost(Lost::TooLong(_)))
                    if self.by.sender.window.get().context_tokens < window.context_tokens => {}
                Err(setback) => return Err(setback),
            }
        }
    }

    /// Puts notes on its parts in the place of the function's source, or shorter notes in the place of those.
    async fn read_in_parts(&self, question: &mut Question, window: Window) -> Result<(), Setback> {
        let too_small = || Setback::too_large_for(window);
        if question.functions.len() > 1 {
            return Err(too_small());
        }
        let requests = fit::part_requests(self.by.sender.prompts, question, window)?;
        let had = question.functions[0].parts.len();
        if requests.is_empty() || had > 0 && requests.len() >= had {
            return Err(too_small());
        }
        let mut notes = Vec::new();
        for request in &requests {
            notes.push(reply::part_note(&self.send(request, "part", &request.user).await?));
        }
        let subject = &mut question.functions[0];
        subject.source = fit::split(&subject.source, HEAD_BYTES).first().copied().unwrap_or_default().to_owned();
        subject.parts = notes;
        Ok(())
    }

    async fn send(&self, request: &Request, purpose: &str, identity: &str) -> Result<String, Setback> {
        let functions = self.members.iter().map(|member| self.by.ledger.plan.functions[member.0].place.function_id);
        self.by.sender.send(self.job, &functions.collect::<Vec<_>>(), request, purpose, identity).await
    }
}
