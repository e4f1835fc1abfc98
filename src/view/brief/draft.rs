//! Keeps the pieces of a brief that rank lowest, and says which it left out and what gives more.
//!
//! A budget is filled. With none, a brief has the essential pieces, and then others that rank before `FAR`,
//! for as many bytes again or `MIN_CONTEXT_TOKENS`, so that a small function has a small brief.

use foldhash::HashSet;

use super::report::*;
use crate::base::error::{Error, Result};
use crate::base::model::{Fact, Place, SymbolId};
use crate::index::query::makers::Role;
use crate::llm::estimate_tokens;
use crate::llm::fit::{self, Fit};

/// The rank of what no test can be written without. Only the function's source comes before it.
pub(super) const ESSENTIAL: u32 = 1;

/// From this rank on, a piece is shown only to a reader who gives a budget.
pub(super) const FAR: u32 = 12;

const MIN_CONTEXT_TOKENS: u32 = 2000;
const MAX_DEFAULT_TOKENS: u32 = 8000;

/// The function's own source is cut in steps of this many lines, and loses one rank for each `STEPS_PER_RANK`.
const LINES_PER_STEP: usize = 25;
const STEPS_PER_RANK: u32 = 12;

/// How many of the things that are left out are named, for each kind.
const NAMES_SHOWN: usize = 3;

/// The ranks that a text loses for its size, so that one large struct does not crowd out all else.
pub(super) fn penalty(bytes: usize) -> u32 {
    (bytes / 1000) as u32
}

#[derive(Clone)]
pub(super) enum Piece {
    /// With the number of its first line.
    Lines(u32, String),
    Facts(Vec<Fact>),
    WayIn(WayIn),
    /// With its place in `Brief::arguments`.
    Helper(usize, Role, Helper),
    /// With whether it is whole, and so takes the place of its parts.
    Definition(Dependency, bool),
    Callee(Callee),
    External(String),
    Unresolved(Unresolved),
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
            Self::Definition(it, _) => ("definitions", it.name.clone()),
            Self::Callee(it) => ("callees", it.function.qualified_name.clone()),
            Self::External(name) => ("external functions", name.clone()),
            Self::Unresolved(it) => ("unresolved calls", format!("{} in {}", it.callee, it.caller)),
            Self::Branches(it) => ("lists of branches", it.function.qualified_name.clone()),
            Self::Measured(_) => ("measures of coverage", "its own".into()),
            Self::Failure(it) => ("failure points", last(&it.chain).unwrap_or_default()),
            Self::CallSite(it) => ("call sites", format!("{}:{}", it.function.file, it.line)),
            Self::Test(it) => ("tests", it.function.qualified_name.clone()),
            Self::Source(_, name, _) => ("sources of other functions", name.clone()),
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
            Self::Definition(it, _) => brief.definitions.push(it),
            Self::Callee(it) => brief.callees.push(it),
            Self::External(name) => brief.external.push(name),
            Self::Unresolved(it) => brief.unresolved.push(it),
            Self::Branches(it) => match brief.branches.last_mut() {
                Some(last) if last.function == it.function => last.branches.extend(it.branches),
                _ => brief.branches.push(it),
            },
            Self::Measured(it) => brief.measured = Some(it),
            Self::Failure(it) => brief.failure_points.push(it),
            Self::CallSite(it) => brief.call_sites.push(it),
            Self::Test(it) => brief.tests.push(it),
            Self::Source(id, _, text) => {
                let helpers = brief.arguments.iter_mut().flat_map(|it| it.makers.iter_mut().chain(&mut it.destroyers));
                // A function that is both a callee and a maker is quoted once.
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
    options: BriefOptions,
}

impl Draft {
    pub fn new(core: Brief, options: &BriefOptions) -> Self {
        Self { core, pieces: Vec::new(), options: options.clone() }
    }

    pub fn has_budget(&self) -> bool {
        self.options.budget_tokens.is_some()
    }

    pub fn add(&mut self, rank: u32, piece: Piece) {
        let bulk = if let Piece::Source(_, _, text) = &piece { 2 * text.len() } else { 0 };
        self.pieces.push((rank + penalty(bulk), piece));
    }

