//! A template's calls for the types that the project gives it.
//!
//! The search goes back from the template to the declarations that call it, or for a constructor, destructor or operator,
//! that name its class. A user that is itself a template is followed to its own users. The body is then evaluated once
//! for each list of arguments, as the user's unit sees it. Past a limit nothing is kept, so that the answer does not
//! depend on the order of the users.

use foldhash::{HashMap, HashSet};

use super::super::ir::{Base, Body, Decl, Entity, Name, Op, Role, TemplateParam, Traits, Type};
use super::super::{outline::Topic, unit::Unit, workspace::Item};
use super::Resolver;
use super::calls::{Callee, Site};
use super::evaluate::Evaluation;
use super::likeness::type_distance;
use super::lookup::Found;
use super::pointers::Sources;
use super::sites::cpp_sites;
use super::types::{Bindings, Scope, Sort, Ty};
use crate::base::source::FileId;
use crate::lang::{catalog::Key, questions};

/// How many lists of arguments one template is evaluated for.
const MAX_INSTANCES: usize = 16;

/// How many files, and how many declarations in them, are read to find those.
const MAX_FILES: usize = 24;
const MAX_USERS: usize = 64;

/// Through how many other templates a type is followed.
const MAX_LEVELS: u32 = 2;

#[derive(Clone)]
struct Instance<'w> {
    bindings: Bindings<'w>,
    /// Where the arguments were given.
    unit: &'w Unit,
}

/// What a template's body calls in its instances.
#[derive(Default)]
pub(super) struct Instantiated<'w> {
    pub sites: Vec<Site<'w>>,
    /// The nodes whose callee some instance leaves unknown.
    pub open: HashSet<usize>,
    /// Some users' arguments are not known.
    pub is_partial: bool,
}

struct Search<'r, 'w> {
    resolver: &'r Resolver<'w>,
    files: HashSet<FileId>,
    users: usize,
    is_partial: bool,
}

