//! All that a model is told about a function: its text, its comment, what it uses, and the facts in it.

mod annotations;
mod asserts;
mod branches;
mod comments;
mod effects;
mod locate;
mod probe;
mod slice;
mod statements;
mod usage;
mod v1;

use std::ops::Range;

pub(super) use asserts::arguments;
pub(super) use comments::is_marked_internal;
pub(super) use effects::{is_contained, is_library_function};
pub(crate) use probe::{Caller, Restated, load_mark, restate, runtime};
pub(super) use probe::{Purities, check_conditions, instrument};
pub(super) use slice::Parts;
pub(super) use usage::usages;
pub(super) use v1::describe_v1;

use super::ir::{Op, Span};
use super::lex::{self, Lexer};
use super::lower::Origins;
use super::parse::{self, Field, Kind, Node};
use super::preprocess::{Defined, Invocation, Token};
use super::resolve::{Resolver, Scope, Want};
use super::script::Script;
use super::unit::{self, Source};
use super::workspace::{Item, Workspace};
use crate::base::model::{Definition, Detail, Fact, FactKind, Incidental, Origin};
use crate::base::source::FileId;
use crate::lang::catalog::Key;
use crate::lang::censor::UNSHOWN;
use crate::lang::{Anatomy, Function, incidental, questions};
use locate::Locator;
use slice::{Expansion, Slice};

/// Longer code is cut where it is quoted in a fact.
const MAX_TEXT_BYTES: usize = 240;

/// One function, with everything that it is described from.
struct Subject<'s, 'w> {
    workspace: &'w Workspace<'w>,
    resolver: &'s Resolver<'w>,
    source: &'s Source<'s>,
    expansion: &'s Expansion<'s>,
    item: Item<'w>,
    script: &'s Script,
    /// After expansion, with attributes still in place.
    tokens: &'s [Token<'s>],
    /// Its definition and the body in it, unless it did not parse.
    node: Option<Node<'s, 's>>,
}

pub(super) fn describe<'w>(workspace: &'w Workspace<'w>, functions: &[Function]) -> Vec<Detail> {
    examine(workspace, functions, |subject| subject.detail())
}

pub(super) fn dissect<'w>(workspace: &'w Workspace<'w>, functions: &[Function]) -> Vec<Anatomy> {
    examine(workspace, functions, |subject| Anatomy { needs: subject.needs(), ..subject.flow() })
}

/// Hands `work` each of some functions of one unit. Its tokens are not kept, so it is preprocessed again.
fn examine<'w, T: Default>(
    workspace: &'w Workspace<'w>,
    functions: &[Function],
    work: impl Fn(&Subject<'_, 'w>) -> T,
) -> Vec<T> {
    examine_by(locate::defines, workspace, functions, work)
}

fn examine_by<'w, T: Default>(
    defines: locate::Defines,
    workspace: &'w Workspace<'w>,
    functions: &[Function],
    work: impl Fn(&Subject<'_, 'w>) -> T,
) -> Vec<T> {
    let items: Vec<_> = functions.iter().map(|&function| workspace.item(function)).collect();
    let Some(unit) = items.first().map(|first| first.unit) else { return Vec::new() };
    let resolver = &Resolver::new(workspace, unit);
    let described = unit::preprocessed(&workspace.files, unit.view, true, |source| {
        let (expansion, mut locator) = (&Expansion::new(source), Locator::new(source, defines));
        let describe = |&item: &Item<'w>| {
            let ((tokens, node), script) = (locator.locate(item), source.script(item.span.file));
            work(&Subject { workspace, resolver, source, expansion, item, script, tokens, node })
        };
        items.iter().map(describe).collect()
    });
    described.unwrap_or_else(|_| items.iter().map(|_| T::default()).collect())
}

/// What a statement tests, without the parentheses that its syntax needs.
fn tested<'s, 'a>(statement: Node<'s, 'a>) -> Option<Node<'s, 'a>> {
    let condition = statement.field(Field::Condition)?;
    let is_wrapped = matches!(condition.kind(), Kind::ParenthesizedExpression | Kind::ConditionClause);
    condition.children().last().filter(|_| is_wrapped).or(Some(condition))
}

fn fact(kind: FactKind, text: impl Into<String>, line: u32) -> Fact {
    Fact { kind, text: text.into(), expr: None, origin: None, line, via: None, incidental: None }
}

fn condition(kind: FactKind, origin: Origin, text: impl Into<String>, expr: Option<String>, line: u32) -> Fact {
    Fact { expr, origin: Some(origin), ..fact(kind, text, line) }
}

impl<'s, 'w> Subject<'s, 'w> {
    fn detail(&self) -> Detail {
        let prototypes = self.resolver.prototypes(self.item);
        let Slice { context, cut } = self.slice();
        let detail = Detail {
            language: if self.item.unit.view.cpp { "cpp" } else { "c" }.into(),
            signature: super::symbols::signature(self.item).unwrap_or_default(),
            source: self.source_text().into(),
            comment: self.comment(&prototypes),
            context,
            facts: self.facts(&prototypes),
            fingerprint: String::new(),
        };
        let fingerprint = slice::fingerprint(&detail, &cut);
        let unshown = self.unshown_macros(&detail.context);
        Detail { fingerprint, context: [detail.context, unshown].concat(), ..detail }
    }

