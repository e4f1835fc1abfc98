//! The reasons why a crash may be no bug, and which of them applies to a shrunk input.

use super::symptom::is_extreme;
use super::{Case, Triage};
use crate::base::error::Result;
use crate::base::words::words;
use crate::check::generate::api::{Api, Callee, Extent, Parameter, Returns, Shape, Stage, Success};
use crate::check::generate::driver::executor::{Executor, mode};
use crate::check::generate::driver::symbols::Frame;
use crate::check::generate::driver::trace::{Fault, FaultKind, ObjectId, Seen, Step};
use crate::check::generate::search::input::{Call, Input, MAX_CALLS, Value};
use crate::check::generate::search::mutate::Mutator;
use crate::check::generate::search::tame::is_null;

/// How many calls of a function that sets up globals are tried, for one that works.
const SET_UP_TRIES: u64 = 8;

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
    Variadic(usize),
    OwnAssert(usize),
    /// A callee ends the program on purpose, and not by an assert.
    Abort(usize),
    Borrowed(usize),
    /// Its object came from another, which has been changed since.
    Outdated(usize),
    NotPublic(usize),
    /// It fails on an object that is new, or on every call, which its authors would have seen.
    FirstUse(usize),
    /// The project asserts that memory does not run out.
    AssertedAllocation(usize),
    /// A precondition has no expression, and may have been broken.
    Prose(usize),
    /// It may be the fault of the double at that place.
    Doubled(usize, usize),
    /// It may be the fault of a callback, or of the fake that the operation at that place makes.
    Callback(usize, usize),
    Faked(usize, usize),
    /// It is called before the operation at that place has set up the globals, or after they were torn down.
    OutOfTurn(usize, usize),
}

impl Doubt {
    pub fn operation(self) -> usize {
        use Doubt::*;
        match self {
            Null(it, _)
            | Unchecked(it, _)
            | Extreme(it, _)
            | MadeUpStruct(it, _)
            | Doubled(it, _)
            | Callback(it, _)
            | Faked(it, _)
            | OutOfTurn(it, _) => it,
            GuessedSize(it)
            | Variadic(it)
            | OwnAssert(it)
            | Abort(it)
            | Borrowed(it)
            | Outdated(it)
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
            Self::Variadic(_) => format!("{function} may need more arguments than it is given"),
            Self::OwnAssert(_) => format!("{function} asserts something of its own call"),
            Self::Abort(_) => format!("{function} may be meant to end the program on such a call"),
            Self::Borrowed(_) => format!("{function} is given an object that another owns"),
            Self::Outdated(_) => format!("{function} is given a part of an object that has changed since"),
            Self::NotPublic(_) if !operation.is_call() => "an object's fields are set directly".into(),
            Self::NotPublic(_) => format!("{function} is called directly, and is not public"),
            Self::FirstUse(_) => format!("{function} may need another call first"),
            Self::AssertedAllocation(_) => format!("{function} takes it that memory does not run out"),
            Self::Doubled(_, at) => {
                format!("{function} relies on more than the double of {} does", api.doubles[at].name)
            }
            Self::Callback(_, at) => format!("{function} relies on {} to give a consistent order", name(at)),
            Self::Faked(_, at) => {
                format!(
                    "{function} relies on more than a fake {} does",
                    api.operations[at].returns_spelt.trim_end_matches(" *")
                )
            }
            Self::OutOfTurn(_, at) => {
                format!("{function} may be called out of turn with {}", api.operations[at].place.qualified_name)
            }
            Self::Prose(_) => format!("a precondition of {function} has no expression, and may not be met"),
        }
    }
}

