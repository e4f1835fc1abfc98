//! Chooses the functions that make, change and destroy the values of a type.
//!
//! A maker is usable if its own arguments can be made, so the search recurses through their types. A type that is being
//! searched, or is too deep, counts as one that cannot be made, which ends the search.

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::Role;
use super::roles::{Bodies, naming};
use super::shapes::{is_allocator, number};
use super::statements::Statements;
use crate::base::words::{listed, words};
use crate::index::query::makers::Naming;
use crate::lang::Function;
use crate::lang::types::{Binding, Event, Form, Kind, Named, Prototype, Record, Type, Types, Variable};

const MAX_DEPTH: usize = 4;
const MAX_MAKERS: usize = 6;
const MAX_DESTROYERS: usize = 2;
const MAX_SUBCLASSES: usize = 4;

/// Nobody uses a larger struct that starts as zeros.
const MAX_DECLARED_FIELDS: usize = 32;

/// How many functions of one type have their bodies read to see whether they make or destroy it.
const MAX_CANDIDATES: usize = 48;

/// Of the unit and its header, and of other files.
const MAX_NEAR_CHANGERS: usize = 64;
const MAX_FAR_CHANGERS: usize = 40;
const MAX_OBSERVERS: usize = 6;

/// A function with such a word in its name does not return.
const RAISING: &[&str] = &["error", "throw", "abort", "panic", "exit", "fatal"];

#[derive(Default)]
pub(super) struct Lifecycle {
    pub makers: Vec<Prototype>,
    pub destroyers: Vec<Prototype>,
    /// Those that stand in for an abstract class.
    pub subclasses: Vec<Named>,
    /// If nothing implements such a class, the methods that a fake must have.
    pub pure_methods: Vec<Prototype>,
    /// Whether its users declare it and its functions update it, as with a stack that starts as zeros.
    pub is_declared: bool,
    /// Whether its functions update a pointer to one, as with the head of a list.
    pub has_slots: bool,
    /// All that take one, but for those of a file that makes the type in its own way.
    others: Vec<Prototype>,
}

impl Lifecycle {
    /// Whether an object can be had that is sure to be sound.
    fn is_made(&self) -> bool {
        self.has_slots || !self.is_declared && self.makers.len() + self.subclasses.len() + self.pure_methods.len() > 0
    }
}

pub(super) struct Lifecycles<'l> {
    pub types: &'l dyn Types,
    pub bodies: &'l Bodies<'l>,
    pub statements: &'l Statements,
    /// For each typedef of a pointer to bytes, whether it is a handle.
    pub handles: RefCell<HashMap<String, bool>>,
    /// The fields that functions write, of each struct that has no maker.
    pub written: RefCell<HashMap<String, HashSet<String>>>,
    found: RefCell<HashMap<String, Option<Rc<Lifecycle>>>>,
    records: RefCell<HashMap<String, Option<Rc<Record>>>>,
    depth: Cell<usize>,
}

/// The record that a value is or points to, and through how many pointers.
pub(super) fn record_in(ty: &Type) -> Option<(&Named, usize)> {
    match &ty.kind {
        Kind::Record(named) => Some((named, 0)),
        Kind::Pointer(to) | Kind::Unique(to) | Kind::Shared(to) => {
            record_in(to).map(|(named, pointers)| (named, pointers + 1))
        }
        _ => None,
    }
}

/// Through how many pointers the variable has the type.
fn holds(variable: &Variable, named: &Named) -> Option<usize> {
    record_in(&variable.ty).filter(|it| it.0.spelt == named.spelt).map(|it| it.1)
}

/// The place of the first parameter that has the type.
fn taking(function: &Prototype, named: &Named) -> Option<usize> {
    function.parameters.iter().position(|it| holds(it, named).is_some())
}

fn looks_like_settings(named: &Named, record: &Record) -> bool {
    let mut all = named.names.iter().flat_map(|name| words(name));
    record.is_in_header
        && all.any(|word| listed("config cfg conf configuration options opts settings params callbacks", &word))
}

