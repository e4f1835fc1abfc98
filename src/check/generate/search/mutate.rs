//! Makes a new input from an old one: adds, repeats, drops or changes calls.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::input::{Call, Input, MAX_CALLS, MAX_FAILING, Value};
use super::values::{Source, settled};
use crate::check::generate::api::{Api, Shape, Stage};
use crate::check::generate::driver::trace::Trace;

/// How many makers deep the arguments of a call are made.
const MAX_MAKING_DEPTH: u32 = 4;

const LAST_COMPARED: usize = 8;

/// What was changed. The search tries less of those changes that keep ending the process.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Change {
    Called(usize),
    Failed(usize),
    /// An operation, and the place of a parameter.
    Nulled(usize, usize),
    Stretched(usize, usize),
    Other,
}

/// An input of the corpus, with what helps to change it.
#[derive(Debug, Clone, Default)]
pub(crate) struct Parent {
    pub input: Input,
    /// For each call.
    pub allocations: Vec<u64>,
    pub numbers_compared: Vec<(u64, u64)>,
    /// The last of those, among which is the one that turned the input away.
    pub last_compared: Vec<(u64, u64)>,
    pub bytes_compared: Vec<Vec<u8>>,
}

impl Parent {
    pub fn new(input: Input, trace: &Trace) -> Self {
        let mut allocations = vec![0; input.calls.len()];
        for step in trace.steps.iter().filter(|step| step.call < input.calls.len()) {
            allocations[step.call] = step.allocations;
        }
        let (mut in_order, bytes_compared) = (trace.numbers_compared.clone(), trace.bytes_compared.clone());
        // Chance soon meets those of small numbers, and most are the steps of loops.
        in_order.retain(|&(_, (left, right))| left.max(right) > 2);
        in_order.sort_unstable();
        let mut numbers_compared: Vec<_> = in_order.into_iter().map(|it| it.1).collect();
        let last_compared = numbers_compared[numbers_compared.len().saturating_sub(LAST_COMPARED)..].to_vec();
        numbers_compared.sort_unstable();
        numbers_compared.dedup();
        let some_of =
            |same: &[(u64, u64)]| [same[0], same[same.len() / 2], same[same.len() - 1]].into_iter().take(same.len());
        let numbers_compared = numbers_compared.chunk_by(|a, b| a.0 == b.0).flat_map(some_of).collect();
        Self { input, allocations, numbers_compared, last_compared, bytes_compared }
    }
}

pub(crate) struct Mutator<'m> {
    pub api: &'m Api,
    pub rng: Rng,
    /// For each class, the operations that make one.
    makers: Vec<Vec<usize>>,
    targets: Vec<usize>,
    /// The operations that may be added.
    usable: Vec<usize>,
    numbers: Vec<i128>,
    texts: Vec<Vec<u8>>,
    /// Whether the input must stay as any user could write it.
    is_tame: bool,
}

fn gather(value: &Value, numbers: &mut Vec<i128>, texts: &mut Vec<Vec<u8>>) {
    match value {
        Value::Integer(number) => numbers.push(*number),
        Value::Bytes { count, data } => {
            numbers.push(*count as i128);
            texts.extend((1..32).contains(&data.len()).then(|| data.clone()));
        }
        Value::List { items, .. } => items.iter().take(4).for_each(|item| gather(item, numbers, texts)),
        _ => {}
    }
}

/// Visits a value and its parts, each with its shape.
pub(crate) fn visit<'a>(api: &'a Api, shape: &'a Shape, value: &mut Value, act: &mut dyn FnMut(&'a Shape, &mut Value)) {
    act(shape, value);
    let Value::List { items, .. } = value else { return };
    for (at, item) in items.iter_mut().enumerate() {
        let part = match shape {
            Shape::Struct(index) => api.structs[*index].fields.get(at),
            _ => shape.element(),
        };
        part.into_iter().for_each(|part| visit(api, &part.shape, item, act));
    }
}

impl<'m> Mutator<'m> {
    pub fn new(api: &'m Api, seed: u64) -> Self {
        Self::forging(api, seed, &BTreeSet::new())
    }

