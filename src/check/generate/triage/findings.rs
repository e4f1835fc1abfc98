//! From cases to findings and questions, and those to the database.

use super::symptom::{Sign, is_extreme};
use super::{Case, Doubt};
use crate::base::error::Result;
use crate::base::feedback::{Feedback, FeedbackKind, FeedbackState};
use crate::base::model::{FactKind, Origin, Place};
use crate::base::record::Condition;
use crate::base::words::identifiers;
use crate::check::generate::driver::build::Driver;
use crate::check::generate::driver::symbols::Frame;
use crate::check::generate::driver::trace::{Fault, FaultKind};
use crate::check::generate::report::{Finding, FindingKind};
use crate::check::generate::script::Script;
use crate::check::generate::script::reproducer;
use crate::check::verify::plan::{Plan, Target};
use crate::check::verify::report::VerifiedFunction;
use crate::store::Store;

/// Stands where a model's reason would.
const REASON: &str = "focal made public calls that meet every precondition, and they show it";

/// The most questions about one function. Each makes its next prompt longer.
const MAX_QUESTIONS: usize = 5;

#[derive(Default)]
pub(crate) struct Found {
    pub findings: Vec<Finding>,
    pub questions: Vec<Finding>,
}

pub(crate) struct Reporter<'r> {
    pub driver: &'r Driver,
    pub plan: &'r Plan,
    pub shows_flags: bool,
}

fn kind_of(fault: &Fault) -> FindingKind {
    let says = |words: &[&str]| words.iter().any(|word| fault.message.to_lowercase().contains(word));
    match fault.kind {
        FaultKind::Leak => FindingKind::Leak,
        FaultKind::Assert => FindingKind::Assert,
        FaultKind::Undefined if says(&["out of bounds"]) => FindingKind::Overflow,
        FaultKind::Undefined
            if says(&["of null pointer", "to null pointer of", "within null pointer", "on null pointer"]) =>
        {
            FindingKind::NullDereference
        }
        FaultKind::Undefined => FindingKind::UndefinedBehaviour,
        _ if says(&["null pointer"]) => FindingKind::NullDereference,
        _ if says(&["use-after"]) => FindingKind::UseAfterFree,
        _ if says(&["double-free", "bad-free", "mismatch"]) => FindingKind::BadFree,
        _ if says(&["buffer-overflow", "buffer-underflow", "negative-size", "size()`", "empty()`"]) => {
            FindingKind::Overflow
        }
        _ => FindingKind::Crash,
    }
}

/// With no address, which would differ in the next run.
fn without_addresses(message: &str) -> String {
    let words = message.lines().next().unwrap_or_default().split(' ').filter(|word| !word.starts_with("0x"));
    let text = Vec::from_iter(words).join(" ");
    text.split_at_checked(1).map_or(text.clone(), |(first, rest)| first.to_lowercase() + rest)
}

