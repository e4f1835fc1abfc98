//! Names each test by its function and its case: the allocation that fails, the branch that it adds, or the result.

use std::collections::BTreeSet;

use super::bench::Sample;
use crate::base::model::Place;
use crate::base::words::{identifiers, words};
use crate::check::generate::api::Api;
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

/// What a test is about.
pub(super) struct Topic<'t> {
    pub function: &'t Place,
    /// A test in that function, and its value, which the fewest other tests share.
    pub branch: Option<&'t (String, bool)>,
}

/// `early` is what the sample reaches before its last call.
pub(super) fn topic<'t>(
    api: &Api,
    targets: &'t [Target],
    (sample, early): (&Sample, &BTreeSet<u32>),
    all: &[Sample],
) -> Option<Topic<'t>> {
    let last_call =
        |place: &Place| sample.input.calls.iter().rposition(|it| api.operations[it.operation].place == *place);
    let mut best = None;
    for target in targets.iter().filter(|it| sample.reached.contains(&it.slot)) {
        let branches = (target.first_point..).zip(&target.code.points).filter(|it| it.1.branch.is_some());
        let slots = branches.map(|(slot, point)| (slot, point.branch.as_ref())).chain([(target.slot, None)]);
        for (slot, branch) in slots.filter(|it| sample.reached.contains(&it.0)) {
            let sharers = all.iter().filter(|it| it.reached.contains(&slot)).count();
            // A test that adds no point is there for a mutant, and one of a function with no branch may well be an observer.
            let rank = (
                sharers == 1,
                branch.is_some(),
                last_call(&target.place),
                !early.contains(&slot),
                usize::MAX - sharers,
                slot,
            );
            if best.as_ref().is_none_or(|(known, _)| rank > *known) {
                best = Some((rank, Topic { function: &target.place, branch }));
            }
        }
    }
    best.map(|it| it.1)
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
    let mut text = condition.replace("<<", " shifted ").replace(">>", " shifted ").replace("->", ".");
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
        (true, false) => format!("not {text}"),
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
