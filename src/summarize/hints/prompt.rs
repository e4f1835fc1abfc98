//! A question as a request that fits the model's context, and the check of the reply.

use serde::{Deserialize, Serialize};

use super::candidates::Clue;
use super::question::{Candidate, Question};
use super::site::Site;
use crate::base::error::Result;
use crate::base::model::Signature;
use crate::llm::dispatch::{Found, find_json};
use crate::llm::{Request, estimate_tokens};
use crate::store::hints::Answer;
use crate::summarize::fit::Window;
use crate::summarize::prompts::{self, Prompts};
use crate::summarize::reply::{self, Complaint};

const ABOUT_BYTES: usize = 300;
/// What a reply is taken to spend, in a dry run.
pub(crate) const USUAL_REPLY_TOKENS: u64 = 80;
/// Of the names that a reply made up, how many are quoted back, and how much of each.
const MOST_QUOTED: (usize, usize) = (5, 100);

/// The variables of `hint.jinja`.
#[derive(Serialize)]
pub(crate) struct Prompt<'a> {
    project: Option<&'a str>,
    kind: &'a str,
    file: &'a str,
    expression: &'a str,
    note: &'a str,
    caller_kind: &'a str,
    caller: &'a str,
    source: Site,
    candidates: Vec<Entry<'a>>,
    total_candidates: usize,
    pub(super) complaints: Vec<String>,
}

#[derive(Serialize)]
struct Entry<'a> {
    /// What a reply calls it.
    label: String,
    signature: &'a Signature,
    file: &'a str,
    clue: &'a Clue,
    about: &'a str,
    #[serde(skip)]
    identity: &'a str,
}

#[derive(Deserialize)]
struct Written {
    targets: Vec<String>,
}

impl<'a> Prompt<'a> {
    pub fn new(question: &'a Question, project: Option<&'a str>) -> Self {
        let Question { hint, owner, candidates, .. } = question;
        let entries = candidates.iter().enumerate().map(|(at, candidate)| {
            let name = &candidate.place.qualified_name;
            let is_namesake = |other: &&Candidate| other.place.qualified_name == *name;
            let label = match candidates.iter().filter(is_namesake).count() {
                1 => name.clone(),
                _ => format!("{name}#{}", candidates[..=at].iter().filter(is_namesake).count()),
            };
            let (signature, file, clue) = (&candidate.signature, &candidate.place.file, &candidate.clue);
            let about = &candidate.about[..candidate.about.floor_char_boundary(ABOUT_BYTES)];
            Entry { label, signature, file, clue, about, identity: &candidate.identity }
        });
        Self {
            project,
            kind: &hint.kind,
            file: &hint.file,
            expression: &hint.expression,
            // The list that may follow is among the candidates, under the labels that a reply must use.
            note: hint.note.split("candidates:").next().unwrap_or_default().trim_end_matches([' ', ';']),
            caller_kind: &owner.kind,
            caller: &owner.qualified_name,
            source: question.site.clone(),
            candidates: entries.collect(),
            total_candidates: question.total_candidates,
            complaints: Vec::new(),
        }
    }

    /// Sheds what does not fit, and gives the request. None if the call's line and one candidate are too much.
    pub fn fit(&mut self, prompts: &Prompts, window: Window) -> Result<Option<Request>> {
        let system = prompts.render(prompts::HINT_SYSTEM, self)?;
        let room = window.prompt_room(1).saturating_sub(estimate_tokens(&system));
        loop {
            let user = prompts.render(prompts::HINT, self)?;
            if estimate_tokens(&user) <= room {
                let labels: Vec<_> = self.candidates.iter().map(|entry| entry.label.as_str()).collect();
                let schema = reply::choice_schema(window.reply_room(1), &labels);
                let topic = (self.caller.into(), self.expression.into());
                return Ok(Some(window.request(system, user, schema, vec![topic])));
            }
            if !self.shed() {
                return Ok(None);
            }
        }
    }

    /// Sheds a little, candidates last, and says whether there was anything left to shed.
    fn shed(&mut self) -> bool {
        const FEW_LINES: usize = 8;
        if let Some(entry) = self.candidates.iter_mut().rfind(|entry| !entry.about.is_empty()) {
            entry.about = "";
            return true;
        }
        self.project.take().is_some()
            || self.source.before.len() > FEW_LINES && self.source.narrow()
            || self.candidates.len() > 1 && self.candidates.pop().is_some()
            || self.source.narrow()
    }

    /// How many candidates are left.
    pub fn shown(&self) -> usize {
        self.candidates.len()
    }

    pub(super) fn check(&self, reply: &str) -> Result<Answer, Complaint> {
        let Found::Object(json) = find_json(reply) else { return Err(Complaint::NoTargets) };
        let written = Written::deserialize(&json).map_err(|_| Complaint::NoTargets)?;
        let (mut chosen, mut unknown) = (Vec::new(), Vec::new());
        for name in written.targets.iter().map(|name| name.trim().trim_matches('`')) {
            match self.candidates.iter().find(|entry| entry.label == name) {
                Some(entry) => chosen.push(entry.identity.to_owned()),
                None => unknown.push(name[..name.floor_char_boundary(MOST_QUOTED.1)].to_owned()),
            }
        }
        if !unknown.is_empty() {
            unknown.truncate(MOST_QUOTED.0);
            return Err(Complaint::NoCandidate { names: unknown });
        }
        Ok(Answer { chosen, shown: self.shown(), reason: json["reason"].as_str().unwrap_or_default().trim().into() })
    }
}
