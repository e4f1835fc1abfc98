//! A compact copy of tree-sitter's tree, whose nodes point at tokens.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::LazyLock;

use tree_sitter::{Language, ParseOptions, ParseState, Parser};

use super::super::{lex::Class, preprocess::Token};
use super::{Field, Kind, respell};

/// Chains such as `else if` and `a + b + c` nest without brackets.
pub(super) const MAX_TREE_DEPTH: usize = 8_000;

/// The parser reports every hundred steps or so. Counting those, not seconds, gives the same result on any machine.
const REPORTS_PER_TOKEN: usize = 2;

struct Grammar {
    language: Language,
    /// Absent for a node that is only punctuation.
    kinds: Vec<Option<Kind>>,
    fields: Vec<Field>,
}

impl Grammar {
    fn new(language: Language) -> Self {
        let kind = |id| language.node_kind_for_id(id).filter(|_| language.node_kind_is_named(id)).map(Kind::named);
        let field = |id| language.field_name_for_id(id).map_or(Field::Other, Field::named);
        let kinds = (0..language.node_kind_count() as u16).map(kind).collect();
        let fields = (0..=language.field_count() as u16).map(field).collect();
        Self { language, kinds, fields }
    }
}

static GRAMMARS: [LazyLock<Grammar>; 2] = [
    LazyLock::new(|| Grammar::new(tree_sitter_c::LANGUAGE.into())),
    LazyLock::new(|| Grammar::new(tree_sitter_cpp::LANGUAGE.into())),
];

thread_local! {
    static PARSERS: RefCell<[Option<Parser>; 2]> = const { RefCell::new([None, None]) };
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub kind: Kind,
    pub field: Field,
    pub first_token: u32,
    pub end_token: u32,
    /// The index after its last descendant.
    pub end: u32,
}

pub(crate) struct Syntax<'a> {
    pub tokens: Vec<Token<'a>>,
    /// The tokens before they were thinned, if they were.
    whole: Option<Vec<Token<'a>>>,
    /// Parents before their children.
    entries: Vec<Entry>,
    /// How many tokens are in errors or missing.
    pub errors: usize,
}

impl<'a> Syntax<'a> {
    pub(super) fn parse(tokens: Vec<Token<'a>>, cpp: bool) -> Result<Self, String> {
        let mut text = Text::with_room_for(tokens.len());
        for (at, token) in tokens.iter().enumerate() {
            if cpp && respell::is_suffix(&tokens, at) {
                text.bytes.pop();
            }
            let is_respelt = cpp && matches!(token.class, Class::Word | Class::Punct);
            text.push(is_respelt.then(|| respell::shown(&tokens, at)).flatten().unwrap_or(shortened(token)));
        }
        Ok(Self { tokens, ..Self::parse_text(&text, cpp)? })
    }

    pub(super) fn of(tokens: Vec<Token<'a>>, entries: Vec<Entry>) -> Self {
        Self { tokens, whole: None, entries, errors: 0 }
    }

    fn parse_text(Text { bytes: text, starts }: &Text, cpp: bool) -> Result<Self, String> {
        let grammar = &GRAMMARS[usize::from(cpp)];
        let mut reports = 0;
        let mut within_budget = |_: &ParseState| {
            reports += 1;
            let is_spent = reports > 1000 + REPORTS_PER_TOKEN * starts.len();
            if is_spent { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let tree = PARSERS.with_borrow_mut(|parsers| {
            let parser = parsers[usize::from(cpp)].get_or_insert_with(|| {
                let mut parser = Parser::new();
                parser.set_language(&grammar.language).expect("the grammars are built for this tree-sitter");
                parser
            });
            let options = ParseOptions::new().progress_callback(&mut within_budget);
            let tree = parser.parse_with_options(&mut |at, _| text.get(at..).unwrap_or_default(), None, Some(options));
            if tree.is_none() {
                parser.reset();
            }
            tree
        });
        let tree = tree.ok_or("takes the parser more than its limit of steps")?;
        let mut syntax = Self::of(Vec::new(), Vec::with_capacity(starts.len()));
        syntax.copy(&tree, grammar, starts)?;
        Ok(syntax)
    }

    fn copy(&mut self, tree: &tree_sitter::Tree, grammar: &Grammar, starts: &[u32]) -> Result<(), String> {
        let has_error = tree.root_node().has_error();
        let mut cursor = tree.walk();
        // The open nodes' entries and last bytes. Starts only grow in this order, and so do ends.
        let mut open: Vec<Option<(usize, u32)>> = Vec::new();
        let (mut first, mut end) = (0, 0);
        loop {
            let node = cursor.node();
            let kind = grammar.kinds.get(usize::from(node.kind_id())).copied().unwrap_or(Some(Kind::Error));
            let missing = has_error && node.is_missing();
            self.errors += usize::from(missing);
            let entry = kind.filter(|_| !missing).map(|kind| {
                let start = node.start_byte() as u32;
                first += starts[first..].iter().skip(1).take_while(|&&next| next <= start).count();
                let field = cursor.field_id().map_or(Field::Other, |id| grammar.fields[usize::from(id.get())]);
                self.entries.push(Entry { kind, field, first_token: first as u32, end_token: 0, end: 0 });
                (self.entries.len() - 1, node.end_byte() as u32)
            });
            open.push(entry);
            if open.len() > MAX_TREE_DEPTH {
                return Err(format!("nested deeper than the limit of {MAX_TREE_DEPTH} levels"));
            }
            let is_leaf = matches!(
                kind,
                None | Some(Kind::Identifier | Kind::FieldIdentifier | Kind::StringLiteral | Kind::CharLiteral)
            );
            if !is_leaf && cursor.goto_first_child() {
                continue;
            }
            loop {
                if let Some(Some((at, end_byte))) = open.pop() {
                    end += starts[end..].iter().take_while(|&&start| start < end_byte).count();
                    let count = self.entries.len() as u32;
                    let entry = &mut self.entries[at];
                    (entry.end_token, entry.end) = ((end as u32).max(entry.first_token), count);
                    if entry.kind == Kind::Error {
                        self.errors += (entry.end_token - entry.first_token).max(1) as usize;
                    }
                }
                if cursor.goto_next_sibling() {
                    break;
                }
                if !cursor.goto_parent() {
                    return Ok(());
                }
            }
        }
    }

    pub(super) fn cut_from(self, whole: Vec<Token<'a>>) -> Self {
        Self { whole: Some(whole), ..self }
    }

    pub fn root(&self) -> Node<'_, 'a> {
        Node { syntax: self, at: 0 }
    }
}

/// The nodes of some words of C, unless they have an error.
pub(super) fn parse_c(words: &[&str]) -> Option<Vec<Entry>> {
    let mut text = Text::with_room_for(words.len());
    words.iter().for_each(|word| text.push(word));
    Syntax::parse_text(&text, false).ok().filter(|syntax| syntax.errors == 0).map(|syntax| syntax.entries)
}

/// Only the kind of a literal matters to the parser.
pub(super) fn shortened<'a>(token: &Token<'a>) -> &'a str {
    match token.class {
        Class::String => "\"\"",
        Class::Char => "'c'",
        Class::Number => "0",
        Class::Word | Class::Punct => token.text,
    }
}

