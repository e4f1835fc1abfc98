//! Parses thinned C a piece at a time, and each shape of piece only once.
//!
//! A piece is a statement, a field, an enumerator or a list's element, with its braces left empty. Its shape is its
//! text with every name alike. The parser is most of the cost of a file, and most pieces have a shape that it has seen.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use tree_sitter::Language;

use super::super::{lex::Class, preprocess::Token};
use super::syntax::{self, Entry, MAX_TREE_DEPTH};
use super::{Kind, Syntax, after_group};

/// A longer piece is unlikely to come again.
const MAX_KEPT_TOKENS: usize = 64;

/// A thread starts afresh when it has this many trees.
const MAX_KEPT_TREES: usize = 1 << 16;

/// The words that the grammar reads as types or values, and has no symbols for.
const UNLISTED_WORDS: &str = "bool char int float double void size_t ssize_t ptrdiff_t intptr_t uintptr_t charptr_t \
    nullptr_t max_align_t int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t char8_t char16_t char32_t \
    char64_t true false TRUE FALSE";

/// The words that are more than names to the grammar.
static RESERVED: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let language = Language::from(tree_sitter_c::LANGUAGE);
    let unnamed = (0..language.node_kind_count() as u16).filter(|&id| !language.node_kind_is_named(id));
    let listed = unnamed.filter_map(|id| language.node_kind_for_id(id));
    listed.chain(UNLISTED_WORDS.split_whitespace()).map(str::to_owned).collect()
});

/// The nodes of one piece, whose token numbers are places in its shape. Absent if it does not parse.
type Tree = Option<Rc<[Entry]>>;

thread_local! {
    static TREES: RefCell<HashMap<Box<[u8]>, Tree>> = RefCell::default();
}

/// What holds a piece.
#[derive(Clone, Copy)]
struct Holder {
    kind: Kind,
    /// The code that puts a piece in one.
    before: &'static [&'static str],
    after: &'static [&'static str],
    separator: &'static str,
}

const FILE: Holder = Holder { kind: Kind::Other, before: &[], after: &[], separator: "" };

const BRACES: [Holder; 4] = [
    Holder { kind: Kind::CompoundStatement, before: &["{"], after: &["}"], separator: ";" },
    Holder { kind: Kind::FieldDeclarationList, before: &["struct", "{"], after: &["}", ";"], separator: ";" },
    Holder { kind: Kind::EnumeratorList, before: &["enum", "{"], after: &["}", ";"], separator: "," },
    Holder { kind: Kind::InitializerList, before: &["int", "x", "=", "{"], after: &["}", ";"], separator: "," },
];

/// The tree of a top-level declaration, unless some piece of it has an error.
pub(super) fn parse(tokens: Vec<Token>) -> Option<Syntax> {
    let mut builder = Builder { tokens: &tokens, entries: Vec::with_capacity(tokens.len()), depth: 0, key: Vec::new() };
    builder.add_piece(0..tokens.len(), FILE)?;
    let entries = builder.entries;
    Some(Syntax::of(tokens, entries))
}

fn shape_of<'a>(token: &Token<'a>) -> &'a str {
    match token.class {
        Class::Word if !RESERVED.contains(token.text) => "x",
        _ => syntax::shortened(token),
    }
}

struct Builder<'t, 'a> {
    tokens: &'t [Token<'a>],
    entries: Vec<Entry>,
    depth: usize,
    key: Vec<u8>,
}

/// A piece while its tree is copied.
struct Piece<'p> {
    tree: &'p [Entry],
    /// For each token of the shape, its place in the declaration.
    places: &'p [u32],
    /// The braces whose contents are still left out.
    unfilled: usize,
}

impl Builder<'_, '_> {
    fn add_piece(&mut self, range: Range<usize>, holder: Holder) -> Option<()> {
        let (mut places, mut at, mut unfilled) = (smallvec::SmallVec::<[u32; MAX_KEPT_TOKENS]>::new(), range.start, 0);
        while at < range.end {
            places.push(at as u32);
            let is_open = self.tokens[at].text == "{";
            unfilled += usize::from(is_open);
            at = if is_open { (after_group(&self.tokens[..range.end], at) - 1).max(at + 1) } else { at + 1 };
        }
        let tree = self.tree_of(&places, holder)?;
        let mut piece = Piece { tree: &tree, places: &places, unfilled };
        self.add_nodes(&mut piece, 0..tree.len())?;
        (piece.unfilled == 0).then_some(())
    }

