//! A function's *slice*: the definitions that its meaning depends on. A model is shown it, and the fingerprint hashes it.
//!
//! `expansion` finds the macros and arms behind a unit's tokens, and `excerpt` turns some tokens into text, with the
//! names in it. `parts` does that once for each declaration of a unit, with a class cut into its members. `walk` starts
//! at the function and resolves each name to more parts. It visits none twice, so it ends. `entries` joins the parts
//! that were reached into text again, and `needs` gives a brief the same definitions as they are written.

mod entries;
mod excerpt;
mod expansion;
mod needs;
mod overrides;
mod packing;
mod parts;
mod walk;

use foldhash::{HashMap, HashSet};

pub(super) use expansion::Expansion;
pub(crate) use parts::Parts;

use super::Subject;
use crate::base::model::{Definition, Detail, FactKind, Incidental};
use crate::lang::c::ir::Name;
use crate::lang::c::lex::Lexer;
use crate::lang::c::lower;
use crate::lang::c::outline::Topic;
use crate::lang::c::resolve::{Scope, Touched, Want};
use crate::lang::catalog::Key;
use crate::lang::questions;
use excerpt::{Excerpt, Rank};
use walk::{Extent, Walk};

pub(super) struct Slice {
    /// Most useful first.
    pub context: Vec<Definition>,
    /// The hashes of the definitions that were too long to show whole.
    pub cut: Vec<blake3::Hash>,
}

impl<'w> Subject<'_, 'w> {
    pub(super) fn slice(&self) -> Slice {
        let walk = self.walk(Extent::Shown);
        // Another file's text is asked for whole. An edit to the function's own file must cost less than that.
        questions::ask(walk.reached.iter().map(|(item, _)| Topic::Declares.key(&item.name)));
        let templates = walk.reached.iter().filter(|(item, _)| walk.part(*item).dependent_names.is_some());
        questions::ask(templates.map(|(item, _)| Key::body(item.id)));
        walk.files().for_each(|file| self.note_text(file));

        let quoted = |rank| {
            let quotes = walk.quotes.iter().filter(move |(cited, _)| cited.rank == rank);
            quotes.map(|(cited, _)| cited.quote.definition.clone())
        };
        let (prototypes, data): (Vec<_>, Vec<_>) = walk
            .entries(&self.resolver.namespace_around(&Scope::of(self.item)), Some(self.item.span))
            .into_iter()
            .partition(|entry| entry.kind == "function");
        let mut context = self.arms();
        context.extend(quoted(Rank::Written).chain(data).chain(quoted(Rank::Behind)).chain(prototypes));
        let mut seen = HashSet::default();
        context.retain(|entry| seen.insert(entry.text.clone()));

        let hidden = walk.quotes.iter().filter(|(cited, _)| cited.rank == Rank::Unshown || cited.quote.is_cut);
        let mut cut: Vec<_> = hidden.map(|(cited, _)| cited.quote.hash).collect();
        cut.extend(walk.cut.iter().map(|&item| entries::hash_whole(self.workspace, item)));
        Slice { context, cut }
    }

    fn walk(&self, extent: Extent) -> Walk<'_, 'w> {
        // The function's own unit is at hand, and need not be preprocessed again.
        self.workspace.parts(self.item.unit, || Parts::new(self.item.unit, self.expansion));
        let mut walk = Walk::new(self.workspace, self.resolver, extent);
        let excerpt = Excerpt::of_function(self.expansion, self.tokens, self.item.span);
        let body = self.node.and_then(|node| lower::whole_body(self.source, &self.item, node));
        let touched = body.as_ref().map_or_else(Touched::default, |body| self.resolver.touched(self.item, body));
        let locals = body.as_ref().or(self.item.body()).into_iter().flat_map(|body| &body.locals);
        let locals: HashSet<_> =
            locals.map(|local| local.name).filter(|it| !touched.outer_names.contains(it)).collect();

        walk.cite(&excerpt, 0);
        let (scope, is_cpp) = (Scope::of(self.item), self.item.unit.view.cpp);
        for mention in &excerpt.mentions {
            let name = mention.path.last().name;
            if mention.is_bare() && mention.want == Want::Any && locals.contains(&name) {
                continue;
            }
            // Which overload a call means is known from the types of its arguments.
            let takes_functions = name != self.item.name && (!is_cpp || body.is_none());
            walk.resolve(self.resolver, mention, &scope, false, takes_functions, 0);
        }
        for member in unresolved(&excerpt.members, &touched.member_names) {
            walk.add_member_name(member, 0);
        }
        let class = self.resolver.class_of(self.item);
        for item in class.into_iter().chain(touched.members) {
            walk.add(item, false, 0);
        }
        for item in touched.wholes {
            walk.add(item, true, 0);
        }
        for callee in touched.callees {
            // Default arguments may be on any declaration.
            let prototypes = if callee.body().is_some() { self.resolver.prototypes(callee) } else { Vec::new() };
            for item in prototypes.into_iter().chain([callee]).filter(|item| *item != self.item) {
                walk.add(item, false, 0);
            }
        }
        for prototype in self.resolver.prototypes(self.item) {
            if is_cpp && prototype.function().is_some_and(|it| usize::from(it.required) < it.params.len()) {
                walk.add(prototype, false, 0);
            }
        }
        let mut walk = walk.finish();
        walk.override_macros(self.expansion);
        walk
    }

    /// Says which arms of the function's conditionals are compiled.
    fn arms(&self) -> Vec<Definition> {
        let (span, mut seen) = (self.item.span, HashSet::default());
        let mut lines = String::new();
        for arm in self.expansion.arms_in(span) {
            let line = format!("// {}: {}\n", if arm.active { "Compiled" } else { "Not compiled" }, arm.condition());
            if seen.insert(line.clone()) {
                lines += &line;
            }
        }
        if lines.is_empty() {
            return Vec::new();
        }
        let (name, file) = ("#if".into(), self.workspace.files.tree.path(span.file).into());
        vec![Definition {
            kind: "conditional".into(),
            name,
            file,
            line: span.first_line,
            text: lines.trim_end().into(),
        }]
    }
}

