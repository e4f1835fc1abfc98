//! Makes a test of an input: its statements, what they were seen to give, and the conditions that held.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::bench::{Basis, Bench, Process, Sample};
use super::claims::observations;
use super::naming::{self, Topic};
use crate::base::error::Result;
use crate::base::model::{Place, SymbolId};
use crate::base::words::identifiers;
use crate::check::generate::api::Api;
use crate::check::generate::driver::{FIELD_STRIDE, trace::Seen, trace::Step};
use crate::check::generate::script::{Script, Statement};

const NO_CASE: &str = "runs";
const MAX_RESULT_LETTERS: usize = 32;

/// What is asserted, in no framework's words.
#[derive(Debug, Clone)]
pub(super) enum Claim {
    True(String),
    False(String),
    Equal(String, String),
    Text(String, String),
    Near(String, f64),
    Throws(String),
}

#[derive(Debug, Clone)]
pub(super) enum Line {
    Code(String),
    /// Keeps a value from before a call, in the variable that is named first.
    Saved(String, String),
    Assertion {
        basis: Basis,
        /// The loops and tests around it.
        heads: String,
        claim: Claim,
        /// The statement that takes its place if it is dropped, since it makes the call.
        fallback: Option<String>,
    },
}

#[derive(Clone)]
pub(super) struct Test {
    pub function: SymbolId,
    pub suite: String,
    pub name: String,
    /// If the name says a result, what that rests on, and the name without it.
    pub plain_name: Option<(Basis, String)>,
    pub comment: Option<String>,
    /// The statements that come first, which the trial finds that it needs.
    pub preparations: Vec<&'static str>,
    pub lines: Vec<Line>,
    pub has_lost_assertions: bool,
    pub script: Script,
    pub sample: Sample,
}

/// The reproducer of a suspected bug.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct KnownFailure {
    pub suite: String,
    pub name: String,
    /// An enumerator of `focal_needs`.
    pub needs: String,
    pub cause: String,
    pub calls: String,
    pub callbacks: Vec<String>,
    pub headers: Vec<String>,
    pub is_public: bool,
}

impl Test {
    pub fn title(&self) -> String {
        format!("{}.{}", self.suite, self.name)
    }

    pub fn has_assertions(&self) -> bool {
        self.lines.iter().any(|it| matches!(it, Line::Assertion { .. }))
    }

    pub fn asserts(&self, wanted: Basis) -> bool {
        self.lines.iter().any(|it| matches!(it, Line::Assertion { basis, .. } if *basis == wanted))
    }

    /// Drops the assertions and saved values at these places, and gives how many assertions that was.
    pub fn drop_lines(&mut self, is_dropped: impl Fn(usize, &Line) -> bool) -> usize {
        let mut count = 0;
        for (at, line) in std::mem::take(&mut self.lines).into_iter().enumerate() {
            match line {
                Line::Assertion { ref fallback, .. } if is_dropped(at, &line) => {
                    count += 1;
                    self.lines.extend(fallback.clone().map(Line::Code));
                }
                Line::Saved(..) if is_dropped(at, &line) => {}
                line => self.lines.push(line),
            }
        }
        self.has_lost_assertions |= count > 0;
        let mut used = BTreeSet::new();
        for line in &self.lines {
            if let Line::Assertion { heads, claim: Claim::True(test), .. } = line {
                used.extend(identifiers(heads).chain(identifiers(test)).map(str::to_owned));
            }
        }
        self.lines.retain(|it| !matches!(it, Line::Saved(name, _) if !used.contains(name)));
        count
    }
}

/// The headers that declare all that a script calls, and whether there is one for each.
pub(super) fn headers(api: &Api, script: &Script) -> (Vec<String>, bool) {
    let called = || script.statements.iter().map(|it| &api.operations[it.step.operation]).filter(|it| it.is_call());
    (called().filter_map(|it| it.header.clone()).collect(), called().all(|it| it.is_public && it.header.is_some()))
}

