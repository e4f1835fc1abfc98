//! Ranks the types, constants and macros behind all that a brief quotes.
//!
//! A quoted function brings its slice, which has only the members that it names. To build an argument a test needs whole
//! types too. Each of those ranks behind the best text that names it, so a struct that is too large to show does not
//! bring the types of its members.

use foldhash::HashMap;

use super::draft::{Draft, FAR, Piece, penalty};
use super::report::Dependency;
use crate::base::model::{Definition, Detail};
use crate::base::words::{identifiers, listed};
use crate::lang::{Needed, incidental};

/// A slice loses one rank for each so many bytes that come before in it.
const SLICE_BYTES_PER_RANK: usize = 3000;

/// A whole definition takes the place of a part of it, at no cost in rank, if it is no more bytes longer than this.
const SPARE_BYTES: usize = 200;

type Key = (String, u32, String);

#[derive(Default)]
pub(super) struct Definitions {
    parts: Vec<(u32, Definition)>,
    wholes: Vec<Needed>,
    /// For each name, the lowest rank of a text that has it.
    mentions: HashMap<String, u32>,
}

fn key(it: &Definition) -> Key {
    (it.file.clone(), it.line, it.name.clone())
}

/// The names by which other text can mean it.
fn names(it: &Definition) -> impl Iterator<Item = &str> {
    let declaring = match it.kind.as_str() {
        "enum" => &it.text,
        "struct" | "union" | "typedef" => {
            it.text.split('{').next().filter(|_| it.text.contains('{')).unwrap_or_default()
        }
        _ => "",
    };
    let tags = identifiers(declaring).filter(|name| !listed("typedef struct union enum class const", name));
    identifiers(&it.name).next_back().into_iter().chain(tags.filter(|name| !name.starts_with(char::is_numeric)))
}

fn piece(Definition { kind, name, file, line, text }: Definition, comment: String, is_whole: bool) -> Piece {
    Piece::Definition(Dependency { kind, name, file, line, comment, text: text.to_string() }, is_whole)
}

impl Definitions {
    /// Of a function whose source is shown at this rank.
    pub fn add_slice(&mut self, rank: u32, function: &Detail) {
        self.mention(rank, &function.source);
        let mut before = 0;
        // Callees have a section of their own.
        for definition in function.context.iter().filter(|it| it.kind != "function") {
            before += definition.text.len();
            self.parts.push((rank + (before / SLICE_BYTES_PER_RANK) as u32, definition.clone()));
        }
    }

    pub fn add_wholes(&mut self, needs: Vec<Needed>) {
        self.wholes.extend(needs);
    }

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

        // For each definition, the texts of it that are ranked so far.
        let mut added = HashMap::<Key, Vec<_>>::default();
        let mut part_ranks = HashMap::<Key, u32>::default();
        for (rank, part) in parts {
            let (key, mut piece_of) = (key(&part), (part, String::new(), false));
            if let Some(whole) = wholes.get(&key)
                && whole.definition.text.len() <= piece_of.0.text.len() + SPARE_BYTES
            {
                piece_of = (whole.definition.clone(), whole.comment.clone(), true);
            }
            let (definition, comment, is_whole) = piece_of;
            part_ranks.entry(key.clone()).or_insert(rank);
            let texts = added.entry(key).or_default();
            if !texts.contains(&definition.text) {
                texts.push(definition.text.clone());
                self.mention(rank, &definition.text);
                draft.add(rank, piece(definition, comment, is_whole));
            }
        }
        for Needed { definition, comment, distance } in needs {
            let texts = added.entry(key(&definition)).or_default();
            if texts.contains(&definition.text) {
                continue;
            }
            texts.push(definition.text.clone());
            let named = names(&definition).filter_map(|name| self.mentions.get(name));
            let is_incidental = definition.kind == "macro" && incidental::of_macro(&definition.name).is_some();
            let rank = match named.chain(part_ranks.get(&key(&definition))).min() {
                Some(rank) if !is_incidental => rank + 2,
                _ => FAR + distance,
            };
            let rank = rank + penalty(definition.text.len());
            self.mention(rank, &definition.text);
            draft.add(rank, piece(definition, comment, true));
        }
    }
}
