//! Calls that only tell something of an object, and so show what a test has done to it.

use super::bench::{Bench, Process, Sample};
use super::style::{self, Reach};
use crate::base::error::Result;
use crate::base::words::{listed, words};
use crate::check::generate::api::{Api, Operation, Returns, Role, Shape, is_untyped_pointer};
use crate::check::generate::driver::trace::Seen;
use crate::check::generate::search::input::{Call, Input, Value};

const MOST_TRIED: usize = 12;
/// Of their parameters, so two plain observers or one with an output.
const MOST_IN_A_TEST: usize = 2;

/// Many projects do not say `const` of a function that only reads, and its name then tells.
const SIZES: &str = "size count length len empty";
const READING: &str = "get is has peek";

fn has_word(operation: &Operation, list: &str) -> bool {
    words(&operation.place.name).iter().any(|word| listed(list, word))
}

pub(super) fn is_observer(operation: &Operation) -> bool {
    let reads = |shape: &Shape| match shape {
        Shape::Object { role: Role::Changes, .. } => has_word(operation, SIZES) || has_word(operation, READING),
        _ => matches!(shape, Shape::Object { role: Role::Reads, .. }),
    };
    let gives =
        |shape: &Shape| matches!(shape, Shape::Buffer { is_const: false, .. }) && shape.fixed_count() == Some(1);
    let shapes = || operation.parameters.iter().map(|it| &it.shape);
    let has_result = matches!(
        operation.returns,
        Returns::Number { .. } | Returns::Text | Returns::String | Returns::Container(_) | Returns::Parts(_)
    ) || is_untyped_pointer(&operation.returns_spelt);
    operation.is_public && has_result && shapes().any(reads) && shapes().all(|it| reads(it) || gives(it))
}

/// Those that are no further from the interface than an input is, the surest first. One that gives a status
/// beside its output is surer than one that may need the object not to be empty.
fn observers(api: &Api, input: &Input) -> Vec<usize> {
    let most =
        input.calls.iter().map(|it| style::reach(&api.operations[it.operation])).max().unwrap_or(Reach::Declared);
    let mut all: Vec<_> = (0..api.operations.len()).collect();
    all.retain(|&at| is_observer(&api.operations[at]) && style::reach(&api.operations[at]) <= most);
    all.sort_by_cached_key(|&at| (!has_word(&api.operations[at], SIZES), api.operations[at].parameters.len() != 2));
    all
}

/// For mutants to show in. Shrinking drops those that add nothing.
pub(super) fn with_all(api: &Api, input: &Input) -> Input {
    let observers = observers(api, input).into_iter().take(MOST_TRIED).map(|at| Call::zero(api, at));
    Input { calls: input.calls.iter().cloned().chain(observers).collect() }
}

/// The class of the object that a call makes or changes, and how the next call would name it.
fn changed_object(api: &Api, call: &Call) -> Option<(usize, Value)> {
    let operation = &api.operations[call.operation];
    if is_observer(operation) {
        return None;
    }
    let changed =
        operation.parameters.iter().zip(&call.arguments).find_map(|(parameter, value)| match parameter.shape {
            Shape::Object { class, role: Role::Changes, .. } if *value != Value::Null => Some((class, value.clone())),
            _ => None,
        });
    operation.makes().next().map(|class| (class, Value::Object(0))).or(changed)
}

/// What the observer gives after those calls.
fn seen_after(bench: &mut Bench, calls: &[Call], observer: &Call) -> Result<Option<Vec<(usize, Seen)>>> {
    let input = Input { calls: [calls, std::slice::from_ref(observer)].concat() };
    let sample = bench.sample(&input, Process::Shared)?.filter(|it| it.input == input);
    Ok(sample.and_then(|it| Some(it.trace.steps.into_iter().find(|step| step.call == calls.len())?.seen)))
}

/// With the observers that show what its subject has done, or else one that shows that the object is as it was.
pub(super) fn with_effects(bench: &mut Bench, sample: Sample) -> Result<Sample> {
    let (api, calls) = (bench.api, &sample.input.calls);
    let Some((class, object)) = changed_object(api, &calls[sample.subject]) else { return Ok(sample) };
    let reads = |shape: &Shape| matches!(shape, Shape::Object { class: own, .. } if api.converts(class, *own));
    let mut fitting = Vec::new();
    for at in observers(api, &sample.input) {
        let Some(place) = api.operations[at].parameters.iter().position(|it| reads(&it.shape)) else { continue };
        let mut observer = Call::zero(api, at);
        observer.arguments[place] = object.clone();
        fitting.push(observer);
    }
    let present = &calls[sample.subject + 1..];
    let (mut added, mut unchanged) = (Vec::new(), None);
    for observer in fitting.into_iter().filter(|it| !present.contains(it)).take(MOST_TRIED) {
        if added.iter().chain(present).map(|it: &Call| it.arguments.len()).sum::<usize>() >= MOST_IN_A_TEST {
            break;
        }
        let Some(after) = seen_after(bench, calls, &observer)?.filter(|it| !it.is_empty()) else { continue };
        if seen_after(bench, &calls[..sample.subject], &observer)?.is_none_or(|before| before != after) {
            added.push(observer);
        } else {
            unchanged.get_or_insert(observer);
        }
    }
    if added.is_empty() && present.is_empty() {
        added.extend(unchanged);
    }
    if added.is_empty() {
        return Ok(sample);
    }
    let input = Input { calls: [calls.clone(), added].concat() };
    Ok(match bench.sample(&input, Process::New)? {
        Some(observed) if observed.input == input && sample.reached.is_subset(&observed.reached) => {
            Sample { subject: sample.subject, ..observed }
        }
        _ => sample,
    })
}
