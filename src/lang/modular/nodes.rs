//! Small questions about syntax nodes and words, which every language asks.

use tree_sitter::Node;

use crate::base::words::listed;
use crate::lang::Hint;

pub(crate) fn text_of<'t>(node: Node, text: &'t str) -> &'t str {
    text.get(node.byte_range()).unwrap_or_default()
}

/// On one line, and cut if it is long.
pub(crate) fn squeezed(written: &str) -> String {
    const MAX_BYTES: usize = 240;
    let line = written[..written.floor_char_boundary(4 * MAX_BYTES)].split_whitespace().collect::<Vec<_>>().join(" ");
    if line.len() > MAX_BYTES { format!("{}...", &line[..line.floor_char_boundary(MAX_BYTES)]) } else { line }
}

pub(crate) fn quoted(node: Node, text: &str) -> String {
    squeezed(text_of(node, text))
}

/// A callee on one line. A method of a literal or of a long chain of calls keeps only its name.
pub(crate) fn abridged(node: Node, text: &str) -> String {
    const MAX_BYTES: usize = 60;
    let written = text_of(node, text);
    let name = &written[written.trim_end_matches(|c| is_in_word(c) || "?!".contains(c)).len()..];
    let is_long = written.len() > MAX_BYTES || written.contains('\n') || written.starts_with(['"', '\'', '[']);
    let is_member = written[..written.len() - name.len()].trim_end().ends_with('.');
    if is_long && is_member && !name.is_empty() { format!("(...).{name}") } else { squeezed(written) }
}

pub(crate) fn line_of(node: Node) -> u32 {
    node.start_position().row as u32 + 1
}

pub(crate) fn end_line_of(node: Node) -> u32 {
    node.end_position().row as u32 + 1
}

/// The note of a `string_key_dispatch` hint.
pub(crate) const BY_KEY: &str = "what is called is looked up by a key";

pub(crate) fn hint_about(node: Node, text: &str, kind: &'static str, note: &str) -> Hint {
    Hint { kind, line: end_line_of(node), expression: quoted(node, text), note: note.into(), resolved: false }
}

/// Without comments.
pub(crate) fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

/// The children whose kind is one of the space-separated `kinds`.
pub(crate) fn children_of<'n>(node: Node<'n>, kinds: &str) -> Vec<Node<'n>> {
    node.named_children(&mut node.walk()).filter(|child| listed(kinds, child.kind())).collect()
}

pub(crate) fn child_of<'n>(node: Node<'n>, kinds: &str) -> Option<Node<'n>> {
    node.named_children(&mut node.walk()).find(|child| listed(kinds, child.kind()))
}

/// The named children at a field.
pub(crate) fn fields<'n>(node: Node<'n>, field: &str) -> Vec<Node<'n>> {
    node.children_by_field_name(field, &mut node.walk()).filter(Node::is_named).collect()
}

/// The children of the node at a field.
pub(crate) fn children_at<'n>(node: Node<'n>, field: &str) -> Vec<Node<'n>> {
    node.child_by_field_name(field).map(children).unwrap_or_default()
}

/// The children of the first child whose kind is one of `kinds`.
pub(crate) fn children_in<'n>(node: Node<'n>, kinds: &str) -> Vec<Node<'n>> {
    child_of(node, kinds).map(children).unwrap_or_default()
}

/// Whether a keyword or a mark is among its children.
pub(crate) fn has_token(node: Node, token: &str) -> bool {
    node.children(&mut node.walk()).any(|child| child.kind() == token)
}

/// Whether it is the left side of an assignment, which is a node of this kind.
pub(crate) fn is_assigned(node: Node, assignment: &str) -> bool {
    node.parent().is_some_and(|it| it.kind() == assignment && it.child_by_field_name("left") == Some(node))
}

pub(crate) fn ancestors(node: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(node.parent(), Node::parent)
}

pub(crate) fn enclosing<'n>(node: Node<'n>, kinds: &str) -> Option<Node<'n>> {
    ancestors(node).find(|it| listed(kinds, it.kind()))
}

