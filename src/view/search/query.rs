//! Turns a query into phrases, and merges rankings.

use foldhash::{HashMap, HashSet};

use crate::base::model::SymbolId;
use crate::base::words::{identifiers, listed, words};
use crate::store::search::Match;

/// The words that make a question of a query. They are rare in code, so BM25 would take them to be telling.
const FILLERS: &str = "a an and are as at be been by can did do does for from has have how i in into is it its \
    of on or our should so that the their them there these this those to us was we were what when where whether \
    which who why will with would";
/// Bounds the work for a pasted page.
pub(crate) const MOST_PHRASES: usize = 128;

/// Each word of the query, and each identifier of several words as a whole. Punctuation only separates them.
pub(crate) fn phrases(query: &str) -> Vec<String> {
    let mut all = Vec::new();
    for parts in identifiers(query).map(words).filter(|parts| !parts.is_empty()) {
        all.push(parts.join(" "));
        all.extend(parts);
    }
    let mut seen = HashSet::default();
    all.retain(|phrase| seen.insert(phrase.clone()));
    if !all.iter().all(|phrase| listed(FILLERS, phrase)) {
        all.retain(|phrase| !listed(FILLERS, phrase));
    }
    all
}

/// The name that the query would be, without its qualifiers, if it is one.
pub(crate) fn name(query: &str) -> Option<&str> {
    identifiers(query).next_back().filter(|_| !query.contains(char::is_whitespace))
}

/// Adds up rankings that are best first and were cut at `depth`. BM25 and cosines share no scale, so each ranking
/// is stretched to run from 0 to 1. Unlike a fusion of ranks, that keeps the lead of a clear winner.
pub(crate) fn merge(rankings: &[&[Match]], depth: usize) -> Vec<SymbolId> {
    let is_alone = rankings.iter().filter(|ranking| !ranking.is_empty()).count() == 1;
    let mut scores: HashMap<SymbolId, f64> = HashMap::default();
    for ranking in rankings {
        let (Some(best), Some(worst)) = (ranking.first(), ranking.last()) else { continue };
        // What was cut from one ranking counts as its last.
        let floor = if ranking.len() >= depth && !is_alone { worst.score } else { worst.score.min(0.0) };
        let (span, mut seen) = ((best.score - floor).max(f64::MIN_POSITIVE), HashSet::default());
        for it in ranking.iter().filter(|it| seen.insert(it.id)) {
            *scores.entry(it.id).or_default() += it.weight * (it.score - floor) / span;
        }
    }
    let mut merged: Vec<_> = scores.into_iter().collect();
    merged.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    merged.into_iter().map(|(id, _)| id).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_loses_its_fillers_unless_it_has_nothing_else() {
        assert_eq!(phrases("where is Range->usedLength?"), ["range", "used length", "used", "length"]);
        assert_eq!(phrases("do"), ["do"]);
    }

    #[test]
    fn rankings_count_alike_whatever_their_scales() {
        let ranking =
            |scores: [(i64, f64); 3]| scores.map(|(id, score)| Match { id: SymbolId(id), score, weight: 1.0 });
        let (words, vectors) = (ranking([(1, 90.0), (2, 70.0), (3, 10.0)]), ranking([(4, 0.6), (2, 0.55), (2, 0.5)]));
        assert_eq!(merge(&[&words, &vectors], 3), [2, 1, 4, 3].map(SymbolId));
    }
}
