//! Generator expressions, such as `$<$<PLATFORM_ID:Linux>:epoll.c>`.

use super::super::MAX_DEPTH;
use super::super::truth::{Truth, UNKNOWN, Word, only};
use super::condition::constant;
use super::variables::{compiler_name, system_name};
use crate::base::model::Target;

/// The list that `words` give. An expression may span several of them.
pub(super) fn evaluate(words: &[Word], target: Target) -> Vec<Word> {
    let (mut results, mut rest) = (Vec::new(), words.iter());
    let opened = |text: &str| text.matches("$<").count() as isize - text.matches('>').count() as isize;
    while let Some(word) = rest.next() {
        if !word.text.contains("$<") {
            results.push(word.clone());
            continue;
        }
        let (mut whole, mut open) = (word.clone(), opened(&word.text));
        while open > 0 {
            let Some(next) = rest.next() else { break };
            open += opened(&next.text);
            whole.text = whole.text + ";" + &next.text;
            if next.truth != word.truth {
                whole.truth = whole.truth.min(Truth::Unknown);
            }
        }
        results.extend(only(whole.truth, list(&whole.text, target, 0)));
    }
    results
}

/// The parts between the separators that are in no inner expression.
fn split(text: &str, separator: u8) -> Vec<&str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, byte) in text.bytes().enumerate() {
        if byte == b'<' && text[..at].ends_with('$') {
            depth += 1;
        } else if byte == b'>' && depth > 0 {
            depth -= 1;
        } else if byte == separator && depth == 0 {
            parts.push(&text[start..at]);
            start = at + 1;
        }
    }
    parts.push(&text[start..]);
    parts
}

/// What comes before and after the colon, if the text is one expression.
fn expression(text: &str) -> Option<(&str, &str)> {
    let inner = text.strip_prefix("$<")?.strip_suffix('>')?;
    let head = split(inner, b':')[0];
    (split(inner, b'>').len() == 1).then(|| (head, inner.get(head.len() + 1..).unwrap_or_default()))
}

fn list(text: &str, target: Target, depth: usize) -> Vec<Word> {
    let one = |text: &str| {
        let Some((head, rest)) = expression(text).filter(|_| depth < MAX_DEPTH) else {
            let Some((before, _)) = text.split_once("$<") else { return vec![Word::new(text, Truth::Always)] };
            let after = text.rsplit('>').next().filter(|after| !after.contains("$<")).unwrap_or_default();
            return vec![Word::new(format!("{before}{UNKNOWN}{after}"), Truth::Always)];
        };
        let inner = |text| list(text, target, depth + 1);
        match (head, &split(rest, b',')[..]) {
            ("BUILD_INTERFACE" | "BUILD_LOCAL_INTERFACE", _) => inner(rest),
            ("INSTALL_INTERFACE", _) => Vec::new(),
            ("IF", &[test, then, otherwise]) => {
                let truth = holds(test, target, depth + 1);
                [only(truth, inner(then)), only(!truth, inner(otherwise))].concat()
            }
            _ => only(holds(head, target, depth + 1), inner(rest)),
        }
    };
    split(text, b';').into_iter().filter(|part| !part.is_empty()).flat_map(one).collect()
}

/// A variable that was replaced in it may have been an option, so only the system makes it certain.
fn holds(text: &str, target: Target, depth: usize) -> Truth {
    let Some((head, rest)) = expression(text).filter(|_| depth < MAX_DEPTH) else {
        return if matches!(text, "0" | "1") { Truth::ByDefault.that(text == "1") } else { Truth::Unknown };
    };
    let operands = split(rest, b',');
    let each = || operands.iter().map(|operand| holds(operand, target, depth + 1));
    let is_plain = !rest.contains(UNKNOWN) && !rest.contains("$<");
    match (head, &operands[..]) {
        ("NOT", _) => !holds(rest, target, depth + 1),
        ("AND", _) => each().min().unwrap_or(Truth::Unknown),
        ("OR", _) => each().max().unwrap_or(Truth::Unknown),
        _ if !is_plain => Truth::Unknown,
        ("BOOL", _) => Truth::ByDefault.that(constant(rest) != Some(false)),
        ("STREQUAL", [left, right]) => Truth::ByDefault.that(left == right),
        ("PLATFORM_ID", names) => Truth::Always.that(names.contains(&system_name(target))),
        ("C_COMPILER_ID" | "CXX_COMPILER_ID", names) => Truth::ByDefault.that(names.contains(&compiler_name(target))),
        _ => Truth::Unknown,
    }
}
