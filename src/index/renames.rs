//! Keeps manual conditions on their function when an edit gives it a new id, or marks them as orphaned.
//!
//! They go to a function that has just been built and has the same source apart from its name, which covers a rename
//! and a move. Failing that, they go to one of the same name in the same file, which covers new parameters.
//! Either way there must be only one such function, and only one that it could have been.

use foldhash::{HashMap, HashSet};

use crate::base::model::{Place, SymbolId};
use crate::base::{error::Result, record::digest};
use crate::index::{self, Analyser};
use crate::store::{Member, Store, manual::Anchor};

/// The functions that have manual conditions, and all that were built, before the closures are updated.
pub(crate) struct Annotated {
    anchors: Vec<Anchor>,
    built: HashSet<SymbolId>,
}

impl Annotated {
    pub fn before_update(store: &Store) -> Result<Self> {
        let anchors = store.anchors()?;
        let built = if anchors.is_empty() { Vec::new() } else { store.built_functions()? };
        Ok(Self { anchors, built: built.iter().map(|place| place.function_id).collect() })
    }

    pub fn follow(self, analyser: &Analyser, store: &Store, members: &HashMap<SymbolId, Member>) -> Result<()> {
        let mut gone = Vec::new();
        for old in &self.anchors {
            let now = match members.get(&old.function_id) {
                Some(member) => anchor(store, &member.place)?,
                None => Anchor { is_orphaned: !is_in_source(analyser, old)?, ..old.clone() },
            };
            if now != *old {
                store.move_conditions(old.function_id, &now)?;
            }
            gone.extend(now.is_orphaned.then_some(old));
        }
        if gone.is_empty() {
            return Ok(());
        }
        let is_annotated = |id| self.anchors.iter().any(|anchor| anchor.function_id == id);
        let places = members.values().map(|member| &member.place);
        let arrived =
            places.filter(|place| !self.built.contains(&place.function_id) && !is_annotated(place.function_id));
        let mut arrived = arrived.map(|place| anchor(store, place)).collect::<Result<Vec<_>>>()?;
        let likenesses: [fn(&Anchor, &Anchor) -> bool; 2] =
            [|a, b| a.shape == b.shape, |a, b| (&a.qualified_name, &a.file) == (&b.qualified_name, &b.file)];
        for is_like in likenesses {
            for old in gone.clone() {
                let heirs: Vec<_> = (0..arrived.len()).filter(|&at| is_like(old, &arrived[at])).collect();
                if let ([heir], 1) = (&heirs[..], gone.iter().filter(|other| is_like(old, other)).count()) {
                    store.move_conditions(old.function_id, &arrived.swap_remove(*heir))?;
                    gone.retain(|other| other.function_id != old.function_id);
                }
            }
        }
        Ok(())
    }
}

/// A function may leave every closure and still be there.
fn is_in_source(analyser: &Analyser, anchor: &Anchor) -> Result<bool> {
    analyser.run(|languages| index::functions_in(languages, &anchor.file).iter().any(|it| it.id == anchor.function_id))
}

/// What a built function is known again by.
pub(crate) fn anchor(store: &Store, place: &Place) -> Result<Anchor> {
    let source = store.built_source(place.function_id)?;
    let is_mark = |c: char| !c.is_alphanumeric() && c != '_';
    // Each piece is a word, which may be empty, and the mark after it.
    let without_name = |piece: &'_ str| -> String {
        let is_name = piece.trim_end_matches(is_mark) == place.name;
        (if is_name { &piece[place.name.len()..] } else { piece }).trim().to_owned()
    };
    let text: String = source.split_inclusive(is_mark).map(without_name).collect();
    Ok(Anchor {
        function_id: place.function_id,
        qualified_name: place.qualified_name.clone(),
        file: place.file.clone(),
        shape: digest([text.as_str()]),
        is_orphaned: false,
    })
}
