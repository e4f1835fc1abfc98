//! States a function's postconditions after one of a script's calls.

use super::Script;
use super::literal::{comment, declaration};
use crate::base::model::Place;
use crate::base::words::identifiers;
use crate::check::generate::api::{Api, Callee, Returns};
use crate::lang::{Caller, Restated, restate};

/// A value from before the call.
pub(crate) struct Saved {
    pub name: String,
    pub declaration: String,
    expression: String,
}

struct Call<'c> {
    script: &'c mut Script,
    api: &'c Api,
    at: usize,
    saved: &'c mut Vec<Saved>,
}

impl Caller for Call<'_> {
    fn argument(&self, parameter: &str) -> Option<String> {
        let statement = &self.script.statements[self.at];
        let parameters = &self.api.operations[statement.step.operation].parameters;
        parameters.iter().position(|it| it.name == parameter).map(|at| statement.arguments[at].clone())
    }

    fn receiver(&self) -> Option<String> {
        let statement = &self.script.statements[self.at];
        match self.api.operations[statement.step.operation].callee {
            Callee::Method(_) => statement.arguments.first().cloned(),
            Callee::Constructor => statement.result.as_ref().map(|it| it.0.clone()),
            _ => None,
        }
    }

    fn result(&mut self) -> Option<String> {
        self.script.name_result(self.api, self.at)
    }

    fn save(&mut self, expression: String) -> String {
        if let Some(known) = self.saved.iter().find(|it| it.expression == expression) {
            return known.name.clone();
        }
        let head = expression.split(['(', '[']).find(|it| !it.is_empty()).unwrap_or_default();
        let name = self.script.name(&format!("old_{}", identifiers(head).next_back().unwrap_or("value")));
        let declaration =
            format!("{} {name} = {expression};", if self.api.unit.is_cpp() { "auto" } else { "__auto_type" });
        self.saved.push(Saved { name: name.clone(), declaration, expression });
        name
    }

    fn index(&mut self, wish: &str) -> String {
        if self.script.names.contains(wish) { self.script.name(wish) } else { wish.into() }
    }
}

impl Script {
    /// Gives a statement's result a variable, if it has none and can.
    pub fn name_result(&mut self, api: &Api, at: usize) -> Option<String> {
        let statement = &self.statements[at];
        let operation = &api.operations[statement.step.operation];
        let has_none = matches!(operation.returns, Returns::Nothing) || matches!(operation.callee, Callee::Constructor);
        if statement.result.is_none() && !has_none && statement.repetition.is_none() && !statement.step.has_thrown {
            let name = self.name("result");
            let declared = declaration(if api.unit.is_cpp() { "auto" } else { &operation.returns_spelt }, &name);
            self.statements[at].result = Some((name, declared));
        }
        self.statements[at].result.as_ref().map(|it| it.0.clone())
    }

    /// `saved` gains what must be declared between the statement's setup and its call.
    pub fn restate(&mut self, api: &Api, at: usize, condition: &str, saved: &mut Vec<Saved>) -> Option<Restated> {
        let count = saved.len();
        let restated = restate(condition, &mut Call { script: self, api, at, saved });
        if restated.is_none() {
            saved.truncate(count);
        }
        restated
    }

    /// Its lines, with the check of that slot after the first call in which it fails. That is an assert if the call is
    /// one of the check's own function, and else a note.
    pub fn lines_showing(&self, api: &Api, function: &Place, slot: u32, expr: &str) -> Vec<String> {
        let Some(at) = self.statements.iter().position(|it| it.step.violated.contains(&slot)) else {
            return self.lines();
        };
        let (mut script, mut saved) = (self.clone(), Vec::new());
        let is_direct = api.operations[self.statements[at].step.operation].place == *function;
        let check = match is_direct.then(|| script.restate(api, at, expr, &mut saved)).flatten() {
            Some(Restated { heads, test }) => format!("{heads}assert({test});"),
            None => format!("/* false here: {} */", comment(expr)),
        };
        script.statements[at].setup.extend(saved.into_iter().map(|it| it.declaration));
        let mut lines = Vec::new();
        for (place, statement) in script.statements.iter().enumerate() {
            lines.extend(statement.lines(None));
            lines.extend((place == at).then(|| check.clone()));
        }
        lines.into_iter().chain(script.cleanup).collect()
    }
}
