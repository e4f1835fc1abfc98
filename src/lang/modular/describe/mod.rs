//! A function's text, comment, facts and branches, by its language's `bodies` query.

mod condition;
mod excerpt;
mod facts;
mod guards;
mod mentions;
mod slice;
mod v1;

use tree_sitter::Node;

use super::Modules;
use super::module::{Def, Ref};
use super::nodes::{is_in_word, line_of, quoted, text_of};
use super::syntax::{Captures, Syntax};
use crate::base::model::{Definition, Detail, FactKind};
use crate::base::selector::last_name;
use crate::lang::{Anatomy, Branch, CallUse, Needed};
use slice::{Slice, Sources};

/// The kinds of node that only hold statements.
const BLOCKS: &str = "statements statement_list compound_statement body_statement then";

/// A longer definition is shown only up to here.
const MAX_DEFINITION_BYTES: usize = 8000;

/// One function, parsed again.
pub(super) struct Subject<'s> {
    modules: &'s Modules<'s>,
    sources: &'s Sources,
    at: Ref,
    text: &'s str,
    node: Node<'s>,
    /// Those of its own body, and not of the functions in it.
    captures: Captures<'s>,
    body: Option<Node<'s>>,
}

impl Modules<'_> {
    /// Hands `work` each of some functions of one file.
    pub(super) fn examine<T: Default>(&self, functions: &[Ref], work: impl Fn(&Subject) -> T) -> Vec<T> {
        let Some(first) = functions.first() else { return Vec::new() };
        let text = self.tree.read(first.file).unwrap_or_default();
        let prepared = self.language.prepare(&text);
        let syntax = Syntax::parse(self.dialect(first.file), prepared.as_ref().unwrap_or(&text));
        let sources = &Sources::default();
        let one = |&at: &Ref| {
            let (def, syntax) = (self.def(at), syntax.as_ref()?);
            let (node, body) = (syntax.node_at(&def.whole)?, syntax.node_at(&def.body));
            let inner: Vec<_> =
                self.module(at.file).defs.iter().filter(|it| it.parent == Some(at.at)).map(|it| &it.body).collect();
            let mut captures = syntax.bodies(node);
            captures.retain(|(capture, node)| {
                matches!(*capture, "name" | "path") || !inner.iter().any(|body| body.contains(&node.start_byte()))
            });
            Some(work(&Subject { modules: self, sources, at, text: &text, node, captures, body }))
        };
        functions.iter().map(|at| one(at).unwrap_or_default()).collect()
    }
}

/// Hashes the tokens and where blocks end, which comments, spacing and the width of an indent do not change.
/// Records are keyed by this, so it leaves out the names of nodes, which a later grammar may change.
fn hash_tokens(node: Node, text: &str, hasher: &mut blake3::Hasher) {
    let (mut cursor, mut hashed_to, mut after_word) = (node.walk(), node.start_byte(), false);
    let mut hash = |token: &str| {
        hasher.update(if after_word && token.starts_with(is_in_word) { b" " } else { b"" }).update(token.as_bytes());
        after_word = token.ends_with(is_in_word);
    };
    loop {
        let node = cursor.node();
        // A grammar may leave a token out of its trees.
        text.get(hashed_to..node.start_byte()).unwrap_or_default().split_whitespace().for_each(&mut hash);
        hashed_to = node.start_byte();
        let is_text = node.child_count() == 0 || node.kind().contains("content");
        let is_comment = node.kind().ends_with("comment");
        if !is_comment && !is_text && cursor.goto_first_child() {
            continue;
        }
        for (at, line) in text_of(node, text).lines().enumerate().filter(|_| !is_comment) {
            hash(&if at == 0 { line.into() } else { format!("\n{}", line.trim_start()) });
        }
        hashed_to = node.end_byte();
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
            if cursor.node().kind() == "block" {
                hash("}");
            }
        }
    }
}

