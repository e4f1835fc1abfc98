//! Tells the conditions that name a constant or a variable which their function's code does not.
//!
//! A status lapses when that code changes, so nothing would notice an edit to such a name.

use std::collections::BTreeSet;

use crate::base::error::Result;
use crate::base::model::Place;
use crate::base::source::Tree;
use crate::base::words::{identifiers, listed};
use crate::store::Store;

/// A name that is not in so many of a closure's functions counts as not in it.
const MAX_FUNCTIONS: usize = 64;

const STANDARD: &str = "result this NULL nullptr true false const signed unsigned char short int long float double bool \
    void struct enum std npos EOF errno size_t ssize_t ptrdiff_t static_cast CHAR_BIT";
const STANDARD_LIMITS: &str = "CHAR UCHAR SCHAR SHRT USHRT INT UINT LONG ULONG LLONG ULLONG SIZE SSIZE DBL FLT";

fn is_standard(name: &str) -> bool {
    let stem = name.rsplit_once('_').filter(|it| listed("MAX MIN t", it.1)).map_or("", |it| it.0);
    let stem = stem.trim_end_matches(|it: char| it.is_ascii_digit()).to_uppercase();
    listed(STANDARD, name) || listed(STANDARD_LIMITS, &stem) || listed("INTPTR UINTPTR", &stem)
}

/// Those that are no members, callees, bound indices, literals or the language's own.
fn free_names(expr: &str) -> BTreeSet<&str> {
    let (mut free, mut bound) = (BTreeSet::new(), BTreeSet::new());
    for code in expr.split(['"', '\'']).step_by(2) {
        for name in identifiers(code) {
            let at = name.as_ptr() as usize - code.as_ptr() as usize;
            let (before, after) = (code[..at].trim_end(), code[at + name.len()..].trim_start());
            if before.ends_with("forall(") || before.ends_with("exists(") {
                bound.insert(name);
            }
            let is_member = before.ends_with('.') || before.ends_with("->");
            if !is_member && !after.starts_with('(') && !name.starts_with(char::is_numeric) && !is_standard(name) {
                free.insert(name);
            }
        }
    }
    &free - &bound
}

pub(super) fn unwatched<'e>(
    store: &Store,
    tree: &Tree,
    function: &Place,
    exprs: impl Iterator<Item = &'e str> + Clone,
) -> Result<BTreeSet<String>> {
    let mut missing: BTreeSet<_> = exprs.clone().flat_map(free_names).collect();
    let (mut closure, mut next) = (vec![function.function_id], 0);
    while let Some(&id) = closure.get(next).filter(|_| next < MAX_FUNCTIONS && !missing.is_empty()) {
        if let Some(place) = store.built_function(id)? {
            identifiers(&tree.lines(&place.file, place.start_line, place.end_line))
                .for_each(|word| _ = missing.remove(word));
        }
        let callees = store.watched_callees(id)?;
        closure.extend(Vec::from_iter(callees.into_iter().filter(|it| !closure.contains(it))));
        next += 1;
    }
    Ok(exprs.filter(|expr| !free_names(expr).is_disjoint(&missing)).map(Into::into).collect())
}