impl<'l> Lifecycles<'l> {
    pub fn new(types: &'l dyn Types, bodies: &'l Bodies<'l>, statements: &'l Statements) -> Self {
        let (handles, written, found, records, depth) = Default::default();
        Self { types, bodies, statements, handles, written, found, records, depth }
    }

    pub fn record(&self, named: &Named) -> Option<Rc<Record>> {
        // A header that only declares the type may be asked first.
        named.definition?;
        let mut records = self.records.borrow_mut();
        records.entry(named.spelt.clone()).or_insert_with(|| self.types.record(named).map(Rc::new)).clone()
    }

    /// Absent unless the project's functions make or update the type.
    pub fn of(&self, named: &Named) -> Option<Rc<Lifecycle>> {
        if let Some(known) = self.found.borrow().get(&named.spelt) {
            return known.clone();
        }
        if self.depth.get() == MAX_DEPTH {
            return None;
        }
        self.found.borrow_mut().insert(named.spelt.clone(), None);
        self.depth.set(self.depth.get() + 1);
        let lifecycle = self.search(named).map(Rc::new);
        self.depth.set(self.depth.get() - 1);
        self.found.borrow_mut().insert(named.spelt.clone(), lifecycle.clone());
        lifecycle
    }

    pub fn role(&self, function: &Prototype, at: usize, named: &Named) -> Role {
        let parameter = &function.parameters[at];
        let is_address = holds(parameter, named) == Some(if parameter.binding == Binding::Reference { 1 } else { 2 });
        let is_destroyer = |it: &Rc<Lifecycle>| it.destroyers.iter().any(|it| it.function == function.function);
        if self.found.borrow().get(&named.spelt).is_some_and(|it| it.as_ref().is_some_and(is_destroyer)) {
            return Role::Destroys;
        }
        if !is_address {
            return self.bodies.role(function, at, named, self.record(named).as_deref());
        }
        let (used, name) = (self.bodies.deep_use_of(function, at), naming(function, named));
        let is_read = used.events.iter().any(|it| matches!(it, Event::Reads(_)));
        let is_written = used.events.iter().any(|it| matches!(it, Event::Writes(_)));
        let is_stored = parameter.stated.is_output || name.makes || is_written && !is_read && !used.is_indexed;
        // With more arguments, it more likely takes one node out of a list.
        let is_whole = !name.names_part && (function.parameters.len() == 1 || !self.is_linked(named));
        match () {
            _ if parameter.stated.is_taken.unwrap_or(name.destroys && is_whole && !used.is_indexed) => Role::Destroys,
            _ if is_stored && !name.destroys => Role::Receives,
            _ => Role::Changes,
        }
    }

    fn is_linked(&self, named: &Named) -> bool {
        self.record(named).is_some_and(|it| it.fields.iter().any(|field| holds(field, named) == Some(1)))
    }

    /// The function that sets up a field of this type, if its name leaves no doubt.
    pub fn initializer(&self, named: &Named) -> Option<String> {
        let is_it = |it: &Prototype| {
            let is_named = words(&it.name).iter().any(|word| word.starts_with("init")) && naming(it, named).strays <= 2;
            let cannot_fail = matches!(it.returns.ty.kind, Kind::Void);
            is_named
                && cannot_fail
                && it.is_seen
                && matches!(&it.parameters[..], [only] if holds(only, named) == Some(1))
        };
        let best =
            self.types.functions_of(named).into_iter().filter(is_it).min_by_key(|it| naming(it, named).strays)?;
        if let Form::Function(name) = best.form { Some(name) } else { None }
    }

    /// Whether made-up fields are as good as any: it has no pointers, but for text.
    pub fn is_plain(&self, ty: &Type, depth: usize) -> bool {
        match &ty.kind {
            Kind::Record(named) => self.record(named).is_some_and(|record| {
                !record.needs_constructor
                    && depth < MAX_DEPTH
                    && record.fields.iter().all(|field| self.is_plain(&field.ty, depth + 1))
            }),
            Kind::Array(element, _) => self.is_plain(element, depth),
            Kind::Pointer(to) => to.is_const && to.is_byte(),
            _ => true,
        }
    }

