//! From what a definition uses to its edges and hints.

use super::ir::{Ref, Site};
use super::{Scripts, head::Kind, keywords::SELDOM_CALLED};
use crate::base::model::ConnectionType;
use crate::lang::{Call, Calls, Hint, Target};

/// How many places that run a string are listed for one definition. One more hint counts the rest.
const MAX_DYNAMIC: usize = 500;
const MAX_CANDIDATES_NAMED: usize = 8;

impl Scripts<'_> {
    pub(super) fn calls_of(&self, caller: Ref) -> Calls {
        let mut calls = Calls::default();
        for (number, site) in (0..).zip(&self.def(caller).uses.sites) {
            self.add_site(&mut calls, number, site, caller);
        }
        calls.hints.extend(self.reflection_hints(caller));
        calls.hints.extend(self.hook_hints(caller));
        calls.hints.sort_by_key(|hint| hint.line);
        calls
    }

    fn places(&self, all: &[Ref]) -> String {
        let place = |at: &Ref| {
            let def = self.def(*at);
            let types = def.object.argument_types.as_ref().map(|types| format!("({})", types.join(", ")));
            format!("{}{} in {}", def.symbol.qualified_name, types.unwrap_or_default(), self.tree.path(at.file))
        };
        let more = (all.len() > MAX_CANDIDATES_NAMED).then(|| "and more".into());
        all.iter().take(MAX_CANDIDATES_NAMED).map(place).chain(more).collect::<Vec<_>>().join("; ")
    }

    fn add_site(&self, calls: &mut Calls, number: u32, site: &Site, caller: Ref) {
        let mut add = |connection_type, name: &str, target| {
            calls.calls.push(Call::new(number, site.line, connection_type, name.into(), target));
        };
        let found = self.resolve(Kind::Routine, &site.name, site.arguments, caller);
        for &callee in &found {
            let connection_type = if found.len() == 1 { ConnectionType::Direct } else { ConnectionType::Indirect };
            add(connection_type, &self.def(callee).symbol.name, Target::Function(self.handle(callee)));
        }
        let note = match found.len() {
            1 => return,
            0 if site.name.schema.is_none() && SELDOM_CALLED.has(&site.name.key) => return,
            0 => {
                let (name, namesakes) =
                    (site.name.qualified().to_lowercase(), self.resolve(Kind::Routine, &site.name, None, caller));
                if namesakes.is_empty() {
                    return add(ConnectionType::Direct, &name, Target::External);
                }
                add(ConnectionType::Indirect, &name, Target::Unresolved);
                format!("no definition takes this many arguments; candidates: {}", self.places(&namesakes))
            }
            _ => format!("several definitions fit; candidates: {}", self.places(&found)),
        };
        calls.hints.push(Hint::dynamic_call(site.line, site.name.qualified(), note, !found.is_empty()));
    }

    fn reflection_hints(&self, caller: Ref) -> Vec<Hint> {
        let def = self.def(caller);
        let hint = |(expression, line): &(String, u32), note| Hint {
            kind: "reflection",
            line: *line,
            expression: expression.clone(),
            note,
            resolved: false,
        };
        let (listed, rest) = def.uses.dynamic.split_at(def.uses.dynamic.len().min(MAX_DYNAMIC));
        let mut hints: Vec<_> = listed.iter().map(|it| hint(it, "runs SQL from a string".into())).collect();
        hints.extend(
            rest.first().map(|it| hint(it, format!("the first of {} more that run SQL from a string", rest.len()))),
        );
        if def.symbol.extra.contains_key("opaque") {
            let language = def.symbol.extra.get("language").and_then(|it| it.as_str()).unwrap_or_default();
            let note = "its body is not SQL, and what that calls is not known".into();
            hints.push(hint(&(format!("LANGUAGE {language}"), def.span.line), note));
        }
        hints
    }

    /// One for a trigger itself, and one for each trigger that a write fires.
    fn hook_hints(&self, caller: Ref) -> Vec<Hint> {
        let def = self.def(caller);
        let hint = |line, expression, note, resolved| Hint { kind: "db_hook", line, expression, note, resolved };
        let mut hints = Vec::new();
        if def.object.kind == Kind::Trigger {
            let note = format!("the database runs it {}", self.firing(caller));
            hints.push(hint(def.span.line, def.symbol.qualified_name.clone(), note, true));
        }
        for access in &def.uses.accesses {
            for trigger in self.fired_by(access, caller) {
                let expression = format!("{} {}", access.operation.word(), access.table.qualified());
                let routines = self.def(trigger).uses.sites.iter();
                let mut callees: Vec<_> = routines
                    .flat_map(|site| self.resolve(Kind::Routine, &site.name, site.arguments, trigger))
                    .collect();
                callees.sort();
                callees.dedup();
                let mut note = format!("fires {}, {}", self.places(&[trigger]), self.firing(trigger));
                if !callees.is_empty() {
                    note += &format!(", which calls {}", self.places(&callees));
                }
                hints.push(hint(access.line, expression, note, false));
            }
        }
        hints
    }

    /// Such as "after insert or update on film".
    fn firing(&self, trigger: Ref) -> String {
        let def = self.def(trigger);
        let Some(table) = &def.object.table else { return "on an event of its own".into() };
        let timing = def.symbol.extra.get("timing").and_then(|it| it.as_str()).unwrap_or_default();
        let operations: Vec<_> = def.operations.iter().map(|it| it.word()).collect();
        format!("{timing} {} on {}", operations.join(" or "), table.qualified())
    }
}