    /// Objects of these classes may be made up.
    pub fn forging(api: &'m Api, seed: u64, classes: &BTreeSet<usize>) -> Self {
        let is_usable = |&at: &usize| api.operations[at].forges().is_none_or(|class| classes.contains(&class));
        let usable: Vec<_> = (0..api.operations.len()).filter(is_usable).collect();
        let makers_of = |class| {
            let makes = |&at: &usize| api.operations[at].makes().any(|it| api.converts(it, class));
            let forger = usable.iter().find(|&&at| api.operations[at].forges() == Some(class));
            forger.map_or_else(|| usable.iter().copied().filter(makes).collect(), |&at| vec![at])
        };
        let makers = (0..api.classes.len()).map(makers_of).collect();
        let mut targets = Vec::new();
        for (at, operation) in api.operations.iter().enumerate().filter(|it| it.1.is_target) {
            targets.extend(std::iter::repeat_n(at, operation.shares() as usize));
        }
        let (rng, (numbers, texts, is_tame)) = (Rng::with_seed(seed), Default::default());
        Self { api, rng, makers, targets, usable, numbers, texts, is_tame }
    }

    fn source(&mut self, operation: usize, is_wild: bool) -> Source<'_> {
        let Self { api, rng, numbers, texts, .. } = self;
        Source { api, rng, constants: &api.operations[operation].constants, numbers, texts, is_wild }
    }

    fn new_call(&mut self, operation: usize) -> Call {
        let parameters = &self.api.operations[operation].parameters;
        let (api, mut arguments) = (self.api, self.source(operation, false).all(parameters, 0));
        if self.is_tame && api.operations[operation].is_public && self.rng.u32(..4) > 0 {
            for (parameter, value) in parameters.iter().zip(&mut arguments) {
                visit(api, &parameter.shape, value, &mut |shape, value| api.tame(shape, value));
            }
        }
        for &place in &api.operations[operation].items {
            if self.rng.u32(..4) > 0 {
                arguments[place] = self.item();
            }
        }
        Call { operation, arguments, failing: None }
    }

    /// Mostly one of a few, so that calls meet.
    fn item(&mut self) -> Value {
        let count = if self.rng.u32(..4) > 0 { 4 } else { 40 };
        Value::Item(self.rng.u8(..count))
    }

    /// A tame input takes a public one if a few tries find it.
    fn choose(&mut self, among: impl Fn(&mut Self) -> Option<usize>) -> Option<usize> {
        let mut chosen = among(self)?;
        for _ in 0..6 {
            if self.is_tame && !self.api.operations[chosen].is_tame() {
                chosen = among(self)?;
            }
        }
        Some(chosen)
    }

    /// Inserts a call, after the calls that make the objects which it lacks. Gives the place after it.
    fn insert(&mut self, input: &mut Input, mut at: usize, operation: usize, depth: u32) -> usize {
        let api = self.api;
        if depth == 0 && api.operations[operation].is_call() {
            at = self.set_doubles(input, at);
        }
        if depth == 0 && input.calls.is_empty() {
            for first in (0..api.operations.len()).filter(|&it| api.operations[it].stage == Some(Stage::SetsUp)) {
                if first != operation && self.rng.u32(..3) > 0 {
                    at = self.insert(input, at, first, 1);
                }
            }
        }
        let needs = api.needs(operation);
        for (place, &class) in needs.iter().enumerate() {
            let wanted = needs[..=place].iter().filter(|&&it| it == class).count();
            let made = input.calls[..at].iter().filter(|call| self.makers[class].contains(&call.operation)).count();
            // A field can do without its object.
            let is_spared = api.operations[operation].forges().is_some() && self.rng.usize(..2 + depth as usize) > 0;
            if depth >= MAX_MAKING_DEPTH || is_spared || made >= wanted && self.rng.u32(..12) > 0 {
                continue;
            }
            // A maker that needs what it makes, as a copy does, cannot be the first.
            let pick = |it: &mut Self| {
                let tries = (0..4).filter_map(|_| it.rng.choice(&it.makers[class]).copied());
                tries.take(if made == 0 { 4 } else { 1 }).min_by_key(|&maker| api.needs(maker).len().min(2))
            };
            if let Some(maker) = self.choose(pick) {
                at = self.insert(input, at, maker, depth + 1);
            }
        }
        // Setting a window reaches no code by itself, so the search would seldom keep it until a call needs it.
        if depth == 0 && api.operations[operation].is_call() && self.rng.u32(..3) == 0 {
            for window in (0..api.operations.len()).filter(|&it| api.operations[it].is_window()) {
                if needs.contains(&api.needs(window)[0]) && self.rng.u32(..6) > 0 {
                    let call = self.new_call(window);
                    input.calls.insert(at, call);
                    at += 1;
                }
            }
        }
        let call = self.new_call(operation);
        input.calls.insert(at, call);
        at + 1
    }

    /// Gives some doubles a result, and each whose postconditions may forbid zero. Gives the place after those.
    fn set_doubles(&mut self, input: &mut Input, mut at: usize) -> usize {
        let api = self.api;
        for (operation, double) in api.operations.iter().enumerate().filter_map(|(at, it)| Some((at, it.double()?))) {
            let is_set = input.calls[..at].iter().any(|call| call.operation == operation);
            if !is_set && !api.doubles[double].clauses.is_empty() || self.rng.usize(..api.doubles.len().max(4)) < 2 {
                input.calls.insert(at, self.new_call(operation));
                at += 1;
            }
        }
        at
    }

    /// One call of the operation, with what it needs.
    pub fn start(&mut self, operation: usize) -> Input {
        let mut input = Input::default();
        self.is_tame = self.api.operations[operation].is_public;
        self.insert(&mut input, 0, operation, 0);
        input
    }

    /// The last calls are the likeliest, since the others have had their turn in the input's parents.
    pub(super) fn place(&mut self, input: &Input) -> usize {
        let count = input.calls.len();
        if self.rng.bool() { count - 1 - self.rng.usize(..count.min(2)) } else { self.rng.usize(..count) }
    }

    pub fn mutate(&mut self, parent: &Parent, other: &Input) -> (Input, Change) {
        let mut input = parent.input.clone();
        self.is_tame = input.is_tame(self.api) && self.rng.u32(..3) > 0;
        self.numbers.clear();
        self.texts.clear();
        for value in input.calls.iter().rev().take(24).flat_map(|call| &call.arguments) {
            gather(value, &mut self.numbers, &mut self.texts);
        }
        // A new call may be the one that must meet a constant.
        let compared = (0..4).filter_map(|_| self.rng.choice(&parent.numbers_compared));
        self.numbers.extend(compared.map(|pair| i128::from(pair.0 as i64)));
        let mut change = self.change(&mut input, parent, other);
        // What the search learns of a risky change must be due to it alone.
        while matches!(change, Change::Other | Change::Called(_)) && self.rng.u32(..5) < 2 {
            change = Some(self.change(&mut input, parent, other)).filter(|it| *it != Change::Other).unwrap_or(change);
        }
        input.calls.truncate(MAX_CALLS);
        (input, change)
    }

    /// Whether to give it an input of its own. Now and then it gets none, since it may keep state in another file.
    fn is_alone(&mut self, operation: usize) -> bool {
        self.api.doubles.is_empty() && self.api.operations[operation].stands_alone() && self.rng.u32(..12) > 0
    }

    fn change(&mut self, input: &mut Input, parent: &Parent, other: &Input) -> Change {
        if input.calls.is_empty() {
            return self.add(input);
        }
        let at = self.place(input);
        let is_alone = self.is_alone(input.calls[at].operation);
        match self.rng.u32(if is_alone { 36 } else { 0 }..100) {
            0..22 => self.add(input),
            22..27 => self.repeat(input, at),
            27..31 if input.calls.len() > 1 => {
                input.calls.remove(at);
                Change::Other
            }
            31..36 if !other.calls.is_empty() && (!self.is_tame || other.is_tame(self.api)) => {
                let from = self.rng.usize(..other.calls.len());
                let to = if self.rng.bool() { input.calls.len() } else { at + 1 };
                input.calls.splice(to..to, other.calls[from..].iter().take(40).cloned());
                Change::Other
            }
            36..40 => {
                let allocating: Vec<_> =
                    (0..input.calls.len()).filter(|&at| parent.allocations.get(at) > Some(&0)).collect();
                let Some(&at) = self.rng.choice(&allocating) else { return self.change_argument(input, at) };
                input.calls[at].failing = Some(self.rng.u8(1..=parent.allocations[at].min(MAX_FAILING.into()) as u8));
                Change::Failed(input.calls[at].operation)
            }
            40..58 if self.meet_comparison(input, parent, None) => {
                Change::Called(input.calls[input.calls.len() - 1].operation)
            }
            _ => self.change_argument(input, at),
        }
    }

    fn add(&mut self, input: &mut Input) -> Change {
        let any = |it: &mut Self| match it.rng.u32(..5) {
            0..2 => it.rng.choice(&it.targets).copied(),
            _ => it.rng.choice(&it.usable).copied(),
        };
        let Some(operation) = self.choose(any) else { return Change::Other };
        if self.is_alone(operation) {
            input.calls.clear();
        }
        let count = input.calls.len();
        // A call that was not chosen matters by what it leaves for the next.
        let at = match self.rng.u32(..4) {
            _ if self.api.operations[operation].double().is_some() => self.rng.usize(..count.max(1)),
            0 => self.rng.usize(count.min(1)..=count),
            1 if count > 1 => count - 1,
            2 if count > 1 && !self.api.operations[operation].is_target => count - 1,
            _ => count,
        };
        self.insert(input, at, operation, 0);
        Change::Called(operation)
    }

    /// Growth and overflow need many entries, so the copies get fresh values, or numbers that rise in step.
    fn repeat(&mut self, input: &mut Input, at: usize) -> Change {
        let model = input.calls[at].clone();
        let called = &self.api.operations[model.operation];
        let only_makes =
            called.makes().next().is_some() && !called.uses_globals && self.api.needs(model.operation).is_empty();
        let times = match self.rng.u32(..16) {
            _ if only_makes && self.rng.u32(..16) > 0 => 0,
            0 => self.rng.usize(..MAX_CALLS),
            1..4 => self.rng.usize(..70),
            4..9 => self.rng.usize(..20),
            _ => self.rng.usize(..4),
        };
        let parameters = &self.api.operations[model.operation].parameters;
        let (way, stride) = (self.rng.u32(..4), [1, 1, 2, 3, 10, -1][self.rng.usize(..6)]);
        let is_varied =
            |at: &usize| matches!(model.arguments[*at], Value::Integer(_) | Value::Bytes { .. } | Value::Item(_));
        let varied: Vec<_> = (0..parameters.len()).filter(is_varied).collect();
        let varied = if self.rng.bool() { varied.first() } else { self.rng.choice(&varied) }.copied();
        let copy = |nth: i128| {
            let mut call = Call { failing: None, ..model.clone() };
            match (way, varied.map(|at| (&parameters[at].shape, &mut call.arguments[at]))) {
                (0, _) => call = self.new_call(model.operation),
                (1, _) | (_, None) => {}
                (_, Some((Shape::Integer(integer), Value::Integer(number)))) => {
                    *number = integer.wrap(*number + nth * stride)
                }
                (_, Some((_, value @ &mut Value::Item(number)))) => {
                    *value = Value::item(i128::from(number) + nth * stride)
                }
                (_, Some((shape, value))) => {
                    if let Value::Bytes { count, data } = value {
                        *value = settled(shape, *count, [data.as_slice(), nth.to_string().as_bytes()].concat());
                    }
                }
            }
            call
        };
        let copies: Vec<_> =
            (1..=times as i128 + 1).take(MAX_CALLS.saturating_sub(input.calls.len())).map(copy).collect();
        input.calls.splice(at + 1..at + 1, copies);
        Change::Called(model.operation)
    }

    fn change_argument(&mut self, input: &mut Input, at: usize) -> Change {
        let Call { operation, arguments, .. } = &mut input.calls[at];
        let free: Vec<_> = (0..arguments.len()).filter(|&at| arguments[at] != Value::Implied).collect();
        // Another object is seldom worth as much as another value.
        let tries = [self.rng.choice(&free), self.rng.choice(&free)].into_iter().flatten();
        let Some(&place) = tries.min_by_key(|&&at| matches!(arguments[at], Value::Object(_))) else {
            return self.add(input);
        };
        let (called, value) = (&self.api.operations[*operation], &mut arguments[place]);
        let shape = &called.parameters[place].shape;
        if !self.is_tame && called.may_be_null(place) && self.rng.u32(..8) == 0 {
            *value = Value::Null;
            return Change::Nulled(*operation, place);
        }
        if called.alias_of(place).is_some() && self.rng.u32(..3) == 0 {
            *value = Value::Alias;
            return Change::Called(*operation);
        }
        if called.items.contains(&place) && self.rng.u32(..4) > 0 {
            *value = self.item();
            return Change::Called(*operation);
        }
        let is_wild = self.rng.u32(..if called.is_target || called.double().is_some() { 4 } else { 12 }) == 0;
        self.source(*operation, is_wild).change(shape, value, 0);
        if is_wild { Change::Stretched(*operation, place) } else { Change::Called(*operation) }
    }
}
