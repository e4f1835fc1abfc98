//! What a call expression calls, and what an operator does.

use super::super::ir::{Builtin, Entity, Name, Op, Param, Path, Reference, Traits};
use super::super::{platform::listed, workspace::Item};
use super::evaluate::Evaluation;
use super::library::{self, Takes};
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
    /// A cast or a lambda, after all.
    None,
}

pub(super) struct Site<'w> {
    pub node: usize,
    pub callee: Callee<'w>,
}

impl<'w> Callee<'w> {
    pub fn one_of(name: Name, candidates: &[Found<'w>]) -> Self {
        Self::Unresolved(name, candidates.iter().map(|found| found.item).collect())
    }
}

impl<'w> Evaluation<'_, 'w> {
    pub fn note(&mut self, node: usize, callee: Callee<'w>) {
        let named = |callee: &Callee<'w>| match callee {
            Callee::Function { found, .. } => Some(found.item),
            _ => None,
        };
        let repeats = |site: &Site<'w>| site.node == node && named(&site.callee) == named(&callee);
        if named(&callee).is_none() || !self.sites.iter().rev().take(4).any(repeats) {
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
        let explicit: Vec<_> =
            path.last().args.iter().flatten().map(|argument| resolver.resolve(argument, &self.scope)).collect();
        let prefix = if is_member { Prefix::None } else { resolver.prefix(&path, &self.scope) };
        if let Some(bound) = resolver.template_parameter(name, &self.scope).filter(|_| !is_member && !is_qualified) {
            return (Callee::None, bound.returned());
        }
        let (object, mut found) = match is_member {
            true => {
                let (object, found) = self.member(callee);
                (Some(object), found)
            }
            false => (self.this(), resolver.find(&prefix, name, &self.scope, Want::Any)),
        };
        if let Some(variable) = found.iter().find(|found| matches!(found.item.entity, Entity::Variable { .. })) {
            let value = resolver.type_of_member(variable, &object.unwrap_or_default());
            return self.call_value(at, &value, &types);
        }
        if !found.iter().any(|found| found.item.function().is_some())
            && let Some(ty) = resolver.type_among(&found, path.last(), &self.scope)
        {
            self.construct(at, 1, &types, &ty, false);
            return (Callee::None, ty.returned());
        }
        if !is_member
            && !is_qualified
            && found.iter().all(|found| found.item.parent.is_none() || found.item.traits.has(Traits::FRIEND))
        {
            found.extend(resolver.by_arguments(name, &types));
        }
        if found.is_empty() {
            let receiver = match prefix {
                Prefix::Type(outer) => Some(outer),
                _ if is_member => object,
                // An unqualified name may be a method of a base from the library.
                _ => object.filter(|this| {
                    let base = this.class().and_then(|class| self.library_base(&class));
                    !is_qualified && base.is_some_and(|base| library::method(&base, &name).is_some())
                }),
            };
            return self.outside_call(at, &path, receiver, &explicit, &types);
        }
        let arguments = Arguments { object: object.as_ref(), explicit: &explicit, ..Arguments::new(&types) };
        match resolver.choose_anyway(&found, arguments) {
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
            let outside = receiver.class().map_or(Some(receiver.clone()), |class| self.library_base(&class));
            let Some(outside @ Ty { sort: Sort::Library(owner, _), .. }) = outside else {
                let ty = if matches!(receiver.sort, Sort::Dependent) { receiver.sort.into() } else { Ty::default() };
                return (if name.starts_with('~') { Callee::None } else { Callee::Unresolved(name, Vec::new()) }, ty);
            };
            match (library::takes(&outside, &name), self.body.operand(at, 1)) {
                (Some(Takes::Copy(element)), Some(argument)) => self.convert(at, argument, &types[0], &element),
                (Some(Takes::Construct(element)), _) => self.construct(at, 1, types, &element, false),
                _ => {}
            }
            let result = library::method(&outside, &name).unwrap_or_default();
            return (Callee::External(format!("{owner}::{name}").into()), result);
        }
        let as_type = self.resolver.library_type(path.last(), &self.scope);
        if matches!(as_type.sort, Sort::Builtin(_)) || library::is_known(name) || self.op(at) == Op::CallOrCast {
            return (Callee::None, as_type.returned());
        }
        if let ("make_unique" | "make_shared", [made, ..]) = (name.as_str(), explicit) {
            self.construct(at, 1, types, made, false);
        }
        // A C function may be declared by a macro, or in a header that is missing.
        let undeclared =
            self.resolver.c_function(name, true).filter(|item| path.segments.len() == 1 && item.namespace.is_empty());
        let fits = |item: &Item| {
            item.function().is_some_and(|function| function.variadic || function.params.len() == types.len())
        };
        if let Some(item) = undeclared.filter(fits) {
            return (Callee::Function { found: item.into(), dispatch: None }, self.resolver.return_type(&item.into()));
        }
        (Callee::External(path.spelt().into()), library::function(&name, explicit, types).unwrap_or_default())
    }

