//! Hashes of what a unit says to others, so that an edit invalidates only the questions whose answers it changes.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::ir::{Base, Decl, Entity, Op};
use super::lex::Class;
use super::lower::Origins;
use super::outline::Topic;
use super::parse;
use super::preprocess::Token;
use super::script::{Action, Script};
use super::unit::Source;
use crate::base::model::SymbolId;
use crate::base::{hash, shrink};
use crate::lang::catalog::Key;

/// How far before `= {` the name of the type may stand.
const TYPE_DISTANCE: usize = 12;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Digests {
    /// Each question that the unit may answer, with a hash of one part of its answer.
    pub answers: Vec<(Key, Digest)>,
    /// Each top-level function, with a hash of all that its own results rest on, and its first line.
    pub functions: Vec<(SymbolId, u64, u32)>,
    /// In a unit's own file, a tag for each macro and outermost declaration, with its first line.
    lines: Vec<(Digest, u32)>,
    /// Where the last chunk of the subject ended.
    #[serde(skip)]
    end: u32,
    /// The digest of each name's latest declaration.
    #[serde(skip)]
    latest: HashMap<Key, Digest>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Digest(#[serde(with = "postcard::fixint::le")] u32);

/// Of the directives' text alone, not of where they stand.
pub(super) fn of_directives(script: &Script) -> u64 {
    let texts: Vec<_> =
        script.directives.iter().map(|directive| script.slice(directive.start, directive.end)).collect();
    hash((script.read_once, texts))
}

/// What a macro makes of `__LINE__` does not count, since it changes whenever code moves.
fn of_tokens(source: &Source, tokens: &[Token]) -> u64 {
    let mut text = Vec::with_capacity(tokens.len() * 6);
    for token in tokens {
        let is_line = token.via().is_some()
            && matches!(token.class, Class::Number | Class::String)
            && token.text.trim_matches('"').parse::<u32>().is_ok_and(|it| it == source.line(token.file, token.offset));
        text.extend_from_slice(if is_line { b"#" } else { token.text.as_bytes() });
        text.push(token.class as u8);
    }
    xxhash_rust::xxh3::xxh3_64(&text)
}

impl Digests {
    /// Adds the declarations that one chunk of tokens gave.
    pub fn add(&mut self, source: &Source, tokens: &[Token], decls: &[Decl]) {
        let (Some(span), Some(first)) = (source.span(tokens), decls.first()) else { return };
        let is_own = span.file == source.view.subject;
        let script = source.script(span.file);
        let line_end = script
            .text
            .get(span.end as usize..)
            .and_then(|rest| rest.find('\n'))
            .map_or(span.end, |rest| span.end + rest as u32);
        // With the comment above it.
        let written = script.slice(
            if is_own && self.end <= span.start { self.end } else { script.lines().line_start(span.start) },
            line_end,
        );
        if is_own {
            self.end = self.end.max(span.end);
        }
        let marks: Vec<_> = decls
            .iter()
            .filter(|decl| !matches!(decl.entity, Entity::Lambda))
            .map(|decl| (decl.id, decl.traits))
            .collect();
        let whole = hash((of_tokens(source, tokens), &marks));
        let is_function = first.function().is_some() && first.body().is_some();
        // A function is described with the text of its own file's other declarations.
        let is_in_unit = source.files.is_unit(span.file);
        let head = if is_function {
            self.functions.extend(is_own.then(|| (first.id, hash((whole, written)), first.span.first_line)));
            // A constant's value may rest on the body of a function that it calls.
            let open = parse::body_start(tokens).filter(|&open| !tokens[..open].iter().any(parse::is_constexpr));
            let (head, end) = open.map_or((tokens, span.end), |open| (&tokens[..open], tokens[open].offset));
            hash((of_tokens(source, head), &marks, is_in_unit.then(|| script.slice(span.start, end))))
        } else {
            hash((whole, is_in_unit.then_some(written)))
        };
        let (head, whole) = (Digest(head as u32), Digest(whole as u32));
        for decl in decls {
            match &decl.entity {
                Entity::UsingNamespace(_) if decl.parent.is_none() => {
                    self.answers.push((Topic::OpensNamespace.key(""), head))
                }
                Entity::Class { bases, .. } => {
                    let names = bases.iter().filter_map(|base| base.spelt());
                    self.answers.extend(
                        names.map(|name| (Topic::Derives.key(name.rsplit("::").next().unwrap_or_default()), whole)),
                    );
                }
                // A class is initialized under the names of its aliases, and of the classes that hold one.
                Entity::Alias(ty) | Entity::Variable { ty, .. } if ty.pointers == ty.dimensions => {
                    let gives_a_name = matches!(decl.entity, Entity::Alias(_)) || decl.parent.is_some();
                    if let (Base::Name(name) | Base::Tag(name), true) = (&ty.base, gives_a_name) {
                        self.answers.push((Topic::Initializes.key(name), head));
                    }
                }
                _ => {}
            }
            if !decl.name.is_empty() && (decl.parent.is_none() || !matches!(decl.entity, Entity::Variable { .. })) {
                let (key, own) =
                    (Topic::Declares.key(&decl.name), if decl.parent.is_some() && is_function { whole } else { head });
                // The order of namesakes is part of the answer.
                let earlier = self.latest.insert(key, own).filter(|earlier| *earlier != own);
                self.answers.push((key, earlier.map_or(own, |earlier| Digest(hash((earlier.0, own.0)) as u32))));
            }
            self.answers.extend(decl.body().map(|_| (Key::body(decl.id), whole)));
        }
        if source.view.cpp {
            let templates = tokens.windows(2).filter(|pair| pair[1].text == "<" && pair[0].class == Class::Word);
            self.answers.extend(templates.map(|pair| (Topic::instance_key(pair[0].text), whole)));
        }
        if decls.iter().any(|decl| decl.body().is_some()) {
            let (locals, owners) = (only_local_names(decls), hash(&marks));
            let open = tokens.iter().position(|token| is_function && token.text == "{");
            let (head, rest) = tokens.split_at(open.map_or(0, |open| open + 1));
            for statement in rest.split(|token| token.text == ";").chain([head]) {
                self.add_flows(source, statement, owners, &locals);
            }
        }
    }

    /// These say only that a statement is there. Whoever reads it goes on to ask for its function's whole body.
    fn add_flows(&mut self, source: &Source, tokens: &[Token], owners: u64, locals: &HashSet<&str>) {
        let mut keys = Vec::new();
        for (at, pair) in tokens.windows(2).enumerate() {
            match (pair[0].class, pair[0].text, pair[1].text) {
                (Class::Word, name, "(" | "=" | "[")
                    if locals.contains(name) && (at == 0 || !matches!(tokens[at - 1].text, "." | "->" | "::")) => {}
                (Class::Word, name, "(") => keys.push(Topic::Calls.key(name)),
                (Class::Word, name, "=" | "[") => keys.push(Topic::Stores.key(name)),
                (Class::Word, name, ")") if tokens.get(at + 2).is_some_and(|next| matches!(next.text, "=" | "{")) => {
                    keys.extend([Topic::Stores.key(name), Topic::Initializes.key(name)]);
                }
                (_, "=", "{") => {
                    let before =
                        tokens[at.saturating_sub(TYPE_DISTANCE)..at].iter().filter(|token| token.class == Class::Word);
                    keys.extend(before.map(|token| Topic::Initializes.key(token.text)));
                }
                _ => {}
            }
        }
        if !keys.is_empty() {
            let digest = Digest(hash((owners, of_tokens(source, tokens))) as u32);
            self.answers.extend(keys.into_iter().map(|key| (key, digest)));
        }
    }

    /// Where the macros and outermost declarations have moved to. The directives must be as they were `before`.
    pub fn lines_since(&self, before: &Self) -> HashMap<u32, u32> {
        let now: HashMap<_, _> = self.lines.iter().copied().collect();
        let moves = || before.lines.iter().filter_map(|(tag, line)| Some((*line, *now.get(tag)?)));
        let mut moved: HashMap<_, _> = moves().collect();
        // Two that shared a line may have parted.
        for (old, new) in moves() {
            if moved.get(&old) != Some(&new) {
                moved.remove(&old);
            }
        }
        moved
    }

    pub fn finish(mut self, source: &Source, decls: &[Decl]) -> Self {
        let (subject, script) = (source.view.subject, source.script(source.view.subject));
        if source.files.is_unit(subject) {
            let outermost = decls.iter().filter(|decl| decl.parent.is_none() && decl.span.file == subject);
            self.lines.extend(outermost.map(|decl| (Digest(decl.id.get() as u32), decl.span.first_line)));
            let macros = (0..).zip(&script.directives).filter(|(_, it)| matches!(it.action, Action::Define(_)));
            self.lines.extend(macros.map(|(at, it)| (Digest(at), script.lines().line_of(it.start))));
        }
        self.answers.sort_unstable();
        self.answers.dedup();
        shrink(&mut self.answers);
        shrink(&mut self.functions);
        shrink(&mut self.lines);
        self.latest = HashMap::default();
        self
    }
}

/// The names of locals that nowhere in these bodies mean anything else.
fn only_local_names(decls: &[Decl]) -> HashSet<&str> {
    let bodies = || decls.iter().filter_map(Decl::body);
    let mut names: HashSet<_> = bodies().flat_map(|body| &body.locals).map(|local| local.name.as_str()).collect();
    for expr in bodies().flat_map(|body| &body.nodes) {
        if let Op::Name(name) = expr.op {
            names.remove(name.as_str());
        }
    }
    names
}