    fn tree_of(&mut self, places: &[u32], holder: Holder) -> Tree {
        let shape = places.iter().map(|&at| shape_of(&self.tokens[at as usize]));
        if places.len() > MAX_KEPT_TOKENS {
            return parse_shape(shape, holder);
        }
        self.key.clear();
        self.key.push(holder.kind as u8);
        for word in shape.clone() {
            self.key.extend_from_slice(word.as_bytes());
            self.key.push(b' ');
        }
        TREES.with_borrow_mut(|trees| {
            if let Some(known) = trees.get(&self.key[..]) {
                return known.clone();
            }
            if trees.len() == MAX_KEPT_TREES {
                trees.clear();
            }
            trees.entry(self.key[..].into()).or_insert(parse_shape(shape, holder)).clone()
        })
    }

    /// Copies a run of siblings, and fills the braces among them.
    fn add_nodes(&mut self, piece: &mut Piece, nodes: Range<usize>) -> Option<()> {
        self.depth += 1;
        (self.depth <= MAX_TREE_DEPTH).then_some(())?;
        let mut at = nodes.start;
        while at < nodes.end {
            let (node, copy) = (piece.tree[at], self.entries.len());
            let places = piece.places.get(node.first_token as usize..node.end_token as usize)?;
            let (first, last) = (*places.first()?, *places.last()?);
            self.entries.push(Entry { first_token: first, end_token: last + 1, ..node });
            match BRACES.iter().find(|holder| holder.kind == node.kind) {
                Some(&holder) => {
                    piece.unfilled = piece.unfilled.checked_sub(1)?;
                    self.add_contents(first as usize + 1..last as usize, holder)?;
                }
                None => self.add_nodes(piece, at + 1..node.end as usize)?,
            }
            self.entries[copy].end = self.entries.len() as u32;
            at = node.end as usize;
        }
        self.depth -= 1;
        Some(())
    }

    fn add_contents(&mut self, range: Range<usize>, holder: Holder) -> Option<()> {
        let (tokens, mut start, mut at) = (&self.tokens[..range.end], range.start, range.start);
        while let Some(token) = tokens.get(at) {
            let is_block = at == start && token.text == "{" && holder.kind == Kind::CompoundStatement;
            at = after_group(tokens, at);
            if is_block || token.text == holder.separator || at == tokens.len() {
                self.add_piece(std::mem::replace(&mut start, at)..at, holder)?;
            }
        }
        Some(())
    }
}

fn parse_shape<'w>(shape: impl Iterator<Item = &'w str>, holder: Holder) -> Tree {
    let words: Vec<_> = holder.before.iter().copied().chain(shape).chain(holder.after.iter().copied()).collect();
    let entries = syntax::parse_c(&words)?;
    let first = if holder.before.is_empty() { 0 } else { entries.iter().position(|it| it.kind == holder.kind)? + 1 };
    let (skipped, end) = (holder.before.len() as u32, entries[first.saturating_sub(1)].end as usize);
    let renumbered = |it: &Entry| Entry {
        first_token: it.first_token - skipped,
        end_token: it.end_token - skipped,
        end: it.end - first as u32,
        ..*it
    };
    Some(entries[first..end].iter().map(renumbered).collect())
}

#[cfg(test)]
mod tests {
    use super::super::super::lex::Lexer;
    use super::*;
    use crate::base::source::FileId;

    fn tokens(text: &str) -> Vec<Token<'_>> {
        Lexer::new(text).map(|lexeme| Token::written(lexeme, FileId(0))).collect()
    }

    fn nodes(syntax: &Syntax) -> Vec<String> {
        let nodes = syntax.root().descendants();
        nodes.map(|it| format!("{:?} {:?} {:?} {}", it.kind(), it.role(), it.span(), it.children().count())).collect()
    }

    #[test]
    fn the_pieces_make_the_tree_of_the_whole() {
        for text in [
            "int f(int a) { g(a); h(b); { T *p = k(\"s\", 'c', 1.5); } size_t n = ({ int q = m(); q; }); return NULL; }",
            "struct s { int (*run)(void); union { T a; bool b : 1; } u; enum { A, B = 2, } e; struct {} none; };",
            "static const struct ops all[] = { { .run = f, [2] = { g, TRUE } }, {}, (struct ops){ h } };",
            "void f(void) { uint8_t (a); name (a); unsigned (b); { { } } }",
        ] {
            let whole = Syntax::parse(tokens(text), false).unwrap();
            assert_eq!(whole.errors, 0, "{text}");
            for _ in ["parsed", "remembered"] {
                assert_eq!(nodes(&parse(tokens(text)).unwrap()), nodes(&whole), "{text}");
            }
        }
    }

    #[test]
    fn an_error_in_any_piece_leaves_it_to_the_whole_parse() {
        for text in
            ["void f(void) { g(1 2); }", "void f(void) { g(); ", "int a[] = { (1 }, 2);", "struct s { 1; };", "{"]
        {
            assert!(parse(tokens(text)).is_none(), "{text}");
        }
    }
}
