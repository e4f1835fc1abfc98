//! What becomes of a definition: the later statements that alter, rename, replace or drop it.
//!
//! Statements are ordered within a *run*: a series of migrations, or else one file. Another run's changes count only if
//! it has no definition of its own and this one is the nearest. What undoes a migration never counts.

use std::sync::Arc;

use super::ir::{Action, Change, Entry, Object, Ref, Span};
use super::migration::{Migration, Rank};
use super::{Scripts, cursor::Name, head::Kind, is_test, lex::Dialect, outline::Topic};
use crate::base::source::{FileId, shared_folders};
use crate::lang::questions::Memo;

/// How many names a table is followed through.
pub(super) const MAX_RENAMES: usize = 64;

/// Answers by name.
pub(super) struct ByName<T>(Memo<String, Arc<T>>);

impl<T> Default for ByName<T> {
    fn default() -> Self {
        Self(Memo::default())
    }
}

impl<T> ByName<T> {
    pub fn get(&self, key: &str, work: impl FnOnce() -> T) -> Arc<T> {
        self.0.get(key.into(), || work().into())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Run {
    Series(String),
    File(FileId),
}

/// Where a statement comes. Those of one run sort together, in the order that they are run.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment {
    pub run: Run,
    rank: Rank,
    pub file: FileId,
    offset: usize,
}

pub(super) struct Step {
    pub moment: Moment,
    pub entry: Entry,
}

pub(super) struct Fate<'s> {
    /// Each name that it has had, the last of which it keeps.
    pub names: Vec<Name>,
    pub changes: Vec<(FileId, &'s Change)>,
    /// `replaced_in` or `dropped_in`, and the file.
    pub end: Option<(&'static str, FileId)>,
    pub is_down: bool,
}

impl Fate<'_> {
    pub fn is_in_force(&self) -> bool {
        self.end.is_none() && !self.is_down
    }
}

impl Scripts<'_> {
    pub(super) fn moment(&self, file: FileId, span: &Span) -> Moment {
        let (run, rank) = match &self.script(file).migration {
            Some(migration) => (Run::Series(migration.series.clone()), migration.rank.clone()),
            None => (Run::File(file), Rank::default()),
        };
        Moment { run, rank, file, offset: span.bytes.start }
    }

    pub(super) fn subject(&self, file: FileId, entry: Entry) -> (&Object, &Span) {
        let script = self.script(file);
        match entry {
            Entry::Def(at) => (&script.defs[at as usize].object, &script.defs[at as usize].span),
            Entry::Change(at) => (&script.changes[at as usize].object, &script.changes[at as usize].span),
        }
    }

    /// The statements that bear on a name, in order.
    pub(super) fn steps(&self, key: &str) -> Arc<Vec<Step>> {
        self.steps.get(key, || {
            let mut steps = Vec::new();
            for file in self.files_with(Topic::Touches, key) {
                let entries = self.script(file).entries.get(key).into_iter().flatten();
                steps.extend(
                    entries.map(|&entry| Step { moment: self.moment(file, self.subject(file, entry).1), entry }),
                );
            }
            steps.sort_by(|a, b| a.moment.cmp(&b.moment));
            steps
        })
    }

