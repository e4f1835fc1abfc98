//! Tells apart what goes wrong in runs, so that one input of each sort is kept and shrunk.

use std::collections::BTreeSet;

use crate::check::generate::api::Api;
use crate::check::generate::driver::symbols::Symbols;
use crate::check::generate::driver::trace::{Ending, Fault, FaultKind, Trace};
use crate::check::generate::search::input::{Input, Value};

/// From here on a number is one that no ordinary caller passes.
const HUGE: u128 = 1 << 24;

/// What went wrong, and where.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sign {
    /// The innermost lines of the project: of the fault, or of a leaked block's allocation.
    Fault { kind: FaultKind, lines: Vec<(String, u32)> },
    /// The slot of a postcondition.
    Violation(u32),
}

/// A sign, and what is odd about the input. An input with less that is odd is more likely to show a bug.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Symptom {
    pub sign: Sign,
    pub oddness: Oddness,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Oddness {
    pub is_forged: bool,
    pub is_wild: bool,
    pub has_extreme: bool,
    pub fails_allocation: bool,
}

pub(crate) fn is_extreme(value: &Value) -> bool {
    match value {
        Value::Integer(number) => *number < 0 || number.unsigned_abs() >= HUGE,
        Value::Real(bits) => f64::from_bits(*bits).is_nan() || f64::from_bits(*bits).abs() >= HUGE as f64,
        _ => false,
    }
}

impl Oddness {
    pub fn of(api: &Api, input: &Input, trace: &Trace) -> Self {
        let made = || trace.steps.iter().filter_map(|step| Some((step, input.calls.get(step.call)?)));
        let is_wild = made().any(|(step, call)| {
            step.is_doubtful || !api.operations[call.operation].is_public || !call.has_tame_arguments(api)
        });
        Self {
            is_forged: input.is_forged(api),
            is_wild,
            has_extreme: made().any(|(_, call)| call.arguments.iter().any(|it| it.any(&is_extreme))),
            fails_allocation: made().any(|(_, call)| call.failing.is_some()),
        }
    }

    pub fn is_within(self, other: Self) -> bool {
        self.is_forged <= other.is_forged
            && self.is_wild <= other.is_wild
            && self.has_extreme <= other.has_extreme
            && self.fails_allocation <= other.fails_allocation
    }
}

impl Sign {
    fn of(symbols: &Symbols, fault: &Fault) -> Self {
        // A project's own allocator, or its handler of asserts, is the innermost frame of many faults.
        let (stack, depth) = match fault.kind {
            FaultKind::Leak => (&fault.origin, 3),
            FaultKind::Undefined => (&fault.stack, 1),
            _ => (&fault.stack, 2),
        };
        let lines = stack.iter().filter_map(|address| symbols.line(address.saturating_sub(1))).take(depth);
        Self::Fault { kind: fault.kind, lines: lines.map(|(file, line)| (file.into(), line)).collect() }
    }

    pub fn may_be_in(&self, files: &BTreeSet<String>) -> bool {
        match self {
            Self::Fault { lines, .. } => lines.iter().any(|(file, _)| files.contains(file)),
            Self::Violation(_) => true,
        }
    }

    pub fn is_leak(&self) -> bool {
        matches!(self, Self::Fault { kind: FaultKind::Leak, .. })
    }

    pub fn fault_in<'t>(&self, symbols: &Symbols, trace: &'t Trace) -> Option<&'t Fault> {
        faults(trace).find(|fault| Self::of(symbols, fault) == *self)
    }

    pub fn shows_in(&self, symbols: &Symbols, trace: &Trace) -> bool {
        match self {
            Self::Fault { .. } => self.fault_in(symbols, trace).is_some(),
            Self::Violation(slot) => trace.violated().any(|it| it == *slot),
        }
    }
}

/// A crash inside a check is the condition's fault. What follows an index out of bounds is only its effect.
fn faults(trace: &Trace) -> impl Iterator<Item = &Fault> {
    let first = trace.faults.iter().position(|fault| fault.message.contains("out of bounds"));
    let faults = trace.faults[..first.map_or(trace.faults.len(), |at| at + 1)].iter();
    faults.filter(|fault| trace.ending != Ending::CrashedInCheck || fault.kind == FaultKind::Undefined)
}

impl Symptom {
    pub fn all_of(
        api: &Api,
        symbols: &Symbols,
        postconditions: &BTreeSet<u32>,
        input: &Input,
        trace: &Trace,
    ) -> Vec<Self> {
        let violations = trace.violated().filter(|slot| postconditions.contains(slot)).map(Sign::Violation);
        let signs: BTreeSet<_> = faults(trace).map(|fault| Sign::of(symbols, fault)).chain(violations).collect();
        signs.into_iter().map(|sign| Self { sign, oddness: Oddness::of(api, input, trace) }).collect()
    }
}
