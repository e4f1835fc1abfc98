//! What an expression may be. It goes by scopes, imports, written types and assignments, in any order.
//!
//! Each question has its own `Resolver` with the same limits, so no answer depends on another. What is kept between
//! questions is worked out in stages, each of which uses only those before it, so none waits for itself.

mod classes;
mod library;
mod names;
mod overloads;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use foldhash::HashMap;
use ustr::Ustr;

pub(super) use classes::Lineage;
pub(super) use names::View;

use super::Modules;
use super::ir::{Expr, Role};
use super::module::{Bound, Def, Ref};

const MAX_STEPS: u32 = 4000;
const MAX_NESTING: usize = 40;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Value {
    /// Something of a library's, by its last name.
    Outside(Ustr),
    /// By its path, with no extension.
    Module(Ustr),
    Namespace(Ustr),
    Native(Ustr),
    /// A function or a class.
    Defined(Ref),
    Instance(Ref),
    /// An object of the class, as its bases see it.
    Super(Ref),
    Container(Arc<[Value]>),
    Tuple(Arc<[Values]>),
    /// A method of the library's, with its object.
    Method(Arc<Value>, Ustr),
    /// An unnamed function, by what it returns.
    Closure(Arc<[Value]>),
    /// An unknown function, by what each parameter may be and what it returns.
    Callback(Arc<[Values]>, Arc<[Value]>),
}

/// Empty if nothing is known.
pub(super) type Values = Vec<Value>;

impl Value {
    pub fn defined(&self) -> Option<Ref> {
        if let Self::Defined(at) = self { Some(*at) } else { None }
    }

    fn is_outside(&self) -> bool {
        matches!(self, Self::Outside(_))
    }
}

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
        let (steps, open, cuts, followed) = Default::default();
        Self { modules, stage: Stage::Bodies, steps, open, cuts, followed }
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
        self.steps.update(|steps| steps + 1);
        if self.steps.get() > MAX_STEPS {
            return Vec::new();
        }
        let each = |inner: &Expr, next: &dyn Fn(Value) -> Values| {
            distinct(self.value(inner, scope).into_iter().flat_map(next))
        };
        let all = |parts: &[Expr]| parts.iter().map(|it| self.value(it, scope)).collect();
        match expr {
            Expr::Unknown => Vec::new(),
            Expr::Outside(name) => vec![Value::Outside(*name)],
            Expr::Name(_) | Expr::Local(..) | Expr::Type(_) => {
                distinct(self.named(expr, scope).into_iter().flat_map(|it| self.read(it, None)))
            }
            Expr::Member(object, name) => each(object, &|object| {
                self.member(&object, *name).into_iter().flat_map(|it| self.read(it, Some(&object))).collect()
            }),
            Expr::Call(callee, arguments) => {
                let arguments = (&arguments[..], scope);
                let Expr::Member(object, name) = &**callee else {
                    return each(callee, &|callee| self.result(&callee, None, arguments));
                };
                each(object, &|object| {
                    let callees = self.member(&object, *name).into_iter().flat_map(|it| self.got(it, Some(&object)));
                    callees.flat_map(|callee| self.result(&callee, Some(&object), arguments)).collect()
                })
            }
            Expr::Instance(written) => each(written, &|written| self.instance(written).into_iter().collect()),
            Expr::Container(element) => vec![Value::Container(self.value(element, scope).into())],
            Expr::Element(all) => each(all, &|all| self.elements(&all)),
            Expr::Tuple(parts) => vec![Value::Tuple(all(parts))],
            Expr::Any(choices) => distinct(choices.iter().flat_map(|choice| self.value(choice, scope))),
            Expr::First(choices) => self.first(choices, scope),
            Expr::Closure(result) => vec![Value::Closure(self.value(result, scope).into())],
            Expr::Callback(passed, result) => vec![Value::Callback(all(passed), self.value(result, scope).into())],
            Expr::Passed { callee, argument, parameter } => {
                distinct(self.named(callee, scope).into_iter().flat_map(|it| self.passed(it, *argument, *parameter)))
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
    pub fn named(&self, expr: &Expr, scope: Ref) -> Values {
        match (View::of(expr), expr) {
            (Some((name, view)), _) => self.look_up(name, view, scope).1,
            (_, Expr::Member(object, name)) => {
                distinct(self.value(object, scope).iter().flat_map(|object| self.member(object, *name)))
            }
            _ => self.value(expr, scope),
        }
    }

    fn first(&self, choices: &[Expr], scope: Ref) -> Values {
        let mut outside = Vec::new();
        for values in choices.iter().map(|choice| self.value(choice, scope)) {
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
            Value::Defined(class) => self.def(class).is_class.then_some(Value::Instance(class)),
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
            Value::Defined(class) if self.def(*class).is_class => vec![Value::Instance(*class)],
            Value::Defined(function) => {
                let returns = &self.def(*function).returns;
                let returns_own_type = matches!(&returns[..], [only, ..] if only.role == Role::Declared && only.value == Expr::Class.instance());
                match object {
                    Some(&(Value::Defined(class) | Value::Instance(class))) if returns_own_type => {
                        vec![Value::Instance(class)]
                    }
                    _ => self.bound(returns.iter().collect(), *function),
                }
            }
            Value::Instance(_) => {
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
        if self.open.borrow().contains(&key) || self.open.borrow().len() == MAX_NESTING {
            self.cuts.set(cuts + 1);
            return Vec::new();
        }
        self.open.borrow_mut().push(key);
        let values = self.value(expr, scope);
        self.open.borrow_mut().pop();
        if self.cuts.get() == cuts {
            self.followed.borrow_mut().insert(key, values.clone());
        }
        values
    }

    /// A written type that names something of the project's outweighs the assignments.
    fn bound(&self, all: Vec<&Bound>, holder: Ref) -> Values {
        let of = |is_declared| {
            let chosen = all.iter().filter(|it| (it.role == Role::Declared) == is_declared);
            distinct(chosen.flat_map(|it| self.follow(&it.value, Ref { at: it.scope, ..holder })))
        };
        let declared = of(true);
        let says_little = |it: &Value| it.is_outside() || matches!(it, Value::Container(all) if all.is_empty());
        if declared.iter().all(says_little) { distinct(declared.into_iter().chain(of(false))) } else { declared }
    }
}
