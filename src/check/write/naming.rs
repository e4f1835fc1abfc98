//! Names each test by its function and its case: the allocation that fails, the branch that it adds, or the result.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::bench::{Bench, Process, Sample, is_block};
use crate::base::error::Result;
use crate::base::model::Place;
use crate::base::words::{identifiers, words};
use crate::check::generate::search::input::Input;
use crate::check::verify::plan::Target;

const MAX_WORDS: usize = 11;

/// Each operator, in words, and the same negated. The longer come first.
const COMPARISONS: [(&str, &str, &str); 6] = [
    ("==", "is", "is not"),
    ("!=", "is not", "is"),
    ("<=", "at most", "above"),
    (">=", "at least", "below"),
    ("<", "below", "at least"),
    (">", "above", "at most"),
];

/// A character that a name cannot have, as C spells it and in a word.
const CHARACTERS: &str = r#"\0 nul \t tab \n newline \r return \\ backslash \' quote \" quote " quote * star / slash
    , comma . dot : colon ; semicolon - minus + plus = equals < less > greater ( paren ) paren [ bracket ] bracket
    { brace } brace # hash % percent & ampersand _ underscore"#;

/// What a test is about.
pub(super) struct Topic<'t> {
    pub function: &'t Place,
    /// A test in some function, and its value, which the fewest other tests share.
    pub branch: Option<(&'t Place, &'t (String, bool))>,
    /// A callee of which only this test runs some code, if no branch is its own.
    pub callee: Option<&'t Place>,
}

/// `used` has the points that other tests are named by, and gains this one's.
pub(super) fn topic<'t>(
    bench: &mut Bench<'t>,
    targets: &'t [Target],
    (sample, all): (&Sample, &[Sample]),
    used: &mut BTreeSet<u32>,
) -> Result<Option<Topic<'t>>> {
    let mut reached_before = |end: usize| -> Result<_> {
        let start = Input { calls: sample.input.calls[..end].into() };
        Ok(bench.sample(&start, Process::New)?.map(|it| it.reached))
    };
    let early = reached_before(sample.subject)?.unwrap_or_default();
    let mut reached = reached_before(sample.subject + 1)?.unwrap_or_default();
    if targets.iter().all(|it| !reached.contains(&it.slot)) {
        reached.clone_from(&sample.reached);
    }
    let called = &bench.api.operations[sample.input.calls[sample.subject].operation];
    let own = bench.covered.iter().find(|it| called.is_call() && **it == called.place);
    let sharers = |slot: &u32| all.iter().filter(|it| it.reached.contains(slot)).count();

    let mut points = Vec::new();
    for target in targets.iter().filter(|it| reached.contains(&it.slot)) {
        let branches = (target.first_point..).zip(&target.code.points).filter(|it| it.1.branch.is_some());
        let slots = branches.map(|(slot, point)| (slot, point.branch.as_ref())).chain([(target.slot, None)]);
        points.extend(slots.filter(|it| reached.contains(&it.0)).map(|(slot, branch)| (slot, branch, &target.place)));
    }
    let best = points.into_iter().max_by_key(|&(slot, branch, place)| {
        let is_new = branch.is_some() && !used.contains(&slot);
        (!early.contains(&slot), sharers(&slot) == 1, is_new, own == Some(place), Reverse(sharers(&slot)), slot)
    });
    let Some((slot, branch, place)) = best else { return Ok(None) };
    let is_telling = sharers(&slot) == 1 && branch.is_some();
    let blocks = reached.iter().filter(|&&it| is_block(it) && !is_telling && sharers(&it) == 1);
    let callee = blocks
        .filter_map(|&it| bench.owner_of(it))
        .find(|it| own != Some(*it) && targets.iter().all(|target| target.place != **it));
    let function = own.unwrap_or(place);
    // What the setup alone reaches says nothing of the call.
    let branch = branch.filter(|_| callee.is_none() && (place == function || !early.contains(&slot)));
    used.extend(branch.map(|_| slot));
    Ok(Some(Topic { function, branch: branch.map(|it| (place, it)), callee }))
}

/// Letters, digits and single underscores.
pub(super) fn identifier(text: &str) -> String {
    let parts = text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    Vec::from_iter(parts).join("_")
}

pub(super) fn suite(function: &Place) -> String {
    let scopes: Vec<_> = function.qualified_name.rsplit("::").take(2).collect();
    identifier(&Vec::from_iter(scopes.into_iter().rev()).join("_").replace('~', "destroy_"))
}

pub(super) fn phrase(text: &str) -> String {
    identifier(&Vec::from_iter(words(text).into_iter().take(MAX_WORDS)).join("_"))
}

/// Such as `when_count_is_ring_capacity`.
pub(super) fn case_of_branch((condition, value): &(String, bool)) -> String {
    let mut text = condition.replace("' '", " space ");
    for pair in Vec::from_iter(CHARACTERS.split_whitespace()).chunks(2) {
        text = text.replace(&format!("'{}'", pair[0]), &format!(" {} ", pair[1]));
    }
    text = text.replace("<<", " shifted ").replace(">>", " shifted ").replace("->", ".");
    let is_number =
        |part: &str| identifiers(part).next_back().is_some_and(|it| it.starts_with(|it: char| it.is_ascii_digit()));
    while let Some((dot, _)) =
        text.match_indices('.').find(|it| text[..it.0].ends_with(char::is_numeric) && is_number(&text[..it.0]))
    {
        text.replace_range(dot..=dot, " point ");
    }
    // A call's name says enough.
    while let Some((call, rest)) = text.split_once('(').filter(|it| it.0.ends_with(char::is_alphanumeric))
        && let Some((arguments, rest)) = rest.split_once(')')
        && !arguments.contains('(')
    {
        text = format!("{call} {rest}");
    }
    // So does the field of `range->count`, unless another has its name.
    let fields: Vec<_> = text.split('.').skip(1).filter_map(|it| identifiers(it).next()).collect();
    let is_ambiguous = fields.iter().any(|field| identifiers(&text).filter(|it| it == field).count() > 1);
    while let Some(dot) = text.find('.').filter(|_| !is_ambiguous) {
        let kept = text[..dot].trim_end_matches(|it: char| it.is_alphanumeric() || it == '_').len();
        text.replace_range(kept..=dot, " ");
    }
    let (is_negated, text) = (text.trim_start().starts_with('!'), text.replace('+', " plus ").replace('-', " minus "));
    let value = *value != is_negated;
    let compared = COMPARISONS.iter().find_map(|(operator, yes, no)| {
        let (left, right) = text.split_once(operator)?;
        let left = Vec::from_iter(words(left).into_iter().take(MAX_WORDS / 2)).join(" ");
        Some(format!("{left} {} {right}", if value { yes } else { no }))
    });
    let alone = match (condition.contains('('), value) {
        (true, true) => text.clone(),
        (true, false) => format!("{text} is false"),
        (false, true) => format!("{text} is set"),
        (false, false) => format!("{text} is unset"),
    };
    format!("when_{}", phrase(&compared.unwrap_or(alone)))
}

/// The wish, with a number if the suite has that already.
pub(super) fn unique(taken: &mut BTreeSet<String>, suite: &str, wish: &str) -> String {
    let mut names = std::iter::once(wish.into()).chain((2..).map(|number| format!("{wish}_case_{number}")));
    names.find(|name: &String| taken.insert(format!("{suite}_{name}"))).unwrap_or_default()
}
