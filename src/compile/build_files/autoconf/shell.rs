//! The shell in `configure.ac`: assignments, `if` with `test`, and `case`.

use globset::Glob;

use super::super::truth::{Truth, UNKNOWN, Word};
use super::{Script, arguments, is_in_word};
use crate::base::model::Target;

/// An open `if`, loop or `case`.
struct Block<'t> {
    outer: Truth,
    /// Whether no arm so far was taken.
    left: Truth,
    /// What a `case` is on.
    subject: &'t str,
}

/// The value of a variable that names the system.
fn system(variable: &str, target: Target) -> Option<String> {
    let (system, vendor) = match target {
        Target::Linux => ("linux-gnu", "pc"),
        Target::Macos => ("darwin24", "apple"),
        Target::Windows => ("mingw32", "w64"),
    };
    match variable {
        "host_os" | "target_os" => Some(system.into()),
        "host" | "target" => Some(format!("{}-{vendor}-{system}", std::env::consts::ARCH)),
        _ => None,
    }
}

fn is_match(value: &str, patterns: &str) -> bool {
    let matches = |pattern: &str| {
        let pattern = pattern.trim().trim_start_matches('(').replace(['"', '\''], "");
        Glob::new(&pattern).is_ok_and(|glob| glob.compile_matcher().is_match(value))
    };
    patterns.split('|').any(matches)
}

/// Whether an arm of a `case` is taken, if its subject is the system's name.
pub(crate) fn system_matches(subject: &str, patterns: &str, target: Target) -> Option<bool> {
    Some(is_match(&system(subject.strip_prefix('$')?, target)?, patterns))
}

/// What stands before a keyword such as `then`, and what follows it.
fn before<'t>(text: &'t str, keyword: &str) -> (&'t str, &'t str) {
    let is_whole =
        |&at: &usize| !text[..at].ends_with(is_in_word) && !text[at + keyword.len()..].starts_with(is_in_word);
    let at = text.match_indices(keyword).map(|found| found.0).find(is_whole);
    at.map_or((text, ""), |at| (&text[..at], &text[at + keyword.len()..]))
}

