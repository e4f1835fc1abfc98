//! Reads `Makefile.am`. A conditional is known only if `configure.ac` decides it, or its test or name is a system's.

use std::collections::BTreeMap;

use super::autoconf::Choices;
use super::truth::{self, Truth, UNKNOWN, Word, only};
use super::{BUILD, Program, ROOT, Reader, autoconf, locate, locate_flag};
use crate::base::model::Target;
use crate::base::source;
use crate::base::words::{listed, words};
use crate::compile::toolchain::targets_named;

/// Words that may stand beside a system's in a conditional's name.
const FILLERS: &str = "os is am have has host target platform system sys build on for native cond";

pub(super) fn read(reader: &Reader) -> Vec<Program> {
    let script = reader.text(&format!("{ROOT}/configure.ac")).unwrap_or_default();
    let (mut choices, mut programs) = (autoconf::read(reader, &script), Vec::new());
    choices.conditionals = conditionals(&script, reader.target).into_iter().chain(choices.conditionals).collect();
    read_folder(reader, &choices, ROOT, Truth::Always, &mut programs);
    programs
}

fn by_name(name: &str, target: Target) -> Truth {
    let mut words = words(name);
    words.retain(|word| !listed(FILLERS, word));
    match &words[..] {
        // Windows has several compilers.
        [word] if target == Target::Windows && listed("msvc mingw mingw32 uwp wince winrt", word) => Truth::Unknown,
        [word] => targets_named(word).map_or(Truth::Unknown, |targets| Truth::Always.that(targets.contains(&target))),
        _ => Truth::Unknown,
    }
}

/// Each `AM_CONDITIONAL` whose test is one comparison of the system.
fn conditionals(script: &str, target: Target) -> BTreeMap<String, Truth> {
    let mut known = BTreeMap::new();
    for call in script.lines().filter_map(|line| line.trim().strip_prefix("AM_CONDITIONAL(")) {
        let parts = call.split(|letter: char| letter.is_whitespace() || "[](),".contains(letter));
        let parts: Vec<_> = parts.map(|it| it.replace(['"', '\'', '{', '}'], "")).filter(|it| !it.is_empty()).collect();
        let parts: Vec<_> = parts.iter().map(String::as_str).collect();
        let truth = match parts[..] {
            [_, "AS_CASE", variable, patterns, "true", "false"]
                if let Some(holds) = autoconf::system_matches(variable, patterns, target) =>
            {
                Truth::Always.that(holds)
            }
            [_, "test", variable, operator @ ("=" | "!="), value] => {
                let padding = variable.split('$').next().unwrap_or_default();
                let truth = match value.strip_prefix(padding).unwrap_or(value) {
                    "yes" | "true" | "1" => by_name(&variable[padding.len()..], target),
                    "no" | "false" | "0" => !by_name(&variable[padding.len()..], target),
                    // `posix` or `unix` may be what is left when no system of its own fits.
                    value if listed("posix unix", value) => Truth::Unknown,
                    value => by_name(value, target),
                };
                if operator == "=" { truth } else { !truth }
            }
            _ => continue,
        };
        if truth != Truth::Unknown {
            known.insert(parts[0].to_owned(), truth);
        }
    }
    known
}

struct Makefile<'r> {
    reader: &'r Reader<'r>,
    choices: &'r Choices,
    folder: &'r str,
    /// Not yet expanded.
    variables: BTreeMap<String, Vec<Word>>,
}

fn read_folder(reader: &Reader, choices: &Choices, folder: &str, when: Truth, programs: &mut Vec<Program>) {
    if !reader.enter() {
        return;
    }
    let mut makefile = Makefile { reader, choices, folder, variables: BTreeMap::new() };
    for (name, value) in [("srcdir", folder), ("top_srcdir", ROOT), ("builddir", BUILD), ("top_builddir", BUILD)] {
        for name in [name.to_owned(), format!("abs_{name}")] {
            makefile.variables.insert(name, vec![Word::new(value, Truth::Always)]);
        }
    }
    makefile.read_file(&format!("{folder}/Makefile.am"), Truth::Always);
    programs.extend(makefile.programs(when));
    let mut below = makefile.value("SUBDIRS");
    if below.iter().any(|it| it.text.contains(UNKNOWN)) {
        below.extend(only(Truth::Unknown, makefile.value("DIST_SUBDIRS")));
    }
    for inner in below {
        let path = locate(folder, &inner.text);
        if path != folder && source::is_within(&path, folder) {
            read_folder(reader, choices, &path, when.min(inner.truth), programs);
        }
    }
    reader.leave();
}

