//! Fingerprints as version 0.1.0 made them, for the migration of its records. What they hash must never change.

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};

use super::super::ir::{Entity, Name, Span};
use super::super::keywords;
use super::super::lex::{Class, Lexer};
use super::super::preprocess::Defined;
use super::super::resolve::{Scope, Want};
use super::super::symbols;
use super::super::workspace::{Item, Workspace};
use super::Subject;
use crate::base::model::{ConnectionType, Definition, Detail, Fact};
use crate::base::source::FileId;
use crate::lang::{Function, Target};

const MAX_VARIABLE_BYTES: usize = 600;

/// The hash of each declaration that has been used, by its file, start and end.
type Hashes = RefCell<HashMap<(FileId, u32, u32), blake3::Hash>>;

/// Only the fingerprint, the facts, and the kinds, names and files of the context are filled in.
pub(crate) fn describe_v1<'w>(workspace: &'w Workspace<'w>, functions: &[Function]) -> Vec<Detail> {
    let hashes = Hashes::default();
    // It took the first declaration that a macro gave with the name in it for the definition.
    super::examine_by(|_, _| false, workspace, functions, |subject| detail(subject, &hashes))
}

fn detail(subject: &Subject, hashes: &Hashes) -> Detail {
    let (span, prototypes) = (subject.item.span, subject.resolver.prototypes(subject.item));
    let mut hasher = blake3::Hasher::new();
    hasher.update(&joined(subject.script.slice(span.start, span.end)));
    let comment = subject.comment_by(&prototypes, |script, item| super::comments::above(script, item.span.start));
    for word in comment.split_whitespace() {
        hasher.update(word.as_bytes());
    }
    let context = context(subject, hashes, &mut hasher);
    for arm in &subject.source.output.arms {
        if arm.file == span.file && subject.range().contains(&arm.text.start) {
            hasher.update(&[arm.active.into()]);
        }
    }
    let facts = facts(subject, &prototypes);
    for fact in &facts {
        hasher.update(&joined(&format!("{} {} {}", fact.kind, fact.text, fact.expr.as_deref().unwrap_or_default())));
    }
    Detail { fingerprint: hasher.finalize().to_hex()[..32].into(), context, facts, ..Detail::default() }
}

fn joined(text: &str) -> Vec<u8> {
    Lexer::new(text).flat_map(|token| token.text.bytes().chain([0])).collect()
}

fn facts<'w>(subject: &Subject<'_, 'w>, prototypes: &[Item<'w>]) -> Vec<Fact> {
    let mut facts = subject.annotations(prototypes);
    facts.extend(subject.entry_asserts());
    let mut calls = subject.resolver.calls(subject.item).calls;
    calls.retain(|call| call.connection_type != ConnectionType::Indirect || call.target != Target::External);
    facts.extend(subject.statement_facts(&calls, false).into_iter().map(|fact| Fact { incidental: None, ..fact }));
    let mut seen = HashSet::default();
    facts.retain(|fact| seen.insert((fact.kind, fact.text.clone(), fact.expr.clone())));
    facts
}

fn context(subject: &Subject, hashes: &Hashes, hasher: &mut blake3::Hasher) -> Vec<Definition> {
    let (mut found, mut seen) = (Vec::new(), HashSet::default());
    let named = |kind: &str, name: String, file: FileId| {
        let file = subject.workspace.files.tree.path(file).into();
        Definition { kind: kind.into(), name, file, line: 0, text: "".into() }
    };
    for invocation in subject.invocations() {
        let Defined { script, directive, file } = invocation.definition;
        if !seen.insert((file.unwrap_or(subject.item.span.file), directive.start, directive.end)) {
            continue;
        }
        let text = script.slice(directive.start, directive.end);
        let Some(file) = file else {
            hasher.update(&joined(text));
            continue;
        };
        hasher.update(blake3::hash(&joined(text.trim_end())).as_bytes());
        let name = script.first_operand(directive);
        if !(name.starts_with('_') && invocation.definition.parsed().is_some_and(|it| it.body.is_empty())) {
            found.push((if invocation.written { 0 } else { 2 }, named("macro", name.into(), file)));
        }
    }
    for item in declarations(subject) {
        let Span { file, start, end, .. } = item.span;
        if seen.insert((file, start, end)) {
            let hash = || blake3::hash(&joined(&text_of(subject, item)));
            hasher.update(hashes.borrow_mut().entry((file, start, end)).or_insert_with(hash).as_bytes());
            found.push((1, named(symbols::kind(item, false).unwrap_or("variable"), item.qualified_name(), file)));
        }
    }
    found.sort_by_key(|found| found.0);
    found.into_iter().map(|found| found.1).collect()
}

