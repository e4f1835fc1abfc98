//! The front end for SQL: PostgreSQL, MySQL, SQLite and T-SQL.
//!
//! No one grammar parses their routines, so it reads tokens. `statements` cuts a file, and `lower` makes its `ir` when it
//! is first needed. `history` replays what migrations do to a definition, and `resolve` picks the one that a name means.
//! A result rests on the text of each file that was looked at for it, and on each name that was looked for.

mod calls;
mod comments;
mod condition;
mod cursor;
mod definitions;
mod describe;
mod flow;
mod head;
mod history;
mod ir;
mod keywords;
mod lex;
mod lower;
mod migration;
mod outline;
mod report;
mod resolve;
mod routines;
mod shape;
mod slice;
mod statements;
mod tables;
mod token;
mod uses;
mod v1;

use std::sync::OnceLock;

use foldhash::HashMap;

use super::catalog::{Catalog, Key};
use super::family::{Family, ForeignFolders, Input};
use super::{Anatomy, Calls, Condition, FileReport, FrontEnd, Function, Outline, Preference, questions};
use crate::base::model::{Detail, Place, SymbolId};
use crate::base::source::{self, FileId, Tree};
use crate::base::words::{identifiers, listed, words};
use crate::compile::Flags;
use describe::Describer;
use head::Kind;
use history::{ByName, Step};
use ir::{Def, Ref, Script};
use outline::Topic;
use resolve::Bearer;

const LANGUAGE: &str = "sql";

pub(super) struct Sql;

impl Family for Sql {
    fn name(&self) -> &'static str {
        LANGUAGE
    }

    fn extensions(&self) -> Vec<&'static str> {
        vec!["sql", "psql", "pgsql", "ddl"]
    }

    fn foreign_folders(&self) -> ForeignFolders {
        ForeignFolders::with("vendor")
    }

    fn outline(&self, path: &str, text: &str, _: &Flags) -> Outline {
        outline::outline(path, text)
    }

    fn open<'t>(&'static self, input: Input<'t>, outlines: &[Option<&Outline>]) -> Box<dyn FrontEnd + 't> {
        let Input { tree, catalog, .. } = input;
        let covered = outlines.iter().map(Option::is_some).collect();
        let (scripts, (steps, bearers, orders)) = (tree.ids().map(|_| OnceLock::new()).collect(), Default::default());
        Box::new(Scripts { tree, catalog, covered, scripts, steps, bearers, orders })
    }
}

struct Scripts<'t> {
    tree: &'t Tree,
    catalog: Catalog,
    covered: Vec<bool>,
    scripts: Vec<OnceLock<Box<Script>>>,
    steps: ByName<Vec<Step>>,
    bearers: ByName<Vec<Bearer>>,
    orders: ByName<HashMap<FileId, usize>>,
}

impl Scripts<'_> {
    fn script(&self, file: FileId) -> &Script {
        let path = self.tree.path(file);
        questions::ask([Key::text(path)]);
        self.scripts[file.index()].get_or_init(|| lower::lower(path, self.tree.read(file)).into())
    }

    /// What an excluded or ignored file defines or changes counts for nothing.
    fn files_with(&self, topic: Topic, name: &str) -> Vec<FileId> {
        let mut files = self.catalog.files(&[topic.key(name)]);
        questions::ask(files.iter().map(|file| Key::text(self.tree.path(*file))));
        files.retain(|file| !self.tree.file(*file).include_only);
        files
    }

    fn def(&self, at: Ref) -> &Def {
        &self.script(at.file).defs[at.at as usize]
    }

    fn refs(&self, file: FileId) -> impl Iterator<Item = Ref> + use<> {
        (0..self.script(file).defs.len() as u32).map(move |at| Ref { file, at })
    }

    fn handle(&self, at: Ref) -> Function {
        Function { id: self.def(at).symbol.id, unit: at.file, at: at.at }
    }
}

/// A migration's own name does not count, since it may mention any table.
fn is_test(path: &str) -> bool {
    let (folders, name) = (words(source::folder_of(path)), words(source::name_of(path)));
    let name_counts = migration::Migration::at(path).is_none();
    folders.iter().chain(name.iter().filter(|_| name_counts)).any(|word| listed("test tests testing", word))
}

fn ref_of(function: &Function) -> Ref {
    Ref { file: function.unit, at: function.at }
}

impl FrontEnd for Scripts<'_> {
    fn covers(&self, file: FileId) -> bool {
        self.covered[file.index()]
    }

    fn files_defining(&self, name: &str) -> Vec<FileId> {
        self.files_with(Topic::Touches, &name.to_lowercase())
    }

    fn functions_in(&self, file: FileId) -> Vec<Function> {
        self.refs(file).filter(|at| self.def(*at).object.kind == Kind::Routine).map(|at| self.handle(at)).collect()
    }

    fn file_of(&self, function: Function) -> FileId {
        function.unit
    }

    fn place(&self, function: Function) -> Place {
        self.def(ref_of(&function)).symbol.place(self.tree.path(function.unit))
    }

    fn preference(&self, function: Function) -> Preference {
        let fate = self.fate(ref_of(&function));
        Preference {
            foreign: fate.is_down,
            inactive: !fate.is_in_force(),
            auxiliary: super::is_auxiliary(self.tree.path(function.unit)),
            weak: self.script(function.unit).migration.is_none(),
        }
    }

    fn is_test(&self, path: &str) -> bool {
        is_test(path)
    }

    fn calls(&self, functions: &[Function]) -> Vec<Calls> {
        functions.iter().map(|function| self.calls_of(ref_of(function))).collect()
    }

    fn describe(&self, functions: &[Function]) -> Vec<Detail> {
        let mut describer = Describer::new(self);
        functions.iter().map(|function| describer.detail(ref_of(function))).collect()
    }

    fn describe_v1(&self, functions: &[Function]) -> Vec<Detail> {
        let mut describer = Describer::new(self);
        functions.iter().map(|function| describer.detail_v1(ref_of(function))).collect()
    }

    fn dissect(&self, functions: &[Function]) -> Vec<Anatomy> {
        let mut describer = Describer::new(self);
        functions.iter().map(|function| describer.anatomy(ref_of(function))).collect()
    }

    fn check_conditions(&self, function: Function, conditions: &[Condition]) -> Option<Vec<Result<(), String>>> {
        let (mut describer, at) = (Describer::new(self), ref_of(&function));
        let texts: Vec<_> = describer.used_by(at).into_iter().chain([at]).map(|it| describer.whole_text(it)).collect();
        let exists =
            |name: &str| texts.iter().flat_map(|it| identifiers(it)).any(|word| word.eq_ignore_ascii_case(name));
        Some(conditions.iter().map(|it| it.check_names(&condition::names(it.expr)?, exists)).collect())
    }

    fn report(&self, file: FileId, wants_calls: &dyn Fn(SymbolId) -> bool) -> FileReport {
        self.file_report(file, wants_calls)
    }

    fn notes(&self, unit: FileId) -> (Vec<String>, Vec<String>) {
        (Vec::new(), self.script(unit).problems.clone())
    }
}
