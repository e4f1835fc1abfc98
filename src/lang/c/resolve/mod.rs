//! Names to declarations, expressions to types, and calls to definitions.
//!
//! Nothing here walks the project. Each question goes to the catalog, which names the few files that could answer.

mod calls;
mod classes;
mod evaluate;
mod layout;
mod library;
mod link;
mod lookup;
mod objects;
mod overload;
mod pointers;
mod reach;
mod sites;
mod touched;
mod types;
mod uses;

use std::cell::{Cell, RefCell};
use std::hash::Hash;
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

pub(super) use library::is_known as is_library_type;
pub(super) use link::files_generating;
pub(super) use lookup::{Found, Want};
pub(super) use pointers::Stores;
pub(super) use reach::{Reach, is_reader, is_writing_operator};
pub(super) use touched::Touched;
pub(super) use types::{Scope, Sort, Ty};

use super::ir::Name;
use super::unit::Unit;
use super::workspace::{Item, Workspace};
use crate::base::model::SymbolId;
use crate::lang::Function;
use crate::lang::questions::Remembered;

/// Types may be defined in terms of themselves, so resolution stops at this depth.
const MAX_DEPTH: u32 = 48;

/// Steps that one outermost question may take. Recursive templates would otherwise branch without end.
const MAX_STEPS: u32 = 20_000;

/// Answers that do not depend on who asks, shared by all threads.
#[derive(Default)]
pub(super) struct Memos {
    sources: Memo<pointers::Slot, Arc<pointers::Sources>>,
    subclasses: Memo<SymbolId, Arc<[Function]>>,
    overriders: Memo<(SymbolId, SymbolId), Arc<[Function]>>,
    definitions: Memo<(SymbolId, crate::base::source::FileId), Option<Function>>,
}

struct Memo<K, V>(Mutex<HashMap<K, Remembered<V>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// The lock is not held while computing, so two threads may both compute one answer.
    fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = lock().get(&key).cloned();
        let answer = known.unwrap_or_else(|| {
            let answer = Remembered::compute(compute);
            lock().insert(key, answer.clone());
            answer
        });
        answer.get().clone()
    }
}

type Cache<K, V> = RefCell<HashMap<K, V>>;

/// Answers questions as one unit sees them.
pub(super) struct Resolver<'w> {
    workspace: &'w Workspace<'w>,
    unit: &'w Unit,
    depth: Cell<u32>,
    steps: Cell<u32>,
    /// How often a limit has cut an answer short. Such an answer is not cached, since it depends on who asked.
    cuts: Cell<u32>,
    visible: Cache<Name, Rc<[Item<'w>]>>,
    functions: Cache<(Name, bool), Option<Item<'w>>>,
    owners: Cache<Item<'w>, lookup::Owner<'w>>,
    bases: Cache<(Item<'w>, types::Bindings<'w>), Rc<[Ty<'w>]>>,
    virtuals: Cache<Item<'w>, bool>,
    free_definitions: Cache<Item<'w>, Option<Item<'w>>>,
    named_types: Cache<(Item<'w>, Name), Ty<'w>>,
    directives: Cache<(), Rc<[Item<'w>]>>,
    generating_files: Cache<(), Rc<[crate::base::source::FileId]>>,
    /// The declarations whose qualifiers are being resolved, which are looked up from where they are written.
    finding_owners: RefCell<Vec<Item<'w>>>,
}

impl<'w> Resolver<'w> {
    pub fn new(workspace: &'w Workspace<'w>, unit: &'w Unit) -> Self {
        Self {
            workspace,
            unit,
            depth: Cell::new(0),
            steps: Cell::new(0),
            cuts: Cell::new(0),
            visible: Cache::default(),
            functions: Cache::default(),
            owners: Cache::default(),
            bases: Cache::default(),
            virtuals: Cache::default(),
            free_definitions: Cache::default(),
            named_types: Cache::default(),
            directives: Cache::default(),
            generating_files: Cache::default(),
            finding_owners: RefCell::default(),
        }
    }

    /// Runs a step that may recurse, or gives the default at a limit.
    fn step<T: Default>(&self, work: impl FnOnce() -> T) -> T {
        let depth = self.depth.get();
        self.steps.set(if depth == 0 { 0 } else { self.steps.get() + 1 });
        if depth == MAX_DEPTH || self.steps.get() > MAX_STEPS {
            self.cuts.set(self.cuts.get() + 1);
            return T::default();
        }
        self.depth.set(depth + 1);
        let answer = work();
        self.depth.set(depth);
        answer
    }

    fn cached<K: Hash + Eq, V: Clone>(&self, cache: &Cache<K, V>, key: K, compute: impl FnOnce() -> V) -> V {
        if let Some(known) = cache.borrow().get(&key) {
            return known.clone();
        }
        let cuts = self.cuts.get();
        let value = compute();
        if self.cuts.get() == cuts {
            cache.borrow_mut().insert(key, value.clone());
        }
        value
    }
}
