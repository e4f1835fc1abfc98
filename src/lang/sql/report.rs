//! A file's rows of the index.

use serde_json::{Value, json};

use super::ir::{Action, Change, Ref};
use super::{Scripts, cursor::Name, head::Kind, shape::Shape};
use crate::base::{model::SymbolId, source::FileId};
use crate::lang::{FileReport, Import, Relation, RelationKind, Symbol};

/// How many tables one table takes columns from.
const MAX_PARENTS: usize = 32;

impl Scripts<'_> {
    fn shape(&self, at: Ref) -> Shape {
        self.shape_below(at, &mut Vec::new())
    }

    /// `seen` has the tables whose columns are being taken, none of which is gone through twice.
    fn shape_below(&self, at: Ref, seen: &mut Vec<Ref>) -> Shape {
        let (def, mut shape) = (self.def(at), Shape::default());
        seen.push(at);
        for parent in def.parents.iter().filter_map(|name| self.tables(name, at).first().copied()) {
            if !seen.contains(&parent) && seen.len() < MAX_PARENTS {
                shape.inherit(self.shape_below(parent, seen));
            }
        }
        def.edits.iter().for_each(|edit| shape.apply(&def.object.name, edit, at.file));
        for (file, change) in self.fate(at).changes {
            let Action::Alter(edits) = &change.action else { continue };
            edits.iter().for_each(|edit| shape.apply(&change.object.name, edit, file));
        }
        shape
    }

    /// What a foreign key of a table means, when it is declared in `file`.
    fn referenced(&self, table: Ref, name: &Name, file: FileId) -> Vec<Ref> {
        self.tables(name, if file == table.file { table } else { Ref { file, at: 0 } })
    }

    /// A table's `columns` and `foreign_keys`. A key follows its table to a new name, and is dropped with it.
    fn table_entries(&self, at: Ref) -> [(String, Value); 2] {
        let is_in_force = self.fate(at).is_in_force();
        self.shape(at).entries(|name, file| {
            let Some(mut fate) = self.referenced(at, name, file).first().map(|table| self.fate(*table)) else {
                return Some(name.clone());
            };
            (fate.is_in_force() || !is_in_force).then(|| fate.names.pop())?
        })
    }

    fn alterations(&self, file: FileId) -> impl Iterator<Item = &Change> {
        self.script(file).changes.iter().filter(|change| matches!(change.action, Action::Alter(_)))
    }

    /// The tables and views that a definition reads, writes, alters, is on, or names in a foreign key.
    pub(super) fn tables_used_by(&self, at: Ref) -> Vec<Ref> {
        let def = self.def(at);
        let altered = self.alterations(at.file).take(if at.at == 0 { usize::MAX } else { 0 }).map(|it| &it.object.name);
        let accessed = def.uses.accesses.iter().map(|access| &access.table);
        let names = accessed.chain(&def.object.table).chain(&def.parents).chain(altered);
        let mut used: Vec<_> = names.flat_map(|name| self.tables(name, at)).collect();
        if def.object.kind == Kind::Table {
            used.extend(self.shape(at).referenced().flat_map(|(name, file)| self.referenced(at, name, file)));
        }
        used.sort();
        used.dedup();
        used
    }

    fn migration(&self, at: Ref) -> Option<Value> {
        let script = self.script(at.file);
        let migration = script.migration.as_ref()?;
        let direction = match script.is_down(&self.def(at).span) && (at.at > 0 || migration.is_down) {
            true => "down",
            false if migration.rank.is_repeatable => "repeatable",
            false => "up",
        };
        Some(json!({
            "series": if migration.series.is_empty() { "." } else { &migration.series },
            "version": Some(&migration.version).filter(|version| !version.is_empty()),
            "order": self.order(at.file, &migration.series),
            "direction": direction,
        }))
    }

    fn symbol(&self, at: Ref) -> Symbol {
        let def = self.def(at);
        let mut symbol = def.symbol.clone();
        let mut note = |key: &str, value| _ = symbol.extra.insert(key.into(), value);
        self.migration(at).into_iter().for_each(|migration| note("migration", migration));
        let fate = self.fate(at);
        fate.end.into_iter().for_each(|(key, file)| note(key, json!(self.tree.path(file))));
        fate.names[1..].last().into_iter().for_each(|name| note("renamed_to", json!(name.qualified())));
        let place = |(file, change): &(FileId, &Change)| format!("{}:{}", self.tree.path(*file), change.span.line);
        let mut altered_in: Vec<_> = fate.changes.iter().map(place).collect();
        altered_in.dedup();
        if !altered_in.is_empty() {
            note("altered_in", json!(altered_in));
        }
        match def.object.kind {
            Kind::Index => note("columns", json!(def.indexed)),
            Kind::Table => symbol.extra.extend(self.table_entries(at)),
            Kind::Module if self.alterations(at.file).next().is_some() => {
                let alteration = |it: &Change| json!({ "table": it.object.name.qualified(), "line": it.span.line });
                note("alters", self.alterations(at.file).map(alteration).collect());
            }
            _ => {}
        }
        symbol
    }

    pub(super) fn file_report(&self, file: FileId, wants_calls: &dyn Fn(SymbolId) -> bool) -> FileReport {
        let script = self.script(file);
        let import = |(source, line): &(String, u32)| {
            let resolved = self.included(file, source);
            let is_missing = resolved.is_none();
            Import { line: *line, source: source.clone(), resolved, symbols: Vec::new(), is_missing }
        };
        let wanted = || self.refs(file).filter(|at| wants_calls(self.def(*at).symbol.id));
        let relations = |at: Ref| {
            let (from, line) = (self.def(at).symbol.id, self.def(at).symbol.line_start);
            let relation = move |to| Relation { kind: RelationKind::UsesType, from, to: self.def(to).symbol.id, line };
            self.tables_used_by(at).into_iter().map(relation)
        };
        FileReport {
            language: super::LANGUAGE,
            lines: script.defs[0].symbol.line_end,
            skipped: script.skipped.clone(),
            problems: script.problems.clone(),
            error_lines: script.error_lines.clone(),
            assumed: Vec::new(),
            symbols: self.refs(file).map(|at| self.symbol(at)).collect(),
            calls: wanted().map(|at| (self.def(at).symbol.id, self.calls_of(at))).collect(),
            imports: script.includes.iter().map(import).collect(),
            relations: wanted().flat_map(relations).collect(),
        }
    }
}
