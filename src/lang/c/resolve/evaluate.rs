//! The types of the expressions in one body. In C++, working out a type is also what finds the calls.

use foldhash::HashMap;

use super::super::ir::{Base, Body, Builtin, Entity, Init, Name, Op, Path, Reference, Role, Traits};
use super::calls::{Callee, Site};
use super::lookup::{Finds, Found, Want};
use super::types::{Scope, Sort, Ty};
use super::{Resolver, library, limits};

pub(super) struct Evaluation<'r, 'w> {
    pub resolver: &'r Resolver<'w>,
    pub scope: Scope<'w>,
    pub body: &'r Body,
    pub cpp: bool,
    types: HashMap<usize, Ty<'w>>,
    locals: HashMap<u32, Ty<'w>>,
    /// What each range-for gives.
    pub elements: HashMap<usize, Ty<'w>>,
    /// What each call that has been looked at names.
    pub callees: HashMap<usize, Callee<'w>>,
    pub sites: Vec<Site<'w>>,
    /// The coroutines in it whose promises have been called, as `Op::Coroutine` names them.
    pub coroutines: Vec<Option<u32>>,
    /// Whether a template's arguments decide the type of something in it.
    pub is_dependent: bool,
    /// How many of the limits that were met are accounted for.
    limits_met: u64,
}

impl<'r, 'w> Evaluation<'r, 'w> {
    pub fn new(resolver: &'r Resolver<'w>, scope: Scope<'w>, body: &'r Body) -> Self {
        let cpp = scope.at.unit.view.cpp;
        Self {
            resolver,
            scope,
            body,
            cpp,
            types: HashMap::default(),
            locals: HashMap::default(),
            elements: HashMap::default(),
            callees: HashMap::default(),
            sites: Vec::new(),
            coroutines: Vec::new(),
            is_dependent: false,
            limits_met: limits::times_met(),
        }
    }

    pub fn op(&self, at: usize) -> Op {
        self.body.nodes[at].op
    }

