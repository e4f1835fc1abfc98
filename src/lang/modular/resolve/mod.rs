//! What an expression may be. It goes by scopes, imports, written types and assignments, in any order.
//!
//! Each question has its own `Resolver` with the same limits, so no answer depends on another. What is kept between
//! questions is worked out in stages, each of which uses only those before it, so none waits for itself.

mod classes;
mod declarations;
mod generics;
mod library;
mod members;
mod names;
mod overloads;
mod overriders;
mod shared;
mod value;

use std::cell::{Cell, RefCell};

use foldhash::HashMap;

pub(super) use classes::Lineage;
pub(super) use declarations::Declaration;
pub(super) use names::View;
pub(super) use shared::Sharers;
pub(super) use value::{Value, Values};

use super::Modules;
use super::ir::{Expr, Role};
use super::module::{Bound, Def, Ref};

const MAX_STEPS: u32 = 4000;
const MAX_NESTING: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    /// What a wildcard import names is found with no other wildcard.
    Wildcards,
    /// What a class derives from or adds to is found with no class's parts.
    Heads,
    Bodies,
}

pub(super) struct Resolver<'m> {
    modules: &'m Modules<'m>,
    stage: Stage,
    steps: Cell<u32>,
    /// The bindings that are being followed, since one may lead to itself, and how often one has.
    open: RefCell<Vec<*const Expr>>,
    cuts: Cell<u32>,
    /// Those that have been followed to their end.
    followed: RefCell<HashMap<*const Expr, Values>>,
    /// The first variable, constant or alias that a name has led to, for `describe/v1.rs`.
    variable: Cell<Option<Ref>>,
    /// Whether the bindings that are followed go into `declarations`.
    is_noting: Cell<bool>,
    declarations: RefCell<Vec<Declaration>>,
    /// Whether a limit has cut an answer short.
    has_met_limit: Cell<bool>,
}

pub(super) fn distinct<T: PartialEq>(all: impl IntoIterator<Item = T>) -> Vec<T> {
    all.into_iter().fold(Vec::new(), |mut kept, it| {
        kept.extend((!kept.contains(&it)).then_some(it));
        kept
    })
}

/// Those that are `better`, or all if none is.
fn preferring<T>(mut all: Vec<T>, better: impl Fn(&T) -> bool) -> Vec<T> {
    if all.len() > 1 && all.iter().any(&better) {
        all.retain(better);
    }
    all
}

impl<'m> Resolver<'m> {
    pub fn new(modules: &'m Modules<'m>) -> Self {
        let (steps, open, cuts, followed, variable, is_noting, declarations, has_met_limit) = Default::default();
        Self {
            modules,
            stage: Stage::Bodies,
            steps,
            open,
            cuts,
            followed,
            variable,
            is_noting,
            declarations,
            has_met_limit,
        }
    }

    pub fn has_met_limit(&self) -> bool {
        self.has_met_limit.get()
    }

    /// For a question of its own.
    fn anew(&self, stage: Stage) -> Self {
        Self { stage, ..Self::new(self.modules) }
    }

