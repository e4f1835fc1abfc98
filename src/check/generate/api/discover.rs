//! Finds the calls that a generated program may make: the chosen functions, and those that their arguments need.
//!
//! Each class that an operation takes adds its makers, destroyers and changers to a queue. A function is taken once,
//! a class once for each level, and only the classes of the chosen functions get changers of other files, so the queue runs dry.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::lifecycles::{Lifecycles, record_in};
use super::roles::Bodies;
use super::shapes::windows;
use super::statements::Statements;
use super::{Api, Callee, Class, Extent, Operation, Parameter, Shape};
use crate::base::error::{Error, Result};
use crate::base::model::{Place, SymbolId};
use crate::base::record::PointerArgument;
use crate::compile::Compilation;
use crate::index::{self, Analyser};
use crate::lang::types::{Binding, Form, Named, Prototype, Types};
use crate::lang::{Calls, Function, Languages, Target};

/// The classes that helpers take, and so on, get changers down to this level.
const MAX_CHANGED_LEVEL: usize = 1;

pub(crate) const NOT_COMPILED: &str = "it is in a conditional arm that is not compiled; choose that arm with -D or -U";

const MAX_WAYS_IN: usize = 16;

/// How many callees in other units are read, for the fields and the variables that they name.
const MAX_FAR_CALLEES: usize = 64;

pub(super) struct Builder<'l> {
    pub api: Api,
    pub lifecycles: Lifecycles<'l>,
    /// The places in the `Api`, by how each is spelt.
    pub classes: HashMap<String, usize>,
    pub structs: HashMap<String, usize>,
    pub languages: &'l Languages<'l>,
    /// One for each of `api.classes`.
    pub named: Vec<Named>,
    /// From then on, a type that is no class is made up.
    pub has_all_classes: bool,
    /// The chosen functions and their nearest callees.
    pub reached: Vec<Function>,
    /// The function whose parameters are being read.
    pub current: Option<Function>,
    /// Helpers, each with the level of the classes that it takes.
    queue: VecDeque<(Prototype, usize)>,
    pub level: usize,
    /// For each class, the lowest level that it was met at.
    pub levels: Vec<usize>,
    /// Those of `api.operations`.
    prototypes: Vec<Prototype>,
    taken: HashSet<(SymbolId, bool)>,
}

/// One for each unit that the targets are compiled in. It stores nothing.
pub(crate) fn apis(analyser: &Analyser, targets: &[Place]) -> Result<Vec<Api>> {
    let statements = Statements::read(analyser.store)?;
    analyser.run(|languages| {
        let mut units: Vec<(Compilation, Vec<Function>)> = Vec::new();
        // A unit gets the flags of its first target, and those of an inactive one choose another arm.
        let mut targets: Vec<_> = targets.iter().map(|place| (place, index::function_at(languages, place))).collect();
        targets.sort_by_key(|(_, function)| function.is_some_and(|it| languages.of(it).preference(it).inactive));
        for (place, function) in targets {
            let compilation = function.and_then(|it| languages.of(it).native().and(languages.of(it).compilation(it)));
            let (Some(function), Some(compilation)) = (function, compilation) else {
                return Err(Error::NotNative { function: place.clone().into() });
            };
            match units.iter_mut().find(|it| it.0.unit == compilation.unit) {
                Some((_, functions)) => functions.push(function),
                None => units.push((compilation, vec![function])),
            }
        }
        let bodies = Bodies::new(languages);
        Ok(units
            .into_iter()
            .map(|(unit, functions)| of_unit(languages, &bodies, &statements, unit, &functions))
            .collect())
    })?
}

fn of_unit<'l>(
    languages: &'l Languages<'l>,
    bodies: &'l Bodies<'l>,
    statements: &Statements,
    unit: Compilation,
    targets: &[Function],
) -> Api {
    let (headers, operations, classes, structs, left_out, doubles) = Default::default();
    let empty = Api { unit, headers, operations, classes, structs, left_out, doubles };
    let mut built = None;
    if let Some(native) = languages.of(targets[0]).native() {
        bodies.read(targets.iter().copied());
        native.with_types(targets[0], &mut |types| {
            built = Some(Builder::new(languages, types, bodies, statements, empty.clone()).build(targets));
        });
    }
    let unread = |&it| (languages.place(it), "its file cannot be read".to_owned());
    built.unwrap_or_else(|| Api { left_out: targets.iter().map(unread).collect(), ..empty })
}

impl<'l> Builder<'l> {
    fn new(
        languages: &'l Languages<'l>,
        types: &'l dyn Types,
        bodies: &'l Bodies<'l>,
        statements: &'l Statements,
        api: Api,
    ) -> Self {
        let (classes, structs, queue, prototypes, taken, levels) = Default::default();
        let (named, has_all_classes, reached, current, level) = Default::default();
        let lifecycles = Lifecycles::new(types, bodies, statements);
        Self {
            api,
            lifecycles,
            classes,
            structs,
            languages,
            named,
            has_all_classes,
            reached,
            current,
            queue,
            level,
            levels,
            prototypes,
            taken,
        }
    }