impl<'w> Resolver<'w> {
    /// `None` if the template has too many users or instances.
    pub(super) fn instantiated(&self, template: Item<'w>, body: &Body) -> Option<Instantiated<'w>> {
        let mut search = Search { resolver: self, files: HashSet::default(), users: 0, is_partial: false };
        let instances = search.instances(template, MAX_LEVELS)?;
        let mut all = Instantiated { is_partial: search.is_partial, ..Instantiated::default() };
        for Instance { bindings, unit } in instances {
            let resolver = self.of_unit(unit);
            let mut evaluation = Evaluation::new(&resolver, Scope { bindings, ..Scope::of(template) }, body);
            for site in cpp_sites(&mut evaluation) {
                // A pack is not bound, and not even the number of its arguments is known.
                let mut operands = body.operands(site.node).skip(usize::from(body.nodes[site.node].op == Op::Call));
                let is_open = operands.any(|it| matches!(evaluation.ty(it).sort, Sort::Dependent));
                match site.callee {
                    Callee::Function { .. } if !is_open => all.sites.push(site),
                    Callee::External(_) | Callee::Reference(_) | Callee::None => {}
                    _ => drop(all.open.insert(site.node)),
                }
            }
        }
        Some(all)
    }

    /// The parameters that a declaration may name, those of its classes first.
    fn parameters_around(&self, item: Item<'w>) -> Vec<&'w TemplateParam> {
        let around: Vec<_> = std::iter::successors(Some(item), |it| it.parent()).collect();
        around.iter().rev().flat_map(|it| it.decl().template_params()).collect()
    }

    pub(super) fn is_in_template(&self, item: Item<'w>) -> bool {
        !self.parameters_around(item).is_empty()
    }
}

impl<'w> Search<'_, 'w> {
    fn instances(&mut self, template: Item<'w>, levels: u32) -> Option<Vec<Instance<'w>>> {
        let (asker, role) = (self.resolver, template.function().map(|it| it.role));
        let own = asker.of_unit(template.unit);
        let is_implied = role != Some(Role::Ordinary) || template.name.starts_with("operator");
        let class = if template.is_class() { Some(template) } else { own.owner(template).class };
        let class = class.filter(|class| class.is_template() && (is_implied || template.traits.has(Traits::VIRTUAL)));
        let params = own.parameters_around(template);
        let mut instances: Vec<Instance> = Vec::new();
        for user in self.users_of(class.unwrap_or(template), class.is_none())? {
            let given = |bindings, unit| {
                let (resolver, scope) = (asker.of_unit(unit), Scope { bindings, ..Scope::of(user) });
                let found = match class {
                    Some(class) => resolver.classes_named(class, &scope),
                    None => resolver.calls_of(template, &scope),
                };
                let instance = |found: Found<'w>| Instance { bindings: resolver.renamed(&found, template), unit };
                found.into_iter().map(instance).collect::<Vec<_>>()
            };
            let mut found = given(Bindings::default(), user.unit);
            let is_open =
                |it: &Instance| params.iter().any(|param| !param.is_pack && is_dependent(it.bindings.get(param.name)));
            if user != template && own.is_in_template(user) && found.iter().any(is_open) {
                let outer = if levels > 0 { self.instances(user, levels - 1)? } else { Vec::new() };
                self.is_partial |= levels == 0;
                found.retain(|it| !is_open(it));
                found.extend(outer.into_iter().flat_map(|outer| given(outer.bindings, outer.unit)));
            }
            for instance in found {
                let bound = || params.iter().filter_map(|param| instance.bindings.get(param.name));
                self.is_partial |= user != template && is_open(&instance);
                let is_same = |known: &Instance<'w>| {
                    params.iter().all(|it| is_same(known.bindings.get(it.name), instance.bindings.get(it.name)))
                };
                if bound().any(Ty::is_known) && !instances.iter().any(is_same) {
                    instances.push(instance);
                }
            }
            if instances.len() > MAX_INSTANCES {
                return None;
            }
        }
        Some(instances)
    }

    /// The declarations that may give `used` arguments.
    fn users_of(&mut self, used: Item<'w>, is_called: bool) -> Option<Vec<Item<'w>>> {
        let (resolver, mut read) = (self.resolver, Sources::default());
        let mut keys = vec![Topic::instance_key(&used.name)];
        keys.extend(is_called.then(|| Topic::Calls.key(&used.name)));
        questions::ask(keys.iter().copied());
        if used.is_internal() && resolver.workspace.files.is_unit(used.span.file) {
            keys.clear();
        }
        let units = resolver.units_answering(&keys, Some(used.unit), &mut read);
        self.files.extend(units.iter().map(|unit| unit.view.subject));
        if read.is_partial || self.files.len() > MAX_FILES {
            return None;
        }
        let mut users = Vec::new();
        for unit in units.into_iter().filter(|unit| unit.view.cpp) {
            let places = unit.stores.users.get_or_init(|| users_by_name(unit)).get(&used.name);
            users.extend(places.into_iter().flatten().map(|&at| Item { unit, at }));
        }
        self.users += users.len();
        if self.users > MAX_USERS {
            return None;
        }
        questions::ask(users.iter().map(|user| Key::body(user.id)));
        Some(users)
    }
}

impl<'w> Resolver<'w> {
    /// The declaration that each call of `template` in `scope` names, with its arguments.
    fn calls_of(&self, template: Item<'w>, scope: &Scope<'w>) -> Vec<Found<'w>> {
        let Some(body) = scope.at.decl().body() else { return Vec::new() };
        let mut evaluation = Evaluation::new(self, scope.clone(), body);
        let chosen = |(at, _)| match evaluation.callee(at) {
            Callee::Function { found, .. } if self.definition(found.item) == Some(template) => Some(found),
            _ => None,
        };
        called_names(body).filter(|call| call.1 == template.name).filter_map(chosen).collect()
    }

    /// Each instance of `class` that the declaration of `scope` names.
    fn classes_named(&self, class: Item<'w>, scope: &Scope<'w>) -> Vec<Found<'w>> {
        let mut written: Vec<_> =
            written_types(scope.at.decl()).filter(|ty| template_name(ty) == Some(class.name)).cloned().collect();
        let paths = scope.at.decl().body().into_iter().flat_map(|body| &body.paths);
        let temporaries = paths.filter(|path| path.last().name == class.name && path.last().args.is_some());
        written.extend(temporaries.map(|path| Base::Path(path.clone().into()).into()));
        let scope = Scope { in_head: scope.at.is_class(), ..scope.clone() };
        let named = written.iter().filter_map(|ty| Ty { pointers: 0, ..self.resolve(ty, &scope) }.class());
        named.filter(|found| found.item == class).collect()
    }

