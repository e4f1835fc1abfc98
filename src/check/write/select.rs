//! Chooses a few short inputs that keep all the coverage, and kill all the mutants that can be killed.
//!
//! The tame and light inputs go first. One that reaches a new point is shrunk to what that takes, and those that later
//! ones make needless go again. Then each mutant is tried on the chosen inputs, on the rest, and on variations of them.
//! Last, each postcondition that held gets a call to be asserted of.

use std::collections::BTreeSet;

use super::bench::{Basis, Bench, Process, Sample};
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::check::generate::api::{Operation, Returns, Role, Shape};
use crate::check::generate::script::Script;
use crate::check::generate::search::input::{Call, Input, Value};
use crate::check::generate::search::mutate::{Mutator, Parent};
use crate::check::generate::triage::shrink::shrink;

const SHRINKING_RUNS: usize = 1200;
/// For each mutant that no input kills.
const VARIATIONS: usize = 150;
const MAX_OBSERVERS: usize = 8;

pub(super) struct Selection<'s, 'b> {
    pub bench: &'s mut Bench<'b>,
    pub progress: &'s dyn Progress,
    pub chosen: Vec<Sample>,
}

type Goal<'g> = &'g dyn Fn(&mut Bench, &Sample, Process) -> Result<bool>;

/// Whether it only tells something of an object.
fn is_observer(operation: &Operation) -> bool {
    let reads = |shape: &Shape| matches!(shape, Shape::Object { role: Role::Reads, .. });
    let gives =
        |shape: &Shape| matches!(shape, Shape::Buffer { is_const: false, .. }) && shape.fixed_count() == Some(1);
    let shapes = || operation.parameters.iter().map(|it| &it.shape);
    let has_result = matches!(operation.returns, Returns::Number { .. } | Returns::Text | Returns::String);
    operation.is_public && has_result && shapes().any(reads) && shapes().all(|it| reads(it) || gives(it))
}

/// Whether the last call of its own gives something to assert.
fn ends_in_result(sample: &Sample) -> bool {
    let last = sample.trace.steps.iter().rfind(|step| step.call < sample.input.calls.len());
    last.is_some_and(|step| !step.seen.is_empty() || step.has_thrown)
}

fn kills(bench: &mut Bench, sample: &Sample, mutant: u32, process: Process) -> Result<bool> {
    if !sample.reached.contains(&mutant) {
        return Ok(false);
    }
    let difference = bench.difference(sample, mutant, process)?;
    if difference.is_fatal || difference.bases.is_empty() {
        return Ok(difference.is_fatal);
    }
    // Nothing is asserted of the calls in a loop.
    let script = Script::new(bench.api, &sample.input, &sample.trace);
    let is_asserted = |&(Basis::Seen(call, _) | Basis::Check(call, _) | Basis::Thrown(call)): &Basis| {
        script.statements.iter().any(|it| it.step.call == call && it.repetition.is_none())
    };
    Ok(difference.bases.iter().any(is_asserted))
}

fn surely_kills(bench: &mut Bench, sample: &Sample, mutant: u32) -> Result<bool> {
    Ok(kills(bench, sample, mutant, Process::Shared)? && kills(bench, sample, mutant, Process::New)?)
}

impl Selection<'_, '_> {
    /// Keeps what is chosen already. `points` and `mutants` are slots.
    pub fn add(&mut self, inputs: &[Input], points: &BTreeSet<u32>, mutants: &[u32], seed: u64) -> Result<()> {
        let (api, earlier) = (self.bench.api, self.chosen.len());
        let mut candidates = Vec::new();
        for input in inputs {
            self.step("inputs")?;
            let input = &self.mended(input.clone())?;
            let watched = self.bench.sample(&self.with_observers(input), Process::New)?;
            candidates.extend(if watched.is_some() { watched } else { self.bench.sample(input, Process::New)? });
        }
        candidates.sort_by_cached_key(|it| (!it.input.is_tame(api), it.input.weight()));
        for candidate in &candidates {
            let is_new = |slot: &u32| !self.chosen.iter().any(|it| it.reached.contains(slot));
            let new: BTreeSet<_> = candidate.reached.intersection(points).copied().filter(is_new).collect();
            if !new.is_empty() {
                self.step("tests")?;
                let has_result = ends_in_result(candidate);
                self.take(
                    candidate,
                    &|_, it, _| Ok(new.is_subset(&it.reached) && (ends_in_result(it) || !has_result)),
                )?;
            }
        }
        self.prune(earlier, points, &mut [])?;
        let mut killers = Vec::new();
        for &mutant in mutants {
            self.step("mutants")?;
            let mut killer = self.killer(mutant, None)?;
            if killer.is_none() {
                let count = self.chosen.len();
                self.kill(mutant, &candidates, seed)?;
                killer = self.chosen.get(count).map(|it| it.input.clone());
            }
            killers.extend(killer.map(|it| (mutant, it)));
        }
        self.prune(earlier, points, &mut killers)?;
        self.bench.held.iter().try_for_each(|&slot| self.show(slot, &candidates))
    }

