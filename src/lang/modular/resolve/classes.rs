//! Classes: the parts that one is made of, and what it derives from.

use std::sync::Arc;

use foldhash::HashMap;
use ustr::Ustr;

use super::super::Topic;
use super::super::grammar::Sharing;
use super::super::ir::{ELEMENT, Expr};
use super::super::module::{ByName, ByType, Module, Ref};
use super::generics::concrete;
use super::{Resolver, Sharers, Stage, Value, Values};
use crate::base::source::FileId;
use crate::lang::questions::Remembered;

const MAX_ANCESTORS: usize = 64;

#[derive(Default)]
pub(in super::super) struct Lineage {
    /// The class and its ancestors in the order that they are searched, each after all that derive from it.
    pub(super) classes: Vec<Ref>,
    /// The names of the ancestors that are a library's.
    pub(super) outside: Vec<Ustr>,
    /// The generic ancestors, each with its type arguments, nearest first.
    pub(super) applied: Values,
    /// Whether there are more ancestors than were searched.
    pub(super) is_cut: bool,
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
                Value::Instance(class, _) => Value::Defined(class),
                Value::Container(_) => Value::Outside(ELEMENT.into()),
                other => other,
            };
            concrete(self.anew(Stage::Heads).follow(extends, at)).into_iter().map(class).collect()
        };
        def.known.extended.get_or_init(|| Remembered::compute(find)).get()
    }

    /// What the project has under the name of a class that goes on in several places.
    fn reopened(&self, class: Ref) -> Arc<Sharers> {
        let outer =
            self.scopes(class).nth(1).filter(|it| it.at > 0).map_or("", |it| &self.def(it).symbol.qualified_name);
        self.sharers(&self.modules.grammar().qualify(outer, &self.def(class).key))
    }

    /// The definition that stands for the class of which this is a part.
    pub fn principal(&self, part: Ref) -> Ref {
        let is_class = |it: &Ref| self.def(*it).is_class;
        let reopened =
            || self.def(part).has("partial").then(|| self.reopened(part).partials.first().copied()).flatten();
        self.extended(part).iter().filter_map(Value::defined).find(is_class).or_else(reopened).unwrap_or(part)
    }

    pub fn class_around(&self, scope: Ref) -> Option<Ref> {
        let is_part =
            |it: &Ref| self.def(*it).is_class || self.def(*it).extends.is_some() && self.def(*it).parent == Some(0);
        self.scopes(scope).find(is_part).map(|part| self.principal(part)).filter(|it| self.def(*it).is_class)
    }

    /// Those of some files' definitions for which `types` gives `wanted`. `index` is where a module keeps the answers.
    pub(super) fn naming(
        &self,
        wanted: &Value,
        files: &[FileId],
        index: fn(&Module) -> &ByType,
        types: &dyn Fn(Ref) -> Values,
    ) -> Vec<Ref> {
        let in_file = |&file: &FileId| {
            let find = || {
                let mut by_type = HashMap::<_, Vec<_>>::default();
                for at in self.modules.refs(file) {
                    types(at).into_iter().for_each(|named| by_type.entry(named).or_default().push(at));
                }
                by_type
            };
            index(self.modules.module(file)).get_or_init(|| Remembered::compute(find)).get().get(wanted).cloned()
        };
        files.iter().filter_map(in_file).flatten().collect()
    }

    /// The definitions that add to a type, which is of this name or is in this file.
    fn extensions(&self, extended: &Value, name: &str, own: Option<FileId>) -> Vec<Ref> {
        let modules = self.modules;
        let files = match modules.grammar().sharing {
            _ if !modules.grammar().has_extensions => return Vec::new(),
            Sharing::Folder => own.map(|file| modules.siblings(file).all.clone()).unwrap_or_default(),
            _ => {
                let others =
                    modules.catalog.files(&[Topic::Derives.key(name)]).into_iter().filter(|it| Some(*it) != own);
                own.into_iter().chain(others).collect()
            }
        };
        self.naming(extended, &files, |module| &module.extensions, &|it| self.extended(it).to_vec())
    }

    fn by_member(&self, parts: Vec<Ref>) -> Arc<ByName<Ref>> {
        let members = |part| match self.def(part) {
            method if method.is_function() => vec![method.symbol.name.as_str().into()],
            class => class.names.keys().copied().collect(),
        };
        ByName::new(parts, members).into()
    }

    /// Every definition that gives the class members.
    pub(super) fn parts(&self, class: Ref) -> Arc<ByName<Ref>> {
        let def = self.def(class);
        let find = || {
            let mut parts = if def.has("partial") { self.reopened(class).partials.clone() } else { Vec::new() };
            parts.extend(self.extensions(&Value::Defined(class), &def.symbol.name, Some(class.file)));
            parts.retain(|part| *part != class);
            parts.insert(0, class);
            self.by_member(parts)
        };
        match self.stage {
            Stage::Bodies => def.known.parts.get_or_init(|| Remembered::compute(find)).get().clone(),
            _ => self.by_member(vec![class]),
        }
    }

    /// What is added to one of the library's types.
    pub(super) fn outside_parts(&self, name: Ustr) -> Option<Arc<ByName<Ref>>> {
        if name.is_empty() || self.stage < Stage::Bodies || !self.modules.grammar().has_extensions {
            return None;
        }
        // One of the library's own interfaces on its own type is no sign of what a call reaches.
        let is_own = |it: &Ref| !self.def(*it).implements_apart() || self.bases(*it).iter().any(|it| !it.is_outside());
        let find =
            || self.by_member(self.extensions(&Value::Outside(name), &name, None).into_iter().filter(is_own).collect());
        Some(self.modules.outside_parts.get(name, find))
    }

    fn types(&self, written: &[Expr], part: Ref) -> Values {
        let one = |base| match self.stage {
            Stage::Bodies => self.anew(Stage::Heads).follow(base, self.head_scope(part)),
            _ => self.follow(base, self.head_scope(part)),
        };
        concrete(written.iter().flat_map(one).collect())
    }

    /// Those that one part of a class names.
    pub fn bases(&self, part: Ref) -> Values {
        let class = |value| if let Value::Instance(class, _) = value { Value::Defined(class) } else { value };
        self.types(&self.def(part).bases, part).into_iter().map(class).collect()
    }

    pub(super) fn lineage(&self, class: Ref) -> Arc<Lineage> {
        let find = |resolver: &Self| {
            let (mut lineage, mut open) = (Lineage::default(), vec![class]);
            for _ in 0..MAX_ANCESTORS {
                let Some(next) = open.pop() else { break };
                lineage.classes.retain(|known| *known != next);
                lineage.classes.push(next);
                let parts = resolver.parts(next);
                let bases = parts.all.iter().flat_map(|it| resolver.types(&self.def(*it).bases, *it));
                let embedded = parts.all.iter().flat_map(|it| resolver.types(&self.def(*it).embedded, *it));
                for base in bases.chain(embedded).collect::<Vec<_>>().into_iter().rev() {
                    if matches!(&base, Value::Instance(_, arguments) if !arguments.is_empty()) {
                        lineage.applied.push(base.clone());
                    }
                    match base {
                        Value::Defined(base) | Value::Instance(base, _) if base != class && self.def(base).is_class => {
                            open.push(base)
                        }
                        Value::Outside(name) => lineage.outside.push(name),
                        _ => lineage.outside.push(ELEMENT.into()),
                    }
                }
            }
            Arc::new(Lineage { is_cut: !open.is_empty(), ..lineage })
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
}