    fn build(mut self, targets: &[Function]) -> Api {
        self.reached = self.lifecycles.bodies.reached(targets, MAX_FAR_CALLEES);
        for &target in targets {
            if let Err(reason) = self.add_target(target) {
                self.api.left_out.push((self.languages.place(target), reason));
            }
        }
        self.add_ways_in(targets);
        self.queue.extend(self.sharers(targets).into_iter().map(|it| (it, 1)));
        while let Some((helper, level)) = self.queue.pop_front() {
            self.level = level;
            // A helper of which no call can be written is of no use, and no loss.
            _ = self.add(helper, false);
        }
        for at in 0..self.prototypes.len() {
            self.api.operations[at].returns = self.returns(&self.prototypes[at]);
        }
        if let Some(model) = self.api.operations.first().map(Operation::statement) {
            self.add_fakes(&model);
            self.add_declarations(&model);
        }
        self.api
    }

    /// Only public calls can show a bug, so a target that is not public needs those of its unit that lead to it.
    fn add_ways_in(&mut self, targets: &[Function]) {
        let mut reached: HashSet<_> =
            self.api.operations.iter().filter(|it| !it.is_public).map(|it| it.function.id).collect();
        if reached.is_empty() {
            return;
        }
        let front_end = self.languages.of(targets[0]);
        let neighbours = front_end.functions_in(front_end.file_of(targets[0]));
        let mut callers: Vec<_> = neighbours.iter().copied().zip(front_end.calls(&neighbours)).collect();
        let mut count = 0;
        loop {
            let leads_there = |(_, calls): &mut (Function, Calls)| {
                calls
                    .calls
                    .iter()
                    .any(|call| matches!(call.target, Target::Function(callee) if reached.contains(&callee.id)))
            };
            let found: Vec<_> = callers.extract_if(.., leads_there).map(|it| it.0).collect();
            if found.is_empty() {
                return;
            }
            for function in found {
                match self.lifecycles.types.prototype(function) {
                    Ok(prototype) if prototype.is_public && count < MAX_WAYS_IN => {
                        count += 1;
                        self.queue.push_back((prototype, 0));
                    }
                    _ => drop(reached.insert(function.id)),
                }
            }
        }
    }

    fn add_target(&mut self, target: Function) -> Result<(), String> {
        let front_end = self.languages.of(target);
        if let Some(obstacle) = front_end.native().and_then(|native| native.obstacle(target)) {
            return Err(obstacle);
        }
        let is_inactive = front_end.preference(target).inactive;
        if is_inactive && front_end.compilation(target).is_none_or(|it| it.flags != self.api.unit.flags) {
            return Err(NOT_COMPILED.into());
        }
        let mut prototype = self.lifecycles.types.prototype(target)?;
        self.lifecycles.prepare(&mut prototype);
        if let Some((made, 0 | 1)) = record_in(&prototype.returns.ty) {
            // What it makes must be destroyed.
            let class = self.class(made);
            if class.is_none() && prototype.form == Form::Constructor {
                return Err("its class cannot be made".into());
            }
        }
        self.add(prototype, true)
    }

    fn add(&mut self, mut prototype: Prototype, is_target: bool) -> Result<(), String> {
        let function = prototype.function;
        // An implicit constructor borrows another function's id.
        let is_implicit = prototype.form == Form::Constructor && prototype.parameters.is_empty();
        if !self.taken.insert((function.id, is_implicit)) {
            return Ok(());
        }
        self.lifecycles.prepare(&mut prototype);
        self.lifecycles.reveal_contexts(&mut prototype);
        self.current = Some(function);
        let mut parameters = self.parameters(&prototype)?;
        // Two pointers that bound a range are no string and a count, so they need no terminator.
        for at in 0..parameters.len() {
            if let Shape::End { of } = parameters[at].shape
                && let Shape::Buffer { extent: Extent::Counted { is_stated }, .. } = &mut parameters[of].shape
            {
                *is_stated = true;
            }
        }
        let is_method = matches!(prototype.form, Form::Method(_));
        if is_method && matches!(parameters[0].shape, Shape::Fixed(_)) {
            return Err("no object of its class can be made".into());
        }
        if let Some(header) = prototype.header.clone().filter(|it| !prototype.is_seen && !self.api.headers.contains(it))
        {
            self.api.headers.push(header);
        }
        let stated = self.lifecycles.statements.of(function.id);
        self.api.operations.push(Operation {
            function,
            place: self.languages.place(function),
            callee: match prototype.form.clone() {
                Form::Function(name) => Callee::Function(name),
                Form::Method(name) => Callee::Method(name),
                Form::Constructor => Callee::Constructor,
            },
            aliases: aliases(&parameters, stated),
            items: self.items(&prototype, &parameters),
            references: references(&prototype),
            is_variadic: prototype.is_variadic,
            stage: self.stage(&prototype),
            uses_globals: !self.globals_of(function).is_empty(),
            parameters,
            returns: self.returns(&prototype),
            returns_spelt: prototype.returns.ty.spelt.clone(),
            is_target,
            is_public: prototype.is_public,
            header: prototype.header.clone(),
            constants: self.lifecycles.bodies.constants(function, prototype.is_near || is_target),
            moves_arguments: false,
            never_null: stated.iter().filter(|it| it.may_be_null == Some(false)).map(|it| it.name.clone()).collect(),
            may_alias: stated.iter().any(|it| it.may_alias.is_some()),
        });
        self.prototypes.push(prototype);
        Ok(())
    }

