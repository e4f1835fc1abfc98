//! Shrinks the input of each symptom, and judges whether it shows a bug or only a precondition that nobody has stated.
//!
//! Most crashes on made-up arguments are the arguments' fault. So a crash is a bug only if no `Doubt` applies to its
//! shrunk input. Crashes that share a cause are then told once.

pub(crate) mod findings;
pub(crate) mod shrink;
pub(crate) mod symptom;

use std::collections::{BTreeMap, BTreeSet};

use crate::base::error::Result;
use crate::base::words::words;
use crate::check::generate::api::{Api, Integer, Parameter, Shape};
use crate::check::generate::driver::executor::{Executor, Isolation, in_parallel, mode};
use crate::check::generate::driver::symbols::{Frame, Symbols};
use crate::check::generate::driver::trace::{Ending, Fault, FaultKind, Trace};
use crate::check::generate::search::input::{Call, Input, Value};
use crate::check::generate::search::mutate::visit;
use shrink::shrink;
use symptom::{Oddness, Sign, Symptom, is_extreme};

/// For shrinking an input that may show a bug, and one that cannot. A short run in the same process costs 1.
const PATIENT_BUDGET: u64 = 4000;
const HASTY_BUDGET: u64 = 300;
/// Of the signs that cannot show a bug, no more are looked into.
const MAX_WILD_SIGNS: usize = 40;
const MAX_PROBED_NUMBERS: usize = 10;

/// The words in the name of a function that only reports a failed assert.
const HANDLER_WORDS: &[&str] =
    &["assert", "assertion", "bugcheck", "panic", "abort", "fatal", "die", "fail", "failed", "failure"];

const ASSERTING_WORDS: &[&str] = &["assert", "check", "verify", "require", "expect", "ensure", "unreachable"];

/// Why a crash may be no bug. Each has an operation, and some the place of a parameter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Doubt {
    Null(usize, usize),
    /// No value of the number is refused, so its range is the caller's business.
    Unchecked(usize, usize),
    Extreme(usize, usize),
    MadeUpStruct(usize, usize),
    GuessedSize(usize),
    OwnAssert(usize),
    /// A callee ends the program on purpose, and not by an assert.
    Abort(usize),
    Borrowed(usize),
    NotPublic(usize),
    /// It fails on an object that is new, or on every call, which its authors would have seen.
    FirstUse(usize),
    /// The project asserts that memory does not run out.
    AssertedAllocation(usize),
    /// A precondition has no expression, and may have been broken.
    Prose(usize),
    /// It may be the fault of the double at that place.
    Doubled(usize, usize),
}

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
}

impl Doubt {
    pub fn operation(self) -> usize {
        use Doubt::*;
        match self {
            Null(it, _) | Unchecked(it, _) | Extreme(it, _) | MadeUpStruct(it, _) | Doubled(it, _) => it,
            GuessedSize(it)
            | OwnAssert(it)
            | Abort(it)
            | Borrowed(it)
            | NotPublic(it)
            | FirstUse(it)
            | AssertedAllocation(it)
            | Prose(it) => it,
        }
    }

