//! The front end for languages whose files are modules. Each gives a grammar, two queries and a [`Language`].
//!
//! `lower` makes the `ir` of a file when it is first needed, `resolve` says what a name may be, `calls` turns that
//! into edges and hints, and `describe` gives what a model and a brief are told. A result rests on the text of each
//! file that was looked at for it, or looked for.

mod calls;
mod describe;
pub(super) mod ir;
pub(super) mod language;
mod lower;
mod resolve;

use std::sync::OnceLock;

use ustr::Ustr;

use super::catalog::{Catalog, Key, Keys};
use super::family::Family;
use super::{
    Anatomy, Calls, FileReport, FrontEnd, Function, Import, Outline, Preference, Relation, RelationKind, questions,
};
use crate::model::{Detail, Place, SymbolId};
use crate::source::{self, FileId, Tree};
use crate::words::listed;
use ir::{Def, Module, Ref};
use language::{Dialect, Grammar, Language, children, text_of, words_after};
use resolve::{Resolver, Value};

/// Deeper parts of a syntax tree are not looked at.
const MAX_DEPTH: u32 = 1000;

/// What is in these is installed or built, and is no part of the project.
const FOREIGN_FOLDERS: &str = "node_modules site-packages dist-packages __pycache__ venv target build dist";

#[derive(Clone, Copy)]
enum Topic {
    Defines,
    /// A name among a class's bases.
    Derives,
    /// A folder that the file is under.
    Folder,
}

impl Topic {
    fn key(self, name: &str) -> Key {
        Key::new(self as u8, name)
    }
}

fn reads(language: &dyn Language, path: &str) -> bool {
    language.grammar().dialect(path).is_some()
        && !source::folder_of(path).split('/').any(|folder| listed(FOREIGN_FOLDERS, folder))
}

/// Goes by words alone, so that a project's scripts cost next to nothing until one is asked about.
fn outline(language: &dyn Language, path: &str, text: &str) -> Outline {
    let text = if language.refusal(text).is_some() { "" } else { text };
    let mut own: Vec<_> = path.match_indices('/').map(|slash| Topic::Folder.key(&path[..slash.0])).collect();
    own.extend(language.defined_names(text).into_iter().map(|name| Topic::Defines.key(name)));
    for mut names in language.grammar().class_keywords.split(' ').flat_map(|keyword| words_after(keyword, text)) {
        own.extend(names.next().map(|name| Topic::Defines.key(name)));
        own.extend(names.map(|base| Topic::Derives.key(base)));
    }
    Outline { keys: Keys { own, through: Vec::new() }.sorted(), summary: Vec::new() }
}

/// The names that a condition uses apart from the language's own, or why it is no condition.
fn names_in_condition(grammar: &Grammar, dialect: &Dialect, expr: &str) -> Result<Vec<String>, String> {
    let tree = dialect.parse(expr).filter(|tree| !tree.root_node().has_error());
    let is_one = |tree: &tree_sitter::Tree| matches!(children(tree.root_node())[..], [only] if only.kind() == "expression_statement");
    let tree = tree.filter(is_one).ok_or_else(|| format!("it is not one expression of {}", dialect.name))?;
    let captures = dialect.captures(&dialect.bodies, tree.root_node(), expr);
    let of = |wanted| captures.iter().filter(move |it| it.0 == wanted).map(|it| text_of(it.1, expr));
    if let Some(effect) = of("effect").next() {
        return Err(format!("`{effect}` has a side effect"));
    }
    let is_free = |name: &&str| !listed(grammar.built_ins, name) && !of("bound").any(|bound| bound == *name);
    Ok(of("name").filter(is_free).map(Into::into).collect())
}

impl<L: Language + 'static> Family for L {
    fn name(&self) -> &'static str {
        self.grammar().dialects[0].name
    }

    fn reads(&self, path: &str) -> bool {
        reads(self, path)
    }

    fn outline(&self, path: &str, text: &str) -> Outline {
        outline(self, path, text)
    }

    fn open<'t>(&'static self, tree: &'t Tree, catalog: Catalog, covered: Vec<bool>) -> Box<dyn FrontEnd + 't> {
        Box::new(Modules {
            language: self,
            tree,
            catalog,
            covered,
            modules: tree.ids().map(|_| OnceLock::new()).collect(),
        })
    }

    fn names_in_condition(&self, language: &str, expr: &str) -> Option<Result<Vec<String>, String>> {
        let dialect = self.grammar().dialects.iter().find(|dialect| dialect.name == language)?;
        Some(names_in_condition(self.grammar(), dialect, expr))
    }
}

struct Modules<'t> {
    language: &'static dyn Language,
    tree: &'t Tree,
    catalog: Catalog,
    covered: Vec<bool>,
    modules: Vec<OnceLock<Box<Module>>>,
}

