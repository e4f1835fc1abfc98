//! What reaches the function: its call sites, the ways in from what a test can call, and the tests there are.

use foldhash::{HashMap, HashSet};

use super::draft::{Draft, Piece};
use super::report::{Excerpt, ExistingTest, Step, WayIn};
use crate::base::model::{ConnectionType, Place, SymbolId};
use crate::base::{error::Result, rows::CallSite, source::name_of, words::words};
use crate::index::Analyser;
use crate::lang::Access;

/// The search for callers goes no level further once it has met this many.
const MAX_CALLERS: usize = 3000;
const MAX_CALL_SITES: usize = 24;
const MAX_TESTS: usize = 16;

/// A few short tests show how the project writes them, and more show no more.
const MAX_TEST_SOURCES: u32 = 3;
const MAX_TEST_LINES: u32 = 80;

/// A call site is shown with this many lines before it, and after it.
const LINES_AROUND: u32 = 4;

/// Everything that leads to one function, nearest first.
#[derive(Default)]
struct Callers {
    order: Vec<Place>,
    /// For each, its call that is one step nearer.
    onward: HashMap<SymbolId, CallSite>,
    /// Those that something calls.
    called: HashSet<SymbolId>,
    unsearched: Vec<Place>,
}

impl Callers {
    fn of(analyser: &Analyser, function: &Place, follows: fn(&CallSite) -> bool) -> Result<Self> {
        let mut callers = Self { unsearched: vec![function.clone()], ..Self::default() };
        while !callers.unsearched.is_empty() && callers.order.len() < MAX_CALLERS {
            for callee in std::mem::take(&mut callers.unsearched) {
                for call in analyser.store.calls_to(callee.function_id)?.into_iter().filter(follows) {
                    let id = call.caller.function_id;
                    callers.called.extend((id != callee.function_id).then_some(callee.function_id));
                    if id != function.function_id && !callers.onward.contains_key(&id) {
                        callers.unsearched.push(call.caller.clone());
                        callers.onward.insert(id, call);
                    }
                }
            }
            callers.order.extend(callers.unsearched.iter().cloned());
        }
        Ok(callers)
    }

    fn chain(&self, from: &Place) -> Vec<Step> {
        let next = |call: &&CallSite| self.onward.get(&call.callee.as_ref()?.function_id);
        let step = |call: &CallSite| Step {
            caller: call.caller.qualified_name.clone(),
            callee: call.callee.as_ref().map_or(&call.callee_name, |callee| &callee.qualified_name).clone(),
            file: call.caller.file.clone(),
            line: call.call_line,
            is_reference: call.connection_type == ConnectionType::Reference,
            reached_when: Vec::new(),
            result: None,
        };
        std::iter::successors(self.onward.get(&from.function_id), next).map(step).collect()
    }

    /// The nearest function of the product whose access is good enough.
    fn way_in(&self, analyser: &Analyser, is_enough: fn(Access) -> bool) -> Result<Option<WayIn>> {
        for entry in &self.order {
            let is_function = analyser.store.symbol(entry.function_id)?.is_some_and(|symbol| symbol.is_function());
            if is_function && !analyser.is_test(entry)? {
                let access = analyser.access(entry)?;
                if is_enough(access) {
                    return Ok(Some(WayIn { entry: entry.clone(), access, chain: self.chain(entry) }));
                }
            }
        }
        Ok(None)
    }
}

pub(super) fn add(analyser: &Analyser, function: &Place, access: Access, draft: &mut Draft) -> Result<()> {
    let callers = Callers::of(analyser, function, CallSite::is_call)?;
    let unsearched = callers.unsearched.iter().map(|it| it.qualified_name.clone());
    draft.pass_over("distant callers, not searched for tests", unsearched);
    if access != Access::Public {
        add_ways_in(analyser, function, access, &callers, draft)?;
    }
    add_call_sites(analyser, function, draft)?;
    add_tests(analyser, function, &callers, draft)
}

fn add_ways_in(
    analyser: &Analyser,
    function: &Place,
    access: Access,
    callers: &Callers,
    draft: &mut Draft,
) -> Result<()> {
    let is_public = |access| access == Access::Public;
    let mut public = callers.way_in(analyser, is_public)?;
    if public.is_none() {
        // An interface may be a table of pointers, which a public function fills in.
        let is_compiled = |call: &CallSite| call.connection_type != ConnectionType::Inactive;
        public = Callers::of(analyser, function, is_compiled)?.way_in(analyser, is_public)?;
    }
    let nearer = if access.is_callable() { None } else { callers.way_in(analyser, Access::is_callable)? };
    let ways = nearer.filter(|way| !is_public(way.access)).into_iter().chain(public);
    ways.for_each(|way| draft.add(0, Piece::WayIn(way)));
    Ok(())
}

fn add_call_sites(analyser: &Analyser, function: &Place, draft: &mut Draft) -> Result<()> {
    let mut calls = analyser.store.calls_to(function.function_id)?;
    calls.retain(|call| call.is_call() && call.caller != *function);
    calls.dedup_by_key(|call| (call.caller.function_id, call.call_line));
    // One site of each caller says more than many of one.
    let mut seen = HashSet::default();
    let (first, again): (Vec<_>, Vec<_>) = calls.into_iter().partition(|call| seen.insert(call.caller.function_id));
    let mut calls = first.into_iter().chain(again);
    for (at, CallSite { caller, call_line: line, .. }) in (0..MAX_CALL_SITES as u32).zip(calls.by_ref()) {
        let first = line.saturating_sub(LINES_AROUND).max(caller.start_line);
        let text = analyser.lines(&caller.file, first, (line + LINES_AROUND).min(caller.end_line));
        draft.add(3 + at, Piece::CallSite(Excerpt { function: caller, line, text }));
    }
    draft.pass_over("call sites", calls.map(|call| format!("{}:{}", call.caller.file, call.call_line)));
    Ok(())
}

/// A test is a function in a test file that is named as one or that nothing calls. What runs tests is none.
fn add_tests(analyser: &Analyser, tested: &Place, callers: &Callers, draft: &mut Draft) -> Result<()> {
    let (mut tests, mut at_or_above_test) = (Vec::new(), HashSet::default());
    for function in &callers.order {
        let id = function.function_id;
        let next = callers.onward[&id].callee.as_ref().map(|callee| callee.function_id);
        let is_named_so = || words(&function.name).iter().any(|word| word == "test");
        if next.is_some_and(|next| at_or_above_test.contains(&next)) {
            at_or_above_test.insert(id);
        } else if analyser.is_test(function)? && (!callers.called.contains(&id) || is_named_so()) {
            at_or_above_test.insert(id);
            tests.push(function);
        }
    }
    let stem = |file: &str| words(name_of(file).split('.').next().unwrap_or_default());
    let subject = stem(&tested.file);
    tests.sort_by_cached_key(|test| !subject.iter().all(|word| stem(&test.file).contains(word)));
    let mut shown = 0;
    for (at, &test) in (0..MAX_TESTS as u32).zip(&tests) {
        let existing = ExistingTest { function: test.clone(), chain: callers.chain(test), source: None };
        draft.add(3 + at / 2, Piece::Test(existing));
        if shown < MAX_TEST_SOURCES && test.end_line - test.start_line < MAX_TEST_LINES {
            let source = analyser.lines(&test.file, test.start_line, test.end_line);
            draft.add(6 + at + 2 * shown, Piece::Source(test.function_id, test.qualified_name.clone(), source));
            shown += 1;
        }
    }
    draft.pass_over("tests", tests.iter().skip(MAX_TESTS).map(|test| test.qualified_name.clone()));
    Ok(())
}
