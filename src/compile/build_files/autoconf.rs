//! The definitions that `configure.ac` would make: by the checks that the system's files answer, and by `AC_DEFINE`.
//!
//! The shell's conditions are not known, but for a `case` on the system.

use super::automake::system_matches;
use super::checks::size_of;
use super::truth::{Truth, Word};
use super::{BUILD, Reader};

/// What every `configure` checks for unasked.
const USUAL_HEADERS: &str = "stdio.h stdlib.h string.h inttypes.h stdint.h strings.h sys/stat.h sys/types.h unistd.h";

struct Script<'r> {
    reader: &'r Reader<'r>,
    header: Option<String>,
    flags: Vec<Word>,
}

/// An open `if`, loop or `case`.
struct Block<'t> {
    outer: Truth,
    /// What a `case` is on, and whether no arm so far was taken.
    case: Option<(&'t str, Truth)>,
}

pub(super) fn configure(reader: &Reader, text: &str) {
    let is_code = |line: &&str| !line.trim_start().starts_with('#');
    let lines: Vec<_> = text.lines().filter(is_code).map(|line| line.split("dnl ").next().unwrap_or(line)).collect();
    let mut script = Script { reader, header: None, flags: Vec::new() };
    if text.contains("AC_INIT") {
        script.headers(USUAL_HEADERS, Truth::Always);
        script.read(&lines.join("\n"), Truth::Always);
    }
    reader.configure(&script.header.unwrap_or_else(|| format!("{BUILD}/configure.h")), script.flags);
}

/// The arguments of a macro, each less one pair of brackets, and what follows. `text` starts after the parenthesis.
fn arguments(text: &str) -> (Vec<&str>, &str) {
    let (mut all, mut start, mut quotes, mut depth) = (Vec::new(), 0, 0, 0);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'[' => quotes += 1,
            b']' => quotes -= 1,
            _ if quotes > 0 => {}
            b'(' => depth += 1,
            b')' if depth > 0 => depth -= 1,
            b',' | b')' if depth == 0 => {
                let argument = text[start..at].trim();
                all.push(argument.strip_prefix('[').and_then(|it| it.strip_suffix(']')).unwrap_or(argument).trim());
                start = at + 1;
                if byte == b')' {
                    return (all, &text[start..]);
                }
            }
            _ => {}
        }
    }
    (Vec::new(), "")
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// As it ends a macro's name.
fn capitals(name: &str) -> String {
    name.trim().replace('*', "P").replace(|letter| !is_in_word(letter), "_").to_ascii_uppercase()
}

/// The headers that a check's own lines include.
fn included(lines: &str) -> Vec<&str> {
    let written = lines.split('<').skip(1).filter_map(|rest| Some(rest.split_once('>')?.0));
    written.chain(USUAL_HEADERS.split(' ')).collect()
}

fn truth_of(answer: Option<bool>) -> Truth {
    answer.map_or(Truth::Unknown, |holds| Truth::Always.that(holds))
}

