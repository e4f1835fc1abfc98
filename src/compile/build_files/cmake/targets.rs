//! The commands that make libraries and executables, and give them sources and flags.

use foldhash::{HashMap, HashSet};

use super::super::truth::{self, Truth, UNKNOWN, Word, only};
use super::super::{Program, Reader, in_project, is_unit, locate, locate_flag};
use super::{Cmake, generator};
use crate::base::words::listed;

const SCOPES: &str = "PRIVATE PUBLIC INTERFACE LINK_PRIVATE LINK_PUBLIC";

/// What a target uses itself, or hands to those that link it.
#[derive(Default)]
struct Usage {
    flags: Vec<Word>,
    links: Vec<Word>,
}

struct Built {
    name: String,
    truth: Truth,
    folder: usize,
    sources: Vec<Word>,
    /// Of C++.
    standard: Vec<Word>,
    own: Usage,
    offered: Usage,
}

#[derive(Default)]
struct Folder {
    /// The folders below start with these.
    flags: Vec<Word>,
    /// For C and for C++.
    by_language: [Vec<Word>; 2],
}

#[derive(Default)]
pub(super) struct Targets {
    all: Vec<Built>,
    /// Arms that exclude each other may each make a target of one name.
    by_name: HashMap<String, Vec<usize>>,
    folders: Vec<Folder>,
    pub folder: usize,
    /// The flags that single files have.
    by_source: HashMap<String, Vec<Word>>,
    /// The sources that are only listed.
    headers: HashSet<String>,
    /// What commands that are not understood name.
    mentioned: Vec<Word>,
}

impl Targets {
    /// Gives the folder to go back to.
    pub fn enter_folder(&mut self, reader: &Reader) -> usize {
        let flags = reader.paid(self.folders.get(self.folder).map(|it| it.flags.clone()).unwrap_or_default());
        self.folders.push(Folder { flags, ..Folder::default() });
        std::mem::replace(&mut self.folder, self.folders.len() - 1)
    }

    fn named(&self, name: &str) -> &[usize] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn truth(&self, name: &str) -> Truth {
        self.named(name).iter().map(|&at| self.all[at].truth).max().unwrap_or(Truth::Never)
    }

    /// Its own flags, and those of what it surely links.
    fn flags(&self, target: &Built, reader: &Reader) -> Vec<Word> {
        let (mut flags, mut usages, mut seen) = (Vec::new(), vec![&target.own], HashSet::default());
        let mut next = 0;
        while let Some(&usage) = usages.get(next).filter(|usage| reader.spend(usage.links.len())) {
            flags.extend(reader.paid(usage.flags.clone()));
            let linked =
                usage.links.iter().filter(|it| it.truth >= Truth::ByDefault).flat_map(|it| self.named(&it.text));
            let linked = linked.filter(|&&at| self.all[at].truth >= Truth::ByDefault && seen.insert(at));
            usages.extend(linked.map(|&at| &self.all[at].offered));
            next += 1;
        }
        flags
    }

    pub fn programs(self, reader: &Reader) -> Vec<Program> {
        let mut programs = Vec::new();
        for target in &self.all {
            let mut sources = only(target.truth, target.sources.iter().filter(|it| is_unit(&it.text)).cloned());
            for source in sources.iter_mut().filter(|source| self.headers.contains(&source.text)) {
                source.truth = source.truth.min(Truth::Unknown);
            }
            let mut flags: [Vec<Word>; 2] = Default::default();
            if sources.iter().any(|source| source.truth >= Truth::ByDefault) {
                let (folder, own) = (&self.folders[target.folder], self.flags(target, reader));
                flags = [0, 1].map(|at| reader.paid([&folder.by_language[at][..], &folder.flags, &own].concat()));
                let (standard, certainty) = truth::joined(&target.standard);
                // The latest that is asked for counts, and a feature asks for no less than the compiler's default.
                let features = own.iter().filter(|it| it.truth >= Truth::ByDefault);
                let asked = features.filter_map(|it| it.text.strip_prefix("cxx_std_")).filter(|it| it.starts_with('2'));
                let year = asked.chain([standard.as_str()]).max_by_key(|year| (*year != "98", *year));
                flags[1]
                    .extend(year.filter(|it| !it.is_empty()).map(|it| Word::new(format!("-std=gnu++{it}"), certainty)));
            }
            for source in &sources {
                if let Some(own) = self.by_source.get(&source.text) {
                    let flags = [0, 1].map(|at| reader.paid([&flags[at][..], own].concat()));
                    programs.push(Program { name: target.name.clone(), sources: vec![source.clone()], flags });
                }
            }
            programs.push(Program { name: target.name.clone(), sources, flags });
        }
        programs.push(Program { sources: self.mentioned, ..Program::default() });
        programs
    }
}

