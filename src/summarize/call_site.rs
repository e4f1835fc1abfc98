//! Cuts a call out of its caller: the whole statement, after those that set up its arguments.
//! It goes by brackets and line ends, which mean much the same in every language.

use std::ops::Range;

/// How far a statement may run on either side of its call, and how far back an argument is looked for.
const STATEMENT_LINES: usize = 16;
const SET_UP_LINES: usize = 30;
const MOST_SET_UPS: usize = 3;
/// A call that takes more shows little of how it is meant to be used.
const MOST_BYTES: usize = 400;

/// `line` counts from 0 in `source`, which starts with the caller's head. None if the statement is too long to show.
pub(super) fn excerpt(source: &str, line: usize, callee: &str) -> Option<String> {
    let first = line.saturating_sub(SET_UP_LINES);
    let lines: Vec<_> = source.lines().skip(first).take(line - first + STATEMENT_LINES + 1).map(str::trim).collect();
    let call = statement(&lines, line - first)?;
    let mut shown = vec![joined(&lines[call.clone()])];
    let arguments = code_of(&shown[0]);
    let mut open: Vec<_> = variables(arguments.split_once(callee).map_or(&*arguments, |(_, rest)| rest)).collect();
    let (mut bytes, mut next) = (shown[0].len(), call.start);
    for at in (usize::from(first == 0)..call.start).rev() {
        let code = code_of(lines[at]);
        if at >= next || !open.iter().any(|name| starts(&code, name) || may_change(&code, name)) {
            continue;
        }
        open.retain(|name| !starts(&code, name));
        let Some(range) = statement(&lines, at) else { break };
        let set_up = joined(&lines[range.start..range.end.min(next)]);
        // What comes before a statement that is left out would mislead.
        if shown.len() > MOST_SET_UPS || bytes + set_up.len() > MOST_BYTES {
            break;
        }
        (bytes, next) = (bytes + set_up.len(), range.start);
        shown.push(set_up);
    }
    shown.reverse();
    (bytes <= MOST_BYTES).then(|| shown.join("\n"))
}

/// The lines of the statement that line `at` is in.
fn statement(lines: &[&str], at: usize) -> Option<Range<usize>> {
    let code = |at: usize| code_of(lines[at]);
    let runs_on = |at: usize| {
        let next = lines.get(at + 1).copied().unwrap_or_default();
        code(at).ends_with([',', '(', '[', '=', '&', '|', '+', '-', '?', '\\'])
            || next.starts_with(['.', '?', '&', '|'])
    };
    lines.get(at)?;
    let (mut start, mut end) = (at, at + 1);
    while end - start <= STATEMENT_LINES {
        let (mut depth, mut least) = (0, 0);
        for bracket in (start..end).map(code).collect::<String>().chars() {
            depth += i32::from(matches!(bracket, '(' | '[')) - i32::from(matches!(bracket, ')' | ']'));
            least = least.min(depth);
        }
        if start > 0 && (least < 0 || runs_on(start - 1)) {
            start -= 1;
        } else if end < lines.len() && (depth > 0 || runs_on(end - 1)) {
            end += 1;
        } else {
            return Some(start..end);
        }
    }
    None
}

/// A statement on one line, unless a comment or a directive needs its line end.
fn joined(lines: &[&str]) -> String {
    let needs_line_ends = lines.iter().any(|line| line.contains("//") || line.contains('#'));
    lines.join(if needs_line_ends { "\n" } else { " " })
}