    /// The changes that other runs make to a definition in `file`. A file that is no migration may never be run, so it
    /// only alters, and only what is in no migration either.
    fn foreign_changes<'a>(&self, steps: &'a [Step], file: FileId, own: &Run, object: &Object) -> Vec<&'a Step> {
        let defines = |step: &&Step| {
            matches!(step.entry, Entry::Def(_)) && self.subject(step.moment.file, step.entry).0.may_be(object)
        };
        let mut changes = Vec::new();
        for run in steps.chunk_by(|a, b| a.moment.run == b.moment.run).filter(|run| run[0].moment.run != *own) {
            let counts = |step: &&Step| match step.entry {
                Entry::Change(_) if is_test(self.tree.path(step.moment.file)) && !is_test(self.tree.path(file)) => {
                    false
                }
                Entry::Change(_) if matches!(step.moment.run, Run::Series(_)) => true,
                Entry::Change(at) => {
                    matches!(own, Run::File(_))
                        && matches!(self.script(step.moment.file).changes[at as usize].action, Action::Alter(_))
                }
                Entry::Def(_) => false,
            };
            if !run.iter().any(|step| counts(&step)) || run.iter().any(|step| defines(&step)) {
                continue;
            }
            let nearness = |other| shared_folders(self.tree.path(run[0].moment.file), self.tree.path(other));
            if steps.iter().filter(defines).all(|other| nearness(other.moment.file) <= nearness(file)) {
                changes.extend(run.iter().filter(counts));
            }
        }
        changes
    }

    /// The earlier definition in its run that `CREATE ... IF NOT EXISTS` leaves in force.
    fn yields_to(&self, at: Ref, since: &Moment) -> Option<FileId> {
        let def = Some(self.def(at)).filter(|def| def.yields)?;
        let steps = self.steps(&def.object.name.key);
        let earlier = steps[..steps.partition_point(|step| step.moment < *since)].iter().rev();
        for Step { moment, entry } in earlier.take_while(|step| step.moment.run == since.run) {
            let (script, (other, span)) = (self.script(moment.file), self.subject(moment.file, *entry));
            match *entry {
                _ if script.is_down(span) || !other.may_be(&def.object) => {}
                Entry::Def(_) if other.name.has_schema_of(&def.object.name) => return Some(moment.file),
                Entry::Change(at) if !matches!(script.changes[at as usize].action, Action::Alter(_)) => return None,
                _ => {}
            }
        }
        None
    }

    pub(super) fn fate(&self, at: Ref) -> Fate<'_> {
        let def = self.def(at);
        let (mut object, mut since) = (def.object.clone(), self.moment(at.file, &def.span));
        let is_down = self.script(at.file).is_down(&def.span);
        let end = self.yields_to(at, &since).filter(|_| !is_down).map(|file| ("replaced_in", file));
        let mut fate = Fate { names: vec![object.name.clone()], changes: Vec::new(), end, is_down };
        'names: while fate.is_in_force() && fate.names.len() <= MAX_RENAMES && !object.name.key.is_empty() {
            let (steps, run) = (self.steps(&object.name.key), since.run.clone());
            let later = steps[steps.partition_point(|step| step.moment <= since)..].iter();
            let known = object.clone();
            let foreign = std::iter::once_with(|| self.foreign_changes(&steps, at.file, &run, &known)).flatten();
            for Step { moment, entry } in later.take_while(|step| step.moment.run == run).chain(foreign) {
                let (script, (other, span)) = (self.script(moment.file), self.subject(moment.file, *entry));
                if script.is_down(span) || !other.may_be(&object) {
                    continue;
                }
                let change = match *entry {
                    Entry::Change(at) => &script.changes[at as usize],
                    Entry::Def(other_at) => {
                        let is_same = other.name.has_schema_of(&object.name) && other.name.has_case_of(&object.name);
                        if is_same && !script.defs[other_at as usize].yields {
                            fate.end = Some(("replaced_in", moment.file));
                            break 'names;
                        }
                        continue;
                    }
                };
                match &change.action {
                    Action::Alter(_) => fate.changes.push((moment.file, change)),
                    Action::Drop => {
                        fate.end = Some(("dropped_in", moment.file));
                        break 'names;
                    }
                    Action::Rename(name) => {
                        fate.changes.push((moment.file, change));
                        object.name = Name { schema: name.schema.clone().or(object.name.schema), ..name.clone() };
                        fate.names.push(object.name.clone());
                        since = moment.clone();
                        continue 'names;
                    }
                }
            }
            break;
        }
        if fate.is_in_force() {
            fate.end = self.loss_of_table(at).map(|file| ("dropped_in", file));
        }
        fate
    }

    /// The file that later drops the table of an index or trigger, or a column of an index, and that along with it.
    fn loss_of_table(&self, at: Ref) -> Option<FileId> {
        let def = self.def(at);
        let mut table = Object::new(Kind::Table, def.object.table.clone()?);
        let (mut since, mut columns) = (self.moment(at.file, &def.span), def.indexed.clone());
        // MySQL keeps an index while it has any column.
        let least =
            if self.script(at.file).dialect == Some(Dialect::MySql) { columns.len().min(1) } else { columns.len() };
        'names: for _ in 0..MAX_RENAMES {
            let (steps, run) = (self.steps(&table.name.key), since.run.clone());
            let later = steps[steps.partition_point(|step| step.moment <= since)..].iter();
            for Step { moment, entry } in later.take_while(|step| step.moment.run == run) {
                let (script, Entry::Change(at)) = (self.script(moment.file), *entry) else { continue };
                let Change { object, action, span } = &script.changes[at as usize];
                match action {
                    _ if script.is_down(span) || !object.may_be(&table) => {}
                    Action::Drop => return Some(moment.file),
                    Action::Rename(name) => {
                        (table.name, since) = (name.clone(), moment.clone());
                        continue 'names;
                    }
                    Action::Alter(edits) => edits.iter().for_each(|edit| edit.apply_to_names(&mut columns)),
                }
                if columns.len() < least {
                    return Some(moment.file);
                }
            }
            break;
        }
        None
    }

    /// A migration's place in its series, from 1.
    pub(super) fn order(&self, file: FileId, series: &str) -> Option<usize> {
        let orders = self.orders.get(series, || {
            let files = self.files_with(Topic::Series, series).into_iter();
            let mut ranked: Vec<_> = files
                .filter_map(|file| Some((Migration::at(self.tree.path(file))?, file)))
                .filter(|(it, _)| it.series == series && !it.is_down)
                .map(|(it, file)| (it.rank, file))
                .collect();
            ranked.sort();
            ranked.into_iter().map(|it| it.1).zip(1..).collect()
        });
        orders.get(&file).copied()
    }
}
