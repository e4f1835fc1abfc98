//! Finds clangd's symbols among focal's, and the function that each reference is in.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use ustr::Ustr;

use super::ClangdIndex;
use super::dump::{DEFINITION, Id, REFERENCE, Reference, SPELLED, Spot, Symbol, plain_name};
use crate::base::{error::Result, model::SymbolId, source::decode};
use crate::lang::{RelationKind, corrections::Filed};
use crate::store::{Store, corrections::Span};

pub(super) struct Text(Vec<String>);

impl Text {
    pub fn read(root: &Path, path: &str) -> Self {
        Self(decode(std::fs::read(root.join(path)).unwrap_or_default()).lines().map(Into::into).collect())
    }

    /// What follows each time that `name` is a whole word on the line, to the line's end.
    pub fn after<'t>(&'t self, line: u32, name: &'t str) -> impl Iterator<Item = &'t str> {
        let text = self.0.get((line as usize).wrapping_sub(1)).map_or("", String::as_str);
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let around = text.match_indices(name).map(|(at, name)| (&text[..at], &text[at + name.len()..]));
        around.filter(move |it| !it.0.ends_with(is_word) && !it.1.starts_with(is_word)).map(|it| it.1.trim_start())
    }

    /// Whether a line is in an arm of a conditional that starts in the function.
    pub fn is_conditional(&self, function: &Span, line: u32) -> bool {
        let before = self.0.iter().take(line as usize).skip(*function.lines.start() as usize);
        let directives = before.filter_map(|text| text.trim_start().strip_prefix('#')).map(str::trim_start);
        directives.map(|name| i32::from(name.starts_with("if")) - i32::from(name.starts_with("endif"))).sum::<i32>() > 0
    }

    pub fn has(&self, line: u32, name: &str) -> bool {
        self.after(line, name).next().is_some()
    }
}

#[derive(Default)]
pub(super) struct File<'d> {
    pub spans: Vec<Span>,
    pub is_changed: bool,
    references: Vec<(&'d Reference, &'d Symbol)>,
}