    /// How many of its arguments, but for the one at `made`, would be guesses that it is likely to crash on.
    fn doubts(&self, function: &Prototype, made: Option<usize>) -> usize {
        let is_doubtful = |parameter: &Variable| match record_in(&parameter.ty) {
            Some((named, _)) => {
                let ty = Type { spelt: String::new(), is_const: false, kind: Kind::Record(named.clone()) };
                !self.is_plain(&ty, 0) && self.of(named).is_none_or(|it| !it.is_made())
            }
            None => {
                is_allocator(parameter) || matches!(parameter.ty.pointee().unwrap_or(&parameter.ty).kind, Kind::Other)
            }
        };
        function.parameters.iter().enumerate().filter(|(at, it)| Some(*at) != made && is_doubtful(it)).count()
    }

    fn search(&self, named: &Named) -> Option<Lifecycle> {
        let record = self.record(named);
        let mut functions = self.types.functions_of(named);
        functions.iter_mut().for_each(|it| self.prepare(it));
        functions.retain(|it| taking(it, named).is_some() || holds(&it.returns, named).is_some());
        if let Some(record) = record.as_deref().filter(|it| it.needs_constructor) {
            return self.search_class(named, record, functions);
        }
        let is_candidate = |it: &&Prototype| {
            let name = naming(it, named);
            let is_named = (name.makes || name.destroys || name.ends) && (name.strays <= 2 || !name.names_part);
            taking(it, named).is_some() && (it.is_near || is_named)
        };
        let mut candidates: Vec<_> = functions.iter().filter(is_candidate).collect();
        candidates.sort_by_cached_key(|it| {
            let name = naming(it, named);
            (!(name.makes || name.destroys || name.ends), !it.is_near, name.strays)
        });
        candidates.truncate(MAX_CANDIDATES);
        self.bodies.read(candidates.iter().map(|it| it.function));
        let mut roles = HashMap::<Function, (usize, Role)>::default();
        for function in candidates {
            let places = (0..function.parameters.len()).filter(|&at| holds(&function.parameters[at], named).is_some());
            let places: Vec<_> = places.collect();
            // One that needs another of the type cannot be the first to make it.
            if let [at] = places[..] {
                roles.insert(function.function, (at, self.role(function, at, named)));
            }
        }
        let role = |it: &Prototype| roles.get(&it.function).copied();
        let mut destroyers: Vec<_> =
            functions.iter().filter(|it| role(it).is_some_and(|it| it.1 == Role::Destroys)).collect();
        if destroyers.is_empty() {
            destroyers.extend(
                functions.iter().filter(|it| it.is_near && role(it).is_some() && self.bodies.empties(it, named)),
            );
        }
        let ty = Type { spelt: String::new(), is_const: false, kind: Kind::Record(named.clone()) };
        let is_plain = self.is_plain(&ty, 0) && destroyers.is_empty();
        // Such as a pointer with its length.
        let is_small = record.as_ref().is_some_and(|it| it.fields.len() <= 3);
        let is_field = |parameter: &Variable| {
            let mut fields = record.iter().flat_map(|it| &it.fields);
            record_in(&parameter.ty).is_some_and(|(part, _)| fields.any(|field| holds(field, part) == Some(0)))
        };
        // The lower the rank, the surer that it is meant as a maker.
        let rank = |function: &Prototype| {
            let (name, returned) = (naming(function, named), holds(&function.returns, named));
            let is_named = name.makes && (name.strays <= 2 || !name.names_part);
            match role(function) {
                Some((_, Role::Initializes)) if is_named => Some(0),
                Some((_, Role::Initializes)) => (!destroyers.is_empty() || !is_plain && !is_small).then_some(2),
                Some((_, Role::Receives)) => Some(if is_named { 0 } else { 2 }),
                _ if taking(function, named).is_some() || function.returns.binding != Binding::Value => None,
                _ if returned == Some(0) => (!destroyers.is_empty()).then_some(if is_named { 0 } else { 2 }),
                _ if returned != Some(1) => None,
                _ if is_named => Some(0),
                // From a field that stands alone, there is no way to what it should be a part of.
                _ if function.parameters.iter().any(is_field) => None,
                _ => (!is_plain || function.is_near).then_some(1),
            }
        };
        let ranked: Vec<_> = functions.iter().filter_map(|it| Some((rank(it)?, role(it).map(|it| it.0), it))).collect();
        let has_maker = ranked.iter().any(|it| it.0 == 0 && it.2.is_public);
        let has_slots = self.is_linked(named)
            && functions.iter().any(|it| {
                role(it).is_some_and(|(at, role)| {
                    let is_address = holds(&it.parameters[at], named) == Some(2);
                    it.is_public && is_address && role == Role::Changes && self.bodies.changes(it, at).1
                })
            });
        let is_settings = destroyers.is_empty()
            && record.as_deref().is_some_and(|it| looks_like_settings(named, it))
            && ranked.iter().all(|it| role(it.2).is_some_and(|it| it.1 == Role::Initializes))
            && !self.is_updated(named, &functions, &roles);
        let (makers, is_declared) = match self.best_makers(ranked) {
            // Its maker only gives defaults, and then every field is the caller's to set.
            Some(makers) if is_settings => {
                self.written.borrow_mut().remove(&named.spelt);
                (makers, true)
            }
            Some(makers) => (makers, false),
            // No call of its maker can be written, so it can only be forged.
            None if has_maker && !is_plain && record.is_some() => (Vec::new(), false),
            None if record.as_ref().is_some_and(|it| it.fields.len() <= MAX_DECLARED_FIELDS)
                && (self.is_updated(named, &functions, &roles) || has_slots) =>
            {
                let fills = |it: &&Prototype| {
                    role(it).is_some_and(|(at, role)| role == Role::Initializes && self.doubts(it, Some(at)) == 0)
                };
                (functions.iter().filter(fills).take(MAX_MAKERS).cloned().collect(), true)
            }
            None => return None,
        };
        // zlib's deflate and inflate each make a `z_stream` that the other cannot use.
        let has = |unit, says: fn(Naming) -> bool| {
            functions.iter().any(|it| {
                it.function.unit == unit && it.is_public && taking(it, named) == Some(0) && says(naming(it, named))
            })
        };
        let is_in_place = !is_declared
            && !makers.is_empty()
            && makers.iter().all(|it| role(it).is_some_and(|it| it.1 == Role::Initializes));
        let mut rivals: Vec<_> = functions.iter().map(|it| it.function.unit).filter(|_| is_in_place).collect();
        rivals.sort_unstable();
        rivals.dedup();
        rivals.retain(|&unit| {
            makers.iter().all(|maker| maker.function.unit != unit)
                && has(unit, |it| it.makes)
                && has(unit, |it| it.destroys || it.ends)
        });
        let is_rival = |it: &Prototype| rivals.contains(&it.function.unit) && !it.is_near;
        let others = functions.iter().filter(|it| !is_rival(it)).cloned().collect();
        destroyers.retain(|it| !is_rival(it) && self.doubts(it, role(it).map(|it| it.0)) == 0);
        let doubt = |it: &Prototype| (!it.is_public, it.parameters.len(), naming(it, named).strays);
        let least = destroyers.iter().map(|it| doubt(it)).min();
        let destroyers =
            destroyers.into_iter().filter(|it| Some(doubt(it)) == least).take(MAX_DESTROYERS).cloned().collect();
        Some(Lifecycle { makers, destroyers, is_declared, has_slots, others, ..Lifecycle::default() })
    }

