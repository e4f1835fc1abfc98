//! What a run would ask, found by walking the plan with no model and writing nothing.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::ledger::{Ledger, Verdict};
use super::plan::{Pass, Task};
use super::question::Question;
use super::{Setup, prompt, rollup};
use crate::base::error::Result;
use crate::llm::prompt::Prompt;
use crate::llm::spending::Spending;

/// About the length of a record, and of the note on a part or any other bare summary.
const USUAL_RECORD_TOKENS: u32 = 500;
const USUAL_NOTE_TOKENS: u32 = 150;
const LONG_FUNCTIONS: &str = "functions that are read in parts";

#[derive(Default)]
pub(crate) struct Forecast {
    pub spending: Spending,
    /// The prompt tokens of each section, if they are wanted. They take a rendering each.
    pub sections: Option<BTreeMap<String, u64>>,
    /// How many functions would be asked about.
    pub functions: usize,
    /// How many roll-ups would be, in whole or in part.
    pub rollups: usize,
}

impl Forecast {
    fn add_request(&mut self, sections: &[(&str, u32)], reply_tokens: u32) {
        self.spending.add_request(sections.iter().map(|section| section.1).sum(), reply_tokens);
        let Some(totals) = &mut self.sections else { return };
        for &(name, tokens) in sections.iter().filter(|section| section.1 > 0) {
            *totals.entry(name.into()).or_default() += u64::from(tokens);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The model confirms no old record.
    Plain,
    /// The same, with the size of each section.
    BySection,
    /// It confirms every old record that it is shown.
    Confirming,
}

pub(crate) fn forecast(setup: &Setup, kind: Kind) -> Result<Forecast> {
    let confirms = kind == Kind::Confirming;
    let ledger = setup.ledger()?;
    let mut forecast = Forecast { sections: (kind == Kind::BySection).then(BTreeMap::new), ..Forecast::default() };
    let mut is_asked = vec![false; setup.plan.functions.len()];
    for task in &setup.plan.tasks {
        let decision = ledger.decide(task)?;
        match &decision.verdict {
            Verdict::Reuse { turns, .. } => ledger.settle(task, &decision, turns),
            Verdict::Ask { .. } if ledger.would_displace_real(task) => {}
            Verdict::Ask { .. } => {
                add_requests(setup, &ledger, task, &decision.members, &mut forecast)?;
                let turn = |member: usize| {
                    is_asked[member] = true;
                    let confirmed = ledger.latest(member).filter(|_| confirms).map(|last| last.revision);
                    let pass = if task.pass == Pass::Second { "second" } else { "first" };
                    ledger.new_turn(task, member, confirmed.unwrap_or_else(|| format!("unwritten, {pass}")))
                };
                ledger.settle(task, &decision, &decision.positions().map(turn).collect::<Vec<_>>());
            }
        }
    }
    let rollups = add_rollups(setup, &ledger.for_rollups()?, confirms, &mut forecast)?;
    Ok(Forecast { functions: is_asked.into_iter().filter(|&asked| asked).count(), rollups, ..forecast })
}

fn add_rollups(
    setup: &Setup,
    ledger: &rollup::ledger::Ledger,
    confirms: bool,
    forecast: &mut Forecast,
) -> Result<usize> {
    let (window, mut asked, mut by_key) = (setup.window, HashSet::new(), HashMap::new());
    for (position, node) in ledger.nodes.iter().enumerate() {
        let rollup::ledger::Verdict::Ask { key } = ledger.decide(position)? else { continue };
        // Twins, such as one type in two files, share a record.
        if !by_key.contains_key(&key) {
            let question = rollup::question::Question::gather(ledger, position, setup.project())?;
            let Some(fitted) = question.fit(&setup.templates, window)? else { continue };
            let prompt_tokens = fitted.request.prompt_tokens() + question.unwritten() * USUAL_NOTE_TOKENS;
            forecast.add_request(&[("roll-ups", prompt_tokens.min(window.prompt_room(1)))], USUAL_NOTE_TOKENS);
            asked.insert(node.owner());
        }
        let confirmed = ledger.latest(position).filter(|_| confirms);
        let unwritten = ledger.new_stamp(format!("unwritten, {key}"));
        ledger.settle(position, by_key.entry(key).or_insert(confirmed.unwrap_or(unwritten)).clone());
    }
    Ok(asked.len())
}

fn add_requests(
    setup: &Setup,
    ledger: &Ledger,
    task: &Task,
    members: &[(usize, String)],
    forecast: &mut Forecast,
) -> Result<()> {
    let window = setup.window;
    let question = Question::gather(ledger, task, members, setup.project())?;
    match question.fit(&setup.templates, window)? {
        Some(fitted) => {
            let sections = match forecast.sections {
                Some(_) => fitted.section_sizes(&setup.templates)?,
                None => vec![("all", fitted.request.prompt_tokens())],
            };
            forecast.add_request(&sections, USUAL_RECORD_TOKENS * members.len() as u32)
        }
        None if members.len() > 1 => {
            members.chunks(1).try_for_each(|member| add_requests(setup, ledger, task, member, forecast))?;
        }
        None => {
            for part in prompt::part_requests(&setup.templates, &question, window)? {
                forecast.add_request(&[(LONG_FUNCTIONS, part.prompt_tokens())], USUAL_NOTE_TOKENS);
            }
            forecast.add_request(&[(LONG_FUNCTIONS, window.prompt_room(1))], USUAL_RECORD_TOKENS);
        }
    }
    Ok(())
}