impl<'t> Script<'_, 't> {
    pub(super) fn read(&mut self, mut rest: &'t str, mut when: Truth) {
        if !self.reader.enter() {
            return;
        }
        let (mut open, mut wants_pattern) = (Vec::<Block>::new(), false);
        while let Some(first) = rest.chars().next() {
            let (word, after) = rest.split_at(rest.find(|it| !is_in_word(it)).unwrap_or(rest.len()));
            let mut arm = None;
            let after = match word {
                "fi" | "done" | "esac" => {
                    (when, wants_pattern) = (open.pop().map_or(when, |block| block.outer), false);
                    after
                }
                "" if first == '#' => rest.split_once('\n').map_or("", |it| it.1),
                _ if wants_pattern && !first.is_whitespace() => {
                    let (patterns, after) = rest.split_once(')').unwrap_or((rest, ""));
                    (arm, wants_pattern) = (open.last().map(|block| self.matches(block.subject, patterns)), false);
                    after
                }
                "" if first == '"' => rest[1..].split_once(['"', '\n']).map_or("", |it| it.1),
                "" => {
                    wants_pattern |= rest.starts_with(";;");
                    &rest[if rest.starts_with(";;") { 2 } else { first.len_utf8() }..]
                }
                "if" | "elif" => {
                    let (condition, after) = before(after, "then");
                    open.extend((word == "if").then_some(Block { outer: when, left: Truth::Always, subject: "" }));
                    arm = Some(self.test(condition));
                    after
                }
                "else" => {
                    arm = Some(Truth::Always);
                    after
                }
                "for" | "while" | "case" => {
                    let (subject, after) = before(after, if word == "case" { "in" } else { "do" });
                    open.push(Block { outer: when, left: Truth::Always, subject });
                    (when, wants_pattern) = (when.min(Truth::Unknown), word == "case");
                    after
                }
                _ if let Some(value) = after.strip_prefix('=') => self.assignment(word, value, when),
                // A function may never be called.
                _ if let Some(body) =
                    after.trim_start().strip_prefix("()").and_then(|it| it.trim_start().strip_prefix('{')) =>
                {
                    let is_one_line = body.lines().next().is_some_and(|line| line.trim_end().ends_with('}'));
                    let (body, after) = body.split_once(if is_one_line { "\n" } else { "\n}" }).unwrap_or((body, ""));
                    self.read(body, when.min(Truth::Unknown));
                    after
                }
                _ if let Some(inside) = after.strip_prefix('(') => {
                    let (arguments, after) = arguments(inside);
                    self.call(word, &arguments, when);
                    after
                }
                "test" => {
                    let (line, after) = after.split_at(after.find([';', '\n']).unwrap_or(after.len()));
                    self.read_after_test(line, when);
                    after
                }
                _ => {
                    self.call(word, &[], when);
                    after
                }
            };
            if let Some((holds, block)) = arm.zip(open.last_mut()) {
                (when, block.left) = (holds.min(block.left).min(block.outer), (!holds).min(block.left));
            }
            rest = if self.reader.spend(1 + (rest.len() - after.len()) / 32) { after } else { "" };
        }
        self.reader.leave();
    }

    /// Reads what follows the tests in `line`, which runs or not by their outcome.
    fn read_after_test(&mut self, line: &'t str, when: Truth) {
        let is_last = |&(at, _): &(usize, &str)| !line[at + 2..].trim_start().starts_with("test ");
        let Some((at, joint)) = ["&&", "||"].iter().filter_map(|it| line.match_indices(it).find(is_last)).min() else {
            return;
        };
        let (holds, rest) = (self.test(&line[..at]), &line[at + 2..]);
        let runs = if joint == "&&" { holds } else { !holds };
        self.read(rest, when.min(if rest.contains("&&") || rest.contains("||") { Truth::Unknown } else { runs }));
    }

    /// Sets a variable to the word that starts `text`, and gives what follows.
    fn assignment(&mut self, name: &str, text: &'t str, when: Truth) -> &'t str {
        let quoted = text.strip_prefix('"').and_then(|inner| inner.find('"')).map(|length| length + 2);
        let end = quoted.or_else(|| text.find([' ', '\t', '\n', ';'])).unwrap_or(text.len());
        self.set(name, self.expanded(&text[..end]).unwrap_or_else(Word::unknown), when);
        &text[end..]
    }

    /// A word that names at most one variable. Its truth says how certain its text is.
    fn expanded(&self, written: &str) -> Option<Word> {
        let plain = written.trim().replace(['"', '\'', '{', '}'], "");
        if plain.contains(['`', '(', '[']) {
            return None;
        }
        let Some((start, rest)) = plain.split_once('$') else { return Some(Word::new(plain, Truth::Always)) };
        if let Some(system) = system(rest, self.reader.target) {
            return Some(Word::new(format!("{start}{system}"), Truth::Always));
        }
        let mut live = self.variables.get(rest)?.iter().filter(|it| it.is_live());
        let value =
            live.next().filter(|it| it.truth > Truth::Unknown && it.text != UNKNOWN && live.next().is_none())?;
        Some(value.with_text(format!("{start}{}", value.text)))
    }

    pub(super) fn matches(&self, subject: &str, patterns: &str) -> Truth {
        match self.expanded(subject) {
            _ if patterns.trim() == "*" => Truth::Always,
            Some(value) if !patterns.contains('$') => {
                // Brackets are a class of characters or m4's quotes, by how many quotes are around them.
                let as_class = patterns.replace("[[", "[").replace("]]", "]").replace("@<:@", "[").replace("@:>@", "]");
                match [as_class, patterns.replace(['[', ']'], "")].map(|it| is_match(&value.text, &it)) {
                    [one, other] if one == other => value.truth.that(one),
                    _ => Truth::Unknown,
                }
            }
            _ => Truth::Unknown,
        }
    }

    /// Whether a command succeeds, if it is `test` with comparisons of strings, or several joined in one way.
    pub(super) fn test(&self, command: &str) -> Truth {
        let words: Vec<_> =
            command.trim().trim_end_matches(';').split_whitespace().filter(|it| *it != "test").collect();
        let (is_and, is_or) = (|it: &&str| matches!(*it, "&&" | "-a"), |it: &&str| matches!(*it, "||" | "-o"));
        let each = words.split(|it| is_and(it) || is_or(it)).map(|it| self.comparison(it).unwrap_or(Truth::Unknown));
        let truth = match (words.iter().any(is_and), words.iter().any(is_or)) {
            (true, true) => None,
            (true, false) => each.min(),
            (false, _) => each.max(),
        };
        truth.unwrap_or(Truth::Unknown)
    }

    fn comparison(&self, words: &[&str]) -> Option<Truth> {
        Some(match *words {
            ["true" | "false"] => Truth::Always.that(words[0] == "true"),
            [operator @ ("-z" | "-n"), value] => {
                let value = self.expanded(value)?;
                value.truth.that(value.text.is_empty() == (operator == "-z"))
            }
            [left, operator @ ("=" | "==" | "!="), right] => {
                let (left, right) = (self.expanded(left)?, self.expanded(right)?);
                left.truth.min(right.truth).that((left.text == right.text) != (operator == "!="))
            }
            _ => return None,
        })
    }
}