    /// Whether a public function updates one in place. It notes all the fields that are written.
    fn is_updated(&self, named: &Named, functions: &[Prototype], roles: &HashMap<Function, (usize, Role)>) -> bool {
        let (mut written, mut is_updated) = (HashSet::default(), false);
        for function in functions {
            let Some(&(at, role)) = roles.get(&function.function).filter(|it| it.1 != Role::Reads) else { continue };
            if holds(&function.parameters[at], named) != Some(2) {
                let (fields, is_update) = self.bodies.changes(function, at);
                written.extend(fields);
                is_updated |= is_update && function.is_public && role == Role::Changes;
            }
        }
        self.written.borrow_mut().insert(named.spelt.clone(), written);
        is_updated
    }

    /// Each candidate has its rank, and the place of the parameter that it makes.
    fn best_makers(&self, mut ranked: Vec<(u32, Option<usize>, &Prototype)>) -> Option<Vec<Prototype>> {
        ranked.sort_by_key(|(rank, _, it)| (!it.is_public, *rank, !it.is_near, it.parameters.len()));
        ranked.truncate(MAX_CANDIDATES);
        let mut fallback = None;
        for tier in ranked.chunk_by(|a, b| (a.0, a.2.is_public, a.2.is_near) == (b.0, b.2.is_public, b.2.is_near)) {
            let usable = tier.iter().filter(|it| self.doubts(it.2, it.1) == 0).take(MAX_MAKERS);
            let usable: Vec<_> = usable.map(|it| it.2.clone()).collect();
            if !usable.is_empty() {
                return Some(usable);
            }
            // Such as one that takes a made-up configuration.
            let is_passable = |it: &&(u32, Option<usize>, &Prototype)| {
                let others = it.2.parameters.iter().enumerate().filter(|(at, _)| Some(*at) != it.1);
                let mut records = others.filter_map(|(_, it)| Some((it, record_in(&it.ty)?.0)));
                it.0 == 0
                    && records
                        .all(|(it, named)| it.ty.pointee().unwrap_or(&it.ty).is_const && self.record(named).is_some())
            };
            fallback = fallback.or(tier.iter().find(is_passable).map(|it| vec![it.2.clone()]));
        }
        fallback
    }

