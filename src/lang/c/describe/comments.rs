//! A function's doc comment, without its markers.

use super::super::lex::Lexer;
use super::super::script::Script;
use super::super::workspace::Item;
use super::Subject;

impl<'w> Subject<'_, 'w> {
    /// Those of the prototype and of the definition, where they differ.
    pub(super) fn comment(&self, prototypes: &[Item<'w>]) -> String {
        let mut comments: Vec<String> = Vec::new();
        for &item in prototypes.iter().chain([&self.item]) {
            let found = self.with_text(item.span.file, |script| [above(script, item.span.start), beside(script, item)]);
            comments.extend(found.into_iter().filter(|comment| !comment.is_empty()));
        }
        comments.dedup();
        comments.join("\n\n")
    }
}

/// The comment that ends on the line before `start`, or one blank line before it.
pub(super) fn above(script: &Script, start: u32) -> String {
    let before = script.slice(0, start);
    let text = before.trim_end();
    if before[text.len()..].matches('\n').count() > 2 {
        return String::new();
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
        String::new()
    } else {
        strip_markers(&text[first..])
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
