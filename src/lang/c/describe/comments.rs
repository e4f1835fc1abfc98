//! A function's doc comment, without its markers.

use std::ops::Range;

use super::super::lex::Lexer;
use super::super::script::Script;
use super::super::workspace::Item;
use super::Subject;

impl<'w> Subject<'_, 'w> {
    /// Those of the prototype and of the definition, where they differ.
    pub(super) fn comment(&self, prototypes: &[Item<'w>]) -> String {
        self.comment_by(prototypes, |script, item| {
            let is_in_header = !self.workspace.files.is_unit(item.span.file);
            if is_in_header && item.body().is_none() { around(script, item) } else { above(script, item.span.start) }
        })
    }

    /// The same, where `find` gives a declaration's comment on other lines than its own.
    pub(super) fn comment_by(&self, prototypes: &[Item<'w>], find: impl Fn(&Script, Item) -> String) -> String {
        let mut comments: Vec<String> = Vec::new();
        for &item in prototypes.iter().chain([&self.item]) {
            let found = self.with_text(item.span.file, |script| [find(script, item), beside(script, item)]);
            comments.extend(found.into_iter().filter(|comment| !comment.is_empty()));
        }
        comments.dedup();
        comments.join("\n\n")
    }
}

/// Whether the comment above a declaration says that users are not to call it.
pub(in crate::lang::c) fn is_marked_internal(script: &Script, item: Item) -> bool {
    let comment = above(script, item.span.start).to_lowercase();
    comment.split(['.', ':', ',', '\n']).next() == Some("internal")
        || ["for internal use", "internal use only", "@internal", "\\internal"].iter().any(|it| comment.contains(it))
}

/// A prototype's comment. Some headers put it below, with a blank line after it and none before it.
fn around(script: &Script, prototype: Item) -> String {
    let before = script.slice(0, prototype.span.start);
    let comment = place_above(before);
    let is_apart = before[comment.end..].matches('\n').count() > 1;
    if !is_apart && !comment.is_empty() {
        return strip_markers(&before[comment]);
    }
    if let Some(comment) = below(script.slice(prototype.span.end, script.text.len() as u32)) {
        return strip_markers(comment);
    }
    let earlier = before[..comment.start].trim_end();
    let is_anothers = earlier.ends_with(");") && below(&before[earlier.len()..]).is_some();
    if is_anothers { String::new() } else { strip_markers(&before[comment]) }
}

/// The comment that starts on the second line of `rest`, if a blank line or the end of the file follows it.
fn below(rest: &str) -> Option<&str> {
    let (_, text) = rest.split_once('\n').filter(|(line, _)| line.trim().is_empty())?;
    let text = text.trim_start_matches([' ', '\t']);
    let end = if text.starts_with("/*") {
        text.find("*/")? + 2
    } else {
        let lines = text.split_inclusive('\n').take_while(|line| line.trim_start().starts_with("//"));
        text[..lines.map(str::len).sum()].trim_end().len()
    };
    let mut after = text[end..].split_inclusive('\n').take(2);
    (end > 0 && after.all(|line| line.trim().is_empty() && line.ends_with('\n'))).then_some(&text[..end])
}

/// The comment that ends on the line before `start`, or one blank line before it.
pub(super) fn above(script: &Script, start: u32) -> String {
    let before = script.slice(0, start);
    strip_markers(&before[place_above(before)])
}

fn place_above(before: &str) -> Range<usize> {
    let text = before.trim_end();
    if before[text.len()..].matches('\n').count() > 2 {
        return 0..0;
    }
    let line_start = |end: usize| text[..end].rfind('\n').map_or(0, |newline| newline + 1);
    let mut first = text.len();
    if let Some(open) = text.strip_suffix("*/").and_then(|rest| rest.rfind("/*")) {
        first = if text[line_start(open)..open].trim().is_empty() { open } else { first };
    } else {
        let mut end = text.len();
        while text[line_start(end)..end].trim_start().starts_with("//") {
            first = line_start(end);
            let Some(previous) = first.checked_sub(1) else { break };
            end = previous;
        }
    }
    // What opens a file and stands apart is about the file.
    if text[..first].trim().is_empty() && before[text.len()..].matches('\n').count() > 1 {
        0..0
    } else {
        first..text.len()
    }
}

/// A comment between the parameters and the body, or after a prototype on its line.
fn beside(script: &Script, item: Item) -> String {
    if item.body().is_none() {
        let rest = script.slice(item.span.end, script.text.len() as u32).lines().next().unwrap_or_default().trim();
        return if rest.starts_with("//") || rest.starts_with("/*") && rest.ends_with("*/") {
            strip_markers(rest)
        } else {
            String::new()
        };
    }
    let mut previous_end = item.span.start;
    for token in Lexer::within(&script.text, item.span.start, item.span.end) {
        if token.text == "{" {
            return strip_markers(script.slice(previous_end, token.offset));
        }
        previous_end = token.end();
    }
    String::new()
}

fn strip_markers(comment: &str) -> String {
    let strip = |line: &str| {
        let line = line.trim().trim_end_matches("--*/").trim_end_matches("*/").trim_start_matches("/*++");
        let line = line
            .strip_prefix("/*")
            .or(line.strip_prefix("//"))
            .unwrap_or(line)
            .trim_start_matches(['/', '*', '!', '<'])
            .trim();
        if line.chars().any(char::is_alphanumeric) { line.to_owned() } else { String::new() }
    };
    let mut lines: Vec<_> = comment.lines().map(strip).collect();
    lines.dedup_by(|a, b| a.is_empty() && b.is_empty());
    lines.join("\n").trim().to_owned()
}
