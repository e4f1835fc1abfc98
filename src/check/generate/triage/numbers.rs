//! Tries other values of an input's numbers, to tell a range that is the caller's business from a check that is wrong.

use std::collections::BTreeSet;

use super::{Case, Doubt, Triage};
use crate::base::error::Result;
use crate::base::words::identifiers;
use crate::check::generate::api::{Integer, Shape, is_length_name};
use crate::check::generate::driver::executor::Executor;
use crate::check::generate::driver::trace::{Fault, FaultKind};
use crate::check::generate::search::input::Value;
use crate::check::generate::search::mutate::visit;

const MAX_PROBED_NUMBERS: usize = 10;

impl Triage<'_> {
    /// An assert that one call fails with all zeros, and with any number at its limit, is of a range that lies between.
    pub(super) fn asserted_range(&self, executor: &mut Executor, case: &Case, fault: &Fault) -> Result<Option<Doubt>> {
        let ([call], FaultKind::Assert) = (&case.input.calls[..], fault.kind) else { return Ok(None) };
        if call.arguments.iter().any(|it| matches!(it, Value::Integer(number) if *number != 0)) {
            return Ok(None);
        }
        let mut doubt = None;
        for (place, parameter) in self.api.operations[call.operation].parameters.iter().enumerate() {
            let Shape::Integer(kind) = parameter.shape else { continue };
            let mut input = case.input.clone();
            input.calls[0].arguments[place] = Value::Integer(kind.max());
            if executor.run_alone(&input, 0)?.is_clean() {
                return Ok(None);
            }
            if identifiers(&fault.message).any(|word| word == parameter.name) {
                doubt.get_or_insert(Doubt::Unchecked(call.operation, place));
            }
        }
        Ok(doubt)
    }

    /// Whether a call tells an object how large it is, and makes no room to match.
    fn sets_size(&self, case: &Case, call: usize, place: usize) -> bool {
        let operation = &self.api.operations[case.input.calls[call].operation];
        let name = operation.place.name.to_lowercase();
        let is_named = ["set", "inc"].iter().any(|verb| name.contains(verb))
            && (is_length_name(&name) || is_length_name(&operation.parameters[place].name));
        is_named && case.trace.steps.iter().any(|it| it.call == call && it.allocations == 0 && it.made.is_empty())
    }

    /// The first of the input's numbers, from its end, whose range the code leaves to its caller.
    pub(super) fn unchecked_number(
        &self,
        executor: &mut Executor,
        case: &Case,
        fault: &Fault,
    ) -> Result<Option<Doubt>> {
        let mut probed = BTreeSet::new();
        for (at, call) in case.input.calls.iter().enumerate().rev() {
            let is_result = self.api.operations[call.operation].double().is_some();
            for (place, parameter) in self.api.operations[call.operation].parameters.iter().enumerate() {
                let mut numbers = Vec::new();
                visit(self.api, &parameter.shape, &mut call.arguments[place].clone(), &mut |shape, value| {
                    if let (Shape::Integer(kind), Value::Integer(number)) = (shape, value) {
                        numbers.push((*kind, *number));
                    }
                });
                for (nth, (kind, number)) in numbers.into_iter().enumerate() {
                    let mut faults_with = |number: i128| {
                        let (mut input, mut count) = (case.input.clone(), 0);
                        visit(
                            self.api,
                            &parameter.shape,
                            &mut input.calls[at].arguments[place],
                            &mut |shape, value| {
                                if let (Shape::Integer(_), Value::Integer(old)) = (shape, value) {
                                    *old = if count == nth { number } else { *old };
                                    count += 1;
                                }
                            },
                        );
                        let mut faults = executor.run_alone(&input, 0)?.faults;
                        faults.retain(|it| it.kind != FaultKind::Leak);
                        Ok(faults)
                    };
                    if probed.len() == MAX_PROBED_NUMBERS || !probed.insert((call.operation, place, nth)) {
                        continue;
                    }
                    let is_trusted = at != fault.call
                        && self.sets_size(case, at, place)
                        && !faults_with(kind.max() / 2)?.is_empty()
                        && faults_with(0)?.is_empty();
                    if is_trusted || is_unchecked(kind, number, fault, at == fault.call || is_result, &mut faults_with)?
                    {
                        return Ok(Some(Doubt::Unchecked(call.operation, place)));
                    }
                }
            }
        }
        Ok(None)
    }
}

/// Whether the fault follows the number, which the code does not refuse even at its type's limit.
/// A check that is off by one does refuse that, and is a bug.
fn is_unchecked(
    kind: Integer,
    number: i128,
    fault: &Fault,
    is_of_last_call: bool,
    faults_with: &mut dyn FnMut(i128) -> Result<Vec<Fault>>,
) -> Result<bool> {
    let is_index = fault.message.contains("out of bounds");
    let is_same = |faults: &[Fault]| {
        let has_same_index = |it: &Fault| !is_index || it.message == fault.message;
        faults
            .iter()
            .any(|it| (it.kind, it.access, it.call) == (fault.kind, fault.access, fault.call) && has_same_index(it))
    };
    let (limit, step) = if number < 0 { (kind.min(), -1) } else { (kind.max(), 1) };
    let near = faults_with((number + step).clamp(kind.min(), kind.max()))?;
    if fault.message.to_lowercase().contains("division by zero") {
        return Ok(number == 0 && near.is_empty() && is_of_last_call);
    }
    let far = faults_with(limit)?;
    if far.is_empty() {
        // The largest index wraps around to just before its array, which may be in use.
        return Ok(fault.kind == FaultKind::Memory
            && !near.is_empty()
            && !is_same(&near)
            && !faults_with(limit / 2 / 7)?.is_empty());
    }
    if is_index || matches!(fault.kind, FaultKind::Memory | FaultKind::Signal) {
        let moves = [&near, &far].map(|faults| !faults.is_empty() && !is_same(faults));
        return Ok(if is_of_last_call { moves.contains(&true) } else { moves == [true; 2] });
    }
    Ok(is_of_last_call && !near.is_empty() && !is_same(&faults_with(i128::from(number == 0))?))
}
