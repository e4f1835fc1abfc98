//! Makes up values, and changes them a little.

use fastrand::Rng;

use super::input::{CALLBACK_RESULTS, MAX_COUNT, Value};
use crate::check::generate::api::{Api, Constant, Extent, Integer, Literal, Parameter, Role, Shape};

/// How deep made-up structs may point to others.
const MAX_DEPTH: u32 = 3;
const MAX_ITEMS: usize = 80;

/// With a bar between each two.
const WORDS: &str = "a|b|abc|key|0|1|-1|42|0x1f|3.5|1e9|4294967296| |\n|\r\n|\t|,|.|/|..|:|=|;|\"|'|\\|%|#|-|_|*|[|]|{|}|(|)|<|>|\
    A|Z|true|\u{e9}|\u{20ac}|\u{1f600}|r|w|rb|wb|\"a\"|[]|{}";

const REALS: &[f64] = &[0.0, 1.0, -1.0, 0.5, 2.0, 10.0, -2.5, 100.0, 1e-3, 1e6];
const WILD_REALS: &[f64] =
    &[-0.0, 1e-320, 1e300, -1e300, 9.3e18, 4294967296.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

/// What values are drawn from, besides chance.
pub(crate) struct Source<'s> {
    pub api: &'s Api,
    pub rng: &'s mut Rng,
    /// Those of the operation that the values are for.
    pub constants: &'s [Constant],
    /// The numbers of the input so far, since arguments are often related.
    pub numbers: &'s [i128],
    pub texts: &'s [Vec<u8>],
    /// Whether to try boundaries and null pointers too.
    pub is_wild: bool,
}