    fn search_class(&self, named: &Named, record: &Record, functions: Vec<Prototype>) -> Option<Lifecycle> {
        let constructors = record.constructors.iter().filter(|it| taking(it, named).is_none());
        let mut ranked: Vec<_> = constructors.map(|it| (0, None, it)).collect();
        for function in functions.iter().filter(|it| matches!(it.form, Form::Function(_))) {
            match taking(function, named) {
                None if function.returns.binding == Binding::Value => ranked.push((0, None, function)),
                Some(at) if holds(&function.parameters[at], named) == Some(2) => {
                    ranked.extend((self.role(function, at, named) == Role::Receives).then_some((
                        0,
                        Some(at),
                        function,
                    )));
                }
                _ => {}
            }
        }
        // A method of another class, as `DB::NewIterator` is.
        let is_getter = |it: &&Prototype| {
            matches!(it.form, Form::Method(_)) && taking(it, named).is_none() && holds(&it.returns, named) == Some(1)
        };
        ranked.extend(functions.iter().filter(is_getter).map(|it| (1, None, it)));
        let has_public = ranked.iter().any(|it| it.2.form == Form::Constructor && it.2.is_public);
        ranked.retain(|it| {
            !has_public || it.2.form == Form::Constructor || matches!(it.2.form, Form::Function(_)) && it.2.is_near
        });
        let mut makers: Vec<_> =
            ranked.iter().map(|it| (it.0, it.1, Prototype { is_near: true, ..it.2.clone() })).collect();
        makers.sort_by_key(|it| it.2.form != Form::Constructor);
        let makers = self.best_makers(makers.iter().map(|it| (it.0, it.1, &it.2)).collect()).unwrap_or_default();
        let mut subclasses = if record.constructors.is_empty() { self.types.subclasses(named) } else { Vec::new() };
        subclasses.truncate(MAX_SUBCLASSES);
        subclasses.retain(|it| self.of(it).is_some());
        let mut pure_methods = Vec::new();
        if makers.is_empty() && subclasses.is_empty() {
            pure_methods = self.types.pure_methods(named).filter(|it| !it.is_empty())?;
        }
        Some(Lifecycle { makers, subclasses, pure_methods, others: functions, ..Lifecycle::default() })
    }