/// Code without the spacing and the last commas that do not change its meaning.
fn normalized(code: &str) -> String {
    let mut kept = String::new();
    for line in code.lines() {
        let (mut quote, mut is_spaced, mut is_escaped) = (None, true, false);
        for letter in line.trim().chars() {
            if quote.is_none() && letter.is_whitespace() {
                is_spaced = true;
                continue;
            }
            if std::mem::take(&mut is_spaced) && is_in_word(letter) && kept.ends_with(is_in_word) {
                kept.push(' ');
            }
            if quote.is_none() && matches!(letter, '}' | '/') && kept.ends_with(',') {
                kept.pop();
            }
            kept.push(letter);
            quote = match quote {
                Some(open) if open == letter && !is_escaped => None,
                None if matches!(letter, '"' | '\'' | '`') => Some(letter),
                same => same,
            };
            is_escaped = letter == '\\' && !is_escaped;
        }
    }
    kept
}

fn abridged(mut definition: Definition) -> Definition {
    if definition.text.len() > MAX_DEFINITION_BYTES {
        let end = definition.text.floor_char_boundary(MAX_DEFINITION_BYTES);
        definition.text = format!("{} ...", &definition.text[..end]).into();
    }
    definition
}

impl<'s> Subject<'s> {
    fn def(&self) -> &'s Def {
        self.modules.def(self.at)
    }

    fn captured(&self, wanted: &'static str) -> impl Iterator<Item = Node<'s>> {
        self.captures.iter().filter(move |it| it.0 == wanted).map(|it| it.1)
    }

    /// All but the context and the fingerprint.
    fn own_detail(&self) -> Detail {
        let def = self.def();
        let line_start = self.text[..def.start].rfind('\n').map_or(0, |newline| newline + 1);
        Detail {
            language: self.modules.dialect(self.at.file).name.into(),
            signature: def.symbol.signature.clone().unwrap_or_default(),
            source: self.text[line_start..def.whole.end].trim_end().into(),
            comment: def.comment.clone(),
            facts: self.facts(),
            ..Detail::default()
        }
    }

    pub fn detail(&self) -> Detail {
        let (def, detail, mut hasher) = (self.def(), self.own_detail(), blake3::Hasher::new());
        let slice = Slice::of(self.modules, self.sources, self.at).definitions(false);
        hash_tokens(self.node, self.text, &mut hasher);
        // Decorators may stand outside its node.
        let decorators = self.text.get(def.start..def.whole.start).unwrap_or_default();
        let effects = detail.facts.iter().filter(|fact| fact.kind == FactKind::Effect).map(|fact| &*fact.text);
        let comment = detail.comment.split_whitespace().collect::<Vec<_>>().join(" ");
        for text in slice.iter().map(|it| &*it.definition.text).chain([decorators, &comment]).chain(effects) {
            hasher.update(normalized(text).as_bytes()).update(&[0]);
        }
        Detail {
            fingerprint: hasher.finalize().to_hex()[..32].into(),
            context: slice.into_iter().map(|it| abridged(it.definition)).collect(),
            ..detail
        }
    }

    pub fn anatomy(&self) -> Anatomy {
        let branches = self
            .captures
            .iter()
            .filter(|it| matches!(it.0, "if" | "unless" | "loop" | "conditional" | "case" | "catch"));
        let branch = |&(kind, node): &(&str, Node)| Branch {
            line: line_of(node),
            kind: if kind == "unless" { "if" } else { kind }.into(),
            condition: match kind {
                "unless" => format!("{}({})", self.modules.grammar().and_not.1, self.condition(node)),
                _ => self.condition(node),
            },
            reached_when: self.guards(node),
            via_macro: None,
        };
        let call = |node: Node| {
            let callee = self.modules.language.callee(node, self.text)?;
            let result = match node.parent() {
                _ if self.captured("discarded").any(|it| it == node) => "ignores the result".into(),
                user => format!("uses the result in `{}`", quoted(user?, self.text)),
            };
            let name = last_name(&callee.text).into();
            Some(CallUse { line: callee.line, name, reached_when: self.guards(node), result })
        };
        let slice = Slice::of(self.modules, self.sources, self.at).definitions(true);
        Anatomy {
            branches: branches.map(branch).collect(),
            calls: self.captured("call").filter_map(call).collect(),
            needs: slice.into_iter().map(|it| Needed { definition: abridged(it.definition), ..it }).collect(),
        }
    }
}
