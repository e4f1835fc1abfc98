//! Shrinks the input of each symptom, and judges whether it shows a bug or only a precondition that nobody has stated.
//!
//! Most crashes on made-up arguments are the arguments' fault. So a crash is a bug only if no `Doubt` applies to its
//! shrunk input. Crashes that share a cause are then told once.

mod doubts;
pub(crate) mod findings;
mod numbers;
pub(crate) mod shrink;
pub(crate) mod symptom;

use std::collections::{BTreeMap, BTreeSet};

use crate::base::error::Result;
use crate::base::words::words;
use crate::check::generate::api::Api;
use crate::check::generate::driver::executor::{Executor, Isolation, in_parallel, mode};
use crate::check::generate::driver::symbols::{Frame, Symbols};
use crate::check::generate::driver::trace::{Ending, Fault, FaultKind, Trace};
use crate::check::generate::search::input::Input;
pub(crate) use doubts::Doubt;
use shrink::shrink;
use symptom::{Oddness, Sign, Symptom};

/// For shrinking an input that may show a bug, and one that cannot. A short run in the same process costs 1.
const PATIENT_BUDGET: u64 = 4000;
const HASTY_BUDGET: u64 = 300;
/// Of the signs that cannot show a bug, no more are looked into.
const MAX_WILD_SIGNS: usize = 40;

/// The words in the name of a function that only reports a failed assert.
const HANDLER_WORDS: &[&str] =
    &["assert", "assertion", "bugcheck", "panic", "abort", "fatal", "die", "fail", "failed", "failure"];

/// A shrunk input and what it does.
#[derive(Debug, Clone)]
pub(crate) struct Case {
    pub sign: Sign,
    pub input: Input,
    pub trace: Trace,
    pub fault: Option<Fault>,
    /// Where it happened, innermost first. For a leak, where the block was allocated.
    pub frames: Vec<Frame>,
    /// Where its block was freed, or else allocated.
    pub origin: Vec<Frame>,
    pub doubt: Option<Doubt>,
    /// The name of the parameter that must have a huge number, if one must.
    huge: Option<String>,
}

pub(crate) struct Triage<'t> {
    pub api: &'t Api,
    pub symbols: &'t Symbols,
    /// The operations that have ever returned.
    pub returned: &'t BTreeSet<usize>,
    pub isolation: Isolation,
}

impl Triage<'_> {
    /// Gives one case for each violated postcondition and each cause of a crash, the likeliest bugs first.
    pub fn judge_all(&self, executors: &mut [Executor], suspects: &BTreeMap<Symptom, Input>) -> Result<Vec<Case>> {
        let all: Vec<_> = suspects.iter().collect();
        let mut signs: Vec<_> = all.chunk_by(|a, b| a.0.sign == b.0.sign).collect();
        let is_wild = |variants: &[(&Symptom, &Input)]| {
            variants[0].0.oddness.is_wild && matches!(variants[0].0.sign, Sign::Fault { .. })
        };
        signs.sort_by_key(|variants| (is_wild(variants), variants[0].1.weight()));
        signs.truncate(signs.iter().filter(|it| !is_wild(it)).count() + MAX_WILD_SIGNS);
        let judged = in_parallel(executors, &signs, |executor, variants| {
            // The least odd come first. Another is tried only while it might yet show a bug.
            let mut best: Option<Case> = None;
            for (symptom, input) in *variants {
                if best.as_ref().is_some_and(|best| {
                    matches!(best.doubt, None | Some(Doubt::Unchecked(..))) || symptom.oddness.is_wild
                }) {
                    break;
                }
                best = match (best, self.judge(executor, symptom, input)?) {
                    (Some(best), Some(case)) if case.doubt.is_some() => Some(best),
                    (best, case) => case.or(best),
                };
            }
            Ok(best)
        })?;
        let mut cases: Vec<_> = judged.into_iter().flatten().collect();
        share_doubts_of_asserts(&mut cases);
        cases.sort_by_key(|case| (case.doubt.is_some(), case.input.weight()));
        let mut distinct: Vec<Case> = Vec::new();
        for case in cases {
            if !distinct.iter().any(|known| known.shares_cause_with(&case)) {
                distinct.push(case);
            }
        }
        Ok(distinct)
    }

    fn judge(&self, executor: &mut Executor, symptom: &Symptom, input: &Input) -> Result<Option<Case>> {
        let Symptom { sign, oddness } = symptom;
        let mode = if sign.is_leak() { mode::SCAN_GLOBALS } else { 0 };
        let is_hopeless = oddness.is_wild && matches!(sign, Sign::Fault { .. });
        // Undefined behaviour is reported once in a process.
        let is_undefined = matches!(sign, Sign::Fault { kind: FaultKind::Undefined, .. });
        let mut shrunk = None;
        for isolation in [self.isolation, Isolation::Always].into_iter().skip(is_undefined.into()) {
            let mut budget = if is_hopeless { HASTY_BUDGET } else { PATIENT_BUDGET };
            executor.refresh();
            let input = shrink(self.api, input.clone(), &mut |input| {
                if budget == 0 {
                    return Ok(false);
                }
                let trace = executor.run_apart(input, mode, isolation)?;
                let is_dear = isolation == Isolation::Always || !trace.keeps_process;
                budget = budget.saturating_sub(1 + trace.cost / 20_000 + if is_dear { 15 } else { 0 });
                budget = if trace.ending == Ending::Hung { budget / 4 } else { budget };
                Ok(sign.shows_in(self.symbols, &trace) && Oddness::of(self.api, input, &trace).is_within(*oddness))
            })?;
            let trace = executor.run_alone(&input, mode | mode::OBSERVE)?;
            if sign.shows_in(self.symbols, &trace) {
                shrunk = Some((input, trace));
                break;
            }
        }
        let Some((input, trace)) = shrunk else { return Ok(None) };
        let fault = sign.fault_in(self.symbols, &trace).cloned();
        let origin = fault.as_ref().map(|fault| self.symbols.frames(&fault.origin)).unwrap_or_default();
        let mut frames = match &fault {
            Some(fault) if fault.kind != FaultKind::Leak => self.symbols.frames(&fault.stack),
            _ => origin.clone(),
        };
        let is_handler =
            |frame: &Frame| words(&frame.function).iter().any(|word| HANDLER_WORDS.contains(&word.as_str()));
        while fault.as_ref().is_some_and(|it| it.kind == FaultKind::Assert && it.message.is_empty())
            && frames.len() > 1
            && is_handler(&frames[0])
        {
            frames.remove(0);
        }
        let mut case = Case { sign: sign.clone(), input, trace, fault, frames, origin, doubt: None, huge: None };
        case.huge = self.huge_parameter(&case);
        let doubt = self.doubt(executor, &case)?;
        case.doubt = self.doubt_of_double(&case, doubt).or(doubt);
        Ok(Some(case))
    }
}

