//! The functions that a pointer may hold.
//!
//! A *slot* is a place that holds a value: a field of a struct type, a global, a local or parameter, or a function's
//! result. Stores and arguments make values flow between slots, regardless of order or object. A call's targets are
//! the functions that reach its slot, found backwards from the call.

use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};

use super::super::describe::is_library_function;
use super::super::ir::{Base, Entity, Init, Name, Op, Tag, Traits};
use super::super::outline::Topic;
use super::super::platform;
use super::super::unit::Unit;
use super::super::workspace::Item;
use super::Resolver;
use super::calls::Callee;
use super::evaluate::Evaluation;
use super::likeness::type_distance;
use super::lookup::Found;
use super::types::{Scope, Ty};
use crate::base::source::FileId;
use crate::lang::Function;
use crate::lang::catalog::Key;
use crate::lang::questions;

/// A question that more files than this could answer is left open, and so is a call once its questions have read
/// that many, so that one call cannot cost the whole project.
const MAX_FILES: usize = 24;
const MAX_SLOTS: usize = 256;

/// A table of more of the system's functions than this says nothing of what one call through it does.
const MAX_LIBRARY_TARGETS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Slot {
    /// A field, or a variable that only its own unit can name.
    Declared(Function),
    Global(Name),
    Local(Function, u32),
    Result(Function),
}

/// What flows straight into a slot.
#[derive(Default)]
pub(super) struct Sources {
    pub functions: Vec<Function>,
    /// The system's functions, each with the file that names it.
    library: Vec<(Name, FileId)>,
    slots: Vec<Slot>,
    /// The files that were read for it.
    read: Vec<FileId>,
    /// Some stores were not looked at.
    pub is_partial: bool,
}

/// A node in the body of one of a unit's declarations.
type Place = (u32, u32);

/// Where a unit stores and calls, indexed on first use.
#[derive(Default)]
pub(crate) struct Stores {
    by_name: OnceLock<HashMap<Name, Vec<Place>>>,
    /// The braced lists, by the name of their type. It is empty where none is written.
    lists: OnceLock<HashMap<Name, Vec<Place>>>,
    /// The declarations that call each name, or give it template arguments.
    pub(super) users: OnceLock<HashMap<Name, Vec<u32>>>,
}

fn bodies(unit: &Unit) -> impl Iterator<Item = (Item<'_>, &super::super::ir::Body)> {
    let compiled = (0..).zip(&unit.decls).filter(|(_, decl)| unit.view.forced || !decl.traits.has(Traits::INACTIVE));
    compiled.filter_map(move |(at, decl)| Some((Item { unit, at }, decl.body()?)))
}

impl<'w> Resolver<'w> {
    /// The targets of a call through the value of node `at`.
    pub(super) fn targets(&self, evaluation: &mut Evaluation<'_, 'w>, at: usize) -> Sources {
        let mut all = Sources::default();
        evaluation.sources(at, &mut all);
        let mut seen: HashSet<_> = all.slots.iter().copied().collect();
        let (mut next, mut read) = (0, HashSet::default());
        while let Some(&slot) = all.slots.get(next) {
            if next == MAX_SLOTS || read.len() > MAX_FILES {
                all.is_partial = true;
                break;
            }
            let direct = self.workspace.memos.sources.get(slot, || Arc::new(self.sources_of(slot)));
            all.functions.extend(&direct.functions);
            all.library.extend(&direct.library);
            all.slots.extend(direct.slots.iter().filter(|&&slot| seen.insert(slot)));
            all.is_partial |= direct.is_partial;
            read.extend(direct.read.iter().copied());
            next += 1;
        }
        all.functions.sort_unstable_by_key(|function| (function.unit, function.at));
        all.functions.dedup();
        all
    }

    /// The system's functions among a call's targets. What only a test installs is none for the product.
    pub(super) fn library_targets(&self, targets: &Sources, caller: Item<'w>) -> Vec<Name> {
        let is_test = |file| platform::is_test(self.workspace.files.tree.path(file));
        let installed = targets.library.iter().filter(|(_, file)| !is_test(*file) || is_test(caller.span.file));
        let mut names: Vec<_> = installed.map(|(name, _)| *name).collect();
        names.sort_unstable();
        names.dedup();
        if names.len() > MAX_LIBRARY_TARGETS { Vec::new() } else { names }
    }

