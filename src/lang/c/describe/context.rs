//! The macros, types, constants and globals that a function uses.

use std::sync::{Arc, Mutex, PoisonError};

use foldhash::{HashMap, HashSet};

use super::super::ir::{Entity, Name};
use super::super::keywords;
use super::super::lex::Class;
use super::super::preprocess::{Defined, Invocation};
use super::super::resolve::{Scope, Want};
use super::super::symbols;
use super::super::workspace::Item;
use super::{Subject, hash_tokens};
use crate::base::model::Definition;
use crate::base::source::FileId;

/// A table's rows say little about the code that reads it.
const MAX_VARIABLE_BYTES: usize = 600;

/// The text and hash of each definition that has been used, since many functions share a large struct.
#[derive(Default)]
pub(crate) struct Texts(Mutex<HashMap<(FileId, u32, u32), Text>>);

type Text = (Arc<str>, blake3::Hash);

impl Texts {
    fn get(&self, key: (FileId, u32, u32), read: impl FnOnce() -> String) -> Text {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = lock().get(&key).cloned();
        known.unwrap_or_else(|| {
            let (text, mut hasher) = (read(), blake3::Hasher::new());
            hash_tokens(&text, &mut hasher);
            lock().entry(key).or_insert((text.into(), hasher.finalize())).clone()
        })
    }
}

impl<'s, 'w> Subject<'s, 'w> {
    /// Most useful first: written macros, then types and values, then the macros behind macros.
    pub(super) fn context(&self, hasher: &mut blake3::Hasher) -> Vec<Definition> {
        let (mut found, mut seen) = (Vec::new(), HashSet::default());
        for invocation in self.invocations() {
            let Defined { script, directive, file } = invocation.definition;
            if !seen.insert((file.unwrap_or(self.item.span.file), directive.start, directive.end)) {
                continue;
            }
            let Some((definition, hash)) = self.macro_definition(invocation.definition) else {
                hash_tokens(script.slice(directive.start, directive.end), hasher);
                continue;
            };
            hasher.update(hash.as_bytes());
            let order = if invocation.written { 0 } else { 2 };
            found.extend((!is_annotation(invocation.definition)).then_some((order, definition)));
        }
        for item in self.used_declarations() {
            if seen.insert((item.span.file, item.span.start, item.span.end)) {
                let (definition, hash) = self.declaration(item);
                hasher.update(hash.as_bytes());
                found.push((1, definition));
            }
        }
        found.sort_by_key(|found| found.0);
        found.into_iter().map(|found| found.1).collect()
    }

