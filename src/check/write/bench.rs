//! Runs one input at a time, with or without a mutant, and says what it reached and what a test could tell.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::error::{Error, Result};
use crate::base::model::Place;
use crate::base::progress::Progress;
use crate::check::generate::api::{Api, Shape};
use crate::check::generate::driver::FIELD_STRIDE;
use crate::check::generate::driver::build::{Driver, postconditions};
use crate::check::generate::driver::executor::{Executor, mode};
use crate::check::generate::driver::trace::{Ending, Seen, Step, Trace};
use crate::check::generate::search::input::Input;
use crate::check::verify::log::Log;
use crate::check::verify::plan::Plan;

/// An input that ran to its end with no report, and broke no promise of the code's.
#[derive(Clone)]
pub(super) struct Sample {
    pub input: Input,
    pub trace: Trace,
    /// The slots of the functions, the points and the mutants that it came to, and its blocks of code.
    pub reached: BTreeSet<u32>,
    /// The place of the call that it is about. Only observers follow that.
    pub subject: usize,
}

/// A block of code counts as the slot that has this bit and its address. Blocks tell apart what has no points: macros and callees.
const BLOCK: u32 = 1 << 31;

/// After this much for one unit, shrinking and the search for killers are cut short. It is no time, so that runs repeat.
const MOST_EFFORT: u64 = 120_000;
const EFFORT_OF_A_PROCESS: u64 = 8;
const BLOCKS_IN_A_SHORT_RUN: u64 = 10_000;

/// A step tells of no more calls of doubles.
const MAX_TOLD_CALLS: usize = 128;

pub(super) fn is_block(slot: u32) -> bool {
    slot & BLOCK != 0
}

/// How often the steps reach each double. Overloads count as the first of them.
fn calls_of_doubles<'s>(api: &Api, steps: impl Iterator<Item = &'s Step>) -> Option<BTreeMap<usize, usize>> {
    let first = |at: usize| api.doubles.iter().position(|it| it.name == api.doubles[at].name).unwrap_or(at);
    let mut counts: BTreeMap<_, _> = (0..api.doubles.len()).map(|at| (first(at), 0)).collect();
    for step in steps {
        if step.doubles.len() >= MAX_TOLD_CALLS {
            return None;
        }
        for &at in step.doubles.iter().filter(|&&at| at < api.doubles.len()) {
            *counts.entry(first(at)).or_default() += 1;
        }
    }
    Some(counts)
}

impl Sample {
    /// The counts that a test asserts, before its objects are destroyed.
    pub fn calls_of_doubles(&self, api: &Api) -> BTreeMap<usize, usize> {
        let own = self.trace.steps.iter().filter(|it| it.call < self.input.calls.len());
        calls_of_doubles(api, own).unwrap_or_default()
    }
}

/// What an assertion rests on. The first three have the place of a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Basis {
    /// What the call gave at a place.
    Seen(usize, usize),
    /// The postcondition of a slot.
    Check(usize, u32),
    Thrown(usize),
    /// How often the double at that place was called.
    Calls(usize),
}

impl Basis {
    /// Whether it is a field of an object. Each call shows them all, and a test asserts few.
    pub fn is_field(self, api: &Api, input: &Input) -> bool {
        let Self::Seen(call, place @ FIELD_STRIDE..) = self else { return false };
        let Some(call) = input.calls.get(call) else { return true };
        let parameter =
            (place % FIELD_STRIDE).checked_sub(1).and_then(|at| api.operations[call.operation].parameters.get(at));
        parameter.is_some_and(|it| matches!(it.shape, Shape::Object { .. }))
    }
}

/// How a run with a mutant differs.
pub(super) struct Difference {
    /// It crashes, hangs, throws or has a sanitizer's report.
    pub is_fatal: bool,
    pub bases: Vec<Basis>,
}

/// Whether a run has a new process, which is far slower.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Process {
    New,
    Shared,
}