    /// A call of an object or a pointer.
    fn call_value(&mut self, at: usize, value: &Ty<'w>, types: &[Ty<'w>]) -> (Callee<'w>, Ty<'w>) {
        let Some(class) = value.class() else {
            let callee = if matches!(value.sort, Sort::Lambda(_)) { Callee::None } else { Callee::Pointer(at + 1) };
            return (callee, result_of(value));
        };
        let operators = self.resolver.members(&class, "operator()".into(), Want::Any);
        match self.resolver.choose_anyway(&operators, Arguments { object: Some(value), ..Arguments::new(types) }) {
            Choice::One(found) => {
                self.convert_arguments(at, 1, types, &found);
                let ty = self.resolver.return_type(&found);
                (Callee::Function { found, dispatch: Some(class.item) }, ty)
            }
            _ => (Callee::one_of("operator()".into(), &operators), Ty::default()),
        }
    }

    /// Notes a call of a method with no arguments that the language makes unasked, and gives its result.
    pub fn implied_call(&mut self, at: usize, object: &Ty<'w>, name: &str) -> Option<Ty<'w>> {
        let class = object.class()?;
        let methods = self.resolver.members(&class, name.into(), Want::Any);
        let arguments = Arguments { object: Some(object), ..Arguments::new(&[]) };
        let Choice::One(found) = self.resolver.choose(&methods, arguments) else { return None };
        let ty = self.resolver.return_type(&found);
        self.note(at, Callee::Function { found, dispatch: Some(class.item) });
        Some(ty)
    }

    /// Replaces the objects among a built-in operator's operands by what they convert to.
    pub fn convert_operands(&mut self, at: usize, symbol: &str, types: &mut [Ty<'w>]) {
        let is_logical = matches!(symbol, "!" | "&&" | "||");
        let is_plain = |ty: &Ty| matches!(ty.sort, Sort::Builtin(_) | Sort::Zero | Sort::Enum(_) | Sort::Class(..));
        let is_arithmetic =
            types.len() == 2 && types.iter().all(is_plain) && listed("+ - * / % & | ^ << >> == != < > <= >=", symbol);
        if !is_logical && !is_arithmetic {
            return;
        }
        let wanted = if is_logical { Builtin::Bool } else { Builtin::Int }.into();
        for ty in types {
            if let Some(found) = self.resolver.conversion_function(ty, &wanted, is_logical) {
                *ty = self.resolver.return_type(&found);
                self.note(at, Callee::Function { found, dispatch: None });
            }
        }
    }

    pub fn overloaded_operator(&mut self, at: usize, symbol: Name, types: &[Ty<'w>]) -> Option<Ty<'w>> {
        let name = Name::from(&format!("operator{symbol}"));
        let class = types[0].class();
        let mut candidates =
            class.as_ref().map(|class| self.resolver.members(class, name, Want::Any)).unwrap_or_default();
        if !matches!(symbol.as_str(), "=" | "[]") {
            let is_free =
                |found: &Found<'w>| found.item.function().is_some() && self.resolver.owner(found.item).class.is_none();
            let namespace = self.resolver.free_operators(name, &self.scope);
            candidates.extend(namespace.into_iter().chain(self.resolver.by_arguments(name, types)).filter(is_free));
        }
        let result = self.call_operator(at, &candidates, types);
        if let (None, "=", [to, from], Some(value)) = (&result, symbol.as_str(), types, self.body.operand(at, 1)) {
            self.convert(at, value, from, &Ty { reference: Reference::Lvalue, is_const: true, ..to.clone() });
        }
        result
    }

    pub fn call_operator(&mut self, at: usize, candidates: &[Found<'w>], types: &[Ty<'w>]) -> Option<Ty<'w>> {
        // The library and the language have operators too, which a conversion would not beat.
        let has_class = types.iter().any(|ty| ty.class().is_some());
        if !has_class && !types.iter().all(Ty::is_known) {
            return None;
        }
        let arguments = Arguments { is_operator: true, allows_user_conversions: has_class, ..Arguments::new(types) };
        match self.resolver.choose(candidates, arguments) {
            Choice::One(found) => {
                let is_member = found.item.parent.is_some() && !found.item.traits.has(Traits::FRIEND);
                let is_exact = |(param, actual): (&Param, &Ty<'w>)| {
                    let wanted = self.resolver.resolve(&param.ty, &found.scope());
                    let sorts = (&wanted.sort, &actual.sort);
                    wanted.pointers == 0
                        && matches!(sorts, (Sort::Enum(_), Sort::Enum(_)) | (Sort::Library(..), Sort::Library(..)))
                };
                if !has_class && !found.item.function()?.params.iter().zip(types).any(is_exact) {
                    return None;
                }
                self.convert_arguments(at, usize::from(is_member), &types[usize::from(is_member)..], &found);
                let (ty, dispatch) =
                    (self.resolver.return_type(&found), types[0].class().filter(|_| is_member).map(|class| class.item));
                self.note(at, Callee::Function { found, dispatch });
                Some(ty)
            }
            Choice::Tie(tied) if has_class => {
                self.note(at, Callee::one_of(tied[0].item.name, &tied));
                Some(self.resolver.return_type(&tied[0]))
            }
            _ => None,
        }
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
