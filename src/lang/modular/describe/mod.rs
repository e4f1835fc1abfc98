//! A function's text, comment, facts and branches, by its language's `bodies` query.

mod condition;
mod context;
mod facts;
mod guards;

use tree_sitter::Node;

use super::Modules;
use super::module::{Def, Ref};
use super::nodes::{is_in_word, line_of, quoted, text_of};
use super::syntax::{Captures, Syntax};
use crate::base::model::{Detail, FactKind};
use crate::base::selector::last_name;
use crate::lang::{Anatomy, Branch, CallUse, Needed};

/// The kinds of node that only hold statements.
const BLOCKS: &str = "statements statement_list compound_statement body_statement then";

/// One function, parsed again.
pub(super) struct Subject<'s> {
    modules: &'s Modules<'s>,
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
        let one = |&at: &Ref| {
            let (def, syntax) = (self.def(at), syntax.as_ref()?);
            let (node, body) = (syntax.node_at(&def.whole)?, syntax.node_at(&def.body));
            let inner: Vec<_> =
                self.module(at.file).defs.iter().filter(|it| it.parent == Some(at.at)).map(|it| &it.body).collect();
            let mut captures = syntax.bodies(node);
            captures.retain(|(capture, node)| {
                matches!(*capture, "name" | "path") || !inner.iter().any(|body| body.contains(&node.start_byte()))
            });
            Some(work(&Subject { modules: self, at, text: &text, node, captures, body }))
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

impl<'s> Subject<'s> {
    fn def(&self) -> &'s Def {
        self.modules.def(self.at)
    }

    fn captured(&self, wanted: &'static str) -> impl Iterator<Item = Node<'s>> {
        self.captures.iter().filter(move |it| it.0 == wanted).map(|it| it.1)
    }

    pub fn detail(&self) -> Detail {
        let (context, essences): (Vec<_>, Vec<_>) = self.context().into_iter().unzip();
        let (def, facts, mut hasher) = (self.def(), self.facts(), blake3::Hasher::new());
        hash_tokens(self.node, self.text, &mut hasher);
        let effects = facts.iter().filter(|fact| fact.kind == FactKind::Effect).map(|fact| fact.text.as_str());
        // The comment and the decorators may stand outside its node.
        let said = [&def.comment].into_iter().chain(&def.symbol.decorators).flat_map(|it| it.split_whitespace());
        for word in essences.iter().flat_map(|essence| essence.split_whitespace()).chain(effects).chain(said) {
            hasher.update(word.as_bytes());
        }
        let line_start = self.text[..def.start].rfind('\n').map_or(0, |newline| newline + 1);
        Detail {
            language: self.modules.dialect(self.at.file).name.into(),
            signature: def.symbol.signature.clone().unwrap_or_default(),
            source: self.text[line_start..def.whole.end].trim_end().into(),
            comment: def.comment.clone(),
            fingerprint: hasher.finalize().to_hex()[..32].into(),
            context,
            facts,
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
        Anatomy {
            branches: branches.map(branch).collect(),
            calls: self.captured("call").filter_map(call).collect(),
            needs: self
                .context()
                .into_iter()
                .map(|(definition, _)| Needed { definition, comment: String::new(), distance: 0 })
                .collect(),
        }
    }
}