/// What the parser is given.
struct Text {
    bytes: Vec<u8>,
    /// Where each token starts.
    starts: Vec<u32>,
}

impl Text {
    fn with_room_for(tokens: usize) -> Self {
        Self { bytes: Vec::with_capacity(tokens * 6), starts: Vec::with_capacity(tokens) }
    }

    fn push(&mut self, spelling: &str) {
        self.starts.push(self.bytes.len() as u32);
        self.bytes.extend_from_slice(spelling.as_bytes());
        if !matches!(spelling, "(" | ")" | "," | ";" | "{" | "}" | "[" | "]") {
            self.bytes.push(b' ');
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Node<'s, 'a> {
    syntax: &'s Syntax<'a>,
    at: usize,
}

impl<'s, 'a> Node<'s, 'a> {
    fn entry(self) -> &'s Entry {
        &self.syntax.entries[self.at]
    }

    pub fn kind(self) -> Kind {
        self.entry().kind
    }

    /// The part that it plays in its parent.
    pub fn role(self) -> Field {
        self.entry().field
    }

    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        let end = self.entry().end as usize;
        let within = move |at: usize| (at < end).then_some(Self { at, ..self });
        std::iter::successors(within(self.at + 1), move |child| within(child.entry().end as usize))
    }

    /// Itself and all below it, parents first.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.at..self.entry().end as usize).map(move |at| Self { at, ..self })
    }

    pub fn field(self, field: Field) -> Option<Self> {
        self.fields(field).next()
    }

    pub fn fields(self, field: Field) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.role() == field)
    }

    pub fn child(self, kind: Kind) -> Option<Self> {
        self.children().find(|child| child.kind() == kind)
    }

    pub fn span(self) -> std::ops::Range<usize> {
        self.entry().first_token as usize..self.entry().end_token as usize
    }

    pub fn tokens(self) -> &'s [Token<'a>] {
        self.syntax.tokens.get(self.span()).unwrap_or_default()
    }

    /// The tokens of a top-level definition, with those that were thinned out of it.
    pub fn all_tokens(self) -> &'s [Token<'a>] {
        self.syntax.whole.as_deref().unwrap_or(self.tokens())
    }

    /// The text of its first token.
    pub fn text(self) -> &'a str {
        self.tokens().first().map_or("", |token| token.text)
    }

    /// The token just after it, such as the operator after an operand.
    pub fn next_token(self) -> Option<&'s Token<'a>> {
        self.syntax.tokens.get(self.span().end)
    }

    pub fn previous_token(self) -> Option<&'s Token<'a>> {
        self.syntax.tokens.get(self.span().start.checked_sub(1)?)
    }

    /// Its tokens before `child`.
    pub fn tokens_before(self, child: Self) -> &'s [Token<'a>] {
        self.syntax.tokens.get(self.span().start..child.span().start).unwrap_or_default()
    }

    /// Its tokens after `child`.
    pub fn tokens_after(self, child: Self) -> &'s [Token<'a>] {
        self.syntax.tokens.get(child.span().end..self.span().end).unwrap_or_default()
    }

    /// What is inside any parentheses around it.
    pub fn unparenthesized(self) -> Self {
        let mut node = self;
        while matches!(node.kind(), Kind::ParenthesizedExpression | Kind::ConditionClause)
            && let Some(inner) = node.children().last()
        {
            node = inner;
        }
        node
    }
}
