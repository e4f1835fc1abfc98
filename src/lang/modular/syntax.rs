//! A file's syntax trees, and queries over them.

use std::ops::Range;

use tree_sitter::{Node, Parser, Query, QueryCursor, StreamingIterator, Tree};

use super::grammar::{Dialect, LazyQuery};

/// Deeper parts of a syntax tree are not looked at.
pub(super) const MAX_DEPTH: u32 = 1000;

/// How deep embedded code may be in other embedded code.
pub(super) const MAX_EMBEDDING: usize = 12;

pub(super) type Captures<'t> = Vec<(&'t str, Node<'t>)>;

pub(super) struct Syntax<'t> {
    dialect: &'t Dialect,
    text: &'t str,
    /// That of the file, and then one for each piece of embedded code.
    trees: Vec<Tree>,
    pub has_unread_embedding: bool,
}

fn parser_for(dialect: &Dialect) -> Option<Parser> {
    let mut parser = Parser::new();
    parser.set_language(&(dialect.parser)()).ok()?;
    Some(parser)
}

/// The file's own tree, with embedded code left as tokens.
pub(super) fn parse_plain(dialect: &Dialect, text: &str) -> Option<Tree> {
    parser_for(dialect)?.parse(text, None)
}

impl<'t> Syntax<'t> {
    pub fn parse(dialect: &'t Dialect, text: &'t str) -> Option<Self> {
        let mut parser = parser_for(dialect)?;
        let mut syntax = Self { dialect, text, trees: vec![parser.parse(text, None)?], has_unread_embedding: false };
        let mut searched = 0;
        if !dialect.definitions.0.contains("@embedded") {
            return Some(syntax);
        }
        for level in 0..=MAX_EMBEDDING {
            let mut found = Vec::new();
            syntax.trees[searched..]
                .iter()
                .for_each(|it| syntax.capture(&dialect.definitions, it.root_node(), &mut found));
            let ranges: Vec<_> = found.iter().filter(|it| it.0 == "embedded").map(|it| it.1.range()).collect();
            if level == MAX_EMBEDDING {
                syntax.has_unread_embedding = !ranges.is_empty();
                break;
            }
            searched = syntax.trees.len();
            for range in ranges {
                parser.set_included_ranges(&[range]).ok()?;
                syntax.trees.extend(parser.parse(text, None));
            }
        }
        Some(syntax)
    }

    pub fn root(&self) -> Node<'_> {
        self.trees[0].root_node()
    }

    /// The outermost node that spans just these bytes, but for a root.
    pub fn node_at(&self, bytes: &Range<usize>) -> Option<Node<'_>> {
        let roots =
            self.trees.iter().rev().map(Tree::root_node).filter(|root| root.byte_range().contains(&bytes.start));
        let spans = |node: &Node| node.byte_range() == *bytes;
        let inner = roots.filter_map(|root| root.descendant_for_byte_range(bytes.start, bytes.end)).find(spans)?;
        std::iter::successors(Some(inner), |it| it.parent().filter(|it| spans(it) && it.parent().is_some())).last()
    }

    /// Those of the query `definitions` in the whole file, outermost first.
    pub fn definitions(&self) -> Captures<'_> {
        self.captures(&self.dialect.definitions, self.root())
    }

    /// Those of the query `bodies` under a node, outermost first.
    pub fn bodies<'s>(&'s self, node: Node<'s>) -> Captures<'s> {
        self.captures(&self.dialect.bodies, node)
    }

    fn captures<'s>(&'s self, query: &'s LazyQuery, node: Node<'s>) -> Captures<'s> {
        let is_inside = |root: &Node| node.start_byte() < root.start_byte() && root.end_byte() <= node.end_byte();
        let mut found = Vec::new();
        for root in [node].into_iter().chain(self.trees[1..].iter().map(Tree::root_node).filter(is_inside)) {
            self.capture(query, root, &mut found);
        }
        found.sort_by_key(|(_, node)| (node.start_byte(), std::cmp::Reverse(node.end_byte())));
        found
    }

    fn capture<'s>(&self, (source, query): &'s LazyQuery, node: Node<'s>, found: &mut Captures<'s>) {
        let compile = || Query::new(&(self.dialect.parser)(), source).expect("the query is built in, and tests run it");
        let (query, mut cursor) = (query.get_or_init(compile), QueryCursor::new());
        cursor.set_max_start_depth(Some(MAX_DEPTH));
        let mut matches = cursor.matches(query, node, self.text.as_bytes());
        while let Some(matched) = matches.next() {
            let named = matched.captures().iter().map(|it| (query.capture_names()[it.index as usize], it.node));
            // A capture that starts with `_` is only there for a predicate.
            found.extend(named.filter(|it| !it.0.starts_with('_')));
        }
    }

    /// The first lines with errors, and whether some part is too deep to be looked at.
    pub fn faults(&self) -> (Vec<u32>, bool) {
        const MAX_ERRORS: usize = 8;
        // Only a tree with so many nodes can be so deep.
        let is_worth_a_look =
            |node: Node, depth| node.has_error() || node.descendant_count() + depth > MAX_DEPTH as usize;
        let (mut cursor, mut depth, mut lines, mut is_too_deep) = (self.root().walk(), 0, Vec::new(), false);
        loop {
            let node = cursor.node();
            if (node.is_error() || node.is_missing()) && lines.len() < MAX_ERRORS {
                lines.push(super::nodes::line_of(node));
            }
            if depth == MAX_DEPTH as usize {
                is_too_deep = true;
            } else if is_worth_a_look(node, depth) && cursor.goto_first_child() {
                depth += 1;
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    lines.dedup();
                    return (lines, is_too_deep);
                }
                depth -= 1;
            }
        }
    }
}