impl File<'_> {
    /// Whether the compiler got as far as the bodies of its functions.
    pub fn has_uses(&self) -> bool {
        self.references.iter().any(|it| it.0.kind & REFERENCE != 0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Callee {
    Function(Filed),
    Outside,
    /// It is the project's, but the index has no one definition of it.
    Unknown,
}

/// A mention of a function within another.
#[derive(Clone, Copy)]
pub(super) struct Use {
    pub line: u32,
    pub name: Ustr,
    pub callee: Callee,
    /// Whether it is named and not called.
    pub is_value: bool,
    /// Whether another function on its line may be the one that has it.
    pub is_shared: bool,
}

#[derive(Default)]
pub(super) struct Located<'d> {
    pub files: BTreeMap<Ustr, File<'d>>,
    pub relations: HashMap<SymbolId, Vec<(RelationKind, Filed)>>,
    /// The methods that override each one directly, with their names.
    pub overriders: HashMap<SymbolId, Vec<(Filed, Ustr)>>,
    /// Lambdas and other functions within functions, which clangd does not list.
    pub local: HashSet<SymbolId>,
    /// The functions whose references the index lists. clangd-indexer has none for a file's static ones.
    pub listed: HashSet<SymbolId>,
    paths: &'d [Option<Ustr>],
    /// Several programs in one project may each define a symbol.
    definitions: HashMap<Id, Vec<Filed>>,
    compiled: HashSet<SymbolId>,
}

fn is_within(inner: &Span, outer: &Span) -> bool {
    inner.id != outer.id && outer.lines.contains(inner.lines.start()) && outer.lines.contains(inner.lines.end())
}

impl<'d> Located<'d> {
    pub fn new(index: &'d ClangdIndex, store: &Store) -> Result<Self> {
        let (dump, mut located) = (&index.dump, Self { paths: &index.files.paths, ..Self::default() });
        let mut defined = HashMap::<_, Vec<_>>::default();
        for (&id, symbol) in &dump.symbols {
            // A pure virtual method has only its declaration.
            let spot = symbol.definition.or(symbol.declaration);
            if let Some((spot, path)) = spot.and_then(|spot| Some((spot, located.path(spot)?))) {
                defined.entry(path).or_default().push((id, symbol, spot.line));
                located.files.entry(path).or_default();
            }
        }
        for it in &dump.references {
            let Some((path, symbol)) = located.path(it.spot).zip(dump.symbols.get(&it.symbol)) else { continue };
            located.files.entry(path).or_default().references.push((it, symbol));
            if it.kind & DEFINITION != 0 {
                defined.entry(path).or_default().push((it.symbol, symbol, it.spot.line));
            }
        }
        for (path, mut file) in std::mem::take(&mut located.files) {
            file.spans = store.spans(&path)?;
            if !file.spans.is_empty() {
                let text = Text::read(index.root, &path);
                located.add_file(path, file, &defined.remove(&path).unwrap_or_default(), &text);
            }
        }
        let referenced: HashSet<_> = dump.references.iter().map(|it| it.symbol).collect();
        let definitions = located.definitions.iter().filter(|(id, _)| referenced.contains(id));
        located.listed = definitions.flat_map(|(_, all)| all).map(|it| it.0).collect();
        for &(kind, below, above) in &dump.relations {
            let (Some(from), Some(to)) = (located.only(below), located.only(above)) else { continue };
            located.relations.entry(from.0).or_default().push((kind, to));
            if let Some(symbol) = dump.symbols.get(&below).filter(|_| kind == RelationKind::Overrides) {
                located.overriders.entry(to.0).or_default().push((from, symbol.name));
            }
        }
        Ok(located)
    }

    fn path(&self, spot: Spot) -> Option<Ustr> {
        *self.paths.get(spot.file as usize)?
    }

    fn only(&self, id: Id) -> Option<Filed> {
        self.definitions.get(&id).filter(|all| all.len() == 1).map(|all| all[0])
    }

    fn add_file(&mut self, path: Ustr, mut file: File<'d>, defined: &[(Id, &Symbol, u32)], text: &Text) {
        let mut by_name = HashMap::<_, Vec<_>>::default();
        file.spans
            .iter()
            .for_each(|span| by_name.entry((plain_name(&span.name), span.is_function)).or_default().push(span));
        let mut found = Vec::new();
        for &(id, symbol, line) in defined {
            let namesakes = by_name.get(&(symbol.name, symbol.is_function)).map_or(&[][..], Vec::as_slice);
            match namesakes.iter().filter(|span| span.lines.contains(&line)).collect::<Vec<_>>()[..] {
                [only] => found.push((id, only.id)),
                // The oldest files mark nothing as spelled, and only a function that has moved shows their age.
                [] if symbol.is_function && symbol.definition.is_some() && namesakes.len() == 1 => {
                    let is_written = text.has(*namesakes[0].lines.start(), &symbol.name);
                    let is_alone = defined.iter().all(|other| other.0 == id || other.1.name != symbol.name);
                    file.is_changed |= is_written && is_alone && !text.has(line, &symbol.name);
                }
                _ => {}
            }
        }
        file.is_changed |=
            file.references.iter().any(|(it, symbol)| it.kind & SPELLED != 0 && !text.has(it.spot.line, &symbol.name));
        for (id, own) in found.into_iter().filter(|_| !file.is_changed) {
            let all = self.definitions.entry(id).or_default();
            all.extend((!all.contains(&(own, path))).then_some((own, path)));
            self.compiled.insert(own);
        }
        let functions = || file.spans.iter().filter(|span| span.is_function);
        let unlisted = functions().filter(|span| !self.compiled.contains(&span.id));
        self.local.extend(unlisted.filter(|span| functions().any(|outer| is_within(span, outer))).map(|span| span.id));
        self.files.insert(path, file);
    }

    pub fn is_compiled(&self, function: &Span, file: &File) -> bool {
        let is_around = |outer: &Span| outer.is_function && is_within(function, outer);
        self.compiled.contains(&function.id)
            || self.local.contains(&function.id)
                && file.spans.iter().any(|outer| is_around(outer) && self.compiled.contains(&outer.id))
    }

    /// By caller, in the order of their lines.
    pub fn uses(&self, file: &File, text: &Text) -> HashMap<SymbolId, Vec<Use>> {
        let mut references: Vec<_> = file.references.iter().filter(|it| it.0.kind & REFERENCE != 0).collect();
        references.sort_by_key(|(it, symbol)| (it.spot.line, symbol.name, it.symbol, it.container));
        references.dedup_by_key(|(it, _)| (it.spot.line, it.symbol, it.container));
        let mut uses = HashMap::<_, Vec<_>>::default();
        for &(it, symbol) in references.into_iter().filter(|it| it.1.is_function) {
            let (line, name, callee) = (it.spot.line, symbol.name, self.callee(it, symbol));
            // A constructor is called with none of these after it, but is not spelled at the end of an expression.
            let ends_expression = |rest: &str| rest.starts_with([',', ')', ';', '}']);
            let is_value = text.has(line, &name) && text.after(line, &name).all(ends_expression);
            let callers = self.callers(it, file);
            let found = Use { line, name, callee, is_value, is_shared: callers.len() > 1 };
            callers.into_iter().for_each(|caller| uses.entry(caller).or_default().push(found));
        }
        uses
    }

    fn callee(&self, reference: &Reference, symbol: &Symbol) -> Callee {
        let all = self.definitions.get(&reference.symbol).map_or(&[][..], Vec::as_slice);
        let near = all.iter().copied().find(|it| Some(it.1) == self.path(reference.spot));
        match near.or(self.only(reference.symbol)) {
            Some(function) => Callee::Function(function),
            None if symbol.definition.or(symbol.declaration).is_some_and(|it| self.path(it).is_none()) => {
                Callee::Outside
            }
            None => Callee::Unknown,
        }
    }

    /// Its container, or with none the function around its line. To clangd a lambda is part of its function.
    fn callers(&self, reference: &Reference, file: &File) -> Vec<SymbolId> {
        let line = reference.spot.line;
        let mut around: Vec<_> = file.spans.iter().filter(|it| it.is_function && it.lines.contains(&line)).collect();
        let containers = self.definitions.get(&reference.container).map_or(&[][..], Vec::as_slice);
        let is_container = |span: &Span| containers.iter().any(|it| it.0 == span.id);
        if around.iter().any(|span| is_container(span)) {
            around.retain(|span| is_container(span) || self.local.contains(&span.id));
        }
        let has_line_to_itself = |span: &Span| *span.lines.start() < line && line < *span.lines.end();
        let is_outer = |outer: &Span| around.iter().any(|inner| is_within(inner, outer) && has_line_to_itself(inner));
        around.iter().filter(|span| !is_outer(span)).map(|span| span.id).collect()
    }
}
