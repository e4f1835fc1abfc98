//! What a call expression calls.

use super::super::ir::{Builtin, Entity, Name, Op, Path, Reference, Traits};
use super::super::{describe::is_library_function, platform::listed, workspace::Item};
use super::evaluate::Evaluation;
use super::library;
use super::lookup::{Found, Prefix, Want};
use super::overload::{Arguments, Choice};
use super::types::{Sort, Ty};

#[derive(Clone)]
pub(super) enum Callee<'w> {
    /// As declared. `dispatch` is the object's class, if the call may go to an overrider.
    Function {
        found: Found<'w>,
        dispatch: Option<Item<'w>>,
    },
    /// The value of this node is called.
    Pointer(usize),
    External(Name),
    /// The callee is one of these, or one that could not be found.
    Unresolved(Name, Vec<Item<'w>>),
    /// Named without being called.
    Reference(Item<'w>),
    /// A limit cut the search short, so what else is said of this node may be wrong or lacking.
    PastLimit,
    /// A cast or a lambda, after all.
    None,
}

pub(super) struct Site<'w> {
    pub node: usize,
    pub callee: Callee<'w>,
}

impl<'w> Callee<'w> {
    pub fn function(&self) -> Option<Item<'w>> {
        match self {
            Self::Function { found, .. } => Some(found.item),
            _ => None,
        }
    }

    pub fn one_of(name: Name, candidates: &[Found<'w>]) -> Self {
        Self::Unresolved(name, candidates.iter().map(|found| found.item).collect())
    }
}

