//! Makes an input as light as it can be while a test still holds of it.
//!
//! Each step that is taken lowers the input's weight, so shrinking ends. The test has a budget of runs, and then says no.

use crate::base::error::Result;
use crate::check::generate::api::{Api, Shape};
use crate::check::generate::search::input::{Call, Input, Value};
use crate::check::generate::search::mutate::visit;
use crate::check::generate::search::values::settled;

pub(crate) type Test<'t> = dyn FnMut(&Input) -> Result<bool> + 't;

/// Drops runs of calls, the long ones first.
pub(crate) fn without_calls(mut input: Input, holds: &mut Test) -> Result<Input> {
    let mut span = input.calls.len() / 2;
    while span > 0 {
        let mut end = input.calls.len();
        while end > 0 && input.calls.len() > 1 {
            let start = end.saturating_sub(span);
            let mut shorter = input.clone();
            shorter.calls.drain(start..end);
            if !shorter.calls.is_empty() && holds(&shorter)? {
                input = shorter;
            }
            end = start;
        }
        span /= 2;
    }
    Ok(input)
}

struct Shrinker<'s, 't> {
    api: &'s Api,
    best: Input,
    holds: &'s mut Test<'t>,
}

pub(crate) fn shrink(api: &Api, input: Input, holds: &mut Test) -> Result<Input> {
    let mut shrinker = Shrinker { api, best: input, holds };
    loop {
        let before = shrinker.best.weight();
        shrinker.make_alike()?;
        shrinker.best = without_calls(shrinker.best, shrinker.holds)?;
        shrinker.lower_together()?;
        shrinker.rename_together()?;
        for call in (0..shrinker.best.calls.len()).rev() {
            shrinker.simplify(call)?;
        }
        if shrinker.best.weight() == before {
            return Ok(shrinker.best);
        }
    }
}

impl Shrinker<'_, '_> {
    fn attempt(&mut self, change: impl FnOnce(&mut Input)) -> Result<bool> {
        let mut input = self.best.clone();
        change(&mut input);
        let is_taken = input.weight() < self.best.weight() && (self.holds)(&input)?;
        if is_taken {
            self.best = input;
        }
        Ok(is_taken)
    }

