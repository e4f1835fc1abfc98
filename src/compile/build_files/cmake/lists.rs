//! The commands that set variables. Each gives `None` for a form that it does not know.

use globset::GlobBuilder;
use regex::Regex;

use super::super::truth::{self, Truth, UNKNOWN, Word, only};
use super::super::{ROOT, in_project, locate};
use super::Cmake;
use super::syntax::{Argument, Quoting};
use super::variables::split_list;
use crate::base::source;

/// What making a pattern costs, in steps.
const PATTERN_STEPS: usize = 200;

fn position(words: &[Word], keyword: &str) -> Option<usize> {
    words.iter().position(|word| word.text == keyword && word.is_live())
}

/// A replacement multiplies lengths.
fn is_short_and_known(words: &[&Word]) -> bool {
    words.iter().all(|word| word.text.len() < 256 && !word.text.contains(UNKNOWN) && !word.text.contains("/#"))
}

impl Cmake<'_> {
    pub(super) fn pattern(&self, text: &str) -> Option<Regex> {
        if text.contains(UNKNOWN) || !self.reader.spend(PATTERN_STEPS) {
            return None;
        }
        regex::RegexBuilder::new(text).size_limit(1 << 16).build().ok()
    }

    pub(super) fn variable_command(&mut self, command: &str, words: &[Word]) -> Option<()> {
        let (first, rest) = words.split_at(words.iter().position(Word::is_live)?).1.split_first()?;
        let name = first.text.as_str();
        match command {
            "set" | "unset" => match (position(rest, "CACHE"), position(rest, "PARENT_SCOPE")) {
                (Some(at), _)
                    if position(rest, "FORCE").or(position(rest, "INTERNAL")).is_some() || command == "unset" =>
                {
                    self.set_in_cache(name, rest[..at].to_vec());
                }
                (Some(at), _) => self.set_default(name, rest[..at].to_vec()),
                (_, Some(at)) => self.set_in_parent(name, rest[..at].to_vec()),
                _ => self.set(name, rest.to_vec()),
            },
            "option" => {
                // The help may have semicolons, and so be several words.
                let given = rest.iter().filter(|it| it.is_live()).skip(1).last().filter(|it| !it.text.contains(' '));
                self.set_default(name, vec![given.cloned().unwrap_or(Word::new("OFF", Truth::Always))]);
            }
            "cmake_dependent_option" => {
                let [_, default, conditions @ .., otherwise] = rest else { return None };
                let holds = |condition: &Word| {
                    let spaced = condition.text.replace('(', " ( ").replace(')', " ) ");
                    let bare = |text: &str| Argument { text: text.trim_matches('"').into(), quoting: Quoting::Bare };
                    self.condition(&spaced.split_whitespace().map(bare).collect::<Vec<_>>())
                };
                let when = conditions.iter().map(holds).min()?;
                let default = only(Truth::ByDefault, [default.clone()]);
                self.set(name, truth::assign(std::slice::from_ref(otherwise), default, when));
            }
            "list" => self.list_command(name, rest)?,
            "string" => self.string_command(name, rest)?,
            "file" if name.starts_with("GLOB") => self.glob(name == "GLOB_RECURSE", rest)?,
            "aux_source_directory" => {
                let files = self.files_matching(&format!("{name}/*.c*"), false);
                self.append(&rest.first()?.text, &files);
            }
            "get_filename_component" => {
                let (path, part) = (rest.first()?, rest.get(1)?);
                let text = match part.text.as_str() {
                    "ABSOLUTE" | "REALPATH" if rest.len() == 2 => locate(&self.folder, &path.text),
                    "DIRECTORY" | "PATH" if !path.text.ends_with(UNKNOWN) => source::folder_of(&path.text).into(),
                    "NAME" if path.text != ROOT => source::name_of(&path.text).into(),
                    "NAME_WE" => source::name_of(&path.text).split('.').next()?.into(),
                    _ => return None,
                };
                self.set(name, vec![path.with_text(text)]);
            }
            _ => return None,
        }
        Some(())
    }

    fn list_command(&mut self, action: &str, words: &[Word]) -> Option<()> {
        let (name, rest) = words.split_first()?;
        let name = name.text.as_str();
        if action == "APPEND" || action == "PREPEND" {
            self.append(name, rest);
            return Some(());
        }
        let mut list = self.value(name);
        let texts: Vec<_> = rest.iter().map(|word| word.text.as_str()).collect();
        match (action, &texts[..]) {
            ("REMOVE_DUPLICATES" | "SORT" | "REVERSE" | "FIND" | "LENGTH", _) => {
                if let Some(result) = texts.last().filter(|_| matches!(action, "FIND" | "LENGTH")) {
                    self.set(result, vec![Word::unknown()]);
                }
                return Some(());
            }
            ("REMOVE_ITEM", _) => {
                self.reader.spend(list.len() * rest.len() / 8).then_some(())?;
                for word in &mut list {
                    let removed = rest.iter().filter(|it| it.text == word.text || it.text.contains(UNKNOWN));
                    let truth = |it: &Word| if it.text == word.text { it.truth } else { it.truth.min(Truth::Unknown) };
                    word.truth = word.truth.min(!removed.map(truth).max().unwrap_or(Truth::Never));
                }
            }
            ("FILTER", &[mode, "REGEX", pattern]) => {
                let pattern = self.pattern(pattern)?;
                let is_dropped = |word: &&mut Word| pattern.is_match(&word.text) == (mode == "EXCLUDE");
                let known = list.iter_mut().filter(|word| !word.text.contains(UNKNOWN));
                known.filter(is_dropped).for_each(|word| word.truth = word.truth.min(!rest[2].truth));
            }
            ("TRANSFORM", &[side @ ("PREPEND" | "APPEND"), text]) => {
                self.reader.spend(list.len() * text.len() / 32).then_some(())?;
                for word in list.iter_mut().filter(|word| !word.text.is_empty()) {
                    word.text.insert_str(if side == "PREPEND" { 0 } else { word.text.len() }, text);
                }
            }
            _ => return None,
        }
        self.set(name, list);
        Some(())
    }

    fn string_command(&mut self, action: &str, words: &[Word]) -> Option<()> {
        let live: Vec<_> = words.iter().filter(|it| it.is_live()).collect();
        let certainty = words.iter().map(|it| it.truth.certainty()).min()?;
        let (name, text) = match (action, &live[..]) {
            ("APPEND", [name, ..]) if name.text.ends_with("_FLAGS") => {
                self.append(&name.text, &words[1..]);
                return Some(());
            }
            ("TOLOWER", [text, name]) if !text.text.contains(ROOT) => (name, text.text.to_lowercase()),
            ("TOUPPER", [text, name]) => (name, text.text.to_uppercase()),
            ("STRIP", [text, name]) => (name, text.text.trim().to_owned()),
            ("MAKE_C_IDENTIFIER", [text, name]) if !text.text.contains(UNKNOWN) => {
                (name, text.text.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"))
            }
            ("REPLACE", [old, new, name, text]) if is_short_and_known(&live) && !old.text.is_empty() => {
                (name, text.text.replace(&old.text, &new.text))
            }
            ("REGEX", [how, old, new, name, text])
                if how.text == "REPLACE" && is_short_and_known(&live) && !new.text.contains('\\') =>
            {
                (name, self.pattern(&old.text)?.replace_all(&text.text, regex::NoExpand(&new.text)).into_owned())
            }
            ("CONCAT", [name, parts @ ..]) => (name, parts.iter().map(|it| it.text.as_str()).collect()),
            _ => return None,
        };
        let value = if certainty == Truth::Unknown { Word::unknown() } else { Word::new(text, certainty) };
        self.set(&name.text, if value.text.is_empty() { vec![value] } else { split_list(&value) });
        Some(())
    }

    fn glob(&mut self, recurses: bool, words: &[Word]) -> Option<()> {
        let (name, rest) = words.split_first()?;
        let (mut rest, mut base, mut found) = (rest.iter(), None, Vec::new());
        while let Some(word) = rest.next() {
            match word.text.as_str() {
                "RELATIVE" => base = Some(format!("{}/", locate(&self.folder, &rest.next()?.text))),
                "LIST_DIRECTORIES" => drop(rest.next()),
                "CONFIGURE_DEPENDS" | "FOLLOW_SYMLINKS" => {}
                pattern => found.extend(only(word.truth, self.files_matching(pattern, recurses))),
            }
        }
        for word in &mut found {
            if let Some(relative) = base.as_ref().and_then(|base| word.text.strip_prefix(base)) {
                word.text = relative.to_owned();
            }
        }
        self.set(&name.text, found);
        Some(())
    }

    fn files_matching(&self, pattern: &str, recurses: bool) -> Vec<Word> {
        let full = locate(&self.folder, pattern);
        // One that ends so may be meant for folders.
        let is_plain = |it: &&str| !it.contains(UNKNOWN) && source::name_of(it).contains('.');
        let unknown = || vec![Word::new(full.replace('*', UNKNOWN), Truth::Unknown)];
        let Some(pattern) = in_project(&full).filter(is_plain) else { return unknown() };
        let (folder, name) = pattern.split_at(pattern.len() - source::name_of(pattern).len());
        let whole = if recurses { format!("{folder}**/{name}") } else { pattern.to_owned() };
        let Ok(glob) = GlobBuilder::new(&whole).literal_separator(true).build() else { return unknown() };
        if !self.reader.spend(PATTERN_STEPS) {
            return Vec::new();
        }
        let (matcher, start) = (glob.compile_matcher(), folder.split(['*', '?', '[']).next().unwrap_or_default());
        let files = self.reader.files_under(start).take_while(|_| self.reader.spend(1));
        files
            .filter(|path| matcher.is_match(path))
            .map(|path| Word::new(format!("{ROOT}/{path}"), Truth::Always))
            .collect()
    }

    /// `cmake_parse_arguments`, whose lists of keywords must stay apart.
    pub(super) fn parse_arguments(&mut self, arguments: &[Vec<Word>]) -> Option<()> {
        let text = |at: usize| arguments.get(at).map(|it| truth::joined(it).0);
        let (own, given) = if text(0)? == "PARSE_ARGV" {
            let all = self.value("ARGV");
            (arguments.get(2..6)?, all.get(text(1)?.parse().ok()?..)?.to_vec())
        } else {
            (arguments.get(..4)?, arguments[4..].concat())
        };
        let prefix = truth::joined(&own[0]).0;
        let variable = |keyword: &str| format!("{prefix}_{keyword}");
        let is_open = given.iter().any(|word| word.text == UNKNOWN && word.is_live());
        let rest = Word::new("UNPARSED_ARGUMENTS", Truth::Always);
        for keyword in own[1..].iter().flatten().chain([&rest]) {
            let absent = if is_open { Word::new(UNKNOWN, Truth::Unknown) } else { Word::new("", Truth::Never) };
            self.set(&variable(&keyword.text), vec![absent]);
        }
        let (mut current, mut takes_one) = (variable(&rest.text), false);
        for word in given {
            let kind = own[1..].iter().position(|keywords| keywords.iter().any(|it| it.text == word.text));
            match kind.filter(|_| !word.text.is_empty()) {
                Some(0) => self.append(&variable(&word.text), &[word.with_text("TRUE")]),
                Some(kind) => (current, takes_one) = (variable(&word.text), kind == 1),
                None => {
                    self.append(&current, std::slice::from_ref(&word));
                    if takes_one && word.is_live() {
                        (current, takes_one) = (variable(&rest.text), false);
                    }
                }
            }
        }
        Some(())
    }
}
