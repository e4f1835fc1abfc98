//! Roll-ups: what each type, namespace, file and folder is for, and the project, written from what is in them.
//!
//! `outline` makes nodes of the index's symbols, with `excerpt` for their text and `parts` for those too large.
//! `ledger` decides which need a model, `question` is what it is asked, and `job` ties the two to the loop in `llm`.
//! `survey` walks the nodes with no model.

pub(crate) mod counts;
mod excerpt;
pub(super) mod job;
pub(super) mod ledger;
pub(crate) mod outline;
mod parts;
pub(super) mod question;
pub(crate) mod survey;

use crate::base::{model::SymbolId, record::RollupKind};
use crate::store::rollups::RollupHead;

/// A roll-up, or one part of it. In a list of nodes, each comes after those that it holds.
#[derive(Debug, Clone)]
pub(crate) struct Node {
    pub head: RollupHead,
    /// Its source, without that of the members that have records.
    pub excerpt: String,
    /// By name.
    pub members: Vec<Member>,
}

#[derive(Debug, Clone)]
pub(crate) struct Member {
    /// A word of `symbols.type` or of `rollups.kind`, or `prototype` or `part`.
    pub kind: String,
    pub name: String,
    pub described_by: Option<Described>,
}

/// Whose record describes a member. One with none is known only by its name.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Described {
    Function(SymbolId),
    /// By position.
    Node(usize),
}

impl Node {
    fn new(kind: RollupKind, name: &str) -> Self {
        let (id, name) = (SymbolId::of([kind.as_str(), name]), name.into());
        let (part_of, parent_id, file, line, excerpt, members) = Default::default();
        Self { head: RollupHead { id, part_of, kind, name, parent_id, file, line }, excerpt, members }
    }

    /// The roll-up that its requests and records are filed under.
    pub fn owner(&self) -> SymbolId {
        self.head.part_of.unwrap_or(self.head.id)
    }

    pub fn label(&self) -> String {
        let RollupHead { part_of, kind, name, .. } = &self.head;
        format!("{}{kind} {name}", if part_of.is_some() { "a part of " } else { "" })
    }
}
