//! The names that a whole project sees with no import.

use std::sync::Arc;

use ustr::Ustr;

use super::super::ir::{Expr, Role};
use super::super::module::{Bound, Ref};
use super::super::{Topic, language::PRELUDE, nodes::first_word};
use super::{Resolver, Value, Values, View, distinct};
use crate::base::source::{FileId, shared_folders};

/// What binds one qualified name.
#[derive(Default)]
pub(in super::super) struct Sharers {
    /// The parts of a class. The first stands for all.
    pub(super) partials: Vec<Ref>,
    /// Each other definition that binds it, with the name there.
    others: Vec<(Ref, Ustr)>,
}

impl Resolver<'_> {
    /// What other files have in a namespace or a class, or in those that its name is qualified by.
    pub(super) fn shared_around(&self, holder: Ref, name: Ustr) -> Option<Values> {
        let (grammar, def) = (self.modules.grammar(), self.def(holder));
        let outer =
            def.parent.filter(|&at| at > 0).map_or(0, |at| self.def(Ref { at, ..holder }).symbol.qualified_name.len());
        let prefixes =
            std::iter::successors(Some(&*def.symbol.qualified_name), |it| Some(it.rsplit_once(grammar.separator)?.0));
        prefixes.take_while(|it| it.len() > outer).find_map(|it| self.shared(&grammar.qualify(it, &name), holder.file))
    }

    pub(super) fn sharers(&self, qualified: &str) -> Arc<Sharers> {
        let find = || {
            let name = qualified.rsplit(self.modules.grammar().separator).next().unwrap_or_default();
            let mut sharers = Sharers::default();
            for file in self.modules.catalog.files(&[Topic::Shares.key(first_word(name))]) {
                for &(at, name) in self.modules.module(file).shared.get(qualified).into_iter().flatten() {
                    let (holder, known) = (Ref { file, at }, sharers.partials.len());
                    let bindings = self.bindings(holder, name, View::Shared);
                    let defined =
                        |it: &&Bound| if let Expr::Defined(at) = it.value { Some(Ref { file, at }) } else { None };
                    sharers
                        .partials
                        .extend(bindings.iter().filter_map(defined).filter(|it| self.def(*it).has("partial")));
                    sharers.others.extend((sharers.partials.len() - known < bindings.len()).then_some((holder, name)));
                }
            }
            sharers.into()
        };
        self.modules.sharers.get(qualified.into(), find)
    }

    /// What the project has under a qualified name. Of several, those nearest to `from`.
    pub(super) fn shared(&self, qualified: &str, from: FileId) -> Option<Values> {
        let sharers = self.sharers(qualified);
        if let Some(&principal) = sharers.partials.first() {
            return Some(vec![Value::Defined(principal)]);
        }
        let (tree, mut places) = (self.modules.tree, sharers.others.clone());
        let is_hidden = |holder: Ref, it: &Bound| {
            let Expr::Defined(at) = it.value else { return false };
            let def = self.def(Ref { at, ..holder });
            holder.at == 0 && holder.file != from && (def.symbol.visibility == Some("private") || def.has("static"))
        };
        let bindings = |(holder, name): (Ref, Ustr)| {
            let mut all = self.bindings(holder, name, View::Shared);
            all.retain(|it| !is_hidden(holder, it));
            all
        };
        places.retain(|place| !bindings(*place).is_empty());
        let nearness = |place: &(Ref, Ustr)| shared_folders(tree.path(place.0.file), tree.path(from));
        let nearest = places.iter().map(nearness).max();
        places.retain(|place| Some(nearness(place)) == nearest);
        let values = distinct(places.iter().flat_map(|place| self.bound(bindings(*place), place.0)));
        let is_namespace = |it: &Value| it.defined().is_some_and(|it| self.def(it).is("namespace"));
        if places.is_empty() || values.iter().any(is_namespace) {
            let exists = !places.is_empty() || self.modules.catalog.has(Topic::Namespace.key(qualified));
            return exists.then(|| vec![Value::Namespace(qualified.into())]);
        }
        Some(values)
    }

    /// What the imports that hold in the whole project give. Those of the nearest file win.
    pub(super) fn in_prelude(&self, name: Ustr, from: FileId) -> Option<Values> {
        let (tree, mut files) = (self.modules.tree, self.modules.catalog.files(&[Topic::Tag.key(PRELUDE)]));
        files.sort_by_key(|&file| std::cmp::Reverse(shared_folders(tree.path(file), tree.path(from))));
        let is_prelude = |it: &&Bound| matches!(it.role, Role::Prelude(_));
        files.into_iter().map(Ref::top).find_map(|top| {
            let aliases: Vec<_> = self.bindings(top, name, View::Whole).into_iter().filter(is_prelude).collect();
            if aliases.is_empty() { self.through_wildcards(top, name) } else { Some(self.bound(aliases, top)) }
        })
    }
}
