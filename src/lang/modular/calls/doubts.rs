//! Whether a call with no known target is a hint, or a library's.

use ustr::Ustr;

use super::super::module::{Ref, Site};
use super::super::resolve::{Resolver, distinct};
use super::super::{Modules, grammar::Sharing, ir::Expr};
use super::targets::Otherwise;

/// How many files are read for the namesakes that a hint lists.
const MAX_CANDIDATE_FILES: usize = 8;
const MAX_CANDIDATES: usize = 64;

impl Modules<'_> {
    /// The note for a hint, or `None` if none of the project's functions can be meant.
    pub(super) fn doubt(&self, site: &Site, otherwise: Otherwise) -> Option<String> {
        let grammar = self.grammar();
        let (doubt, (mut names, is_cut)) = match (otherwise, &site.callee) {
            (Otherwise::Unknown, Expr::Member(_, name)) => {
                let may_be_member = |it| self.def(it).is("method") || !grammar.is_typed;
                ("its object's type is not known", self.namesakes(*name, site, &may_be_member))
            }
            (Otherwise::Unknown | Otherwise::Held, _) => return Some("what it holds is not known".into()),
            // What the library's types derive from is not known, so what is added to one may be another's too.
            (_, Expr::Member(_, name)) if grammar.has_extensions && grammar.sharing == Sharing::Project => {
                let found = self.namesakes(*name, site, &|it| self.adds_to_library(it));
                ("its object's bases are not known", Some(found).filter(|found| !found.0.is_empty())?)
            }
            _ => return None,
        };
        names.extend(is_cut.then_some("and more"));
        (!names.is_empty()).then(|| format!("{doubt}; candidates: {}", names.join(", ")))
    }

    fn adds_to_library(&self, function: Ref) -> bool {
        let resolver = Resolver::new(self);
        match self.def(function).extends {
            Some(_) => resolver.principal(function) == function,
            None => resolver.class_around(function).is_some_and(|class| self.def(class).is("impl")),
        }
    }

    /// Their qualified names, and whether there may be more.
    fn namesakes(&self, name: Ustr, site: &Site, may_be_meant: &dyn Fn(Ref) -> bool) -> (Vec<&str>, bool) {
        let (files, arguments) =
            (self.files_with(&name), site.arguments.as_ref().filter(|_| self.grammar().overloads_by_count));
        let is_meant = |it: &Ref| may_be_meant(*it) && arguments.is_none_or(|all| Resolver::new(self).takes(*it, all));
        let named = |&file| self.module(file).functions_named(name).iter().map(move |&at| Ref { file, at });
        let mut all = files.iter().take(MAX_CANDIDATE_FILES).flat_map(named).filter(is_meant);
        let names = distinct(all.by_ref().take(MAX_CANDIDATES).map(|it| &*self.def(it).symbol.qualified_name));
        (names, files.len() > MAX_CANDIDATE_FILES || all.next().is_some())
    }
}