/// `wanted` are checks, fields and counts of zero to assert, besides those of the last call of its function.
pub(super) fn draft(
    bench: &mut Bench,
    sample: &Sample,
    topic: &Topic,
    mut wanted: BTreeSet<Basis>,
    names: &mut BTreeSet<String>,
) -> Result<Test> {
    let api = bench.api;
    let mut script = Script::new(api, &sample.input, &sample.trace);
    let is_single = |it: &Statement| it.repetition.is_none() && !it.step.has_thrown;
    let is_own = |it: &Statement| api.operations[it.step.operation].place == *topic.function;
    let is_written = |it: &Statement| it.step.call < sample.input.calls.len();
    let own = script.statements.iter().rposition(|it| is_own(it) && it.step.call <= sample.subject);
    let own = own.or_else(|| script.statements.iter().rposition(is_own));
    if let Some(statement) = own.map(|at| &script.statements[at]).filter(|it| is_single(it) && is_written(it)) {
        let call = statement.step.call;
        wanted.extend(
            bench.checks_passed(&sample.input, call, Process::New)?.into_iter().map(|it| Basis::Check(call, it)),
        );
    }
    wanted.extend(changed_fields(sample));
    let (mut lines, last) = (Vec::new(), script.statements.iter().rposition(is_written));
    for at in 0..script.statements.len() {
        let step = script.statements[at].step.clone();
        let (mut saved, mut conditions) = (Vec::new(), Vec::new());
        for (slot, expr) in bench.checks_of(step.operation) {
            let basis = Basis::Check(step.call, slot);
            if wanted.contains(&basis)
                && is_single(&script.statements[at])
                && let Some(it) = script.restate(api, at, expr, &mut saved)
            {
                conditions.push(Line::Assertion {
                    basis,
                    heads: it.heads,
                    claim: Claim::True(it.test),
                    fallback: None,
                });
            }
        }
        // A framework's assertion may allocate, and a result with parts takes several.
        let is_failing = script.statements[at].failing.is_some();
        if step.seen.iter().any(|it| it.0 % FIELD_STRIDE == 0 && (it.0 > 0 || is_failing))
            && script.statements[at].repetition.is_none()
        {
            script.name_result(api, at);
        }
        let statement = &script.statements[at];
        let mut code: Vec<_> = statement.lines(None).into_iter().map(Line::Code).collect();
        let mut observed = observations(api, statement);
        observed.retain(|line| match line {
            Line::Assertion { basis, .. } => !basis.is_field(api, &sample.input) || wanted.contains(basis),
            _ => true,
        });
        // That another's maker works is the business of its own tests.
        if statement.result.is_some() && step.call < sample.subject && !api.operations[step.operation].is_target {
            observed.retain(|_| step.seen != [(0, Seen::IsSet(true))]);
        }
        if observed.iter().any(|it| matches!(it, Line::Assertion { fallback: Some(_), .. })) {
            code.pop();
        }
        let saved = saved.into_iter().map(|it| Line::Saved(it.name, it.declaration));
        code.splice(statement.setup.len()..statement.setup.len(), saved);
        lines.extend(code.into_iter().chain(observed).chain(conditions));
        if last == Some(at) {
            let mut counts = sample.calls_of_doubles(api);
            counts.retain(|&double, count| *count > 0 || wanted.contains(&Basis::Calls(double)));
            lines.extend(counts.into_iter().map(|(double, count)| {
                let count = format!("{count}{}", if api.unit.is_cpp() { "u" } else { "" });
                let claim = Claim::Equal(format!("FOCAL_CALLS({})", api.doubles[double].name), count);
                Line::Assertion { basis: Basis::Calls(double), heads: String::new(), claim, fallback: None }
            }));
        }
    }
    lines.extend(script.cleanup.iter().cloned().map(Line::Code));

    let suite = naming::suite(topic.function);
    let own = own.map(|at| &script.statements[at]);
    let case = case(&script, topic);
    let (wish, plain_name) = match (own.and_then(|it| result(api, it)), case) {
        (Some((basis, result)), Some(case)) => (format!("{result}_{case}"), Some((basis, case))),
        (Some((basis, result)), None) => (result, Some((basis, NO_CASE.into()))),
        (None, case) => (case.unwrap_or(NO_CASE.into()), None),
    };
    let name = naming::unique(names, &suite, &wish);
    let comment = topic.branch.map(|(place, (condition, value))| match place == topic.function {
        true => format!("`{condition}` is {value}."),
        false => format!("In {}, `{condition}` is {value}.", place.name),
    });
    let Place { function_id: function, .. } = *topic.function;
    let (preparations, sample) = (Vec::new(), sample.clone());
    let mut test = Test {
        function,
        suite,
        name,
        plain_name,
        comment,
        preparations,
        lines,
        has_lost_assertions: false,
        script,
        sample,
    };
    test.drop_lines(|_, _| false);
    Ok(test)
}

