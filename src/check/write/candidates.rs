//! The inputs that tests are chosen from: those of the search, and like ones that keep to the project's interface.

use std::collections::BTreeSet;

use super::bench::{Bench, Process, Sample, is_block};
use super::observe;
use super::style::{self, Reach};
use crate::base::error::Result;
use crate::check::generate::api::Shape;
use crate::check::generate::search::input::{Input, Value};
use crate::check::generate::search::mutate::{Mutator, Parent};

/// To reach through the interface what the search reached by calling an internal function.
const VARIATIONS: usize = 6000;
const MOST_FAILING: u64 = 8;

/// The least odd and the lightest come first. `points` are the slots that tests are to reach.
pub(super) fn gather(bench: &mut Bench, inputs: &[Input], points: &BTreeSet<u32>, seed: u64) -> Result<Vec<Sample>> {
    let (api, mut all) = (bench.api, Vec::new());
    for input in inputs {
        bench.step("inputs")?;
        let input = mended(bench, input.clone())?;
        all.extend(observed(bench, &input)?);
    }
    for most in [Reach::Declared, Reach::Undeclared] {
        add_within(bench, &mut all, most, points, seed)?;
    }
    all.sort_by_cached_key(|it| (style::oddness(api, it), it.input.weight()));
    Ok(all)
}

fn observed(bench: &mut Bench, input: &Input) -> Result<Option<Sample>> {
    match bench.sample(&observe::with_all(bench.api, input), Process::New)? {
        None => bench.sample(input, Process::New),
        sample => Ok(sample),
    }
}

/// Adds inputs of that reach for the points that only those of a further one have.
fn add_within(bench: &mut Bench, all: &mut Vec<Sample>, most: Reach, points: &BTreeSet<u32>, seed: u64) -> Result<()> {
    let api = bench.api;
    if api.operations.iter().all(|it| style::reach(it) != most) {
        return Ok(());
    }
    let (near, far): (Vec<_>, Vec<_>) = all.iter().partition(|it| style::oddness(api, it).reach <= most);
    let mut missing: BTreeSet<_> = far.iter().flat_map(|it| &it.reached).copied().collect();
    missing
        .retain(|slot| (is_block(*slot) || points.contains(slot)) && !near.iter().any(|it| it.reached.contains(slot)));
    let (starved, far) = (with_failing_allocations(&near), Vec::from_iter(far.into_iter().cloned()));
    let mut offer = |bench: &mut Bench, input: &Input, missing: &mut BTreeSet<u32>| -> Result<()> {
        if !missing.is_empty()
            && bench.sample(input, Process::Shared)?.is_some_and(|it| !it.reached.is_disjoint(missing))
            && let Some(found) = observed(bench, input)?
        {
            missing.retain(|slot| !found.reached.contains(slot));
            all.push(found);
        }
        Ok(())
    };
    starved.iter().try_for_each(|input| offer(bench, input, &mut missing))?;
    let mut mutator = Mutator::new(api, seed);
    for (tried, (sample, other)) in far.iter().cycle().zip(far.iter().rev().cycle()).take(VARIATIONS).enumerate() {
        if sample.reached.is_disjoint(&missing) || bench.is_over_budget() {
            continue;
        }
        let mut input = sample.input.clone();
        if tried >= far.len() {
            input = mutator.mutate(&Parent::new(input, &sample.trace), &other.input).0;
        }
        offer(bench, &style::within(api, &input, most), &mut missing)?;
    }
    Ok(())
}

/// Each allocation of a call fails in turn. One call stands for all of its function that allocate as often.
fn with_failing_allocations(samples: &[&Sample]) -> Vec<Input> {
    let (mut inputs, mut known) = (Vec::new(), BTreeSet::new());
    for Sample { input, trace, .. } in samples.iter().copied() {
        let steps = trace.steps.iter().filter(|it| it.call < input.calls.len());
        for step in steps.filter(|it| known.insert((it.operation, it.allocations))) {
            for nth in 1..=step.allocations.min(MOST_FAILING) {
                let mut input = Input { calls: input.calls[..=step.call].into() };
                input.calls[step.call].failing = Some(nth as u8);
                inputs.push(input);
            }
        }
    }
    inputs
}

/// An input that shows a bug may be the only one to reach code that is right. So each call that breaks a promise
/// gets a nearby argument, or goes.
fn mended(bench: &mut Bench, mut input: Input) -> Result<Input> {
    let api = bench.api;
    for _ in 0..input.calls.len() {
        let Some(at) = bench.breaking_call(&input)? else { break };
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
            if bench.breaking_call(&changed)?.is_none_or(|later| later > at) {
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
