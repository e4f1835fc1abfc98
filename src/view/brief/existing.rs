//! The tests that are likeliest to exercise the function.
//!
//! A candidate reaches it by known calls, or has its name or one of its strings. Many tests may reach it by the same
//! calls, so each is scored by how near it is and by the terms that the two share, where a rare term counts for more.
//! One that gets there through a call which `verify` never saw run comes last.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::callers::Callers;
use super::draft::{Draft, FAR, Piece};
use super::programs::Programs;
use super::report::ExistingTest;
use crate::base::error::Result;
use crate::base::model::{Detail, Place, SymbolId};
use crate::base::source::name_of;
use crate::base::words::{identifiers, words};
use crate::index::Analyser;

const MAX_TESTS: u32 = 32;
const MAX_TEST_SOURCES: u32 = 3;
const MAX_TEST_LINES: u32 = 80;

/// A shorter string, such as a format, is in too many tests to tell them apart.
const MIN_STRING_BYTES: usize = 8;
const MAX_STRINGS: usize = 32;

/// Words are compared by so many letters, so that `merging` meets `merge`.
const STEM_LETTERS: usize = 4;

struct Candidate {
    test: Place,
    /// How many calls away it is, if any lead to the function.
    distance: Option<u32>,
    is_ruled_out: bool,
    source: String,
    score: f64,
}

/// What a test that is about the function is likely to have in it.
struct Terms<'t> {
    name: &'t str,
    strings: BTreeSet<&'t str>,
    /// Those of its name and its comment, to look for in a test's name.
    stems: BTreeSet<String>,
    constants: BTreeSet<&'t str>,
}

fn stems(text: &str) -> BTreeSet<String> {
    words(text).iter().filter(|word| word.len() > 2).map(|word| word.chars().take(STEM_LETTERS).collect()).collect()
}

impl<'t> Terms<'t> {
    fn of(function: &'t Place, detail: &'t Detail) -> Self {
        let strings = detail.source.lines().flat_map(|line| line.split('"').skip(1).step_by(2));
        let pieces = strings.flat_map(|text| text.split(['%', '{', '\\'])).map(str::trim);
        let is_constant = |name: &&str| name.len() > 2 && !name.contains(char::is_lowercase);
        Self {
            name: &function.name,
            strings: pieces.filter(|text| text.len() >= MIN_STRING_BYTES).take(MAX_STRINGS).collect(),
            stems: stems(&format!("{} {}", function.name, detail.comment)),
            constants: identifiers(&detail.source).filter(is_constant).collect(),
        }
    }

    /// Each with its weight.
    fn shared_with(&self, Candidate { test, source, .. }: &Candidate) -> Vec<(&str, f64)> {
        let (names, named_for): (HashSet<_>, _) = (identifiers(source).collect(), stems(&test.name));
        let own = stems(self.name);
        let strings = self.strings.iter().filter(|it| source.contains(**it)).map(|it| (*it, 3.0));
        let constants = self.constants.iter().filter(|it| names.contains(**it)).map(|it| (*it, 0.5));
        let stems = self.stems.iter().filter(|it| named_for.contains(*it));
        let stems = stems.map(|it| (it.as_str(), if own.contains(it) { 2.0 } else { 0.5 }));
        strings.chain(constants).chain(stems).chain(names.contains(self.name).then_some((self.name, 3.0))).collect()
    }
}

pub(super) fn add(
    analyser: &Analyser,
    function: &Place,
    detail: &Detail,
    callers: &Callers,
    programs: &Programs,
    draft: &mut Draft,
) -> Result<()> {
    let unsearched = callers.unsearched.iter().map(|it| it.qualified_name.clone());
    draft.pass_over("distant callers, not searched for tests", "callers --depth 99", unsearched);
    let (languages, terms) = (analyser.languages()?, Terms::of(function, detail));
    let is_test_file = |file: &str| languages.is_test(file) || programs.has(file);
    let mut candidates = reaching(analyser, function, callers, &is_test_file)?;
    for test in mentioning(analyser, function, &terms, &is_test_file)? {
        if !callers.onward.contains_key(&test.function_id) {
            candidates.push(Candidate { test, distance: None, is_ruled_out: false, source: String::new(), score: 0.0 });
        }
    }
    read(analyser, &mut candidates);
    score(function, &terms, &mut candidates);
    candidates.sort_by(|a, b| a.is_ruled_out.cmp(&b.is_ruled_out).then(b.score.total_cmp(&a.score)));

    let (mut candidates, mut shown) = (candidates.into_iter(), 0);
    for (at, Candidate { test, distance, is_ruled_out, source, .. }) in (0..MAX_TESTS).zip(candidates.by_ref()) {
        let (rank, chain) = (if is_ruled_out { FAR } else { 2 + at * 2 / 3 }, callers.chain(&test));
        let text = Piece::Source(test.function_id, test.qualified_name.clone(), source);
        let is_short = test.end_line - test.start_line < MAX_TEST_LINES;
        draft.add(rank, Piece::Test(ExistingTest { function: test, chain, source: None }));
        if shown < MAX_TEST_SOURCES && is_short {
            // One from far away shows only how the project writes its tests.
            draft.add(rank + 2 + 4 * shown + distance.unwrap_or(3).min(8) / 3, text);
            shown += 1;
        }
    }
    draft.pass_over("tests", "callers --depth 99", candidates.map(|it| it.test.qualified_name));
    Ok(())
}