impl<'w> Evaluation<'_, 'w> {
    pub fn note(&mut self, node: usize, callee: Callee<'w>) {
        let repeats = |site: &Site<'w>| site.node == node && site.callee.function() == callee.function();
        if callee.function().is_none() || !self.sites.iter().rev().take(4).any(repeats) {
            self.sites.push(Site { node, callee });
        }
    }

    pub fn note_reference(&mut self, node: usize, function: Item<'w>) {
        self.note(node, Callee::Reference(function));
    }

    /// What the call at `at` names.
    pub fn callee(&mut self, at: usize) -> Callee<'w> {
        if self.cpp {
            self.ty(at);
        } else if !self.callees.contains_key(&at) {
            let callee = self.c_callee(at);
            self.callees.insert(at, callee);
        }
        self.callees.get(&at).cloned().unwrap_or(Callee::None)
    }

    fn names_type(&self, at: usize) -> bool {
        matches!(self.op(at), Op::Name(_)) && self.named(at).iter().all(|found| found.item.is_type())
    }

    /// In C the name says it all, so no type is looked at.
    fn c_callee(&mut self, at: usize) -> Callee<'w> {
        let mut node = at + 1;
        while matches!(self.op(node), Op::Operator(symbol) if symbol == "*" || symbol == "&")
            && self.body.operands(node).count() == 1
        {
            node += 1;
        }
        while self.op(node) == Op::Generic
            && let [only] = self.selected(node)[..]
        {
            node = only;
        }
        // `(a)(b)(x)` with two types is two casts.
        if self.op(node) == Op::CallOrCast
            && matches!(self.callee(node), Callee::None)
            && self.body.operands(node).count() == 2
            && self.names_type(node + 2)
        {
            return Callee::None;
        }
        let Op::Name(name) = self.op(node) else { return Callee::Pointer(at + 1) };
        let direct = |item: Item<'w>| Callee::Function { found: item.into(), dispatch: None };
        let unit = self.scope.at.unit;
        let is_variable = |item: &Item| {
            matches!(item.entity, Entity::Variable { .. })
                && item.parent.is_none()
                && item.alias_of().is_none()
                && !item.traits.has(Traits::INACTIVE)
        };
        if unit.named(name).any(|at| is_variable(&Item { unit, at })) {
            return Callee::Pointer(at + 1);
        }
        if name.starts_with("__builtin_") {
            return Callee::External(name);
        }
        if let Some(function) = self.resolver.c_function(name, self.op(at) == Op::Call) {
            return direct(function);
        }
        let visible = self.resolver.visible(name);
        match self.op(at) {
            _ if visible.iter().any(is_variable) => Callee::Pointer(at + 1),
            Op::CallOrCast if !visible.iter().any(|item| item.function().is_some()) => Callee::None,
            _ => self.resolver.c_function(name, true).map_or(Callee::External(name), direct),
        }
    }

    pub fn call_type(&mut self, at: usize) -> Ty<'w> {
        if self.cpp {
            let (callee, ty) = self.cpp_call(at);
            self.callees.insert(at, callee.clone());
            self.note(at, callee);
            return ty;
        }
        match (self.callee(at), self.op(at + 1)) {
            (Callee::Function { found, .. }, _) => self.resolver.return_type(&found),
            (Callee::None, Op::Name(name)) => self.resolver.named_type(&Path::simple(name), &self.scope, Want::Type),
            _ => result_of(&self.ty(at + 1)),
        }
    }

    fn cpp_call(&mut self, at: usize) -> (Callee<'w>, Ty<'w>) {
        let (resolver, callee) = (self.resolver, at + 1);
        let types = self.operand_types(at, 1);
        let is_member = matches!(self.op(callee), Op::Dot | Op::Arrow);
        let Some(path) = self.path_at(if is_member { self.body.operand(callee, 1).unwrap_or(callee) } else { callee })
        else {
            let value = self.ty(callee);
            return self.call_value(at, &value, &types);
        };
        let (name, is_qualified) = (path.last().name, path.segments.len() > 1 || path.rooted);
        let explicit = resolver.arguments(path.last(), &self.scope);
        let prefix = if is_member { Prefix::None } else { resolver.prefix(&path, &self.scope) };
        if let Some(bound) = resolver.template_parameter(name, &self.scope).filter(|_| !is_member && !is_qualified) {
            self.construct(at, 1, &types, &bound);
            return (Callee::None, bound.returned());
        }
        let (object, mut found) = match is_member {
            true => {
                let (object, found) = self.member_for(callee, &types);
                (Some(object), found)
            }
            false => (self.this(), resolver.find_for(&prefix, name, &types, &self.scope, Want::Any)),
        };
        if let Some(variable) = found.iter().find(|found| matches!(found.item.entity, Entity::Variable { .. })) {
            let value = resolver.type_of_member(variable, &object.unwrap_or_default());
            // `object.field < a > (b)` is two comparisons after all.
            if is_member && path.last().args.is_some() && !variable.item.is_template() {
                return (Callee::None, Builtin::Bool.into());
            }
            return self.call_value(at, &value, &types);
        }
        if !found.iter().any(|found| found.item.function().is_some())
            && let Some(ty) = resolver.type_among(&found, path.last(), &self.scope)
        {
            let ty = resolver.deduced_from(ty, &types, &self.scope);
            self.construct(at, 1, &types, &ty);
            return (Callee::None, ty.returned());
        }
        if !is_member
            && !is_qualified
            && found.iter().all(|found| found.item.parent.is_none() || found.item.traits.has(Traits::FRIEND))
        {
            let associated = resolver.by_arguments(name, &types, &self.parameters_of_arguments(at, &types));
            // The library has these for any type, so one of the project's need not fit.
            let is_optional = found.is_empty() && listed("swap begin end size get", &name);
            if !is_optional
                || !matches!(
                    resolver.choose(&associated, Arguments { explicit: &explicit, ..Arguments::new(&types) }),
                    Choice::None
                )
            {
                found.extend(associated);
            }
        }
        if found.is_empty() {
            let receiver = match prefix {
                Prefix::Type(outer) => Some(outer),
                _ if is_member => object,
                // An unqualified name may be a method of a base from the library.
                _ => object.filter(|this| {
                    let base = this.class().and_then(|class| self.resolver.library_base(&class));
                    !is_qualified && base.is_some_and(|base| library::method(&base, &name).is_some())
                }),
            };
            return self.outside_call(at, &path, receiver, &explicit, &types);
        }
        let arguments = Arguments { object: object.as_ref(), explicit: &explicit, ..Arguments::new(&types) };
        match resolver.choose_anyway(&found, arguments) {
            // A friend is found only through the classes of the arguments.
            Choice::One(found)
                if found.item.traits.has(Traits::FRIEND)
                    && !types.is_empty()
                    && types.iter().all(|it| matches!(it.sort, Sort::Dependent)) =>
            {
                (Callee::one_of(name, &[found]), Sort::Dependent.into())
            }
            Choice::One(found) => {
                self.convert_arguments(at, 1, &types, &found);
                let is_exact = is_qualified
                    || self.op(callee) == Op::Dot
                        && object.as_ref().is_some_and(|object| object.reference == Reference::None);
                let class = object.and_then(|object| object.class());
                let dispatch = class.filter(|_| !is_exact && found.item.parent.is_some()).map(|class| class.item);
                let ty = resolver.return_type(&found);
                (Callee::Function { found, dispatch }, ty)
            }
            Choice::Tie(tied) => (Callee::one_of(name, &tied), resolver.return_type(&tied[0])),
            Choice::None if is_member => (Callee::one_of(name, &found), Ty::default()),
            Choice::None => self.outside_call(at, &path, None, &explicit, &types),
        }
    }

    /// The types of the parameters of the functions that a call is given by name.
    fn parameters_of_arguments(&self, at: usize, types: &[Ty<'w>]) -> Vec<Ty<'w>> {
        let mut parameters = Vec::new();
        for (argument, _) in
            self.body.operands(at).skip(1).zip(types).filter(|it| matches!(it.1.sort, Sort::Function(_)))
        {
            let name = argument + usize::from(self.op(argument) == Op::Operator("&".into()));
            for found in self.named(name) {
                let params = found.item.decl().function().into_iter().flat_map(|function| &function.params);
                parameters.extend(params.map(|param| self.resolver.resolve(&param.ty, &found.scope())));
            }
        }
        parameters
    }

    /// A call of a name that the project does not declare there. `receiver` is the object or class before it.
    fn outside_call(
        &mut self,
        at: usize,
        path: &Path,
        receiver: Option<Ty<'w>>,
        explicit: &[Ty<'w>],
        types: &[Ty<'w>],
    ) -> (Callee<'w>, Ty<'w>) {
        let name = path.last().name;
        if let Some(receiver) = receiver {
            let outside = receiver.class().map_or(Some(receiver.clone()), |class| self.resolver.library_base(&class));
            let Some(outside @ Ty { sort: Sort::Library(owner, _), .. }) = outside else {
                let ty = if matches!(receiver.sort, Sort::Dependent) { receiver.sort.into() } else { Ty::default() };
                return (if name.starts_with('~') { Callee::None } else { Callee::Unresolved(name, Vec::new()) }, ty);
            };
            self.hand_over(at, types, library::takes(&outside, &name, explicit));
            let result = library::method(&outside, &name).unwrap_or_default();
            return (Callee::External(format!("{owner}::{name}").into()), result);
        }
        let as_type = self.resolver.library_type(path.last(), &self.scope);
        if name == "type_identity_t" {
            self.construct(at, 1, types, &as_type);
            return (Callee::None, as_type.returned());
        }
        if matches!(as_type.sort, Sort::Builtin(_)) || library::is_known(name) || self.op(at) == Op::CallOrCast {
            return (Callee::None, as_type.returned());
        }
        self.hand_over(at, types, library::makes(&name, explicit, types));
        // A function may be declared by a macro, or in a header that is missing.
        let is_at_home = |item: &Item| match &path.segments[..] {
            [.., outer, _] => item.namespace.rsplit("::").next() == Some(&outer.name),
            _ => {
                item.namespace.is_empty()
                    || !path.rooted && item.namespace == self.resolver.namespace_around(&self.scope)
            }
        };
        let undeclared = if path.segments[0].name == "std" { None } else { self.resolver.c_function(name, true) };
        let undeclared = undeclared
            .filter(is_at_home)
            .filter(|it| it.namespace.is_empty() || self.resolver.visible(name).is_empty());
        let fits = |item: &Item| {
            item.function().is_some_and(|function| function.variadic || function.params.len() == types.len())
        };
        if let Some(item) = undeclared.filter(fits) {
            return (Callee::Function { found: item.into(), dispatch: None }, self.resolver.return_type(&item.into()));
        }
        let result = library::function(&name, explicit, types);
        let is_standard = result.is_some() || path.segments[0].name == "std" || is_library_function(&name);
        if !is_standard && self.resolver.has_untried_files(name, &self.scope) {
            self.note(at, Callee::PastLimit);
        }
        let is_of_c = path.segments.len() == 1 && (path.rooted || is_library_function(&name));
        (Callee::External(path.spelt().into()), result.unwrap_or_else(|| Ty { is_outside: is_of_c, ..Ty::default() }))
    }

    /// A call of an object or a pointer.
    fn call_value(&mut self, at: usize, value: &Ty<'w>, types: &[Ty<'w>]) -> (Callee<'w>, Ty<'w>) {
        let Some(class) = value.class() else {
            let callee = if matches!(value.sort, Sort::Lambda(_)) { Callee::None } else { Callee::Pointer(at + 1) };
            return (callee, result_of(value));
        };
        let operators = self.resolver.members_for(&class, "operator()".into(), types, Want::Any);
        match self.resolver.choose_anyway(&operators, Arguments { object: Some(value), ..Arguments::new(types) }) {
            Choice::One(found) => {
                self.convert_arguments(at, 1, types, &found);
                let ty = self.resolver.return_type(&found);
                (Callee::Function { found, dispatch: Some(class.item) }, ty)
            }
            _ => (Callee::one_of("operator()".into(), &operators), Ty::default()),
        }
    }

    /// Notes a call of a method that the language makes unasked, and gives its result.
    pub fn implied_call(&mut self, at: usize, object: &Ty<'w>, name: &str, types: &[Ty<'w>]) -> Option<Ty<'w>> {
        let class = object.class()?;
        let methods = self.resolver.members(&class, name.into(), Want::Any);
        let arguments = Arguments { object: Some(object), ..Arguments::new(types) };
        let found = match self.resolver.choose_anyway(&methods, arguments) {
            Choice::One(found) => found,
            Choice::Tie(tied) => {
                self.note(at, Callee::one_of(name.into(), &tied));
                return Some(self.resolver.return_type(&tied[0]));
            }
            Choice::None => return None,
        };
        self.convert_arguments(at, 0, types, &found);
        let ty = self.resolver.return_type(&found);
        self.note(at, Callee::Function { found, dispatch: Some(class.item) });
        Some(ty)
    }
}

/// What calling a value of this type gives.
fn result_of<'w>(callable: &Ty<'w>) -> Ty<'w> {
    match &callable.sort {
        Sort::Function(returns) | Sort::Lambda(returns) => Ty::clone(returns).returned(),
        Sort::Library(name, signature) if *name == "function" => signature.first().map(result_of).unwrap_or_default(),
        Sort::Dependent => Sort::Dependent.into(),
        _ => Ty::default(),
    }
}
