//! Changes an input so that it meets a comparison which it missed.

use fastrand::Rng;

use super::input::{Call, Input, MAX_COUNT, Value};
use super::mutate::{Mutator, Parent, visit};
use super::values::{resized, settled};
use crate::check::generate::api::Shape;

/// Of the bytes after a buffer's data.
const MAX_MARKED: usize = 256;

impl Mutator<'_> {
    /// Makes the runs of like bytes random in one buffer, or its room after the data. Gives the place of its call.
    pub fn mark(&mut self, input: &mut Input) -> Option<usize> {
        let is_long = |value: &Value| matches!(value, Value::Bytes { count: 4.., .. });
        let places = input.calls.iter().enumerate().flat_map(|(at, call)| {
            (0..call.arguments.len()).filter(|&place| is_long(&call.arguments[place])).map(move |place| (at, place))
        });
        let &(at, place) = self.rng.choice(&places.collect::<Vec<_>>())?;
        let Call { operation, arguments, .. } = &mut input.calls[at];
        let Value::Bytes { count, data } = &arguments[place] else { return None };
        let (mut marked, keeps_runs) = (Vec::new(), self.rng.bool() && data.len() < *count);
        for run in data.chunk_by(u8::eq) {
            let is_kept = run.len() < 4 || keeps_runs;
            marked.extend(run.iter().map(|&byte| if is_kept { byte } else { self.rng.u8(1..) }));
        }
        marked.resize_with((*count).min(data.len() + MAX_MARKED), || self.rng.u8(1..));
        arguments[place] = settled(&self.api.operations[*operation].parameters[place].shape, *count, marked);
        Some(at)
    }

    /// Puts one side of a comparison where the input, or one call of it, has the other. Says whether it found a place.
    pub fn meet_comparison(&mut self, input: &mut Input, parent: &Parent, call: Option<usize>) -> bool {
        for attempt in 0..12 {
            let at = call.unwrap_or_else(|| self.place(input));
            let Call { operation, arguments, .. } = &mut input.calls[at];
            let (rng, mut has_changed) = (&mut self.rng, false);
            let has_values = |&at: &usize| !matches!(arguments[at], Value::Implied | Value::Object(_) | Value::Null);
            let Some(place) = rng.choice(Vec::from_iter((0..arguments.len()).filter(has_values))) else { continue };
            let shape = &self.api.operations[*operation].parameters[place].shape;
            let texts = rng.choice(parent.bytes_compared.chunks_exact(2)).filter(|_| rng.u32(..3) == 0);
            let numbers = if rng.bool() { &parent.last_compared } else { &parent.numbers_compared };
            let Some(&(mut from, mut to)) = rng.choice(numbers).or(texts.map(|_| &(0, 0))) else {
                continue;
            };
            // A constant comes first, and is what is wanted.
            if rng.u32(..4) > 0 {
                std::mem::swap(&mut from, &mut to);
            }
            let to = to.wrapping_add_signed([0, 0, 0, 0, 1, -1][rng.usize(..6)]);
            let by_difference = attempt == 11 || rng.u32(..6) == 0;
            visit(self.api, shape, &mut arguments[place], &mut |shape, value| {
                if !has_changed {
                    let changed = match texts {
                        Some(sides) => with_text(shape, value, sides, rng),
                        None => with_number(shape, value, (from, to), by_difference, rng),
                    };
                    let changed = changed.filter(|it| it != value && shape.admits(it, self.api));
                    has_changed = changed.map(|changed| *value = changed).is_some();
                }
            });
            if has_changed {
                return true;
            }
        }
        false
    }
}

fn replaced(data: &[u8], from: &[u8], to: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let places: Vec<_> = (0..=data.len().checked_sub(from.len())?).filter(|&at| data[at..].starts_with(from)).collect();
    // A reader has mostly come to the end.
    let at = *if rng.u32(..3) == 0 { places.last() } else { rng.choice(&places) }?;
    Some([&data[..at], to, &data[at + from.len()..]].concat())
}

fn with_text(shape: &Shape, value: &Value, sides: &[Vec<u8>], rng: &mut Rng) -> Option<Value> {
    let Value::Bytes { count, data } = value else { return None };
    let side = rng.usize(..2);
    let (from, to) = (&sides[side], &sides[1 - side]);
    let from = &from[..from.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
    Some(settled(shape, *count, replaced(data, from, to, rng)?))
}

/// With `by_difference`, a number that is neither side moves by their difference, since a side may be a sum.
fn with_number(
    shape: &Shape,
    value: &Value,
    (from, to): (u64, u64),
    by_difference: bool,
    rng: &mut Rng,
) -> Option<Value> {
    match (shape, value) {
        (_, Value::Integer(number)) => {
            let is_narrow = (from | to) >> 32 == 0;
            let is_it = *number as u64 == from || is_narrow && *number as u32 == from as u32;
            let moved = if is_it { to } else { (*number as u64).wrapping_add(to.wrapping_sub(from)) };
            let moved = if is_narrow && rng.bool() { i128::from(moved as i32) } else { i128::from(moved as i64) };
            match shape {
                Shape::Integer(integer) if is_it || by_difference => Some(Value::Integer(integer.wrap(moved))),
                Shape::Choice { .. } if is_it => Some(Value::Integer(i128::from(moved as i32))),
                _ => None,
            }
        }
        (_, Value::Bytes { count, data }) => {
            let length = (*count as u64).wrapping_add(to.wrapping_sub(from));
            let is_length = from.abs_diff(*count as u64) <= 1 || by_difference;
            if is_length && length <= MAX_COUNT as u64 && rng.bool() {
                return Some(resized(shape, length as usize, data.clone()));
            }
            // A signed character is widened before it is compared.
            let narrow = |side: u64| if side >> 7 == 0x1ff_ffff { side & 0xff } else { side };
            let (from, to) = (narrow(from), narrow(to));
            let width = (64 - (from | to).leading_zeros()).div_ceil(8).max(1).next_power_of_two() as usize;
            let spell = |side: u64, way: u32| match way {
                0 => side.to_string().into_bytes(),
                1 | 2 => side.to_be_bytes()[8 - width..].to_vec(),
                _ => side.to_le_bytes()[..width].to_vec(),
            };
            let (way, mut padded) = (rng.u32(..6), data.clone());
            // The terminator, and the zeros after the data, may be what was compared.
            padded.resize((*count).clamp(data.len() + 1, data.len() + 32), 0);
            let mut data = replaced(&padded, &spell(from, way), &spell(to, way), rng)?;
            data.truncate(data.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
            Some(settled(shape, *count, data))
        }
        (Shape::Buffer { .. } | Shape::Container(_), Value::List { count, items })
            if *count as u64 == from && to <= 256 =>
        {
            Some(Value::List { count: to as usize, items: items.iter().cycle().take(to as usize).cloned().collect() })
        }
        _ => None,
    }
}
