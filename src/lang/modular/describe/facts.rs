//! What a function asserts, returns, writes and does.

use tree_sitter::Node;

use super::super::nodes::{children, line_of, quoted, split_outside, text_of};
use super::{BLOCKS, Subject};
use crate::base::model::{Fact, FactKind, Origin};
use crate::base::selector::last_name;
use crate::base::words::listed;
use crate::lang::Target;

const MAX_OF_A_KIND: usize = 40;

impl Subject<'_> {
    /// What a statement asserts, if it is an assert.
    fn asserted(&self, statement: Node) -> Option<String> {
        let written = text_of(statement, self.text).trim_end_matches(';');
        let (name, rest) = written.split_at(written.find(|c: char| c.is_whitespace() || c == '(')?);
        let operator = self.modules.grammar().asserts.iter().find(|it| listed(it.0, name))?.1;
        let rest = rest.trim();
        let is_bracketed = rest.starts_with('(') && split_outside(rest, ' ').len() == 1;
        let inner = rest.strip_prefix('(').and_then(|it| it.strip_suffix(')')).filter(|_| is_bracketed).unwrap_or(rest);
        // A comma in a character or among type arguments does not end an argument.
        let is_cut = |part: &str| part.matches('\'').count() % 2 == 1 || part.contains("::<") && !part.contains('>');
        let condition = match split_outside(inner, ',')[..] {
            ref parts if parts.iter().take(if operator.is_empty() { 1 } else { 2 }).any(|part| is_cut(part)) => {
                return None;
            }
            [first, second, ..] if !operator.is_empty() => format!("{first} {operator} {second}"),
            [first, ..] => first.into(),
            [] => return None,
        };
        Some(condition.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    /// Only asserts and a doc string may come before an assert that guards the entry.
    fn entry_asserts(&self) -> impl Iterator<Item = (String, u32)> {
        let mut statements = self.body.map(children).unwrap_or_default();
        if let [only] = statements[..]
            && listed(BLOCKS, only.kind())
        {
            statements = children(only);
        }
        let code = statements.into_iter().skip_while(|it| it.named_child(0).is_some_and(|it| it.kind() == "string"));
        code.map_while(|statement| Some((self.asserted(statement)?, line_of(statement))))
    }

    pub(super) fn facts(&self) -> Vec<Fact> {
        let fact =
            |kind, text: String, line| Fact { kind, text, expr: None, origin: None, line, via: None, incidental: None };
        let mut facts = Vec::new();
        for (text, line) in self.entry_asserts() {
            let condition = fact(FactKind::Precondition, text.clone(), line);
            facts.push(Fact { expr: Some(text), origin: Some(Origin::Assert), ..condition });
        }
        let body = &self.def().body;
        let closures: Vec<_> =
            self.captured("closure").map(|it| it.byte_range()).filter(|it| body.contains(&it.start)).collect();
        let is_own = |exit: &Node| !closures.iter().any(|it| it.start < exit.start_byte() && exit.end_byte() <= it.end);
        for exit in self.captured("exit").filter(is_own).take(MAX_OF_A_KIND) {
            let expr = Some(self.guards(exit).join(self.modules.grammar().and_not.0)).filter(|guard| !guard.is_empty());
            facts.push(Fact { expr, ..fact(FactKind::Return, quoted(exit, self.text), line_of(exit)) });
        }
        let written = self.captured("written").take(MAX_OF_A_KIND);
        facts.extend(written.map(|target| fact(FactKind::Writes, quoted(target, self.text), line_of(target))));
        for call in self.modules.calls_of(self.at).calls.into_iter().filter(|call| call.target == Target::External) {
            let name = last_name(&call.name);
            let effects = self
                .modules
                .grammar()
                .effects
                .iter()
                .filter(|it| listed(it.1, &call.name) || listed(it.1, &format!(".{name}")));
            facts.extend(
                effects.map(|effect| Fact {
                    via: Some(name.into()),
                    ..fact(FactKind::Effect, effect.0.into(), call.line)
                }),
            );
        }
        let mut seen = foldhash::HashSet::default();
        facts.retain(|fact| seen.insert((fact.kind, fact.text.clone(), fact.expr.clone())));
        facts
    }
}