/// What the function's bare words name, and the types of the fields that it goes through.
fn declarations<'w>(subject: &Subject<'_, 'w>) -> Vec<Item<'w>> {
    let (scope, resolver, tokens) = (Scope::of(subject.item), subject.resolver, subject.tokens);
    let mut items: Vec<Item> = resolver.class_of(subject.item).into_iter().collect();
    let (mut asked, mut members) = (HashSet::default(), HashSet::<Name>::default());
    let text = |at: usize| tokens.get(at).map_or("", |token| token.text);
    for (at, token) in tokens.iter().enumerate() {
        if token.class != Class::Word || keywords::is_keyword(token.text) {
            continue;
        }
        members.insert(token.text.into());
        let before = text(at.wrapping_sub(1));
        let want = if keywords::is_tag_word(before) { Want::Tag } else { Want::Any };
        if matches!(before, "." | "->")
            || text(at + 1) == "(" && !subject.item.unit.view.cpp
            || want == Want::Any && subject.is_local(token.text)
            || !asked.insert((token.text, want == Want::Tag))
        {
            continue;
        }
        let whole = |it: Item<'w>| if matches!(it.entity, Entity::Enumerator) { it.parent().unwrap_or(it) } else { it };
        items.extend(subject.data_named(token.text, &scope, want).map(whole).take(2));
    }
    let mut next = 0;
    while let Some(&item) = items.get(next) {
        let is_named = |field: &Item| item.is_class() && (members.contains(&field.name) || field.name.is_empty());
        for named in item.children().filter(is_named).chain([item]).filter_map(|typed| resolver.declared_type(typed)) {
            if !items.contains(&named) {
                items.push(named);
            }
        }
        next += 1;
    }
    let is_inside = |inner: Span, outer: Span| {
        inner != outer && inner.file == outer.file && outer.start <= inner.start && inner.end <= outer.end
    };
    let is_outermost = |item: &Item| !items.iter().chain([&subject.item]).any(|outer| is_inside(item.span, outer.span));
    items.iter().copied().filter(is_outermost).collect()
}

fn text_of(subject: &Subject, item: Item) -> String {
    let text = subject.with_text(item.span.file, |script| script.slice(item.span.start, item.span.end).to_owned());
    if matches!(item.entity, Entity::Variable { .. })
        && text.len() > MAX_VARIABLE_BYTES
        && let Some((head, rows)) = text.split_once('=')
    {
        return format!("{head}= {{ ... rows_{} ... }};", &blake3::hash(&joined(rows)).to_hex()[..8]);
    }
    if !item.is_class() || !item.unit.view.cpp {
        return text;
    }
    let methods = item.children().filter(|it| it.is_callable() && it.span.file == item.span.file);
    let mut methods: Vec<_> = methods.map(|it| it.span).collect();
    methods.sort_by_key(|span| span.start);
    let (mut kept, mut from) = (String::new(), 0);
    for method in methods {
        let [start, end] = [method.start, method.end].map(|at| at.saturating_sub(item.span.start) as usize);
        let Some(method) = text.get(start..end).filter(|_| start >= from) else { continue };
        if let Some(open) = Lexer::new(method).find(|token| token.text == "{") {
            kept += &text[from..start + open.offset as usize];
            kept += "{ ... }";
            from = end;
        }
    }
    kept + &text[from..]
}
