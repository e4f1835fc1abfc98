//! A header is analysed once, as one includer sees it. This finds the macros that a function's own unit has otherwise.

use std::sync::Arc;

use foldhash::HashSet;

use super::excerpt::{Cited, Quote, Rank};
use super::expansion::Expansion;
use super::walk::Walk;
use crate::base::model::Definition;
use crate::lang::c::ir::{Decl, Entity, Name};
use crate::lang::c::lex::{Class, Lexer};
use crate::lang::c::script::Action;

/// A macro that a conditional tests, with its definition where the header was analysed.
#[derive(Clone)]
pub(super) struct Tested(Name, Option<Arc<Quote>>);

impl Tested {
    pub fn all(expansion: &Expansion, decl: &Decl) -> Vec<Self> {
        let mut arms: Vec<_> = expansion.arms_around(decl.span.file, decl.span.start).collect();
        if !matches!(decl.entity, Entity::Function(_) | Entity::Namespace) {
            arms.extend(expansion.arms_in(decl.span));
        }
        let mut names = Vec::new();
        for condition in arms.into_iter().map(|arm| arm.condition()) {
            names.extend(Lexer::new(&condition).filter(|it| it.class == Class::Word).map(|it| Name::from(it.text)));
        }
        names.sort_unstable();
        names.dedup();
        names.into_iter().map(|name| Self(name, quote_in_force(expansion, &name))).collect()
    }
}

fn quote_in_force(expansion: &Expansion, name: &str) -> Option<Arc<Quote>> {
    expansion.quote(name, expansion.in_force(name)?)
}

impl Walk<'_, '_> {
    /// Puts the definitions of the unit that `own` is of in the place of the others.
    pub fn override_macros(&mut self, own: &Expansion) {
        let source = own.source;
        // Headers define macros as the unit goes on, and only flags and the unit itself set them for a header.
        let is_setting = |quote: &Quote| quote.place.as_ref().is_none_or(|place| source.files.is_unit(place.0));
        let differs = |name: &str, theirs: Option<&Quote>| match (theirs, quote_in_force(own, name)) {
            (Some(theirs), Some(ours)) => theirs.hash != ours.hash && !is_redefined(own, name),
            (Some(theirs), None) => is_setting(theirs),
            (None, Some(ours)) => is_setting(&ours),
            (None, None) => false,
        };
        let (mut replaced, mut names, mut notes) = (HashSet::default(), Vec::new(), Vec::new());
        for &(item, _) in &self.reached {
            let header = item.unit.view.subject;
            if item.unit.view.host == source.view.host || !source.output.seen.contains(&header) {
                continue;
            }
            let part = self.part(item);
            for Cited { quote, .. } in [&part.head].into_iter().chain(&part.tail).flat_map(|it| &self.taken(it).quotes)
            {
                let name = &quote.definition.name;
                if quote.definition.kind == "macro" && own.in_force(name).is_some() && differs(name, Some(quote)) {
                    replaced.insert(Arc::as_ptr(quote));
                    names.push(Name::from(name));
                }
            }
            for Tested(name, _) in part.tested.iter().filter(|it| differs(&it.0, it.1.as_deref())) {
                names.push(*name);
                let text = format!("/* {} is shown as another file sees it, where {name} differs. */", item.name);
                let note = Definition { kind: "conditional".into(), ..self.definition(item, &text) };
                notes.push(Arc::new(Quote::new(note, None)));
            }
        }
        self.quotes.retain(|(cited, _)| !replaced.contains(&Arc::as_ptr(&cited.quote)));
        let mut seen = HashSet::default();
        while let Some(name) = names.pop() {
            let Some(quote) = quote_in_force(own, &name).filter(|_| seen.insert(name)) else { continue };
            let words = Lexer::new(&quote.definition.text).filter(|token| token.class == Class::Word);
            names.extend(words.map(|word| Name::from(word.text)));
            notes.push(quote);
        }
        self.quotes.extend(notes.into_iter().map(|quote| (Cited { quote, rank: Rank::Written }, 1)));
    }
}

/// Whether the file that defines it also undefines it, so that the header may have met another definition.
fn is_redefined(expansion: &Expansion, name: &str) -> bool {
    expansion.in_force(name).is_some_and(|defined| {
        let mut directives = defined.script.directives.iter();
        defined.file.is_some()
            && directives.any(|it| it.key == defined.directive.key && matches!(it.action, Action::Undef))
    })
}