impl<'t> Modules<'t> {
    fn module(&self, file: FileId) -> &Module {
        let path = self.tree.path(file);
        questions::ask([Key::text(path)]);
        self.modules[file.index()]
            .get_or_init(|| lower::lower(self.language, self.dialect(file), path, self.tree.read(file)).into())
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

    /// The file of the module or package at a path with no extension.
    fn file_at(&self, path: &str) -> Option<FileId> {
        let grammar = self.language.grammar();
        let mut stems = [path.into(), format!("{path}/{}", grammar.package_file)];
        stems.rotate_left(grammar.prefers_packages.into());
        let extensions = || grammar.dialects.iter().flat_map(|dialect| dialect.extensions.split(' '));
        stems.iter().flat_map(|stem| extensions().map(move |extension| (stem, extension))).find_map(
            |(stem, extension)| {
                let path = format!("{}.{extension}", stem.trim_start_matches('/'));
                questions::ask([Key::text(&path)]);
                self.tree.find(&path).filter(|&file| self.covers(file))
            },
        )
    }

    fn dialect(&self, file: FileId) -> &'static Dialect {
        let grammar = self.language.grammar();
        grammar.dialect(self.tree.path(file)).unwrap_or(&grammar.dialects[0])
    }

    fn has_module(&self, path: &str) -> bool {
        self.file_at(path).is_some() || self.catalog.has(Topic::Folder.key(path))
    }

    fn find_module(&self, from: FileId, import: &str) -> Option<Ustr> {
        self.language
            .find_module(self.tree.path(from), import, &|path| self.has_module(path))
            .as_deref()
            .map(Ustr::from)
    }

    /// What a class derives from, and what a method overrides.
    fn relations(&self, at: Ref) -> Vec<Relation> {
        let (def, resolver) = (self.def(at), Resolver::new(self));
        let (kind, above) = match def.parent.map(|parent| Ref { at: parent, ..at }) {
            Some(class) if def.symbol.kind == "method" => {
                (RelationKind::Overrides, resolver.member(&Value::Super(class), def.symbol.name.as_str().into()))
            }
            _ => (RelationKind::Inherits, resolver.bases(at)),
        };
        let relation = |above| {
            let Value::Defined(above) = above else { return None };
            Some(Relation { kind, from: def.symbol.id, to: self.def(above).symbol.id, line: def.symbol.line_start })
        };
        above.into_iter().filter_map(relation).collect()
    }
}

fn refs(functions: &[Function]) -> Vec<Ref> {
    functions.iter().map(|function| Ref { file: function.unit, at: function.at }).collect()
}

impl FrontEnd for Modules<'_> {
    fn covers(&self, file: FileId) -> bool {
        self.covered[file.index()]
    }

    fn files_defining(&self, name: &str) -> Vec<FileId> {
        self.catalog.files(&[Topic::Defines.key(name)])
    }

    fn functions_in(&self, file: FileId) -> Vec<Function> {
        self.refs(file).filter(|at| self.def(*at).is_function()).map(|at| self.handle(at)).collect()
    }

    fn file_of(&self, function: Function) -> FileId {
        function.unit
    }

    fn place(&self, function: Function) -> Place {
        let symbol = &self.def(refs(&[function])[0]).symbol;
        Place {
            function_id: symbol.id,
            name: symbol.name.clone(),
            qualified_name: symbol.qualified_name.clone(),
            file: self.tree.path(function.unit).into(),
            start_line: symbol.line_start,
            end_line: symbol.line_end,
        }
    }

    fn preference(&self, function: Function) -> Preference {
        let is_accessor = self.def(refs(&[function])[0]).symbol.extra.contains_key("accessor");
        Preference {
            auxiliary: super::is_auxiliary(self.tree.path(function.unit)),
            weak: is_accessor,
            ..Preference::default()
        }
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

    fn dissect(&self, functions: &[Function]) -> Vec<Anatomy> {
        self.examine(&refs(functions), |subject| subject.anatomy())
    }

    fn report(&self, file: FileId, wants_calls: &dyn Fn(SymbolId) -> bool) -> FileReport {
        let module = self.module(file);
        let import = |it: &ir::Imported| {
            let found = self.find_module(file, &it.module);
            let (resolved, is_missing) =
                (found.and_then(|path| self.file_at(&path)), found.is_none() && it.module.starts_with('.'));
            Import { line: it.line, source: it.module.to_string(), resolved, symbols: it.names.clone(), is_missing }
        };
        let callers =
            self.refs(file).filter(|at| !self.def(*at).sites.is_empty() && wants_calls(self.def(*at).symbol.id));
        FileReport {
            language: self.dialect(file).name,
            lines: module.defs[0].symbol.line_end,
            skipped: module.skipped.clone(),
            problems: module.problem.iter().cloned().collect(),
            error_lines: module.error_lines.clone(),
            assumed: Vec::new(),
            symbols: module.defs.iter().map(|def| def.symbol.clone()).collect(),
            calls: callers.map(|at| (self.def(at).symbol.id, self.calls_of(at))).collect(),
            imports: module.imports.iter().map(import).collect(),
            relations: self.refs(file).flat_map(|at| self.relations(at)).collect(),
        }
    }

    fn notes(&self, unit: FileId) -> (Vec<String>, Vec<String>) {
        (Vec::new(), self.module(unit).problem.iter().cloned().collect())
    }
}
