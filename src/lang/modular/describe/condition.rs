//! Checks that a condition is one expression with no side effect, about things that exist.

use super::super::{Modules, module::Ref, nodes::text_of, resolve::Resolver, syntax::Syntax};
use crate::base::words::listed;
use crate::lang::Condition;

impl Modules<'_> {
    pub(in super::super) fn check_condition(&self, function: Ref, condition: Condition) -> Result<(), String> {
        // A library's name is bound nowhere, and is known only by its use.
        let is_used = |name: &str| {
            self.examine(&[function], |it| it.captured("name").any(|node| text_of(node, it.text) == name))[0]
        };
        let names = self.names_in(function, condition.expr.trim())?;
        condition.check_names(&names, |name| Resolver::new(self).is_bound(name.into(), function) || is_used(name))
    }

    /// Those that are neither the language's own nor declared in the expression.
    fn names_in(&self, function: Ref, expr: &str) -> Result<Vec<String>, String> {
        let (grammar, dialect) = (self.grammar(), self.dialect(function.file));
        let (before, after) = grammar.condition_frame;
        // In brackets, nothing but one expression parses.
        let text = format!("{before}({expr}\n){after}");
        let malformed = || format!("it is not one expression of {}", dialect.name);
        let syntax = Syntax::parse(dialect, &text).ok_or_else(malformed)?;
        if expr.is_empty() || syntax.root().has_error() {
            return Err(malformed());
        }
        let captures = syntax.bodies(syntax.node_at(&(before.len()..text.len() - after.len())).ok_or_else(malformed)?);
        let of = |wanted| captures.iter().filter(move |it| it.0 == wanted).map(|it| text_of(it.1, &text));
        if let Some(effect) = of("effect").next() {
            return Err(format!("`{effect}` has a side effect"));
        }
        let is_free = |name: &&str| !listed(grammar.built_ins, name) && !of("bound").any(|bound| bound == *name);
        Ok(of("name").filter(is_free).map(Into::into).collect())
    }
}
