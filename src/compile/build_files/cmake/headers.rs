//! The definitions in the headers that `configure_file` would write.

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
        let flags = unconditional(&text).into_iter().filter_map(|line| self.definition(line));
        self.reader.configure(&header.text, flags.collect());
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

/// Each directive and its operands, but for those in conditionals other than guards.
fn unconditional(text: &str) -> Vec<(&str, &str)> {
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
    // For each open conditional, whether it only asks that what comes next is not defined yet.
    let (mut guards, mut kept) = (Vec::new(), Vec::new());
    for (at, &(directive, rest)) in directives.iter().enumerate() {
        let defined_next = directives.get(at + 1).and_then(|next| next.1.split_whitespace().next());
        match directive {
            "if" | "ifdef" | "ifndef" => guards.push(directive == "ifndef" && defined_next == Some(rest)),
            "else" | "elif" => guards.last_mut().into_iter().for_each(|is_guard| *is_guard = false),
            "endif" => drop(guards.pop()),
            // The header's own guard must not hide it where it has been written.
            "define" if at > 0 && directives[at - 1] == ("ifndef", rest) => {}
            _ if guards.len() < 8
                && guards.iter().all(|is_guard| *is_guard)
                && !rest.split(' ').take(1).any(|name| name.contains('(')) =>
            {
                kept.push((directive, rest))
            }
            _ => {}
        }
    }
    kept
}