    fn def(&self, at: Ref) -> &'m Def {
        self.modules.def(at)
    }

    /// `scope` is the definition that it is written in.
    pub fn value(&self, expr: &Expr, scope: Ref) -> Values {
        generics::concrete(self.generic_value(expr, scope))
    }

    /// As `value`, but a class's type parameter is left for an instance to fill in.
    fn generic_value(&self, expr: &Expr, scope: Ref) -> Values {
        self.steps.update(|steps| steps + 1);
        if self.steps.get() > MAX_STEPS {
            self.has_met_limit.set(true);
            return Vec::new();
        }
        let each = |inner: &Expr, next: &dyn Fn(Value) -> Values| {
            distinct(self.value(inner, scope).into_iter().flat_map(next))
        };
        let all = |parts: &[Expr]| parts.iter().map(|it| self.generic_value(it, scope)).collect();
        match expr {
            Expr::Unknown => Vec::new(),
            Expr::Outside(name) => vec![Value::Outside(*name)],
            Expr::Name(_) | Expr::Local(..) | Expr::Type(_) | Expr::Member(..) => {
                self.through(expr, scope, &|member, object| self.read(member, object))
            }
            Expr::Call(callee, arguments) => self.through(callee, scope, &|callee, object| {
                let callees = generics::concrete(self.got(callee, object));
                callees.iter().flat_map(|callee| self.result(callee, object, (arguments, scope))).collect()
            }),
            Expr::Instance(written) => {
                distinct(self.generic_value(written, scope).into_iter().filter_map(|it| self.instance(it)))
            }
            Expr::Applied(class, arguments) => {
                let applied = |class| match class {
                    Value::Defined(class) if self.def(class).is_class => Some(Value::Instance(class, all(arguments))),
                    other => self.instance(other),
                };
                self.generic_value(class, scope).into_iter().filter_map(applied).collect()
            }
            Expr::Parameter(at, bounds) => {
                let parameter = |class| Value::Parameter(class, *at, self.value(bounds, scope).into());
                self.class_around(scope).map(parameter).into_iter().collect()
            }
            Expr::Container(element) => vec![Value::Container(self.generic_value(element, scope).into())],
            Expr::Element(all) => each(all, &|all| self.elements(&all)),
            Expr::Tuple(parts) => vec![Value::Tuple(all(parts))],
            Expr::Any(choices) => distinct(choices.iter().flat_map(|choice| self.generic_value(choice, scope))),
            Expr::First(choices) => self.first(choices, scope),
            Expr::Closure(result) => vec![Value::Closure(self.generic_value(result, scope).into())],
            Expr::Callback(passed, result) => {
                vec![Value::Callback(all(passed), self.generic_value(result, scope).into())]
            }
            Expr::Passed { callee, argument, parameter } => {
                self.through(callee, scope, &|callee, _| self.passed(callee, *argument, *parameter))
            }
            Expr::Module(import) => {
                vec![self.modules.find_module(scope.file, import).map_or(Value::Outside(*import), Value::Module)]
            }
            Expr::Namespace(name) => self.shared(name, scope.file).unwrap_or_default(),
            Expr::Native(name) => vec![Value::Native(*name)],
            Expr::Class => self.class_around(scope).map(Value::Defined).into_iter().collect(),
            Expr::Super => self.class_around(scope).map(Value::Super).into_iter().collect(),
            Expr::Defined(at) => vec![Value::Defined(Ref { at: *at, ..scope })],
            Expr::DefinedAt(start) => {
                let is_it = |it: &Ref| self.def(*it).is_function() && self.def(*it).whole.start == *start;
                self.modules.refs(scope.file).filter(is_it).map(Value::Defined).collect()
            }
        }
    }

    /// As `value`, but a name or a member is as it is defined: a property is its function.
    /// Each answer has the object that it is a member of, even one that is left unsaid.
    pub fn named(&self, expr: &Expr, scope: Ref) -> Vec<(Option<Value>, Values)> {
        match (View::of(expr), expr) {
            (Some((name, view)), _) => vec![self.look_up(name, view, scope)],
            (_, Expr::Member(object, name)) => {
                let objects = self.value(object, scope).into_iter().flat_map(|it| self.holders(it, *name));
                objects.map(|object| (Some(object.clone()), self.member(&object, *name))).collect()
            }
            _ => vec![(None, self.value(expr, scope))],
        }
    }

    /// What `next` makes of each thing that is named, with its object's type arguments filled in.
    fn through(&self, expr: &Expr, scope: Ref, next: &dyn Fn(Value, Option<&Value>) -> Values) -> Values {
        let each = |(object, members): (Option<Value>, Values)| {
            let values = members.into_iter().flat_map(|it| next(it, object.as_ref())).collect();
            self.filled(values, object.as_ref())
        };
        distinct(self.named(expr, scope).into_iter().flat_map(each))
    }

    /// The variable, constant or alias that an expression names, through any imports. It must be the first question.
    pub fn variable(self, expr: &Expr, scope: Ref) -> Option<Ref> {
        self.named(expr, scope);
        self.variable.get()
    }

    fn first(&self, choices: &[Expr], scope: Ref) -> Values {
        let mut outside = Vec::new();
        for values in choices.iter().map(|choice| self.generic_value(choice, scope)) {
            if !values.iter().all(Value::is_outside) {
                return values;
            }
            if outside.is_empty() {
                outside = values;
            }
        }
        outside
    }

    /// A value of a type. An alias is bound to such a value already.
    fn instance(&self, written: Value) -> Option<Value> {
        match written {
            Value::Defined(class) => self.def(class).is_class.then(|| Value::instance_of(class)),
            Value::Module(_) | Value::Namespace(_) | Value::Method(..) => None,
            value => Some(value),
        }
    }

    /// A property's result, or anything else as it is.
    fn got(&self, member: Value, object: Option<&Value>) -> Values {
        match member {
            Value::Defined(getter) if self.def(getter).has("property") => self.result(&member, object, (&[], getter)),
            _ => vec![member],
        }
    }

    /// What it gives to name a member.
    fn read(&self, member: Value, object: Option<&Value>) -> Values {
        let grammar = self.modules.grammar();
        match &member {
            Value::Defined(it) if grammar.reading_calls && self.def(*it).is_function() => {
                self.result(&member, object, (&[], *it))
            }
            Value::Method(receiver, name) if grammar.reading_calls || grammar.sees_members => {
                self.given(receiver, name, &[])
            }
            _ => self.got(member, object),
        }
    }

    /// What calling it gives. `arguments` are with the definition that they are written in.
    fn result(&self, callee: &Value, object: Option<&Value>, (arguments, scope): (&[Expr], Ref)) -> Values {
        let grammar = self.modules.grammar();
        match callee {
            Value::Defined(class) if self.def(*class).is_class => vec![Value::instance_of(*class)],
            Value::Defined(function) => {
                let returns = &self.def(*function).returns;
                let returns_own_type = matches!(&returns[..], [only, ..] if only.role == Role::Declared && only.value == Expr::Class.instance());
                match object {
                    Some(object @ (Value::Defined(_) | Value::Instance(..))) if returns_own_type => {
                        self.instance(object.clone()).into_iter().collect()
                    }
                    _ => self.bound(returns.iter().collect(), *function),
                }
            }
            Value::Instance(..) => {
                let methods = self.member(callee, grammar.call_method.into()).into_iter();
                let methods = methods.filter(|it| matches!(it, Value::Defined(_) | Value::Callback(..)));
                let results: Values = methods.flat_map(|it| self.result(&it, None, (arguments, scope))).collect();
                // An alias or a variant makes a value of its type.
                if results.is_empty() && grammar.is_typed { vec![callee.clone()] } else { results }
            }
            Value::Method(receiver, name) => {
                self.given(receiver, name, &arguments.iter().map(|it| (it, scope)).collect::<Vec<_>>())
            }
            Value::Closure(results) | Value::Callback(_, results) => results.to_vec(),
            _ => Vec::new(),
        }
    }

    /// What a callee passes as a parameter to the function that it is given as an argument.
    fn passed(&self, callee: Value, argument: usize, parameter: usize) -> Values {
        if let Value::Method(receiver, name) = &callee {
            return self.visited(receiver, name, parameter);
        }
        let given = |function: Ref| {
            let def = self.def(function);
            let name = || def.symbol.signature.as_ref()?.params.get(argument)?.name.as_deref();
            match def.accepts.get(argument.min(def.accepts.len().wrapping_sub(1))) {
                Some(accepted) => Some(self.follow(&accepted.value, function)),
                None => self.own(function, name()?.into(), View::At(def.whole.start)),
            }
        };
        let passed = |given| if let Value::Callback(passed, _) = given { passed.get(parameter).cloned() } else { None };
        let functions = self.constructors(&callee).into_iter().chain([callee]).filter_map(|it| it.defined());
        functions.filter_map(given).flatten().filter_map(passed).flatten().collect()
    }

    /// `expr` is one that a module holds.
    fn follow(&self, expr: &Expr, scope: Ref) -> Values {
        let (key, cuts) = (std::ptr::from_ref(expr), self.cuts.get());
        if let Some(values) = self.followed.borrow().get(&key) {
            return values.clone();
        }
        let is_too_deep = self.open.borrow().len() == MAX_NESTING;
        if is_too_deep || self.open.borrow().contains(&key) {
            self.has_met_limit.update(|has| has || is_too_deep);
            self.cuts.set(cuts + 1);
            return Vec::new();
        }
        self.open.borrow_mut().push(key);
        let values = self.generic_value(expr, scope);
        self.open.borrow_mut().pop();
        if self.cuts.get() == cuts {
            self.followed.borrow_mut().insert(key, values.clone());
        }
        values
    }

    /// A written type that names something of the project's outweighs the assignments.
    fn bound(&self, all: Vec<&Bound>, holder: Ref) -> Values {
        let symbol = all.iter().find_map(|it| it.symbol).map(|at| Ref { at, ..holder });
        self.variable.set(self.variable.get().or(symbol));
        let of = |is_declared| {
            let chosen = all.iter().filter(|it| (it.role == Role::Declared) == is_declared);
            distinct(chosen.flat_map(|it| self.follow_binding(it, holder)))
        };
        let declared = of(true);
        let says_little = |it: &Value| it.is_outside() || matches!(it, Value::Container(all) if all.is_empty());
        if declared.iter().all(says_little) { distinct(declared.into_iter().chain(of(false))) } else { declared }
    }
}
