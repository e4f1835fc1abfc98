//! What a reader would rather see: the project's interface, loops, and values that look meant.
//!
//! Shrinking leaves zeros, empty strings and numbers such as 281. `tidy` tries a few others in each place, once.

use super::bench::Sample;
use crate::base::error::Result;
use crate::check::generate::api::{Api, Extent, Literal, Operation, Shape, is_length_name};
use crate::check::generate::driver::trace::Seen;
use crate::check::generate::script::Script;
use crate::check::generate::search::input::{Call, Input, Value};
use crate::check::generate::search::mutate::visit;

const WORDS: [&str; 3] = ["abc", "def", "ghi"];
const SHORTEST_RUN: usize = 4;
const SHORT_LIST: usize = 8;
const UNWRITTEN: i128 = 99;
const SMALL: i128 = 16;
const HUGE: i128 = 1 << 24;

/// Gives the sample of an input that still serves.
pub(super) type Serves<'s> = dyn FnMut(&Input) -> Result<Option<Sample>> + 's;

/// How far from the project's interface a call is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    #[default]
    Declared,
    /// Other files could call it, but no header declares it.
    Undeclared,
    Private,
    /// It makes up the fields of an object that the project has makers of.
    Forged,
}

/// The less, the sooner an input is chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Oddness {
    pub reach: Reach,
    /// An internal function may leave an object in a state that no other expects.
    goes_on_after_internal_call: bool,
    /// As when its objects refer to each other.
    destroys_nothing: bool,
    changes_borrowed_object: bool,
    has_null: bool,
    has_huge_number: bool,
    has_count_of_zero: bool,
}

pub(super) fn reach(operation: &Operation) -> Reach {
    match operation {
        _ if operation.forges().is_some() => Reach::Forged,
        _ if !operation.is_tame() => Reach::Private,
        _ if operation.is_call() && operation.header.is_none() => Reach::Undeclared,
        _ => Reach::Declared,
    }
}

pub(super) fn oddness(api: &Api, sample: &Sample) -> Oddness {
    let of = |call: &Call| reach(&api.operations[call.operation]);
    let calls = &sample.input.calls;
    let reach = calls.iter().map(of).max().unwrap_or_default();
    let arguments = || calls.iter().flat_map(|it| &it.arguments);
    let made = || sample.trace.steps.iter().filter(|it| !it.made.is_empty()).map(|it| &api.operations[it.operation]);
    Oddness {
        reach,
        goes_on_after_internal_call: reach > Reach::Declared && calls.iter().rev().skip(1).any(|it| of(it) == reach),
        destroys_nothing: made().any(|it| it.makes().any(|class| api.destroyer(class).is_some()))
            && !sample.trace.steps.iter().any(|it| api.operations[it.operation].destroys().is_some()),
        changes_borrowed_object: sample.trace.steps.iter().any(|it| it.is_doubtful),
        has_null: arguments().any(|it| *it == Value::Null),
        has_huge_number: arguments().any(|it| matches!(it, Value::Integer(number) if number.abs() >= HUGE)),
        has_count_of_zero: calls.iter().any(|call| {
            let mut pairs = api.operations[call.operation].parameters.iter().zip(&call.arguments);
            pairs.any(|(parameter, value)| *value == Value::Integer(0) && is_length_name(&parameter.name))
        }),
    }
}

/// Without the calls that are further from the interface.
pub(super) fn within(api: &Api, input: &Input, most: Reach) -> Input {
    Input { calls: input.calls.iter().filter(|it| reach(&api.operations[it.operation]) <= most).cloned().collect() }
}

pub(super) fn tidy(api: &Api, mut sample: Sample, serves: &mut Serves) -> Result<Sample> {
    sample = with_words(api, sample, serves)?;
    sample = with_distinct_items(api, sample, serves)?;
    let lengths: Vec<_> = sample.input.calls.chunk_by(|a, b| a.operation == b.operation).map(<[_]>::len).collect();
    let mut start = 0;
    for length in lengths {
        if length >= SHORTEST_RUN {
            sample = with_loop(api, sample, start..start + length, serves)?;
        } else {
            for at in start..start + length {
                sample = with_plain_values(api, sample, at, serves)?;
            }
        }
        start += length;
    }
    without_zeros(api, sample, serves)
}

