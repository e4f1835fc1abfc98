//! What a function does to each object that it takes, by its name and by what its body and its callees do.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::{Constant, Role, Success};
use crate::base::words::{listed, words};
use crate::index::query::makers::Naming;
use crate::lang::types::{Binding, Event, Form, Kind, Named, Prototype, Record, Usage, Use, Variable};
use crate::lang::{Function, Languages};

/// How many calls deep an object is followed.
const MAX_DEPTH: usize = 4;

const MAX_READ_AHEAD: usize = 512;
const MAX_CONSTANTS: usize = 128;
const MAX_CALLEES: usize = 64;

/// Verbs that want an object which is made already.
const RENEWING: &str = "reset reinit reinitialize clear rewind restart reopen";

const EMPTYING: &str = "clear reset empty wipe drop del kill purge";

/// The bodies that have been read.
pub(super) struct Bodies<'l> {
    languages: &'l Languages<'l>,
    usages: RefCell<HashMap<Function, Rc<Usage>>>,
    /// The callees of those, which are likely to be asked for next.
    ahead: RefCell<Vec<Function>>,
}

/// What happens to an object in a function and its callees.
#[derive(Default)]
struct Fate {
    written: HashSet<String>,
    /// The fields that are read before anything is written to them.
    read_unset: Vec<String>,
    is_freed: bool,
    loses_parts: bool,
    followed: HashSet<(Function, usize)>,
}

impl Fate {
    fn is_set(&self, field: &str) -> bool {
        self.written.contains(field) || self.written.contains("")
    }
}

/// The best reading of a function's name, among those of the type.
pub(super) fn naming(function: &Prototype, of: &Named) -> Naming {
    let readings = of.names.iter().map(|name| Naming::of(&function.name, name));
    readings.min_by_key(|it| (it.strays, !it.names_type)).unwrap_or_else(|| Naming::of(&function.name, ""))
}

impl<'l> Bodies<'l> {
    pub fn new(languages: &'l Languages<'l>) -> Self {
        Self { languages, usages: RefCell::default(), ahead: RefCell::default() }
    }

    /// Reads them a unit at a time, which is cheaper than one by one.
    pub fn read(&self, functions: impl IntoIterator<Item = Function>) {
        let mut unread: Vec<_> = functions.into_iter().filter(|it| !self.usages.borrow().contains_key(it)).collect();
        unread.sort_by_key(|it| (it.unit, it.at));
        unread.dedup();
        for unit in unread.chunk_by(|a, b| a.unit == b.unit) {
            let unit = self.with_ahead(unit);
            let usages = self.languages.of(unit[0]).native().map(|native| native.usages(&unit)).unwrap_or_default();
            self.ahead.borrow_mut().extend(usages.iter().flat_map(|it| &it.callees));
            self.usages.borrow_mut().extend(unit.into_iter().zip(usages.into_iter().map(Rc::new)));
        }
    }

    /// Each reading preprocesses its unit again, which in a large one costs more than hundreds of bodies do.
    fn with_ahead(&self, functions: &[Function]) -> Vec<Function> {
        let mut ahead = self.ahead.borrow_mut();
        ahead.retain(|it| !self.usages.borrow().contains_key(it));
        let likely = ahead.iter().rev().filter(|it| it.unit == functions[0].unit).take(MAX_READ_AHEAD);
        let mut all: Vec<_> = functions.iter().chain(likely).copied().collect();
        all.sort_by_key(|it| it.at);
        all.dedup();
        all
    }

    pub fn usage(&self, function: Function) -> Rc<Usage> {
        self.read([function]);
        self.usages.borrow().get(&function).cloned().unwrap_or_default()
    }

