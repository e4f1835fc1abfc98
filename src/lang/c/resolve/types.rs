//! Types as written, to the classes and built-in types that they mean.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use super::super::ir::{Base, Builtin, Entity, Name, Param, Path, Reference, Segment, Traits, Type};
use super::super::{lower::standard_integer, workspace::Item};
use super::likeness::type_distance;
use super::lookup::{Found, Prefix, Want};
use super::{Resolver, conditions, constants::IN_DOUBT, evaluate::Evaluation, library};

/// What template parameters stand for, innermost first.
#[derive(Clone, Default)]
pub(crate) struct Bindings<'w>(Option<Rc<[(Name, Ty<'w>)]>>);

/// Compared by address, which is enough for a cache: the bases that it hands out bring the same bindings back.
impl PartialEq for Bindings<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }
}

impl Eq for Bindings<'_> {}

impl Hash for Bindings<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_ref().map(Rc::as_ptr).hash(state);
    }
}

impl<'w> Bindings<'w> {
    pub fn all(&self) -> &[(Name, Ty<'w>)] {
        self.0.as_deref().unwrap_or_default()
    }

    pub fn get(&self, name: Name) -> Option<&Ty<'w>> {
        self.all().iter().find(|binding| binding.0 == name).map(|binding| &binding.1)
    }

    fn in_doubt(&self) -> Self {
        Self(Some(self.all().iter().cloned().chain([(IN_DOUBT.into(), Ty::default())]).collect()))
    }

    pub fn with(&self, more: impl IntoIterator<Item = (Name, Ty<'w>)>) -> Self {
        let mut all: Vec<_> = more.into_iter().collect();
        if all.is_empty() {
            return self.clone();
        }
        // What is hidden is dropped, or a template that names itself would pile it up.
        let inner = all.len();
        for outer in self.all() {
            if all[..inner].iter().all(|it| it.0 != outer.0) {
                all.push(outer.clone());
            }
        }
        Self(Some(all.into()))
    }
}

#[derive(Clone, Default)]
pub(crate) enum Sort<'w> {
    #[default]
    Unknown,
    /// A template parameter that nothing binds.
    Dependent,
    Builtin(Builtin),
    /// The literal 0, which is also a null pointer.
    Zero,
    Null,
    /// A value as a template argument.
    Constant(u64),
    /// A braced list, whose type depends on its use, with the types of its values.
    List(Rc<[Ty<'w>]>),
    Class(Item<'w>, Bindings<'w>),
    Enum(Item<'w>),
    /// A type from outside the project, with its template arguments.
    Library(Name, Rc<[Ty<'w>]>),
    /// A function or a lambda, with what it returns.
    Function(Rc<Ty<'w>>),
    Lambda(Rc<Ty<'w>>),
}

#[derive(Clone, Default)]
pub(crate) struct Ty<'w> {
    pub sort: Sort<'w>,
    pub pointers: u8,
    pub dimensions: u8,
    pub is_const: bool,
    pub reference: Reference,
    pub is_temporary: bool,
    /// It is unknown, but comes from the system and so is none of the project's classes.
    pub is_outside: bool,
}

impl<'w> From<Sort<'w>> for Ty<'w> {
    fn from(sort: Sort<'w>) -> Self {
        Self { sort, ..Self::default() }
    }
}

impl From<Builtin> for Ty<'_> {
    fn from(builtin: Builtin) -> Self {
        Sort::Builtin(builtin).into()
    }
}

impl<'w> Ty<'w> {
    pub fn is_known(&self) -> bool {
        !matches!(self.sort, Sort::Unknown | Sort::Dependent)
    }

    pub fn is_list(&self) -> bool {
        matches!(self.sort, Sort::List(_))
    }

    /// The class, if this is an object of one.
    pub fn class(&self) -> Option<Found<'w>> {
        let Sort::Class(item, bindings) = &self.sort else { return None };
        (self.pointers == 0).then(|| Found { item: *item, bindings: bindings.clone() })
    }

    pub fn pointer(self) -> Self {
        let pointers = self.pointers.saturating_add(1);
        Self { pointers, dimensions: 0, reference: Reference::None, is_temporary: true, ..self }
    }

    pub fn pointee(self) -> Self {
        let (pointers, dimensions) = (self.pointers.saturating_sub(1), self.dimensions.saturating_sub(1));
        Self { pointers, dimensions, reference: Reference::Lvalue, is_temporary: false, ..self }
    }

    /// As `auto` deduces it.
    pub fn decayed(self) -> Self {
        let sort = if matches!(self.sort, Sort::Zero) { Sort::Builtin(Builtin::Int) } else { self.sort };
        Self { sort, pointers: self.pointers, is_const: self.is_const && self.pointers > 0, ..Self::default() }
    }

    /// As a member or element of an object that may be const.
    pub fn part_of(self, whole: &Self) -> Self {
        let by_value = self.pointers == self.dimensions && self.reference == Reference::None;
        Self { is_const: self.is_const || whole.is_const && by_value, is_temporary: false, ..self }
    }

    /// As the result of a call or cast.
    pub fn returned(self) -> Self {
        Self { is_temporary: self.reference != Reference::Lvalue, ..self }
    }

    /// With the pointers, reference and `const` that `written` adds to its base.
    pub fn declared_as(self, written: &Type) -> Self {
        let dimensions = if written.pointers == written.dimensions {
            self.dimensions.saturating_add(written.dimensions)
        } else {
            written.dimensions
        };
        Self {
            is_const: self.is_const || written.is_const && self.pointers == self.dimensions,
            pointers: self.pointers.saturating_add(written.pointers),
            dimensions,
            reference: if written.reference == Reference::None { self.reference } else { written.reference },
            is_temporary: false,
            ..self
        }
    }
}

/// Where a name is written: in or on a declaration.
#[derive(Clone)]
pub(crate) struct Scope<'w> {
    pub at: Item<'w>,
    pub bindings: Bindings<'w>,
    /// In the head of the declaration, where its own members are not yet known.
    pub in_head: bool,
}

impl<'w> Scope<'w> {
    pub fn of(at: Item<'w>) -> Self {
        Self { at, bindings: Bindings::default(), in_head: false }
    }
}

impl<'w> Found<'w> {
    pub fn scope(&self) -> Scope<'w> {
        Scope { at: self.item, bindings: self.bindings.clone(), in_head: true }
    }

    /// The data members of a class, in order.
    pub fn fields(&self) -> Vec<Self> {
        let is_inactive = self.item.traits.has(Traits::INACTIVE);
        let is_field = |member: &Item| {
            matches!(member.entity, Entity::Variable { .. })
                && !member.traits.has(Traits::STATIC)
                && member.traits.has(Traits::INACTIVE) == is_inactive
        };
        self.item.children().filter(is_field).map(|item| Self { item, bindings: self.bindings.clone() }).collect()
    }

    pub fn as_class(&self) -> Ty<'w> {
        Sort::Class(self.item, self.bindings.clone()).into()
    }
}

