//! The keys of a file. It reads a few tokens after each verb of a definition, wherever that stands, and nothing else.

use memchr::memmem;

use super::head::{Head, Kind};
use super::{lex::Lexer, migration::Migration};
use crate::lang::Outline;
use crate::lang::catalog::{Key, Keys};

const MAX_HEAD_BYTES: usize = 4096;
const VERBS: [&str; 4] = ["create", "alter", "drop", "rename"];

#[derive(Clone, Copy)]
pub(super) enum Topic {
    /// The name of something that the file creates, alters, drops or renames.
    Touches,
    /// A table that it puts a trigger on.
    Hooks,
    /// The series of migrations that it is in.
    Series,
}

impl Topic {
    pub fn key(self, name: &str) -> Key {
        Key::new(self as u8, name)
    }
}

pub(super) fn outline(path: &str, text: &str) -> Outline {
    let lower = &text.to_ascii_lowercase();
    let mut own: Vec<_> = Migration::at(path).map(|it| Topic::Series.key(&it.series)).into_iter().collect();
    for start in VERBS.into_iter().flat_map(|verb| memmem::find_iter(lower.as_bytes(), verb)) {
        let mut lexer = Lexer::new(lower, lower, start..lower.floor_char_boundary(start + MAX_HEAD_BYTES));
        let mut tokens: Vec<_> = lexer.next().filter(|verb| VERBS.contains(&verb.key)).into_iter().collect();
        if tokens.is_empty() || !Head::can_follow_verb(lexer.peek_key()) {
            continue;
        }
        // A table's columns say nothing of interest here, and a later verb has its own turn.
        let is_table = |tokens: &[_]| Head::read(tokens).is_some_and(|head| head.kind == Kind::Table);
        for token in lexer {
            match token.key {
                ";" | "create" | "begin" | "select" => break,
                "drop" if tokens[0].key != "create" => break,
                "(" if is_table(&tokens) => break,
                _ => tokens.push(token),
            }
        }
        own.extend(Head::read(&tokens).into_iter().flat_map(|head| keys(&head)));
    }
    Outline { keys: Keys { own, through: Vec::new() }.sorted(), summary: Vec::new() }
}

fn keys(head: &Head) -> Vec<Key> {
    let mut names = Vec::new();
    for mut item in head.listed().into_iter().take(if matches!(head.verb, "drop" | "rename") { usize::MAX } else { 1 })
    {
        let Some(name) = item.name() else { continue };
        names.extend(if item.eat("to") { item.name() } else { head.new_name(&name) });
        names.push(name);
    }
    let hooked = head.table().filter(|_| head.kind == Kind::Trigger).map(|table| Topic::Hooks.key(&table.key));
    names.iter().map(|name| Topic::Touches.key(&name.key)).chain(hooked).collect()
}
