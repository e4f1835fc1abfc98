//! Reads `CMakeLists.txt`. This file follows the flow of control, through folders, includes, functions and loops.

mod checks;
mod condition;
mod generator;
mod headers;
mod lists;
mod syntax;
mod targets;
mod variables;

use std::rc::Rc;

use foldhash::HashMap;

use super::truth::{self, Truth, UNKNOWN, Word, only};
use super::{BUILD, Program, ROOT, Reader, locate};
use crate::base::source;
use crate::base::words::listed;
use syntax::{Command, Statement};
use targets::Targets;

/// The commands that neither set a variable nor choose sources.
const IDLE: &str = "message install export cmake_minimum_required source_group add_test enable_testing \
    add_dependencies mark_as_advanced set_tests_properties link_directories add_link_options target_link_options \
    add_custom_target enable_language include_guard add_feature_info";

/// The starts of the names of modules that come with CMake, and set no variable but those that they are asked to.
const OWN_MODULES: &str = "Check CMake CPack CTest GNUInstallDirs FetchContent ExternalProject GenerateExportHeader \
    TestBigEndian FeatureSummary GoogleTest InstallRequiredSystemLibraries ProcessorCount FindPkgConfig FindPackage";

/// How many rounds of a loop over numbers are followed.
const MAX_RANGE: i64 = 256;

struct Callable {
    parameters: Vec<String>,
    body: Rc<[Statement]>,
    is_macro: bool,
}

/// The variables of a folder or of a call.
struct Scope {
    variables: HashMap<String, Vec<Word>>,
    /// Whether it is entered from the scope before it, and whether at all.
    entered: Truth,
    reached: Truth,
}

struct Cmake<'r> {
    reader: &'r Reader<'r>,
    /// The first is the cache.
    scopes: Vec<Scope>,
    /// Whether the command at hand is run, once its scope is entered.
    here: Truth,
    /// Whether the file or function has been left by now, the loop, and the loop's round.
    returned: Truth,
    broken: Truth,
    continued: Truth,
    callables: HashMap<String, Rc<Callable>>,
    /// The files that are being read and the functions that are being called.
    open: Vec<String>,
    /// In lower case. Finding one sets variables that start with its name.
    packages: Vec<String>,
    /// Something that was not read may have set any variable.
    is_blind: bool,
    folder: String,
    targets: Targets,
}

pub(super) fn read(reader: &Reader) -> Vec<Program> {
    let cache = Scope { variables: variables::given(reader.target), entered: Truth::Always, reached: Truth::Always };
    let mut cmake = Cmake {
        reader,
        scopes: vec![cache],
        here: Truth::Always,
        returned: Truth::Never,
        broken: Truth::Never,
        continued: Truth::Never,
        callables: HashMap::default(),
        open: Vec::new(),
        packages: Vec::new(),
        is_blind: false,
        folder: ROOT.into(),
        targets: Targets::default(),
    };
    cmake.read_folder(ROOT.into());
    cmake.targets.programs(reader)
}

