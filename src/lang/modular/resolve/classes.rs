//! Classes: the parts that one is made of, what it derives from, its members, and what overrides them.

use ustr::Ustr;

use super::super::Topic;
use super::super::grammar::Sharing;
use super::super::ir::{ELEMENT, Expr};
use super::super::module::{Bound, Ref};
use super::{Resolver, Stage, Value, Values, View, distinct, preferring};
use crate::lang::questions::Remembered;

const MAX_ANCESTORS: usize = 64;

/// Which of a name's functions are meant.
pub(in super::super) type Fits<'f> = &'f dyn Fn(Ref) -> bool;

#[derive(Clone, Default)]
pub(in super::super) struct Lineage {
    /// The class and its ancestors in the order that they are searched, each after all that derive from it.
    classes: Vec<Ref>,
    /// The names of the ancestors that are a library's.
    outside: Vec<Ustr>,
}

impl<'m> Resolver<'m> {
    /// Where the types in a definition's head are looked up.
    fn head_scope(&self, at: Ref) -> Ref {
        let grammar = self.modules.grammar();
        if grammar.is_typed || grammar.sees_members { at } else { Ref { at: self.def(at).parent.unwrap_or(0), ..at } }
    }

    /// The types that a definition adds to.
    fn extended(&self, at: Ref) -> &'m [Value] {
        let def = self.def(at);
        let Some(extends) = def.extends.as_ref().filter(|_| self.stage == Stage::Bodies) else { return &[] };
        let find = || {
            let class = |value| match value {
                Value::Instance(class) => Value::Defined(class),
                Value::Container(_) => Value::Outside(ELEMENT.into()),
                other => other,
            };
            self.anew(Stage::Heads).follow(extends, at).into_iter().map(class).collect()
        };
        def.known.extended.get_or_init(|| Remembered::compute(find)).get()
    }

    /// The definitions of a class that goes on in several places.
    fn reopenings(&self, class: Ref) -> Vec<Ref> {
        let outer =
            self.scopes(class).nth(1).filter(|it| it.at > 0).map_or("", |it| &self.def(it).symbol.qualified_name);
        let places = self.sharers(&self.modules.grammar().qualify(outer, &self.def(class).key)).into_iter();
        let classes = places.flat_map(|(holder, name)| {
            let defined =
                move |it: &Bound| if let Expr::Defined(at) = it.value { Some(Ref { at, ..holder }) } else { None };
            self.bindings(holder, name, View::Shared).into_iter().filter_map(defined)
        });
        classes.filter(|it| self.def(*it).has("partial")).collect()
    }

    /// The definition that stands for the class of which this is a part.
    pub fn principal(&self, part: Ref) -> Ref {
        let is_class = |it: &Ref| self.def(*it).is_class;
        let reopened = || self.def(part).has("partial").then(|| self.reopenings(part).first().copied()).flatten();
        self.extended(part).iter().filter_map(Value::defined).find(is_class).or_else(reopened).unwrap_or(part)
    }

    pub fn class_around(&self, scope: Ref) -> Option<Ref> {
        let is_part =
            |it: &Ref| self.def(*it).is_class || self.def(*it).extends.is_some() && self.def(*it).parent == Some(0);
        self.scopes(scope).find(is_part).map(|part| self.principal(part)).filter(|it| self.def(*it).is_class)
    }

    /// The definitions that add to a type, which is of this name or is in this file.
    fn extensions(&self, extended: &Value, name: &str, own: Option<Ref>) -> Vec<Ref> {
        let (modules, own) = (self.modules, own.map(|it| it.file));
        let files = match (modules.grammar().sharing, own) {
            _ if !modules.grammar().has_extensions => return Vec::new(),
            (Sharing::Folder, own) => own.map(|file| modules.siblings(file)).unwrap_or_default(),
            _ => distinct(own.into_iter().chain(modules.catalog.files(&[Topic::Derives.key(name)]))),
        };
        files
            .into_iter()
            .flat_map(|file| modules.refs(file))
            .filter(|it| self.extended(*it).contains(extended))
            .collect()
    }

    /// Every definition that gives the class members.
    fn parts(&self, class: Ref) -> Vec<Ref> {
        let def = self.def(class);
        let find = || {
            let reopenings = if def.has("partial") { self.reopenings(class) } else { Vec::new() };
            let extensions = self.extensions(&Value::Defined(class), &def.symbol.name, Some(class));
            distinct([class].into_iter().chain(reopenings).chain(extensions))
        };
        match self.stage {
            Stage::Bodies => def.known.parts.get_or_init(|| Remembered::compute(find)).get().clone(),
            _ => vec![class],
        }
    }

    /// What is added to one of the library's types.
    fn outside_parts(&self, name: Ustr) -> Vec<Ref> {
        if name.is_empty() || self.stage < Stage::Bodies || !self.modules.grammar().has_extensions {
            return Vec::new();
        }
        // One of the library's own interfaces on its own type is no sign of what a call reaches.
        let is_own = |it: &Ref| !self.def(*it).implements_apart() || self.bases(*it).iter().any(|it| !it.is_outside());
        let find = || self.extensions(&Value::Outside(name), &name, None).into_iter().filter(is_own).collect();
        self.modules.outside_parts.get(name, find)
    }

    fn types(&self, written: &[Expr], part: Ref) -> Values {
        let class = |value| if let Value::Instance(class) = value { Value::Defined(class) } else { value };
        let one = |base| match self.stage {
            Stage::Bodies => self.anew(Stage::Heads).follow(base, self.head_scope(part)),
            _ => self.follow(base, self.head_scope(part)),
        };
        written.iter().flat_map(one).map(class).collect()
    }

    /// Those that one part of a class names.
    pub fn bases(&self, part: Ref) -> Values {
        self.types(&self.def(part).bases, part)
    }

    fn lineage(&self, class: Ref) -> Lineage {
        let find = |resolver: &Self| {
            let (mut lineage, mut open) = (Lineage::default(), vec![class]);
            for _ in 0..MAX_ANCESTORS {
                let Some(next) = open.pop() else { break };
                lineage.classes.retain(|known| *known != next);
                lineage.classes.push(next);
                let parts = resolver.parts(next);
                let bases = parts.iter().flat_map(|it| resolver.bases(*it));
                let embedded = parts.iter().flat_map(|it| resolver.types(&self.def(*it).embedded, *it));
                for base in bases.chain(embedded).collect::<Vec<_>>().into_iter().rev() {
                    match base {
                        Value::Defined(base) if base != class && self.def(base).is_class => open.push(base),
                        Value::Outside(name) => lineage.outside.push(name),
                        _ => lineage.outside.push(ELEMENT.into()),
                    }
                }
            }
            lineage
        };
        match self.stage {
            Stage::Bodies => {
                let known = &self.def(class).known.lineage;
                known.get_or_init(|| Remembered::compute(|| find(&self.anew(Stage::Bodies)))).get().clone()
            }
            _ => find(self),
        }
    }

    pub(super) fn derives(&self, class: Ref, ancestor: Ref) -> bool {
        self.lineage(class).classes.contains(&ancestor)
    }

    pub(super) fn has_outside_base(&self, class: Ref) -> bool {
        !self.lineage(class).outside.is_empty()
    }

    /// What the parts of one class have under a name. `None` if nothing, or no function that fits.
    fn in_parts(&self, parts: &[Ref], name: Ustr, fits: Fits) -> Option<Values> {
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
            Value::Defined(class) | Value::Instance(class) if self.def(*class).is_class => (self.lineage(*class), 0),
            Value::Super(class) => (self.lineage(*class), 1),
            Value::Outside(outside) => (Lineage { classes: Vec::new(), outside: vec![*outside] }, 0),
            Value::Container(_) => (Lineage { classes: Vec::new(), outside: vec![ELEMENT.into()] }, 0),
            _ => return None,
        };
        let search = |fits: Fits| {
            let own = lineage.classes.iter().skip(skipped).map(|class| self.parts(*class));
            let mut is_bound = false;
            for parts in own.chain(lineage.outside.iter().map(|name| self.outside_parts(*name))) {
                match self.in_parts(&parts, name, fits) {
                    Some(values) if !values.is_empty() => return Some(values),
                    found => is_bound |= found.is_some(),
                }
            }
            // What is added to a library's type may implement an interface whose methods have bodies.
            let added =
                lineage.outside.iter().flat_map(|name| self.outside_parts(*name)).filter(|it| self.def(*it).is_class);
            let mut inherited = added.flat_map(|it| self.lineage(it).classes.into_iter().skip(1));
            inherited.find_map(|it| self.in_parts(&self.parts(it), name, fits)).or(is_bound.then(Vec::new))
        };
        let of_kind = |is_static| search(&|it| self.def(it).has("static") == is_static && fits(it));
        match object {
            _ if !self.modules.grammar().separates_statics => search(fits),
            Value::Instance(_) => of_kind(false),
            Value::Defined(_) => of_kind(true).or_else(|| of_kind(false)),
            _ => of_kind(false).or_else(|| of_kind(true)),
        }
    }

    /// A member as it is defined: a property is its function.
    pub fn member(&self, object: &Value, name: Ustr) -> Values {
        let grammar = self.modules.grammar();
        let of_library = || {
            let is_modelled = grammar.gives(&name).is_some() || crate::words::listed(grammar.visitors, &name);
            is_modelled.then(|| vec![Value::Method(object.clone().into(), name)])
        };
        let declared = || self.declared_member(object, name, &|_| true);
        let outside = || vec![Value::Outside(name)];
        match object {
            Value::Module(_) | Value::Namespace(_) => self.module_member(object, name),
            Value::Defined(it) if self.def(*it).is("namespace") => self.module_member(object, name),
            Value::Defined(it) if !self.def(*it).is_class => Vec::new(),
            Value::Callback(..) | Value::Closure(_) => Vec::new(),
            Value::Tuple(parts) => match name.strip_prefix('.').and_then(|at| at.parse::<usize>().ok()) {
                Some(at) => parts.get(at).cloned().unwrap_or_default(),
                None => of_library().unwrap_or_else(outside),
            },
            Value::Container(_) => of_library().or_else(declared).unwrap_or_else(outside),
            Value::Outside(_) => {
                declared().or_else(|| of_library().filter(|_| grammar.is_typed)).unwrap_or_else(outside)
            }
            Value::Method(..) | Value::Native(_) => outside(),
            Value::Defined(class) | Value::Instance(class) | Value::Super(class) => {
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
        let declared = |name: &&str| self.declared_member(&Value::Instance(class), (*name).into(), &|_| true);
        self.modules.grammar().constructors.iter().filter_map(declared).flatten().collect()
    }

    /// The types that have every method of an interface.
    fn implementers(&self, interface: Ref) -> Vec<Ref> {
        let modules = self.modules;
        let members = |it: Ref| modules.refs(it.file).filter(move |member| self.def(*member).parent == Some(it.at));
        let required = self.lineage(interface).classes.into_iter().flat_map(members).map(|it| self.def(it));
        let required: Vec<_> = required.filter(|it| it.is_function()).collect();
        let is_required = |it: &Ref| required.iter().any(|wanted| wanted.symbol.name == self.def(*it).symbol.name);
        let files =
            modules.catalog.files(&required.iter().map(|it| Topic::Defines.key(&it.symbol.name)).collect::<Vec<_>>());
        let methods =
            files.into_iter().flat_map(|file| modules.refs(file)).filter(|it| self.def(*it).extends.is_some());
        let has_all = |class: &Ref| {
            required.iter().all(|wanted| {
                let fits = |it| self.def(it).distinction == wanted.distinction;
                let found = self.anew(Stage::Bodies).declared_member(
                    &Value::Instance(*class),
                    wanted.symbol.name.as_str().into(),
                    &fits,
                );
                found.is_some_and(|all| all.iter().any(|it| self.function(it).is_some()))
            })
        };
        distinct(methods.filter(is_required).filter_map(|it| self.class_around(it)))
            .into_iter()
            .filter(has_all)
            .collect()
    }

    fn subclasses(&self, class: Ref) -> &'m [Ref] {
        let (modules, def) = (self.modules, self.def(class));
        let find = || match modules.grammar().is_structural {
            true if def.is("interface") => self.implementers(class),
            true => Vec::new(),
            false => {
                let files = modules.catalog.files(&[Topic::Derives.key(&def.symbol.name)]);
                let parts = files.into_iter().flat_map(|file| modules.refs(file));
                distinct(
                    parts.filter(|it| self.bases(*it).contains(&Value::Defined(class))).map(|it| self.principal(it)),
                )
            }
        };
        def.known.subclasses.get_or_init(|| Remembered::compute(find)).get()
    }

    /// For each class below `class`, the functions that it has under the name.
    pub fn overriders(&self, class: Ref, name: Ustr, fits: Fits) -> Vec<Vec<Ref>> {
        let (mut below, mut found) = (self.subclasses(class).to_vec(), Vec::new());
        let mut seen: foldhash::HashSet<_> = below.iter().copied().collect();
        while let Some(&subclass) = below.get(found.len()) {
            let resolver = self.anew(Stage::Bodies);
            // What implements an interface apart from the type's own methods is what a call through it reaches.
            let implements = |part: &Ref| {
                self.def(*part).implements_apart()
                    && self.bases(*part).iter().filter_map(Value::defined).any(|it| self.derives(class, it))
            };
            let parts: Vec<_> = self.parts(subclass).into_iter().filter(implements).collect();
            let members = match parts.is_empty() {
                true => resolver.declared_member(&Value::Instance(subclass), name, fits),
                false => resolver.in_parts(&parts, name, fits),
            };
            found.push(members.iter().flatten().filter_map(|it| self.function(it)).collect());
            below.extend(self.subclasses(subclass).iter().filter(|further| seen.insert(**further)));
        }
        found
    }
}
