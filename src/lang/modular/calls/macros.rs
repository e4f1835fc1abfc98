//! The calls that are made through macros.

use super::super::ir::Expr;
use super::super::module::{Ref, Site, Use};
use super::super::resolve::{Resolver, Value, Values, distinct};
use super::super::{Modules, Topic};
use super::targets::{Found, Otherwise};
use crate::base::source::shared_folders;
use crate::lang::Calls;

impl Modules<'_> {
    /// The macros that an invocation names: those in scope, or else the project's of that name.
    pub(in super::super) fn macros(&self, name: &Expr, scope: Ref) -> Vec<Ref> {
        let is_macro = |it: &Ref| self.def(*it).is("macro");
        let seen: Values = Resolver::new(self).named(name, scope).into_iter().flat_map(|it| it.1).collect();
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
    pub(super) fn add_macro(&self, invocation: &Site, caller: Ref, calls: &mut Calls) {
        let (mut macros, mut next, first) = (self.macros(&invocation.callee, caller), 0, calls.calls.len());
        if macros.is_empty() {
            let site = Site { kind: Use::Call, callee: Expr::Unknown, arguments: None, ..*invocation };
            return self.add_site(&site, Found { otherwise: Otherwise::Library, ..Found::default() }, calls);
        }
        let mut reached = Vec::new();
        while let Some(&definition) = macros.get(next) {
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
}