/// The first of the input's own calls that takes a part without its whole, after a call that took only the whole and
/// made nothing. The input is shrunk, so that call mattered, and may have ended the part as `clear` ends an iterator.
fn outdated_use(steps: &[Step], calls: usize) -> Option<&Step> {
    let takes = |step: &Step, object| step.objects.contains(&Some(object));
    let is_outdated = |user: &Step, part: ObjectId| {
        let Some(maker) = steps.iter().find(|it| it.call == part.0) else { return false };
        let mut between = steps.iter().filter(|it| part.0 < it.call && it.call < user.call);
        let Some(&Some(whole)) = maker.objects.first().filter(|it| !user.objects.contains(it)) else { return false };
        between.any(|it| takes(it, whole) && !takes(it, part) && it.made.is_empty())
    };
    steps.iter().find(|step| step.call < calls && step.objects.iter().flatten().any(|&part| is_outdated(step, part)))
}

impl Triage<'_> {
    /// A double frees nothing and fills nothing, and its pointers and its zeros are made up.
    pub(super) fn doubt_of_double(&self, case: &Case, doubt: Option<Doubt>) -> Option<Doubt> {
        let blamed = doubt.and_then(|it| self.api.operations[it.operation()].double());
        let is_division = case.fault.as_ref().is_some_and(|it| it.message.to_lowercase().contains("division by zero"));
        let is_doubted = |&&at: &&usize| {
            let Some(double) = self.api.doubles.get(at) else { return false };
            !double.is_faithful || blamed == Some(at) || is_division && double.clauses.is_empty()
        };
        let mut steps = case.trace.steps.iter().rev();
        steps.find_map(|step| Some(Doubt::Doubled(step.operation, *step.doubles.iter().rfind(is_doubted)?)))
    }

    /// The first argument of the input, from its end, of which the test holds. That of a declared variable is told as
    /// the argument of the last call that takes the variable.
    fn argument(&self, case: &Case, test: impl Fn(&Shape, &Value) -> bool) -> Option<(usize, usize)> {
        let operations = &self.api.operations;
        let (operation, place) = case.input.calls.iter().rev().find_map(|call| {
            let mut arguments = operations[call.operation].parameters.iter().zip(&call.arguments);
            Some((call.operation, arguments.position(|(parameter, value)| test(&parameter.shape, value))?))
        })?;
        let Callee::Declare(declared) = operations[operation].callee else { return Some((operation, place)) };
        let takes_it =
            |it: &Parameter| matches!(it.shape, Shape::Object { class, .. } if self.api.converts(declared, class));
        let mut users = case.trace.steps.iter().rev().map(|step| step.operation);
        users
            .find_map(|at| Some((at, operations[at].parameters.iter().position(takes_it)?)))
            .or(Some((operation, place)))
    }

    /// The same, where the test may hold of a part.
    fn argument_with(&self, case: &Case, test: impl Fn(&Shape, &Value) -> bool) -> Option<(usize, usize)> {
        self.argument(case, |shape, value| self.api.has_part(shape, value, &test))
    }

    pub(super) fn huge_parameter(&self, case: &Case) -> Option<String> {
        let is_huge = |_: &Shape, value: &Value| matches!(value, Value::Integer(1..)) && is_extreme(value);
        let (operation, place) = self.argument_with(case, is_huge)?;
        Some(self.api.operations[operation].parameters[place].name.clone())
    }

    /// Whether it is or has a struct with a pointer that is left null.
    fn has_unset_pointer(&self, shape: &Shape, value: Option<&Value>, depth: u32) -> bool {
        let items = if let Some(Value::List { items, .. }) = value { &items[..] } else { &[] };
        match shape {
            Shape::Struct(index) => self.api.structs[*index].fields.iter().enumerate().any(|(at, field)| {
                let is_unset = field.shape.may_be_null() && items.get(at).is_none_or(|it| *it == Value::Null);
                is_unset
                    || matches!(field.shape, Shape::Object { .. } | Shape::Fixed(_))
                    || depth < 4 && self.has_unset_pointer(&field.shape, items.get(at), depth + 1)
            }),
            _ => shape.element().is_some_and(|element| {
                let has_blank =
                    value.is_none_or(|it| it.count() > items.len()) && !matches!(shape, Shape::Container(_));
                has_blank && (element.shape.may_be_null() || self.has_unset_pointer(&element.shape, None, depth))
                    || items
                        .iter()
                        .any(|it| *it == Value::Null || self.has_unset_pointer(&element.shape, Some(it), depth))
            }),
        }
    }

    /// Zeros and nulls that were only left so explain a null pointer, a division by zero or an assert, and no overflow.
    fn doubt_of_blanks(&self, case: &Case) -> Option<Doubt> {
        let is_of_blank = |fault: &Fault| {
            let message = fault.message.to_lowercase();
            matches!(fault.kind, FaultKind::Signal | FaultKind::Assert)
                || message.contains("null")
                || message.contains("by zero")
        };
        if !case.fault.as_ref().is_none_or(is_of_blank) {
            return None;
        }
        let is_declared = |shape: &Shape| {
            let element = shape.element().map(|it| &it.shape);
            matches!(element, Some(Shape::Struct(index)) if self.api.classes.iter().any(|it| it.fields == Some(*index)))
        };
        let (operation, place) = self.argument(case, |shape, value| {
            self.has_unset_pointer(shape, Some(value), 0) || case.fault.is_some() && is_declared(shape)
        })?;
        Some(Doubt::MadeUpStruct(operation, place))
    }

    /// An order that is always "less" is none, and a fake fills nothing.
    fn doubt_of_stand_ins(&self, case: &Case, called: usize) -> Option<Doubt> {
        let is_order = |parameter: &Parameter, value: &Value| {
            let name = format!("{} {}", parameter.name, parameter.spelt);
            matches!((&parameter.shape, value), (Shape::Callback { .. }, Value::Integer(1..)))
                && words(&name).iter().any(|word| word.starts_with("comp") || word.contains("cmp") || word == "less")
        };
        let is_outside =
            case.fault.as_ref().is_some_and(|it| it.kind != FaultKind::Leak && !it.message.contains("free"));
        for call in case.input.calls.iter().rev() {
            let operation = &self.api.operations[call.operation];
            if matches!(&operation.callee, Callee::Fake(fake) if !fake.is_faithful) {
                return Some(Doubt::Faked(called, call.operation));
            }
            let place = operation.parameters.iter().zip(&call.arguments).position(|(it, value)| is_order(it, value));
            if let Some(place) = place.filter(|_| is_outside && call.operation == called) {
                return Some(Doubt::Callback(called, place));
            }
        }
        None
    }

    /// Bytes of no known size may well stand for a struct. They do if other bytes make the code go wrong otherwise.
    fn doubt_of_opaque(&self, executor: &mut Executor, case: &Case, fault: &Fault) -> Result<Option<Doubt>> {
        let is_wild =
            matches!(fault.kind, FaultKind::Signal | FaultKind::Assert) || fault.message.contains("misaligned");
        let Some(call) = case.input.calls.get(fault.call).filter(|_| is_wild) else { return Ok(None) };
        for (place, parameter) in self.api.operations[call.operation].parameters.iter().enumerate() {
            let Shape::Buffer { element, extent: Extent::Unknown, .. } = &parameter.shape else { continue };
            let (Value::Bytes { count, data }, false) = (&call.arguments[place], element.is_character()) else {
                continue;
            };
            let (mut input, data) = (case.input.clone(), if data.is_empty() { vec![0x18; *count] } else { Vec::new() });
            input.calls[fault.call].arguments[place] = Value::Bytes { count: *count, data };
            let trace = executor.run_alone(&input, 0)?;
            if case.sign.fault_in(self.symbols, &trace).is_none_or(|it| it.access != fault.access) {
                return Ok(Some(Doubt::MadeUpStruct(call.operation, place)));
            }
        }
        Ok(None)
    }

    /// Whether the call at that place fails as well if it is only repeated, as one too many pushes on a stack does.
    fn needs_no_chosen_call(&self, executor: &mut Executor, case: &Case, at: usize) -> Result<bool> {
        let Some(last) = case.input.calls.get(at) else { return Ok(false) };
        let others = case.input.calls[..at].iter().filter(|call| !self.api.operations[call.operation].is_target);
        let input = Input { calls: others.chain(std::iter::repeat(last)).take(MAX_CALLS).cloned().collect() };
        Ok(case.sign.shows_in(self.symbols, &executor.run_alone(&input, 0)?))
    }

    fn has_failed(&self, step: &Step) -> bool {
        let Returns::Number { success, .. } = self.api.operations[step.operation].returns else { return false };
        step.seen.iter().any(|seen| match (seen, success) {
            ((0, Seen::Number(result)), Success::Zero) => *result != 0,
            ((0, Seen::Number(result)), Success::NotZero) => *result == 0,
            ((0, Seen::Number(result)), Success::NotNegative) => *result < 0,
            _ => false,
        })
    }

    /// Whether it needs globals that are not set up yet, or twice, or no longer.
    fn doubt_of_turn(&self, executor: &mut Executor, case: &Case, called: usize) -> Result<Option<Doubt>> {
        let (mut set_up, mut spoiler) = (Vec::new(), None);
        for step in case.trace.steps.iter().filter(|step| step.call < case.input.calls.len()) {
            match (self.api.operations[step.operation].stage, spoiler) {
                (Some(Stage::SetsUp), _) if set_up.contains(&step.operation) => {
                    return Ok(Some(Doubt::OutOfTurn(step.operation, step.operation)));
                }
                (Some(Stage::SetsUp), _) if self.has_failed(step) => spoiler = Some(step.operation),
                (Some(Stage::SetsUp), _) => {
                    set_up.push(step.operation);
                    spoiler = None;
                }
                (_, Some(spoiler)) => return Ok(Some(Doubt::OutOfTurn(called, spoiler))),
                (Some(Stage::TearsDown), None) => (set_up, spoiler) = (Vec::new(), Some(step.operation)),
                (None, None) => {}
            }
        }
        let is_missing = |&at: &usize| {
            self.api.operations[at].stage == Some(Stage::SetsUp)
                && case.input.calls.first().is_none_or(|it| it.operation != at)
        };
        for first in (0..self.api.operations.len()).filter(is_missing) {
            for seed in 0..SET_UP_TRIES {
                let start = Mutator::new(self.api, seed).start(first).calls;
                let trace = executor.run_alone(&Input { calls: start.clone() }, mode::OBSERVE)?;
                if !trace.is_clean() || trace.steps.iter().any(|step| self.has_failed(step)) {
                    continue;
                }
                let trace = executor
                    .run_alone(&Input { calls: [start, case.input.calls.clone()].concat() }, mode::SCAN_GLOBALS)?;
                if !set_up.contains(&first) && !case.sign.shows_in(self.symbols, &trace) {
                    return Ok(Some(Doubt::OutOfTurn(called, first)));
                }
                break;
            }
        }
        Ok(None)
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

    pub(super) fn doubt(&self, executor: &mut Executor, case: &Case) -> Result<Option<Doubt>> {
        let Case { input, trace, .. } = case;
        let operations = &self.api.operations;
        let is_assert = case.fault.as_ref().is_some_and(|it| it.kind == FaultKind::Assert);
        let is_unnamed = |shape: &Shape, value: &Value| match (shape, value) {
            (Shape::Choice { names, is_flags }, Value::Integer(number)) if !is_flags || is_assert => {
                names.iter().all(|it| it.1 != *number)
            }
            _ => false,
        };
        if let Some((operation, place)) = self.argument(case, is_null) {
            return Ok(Some(Doubt::Null(operation, place)));
        }
        let made_up = self.argument_with(case, |shape, value| self.api.is_made_up(shape, value));
        if let Some((operation, place)) = made_up.or_else(|| self.made_up_handle(case)) {
            return Ok(Some(Doubt::MadeUpStruct(operation, place)));
        }
        if let Some(doubt) = self.doubt_of_blanks(case) {
            return Ok(Some(doubt));
        }
        if let Some(step) = trace.steps.iter().rfind(|step| step.is_doubtful) {
            return Ok(Some(Doubt::Borrowed(step.operation)));
        }
        if let Some(step) = outdated_use(&trace.steps, input.calls.len()) {
            return Ok(Some(Doubt::Outdated(step.operation)));
        }
        if let Some(call) = input.calls.iter().rfind(|call| !operations[call.operation].is_public) {
            return Ok(Some(Doubt::NotPublic(call.operation)));
        }
        if let Some((operation, place)) = self.argument_with(case, is_unnamed) {
            return Ok(Some(Doubt::Extreme(operation, place)));
        }
        let is_last = |step: &&Step| match &case.fault {
            Some(fault) => step.call == fault.call,
            None => !step.violated.is_empty(),
        };
        let Some(last) = trace.steps.iter().rfind(is_last).or(trace.steps.last()) else { return Ok(None) };
        if let Some(doubt) =
            self.doubt_of_turn(executor, case, last.operation)?.or(self.doubt_of_stand_ins(case, last.operation))
        {
            return Ok(Some(doubt));
        }
        let Some(fault) = case.fault.as_ref().filter(|fault| fault.kind != FaultKind::Leak) else { return Ok(None) };
        let (called, starved) = (last.operation, input.calls.iter().find(|call| call.failing.is_some()));
        let is_format = |it: &Parameter| matches!(&it.shape, Shape::Fixed(text) if text.starts_with('"'));
        let is_own = case.frames.iter().all(|frame| frame.function == case.frames[0].function);
        match (fault.kind, starved) {
            _ if fault.is_in_guessed_room => return Ok(Some(Doubt::GuessedSize(called))),
            (FaultKind::Signal | FaultKind::Memory, None)
                if operations[called].is_variadic && !operations[called].parameters.iter().any(is_format) =>
            {
                return Ok(Some(Doubt::Variadic(called)));
            }
            (FaultKind::Assert, Some(call)) => return Ok(Some(Doubt::AssertedAllocation(call.operation))),
            (FaultKind::Assert, _) if is_own => return Ok(Some(Doubt::OwnAssert(called))),
            (FaultKind::Assert, _) if fault.message.is_empty() && !self.is_at_assert(&case.frames[0]) => {
                return Ok(Some(Doubt::Abort(called)));
            }
            _ => {}
        }
        if let Some(doubt) = self.doubt_of_opaque(executor, case, fault)? {
            return Ok(Some(doubt));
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
        let is_elsewhere = !operations[called].is_target && !case.frames.iter().chain(&case.origin).any(is_chosen);
        if is_elsewhere && (has_values || self.needs_no_chosen_call(executor, case, last.call)?) {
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
        if let Some(doubt) = self.asserted_range(executor, case, fault)? {
            return Ok(Some(doubt));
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
        let is_set = |value: &Value| matches!(value, Value::Integer(number) if *number != 0);
        let is_on_new_object = operations[called].parameters.iter().all(is_object)
            && operations[called].destroys().is_none()
            && !input.calls.get(last.call).is_some_and(|call| call.arguments.iter().any(|it| it.any(&is_set)))
            && self
                .argument_with(case, |_, value| matches!(value, Value::Bytes { data, .. } if !data.is_empty()))
                .is_none()
            && trace.steps.iter().all(|step| !step.made.is_empty() || step.call >= last.call);
        Ok((starved.is_none() && (always_fails || is_on_new_object)).then_some(Doubt::FirstUse(called)))
    }
}