/// What is between a string literal's quotes, or `None` for anything else.
pub(crate) fn string_of<'t>(node: Node, text: &'t str) -> Option<&'t str> {
    let written = Some(text_of(node, text).trim_start_matches('@')).filter(|_| node.kind().contains("string"))?;
    ['"', '\'', '`'].into_iter().find_map(|quote| written.strip_prefix(quote)?.strip_suffix(quote))
}

/// The comments and nodes of the kind `decorator` that lead up to a node with no blank line, nearest first.
pub(crate) fn leading<'n>(node: Node<'n>, decorator: &str) -> Vec<Node<'n>> {
    // A line comment may hold its line's end.
    let last_row = |it: Node| it.end_position().row - usize::from(it.end_position().column == 0 && it.end_byte() > 0);
    let before = |below: &Node<'n>| {
        // A comment at the head of a block may stand outside it.
        let outside = || below.parent().filter(|it| it.start_byte() == below.start_byte())?.prev_named_sibling();
        let it = below.prev_named_sibling().or_else(outside)?;
        let ends_a_line = it.prev_sibling().is_some_and(|code| last_row(code) == it.start_position().row);
        let is_doc = last_row(it) > it.start_position().row;
        let is_near = last_row(it) + 1 + usize::from(is_doc) >= below.start_position().row;
        (it.kind() == decorator || it.kind().ends_with("comment") && is_near && !ends_a_line).then_some(it)
    };
    std::iter::successors(before(&node), before).collect()
}

/// The comment above a node and its decorators, without its marks.
pub(crate) fn comment_above(node: Node, decorator: &str, text: &str) -> String {
    let above = leading(node, decorator);
    let lines = above.iter().rev().filter(|it| it.kind() != decorator).flat_map(|it| text_of(*it, text).lines());
    let bare = lines.map(|line| line.trim().trim_end_matches("*/").trim_start_matches(['/', '*', '#', '!']).trim());
    bare.collect::<Vec<_>>().join("\n").trim().into()
}

pub(crate) fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$')
}

/// Each word, with all the text before it and after it.
pub(crate) fn words_in(text: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let start = from + text[from..].find(is_in_word)?;
        from = text[start..].find(|c| !is_in_word(c)).map_or(text.len(), |length| start + length);
        Some((&text[..start], &text[start..from], &text[from..]))
    })
}

/// What follows each use of a keyword, up to one of `ends`.
pub(crate) fn heads_after<'t>(keyword: &str, ends: &'static str, text: &'t str) -> impl Iterator<Item = &'t str> {
    let uses = text.match_indices(keyword).filter(move |(at, _)| !text[..*at].ends_with(is_in_word));
    let rests = uses.map(|(at, found)| &text[at + found.len()..]).filter(|rest| !rest.starts_with(is_in_word));
    rests.filter_map(move |rest| rest[..rest.floor_char_boundary(1000)].split(|c| ends.contains(c)).next())
}

pub(crate) fn words_after<'t>(keyword: &str, ends: &'static str, text: &'t str) -> impl Iterator<Item = Vec<&'t str>> {
    heads_after(keyword, ends, text).map(|head| words_in(head).map(|word| word.1).collect())
}

/// The parts of a text between the separators that are in no bracket or string.
pub(crate) fn split_outside(text: &str, separator: char) -> Vec<&str> {
    let (mut open, mut in_string, mut is_escaped) = (0, false, false);
    let is_separator = move |c| {
        in_string ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        if !in_string {
            open += i32::from(matches!(c, '[' | '(' | '{')) - i32::from(matches!(c, ']' | ')' | '}'));
        }
        open == 0 && !in_string && c == separator
    };
    text.split(is_separator).collect()
}

/// The whole of a name that has no word.
pub(crate) fn first_word(name: &str) -> &str {
    words_in(name).next().map_or(name, |word| word.1)
}

/// A decorator's last name, and its first argument if that is a string.
pub(crate) fn decorator_parts(decorator: &str) -> (&str, Option<&str>) {
    let (name, arguments) = decorator.split_once('(').unwrap_or((decorator, ""));
    let between = |quote| Some(arguments.trim_start().strip_prefix(quote)?.split_once(quote)?.0);
    (crate::base::selector::last_name(name).trim(), ['"', '\'', '`'].into_iter().find_map(between))
}
