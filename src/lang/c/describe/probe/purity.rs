//! Whether a function is known to change nothing, so that a check may call it.
//!
//! It is, if it assigns only to its own variables, and all that it calls is pure too. It may stop on an assert.

use std::sync::{Mutex, PoisonError};

use foldhash::{HashMap, HashSet};

use super::super::super::ir::{Reference, Traits};
use super::super::super::parse::{Field, Kind, Node};
use super::super::super::resolve::{Scope, Want};
use super::super::{super::workspace::Item, Subject, effects, examine};
use super::library::is_pure_function;
use crate::base::{model::ConnectionType, words::listed};
use crate::lang::condition::PURE_METHODS;
use crate::lang::{FrontEnd, Function, Target};

/// A closure that is larger than this is not looked through.
const MAX_FUNCTIONS: usize = 64;

/// What one function calls in the project, unless it is impure itself.
type Callees = Option<Vec<Function>>;

/// Those of each function that has been looked at, since that takes a run of the preprocessor.
#[derive(Default)]
pub(crate) struct Purities(Mutex<HashMap<Function, Callees>>);

impl<'w> Subject<'_, 'w> {
    /// Fails unless all that `name` may mean in the subject is pure, and says whether that is the system's function.
    pub(super) fn allow_function(&self, name: &str) -> Result<bool, String> {
        let found = self.resolver.find_name(name.into(), &Scope::of(self.item), Want::Any);
        if found.iter().any(|found| found.item.traits.has(Traits::VIRTUAL)) {
            return self.allow_any_named(name).map(|()| false);
        }
        let defined =
            found.iter().map(|found| found.item.function().and_then(|_| self.resolver.definition(found.item)));
        match defined.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty()) {
            Some(all) => all.into_iter().try_for_each(|item| self.allow_call(item)).map(|()| false),
            None if is_pure_function(name) && found.iter().all(|found| found.item.function().is_some()) => Ok(true),
            None if found.is_empty() && !effects::is_library_function(name) => {
                Err(format!("there is no `{name}`, or it is not known to be pure"))
            }
            None => Err(format!("`{name}` is not known to be pure")),
        }
    }

    /// The same for a member or a qualified name, which may mean any function of that name that the subject can see.
    pub(super) fn allow_any_named(&self, name: &str) -> Result<(), String> {
        let (workspace, resolver) = (self.workspace, self.resolver);
        let is_near = |item: &Item<'w>| {
            let is_seen = |it: Item| self.item.unit.sees(it.span.file);
            let is_virtual =
                resolver.member_declaration(*item).is_some_and(|declared| !resolver.overridden(declared).is_empty());
            resolver.class_of(*item).is_none_or(is_seen) || is_virtual
        };
        let named = workspace.files_defining(name).into_iter().flat_map(|file| workspace.named_in(file, name.into()));
        let all: Vec<_> =
            named.filter(|item| item.function().is_some() && item.body().is_some()).filter(is_near).collect();
        if all.is_empty() && !listed(PURE_METHODS, name) && !is_pure_function(name) {
            return Err(format!("`{name}` is not known to be pure"));
        }
        all.into_iter().try_for_each(|item| self.allow_call(item))
    }

    fn allow_call(&self, item: Item<'w>) -> Result<(), String> {
        let (mut open, mut seen) = (vec![item.handle()], HashSet::default());
        while let Some(function) = open.pop() {
            let callees = self.pure_callees(function).filter(|_| seen.len() < MAX_FUNCTIONS);
            let callees = callees.ok_or_else(|| format!("`{}` is not known to be pure", item.qualified_name()))?;
            open.extend(callees.into_iter().filter(|&callee| seen.insert(callee)));
        }
        Ok(())
    }

    fn pure_callees(&self, function: Function) -> Callees {
        let known = || self.workspace.purities.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(callees) = known().get(&function) {
            return callees.clone();
        }
        let callees = examine(self.workspace, &[function], |subject| subject.callees_if_pure()).remove(0);
        known().insert(function, callees.clone());
        callees
    }

    fn callees_if_pure(&self) -> Callees {
        if self.item.body().is_none() {
            // A pure virtual does what its overriders do, and its callers list those.
            return Some(Vec::new());
        }
        let body = self.node.filter(|_| !self.item.traits.has(Traits::BROKEN))?.field(Field::Body)?;
        let is_opaque = |word| matches!(word, "asm" | "__asm" | "__asm__" | "volatile" | "new" | "delete" | "throw");
        if self.tokens.iter().any(|token| is_opaque(token.text))
            || body.descendants().any(|node| self.writes_outside(node))
        {
            return None;
        }
        let mut callees = Vec::new();
        for call in
            self.resolver.calls(self.item).calls.iter().filter(|call| call.connection_type != ConnectionType::Reference)
        {
            let name = call.name.rsplit("::").next().unwrap_or_default().trim_start_matches("__builtin_");
            let is_harmless = is_pure_function(name)
                || call.name.contains("::") && listed(PURE_METHODS, name)
                || effects::effects_of(name) == ["aborts"];
            match call.target {
                _ if call.connection_type == ConnectionType::Inactive => {}
                Target::Function(callee) => callees.push(callee),
                Target::External if is_harmless => {}
                _ => return None,
            }
        }
        Some(callees)
    }

    fn writes_outside(&self, node: Node) -> bool {
        let target = match node.kind() {
            Kind::AssignmentExpression => node.field(Field::Left),
            Kind::UpdateExpression => node.field(Field::Argument),
            _ => return false,
        };
        let Some(name) = target.map(Node::unparenthesized).filter(|it| it.kind() == Kind::Identifier).map(Node::text)
        else {
            return true;
        };
        // A variable of the same name outside may be the one that is meant.
        let is_shared =
            self.data_named(name, &Scope::of(self.item), Want::Any).next().is_some() && !self.is_parameter(name);
        let declared = self.node.into_iter().flat_map(Node::descendants).filter(|it| it.kind() == Kind::Declaration);
        let is_static = declared
            .map(Node::tokens)
            .any(|it| ["static", name].iter().all(|word| it.iter().any(|token| token.text == *word)));
        let mut locals = self.item.body().into_iter().flat_map(|body| &body.locals).filter(|local| local.name == name);
        is_shared || is_static || !self.is_local(name) || locals.any(|local| local.ty.reference != Reference::None)
    }
}
