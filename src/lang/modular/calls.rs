//! From each place that calls to its targets, or to a hint where those are not known.

use ustr::Ustr;

use super::grammar::Sharing;
use super::ir::Expr;
use super::module::{Ref, Site, Use};
use super::resolve::{Resolver, Value, Values, View, distinct};
use super::{Modules, Topic};
use crate::lang::{Call, Calls, Hint, Target};
use crate::model::ConnectionType;
use crate::source::shared_folders;

/// How many files are read for the namesakes that a hint lists.
const MAX_CANDIDATE_FILES: usize = 8;

const UNKNOWN_TYPE: &str = "its object's type is not known";

/// How many macros are followed for one invocation.
const MAX_MACROS: usize = 16;

/// What a site calls, if it is no function of the project's. Of several values, the greatest counts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Otherwise {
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
struct Found {
    named: Vec<Ref>,
    overriders: Vec<Ref>,
    otherwise: Otherwise,
}

impl Modules<'_> {
    pub(super) fn calls_of(&self, caller: Ref) -> Calls {
        let def = self.def(caller);
        let mut calls = Calls { hints: def.hints.clone(), ..Calls::default() };
        for site in &def.sites {
            match site.kind {
                Use::Macro => self.add_macro(site, caller, &mut calls),
                _ => self.add_site(site, self.find(site, caller), &mut calls),
            }
        }
        calls
    }

    /// The function that a route is for.
    pub(super) fn handler(&self, route: Ref) -> Option<Ref> {
        self.find(self.def(route).sites.first()?, route).named.first().copied()
    }

    fn add_site(&self, site: &Site, Found { named, overriders, otherwise }: Found, calls: &mut Calls) {
        let (number, line) = (calls.calls.last().map_or(0, |last| last.site + 1), site.line);
        let call = |connection_type, name, target| Call {
            site: number,
            line,
            connection_type,
            name,
            target,
            via_macro: None,
            is_from_compiler: false,
        };
        // A class may have several steps of construction, and all of them run.
        let steps =
            distinct(named.iter().map(|it| self.def(*it)).filter(|it| it.has("constructor")).map(|it| &it.symbol.name));
        let (named_as, overriding_as) = match site.kind {
            Use::Reference => (ConnectionType::Reference, ConnectionType::Reference),
            _ if named.len() > steps.len().max(1) => (ConnectionType::Indirect, ConnectionType::Override),
            _ if overriders.is_empty() && !named.iter().any(|it| self.def(*it).has("pure")) => {
                (ConnectionType::Direct, ConnectionType::Override)
            }
            _ => (ConnectionType::Virtual, ConnectionType::Override),
        };
        let targets = named.iter().map(|it| (named_as, *it)).chain(overriders.iter().map(|it| (overriding_as, *it)));
        let to = |(how, it)| call(how, self.def(it).symbol.name.as_str().into(), Target::Function(self.handle(it)));
        calls.calls.extend(targets.map(to));
        if site.kind != Use::Call || !named.is_empty() || !overriders.is_empty() {
            return;
        }
        let doubt = match otherwise {
            Otherwise::Nothing => return,
            Otherwise::Native(name) => {
                calls.native.push(calls.calls.len());
                return calls.calls.push(call(ConnectionType::Direct, name, Target::External));
            }
            // What the library's types derive from is not known, so what is added to one may be another's too.
            Otherwise::Library
                if let (Expr::Member(_, name), Sharing::Project) = (&site.callee, self.grammar().sharing) =>
            {
                let is_added = |it| {
                    let class = Resolver::new(self).class_around(it).map(|class| self.def(class));
                    class.is_some_and(|class| class.is("impl"))
                        && site.arguments.as_ref().is_none_or(|all| Resolver::new(self).takes(it, all))
                };
                self.grammar()
                    .has_extensions
                    .then(|| self.namesakes(*name, "its object's bases are not known", &is_added))
                    .flatten()
            }
            Otherwise::Library => None,
            Otherwise::Unknown if let Expr::Member(_, name) = site.callee => {
                let may_be_member = |it| self.def(it).is("method") || !self.grammar().is_typed;
                let takes = |it| {
                    self.grammar().constructors.is_empty()
                        || site.arguments.as_ref().is_none_or(|all| Resolver::new(self).takes(it, all))
                };
                self.namesakes(name, UNKNOWN_TYPE, &|it| may_be_member(it) && takes(it))
            }
            Otherwise::Unknown | Otherwise::Held => Some("what it holds is not known".into()),
        };
        let Some(note) = doubt else {
            return calls.calls.push(call(ConnectionType::Direct, site.text, Target::External));
        };
        calls.calls.push(call(ConnectionType::Indirect, site.text, Target::Unresolved));
        if !calls.hints.iter().any(|hint| hint.line == line && *hint.expression == *site.text) {
            calls.hints.push(Hint::dynamic_call(line, site.text.to_string(), note, false));
        }
    }

    /// The macros that an invocation names: those in scope, or else the project's of that name.
    fn macros(&self, name: &Expr, scope: Ref) -> Vec<Ref> {
        let is_macro = |it: &Ref| self.def(*it).is("macro");
        let seen = Resolver::new(self).named(name, scope);
        match (seen.iter().filter_map(Value::defined).filter(is_macro).collect::<Vec<_>>(), name) {
            (seen, Expr::Name(name)) if seen.is_empty() => {
                let name = name.trim_end_matches('!');
                let mut files = self.catalog.files(&[Topic::Shares.key(name)]);
                files.sort_by_key(|&it| shared_folders(self.tree.path(it), self.tree.path(scope.file)));
                let mut all = files.into_iter().rev().flat_map(|file| self.refs(file)).filter(is_macro);
                all.find(|it| self.def(*it).symbol.name == name).into_iter().collect()
            }
            (seen, _) => seen,
        }
    }

    /// Adds the calls that the project's macros make of its functions, whichever of their rules is taken.
    fn add_macro(&self, invocation: &Site, caller: Ref, calls: &mut Calls) {
        let (mut macros, mut next, first) = (self.macros(&invocation.callee, caller), 0, calls.calls.len());
        if macros.is_empty() {
            let site = Site { kind: Use::Call, callee: Expr::Unknown, arguments: None, ..*invocation };
            return self.add_site(&site, Found { otherwise: Otherwise::Library, ..Found::default() }, calls);
        }
        let mut reached = Vec::new();
        while let Some(&definition) = macros.get(next).filter(|_| next < MAX_MACROS) {
            next += 1;
            for site in &self.def(definition).sites {
                if site.kind == Use::Macro {
                    macros = distinct(macros.into_iter().chain(self.macros(&site.callee, definition)));
                    continue;
                }
                // A path means what it does where the macro is used.
                let mut found = [definition, caller].into_iter().map(|scope| self.find(site, scope));
                if let Some(found) = found.find(|it| it.named.iter().any(|it| !reached.contains(it))) {
                    reached.extend(found.named.iter().copied());
                    self.add_site(site, found, calls);
                }
            }
        }
        for call in &mut calls.calls[first..] {
            (call.line, call.via_macro) = (invocation.line, Some(invocation.text));
        }
    }

    fn find(&self, site: &Site, caller: Ref) -> Found {
        let (resolver, mut found) = (Resolver::new(self), Found::default());
        let mut lookups: Vec<(Option<Value>, Ustr, Values)> = Vec::new();
        match (View::of(&site.callee), &site.callee) {
            (Some((name, view)), _) if self.grammar().reading_calls && resolver.is_local(name, view, caller) => {
                let is_read = !self.grammar().is_typed;
                found.otherwise = if is_read { Otherwise::Nothing } else { Otherwise::Held };
            }
            (Some((name, view)), _) => {
                let (object, values) = resolver.look_up(name, view, caller);
                lookups.push((object, name, values));
            }
            (_, Expr::Member(object, name)) => {
                let objects = resolver.value(object, caller).into_iter();
                lookups.extend(objects.map(|it| (Some(it.clone()), *name, resolver.member(&it, *name))));
            }
            (_, callee) => lookups.push((None, "".into(), resolver.value(callee, caller))),
        }
        for (object, name, values) in lookups {
            Search { modules: self, resolver: &resolver, site, caller }.add(object, name, values, &mut found);
        }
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

    /// The note for a hint, if some of the project's functions may be meant.
    fn namesakes(&self, name: Ustr, doubt: &str, may_be_meant: &dyn Fn(Ref) -> bool) -> Option<String> {
        let files = self.files_with(&name);
        let all = files.iter().take(MAX_CANDIDATE_FILES).flat_map(|&file| self.refs(file));
        let meant =
            all.filter(|it| self.def(*it).is_function() && self.def(*it).symbol.name == *name && may_be_meant(*it));
        let mut names = distinct(meant.map(|it| &*self.def(it).symbol.qualified_name));
        let is_cut = files.len() > MAX_CANDIDATE_FILES && (!names.is_empty() || doubt == UNKNOWN_TYPE);
        names.extend(is_cut.then_some("and more"));
        (!names.is_empty()).then(|| format!("{doubt}; candidates: {}", names.join(", ")))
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
        match &object {
            _ if self.site.arguments.is_none() || named.is_empty() => {}
            // Without constructors a function is never overloaded by its count, and may be given its object.
            _ if grammar.constructors.is_empty() => named = self.best(named),
            Some(object) if is_member => named = self.overloads(object, name),
            _ => named = self.best(named.into_iter().filter(|it| self.takes(*it)).collect()),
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
                    named.extend(constructors.flat_map(|name| self.overloads(&Value::Instance(class), (*name).into())));
                    if grammar.constructors.is_empty() { Otherwise::Nothing } else { Otherwise::Library }
                }
                Value::Instance(_) if is_call => {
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
        found.named.extend(named);
    }

    fn overriders(&self, object: &Value, name: Ustr, named: &[Ref]) -> Vec<Ref> {
        let (modules, grammar) = (self.modules, self.modules.grammar());
        let interface = |it: &Ref| self.resolver.class_around(*it).filter(|it| modules.def(*it).is("interface"));
        let class = match *object {
            // A struct may have the method from an interface that it holds.
            Value::Instance(class) if grammar.is_structural && !modules.def(class).is("interface") => {
                named.first().and_then(interface)
            }
            Value::Instance(class) => Some(class),
            Value::Defined(class) => Some(class).filter(|it| modules.def(*it).is("interface")),
            _ => None,
        };
        let Some(class) = class else { return Vec::new() };
        // In a typed language only what is declared can be overridden.
        if grammar.is_typed && named.is_empty() {
            return Vec::new();
        }
        let is_counted = !grammar.constructors.is_empty();
        let each = self.resolver.overriders(class, name, &|it| !is_counted || self.takes(it));
        let is_same = |it: &Ref| named.iter().any(|own| modules.def(*own).distinction == modules.def(*it).distinction);
        let choose = |all: Vec<Ref>| match all.iter().any(is_same) {
            true => all.into_iter().filter(is_same).collect(),
            false => self.best(all),
        };
        each.into_iter().flat_map(choose).filter(|it| !modules.def(*it).has("constructor")).collect()
    }
}
