//! Finds a function's tokens and syntax again, in a unit that has been preprocessed anew.

use super::super::ir::Span;
use super::super::lower::Origins;
use super::super::parse::{self, Kind, Node, Syntax};
use super::super::preprocess::Token;
use super::super::unit::Source;
use super::super::workspace::Item;

/// Whether some tokens are the definition of a name. One macro may give several that mention it.
pub(super) type Defines = fn(&[Token], &str) -> bool;

pub(super) fn defines(tokens: &[Token], name: &str) -> bool {
    let head = &tokens[..parse::body_start(tokens).unwrap_or(0)];
    let has_several_tokens = name.starts_with('~') || name.starts_with("operator");
    head.iter().any(|token| token.text == name || has_several_tokens && name.ends_with(token.text))
}

/// A top-level declaration.
struct Chunk<'s> {
    span: Span,
    tokens: &'s [Token<'s>],
    cpp: bool,
}

pub(super) struct Locator<'s> {
    source: &'s Source<'s>,
    defines: Defines,
    /// Those that are compiled, then those of each arm that is not.
    chunks: Vec<Chunk<'s>>,
    /// Their places in `chunks` by file and start, each with the furthest end in its file so far.
    by_start: Vec<(usize, u32)>,
    /// The last chunk that was parsed, since the methods of a class share one.
    parsed: Option<(usize, Option<Syntax<'s>>)>,
}

impl<'s> Locator<'s> {
    pub fn new(source: &'s Source<'s>, defines: Defines) -> Self {
        let skipped = source.inactive.iter().map(|(arm, tokens)| (tokens, source.is_cpp(&source.output.arms[*arm])));
        let mut chunks = Vec::new();
        for (tokens, cpp) in std::iter::once((&source.output.tokens, source.view.cpp)).chain(skipped) {
            for chunk in parse::chunks(tokens, cpp, Default::default()).into_iter().filter(|it| !it.is_namespace) {
                let tokens = &tokens[chunk.tokens];
                chunks.extend(source.span(tokens).map(|span| Chunk { span, tokens, cpp }));
            }
        }
        let mut by_start: Vec<_> = chunks.iter().map(|chunk| chunk.span.end).enumerate().collect();
        by_start.sort_by_key(|&(at, _)| (chunks[at].span.file, chunks[at].span.start));
        for next in 1..by_start.len() {
            let ((before, furthest), (at, end)) = (by_start[next - 1], by_start[next]);
            if chunks[before].span.file == chunks[at].span.file {
                by_start[next].1 = end.max(furthest);
            }
        }
        Self { source, defines, chunks, by_start, parsed: None }
    }

    /// Its tokens after expansion, and its definition unless that does not parse.
    pub fn locate(&mut self, function: Item<'s>) -> (&'s [Token<'s>], Option<Node<'_, 's>>) {
        let Some(at) = self.chunk_of(function) else { return (&[], None) };
        let Chunk { span, tokens, cpp } = self.chunks[at];
        if self.parsed.as_ref().is_none_or(|parsed| parsed.0 != at) {
            let starts_outside =
                |class: &Item| class.span.file != span.file || !(span.start..span.end).contains(&class.span.start);
            let class = function.parent().filter(starts_outside).map(|class| class.name.as_str());
            self.parsed = Some((at, parse::parse(tokens, cpp, class, parse::Extent::Whole, self.source.arena).ok()));
        }
        let is_there = |node: &Node| {
            let span = self.source.span(node.tokens());
            span.is_some_and(|span| span.end == function.span.end && span.start >= function.span.start)
                && mentions(node.tokens(), function)
        };
        let nodes = self.parsed.iter().flat_map(|parsed| &parsed.1).flat_map(|syntax| syntax.root().descendants());
        let nodes: Vec<_> = nodes.filter(|node| node.kind() == Kind::FunctionDefinition).filter(is_there).collect();
        let node = nodes.iter().find(|node| (self.defines)(node.tokens(), &function.name)).or(nodes.first());
        (within(tokens, function.span), node.copied())
    }

    fn chunk_of(&self, function: Item) -> Option<usize> {
        let (span, span_of) = (function.span, |at: usize| self.chunks[at].span);
        let after =
            self.by_start.partition_point(|&(at, _)| (span_of(at).file, span_of(at).start) < (span.file, span.end));
        let near = self.by_start[..after].iter().rev();
        let near = near.take_while(|&&(at, furthest)| span_of(at).file == span.file && furthest > span.start);
        let mut found: Vec<_> = near.map(|it| it.0).filter(|&at| span_of(at).end > span.start).collect();
        found.retain(|&at| mentions(self.chunks[at].tokens, function));
        found.sort_unstable();
        let outermost = std::iter::successors(Some(function), |item| item.parent()).last().unwrap_or(function);
        let is_it = |at: &&usize| {
            let tokens = self.chunks[**at].tokens;
            (self.defines)(tokens, &outermost.name) && !within(tokens, span).is_empty()
        };
        found.iter().find(is_it).or(found.first()).copied()
    }
}

fn mentions(tokens: &[Token], function: Item) -> bool {
    tokens.iter().any(|token| function.name.ends_with(token.text))
}

fn within<'t, 'a>(tokens: &'t [Token<'a>], span: Span) -> &'t [Token<'a>] {
    let inside = |token: &Token| token.file == span.file && (span.start..span.end).contains(&token.offset);
    match (tokens.iter().position(inside), tokens.iter().rposition(inside)) {
        (Some(first), Some(last)) => &tokens[first..=last],
        _ => &[],
    }
}
