//! Each declaration of a unit as excerpts, so that a class or enum can be shown with only some of its members.

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::excerpt::Excerpt;
use super::expansion::Expansion;
use super::overrides::Tested;
use super::packing::Packing;
use crate::base::source::FileId;
use crate::lang::c::ir::{Base, Decl, Entity, Function, Name, Span};
use crate::lang::c::lex::Class;
use crate::lang::c::parse::{after_group, body_start, is_annotation, is_constexpr};
use crate::lang::c::preprocess::Token;
use crate::lang::c::unit::{self, Unit};
use crate::lang::c::workspace::{Item, Workspace};
use crate::lang::questions;

#[derive(Clone, Default)]
pub(super) struct Part {
    /// All of it, or what stands before its members or its `inner`. Of a function, only the prototype.
    pub head: Arc<Excerpt>,
    /// What stands after those.
    pub tail: Option<Arc<Excerpt>>,
    /// The declaration whose text is around its own.
    pub outer: Option<u32>,
    /// The type that a variable or alias defines on the spot.
    pub inner: Option<u32>,
    /// The enumerator that its value is counted from.
    pub counted_from: Option<u32>,
    /// The whole of a function that a constant's value may call.
    pub definition: Option<Arc<Excerpt>>,
    /// For a function in a template, each `name` of a `T::name` in it, where `T` is a parameter.
    pub dependent_names: Option<Vec<Name>>,
    /// For a class, the alignment that `#pragma pack` gives its fields.
    pub packing: Option<String>,
    pub has_value: bool,
    /// Its initializer gives values by their order.
    pub is_aggregate: bool,
    /// For an outermost declaration of a header, the macros that the arms in and around it test.
    pub tested: Vec<Tested>,
}

/// In the order of the unit's declarations.
pub(crate) struct Parts(Vec<Part>);

impl Parts {
    pub(super) fn part<'w>(workspace: &'w Workspace<'w>, item: Item<'w>) -> &'w Part {
        let preprocess = || {
            let cut = |source: &unit::Source| Self::new(item.unit, &Expansion::new(source));
            let parts = questions::unrecorded(|| unit::preprocessed(&workspace.files, item.unit.view, true, cut));
            parts.unwrap_or_else(|_| Self(vec![Part::default(); item.unit.decls.len()]))
        };
        &workspace.parts(item.unit, preprocess).0[item.at as usize]
    }

    pub(super) fn new(unit: &Unit, expansion: &Expansion) -> Self {
        let mut cutter = Cutter::new(expansion);
        let mut parts = vec![Part::default(); unit.decls.len()];
        // The tokens of each type that is cut into its members.
        let mut types = HashMap::<u32, &[Token]>::default();
        let mut packings = HashMap::default();
        for (at, decl) in (0..).zip(&unit.decls) {
            let is_member =
                |parent: &u32| matches!(unit.decls[*parent as usize].entity, Entity::Class { .. } | Entity::Enum);
            parts[at as usize].outer = decl.parent.filter(is_member);
            if matches!(decl.entity, Entity::Enumerator | Entity::Lambda | Entity::Namespace) {
                continue;
            }
            let tokens = cutter.tokens_of(decl);
            let mut part = Part { outer: parts[at as usize].outer, ..Part::default() };
            let (mut head, mut tail) = (tokens, None);
            match &decl.entity {
                Entity::Function(function) => {
                    let dependent_names = dependent_names(Item { unit, at }, tokens);
                    parts[at as usize] =
                        Part { outer: part.outer, dependent_names, ..cutter.function(decl, function, tokens) };
                    continue;
                }
                Entity::Class { .. } | Entity::Enum => {
                    let Span { file, start, .. } = decl.span;
                    part.packing = packings.entry(file).or_insert_with(|| Packing::of(expansion, file)).at(start);
                    if let Some((open, close)) = cutter.braces(tokens) {
                        (head, tail) = (&tokens[..=open], Some(&tokens[close..]));
                        types.insert(at, tokens);
                        if matches!(decl.entity, Entity::Enum) {
                            cutter.enumerators(Item { unit, at }, &tokens[open + 1..close], &mut parts);
                        }
                    }
                }
                Entity::Alias(ty) | Entity::Variable { ty, .. } => {
                    if let Base::Defined(inner) = ty.base {
                        part.inner = Some(inner);
                        let held = &mut parts[inner as usize];
                        if held.outer == part.outer {
                            held.outer = Some(at);
                        }
                        if let Some((before, after)) = types.get(&inner).and_then(|inner| around(tokens, inner)) {
                            (head, tail) = (before, Some(after));
                        }
                    }
                    let declarators = tail.unwrap_or(head);
                    let value = declarators.iter().position(|token| matches!(token.text, "=" | "{" | "("));
                    part.has_value = value.is_some();
                    let mut value = declarators[value.unwrap_or(declarators.len())..].iter().map(|token| token.text);
                    part.is_aggregate = value.any(|it| it == "{") && value.any(|it| it == ",");
                }
                _ => {}
            }
            (part.head, part.tail) = (cutter.excerpt(head), tail.map(|tail| cutter.excerpt(tail)));
            parts[at as usize] = part;
        }
        if !expansion.source.files.is_unit(unit.view.subject) {
            for (part, decl) in parts.iter_mut().zip(&unit.decls).filter(|(_, decl)| decl.parent.is_none()) {
                part.tested = Tested::all(expansion, decl);
            }
        }
        Self(parts)
    }
}

