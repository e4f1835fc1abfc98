//! What is kept of a file once it has been read.

use std::ops::Range;

use super::{cursor::Name, flow::Flow, head::Kind, lex::Dialect, migration::Migration, tables::Edit, uses::Uses};
use crate::base::source::FileId;
use crate::lang::Symbol;

/// A definition, by its file and its place among that file's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Ref {
    pub file: FileId,
    pub at: u32,
}

/// What a statement defines, alters or drops.
#[derive(Debug, Clone)]
pub(super) struct Object {
    pub kind: Kind,
    pub name: Name,
    /// The table of an index or trigger, whose name need only be unique there.
    pub table: Option<Name>,
    /// The types that tell a routine from its overloads, in a dialect that has those.
    pub argument_types: Option<Vec<String>>,
}

impl Object {
    pub fn new(kind: Kind, name: Name) -> Self {
        Self { kind, name, table: None, argument_types: None }
    }

    /// What one of the two leaves unsaid makes no difference.
    pub fn may_be(&self, other: &Self) -> bool {
        self.kind.namespace() == other.kind.namespace()
            && self.name.may_be(&other.name)
            && self.table.as_ref().zip(other.table.as_ref()).is_none_or(|(own, other)| own.may_be(other))
            && self.argument_types.as_ref().zip(other.argument_types.as_ref()).is_none_or(|(own, other)| own == other)
    }
}

/// Where a statement stands, and a hash of its tokens.
#[derive(Debug, Clone, Default)]
pub(super) struct Span {
    pub bytes: Range<usize>,
    pub line: u32,
    pub digest: u128,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Operation {
    Read,
    Insert,
    Update,
    Delete,
    Truncate,
}

impl Operation {
    const WRITES: [Self; 4] = [Self::Insert, Self::Update, Self::Delete, Self::Truncate];

    pub fn of(word: &str) -> Option<Self> {
        Self::WRITES.into_iter().find(|operation| operation.word() == word)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Read => "select",
            Self::Insert => "insert",
            Self::Update => "update",
            Self::Delete => "delete",
            Self::Truncate => "truncate",
        }
    }
}

pub(super) struct Site {
    pub name: Name,
    /// Absent if the arguments are not in parentheses.
    pub arguments: Option<usize>,
    pub offset: usize,
    pub line: u32,
    /// The statement or expression that takes its result, if any does.
    pub result_in: Option<String>,
}

pub(super) struct Access {
    pub table: Name,
    pub operation: Operation,
    pub line: u32,
}

pub(super) struct Def {
    pub symbol: Symbol,
    pub object: Object,
    pub span: Span,
    pub comment: String,
    /// `IF NOT EXISTS`, which leaves an earlier definition in force.
    pub yields: bool,
    pub uses: Uses,
    /// How many arguments a routine takes.
    pub arity: Range<usize>,
    pub flow: Flow,
    /// What makes up a table.
    pub edits: Vec<Edit>,
    /// The tables that lend a table their columns.
    pub parents: Vec<Name>,
    /// The columns or expressions of an index.
    pub indexed: Vec<String>,
    /// What fires a trigger.
    pub operations: Vec<Operation>,
}

impl Def {
    pub fn new(symbol: Symbol, object: Object, span: Span) -> Self {
        let (comment, uses, flow, edits, parents, indexed, operations) = Default::default();
        let (yields, arity) = (false, 0..usize::MAX);
        Self { symbol, object, span, comment, yields, uses, arity, flow, edits, parents, indexed, operations }
    }
}

pub(super) enum Action {
    Alter(Vec<Edit>),
    Rename(Name),
    Drop,
}

pub(super) struct Change {
    pub object: Object,
    pub action: Action,
    pub span: Span,
}

/// A statement that bears on a name, by its place in its script's `defs` or `changes`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Entry {
    Def(u32),
    Change(u32),
}

#[derive(Default)]
pub(super) struct Script {
    /// The first is the module, which has what the statements that define nothing use.
    pub defs: Vec<Def>,
    pub changes: Vec<Change>,
    /// In the order of the text, by the key of each name.
    pub entries: foldhash::HashMap<String, Vec<Entry>>,
    /// The triggers in `defs`, by the key of their table.
    pub triggers: foldhash::HashMap<String, Vec<u32>>,
    /// Each file that it runs, as written, and the line.
    pub includes: Vec<(String, u32)>,
    pub dialect: Option<Dialect>,
    pub migration: Option<Migration>,
    /// Where the statements start that undo a migration.
    pub down_from: Option<usize>,
    pub error_lines: Vec<u32>,
    pub problems: Vec<String>,
    pub skipped: Option<String>,
}

impl Script {
    pub fn is_down(&self, span: &Span) -> bool {
        self.down_from.is_some_and(|start| start <= span.bytes.start)
    }
}