/// A function that asserts against a new object does so against a half-filled one for the same reason.
fn share_doubts_of_asserts(cases: &mut [Case]) {
    let asserting = |case: &Case| {
        let frame = case.frames.first().filter(|_| case.fault.as_ref().is_some_and(|it| it.kind == FaultKind::Assert));
        frame.map(|it| it.function.clone())
    };
    let on_first_use = cases.iter().filter(|it| matches!(it.doubt, Some(Doubt::FirstUse(_))));
    let doubted: BTreeMap<_, _> = on_first_use.filter_map(|case| Some((asserting(case)?, case.doubt?))).collect();
    for case in cases.iter_mut().filter(|it| it.doubt.is_none()) {
        let doubt = asserting(case).and_then(|function| doubted.get(&function).copied());
        case.doubt = doubt.filter(|it| case.trace.steps.last().is_some_and(|last| last.operation == it.operation()));
    }
}

impl Case {
    /// This one is the lighter.
    fn shares_cause_with(&self, other: &Self) -> bool {
        let (Some(own), Some(others)) = (&self.fault, &other.fault) else { return false };
        if self.doubt.is_some() && self.doubt == other.doubt {
            return true;
        }
        let is_leak = |fault: &Fault| fault.kind == FaultKind::Leak;
        if is_leak(own) || is_leak(others) {
            // The blocks that one mistake loses are allocated in many places, but by the same calls.
            let calls = |case: &Self| {
                case.input.calls.iter().map(|it| (it.operation, it.failing.is_some())).collect::<BTreeSet<_>>()
            };
            let own_site = self.frames.iter().find(|it| !it.function.to_lowercase().contains("alloc"));
            let other_site = other.frames.iter().find(|it| !it.function.to_lowercase().contains("alloc"));
            let is_alike = own_site == other_site && self.input.calls.len() == other.input.calls.len();
            return is_leak(own)
                && is_leak(others)
                && (is_alike || self.frames == other.frames || calls(self).is_subset(&calls(other)));
        }
        let is_freed = |fault: &Fault| fault.message.contains("free");
        if is_freed(own) && is_freed(others) && !self.origin.is_empty() {
            return self.origin.iter().take(2).eq(other.origin.iter().take(2));
        }
        if self.huge.is_some() && self.huge == other.huge && self.doubt.is_none() {
            return true;
        }
        // One habit, such as shifting a signed byte, is on many lines of a function.
        let habit = |case: &Self, fault: &Fault| {
            let function = case.frames.first().map(|it| it.function.clone());
            (fault.kind, function, fault.message.replace(|it: char| it.is_ascii_digit() || it == '-', ""))
        };
        if own.kind == FaultKind::Undefined
            && !own.message.contains("bounds")
            && habit(self, own) == habit(other, others)
        {
            return self.doubt.is_none();
        }
        // A question about the place of a known bug adds nothing.
        self.doubt.is_none() && self.frames.first() == other.frames.first()
    }
}
