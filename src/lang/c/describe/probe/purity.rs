//! Whether a condition is known to change nothing.
//!
//! It is, if each function that it may come to is pure. That one assigns only to its own variables, and comes only to
//! pure functions too. It may stop on an assert. The resolver says which functions those are.

use std::sync::{Mutex, PoisonError};

use foldhash::{HashMap, HashSet};

use super::super::super::ir::{Body, Traits};
use super::super::super::lex::Class;
use super::super::super::lower::whole_body;
use super::super::super::preprocess::{self, Token};
use super::super::super::resolve::{Found, Reach, Resolver, Scope, is_writing_operator};
use super::super::{super::keywords, Subject, effects, examine};
use super::library::is_pure_function;
use crate::base::words::listed;
use crate::lang::Function;

/// A closure that is larger than this is not looked through.
const MAX_FUNCTIONS: usize = 64;

const OPAQUE_WORDS: &str = "asm __asm __asm__ volatile new delete throw cleanup __cleanup__";

/// Whether each function that has been looked at is pure but for its callees, since that takes a run of the preprocessor.
#[derive(Default)]
pub(crate) struct Purities(Mutex<HashMap<Function, bool>>);

fn impure(name: &str) -> String {
    format!("`{name}` is not known to be pure")
}

fn is_pure_outside(name: &str) -> bool {
    is_pure_function(name.trim_start_matches("__builtin_"))
}

/// Whether code that is not parsed may call or write.
fn may_have_effect(tokens: &[Token]) -> bool {
    let calls = |pair: &[Token]| {
        let name = pair[0].text;
        let is_harmless = keywords::is_keyword(name) || is_pure_outside(name) || name == "defined";
        pair[1].text == "(" && pair[0].class != Class::Punct && !is_harmless
    };
    tokens.windows(2).any(calls)
        || tokens.iter().any(|it| is_writing_operator(it.text) || listed(OPAQUE_WORDS, it.text))
}

impl<'w> Subject<'_, 'w> {
    pub(super) fn allow_condition(&self, body: &Body) -> Result<(), String> {
        self.allow(self.resolver.reach(Scope::of(self.item), body, true).map_err(|name| impure(&name))?)
    }

    /// Fails unless a copy of the body's value can be made and ended unseen.
    pub(super) fn allow_copy(&self, body: &Body) -> Result<(), String> {
        let reach = self.resolver.reach_of_copy(Scope::of(self.item), body).map_err(|name| impure(&name));
        reach.and_then(|reach| self.allow(reach)).map_err(|why| format!("`old` would copy an object, and {why}"))
    }

    fn allow(&self, reach: Reach<'w>) -> Result<(), String> {
        if let Some(name) = reach.outside.iter().find(|name| !is_pure_outside(name)) {
            if effects::is_library_function(name) || self.is_cpp() || self.declares_function(name, None) {
                return Err(impure(name));
            }
            return Err(format!("there is no `{name}`, or it is not known to be pure"));
        }
        match reach.functions.iter().find(|found| !self.is_pure(found)) {
            Some(found) => Err(impure(&found.item.qualified_name())),
            None => Ok(()),
        }
    }

    fn is_pure(&self, function: &Found<'w>) -> bool {
        let (mut open, mut seen, mut count) = (vec![function.clone()], HashSet::default(), 0);
        while let Some(Found { item, bindings }) = open.pop() {
            // A template may come to other functions with other arguments.
            let is_generic = !bindings.all().is_empty();
            if !seen.insert(item) && !is_generic {
                continue;
            }
            count += 1;
            let Some(body) = item.body().filter(|_| count <= MAX_FUNCTIONS && self.is_pure_alone(item.handle())) else {
                return false;
            };
            let resolver = Resolver::new(self.workspace, item.unit);
            let Ok(reach) = resolver.reach(Scope { bindings, ..Scope::of(item) }, body, false) else { return false };
            let is_harmless = |name: &str| is_pure_outside(name) || effects::effects_of(name) == ["aborts"];
            if !reach.outside.iter().all(|name| is_harmless(name)) {
                return false;
            }
            open.extend(reach.functions.into_iter().filter(|callee| callee.item != item));
        }
        true
    }

    fn is_pure_alone(&self, function: Function) -> bool {
        let known = || self.workspace.purities.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&is_pure) = known().get(&function) {
            return is_pure;
        }
        let is_pure = examine(self.workspace, &[function], |subject| subject.changes_nothing_itself()).remove(0);
        known().insert(function, is_pure);
        is_pure
    }

    fn changes_nothing_itself(&self) -> bool {
        let Some(node) = self.node.filter(|_| !self.item.traits.has(Traits::BROKEN)) else { return false };
        // What is kept of a body of C lacks its assignments.
        let whole = if self.is_cpp() { None } else { whole_body(self.source, self.item.decl(), node) };
        let Some(body) = whole.as_ref().or(self.item.body()) else { return false };
        !self.tokens.iter().any(|token| listed(OPAQUE_WORDS, token.text))
            && !self.resolver.writes_outside(self.item, body)
            && !self.may_act_in_other_arms()
            && !self.may_act_in_defaults()
    }

    /// The real build may take an arm that focal does not, by a system header's macro or a flag of its own.
    fn may_act_in_other_arms(&self) -> bool {
        let mut arms = self
            .source
            .output
            .arms
            .iter()
            .filter(|arm| !arm.active && arm.file == self.item.span.file && self.range().contains(&arm.text.start));
        arms.any(|arm| {
            let text = self.script.slice(arm.text.start, arm.text.end);
            arm.condition() != "#if 0" && may_have_effect(&preprocess::expand_text(self.source, text, true, &|_| false))
        })
    }

    fn may_act_in_defaults(&self) -> bool {
        let mut declarations = self.resolver.prototypes(self.item);
        declarations.push(self.item);
        declarations.retain(|item| item.function().is_some_and(|it| usize::from(it.required) < it.params.len()));
        declarations.iter().any(|item| {
            let text = self.with_text(item.span.file, |script| script.slice(item.span.start, item.span.end).to_owned());
            let tokens = preprocess::expand_text(self.source, self.source.arena.alloc_str(&text), true, &|_| false);
            default_arguments(&tokens).any(may_have_effect)
        })
    }
}

/// Each, with the parameter that follows it.
fn default_arguments<'t, 'a>(declaration: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let (mut depth, mut starts, mut end) = (0, Vec::new(), declaration.len());
    for (at, token) in declaration.iter().enumerate() {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        if token.text == "=" && depth == 1 {
            starts.push(at + 1);
        } else if depth == 0 && !starts.is_empty() {
            end = at;
            break;
        }
    }
    starts.push(end + 1);
    (1..starts.len()).map(move |at| &declaration[starts[at - 1]..starts[at] - 1])
}
