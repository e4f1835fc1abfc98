//! From a name to what binds it: blocks, definitions, imports and packages.

use ustr::Ustr;

use super::super::grammar::Sharing;
use super::super::ir::{Expr, Role};
use super::super::module::{Bound, ByName, Ref};
use super::{Resolver, Stage, Value, Values, distinct, preferring};
use crate::base::source::FileId;
use crate::lang::questions::Remembered;

/// Which of a name's bindings count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in super::super) enum View {
    /// Those that hold in the whole of their definition.
    Whole,
    At(usize),
    Types,
    /// Those that other files share, which imports are not.
    Shared,
}

impl View {
    /// `None` if the expression is no bare name.
    pub fn of(expr: &Expr) -> Option<(Ustr, Self)> {
        match *expr {
            Expr::Name(name) => Some((name, Self::Whole)),
            Expr::Local(name, at) => Some((name, Self::At(at))),
            Expr::Type(name) => Some((name, Self::Types)),
            _ => None,
        }
    }
}

impl<'m> Resolver<'m> {
    /// The innermost of the definition's own bindings of the name.
    pub(super) fn bindings(&self, holder: Ref, name: Ustr, view: View) -> Vec<&'m Bound> {
        let is_seen = |it: &&Bound| match (view, &it.within, &it.value) {
            (View::At(at), Some(bytes), _) => bytes.contains(&at),
            (_, Some(_), _) => false,
            (View::Types, _, &Expr::Defined(at)) => !self.def(Ref { at, ..holder }).is_function(),
            (View::Types, ..) => it.is_import() || it.role == Role::Alias,
            (View::Shared, ..) => !it.is_import(),
            _ => true,
        };
        let mut seen: Vec<_> = self.def(holder).names.get(&name).into_iter().flatten().filter(is_seen).collect();
        let start = |it: &Bound| it.within.as_ref().map(|bytes| bytes.start);
        let innermost = seen.iter().map(|it| start(it)).max();
        seen.retain(|it| Some(start(it)) == innermost);
        preferring(seen, |it| !it.is_inactive)
    }

    /// `None` if the definition does not bind the name itself.
    pub(super) fn own(&self, holder: Ref, name: Ustr, view: View) -> Option<Values> {
        let all = self.bindings(holder, name, view);
        (!all.is_empty()).then(|| self.bound(all, holder))
    }

    /// What some files bind at their top. Those that are compiled are preferred.
    fn in_files(&self, package: &ByName<FileId>, name: Ustr) -> Option<Values> {
        let bindings = |&file| (Ref::top(file), self.bindings(Ref::top(file), name, View::Shared));
        let found: Vec<_> = package.binding(name).iter().map(bindings).filter(|it| !it.1.is_empty()).collect();
        let found = preferring(found, |it| !it.1[0].is_inactive);
        (!found.is_empty()).then(|| distinct(found.into_iter().flat_map(|(holder, all)| self.bound(all, holder))))
    }

    pub(super) fn scopes(&self, scope: Ref) -> impl Iterator<Item = Ref> {
        std::iter::successors(Some(scope), |it| Some(Ref { at: self.def(*it).parent?, ..*it }))
    }

    /// Whether a function around the place binds the name, as something other than a definition.
    pub fn is_local(&self, name: Ustr, view: View, scope: Ref) -> bool {
        let binds = |holder: Ref| {
            let is_variable = |it: &&Bound| !it.is_import() && !matches!(it.value, Expr::Defined(_));
            (self.def(holder).is_function() || holder == scope)
                && self.bindings(holder, name, view).iter().any(is_variable)
        };
        self.scopes(scope).any(binds)
    }

    /// Whether the project or an import gives the name a meaning there.
    pub fn is_bound(&self, name: Ustr, scope: Ref) -> bool {
        self.scopes(scope).any(|holder| self.def(holder).names.contains_key(&name))
            || self.look_up(name, View::Whole, scope).1 != [Value::Outside(name)]
    }

    /// What a name is as it is defined, and the object that it is a member of, if that is left unsaid.
    pub fn look_up(&self, name: Ustr, view: View, scope: Ref) -> (Option<Value>, Values) {
        let grammar = self.modules.grammar();
        let mut is_static = true;
        for holder in self.scopes(scope) {
            let def = self.def(holder);
            if def.is_class && grammar.sees_members && self.stage == Stage::Bodies && view != View::Types {
                let class = self.principal(holder);
                let object = if is_static && grammar.separates_statics {
                    Value::Defined(class)
                } else {
                    Value::instance_of(class)
                };
                if let Some(values) = self.declared_member(&object, name, &|_| true) {
                    return (Some(object), values);
                }
            }
            is_static &= !def.is_function() || def.has("static");
            // A class's names are not seen from its methods, but for its types.
            let view = if def.is_class && holder != scope { View::Types } else { view };
            let is_hidden = def.is_class && holder != scope && !grammar.is_typed && !grammar.sees_members;
            let is_shared = grammar.sharing == Sharing::Project && holder.at > 0 && !def.is_function();
            let own = self.own(holder, name, view).filter(|_| !is_hidden);
            let found = own
                .or_else(|| is_shared.then(|| self.shared_around(holder, name)).flatten())
                .or_else(|| (holder.at == 0).then(|| self.shared_with(holder.file, name)).flatten())
                .or_else(|| self.through_wildcards(holder, name));
            if let Some(values) = found {
                return (None, self.principals(values));
            }
            // A module within a file sees only the macros around it.
            if def.is("namespace") && grammar.sharing == Sharing::File && !name.ends_with('!') {
                break;
            }
        }
        let found = (grammar.sharing == Sharing::Project).then(|| self.in_prelude(name, scope.file)).flatten();
        (None, self.principals(found.unwrap_or_else(|| vec![Value::Outside(name)])))
    }

    /// Each class that goes on elsewhere, as the one definition that stands for it.
    pub(super) fn principals(&self, values: Values) -> Values {
        let principal = |value| match value {
            Value::Defined(class) if self.def(class).has("partial") => Value::Defined(self.principal(class)),
            other => other,
        };
        distinct(values.into_iter().map(principal))
    }

    /// What a file's package or project has at its top.
    fn shared_with(&self, file: FileId, name: Ustr) -> Option<Values> {
        match self.modules.grammar().sharing {
            Sharing::File => None,
            Sharing::Folder => self.in_files(&self.modules.siblings(file), name),
            Sharing::Project => self.shared(&name, file),
        }
    }

    /// What a definition's wildcard imports name, last first.
    fn wildcards(&self, holder: Ref) -> &'m [Value] {
        let def = self.def(holder);
        if def.wildcards.is_empty() || self.stage == Stage::Wildcards {
            return &[];
        }
        let find = || {
            let all = preferring(def.wildcards.iter().rev().collect(), |it| !it.is_inactive);
            all.into_iter().flat_map(|it| self.anew(Stage::Wildcards).follow(&it.value, holder)).collect()
        };
        def.known.wildcards.get_or_init(|| Remembered::compute(find)).get()
    }

    /// Searches breadth first.
    pub(super) fn through_wildcards(&self, holder: Ref, name: Ustr) -> Option<Values> {
        let (mut all, mut next): (Vec<_>, _) = (self.wildcards(holder).iter().collect(), 0);
        let (mut imported, mut seen) = (None, foldhash::HashSet::default());
        while let Some(&source) = all.get(next) {
            next += 1;
            let inner = match source {
                Value::Module(path) => self.modules.file_at(path).map(Ref::top),
                Value::Defined(inner) => Some(*inner),
                _ => None,
            };
            let Some(inner) = inner else {
                match self.in_package(source, name, holder.file) {
                    Some(found) => return Some(found),
                    None => continue,
                }
            };
            // A module that only imports the name may have it from this very one, so those that define it go first.
            let bindings = self.bindings(inner, name, View::Whole);
            if bindings.iter().any(|it| !it.is_import()) {
                return Some(self.bound(bindings, inner));
            }
            if !bindings.is_empty() && imported.as_ref().is_none_or(Vec::is_empty) {
                imported = Some(self.bound(bindings, inner));
            }
            if imported.as_ref().is_none_or(Vec::is_empty) {
                seen.insert(source);
                all.extend(self.wildcards(inner).iter().filter(|further| seen.insert(*further)));
            }
        }
        imported
    }

    /// What a namespace or a folder's package has.
    fn in_package(&self, package: &Value, name: Ustr, from: FileId) -> Option<Values> {
        let grammar = self.modules.grammar();
        match package {
            Value::Namespace(outer) => self.shared(&grammar.qualify(outer, &name), from),
            Value::Module(folder) if grammar.sharing == Sharing::Folder => {
                self.in_files(&self.modules.package(folder), name)
            }
            _ => None,
        }
    }

    /// What a module, a package or a namespace has under a name.
    pub(super) fn module_member(&self, module: &Value, name: Ustr) -> Values {
        let within = |holder| self.own(holder, name, View::Whole).or_else(|| self.through_wildcards(holder, name));
        match module {
            Value::Module(path) if self.modules.grammar().sharing != Sharing::Folder => {
                let own = self.modules.file_at(path).map(Ref::top).and_then(within);
                let below = format!("{path}/{name}").trim_start_matches('/').to_owned();
                let submodule = || self.modules.has_module(&below).then(|| vec![Value::Module(below.as_str().into())]);
                own.filter(|own| !own.is_empty()).or_else(submodule).unwrap_or_default()
            }
            Value::Defined(namespace) => within(*namespace).unwrap_or_default(),
            package => self.in_package(package, name, FileId(0)).unwrap_or_else(|| vec![Value::Outside(name)]),
        }
    }
}
