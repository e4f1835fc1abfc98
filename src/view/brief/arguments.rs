//! How to make, fill and destroy the function's arguments, and what their makers take in turn.
//!
//! The makers that generated inputs would call come first, since their own arguments can be made. Names and signatures
//! give the others, and all of them outside C and C++.

use super::definitions::Definitions;
use super::draft::{Draft, ESSENTIAL, FAR, Piece, penalty};
use super::report::{Argument, Helper};
use crate::base::error::Result;
use crate::base::model::Place;
use crate::base::words::{listed, words};
use crate::check::generate::api::makers::{Made, made_for};
use crate::index::query::makers::{ArgumentType, Role, argument_types, helpers};
use crate::index::{self, Analyser};
use crate::store::Head;

const MAX_EXAMPLE_LINES: u32 = 8;

fn example(analyser: &Analyser, maker: &Place) -> Result<Option<String>> {
    let mut calls = analyser.store.calls_to(maker.function_id)?;
    calls.retain(|call| call.is_call() && call.via_macro.is_none());
    let in_test = calls.iter().find(|call| analyser.is_test(&call.caller).unwrap_or(false));
    Ok(in_test.or(calls.first()).map(|call| {
        let (text, mut open) =
            (analyser.lines(&call.caller.file, call.call_line, call.call_line + MAX_EXAMPLE_LINES - 1), 0);
        // To the line that closes its arguments.
        let mut lines = Vec::new();
        for line in text.lines() {
            lines.push(line.trim());
            open += line.matches('(').count() as i32 - line.matches(')').count() as i32;
            if open <= 0 {
                break;
            }
        }
        lines.join(" ")
    }))
}

/// The functions on a type, each with its role and its place among those of that role.
fn functions_on(
    analyser: &Analyser,
    function: &Place,
    type_name: &str,
    made: &[Made],
) -> Result<Vec<(Role, u32, Head)>> {
    let mut all = Vec::new();
    if let Some(made) = made.iter().find(|it| it.names.iter().any(|name| name == type_name)) {
        for (role, places) in [(Role::Maker, &made.makers), (Role::Destroyer, &made.destroyers)] {
            for place in places.iter().filter(|&place| place != function) {
                all.extend(analyser.store.head(place.function_id)?.map(|head| (role, head)));
            }
        }
    }
    let (callees, mut constructors) = (analyser.store.calls_from(function.function_id)?, 0);
    for (role, _, head) in helpers(analyser, function, type_name)? {
        // Callees have a section of their own.
        if role == Role::Operation && callees.iter().any(|call| call.callee.as_ref() == Some(&head.place)) {
            continue;
        }
        // A constructor is the plainest way to make an object.
        if head.is_constructor {
            all.insert(constructors, (role, head));
            constructors += 1;
        } else if all.iter().all(|known| known.1.place != head.place) {
            all.push((role, head));
        }
    }
    // A test would have to write the file first.
    all.sort_by_cached_key(|(role, head)| {
        let texts = head.signature.params.iter().flat_map(|it| it.name.iter().chain(&it.type_name));
        let is_file = |text: &String| words(text).iter().any(|word| listed("file filename fname path fd", word));
        *role == Role::Maker && texts.chain([&head.place.name]).any(is_file)
    });
    let mut counts = [0; 3];
    let numbered = all.into_iter().map(|(role, head)| {
        counts[role as usize] += 1;
        (role, counts[role as usize] - 1, head)
    });
    Ok(numbered.collect())
}

/// Those that the project's functions make.
fn fields_of(type_name: &str, made: &[Made]) -> impl Iterator<Item = ArgumentType> {
    made.iter().filter_map(move |it| {
        let (_, field) = it.field_of.as_ref().filter(|(holder, _)| holder.iter().any(|name| name == type_name))?;
        Some(ArgumentType { names: vec![field.clone()], type_name: it.names.last()?.clone() })
    })
}

pub(super) fn add(
    analyser: &Analyser,
    function: &Place,
    draft: &mut Draft,
    definitions: &mut Definitions,
) -> Result<()> {
    let Some(head) = analyser.store.head(function.function_id)? else { return Ok(()) };
    definitions.mention(ESSENTIAL, &analyser.spell(function, &head.signature)?);
    let (made, mut found) = (made_for(analyser, function)?, Vec::new());
    let mut wanted = Vec::from_iter(argument_types(analyser, &head)?.into_iter().map(|it| (it, None)));
    for level in 0..2 {
        for (ArgumentType { names, type_name }, needed_by) in std::mem::take(&mut wanted) {
            if draft.core.arguments.iter().any(|known| known.type_name == type_name) {
                continue;
            }
            let mut functions = functions_on(analyser, function, &type_name, &made)?;
            functions.retain(|(role, at, _)| level == 0 || *role != Role::Operation && *at == 0);
            match functions.iter().find(|it| it.0 == Role::Maker) {
                Some((.., maker)) => {
                    let name = Some(&maker.place.qualified_name);
                    wanted.extend(argument_types(analyser, maker)?.into_iter().map(|it| (it, name.cloned())));
                }
                None if level > 0 => continue,
                None => wanted.extend(fields_of(&type_name, &made).map(|it| (it, Some(type_name.clone())))),
            }
            found.extend(functions.into_iter().map(|it| (draft.core.arguments.len(), level, it)));
            let (makers, destroyers, operations) = Default::default();
            draft.core.arguments.push(Argument { names, type_name, needed_by, makers, destroyers, operations });
        }
    }

    let places: Vec<_> = found.iter().map(|(.., (_, _, head))| &head.place).collect();
    let details = analyser.run(|languages| index::examine(languages, &places, |_, unit| languages.describe(unit)))?;
    for (argument, level, (role, at, Head { place, signature, .. })) in &found {
        let detail = details.get(&place.function_id).cloned().unwrap_or_default();
        let rank = match role {
            Role::Maker => level + 2 + 2 * at,
            Role::Destroyer => level + 2 + 5 * at,
            Role::Operation => 4 + at * 2 / 3,
        };
        let helper = Helper {
            function: place.clone(),
            signature: analyser.spell(place, signature)?,
            access: analyser.access(place)?,
            comment: detail.comment.clone(),
            example: if *role == Role::Maker && *at < 2 { example(analyser, place)? } else { None },
            source: None,
        };
        definitions.mention(rank + if *role == Role::Maker { 1 } else { 4 }, &helper.signature);
        draft.add(rank, Piece::Helper(*argument, *role, helper));
        if *role != Role::Operation {
            // A maker's body says what state a test starts from.
            let rank = if *role == Role::Maker && *at == 0 { rank + 4 } else { FAR + at };
            definitions.add_slice(rank + penalty(2 * detail.source.len()), &detail);
            draft.add(rank, Piece::Source(place.function_id, place.qualified_name.clone(), detail.source));
        }
    }
    let makers = found.iter().filter(|(.., (role, at, _))| *role == Role::Maker && *at == 0);
    let makers: Vec<_> = makers.map(|(.., (_, _, head))| &head.place).collect();
    let mut anatomies = analyser.dissect(&makers)?;
    for maker in makers {
        definitions.add_wholes(anatomies.remove(&maker.function_id).unwrap_or_default().needs);
    }
    Ok(())
}
