//! Reads the errors out of what GCC, Clang and the linkers print.

use std::collections::BTreeSet;

/// What comes before an instruction that the assembler does not know.
const UNKNOWN_INSTRUCTION: &[&str] = &["no such instruction: `", "unknown mnemonic `", "instruction mnemonic '"];

/// What else is said of inline assembly that is not for this processor.
const BAD_ASSEMBLY: &[&str] =
    &["Assembler messages:", "<inline asm>:", "in 'asm'", "in asm", "invalid 'asm'", "invalid register name"];

/// Warnings that mean that code was misread: a call of something undeclared, or a member that was dropped.
const MISREADINGS: &[&str] = &["implicit declaration", "undeclared function", "does not declare anything"];

/// A compiler's error.
pub(crate) struct Diagnostic<'t> {
    pub message: &'t str,
    /// Every place that its lines mention: a path as the compiler spelt it, and a line.
    pub places: Vec<(&'t str, u32)>,
}

impl<'t> Diagnostic<'t> {
    /// The first thing that it quotes, if it says one of these.
    fn quoted(&self, phrases: &[&str]) -> Option<&'t str> {
        if phrases.iter().any(|phrase| self.message.contains(phrase)) { self.message.split('\'').nth(1) } else { None }
    }

    pub fn missing_header(&self) -> Option<&'t str> {
        self.message.strip_suffix(": No such file or directory").or(self.quoted(&["file not found"]))
    }

    pub fn unknown_flag(&self) -> Option<&'t str> {
        self.quoted(&["unrecognized", "unknown argument", "unsupported"]).filter(|flag| flag.starts_with('-'))
    }

    pub fn undeclared_name(&self) -> Option<&'t str> {
        self.quoted(&["undeclared", "was not declared"])
    }

    /// The name that it says has two meanings. GCC quotes a whole declaration, and Clang only the name.
    pub fn clashing_name(&self) -> Option<&'t str> {
        let phrases = [
            "different kind of",
            "conflicting declaration",
            "ambiguating",
            "redefinition of",
            "conflicts with",
            "different language linkage",
            "typedef redefinition",
            "declared 'extern' and later",
        ];
        // The name comes before the first list of parameters. Only a parenthesis that groups has a star after it.
        let declaration = self.quoted(&phrases)?;
        let mut ends = declaration.match_indices(['(', ')', '[']).map(|found| found.0);
        let end = ends.find(|&at| !declaration[at..].starts_with("(*")).unwrap_or(declaration.len());
        let mut words = declaration[..end].rsplit(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        words.find(|word| !word.is_empty()).filter(|name| !name.starts_with("__"))
    }
}

fn place(line: &str) -> Option<(&str, u32)> {
    let mut parts = line.splitn(3, ':');
    Some((parts.next()?.trim(), parts.next()?.parse().ok()?))
}

fn error_message(line: &str) -> Option<&str> {
    line.strip_prefix("error: ").or(line.split_once(" error: ").or(line.split_once(": Error: ")).map(|parts| parts.1))
}

pub(crate) fn errors(output: &str) -> Vec<Diagnostic<'_>> {
    // GCC names an instantiation before its error, and Clang in a note after it.
    let (mut errors, mut before, mut is_in_error) = (Vec::<Diagnostic>::new(), Vec::new(), false);
    for line in output.lines() {
        if let Some(message) = error_message(line) {
            let places = before.drain(..).chain(place(line)).collect();
            errors.push(Diagnostic { message: message.trim(), places });
            is_in_error = true;
        } else if line.contains(" warning: ") {
            (before, is_in_error) = (Vec::new(), false);
        } else if line.contains("required from") {
            before.extend(place(line));
        } else if is_in_error
            && line.contains(" note: in ")
            && let Some(error) = errors.last_mut()
        {
            error.places.extend(place(line));
        }
    }
    errors
}

/// Its whole line, or else the first line of all.
pub(crate) fn first_error(output: &str) -> &str {
    output.lines().find(|line| error_message(line).is_some()).or(output.lines().next()).unwrap_or_default().trim()
}

/// How many errors there are, with the warnings that are as bad.
pub(crate) fn count_problems(output: &str) -> usize {
    let is_misread = |line: &str| MISREADINGS.iter().any(|it| line.contains(it));
    output.lines().filter(|line| error_message(line).is_some() || is_misread(line)).count()
}

pub(crate) fn refuses_assembly(output: &str) -> bool {
    // A line of source that is quoted starts with a space.
    let messages = || output.lines().filter(|line| !line.starts_with(' ') && !line.contains(" warning: "));
    messages().any(|line| BAD_ASSEMBLY.iter().chain(UNKNOWN_INSTRUCTION).any(|phrase| line.contains(phrase)))
}

pub(crate) fn unknown_instructions(output: &str) -> BTreeSet<&str> {
    let rests = output.lines().filter_map(|line| UNKNOWN_INSTRUCTION.iter().find_map(|phrase| line.split_once(phrase)));
    let names = rests.filter_map(|(_, rest)| rest.split([' ', '\t', '\'']).next());
    names
        .filter(|name| !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || "._".contains(it)))
        .collect()
}

/// As GNU ld, gold, lld and mold report them.
pub(crate) fn undefined_symbols(output: &str) -> impl Iterator<Item = &str> {
    let reports = output
        .lines()
        .filter_map(|line| line.split_once("undefined reference to ").or(line.split_once("undefined symbol: ")));
    reports.map(|(_, symbol)| symbol.trim().trim_matches(['`', '\'']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_have_their_places_and_warnings_have_none() {
        let output = "a.cc:9000001:3:   required from here
r.h:4:1: error: no match
a.c:9000002:5: warning: odd
a.c:9000003:5: note: in expansion of macro 'M'
b.h:7:2: fatal error: bad
a.c:9000004:1: note: in instantiation of function template
a.c:(.text+0x1c): undefined reference to `ns::size(int)'";
        let found = errors(output);
        let lines: Vec<Vec<_>> = found.iter().map(|error| error.places.iter().map(|place| place.1).collect()).collect();
        assert_eq!(lines, [vec![9_000_001, 4], vec![7, 9_000_004]]);
        assert_eq!((found[0].message, undefined_symbols(output).next()), ("no match", Some("ns::size(int)")));
    }
}
