//! Keeps as many of a brief's pieces as fit the budget, and says which it left out.

use super::report::*;
use crate::base::error::{Error, Result};
use crate::base::model::{Fact, SymbolId};
use crate::index::query::makers::Role;
use crate::llm::estimate_tokens;
use crate::llm::fit::{self, Fit};

/// The function's own source is cut in steps of this many lines, and loses one rank for each `STEPS_PER_RANK`.
const LINES_PER_STEP: usize = 25;
const STEPS_PER_RANK: u32 = 8;

/// A piece loses one rank for each so many bytes, so that one large struct does not crowd out all else.
const BYTES_PER_RANK: usize = 4000;

/// How many of the things that are left out are named, for each kind.
const NAMES_SHOWN: usize = 6;

#[derive(Clone)]
pub(super) enum Piece {
    /// With the number of its first line.
    Lines(u32, String),
    Facts(Vec<Fact>),
    WayIn(WayIn),
    /// With its place in `Brief::arguments`.
    Helper(usize, Role, Helper),
    Definition(Dependency),
    Callee(Callee),
    External(String),
    Branches(Branches),
    Measured(Measured),
    Failure(FailurePoint),
    CallSite(Excerpt),
    Test(ExistingTest),
    /// The text of a helper, callee or test, with its name. It must not rank before that.
    Source(SymbolId, String, String),
}

impl Piece {
    fn label(&self) -> (&'static str, String) {
        let last = |chain: &[Step]| chain.last().map(|step| format!("{} in {}", step.callee, step.caller));
        match self {
            Self::Lines(first, text) => {
                ("parts of its source", format!("lines {first}-{}", *first as usize + text.lines().count() - 1))
            }
            Self::Facts(_) => ("lists of facts", "its own".into()),
            Self::WayIn(it) => ("ways in", it.entry.qualified_name.clone()),
            Self::Helper(_, _, it) => ("functions on its arguments", it.function.qualified_name.clone()),
            Self::Definition(it) => ("definitions", it.name.clone()),
            Self::Callee(it) => ("callees", it.function.qualified_name.clone()),
            Self::External(name) => ("external functions", name.clone()),
            Self::Branches(it) => ("lists of branches", it.function.qualified_name.clone()),
            Self::Measured(_) => ("measures of coverage", "its own".into()),
            Self::Failure(it) => ("failure points", last(&it.chain).unwrap_or_default()),
            Self::CallSite(it) => ("call sites", format!("{}:{}", it.function.file, it.line)),
            Self::Test(it) => ("tests", it.function.qualified_name.clone()),
            Self::Source(_, name, _) => ("sources of other functions", name.clone()),
        }
    }

    fn bulk(&self) -> usize {
        match self {
            Self::Definition(it) => it.text.len(),
            Self::Source(_, _, text) => 2 * text.len(),
            Self::Branches(it) => {
                it.branches.iter().map(|it| 30 + it.condition.len() + it.reached_when.concat().len()).sum()
            }
            _ => 0,
        }
    }

    fn join(self, brief: &mut Brief) {
        match self {
            Self::Lines(_, text) => brief.source += &text,
            Self::Facts(facts) => brief.facts = facts,
            Self::WayIn(it) => brief.ways_in.push(it),
            Self::Helper(at, Role::Maker, it) => brief.arguments[at].makers.push(it),
            Self::Helper(at, Role::Destroyer, it) => brief.arguments[at].destroyers.push(it),
            Self::Helper(at, Role::Operation, it) => brief.arguments[at].operations.push(it),
            Self::Definition(it) => brief.definitions.push(it),
            Self::Callee(it) => brief.callees.push(it),
            Self::External(name) => brief.external.push(name),
            Self::Branches(it) => brief.branches.push(it),
            Self::Measured(it) => brief.measured = Some(it),
            Self::Failure(it) => brief.failure_points.push(it),
            Self::CallSite(it) => brief.call_sites.push(it),
            Self::Test(it) => brief.tests.push(it),
            Self::Source(id, _, text) => {
                let helpers = brief.arguments.iter_mut().flat_map(|it| it.makers.iter_mut().chain(&mut it.destroyers));
                let mut holders = (brief.callees.iter_mut().map(|it| (&it.function, &mut it.source)))
                    .chain(helpers.map(|it| (&it.function, &mut it.source)))
                    .chain(brief.tests.iter_mut().map(|it| (&it.function, &mut it.source)));
                if let Some((_, source)) = holders.find(|holder| holder.0.function_id == id) {
                    *source = Some(text);
                }
            }
        }
    }
}