    fn has_parameters(&self, function: Function, wanted: &[Ty<'w>]) -> bool {
        let item = self.workspace.item(function);
        let params = item.decl().function().map_or(&[][..], |it| &it.params);
        let types = params.iter().map(|param| self.resolve(&param.ty, &Found::from(item).scope()));
        params.len() == wanted.len() && types.zip(wanted).all(|(own, wanted)| type_distance(&own, wanted).is_some())
    }

    fn sources_of(&self, slot: Slot) -> Sources {
        let (workspace, mut sources) = (self.workspace, Sources::default());
        match slot {
            Slot::Local(function, local) => self.sources_of_local(workspace.item(function), local, &mut sources),
            Slot::Result(function) => {
                let item = workspace.item(function);
                questions::ask([Key::body(item.id)]);
                let returns = item
                    .body()
                    .into_iter()
                    .flat_map(|body| body.nodes.iter().enumerate())
                    .filter(|(_, expr)| expr.op == Op::Return && expr.size > 1);
                self.evaluate_each(item.unit, returns.map(|(at, _)| (item.at, at as u32 + 1)), |evaluation, at| {
                    evaluation.sources(at, &mut sources)
                });
            }
            Slot::Global(name) => {
                let units =
                    self.units_answering(&[Topic::Stores.key(&name), Topic::Declares.key(&name)], None, &mut sources);
                units.into_iter().for_each(|unit| self.stores_in(unit, name, slot, &mut sources));
            }
            Slot::Declared(handle) => {
                let item = workspace.item(handle);
                let class =
                    std::iter::successors(item.parent(), |outer| outer.parent()).filter(|outer| outer.is_class());
                let names: Vec<_> = class.flat_map(|class| names_of(class, 2)).collect();
                let keys: Vec<_> = names.iter().map(|name| Topic::Initializes.key(name)).collect();
                let is_private = item.parent.is_none() && workspace.files.is_unit(item.span.file);
                for unit in self.units_answering(&keys, Some(item.unit).filter(|_| item.parent.is_some()), &mut sources)
                {
                    self.listed_in(unit, &names, item, &mut sources);
                }
                let mut keys = vec![Topic::Stores.key(&item.name)];
                keys.extend(item.unit.view.cpp.then(|| Topic::Calls.key(&item.name)));
                for unit in self.units_answering(if is_private { &[] } else { &keys }, Some(item.unit), &mut sources) {
                    self.stores_in(unit, item.name, slot, &mut sources);
                }
            }
        }
        sources
    }

    /// The units that could answer, with `home`. Another platform's files cannot answer for this one's.
    pub(super) fn units_answering(&self, keys: &[Key], home: Option<&'w Unit>, sources: &mut Sources) -> Vec<&'w Unit> {
        let files = &self.workspace.files;
        let is_foreign = home.is_some_and(|home| files.standing(home.view.subject).foreign);
        let mut candidates = files.catalog.files(keys);
        // Far too many are not worth sifting.
        let is_hopeless = candidates.len() > 16 * MAX_FILES;
        candidates.retain(|&file| {
            is_hopeless
                || (is_foreign || !files.standing(file).foreign)
                    && !(files.is_unit(file) && files.rank(file).0 && files.includers(file).is_empty())
        });
        if candidates.len() > MAX_FILES {
            sources.is_partial = true;
            candidates.clear();
        }
        sources.read.extend(&candidates);
        let mut units: Vec<_> =
            candidates.into_iter().flat_map(|file| self.workspace.views(file)).chain(home).collect();
        units.sort_by_key(|unit| unit.view.subject);
        units.dedup_by_key(|unit| unit.view.subject);
        units
    }

    /// Visits each place, as its own unit sees it.
    fn evaluate_each(
        &self,
        unit: &'w Unit,
        places: impl Iterator<Item = Place>,
        mut visit: impl FnMut(&mut Evaluation<'_, 'w>, usize),
    ) {
        let resolver = Resolver::new(self.workspace, unit);
        for (owner, at) in places {
            let owner = Item { unit, at: owner };
            questions::ask([Key::body(owner.id)]);
            if let Some(body) = owner.decl().body() {
                visit(&mut Evaluation::new(&resolver, Scope::of(owner), body), at as usize);
            }
        }
    }

    /// The assignments, initializers and calls in `unit` that name `name`.
    fn places(&self, unit: &'w Unit, name: Name) -> impl Iterator<Item = Place> {
        let by_name = unit.stores.by_name.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::default();
            for (owner, body) in bodies(unit) {
                for (at, expr) in body.nodes.iter().enumerate().filter(|(_, expr)| expr.size > 2) {
                    let name = match expr.op {
                        Op::Operator(symbol) if symbol == "=" => (at + 1..)
                            .find(|&target| {
                                !matches!(body.nodes[target].op, Op::Operator(_)) || body.nodes[target].size == 1
                            })
                            .and_then(|target| body.name_at(target)),
                        Op::Initialize | Op::Call | Op::CallOrCast => body.name_at(at + 1),
                        _ => None,
                    };
                    name.into_iter().for_each(|name| by_name.entry(name).or_default().push((owner.at, at as u32)));
                }
            }
            by_name
        });
        questions::ask([Topic::Stores.key(&name), Topic::Calls.key(&name)]);
        by_name.get(&name).into_iter().flatten().copied()
    }