impl Makefile<'_> {
    fn read_file(&mut self, path: &str, when: Truth) {
        let Some(text) = self.reader.text(path).filter(|_| self.reader.enter()) else { return };
        let relative = source::folder_of(path).strip_prefix(self.folder).unwrap_or(UNKNOWN).trim_start_matches('/');
        let (folder, prefix) =
            if relative.is_empty() { (".", String::new()) } else { (relative, canonical(relative) + "_") };
        let text = text.replace("\r\n", "\n").replace("%reldir%", folder).replace("%D%", folder);
        let text = text.replace("%canon_reldir%_", &prefix).replace("%C%_", &prefix);
        let lines: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with("##")).collect();
        // Each open conditional's own truth, and that of all around it.
        let mut open: Vec<(Truth, Truth)> = Vec::new();
        for line in lines.join("\n").replace("\\\n", " ").lines().filter(|line| !line.starts_with('\t')) {
            let line = line.split('#').next().unwrap_or_default().trim();
            let here = open.last().map_or(when, |&(own, outer)| own.min(outer));
            match line.split_once([' ', '\t']).map_or((line, ""), |(first, rest)| (first, rest.trim())) {
                ("if", name) => open.push((self.condition(name), here)),
                ("else", _) => open.last_mut().into_iter().for_each(|arm| arm.0 = !arm.0),
                ("endif", _) => drop(open.pop()),
                ("include", name) => {
                    let name = truth::joined(&self.expand(&Word::new(name, Truth::Always))).0;
                    self.read_file(&locate(self.folder, &name), here);
                }
                _ => self.read_assignment(line, here),
            }
        }
        self.reader.leave();
    }

    fn condition(&self, name: &str) -> Truth {
        let plain = name.trim_start_matches('!').trim();
        let truth = self.choices.conditionals.get(plain).copied().unwrap_or_else(|| by_name(plain, self.reader.target));
        if name.starts_with('!') { !truth } else { truth }
    }

    fn read_assignment(&mut self, line: &str, when: Truth) {
        let Some((left, value)) = line.split_once('=') else { return };
        let name = left.trim_end_matches(['+', ':', '?']).trim();
        if name.contains([' ', '\t', ':']) {
            return;
        }
        let texts = shlex::split(value).unwrap_or_else(|| vec![UNKNOWN.into()]);
        // Automake lets a variable be set only once under one condition, so what is set is added to the other arms'.
        let variable = self.variables.entry(name.to_owned()).or_default();
        variable.extend(self.reader.paid(texts.into_iter().map(|text| Word::new(text, when)).collect()));
    }

    fn value(&self, name: &str) -> Vec<Word> {
        self.variables.get(name).into_iter().flatten().flat_map(|word| self.expand(word)).collect()
    }

    fn expand(&self, word: &Word) -> Vec<Word> {
        let reference = word.text.find(['$', '@']).map(|at| {
            let (before, rest) = word.text.split_at(at);
            let rest = rest.strip_prefix("$(").or(rest.strip_prefix("${")).unwrap_or(&rest[1..]);
            let (name, after) = rest.split_once([')', '}', '@']).unwrap_or((UNKNOWN, ""));
            (before, name, after)
        });
        let Some((before, name, after)) = reference else { return self.reader.paid(vec![word.clone()]) };
        if !self.reader.enter() {
            return Vec::new();
        }
        let value = if self.variables.contains_key(name) { self.value(name) } else { vec![Word::unknown()] };
        let around = |inner: &Word| Word::new(format!("{before}{}{after}", inner.text), inner.truth.min(word.truth));
        let words = value.iter().flat_map(|inner| self.expand(&around(inner))).collect();
        self.reader.leave();
        words
    }

    fn programs(&self, when: Truth) -> Vec<Program> {
        let mut listed = BTreeMap::new();
        let is_list = |name: &&String| ["_PROGRAMS", "LIBRARIES"].iter().any(|end| name.ends_with(end));
        for list in self.variables.keys().filter(is_list) {
            for name in self.value(list) {
                // Which of those are built is decided by `configure`.
                let truth = if list.starts_with("EXTRA_") { name.truth.min(Truth::Unknown) } else { name.truth };
                let known = listed.entry(canonical(&name.text)).or_insert(truth);
                *known = truth.max(*known);
            }
        }
        let mut programs = Vec::new();
        for variable in self.variables.keys() {
            let Some(name) = variable.strip_suffix("_SOURCES") else { continue };
            let plain = name.trim_start_matches("nodist_").trim_start_matches("dist_");
            // A list with such a name may also be one of the project's own, which programs then use.
            let is_used =
                || self.variables.values().flatten().any(|it| self.reader.spend(1) && it.text.contains(variable));
            let Some(truth) = listed.get(plain).copied().or_else(|| (!is_used()).then_some(Truth::Unknown)) else {
                continue;
            };
            let linked =
                ["LDADD", "LIBADD"].into_iter().filter_map(|kind| self.variables.get(&format!("{plain}_{kind}")));
            let has_replacements = linked.flatten().any(|it| it.text.contains("LIBOBJS"));
            let replacements =
                self.reader.paid(if has_replacements { self.choices.replacements.clone() } else { Vec::new() });
            let sources = self
                .value(variable)
                .into_iter()
                .chain(replacements)
                .map(|it| it.with_text(locate(self.folder, &it.text)));
            programs.push(Program {
                name: format!("{}/{name}", self.folder),
                sources: only(when.min(truth), sources),
                flags: ["CFLAGS", "CXXFLAGS"].map(|kind| self.flags(plain, kind)),
            });
        }
        programs
    }

    /// A program's own flags take the place of the folder's.
    fn flags(&self, program: &str, language: &str) -> Vec<Word> {
        let mut flags = [self.value("DEFS"), self.value("INCLUDES")].concat();
        for kind in ["CPPFLAGS", language] {
            let own = format!("{program}_{kind}");
            flags.extend(self.value(&if self.variables.contains_key(&own) { own } else { format!("AM_{kind}") }));
        }
        flags.iter().map(|flag| locate_flag(self.folder, flag)).collect()
    }
}

/// A name as it starts those of variables.
fn canonical(name: &str) -> String {
    name.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '@', "_")
}