fn is_named_as_test(function: &Place) -> bool {
    words(&function.name).iter().any(|word| word == "test")
}

/// A test is a function in a test file that is named as one or that nothing calls. What runs tests is none.
fn reaching(
    analyser: &Analyser,
    function: &Place,
    callers: &Callers,
    is_test_file: &dyn Fn(&str) -> bool,
) -> Result<Vec<Candidate>> {
    struct Way {
        distance: u32,
        is_ruled_out: bool,
        has_test: bool,
    }
    let mut ways = HashMap::<SymbolId, Way>::default();
    ways.insert(function.function_id, Way { distance: 0, is_ruled_out: false, has_test: false });
    let mut tests = Vec::new();
    for caller in &callers.order {
        let (id, call) = (caller.function_id, &callers.onward[&caller.function_id]);
        let Some(rest) = call.callee.as_ref().and_then(|callee| ways.get(&callee.function_id)) else { continue };
        let never_ran =
            analyser.store.grade(id)?.coverage.is_some_and(|it| it.unreached_lines.contains(&call.call_line));
        let (distance, is_ruled_out) = (rest.distance + 1, rest.is_ruled_out || never_ran);
        let is_test =
            !rest.has_test && is_test_file(&caller.file) && (!callers.called.contains(&id) || is_named_as_test(caller));
        if is_test {
            let (test, distance) = (caller.clone(), Some(distance));
            tests.push(Candidate { test, distance, is_ruled_out, source: String::new(), score: 0.0 });
        }
        ways.insert(id, Way { distance, is_ruled_out, has_test: is_test || rest.has_test });
    }
    Ok(tests)
}

/// The tests that have one of its strings, or its name if no other function has that.
fn mentioning(
    analyser: &Analyser,
    function: &Place,
    terms: &Terms,
    is_test_file: &dyn Fn(&str) -> bool,
) -> Result<Vec<Place>> {
    let namesakes = analyser.store.symbols_named(&function.name)?;
    let is_unique = namesakes.len() == 1 && analyser.store.callers_of_missing(&function.name)?.is_empty();
    let has_term = |line: &str| {
        is_unique && line.contains(terms.name) && identifiers(line).any(|name| name == terms.name)
            || terms.strings.iter().any(|text| line.contains(text))
    };
    let (tree, mut found) = (&analyser.snapshot.tree, Vec::new());
    for file in tree.files.iter().filter(|it| it.path != function.file && is_test_file(&it.path)) {
        let text = tree.quotable(&file.path);
        if !has_term(&text) {
            continue;
        }
        let lines: BTreeSet<u32> = (1..).zip(text.lines()).filter(|it| has_term(it.1)).map(|it| it.0).collect();
        let mut symbols = analyser.store.symbols_in(&file.path)?;
        symbols
            .retain(|it| it.is_function() && lines.range(it.start_line..).next().is_some_and(|&at| at <= it.end_line));
        for test in symbols.into_iter().map(Place::of) {
            if is_named_as_test(&test) || analyser.store.calls_to(test.function_id)?.iter().all(|it| !it.is_call()) {
                found.push(test);
            }
        }
    }
    Ok(found)
}

/// Reads each file once.
fn read(analyser: &Analyser, candidates: &mut [Candidate]) {
    let mut by_file = BTreeMap::<String, Vec<&mut Candidate>>::new();
    candidates.iter_mut().for_each(|it| by_file.entry(it.test.file.clone()).or_default().push(it));
    for (file, candidates) in by_file {
        let text = analyser.snapshot.tree.quotable(&file);
        let lines: Vec<_> = text.lines().collect();
        for it in candidates {
            let own = it.test.start_line.saturating_sub(1) as usize..lines.len().min(it.test.end_line as usize);
            it.source = lines.get(own).unwrap_or_default().join("\n");
        }
    }
}

fn score(function: &Place, terms: &Terms, candidates: &mut [Candidate]) {
    let shared: Vec<_> = candidates.iter().map(|it| terms.shared_with(it)).collect();
    let mut users = HashMap::<&str, f64>::default();
    shared.iter().flatten().for_each(|(term, _)| *users.entry(term).or_default() += 1.0);
    let stem = |file: &str| words(name_of(file).split('.').next().unwrap_or_default());
    let (subject, count) = (stem(&function.file), candidates.len() as f64);
    for (it, shared) in candidates.iter_mut().zip(&shared) {
        let is_named_after_file = subject.iter().all(|word| stem(&it.test.file).contains(word));
        let likeness: f64 = shared.iter().map(|(term, weight)| weight * (1.0 + count / users[term]).ln()).sum();
        let nearness = it.distance.map_or(0.0, |distance| 12.0 / f64::from(distance));
        it.score = likeness + nearness + if is_named_after_file { 6.0 } else { 0.0 };
    }
}
