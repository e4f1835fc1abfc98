//! The functions that one site may reach.

use ustr::Ustr;

use super::super::Modules;
use super::super::grammar::Sharing;
use super::super::ir::Expr;
use super::super::module::{Ref, Site, Use};
use super::super::resolve::{Resolver, Value, Values, View, distinct};
use crate::base::source::shared_folders;

/// What a site calls, if it is no function of the project's. Of several values, the greatest counts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Otherwise {
    #[default]
    Unknown,
    Library,
    /// It makes a value, reads a field, or runs code whose calls are the caller's own already.
    Nothing,
    /// A function that is held as a value.
    Held,
    Native(Ustr),
}

/// What is known of one site.
#[derive(Default)]
pub(super) struct Found {
    pub named: Vec<Ref>,
    pub overriders: Vec<Ref>,
    pub otherwise: Otherwise,
    /// Whether even one target is only a possible one.
    pub is_doubtful: bool,
    /// Whether a limit ended the search.
    pub is_cut: bool,
}

impl Modules<'_> {
    pub(super) fn find(&self, site: &Site, caller: Ref) -> Found {
        let (resolver, mut found) = (Resolver::new(self), Found::default());
        let name = match (View::of(&site.callee), &site.callee) {
            (Some((name, view)), _) if self.grammar().reading_calls && resolver.is_local(name, view, caller) => {
                let is_read = !self.grammar().is_typed;
                return Found { otherwise: if is_read { Otherwise::Nothing } else { Otherwise::Held }, ..found };
            }
            (Some((name, _)), _) | (_, &Expr::Member(_, name)) => name,
            _ => Ustr::default(),
        };
        for (object, values) in resolver.named(&site.callee, caller) {
            Search { modules: self, resolver: &resolver, site, caller }.add(object, name, values, &mut found);
        }
        found.is_cut = resolver.has_met_limit();
        found.named = distinct(found.named);
        // Two programs or libraries of one project may each define the same thing.
        let (all, from) = (found.named.clone(), self.tree.path(caller.file));
        let identity = |it: Ref| (&self.def(it).symbol.qualified_name, &self.def(it).distinction);
        let nearness = |it: Ref| shared_folders(self.tree.path(it.file), from);
        let is_outdone =
            |it: Ref| all.iter().any(|other| identity(*other) == identity(it) && nearness(*other) > nearness(it));
        found.named.retain(|it| self.grammar().sharing != Sharing::Project || !is_outdone(*it));
        let mut seen: foldhash::HashSet<_> = found.named.iter().copied().collect();
        found.overriders.retain(|it| !self.def(*it).has("pure") && seen.insert(*it));
        // Reading a property calls it, and reading anything else does not. What is called is read too.
        let is_property = |it: &Ref| self.def(*it).has("property");
        if found.named.iter().any(is_property) {
            found.otherwise = Otherwise::Unknown;
        }
        if !self.grammar().reading_calls {
            found.named.retain(|it| is_property(it) == (site.kind == Use::Access));
            found.overriders.retain(|it| is_property(it) == (site.kind == Use::Access));
        }
        found
    }
}

/// One site, while its targets are gathered.
struct Search<'s> {
    modules: &'s Modules<'s>,
    resolver: &'s Resolver<'s>,
    site: &'s Site,
    caller: Ref,
}