    /// Gives all the calls of an operation one value, or numbers that count up, so that they can be written as a loop.
    fn make_alike(&mut self) -> Result<()> {
        let mut operations: Vec<_> = self.best.calls.iter().map(|call| call.operation).collect();
        operations.sort_unstable();
        let api = self.api;
        for operation in operations.chunk_by(usize::eq).filter(|same| same.len() > 2).map(|same| same[0]) {
            for (place, parameter) in api.operations[operation].parameters.iter().enumerate() {
                let Some(first) = self.best.calls.iter().find(|call| call.operation == operation) else { continue };
                let (zero, first) = (parameter.shape.zero(api), first.arguments[place].clone());
                let mut ways: Vec<Box<dyn Fn(i128) -> Value>> = vec![Box::new(move |_| zero.clone())];
                if let Shape::Integer(integer) = parameter.shape {
                    ways.extend(
                        [1i128, 2].map(|step| Box::new(move |nth: i128| Value::Integer(integer.wrap(nth * step))) as _),
                    );
                }
                if api.operations[operation].items.contains(&place) {
                    ways.splice(..0, [0, 1].map(|step| Box::new(move |nth: i128| Value::item(nth * step)) as _));
                }
                ways.push(Box::new(move |_| first.clone()));
                for way in ways {
                    let set = |input: &mut Input| {
                        let calls = input.calls.iter_mut().filter(|call| call.operation == operation);
                        calls.zip(0..).for_each(|(call, nth)| call.arguments[place] = way(nth));
                    };
                    if self.attempt(set)? {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    /// Numbers that must stay close, as the bounds of ranges do, cannot be lowered one at a time.
    fn lower_together(&mut self) -> Result<()> {
        let number = |value: &Value| if let Value::Integer(number @ 5..) = value { Some(*number) } else { None };
        let mut floors: Vec<_> = self.best.calls.iter().flat_map(|call| &call.arguments).filter_map(number).collect();
        floors.sort_unstable();
        floors.dedup();
        let api = self.api;
        for (&floor, to) in floors.iter().take(if floors.len() > 1 { 3 } else { 0 }).flat_map(|it| [(it, 0), (it, 4)]) {
            let lower = |input: &mut Input| {
                for Call { operation, arguments, .. } in &mut input.calls {
                    for (parameter, value) in api.operations[*operation].parameters.iter().zip(arguments) {
                        if let (Shape::Integer(_), Value::Integer(number)) = (&parameter.shape, value) {
                            *number -= if *number >= floor { floor - to } else { 0 };
                        }
                    }
                }
            };
            if self.attempt(lower)? {
                break;
            }
        }
        Ok(())
    }

    /// Nor can a key that several calls must share.
    fn rename_together(&mut self) -> Result<()> {
        let is_text =
            |value: &&Value| matches!(value, Value::Bytes { count, data } if *count == data.len() && *count > 0);
        let texts: Vec<_> = self.best.calls.iter().flat_map(|call| &call.arguments).filter(is_text).cloned().collect();
        let mut shared = texts.iter().enumerate().filter(|(at, text)| texts[at + 1..].contains(text)).map(|it| it.1);
        for letter in b'a'..=b'c' {
            let Some(text) = shared.next() else { break };
            let (api, plain) = (self.api, Value::Bytes { count: 1, data: vec![letter] });
            self.attempt(|input| {
                for Call { operation, arguments, .. } in &mut input.calls {
                    for (parameter, value) in api.operations[*operation].parameters.iter().zip(arguments) {
                        if value == text && parameter.shape.admits(&plain, api) {
                            *value = plain.clone();
                        }
                    }
                }
            })?;
        }
        Ok(())
    }

    fn simplify(&mut self, call: usize) -> Result<()> {
        self.attempt(|input| input.calls[call].failing = None)?;
        let api = self.api;
        for &place in &api.operations[self.best.calls[call].operation].items {
            for number in 0..4 {
                self.attempt(|input| input.calls[call].arguments[place] = Value::Item(number))?;
            }
        }
        for (place, parameter) in api.operations[self.best.calls[call].operation].parameters.iter().enumerate() {
            // The parts of the argument are counted in the order that they are visited.
            let mut part = 0;
            loop {
                let (mut count, mut lighter) = (0, None);
                visit(
                    api,
                    &parameter.shape,
                    &mut self.best.calls[call].arguments[place].clone(),
                    &mut |shape, value| {
                        if count == part {
                            let unset =
                                (part > 0 && shape.may_be_null() && *value != Value::Null).then_some(Value::Null);
                            lighter = Some(unset.into_iter().chain(lighter_values(api, shape, value)));
                        }
                        count += 1;
                    },
                );
                let Some(lighter) = lighter else { break };
                let mut has_changed = false;
                for new in lighter {
                    let set = |input: &mut Input| {
                        let mut count = 0;
                        visit(api, &parameter.shape, &mut input.calls[call].arguments[place], &mut |_, value| {
                            if count == part {
                                *value = new.clone();
                            }
                            count += 1;
                        });
                    };
                    has_changed = self.attempt(set)?;
                    if has_changed {
                        break;
                    }
                }
                part += usize::from(!has_changed);
            }
        }
        Ok(())
    }
}

/// The lightest first.
fn lighter_values(api: &Api, shape: &Shape, value: &Value) -> Vec<Value> {
    let mut lighter = vec![shape.zero(api)];
    match (shape, value) {
        (Shape::Choice { names, is_flags }, Value::Integer(number)) => {
            let values = names.iter().map(|it| if *is_flags { number & !it.1 } else { it.1 });
            lighter.extend(values.filter(|it| it != number).take(4).map(Value::Integer));
        }
        (_, Value::Integer(number)) => {
            let halves = [number >> 32, number >> 8, number / 2, number - number / 4, number - number / 16];
            lighter.extend(
                [1, -1, 2, number % 16, number % 256, -number]
                    .into_iter()
                    .chain(halves)
                    .chain([number - number.signum()])
                    .map(Value::Integer),
            );
        }
        (_, Value::Real(bits)) => {
            lighter.extend([1.0, f64::from_bits(*bits).trunc()].map(|it: f64| Value::Real(it.to_bits())))
        }
        (_, Value::Bytes { count, data }) => {
            let (length, spare) = (data.len(), count - data.len());
            let with = |data: Vec<u8>| settled(shape, data.len() + spare, data);
            lighter.push(settled(shape, *count, Vec::new()));
            lighter.extend(
                [0, spare / 2, spare - spare / 8, spare.saturating_sub(1)]
                    .map(|it| settled(shape, length + it, data.clone())),
            );
            lighter.push(with(vec![b'a'; length]));
            let spans = std::iter::successors(Some(length.div_ceil(2)), |span| (*span > 1).then_some(span / 2));
            for span in spans.filter(|&span| span > 0) {
                let ends = (1..=length).rev().step_by(span).take(if length <= 24 { 24 } else { 2 });
                lighter.extend(ends.map(|end| with([&data[..end.saturating_sub(span)], &data[end..]].concat())));
            }
            let odd = (0..length).filter(|&at| length <= 24 && !matches!(data[at], 0 | b'a'));
            lighter.extend(odd.map(|at| with([&data[..at], b"a", &data[at + 1..]].concat())));
        }
        (Shape::Struct(_), _) => {}
        (_, Value::List { count, items }) => {
            let with = |count: usize, items: &[Value]| Value::List {
                count: shape.fixed_count().unwrap_or(count),
                items: items[..items.len().min(count)].to_vec(),
            };
            lighter.extend([with(*count, &[]), with(count / 2, items), with(count.saturating_sub(1), items)]);
            lighter
                .extend((0..items.len().min(8)).map(|at| with(count - 1, &[&items[..at], &items[at + 1..]].concat())));
        }
        _ => {}
    }
    lighter.retain(|it| it.weight() < value.weight() && shape.admits(it, api));
    lighter.dedup();
    lighter
}
