//! From each place that calls to its targets, or to a hint where those are not known.

mod doubts;
mod macros;
mod targets;

use super::Modules;
use super::ir::Expr;
use super::module::{Ref, Site, Use};
use super::resolve::distinct;
use crate::base::model::ConnectionType;
use crate::lang::{Call, Calls, Hint, Target};
use targets::{Found, Otherwise};

/// The note of a call that was not resolved for that reason.
pub(super) const PAST_LIMIT: &str = "what it calls is past the limit of the search";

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

    fn add_site(&self, site: &Site, found: Found, calls: &mut Calls) {
        let Found { named, overriders, otherwise, is_doubtful, is_cut } = found;
        let (number, line) = (calls.next_site(), site.line);
        let call = |connection_type, name, target| Call::new(number, line, connection_type, name, target);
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
            // A limit may only have cut the type of an object that no function of the project could be a method of.
            _ if is_cut && !matches!(site.callee, Expr::Member(_, name) if self.files_with(&name).is_empty()) => {
                let candidates = self.doubt(site, Otherwise::Unknown).unwrap_or_default();
                Some(format!("{PAST_LIMIT}: {candidates}").trim_end_matches([':', ' ']).into())
            }
            _ => self.doubt(site, otherwise),
        };
        let Some(note) = doubt else {
            return calls.calls.push(call(ConnectionType::Direct, site.text, Target::External));
        };
        calls.calls.push(call(ConnectionType::Indirect, site.text, Target::Unresolved));
        if !calls.hints.iter().any(|hint| hint.line == line && *hint.expression == *site.text) {
            calls.hints.push(Hint::dynamic_call(line, site.text.to_string(), note, false));
        }
    }
}