    /// The arguments of `declared` under the names that `definition` has for them too, but for packs.
    fn renamed(&self, declared: &Found<'w>, definition: Item<'w>) -> Bindings<'w> {
        let pairs = self.parameters_around(declared.item).into_iter().zip(self.parameters_around(definition));
        declared.bindings.with(pairs.map(|(theirs, own)| {
            let bound = declared.bindings.get(theirs.name).filter(|_| !own.is_pack);
            (own.name, bound.cloned().unwrap_or_else(|| Sort::Dependent.into()))
        }))
    }
}

fn is_dependent(argument: Option<&Ty>) -> bool {
    let is_open = |ty: &Ty| matches!(ty.sort, Sort::Dependent);
    argument.is_none_or(|ty| match &ty.sort {
        Sort::Class(_, bindings) => bindings.all().iter().any(|it| is_open(&it.1)),
        Sort::Library(_, arguments) => arguments.iter().any(is_open),
        _ => is_open(ty),
    })
}

fn is_same(a: Option<&Ty>, b: Option<&Ty>) -> bool {
    let Some((a, b)) = a.zip(b) else { return a.is_none() && b.is_none() };
    match (&a.sort, &b.sort) {
        (Sort::Lambda(_), Sort::Lambda(_)) | (Sort::Unknown, Sort::Unknown) => true,
        _ => a.is_const == b.is_const && type_distance(a, b) == Some(0),
    }
}

fn called_names(body: &Body) -> impl Iterator<Item = (usize, Name)> {
    let calls = (0..body.nodes.len()).filter(|&at| body.nodes[at].op == Op::Call && body.nodes[at].size > 1);
    calls.filter_map(|at| Some((at, body.name_at(at + 1)?)))
}

fn written_types(decl: &Decl) -> impl Iterator<Item = &Type> {
    let own = match &decl.entity {
        Entity::Variable { ty, .. } | Entity::Alias(ty) => std::slice::from_ref(ty),
        Entity::Class { bases, .. } => bases,
        Entity::Function(function) => std::slice::from_ref(&function.returns),
        _ => &[],
    };
    let in_body = decl.body().into_iter().flat_map(|body| body.locals.iter().map(|it| &it.ty).chain(&body.types));
    own.iter().chain(in_body)
}

fn template_name(ty: &Type) -> Option<Name> {
    let Base::Path(path) = &ty.base else { return None };
    path.last().args.is_some().then_some(path.last().name)
}

fn users_by_name(unit: &Unit) -> HashMap<Name, Vec<u32>> {
    let mut users = HashMap::<_, Vec<_>>::default();
    for (at, decl) in (0..).zip(&unit.decls).filter(|(_, it)| unit.view.forced || !it.traits.has(Traits::INACTIVE)) {
        let called = decl.body().into_iter().flat_map(called_names).map(|call| call.1);
        for name in called.chain(written_types(decl).filter_map(template_name)) {
            let known = users.entry(name).or_default();
            if known.last() != Some(&at) {
                known.push(at);
            }
        }
    }
    users
}