    /// The most used public functions that only tell a number or a string of one. Written tests assert with them.
    pub fn observers(&self, named: &Named) -> Vec<Prototype> {
        let Some(lifecycle) = self.of(named).filter(|it| it.is_declared || it.is_made()) else { return Vec::new() };
        let observes = |it: &&Prototype| {
            let [only] = &it.parameters[..] else { return false };
            let is_read = only.ty.pointee().unwrap_or(&only.ty).is_const && holds(only, named).is_some_and(|it| it < 2);
            let is_text = it.returns.ty.pointee().is_some_and(|to| to.is_const && to.is_character());
            let tells = number(&it.returns.ty).is_some() || is_text || matches!(it.returns.ty.kind, Kind::String);
            it.is_public && it.header.is_some() && is_read && tells && lifecycle.pure_methods.is_empty()
        };
        let mut observers: Vec<_> = lifecycle.others.iter().filter(observes).collect();
        observers.sort_by_cached_key(|it| (!it.is_near, Reverse(self.types.popularity(it))));
        observers.into_iter().take(MAX_OBSERVERS).cloned().collect()
    }

    /// The public functions that change one: those of the unit and its header, then of other files those that
    /// are most used, and those that are `called` by the chosen functions.
    pub fn changers(&self, named: &Named, with_far: bool, called: &HashSet<Function>) -> Vec<Prototype> {
        let is_changed = |it: &Rc<Lifecycle>| it.is_declared || it.is_made() && it.pure_methods.is_empty();
        let Some(lifecycle) = self.of(named).filter(is_changed) else { return Vec::new() };
        // An interface's methods are the only public way to those of the classes behind it.
        let is_interface = !lifecycle.subclasses.is_empty();
        let changed = |function: &Prototype| {
            let at = taking(function, named).filter(|_| function.is_public && function.name != "operator=")?;
            let parameter = &function.parameters[at];
            let is_shared = holds(parameter, named) == Some(1)
                || parameter.binding == Binding::Reference
                || lifecycle.has_slots && holds(parameter, named) == Some(2);
            let name = naming(function, named);
            let is_own =
                function.is_near || !name.destroys && !name.ends && (at == 0 || function.parameters.len() == 2);
            let is_wanted =
                !parameter.ty.pointee().unwrap_or(&parameter.ty).is_const || is_interface && parameter.name == "this";
            (is_shared && is_own && is_wanted).then_some(at)
        };
        let all = lifecycle.others.iter().filter_map(|it| Some((it, changed(it)?)));
        let (near, mut far): (Vec<_>, Vec<_>) = all.partition(|it| it.0.is_near);
        // The header that has its destroyer or its maker has the interface that users are meant to call.
        let own = || lifecycle.destroyers.iter().chain(&lifecycle.makers);
        let interface = own().find_map(|it| it.header.clone());
        far.retain(|(it, _)| {
            with_far && (own().any(|own| own.header == it.header) || it.is_seen && interface.is_none())
        });
        far.retain(|(it, _)| !words(&it.name).iter().any(|word| RAISING.iter().any(|verb| word.ends_with(verb))));
        let is_first = |it: &Prototype| it.header == interface;
        far.sort_by_cached_key(|(it, _)| (!is_first(it), Reverse(self.types.popularity(it))));
        let rest = far.split_off(far.len().min(MAX_FAR_CHANGERS * 3 / 4));
        let (own, rest): (Vec<_>, Vec<_>) =
            rest.into_iter().partition(|(it, _)| is_first(it) && called.contains(&it.function));
        far.extend(own.into_iter().chain(rest));
        far.truncate(2 * MAX_FAR_CHANGERS);
        self.bodies.read(near.iter().chain(&far).map(|it| it.0.function));
        let is_usable = |(it, at): &(&Prototype, usize)| {
            self.doubts(it, Some(*at)) == 0 && matches!(self.role(it, *at, named), Role::Reads | Role::Changes)
        };
        let near = near.into_iter().filter(is_usable).take(MAX_NEAR_CHANGERS);
        near.chain(far.into_iter().filter(is_usable).take(MAX_FAR_CHANGERS)).map(|it| it.0.clone()).collect()
    }
}