fn dependent_names(function: Item, tokens: &[Token]) -> Option<Vec<Name>> {
    let templates = std::iter::successors(Some(function), |item| item.parent());
    let params: Vec<_> = templates.flat_map(|item| item.decl().template_params()).map(|it| it.name.as_str()).collect();
    if params.is_empty() {
        return None;
    }
    let dependent = tokens.windows(3).filter(|it| it[1].text == "::" && params.contains(&it[0].text));
    Some(dependent.map(|it| it[2].text.into()).collect())
}

/// What stands before and after `inner`, if that is a stretch of `tokens`.
fn around<'t, 'a>(tokens: &'t [Token<'a>], inner: &[Token<'a>]) -> Option<(&'t [Token<'a>], &'t [Token<'a>])> {
    let start = tokens.iter().position(|token| std::ptr::eq(token, inner.as_ptr()))?;
    Some((&tokens[..start], tokens.get(start + inner.len()..)?))
}

/// A token's file and offset, then its stream and its place in that.
type Place = (FileId, u32, u32, u32);

type Stretches<'s> = Rc<[&'s [Token<'s>]]>;

struct Cutter<'e, 's> {
    expansion: &'e Expansion<'s>,
    /// The tokens that are compiled, then those of each arm that is not.
    streams: Vec<&'s [Token<'s>]>,
    places: Vec<Place>,
    /// One macro may give many declarations, which then share these.
    stretches: HashMap<(FileId, u32, u32), Stretches<'s>>,
    excerpts: HashMap<(usize, usize), Arc<Excerpt>>,
}

impl<'e, 's> Cutter<'e, 's> {
    fn new(expansion: &'e Expansion<'s>) -> Self {
        let source = expansion.source;
        let skipped = source.inactive.iter().map(|(_, tokens)| tokens.as_slice());
        let streams: Vec<_> = std::iter::once(source.output.tokens.as_slice()).chain(skipped).collect();
        let mut places = Vec::new();
        for (stream, tokens) in (0..).zip(&streams) {
            places.extend((0..).zip(*tokens).map(|(at, token)| (token.file, token.offset, stream, at)));
        }
        places.sort();
        Self { expansion, streams, places, stretches: HashMap::default(), excerpts: HashMap::default() }
    }

    fn excerpt(&mut self, tokens: &[Token]) -> Arc<Excerpt> {
        let known = self.excerpts.entry((tokens.as_ptr().addr(), tokens.len()));
        known.or_insert_with(|| Excerpt::new(self.expansion, tokens).into()).clone()
    }

    /// With all that the macros at its ends give.
    fn tokens_of(&mut self, decl: &Decl) -> &'s [Token<'s>] {
        let Span { file, start, end, .. } = decl.span;
        let start = self.expansion.uses_at(file, start).first().map_or(start, |used| used.start);
        let end = self.expansion.uses_at(file, end - 1).first().map_or(end, |used| used.end);
        let stretches = match self.stretches.get(&(file, start, end)) {
            Some(known) => known.clone(),
            None => {
                let found: Rc<[_]> = self.stretches_in(file, start, end).into();
                self.stretches.insert((file, start, end), found.clone());
                found
            }
        };
        let has_name =
            |tokens: &&&[Token]| stretches.len() > 1 && tokens.iter().any(|it| it.text == decl.name.as_str());
        stretches.iter().find(has_name).or(stretches.first()).copied().unwrap_or_default()
    }

    /// The tokens of some text, once for each time that its file was included.
    fn stretches_in(&self, file: FileId, start: u32, end: u32) -> Vec<&'s [Token<'s>]> {
        let from = |offset| self.places.partition_point(|place| (place.0, place.1) < (file, offset));
        let mut found: Vec<_> = self.places[from(start)..from(end)].iter().map(|it| (it.2, it.3 as usize)).collect();
        found.sort_unstable();
        let Some(&(stream, _)) = found.first() else { return Vec::new() };
        found.retain(|it| it.0 == stream);
        let (tokens, source) = (self.streams[stream as usize], self.expansion.source);
        let has_include =
            || source.output.includes.iter().any(|it| it.file == file && (start..end).contains(&it.offset));
        let runs = found.chunk_by(|a, b| a.1 + 1 == b.1 || has_include());
        runs.map(|run| widened(tokens, run[0].1, run[run.len() - 1].1 + 1)).collect()
    }

    /// Where a type's members start and end, unless one macro gives both braces.
    fn braces(&self, tokens: &[Token]) -> Option<(usize, usize)> {
        let (open, close) = (body_start(tokens)?, tokens.iter().rposition(|token| token.text == "}")?);
        (open < close && !self.is_one_use(&tokens[open], &tokens[close])).then_some((open, close))
    }

    fn is_one_use(&self, first: &Token, last: &Token) -> bool {
        let uses = self.expansion.use_of(first).zip(self.expansion.use_of(last));
        uses.is_some_and(|(first, last)| std::ptr::eq(first, last))
    }

    fn function(&mut self, decl: &Decl, function: &Function, mut tokens: &[Token]) -> Part {
        // A macro may give other declarations before it.
        if tokens.first().is_some_and(|first| self.expansion.use_of(first).is_some()) {
            let name = tokens.windows(2).position(|pair| pair[0].text == decl.name.as_str() && pair[1].text == "(");
            let before = tokens[..name.unwrap_or(0)].iter().rposition(|token| matches!(token.text, ";" | "}"));
            tokens = &tokens[before.map_or(0, |at| at + 1)..];
        }
        let prototype = prototype(tokens, function, decl.parent.is_some());
        let mut head = Excerpt::new(self.expansion, &prototype);
        if !head.text.ends_with(';') {
            head.text.push(';');
        }
        let is_constant = prototype.iter().any(is_constexpr);
        let definition = (is_constant && function.body.is_some()).then(|| self.excerpt(tokens));
        Part { head: head.into(), definition, ..Part::default() }
    }

    /// Gives each enumerator its number, or how far it is from one that has a value.
    fn enumerators(&mut self, owner: Item, mut rest: &[Token], parts: &mut [Part]) {
        let all: Vec<_> = owner.children().collect();
        let (mut base, mut count) = (None::<Item>, 0i128);
        for (at, &item) in all.iter().enumerate() {
            let starts = |item: &Item, tokens: &[Token]| {
                tokens.windows(2).position(|pair| pair[0].text == "," && pair[1].text == item.name.as_str())
            };
            let end = all.get(at + 1).and_then(|next| starts(next, rest));
            let own = &rest[..end.unwrap_or(rest.len() - usize::from(rest.last().is_some_and(|it| it.text == ",")))];
            rest = &rest[end.map_or(0, |comma| comma + 1)..];
            let part = &mut parts[item.at as usize];
            if let Some(equals) = own.iter().position(|token| token.text == "=") {
                part.head = self.excerpt(own);
                // A value that a macro or another file gives stays there.
                let is_here = own.iter().all(|it| it.file == owner.span.file && self.expansion.use_of(it).is_none());
                (base, count) = match number(&own[equals + 1..]) {
                    Some(value) if is_here => (None, value),
                    _ => (Some(item), 0),
                };
            } else {
                let from = base.map(|base| format!("{} + ", base.name)).unwrap_or_default();
                part.head = Excerpt { text: format!("{} = {from}{count}", item.name), ..Excerpt::default() }.into();
                part.counted_from = base.map(|base| base.at);
            }
            count += 1;
        }
    }
}

