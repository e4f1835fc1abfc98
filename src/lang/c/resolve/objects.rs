//! The calls that C++ makes unasked: constructors, conversions and destructors.

use super::super::ir::{Entity, Init, Op, Reference, Role, Tag, Traits};
use super::library::Takes;
use super::lookup::{Finds, Found};
use super::overload::{Arguments, Choice};
use super::{Resolver, calls::Callee, evaluate::Evaluation, library, types::Ty};

/// How many first bases are searched for a destructor.
const MAX_LINEAGE: usize = 64;

impl<'w> Evaluation<'_, 'w> {
    /// `types` are those of the operands of `at` from the `skip`-th on.
    pub fn convert_arguments(&mut self, at: usize, skip: usize, types: &[Ty<'w>], function: &Found<'w>) {
        let params = function.item.decl().function().into_iter().flat_map(|function| &function.params);
        for ((param, from), argument) in params.zip(types).zip(self.body.operands(at).skip(skip)) {
            if from.is_known() || from.is_outside {
                self.convert(at, argument, from, &self.resolver.resolve(&param.ty, &function.scope()));
            }
        }
    }

    /// Notes at `site` what it takes to make a `to` of the node `value`.
    pub fn convert(&mut self, site: usize, value: usize, from: &Ty<'w>, to: &Ty<'w>) {
        if self.op(value) == Op::List {
            return self.construct_from_list(site, value, to);
        }
        self.convert_value(site, from, to);
    }

    /// The same for a value that is no braced list.
    pub fn convert_value(&mut self, site: usize, from: &Ty<'w>, to: &Ty<'w>) {
        if let Some(held) = library::wrapped(from, to) {
            return self.convert_value(site, from, &held);
        }
        let from = &library::unwrapped(from).filter(|_| to.class().is_some()).unwrap_or_else(|| from.clone());
        if !from.is_known() && !from.is_outside
            || from.is_list()
            || !to.is_known()
            || from.class().is_none() && to.class().is_none()
        {
            return;
        }
        let is_copied = to.reference == Reference::None && to.class().is_some() && !is_elided(from, to);
        if (self.resolver.standard_cost(from, to).is_none() || is_copied)
            && let Some(found) = self.resolver.conversion(from, to)
            && (from.is_known() || matches!(self.resolver.converting_constructor(from, to), Choice::One(_)))
        {
            self.note(site, Callee::Function { found, dispatch: None });
        }
    }

    /// The class of one arm of a conditional, if the other arm converts to it.
    pub fn common_class(&mut self, at: usize, a: &Ty<'w>, b: &Ty<'w>) -> Option<Ty<'w>> {
        let resolver = self.resolver;
        let converts = |(from, to): (&Ty<'w>, &Ty<'w>)| {
            let class = to.class().filter(|_| from.is_known())?.as_class();
            let found = resolver.standard_cost(from, &class).is_none().then(|| resolver.conversion(from, &class))??;
            Some((found, class))
        };
        let (found, class) = [(b, a), (a, b)].into_iter().find_map(converts)?;
        self.note(at, Callee::Function { found, dispatch: None });
        Some(class.returned())
    }

    /// Notes what a function of the library does with the arguments of the call at `at`.
    pub fn hand_over(&mut self, at: usize, types: &[Ty<'w>], takes: Option<Takes<'w>>) {
        match (takes, self.body.operand(at, 1)) {
            (Some(Takes::Copy(element)), Some(argument)) => self.convert(at, argument, &types[0], &element),
            (Some(Takes::Construct(made, skipped)), _) if skipped <= types.len() => {
                self.construct(at, 1 + skipped, &types[skipped..], &made)
            }
            _ => {}
        }
    }

    pub fn cast(&mut self, at: usize, given: &[Ty<'w>], to: &Ty<'w>) {
        match given {
            [_] if to.class().is_some() && to.reference == Reference::None => self.construct(at, 0, given, to),
            [from] if to.class().is_none() && to.is_known() => {
                if let Some(found) = self.resolver.conversion_function(from, to, true) {
                    self.note(at, Callee::Function { found, dispatch: None });
                }
            }
            _ => {}
        }
    }

    /// Initializes an object of type `ty` with the operands of `at` from the `skip`-th on.
    pub fn initialize(&mut self, at: usize, skip: usize, ty: &Ty<'w>, init: Init) {
        if !self.cpp {
            return;
        }
        let types = self.operand_types(at, skip);
        match (self.body.operand(at, skip), &types[..]) {
            (Some(list), [_]) if self.op(list) == Op::List => self.construct_from_list(at, list, ty),
            (Some(value), [from]) if init == Init::Copy || ty.reference != Reference::None || ty.class().is_none() => {
                self.convert(at, value, from, ty)
            }
            (None, _) if ty.pointers == ty.dimensions && ty.reference == Reference::None => {
                self.construct(at, skip, &[], &Ty { pointers: 0, ..ty.clone() })
            }
            _ => self.construct(at, skip, &types, ty),
        }
    }

    fn construct_from_list(&mut self, site: usize, list: usize, ty: &Ty<'w>) {
        let types = self.operand_types(list, 0);
        let parts: Vec<_> = match ty.class() {
            Some(class) if !self.resolver.special_members(&class, Role::Constructor).is_empty() => {
                let first = self.sites.len();
                self.construct(list, 0, &types, ty);
                return self.sites[first..].iter_mut().for_each(|noted| noted.node = site);
            }
            Some(class) => class.fields().iter().map(|field| self.resolver.type_of_value(field)).collect(),
            None if ty.dimensions > 0 => vec![Ty { reference: Reference::None, ..ty.clone().pointee() }; types.len()],
            None => library::element(ty).map(|element| vec![element.decayed(); types.len()]).unwrap_or_default(),
        };
        for ((value, from), to) in self.body.operands(list).zip(&types).zip(&parts) {
            self.convert(site, value, from, to);
        }
    }

    /// Notes the constructor of `ty` that takes `types`, the operands of `at` from the `skip`-th on.
    pub fn construct(&mut self, at: usize, skip: usize, types: &[Ty<'w>], ty: &Ty<'w>) {
        let Some(class) = ty.class() else { return };
        let mut constructors: Finds = match types {
            [from] => self.resolver.constructors_for(&class, from),
            _ => self.resolver.special_members(&class, Role::Constructor),
        };
        // No constructor delegates to itself.
        if self.op(at) == Op::Initialize && !types.iter().all(Ty::is_known) {
            constructors.retain(|found| found.item != self.scope.at);
        }
        let is_copy = matches!(types, [only] if only.class().is_some_and(|given| self.resolver.ancestor(&given, class.item).is_some()));
        if is_copy && is_elided(&types[0], ty) {
            return;
        }
        let arguments = Arguments { allows_user_conversions: !is_copy, ..Arguments::new(types) };
        if let ([from], false) = (types, is_copy)
            && let Some(found) = self.resolver.conversion_function(from, &class.as_class(), true)
            && self.resolver.return_type(&found).class().is_some()
            && let Choice::None =
                self.resolver.choose(&constructors, Arguments { allows_user_conversions: false, ..arguments })
        {
            return self.note(at, Callee::Function { found, dispatch: None });
        }
        match if is_copy || types.is_empty() {
            self.resolver.choose(&constructors, arguments)
        } else {
            self.resolver.choose_anyway(&constructors, arguments)
        } {
            // One argument of unknown type may as well be copied.
            Choice::One(found)
                if matches!(types, [only] if !only.is_known() && !only.is_outside)
                    && constructors.len() > 1
                    && !found.item.traits.has(Traits::EXPLICIT) =>
            {
                self.note(at, Callee::Unresolved(class.item.name, vec![found.item]));
            }
            Choice::One(found) => {
                if !is_copy {
                    self.convert_arguments(at, skip, types, &found);
                }
                self.note(at, Callee::Function { found, dispatch: None });
            }
            Choice::Tie(tied) => self.note(at, Callee::one_of(class.item.name, &tied)),
            Choice::None => {}
        }
    }

    /// Notes the destructors that end an object.
    pub fn destroy(&mut self, at: usize, object: &Ty<'w>, through_pointer: bool) {
        if self.cpp {
            self.resolver.destructors(object, through_pointer).into_iter().for_each(|callee| self.note(at, callee));
        }
    }

    /// What a constructor or destructor calls that its text does not name: those of its class's parts.
    pub fn implied_by_class(&mut self) -> Vec<Callee<'w>> {
        let (resolver, function) = (self.resolver, self.scope.at);
        let Some((role, class)) = function.function().map(|it| it.role).zip(self.this().and_then(|it| it.class()))
        else {
            return Vec::new();
        };
        match role {
            Role::Destructor => resolver.destructors_of_parts(&class),
            Role::Constructor => {
                let initializers = (0..self.body.nodes.len()).filter(|&at| self.op(at) == Op::Initialize);
                let mut named = Vec::new();
                for at in initializers {
                    named.extend(self.body.name_at(at + 1));
                    let found = self.initialized(at).filter(|found| found.item.is_type());
                    let ty = found.map(|found| resolver.type_of_declared(&found, None, &self.scope));
                    named.extend(ty.and_then(|ty| ty.class()).map(|class| class.item.name));
                }
                // It leaves its bases to the constructor that it delegates to.
                if named.contains(&class.item.name) {
                    return Vec::new();
                }
                let bases = resolver.bases(&class);
                let unnamed = bases.iter().filter_map(Ty::class).filter(|base| !named.contains(&base.item.name));
                let constructors = unnamed.flat_map(|base| resolver.default_constructors(&base));
                constructors.map(|found| Callee::Function { found, dispatch: None }).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl<'w> Resolver<'w> {
    /// The constructor that takes no arguments, or those of the bases if the compiler writes it.
    fn default_constructors(&self, class: &Found<'w>) -> Vec<Found<'w>> {
        let constructors = self.special_members(class, Role::Constructor);
        let mut found = match self.choose(&constructors, Arguments::new(&[])) {
            Choice::One(found) => vec![found],
            Choice::Tie(tied) => vec![tied[0].clone()],
            Choice::None if constructors.is_empty() => Vec::new(),
            Choice::None => return Vec::new(),
        };
        if found.iter().all(|it| it.item.traits.has(Traits::GENERATED)) {
            let bases = self.bases(class);
            let of_bases =
                || bases.iter().filter_map(Ty::class).flat_map(|it| self.default_constructors(&it)).collect();
            found.extend(self.step::<Vec<_>>(of_bases));
        }
        found
    }

    /// The object's own destructor, or those of its parts if the compiler writes it.
    fn destructors(&self, object: &Ty<'w>, through_pointer: bool) -> Vec<Callee<'w>> {
        if let Some(owned) = library::owned(object) {
            // Its parts are left out, since a class may own another of its kind.
            return self.own_destructor(&owned, true);
        }
        let Some(class) = object.class() else { return Vec::new() };
        let own = self.special_members(&class, Role::Destructor).into_iter().next();
        let mut callees =
            if own.is_some() || through_pointer { self.own_destructor(object, through_pointer) } else { Vec::new() };
        if own.is_none_or(|found| found.item.traits.has(Traits::GENERATED)) {
            callees.extend(self.step(|| self.destructors_of_parts(&class)));
        }
        callees
    }

    fn first_base(&self, object: &Ty<'w>) -> Option<Found<'w>> {
        self.bases(&object.class()?).iter().find_map(Ty::class)
    }

    /// The destructor that its class declares, or else its nearest base's, which says whether it is virtual.
    fn own_destructor(&self, object: &Ty<'w>, through_pointer: bool) -> Vec<Callee<'w>> {
        let dispatch = object.class().filter(|_| through_pointer).map(|class| class.item);
        let lineage = std::iter::successors(object.class(), |class| self.first_base(&class.as_class()));
        let mut declared = lineage.take(MAX_LINEAGE).flat_map(|class| self.special_members(&class, Role::Destructor));
        Vec::from_iter(declared.next().map(|found| Callee::Function { found, dispatch }))
    }

    /// Those of its fields and bases, each once.
    fn destructors_of_parts(&self, class: &Found<'w>) -> Vec<Callee<'w>> {
        if matches!(class.item.entity, Entity::Class { tag: Tag::Union, .. }) {
            return Vec::new();
        }
        let of_parts = || {
            let fields = class.fields().into_iter().map(|field| self.type_of_value(&field));
            let held = fields.filter(|ty| ty.reference == Reference::None && ty.pointers == ty.dimensions);
            let parts: Vec<_> =
                held.map(|ty| Ty { pointers: 0, ..ty }).chain(self.bases(class).iter().cloned()).collect();
            let mut seen = foldhash::HashSet::default();
            let mut callees: Vec<_> = parts.iter().flat_map(|part| self.destructors(part, false)).collect();
            callees.retain(|callee| callee.function().is_some_and(|it| seen.insert(it.id)));
            callees
        };
        self.cached(&self.part_destructors, (class.item, class.bindings.clone()), of_parts)
    }
}

/// Whether `from` is a temporary that is built in the place of the `to`, so that nothing is copied.
fn is_elided<'w>(from: &Ty<'w>, to: &Ty<'w>) -> bool {
    let class = |ty: &Ty<'w>| ty.class().map(|class| class.item);
    from.is_temporary && from.reference == Reference::None && class(from) == class(to)
}