    /// These, all that they lead to in their own units, and the nearest so many of other units.
    pub fn reached(&self, functions: &[Function], mut of_other_units: usize) -> Vec<Function> {
        let (mut all, mut done) = (functions.to_vec(), 0);
        let mut known: HashSet<_> = all.iter().copied().collect();
        while done < all.len() {
            let level = all[done..].to_vec();
            self.read(level.iter().copied());
            done = all.len();
            for callee in level.into_iter().flat_map(|it| self.usage(it).callees.clone()) {
                let is_near = functions.iter().any(|it| it.unit == callee.unit);
                if (is_near || of_other_units > 0) && known.insert(callee) {
                    of_other_units -= usize::from(!is_near);
                    all.push(callee);
                }
            }
        }
        all
    }

    /// The fields that it writes through a parameter, and whether it builds on what one of those held before.
    pub fn changes(&self, function: &Prototype, at: usize) -> (HashSet<String>, bool) {
        let (used, mut fate) = (self.use_of(function, at), Fate::default());
        self.follow(&used.events, 0, &mut fate);
        let is_update = !used.is_indexed && fate.read_unset.iter().any(|field| fate.written.contains(field));
        (fate.written, is_update)
    }

    /// `at` counts a method's object, of which nothing is known.
    pub fn use_of(&self, function: &Prototype, at: usize) -> Use {
        let offset = usize::from(matches!(function.form, Form::Method(_)));
        let used = at.checked_sub(offset).and_then(|at| self.usage(function.function).parameters.get(at).cloned());
        let used = used.unwrap_or_default();
        Use { bound: used.bound.map(|place| place + offset), ..used }
    }

    /// The same, with what its callees do to the parameter that they are handed.
    pub fn deep_use_of(&self, function: &Prototype, at: usize) -> Use {
        let mut all = self.use_of(function, at);
        let mut level = all.events.clone();
        for _ in 0..2 {
            for event in std::mem::take(&mut level) {
                let Event::Passes { callee: Some(callee), at, is_part: false } = event else { continue };
                let Some(theirs) = self.usage(callee).parameters.get(at).cloned() else { continue };
                all.is_indexed |= theirs.is_indexed;
                if all.choices.is_empty() {
                    (all.choices, all.is_masked) = (theirs.choices, theirs.is_masked);
                }
                level.extend(theirs.events.into_iter().take(MAX_CALLEES));
            }
            level.truncate(MAX_CALLEES);
            all.events.extend(level.iter().cloned());
        }
        all
    }

    fn follow(&self, events: &[Event], depth: usize, fate: &mut Fate) {
        for event in events {
            match *event {
                Event::Writes(ref field) => drop(fate.written.insert(field.clone())),
                Event::Reads(ref field) if !fate.is_set(field) => fate.read_unset.push(field.clone()),
                Event::Frees { is_part } => *if is_part { &mut fate.loses_parts } else { &mut fate.is_freed } = true,
                Event::Passes { callee: Some(callee), at, is_part } if depth < MAX_DEPTH => {
                    let usage = self.usage(callee);
                    let Some(theirs) = usage.parameters.get(at) else { continue };
                    if is_part && !fate.loses_parts {
                        let mut part = Fate::default();
                        self.follow(&theirs.events, (depth + 1).max(MAX_DEPTH - 2), &mut part);
                        fate.loses_parts = part.is_freed || part.loses_parts;
                    } else if !is_part && fate.followed.insert((callee, at)) {
                        self.follow(&theirs.events, depth + 1, fate);
                    }
                }
                Event::Reads(_) | Event::Passes { .. } => {}
            }
        }
    }