impl Source<'_> {
    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn pick<'t, T>(&mut self, items: &'t [T]) -> Option<&'t T> {
        self.rng.choice(items)
    }

    /// A function's own constants come first, and are likelier.
    fn constant(&mut self) -> Option<&Literal> {
        let most = self.rng.usize(..=self.constants.len());
        let constants = self.constants;
        self.pick(&constants[..most.max(constants.len().min(8))]).map(|it| &it.value)
    }

    pub fn integer(&mut self, integer: Integer) -> i128 {
        let nudge = [0, 0, 1, -1][self.rng.usize(..4)];
        let value = match self.rng.u32(..if self.is_wild { 14 } else { 9 }) {
            0..=2 => self.rng.i128(0..=4),
            3 | 4 => self.rng.i128(0..=20),
            5 if integer.bits == 8 && self.one_in(3) => integer.max(),
            5 => self.rng.i128(0..=300),
            6 => self.rng.choice(self.numbers).map_or(1, |near| near + nudge),
            7..=9 => match self.constant() {
                Some(Literal::Integer(value)) => *value + nudge,
                _ => self.rng.i128(0..=64),
            },
            10 => (1 << self.rng.u32(..integer.bits.clamp(1, 64))) + nudge,
            11 => [integer.max(), integer.max() - 1, integer.min(), integer.min() + 1, integer.max() / 2 + 1]
                [self.rng.usize(..5)],
            12 => -self.rng.i128(1..=4),
            _ => i128::from(self.rng.u64(..) >> self.rng.u32(..64)),
        };
        integer.wrap(value)
    }

    fn real(&mut self, bits: u32) -> Value {
        let value = match (self.rng.u32(..7), self.constant().cloned()) {
            (0, Some(Literal::Real(value))) => value + [0.0, 0.5, -0.5][self.rng.usize(..3)],
            (0 | 1, Some(Literal::Integer(value))) => value as f64,
            (2, _) if self.is_wild => WILD_REALS[self.rng.usize(..WILD_REALS.len())],
            (3, _) => f64::from(self.rng.i32(-4000..4000)) / 4.0,
            (4, _) => f64::from(self.rng.i32(0..100)) / 100.0,
            (5, _) => f64::from(self.rng.i32(-100..400)) / 10.0,
            _ => REALS[self.rng.usize(..REALS.len())],
        };
        real(bits, value)
    }

    fn choice(&mut self, shape: &Shape, names: &[(String, i128)], is_flags: bool) -> i128 {
        if is_flags {
            return (0..self.rng.u32(..4)).filter_map(|_| self.pick(names)).fold(0, |all, flag| all | flag.1);
        }
        if self.is_wild && !self.api.is_closed(shape) && self.one_in(3) {
            return names.iter().map(|it| it.1).max().unwrap_or(0) + self.rng.i128(1..=2);
        }
        self.pick(names).map_or(0, |it| it.1)
    }

    fn word(&mut self) -> Vec<u8> {
        let texts = self.texts;
        match (self.rng.u32(..6), self.constant().cloned()) {
            (0..=2, Some(Literal::Text(text))) => text,
            (0..=2, Some(Literal::Integer(value @ 1..256))) => vec![value as u8],
            (0, Some(Literal::Integer(value))) => value.to_string().into(),
            (3, _) if !texts.is_empty() => texts[self.rng.usize(..texts.len())].clone(),
            _ => {
                let nth = self.rng.usize(..=WORDS.matches('|').count());
                WORDS.split('|').nth(nth).unwrap_or_default().into()
            }
        }
    }

    pub fn length(&mut self) -> usize {
        match self.rng.u32(..8) {
            0 => self.integer(Integer { bits: 12, is_signed: false, is_character: false }) as usize,
            1 => self.rng.usize(..=70),
            2 if self.is_wild => (1 << self.rng.u32(4..=12)) - self.rng.usize(..2),
            _ => self.rng.usize(..=9),
        }
    }

    pub fn all(&mut self, parameters: &[Parameter], depth: u32) -> Vec<Value> {
        parameters.iter().map(|it| self.value(&it.shape, depth)).collect()
    }

    pub fn value(&mut self, shape: &Shape, depth: u32) -> Value {
        let is_link = depth > 0 && matches!(shape.element(), Some(Parameter { shape: Shape::Struct(_), .. }));
        let is_absent =
            is_link && (depth >= MAX_DEPTH || self.one_in(3)) || matches!(shape, Shape::Optional(_)) && self.one_in(3);
        if is_absent && shape.may_be_null() {
            return Value::Null;
        }
        match shape {
            Shape::Bool => Value::Integer(self.rng.i128(0..=1)),
            Shape::Integer(integer) => Value::Integer(self.integer(*integer)),
            Shape::Real { bits } => self.real(*bits),
            Shape::Choice { names, is_flags } => Value::Integer(self.choice(shape, names, *is_flags)),
            Shape::Callback { .. } => Value::Integer(self.rng.i128(0..CALLBACK_RESULTS.len() as i128)),
            Shape::Object { role: Role::Reads | Role::Changes | Role::Destroys, .. } => {
                Value::Object(if self.one_in(3) { self.rng.u8(..4) } else { 0 })
            }
            Shape::Struct(index) => {
                let fields = &self.api.structs[*index].fields;
                // In a large struct most fields stay zero, so that those which matter can be told.
                let field = |it: &Parameter| {
                    let is_set =
                        self.rng.usize(..fields.len()) < 8 || it.shape.may_be_null() && depth == 0 && !self.one_in(4);
                    if is_set { self.value(&it.shape, depth + 1) } else { it.shape.blank(self.api) }
                };
                Value::List { count: fields.len(), items: fields.iter().map(field).collect() }
            }
            _ if shape.holds_bytes() => self.bytes(shape),
            _ => self.list(shape, depth),
        }
    }

    fn bytes(&mut self, shape: &Shape) -> Value {
        let is_output = matches!(shape, Shape::Buffer { is_const: false, .. }) && !self.one_in(3);
        let (texts, is_string) = (self.texts, is_text(shape));
        let data = match self.rng.u32(..4) {
            _ if is_output || matches!(shape, Shape::Contents { .. }) && self.one_in(3) => Vec::new(),
            // A key is asked for as it was given.
            2 if is_string && let Some(text) = self.pick(texts) => text.clone(),
            0 => vec![b'a'; self.length()],
            1 if !is_string => (0..self.length()).map(|_| self.rng.u8(..)).collect(),
            _ => (0..self.rng.u32(1..4)).flat_map(|_| self.word()).collect(),
        };
        let count = if is_output { [self.length(), 64, 256][self.rng.usize(..3)] } else { data.len() };
        settled(shape, count, data)
    }

    fn list(&mut self, shape: &Shape, depth: u32) -> Value {
        let Some(element) = shape.element() else { return Value::Implied };
        let count = shape.fixed_count().unwrap_or_else(|| self.length().min(MAX_ITEMS));
        let is_output =
            matches!(shape, Shape::Buffer { is_const: false, .. }) && is_number(&element.shape) && self.rng.bool();
        let most = match (&element.shape, shape.fixed_count()) {
            _ if shape.holds_one_object() => 1,
            _ if is_output || depth > MAX_DEPTH => 0,
            (Shape::Struct(_), _) if depth > 0 => 2,
            (_, Some(_)) => 8,
            _ => MAX_ITEMS,
        };
        Value::List { count, items: (0..count.min(most)).map(|_| self.value(&element.shape, depth)).collect() }
    }

    pub fn change(&mut self, shape: &Shape, value: &mut Value, depth: u32) {
        match (shape, &mut *value) {
            (Shape::Integer(integer), Value::Integer(number)) if self.rng.bool() => {
                *number = integer.wrap(match self.rng.u32(..6) {
                    0 | 1 => *number + [1, -1][self.rng.usize(..2)],
                    2 => *number + self.rng.i128(-16..=16),
                    3 => *number * 2,
                    4 => *number / 2,
                    _ => *number ^ 1 << self.rng.u32(..if self.is_wild { integer.bits.clamp(1, 64) } else { 8 }),
                });
            }
            (Shape::Real { bits }, Value::Real(old)) if self.rng.bool() => {
                let (old, step) = (f64::from_bits(*old), [0.01, 0.1, 1.0][self.rng.usize(..3)]);
                *value = real(*bits, [old + step, old - step, old * 2.0, old / 2.0, -old][self.rng.usize(..5)]);
            }
            (Shape::Choice { names, is_flags: true }, Value::Integer(flags)) => {
                *flags ^= self.pick(names).map_or(0, |it| it.1)
            }
            (Shape::Struct(index), Value::List { items, .. }) if !items.is_empty() => {
                let at = self.rng.usize(..items.len());
                let field = &self.api.structs[*index].fields[at].shape;
                match field.may_be_null() && self.one_in(10) {
                    true => items[at] = Value::Null,
                    false => self.change(field, &mut items[at], depth + 1),
                }
                // A sum of fields reaches its limit only when they all do.
                if matches!(items[at], Value::Integer(_)) && self.one_in(6) {
                    let (number, fields) = (items[at].clone(), &self.api.structs[*index].fields);
                    let alike = items.iter_mut().zip(fields).filter(|it| it.1.spelt == fields[at].spelt);
                    alike.filter(|it| it.1.shape.admits(&number, self.api)).for_each(|it| *it.0 = number.clone());
                }
            }
            (_, Value::Bytes { count, data }) if !self.one_in(8) => {
                let (mut data, spare) = (std::mem::take(data), *count);
                let has_room = spare > data.len();
                for _ in 0..1 << self.rng.u32(..3) {
                    self.change_bytes(&mut data, is_text(shape));
                }
                let count = if has_room { spare } else { data.len() };
                *value = if self.one_in(6) { resized(shape, self.length(), data) } else { settled(shape, count, data) };
            }
            (_, Value::List { count, items }) if !self.one_in(8) && depth <= MAX_DEPTH => {
                let Some(element) = shape.element().map(|it| &it.shape) else { return };
                let (is_full, at) =
                    (items.len() >= shape.fixed_count().unwrap_or(MAX_ITEMS), self.rng.usize(..=items.len()));
                match self.rng.u32(..8) {
                    0 if at < items.len() && *count > 1 => drop(items.remove(at)),
                    1 | 2 if !is_full => items.insert(at, self.value(element, depth)),
                    _ if items.is_empty() && !is_full => items.push(self.value(element, depth)),
                    _ if items.is_empty() => {}
                    _ => {
                        let at = self.rng.usize(..items.len());
                        return self.change(element, &mut items[at], depth);
                    }
                }
                *count = shape.fixed_count().unwrap_or(items.len());
            }
            _ => *value = self.value(shape, depth),
        }
    }

    fn change_bytes(&mut self, data: &mut Vec<u8>, is_text: bool) {
        let at = if self.one_in(4) { data.len() } else { self.rng.usize(..=data.len()) };
        let span = at..(at + self.rng.usize(1..=8)).min(data.len());
        match self.rng.u32(..10) {
            0 => drop(data.drain(span)),
            1 => data.truncate(at),
            2 => {
                let piece = data[span].to_vec();
                let times = if self.one_in(4) { self.length() } else { 1 };
                data.splice(at..at, piece.repeat(times));
            }
            3 => data.extend(self.word()),
            4 => drop(data.splice(at..at, self.word())),
            5 if !is_text => {
                let bits = 8 << self.rng.u32(..4);
                let number = self.integer(Integer { bits, is_signed: false, is_character: false });
                let mut bytes = number.to_le_bytes()[..bits as usize / 8].to_vec();
                if self.rng.bool() {
                    bytes.reverse();
                }
                let end = (at + bytes.len()).min(data.len());
                data.splice(at..end, bytes);
            }
            6 if at < data.len() => data[at] ^= 1 << self.rng.u32(..8),
            7 | 8 if at < data.len() => data[at] = self.byte(is_text),
            _ => data.insert(at, self.byte(is_text)),
        }
    }

    fn byte(&mut self, is_text: bool) -> u8 {
        if is_text && !self.one_in(8) { self.rng.u8(b' '..=b'~') } else { self.rng.u8(..) }
    }
}