impl Cmake<'_> {
    /// The words as they count once generator expressions and the arms around are weighed.
    fn settled(&self, words: &[Word]) -> Vec<Word> {
        let words = only(self.reached(), generator::evaluate(words, self.reader.target));
        words.into_iter().filter(|word| !word.text.is_empty()).collect()
    }

    fn paths(&self, words: &[Word]) -> Vec<Word> {
        self.settled(words).iter().map(|word| word.with_text(locate(&self.folder, &word.text))).collect()
    }

    /// Notes files that may be compiled in a way that is not understood.
    pub(super) fn mention(&mut self, words: &[Word]) {
        let mut paths = only(Truth::Unknown, self.paths(words));
        paths.retain(|path| is_unit(&path.text));
        self.targets.mentioned.extend(paths);
    }

    /// The same for all in a folder whose name is partly unknown.
    pub(super) fn mention_folder(&mut self, folder: &str) {
        let start = folder.split(UNKNOWN).next().unwrap_or_default();
        if in_project(start).is_some() {
            let patterns =
                ["c", "cc", "cpp", "cxx"].map(|it| Word::new(format!("{start}{UNKNOWN}.{it}"), Truth::Always));
            self.mention(&patterns);
        }
    }

    pub(super) fn finish_folder(&mut self) {
        let flags = ["CMAKE_C_FLAGS", "CMAKE_CXX_FLAGS"].map(|name| self.flags("COMPILE_FLAGS", &self.value(name)));
        self.targets.folders[self.targets.folder].by_language = flags;
    }

    /// The flags that the values of a property stand for.
    fn flags(&self, property: &str, values: &[Word]) -> Vec<Word> {
        let mut flags = Vec::new();
        for value in self.settled(values) {
            match property {
                "COMPILE_DEFINITIONS" => {
                    flags.push(value.with_text(format!("-D{}", value.text.trim_start_matches("-D"))))
                }
                "INCLUDE_DIRECTORIES" if !listed("SYSTEM BEFORE AFTER", &value.text) => {
                    flags.push(value.with_text(format!("-I{}", value.text)));
                }
                "COMPILE_OPTIONS" | "COMPILE_FEATURES" => flags.push(value),
                "COMPILE_FLAGS" if value.text.contains('"') => flags.push(value),
                "COMPILE_FLAGS" => flags.extend(value.text.split_whitespace().map(|flag| value.with_text(flag))),
                _ => {}
            }
        }
        flags.iter().map(|flag| locate_flag(&self.folder, flag)).collect()
    }

    pub(super) fn target_command(&mut self, command: &str, words: &[Word]) -> Option<()> {
        let folder_property = match command {
            "add_definitions" => "COMPILE_FLAGS",
            "add_compile_definitions" => "COMPILE_DEFINITIONS",
            "add_compile_options" => "COMPILE_OPTIONS",
            "include_directories" => "INCLUDE_DIRECTORIES",
            _ => "",
        };
        if !folder_property.is_empty() {
            let flags = self.flags(folder_property, words);
            self.targets.folders[self.targets.folder].flags.extend(flags);
            return Some(());
        }
        let keyword = |name: &str| words.iter().position(|word| word.text == name);
        let (first, rest) = words.split_at(words.iter().position(Word::is_live)?).1.split_first()?;
        match command {
            "add_library" | "add_executable" => self.add_target(&first.text, rest),
            "remove_definitions" => {
                for removed in self.settled(words) {
                    let flags = &mut self.targets.folders[self.targets.folder].flags;
                    self.reader.spend(flags.len()).then_some(())?;
                    let same = flags.iter_mut().filter(|flag| flag.text == removed.text);
                    same.for_each(|flag| flag.truth = flag.truth.min(!removed.truth));
                }
            }
            "set_property" if listed("TARGET SOURCE", &first.text) => {
                let (subjects, pair) = words.split_at(keyword("PROPERTY")?);
                self.set_property(first.text == "TARGET", subjects, &pair[1..]);
            }
            "set_property" => self.mention(words),
            _ => {
                let property = command.strip_prefix("target_")?.to_ascii_uppercase();
                let (mut is_own, mut is_offered) = (true, true);
                for group in rest.chunk_by(|_, next| !listed(SCOPES, &next.text)) {
                    let values = if listed(SCOPES, &group[0].text) {
                        (is_own, is_offered) = (group[0].text != "INTERFACE", !group[0].text.ends_with("PRIVATE"));
                        &group[1..]
                    } else {
                        group
                    };
                    self.add_to_target(&first.text, &property, values, (is_own, is_offered));
                }
            }
        }
        Some(())
    }

    fn add_target(&mut self, name: &str, words: &[Word]) {
        if let [keyword, real] = words
            && keyword.text == "ALIAS"
        {
            let places = self.targets.named(&real.text).to_vec();
            self.targets.by_name.insert(name.to_owned(), places);
            return;
        }
        let target = Built {
            name: format!("{}/{name}", self.folder),
            truth: self.reached(),
            folder: self.targets.folder,
            sources: self.paths(words),
            standard: self.value("CMAKE_CXX_STANDARD"),
            own: Usage::default(),
            offered: Usage::default(),
        };
        if !name.contains(UNKNOWN) {
            self.targets.by_name.entry(name.to_owned()).or_default().push(self.targets.all.len());
        }
        self.targets.all.push(target);
    }

    fn add_to_target(&mut self, name: &str, property: &str, values: &[Word], (is_own, is_offered): (bool, bool)) {
        let places = self.targets.named(name).to_vec();
        if property == "SOURCES" && (places.is_empty() || !is_own) {
            return self.mention(values);
        }
        let words = match property {
            "SOURCES" => self.paths(values),
            "LINK_LIBRARIES" | "CXX_STANDARD" => self.settled(values),
            _ => self.flags(property, values),
        };
        let reached = self.reached();
        for at in places {
            let (target, words) = (&mut self.targets.all[at], self.reader.paid(words.clone()));
            match property {
                "SOURCES" => target.sources.extend(words),
                "CXX_STANDARD" => target.standard = truth::assign(&target.standard, words, reached),
                _ => {
                    for (usage, _) in
                        [(&mut target.own, is_own), (&mut target.offered, is_offered)].into_iter().filter(|it| it.1)
                    {
                        let list = if property == "LINK_LIBRARIES" { &mut usage.links } else { &mut usage.flags };
                        list.extend(words.iter().cloned());
                    }
                }
            }
        }
    }

    /// Each value is one argument, which may be a list.
    pub(super) fn set_properties(&mut self, is_of_targets: bool, arguments: &[Vec<Word>]) {
        let Some(at) = arguments.iter().position(|it| truth::joined(it).0 == "PROPERTIES") else { return };
        let subjects = arguments[..at].concat();
        let live: Vec<_> = arguments[at + 1..].iter().filter(|it| it.iter().any(Word::is_live)).cloned().collect();
        live.chunks(2).for_each(|pair| self.set_property(is_of_targets, &subjects, &pair.concat()));
    }

    /// `pair` is the property's name and its values.
    fn set_property(&mut self, is_of_targets: bool, subjects: &[Word], pair: &[Word]) {
        let Some((property, values)) = pair.split_first() else { return };
        let reader = self.reader;
        for subject in subjects.iter().take_while(|_| reader.spend(1 + values.len())) {
            let values = only(subject.truth, values.to_vec());
            if is_of_targets {
                let offered = property.text.strip_prefix("INTERFACE_");
                let scopes = (offered.is_none(), offered.is_some());
                self.add_to_target(&subject.text, offered.unwrap_or(&property.text), &values, scopes);
                continue;
            }
            let path = locate(&self.folder, &subject.text);
            if property.text == "HEADER_FILE_ONLY" && self.reached().min(subject.truth) >= Truth::Unknown {
                self.targets.headers.insert(path);
            } else {
                let flags = self.flags(&property.text, &values);
                self.targets.by_source.entry(path).or_default().extend(flags);
            }
        }
    }
}
