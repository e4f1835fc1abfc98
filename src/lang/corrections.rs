//! What a compiler's index said of inferred calls and relations, and the laying of it over them.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use ustr::Ustr;

use super::{Call, Calls, FileReport, Languages, Relation, RelationKind, Target, catalog::Key, questions};
use crate::base::model::{ConnectionType, SymbolId};

/// By symbol, as JSON that is read when it is needed. It holds only symbols whose files are as they were.
pub(crate) type Corrections = HashMap<SymbolId, Box<str>>;

/// A symbol and its file.
pub(crate) type Filed = (SymbolId, Ustr);

/// What the compiler said of one symbol.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Correction {
    /// The `digest` of the inferred calls that this is about. Another header, flag or callee gives another.
    pub inferred: u64,
    /// The sites of those that the compiler has too.
    pub confirmed: Vec<u32>,
    /// The sites of those that it does not have.
    pub refuted: Vec<u32>,
    /// The targets of each call that inference missed or mistook.
    pub added: Vec<Vec<AddedCall>>,
    pub relations: Vec<(RelationKind, Filed)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct AddedCall {
    pub line: u32,
    pub connection_type: ConnectionType,
    pub name: Ustr,
    /// `None` if it is outside the project.
    pub callee: Option<Filed>,
    pub via_macro: Option<Ustr>,
}

/// A compiler's index has no pointer's targets and no overriders, so those may change freely.
fn is_by_name(connection_type: ConnectionType) -> bool {
    !matches!(connection_type, ConnectionType::Indirect | ConnectionType::Override)
}

/// Of calls as site, line, type, name and callee.
pub(crate) fn digest(calls: impl Iterator<Item = (u32, u32, ConnectionType, Ustr, Option<SymbolId>)>) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    for (site, line, connection_type, name, callee) in calls.filter(|call| is_by_name(call.2)) {
        hasher
            .update(format!("{site} {line} {connection_type} {name} {}\n", callee.map_or(0, SymbolId::get)).as_bytes());
    }
    hasher.digest()
}

impl Languages<'_> {
    fn correction(&self, symbol: SymbolId) -> Option<Correction> {
        serde_json::from_str(self.corrections.get(&symbol)?).ok()
    }

    /// Leaves the calls as they are if they are not those that the compiler's were compared with.
    pub fn correct_calls(&self, caller: SymbolId, calls: &mut Calls) {
        let Some(Correction { inferred, confirmed, refuted, added, .. }) = self.correction(caller) else { return };
        let essence = |it: &Call| (it.site, it.line, it.connection_type, it.name, it.target.function().map(|to| to.id));
        if digest(calls.calls.iter().map(essence)) != inferred {
            return;
        }
        let first_site = calls.calls.iter().map(|call| call.site + 1).max().unwrap_or(0);
        let added = (first_site..).zip(&added).flat_map(|(site, targets)| targets.iter().map(move |it| (site, it)));
        let Some(added) = added.map(|(site, it)| self.added_call(site, it)).collect::<Option<Vec<_>>>() else { return };
        for call in calls.calls.iter().filter(|it| it.target == Target::Unresolved && refuted.contains(&it.site)) {
            let hints = calls.hints.iter_mut().filter(|hint| hint.line == call.line && *hint.expression == *call.name);
            hints.for_each(|hint| hint.resolved = true);
        }
        calls.calls.retain(|call| !refuted.contains(&call.site));
        for call in &mut calls.calls {
            call.is_from_compiler = is_by_name(call.connection_type) && confirmed.contains(&call.site);
        }
        if !added.is_empty() {
            calls.calls.extend(added);
            calls.calls.sort_by_key(|call| call.line);
        }
    }

    /// `None` if its callee is gone.
    fn added_call(&self, site: u32, call: &AddedCall) -> Option<Call> {
        let &AddedCall { line, connection_type, name, callee, via_macro } = call;
        let target = match callee {
            None => Target::External,
            Some((id, path)) => {
                questions::ask([Key::text(&path)]);
                let file = self.tree.find(&path).filter(|&file| !self.tree.file(file).include_only)?;
                Target::Function(self.covering(file)?.functions_in(file).into_iter().find(|it| it.id == id)?)
            }
        };
        Some(Call { site, line, connection_type, name, target, via_macro, is_from_compiler: true })
    }

    pub fn correct_report(&self, report: &mut FileReport) {
        if self.corrections.is_empty() {
            return;
        }
        report.calls.iter_mut().for_each(|(caller, calls)| self.correct_calls(*caller, calls));
        for symbol in &report.symbols {
            let Some(Correction { relations, .. }) = self.correction(symbol.id) else { continue };
            questions::ask(relations.iter().map(|(_, (_, file))| Key::text(file)));
            if relations.is_empty() || relations.iter().any(|(_, (id, _))| !self.corrections.contains_key(id)) {
                continue;
            }
            let (from, line) = (symbol.id, symbol.line_start);
            report.relations.retain(|it| it.from != from || relations.iter().all(|new| new.0 != it.kind));
            report.relations.extend(relations.iter().map(|&(kind, (to, _))| Relation { kind, from, to, line }));
        }
    }
}