fn real(bits: u32, value: f64) -> Value {
    Value::Real(if bits <= 32 { f64::from(value as f32) } else { value }.to_bits())
}

fn is_number(shape: &Shape) -> bool {
    matches!(shape, Shape::Bool | Shape::Integer(_) | Shape::Real { .. } | Shape::Choice { .. })
}

fn is_text(shape: &Shape) -> bool {
    shape.element().is_none_or(Parameter::is_character)
}

/// Bytes that keep to their shape's limits.
pub(crate) fn settled(shape: &Shape, count: usize, mut data: Vec<u8>) -> Value {
    let room = shape.fixed_count().unwrap_or(MAX_COUNT);
    // An array of characters, and a buffer of unknown size, may be read as a string.
    let is_string =
        matches!(shape, Shape::Array { .. } | Shape::Buffer { extent: Extent::Unknown, .. }) && is_text(shape);
    if matches!(shape, Shape::Text) {
        data.retain(|&byte| byte != 0);
    }
    data.truncate(room.saturating_sub(is_string.into()).min(MAX_COUNT));
    let count = match shape {
        Shape::Buffer { .. } | Shape::Array { .. } => shape.fixed_count().unwrap_or(count.clamp(data.len(), MAX_COUNT)),
        _ => data.len(),
    };
    Value::Bytes { count, data }
}

/// Cuts it, or pads it: a string with letters, and a buffer with zeros.
pub(crate) fn resized(shape: &Shape, count: usize, mut data: Vec<u8>) -> Value {
    let is_padded = is_text(shape) && !matches!(shape, Shape::Buffer { is_const: false, .. });
    data.resize(if is_padded { count.min(MAX_COUNT) } else { count.min(data.len()) }, b'a');
    settled(shape, count, data)
}