impl Search<'_> {
    fn takes(&self, function: Ref) -> bool {
        self.site.arguments.as_ref().is_none_or(|arguments| self.resolver.takes(function, arguments))
    }

    fn functions(&self, values: &[Value]) -> Vec<Ref> {
        values.iter().filter_map(|it| self.resolver.function(it)).collect()
    }

    fn best(&self, functions: Vec<Ref>) -> Vec<Ref> {
        match &self.site.arguments {
            Some(arguments) => self.resolver.best(functions, arguments, self.caller),
            None => functions,
        }
    }

    /// The overloads of a member that the call means, which may be a base's.
    fn overloads(&self, object: &Value, name: Ustr) -> Vec<Ref> {
        let members = self.resolver.declared_member(object, name, &|it| self.takes(it));
        self.best(self.functions(&members.unwrap_or_default()))
    }

    /// `values` are what `object` has under `name`, or what an expression is.
    fn add(&self, object: Option<Value>, name: Ustr, values: Values, found: &mut Found) {
        let (grammar, resolver, is_call) = (self.modules.grammar(), self.resolver, self.site.kind == Use::Call);
        let mut named = self.functions(&values);
        let is_member = named.iter().any(|it| self.modules.def(*it).is("method"));
        let is_seen = |it: Ref| {
            let (tree, language) = (self.modules.tree, self.modules.language);
            self.modules.def(it).symbol.visibility != Some("private")
                || language.sees_private(tree.path(self.caller.file), tree.path(it.file))
        };
        if let Some(object) = object.as_ref().filter(|_| !named.iter().copied().all(is_seen)) {
            let seen = self.functions(&resolver.declared_member(object, name, &is_seen).unwrap_or_default());
            named = if seen.is_empty() { named } else { seen };
        }
        match &object {
            _ if self.site.arguments.is_none() || named.is_empty() => {}
            _ if !grammar.overloads_by_count => named = self.best(named),
            Some(object) if is_member => named = self.overloads(object, name),
            _ => named = self.best(named.into_iter().filter(|it| self.takes(*it)).collect()),
        }
        if self.site.kind == Use::Operator && grammar.is_typed && !grammar.overloads_by_count {
            // Where an operator's method has a plain name, only a trait's counts.
            let holder = |it: &Ref| self.modules.def(Ref { at: self.modules.def(*it).parent.unwrap_or(0), ..*it });
            named.retain(|it| holder(it).implements_apart());
            return found.named.extend(named);
        }
        if let Some(object) = object.as_ref().filter(|_| is_call || !named.is_empty()) {
            found.overriders.extend(self.overriders(object, name, &named));
        }
        let is_field = || object.as_ref().is_some_and(|it| resolver.declared_member(it, name, &|_| false).is_some());
        if grammar.reading_calls && named.is_empty() && is_field() {
            found.otherwise = found.otherwise.max(Otherwise::Nothing);
            return;
        }
        if grammar.is_typed && values.is_empty() && is_field() {
            found.otherwise = found.otherwise.max(Otherwise::Held);
        }
        for value in values {
            let otherwise = match value {
                Value::Defined(class) if self.modules.def(class).is_class => {
                    let constructors =
                        grammar.constructors.iter().filter(|_| is_call || !grammar.is_typed && !grammar.reading_calls);
                    named.extend(
                        constructors.flat_map(|name| self.overloads(&Value::instance_of(class), (*name).into())),
                    );
                    if grammar.constructors.is_empty() { Otherwise::Nothing } else { Otherwise::Library }
                }
                Value::Instance(..) if is_call => {
                    let methods = resolver.declared_member(&value, grammar.call_method.into(), &|_| true);
                    named.extend(self.functions(methods.as_deref().unwrap_or_default()));
                    match methods {
                        Some(_) => Otherwise::Held,
                        None if grammar.constructors.is_empty() || matches!(object, Some(Value::Defined(_))) => {
                            Otherwise::Nothing
                        }
                        None => Otherwise::Library,
                    }
                }
                Value::Closure(_) if object.is_none() => Otherwise::Nothing,
                Value::Closure(_) | Value::Callback(..) => Otherwise::Held,
                Value::Native(name) => Otherwise::Native(name),
                Value::Outside(_) if grammar.links_to_c && object.is_none() => Otherwise::Native(name),
                _ => Otherwise::Library,
            };
            found.otherwise = found.otherwise.max(otherwise);
        }
        // Containers are not told apart, so an impl for one kind may not be for this one.
        let is_apart =
            |it: &Ref| self.resolver.class_around(*it).is_some_and(|it| self.modules.def(it).implements_apart());
        found.is_doubtful |= matches!(object, Some(Value::Container(_))) && named.iter().any(is_apart);
        found.named.extend(named);
    }

    fn overriders(&self, object: &Value, name: Ustr, named: &[Ref]) -> Vec<Ref> {
        let (modules, grammar) = (self.modules, self.modules.grammar());
        let interface = |it: &Ref| self.resolver.class_around(*it).filter(|it| modules.def(*it).is("interface"));
        let class = match *object {
            // A struct may have the method from an interface that it holds.
            Value::Instance(class, _) if grammar.is_structural && !modules.def(class).is("interface") => {
                named.first().and_then(interface)
            }
            Value::Instance(class, _) => Some(class),
            Value::Defined(class) => Some(class).filter(|it| modules.def(*it).is("interface")),
            _ => None,
        };
        let Some(class) = class else { return Vec::new() };
        // In a typed language only what is declared can be overridden.
        if grammar.is_typed && named.is_empty() {
            return Vec::new();
        }
        let each = self.resolver.overriders(class, name, &|it| !grammar.overloads_by_count || self.takes(it));
        let is_same = |it: &Ref| named.iter().any(|own| modules.def(*own).distinction == modules.def(*it).distinction);
        let choose = |all: Vec<Ref>| match all.iter().any(is_same) {
            true => all.into_iter().filter(is_same).collect(),
            false => self.best(all),
        };
        each.into_iter().flat_map(choose).filter(|it| !modules.def(*it).has("constructor")).collect()
    }
}