impl Script<'_> {
    fn read(&mut self, mut rest: &str, mut when: Truth) {
        if !self.reader.enter() {
            return;
        }
        let (mut open, mut wants_pattern) = (Vec::<Block>::new(), false);
        while let Some(first) = rest.chars().next().filter(|_| self.reader.spend(1)) {
            let (word, after) = rest.split_at(rest.find(|it| !is_in_word(it)).unwrap_or(rest.len()));
            if wants_pattern && !first.is_whitespace() && word != "esac" {
                let (patterns, after) = rest.split_once(')').unwrap_or((rest, ""));
                if let Some(Block { outer, case: Some((subject, left)) }) = open.last_mut() {
                    let holds = truth_of(system_matches(subject, patterns, self.reader.target));
                    (when, *left) = (holds.min(*left).min(*outer), (!holds).min(*left));
                }
                (rest, wants_pattern) = (after, false);
                continue;
            }
            rest = match word {
                "" if first == '"' => rest[1..].split_once(['"', '\n']).map_or("", |it| it.1),
                "" => {
                    wants_pattern |= rest.starts_with(";;");
                    &rest[if rest.starts_with(";;") { 2 } else { first.len_utf8() }..]
                }
                "if" | "for" | "while" => {
                    open.push(Block { outer: when, case: None });
                    when = when.min(Truth::Unknown);
                    after
                }
                "case" if let Some((subject, after)) = after.split_once(" in") => {
                    open.push(Block { outer: when, case: Some((subject, Truth::Always)) });
                    wants_pattern = true;
                    after
                }
                "fi" | "done" | "esac" => {
                    (when, wants_pattern) = (open.pop().map_or(when, |block| block.outer), false);
                    after
                }
                _ if let Some(inside) = after.strip_prefix('(') => {
                    let (arguments, after) = arguments(inside);
                    self.reader.spend((inside.len() - after.len()) / 32);
                    self.call(word, &arguments, when);
                    after
                }
                _ => after,
            };
        }
        self.reader.leave();
    }

    fn call(&mut self, name: &str, arguments: &[&str], when: Truth) {
        let (checks, argument) = (self.reader.checks, |at: usize| arguments.get(at).copied().unwrap_or_default());
        let items = || argument(0).split(',').map(|it| it.trim().trim_matches(['[', ']']));
        let has = |symbol: &str| {
            let present: Vec<_> =
                included(argument(3)).into_iter().filter(|it| checks.has_headers(&[it]) == Some(true)).collect();
            truth_of(checks.has_symbol(symbol, &present))
        };
        let found = match name.trim_end_matches("_ONCE") {
            _ if when < Truth::Unknown => return,
            "AC_CONFIG_HEADERS" | "AC_CONFIG_HEADER" | "AM_CONFIG_HEADER" => {
                return self.header = argument(0).split([' ', ':']).next().map(str::to_owned);
            }
            "AC_DEFINE" | "AC_DEFINE_UNQUOTED" if !argument(1).contains(['$', '`', '\n']) => {
                return self.define(argument(0), arguments.get(1).copied().unwrap_or("1"), when);
            }
            "AC_CHECK_SIZEOF" if let Some(size) = size_of(argument(0), self.reader.target) => {
                return self.define(&format!("SIZEOF_{}", capitals(argument(0))), &size.to_string(), when);
            }
            "AS_CASE" => {
                let mut left = when;
                for arm in arguments.get(1..).unwrap_or_default().chunks(2) {
                    let patterns = if arm.len() == 2 { arm[0] } else { "*" };
                    let holds = truth_of(system_matches(argument(0), patterns, self.reader.target));
                    self.read(arm[arm.len() - 1], holds.min(left));
                    left = left.min(!holds);
                }
                return;
            }
            "AC_CHECK_HEADERS" => self.headers(argument(0), when),
            "AC_CHECK_HEADER" => truth_of(checks.has_headers(&[argument(0)])),
            // One that the C library lacks may be another's.
            "AC_CHECK_FUNC" => truth_of(checks.has_function(argument(0))).max(Truth::Unknown),
            "AC_CHECK_FUNCS" | "AC_REPLACE_FUNCS" => {
                let names = argument(0).split_whitespace().filter(|it| *it != "\\");
                self.each("HAVE_", names, when, |it| truth_of(checks.has_function(it)).max(Truth::Unknown))
            }
            "AC_CHECK_DECLS" => self.each("HAVE_DECL_", items(), when, has),
            "AC_CHECK_TYPES" | "AC_CHECK_MEMBERS" => {
                self.each("HAVE_", items(), when, |it| has(it.rsplit([' ', '.']).next().unwrap_or(it)))
            }
            _ => return,
        };
        self.read(argument(1), when.min(found));
        self.read(argument(2), when.min(!found));
    }

    fn headers(&mut self, names: &str, when: Truth) -> Truth {
        let checks = self.reader.checks;
        self.each("HAVE_", names.split_whitespace().filter(|it| *it != "\\"), when, |it| {
            truth_of(checks.has_headers(&[it]))
        })
    }

    /// Defines a macro for each name that passes a check, and gives the outcome if all have the same.
    fn each<'t>(
        &mut self,
        start: &str,
        names: impl Iterator<Item = &'t str>,
        when: Truth,
        check: impl Fn(&str) -> Truth,
    ) -> Truth {
        let mut all = None;
        for name in names.take_while(|_| self.reader.spend(1)) {
            let found = check(name);
            self.define(&format!("{start}{}", capitals(name)), "1", when.min(found));
            all = Some(if all.is_none_or(|so_far| so_far == found) { found } else { Truth::Unknown });
        }
        all.unwrap_or(Truth::Unknown)
    }

    fn define(&mut self, name: &str, value: &str, truth: Truth) {
        if !name.is_empty() && name.chars().all(is_in_word) {
            self.flags.push(Word::new(format!("-D{name}={value}"), truth));
        }
    }
}
