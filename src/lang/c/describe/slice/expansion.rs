//! A preprocessed unit, arranged so that the macros at a place are found without a search.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::excerpt::{Cited, Quote, Rank};
use crate::base::model::{Definition, Incidental};
use crate::base::source::FileId;
use crate::lang::c::ir::Span;
use crate::lang::c::lex;
use crate::lang::c::preprocess::{Arm, Defined, Invocation, Token};
use crate::lang::c::script::MacroKey;
use crate::lang::c::unit::Source;
use crate::lang::incidental;

/// The address of the directive, and the name, since all assumed macros share one.
type QuoteKey = (usize, String);

/// A logging macro whose definitions are longer than this, all together, is only named.
const MAX_LOGGING_BYTES: usize = 200;

/// A macro's use that is in no other's arguments.
pub(super) struct Use {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
    /// Its own, and those that it leads to.
    invocations: Range<usize>,
}

pub(in crate::lang::c::describe) struct Expansion<'s> {
    pub(super) source: &'s Source<'s>,
    /// By file and start. A file that is included twice has each of its uses twice.
    uses: Vec<Use>,
    macros: RefCell<HashMap<QuoteKey, Option<Arc<Quote>>>>,
    /// By a use's first invocation.
    cited: RefCell<HashMap<usize, Arc<[Cited]>>>,
}

impl<'s> Expansion<'s> {
    pub fn new(source: &'s Source<'s>) -> Self {
        let mut uses: Vec<Use> = Vec::new();
        for (at, &Invocation { file, start, end, written, .. }) in source.output.invocations.iter().enumerate() {
            match uses.last_mut() {
                Some(last) if !written || last.file == file && last.start < start && start < last.end => {
                    (last.end, last.invocations.end) = (last.end.max(end), at + 1);
                }
                _ => uses.push(Use { file, start, end, invocations: at..at + 1 }),
            }
        }
        uses.sort_by_key(|it| (it.file, it.start));
        Self { source, uses, macros: RefCell::default(), cited: RefCell::default() }
    }

    /// The use that a place is in, once for each time that its file was included.
    pub(super) fn uses_at(&self, file: FileId, offset: u32) -> &[Use] {
        let before = &self.uses[..self.uses.partition_point(|it| (it.file, it.start) <= (file, offset))];
        match before.last() {
            Some(last) if last.file == file && offset < last.end => {
                &before[before.partition_point(|it| (it.file, it.start) < (file, last.start))..]
            }
            _ => &[],
        }
    }

    pub(super) fn use_of(&self, token: &Token) -> Option<&Use> {
        self.uses_at(token.file, token.offset).first()
    }

    /// The uses that start in `span`, but for those in an arm within it that is not compiled.
    pub(super) fn uses_in(&self, span: Span) -> impl Iterator<Item = &Use> {
        let from = |offset| self.uses.partition_point(|it| (it.file, it.start) < (span.file, offset));
        let skipped: Vec<_> = self.arms_in(span).into_iter().filter(|arm| !arm.active).collect();
        self.uses[from(span.start)..from(span.end)].iter().filter(move |it| {
            let before = &skipped[..skipped.partition_point(|arm| arm.text.start <= it.start)];
            before.last().is_none_or(|arm| arm.text.end <= it.start)
        })
    }

    /// The arms that start in `span`, but for those within one that is not compiled.
    pub(super) fn arms_in(&self, span: Span) -> Vec<&'s Arm<'s>> {
        let (mut arms, mut skipped_to) = (Vec::new(), 0);
        for arm in self.source.arms.starting_in(span.file, span.start..span.end) {
            if arm.text.start >= skipped_to {
                arms.push(arm);
                if !arm.active {
                    skipped_to = arm.text.end;
                }
            }
        }
        arms
    }

    /// The arms that a place is in, innermost first.
    pub(super) fn arms_around(&self, file: FileId, offset: u32) -> impl Iterator<Item = &'s Arm<'s>> {
        self.source.arms.around(file, offset)
    }

