//! How to make, fill and destroy the function's arguments, judged by the names and signatures in the index.

use std::cmp::Reverse;

use super::Sources;
use super::draft::{Draft, Piece, Role};
use super::report::{Argument, Helper};
use crate::error::Result;
use crate::index;
use crate::lang::Anatomy;
use crate::model::Place;
use crate::store::Head;
use crate::words::words;

const MAKING: &str = "new init initialize initialise create open alloc allocate make build construct setup prepare";
const DESTROYING: &str = "free uninit uninitialize deinit destroy destruct delete close release cleanup dispose \
    dealloc deallocate teardown fini finalize";

const MAX_MAKERS: usize = 4;
const MAX_DESTROYERS: usize = 2;
const MAX_OPERATIONS: usize = 12;
const MAX_EXAMPLE_LINES: u32 = 8;

fn names_in(type_text: &str) -> impl DoubleEndedIterator<Item = &str> {
    type_text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|name| !name.is_empty())
}

fn is_of(type_text: &Option<String>, name: &str) -> bool {
    type_text.as_deref().is_some_and(|text| names_in(text).any(|it| it == name))
}

/// What a function does for a type, and how doubtful that is.
fn role(head: &Head, type_name: &str) -> Option<(Role, u32)> {
    let (name, own) = (words(&head.place.name), words(type_name));
    // A verb may run into its object, as in `newlist`.
    let objects = |word: &str, verbs: &str| -> Vec<String> {
        verbs.split_ascii_whitespace().filter_map(|verb| word.strip_prefix(verb).map(Into::into)).collect()
    };
    let says = |verbs| name.iter().any(|word| !own.contains(word) && !objects(word, verbs).is_empty());
    // `ListNodeFree(List *)` frees something else than `ListFree(List *)` does.
    let is_stray = |word: &&String| {
        let mut readings = [MAKING, DESTROYING].into_iter().flat_map(|verbs| objects(word, verbs));
        !own.contains(word) && !readings.any(|object| object.is_empty() || own.contains(&object))
    };
    let (strays, names_type) =
        (name.iter().filter(is_stray).count() as u32, own.iter().all(|word| name.contains(word)));
    let params = &head.signature.params;
    let taken: Vec<_> = params.iter().filter(|param| is_of(&param.type_name, type_name)).collect();
    let writes = taken.iter().any(|param| !is_of(&param.type_name, "const"));
    let puts_out =
        taken.iter().any(|param| param.type_name.as_deref().is_some_and(|text| text.matches('*').count() > 1));
    let is_member = head.class.as_deref() == Some(type_name);
    let needs_object = head.class.is_some() && !head.is_static;
    let returns = is_of(&head.signature.return_type, type_name) && taken.is_empty() && !(is_member && needs_object);
    match () {
        _ if head.is_constructor => is_member.then_some((Role::Maker, u32::from(!taken.is_empty()))),
        _ if head.is_destructor => is_member.then_some((Role::Destroyer, 0)),
        _ if says(DESTROYING) && writes && params.len() <= 2 && !needs_object => Some((Role::Destroyer, strays)),
        _ if says(MAKING) && (returns || puts_out) => Some((Role::Maker, strays.min(1) + u32::from(needs_object))),
        _ if says(MAKING) && writes && !needs_object && strays <= u32::from(names_type) => {
            Some((Role::Maker, 2 * strays))
        }
        _ if returns || puts_out => Some((Role::Maker, 3 + strays)),
        _ if !is_member && params.first().is_some_and(|first| is_of(&first.type_name, type_name)) => {
            Some((Role::Operation, u32::from(needs_object) + u32::from(!names_type)))
        }
        _ => None,
    }
}

/// The project's types among those of the object and the parameters.
fn arguments(sources: &Sources, head: &Head) -> Result<Vec<Argument>> {
    let object = head.class.as_deref().filter(|_| !head.is_static && !head.is_constructor).map(|class| ("this", class));
    let params = head
        .signature
        .params
        .iter()
        .filter_map(|it| Some((it.name.as_deref().unwrap_or("_"), it.type_name.as_deref()?)));
    let mut arguments: Vec<Argument> = Vec::new();
    for (name, type_text) in object.into_iter().chain(params) {
        for type_name in names_in(type_text).rev() {
            if let Some(known) = arguments.iter_mut().find(|known| known.type_name == type_name) {
                known.names.push(name.into());
            } else if sources.store.is_compound_type(type_name)? {
                let (makers, destroyers, operations) = Default::default();
                arguments.push(Argument {
                    names: vec![name.into()],
                    type_name: type_name.into(),
                    makers,
                    destroyers,
                    operations,
                });
            } else {
                continue;
            }
            break;
        }
    }
    Ok(arguments)
}

