//! From each place that calls to its targets, or to a hint where those are not known.

mod macros;
mod targets;

use ustr::Ustr;

use super::Modules;
use super::grammar::Sharing;
use super::ir::Expr;
use super::module::{Ref, Site, Use};
use super::resolve::{Resolver, distinct};
use crate::lang::{Call, Calls, Hint, Target};
use crate::model::ConnectionType;
use targets::{Found, Otherwise};

/// How many files are read for the namesakes that a hint lists.
const MAX_CANDIDATE_FILES: usize = 8;

const UNKNOWN_TYPE: &str = "its object's type is not known";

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

    fn add_site(&self, site: &Site, Found { named, overriders, otherwise, is_doubtful }: Found, calls: &mut Calls) {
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
            _ if is_doubtful || named.len() > steps.len().max(1) => {
                (ConnectionType::Indirect, ConnectionType::Override)
            }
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
                    let is_for_any = self.def(it).extends.is_some() && Resolver::new(self).principal(it) == it;
                    (is_for_any || class.is_some_and(|class| class.is("impl")))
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