    /// The macros that it uses, also through others.
    pub(super) fn invocations(&self) -> impl Iterator<Item = &Invocation<'s>> {
        let all = self.source.output.invocations.iter();
        all.filter(|it| it.file == self.item.span.file && self.range().contains(&it.start))
    }

    /// Absent for a predefined macro or a flag.
    pub(super) fn macro_definition(&self, defined: Defined) -> Option<(Definition, blake3::Hash)> {
        let (Defined { script, directive, .. }, file) = (defined, defined.file?);
        self.note_text(file);
        let read = || script.slice(directive.start, directive.end).trim_end().to_owned();
        let (text, hash) = self.workspace.texts.get((file, directive.start, directive.end), read);
        let definition = Definition {
            kind: "macro".into(),
            name: script.first_operand(directive).into(),
            file: self.workspace.files.tree.path(file).into(),
            line: script.lines().line_of(directive.start),
            text,
        };
        Some((definition, hash))
    }

    pub(super) fn declaration(&self, item: Item) -> (Definition, blake3::Hash) {
        let at = item.span;
        self.note_text(at.file);
        let (text, hash) = self.workspace.texts.get((at.file, at.start, at.end), || {
            let text = self.with_text(item, |script| script.slice(at.start, at.end).to_owned());
            let is_table = matches!(item.entity, Entity::Variable { .. }) && text.len() > MAX_VARIABLE_BYTES;
            match text.split_once('=').filter(|_| is_table) {
                // The hash keeps the text, and so the records that rest on it, in step with the rows.
                Some((head, rows)) => {
                    let mut hasher = blake3::Hasher::new();
                    hash_tokens(rows, &mut hasher);
                    format!("{head}= {{ ... rows_{} ... }};", &hasher.finalize().to_hex()[..8])
                }
                None if item.is_class() && item.unit.view.cpp => without_bodies(item, &text),
                None => text,
            }
        });
        let definition = Definition {
            kind: symbols::kind(item, false).unwrap_or("variable").into(),
            name: item.qualified_name(),
            file: self.workspace.files.tree.path(at.file).into(),
            line: at.first_line,
            text,
        };
        (definition, hash)
    }

    /// The types and values that a name means there. An enumerator stands for its enum.
    pub(super) fn data_named(
        &self,
        name: &str,
        scope: &Scope<'w>,
        want: Want,
    ) -> impl Iterator<Item = Item<'w>> + use<'w> {
        let found = self.resolver.find_name(name.into(), scope, want).into_iter().map(|found| found.item);
        let whole = |it: Item<'w>| if matches!(it.entity, Entity::Enumerator) { it.parent().unwrap_or(it) } else { it };
        found.filter(|it| it.function().is_none()).map(whole).take(2)
    }

    /// What the function's words name, and the types of the fields that it goes through.
    pub(super) fn used_declarations(&self) -> Vec<Item<'w>> {
        let scope = Scope::of(self.item);
        let mut items: Vec<Item> = self.resolver.class_of(self.item).into_iter().collect();
        let (mut asked, mut members) = (HashSet::default(), HashSet::<Name>::default());
        for (at, token) in
            self.tokens.iter().enumerate().filter(|(_, it)| it.class == Class::Word && !keywords::is_keyword(it.text))
        {
            let (before, after) = (
                at.checked_sub(1).map_or("", |at| self.tokens[at].text),
                self.tokens.get(at + 1).map_or("", |it| it.text),
            );
            members.insert(token.text.into());
            let want = if keywords::is_tag_word(before) { Want::Tag } else { Want::Any };
            let is_c_call = after == "(" && !self.item.unit.view.cpp;
            if matches!(before, "." | "->")
                || is_c_call
                || want == Want::Any && self.is_local(token.text)
                || !asked.insert((token.text, want == Want::Tag))
            {
                continue;
            }
            items.extend(self.data_named(token.text, &scope, want));
        }
        let mut next = 0;
        while let Some(&item) = items.get(next) {
            let through = item
                .children()
                .filter(|field| item.is_class() && (members.contains(&field.name) || field.name.is_empty()));
            for named in through.chain([item]).filter_map(|typed| self.resolver.declared_type(typed)) {
                items.extend((!items.contains(&named)).then_some(named));
            }
            next += 1;
        }
        items
            .iter()
            .copied()
            .filter(|&item| !is_inside(item, self.item) && !items.iter().any(|&outer| is_inside(item, outer)))
            .collect()
    }
}

/// Such as `_In_`, which expands to nothing.
pub(super) fn is_annotation(defined: Defined) -> bool {
    defined.parsed().is_some_and(|it| it.body.is_empty())
        && defined.script.first_operand(defined.directive).starts_with('_')
}

pub(super) fn is_inside(inner: Item, outer: Item) -> bool {
    let (inner, outer) = (inner.span, outer.span);
    inner != outer && inner.file == outer.file && outer.start <= inner.start && inner.end <= outer.end
}

/// A class's text with its methods' bodies left out. They are functions of their own, and an edit to one is no edit to the class.
fn without_bodies(class: Item, text: &str) -> String {
    let (mut kept, mut from) = (String::new(), 0);
    let mut methods: Vec<_> =
        class.children().filter(|it| it.is_callable() && it.span.file == class.span.file).map(|it| it.span).collect();
    methods.sort_by_key(|span| span.start);
    for method in methods {
        let (start, end) = (
            method.start.saturating_sub(class.span.start) as usize,
            method.end.saturating_sub(class.span.start) as usize,
        );
        let open = text
            .get(start..end)
            .filter(|_| start >= from)
            .and_then(|method| super::Lexer::new(method).find(|token| token.text == "{"));
        if let Some(open) = open {
            kept += &text[from..start + open.offset as usize];
            kept += "{ ... }";
            from = end;
        }
    }
    kept + &text[from..]
}
