//! Chooses a few short inputs that keep all the coverage, and kill all the mutants that can be killed.
//!
//! The candidates are taken in their order. For each new point, one is shrunk to what that takes, tidied and given
//! observers, and those that later ones make needless go again. Then each mutant is tried on the chosen inputs, on the
//! rest, and on variations of them. Last, each postcondition that held and each function of the interface gets a call.

use std::collections::BTreeSet;

use super::bench::{Basis, Bench, Process, Sample, is_block};
use super::style::{self, Reach};
use super::{candidates, observe};
use crate::base::error::Result;
use crate::check::generate::api::Api;
use crate::check::generate::script::Script;
use crate::check::generate::search::input::{Call, Input};
use crate::check::generate::search::mutate::{Mutator, Parent};
use crate::check::generate::triage::shrink::shrink;

const SHRINKING_RUNS: usize = 1200;
/// For each mutant that no input kills.
const VARIATIONS: usize = 150;

pub(super) struct Selection<'s, 'b> {
    pub bench: &'s mut Bench<'b>,
    pub chosen: Vec<Sample>,
}

type Goal<'g> = &'g dyn Fn(&mut Bench, &Sample, Process) -> Result<bool>;

fn kills(bench: &mut Bench, sample: &Sample, mutant: u32, process: Process) -> Result<bool> {
    if !sample.reached.contains(&mutant) {
        return Ok(false);
    }
    let mut difference = bench.difference(sample, mutant, process)?;
    if difference.is_fatal || difference.bases.is_empty() {
        return Ok(difference.is_fatal);
    }
    keep_assertable(bench.api, sample, &mut difference.bases);
    Ok(!difference.bases.is_empty())
}

/// Nothing is asserted of the calls in a loop.
pub(super) fn keep_assertable(api: &Api, sample: &Sample, bases: &mut Vec<Basis>) {
    let script = Script::new(api, &sample.input, &sample.trace);
    bases.retain(|basis| match *basis {
        Basis::Seen(call, _) | Basis::Check(call, _) | Basis::Thrown(call) => {
            script.statements.iter().any(|it| it.step.call == call && it.repetition.is_none())
        }
        Basis::Calls(_) => true,
    });
}

/// The starts of inputs that end in a call which passes the test.
fn starts_ending_in(candidates: &[Sample], is_wanted: impl Fn(&Call) -> bool) -> Vec<Input> {
    let starts = candidates.iter().flat_map(|it| (1..=it.input.calls.len()).map(move |end| &it.input.calls[..end]));
    starts
        .filter(|it| it.last().is_some_and(&is_wanted))
        .take(VARIATIONS)
        .map(|it| Input { calls: it.into() })
        .collect()
}

fn surely_kills(bench: &mut Bench, sample: &Sample, mutant: u32) -> Result<bool> {
    Ok(kills(bench, sample, mutant, Process::Shared)? && kills(bench, sample, mutant, Process::New)?)
}

impl Selection<'_, '_> {
    /// Keeps what is chosen already. `points` and `mutants` are slots.
    pub fn add(&mut self, inputs: &[Input], points: &BTreeSet<u32>, mutants: &[u32], seed: u64) -> Result<()> {
        let (earlier, candidates) = (self.chosen.len(), candidates::gather(self.bench, inputs, points, seed)?);
        let mut points = points.clone();
        points.extend(candidates.iter().flat_map(|it| &it.reached).filter(|&&slot| is_block(slot)));
        let points = &points;
        for candidate in &candidates {
            let mut new = Vec::from_iter(candidate.reached.intersection(points).copied());
            new.retain(|slot| !self.reaches(*slot));
            // A test for the rarest is likely to reach the others too.
            new.sort_by_cached_key(|&slot| {
                (is_block(slot), candidates.iter().filter(|it| it.reached.contains(&slot)).count())
            });
            for slot in new {
                if !self.reaches(slot) {
                    self.bench.step("tests")?;
                    self.take(candidate, slot, &|_, it, _| Ok(it.reached.contains(&slot)))?;
                }
            }
        }
        self.prune(earlier, points, &mut [])?;
        let mut killers = Vec::new();
        for &mutant in mutants {
            self.bench.step("mutants")?;
            let mut killer = self.killer(mutant, None)?;
            if killer.is_none() {
                let count = self.chosen.len();
                self.kill(mutant, &candidates, seed)?;
                killer = self.chosen.get(count).map(|it| it.input.clone());
            }
            killers.extend(killer.map(|it| (mutant, it)));
        }
        self.prune(earlier, points, &mut killers)?;
        self.bench.held.iter().try_for_each(|&slot| self.show(slot, &candidates))?;
        (0..self.bench.api.operations.len()).try_for_each(|operation| self.call(operation, &candidates))
    }

