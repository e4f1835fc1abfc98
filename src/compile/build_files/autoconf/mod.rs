//! Reads `configure.ac`: the definitions that it would make, and Automake's conditionals.
//!
//! `shell` follows its variables and conditions, and `checks` answers its checks from the system's files.
//! A macro that is not known may run any of its arguments, so what those set is unknown.

mod checks;
mod shell;

use std::collections::BTreeMap;

use super::checks::is_in_word;
use super::truth::{self, Truth, Word};
use super::{BUILD, Reader};

pub(super) use shell::system_matches;

struct Script<'r, 't> {
    reader: &'r Reader<'r>,
    header: Option<&'t str>,
    flags: Vec<Word>,
    /// One that is not here may be set by any macro.
    variables: BTreeMap<String, Vec<Word>>,
    /// The bodies of the macros that it defines.
    macros: BTreeMap<&'t str, &'t str>,
    choices: Choices,
}

/// What `configure` decides for the makefiles.
#[derive(Default)]
pub(super) struct Choices {
    /// Those that are known.
    pub conditionals: BTreeMap<String, Truth>,
    /// The sources of `LIBOBJS`.
    pub replacements: Vec<Word>,
}

/// Gives the reader the definitions.
pub(super) fn read(reader: &Reader, text: &str) -> Choices {
    let is_code = |line: &&str| !line.trim_start().starts_with('#');
    let lines: Vec<_> = text.lines().filter(is_code).map(|line| line.split("dnl ").next().unwrap_or(line)).collect();
    let text = lines.join("\n").replace("\\\n", " ");
    let (header, flags, variables, macros, choices) = Default::default();
    let mut script = Script { reader, header, flags, variables, macros, choices };
    script.read(&text, Truth::Always);
    reader.configure(&format!("{BUILD}/{}", script.header.unwrap_or("configure.h")), script.flags);
    script.choices.conditionals.retain(|_, truth| *truth != Truth::Unknown);
    script.choices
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

impl<'t> Script<'_, 't> {
    fn call(&mut self, name: &str, arguments: &[&'t str], when: Truth) {
        let argument = |at: usize| arguments.get(at).copied().unwrap_or_default();
        match name {
            "AM_CONDITIONAL" if when >= Truth::Unknown => {
                let holds = if when == Truth::Unknown { when } else { self.test(argument(1)) };
                self.choices.conditionals.insert(argument(0).into(), holds);
            }
            "AC_CONFIG_HEADERS" | "AC_CONFIG_HEADER" | "AM_CONFIG_HEADER" => {
                self.header = argument(0).split([' ', ':']).next();
            }
            "AC_DEFINE" | "AC_DEFINE_UNQUOTED" if !argument(1).contains(['$', '`', '\n']) => {
                self.define(argument(0), arguments.get(1).copied().unwrap_or("1"), when);
            }
            "AC_LIBOBJ" => self.choices.replacements.push(Word::new(format!("{}.c", argument(0)), when)),
            "AC_DEFUN" | "m4_define" => drop(self.macros.insert(argument(0), argument(1))),
            "AC_ARG_ENABLE" | "AC_ARG_WITH" => {
                let start = if name == "AC_ARG_WITH" { "with" } else { "enable" };
                let unset = || vec![Word::new("", Truth::ByDefault)];
                self.variables.entry(format!("{start}_{}", argument(0).replace(['-', '.'], "_"))).or_insert_with(unset);
                self.read(argument(2), when.min(Truth::NotByDefault));
                self.read(argument(3), when.min(Truth::ByDefault));
            }
            "AS_IF" | "AS_CASE" => {
                let mut left = when;
                for arm in arguments.get(usize::from(name == "AS_CASE")..).unwrap_or_default().chunks(2) {
                    let holds = match arm {
                        [condition, _] if name == "AS_IF" => self.test(condition),
                        [patterns, _] => self.matches(argument(0), patterns),
                        _ => Truth::Always,
                    };
                    self.read(arm[arm.len() - 1], holds.min(left));
                    left = left.min(!holds);
                }
            }
            // Their arguments are text.
            _ if name.starts_with("AC_MSG_") || name.starts_with("AC_LANG_") || name.ends_with("HELP_STRING") => {}
            _ if let Some(found) = self.check(name, arguments, when) => {
                self.read(argument(1), when.min(found));
                self.read(argument(2), when.min(!found));
            }
            _ => {
                // It is taken out meanwhile, since it may name itself.
                let own = self.macros.remove_entry(name);
                for text in own.iter().map(|own| &own.1).chain(arguments) {
                    self.read(text, when.min(Truth::Unknown));
                }
                self.macros.extend(own);
            }
        }
    }

    fn set(&mut self, name: &str, value: Word, when: Truth) {
        let old = self.variables.get(name).cloned().unwrap_or_else(|| vec![Word::unknown()]);
        let value = truth::assign(&old, vec![value], when);
        self.variables.insert(name.to_owned(), self.reader.paid(value));
    }

    fn define(&mut self, name: &str, value: &str, truth: Truth) {
        if !name.is_empty() && name.chars().all(is_in_word) {
            self.flags.push(Word::new(format!("-D{name}={value}"), truth));
        }
    }
}
