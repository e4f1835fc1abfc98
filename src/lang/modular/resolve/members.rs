//! What an object has under a name.

use ustr::Ustr;

use super::super::grammar::{Gives, Sharing};
use super::super::ir::ELEMENT;
use super::super::module::Ref;
use super::{Lineage, Resolver, Value, Values, View, preferring};

/// Which of a name's functions are meant.
pub(in super::super) type Fits<'f> = &'f dyn Fn(Ref) -> bool;

impl Resolver<'_> {
    /// What the parts of one class have under a name. `None` if nothing, or no function that fits.
    pub(super) fn in_parts(&self, parts: &[Ref], name: Ustr, fits: Fits) -> Option<Values> {
        let (mut found, mut is_bound) = (Vec::new(), false);
        for &part in parts {
            let def = self.def(part);
            let values = match def.is_function() {
                true => (def.symbol.name == *name).then(|| vec![Value::Defined(part)]),
                false => self.own(part, name, View::Whole),
            };
            is_bound |= values.as_ref().is_some_and(|all| !all.iter().any(|it| self.function(it).is_some()));
            let is_meant = |it: &Value| self.function(it).is_none_or(fits);
            found.extend(values.into_iter().flatten().filter(is_meant).map(|value| (def, value)));
        }
        let lacks = |mark| move |it: &(_, Value)| it.1.defined().is_none_or(|it| !self.def(it).has(mark));
        let found = preferring(preferring(found, lacks("inactive")), lacks("pure"));
        // A type's own method hides that of an interface which it implements.
        let found = preferring(found, |it| !it.0.implements_apart());
        (is_bound || !found.is_empty()).then(|| self.principals(found.into_iter().map(|it| it.1).collect()))
    }

    pub fn function(&self, value: &Value) -> Option<Ref> {
        value.defined().filter(|it| self.def(*it).is_function())
    }

    /// `None` if the project declares no such member, or no function of that name that fits.
    pub fn declared_member(&self, object: &Value, name: Ustr, fits: Fits) -> Option<Values> {
        let (lineage, skipped) = match object {
            Value::Defined(class) | Value::Instance(class, _) if self.def(*class).is_class => (self.lineage(*class), 0),
            Value::Super(class) => (self.lineage(*class), 1),
            Value::Outside(outside) => (Lineage { outside: vec![*outside], ..Lineage::default() }.into(), 0),
            Value::Container(_) => (Lineage { outside: vec![ELEMENT.into()], ..Lineage::default() }.into(), 0),
            _ => return None,
        };
        self.has_met_limit.update(|has| has || lineage.is_cut);
        let added = || lineage.outside.iter().filter_map(|name| self.outside_parts(*name));
        let search = |fits: Fits| {
            let own = lineage.classes.iter().skip(skipped).map(|class| self.parts(*class));
            let mut is_bound = false;
            for parts in own.chain(added()) {
                match self.in_parts(parts.binding(name), name, fits) {
                    Some(values) if !values.is_empty() => return Some(values),
                    found => is_bound |= found.is_some(),
                }
            }
            // What is added to a library's type may implement an interface whose methods have bodies.
            let with_bases = added().flat_map(|it| it.all.clone()).filter(|it| !self.def(*it).bases.is_empty());
            let mut inherited = with_bases.flat_map(|it| self.lineage(it).classes[1..].to_vec());
            inherited.find_map(|it| self.in_parts(self.parts(it).binding(name), name, fits)).or(is_bound.then(Vec::new))
        };
        let of_kind = |is_static| search(&|it| self.def(it).has("static") == is_static && fits(it));
        match object {
            _ if !self.modules.grammar().separates_statics => search(fits),
            Value::Instance(..) => of_kind(false),
            Value::Defined(_) => of_kind(true).or_else(|| of_kind(false)),
            _ => of_kind(false).or_else(|| of_kind(true)),
        }
    }

    /// A member as it is defined: a property is its function.
    pub fn member(&self, object: &Value, name: Ustr) -> Values {
        let grammar = self.modules.grammar();
        let of_library = || {
            let is_modelled = grammar.gives(&name).is_some() || crate::base::words::listed(grammar.visitors, &name);
            is_modelled.then(|| vec![Value::Method(object.clone().into(), name)])
        };
        let declared = || self.declared_member(object, name, &|_| true);
        let outside = || vec![Value::Outside(name)];
        match object {
            Value::Module(_) | Value::Namespace(_) => self.module_member(object, name),
            Value::Defined(it) if self.def(*it).is("namespace") => self.module_member(object, name),
            Value::Defined(it) if !self.def(*it).is_class => Vec::new(),
            Value::Callback(..) | Value::Closure(_) | Value::Parameter(..) => Vec::new(),
            Value::Tuple(parts) => match name.strip_prefix('.').and_then(|at| at.parse::<usize>().ok()) {
                Some(at) => parts.get(at).cloned().unwrap_or_default(),
                None => of_library().unwrap_or_else(outside),
            },
            Value::Container(_) => of_library().or_else(declared).unwrap_or_else(outside),
            Value::Outside(_) if grammar.gives(&name) == Some(Gives::Plain) => of_library().unwrap_or_default(),
            Value::Outside(_) => {
                declared().or_else(|| of_library().filter(|_| grammar.is_typed)).unwrap_or_else(outside)
            }
            Value::Method(..) | Value::Native(_) => outside(),
            Value::Defined(class) | Value::Instance(class, _) | Value::Super(class) => {
                let nested = || {
                    let qualified = grammar.qualify(&self.def(*class).symbol.qualified_name, &name);
                    (grammar.sharing == Sharing::Project).then(|| self.shared(&qualified, class.file)).flatten()
                };
                let is_open_ended = || matches!(object, Value::Super(_)) || self.has_outside_base(*class);
                let is_elsewhere =
                    || (grammar.is_typed || is_open_ended()).then(|| of_library().unwrap_or_else(outside));
                declared().or_else(nested).or_else(is_elsewhere).unwrap_or_default()
            }
        }
    }

    /// What runs when a class is called.
    pub fn constructors(&self, callee: &Value) -> Values {
        let Some(class) = callee.defined().filter(|it| self.def(*it).is_class) else { return Vec::new() };
        let declared = |name: &&str| self.declared_member(&Value::instance_of(class), (*name).into(), &|_| true);
        self.modules.grammar().constructors.iter().filter_map(declared).flatten().collect()
    }
}
