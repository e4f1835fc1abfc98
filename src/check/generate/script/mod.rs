//! Writes an input as the C or C++ statements that a person would: for reproducers, smoke tests and written tests.
//!
//! It follows the input's trace, which says which calls were made, on which objects, and who freed what.

mod conditions;
pub(crate) mod literal;
pub(crate) mod reproducer;
mod statements;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use crate::base::words::{identifiers, words};
use crate::check::generate::api::{Api, Shape};
use crate::check::generate::driver::trace::{Step, Trace};
use crate::check::generate::search::input::{Call, Input};
use statements::Writer;

/// Names that would read as something else. Those of the project's types and functions are added.
const RESERVED: &str = "i main new delete class this template operator default register signed unsigned short long int char \
    float double const void struct union enum for while do if else switch case return private public namespace using \
    free malloc calloc memset memcpy strdup errno stdin stdout stderr assert linux unix std testing";

/// One call, or a run of like calls.
#[derive(Debug, Clone, Default)]
pub(crate) struct Statement {
    pub step: Step,
    /// Declares and fills the arguments.
    pub setup: Vec<String>,
    /// An expression for each parameter.
    pub arguments: Vec<String>,
    /// With no semicolon. Empty if the statement only declares a variable.
    pub call: String,
    /// The variable that takes the result, and its declaration. There is one only if later statements need it.
    pub result: Option<(String, String)>,
    /// Which allocation fails in it.
    pub failing: Option<u8>,
    /// The head of the loop that repeats it.
    pub repetition: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Script {
    /// What it needs at file scope, by name: callbacks, fakes and standard headers.
    pub callbacks: BTreeMap<String, String>,
    pub statements: Vec<Statement>,
    /// Frees what the calls gave, and closes streams.
    pub cleanup: Vec<String>,
    names: BTreeSet<String>,
    reserved: BTreeSet<String>,
}

impl Statement {
    /// `check` is given the call, or the result's variable, and writes the statement that uses it.
    pub fn lines(&self, check: Option<&dyn Fn(&str) -> String>) -> Vec<String> {
        let mut lines = self.setup.clone();
        if self.call.is_empty() {
            return lines;
        }
        lines.extend(self.failing.map(|nth| format!("focal_fail_allocation({nth});")));
        let call = &self.call;
        lines.push(match (&self.result, check, &self.repetition) {
            (_, _, Some(head)) => format!("{head} {call};"),
            _ if self.step.has_thrown && check.is_none() => format!("try {{ {call}; }} catch (...) {{}}"),
            (Some((_, declared)), ..) if declared.ends_with(')') => format!("{declared};"),
            (Some((_, declared)), ..) => format!("{declared} = {call};"),
            (None, Some(check), _) => check(call),
            (None, None, _) => format!("{call};"),
        });
        lines.extend(self.failing.map(|_| "focal_fail_allocation(0);".into()));
        lines.extend(self.result.as_ref().zip(check).map(|((name, _), check)| check(name)));
        lines
    }
}

impl Script {
    pub fn new(api: &Api, input: &Input, trace: &Trace) -> Self {
        let spelt = api.operations.iter().flat_map(|it| {
            let types = it.parameters.iter().map(|parameter| parameter.spelt.as_str());
            types.chain([it.returns_spelt.as_str(), it.place.name.as_str()])
        });
        // A tag is in a namespace of its own in C.
        let is_tag = |text: &str| !api.unit.is_cpp() && text.contains("struct ");
        let spelt = spelt.chain(api.classes.iter().map(|it| it.spelt.as_str())).filter(|text| !is_tag(text));
        let reserved = spelt.chain([RESERVED]).flat_map(identifiers).map(Into::into).collect();
        let script = Self { reserved, ..Self::default() };
        let mut writer = Writer::new(api, trace, script);
        let calls = trace
            .steps
            .iter()
            .map(|step| input.calls.get(step.call).cloned().unwrap_or_else(|| Call::zero(api, step.operation)));
        let calls: Vec<_> = calls.collect();
        let mut at = 0;
        while at < calls.len() {
            let mut statement = writer.statement(&calls[at], &trace.steps[at]);
            at += writer.fold(&mut statement, &calls[at..], &trace.steps[at..]);
            writer.script.statements.push(statement);
        }
        writer.script
    }

    /// A name like the wish, that nothing else has.
    pub fn name(&mut self, wish: &str) -> String {
        let stem = words(wish).join("_");
        let stem = if stem.starts_with(|letter: char| letter.is_ascii_alphabetic()) { stem } else { "value".into() };
        // A type's own name is taken, and `vec2` would look for a `vec1`.
        let stem = if self.reserved.contains(&stem) { format!("the_{stem}") } else { stem };
        let name = (1..)
            .map(|nth| if nth == 1 { stem.clone() } else { format!("{stem}{nth}") })
            .find(|it| !self.names.contains(it) && !self.reserved.contains(it));
        self.names.extend(name.clone());
        name.unwrap_or(stem)
    }

    /// With no check.
    pub fn lines(&self) -> Vec<String> {
        self.statements.iter().flat_map(|it| it.lines(None)).chain(self.cleanup.iter().cloned()).collect()
    }

    /// Those of `api.headers` that declare what it calls.
    pub fn headers<'a>(&self, api: &'a Api) -> impl Iterator<Item = &'a String> {
        let is_needed = |header: &&String| {
            self.statements.iter().any(|it| api.operations[it.step.operation].header.as_ref() == Some(header))
        };
        api.headers.iter().filter(is_needed)
    }

    /// Whether it may write or remove files by their names, and so must run in an empty folder.
    pub fn uses_paths(&self, api: &Api) -> bool {
        let mut parameters = self.statements.iter().flat_map(|it| &api.operations[it.step.operation].parameters);
        parameters.any(|it| matches!(it.shape, Shape::Contents { .. }))
    }

    pub fn fails_allocations(&self) -> bool {
        self.statements.iter().any(|it| it.failing.is_some())
    }
}
