//! Blanks out `#if` directives for a parser that cannot follow them, with every byte left in its place.

pub(crate) fn blank(bytes: &mut [u8]) {
    bytes.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
}

/// Whether an arm is whole statements or members, so that it can stand after the arm before it.
fn is_whole(arm: &[u8]) -> bool {
    let text = String::from_utf8_lossy(arm);
    let lines: Vec<_> =
        text.lines().map(|line| line.split("//").next().unwrap_or(line).trim()).filter(|it| !it.is_empty()).collect();
    let count = |mark| lines.iter().map(|line| line.matches(mark).count()).sum::<usize>();
    lines.first().is_none_or(|first| !first.starts_with(['{', ';', '=', '.', ':']) && !first.starts_with("else"))
        && lines.last().is_none_or(|last| last.ends_with([';', '}']) || last.ends_with("@end"))
        && count('{') == count('}')
        && count('(') == count(')')
}

/// One `#if` that has not ended.
struct Open {
    arm_start: usize,
    /// Whether the arm's condition is plainly false.
    is_dead: bool,
    has_kept: bool,
    /// Whether all that was kept is whole.
    takes_more: bool,
}

/// Every arm stays, unless it is `#if false` or is only part of a statement that an earlier arm has given.
pub(crate) fn flattened(text: &str) -> Vec<u8> {
    let (mut bytes, mut open, mut start) = (text.as_bytes().to_vec(), Vec::<Open>::new(), 0);
    for line in text.split_inclusive('\n') {
        let (from, to) = (start, start + line.len());
        start = to;
        let mut words = line
            .trim_start()
            .strip_prefix('#')
            .unwrap_or_default()
            .split(|c: char| !c.is_alphanumeric())
            .filter(|it| !it.is_empty());
        let Some(directive @ ("if" | "ifdef" | "ifndef" | "elif" | "else" | "endif")) = words.next() else { continue };
        let is_dead = matches!((words.next(), words.next()), (Some("false" | "0"), None)) && !line.contains('!');
        blank(&mut bytes[from..to]);
        let (mut has_kept, mut takes_more) = (false, true);
        if let Some(ended) = open.pop_if(|_| !directive.starts_with("if")) {
            let (arm, is_first) = (&mut bytes[ended.arm_start..from], !ended.has_kept);
            let is_whole = is_whole(arm);
            // To drop an arm that has a whole block would hide code, while to keep it is at worst a syntax error.
            let is_kept = !ended.is_dead && (is_first || ended.takes_more && is_whole || arm.contains(&b'}'));
            (has_kept, takes_more) = (ended.has_kept || is_kept, ended.takes_more && (is_whole || !is_kept));
            if !is_kept {
                blank(arm);
            }
        }
        open.extend((directive != "endif").then_some(Open { arm_start: to, is_dead, has_kept, takes_more }));
    }
    bytes
}
