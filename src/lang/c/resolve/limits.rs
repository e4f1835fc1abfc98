//! The budget of a question, and the record that a limit has cut an answer short.
//!
//! An outermost question may take so many steps, nested so deep. A kept answer is charged what it cost when it was
//! worked out, and is worked out again if that would pass the budget. So where a question is cut does not depend on what
//! was asked before it, and a closure that is built on demand has the hints that the index has.

use std::cell::{Cell, RefCell};
use std::hash::Hash;

use foldhash::HashMap;
use smallvec::SmallVec;

/// Types may be defined in terms of themselves, so resolution stops at this depth.
const MAX_DEPTH: u32 = 64;

/// Steps that one outermost question may take. Recursive templates would otherwise branch without end.
const MAX_STEPS: u64 = 20_000;

/// What it costs to reach the depth limit. A type that does so once usually does on every branch.
const DESCENT_STEPS: usize = 4_000;

/// How many parts of a type are looked at. They are shared, so `pair<T, T>` doubles them at no cost in steps.
pub(super) const MAX_TYPE_PARTS: usize = 1024;

/// How many answers to one question are kept, for the places where it was cut.
const MAX_KEPT: usize = 8;

thread_local! {
    /// How often any limit has been met. A question may go through the resolvers of several units.
    static MET: Cell<u64> = const { Cell::new(0) };
}

/// Says that a limit has cut the present answer short.
pub(super) fn meet() {
    MET.set(MET.get() + 1);
}

pub(super) fn times_met() -> u64 {
    MET.get()
}

/// What `work` gives, and whether it met a limit.
pub(super) fn watching<T>(work: impl FnOnce() -> T) -> (T, bool) {
    let before = MET.get();
    let answer = work();
    (answer, MET.get() != before)
}

/// How far into an outermost question another is asked.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Place {
    depth: u32,
    steps_left: u64,
}

pub(super) struct Kept<V> {
    value: V,
    steps: u64,
    levels: u32,
    /// The budget ran out, so it holds only at the place where it was asked.
    cut_at: Option<Place>,
    has_met_limit: bool,
}

pub(super) type Cache<K, V> = RefCell<HashMap<K, SmallVec<[Kept<V>; 1]>>>;

#[derive(Default)]
pub(super) struct Budget {
    depth: Cell<u32>,
    deepest: Cell<u32>,
    steps: Cell<u64>,
    /// The count of steps at which the present question ends.
    last_step: Cell<u64>,
    cuts: Cell<u64>,
}

impl Budget {
    /// Runs a step that may recurse, or gives the default at a limit.
    pub fn step<T: Default>(&self, work: impl FnOnce() -> T) -> T {
        let depth = self.depth.get();
        if depth == 0 {
            self.last_step.set(self.steps.get() + MAX_STEPS);
        }
        self.charge(1);
        if depth == MAX_DEPTH || self.steps.get() > self.last_step.get() {
            self.charge(DESCENT_STEPS);
            self.cuts.update(|cuts| cuts + 1);
            meet();
            return T::default();
        }
        self.depth.set(depth + 1);
        self.deepest.update(|deepest| deepest.max(depth + 1));
        let answer = work();
        self.depth.set(depth);
        answer
    }

    /// Counts work that does not recurse.
    pub fn charge(&self, steps: usize) {
        self.steps.update(|so_far| so_far + steps as u64);
    }

    pub fn cached<K: Hash + Eq, V: Clone>(&self, cache: &Cache<K, V>, key: K, compute: impl FnOnce() -> V) -> V {
        let (depth, steps, cuts) = (self.depth.get(), self.steps.get(), self.cuts.get());
        let here = Place { depth, steps_left: if depth == 0 { 0 } else { self.last_step.get().saturating_sub(steps) } };
        let holds = |kept: &&Kept<V>| match kept.cut_at {
            Some(place) => place == here,
            None => {
                depth == 0 || (kept.steps <= here.steps_left || kept.levels == 0) && depth + kept.levels <= MAX_DEPTH
            }
        };
        if let Some(kept) = cache.borrow().get(&key).and_then(|all| all.iter().find(holds)) {
            self.steps.set(steps + kept.steps);
            self.deepest.update(|deepest| deepest.max(depth + kept.levels));
            self.cuts.set(cuts + u64::from(kept.cut_at.is_some()));
            if kept.has_met_limit {
                meet();
            }
            return kept.value.clone();
        }
        let deepest = self.deepest.replace(depth);
        let (value, has_met_limit) = watching(compute);
        let (levels, cut_at) = (self.deepest.get() - depth, (self.cuts.get() != cuts).then_some(here));
        self.deepest.update(|inner| inner.max(deepest));
        let mut cache = cache.borrow_mut();
        let all = cache.entry(key).or_default();
        all.push(Kept { value: value.clone(), steps: self.steps.get() - steps, levels, cut_at, has_met_limit });
        // The shallowest places are the likeliest to be met again.
        all.sort_by_key(|kept| kept.cut_at.map(|place| place.depth));
        all.truncate(MAX_KEPT);
        value
    }
}
