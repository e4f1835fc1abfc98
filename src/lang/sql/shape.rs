//! The columns and keys that a table has after its edits.

use serde_json::{Value, json};

use super::cursor::Name;
use super::tables::{Column, Edit, ForeignKey};
use crate::base::source::FileId;

#[derive(Default)]
pub(super) struct Shape {
    columns: Vec<Column>,
    /// The constraint's name, and its columns.
    primary_key: (String, Vec<String>),
    /// Each with the name that drops it, and the file that declares it.
    foreign_keys: Vec<(String, ForeignKey, FileId)>,
}

fn same(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b)
}

impl Shape {
    fn change(&mut self, name: &str, change: impl FnOnce(&mut Column)) {
        if let Some(column) = self.columns.iter_mut().find(|column| same(&column.name, name)) {
            change(column);
        }
    }

    pub fn inherit(&mut self, parent: Self) {
        parent.columns.into_iter().for_each(|column| self.add(column));
    }

    fn add(&mut self, column: Column) {
        if !self.columns.iter().any(|it| same(&it.name, &column.name)) {
            self.columns.push(column);
        }
    }

    /// A constraint with no name gets the one that PostgreSQL would give it.
    pub fn apply(&mut self, table: &Name, edit: &Edit, file: FileId) {
        match edit.clone() {
            Edit::Add(column) => self.add(column),
            Edit::Redefine(new) => self.change(&new.name.clone(), |column| {
                *column = Column { type_name: new.type_name.or(column.type_name.take()), ..new };
            }),
            Edit::Remove(name) => {
                self.columns.retain(|column| !same(&column.name, &name));
                self.foreign_keys.retain(|(_, key, _)| !key.columns.iter().any(|column| same(column, &name)));
            }
            Edit::Rename(old, new) => {
                let in_keys = self.foreign_keys.iter_mut().flat_map(|(_, key, _)| &mut key.columns);
                let all = self.columns.iter_mut().map(|it| &mut it.name).chain(in_keys).chain(&mut self.primary_key.1);
                all.filter(|name| same(name, &old)).for_each(|name| name.clone_from(&new));
            }
            Edit::SetType(name, type_name) => self.change(&name, |column| column.type_name = Some(type_name)),
            Edit::SetNullable(name, nullable) => self.change(&name, |column| column.nullable = nullable),
            Edit::SetDefault(name, default) => self.change(&name, |column| column.default = default),
            Edit::PrimaryKey(name, columns) => {
                columns.iter().for_each(|name| self.change(name, |column| column.nullable = false));
                self.primary_key = (name.unwrap_or_else(|| format!("{}_pkey", table.key)), columns);
            }
            Edit::ForeignKey(key) => {
                let name = key.name.clone().unwrap_or_else(|| format!("{}_{}_fkey", table.key, key.columns.join("_")));
                self.foreign_keys.retain(|it| !same(&it.0, &name));
                self.foreign_keys.push((name, key, file));
            }
            Edit::DropConstraint(name) => {
                self.foreign_keys.retain(|it| !same(&it.0, &name));
                if same(&self.primary_key.0, &name) {
                    self.primary_key.1.clear();
                }
            }
            Edit::RenameConstraint(old, new) => {
                for (name, key, _) in self.foreign_keys.iter_mut().filter(|it| same(&it.0, &old)) {
                    (*name, key.name) = (new.clone(), Some(new.clone()));
                }
                if same(&self.primary_key.0, &old) {
                    self.primary_key.0 = new;
                }
            }
            Edit::Index(_) | Edit::DropIndex(_) => {}
        }
    }

    /// The tables that its foreign keys name, each with the file that does.
    pub fn referenced(&self) -> impl Iterator<Item = (&Name, FileId)> {
        self.foreign_keys.iter().map(|(_, key, file)| (&key.table, *file))
    }

    /// Its entries in `extra_json`. `final_name` is given each table that `referenced` gives, and says if it remains.
    pub fn entries(&self, final_name: impl Fn(&Name, FileId) -> Option<Name>) -> [(String, Value); 2] {
        let column = |it: &Column| {
            json!(Column { primary_key: self.primary_key.1.iter().any(|name| same(name, &it.name)), ..it.clone() })
        };
        let foreign_key = |(_, key, file): &(_, ForeignKey, _)| {
            let table = final_name(&key.table, *file)?.qualified();
            Some(json!({
                "name": key.name, "columns": key.columns, "table": table, "references": key.references,
                "on_delete": key.on_delete, "on_update": key.on_update,
            }))
        };
        [
            ("columns".into(), self.columns.iter().map(column).collect()),
            ("foreign_keys".into(), self.foreign_keys.iter().filter_map(foreign_key).collect()),
        ]
    }
}