    fn reaches(&self, slot: u32) -> bool {
        self.chosen.iter().any(|it| it.reached.contains(&slot))
    }

    /// Adds an input that is about a chosen function of the interface, if there is none and it can assert something.
    fn call(&mut self, operation: usize, candidates: &[Sample]) -> Result<()> {
        let (api, is_own) = (self.bench.api, |call: &Call| call.operation == operation);
        let it = &api.operations[operation];
        let nearest = api.operations.iter().filter(|it| it.is_call()).map(style::reach).min().unwrap_or_default();
        let is_wanted =
            it.is_target && style::reach(it) == nearest && nearest < Reach::Private && it.destroys().is_none();
        if !is_wanted || self.chosen.iter().any(|it| is_own(&it.input.calls[it.subject])) {
            return Ok(());
        }
        for input in starts_ending_in(candidates, is_own).iter().take(4) {
            let Some(sample) = self.bench.sample(input, Process::New)? else { continue };
            let goal: Goal = &|_, it, _| Ok(it.input.calls.last().is_some_and(is_own));
            if !goal(self.bench, &sample, Process::New)? {
                continue;
            }
            let Some(short) = self.shortened(&sample, goal)? else { continue };
            let short = observe::with_effects(self.bench, short)?;
            let has_result = short.trace.steps.iter().any(|step| step.call >= short.subject && !step.seen.is_empty());
            if has_result || short.calls_of_doubles(api).values().any(|&count| count > 0) {
                self.chosen.push(short);
                break;
            }
        }
        Ok(())
    }

    /// Adds an input with a call that a postcondition says something of, if none has one.
    fn show(&mut self, slot: u32, candidates: &[Sample]) -> Result<()> {
        let goal: Goal = &|bench, sample, process| Ok(bench.passing_call(&sample.input, slot, process)?.is_some());
        for sample in &self.chosen {
            if goal(self.bench, sample, Process::New)? {
                return Ok(());
            }
        }
        let is_own = |call: &Call| self.bench.checks_of(call.operation).any(|it| it.0 == slot);
        for input in starts_ending_in(candidates, is_own) {
            if self.bench.passing_call(&input, slot, Process::Shared)?.is_some()
                && let Some(sample) = self.bench.sample(&input, Process::New)?
            {
                return self.take(&sample, slot, goal);
            }
        }
        Ok(())
    }

    /// Drops the inputs from `first` on whose points and mutants others have too. `killers` has an input for each mutant.
    fn prune(&mut self, first: usize, points: &BTreeSet<u32>, killers: &mut [(u32, Input)]) -> Result<()> {
        for at in (first..self.chosen.len()).rev() {
            let is_shared = |slot| self.chosen.iter().filter(|it| it.reached.contains(slot)).count() > 1;
            let mut is_needless = self.chosen[at].reached.intersection(points).all(is_shared);
            for (mutant, killer) in killers.iter_mut() {
                if is_needless && *killer == self.chosen[at].input {
                    match self.killer(*mutant, Some(at))? {
                        Some(other) => *killer = other,
                        None => is_needless = false,
                    }
                }
            }
            if is_needless {
                self.chosen.remove(at);
            }
        }
        Ok(())
    }