/// The names that are `written` more often than they were `resolved`, as where an object's type is not known.
fn unresolved(written: &[Name], resolved: &[Name]) -> Vec<Name> {
    let mut counts = HashMap::<Name, i32>::default();
    written.iter().for_each(|name| *counts.entry(*name).or_default() += 1);
    resolved.iter().for_each(|name| *counts.entry(*name).or_default() -= 1);
    written.iter().copied().filter(|name| counts[name] > 0).collect()
}

/// A hash of what a model is shown of a function, and of what was `cut` from that. No path, line or spacing is in it.
pub(super) fn fingerprint(detail: &Detail, cut: &[blake3::Hash]) -> String {
    let mut hasher = blake3::Hasher::new();
    hasher.update(hash_words(Lexer::new(&detail.source).map(|token| token.text)).as_bytes());
    hasher.update(hash_words(detail.comment.split_whitespace()).as_bytes());
    let context = detail.context.iter().map(|entry| hash_entry(&entry.text));
    hasher.update(hash_set(context.chain(cut.iter().copied())).as_bytes());
    // The other facts only restate the source.
    let is_news = |kind| matches!(kind, FactKind::Precondition | FactKind::Postcondition | FactKind::Effect);
    for fact in detail.facts.iter().filter(|fact| is_news(fact.kind)) {
        let code = Lexer::new(&fact.text).chain(Lexer::new(fact.expr.as_deref().unwrap_or_default()));
        let marks = [fact.kind.as_str(), fact.incidental.map_or("", Incidental::as_str)];
        hasher.update(hash_words(marks.into_iter().chain(code.map(|token| token.text))).as_bytes());
    }
    hasher.finalize().to_hex()[..32].into()
}

fn hash_words<'t>(words: impl Iterator<Item = &'t str>) -> blake3::Hash {
    let mut joined = Vec::new();
    for word in words {
        joined.extend_from_slice(word.as_bytes());
        joined.push(0);
    }
    blake3::hash(&joined)
}

/// The comments in an entry are focal's own notes, so they count. `OMITTED` does not, or a first unused field would.
fn hash_entry(text: &str) -> blake3::Hash {
    let (mut words, mut end) = (Vec::new(), 0);
    for (at, token) in Lexer::new(text).enumerate() {
        words.extend(text[end..token.offset as usize].split(entries::OMITTED).flat_map(str::split_whitespace));
        // `#define A (b)` is not `#define A(b)`.
        if at == 3 && token.text == "(" && token.after_space && text.starts_with('#') {
            words.push(" ");
        }
        words.push(token.text);
        end = token.end() as usize;
    }
    hash_words(words.into_iter().chain(text[end..].split_whitespace()))
}

/// The same in any order.
fn hash_set(hashes: impl Iterator<Item = blake3::Hash>) -> blake3::Hash {
    let mut hashes: Vec<_> = hashes.map(|hash| *hash.as_bytes()).collect();
    hashes.sort_unstable();
    hashes.dedup();
    blake3::hash(hashes.as_flattened())
}