    /// The slice only names a long logging macro, and the censor needs the text of all that is behind it.
    fn unshown_macros(&self, context: &[Definition]) -> Vec<Definition> {
        let is_logging =
            |it: &Definition| it.kind == "macro" && incidental::of_macro(&it.name) == Some(Incidental::Logging);
        if !context.iter().any(is_logging) {
            return Vec::new();
        }
        let (mut seen, mut macros) = (foldhash::HashSet::default(), Vec::new());
        for invocation in self.invocations() {
            let Defined { script, directive, file } = invocation.definition;
            let (name, text) = (invocation.name, script.slice(directive.rest, directive.end));
            if seen.insert(text) {
                let file = file.map_or("<command line>", |file| self.workspace.files.tree.path(file)).into();
                let text = format!("#define {}", lex::squeeze(text));
                macros.push(Definition { kind: UNSHOWN.into(), name: name.into(), file, line: 0, text: text.into() });
            }
        }
        macros
    }

    /// Its whole lines, but for other declarations on them.
    fn source_text(&self) -> &'s str {
        let (script, Span { start, end, .. }) = (self.script, self.item.span);
        let line_start = script.lines().line_start(start);
        let line_end =
            script.text[end as usize..].find('\n').map_or(script.text.len() as u32, |rest| end + rest as u32);
        let before = script.slice(line_start, start);
        let follows_other = before.contains([';', '{', '}']) || before.contains("*/") && !before.contains("/*");
        let precedes_other = Lexer::within(&script.text, end, line_end).any(|token| token.text != ";");
        script.slice(if follows_other { start } else { line_start }, if precedes_other { end } else { line_end })
    }

    fn facts(&self, prototypes: &[Item<'w>]) -> Vec<Fact> {
        let mut facts = self.annotations(prototypes);
        facts.extend(self.entry_asserts());
        facts.extend(self.statement_facts(&self.resolver.calls(self.item).calls, true));
        let is_plain_effect = |fact: &&Fact| fact.kind == FactKind::Effect && fact.incidental.is_none();
        let plain: Vec<_> = facts.iter().filter(is_plain_effect).map(|fact| fact.text.clone()).collect();
        facts.retain(|fact| fact.incidental.is_none() || !plain.contains(&fact.text));
        let mut seen = foldhash::HashSet::default();
        facts.retain(|fact| seen.insert((fact.kind, fact.text.clone(), fact.expr.clone())));
        facts
    }

    /// The macros that it uses, also through others.
    fn invocations(&self) -> impl Iterator<Item = &Invocation<'s>> {
        let all = self.source.output.invocations.iter();
        all.filter(|it| it.file == self.item.span.file && self.range().contains(&it.start))
    }

    fn range(&self) -> Range<u32> {
        self.item.span.start..self.item.span.end
    }

    fn line(&self, token: &Token) -> u32 {
        if token.file == self.item.span.file {
            self.script.lines().line_of(token.offset)
        } else {
            self.item.span.first_line
        }
    }

    /// As written, unless that is only part of a macro.
    fn text_of(&self, node: Node) -> String {
        let tokens = node.tokens();
        let is_whole = |token: Option<&Token>, neighbour: Option<&Token>| {
            token.is_some_and(|it| it.via().is_none() || neighbour.is_none_or(|other| other.via() != it.via()))
        };
        let span = self
            .source
            .span(tokens)
            .filter(|span| span.file == self.item.span.file && is_whole(tokens.last(), node.next_token()));
        let mut text =
            span.map_or_else(|| parse::spell(tokens), |span| lex::squeeze(self.script.slice(span.start, span.end)));
        if text.len() > MAX_TEXT_BYTES {
            text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
            text.push_str("...");
        }
        text
    }

    /// Lends the text of a file.
    fn with_text<T: Default>(&self, file: FileId, work: impl FnOnce(&Script) -> T) -> T {
        if file == self.item.span.file {
            return work(self.script);
        }
        self.note_text(file);
        self.workspace.files.with_script(file, work).unwrap_or_default()
    }

    /// Says that the description rests on the very text of a file. Its own unit's is covered by that unit's digests.
    fn note_text(&self, file: FileId) {
        if file != self.item.span.file || !self.workspace.files.is_unit(file) {
            questions::ask([Key::text(self.workspace.files.tree.path(file))]);
        }
    }

    /// The types and values that a bare name means there.
    fn data_named(&self, name: &str, scope: &Scope<'w>, want: Want) -> impl Iterator<Item = Item<'w>> + use<'w> {
        let found = self.resolver.find_name(name.into(), scope, want).into_iter();
        found.map(|found| found.item).filter(|item| item.function().is_none())
    }

    fn is_local(&self, name: &str) -> bool {
        self.item.body().is_some_and(|body| body.locals.iter().any(|local| local.name == name))
    }

    fn is_parameter(&self, name: &str) -> bool {
        self.item.function().is_some_and(|function| function.params.iter().any(|param| param.name == name))
    }

    /// Whether the body has a node of this kind, for what the tokens alone do not show.
    fn does(&self, is_it: impl Fn(Op) -> bool) -> Option<u32> {
        self.item.body()?.nodes.iter().find(|expr| is_it(expr.op)).map(|expr| expr.line)
    }
}