impl Reporter<'_> {
    pub fn report(&self, cases: &[Case], functions: &mut [VerifiedFunction], found: &mut Found) {
        for case in cases {
            match (&case.sign, &case.fault) {
                _ if case.input.is_forged(&self.driver.target.api) => {}
                (Sign::Violation(slot), _) => found.findings.extend(self.violation(case, *slot, functions)),
                (_, Some(fault)) => {
                    let doubt =
                        case.doubt.or_else(|| self.unchecked_precondition(case)).or_else(|| self.wrapped_assert(case));
                    let Some(finding) = self.crash(case, fault, doubt, functions) else { continue };
                    let list = if doubt.is_some() { &mut found.questions } else { &mut found.findings };
                    let is_full =
                        doubt.is_some() && list.iter().filter(|it| it.of == finding.of).count() >= MAX_QUESTIONS;
                    if !is_full && !list.iter().any(|it| (&it.cause, &it.file) == (&finding.cause, &finding.file)) {
                        list.push(finding);
                    }
                }
                _ => {}
            }
        }
    }

    /// A user's precondition that is only prose may be the one that the calls break.
    fn unchecked_precondition(&self, case: &Case) -> Option<Doubt> {
        let has_prose = |target: &Target| {
            let is_prose = |it: &Condition| it.origin == Origin::Manual && it.expr.is_none();
            target.conditions.iter().any(|(kind, it)| *kind == FactKind::Precondition && is_prose(it))
        };
        let operations = &self.driver.target.api.operations;
        let mut called = case.input.calls.iter().map(|call| call.operation);
        called
            .rfind(|&at| self.plan.targets.iter().any(|it| it.place == operations[at].place && has_prose(it)))
            .map(Doubt::Prose)
    }

    /// A huge number gets past a precondition such as `start + count <= size` only because the sum wraps around.
    fn wrapped_assert(&self, case: &Case) -> Option<Doubt> {
        case.input.calls.iter().rev().find_map(|call| {
            let operation = &self.driver.target.api.operations[call.operation];
            let target = operation.target_in(self.plan)?;
            let preconditions = target.conditions.iter().filter(|it| it.0 == FactKind::Precondition);
            let sums: Vec<_> = preconditions.flat_map(|it| &it.1.expr).filter(|expr| expr.contains('+')).collect();
            let is_added = |name: &str| sums.iter().any(|expr| identifiers(expr).any(|word| word == name));
            let mut arguments = operation.parameters.iter().zip(&call.arguments);
            let place = arguments.position(|(parameter, value)| is_extreme(value) && is_added(&parameter.name))?;
            Some(Doubt::Extreme(call.operation, place))
        })
    }

    /// The chosen function that it is about. A crash that involves none is not what the user asked for.
    fn subject(&self, case: &Case, doubt: Option<Doubt>, functions: &[VerifiedFunction]) -> Option<Place> {
        let operations = &self.driver.target.api.operations;
        let chosen = |at: usize| Some(&operations[at]).filter(|it| it.is_target).map(|it| it.place.clone());
        if let Some(doubt) = doubt {
            return chosen(doubt.operation());
        }
        let holds = |place: &Place, frame: &Frame| {
            place.file == frame.file && (place.start_line..=place.end_line).contains(&frame.line)
        };
        let mut frames = case.frames.iter().chain(&case.origin);
        let around = frames.find_map(|frame| functions.iter().find(|it| holds(&it.function, frame)));
        around
            .map(|it| it.function.clone())
            .or_else(|| case.trace.steps.iter().rev().find_map(|step| chosen(step.operation)))
    }

    fn crash(
        &self,
        case: &Case,
        fault: &Fault,
        doubt: Option<Doubt>,
        functions: &[VerifiedFunction],
    ) -> Option<Finding> {
        let (of, api) = (self.subject(case, doubt, functions)?, &self.driver.target.api);
        // A project's own allocator says nothing of whose block it is.
        let is_telling = |frame: &&Frame| frame.file == of.file && !frame.function.to_lowercase().contains("alloc");
        let is_in_allocator = fault.kind == FaultKind::Leak || kind_of(fault) == FindingKind::BadFree;
        let own = Frame { file: of.file.clone(), line: of.start_line, function: of.qualified_name.clone() };
        let frame =
            case.frames.iter().find(|it| is_in_allocator && is_telling(it)).or(case.frames.first()).unwrap_or(&own);
        let may_quote = case.frames.first().is_none_or(|it| !self.driver.secrets.files.contains(&it.file));
        let mut cause = match (fault.kind, without_addresses(&fault.message)) {
            (FaultKind::Leak, _) => format!("a block that {} allocates is never freed", frame.function),
            (FaultKind::Assert, message) if may_quote && !message.is_empty() => {
                format!("the assert `{message}` fails in {}", frame.function)
            }
            (FaultKind::Assert, _) => format!("{} aborts", frame.function),
            (_, message) => format!("{message} in {}", frame.function),
        };
        if let Some(origin) =
            case.origin.iter().find(is_telling).or(case.origin.first()).filter(|_| fault.message.contains("free"))
        {
            cause += &format!(", of a block that {} freed", origin.function);
        }
        if let Some(call) = case.input.calls.iter().find(|call| call.failing.is_some()) {
            cause += &format!(", when an allocation fails in {}", api.operations[call.operation].place.qualified_name);
        }
        if let Some(doubt) = doubt {
            cause = format!("{}: {cause}", doubt.describe(api));
        }
        let script = Script::new(api, &case.input, &case.trace);
        Some(self.finding(kind_of(fault), frame, cause, of, case, &script, script.lines()))
    }

    #[allow(clippy::too_many_arguments)]
    fn finding(
        &self,
        kind: FindingKind,
        frame: &Frame,
        cause: String,
        of: Place,
        case: &Case,
        script: &Script,
        lines: Vec<String>,
    ) -> Finding {
        let command = reproducer::command(self.driver, script, self.shows_flags);
        let title = format!("{}:{}: {cause}", frame.file, frame.line);
        Finding {
            kind,
            function: frame.function.clone(),
            file: frame.file.clone(),
            line: frame.line,
            cause,
            of,
            stack: case.frames.iter().map(|it| format!("{} at {}:{}", it.function, it.file, it.line)).collect(),
            calls: lines.join("\n"),
            reproducer: reproducer::source(self.driver, &title, &command, script, &lines),
            command,
            is_dismissed: false,
        }
    }

    /// Gives the condition its calls. It is a finding too if the code itself, or a user, promises it.
    fn violation(&self, case: &Case, slot: u32, functions: &mut [VerifiedFunction]) -> Option<Finding> {
        let (target, function) =
            self.plan.targets.iter().zip(functions).find(|it| it.0.check_slots().any(|check| check.0 == slot))?;
        let (_, check) = target.check_slots().find(|check| check.0 == slot)?;
        let script = Script::new(&self.driver.target.api, &case.input, &case.trace);
        let lines = script.lines_showing(&self.driver.target.api, &target.place, slot, &check.expr);
        let mut promise = None;
        for condition in function.postconditions.iter_mut().filter(|it| it.expr.as_ref() == Some(&check.expr)) {
            let Some(evidence) = condition.evidence.as_mut().filter(|it| it.failures > 0) else { continue };
            evidence.calls.get_or_insert_with(|| lines.join("\n"));
            if condition.is_suspected_bug {
                promise = Some(evidence.line);
            }
        }
        let place = &target.place;
        let frame = Frame {
            file: place.file.clone(),
            line: promise?.unwrap_or(place.start_line),
            function: place.qualified_name.clone(),
        };
        let cause = format!("{} does not ensure `{}`", frame.function, check.expr);
        let is_credible = case.doubt.is_none() && self.unchecked_precondition(case).is_none();
        is_credible
            .then(|| self.finding(FindingKind::ViolatedCondition, &frame, cause, place.clone(), case, &script, lines))
    }
}