    fn stores_in(&self, unit: &'w Unit, name: Name, slot: Slot, sources: &mut Sources) {
        self.evaluate_each(unit, self.places(unit, name), |evaluation, at| {
            let mut target = Sources::default();
            match evaluation.op(at) {
                Op::Operator(_) => evaluation.sources(at + 1, &mut target),
                Op::Initialize => {
                    target.slots.extend(evaluation.initialized(at).map(|found| evaluation.slot_of(found.item)))
                }
                _ => {}
            }
            if target.slots.contains(&slot) {
                evaluation.body.operands(at).skip(1).for_each(|value| evaluation.sources(value, sources));
            }
        });
    }

    fn sources_of_local(&self, function: Item<'w>, local: u32, sources: &mut Sources) {
        let Some(body) = function.decl().body() else { return };
        questions::ask([Key::body(function.id)]);
        let stores = body.nodes.iter().enumerate().filter_map(|(at, expr)| match expr.op {
            Op::Declare(declared) if declared == local => body.operand(at, 0),
            Op::Operator(symbol) if symbol == "=" => {
                let target = (at + 1..at + expr.size as usize)
                    .find(|&target| !matches!(body.nodes[target].op, Op::Operator(_)))?;
                body.operand(at, 1).filter(|_| body.nodes[target].op == Op::Local(local))
            }
            _ => None,
        });
        self.evaluate_each(function.unit, stores.map(|at| (function.at, at as u32)), |evaluation, at| {
            evaluation.sources(at, sources)
        });
        self.out_parameters(function, local, sources);
        if body.locals[local as usize].init != Init::Parameter
            || function.function().is_none_or(|it| local as usize >= it.params.len())
        {
            return;
        }
        let is_private = function.is_internal() && self.workspace.files.is_unit(function.span.file);
        let keys = [Topic::Calls.key(&function.name)];
        for unit in self.units_answering(if is_private { &[] } else { &keys }, Some(function.unit), sources) {
            self.evaluate_each(unit, self.places(unit, function.name), |evaluation, at| {
                let is_call = matches!(evaluation.op(at), Op::Call | Op::CallOrCast);
                if let Some(argument) = evaluation.body.operand(at, local as usize + 1)
                    && is_call
                    && evaluation.calls(at, function)
                {
                    evaluation.sources(argument, sources);
                }
            });
        }
    }

    /// Adds the parameters that are given `&local`, since a callee may store through them.
    fn out_parameters(&self, function: Item<'w>, local: u32, sources: &mut Sources) {
        let Some(body) = function.decl().body() else { return };
        let is_address = |at: usize| {
            matches!(&body.nodes[at..at + body.nodes[at].size as usize], [operator, operand]
                if operator.op == Op::Operator("&".into()) && operand.op == Op::Local(local))
        };
        let calls = (0..body.nodes.len()).filter(|&at| body.nodes[at].op == Op::Call);
        let passing = calls.filter(|&at| body.operands(at).skip(1).any(is_address));
        self.evaluate_each(function.unit, passing.map(|at| (function.at, at as u32)), |evaluation, at| {
            let Callee::Function { found, .. } = evaluation.callee(at) else { return };
            let Some(callee) = evaluation.resolver.definition(found.item) else { return };
            let params = 0..callee.function().map_or(0, |it| it.params.len() as u32);
            let given = params.zip(body.operands(at).skip(1)).filter(|&(_, argument)| is_address(argument));
            sources.slots.extend(given.map(|(param, _)| Slot::Local(callee.handle(), param)));
        });
    }