impl<'w> Resolver<'w> {
    pub(crate) fn resolve(&self, written: &Type, scope: &Scope<'w>) -> Ty<'w> {
        let base = match &written.base {
            Base::Unknown | Base::Auto => Ty::default(),
            Base::Builtin(builtin) => (*builtin).into(),
            Base::Constant(value) => Sort::Constant(*value).into(),
            Base::Computed(operation) => self.computed(operation, scope),
            Base::Name(name) if scope.bindings.all().is_empty() && !scope.at.is_class() => {
                self.cached(&self.named_types, (scope.at, *name), || {
                    self.step(|| self.named_type(&Path::simple(*name), scope, Want::Type))
                })
            }
            Base::Name(name) => self.step(|| self.named_type(&Path::simple(*name), scope, Want::Type)),
            Base::Tag(name) => self.step(|| self.named_type(&Path::simple(*name), scope, Want::Tag)),
            Base::Path(path) => self.step(|| self.named_type(path, scope, Want::Type)),
            Base::Defined(at) => {
                let found = Found { item: scope.at.sibling(*at), bindings: scope.bindings.clone() };
                self.type_of_declared(&found, None, scope)
            }
            // A truth that an overload's result stands for rests on which expressions compile, which is not known.
            Base::Of(body) => match self.step(|| Evaluation::new(self, scope.clone(), body).ty(0)) {
                Ty { sort: Sort::Library(name, _), .. } if conditions::is_truth(&name) => Ty::default(),
                ty => ty,
            },
            Base::Function(returns) => Sort::Function(self.resolve(returns, scope).into()).into(),
        };
        base.declared_as(written)
    }

    /// The type that `path` names. One that the project does not declare is a library's.
    pub(super) fn named_type(&self, path: &Path, scope: &Scope<'w>, want: Want) -> Ty<'w> {
        let prefix = self.prefix(path, scope);
        self.type_in(&prefix, path.last(), scope, want).unwrap_or_else(|| self.library_type(path.last(), scope))
    }

    pub(super) fn library_type(&self, segment: &Segment, scope: &Scope<'w>) -> Ty<'w> {
        if let Some(builtin) = standard_integer(&segment.name) {
            return builtin.into();
        }
        let arguments = self.arguments(segment, scope);
        let condition = segment.name.strip_suffix("_v").or_else(|| conditions::trait_of_concept(&segment.name));
        let value = condition.and_then(|name| self.standard_trait(name, &arguments));
        value.unwrap_or_else(|| library::named(segment.name, arguments.into()))
    }

    pub(super) fn type_in(
        &self,
        prefix: &Prefix<'w>,
        segment: &Segment,
        scope: &Scope<'w>,
        want: Want,
    ) -> Option<Ty<'w>> {
        match prefix {
            Prefix::None if let Some(bound) = self.template_parameter(segment.name, scope) => return Some(bound),
            Prefix::Type(outer) if outer.class().is_none() => return Some(library::member_type(outer, segment.name)),
            _ => {}
        }
        let found = self.find(prefix, segment.name, scope, want);
        if found.is_empty() && matches!(prefix, Prefix::Type(_)) {
            return Some(Ty::default());
        }
        self.type_among(&found, segment, scope)
    }

    /// The type that a name means, given the declarations that it found.
    pub(super) fn type_among(&self, found: &[Found<'w>], segment: &Segment, scope: &Scope<'w>) -> Option<Ty<'w>> {
        let types = || found.iter().filter(|found| found.item.is_type());
        // `typedef struct a a;` finds both, and the struct is nearer the answer.
        let primary = types()
            .min_by_key(|found| (found.item.specializes().is_some(), matches!(found.item.entity, Entity::Alias(_))))?;
        let Some(arguments) = segment.args.as_deref().filter(|_| primary.item.is_class()) else {
            return Some(self.type_of_declared(primary, segment.args.as_deref(), scope));
        };
        if primary.item.specializes().is_some() {
            // The primary template is a library's, as `std::hash` is, or is only declared.
            let given = self.arguments(segment, scope);
            // Inside a specialization its name is its own, but with other arguments it is the template's.
            let own = Scope { bindings: scope.bindings.clone(), ..primary.scope() };
            let differs = |(pattern, given)| type_distance(&self.argument(pattern, &own), given).is_none();
            if found.len() == 1 && primary.item.specializes()?.iter().zip(&given).any(differs) {
                let outer = self.find_name(segment.name, &own, Want::Type);
                if outer.iter().any(|it| it.item.is_class() && it.item.specializes().is_none()) {
                    return self.type_among(&outer, segment, scope);
                }
            }
            let is_own_name = found.len() == 1
                && !(scope.in_head && scope.at == primary.item)
                && std::iter::successors(Some(scope.at), |it| it.parent()).any(|it| it == primary.item);
            return self.specialization(found, &given).0.or_else(|| is_own_name.then(|| primary.as_class()));
        }
        let ty = self.type_of_declared(primary, Some(arguments), scope);
        let Sort::Class(_, bindings) = &ty.sort else { return Some(ty) };
        let given: Vec<_> =
            bindings.all().iter().take(primary.item.template_params().len()).map(|it| it.1.clone()).collect();
        let (special, is_sure) = self.specialization(found, &given);
        let mut class = special.unwrap_or(ty).class()?;
        // Only the first of a pack's arguments is bound.
        let has_pack = primary.item.template_params().iter().any(|param| param.is_pack);
        if !is_sure || has_pack && found.len() > 1 {
            class.bindings = class.bindings.in_doubt();
        }
        Some(class.as_class())
    }

    /// The specialization that is known to match `given` with the fewest parameters left to deduce,
    /// and whether it is known of each other one whether it matches.
    fn specialization(&self, found: &[Found<'w>], given: &[Ty<'w>]) -> (Option<Ty<'w>>, bool) {
        let (mut best, mut is_sure) = (None::<Found>, true);
        for special in found.iter().filter(|special| special.item.is_class()) {
            let Some(patterns) = special.item.specializes() else { continue };
            let mut deduced = Vec::new();
            let distance = |(pattern, actual)| self.match_pattern(pattern, actual, &special.scope(), &mut deduced);
            let Some(distance) = patterns.iter().zip(given).map(distance).sum::<Option<u32>>() else { continue };
            let special = Found { item: special.item, bindings: special.bindings.with(deduced) };
            let holds: Vec<_> = self.constraints(&special).collect();
            if holds.contains(&Some(false)) {
                continue;
            }
            let is_well_formed = |pattern| self.is_well_formed(pattern, &special.scope()).is_some();
            let is_sound = patterns.iter().all(is_well_formed);
            is_sure &= distance == 0 && is_sound && !holds.contains(&None);
            let open = |it: &Found| it.item.template_params().len();
            if distance == 0 && best.as_ref().is_none_or(|best| open(&special) < open(best)) {
                best = Some(special);
            }
        }
        (best.map(|best| best.as_class()), is_sure)
    }

    /// The bindings of a template that is named with `arguments`, which are written in `scope`.
    pub(super) fn bound(&self, found: &Found<'w>, arguments: Option<&[Type]>, scope: &Scope<'w>) -> Bindings<'w> {
        let Some(arguments) = arguments else { return found.bindings.clone() };
        let mut bound: Vec<(Name, Ty)> = Vec::new();
        for (at, param) in found.item.template_params().iter().enumerate() {
            let default = || {
                let inner = Scope { bindings: found.bindings.with(bound.clone()), ..found.scope() };
                param.default.as_ref().map(|default| self.argument(default, &inner))
            };
            let argument = arguments.get(at).map(|argument| self.argument(argument, scope)).or_else(default);
            bound.push((param.name, argument.unwrap_or_default()));
        }
        found.bindings.with(bound)
    }

    /// `arguments` are written in `scope`.
    pub(super) fn type_of_declared(&self, found: &Found<'w>, arguments: Option<&[Type]>, scope: &Scope<'w>) -> Ty<'w> {
        let inner = Scope { bindings: self.bound(found, arguments, scope), ..found.scope() };
        match &found.item.decl().entity {
            Entity::Class { .. } => Sort::Class(found.item, inner.bindings).into(),
            Entity::Enum => Sort::Enum(found.item).into(),
            Entity::Alias(aliased) => self.step(|| self.resolve(aliased, &inner)),
            _ => Ty::default(),
        }
    }

