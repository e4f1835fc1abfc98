//! Ranks the types, constants and macros behind all that a brief quotes.
//!
//! A quoted function brings its slice, which has only the members that it names. To build an argument a test needs its
//! whole type, and the types in that. Each ranks behind the signature or the type that names it, so a struct that is too
//! large to show does not bring the types of its members.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::draft::{Draft, ESSENTIAL, FAR, Piece, penalty};
use super::report::{Contract, Dependency};
use crate::base::model::{Definition, Detail};
use crate::base::words::{identifiers, listed};
use crate::lang::{Needed, incidental};

/// A slice loses one rank for each so many bytes that come before in it: the function's own, and another's.
const OWN_BYTES_PER_RANK: usize = 2000;
const OTHER_BYTES_PER_RANK: usize = 400;

/// A whole definition takes the place of a part of it, at no cost in rank, if it is no more bytes longer than this.
const SPARE_BYTES: usize = 200;

type Key = (String, u32, String);

#[derive(Default)]
pub(super) struct Definitions {
    parts: Vec<(u32, Definition)>,
    wholes: Vec<Needed>,
    /// For each name, the lowest rank of a signature, a record or a whole type that has it.
    mentions: HashMap<String, u32>,
}

fn key(it: &Definition) -> Key {
    (it.file.clone(), it.line, it.name.clone())
}

/// The names by which other text can mean it.
fn names(it: &Definition) -> impl Iterator<Item = &str> {
    let (head, body) = it.text.split_once('{').unwrap_or_default();
    let tag =
        identifiers(head).next_back().filter(|name| head.starts_with("typedef") && !listed("struct union enum", name));
    let enumerators = body.lines().filter(|_| it.kind == "enum").filter_map(|line| identifiers(line).next());
    identifiers(&it.name).next_back().into_iter().chain(tag).chain(enumerators)
}

fn piece(Definition { kind, name, file, line, text }: Definition, comment: String, is_whole: bool) -> Piece {
    Piece::Definition(Dependency { kind, name, file, line, comment, text: text.to_string() }, is_whole)
}

impl Definitions {
    /// Of a function whose source is shown at this rank.
    pub fn add_slice(&mut self, rank: u32, function: &Detail) {
        let bytes_per_rank = if rank == ESSENTIAL { OWN_BYTES_PER_RANK } else { OTHER_BYTES_PER_RANK };
        let mut before = 0;
        // Callees have a section of their own.
        for definition in function.context.iter().filter(|it| it.kind != "function") {
            self.parts.push((rank + (before / bytes_per_rank) as u32, definition.clone()));
            before += definition.text.len();
        }
    }

    pub fn add_wholes(&mut self, needs: Vec<Needed>) {
        self.wholes.extend(needs);
    }

    /// A record is of little use without the limits and codes that it names.
    pub fn add_record(&mut self, rank: u32, record: &Contract) {
        self.mention(rank, &record.summary);
        for condition in record.preconditions.iter().chain(&record.postconditions) {
            self.mention(rank, condition.expr.as_ref().unwrap_or(&condition.text));
        }
    }

    /// Says that a test must build or know what the text names.
    pub fn mention(&mut self, rank: u32, text: &str) {
        for name in identifiers(text) {
            let known = self.mentions.entry(name.into()).or_insert(rank);
            *known = rank.min(*known);
        }
    }

    pub fn add_to(mut self, draft: &mut Draft) {
        let (mut parts, mut needs) = (std::mem::take(&mut self.parts), std::mem::take(&mut self.wholes));
        parts.sort_by_key(|part| part.0);
        needs.sort_by_key(|need| need.distance);
        let mut wholes = HashMap::<Key, &Needed>::default();
        needs.iter().for_each(|need| _ = wholes.entry(key(&need.definition)).or_insert(need));

        // Each text once, with its lowest rank.
        let mut ranked = BTreeMap::<(Key, Arc<str>), (u32, Piece)>::new();
        let mut add = |rank: u32, definition: Definition, comment, is_whole| {
            let entry = ranked.entry((key(&definition), definition.text.clone()));
            let known = entry.or_insert_with(|| (rank, piece(definition, comment, is_whole)));
            known.0 = rank.min(known.0);
        };
        let mut part_ranks = HashMap::<Key, u32>::default();
        for (rank, part) in parts {
            part_ranks.entry(key(&part)).or_insert(rank);
            match wholes.get(&key(&part)).filter(|it| it.definition.text.len() <= part.text.len() + SPARE_BYTES) {
                Some(whole) => add(rank, whole.definition.clone(), whole.comment.clone(), true),
                None => add(rank, part, String::new(), false),
            }
        }
        for Needed { definition, comment, distance } in needs {
            let named = names(&definition).filter_map(|name| self.mentions.get(name)).min().map(|rank| rank + 2);
            let is_type = listed("class struct union typedef", &definition.kind);
            let used = part_ranks.get(&key(&definition)).map(|rank| rank + if is_type { 7 } else { 3 });
            let is_incidental = definition.kind == "macro" && incidental::of_macro(&definition.name).is_some();
            let least = named.into_iter().chain(used).min().filter(|_| !is_incidental);
            let rank = least.unwrap_or(FAR + distance) + penalty(definition.text.len());
            if named.is_some() {
                self.mention(rank + 1, &definition.text);
            }
            add(rank, definition, comment, true);
        }
        ranked.into_values().for_each(|(rank, piece)| draft.add(rank, piece));
    }
}
