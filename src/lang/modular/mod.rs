//! The front end for languages whose files are read as they stand. Each gives a `Grammar` and a [`Language`].
//!
//! `lower` makes the `module` of a file when it is first needed, `resolve` says what a name may be, `calls` turns that
//! into edges and hints, and `describe` gives what a model and a brief are told. A result rests on the text of each
//! file that was looked at for it, or looked for.

mod calls;
pub(super) mod conditionals;
mod describe;
mod doc_types;
mod family;
pub(super) mod grammar;
pub(super) mod ir;
pub(super) mod language;
mod literals;
mod lower;
mod module;
pub(super) mod nodes;
pub(super) mod reader;
mod resolve;
mod surroundings;
mod syntax;

use std::sync::{Arc, OnceLock};

use serde_json::json;
use ustr::Ustr;

use super::catalog::{Catalog, Key};
use super::questions::{Memo, Remembered};
use super::{
    Access, Anatomy, Calls, Condition, Declared, FileReport, FrontEnd, Function, Import, Preference, Relation,
    RelationKind, Symbol, questions,
};
use crate::base::model::{Detail, Place, Signature, SymbolId, Target};
use crate::base::source::{FileId, Tree};
use grammar::{Dialect, Grammar, Sharing, Spelling};
use language::{Language, Table};
use module::{ByName, Def, Imported, Module, Ref};
use resolve::{Resolver, Sharers, Value};

#[derive(Clone, Copy)]
enum Topic {
    /// The first word of a function's name.
    Defines,
    /// A name that other files see with no import.
    Shares,
    /// A type that is derived from or added to.
    Derives,
    Namespace,
    Tag,
    /// The file's folder, and each that it is under.
    In,
    Under,
}

impl Topic {
    fn key(self, name: &str) -> Key {
        Key::new(self as u8, name)
    }
}

struct Modules<'t> {
    language: &'static dyn Language,
    tree: &'t Tree,
    target: Target,
    catalog: Catalog,
    covered: Vec<bool>,
    modules: Vec<OnceLock<Box<Remembered<Module>>>>,
    imports: Memo<(FileId, Ustr), Option<Ustr>>,
    tables: Memo<String, Table>,
    /// What is added to each of the library's types.
    outside_parts: Memo<Ustr, Arc<ByName<Ref>>>,
    /// By folder, name, and whether the tests are among them.
    packages: Memo<(Ustr, Option<Ustr>, bool), Arc<ByName<FileId>>>,
    sharers: Memo<Ustr, Arc<Sharers>>,
}

impl Modules<'_> {
    fn grammar(&self) -> &'static Grammar {
        self.language.grammar()
    }

    fn module(&self, file: FileId) -> &Module {
        let lower = || {
            let (language, dialect, path) = (self.language, self.dialect(file), self.tree.path(file));
            questions::ask([Key::text(path)]);
            lower::lower(
                &lower::Source { language, dialect, path, target: self.target, project: self },
                self.tree.read(file),
            )
        };
        self.modules[file.index()].get_or_init(|| Remembered::compute(lower).into()).get()
    }

    fn def(&self, at: Ref) -> &Def {
        &self.module(at.file).defs[at.at as usize]
    }

    fn refs(&self, file: FileId) -> impl Iterator<Item = Ref> + use<> {
        (0..self.module(file).defs.len() as u32).map(move |at| Ref { file, at })
    }

    fn handle(&self, at: Ref) -> Function {
        Function { id: self.def(at).symbol.id, unit: at.file, at: at.at }
    }

    fn dialect(&self, file: FileId) -> &'static Dialect {
        self.grammar().dialect(self.tree.path(file)).unwrap_or(&self.grammar().dialects[0])
    }

    /// The files that may define a function. Its outline has only the first word of a name such as `a:b:` or `a?`.
    fn files_with(&self, function: &str) -> Vec<FileId> {
        self.catalog.files(&[Topic::Defines.key(nodes::first_word(function))])
    }

    /// With what only other files can say.
    fn symbol(&self, at: Ref) -> Symbol {
        let (def, mut symbol) = (self.def(at), self.def(at).symbol.clone());
        if let Some(handler) = def.is("route").then(|| self.handler(at)).flatten().map(|it| &self.def(it).symbol) {
            symbol
                .extra
                .extend([("handler".into(), json!(handler.qualified_name)), ("handler_id".into(), json!(handler.id))]);
        }
        if def.is("method") && symbol.parent.is_none() {
            symbol.parent = Resolver::new(self).class_around(at).map(|class| self.def(class).symbol.id);
        }
        symbol
    }

    /// What a class derives from, and what a method overrides.
    fn relations(&self, at: Ref) -> Vec<Relation> {
        let (def, resolver) = (self.def(at), Resolver::new(self));
        let (kind, from, above) = match resolver.class_around(at).filter(|_| def.is("method")) {
            Some(class) => {
                let is_alike = |it| self.def(it).accepts.len() == def.accepts.len();
                let above = resolver.declared_member(&Value::Super(class), def.symbol.name.as_str().into(), &is_alike);
                (RelationKind::Overrides, at, above.unwrap_or_default())
            }
            None => (RelationKind::Inherits, resolver.principal(at), resolver.bases(at)),
        };
        let (from, line) = (self.def(from).symbol.id, def.symbol.line_start);
        let relation = |above| Relation { kind, from, to: self.def(above).symbol.id, line };
        above.iter().filter_map(Value::defined).map(relation).collect()
    }

    fn import(&self, file: FileId, import: &Imported) -> Import {
        let found = self.find_module(file, &import.module);
        let resolved = found.and_then(|path| match self.grammar().sharing {
            Sharing::Folder => self.package(&path).all.first().copied(),
            _ => self.tree.find(&path).or_else(|| self.file_at(&path)),
        });
        let is_missing = found.is_none() && self.language.is_relative(&import.module);
        Import {
            line: import.line,
            source: import.module.to_string(),
            resolved,
            symbols: import.names.clone(),
            is_missing,
        }
    }
}

