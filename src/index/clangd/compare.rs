//! Works out where one function's inferred calls differ from the compiler's references.
//!
//! clangd lists what is written, so it says nothing of pointers' targets, of calls that the language implies,
//! or of those that depend on a template's arguments. Those stay as they were inferred.

use ustr::Ustr;

use super::dump::plain_name;
use super::locate::{Callee, Located, Text, Use};
use crate::base::model::ConnectionType::{Direct, Inactive, Override, Reference, Virtual};
use crate::lang::corrections::{AddedCall, Correction, digest};
use crate::store::corrections::{InferredCall, Span};

fn has_same_name(call: &InferredCall, found: &Use) -> bool {
    plain_name(&call.name) == found.name
}

fn has_same_callee(call: &InferredCall, found: &Use) -> bool {
    match found.callee {
        Callee::Function((id, _)) => call.callee == Some(id),
        Callee::Outside => call.callee.is_none() && !call.is_unresolved && has_same_name(call, found),
        Callee::Unknown => false,
    }
}

/// For each call, the use that it is. A call over several lines, or in a macro, may be put on another line by each.
fn pair(calls: &[&InferredCall], uses: &[Use]) -> Vec<Option<usize>> {
    type Fits = fn(&InferredCall, &Use, bool) -> bool;
    let rounds: [Fits; 4] = [
        |call, found, _| call.line == found.line && has_same_callee(call, found),
        |call, found, is_free| is_free && call.line == found.line && has_same_name(call, found),
        |call, found, is_free| is_free && has_same_callee(call, found),
        |call, found, is_free| is_free && has_same_name(call, found),
    ];
    let (mut pairs, mut is_free) = (vec![None; calls.len()], vec![true; uses.len()]);
    for fits in rounds {
        for (call, pair) in calls.iter().zip(&mut pairs).filter(|(_, pair)| pair.is_none()) {
            let fitting = (0..uses.len()).filter(|&at| fits(call, &uses[at], is_free[at]));
            *pair = fitting.min_by_key(|&at| uses[at].line.abs_diff(call.line));
            pair.iter().for_each(|&at| is_free[at] = false);
        }
    }
    // Those that a macro repeats are one use.
    let of_twin = |call: &InferredCall| {
        let is_twin =
            |other: &InferredCall| (other.line, other.name, other.callee) == (call.line, call.name, call.callee);
        calls.iter().zip(&pairs).find_map(|(other, pair)| pair.filter(|_| is_twin(other)))
    };
    calls.iter().zip(&pairs).map(|(call, pair)| pair.or_else(|| of_twin(call))).collect()
}

pub(super) fn compare(
    caller: &Span,
    inferred: &[InferredCall],
    uses: &[Use],
    located: &Located,
    text: &Text,
) -> Correction {
    let inferred_digest = digest(inferred.iter().map(|it| (it.site, it.line, it.connection_type, it.name, it.callee)));
    let mut correction = Correction { inferred: inferred_digest, ..Correction::default() };
    let named: Vec<_> =
        inferred.iter().filter(|it| matches!(it.connection_type, Direct | Virtual | Reference)).collect();
    let pairs = pair(&named, uses);
    let is_certain = |found: &Use| found.callee != Callee::Unknown && !found.is_shared;
    // Code that did not compile has no references either, so one that is missing counts only where flags can explain it.
    let may_be_otherwise = |call: &InferredCall| {
        let is_in_its_place = |(at, found): (usize, &Use)| found.line == call.line && !pairs.contains(&Some(at));
        call.via_macro.is_some()
            || text.is_conditional(caller, call.line)
            || uses.iter().enumerate().any(is_in_its_place)
    };
    for (call, found) in named.iter().zip(&pairs) {
        match found.map(|at| &uses[at]) {
            Some(found) if has_same_callee(call, found) => correction.confirmed.push(call.site),
            Some(found) if is_certain(found) => {
                let found = Use { is_value: call.connection_type == Reference, ..*found };
                correction.refuted.push(call.site);
                correction.added.push(targets(&found, call.via_macro, located));
            }
            // What the compiler has in its place cannot be added, so it stays.
            None if uses.iter().any(|found| found.is_shared && found.line == call.line) => {}
            None if !caller.is_generic && would_be_listed(call, located, text) && may_be_otherwise(call) => {
                correction.refuted.push(call.site);
            }
            _ => {}
        }
    }
    if caller.is_generic {
        // There clangd lists every candidate of a name that it cannot settle.
        return correction;
    }
    for (_, found) in uses.iter().enumerate().filter(|(at, found)| is_certain(found) && !pairs.contains(&Some(*at))) {
        let is_compiled_after_all =
            |it: &&InferredCall| it.connection_type == Inactive && it.line == found.line && has_same_name(it, found);
        correction.refuted.extend(inferred.iter().filter(is_compiled_after_all).map(|call| call.site));
        correction.added.push(targets(found, None, located));
    }
    correction
}

/// Whether clangd would have the call if it were made: it is of a function of the project, and is written out.
fn would_be_listed(call: &InferredCall, located: &Located, text: &Text) -> bool {
    let name = plain_name(&call.name);
    let is_implied = name.starts_with('~') || name.starts_with("operator");
    let is_written = call.via_macro.is_some() || text.after(call.line, &name).any(|rest| rest.starts_with('('));
    call.callee.is_some_and(|callee| located.listed.contains(&callee)) && is_written && !is_implied
}

/// The callee, and if it is called all that override it.
fn targets(found: &Use, via_macro: Option<Ustr>, located: &Located) -> Vec<AddedCall> {
    let call = |connection_type, name, callee| AddedCall { line: found.line, connection_type, name, callee, via_macro };
    let callee = if let Callee::Function(function) = found.callee { Some(function) } else { None };
    let mut all = vec![call(if found.is_value { Reference } else { Direct }, found.name, callee)];
    let mut next = 0;
    while let Some((id, _)) = all.get(next).and_then(|it| it.callee).filter(|_| !found.is_value) {
        for &(overrider, name) in located.overriders.get(&id).into_iter().flatten() {
            if all.iter().all(|it| it.callee != Some(overrider)) {
                all.push(call(Override, name, Some(overrider)));
                all[0].connection_type = Virtual;
            }
        }
        next += 1;
    }
    all
}