    /// Among the chosen.
    fn killer(&mut self, mutant: u32, except: Option<usize>) -> Result<Option<Input>> {
        for (_, sample) in self.chosen.iter().enumerate().filter(|it| Some(it.0) != except) {
            if surely_kills(self.bench, sample, mutant)? {
                return Ok(Some(sample.input.clone()));
            }
        }
        Ok(None)
    }

    /// `slot` is what it is taken for.
    fn take(&mut self, sample: &Sample, slot: u32, goal: Goal) -> Result<()> {
        let mut short = self.shortened(sample, goal)?.unwrap_or_else(|| sample.clone());
        // Observers at its end are not what it is about, unless it is their own code that it reaches.
        while short.subject > 0
            && observe::is_observer(&self.bench.api.operations[short.input.calls[short.subject].operation])
        {
            let start = Input { calls: short.input.calls[..short.subject].into() };
            if !self.bench.sample(&start, Process::New)?.is_some_and(|it| it.reached.contains(&slot)) {
                break;
            }
            short.subject -= 1;
        }
        self.chosen.push(observe::with_effects(self.bench, short)?);
        Ok(())
    }

    /// Shrunk and tidied.
    fn shortened(&mut self, sample: &Sample, goal: Goal) -> Result<Option<Sample>> {
        let (api, bench) = (self.bench.api, &mut *self.bench);
        let oddness = style::oddness(api, sample);
        let most = if bench.is_over_budget() { SHRINKING_RUNS / 10 } else { SHRINKING_RUNS };
        // A shared process misleads where the code keeps state.
        for process in [Process::Shared, Process::New] {
            let mut serves = |input: &Input, process| -> Result<Option<Sample>> {
                let Some(it) = bench.sample(input, process)? else { return Ok(None) };
                Ok((style::oddness(api, &it) <= oddness && goal(bench, &it, process)?).then_some(it))
            };
            let mut runs = if process == Process::Shared { most } else { most / 20 };
            let short = shrink(api, sample.input.clone(), &mut |input| {
                runs = runs.saturating_sub(1);
                Ok(runs > 0 && serves(input, process)?.is_some())
            })?;
            let Some(short) = serves(&short, Process::New)? else { continue };
            let tidy = style::tidy(api, short.clone(), &mut |input| {
                Ok(serves(input, process)?.filter(|it| it.input == *input))
            })?;
            if tidy.input == short.input {
                return Ok(Some(short));
            }
            return Ok(serves(&tidy.input, Process::New)?.or(Some(short)));
        }
        Ok(None)
    }

    /// Adds an input that kills it, if one is found.
    fn kill(&mut self, mutant: u32, candidates: &[Sample], seed: u64) -> Result<()> {
        let goal: Goal = &|bench, sample, process| kills(bench, sample, mutant, process);
        let api = self.bench.api;
        let near: Vec<_> = candidates.iter().filter(|it| it.reached.contains(&mutant)).collect();
        // Variations of the nearer ones go before an input that is further from the interface.
        for alike in near.chunk_by(|a, b| style::oddness(api, a).reach == style::oddness(api, b).reach) {
            for candidate in alike {
                if surely_kills(self.bench, candidate, mutant)? {
                    return self.take(candidate, mutant, goal);
                }
            }
            let (mut mutator, most) =
                (Mutator::new(api, seed ^ u64::from(mutant)), style::oddness(api, alike[0]).reach);
            let count = if self.bench.is_over_budget() { VARIATIONS / 10 } else { VARIATIONS };
            for (parent, other) in alike.iter().cycle().zip(candidates.iter().cycle()).take(count) {
                let (input, _) = mutator.mutate(&Parent::new(parent.input.clone(), &parent.trace), &other.input);
                let input = style::within(api, &input, most);
                if let Some(sample) = self.bench.sample(&input, Process::Shared)?
                    && goal(self.bench, &sample, Process::Shared)?
                    && let Some(sample) = self.bench.sample(&input, Process::New)?
                    && goal(self.bench, &sample, Process::New)?
                {
                    return self.take(&sample, mutant, goal);
                }
            }
        }
        Ok(())
    }
}
