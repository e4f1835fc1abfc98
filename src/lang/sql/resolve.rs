//! From a name to the definitions that it may mean.

use std::cmp::Reverse;
use std::sync::Arc;

use super::history::{MAX_RENAMES, Moment, Run};
use super::ir::{Access, Entry, Operation, Ref};
use super::{Scripts, cursor::Name, head::Kind, lex::Dialect, outline::Topic};
use crate::base::source::{self, FileId};
use crate::base::words::listed;
use crate::lang::{catalog::Key, is_auxiliary, questions};

/// What is named with one of these is the database's own.
const SYSTEM_SCHEMAS: &str = "pg_catalog information_schema";

/// A definition that has had some name.
pub(super) struct Bearer {
    at: Ref,
    kind: Kind,
    name: Name,
    arity: std::ops::Range<usize>,
    moment: Moment,
    /// It has the name still, after the last migration.
    is_in_force: bool,
    is_down: bool,
    is_auxiliary: bool,
    dialect: Option<Dialect>,
}

impl Scripts<'_> {
    fn bearers(&self, key: &str) -> Arc<Vec<Bearer>> {
        self.bearers.get(key, || {
            let (mut keys, mut next, mut bearers) = (vec![key.to_owned()], 0, Vec::new());
            while let Some(former) = keys.get(next).filter(|_| next <= MAX_RENAMES) {
                for step in self.steps(former).iter() {
                    let (file, moment) = (step.moment.file, &step.moment);
                    match step.entry {
                        Entry::Def(at) => bearers.extend(self.bearer(Ref { file, at }, key, moment)),
                        Entry::Change(_) => {
                            let old = &self.subject(file, step.entry).0.name.key;
                            keys.extend((!keys.contains(old)).then(|| old.clone()));
                        }
                    }
                }
                next += 1;
            }
            bearers
        })
    }

    fn bearer(&self, at: Ref, key: &str, moment: &Moment) -> Option<Bearer> {
        let (def, fate) = (self.def(at), self.fate(at));
        let held = fate.names.iter().rposition(|name| name.key == key)?;
        Some(Bearer {
            at,
            kind: def.object.kind,
            name: fate.names[held].clone(),
            arity: def.arity.clone(),
            moment: moment.clone(),
            is_in_force: fate.is_in_force() && held + 1 == fate.names.len(),
            is_down: fate.is_down,
            dialect: self.script(at.file).dialect,
            is_auxiliary: is_auxiliary(self.tree.path(at.file)),
        })
    }

    /// The best definitions of a name that `user` has. Several are equally likely.
    pub(super) fn resolve(&self, kind: Kind, name: &Name, arguments: Option<usize>, user: Ref) -> Vec<Ref> {
        let (bearers, dialect) = (self.bearers(&name.key), self.script(user.file).dialect);
        let is_system = name.schema.as_ref().is_some_and(|it| listed(SYSTEM_SCHEMAS, &it.to_ascii_lowercase()));
        let fits = |it: &&Bearer| {
            it.kind.namespace() == kind
                && it.name.may_be(name)
                && it.dialect.zip(dialect).is_none_or(|(its, own)| its == own)
                && !(is_system && it.name.schema.is_none())
                && arguments.is_none_or(|count| it.arity.contains(&count))
                && (!it.is_down || it.at.file == user.file)
        };
        let mut found: Vec<_> = bearers.iter().filter(fits).collect();
        if found.len() > 1 {
            let (def, path) = (self.def(user), self.tree.path(user.file));
            let run = self.moment(user.file, &def.span).run;
            let includes = &self.script(user.file).includes;
            let included: Vec<_> = includes.iter().filter_map(|it| self.included(user.file, &it.0)).collect();
            let rank = |it: &Bearer| {
                let nearness = match &it.moment.run {
                    own if *own == run => usize::MAX,
                    _ if included.contains(&it.at.file) => usize::MAX - 1,
                    Run::Series(folder) => source::shared_folders(path, &format!("{folder}/")),
                    Run::File(file) => source::shared_folders(path, self.tree.path(*file)),
                };
                let is_in_own_schema = name.schema.is_none() && it.name.has_schema_of(&def.object.name);
                let schema = (!is_in_own_schema, !it.name.has_schema_of(name));
                // A file beside a series is often a dump of what the series makes.
                let source = (it.is_auxiliary, matches!(it.moment.run, Run::File(_)));
                (it.is_down, Reverse(nearness), !it.is_in_force, schema, !it.name.has_case_of(name), source)
            };
            let best = found.iter().map(|it| rank(it)).min();
            found.retain(|it| Some(rank(it)) == best);
            if !found[0].is_in_force {
                found = Vec::from_iter(found.into_iter().max_by_key(|it| &it.moment));
            }
        }
        found.into_iter().map(|it| it.at).collect()
    }

    pub(super) fn tables(&self, name: &Name, user: Ref) -> Vec<Ref> {
        self.resolve(Kind::Table, name, None, user)
    }

    /// The triggers in force that an access fires.
    pub(super) fn fired_by(&self, access: &Access, user: Ref) -> Vec<Ref> {
        if access.operation == Operation::Read {
            return Vec::new();
        }
        let tables = self.tables(&access.table, user);
        let names = tables.iter().flat_map(|table| self.fate(*table).names).map(|name| name.key);
        let mut keys: Vec<_> = names.chain([access.table.key.clone()]).collect();
        keys.sort();
        keys.dedup();
        let mut triggers = Vec::new();
        for key in &keys {
            for file in self.files_with(Topic::Hooks, key) {
                triggers.extend(self.script(file).triggers.get(key).into_iter().flatten().map(|&at| Ref { file, at }));
            }
        }
        triggers.retain(|&trigger| {
            let def = self.def(trigger);
            let is_on_it = |table: &Name| match self.tables(table, trigger) {
                own if own.is_empty() || tables.is_empty() => own == tables && table.may_be(&access.table),
                own => own.iter().any(|table| tables.contains(table)),
            };
            def.operations.contains(&access.operation)
                && def.object.table.as_ref().is_some_and(is_on_it)
                && self.fate(trigger).is_in_force()
        });
        triggers
    }

    /// The file that a client's command runs. Where the client starts is not known, so each folder above is tried.
    pub(super) fn included(&self, from: FileId, written: &str) -> Option<FileId> {
        source::folders_above(self.tree.path(from)).find_map(|folder| {
            let path = source::joined(folder, &written.replace('\\', "/"));
            questions::ask([Key::text(&path)]);
            self.tree.find(&path)
        })
    }
}