    /// Adds an input with a call that a postcondition says something of, if none has one.
    fn show(&mut self, slot: u32, candidates: &[Sample]) -> Result<()> {
        let goal: Goal = &|bench, sample, process| Ok(bench.passing_call(&sample.input, slot, process)?.is_some());
        for sample in &self.chosen {
            if goal(self.bench, sample, Process::New)? {
                return Ok(());
            }
        }
        let starts = candidates.iter().flat_map(|it| (1..=it.input.calls.len()).map(move |end| &it.input.calls[..end]));
        let is_own = |calls: &&[Call]| self.bench.checks_of(calls[calls.len() - 1].operation).any(|it| it.0 == slot);
        for calls in Vec::from_iter(starts.filter(is_own).take(VARIATIONS)) {
            let input = Input { calls: calls.into() };
            if self.bench.passing_call(&input, slot, Process::Shared)?.is_some()
                && let Some(sample) = self.bench.sample(&input, Process::New)?
            {
                return self.take(&sample, goal);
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

    fn step(&self, what: &str) -> Result<()> {
        self.progress.step(what);
        if self.progress.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// An input that shows a bug may be the only one to reach code that is right. So each call that breaks a promise
    /// gets a nearby argument, or goes.
    fn mended(&mut self, mut input: Input) -> Result<Input> {
        let api = self.bench.api;
        for _ in 0..input.calls.len() {
            let Some(at) = self.bench.breaking_call(&input)? else { break };
            let (call, mut mended) = (&input.calls[at], None);
            let parameters = api.operations[call.operation].parameters.iter().zip(&call.arguments).enumerate();
            let nearby = parameters.flat_map(|(place, (parameter, value))| {
                let steps = match (&parameter.shape, value) {
                    (Shape::Integer(kind), Value::Integer(number)) => {
                        vec![kind.wrap(number - 1), kind.wrap(number + 1)]
                    }
                    _ => Vec::new(),
                };
                steps.into_iter().map(Value::Integer).chain([parameter.shape.zero(api)]).map(move |it| (place, it))
            });
            for (place, value) in nearby {
                let mut changed = input.clone();
                changed.calls[at].arguments[place] = value;
                if self.bench.breaking_call(&changed)?.is_none_or(|later| later > at) {
                    mended = Some(changed);
                    break;
                }
            }
            match mended {
                Some(mended) => input = mended,
                None => drop(input.calls.remove(at)),
            }
        }
        Ok(input)
    }

    /// With calls at its end that show what it has done to its objects. Shrinking drops those that add nothing.
    fn with_observers(&self, input: &Input) -> Input {
        let (api, mut input) = (self.bench.api, input.clone());
        let observers = (0..api.operations.len()).filter(|&at| is_observer(&api.operations[at]));
        input.calls.extend(observers.take(MAX_OBSERVERS).map(|at| Call::zero(api, at)));
        input
    }

    fn take(&mut self, sample: &Sample, goal: Goal) -> Result<()> {
        let api = self.bench.api;
        // A shared process misleads where the code keeps state.
        for process in [Process::Shared, Process::New] {
            let mut runs = if process == Process::Shared { SHRINKING_RUNS } else { SHRINKING_RUNS / 20 };
            let short = shrink(api, sample.input.clone(), &mut |input| {
                runs = runs.saturating_sub(1);
                let Some(it) = (runs > 0).then(|| self.bench.sample(input, process)).transpose()?.flatten() else {
                    return Ok(false);
                };
                goal(self.bench, &it, process)
            })?;
            if let Some(short) = self.bench.sample(&short, Process::New)?
                && goal(self.bench, &short, Process::New)?
            {
                self.chosen.push(short);
                return Ok(());
            }
        }
        self.chosen.push(sample.clone());
        Ok(())
    }

    /// Adds an input that kills it, if one is found.
    fn kill(&mut self, mutant: u32, candidates: &[Sample], seed: u64) -> Result<()> {
        let goal: Goal = &|bench, sample, process| kills(bench, sample, mutant, process);
        let near: Vec<_> = candidates.iter().filter(|it| it.reached.contains(&mutant)).collect();
        for candidate in &near {
            if surely_kills(self.bench, candidate, mutant)? {
                return self.take(candidate, goal);
            }
        }
        let api = self.bench.api;
        let mut mutator = Mutator::new(api, seed ^ u64::from(mutant));
        for (parent, other) in near.iter().cycle().zip(candidates.iter().cycle()).take(VARIATIONS) {
            let (input, _) = mutator.mutate(&Parent::new(parent.input.clone(), &parent.trace), &other.input);
            if parent.input.is_tame(api) && !input.is_tame(api) {
                continue;
            }
            if let Some(sample) = self.bench.sample(&input, Process::Shared)?
                && goal(self.bench, &sample, Process::Shared)?
                && let Some(sample) = self.bench.sample(&input, Process::New)?
                && goal(self.bench, &sample, Process::New)?
            {
                return self.take(&sample, goal);
            }
        }
        Ok(())
    }
}
