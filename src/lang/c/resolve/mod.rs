//! Names to declarations, expressions to types, and calls to definitions.
//!
//! Nothing here walks the project. Each question goes to the catalog, which names the few files that could answer.

mod calls;
mod classes;
mod conditions;
mod constants;
mod conversions;
mod coroutines;
mod deduction;
mod evaluate;
mod generic;
mod instances;
mod layout;
mod library;
mod likeness;
mod limits;
mod link;
mod lookup;
mod modules;
mod namespaces;
mod narrowing;
mod objects;
mod operators;
mod overload;
mod pointers;
mod ranges;
mod reach;
mod sites;
mod specializations;
mod touched;
mod types;
mod unwritten;
mod uses;

use std::cell::RefCell;
use std::hash::Hash;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

pub(super) use library::is_known as is_library_type;
pub(super) use link::files_generating;
pub(super) use lookup::{Found, Want};
pub(super) use narrowing::Spellings;
pub(super) use pointers::Stores;
pub(super) use reach::{Reach, is_reader, is_writing_operator};
pub(super) use touched::Touched;
pub(super) use types::{Scope, Sort, Ty};

use super::ir::Name;
use super::unit::Unit;
use super::workspace::{Item, Workspace};
use crate::base::model::SymbolId;
use crate::base::source::FileId;
use crate::lang::{Function, questions};
use limits::{Budget, Cache};

/// Answers that do not depend on who asks, shared by all threads.
#[derive(Default)]
pub(super) struct Memos {
    sources: Memo<pointers::Slot, Arc<pointers::Sources>>,
    /// For each unit, its classes by their direct bases.
    heirs: Memo<FileId, Arc<HashMap<SymbolId, Vec<Function>>>>,
    overriders: Memo<(SymbolId, SymbolId), Arc<[Function]>>,
    definitions: Memo<(SymbolId, FileId), Option<Function>>,
}

/// Each answer is kept with whether it met a limit.
struct Memo<K, V>(questions::Memo<K, (V, bool)>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(questions::Memo::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let (answer, has_met_limit) = self.0.get(key, || limits::watching(compute));
        if has_met_limit {
            limits::meet();
        }
        answer
    }
}

/// Answers questions as one unit sees them.
pub(super) struct Resolver<'w> {
    workspace: &'w Workspace<'w>,
    unit: &'w Unit,
    budget: Budget,
    visible: Cache<Name, Rc<[Item<'w>]>>,
    functions: Cache<(Name, bool), Option<Item<'w>>>,
    /// By where it is written, and the namespace there, the path and the name.
    lookups: Cache<(Item<'w>, [Name; 3], Want), lookup::Finds<'w>>,
    likeliest_files: Cache<(FileId, Name, Want), smallvec::SmallVec<[FileId; 8]>>,
    namespace_aliases: Cache<(FileId, Name), Option<String>>,
    owners: Cache<Item<'w>, lookup::Owner<'w>>,
    bases: Cache<(Item<'w>, types::Bindings<'w>), Rc<[Ty<'w>]>>,
    part_destructors: Cache<(Item<'w>, types::Bindings<'w>), Vec<calls::Callee<'w>>>,
    virtuals: Cache<Item<'w>, bool>,
    free_definitions: Cache<Item<'w>, Option<Item<'w>>>,
    named_types: Cache<(Item<'w>, Name), Ty<'w>>,
    directives: Cache<(), Rc<[Item<'w>]>>,
    generating_files: Cache<(), Rc<[FileId]>>,
    imports: Cache<(), Rc<[modules::Import]>>,
    declared: Cache<(Item<'w>, Name), Rc<[Item<'w>]>>,
    specializations: Cache<Item<'w>, Rc<specializations::Specializations<'w>>>,
    unspecialized: Cache<(Option<Item<'w>>, Name), Rc<[Item<'w>]>>,
    overload_sets: Cache<(Option<Item<'w>>, Name, usize), Rc<narrowing::OverloadSet>>,
    /// The declarations whose qualifiers are being resolved, which are looked up from where they are written.
    finding_owners: RefCell<Vec<Item<'w>>>,
    /// Those of the units that give its templates their arguments.
    others: RefCell<HashMap<FileId, Rc<Self>>>,
}

impl<'w> Resolver<'w> {
    pub fn new(workspace: &'w Workspace<'w>, unit: &'w Unit) -> Self {
        Self {
            workspace,
            unit,
            budget: Budget::default(),
            visible: Cache::default(),
            functions: Cache::default(),
            lookups: Cache::default(),
            likeliest_files: Cache::default(),
            namespace_aliases: Cache::default(),
            owners: Cache::default(),
            bases: Cache::default(),
            part_destructors: Cache::default(),
            virtuals: Cache::default(),
            free_definitions: Cache::default(),
            named_types: Cache::default(),
            directives: Cache::default(),
            generating_files: Cache::default(),
            imports: Cache::default(),
            declared: Cache::default(),
            specializations: Cache::default(),
            unspecialized: Cache::default(),
            overload_sets: Cache::default(),
            finding_owners: RefCell::default(),
            others: RefCell::default(),
        }
    }

    fn of_unit(&self, unit: &'w Unit) -> Rc<Self> {
        let new = || Self::new(self.workspace, unit).into();
        self.others.borrow_mut().entry(unit.view.subject).or_insert_with(new).clone()
    }

    fn step<T: Default>(&self, work: impl FnOnce() -> T) -> T {
        self.budget.step(work)
    }

    fn cached<K: Hash + Eq, V: Clone>(&self, cache: &Cache<K, V>, key: K, compute: impl FnOnce() -> V) -> V {
        self.budget.cached(cache, key, compute)
    }
}