/// Without its comments and the insides of its literals.
fn code_of(text: &str) -> String {
    let (mut code, mut rest) = (String::new(), text);
    while let Some(next) = rest.chars().next() {
        let closer = match next {
            '"' => "\"",
            '\'' if rest[1..].chars().take(3).any(|it| it == '\'') => "'",
            '/' if rest.starts_with("/*") => "*/",
            '/' if rest.starts_with("//") => "\n",
            '#' => "\n",
            _ => {
                code.push(next);
                rest = &rest[next.len_utf8()..];
                continue;
            }
        };
        let inside = &rest[1..];
        let end = inside.match_indices(closer).find(|(at, _)| !inside[..*at].ends_with('\\'));
        rest = end.map_or("", |(at, _)| &inside[at + closer.len()..]);
        code.push_str(if matches!(next, '"' | '\'') { "\"\"" } else { " " });
    }
    code.trim().to_owned()
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The names that are not members of something.
fn variables(code: &str) -> impl Iterator<Item = &str> {
    let pieces = code.split(|letter| !is_in_name(letter) && !matches!(letter, '.' | '>'));
    let names = pieces.filter_map(|piece| piece.split(['.', '>']).next());
    names.filter(|name| name.starts_with(|first: char| is_in_name(first) && !first.is_ascii_digit()))
}

/// What stands before and after each use of a variable.
fn uses<'c>(code: &'c str, name: &str) -> impl Iterator<Item = (&'c str, &'c str)> {
    let around = code.match_indices(name).map(|(at, found)| (&code[..at], &code[at + found.len()..]));
    let is_whole = |(before, after): &(&str, &str)| {
        !before.ends_with(|it| is_in_name(it) || it == '.' || it == '>') && !after.starts_with(is_in_name)
    };
    around.filter(is_whole).map(|(before, after)| (before, after.trim_start()))
}

/// Whether a line declares the variable or gives it a new value, so that nothing before it matters.
fn starts(code: &str, name: &str) -> bool {
    uses(code, name).any(|(before, after)| {
        let is_assigned = after.starts_with(":=") || after.starts_with('=') && !after.starts_with("==");
        let is_type = |word: &str| !word.contains(['(', '=']) && !matches!(word, "return" | "delete" | "goto");
        let is_declared = before.starts_with(is_in_name)
            && before.split_whitespace().all(is_type)
            && after.starts_with([';', '[', '(', '{']);
        is_assigned || is_declared
    })
}

/// Whether a line changes the variable or a part of it, or only hands it to a function, which may fill it.
fn may_change(code: &str, name: &str) -> bool {
    const CHANGES: [&str; 8] = ["++", "--", "+=", "-=", "*=", "/=", "|=", "&="];
    let head = code.split('(').next().unwrap_or_default().trim_end();
    let is_bare_call = code.contains('(') && !head.contains([' ', '=']) && !code.ends_with(['{', ':']);
    let is_bare_call = is_bare_call && !matches!(head, "if" | "while" | "for" | "switch" | "return");
    uses(code, name).any(|(before, after)| {
        let is_part_assigned = before.is_empty() && after.contains(" = ");
        let is_passed = is_bare_call && after.starts_with([',', ')']);
        is_part_assigned || is_passed || before.ends_with("(&") || CHANGES.iter().any(|it| after.starts_with(it))
    })
}

#[cfg(test)]
mod tests {
    use super::excerpt;

    const CALLER: &str = "int run(int n)
{
    RANGE range;
    char text[8];
    int unrelated = 3;
    start(&range, 16);
    int size =
        n * 2; /* no ) here */
    unrelated++;
    if (ready(\")\") &&
        add(&range,
            text, size) == 0) {
        return 1;
    }
}";

    #[test]
    fn a_call_comes_whole_after_what_sets_up_its_arguments() {
        let expected = "char text[8];\nstart(&range, 16);\nint size = n * 2; /* no ) here */\n\
                        if (ready(\")\") && add(&range, text, size) == 0) {";
        assert_eq!(excerpt(CALLER, 10, "add").unwrap(), expected);
    }

    #[test]
    fn what_fills_or_changes_an_argument_is_shown() {
        let caller = "void f(int v) {\nchar text[8];\nfill(v, text);\nif (is_odd(text))\nlog();\nadd(text);\n}";
        assert_eq!(excerpt(caller, 5, "add").unwrap(), "char text[8];\nfill(v, text);\nadd(text);");
        let caller = "int f(int v) {\nint k = 1;\nk += v;\nreturn add(k);\n}";
        assert_eq!(excerpt(caller, 3, "add").unwrap(), "int k = 1;\nk += v;\nreturn add(k);");
    }

    #[test]
    fn it_needs_no_semicolons() {
        let caller = "def run(n):\n    other = 1\n    size = n * 2\n    add(size,\n        3)\n    return other";
        assert_eq!(excerpt(caller, 3, "add").unwrap(), "size = n * 2\nadd(size, 3)");
    }

    #[test]
    fn a_statement_is_never_cut_short() {
        assert_eq!(excerpt(&format!("void f(void) {{\nadd({}0);\n}}", "1,\n".repeat(40)), 1, "add"), None);
        assert_eq!(excerpt("void f(void) {}", 5, "add"), None);
    }
}
