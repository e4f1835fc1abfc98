//! How to make, fill and destroy the function's arguments.

use super::draft::{Draft, Piece};
use super::report::{Argument, Helper};
use crate::base::error::Result;
use crate::base::model::Place;
use crate::index;
use crate::index::Analyser;
use crate::index::query::makers::{ArgumentType, Role, argument_types, helpers};
use crate::lang::Anatomy;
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

/// Gives the anatomy of each likeliest maker, with the rank of what that needs.
pub(super) fn add(analyser: &Analyser, function: &Place, draft: &mut Draft) -> Result<Vec<(u32, Anatomy)>> {
    let Some(head) = analyser.store.head(function.function_id)? else { return Ok(Vec::new()) };
    let argument = |ArgumentType { names, type_name }| {
        let (makers, destroyers, operations) = Default::default();
        Argument { names, type_name, makers, destroyers, operations }
    };
    draft.core.arguments = argument_types(analyser, &head)?.into_iter().map(argument).collect();
    let mut found = Vec::new();
    for (argument, it) in draft.core.arguments.iter().enumerate() {
        found.extend(helpers(analyser, function, &it.type_name)?.into_iter().map(|helper| (argument, helper)));
    }
    let places: Vec<_> = found.iter().map(|(_, helper)| &helper.2.place).collect();
    let details = analyser.run(|languages| index::examine(languages, &places, |_, unit| languages.describe(unit)))?;
    let mut makers = Vec::new();
    for (argument, (role, at, Head { place, signature, .. })) in &found {
        let detail = details.get(&place.function_id).cloned().unwrap_or_default();
        let example = if *role == Role::Maker { example(analyser, place)? } else { None };
        let helper = Helper {
            example,
            function: place.clone(),
            signature: analyser.spell(place, signature)?,
            comment: detail.comment,
            source: None,
        };
        if *role == Role::Operation {
            draft.add(4 + at / 2, Piece::Helper(*argument, *role, helper));
            continue;
        }
        draft.add(1 + 2 * at, Piece::Helper(*argument, *role, helper));
        draft.add(4 + 4 * at, Piece::Source(place.function_id, place.qualified_name.clone(), detail.source));
        makers.extend((*at == 0).then_some(place));
    }
    let mut anatomies = analyser.dissect(&makers)?;
    Ok(makers.iter().filter_map(|place| Some((4, anatomies.remove(&place.function_id)?))).collect())
}