    /// For a parameter that is an object of `class`, or a pointer or reference to one.
    pub fn role(&self, function: &Prototype, at: usize, class: &Named, record: Option<&Record>) -> Role {
        let parameter = &function.parameters[at];
        let object = parameter.ty.pointee().unwrap_or(&parameter.ty);
        let ordinary = if object.is_const { Role::Reads } else { Role::Changes };
        if parameter.name == "this" {
            return if self.usage(function.function).deletes_this { Role::Destroys } else { ordinary };
        }
        let (named, mut fate) = (naming(function, class), Fate::default());
        self.follow(&self.use_of(function, at).events, 0, &mut fate);
        let has_constructor = record.is_some_and(|it| it.needs_constructor);
        let is_object = |it: &Variable| it.ty.pointee().is_some_and(|to| to.record().is_some());
        let is_last_object = !function.parameters[at + 1..].iter().any(is_object);
        let frees_all = (named.destroys || named.ends) && !named.names_part && fate.loses_parts;
        let is_named_end = is_last_object
            && !has_constructor
            && match function.parameters.len() {
                1 => named.destroys && named.strays == 0 || frees_all,
                2 => named.destroys && named.strays == 0,
                _ => false,
            };
        if parameter.stated.is_taken.unwrap_or(fate.is_freed) || is_named_end {
            return Role::Destroys;
        }
        let is_copy = parameter.binding == Binding::Value && parameter.ty.pointee().is_none();
        if is_copy || object.is_const {
            return Role::Reads;
        }
        let Some(record) = record.filter(|_| !has_constructor) else { return ordinary };
        let is_renewal = words(&function.name).iter().any(|word| listed(RENEWING, word));
        let set = record.fields.iter().filter(|it| fate.is_set(&it.name)).count();
        let sets_most = set >= 2 && 2 * set > record.fields.len();
        let is_named_start = named.makes
            && !named.names_part
            && !fate.written.is_empty()
            && (named.strays == 0 || 4 * set >= record.fields.len());
        // To name an array is only to take its address.
        let is_array =
            |name: &String| record.fields.iter().any(|it| it.name == *name && matches!(it.ty.kind, Kind::Array(..)));
        let needs_contents = !fate.read_unset.iter().all(is_array);
        let is_init = is_named_start
            && named.strays == 0
            && words(&function.name).iter().any(|it| it.starts_with("init") || it.ends_with("init"));
        let is_fresh = !is_renewal
            && (is_init && function.is_public || !needs_contents && (is_named_start || sets_most && !fate.loses_parts));
        if parameter.stated.is_output || is_fresh { Role::Initializes } else { ordinary }
    }

    /// Whether it frees what its only parameter holds, and its name allows that to be all of it.
    pub fn empties(&self, function: &Prototype, class: &Named) -> bool {
        let says_so =
            naming(function, class).destroys || words(&function.name).iter().any(|word| listed(EMPTYING, word));
        if !says_so || function.parameters.len() != 1 {
            return false;
        }
        let mut fate = Fate::default();
        self.follow(&self.use_of(function, 0).events, 0, &mut fate);
        fate.loses_parts
    }

    /// How it says that it worked.
    pub fn success(&self, function: &Prototype) -> Success {
        let (ty, usage) = (&function.returns.ty, self.usage(function.function));
        if matches!(ty.kind, Kind::Bool) {
            return Success::NotZero;
        }
        let known: Vec<_> = usage.returned.iter().flatten().copied().collect();
        if known.iter().any(|&value| value < 0) {
            return if known.contains(&0) { Success::Zero } else { Success::NotNegative };
        }
        // Failures leave early, unless they jump to the end.
        let at_end = if usage.has_goto { known.iter().rev().nth(1) } else { known.last() };
        let is_truth = ty.integer().is_some() && known.iter().all(|&value| value <= 1);
        let ends_unknown = usage.returned.last() == Some(&None) && !usage.has_goto;
        if is_truth && at_end == Some(&1) && !ends_unknown { Success::NotZero } else { Success::Zero }
    }

    /// Its own, then those of its callees in the same file.
    pub fn constants(&self, function: Function, with_callees: bool) -> Vec<Constant> {
        let (mut functions, mut next, mut found) = (vec![function], 0, Vec::<Constant>::new());
        while let Some(&current) = functions.get(next).filter(|_| next < MAX_CALLEES && found.len() < MAX_CONSTANTS) {
            let usage = self.usage(current);
            for constant in &usage.constants {
                if !found.iter().any(|known| known.value == constant.value) {
                    found.push(constant.clone());
                }
            }
            for callee in usage.callees.iter().filter(|it| with_callees && it.unit == function.unit) {
                if !functions.contains(callee) {
                    functions.push(*callee);
                }
            }
            self.read(functions[next..].iter().copied());
            next += 1;
        }
        found
    }
}
