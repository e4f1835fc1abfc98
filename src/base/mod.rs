//! The vocabulary that every layer shares, source files, and the pure graph.

pub(crate) mod config;
pub(crate) mod document;
pub(crate) mod error;
pub(crate) mod feedback;
pub(crate) mod grade;
pub(crate) mod graph;
pub(crate) mod model;
pub(crate) mod output;
pub(crate) mod progress;
pub(crate) mod record;
pub(crate) mod rows;
pub(crate) mod selector;
pub(crate) mod source;
pub(crate) mod template;
pub(crate) mod terminal;
pub(crate) mod words;

use std::hash::{Hash, Hasher};

/// For caches: it may differ between versions of focal.
pub(crate) fn hash(value: impl Hash) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Frees a vector's spare room. `shrink_to_fit` does not, since the allocator keeps a block that is half used.
pub(crate) fn shrink<T>(items: &mut Vec<T>) {
    if items.capacity() > items.len() {
        let mut exact = Vec::with_capacity(items.len());
        exact.append(items);
        *items = exact;
    }
}