    pub fn add_source(&mut self, source: &str, first_line: u32) {
        let lines: Vec<_> = source.split_inclusive('\n').collect();
        for (step, lines) in (0..).zip(lines.chunks(LINES_PER_STEP)) {
            self.add(step / STEPS_PER_RANK, Piece::Lines(first_line + step * LINES_PER_STEP as u32, lines.concat()));
        }
    }

    /// Notes things that no budget has, with the subcommand that lists them.
    pub fn pass_over(&mut self, what: &str, subcommand: &str, names: impl IntoIterator<Item = String>) {
        let command = command(subcommand, &self.core.function);
        names.into_iter().for_each(|name| omit(&mut self.core.omitted, what, &command, name));
    }

    pub fn fit(self) -> Result<Brief> {
        let mut order: Vec<_> = (0..self.pieces.len()).collect();
        order.sort_by_key(|&at| self.pieces[at].0);
        let before = |rank| {
            let count = order.partition_point(|&at| self.pieces[at].0 < rank);
            Selection { draft: &self, order: &order, count }
        };
        let as_json = self.options.fit_json && self.has_budget();
        let tokens = |selection: &Selection| {
            let brief = selection.brief();
            let text = if as_json {
                serde_json::to_string_pretty(&brief).unwrap_or_default() + "\n"
            } else {
                brief.to_markdown()
            };
            Ok(estimate_tokens(&text))
        };
        let (wanted, budget) = match self.options.budget_tokens {
            Some(budget) => (before(u32::MAX), budget),
            None => {
                let essential = tokens(&before(ESSENTIAL + 1))?;
                let enough = (essential + essential.max(MIN_CONTEXT_TOKENS)).min(MAX_DEFAULT_TOKENS);
                // A record that is longer than any brief is still no error.
                (before(FAR), enough.max(tokens(&before(0))?))
            }
        };
        match fit::fit(&wanted, budget, tokens)? {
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
        let is_whole = |&at: &usize| match &draft.pieces[at].1 {
            Piece::Definition(it, true) => Some(key(it)),
            _ => None,
        };
        let wholes: HashSet<_> = order[..count].iter().filter_map(is_whole).collect();
        let is_news =
            |at: &&usize| !matches!(&draft.pieces[**at].1, Piece::Definition(it, false) if wholes.contains(&key(it)));
        let (mut brief, mut kept) = (draft.core.clone(), Vec::from_iter(order[..count].iter().filter(is_news)));
        kept.sort_unstable();
        kept.into_iter().for_each(|&at| draft.pieces[at].1.clone().join(&mut brief));
        let passed_over = std::mem::take(&mut brief.omitted);
        let more = draft.options.budget_tokens.unwrap_or(MAX_DEFAULT_TOKENS).saturating_mul(2);
        let more = command(&format!("brief --budget-tokens {more}"), &brief.function);
        for (what, name) in order[count..].iter().filter(is_news).map(|&at| draft.pieces[at].1.label()) {
            omit(&mut brief.omitted, what, &more, name);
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

fn key(it: &Dependency) -> (&str, u32, &str) {
    (&it.file, it.line, &it.name)
}

/// `subcommand` may have flags after its name.
fn command(subcommand: &str, function: &Place) -> String {
    let (name, flags) = subcommand.split_once(' ').unwrap_or((subcommand, ""));
    let place = format!("{}:{}", function.file, function.start_line);
    format!("focal {name} {} {flags}", shlex::try_quote(&place).unwrap_or_default()).trim_end().into()
}

fn omit(omitted: &mut Vec<Omission>, what: &str, command: &str, name: String) {
    match omitted.iter_mut().find(|known| known.what == what) {
        Some(known) => {
            known.count += 1;
            if known.names.len() < NAMES_SHOWN && !known.names.contains(&name) {
                known.names.push(name);
            }
        }
        None => omitted.push(Omission { what: what.into(), count: 1, names: vec![name], command: command.into() }),
    }
}