    /// The type of a variable, enumerator or function as a value.
    pub(crate) fn type_of_value(&self, found: &Found<'w>) -> Ty<'w> {
        match &found.item.decl().entity {
            Entity::Variable { ty: written @ Type { base: Base::Auto, .. }, body: Some(body) } => {
                let value =
                    self.step(|| body.operand(0, 1).map(|value| Evaluation::new(self, found.scope(), body).ty(value)));
                Ty { reference: written.reference, ..value.unwrap_or_default().decayed() }
            }
            Entity::Variable { ty, .. } => self.resolve(ty, &found.scope()),
            Entity::Enumerator => found.item.parent().map_or_else(Ty::default, |parent| Sort::Enum(parent).into()),
            Entity::Function(function) if self.is_initialized_object(found) => {
                self.resolve(&function.returns, &found.scope())
            }
            Entity::Function(_) => Sort::Function(self.return_type(found).into()).into(),
            _ => Ty::default(),
        }
    }

    /// Whether what reads as a prototype is `Type object(value);`, which only the meaning of `value` tells.
    fn is_initialized_object(&self, found: &Found<'w>) -> bool {
        let (item, scope) = (found.item, found.scope());
        let Some(function) = item.decl().function().filter(|it| it.body.is_none()) else { return false };
        let is_value = |param: &Param| {
            let named = match &param.ty.base {
                Base::Name(name) => self.find_name(*name, &scope, Want::Any),
                Base::Path(path) => self.find_path(path, &scope, Want::Any),
                _ => return false,
            };
            !named.is_empty() && named.iter().all(|it| !it.item.is_type())
        };
        item.unit.view.cpp
            && item.parent.is_none()
            && !item.is_template()
            && function.params.iter().all(|param| param.name.is_empty())
            && self.step(|| function.params.iter().any(is_value))
    }

    /// The type of a member of `object`, which is const if the object is.
    pub(super) fn type_of_member(&self, member: &Found<'w>, object: &Ty<'w>) -> Ty<'w> {
        let is_part = member.item.parent.is_some() && !member.item.traits.has(Traits::STATIC | Traits::MUTABLE);
        if is_part { self.type_of_value(member).part_of(object) } else { self.type_of_value(member) }
    }

    pub(crate) fn return_type(&self, found: &Found<'w>) -> Ty<'w> {
        let Some(function) = found.item.decl().function() else { return Ty::default() };
        match (&function.returns.base, &function.body) {
            (Base::Auto, Some(body)) => {
                crate::lang::questions::ask([crate::lang::catalog::Key::body(found.item.id)]);
                let value = self
                    .step(|| Evaluation::new(self, Scope { in_head: false, ..found.scope() }, body).first_returned());
                let (written, is_exact) = (&function.returns, function.returns_spelt.contains("decltype"));
                if is_exact && (value.reference != Reference::None || value.pointers > 0) {
                    return value.returned();
                }
                let is_const = written.reference != Reference::None && value.is_const
                    || written.is_const && (value.pointers == 0 || written.pointers > 0);
                let value = value.decayed();
                Ty { reference: written.reference, is_const: value.is_const || is_const, ..value }.returned()
            }
            _ => self.resolve(&function.returns, &found.scope()).returned(),
        }
    }
}
