//! A part of a file without its strings and comments.

use foldhash::HashSet;
use tree_sitter::Node;

use super::Modules;
use super::syntax::Syntax;
use crate::base::source::FileId;
use crate::base::words::identifiers;
use crate::lang::censor::WITHHELD_STRING;

/// What the grammars have in the names of nodes that hold text.
const TEXT_KINDS: [&str; 8] =
    ["comment", "string", "heredoc", "regex", "subshell", "template_literal", "jsx_text", "uninterpreted"];

impl Modules<'_> {
    /// `part` need not parse, so the literals are those of the whole file.
    pub(super) fn blank_literals(&self, file: FileId, part: &str) -> String {
        let text = self.tree.read(file).unwrap_or_default();
        let prepared = self.language.prepare(&text);
        let Some(syntax) = Syntax::parse(self.dialect(file), prepared.as_ref().unwrap_or(&text)) else {
            return String::new();
        };
        let (mut literals, mut from) = (Vec::new(), 0);
        let mut code_words: HashSet<_> = identifiers(WITHHELD_STRING).collect();
        for node in text_nodes(syntax.root(), &text) {
            code_words.extend(identifiers(text.get(from..node.start_byte()).unwrap_or_default()));
            from = node.end_byte();
            let literal = text.get(node.byte_range()).unwrap_or_default().trim_end();
            if !literal.is_empty() && part.contains(literal) {
                literals.push((literal, if node.kind().contains("comment") { "" } else { WITHHELD_STRING }));
            }
        }
        code_words.extend(identifiers(text.get(from..).unwrap_or_default()));
        literals.push((WITHHELD_STRING, WITHHELD_STRING));
        literals.sort_by_key(|(literal, _)| std::cmp::Reverse(literal.len()));

        let (mut shown, mut rest) = (String::new(), part);
        while let Some(first) = rest.chars().next() {
            let word = identifiers(rest).next().filter(|word| rest.starts_with(word));
            let next = word.unwrap_or(&rest[..first.len_utf8()]);
            let (taken, given) = match literals.iter().find(|(literal, _)| rest.starts_with(literal)) {
                Some(&literal) => literal,
                // Only a literal that was cut has a word that the code does not, or a quote that starts none.
                None if word.is_some_and(|word| !code_words.contains(word)) || first == '"' => return shown + "...",
                None => (next, next),
            };
            shown += given;
            rest = &rest[taken.len()..];
        }
        shown
    }
}

/// The outermost nodes that are text, or that the grammar has not taken apart and may hold some, in order.
fn text_nodes<'t>(root: Node<'t>, text: &str) -> Vec<Node<'t>> {
    let (mut cursor, mut found) = (root.walk(), Vec::new());
    loop {
        let node = cursor.node();
        let is_opaque = node.is_error() || node.kind() == "preproc_arg";
        let may_hold_text = || {
            let written = text.get(node.byte_range()).unwrap_or_default();
            ["\"", "'", "`", "//", "/*"].iter().any(|mark| written.contains(mark))
        };
        if node.is_named() && TEXT_KINDS.iter().any(|kind| node.kind().contains(kind)) || is_opaque && may_hold_text() {
            found.push(node);
        } else if cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return found;
            }
        }
    }
}