fn ref_of(function: &Function) -> Ref {
    Ref { file: function.unit, at: function.at }
}

fn refs(functions: &[Function]) -> Vec<Ref> {
    functions.iter().map(ref_of).collect()
}

impl FrontEnd for Modules<'_> {
    fn covers(&self, file: FileId) -> bool {
        self.covered[file.index()]
    }

    fn files_defining(&self, name: &str) -> Vec<FileId> {
        self.files_with(name)
    }

    /// An outline goes by how a head is usually laid out, and may miss one.
    fn files_generating(&self, name: &str) -> Vec<FileId> {
        let has_it = |file: &FileId| self.tree.read(*file).is_ok_and(|text| text.contains(nodes::first_word(name)));
        self.tree.ids().filter(|file| self.covered[file.index()]).filter(has_it).collect()
    }

    fn functions_in(&self, file: FileId) -> Vec<Function> {
        self.refs(file).filter(|at| self.def(*at).is_function()).map(|at| self.handle(at)).collect()
    }

    fn file_of(&self, function: Function) -> FileId {
        function.unit
    }

    fn place(&self, function: Function) -> Place {
        self.def(ref_of(&function)).symbol.place(self.tree.path(function.unit))
    }

    fn preference(&self, function: Function) -> Preference {
        let def = self.def(ref_of(&function));
        let (auxiliary, weak) = (super::is_auxiliary(self.tree.path(function.unit)), def.has("accessor"));
        Preference { inactive: def.has("inactive"), auxiliary, weak, ..Preference::default() }
    }

    fn access(&self, function: &Declared) -> Access {
        match function.by_visibility() {
            Access::Static if !self.grammar().hides_unexported && !self.grammar().links_to_c => Access::Internal,
            access => access,
        }
    }

    fn spell(&self, name: &str, signature: &Signature) -> String {
        let Spelling::NameFirst(before_type, before_result) = self.grammar().spelling else {
            return super::spell_type_first(name, signature);
        };
        let params = signature.params.iter().map(|it| [&it.name, &it.type_name].into_iter().flatten().cloned());
        let params: Vec<_> = params.map(|parts| parts.collect::<Vec<_>>().join(before_type)).collect();
        let result =
            signature.return_type.as_ref().map(|result| format!("{before_result}{result}")).unwrap_or_default();
        format!("{name}({}){result}", params.join(", "))
    }

    fn is_test(&self, path: &str) -> bool {
        self.language.is_test(path)
    }

    fn calls(&self, functions: &[Function]) -> Vec<Calls> {
        refs(functions).into_iter().map(|at| self.calls_of(at)).collect()
    }

    fn describe(&self, functions: &[Function]) -> Vec<Detail> {
        self.examine(&refs(functions), |subject| subject.detail())
    }

    fn describe_v1(&self, functions: &[Function]) -> Vec<Detail> {
        self.examine(&refs(functions), |subject| subject.detail_v1())
    }

    fn dissect(&self, functions: &[Function]) -> Vec<Anatomy> {
        self.examine(&refs(functions), |subject| subject.anatomy())
    }

    fn without_literals(&self, file: Option<FileId>, text: &str) -> String {
        file.map(|file| self.blank_literals(file, text)).unwrap_or_default()
    }

    fn check_conditions(&self, function: Function, conditions: &[Condition]) -> Option<Vec<Result<(), String>>> {
        Some(conditions.iter().map(|condition| self.check_condition(ref_of(&function), *condition)).collect())
    }

    fn report(&self, file: FileId, wants_calls: &dyn Fn(SymbolId) -> bool) -> FileReport {
        let module = self.module(file);
        // A macro's calls are those of its users.
        let makes_calls = |def: &Def| !(def.sites.is_empty() && def.hints.is_empty() || def.is("macro"));
        let callers = self.refs(file).filter(|at| makes_calls(self.def(*at)) && wants_calls(self.def(*at).symbol.id));
        let calls: Vec<_> = callers.map(|at| (self.def(at).symbol.id, self.calls_of(at))).collect();
        let cut = calls.iter().flat_map(|it| &it.1.hints).find(|hint| hint.note.starts_with(calls::PAST_LIMIT));
        let cut = cut.map(|hint| format!("resolving the call at line {} passes a limit", hint.line));
        FileReport {
            language: self.dialect(file).name,
            lines: module.defs[0].symbol.line_end,
            skipped: module.skipped.clone(),
            problems: module.problems.iter().cloned().chain(cut).collect(),
            error_lines: module.error_lines.clone(),
            assumed: Vec::new(),
            symbols: self.refs(file).map(|at| self.symbol(at)).collect(),
            calls,
            imports: module.imports.iter().map(|import| self.import(file, import)).collect(),
            relations: self.refs(file).flat_map(|at| self.relations(at)).collect(),
        }
    }

    fn notes(&self, unit: FileId) -> (Vec<String>, Vec<String>) {
        (Vec::new(), self.module(unit).problems.clone())
    }
}