    /// The definition that the compiled text ends with.
    pub(super) fn in_force(&self, name: &str) -> Option<Defined<'s>> {
        let (output, key) = (&self.source.output, MacroKey::of(name));
        let displaced = output.displaced.iter().find(|it| it.0 == key).map(|it| it.1);
        let defined = displaced.or(output.macros.get(key))?;
        let is_skipped = |file| self.arms_around(file, defined.directive.start).any(|arm| !arm.active);
        (!defined.file.is_some_and(is_skipped)).then_some(defined)
    }

    /// Of the copies of one use, that which gave `tokens`, or all if the tokens do not tell.
    pub(super) fn copies_giving<'u>(copies: &'u [Use], tokens: &[Token]) -> &'u [Use] {
        let via = tokens.iter().find_map(Token::via);
        let at = via.and_then(|via| copies.iter().position(|it| it.invocations.contains(&via)));
        at.map_or(copies, |at| &copies[at..=at])
    }

    /// The macros that a use goes through.
    pub(super) fn macros_of(&self, used: &Use) -> Arc<[Cited]> {
        let cite = || {
            let invocations = &self.source.output.invocations[used.invocations.clone()];
            let (mut own, mut in_arguments, mut seen) = (Vec::new(), Vec::new(), foldhash::HashSet::default());
            for invocation in invocations {
                let Some(quote) =
                    self.quote(invocation.name, invocation.definition).filter(|it| seen.insert(Arc::as_ptr(it)))
                else {
                    continue;
                };
                let cited = Cited { quote, rank: if invocation.written { Rank::Written } else { Rank::Behind } };
                if invocation.start == used.start { own.push(cited) } else { in_arguments.push(cited) }
            }
            shorten_logging(invocations[0].name, &mut own);
            own.into_iter().chain(in_arguments).collect()
        };
        self.cited.borrow_mut().entry(used.invocations.start).or_insert_with(cite).clone()
    }

    /// Absent if the definition tells a reader nothing.
    pub(super) fn quote(&self, name: &str, defined: Defined) -> Option<Arc<Quote>> {
        let Defined { script, directive, file } = defined;
        let make = || {
            let (files, parsed) = (self.source.files, defined.parsed()?);
            let is_predefined = file.is_none() && files.is_predefined(script);
            let is_annotation = parsed.body.is_empty() && name.starts_with('_');
            // focal's own stand-ins for `offsetof` and the like are not what a compiler has.
            let is_assert = std::ptr::eq(script, files.assert_header());
            let uses_argument = parsed.body.iter().any(|piece| piece.param.is_some());
            if is_annotation || is_predefined && parsed.params.is_some() || is_assert && uses_argument {
                return None;
            }
            let text = if is_assert {
                "/* NDEBUG is defined, so assert does nothing. */".into()
            } else if std::ptr::eq(script, files.assumed_definition()) {
                format!("#define {name} 1")
            } else {
                format!("#define {}", lex::squeeze(script.slice(directive.rest, directive.end)))
            };
            let (path, line) = match file {
                Some(file) => (files.tree.path(file), script.lines().line_of(directive.start)),
                None if is_predefined || is_assert => ("<built-in>", 0),
                None => ("<command line>", 0),
            };
            let definition =
                Definition { kind: "macro".into(), name: name.into(), file: path.into(), line, text: text.into() };
            Some(Arc::new(Quote::new(definition, file.map(|file| (file, directive.start..directive.end)))))
        };
        let key = (std::ptr::from_ref(directive).addr(), name.to_owned());
        self.macros.borrow_mut().entry(key).or_insert_with(make).clone()
    }
}

/// Puts a note in place of a logging macro that expands to a page.
fn shorten_logging(name: &str, macros: &mut Vec<Cited>) {
    let bytes: usize = macros.iter().map(|it| it.quote.definition.text.len()).sum();
    if bytes <= MAX_LOGGING_BYTES || incidental::of_macro(name) != Some(Incidental::Logging) {
        return;
    }
    let text = format!("/* The macro {name} is too long to show. */").into();
    let note = Quote::new(Definition { text, ..macros[0].quote.definition.clone() }, None);
    macros.iter_mut().for_each(|it| it.rank = Rank::Unshown);
    macros.push(Cited { quote: note.into(), rank: Rank::Written });
}