    pub fn describe(self, api: &Api) -> String {
        let operation = &api.operations[self.operation()];
        let function = &operation.place.qualified_name;
        let name = |place: usize| match &operation.parameters[place] {
            Parameter { name, .. } if name.is_empty() => format!("argument {}", place + 1),
            Parameter { name, .. } => format!("`{name}`"),
        };
        match self {
            Self::Null(_, at) => format!("{} of {function} is null", name(at)),
            Self::Unchecked(_, at) => format!("{function} does not check the range of {}", name(at)),
            Self::Extreme(_, at) => format!("{} of {function} is out of the usual range", name(at)),
            Self::MadeUpStruct(_, at) => format!("the fields of {} of {function} are made up", name(at)),
            Self::GuessedSize(_) => format!("nothing says how large a buffer {function} needs"),
            Self::OwnAssert(_) => format!("{function} asserts something of its own call"),
            Self::Abort(_) => format!("{function} may be meant to end the program on such a call"),
            Self::Borrowed(_) => format!("{function} is given an object that another owns"),
            Self::NotPublic(_) if !operation.is_call() => "an object's fields are set directly".into(),
            Self::NotPublic(_) => format!("{function} is called directly, and is not public"),
            Self::FirstUse(_) => format!("{function} may need another call first"),
            Self::AssertedAllocation(_) => format!("{function} takes it that memory does not run out"),
            Self::Doubled(_, at) => {
                format!("{function} relies on more than the double of {} does", api.doubles[at].name)
            }
            Self::Prose(_) => format!("a precondition of {function} has no expression, and may not be met"),
        }
    }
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
        let mut case = Case { sign: sign.clone(), input, trace, fault, frames, origin, doubt: None };
        let doubt = self.doubt(executor, &case)?;
        case.doubt = self.doubt_of_double(&case, doubt).or(doubt);
        Ok(Some(case))
    }

    /// A double frees nothing and fills nothing, and its pointers and its zeros are made up.
    fn doubt_of_double(&self, case: &Case, doubt: Option<Doubt>) -> Option<Doubt> {
        let blamed = doubt.and_then(|it| self.api.operations[it.operation()].double());
        let is_division = case.fault.as_ref().is_some_and(|it| it.message.to_lowercase().contains("division by zero"));
        let is_doubted = |&&at: &&usize| {
            let Some(double) = self.api.doubles.get(at) else { return false };
            !double.is_faithful || blamed == Some(at) || is_division && double.clauses.is_empty()
        };
        let mut steps = case.trace.steps.iter().rev();
        steps.find_map(|step| Some(Doubt::Doubled(step.operation, *step.doubles.iter().rfind(is_doubted)?)))
    }

    /// The first argument of the input, from its end, of which or of whose parts the test holds.
    fn argument_with(&self, case: &Case, test: impl Fn(&Shape, &Value) -> bool) -> Option<(usize, usize)> {
        case.input.calls.iter().rev().find_map(|call| {
            let parameters = &self.api.operations[call.operation].parameters;
            let place = parameters.iter().zip(&call.arguments).position(|(parameter, value)| {
                let mut is_found = false;
                visit(self.api, &parameter.shape, &mut value.clone(), &mut |shape, value| {
                    is_found |= test(shape, value)
                });
                is_found
            });
            Some((call.operation, place?))
        })
    }

    /// Whether it has pointers, whose meaning cannot be guessed.
    fn is_intricate(&self, shape: &Shape, depth: u32) -> bool {
        match shape {
            Shape::Struct(index) => {
                depth > 4 || self.api.structs[*index].fields.iter().any(|it| self.is_intricate(&it.shape, depth + 1))
            }
            Shape::Buffer { element, .. } if depth == 0 => self.is_intricate(&element.shape, depth),
            Shape::Array { element, .. } | Shape::Vector(element) | Shape::Optional(element) => {
                self.is_intricate(&element.shape, depth)
            }
            Shape::Buffer { .. } | Shape::Object { .. } | Shape::Callback { .. } | Shape::Fixed(_) => depth > 0,
            _ => false,
        }
    }

    /// Whether the project's functions change it, so that only some of its values may be ones that they leave.
    fn is_state(&self, shape: &Shape, value: &Value) -> bool {
        let Shape::Struct(index) = shape else { return false };
        let changes = |it: &Parameter| matches!(&it.shape, Shape::Buffer { element, is_const: false, .. } if matches!(element.shape, Shape::Struct(own) if own == *index));
        *value != shape.zero(self.api) && self.api.operations.iter().flat_map(|it| &it.parameters).any(changes)
    }

    /// A type that hides a pointer to characters may have more behind it, as a string with a header before it has.
    fn made_up_handle(&self, case: &Case) -> Option<(usize, usize)> {
        let is_handle = |it: &Parameter| {
            let is_characters = match &it.shape {
                Shape::Buffer { element, is_const, .. } => element.is_character() && !is_const,
                _ => false,
            };
            is_characters && !it.spelt.contains('*')
        };
        let mut called = case.input.calls.iter().rev().map(|call| call.operation);
        called.find_map(|at| Some((at, self.api.operations[at].parameters.iter().position(is_handle)?)))
    }

    /// A compiler may put a macro's code on any of its lines.
    fn is_at_assert(&self, frame: &Frame) -> bool {
        let text = std::fs::read(self.symbols.root.join(&frame.file)).unwrap_or_default();
        let text = String::from_utf8_lossy(&text).to_lowercase();
        let mut lines = text.lines().take(frame.line as usize).skip(frame.line.saturating_sub(2) as usize);
        lines.any(|line| ASSERTING_WORDS.iter().any(|word| line.contains(word)))
    }

    fn doubt(&self, executor: &mut Executor, case: &Case) -> Result<Option<Doubt>> {
        let Case { input, trace, .. } = case;
        let operations = &self.api.operations;
        let is_null = |shape: &Shape, value: &Value| *value == Value::Null && !matches!(shape, Shape::Optional(_));
        let is_unnamed = |shape: &Shape, value: &Value| match (shape, value) {
            (Shape::Choice { names, is_flags: false }, Value::Integer(number)) => {
                names.iter().all(|it| it.1 != *number)
            }
            _ => false,
        };
        if let Some((operation, place)) =
            self.argument_with(case, |shape, value| self.is_intricate(shape, 0) || self.is_state(shape, value))
        {
            return Ok(Some(Doubt::MadeUpStruct(operation, place)));
        }
        if let Some((operation, place)) = self.made_up_handle(case) {
            return Ok(Some(Doubt::MadeUpStruct(operation, place)));
        }
        if let Some((operation, place)) = self.argument_with(case, is_null) {
            return Ok(Some(Doubt::Null(operation, place)));
        }
        if let Some(step) = trace.steps.iter().rfind(|step| step.is_doubtful) {
            return Ok(Some(Doubt::Borrowed(step.operation)));
        }
        if let Some(call) = input.calls.iter().rfind(|call| !operations[call.operation].is_public) {
            return Ok(Some(Doubt::NotPublic(call.operation)));
        }
        if let Some((operation, place)) = self.argument_with(case, is_unnamed) {
            return Ok(Some(Doubt::Extreme(operation, place)));
        }
        let Some(fault) = case.fault.as_ref().filter(|fault| fault.kind != FaultKind::Leak) else { return Ok(None) };
        let Some(last) = trace.steps.iter().rfind(|step| step.call == fault.call).or(trace.steps.last()) else {
            return Ok(None);
        };
        let (called, starved) = (last.operation, input.calls.iter().find(|call| call.failing.is_some()));
        let is_own = case.frames.iter().all(|frame| frame.function == case.frames[0].function);
        match (fault.kind, starved) {
            _ if fault.is_in_guessed_room => return Ok(Some(Doubt::GuessedSize(called))),
            (FaultKind::Assert, Some(call)) => return Ok(Some(Doubt::AssertedAllocation(call.operation))),
            (FaultKind::Assert, _) if is_own => return Ok(Some(Doubt::OwnAssert(called))),
            (FaultKind::Assert, _) if fault.message.is_empty() && !self.is_at_assert(&case.frames[0]) => {
                return Ok(Some(Doubt::Abort(called)));
            }
            _ => {}
        }
        let is_unmade = |shape: &Shape, _: &Value| matches!(shape, Shape::Fixed(it) if ["0", "NULL", "nullptr"].contains(&it.as_str()));
        if let Some((operation, place)) =
            self.argument_with(case, is_unmade).filter(|it| fault.kind == FaultKind::Signal && it.0 == called)
        {
            return Ok(Some(Doubt::Null(operation, place)));
        }
        // A function that was not chosen may have no record, so nothing says which of its arguments are right.
        let is_chosen = |frame: &Frame| operations.iter().any(|it| it.is_target && it.place.file == frame.file);
        let has_values =
            input.calls.get(last.call).is_some_and(|it| it.arguments.iter().any(|it| matches!(it, Value::Integer(_))));
        if !operations[called].is_target && has_values && !case.frames.iter().chain(&case.origin).any(is_chosen) {
            return Ok(Some(Doubt::FirstUse(called)));
        }
        let is_guess = |call: &&Call| {
            let operation = &operations[call.operation];
            let is_far = operations.iter().all(|it| !it.is_target || it.place.file != operation.place.file);
            is_far
                && operation.makes().next().is_none()
                && call.arguments.iter().any(|it| matches!(it, Value::Integer(_)))
        };
        if let Some(call) = input.calls.iter().rfind(is_guess).filter(|_| !case.frames.first().is_some_and(is_chosen)) {
            return Ok(Some(Doubt::FirstUse(call.operation)));
        }
        if let Some(doubt) = self.unchecked_number(executor, case, fault)? {
            return Ok(Some(doubt));
        }
        if matches!(fault.kind, FaultKind::Undefined | FaultKind::Signal)
            && let Some((operation, place)) = self.argument_with(case, |_, value| is_extreme(value))
        {
            return Ok(Some(Doubt::Extreme(operation, place)));
        }
        let always_fails = !self.returned.contains(&called) && fault.kind != FaultKind::Memory;
        let is_object = |it: &Parameter| matches!(it.shape, Shape::Object { .. }) || it.shape.fixed_count() == Some(1);
        let is_on_new_object = operations[called].parameters.iter().all(is_object)
            && operations[called].destroys().is_none()
            && self
                .argument_with(case, |_, value| matches!(value, Value::Bytes { data, .. } if !data.is_empty()))
                .is_none()
            && trace.steps.iter().all(|step| !step.made.is_empty() || step.call >= last.call);
        Ok((starved.is_none() && (always_fails || is_on_new_object)).then_some(Doubt::FirstUse(called)))
    }

    /// The first of the input's numbers, from its end, whose range the code leaves to its caller.
    fn unchecked_number(&self, executor: &mut Executor, case: &Case, fault: &Fault) -> Result<Option<Doubt>> {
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
                    if probed.len() < MAX_PROBED_NUMBERS
                        && probed.insert((call.operation, place, nth))
                        && is_unchecked(kind, number, fault, at == fault.call || is_result, &mut faults_with)?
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
    let is_same = |faults: &[Fault]| {
        faults.iter().any(|it| (it.kind, it.access, it.call) == (fault.kind, fault.access, fault.call))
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
    if matches!(fault.kind, FaultKind::Memory | FaultKind::Signal) {
        let moves = [&near, &far].map(|faults| !faults.is_empty() && !is_same(faults));
        return Ok(if is_of_last_call { moves.contains(&true) } else { moves == [true; 2] });
    }
    Ok(is_of_last_call && !near.is_empty() && !is_same(&faults_with(i128::from(number == 0))?))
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
        // A question about the place of a known bug adds nothing.
        self.doubt.is_none() && self.frames.first() == other.frames.first()
    }
}