/// The functions that a test can call on a type, best first for each role, with each one's place in that order.
fn helpers(sources: &Sources, function: &Place, type_name: &str) -> Result<Vec<(Role, u32, Head)>> {
    let mut found = Vec::new();
    for head in sources.store.heads_mentioning(type_name)? {
        let Some((role, doubt)) = role(&head, type_name).filter(|_| head.place != *function) else { continue };
        let is_apart = sources.is_test(&head.place)? || !sources.access(&head.place)?.is_callable();
        found.extend(
            (!is_apart || head.is_constructor && head.place.file == function.file).then_some((role, doubt, head)),
        );
    }
    found.sort_by_key(|(role, doubt, head)| {
        let params = if *role == Role::Operation { 0 } else { head.signature.params.len() };
        (*doubt, params, Reverse(head.caller_count))
    });
    let best = |(role, most): (Role, usize)| {
        let of_role = found.iter().filter(move |it| it.0 == role);
        let least = of_role.clone().next().map_or(0, |best| best.1);
        let likely = of_role.filter(move |it| role == Role::Operation || it.1 <= least + 1).take(most);
        (0..).zip(likely).map(move |(at, it)| (role, at, it.2.clone()))
    };
    let roles = [(Role::Maker, MAX_MAKERS), (Role::Destroyer, MAX_DESTROYERS), (Role::Operation, MAX_OPERATIONS)];
    Ok(roles.into_iter().flat_map(best).collect())
}

/// The makers and destroyers alone, for each type among the function's arguments.
pub(crate) fn lifecycles(sources: &Sources, function: &Place) -> Result<Vec<Lifecycle>> {
    let Some(head) = sources.store.head(function.function_id)? else { return Ok(Vec::new()) };
    let lifecycle = |Argument { type_name, .. }| {
        let helpers = helpers(sources, function, &type_name)?;
        let with = |role| helpers.iter().filter(|it| it.0 == role).map(|it| it.2.place.clone()).collect();
        Ok(Lifecycle { makers: with(Role::Maker), destroyers: with(Role::Destroyer), type_name })
    };
    arguments(sources, &head)?.into_iter().map(lifecycle).collect()
}

/// The functions that seem to make and destroy values of one type, the likeliest first.
#[derive(Debug, serde::Serialize)]
pub(crate) struct Lifecycle {
    pub type_name: String,
    pub makers: Vec<Place>,
    pub destroyers: Vec<Place>,
}

fn example(sources: &Sources, maker: &Place) -> Result<Option<String>> {
    let mut calls = sources.store.calls_to(maker.function_id)?;
    calls.retain(|call| call.is_call() && call.via_macro.is_none());
    let in_test = calls.iter().find(|call| sources.is_test(&call.caller).unwrap_or(false));
    Ok(in_test.or(calls.first()).map(|call| {
        let (text, mut open) =
            (sources.lines(&call.caller.file, call.call_line, call.call_line + MAX_EXAMPLE_LINES - 1), 0);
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
pub(super) fn add(sources: &Sources, function: &Place, draft: &mut Draft) -> Result<Vec<(u32, Anatomy)>> {
    let Some(head) = sources.store.head(function.function_id)? else { return Ok(Vec::new()) };
    draft.core.arguments = arguments(sources, &head)?;
    let mut found = Vec::new();
    for (argument, it) in draft.core.arguments.iter().enumerate() {
        found.extend(helpers(sources, function, &it.type_name)?.into_iter().map(|helper| (argument, helper)));
    }
    let places: Vec<_> = found.iter().map(|(_, helper)| &helper.2.place).collect();
    let details = sources
        .analyser
        .run(|languages| index::examine(languages, &places, |front_end, unit| front_end.describe(unit)))?;
    let mut makers = Vec::new();
    for (argument, (role, at, Head { place, signature, .. })) in &found {
        let detail = details.get(&place.function_id).cloned().unwrap_or_default();
        let example = if *role == Role::Maker { example(sources, place)? } else { None };
        let helper = Helper {
            example,
            function: place.clone(),
            signature: sources.spell(place, signature)?,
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
    let mut anatomies = sources.dissect(&makers)?;
    Ok(makers.iter().filter_map(|place| Some((4, anatomies.remove(&place.function_id)?))).collect())
}
