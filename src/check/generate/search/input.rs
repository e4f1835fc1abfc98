//! An input: a list of typed calls, and the bytes that a driver reads it from.

use serde::{Deserialize, Serialize};

use crate::check::generate::api::{Api, Extent, Integer, Parameter, Role, Shape};

/// These are the limits and the codes of `runtime/calls.c`.
pub(crate) const MAX_CALLS: usize = 320;
pub(crate) const MAX_COUNT: usize = 4096;
pub(crate) const MAX_FAILING: u8 = 32;
const NULL_COUNT: u16 = 0xffff;
const ALIAS_COUNT: u16 = 0xfffe;
const ITEM_COUNT: u16 = 0xfffd;
pub(crate) const LAST_ITEM: u8 = 254;
const NULL_OBJECT: u8 = 0xff;

/// How many elements a buffer of unknown size is given.
pub(crate) const PLENTY: usize = 1024;

/// What a callback can return. `ORDER` makes a comparator compare, and any other return 0.
pub(crate) const CALLBACK_RESULTS: [i128; 4] = [0, 1, -1, ORDER];
pub(crate) const ORDER: i128 = 2;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Input {
    pub calls: Vec<Call>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Call {
    pub operation: usize,
    pub arguments: Vec<Value>,
    /// Which of its allocations fails, from 1.
    pub failing: Option<u8>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Value {
    /// It follows from the others, or from the shape.
    Implied,
    /// Also an empty optional.
    Null,
    /// Also the place of a callback's result in `CALLBACK_RESULTS`.
    Integer(i128),
    /// The bits of a double.
    Real(u64),
    /// `count` bytes, of which those after `data` are zeros.
    Bytes { count: usize, data: Vec<u8> },
    /// The same for other elements. Also a struct's fields, and an optional's value.
    List { count: usize, items: Vec<Value> },
    /// Counts back from the newest live object that fits.
    Object(u8),
    /// The same buffer as another argument.
    Alias,
    /// The address that every call gets for this number, so that a container can be asked for what it was given.
    Item(u8),
}

impl Integer {
    pub fn min(self) -> i128 {
        if self.is_signed { -(1 << (self.width() - 1)) } else { 0 }
    }

    pub fn max(self) -> i128 {
        (1 << (self.width() - u32::from(self.is_signed))) - 1
    }

    /// As a conversion in C would give it.
    pub fn wrap(self, value: i128) -> i128 {
        (value.wrapping_sub(self.min())).rem_euclid(1 << self.width()) + self.min()
    }

    pub fn bytes(self) -> usize {
        self.width().div_ceil(8) as usize
    }

    fn width(self) -> u32 {
        self.bits.clamp(1, 64)
    }
}

impl Parameter {
    pub fn is_byte(&self) -> bool {
        matches!(self.shape, Shape::Integer(integer) if integer.bits == 8)
    }

    pub fn is_character(&self) -> bool {
        matches!(self.shape, Shape::Integer(integer) if integer.is_character)
    }
}

impl Shape {
    /// The buffer whose size it gives.
    pub fn measures(&self) -> Option<usize> {
        match self {
            Self::Length { of, .. } | Self::LengthPointer { of, .. } | Self::End { of } => Some(*of),
            _ => None,
        }
    }

    pub fn element(&self) -> Option<&Parameter> {
        match self {
            Self::Buffer { element, .. } | Self::Array { element, .. } => Some(element),
            Self::Container(element) | Self::Optional(element) | Self::Owner(element) => Some(element),
            _ => None,
        }
    }

    pub fn holds_bytes(&self) -> bool {
        match self {
            Self::Text | Self::String | Self::Stream | Self::Iostream | Self::Contents { .. } => true,
            Self::Buffer { extent: Extent::One, .. } => false,
            Self::Buffer { element, .. } | Self::Array { element, .. } => element.is_byte(),
            _ => false,
        }
    }

    pub fn has_iostream(&self) -> bool {
        matches!(self, Self::Iostream) || self.element().is_some_and(|it| it.shape.has_iostream())
    }

    /// Such as the `T **` of a function that destroys an object and clears the pointer. It always has its element.
    pub fn holds_one_object(&self) -> bool {
        self.fixed_count() == Some(1) && self.element().is_some_and(|it| matches!(it.shape, Shape::Object { .. }))
    }

    /// The number of elements, if the input does not choose it.
    pub fn fixed_count(&self) -> Option<usize> {
        match self {
            Self::Buffer { extent: Extent::One, .. } | Self::Optional(_) | Self::Owner(_) => Some(1),
            Self::Buffer { extent: Extent::Exactly(count), .. } | Self::Array { length: count, .. } => Some(*count),
            Self::Buffer { extent: Extent::Unknown, .. } => Some(PLENTY),
            _ => None,
        }
    }

    /// A buffer of characters may be a string whatever its name says, so it gets a terminator.
    pub fn is_terminated(&self) -> bool {
        matches!(self, Self::Buffer { element, is_const: true, extent: Extent::Counted { is_stated: false } } if element.is_character())
    }

    /// The plainest value. But for the null pointers in a struct, a driver reads it from bytes that are all zeros.
    pub fn zero(&self, api: &Api) -> Value {
        let count = self.fixed_count().unwrap_or(0);
        match self {
            Self::Bool | Self::Integer(_) | Self::Callback { .. } => Value::Integer(0),
            Self::Choice { names, .. } if api.is_closed(self) && names.iter().all(|it| it.1 != 0) => {
                Value::Integer(names[0].1)
            }
            Self::Choice { .. } => Value::Integer(0),
            Self::Real { .. } => Value::Real(0),
            Self::Object { role: Role::Reads | Role::Changes | Role::Destroys, .. } => Value::Object(0),
            Self::Struct(index) => {
                let items: Vec<_> = api.structs[*index].fields.iter().map(|field| field.shape.blank(api)).collect();
                Value::List { count: items.len(), items }
            }
            _ if self.holds_one_object() => Value::List { count, items: vec![Value::Object(0)] },
            _ if self.holds_bytes() => Value::Bytes { count, data: Vec::new() },
            _ if self.element().is_some() => Value::List { count, items: Vec::new() },
            _ => Value::Implied,
        }
    }

    /// What a field holds that was never set.
    pub fn blank(&self, api: &Api) -> Value {
        if self.may_be_null() { Value::Null } else { self.zero(api) }
    }

    /// Whether a stored value is still one of this shape.
    pub fn admits(&self, value: &Value, api: &Api) -> bool {
        let is_counted = |count: usize, given: usize| {
            (usize::from(self.holds_one_object())..=count).contains(&given)
                && self.fixed_count().unwrap_or(count.min(MAX_COUNT)) == count
        };
        match (self, value) {
            (Self::Integer(integer), Value::Integer(number)) => integer.wrap(*number) == *number,
            (Self::Callback { .. }, Value::Integer(number)) => (0..CALLBACK_RESULTS.len() as i128).contains(number),
            (Self::Choice { names, .. }, Value::Integer(number)) if api.is_closed(self) => {
                names.iter().any(|it| it.1 == *number)
            }
            (Self::Struct(index), Value::List { items, .. }) => all_admitted(&api.structs[*index].fields, items, api),
            (_, Value::Null) => self.may_be_null(),
            (_, Value::Bytes { count, data }) => self.holds_bytes() && is_counted(*count, data.len()),
            (_, Value::List { count, items }) => self.element().is_some_and(|element| {
                !self.holds_bytes()
                    && is_counted(*count, items.len())
                    && items.iter().all(|it| element.shape.admits(it, api))
            }),
            _ => std::mem::discriminant(value) == std::mem::discriminant(&self.zero(api)),
        }
    }

    pub fn may_be_null(&self) -> bool {
        match self {
            Self::Object { passing, role, .. } => {
                *passing == crate::check::generate::api::Passing::Pointer
                    && !matches!(role, Role::Initializes | Role::Receives)
            }
            Self::Text | Self::Buffer { .. } | Self::Stream | Self::Callback { .. } => true,
            Self::Optional(_) | Self::Owner(_) => true,
            _ => false,
        }
    }
}

impl Api {
    /// In C++ an enum with a value that it does not name is undefined.
    pub fn is_closed(&self, shape: &Shape) -> bool {
        self.unit.is_cpp() && matches!(shape, Shape::Choice { names, is_flags: false } if !names.is_empty())
    }
}

fn all_admitted(parameters: &[Parameter], values: &[Value], api: &Api) -> bool {
    parameters.len() == values.len() && parameters.iter().zip(values).all(|(it, value)| it.shape.admits(value, api))
}

/// The buffer whose count another shares, since one length serves both.
pub(crate) fn leader(parameters: &[Parameter], at: usize) -> Option<usize> {
    let is_counted = matches!(parameters[at].shape, Shape::Buffer { extent: Extent::Counted { .. }, .. });
    if !is_counted || parameters.iter().any(|it| it.shape.measures() == Some(at)) {
        return None;
    }
    let lengths =
        parameters.iter().enumerate().filter_map(|(place, it)| Some((place.abs_diff(at), it.shape.measures()?)));
    lengths.min().map(|nearest| nearest.1)
}

/// The order that a driver reads them in: each after the buffer that it depends on.
pub(crate) fn reading_order(parameters: &[Parameter]) -> Vec<usize> {
    let mut order: Vec<_> = (0..parameters.len()).collect();
    order.sort_by_key(|&at| parameters[at].shape.measures().is_some() || leader(parameters, at).is_some());
    order
}

impl Value {
    pub fn item(number: i128) -> Self {
        Self::Item(number.rem_euclid(i128::from(LAST_ITEM) + 1) as u8)
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Bytes { count, .. } | Self::List { count, .. } => *count,
            _ => 0,
        }
    }

    /// How far it is from the plainest value of its shape. Shrinking lowers it.
    pub fn weight(&self) -> u64 {
        let magnitude = |number: u128| u64::from(128 - number.leading_zeros()) * 2 + number.min(40) as u64;
        match self {
            Self::Implied => 0,
            Self::Null | Self::Alias => 60,
            Self::Item(number) => (*number).into(),
            Self::Integer(number) => magnitude(number.unsigned_abs()) + 2 * u64::from(*number < 0),
            Self::Real(bits) => f64::from_bits(*bits).to_string().len().min(30) as u64 * 4 - 4 + u64::from(*bits != 0),
            Self::Object(back) => (*back).min(8).into(),
            Self::Bytes { count, data } => {
                let odd = data.iter().filter(|byte| !matches!(byte, 0 | b'a')).count();
                (count + data.len() + odd) as u64
            }
            // A field that is null need not be written.
            Self::List { count, items } => {
                *count as u64 + items.iter().map(|it| if *it == Self::Null { 1 } else { 2 + it.weight() }).sum::<u64>()
            }
        }
    }

    /// Whether the test holds of it or of a part of it.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || matches!(self, Self::List { items, .. } if items.iter().any(|item| item.any(test)))
    }
}