pub(super) struct Draft {
    /// What every budget must have room for.
    pub core: Brief,
    /// In the order that they are shown in, each with its rank. The lowest ranks are kept.
    pieces: Vec<(u32, Piece)>,
}

impl Draft {
    pub fn new(core: Brief) -> Self {
        Self { core, pieces: Vec::new() }
    }

    pub fn add(&mut self, rank: u32, piece: Piece) {
        self.pieces.push((rank + (piece.bulk() / BYTES_PER_RANK) as u32, piece));
    }

    pub fn add_source(&mut self, source: &str, first_line: u32) {
        let lines: Vec<_> = source.split_inclusive('\n').collect();
        for (step, lines) in (0..).zip(lines.chunks(LINES_PER_STEP)) {
            self.add(step / STEPS_PER_RANK, Piece::Lines(first_line + step * LINES_PER_STEP as u32, lines.concat()));
        }
    }

    /// Notes things that were not even looked at.
    pub fn pass_over(&mut self, what: &str, names: impl IntoIterator<Item = String>) {
        names.into_iter().for_each(|name| omit(&mut self.core.omitted, what, name));
    }

    pub fn fit(self, budget_tokens: u32, as_json: bool) -> Result<Brief> {
        let mut order: Vec<_> = (0..self.pieces.len()).collect();
        order.sort_by_key(|&at| self.pieces[at].0);
        let tokens = |selection: &Selection| {
            let brief = selection.brief();
            let text = if as_json {
                serde_json::to_string_pretty(&brief).unwrap_or_default() + "\n"
            } else {
                brief.to_markdown()
            };
            Ok(estimate_tokens(&text))
        };
        match fit::fit(&Selection { draft: &self, order: &order, count: order.len() }, budget_tokens, tokens)? {
            Fit::Within { draft, .. } => Ok(draft.brief()),
            Fit::TooLarge { least } => {
                Err(Error::BudgetTooSmall { function: self.core.function.qualified_name.clone(), least })
            }
        }
    }
}

/// The first `count` of a draft's pieces, in the order of their ranks.
#[derive(Clone, Copy)]
struct Selection<'a> {
    draft: &'a Draft,
    order: &'a [usize],
    count: usize,
}

impl fit::Draft for Selection<'_> {
    fn shed(&mut self) -> Option<&'static str> {
        self.count = self.count.checked_sub(1)?;
        Some(self.draft.pieces[self.order[self.count]].1.label().0)
    }
}

impl Selection<'_> {
    fn brief(self) -> Brief {
        let Self { draft, order, count } = self;
        let (mut brief, mut kept) = (draft.core.clone(), order[..count].to_vec());
        kept.sort_unstable();
        kept.into_iter().for_each(|at| draft.pieces[at].1.clone().join(&mut brief));
        let passed_over = std::mem::take(&mut brief.omitted);
        for (what, name) in order[count..].iter().map(|&at| draft.pieces[at].1.label()) {
            omit(&mut brief.omitted, what, name);
        }
        for more in passed_over {
            match brief.omitted.iter_mut().find(|known| known.what == more.what) {
                Some(known) => known.count += more.count,
                None => brief.omitted.push(more),
            }
        }
        brief
    }
}

fn omit(omitted: &mut Vec<Omission>, what: &str, name: String) {
    match omitted.iter_mut().find(|known| known.what == what) {
        Some(known) => {
            known.count += 1;
            known.names.extend((known.names.len() < NAMES_SHOWN).then_some(name));
        }
        None => omitted.push(Omission { what: what.into(), count: 1, names: vec![name] }),
    }
}
