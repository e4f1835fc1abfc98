//! One file's rows of the index: its symbols, includes and links between symbols.

use foldhash::{HashMap, HashSet};
use serde_json::json;

use super::ir::{Base, Entity, Role, Tag, Traits};
use super::script::{Action, Script};
use super::workspace::{Item, Workspace};
use super::{includes::HeaderName, resolve::Resolver};
use crate::base::model::{Param, Signature, SymbolId};
use crate::base::source::FileId;
use crate::lang::{FileReport, Import, Relation, RelationKind, Symbol};

/// The word for `symbols.type`, if it is a symbol. `is_member` says that it belongs to a class, wherever it is written.
pub(super) fn kind(item: Item, is_member: bool) -> Option<&'static str> {
    let in_class = item.parent().is_some_and(|parent| parent.is_class());
    Some(match &item.entity {
        Entity::Function(_) if !item.is_callable() => return None,
        Entity::Function(_) if is_member => "method",
        Entity::Function(_) => "function",
        Entity::Class { tag: Tag::Class, .. } => "class",
        Entity::Class { tag: Tag::Struct, .. } => "struct",
        Entity::Class { tag: Tag::Union, .. } => "union",
        Entity::Enum => "enum",
        Entity::Enumerator => "constant",
        Entity::Alias(_) => "typedef",
        Entity::Variable { .. } if item.name.is_empty() || item.qualifier().is_some() => return None,
        Entity::Variable { .. } if in_class => "field",
        Entity::Variable { body: None, .. } if item.traits.has(Traits::EXTERN) => return None,
        Entity::Variable { .. } if item.traits.has(Traits::CONST) => "constant",
        Entity::Variable { .. } => "variable",
        Entity::Lambda => "lambda",
        Entity::Namespace => "namespace",
        Entity::NamespaceAlias(_) | Entity::Using(_) | Entity::UsingNamespace(_) | Entity::Module { .. } => {
            return None;
        }
    })
}

pub(super) fn signature(item: Item) -> Option<Signature> {
    let function = item.decl().function()?;
    let given = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
    let params = function.params.iter().map(|param| Param::new(given(&param.name), given(&param.spelt)));
    let more = (function.variadic && !function.params.last().is_some_and(|last| last.spelt.contains("...")))
        .then(|| Param::new(None, given("...")));
    Some(Signature::new(params.chain(more).collect(), given(&function.returns_spelt)))
}

pub(super) fn report(workspace: &Workspace, file: FileId, wants_calls: &dyn Fn(SymbolId) -> bool) -> FileReport {
    let mut report = FileReport::default();
    let (mut listed, mut resolved) = (HashSet::default(), HashMap::default());
    for unit in workspace.views(file) {
        let resolver = Resolver::new(workspace, unit);
        let items = (0..unit.decls.len() as u32).map(|at| Item { unit, at });
        for item in items.filter(|item| item.span.file == file && listed.insert(item.id)) {
            add_item(&resolver, item, wants_calls, &mut report);
        }
        for include in unit.includes.iter().filter(|include| include.file == file) {
            resolved.entry(include.offset).or_insert(include.resolved);
        }
        report.problems.extend(unit.problems.iter().filter(|_| unit.view.subject == file).cloned());
        report.error_lines.extend(unit.errors.iter().filter(|error| error.0 == file).map(|error| error.1));
        report.assumed.extend(unit.assumed.iter().cloned());
    }
    report.error_lines.sort_unstable();
    report.error_lines.dedup();
    report.assumed.sort();
    report.assumed.dedup();
    report.language = if workspace.views(file).any(|unit| unit.view.cpp) { "cpp" } else { "c" };
    let read =
        workspace.files.with_text(file, |script| add_directives(workspace, file, script, &resolved, &mut report));
    report.skipped = read.err();
    report
}

