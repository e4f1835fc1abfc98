//! The macros that are in force.

use std::cell::Cell;
use std::ops::Range;

use foldhash::HashMap;

use super::super::script::{Action, Directive, Macro, MacroKey, Script};
use crate::base::source::FileId;

/// A table with room for more than this is not used again, since it would be slow to clear.
const MAX_SPARE_CAPACITY: usize = 1 << 15;

/// For each macro, an index in `scripts` and one among that script's directives.
type Places = HashMap<MacroKey, (u32, u32)>;

thread_local! {
    /// The last run's table, which has grown already and is still in the processor's cache.
    static SPARE: Cell<Places> = Cell::default();
}

/// A `#define` that is in force.
#[derive(Clone, Copy)]
pub(in crate::lang::c) struct Defined<'a> {
    pub script: &'a Script,
    pub directive: &'a Directive,
    /// Absent for a predefined macro or a flag.
    pub file: Option<FileId>,
}

impl<'a> Defined<'a> {
    pub fn parsed(&self) -> Option<&'a Macro> {
        let Action::Define(parsed) = &self.directive.action else { return None };
        Some(parsed.get_or_init(|| Box::new(self.script.parse_macro(self.directive))))
    }

    /// Its index among its script's directives.
    pub(super) fn index(&self) -> usize {
        self.script.directives.partition_point(|it| it.start < self.directive.start)
    }
}

/// A unit defines thousands of macros for each one that it uses, so an entry is kept small.
#[derive(Clone, Default)]
pub(in crate::lang::c) struct Macros<'a> {
    places: Places,
    scripts: Vec<(&'a Script, Option<FileId>)>,
}

impl<'a> Macros<'a> {
    pub(super) fn new() -> Self {
        Self { places: SPARE.take(), scripts: Vec::new() }
    }

    pub fn get(&self, key: MacroKey) -> Option<Defined<'a>> {
        self.places.get(&key).map(|&place| self.at(place))
    }

    pub fn has(&self, key: MacroKey) -> bool {
        self.places.contains_key(&key)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (MacroKey, Defined<'a>)> {
        self.places.iter().map(|(&key, &place)| (key, self.at(place)))
    }

    /// Runs the `#define`s that `directives` start with, and says how many those are.
    pub(super) fn define_run(&mut self, script: &'a Script, file: Option<FileId>, directives: Range<usize>) -> usize {
        let (first, mut count) = (directives.start, 0);
        for directive in script.directives.get(directives).unwrap_or_default() {
            if !matches!(directive.action, Action::Define(_)) {
                break;
            }
            self.places.insert(directive.key, (self.scripts.len() as u32, (first + count) as u32));
            count += 1;
        }
        self.scripts.extend((count > 0).then_some((script, file)));
        count
    }

    pub(super) fn set(&mut self, key: MacroKey, defined: Defined<'a>) {
        self.places.insert(key, (self.scripts.len() as u32, defined.index() as u32));
        self.scripts.push((defined.script, defined.file));
    }

    pub(super) fn remove(&mut self, key: MacroKey) {
        self.places.remove(&key);
    }

    fn at(&self, (script, directive): (u32, u32)) -> Defined<'a> {
        let (script, file) = self.scripts[script as usize];
        Defined { script, directive: &script.directives[directive as usize], file }
    }
}

impl Drop for Macros<'_> {
    fn drop(&mut self) {
        if (1..=MAX_SPARE_CAPACITY).contains(&self.places.capacity()) {
            self.places.clear();
            SPARE.set(std::mem::take(&mut self.places));
        }
    }
}