impl Call {
    pub fn zero(api: &Api, operation: usize) -> Self {
        let arguments = api.operations[operation].parameters.iter().map(|it| it.shape.zero(api)).collect();
        Self { operation, arguments, failing: None }
    }

    /// Whether a stored call still fits its operation.
    pub fn is_admitted(&self, api: &Api) -> bool {
        let operation = &api.operations[self.operation];
        let fits = |(at, (parameter, value)): (usize, (&Parameter, &Value))| match value {
            Value::Alias => operation.alias_of(at).is_some(),
            Value::Item(number) => operation.items.contains(&at) && *number <= LAST_ITEM,
            _ => parameter.shape.admits(value, api),
        };
        operation.parameters.len() == self.arguments.len()
            && operation.parameters.iter().zip(&self.arguments).enumerate().all(fits)
    }
}

impl Input {
    pub fn weight(&self) -> u64 {
        let of_call = |call: &Call| {
            200 + call.failing.map_or(0, |nth| 50 + u64::from(nth))
                + call.arguments.iter().map(Value::weight).sum::<u64>()
        };
        self.calls.iter().map(of_call).sum()
    }

    pub fn encode(&self, api: &Api, out: &mut Vec<u8>) {
        for call in &self.calls {
            out.extend((call.operation as u16).to_le_bytes());
            out.push(call.failing.map_or(0, |nth| u8::MAX - MAX_FAILING + nth));
            encode_all(api, &api.operations[call.operation].parameters, &call.arguments, out);
        }
    }
}