fn add_item<'w>(
    resolver: &Resolver<'w>,
    item: Item<'w>,
    wants_calls: &dyn Fn(SymbolId) -> bool,
    report: &mut FileReport,
) {
    let mut relate = |kind, from: SymbolId, to: SymbolId| {
        report.relations.push(Relation { kind, from, to, line: item.span.first_line })
    };
    let class = resolver.class_of(item);
    let Some(kind) = kind(item, class.is_some()) else {
        if item.function().is_some()
            && !item.traits.has(Traits::INACTIVE)
            && let Some(definition) = resolver.definition(item)
        {
            relate(RelationKind::Declares, definition.id, definition.id);
        }
        return;
    };
    let declared = if item.qualifier().is_some() && item.function().is_some() {
        resolver.member_declaration(item).unwrap_or(item)
    } else {
        item
    };
    let mut extra = serde_json::Map::new();
    let mut mark = |key: &str, holds: bool| extra.extend(holds.then(|| (key.to_owned(), json!(true))));
    mark("inactive", item.traits.has(Traits::INACTIVE));
    mark("has_syntax_error", item.traits.has(Traits::BROKEN));
    mark("template", item.is_template());
    mark("static", declared.traits.has(Traits::STATIC));
    let is_tagged = matches!(&item.entity, Entity::Alias(ty) if matches!(ty.base, Base::Tag(_)));
    mark("opaque", is_tagged && resolver.declared_type(item).is_none());
    mark("pure", declared.traits.has(Traits::PURE));
    if let Some(function) = item.function().filter(|_| class.is_some()) {
        let overridden = resolver.overridden(declared);
        mark("virtual", declared.traits.has(Traits::VIRTUAL) || !overridden.is_empty());
        mark("const", item.traits.has(Traits::CONST));
        mark("constructor", function.role == Role::Constructor);
        mark("destructor", function.role == Role::Destructor);
        for above in overridden.into_iter().filter_map(|above| resolver.definition(above)) {
            relate(RelationKind::Overrides, item.id, above.id);
        }
    }
    if let Some(name) = item.rare.as_ref().and_then(|rare| rare.enabled_by) {
        extra.insert("enabled_by".into(), json!(format!("-D{name}")));
    }
    if let Entity::Class { bases, .. } = &item.entity {
        let fields = item.children().filter(|member| self::kind(*member, true) == Some("field"));
        extra.insert("fields".into(), fields.map(|field| json!(field.name.as_str())).collect());
        extra.insert("bases".into(), bases.iter().filter_map(|base| base.spelt()).map(|base| json!(base)).collect());
        resolver.base_classes(item).into_iter().for_each(|base| relate(RelationKind::Inherits, item.id, base.id));
    }
    if wants_calls(item.id) {
        for used in resolver.uses(item) {
            relate(if used.is_type() { RelationKind::UsesType } else { RelationKind::UsesValue }, item.id, used.id);
        }
        report.calls.extend(item.body().map(|_| (item.id, resolver.calls(item))));
    }
    let visibility = match declared.traits {
        traits if traits.has(Traits::PRIVATE) => "private",
        traits if traits.has(Traits::PROTECTED) => "protected",
        _ if item.is_internal() => "internal",
        _ => "public",
    };
    let (first, last) = (item.span.first_line, item.span.last_line);
    let symbol = Symbol::new(item.id, kind, item.name.to_string(), item.qualified_name(), first, last);
    let parent = class.or(item.parent()).map(|parent| parent.id);
    report.symbols.push(Symbol { signature: signature(item), parent, visibility: Some(visibility), extra, ..symbol });
}

/// Macros and includes are listed from every arm, compiled or not.
fn add_directives(
    workspace: &Workspace,
    file: FileId,
    script: &Script,
    resolved: &HashMap<u32, Option<FileId>>,
    report: &mut FileReport,
) {
    let (files, lines) = (&workspace.files, script.lines());
    let path = files.tree.path(file);
    report.lines = script.text.lines().count() as u32;
    let mut ordinals = HashMap::<_, u32>::default();
    for directive in &script.directives {
        match directive.action {
            Action::Define(_) if Some(directive.key) != script.guard => {
                let name = script.first_operand(directive);
                let ordinal = ordinals.entry(directive.key).and_modify(|count| *count += 1).or_default();
                let id = SymbolId::of([path, "macro", name, &ordinal.to_string()]);
                let (first, last) = (lines.line_of(directive.start), lines.line_of(directive.end));
                report.symbols.push(Symbol::new(id, "macro", name.into(), name.into(), first, last));
            }
            Action::Include { .. } => {
                let operand = script.slice(directive.rest, directive.end);
                let name = HeaderName::parse(operand);
                let line = &files.flags.of(path).line;
                let guess = || files.candidates(file, name.clone()?).choose(files.tree, line, true, None);
                let found = resolved.get(&directive.start).copied().unwrap_or_else(guess);
                let is_standard = name.as_ref().is_some_and(|name| super::platform::is_standard_header(&name.text));
                let is_missing = found.is_none() && resolved.contains_key(&directive.start) && !is_standard;
                let source = name.map_or_else(|| super::lex::squeeze(operand), |name| name.text);
                let line = lines.line_of(directive.start);
                report.imports.push(Import { line, source, resolved: found, symbols: Vec::new(), is_missing });
            }
            _ => {}
        }
    }
}