impl Cmake<'_> {
    /// Whether the command at hand is run at all.
    fn reached(&self) -> Truth {
        self.scopes.last().map_or(self.here, |scope| scope.reached.min(self.here))
    }

    fn in_scope(&mut self, work: impl FnOnce(&mut Self)) {
        self.scopes.push(Scope { variables: HashMap::default(), entered: self.here, reached: self.reached() });
        let outer = std::mem::replace(&mut self.here, Truth::Always);
        work(self);
        self.here = outer;
        self.scopes.pop();
    }

    fn read_folder(&mut self, folder: String) {
        let outer = std::mem::replace(&mut self.folder, folder.clone());
        let outer_flags = self.targets.enter_folder(self.reader);
        self.in_scope(|cmake| {
            cmake.bind_text("CMAKE_CURRENT_SOURCE_DIR", &folder);
            cmake.bind_text("CMAKE_CURRENT_BINARY_DIR", &folder.replacen(ROOT, BUILD, 1));
            cmake.read_file(&format!("{folder}/CMakeLists.txt"));
            cmake.finish_folder();
        });
        self.targets.folder = outer_flags;
        self.folder = outer;
    }

    fn read_file(&mut self, path: &str) {
        if self.open.iter().any(|it| it == path) {
            return;
        }
        let Some(statements) = self.reader.parsed(path, syntax::parse) else { return };
        let outer = ["CMAKE_CURRENT_LIST_DIR", "CMAKE_CURRENT_LIST_FILE"].map(|name| (name, self.value(name)));
        self.bind_text(outer[0].0, source::folder_of(path));
        self.bind_text(outer[1].0, path);
        self.open.push(path.to_owned());
        self.run_to_return(&statements);
        self.open.pop();
        outer.into_iter().for_each(|(name, value)| self.bind(name, value));
    }

    fn run_to_return(&mut self, statements: &[Statement]) {
        let outer = (self.returned, self.broken, self.continued);
        (self.returned, self.broken, self.continued) = (Truth::Never, Truth::Never, Truth::Never);
        self.run(statements, self.here);
        (self.returned, self.broken, self.continued) = outer;
    }

    fn run(&mut self, statements: &[Statement], when: Truth) {
        if !self.reader.enter() {
            return;
        }
        let (outer, reader) = (self.here, self.reader);
        for statement in statements.iter().take_while(|_| reader.spend(1)) {
            self.here = when.min(!self.returned.max(self.broken).max(self.continued));
            match statement {
                Statement::Command(command) => self.command(command),
                Statement::If(arms) => {
                    let mut open = self.here;
                    for (command, body) in arms {
                        let is_settled = open == Truth::Never || command.name == "else";
                        let holds = if is_settled { Truth::Always } else { self.condition(&command.arguments) };
                        self.run(body, open.min(holds));
                        open = open.min(!holds);
                    }
                }
                Statement::Block(command, body) => self.block(command, body),
            }
        }
        self.here = outer;
        self.reader.leave();
    }

    fn block(&mut self, command: &Command, body: &Rc<[Statement]>) {
        let words = self.arguments(&command.arguments).concat();
        match (command.name.as_str(), words.split_first()) {
            ("function" | "macro", Some((name, parameters))) => {
                let name = name.text.to_ascii_lowercase();
                if self.reached() >= Truth::Unknown || !self.callables.contains_key(&name) {
                    let parameters = parameters.iter().map(|it| it.text.clone()).collect();
                    let callable = Callable { parameters, body: body.clone(), is_macro: command.name == "macro" };
                    self.callables.insert(name, callable.into());
                }
            }
            ("foreach", Some((variable, rest))) => self.repeat(&variable.text, self.items(rest), body),
            ("while", _) => self.repeat("", vec![Word::new(UNKNOWN, Truth::Unknown)], body),
            _ => self.run(body, self.here),
        }
    }

    /// What a `foreach` goes through.
    fn items(&self, words: &[Word]) -> Vec<Word> {
        let unknown = || vec![Word::new(UNKNOWN, Truth::Unknown)];
        match words.first().map(|it| it.text.as_str()) {
            Some("RANGE") => match words[1..].iter().map(|it| it.text.parse().ok()).collect::<Vec<_>>()[..] {
                [Some(last @ 0..MAX_RANGE)] => (0..=last).map(|it| words[1].with_text(it.to_string())).collect(),
                [Some(first @ 0..), Some(last @ 0..MAX_RANGE)] => {
                    (first..=last).map(|it| words[2].with_text(it.to_string())).collect()
                }
                _ => unknown(),
            },
            Some("IN") => {
                let (mut items, mut names_lists) = (Vec::new(), false);
                for word in &words[1..] {
                    match word.text.as_str() {
                        "ZIP_LISTS" => return unknown(),
                        "LISTS" | "ITEMS" => names_lists = word.text == "LISTS",
                        name if names_lists => items.extend(only(word.truth, self.value(name))),
                        _ => items.push(word.clone()),
                    }
                }
                items
            }
            _ => words.to_vec(),
        }
    }

    fn repeat(&mut self, variable: &str, items: Vec<Word>, body: &[Statement]) {
        let (outer, before) = ((self.broken, self.continued), self.value(variable));
        self.broken = Truth::Never;
        for item in items.into_iter().filter(|item| !item.text.is_empty()) {
            self.continued = Truth::Never;
            // A list that is not known may be empty.
            let truth = if item.text == UNKNOWN { item.truth.min(Truth::Unknown) } else { item.truth };
            self.bind_text(variable, &item.text);
            self.run(body, self.here.min(truth));
        }
        (self.broken, self.continued) = outer;
        self.bind(variable, before);
    }

    fn command(&mut self, command: &Command) {
        let name = command.name.as_str();
        if let Some(callable) = self.callables.get(name).cloned() {
            // Every arm is run, so no condition would end a recursion.
            if self.open.iter().any(|it| it == name) {
                return self.unknown_command(&self.words_of(command));
            }
            self.open.push(name.to_owned());
            self.call(&callable, self.arguments(&command.arguments));
            self.open.pop();
            return;
        }
        if listed(IDLE, name) {
            return;
        }
        // What wraps a command calls it by this name.
        let name = name.strip_prefix('_').unwrap_or(name);
        let words = self.words_of(command);
        let first = words.iter().find(|it| it.is_live()).map_or("", |it| it.text.as_str());
        match name {
            "return" => {
                self.returned = self.returned.max(self.here);
                words.iter().skip(1).for_each(|name| self.set_in_parent(&name.text, self.value(&name.text)));
            }
            "break" => self.broken = self.broken.max(self.here),
            "continue" => self.continued = self.continued.max(self.here),
            "cmake_parse_arguments" => {
                if self.parse_arguments(&self.arguments(&command.arguments)).is_none() {
                    self.is_blind = true;
                    self.mention(&self.value("ARGV"));
                }
            }
            "set_target_properties" | "set_source_files_properties" => {
                self.set_properties(name == "set_target_properties", &self.arguments(&command.arguments));
            }
            "include" => self.include(first),
            "configure_file" => self.configure_file(&words),
            "add_subdirectory" => {
                let folder = locate(&self.folder, first);
                if self.reader.has(&format!("{folder}/CMakeLists.txt")) {
                    self.read_folder(folder);
                } else if folder.contains(UNKNOWN) && self.reached() > Truth::Never {
                    self.mention_folder(&folder);
                }
            }
            "project" => self.project(first),
            "find_package" | "pkg_check_modules" | "pkg_search_module" => {
                self.find_package(first);
                self.packages.push(first.to_ascii_lowercase())
            }
            _ => {
                if self.variable_command(name, &words).is_none()
                    && self.target_command(name, &words).is_none()
                    && self.check_command(name, &words).is_none()
                {
                    self.unknown_command(&words);
                }
            }
        }
    }

    fn project(&mut self, name: &str) {
        let folder = self.folder.clone();
        for prefix in ["PROJECT", name] {
            self.bind_text(&format!("{prefix}_SOURCE_DIR"), &folder);
            self.bind_text(&format!("{prefix}_BINARY_DIR"), &folder.replacen(ROOT, BUILD, 1));
            self.bind_text(&format!("{prefix}_IS_TOP_LEVEL"), if folder == ROOT { "ON" } else { "OFF" });
        }
        self.bind_text("PROJECT_NAME", name);
        if folder == ROOT {
            self.bind_text("CMAKE_PROJECT_NAME", name);
        }
    }

    fn include(&mut self, name: &str) {
        let folders = self.value("CMAKE_MODULE_PATH");
        let modules = folders.iter().map(|folder| locate(&self.folder, &format!("{}/{name}.cmake", folder.text)));
        if let Some(path) = modules.chain([locate(&self.folder, name)]).find(|path| self.reader.has(path)) {
            self.read_file(&path);
        } else if name == "CTest" {
            self.set_default("BUILD_TESTING", vec![Word::new("ON", Truth::Always)]);
        } else if !OWN_MODULES.split_ascii_whitespace().any(|start| name.starts_with(start)) {
            match name.strip_prefix("Find") {
                Some(package) => self.packages.push(package.to_ascii_lowercase()),
                None => self.is_blind |= self.reached() >= Truth::Unknown,
            }
        }
    }

    fn call(&mut self, callable: &Callable, arguments: Vec<Vec<Word>>) {
        let mut bindings = vec![("ARGV".to_owned(), arguments.concat())];
        let (mut count, mut others) = (0, Vec::new());
        for argument in arguments {
            let is_live = argument.iter().any(Word::is_live);
            match callable.parameters.get(count) {
                Some(name) if is_live => bindings.push((name.clone(), argument.clone())),
                _ => others.extend(argument.iter().cloned()),
            }
            if is_live {
                bindings.push((format!("ARGV{count}"), argument));
                count += 1;
            }
        }
        let (_, certainty) = truth::joined(&others);
        let count = if certainty == Truth::Unknown { Word::unknown() } else { Word::new(count.to_string(), certainty) };
        bindings.extend([("ARGN".to_owned(), others), ("ARGC".to_owned(), vec![count])]);
        if !callable.is_macro {
            return self.in_scope(|cmake| {
                bindings.into_iter().for_each(|(name, value)| cmake.bind(&name, value));
                cmake.run_to_return(&callable.body);
            });
        }
        let before: Vec<_> = bindings.iter().map(|(name, _)| (name.clone(), self.value(name))).collect();
        bindings.into_iter().for_each(|(name, value)| self.bind(&name, value));
        self.run(&callable.body, self.here);
        before.into_iter().for_each(|(name, value)| self.bind(&name, value));
    }

    /// It may compile any file that it names, and read or set any variable.
    fn unknown_command(&mut self, words: &[Word]) {
        self.mention(words);
        let is_name = |word: &&Word| {
            word.is_live()
                && !word.text.is_empty()
                && word.text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter))
                && !variables::is_of_system(&word.text)
        };
        for name in words.iter().filter(is_name) {
            let mut value = only(Truth::Unknown, self.stored(&name.text).unwrap_or_default().to_vec());
            self.mention(&value);
            value.retain(|word| word.text != UNKNOWN);
            value.push(Word::unknown());
            // A check puts its result in the cache, where it outlives the function that made it.
            if self.scopes[1..].iter().any(|scope| scope.variables.contains_key(&name.text)) {
                self.set(&name.text, value);
            } else {
                self.set_in_cache(&name.text, value);
            }
        }
    }
}