fn encode_all(api: &Api, parameters: &[Parameter], values: &[Value], out: &mut Vec<u8>) {
    for at in reading_order(parameters) {
        let shared = leader(parameters, at).map(|leader| values[leader].count());
        encode(api, &parameters[at].shape, &values[at], shared, out);
    }
}

fn encode(api: &Api, shape: &Shape, value: &Value, shared_count: Option<usize>, out: &mut Vec<u8>) {
    // Gives how many elements follow.
    let head = |count: usize, given: usize, out: &mut Vec<u8>| {
        let given = given.min(shared_count.unwrap_or(count));
        out.extend((count.min(MAX_COUNT) as u16).to_le_bytes());
        out.extend((given as u16).to_le_bytes());
        given
    };
    match (shape, value) {
        (Shape::Struct(index), Value::List { items, .. }) => encode_all(api, &api.structs[*index].fields, items, out),
        (Shape::Integer(integer), Value::Integer(number)) => out.extend(&number.to_le_bytes()[..integer.bytes()]),
        (Shape::Bool | Shape::Callback { .. }, Value::Integer(number)) => out.push(*number as u8),
        (Shape::Object { .. } | Shape::Callback { .. }, Value::Null) => out.push(NULL_OBJECT),
        (_, Value::Alias) => out.extend(ALIAS_COUNT.to_le_bytes()),
        (_, Value::Item(number)) => out.extend(ITEM_COUNT.to_le_bytes().into_iter().chain([*number])),
        (_, Value::Null) => out.extend(NULL_COUNT.to_le_bytes()),
        (_, Value::Integer(number)) => out.extend((*number as u64).to_le_bytes()),
        (_, Value::Real(bits)) => out.extend(bits.to_le_bytes()),
        (_, Value::Object(back)) => out.push(*back),
        (_, Value::Bytes { count, data }) => {
            let given = head(*count, data.len(), out);
            out.extend(&data[..given]);
        }
        (_, Value::List { count, items }) => {
            let given = head(*count, items.len(), out);
            for (element, item) in shape.element().into_iter().cycle().zip(&items[..given]) {
                encode(api, &element.shape, item, None, out);
            }
        }
        (_, Value::Implied) => {}
    }
}
