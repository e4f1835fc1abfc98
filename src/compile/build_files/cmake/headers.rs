//! The definitions in the headers that `configure_file` would write.

use foldhash::HashMap;

use super::super::truth::{Truth, Word};
use super::super::{is_header, locate};
use super::Cmake;
use super::syntax::{Argument, Quoting};

impl Cmake<'_> {
    pub(super) fn configure_file(&mut self, words: &[Word]) {
        let [template, header, ..] = words else { return };
        let is_copied = words.iter().any(|word| word.text == "COPYONLY");
        if is_copied || self.reached() < Truth::ByDefault || !is_header(&header.text) {
            return;
        }
        let Some(text) = self.reader.text(&locate(&self.folder, &template.text)) else { return };
        self.reader.configure(&header.text, self.definitions(&directives(&text)));
    }

    /// A conditional is followed if it tests only what the template itself defines, or is a guard.
    fn definitions(&self, directives: &[(&str, &str)]) -> Vec<Word> {
        let (mut flags, mut macros) = (Vec::new(), Macros::default());
        // For each open conditional, whether this arm is reached and whether no arm so far was taken.
        let mut open: Vec<(Truth, Truth)> = Vec::new();
        for (at, &(directive, rest)) in directives.iter().enumerate() {
            let name = rest.split([' ', '\t']).next().unwrap_or(rest);
            let here = open.last().map_or(Truth::Always, |arm| arm.0);
            let is_guard = directive == "ifndef"
                && directives.get(at + 1).is_some_and(|next| next.1.split_whitespace().next() == Some(rest));
            match directive {
                "if" | "ifdef" | "ifndef" => {
                    let holds = if is_guard { Truth::Always } else { macros.test(directive, rest) };
                    open.push((here.min(holds), here.min(!holds)));
                }
                "else" | "elif" if let Some((arm, left)) = open.last_mut() => {
                    let holds = if directive == "else" { Truth::Always } else { macros.test("if", rest) };
                    (*arm, *left) = (holds.min(*left), (!holds).min(*left));
                }
                "endif" => drop(open.pop()),
                // The header's own guard must not hide it where it has been written.
                "define" if at > 0 && directives[at - 1] == ("ifndef", rest) => {}
                _ if here >= Truth::Unknown && !name.contains('(') => {
                    let Some(flag) = self.definition((directive, rest)) else { continue };
                    let flag = Word { truth: flag.truth.min(here), ..flag };
                    macros.0.insert(name, flag.clone());
                    flags.push(flag);
                }
                _ => {}
            }
        }
        flags
    }

    /// The flag that stands for a line of a template.
    fn definition(&self, (directive, rest): (&str, &str)) -> Option<Word> {
        let (name, value) = rest.split_once([' ', '\t']).unwrap_or((rest, ""));
        let is_set = || self.condition(&[Argument { text: name.into(), quoting: Quoting::Bare }]);
        match directive {
            "define" => Some(self.filled(name, value, Truth::Always)),
            "cmakedefine" => Some(self.filled(name, value, is_set())),
            "cmakedefine01" => Some(is_set())
                .map(|set| self.filled(name, if set > Truth::Unknown { "1" } else { "0" }, set.certainty())),
            _ => None,
        }
    }

    fn filled(&self, name: &str, value: &str, truth: Truth) -> Word {
        let part = |(at, part): (usize, &str)| if at % 2 == 0 { part.to_owned() } else { format!("${{{part}}}") };
        let written: String = format!("-D{name}={}", value.trim()).split('@').enumerate().map(part).collect();
        let flag = self.replaced(&written.replace('\\', "\\\\"), 0);
        Word { truth: flag.truth.min(truth), ..flag }
    }
}

/// Each directive and its operands.
fn directives(text: &str) -> Vec<(&str, &str)> {
    let mut directives = Vec::new();
    let mut is_in_comment = false;
    for line in text.lines() {
        let code = ["/*", "//"].iter().fold(line, |code, start| code.split(start).next().unwrap_or(code));
        let is_whole = !is_in_comment && !code.ends_with('\\') && code.matches('"').count() % 2 == 0;
        if let Some(rest) = code.trim().strip_prefix('#').map(str::trim_start) {
            let (directive, rest) =
                rest.split_at(rest.find(|it: char| !it.is_ascii_alphanumeric()).unwrap_or(rest.len()));
            let counts = is_whole || !is_in_comment && !directive.contains("define");
            directives.extend(counts.then_some((directive, rest.trim())));
        }
        if line.contains("/*") || line.contains("*/") {
            is_in_comment = line.rfind("/*") > line.rfind("*/");
        }
    }
    directives
}

/// The flag that a template has for each name so far.
#[derive(Default)]
struct Macros<'t>(HashMap<&'t str, Word>);

impl Macros<'_> {
    fn test(&self, directive: &str, operand: &str) -> Truth {
        let plain = operand.trim_start_matches(['!', ' ']);
        let is_negated = (directive == "ifndef") != (operand.matches('!').count() == 1);
        let defined = plain.strip_prefix("defined").map(|name| name.trim_matches(['(', ')', ' ']));
        let Some(flag) = self.0.get(defined.unwrap_or(plain)) else { return Truth::Unknown };
        let holds = match flag.text.split_once('=').map(|it| it.1) {
            _ if defined.is_some() || directive != "if" => flag.truth,
            Some("0") => !flag.truth.certainty(),
            Some("1") => flag.truth,
            _ => flag.truth.min(Truth::Unknown),
        };
        if is_negated { !holds } else { holds }
    }
}