    /// Adds what the braced lists of the types called `names` put in `field`.
    fn listed_in(&self, unit: &'w Unit, names: &[Name], field: Item<'w>, sources: &mut Sources) {
        let lists = unit.stores.lists.get_or_init(|| {
            let mut lists = HashMap::<_, Vec<_>>::default();
            for (owner, body) in bodies(unit) {
                for (at, expr) in body.nodes.iter().enumerate() {
                    let written = match (expr.op, &owner.decl().entity) {
                        (Op::Declare(local), _) => Some(&body.locals[local as usize].ty),
                        (Op::Braced(ty) | Op::New(ty), _) => Some(&body.types[ty as usize]),
                        (Op::Initialize, Entity::Variable { ty, .. }) => Some(ty),
                        (Op::Initialize, _) => None,
                        _ => continue,
                    };
                    if body.operands(at).any(|it| body.nodes[it].op == Op::List && body.nodes[it].size > 1) {
                        let name = written.and_then(|ty| ty.spelt()).unwrap_or_default();
                        lists
                            .entry(name.rsplit("::").next().unwrap_or_default().into())
                            .or_default()
                            .push((owner.at, at as u32));
                    }
                }
            }
            lists
        });
        let places = names
            .iter()
            .chain([&Name::default()])
            .filter_map(|name| lists.get(name))
            .flatten()
            .copied()
            .collect::<Vec<_>>();
        self.evaluate_each(unit, places.into_iter(), |evaluation, at| {
            let ty = match evaluation.op(at) {
                Op::Declare(local) => evaluation.local(local),
                Op::Braced(ty) | Op::New(ty) => evaluation.written_type(ty),
                _ => evaluation
                    .initialized(at)
                    .map(|found| evaluation.resolver.type_of_value(&found))
                    .unwrap_or_default(),
            };
            let (list, mut values) = (evaluation.body.operands(at).last().unwrap_or(at), Vec::new());
            evaluation.spread(list, &ty, None, &mut |target, value| values.extend((target == field).then_some(value)));
            values.into_iter().for_each(|value| evaluation.sources(value, sources));
        });
    }
}

/// The names under which a class may be initialized: its tag, its aliases, and those of the classes that hold one.
fn names_of(class: Item, levels: u32) -> Vec<Name> {
    let mut names: Vec<_> = Some(class.name).filter(|name| !name.is_empty()).into_iter().collect();
    let means = |base: &Base, names: &[Name]| match base {
        Base::Defined(at) => *at == class.at,
        Base::Name(name) | Base::Tag(name) => names.contains(name),
        _ => false,
    };
    for decl in &class.unit.decls {
        if matches!(&decl.entity, Entity::Alias(ty) if ty.pointers == 0 && means(&ty.base, &names)) {
            names.push(decl.name);
        }
    }
    let holds_one = |decl: &&super::super::ir::Decl| matches!(&decl.entity, Entity::Variable { ty, .. } if ty.pointers == ty.dimensions && means(&ty.base, &names));
    let holders = class
        .unit
        .decls
        .iter()
        .filter(|_| levels > 0)
        .filter(holds_one)
        .filter_map(|field| field.parent)
        .map(|at| class.sibling(at));
    let outer: Vec<_> =
        holders.filter(|holder| holder.is_class()).flat_map(|holder| names_of(holder, levels - 1)).collect();
    names.extend(outer);
    names
}

