//! How a statement that creates, alters or drops something begins. The outline and the full reading share this.

use super::cursor::{Cursor, Name, items, key_at, key_before, outermost};
use super::keywords::{MODIFIERS, OPTIONS};
use super::token::{Class, Token};
use crate::base::words::listed;

/// What `ALTER` can do short of giving a new definition.
const ALTERATIONS: &str = "owner rename set reset depends";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Module,
    Table,
    View,
    Index,
    Routine,
    Trigger,
    Event,
}

impl Kind {
    /// Its word in `symbols.type`.
    pub fn word(self) -> &'static str {
        match self {
            Self::Module => "module",
            Self::Table => "table",
            Self::View => "view",
            Self::Index => "index",
            Self::Routine => "function",
            Self::Trigger => "trigger",
            Self::Event => "event",
        }
    }

    pub fn of(word: &str) -> Option<Self> {
        Some(match word {
            "table" => Self::Table,
            "view" => Self::View,
            "index" => Self::Index,
            "function" | "procedure" | "proc" | "aggregate" | "routine" => Self::Routine,
            "trigger" => Self::Trigger,
            "event" => Self::Event,
            _ => return None,
        })
    }

    /// Tables and views share their names.
    pub fn namespace(self) -> Self {
        if self == Self::View { Self::Table } else { self }
    }

    pub fn has_body(self) -> bool {
        matches!(self, Self::Routine | Self::Trigger | Self::Event)
    }
}

#[derive(Clone)]
pub(super) struct Head<'a> {
    /// `create`, `alter`, `drop` or `rename`.
    pub verb: &'a str,
    pub kind: Kind,
    /// From the verb to the name.
    words: &'a [Token<'a>],
    /// At the name.
    pub rest: Cursor<'a>,
}

impl<'a> Head<'a> {
    pub fn read(tokens: &'a [Token<'a>]) -> Option<Self> {
        let mut rest = Cursor::new(tokens, 0);
        let verb = Some(rest.next()?.key).filter(|verb| matches!(*verb, "create" | "alter" | "drop" | "rename"))?;
        rest.until(|_, token| !MODIFIERS.has(token.key));
        if OPTIONS.has(rest.key()) {
            rest.until(|_, token| Kind::of(token.key).is_some());
        }
        if matches!((rest.key(), key_at(tokens, rest.at + 1)), ("event", "trigger") | ("aggregate", "function")) {
            rest.next();
        }
        let word = rest.next()?.key;
        let kind = if (verb, word) == ("drop", "key") { Kind::Index } else { Kind::of(word)? };
        rest.eat("concurrently");
        let _ = rest.eat("if not exists") || rest.eat("if exists");
        rest.eat("only");
        Some(Self { verb, kind, words: &tokens[..rest.at], rest })
    }

    /// Whether a head can go on with this word after its verb.
    pub fn can_follow_verb(word: &str) -> bool {
        Kind::of(word).is_some() || word == "key" || OPTIONS.has(word) || MODIFIERS.has(word)
    }

    pub fn says(&self, word: &str) -> bool {
        self.words.iter().any(|token| token.key == word)
    }

    /// The items that a `DROP` or `RENAME` lists.
    pub fn listed(&self) -> Vec<Cursor<'a>> {
        items(self.rest.rest()).into_iter().map(|item| Cursor::new(item, 0)).collect()
    }

    /// The table that an index or trigger is on.
    pub fn table(&self) -> Option<Name> {
        let mut rest = Cursor::after(self.rest.rest(), "on")?;
        rest.skip_any("only table");
        rest.name()
    }

    /// What `ALTER ... RENAME TO` or `SET SCHEMA` makes of `name`.
    pub fn new_name(&self, name: &Name) -> Option<Name> {
        let tokens = self.rest.rest();
        outermost(tokens).find_map(|(at, _)| {
            let mut rest = Cursor::new(tokens, at);
            if rest.eat("set schema") {
                return Some(Name { schema: Some(rest.name()?.written), ..name.clone() });
            }
            let is_whole = rest.eat("rename") && (rest.eat("to") || rest.eat("as") || rest.rest().len() == 1);
            let new = is_whole.then(|| rest.name())??;
            Some(Name { schema: new.schema.or(name.schema.clone()), ..new })
        })
    }

    /// T-SQL and MySQL give a whole new definition with `ALTER`.
    pub fn defines(&self) -> bool {
        let mut rest = self.rest;
        let has_text = |tokens| outermost(tokens).any(|(at, _)| starts_batch(tokens, at));
        rest.name();
        rest.group();
        match (self.verb, self.kind) {
            ("create", _) => true,
            ("alter", Kind::View | Kind::Routine | Kind::Trigger) => {
                !listed(ALTERATIONS, rest.key()) && has_text(self.rest.rest())
            }
            _ => false,
        }
    }
}

/// Whether this is the `AS` or `IS` before a body with no quotes, which in T-SQL and PL/SQL runs to the batch's end.
pub(super) fn starts_batch(tokens: &[Token], at: usize) -> bool {
    let (before, next) = (key_before(tokens, at), tokens.get(at + 1));
    let is_start = match tokens[at].key {
        "as" => !matches!(before, "new" | "old" | "table" | "row" | "execute" | "exec") && !before.starts_with('@'),
        "is" => !tokens[at.saturating_sub(2)..at].iter().any(|token| token.key == "."),
        _ => false,
    };
    is_start && next.is_some_and(|next| next.class != Class::String && !matches!(next.key, "not" | "null"))
}