    pub fn ty(&mut self, at: usize) -> Ty<'w> {
        if let Some(known) = self.types.get(&at) {
            return known.clone();
        }
        self.resolver.budget.charge(1);
        let ty = self.evaluate(at);
        if std::mem::replace(&mut self.limits_met, limits::times_met()) != self.limits_met {
            self.note(at, Callee::PastLimit);
        }
        self.is_dependent |= matches!(ty.sort, Sort::Dependent);
        self.types.insert(at, ty.clone());
        ty
    }

    pub fn operand_type(&mut self, at: usize, which: usize) -> Ty<'w> {
        self.body.operand(at, which).map(|operand| self.ty(operand)).unwrap_or_default()
    }

    pub fn operand_types(&mut self, at: usize, skip: usize) -> Vec<Ty<'w>> {
        self.body.operands(at).skip(skip).map(|operand| self.ty(operand)).collect()
    }

    pub fn first_returned(&mut self) -> Ty<'w> {
        let first = self.body.nodes.iter().position(|expr| expr.op == Op::Return);
        first.map_or_else(|| Builtin::Void.into(), |at| self.operand_type(at, 0))
    }

    /// The type at that index of the body's types.
    pub fn written_type(&self, index: u32) -> Ty<'w> {
        self.resolver.resolve(&self.body.types[index as usize], &self.scope)
    }

    /// The object that `this` points to.
    pub fn this(&self) -> Option<Ty<'w>> {
        let class = self.resolver.owner(self.scope.at).class?;
        Some(Ty {
            is_const: self.scope.at.traits.has(Traits::CONST),
            reference: Reference::Lvalue,
            ..Sort::Class(class, self.scope.bindings.clone()).into()
        })
    }

    /// The name at a `Name` or `Path` node.
    pub fn path_at(&self, at: usize) -> Option<std::borrow::Cow<'r, Path>> {
        match self.op(at) {
            Op::Name(name) => Some(std::borrow::Cow::Owned(Path::simple(name))),
            Op::Path(path) => Some(std::borrow::Cow::Borrowed(&self.body.paths[path as usize])),
            _ => None,
        }
    }

    /// What a `Name` or `Path` node means as a value.
    pub fn named(&self, at: usize) -> Finds<'w> {
        let Some(path) = self.path_at(at) else { return Finds::new() };
        if path.segments.len() == 1 && self.resolver.template_parameter(path.last().name, &self.scope).is_some() {
            return Finds::new();
        }
        let found = self.resolver.find_path(&path, &self.scope, Want::Any);
        if found.is_empty() && self.cpp && path.segments.len() == 1 {
            return self.resolver.by_using_enum(path.last().name, &self.scope);
        }
        found
    }

    fn evaluate(&mut self, at: usize) -> Ty<'w> {
        match self.op(at) {
            Op::Literal(builtin) => Ty { is_temporary: true, ..builtin.into() },
            Op::Size => Ty { is_temporary: true, ..Builtin::UnsignedLong.into() },
            Op::Zero => Ty { is_temporary: true, ..Sort::Zero.into() },
            Op::Null => Sort::Null.into(),
            Op::Text => Ty { is_const: true, dimensions: 1, ..Ty::from(Builtin::Char).pointer() },
            Op::This => self.this().map(Ty::pointer).unwrap_or_default(),
            Op::Local(local) => Ty { is_temporary: false, ..self.local(local) },
            Op::Name(_) | Op::Path(_) => self.name(at),
            Op::Dot | Op::Arrow => {
                let (object, found) = self.member(at);
                match found.first() {
                    Some(member) => self.resolver.type_of_member(member, &object),
                    None if matches!(object.sort, Sort::Dependent) => Sort::Dependent.into(),
                    None => self.body.name_at(at).and_then(|name| library::field(&object, &name)).unwrap_or_default(),
                }
            }
            Op::Call | Op::CallOrCast => self.call_type(at),
            Op::Operator(symbol) => self.operator(at, symbol, false),
            Op::Postfix(symbol) => self.operator(at, symbol, true),
            Op::Conditional => {
                let types = self.operand_types(at, 0);
                let telling = |ty: &Ty| {
                    (
                        ty.is_known() && !matches!(ty.sort, Sort::Null | Sort::Zero),
                        matches!(ty.sort, Sort::Class(..) | Sort::Library(..)),
                    )
                };
                match &types[..] {
                    [_, a, b]
                        if a.pointers + b.pointers == 0
                            && matches!((&a.sort, &b.sort), (Sort::Builtin(x), Sort::Builtin(y)) if x != y) =>
                    {
                        arithmetic(a, b)
                    }
                    [_, a, b] if let Some(common) = self.common_class(at, a, b) => common,
                    _ => types.into_iter().skip(1).rev().max_by_key(telling).unwrap_or_default(),
                }
            }
            Op::Coroutine(kind, result) => self.resume(at, kind, result),
            Op::Suffix(operator) => self.literal_operator(at, operator),
            Op::Generic => {
                let mut types: Vec<_> = self.selected(at).into_iter().map(|value| self.ty(value)).collect();
                types.pop().filter(|_| types.is_empty()).unwrap_or_default()
            }
            Op::Association(_) | Op::Overload => self.operand_type(at, 0),
            Op::Sequence => self.operand_types(at, 0).pop().unwrap_or_default(),
            Op::Cast(index) => {
                let (to, given) =
                    (self.written_type(index), if self.cpp { self.operand_types(at, 0) } else { Vec::new() });
                if matches!(self.body.types[index as usize].base, Base::Auto) {
                    return self.operand_type(at, 0);
                }
                self.cast(at, &given, &to);
                to.returned()
            }
            Op::New(index) | Op::Braced(index) => {
                let ty = self.deduced(self.written_type(index), at);
                self.initialize(at, 0, &ty, Init::Direct);
                if matches!(self.op(at), Op::New(_)) { ty.pointer() } else { ty.returned() }
            }
            Op::Declare(local) => {
                let (ty, declared) = (self.local(local), &self.body.locals[local as usize]);
                let is_auto = matches!(declared.ty.base, Base::Auto);
                self.is_dependent |= matches!(ty.sort, Sort::Dependent);
                if declared.init != Init::Element && !is_auto {
                    self.initialize(at, 0, &ty, declared.init);
                }
                match (declared.init, &self.operand_types(at, 0)[..]) {
                    (Init::Element, [Ty { sort: Sort::List(values), .. }]) => {
                        values.iter().for_each(|value| self.convert_value(at, value, &ty));
                    }
                    (Init::Element, [range]) => {
                        let element = self.element(at, range);
                        self.convert_value(at, &element, &ty);
                    }
                    (_, [from]) if is_auto && self.cpp => self.convert_value(at, from, &ty),
                    _ => {}
                }
                if ty.reference == Reference::None && !declared.is_static && declared.init != Init::Element {
                    self.destroy(at, &Ty { pointers: ty.pointers - ty.dimensions.min(ty.pointers), ..ty }, false);
                }
                Ty::default()
            }
            Op::Initialize => {
                let target = self.initialized(at).map(|found| {
                    if found.item.is_type() {
                        self.resolver.type_of_declared(&found, None, &self.scope)
                    } else {
                        self.resolver.type_of_value(&found)
                    }
                });
                self.initialize(at, 1, &target.unwrap_or_default(), Init::Direct);
                Ty::default()
            }
            Op::Return => {
                let function = self.scope.at.decl().function();
                let to = function.map(|function| self.resolver.resolve(&function.returns, &self.scope));
                let is_deduced = function.is_some_and(|it| it.returns_spelt == "auto");
                if let Some(value) = self.body.operand(at, 0) {
                    // A local that is returned is moved.
                    let mut from = self.ty(value);
                    if matches!(self.op(value), Op::Local(_)) && from.reference == Reference::None {
                        (from.is_temporary, from.reference) = (true, Reference::Rvalue);
                    }
                    let to = if is_deduced { from.clone().decayed() } else { to.unwrap_or_default() };
                    self.convert(at, value, &from, &to);
                }
                Ty::default()
            }
            Op::Delete => {
                let mut object = self.operand_type(at, 0);
                self.convert_to_pointer(at, &mut object);
                self.destroy(at, &object.pointee(), true);
                Ty::default()
            }
            Op::Lambda => {
                self.operand_types(at, 0);
                let yielded = self.body.operands(at).find(|&statement| self.op(statement) == Op::Yield);
                Ty {
                    is_temporary: true,
                    ..Sort::Lambda(yielded.map(|at| self.operand_type(at, 0).decayed()).unwrap_or_default().into())
                        .into()
                }
            }
            op @ (Op::Opaque | Op::List | Op::Designated(_) | Op::Yield) => {
                let values = if self.cpp { self.operand_types(at, 0) } else { Vec::new() };
                if op == Op::List { Ty::from(Sort::List(values.into())).returned() } else { Ty::default() }
            }
        }
    }

    pub fn local(&mut self, index: u32) -> Ty<'w> {
        if let Some(known) = self.locals.get(&index) {
            return known.clone();
        }
        let local = &self.body.locals[index as usize];
        let ty = match (&local.ty.base, local.init, local.node) {
            (Base::Auto, Init::Binding(whole, position), _) => {
                let whole = self.local(whole);
                let field = whole.class().and_then(|class| class.fields().into_iter().nth(position.into()));
                field
                    .map(|field| self.resolver.type_of_value(&field))
                    .or_else(|| library::part(&whole, position.into()))
                    .unwrap_or_default()
            }
            (Base::Auto, init, Some(node)) => {
                let value = self.operand_type(node as usize, 0);
                let value = match init {
                    Init::Element if matches!(value.sort, Sort::List(_)) => self.operand_type(node as usize + 1, 0),
                    Init::Element => self.element(node as usize, &value),
                    _ if matches!(value.sort, Sort::List(_)) && init == Init::Direct => {
                        self.operand_type(node as usize + 1, 0)
                    }
                    _ => value,
                };
                let kept_const = local.ty.reference != Reference::None && value.is_const
                    || local.ty.is_const && (value.pointers == 0 || local.ty.pointers > 0);
                let value = value.decayed();
                Ty { reference: local.ty.reference, is_const: value.is_const || kept_const, ..value }
            }
            (Base::Auto, ..) if self.cpp => Sort::Dependent.into(),
            (_, Init::Direct | Init::Copy, Some(node)) => {
                self.deduced(self.resolver.resolve(&local.ty, &self.scope), node as usize)
            }
            _ => self.resolver.resolve(&local.ty, &self.scope),
        };
        self.locals.insert(index, ty.clone());
        ty
    }

    /// The type of an object that is written as `ty`, and made of the operands of `at`.
    fn deduced(&mut self, ty: Ty<'w>, at: usize) -> Ty<'w> {
        if !ty.class().is_some_and(|class| self.resolver.lacks_arguments(&class, &self.scope)) {
            return ty;
        }
        let list = self.body.operand(at, 0).filter(|&first| self.op(first) == Op::List);
        let given = self.operand_types(list.unwrap_or(at), 0);
        self.resolver.deduced_from(ty, &given, &self.scope)
    }

    /// The function's parameter that a `decltype` in its head names. In its body that would be a local.
    fn parameter_in_head(&self, at: usize) -> Option<Ty<'w>> {
        let Op::Name(name) = self.op(at) else { return None };
        let function = self.scope.at.decl().function().filter(|_| self.scope.in_head)?;
        let param = function.params.iter().find(|it| it.name == name && !matches!(it.ty.base, Base::Of(_)))?;
        Some(self.resolver.resolve(&param.ty, &self.scope))
    }

    fn name(&mut self, at: usize) -> Ty<'w> {
        if let Some(ty) = self.parameter_in_head(at) {
            return ty;
        }
        let found = self.named(at);
        let Some(value) = found.iter().find(|found| !found.item.is_type()) else {
            let name = self.body.name_at(at).unwrap_or_default();
            let parameter = self.resolver.type_of_parameter(name, &self.scope).filter(|_| !name.is_empty());
            return parameter.or_else(|| library::variable(&name)).unwrap_or_default();
        };
        if self.cpp && value.item.function().is_some() {
            self.note_reference(at, value.item);
        }
        let ty = self.resolver.type_of_member(value, &self.this().unwrap_or_default());
        if matches!(value.item.entity, Entity::Enumerator) { ty.decayed().returned() } else { ty }
    }

    /// The object of a `Dot` or `Arrow`, and the members of it that are named.
    pub fn member(&mut self, at: usize) -> (Ty<'w>, Finds<'w>) {
        self.member_for(at, &[])
    }

    /// As `member`, but it may leave out overloads that cannot take `arguments`.
    pub fn member_for(&mut self, at: usize, arguments: &[Ty<'w>]) -> (Ty<'w>, Finds<'w>) {
        let mut object = self.operand_type(at, 0);
        if self.op(at) == Op::Arrow {
            for _ in 0..8 {
                let Some(class) = object.class() else { break };
                let arrows = self.resolver.members(&class, "operator->".into(), Want::Any);
                object = self
                    .call_operator(at, &arrows, &[object])
                    .or_else(|| self.resolver.library_base(&class))
                    .unwrap_or_default();
            }
            object = library::held(&object).unwrap_or_else(|| {
                if object.pointers == 0 && matches!(object.sort, Sort::Library(..)) {
                    Ty::default()
                } else {
                    object.pointee()
                }
            });
        }
        let found = match (
            self.body.operand(at, 1).and_then(|name| self.path_at(name)),
            Ty { pointers: 0, ..object.clone() }.class(),
        ) {
            (Some(path), Some(class)) if path.last().name.starts_with('~') => {
                self.resolver.special_members(&class, Role::Destructor)
            }
            (Some(path), Some(class)) if path.segments.len() == 1 => {
                self.resolver.members_for(&class, path.last().name, arguments, Want::Any)
            }
            (Some(path), Some(class)) => {
                let in_class = self.resolver.find_path(&path, &Scope { in_head: false, ..class.scope() }, Want::Any);
                if in_class.is_empty() { self.resolver.find_path(&path, &self.scope, Want::Any) } else { in_class }
            }
            _ => Finds::new(),
        };
        (object, found)
    }

    /// The member, base or variable that an `Initialize` node sets.
    pub fn initialized(&self, at: usize) -> Option<Found<'w>> {
        if self.scope.at.function().is_none() {
            return Some(Found { item: self.scope.at, bindings: self.scope.bindings.clone() });
        }
        self.named(self.body.operand(at, 0)?).into_iter().next()
    }

    /// The type in `(Type)-1` or `(Type)*p`, which the parser takes for a difference or a product.
    fn misread_cast(&mut self, at: usize, symbol: &str, types: &[Ty<'w>]) -> Option<Ty<'w>> {
        let may_be =
            self.cpp && matches!(symbol, "-" | "+" | "*" | "&") && matches!(types, [left, _] if !left.is_known());
        let path = may_be.then(|| self.path_at(at + 1))??;
        let ty = self.resolver.type_among(&self.named(at + 1), path.last(), &self.scope)?;
        if symbol == "*" {
            let pointee = self.overloaded_operator(at, "*".into(), &types[1..]).or_else(|| library::held(&types[1]));
            self.cast(at, &[pointee.unwrap_or_else(|| types[1].clone().pointee())], &ty);
        }
        Some(ty.returned())
    }

    fn operator(&mut self, at: usize, symbol: Name, is_postfix: bool) -> Ty<'w> {
        let mut types = if self.cpp {
            self.operand_types(at, 0)
        } else {
            vec![self.operand_type(at, 0); self.body.operands(at).count()]
        };
        if let Some(cast) = self.misread_cast(at, &symbol, &types) {
            return cast;
        }
        if symbol == ".*" {
            return types.pop().unwrap_or_default();
        }
        if self.cpp
            && types
                .iter()
                .any(|ty| ty.pointers == 0 && matches!(ty.sort, Sort::Class(..) | Sort::Enum(_) | Sort::Library(..)))
        {
            types.extend(is_postfix.then(|| Builtin::Int.into()));
            if let Some(result) = self.overloaded_operator(at, symbol, &types) {
                return result;
            }
            if symbol == "[]"
                && let [container, key] = &types[..]
            {
                self.hand_over(at, std::slice::from_ref(key), library::takes(container, "operator[]", &[]));
            }
            self.convert_operands(at, &symbol, &mut types);
        }
        let (left, right) = (types.first().cloned().unwrap_or_default(), types.get(1).filter(|_| !is_postfix));
        let is_library = |ty: &Ty| matches!(ty.sort, Sort::Library(..));
        match (symbol.as_str(), right) {
            ("&", None) => left.pointer(),
            ("*", None) | ("[]", _)
                if left.pointers > 0 || !left.is_known() || matches!(left.sort, Sort::Function(_)) =>
            {
                left.pointee()
            }
            ("*", None) => library::held(&left).unwrap_or_default(),
            ("[]", _) => {
                library::indexed(&left.class().and_then(|class| self.resolver.library_base(&class)).unwrap_or(left))
                    .unwrap_or_default()
            }
            ("!" | "&&" | "||" | "==" | "!=" | "<" | ">" | "<=" | ">=", _) => {
                Ty { is_temporary: true, ..Builtin::Bool.into() }
            }
            ("-", Some(right)) if self.cpp && left.pointers > 0 && right.pointers > 0 => Builtin::Long.into(),
            ("+", Some(right)) if !is_library(&left) && (is_library(right) || right.pointers > left.pointers) => {
                right.clone().decayed().returned()
            }
            ("+" | "-", Some(_)) if left.pointers > 0 || is_library(&left) => left.decayed().returned(),
            ("<<" | ">>", _) if matches!(left.sort, Sort::Library(..) | Sort::Class(..)) => left,
            ("<<" | ">>", _) | ("-" | "+" | "~", None) => arithmetic(&left, &left),
            ("+" | "-" | "*" | "/" | "%" | "&" | "|" | "^", Some(right)) => arithmetic(&left, right),
            _ => left,
        }
    }
}

/// The usual arithmetic conversions.
pub(super) fn arithmetic<'w>(left: &Ty<'w>, right: &Ty<'w>) -> Ty<'w> {
    let promoted = |ty: &Ty| match ty.sort {
        Sort::Builtin(builtin) => Some(builtin.max(Builtin::Int)),
        Sort::Zero | Sort::Enum(_) => Some(Builtin::Int),
        _ => None,
    };
    let ty = match (promoted(left), promoted(right)) {
        (Some(left), Some(right)) => left.max(right).into(),
        _ if matches!(left.sort, Sort::Dependent) || matches!(right.sort, Sort::Dependent) => Sort::Dependent.into(),
        _ => Ty::default(),
    };
    Ty { is_temporary: true, ..ty }
}
