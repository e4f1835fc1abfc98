//! What calls the function: its call sites, and the ways in from what a test can call.

use foldhash::HashSet;

use super::callers::Callers;
use super::draft::{Draft, ESSENTIAL, Piece};
use super::report::{Excerpt, Unresolved, WayIn};
use crate::base::error::Result;
use crate::base::model::{ConnectionType, Place};
use crate::base::rows::CallSite;
use crate::index::Analyser;
use crate::lang::Access;

const MAX_CALL_SITES: u32 = 24;

/// A call site is shown with this many lines before it, and after it.
const LINES_AROUND: u32 = 3;

pub(super) fn add(
    analyser: &Analyser,
    function: &Place,
    access: Access,
    callers: &Callers,
    draft: &mut Draft,
) -> Result<()> {
    if access != Access::Public {
        add_ways_in(analyser, function, access, callers, draft)?;
    }
    add_call_sites(analyser, function, draft)?;
    add_possible_callers(analyser, function, draft)
}

/// The nearest function of the product whose access is good enough.
fn way_in(analyser: &Analyser, callers: &Callers, is_enough: fn(Access) -> bool) -> Result<Option<WayIn>> {
    for entry in &callers.order {
        let is_function = analyser.store.symbol(entry.function_id)?.is_some_and(|symbol| symbol.is_function());
        if is_function && !analyser.is_test(entry)? {
            let access = analyser.access(entry)?;
            if is_enough(access) {
                return Ok(Some(WayIn { entry: entry.clone(), access, chain: callers.chain(entry) }));
            }
        }
    }
    Ok(None)
}

fn add_ways_in(
    analyser: &Analyser,
    function: &Place,
    access: Access,
    callers: &Callers,
    draft: &mut Draft,
) -> Result<()> {
    let is_public = |access| access == Access::Public;
    let mut public = way_in(analyser, callers, is_public)?;
    if public.is_none() {
        // An interface may be a table of pointers, which a public function fills in.
        let is_compiled = |call: &CallSite| call.connection_type != ConnectionType::Inactive;
        public = way_in(analyser, &Callers::of(analyser, function, is_compiled)?, is_public)?;
    }
    let nearer = if access.is_callable() { None } else { way_in(analyser, callers, Access::is_callable)? };
    for way in nearer.filter(|way| !is_public(way.access)).into_iter().chain(public) {
        let rank = if access.is_callable() { 2 + way.chain.len() as u32 } else { ESSENTIAL };
        draft.add(rank, Piece::WayIn(way));
    }
    Ok(())
}

fn add_call_sites(analyser: &Analyser, function: &Place, draft: &mut Draft) -> Result<()> {
    let mut calls = analyser.store.calls_to(function.function_id)?;
    calls.retain(|call| call.is_call() && call.caller != *function);
    calls.dedup_by_key(|call| (call.caller.function_id, call.call_line));
    // One site of each caller says more than many of one, and tests have a section of their own.
    let (languages, mut seen) = (analyser.languages()?, HashSet::default());
    calls.sort_by_cached_key(|call| (!seen.insert(call.caller.function_id), languages.is_test(&call.caller.file)));
    let mut calls = calls.into_iter();
    for (at, CallSite { caller, call_line: line, .. }) in (0..MAX_CALL_SITES).zip(calls.by_ref()) {
        let first = line.saturating_sub(LINES_AROUND).max(caller.start_line);
        let text = analyser.lines(&caller.file, first, (line + LINES_AROUND).min(caller.end_line));
        let rank = 4 + 3 * at + 3 * u32::from(languages.is_test(&caller.file));
        draft.add(rank, Piece::CallSite(Excerpt { function: caller, line, text }));
    }
    draft.pass_over("call sites", "callers", calls.map(|call| format!("{}:{}", call.caller.file, call.call_line)));
    Ok(())
}

/// The unresolved calls that have the function's name, behind which its callers and tests may be.
fn add_possible_callers(analyser: &Analyser, function: &Place, draft: &mut Draft) -> Result<()> {
    let callers = analyser.store.callers_of_missing(&function.name)?;
    let mut rank = 3;
    for caller in callers.into_iter().filter(|&id| id != function.function_id).take(MAX_CALL_SITES as usize) {
        let mut calls = analyser.store.calls_from(caller)?.into_iter();
        let Some(call) = calls.find(|it| it.is_unresolved && it.callee_name == function.name) else { continue };
        let Place { qualified_name: caller, file, .. } = call.caller;
        let reason = "it may be a call of this function".into();
        draft.add(
            rank,
            Piece::Unresolved(Unresolved { caller, callee: call.callee_name, file, line: call.call_line, reason }),
        );
        rank += 3;
    }
    Ok(())
}