/// The tokens from `start` to `end`, with the words around them that the parser is not shown.
fn widened<'t, 'a>(tokens: &'t [Token<'a>], mut start: usize, mut end: usize) -> &'t [Token<'a>] {
    let is_qualifier = |word| matches!(word, "volatile" | "_Atomic" | "__thread" | "_Thread_local");
    while start > 0 && is_qualifier(tokens[start - 1].text) {
        start -= 1;
    }
    if tokens[end - 1].text == "}" && tokens.get(end).is_some_and(|next| next.text == "__attribute__") {
        let after = after_group(tokens, end + 1);
        if tokens.get(after).is_some_and(|next| next.text == ";") {
            end = after;
        }
    }
    &tokens[start..end]
}

/// What a caller depends on: the head, without linkage, annotations or the parameters' names.
fn prototype<'a>(tokens: &[Token<'a>], function: &Function, is_member: bool) -> Vec<Token<'a>> {
    let text = |at: usize| tokens.get(at).map_or("", |token| token.text);
    let (mut kept, mut at, mut depth, mut in_default) = (Vec::<Token>::new(), 0, 0, false);
    while let Some(&token) = tokens.get(at) {
        at += 1;
        match token.text {
            "{" | ":" | "try" if depth == 0 => break,
            // An old-style definition declares its parameters before its body.
            ";" if depth == 0 && function.body.is_none() => break,
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            "=" | "," if depth == 1 => in_default = token.text == "=",
            "static" if is_member => {}
            "static" | "extern" | "inline" | "__inline" | "__inline__" | "__forceinline" => continue,
            word if matches!(word, "__attribute__" | "__declspec") || is_annotation(word) => {
                at = if text(at) == "(" { after_group(tokens, at) } else { at };
                continue;
            }
            word if token.class == Class::Word && depth > 0 && !in_default => {
                let follows_type = kept.last().is_some_and(|before| !matches!(before.text, "(" | "," | "::"));
                let is_name = follows_type && matches!(text(at), "," | ")" | "=" | "[");
                if is_name && function.params.iter().any(|param| param.name == word) {
                    continue;
                }
            }
            _ => {}
        }
        kept.push(token);
    }
    kept
}

/// The value of a plain decimal or hexadecimal literal.
fn number(tokens: &[Token]) -> Option<i128> {
    match tokens {
        [minus, _] if minus.text == "-" => number(&tokens[1..]).map(|value| -value),
        [digits] => match digits.text.strip_prefix("0x") {
            Some(hex) => u64::from_str_radix(hex, 16).ok().map(i128::from),
            None if digits.text.len() > 1 && digits.text.starts_with('0') => None,
            None => digits.text.parse::<u64>().ok().map(i128::from),
        },
        _ => None,
    }
}