/// Puts a word for each string that is empty or cannot be read, in all the calls that have it.
fn with_words(api: &Api, mut sample: Sample, serves: &mut Serves) -> Result<Sample> {
    fn strings<'i>(api: &Api, input: &'i mut Input) -> Vec<&'i mut Value> {
        let pairs =
            input.calls.iter_mut().flat_map(|it| api.operations[it.operation].parameters.iter().zip(&mut it.arguments));
        pairs.filter(|it| matches!(it.0.shape, Shape::Text | Shape::String)).map(|it| it.1).collect()
    }
    let is_odd = |it: &Value| matches!(it, Value::Bytes { data, .. } if data.is_empty() || !data.iter().all(u8::is_ascii_graphic));
    let mut odd = Vec::new();
    for value in strings(api, &mut sample.input) {
        if is_odd(value) && !odd.contains(&*value) {
            odd.push(value.clone());
        }
    }
    for (old, word) in odd.into_iter().zip(WORDS) {
        let mut input = sample.input.clone();
        for value in strings(api, &mut input).into_iter().filter(|it| **it == old) {
            *value = Value::Bytes { count: word.len(), data: word.into() };
        }
        sample = serves(&input)?.unwrap_or(sample);
    }
    Ok(sample)
}

/// Elements that are all the same would not show their order, so the calls of each function count them up.
fn with_distinct_items(api: &Api, mut sample: Sample, serves: &mut Serves) -> Result<Sample> {
    for operation in (0..api.operations.len()).filter(|&at| !api.operations[at].items.is_empty()) {
        let mut input = sample.input.clone();
        let arguments = input.calls.iter_mut().filter(|it| it.operation == operation).flat_map(|it| &mut it.arguments);
        arguments.filter(|it| matches!(it, Value::Item(_))).zip(0..).for_each(|(it, nth)| *it = Value::item(nth));
        if input != sample.input {
            sample = serves(&input)?.unwrap_or(sample);
        }
    }
    Ok(sample)
}

/// Zeros in and a zero out would pass for much code that is wrong, so the last call gets numbers that show in its result.
fn without_zeros(api: &Api, mut sample: Sample, serves: &mut Serves) -> Result<Sample> {
    let at = sample.input.calls.len() - 1;
    let gives_zero =
        |it: &Sample| it.trace.steps.iter().any(|step| step.call == at && step.seen == [(0, Seen::Number(0))]);
    if !gives_zero(&sample) {
        return Ok(sample);
    }
    for (place, parameter) in api.operations[sample.input.calls[at].operation].parameters.iter().enumerate() {
        if matches!(parameter.shape, Shape::Integer(_)) && sample.input.calls[at].arguments[place] == Value::Integer(0)
        {
            let mut input = sample.input.clone();
            input.calls[at].arguments[place] = Value::Integer(3 + 2 * place as i128);
            sample = serves(&input)?.filter(|it| !it.trace.is_like(&sample.trace)).unwrap_or(sample);
        }
    }
    Ok(sample)
}

/// Makes one number count up through a run of calls, or through all but its last or its first.
fn with_loop(api: &Api, sample: Sample, run: std::ops::Range<usize>, serves: &mut Serves) -> Result<Sample> {
    let script = Script::new(api, &sample.input, &sample.trace);
    if script.statements.iter().filter(|it| run.contains(&it.step.call)).count() < SHORTEST_RUN {
        return Ok(sample);
    }
    let first = sample.input.calls[run.start].clone();
    for part in [run.clone(), run.start..run.end - 1, run.start + 1..run.end] {
        for (place, parameter) in api.operations[first.operation].parameters.iter().enumerate().take(3) {
            let Shape::Integer(kind) = parameter.shape else { continue };
            for (start, stride) in [0, 1, 10, 100].into_iter().flat_map(|start| [1, 2, 10].map(|it| (start, it))) {
                let mut input = sample.input.clone();
                for (call, nth) in input.calls[part.clone()].iter_mut().zip(0..) {
                    call.arguments.clone_from(&first.arguments);
                    call.arguments[place] = Value::Integer(kind.wrap(start + stride * nth));
                }
                if let Some(it) = serves(&input)?
                    && Script::new(api, &it.input, &it.trace).statements.len() < script.statements.len()
                {
                    return Ok(it);
                }
            }
        }
    }
    Ok(sample)
}