pub(super) struct Bench<'b> {
    pub driver: &'b Driver,
    pub api: &'b Api,
    pub plan: &'b Plan,
    /// The slots of the postconditions that held, and of those whose violation is a suspected bug.
    pub held: &'b BTreeSet<u32>,
    broken: &'b BTreeSet<u32>,
    /// The functions whose blocks count: the chosen ones, and what they call in their own files.
    pub covered: &'b [Place],
    pub progress: &'b dyn Progress,
    executor: Executor<'b>,
    log: Log,
    on: Vec<u32>,
    /// What its runs have cost, counted in short ones.
    effort: u64,
}

impl<'b> Bench<'b> {
    pub fn new(
        driver: &'b Driver,
        plan: &'b Plan,
        [held, broken]: [&'b BTreeSet<u32>; 2],
        covered: &'b [Place],
        progress: &'b dyn Progress,
    ) -> Result<Self> {
        let (log, is_on) = (Log { path: driver.folder.join("log-of-tests"), slots: plan.slots }, plan.is_on());
        log.reset(&is_on)?;
        let (checks, mut on) = (postconditions(plan), Vec::from_iter((0..plan.slots).filter(|&slot| is_on(slot))));
        on.retain(|slot| !checks.contains_key(slot) || held.contains(slot) || broken.contains(slot));
        let executor = Executor::new(&driver.target, &log.path);
        Ok(Self {
            driver,
            api: &driver.target.api,
            plan,
            held,
            broken,
            covered,
            progress,
            executor,
            log,
            on,
            effort: 0,
        })
    }

    pub fn is_over_budget(&self) -> bool {
        self.effort > MOST_EFFORT
    }

    pub fn step(&self, what: &str) -> Result<()> {
        self.progress.step(what);
        if self.progress.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// The covered function that has a block.
    pub fn owner_of(&self, block: u32) -> Option<&'b Place> {
        // The address is that of the instruction after a call at the block's start.
        let (file, line) = self.driver.symbols.line(u64::from(block & !BLOCK).saturating_sub(1))?;
        self.covered.iter().find(|it| (it.start_line..=it.end_line).contains(&line) && it.file == file)
    }

    fn run(&mut self, input: &Input, mutant: Option<u32>, process: Process) -> Result<Trace> {
        self.log.clear(self.on.iter().copied().chain(mutant))?;
        if process == Process::New {
            self.executor.refresh();
        }
        let features = if mutant.is_none() { mode::ALL_FEATURES } else { 0 };
        let trace = self.executor.run(input, mode::OBSERVE | mode::SCAN_GLOBALS | features)?;
        let is_new = process == Process::New || !trace.keeps_process;
        self.effort += 1 + trace.cost / BLOCKS_IN_A_SHORT_RUN + u64::from(is_new) * EFFORT_OF_A_PROCESS;
        // A mutant may have left the project's globals in any state.
        if mutant.is_some() && !trace.is_clean() {
            self.executor.refresh();
        }
        Ok(trace)
    }

    /// The postconditions that say something of a call: they are defined, and not true for want of a case.
    pub fn checks_passed(&mut self, input: &Input, call: usize, process: Process) -> Result<Vec<u32>> {
        let mut slots: Vec<_> = self.checks_of(input.calls[call].operation).map(|it| it.0).collect();
        slots.retain(|slot| self.held.contains(slot));
        if slots.is_empty() {
            return Ok(slots);
        }
        let mut logs = Vec::new();
        for end in [call, call + 1] {
            self.run(&Input { calls: input.calls[..end].into() }, None, process)?;
            logs.push(self.log.read()?);
        }
        slots.retain(|&slot| logs[1][slot as usize].passed > logs[0][slot as usize].passed);
        Ok(slots)
    }

    /// The last call of a postcondition's function, if the postcondition says something of it.
    pub fn passing_call(&mut self, input: &Input, slot: u32, process: Process) -> Result<Option<usize>> {
        let last = input.calls.iter().rposition(|call| self.checks_of(call.operation).any(|it| it.0 == slot));
        let Some(call) = last else { return Ok(None) };
        Ok(self.checks_passed(input, call, process)?.contains(&slot).then_some(call))
    }

    /// The place of the first call that breaks a promise of the code's.
    pub fn breaking_call(&mut self, input: &Input) -> Result<Option<usize>> {
        if self.broken.is_empty() || self.driver.secrets.are_in(input) {
            return Ok(None);
        }
        let steps = self.run(input, None, Process::Shared)?.steps;
        let breaking = steps.iter().find(|step| step.violated.iter().any(|slot| self.broken.contains(slot)));
        Ok(breaking.map(|step| step.call).filter(|&at| at < input.calls.len()))
    }

    /// Without the calls that were passed over, and in a new process without the values that differ in the next.
    pub fn sample(&mut self, input: &Input, process: Process) -> Result<Option<Sample>> {
        if self.driver.secrets.are_in(input) {
            return Ok(None);
        }
        let mut trace = self.run(input, None, process)?;
        let made = trace.calls_made(input);
        if made != *input && trace.is_clean() {
            trace = self.run(&made, None, process)?;
        }
        let is_whole = trace.rejected.is_empty() && trace.calls_made(&made) == made && !made.calls.is_empty();
        if !trace.is_clean() || !is_whole || trace.violated().any(|slot| self.broken.contains(&slot)) {
            return Ok(None);
        }
        let mut reached = self.log.begun()?;
        let blocks = std::mem::take(&mut trace.features).into_iter().map(|it| it.address | BLOCK);
        reached.extend(blocks.filter(|&it| self.owner_of(it).is_some()));
        if process == Process::New {
            let again = self.run(&made, None, process)?;
            if !again.is_clean() || again.steps.len() != trace.steps.len() {
                return Ok(None);
            }
            for (step, other) in trace.steps.iter_mut().zip(&again.steps) {
                step.seen.retain(|it| other.seen.contains(it));
            }
        }
        Ok(Some(Sample { subject: made.calls.len() - 1, input: made, trace, reached }))
    }

    pub fn difference(&mut self, sample: &Sample, mutant: u32, process: Process) -> Result<Difference> {
        let changed = self.run(&sample.input, Some(mutant), process)?;
        let mut is_fatal = !changed.is_clean() && !matches!(changed.ending, Ending::CrashedInCheck | Ending::TooBig);
        let mut bases = Vec::new();
        // Once the calls differ, the driver no longer does what the written test would.
        let pairs = sample.trace.steps.iter().zip(&changed.steps);
        for (old, new) in pairs.take_while(|(old, new)| (old.call, &old.objects) == (new.call, &new.objects)) {
            is_fatal |= new.has_thrown && !old.has_thrown;
            bases.extend((old.has_thrown && !new.has_thrown).then_some(Basis::Thrown(old.call)));
            for (place, seen) in &old.seen {
                let differs = |(own, other): &(usize, Seen)| match (seen, other) {
                    _ if own != place => false,
                    // A test looks at no more of a buffer than was written.
                    (Seen::Bytes(old), Seen::Bytes(new)) if *place > 0 => !new.starts_with(old),
                    // An item, and another pointer.
                    (Seen::Number(_), Seen::IsSet(_)) => true,
                    _ => std::mem::discriminant(seen) == std::mem::discriminant(other) && seen != other,
                };
                bases.extend(new.seen.iter().any(differs).then_some(Basis::Seen(old.call, *place)));
            }
            let is_own =
                |slot: &&u32| self.held.contains(slot) && self.checks_of(old.operation).any(|it| it.0 == **slot);
            bases.extend(new.violated.iter().filter(is_own).map(|&slot| Basis::Check(old.call, slot)));
        }
        let own = || changed.steps.iter().filter(|it| it.call < sample.input.calls.len());
        if own().count() == sample.input.calls.len()
            && let Some(new) = calls_of_doubles(self.api, own())
        {
            let counts = sample.calls_of_doubles(self.api);
            bases.extend(counts.iter().filter(|(at, count)| new.get(at) != Some(count)).map(|it| Basis::Calls(*it.0)));
        }
        Ok(Difference { is_fatal, bases })
    }

    /// The slot and the expression of each check of an operation's function.
    pub fn checks_of(&self, operation: usize) -> impl Iterator<Item = (u32, &'b str)> + use<'b> {
        let target = self.api.operations[operation].target_in(self.plan);
        target.into_iter().flat_map(|it| it.check_slots()).map(|(slot, check)| (slot, check.expr.as_str()))
    }
}