/// Those of its subject's outputs that differ from what the last call on the same objects left, or else from zero.
fn changed_fields(sample: &Sample) -> Vec<Basis> {
    let steps = &sample.trace.steps;
    let Some(at) = steps.iter().position(|it| it.call == sample.subject) else { return Vec::new() };
    let has_object = |step: &&Step| {
        steps[at].objects.iter().flatten().any(|id| id.0 == step.call || step.objects.contains(&Some(*id)))
    };
    let before = |field: usize| {
        let mut earlier = steps[..at].iter().rev().filter(has_object).flat_map(|it| &it.seen);
        earlier.find(|it| it.0 / FIELD_STRIDE == field).map_or(&Seen::Number(0), |it| &it.1)
    };
    let fields = || steps[at].seen.iter().filter(|it| it.0 >= FIELD_STRIDE);
    let mut changed: Vec<_> = fields().filter(|(place, seen)| before(place / FIELD_STRIDE) != seen).collect();
    // That nothing changed is then all that there is to say.
    if changed.is_empty() && steps[at..].iter().flat_map(|it| &it.seen).all(|it| it.0 >= FIELD_STRIDE) {
        changed.extend(fields());
    }
    changed.into_iter().map(|it| Basis::Seen(sample.subject, it.0)).collect()
}

fn case(script: &Script, topic: &Topic) -> Option<String> {
    let failing = script.statements.iter().find_map(|it| it.failing).map(|nth| match nth {
        1 => "when_allocation_fails".into(),
        _ => format!("when_allocation_{nth}_fails"),
    });
    let callee = topic.callee.map(|it| format!("through_{}", naming::phrase(&it.name)));
    failing.or(topic.branch.map(|it| naming::case_of_branch(it.1))).or(callee)
}

/// What the call gives, for a name.
fn result(api: &Api, statement: &Statement) -> Option<(Basis, String)> {
    let Line::Assertion { basis: basis @ (Basis::Seen(_, 0) | Basis::Thrown(_)), claim, .. } =
        observations(api, statement).into_iter().next()?
    else {
        return None;
    };
    let name = match claim {
        Claim::Throws(_) => "throws".into(),
        Claim::True(test) if test.ends_with("== NULL") || test.ends_with("== nullptr") => "returns_null".into(),
        Claim::True(test) if test.ends_with("NULL") || test.ends_with("nullptr") => "returns_non_null".into(),
        Claim::True(test) if test.contains("== focal_item(") => "returns_item".into(),
        Claim::True(test) if test.ends_with(".empty()") => "returns_none".into(),
        Claim::True(test) if test.ends_with("})") => "returns_elements".into(),
        Claim::Equal(actual, size) if actual.ends_with(".size()") => {
            format!("returns_{}_elements", size.trim_end_matches('u'))
        }
        Claim::True(test) if test.ends_with(['"', ')']) && test.contains(" == ") => "returns_text".into(),
        Claim::Text(..) => "returns_text".into(),
        Claim::True(_) => "returns_true".into(),
        Claim::False(test) if !test.starts_with("__builtin") => "returns_false".into(),
        Claim::Equal(_, value) => {
            let value = value.rsplit("::").next().unwrap_or_default().trim_end_matches('u');
            let words = naming::phrase(&value.replace('-', " minus "));
            format!("returns_{}", if words.is_empty() { "a_symbol" } else { &words })
        }
        _ => return None,
    };
    (name.len() <= MAX_RESULT_LETTERS).then_some((basis, name))
}