impl<'w> Evaluation<'_, 'w> {
    /// Whether the call at `at` names `function`, or constructs an object with it.
    fn calls(&mut self, at: usize, function: Item<'w>) -> bool {
        let named = self.callee(at);
        let implied = self.sites.iter().filter(|site| site.node == at).map(|site| &site.callee);
        [&named].into_iter().chain(implied).any(|callee| match callee {
            Callee::Function { found, .. } => self.resolver.definition(found.item) == Some(function),
            _ => false,
        })
    }

    fn slot_of(&self, variable: Item<'w>) -> Slot {
        let is_declared = variable.parent.is_some() || variable.is_internal();
        if is_declared {
            Slot::Declared(self.resolver.workspace.canonical(variable).handle())
        } else {
            Slot::Global(variable.name)
        }
    }

    /// Adds the functions and slots that the value of node `at` comes from.
    fn sources(&mut self, at: usize, sources: &mut Sources) {
        let owner = self.resolver.workspace.canonical(self.scope.at);
        let operands = self.body.operands(at);
        match self.op(at) {
            Op::Local(local) => sources.slots.push(Slot::Local(
                if owner.unit.view.subject == self.scope.at.unit.view.subject { owner } else { self.scope.at }.handle(),
                local,
            )),
            Op::Name(_) | Op::Path(_) => {
                let in_c = self.body.name_at(at).filter(|_| !self.cpp);
                if let Some(function) = in_c.and_then(|name| self.resolver.c_function(name, false)).filter(|it| {
                    it.is_internal()
                        || self.scope.at.unit.named(it.name).all(|at| {
                            self.scope.at.sibling(at).function().is_some() || self.scope.at.sibling(at).parent.is_some()
                        })
                }) {
                    return sources.functions.push(function.handle());
                }
                let named = self.named(at);
                let is_outside = |found: &Found<'w>| {
                    found.item.function().is_some() && self.resolver.definition(found.item).is_none()
                };
                if let Some(name) = self.body.name_at(at)
                    && is_library_function(&name)
                    && named.iter().all(is_outside)
                {
                    sources.library.push((name, self.scope.at.span.file));
                }
                for found in named {
                    match found.item.entity {
                        Entity::Function(_) => {
                            sources.functions.extend(self.resolver.definition(found.item).map(Item::handle))
                        }
                        Entity::Variable { .. } => sources.slots.push(self.slot_of(found.item)),
                        _ => {}
                    }
                }
            }
            Op::Dot | Op::Arrow => {
                let fields =
                    self.member(at).1.into_iter().filter(|found| matches!(found.item.entity, Entity::Variable { .. }));
                sources.slots.extend(fields.map(|field| self.slot_of(field.item)).collect::<Vec<_>>());
            }
            Op::Call | Op::CallOrCast => match self.callee(at) {
                Callee::Function { found, .. } => {
                    sources.slots.extend(self.resolver.definition(found.item).map(|it| Slot::Result(it.handle())))
                }
                Callee::None => operands.skip(1).for_each(|value| self.sources(value, sources)),
                Callee::External(name)
                    if name.ends_with("move") || name.contains("load") || name.contains("expect") =>
                {
                    operands.skip(1).take(1).for_each(|value| self.sources(value, sources))
                }
                _ => {}
            },
            // `(type)&f` parses as an `&` of two operands.
            Op::Operator(symbol) if symbol == "=" || symbol == "&" || symbol == ".*" => {
                operands.last().into_iter().for_each(|value| self.sources(value, sources))
            }
            Op::Operator(_) | Op::Postfix(_) | Op::Cast(_) | Op::Designated(_) | Op::Braced(_) => {
                operands.take(1).for_each(|value| self.sources(value, sources))
            }
            Op::Sequence => operands.last().into_iter().for_each(|value| self.sources(value, sources)),
            Op::Generic => self.selected(at).into_iter().for_each(|value| self.sources(value, sources)),
            Op::Overload => {
                let (first, wanted) = (sources.functions.len(), self.operand_types(at, 1));
                self.sources(at + 1, sources);
                let mut named = sources.functions.split_off(first);
                let is_meant = |function: &Function| self.resolver.has_parameters(*function, &wanted);
                if named.iter().any(is_meant) {
                    named.retain(is_meant);
                }
                sources.functions.extend(named);
            }
            Op::Conditional => operands.skip(1).for_each(|value| self.sources(value, sources)),
            Op::List => operands.for_each(|value| self.sources(value, sources)),
            _ => {}
        }
    }

    /// Hands each value in the list at `at` to the field that it initializes. `field` is the one that the list is for.
    fn spread(&self, at: usize, ty: &Ty<'w>, field: Option<Item<'w>>, found: &mut dyn FnMut(Item<'w>, usize)) {
        let is_aggregate = matches!(self.op(at), Op::List | Op::Designated(_));
        let class = Ty { pointers: ty.pointers - ty.dimensions.min(ty.pointers), ..ty.clone() }.class();
        let Some(class) = class.filter(|_| is_aggregate) else {
            return field.into_iter().for_each(|field| found(field, at));
        };
        let values: Vec<_> = if self.op(at) == Op::List { self.body.operands(at).collect() } else { vec![at] };
        if ty.dimensions > 0 {
            let element = ty.clone().pointee();
            return values.into_iter().for_each(|value| {
                self.spread(
                    value + usize::from(self.op(value) == Op::Designated(Name::default())),
                    &element,
                    field,
                    found,
                )
            });
        }
        let (fields, mut position) = (class.fields(), 0);
        let is_union = matches!(class.item.entity, Entity::Class { tag: Tag::Union, .. });
        for value in values {
            let (target, value): (Option<Found>, _) = match self.op(value) {
                Op::Designated(name) => {
                    position = fields.iter().position(|field| field.item.name == name).unwrap_or(position);
                    (self.resolver.members(&class, name, super::Want::Any).into_iter().next(), value + 1)
                }
                _ => (fields.get(position).filter(|_| position == 0 || !is_union).cloned(), value),
            };
            position += 1;
            if let Some(target) = target.filter(|_| {
                self.body.nodes[value].size > 1 || matches!(self.op(value), Op::Name(_) | Op::Path(_) | Op::Local(_))
            }) {
                let is_nested = matches!(self.op(value), Op::List | Op::Designated(_));
                self.spread(
                    value,
                    &if is_nested { self.resolver.type_of_value(&target) } else { Ty::default() },
                    Some(target.item),
                    found,
                );
            }
        }
    }
}