fn with_plain_values(api: &Api, mut sample: Sample, at: usize, serves: &mut Serves) -> Result<Sample> {
    let operation = &api.operations[sample.input.calls[at].operation];
    for (place, parameter) in operation.parameters.iter().enumerate() {
        for value in plainer(api, operation, place, &sample.input.calls[at].arguments[place]) {
            let mut input = sample.input.clone();
            input.calls[at].arguments[place] = value;
            // An output that starts as another value shows that its zero was written. It must be no input too.
            let is_output = matches!(parameter.shape, Shape::Buffer { is_const: false, .. });
            if let Some(it) = serves(&input)?.filter(|it| !is_output || it.trace.is_like(&sample.trace)) {
                sample = it;
                break;
            }
        }
    }
    Ok(sample)
}

/// With 1, 2, 3 and so on for the numbers in a struct or a short list, if those are all zeros.
fn counting_up(api: &Api, shape: &Shape, value: &Value) -> Option<Value> {
    let (mut value, mut next, mut are_zeros) = (value.clone(), 0, true);
    visit(api, shape, &mut value, &mut |shape, part| match (shape, &mut *part) {
        (_, Value::List { count: count @ ..=SHORT_LIST, items }) if let Some(element) = shape.element() => {
            items.resize(*count, element.shape.blank(api));
        }
        (Shape::Integer(_), Value::Integer(_)) | (Shape::Real { .. }, Value::Real(_)) => {
            are_zeros &= matches!(part, Value::Integer(0) | Value::Real(0));
            next += 1;
            let is_real = matches!(part, Value::Real(_));
            *part = if is_real { Value::Real(f64::from(next).to_bits()) } else { Value::Integer(next.into()) };
        }
        _ => {}
    });
    (are_zeros && next > 0 && shape.admits(&value, api)).then_some(value)
}

/// The best first.
fn plainer(api: &Api, operation: &Operation, place: usize, value: &Value) -> Vec<Value> {
    let parameter = &operation.parameters[place];
    let numbers = match (&parameter.shape, value) {
        (Shape::Buffer { element, is_const: false, extent: Extent::One }, Value::List { items, .. })
            if matches!(element.shape, Shape::Integer(_)) && items.iter().all(|it| *it == Value::Integer(0)) =>
        {
            return vec![Value::List { count: 1, items: vec![Value::Integer(UNWRITTEN)] }];
        }
        // Zeros in and zeros out would pass for much code that is wrong.
        (Shape::Buffer { is_const: true, .. }, Value::Bytes { count: count @ 1.., data }) if data.is_empty() => {
            let length = if *count > 26 { 3 } else { *count };
            return vec![Value::Bytes { count: *count, data: (b'a'..).take(length).collect() }];
        }
        (Shape::Real { .. }, Value::Real(bits)) if [0.0, 1.0].contains(&f64::from_bits(*bits)) => {
            return vec![Value::Real((1.5 + place as f64).to_bits())];
        }
        (Shape::Struct(_) | Shape::Container(_) | Shape::Buffer { is_const: true, .. }, Value::List { .. }) => {
            return Vec::from_iter(counting_up(api, &parameter.shape, value));
        }
        (Shape::Integer(_), Value::Integer(0)) if is_length_name(&parameter.name) => {
            vec![1, 2]
        }
        (Shape::Integer(kind), &Value::Integer(number @ SMALL..HUGE)) if !kind.is_character => {
            let is_near = |it: &Literal| matches!(it, Literal::Integer(constant) if number.abs_diff(*constant) <= 1);
            if number.count_ones() == 1 || number % 10 == 0 || operation.constants.iter().any(|it| is_near(&it.value)) {
                return Vec::new();
            }
            let (ten, two) = (10i128.pow(number.ilog10()), 1 << number.ilog2());
            vec![2 * two, two, (number / ten + 1) * ten, number / 10 * 10]
        }
        _ => Vec::new(),
    };
    let fits = |it: &i128| matches!(parameter.shape, Shape::Integer(kind) if kind.wrap(*it) == *it);
    numbers.into_iter().filter(fits).map(Value::Integer).collect()
}