impl Found {
    /// Keeps the crashes with their functions, and has the model asked the questions. Each was replayed, so one that
    /// is not found again has gone. Afterwards they say what a user has dismissed.
    pub fn store(&mut self, store: &Store, plan: &Plan, functions: &[VerifiedFunction]) -> Result<()> {
        store.write(|| {
            for (target, function) in plan.targets.iter().zip(functions).filter(|it| it.1.calls > Some(0)) {
                let (id, version) = (target.place.function_id, &target.version);
                let known = store.feedback(id, version)?;
                store.forget_unanswered_crashes(id, REASON)?;
                let all = self
                    .findings
                    .iter_mut()
                    .map(|it| (it, true))
                    .chain(self.questions.iter_mut().map(|it| (it, false)));
                for (finding, is_bug) in all.filter(|it| it.0.of == target.place) {
                    if finding.kind == FindingKind::ViolatedCondition {
                        let is_it = |it: &&Condition| {
                            it.expr.as_ref().is_some_and(|expr| finding.cause.ends_with(&format!("`{expr}`")))
                        };
                        finding.is_dismissed = !function.postconditions.iter().filter(is_it).any(Condition::is_failing);
                        continue;
                    }
                    finding.is_dismissed = is_bug
                        && known.iter().any(|it| it.subject == finding.cause && it.state == FeedbackState::Settled);
                    store.advance_feedback(&Feedback {
                        function_id: id,
                        version: version.clone(),
                        kind: FeedbackKind::Crash,
                        subject: finding.cause.clone(),
                        detail: finding.calls.clone(),
                        state: if is_bug { FeedbackState::Asked } else { FeedbackState::Open },
                        bug_reason: is_bug.then(|| REASON.into()),
                    })?;
                }
            }
            store.mark_queue_outdated()
        })
    }
}