    /// Its place in `classes`, if the project's functions make it. They are then called too.
    pub(super) fn class(&mut self, named: &Named) -> Option<usize> {
        let known = self.classes.get(&named.spelt).copied();
        if self.has_all_classes {
            return known;
        }
        let (lifecycle, level) = (self.lifecycles.of(named)?, self.level);
        if let Some(place) = known.filter(|&place| self.levels[place] <= level) {
            return Some(place);
        }
        let place = known.unwrap_or_else(|| self.declare(named));
        self.levels[place] = level;
        let mut changers = if level <= MAX_CHANGED_LEVEL {
            self.lifecycles.changers(named, level == 0, &self.called())
        } else {
            Vec::new()
        };
        if level == 0 {
            changers.extend(self.lifecycles.observers(named));
        }
        let destroyers = lifecycle.destroyers.iter().filter(|_| lifecycle.is_declared || !lifecycle.makers.is_empty());
        let helpers = lifecycle.makers.iter().chain(destroyers).cloned().chain(changers);
        self.queue.extend(helpers.map(|helper| (helper, level + 1)));
        for subclass in &lifecycle.subclasses {
            self.class(subclass);
        }
        Some(place)
    }

    /// What the chosen functions, and their callees in their unit, call themselves.
    fn called(&self) -> HashSet<Function> {
        let near = self.reached.iter().filter(|it| it.unit == self.reached[0].unit);
        near.flat_map(|&it| self.lifecycles.bodies.usage(it).callees.clone()).collect()
    }

    fn declare(&mut self, named: &Named) -> usize {
        let (record, place) = (self.lifecycles.record(named).unwrap_or_default(), self.api.classes.len());
        self.classes.insert(named.spelt.clone(), place);
        self.levels.push(self.level);
        self.named.push(named.clone());
        self.api.classes.push(Class {
            spelt: named.spelt.clone(),
            pointer: if self.lifecycles.is_handle(named) { named.spelt.clone() } else { format!("{} *", named.spelt) },
            is_complete: self.lifecycles.record(named).is_some(),
            is_slot: false,
            fields: None,
            bases: Vec::new(),
            has_destructor: record.needs_constructor,
            windows: windows(&record),
        });
        for base in record.bases.iter().filter_map(|base| self.class(base)).collect::<Vec<_>>() {
            let above = self.api.classes[base].bases.clone();
            self.api.classes[place].bases.extend(std::iter::once(base).chain(above));
        }
        place
    }
}

/// Of two buffers that may be one, the second is one that has no length of its own.
fn aliases(parameters: &[Parameter], stated: &[PointerArgument]) -> Vec<(usize, usize)> {
    let place =
        |name: &String| parameters.iter().position(|it| it.name == *name && matches!(it.shape, Shape::Buffer { .. }));
    let is_measured = |at| parameters.iter().any(|it| it.shape.measures() == Some(at));
    let mut pairs = Vec::new();
    for argument in stated {
        let (Some(one), Some(other)) = (place(&argument.name), argument.may_alias.as_ref().and_then(place)) else {
            continue;
        };
        let (second, first) = match (one.max(other), one.min(other)) {
            (later, earlier) if is_measured(later) => (earlier, later),
            pair => pair,
        };
        let is_free = |at| pairs.iter().all(|it: &(usize, usize)| it.0 != at);
        let is_as_large = parameters[first].shape.fixed_count() == parameters[second].shape.fixed_count();
        if first != second && !is_measured(second) && is_as_large && is_free(first) && is_free(second) {
            pairs.push((second, first));
        }
    }
    pairs
}

fn references(function: &Prototype) -> Vec<usize> {
    let all = function.parameters.iter().enumerate();
    all.filter(|(_, it)| it.binding == Binding::Reference && !it.ty.is_const).map(|it| it.0).collect()
}
