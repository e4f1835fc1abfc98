//! Reads which files and definitions a build takes for the target, from CMake's, Meson's or Automake's files.
//!
//! Nothing is run, so much cannot be known. Each reader therefore goes through *every* arm of every conditional, and
//! marks each word with the [`Truth`] of the arms that put it there. A command that it does not know makes what it
//! names unknown. A definition counts only if a default build surely has it, and a file is for another system only if
//! nothing else may take it. A budget of steps ends the reading, and then nothing counts.

mod autoconf;
mod automake;
mod checks;
mod cmake;
mod configured;
mod meson;
mod truth;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use super::command_line::{CommandLine, Parser};
use super::database::test_words;
use super::predefined::is_switch;
use super::system_folders::SystemFolders;
use crate::base::model::Target;
use crate::base::source::{self, SourceFile, Tree};
use crate::base::words::listed;
use checks::Checks;
use configured::{Configured, GUARD};
use truth::{Truth, UNKNOWN, Word};

/// Stands for the project's folder in paths, so that no result depends on where that is.
const ROOT: &str = "/#project";
/// The same for the folder of the build.
const BUILD: &str = "/#build";

/// A step is a command, a word or 32 bytes of one.
const MAX_STEPS: usize = 5_000_000;
/// Of blocks, calls, files and expressions within each other.
const MAX_DEPTH: usize = 100;

/// What the build does with a unit, best first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Choice {
    Taken,
    /// It cannot be told, or there are no build files.
    #[default]
    Unknown,
    /// It is not named.
    Unlisted,
    /// It is taken only if an option is changed.
    Optional,
    OtherSystem,
}

/// What the build files say of the units.
#[derive(Default)]
pub(crate) struct Described {
    /// Those that were read, the top one first.
    pub files: Vec<String>,
    /// Why nothing is taken from them.
    pub problem: Option<String>,
    /// The command that has this build write a compile database.
    pub command: Option<&'static str>,
    /// The choice for the units that `choices` lacks. So a new unit that is taken changes nothing for the others.
    pub(super) usual: Choice,
    pub(super) choices: BTreeMap<String, Choice>,
    pub units_taken: usize,
    /// The names of the macros that it defines for some unit.
    pub macros: BTreeSet<String>,
}

impl Described {
    /// For any choice but `Taken`.
    pub fn units(&self, choice: Choice) -> Vec<String> {
        self.choices.iter().filter(|it| *it.1 == choice).map(|it| it.0.clone()).collect()
    }
}

#[derive(Default)]
pub(super) struct Lines {
    /// Each line with its units.
    pub by_program: Vec<(CommandLine, Vec<String>)>,
    /// The definitions that all of them have.
    pub shared: CommandLine,
}

/// A library or an executable. Its paths start with `ROOT`.
#[derive(Default)]
struct Program {
    name: String,
    sources: Vec<Word>,
    /// For C and for C++.
    flags: [Vec<Word>; 2],
}

/// What the three readers share: the files, and the budget.
struct Reader<'t> {
    tree: &'t Tree,
    target: Target,
    checks: &'t Checks<'t>,
    files: RefCell<BTreeSet<String>>,
    configured: RefCell<Vec<Configured>>,
    steps: Cell<usize>,
    depth: Cell<usize>,
    problem: RefCell<Option<String>>,
}

type Read = fn(&Reader) -> Vec<Program>;

const KINDS: [(&str, Read, &str); 3] = [
    ("CMakeLists.txt", cmake::read, "cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON"),
    ("meson.build", meson::read, "meson setup build"),
    ("Makefile.am", automake::read, "./configure && bear -- make"),
];

/// Takes the first kind of build that the project has and that can be read.
pub(super) fn read(tree: &Tree, target: Target, system: &SystemFolders) -> (Described, Lines) {
    let (mut failed, checks) = (None, &Checks::new(system));
    for (top, read, command) in KINDS {
        let (files, configured, steps, depth, problem) = Default::default();
        let reader = Reader { tree, target, checks, files, configured, steps, depth, problem };
        if !reader.has(&format!("{ROOT}/{top}")) || !tree.files.iter().any(is_own_unit) {
            continue;
        }
        let programs = read(&reader);
        let (truths, configured) = (reader.truths(&programs), reader.configured_flags(&programs));
        if !truths.values().any(|truth| *truth >= Truth::Unknown) {
            reader.fail(format!("no source file for {target} was found in them"));
        }
        let others = reader.files.take().into_iter().filter(|file| file != top);
        let files = [top.to_owned()].into_iter().chain(others).collect();
        let mut described =
            Described { files, problem: reader.problem.take(), command: Some(command), ..Described::default() };
        if described.problem.is_some() {
            failed.get_or_insert(described);
            continue;
        }
        described.usual = Choice::Taken;
        for file in tree.files.iter().filter(|file| is_own_unit(file)) {
            let choice = match truths.get(file.path.as_str()) {
                Some(Truth::Always | Truth::ByDefault) => {
                    described.units_taken += 1;
                    continue;
                }
                Some(Truth::Unknown) => Choice::Unknown,
                Some(Truth::NotByDefault) => Choice::Optional,
                Some(Truth::Never) => Choice::OtherSystem,
                None => Choice::Unlisted,
            };
            described.choices.insert(file.path.clone(), choice);
        }
        let lines = reader.lines(programs, &configured);
        let macros = lines.by_program.iter().flat_map(|(line, _)| &line.macros).chain(&lines.shared.macros);
        described.macros = macros.filter(|it| it.1.is_some()).map(|it| it.0.clone()).collect();
        return (described, lines);
    }
    (failed.unwrap_or_default(), Lines::default())
}

fn is_unit(path: &str) -> bool {
    listed("c cc cpp cxx c++ cp C CC CPP CXX", source::extension_of(path))
}

fn is_header(path: &str) -> bool {
    listed("h hh hpp hxx", source::extension_of(path))
}

fn is_own_unit(file: &SourceFile) -> bool {
    !file.include_only && is_unit(&file.path)
}

/// A path as the tree spells it, if it is in the project.
fn in_project(path: &str) -> Option<&str> {
    let rest = path.strip_prefix(ROOT)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// A path that is written in `folder`.
fn locate(folder: &str, path: &str) -> String {
    if path.starts_with(UNKNOWN) {
        return path.to_owned();
    }
    source::normalize(&if path.starts_with('/') { path.to_owned() } else { format!("{folder}/{path}") })
}

/// A flag whose folder, if it is `-I`, is written in `folder`.
fn locate_flag(folder: &str, flag: &Word) -> Word {
    match flag.text.strip_prefix("-I") {
        Some(path) if !path.is_empty() => flag.with_text(format!("-I{}", locate(folder, path))),
        _ => flag.clone(),
    }
}

/// Whether a definition has the code include a header that the build writes, and which may well not be here.
fn asks_for_generated_header(definition: &str) -> bool {
    let (name, value) = definition.split_once('=').unwrap_or((definition, ""));
    let names_header = name.ends_with("_H") || name.ends_with("_HPP");
    let is_config = name.contains("CONF") && (names_header || name.contains("HAVE_"));
    is_config || names_header && name.contains("CUSTOM") || value.contains(".h")
}

impl<'t> Reader<'t> {
    fn fail(&self, problem: String) {
        self.problem.borrow_mut().get_or_insert(problem);
    }

    /// Whether the reading goes on.
    fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get().saturating_add(steps));
        if self.steps.get() > MAX_STEPS && self.problem.borrow().is_none() {
            self.fail(format!("they pass the limit of {MAX_STEPS} steps"));
        }
        self.problem.borrow().is_none()
    }

    /// Gives the words back, or none once the budget is spent.
    fn paid(&self, words: Vec<Word>) -> Vec<Word> {
        if self.spend(words.iter().map(|word| 1 + word.text.len() / 32).sum()) { words } else { Vec::new() }
    }

    /// Whether the reading goes on a level deeper, from which it must `leave`.
    fn enter(&self) -> bool {
        if self.depth.get() == MAX_DEPTH {
            self.fail(format!("they nest deeper than the limit of {MAX_DEPTH}"));
        }
        let goes_on = self.spend(1);
        self.depth.set(self.depth.get() + usize::from(goes_on));
        goes_on
    }

    fn leave(&self) {
        self.depth.set(self.depth.get() - 1);
    }

    /// The project's own files whose paths start so. What is ignored or excluded may not be shown, so it is not read.
    fn files_under(&self, start: &str) -> impl Iterator<Item = &'t str> + use<'t> {
        let files = &self.tree.files[self.tree.files.partition_point(|file| file.path.as_str() < start)..];
        let files = &files[..files.partition_point(|file| file.path.starts_with(start))];
        files.iter().filter(|file| !file.include_only).map(|file| file.path.as_str())
    }

    fn find(&self, path: &str) -> Option<source::FileId> {
        self.tree.find(in_project(path)?).filter(|&file| !self.tree.file(file).include_only)
    }

    fn has(&self, path: &str) -> bool {
        self.find(path).is_some()
    }

    /// A file or folder that is not here may be made by the build, or be the system's.
    fn exists(&self, path: &str) -> Truth {
        let is_folder = |path| self.files_under(&format!("{path}/")).next().is_some();
        if self.has(path) || in_project(path).is_some_and(is_folder) { Truth::Always } else { Truth::Unknown }
    }

    fn text(&self, path: &str) -> Option<String> {
        let file = self.find(path)?;
        let path = self.tree.path(file);
        self.files.borrow_mut().insert(path.to_owned());
        let text = self.tree.read(file).map_err(|reason| self.fail(format!("{path}: {reason}"))).ok()?;
        self.spend(text.len() / 32).then_some(text)
    }

    /// Reads a file with `parse`, which gives the line of an error.
    fn parsed<T>(&self, path: &str, parse: impl FnOnce(&str) -> Result<T, usize>) -> Option<T> {
        let name = in_project(path)?;
        parse(&self.text(path)?).map_err(|line| self.fail(format!("{name}:{line} is not understood"))).ok()
    }

    /// For each unit that some program names, whether any takes it.
    fn truths(&self, programs: &[Program]) -> BTreeMap<&'t str, Truth> {
        let mut truths = BTreeMap::new();
        let mut note = |path: &'t str, truth: Truth| {
            let known = truths.entry(path).or_insert(truth);
            *known = truth.max(*known);
        };
        let mut patterns = BTreeSet::new();
        for source in programs.iter().flat_map(|program| &program.sources).filter(|it| is_unit(&it.text)) {
            if let Some(file) = self.find(&source.text) {
                note(self.tree.path(file), source.truth);
            } else if source.truth > Truth::Never && !source.text.starts_with(BUILD) {
                // It is partly unknown, or was named from another folder than it seemed.
                let end = source.text.rsplit(UNKNOWN).next().unwrap_or_default();
                patterns.insert(match source.text.split_once(UNKNOWN) {
                    Some((start, _)) if !end.contains('/') => (in_project(start).unwrap_or_default(), end.to_owned()),
                    _ => ("", format!("/{}", source::name_of(end))),
                });
            }
        }
        let (names, patterns): (BTreeSet<_>, BTreeSet<_>) = patterns.into_iter().partition(|it| it.1.starts_with('/'));
        let mut possible: Vec<_> = self.files_under("").filter(|path| !names.is_empty() && is_unit(path)).collect();
        possible.retain(|path| names.contains(&("", format!("/{}", source::name_of(path)))));
        for (start, end) in &patterns {
            possible.extend(self.files_under(start).take_while(|_| self.spend(1)).filter(|path| path.ends_with(end)));
        }
        possible.into_iter().for_each(|path| note(path, Truth::Unknown));
        truths
    }

    /// The flags of the units that are taken. Of several programs with one unit, the first of the product's counts.
    fn lines(&self, mut programs: Vec<Program>, configured: &[Word]) -> Lines {
        programs.sort_by_cached_key(|program| test_words(&program.name) > 0);
        let (mut lines, mut seen) = (Lines::default(), BTreeSet::new());
        for program in &programs {
            let taken = program.sources.iter().filter(|it| it.truth >= Truth::ByDefault && is_unit(&it.text));
            let units = taken.filter_map(|it| self.find(&it.text)).filter(|&file| seen.insert(file));
            let (c, cpp): (Vec<_>, Vec<_>) =
                units.map(|file| self.tree.path(file).to_owned()).partition(|path| path.ends_with(".c"));
            for (units, flags) in [c, cpp].into_iter().zip(&program.flags).filter(|it| !it.0.is_empty()) {
                lines.by_program.push((self.line(&[configured, flags].concat()), units));
            }
        }
        if let Some(((first, _), others)) = lines.by_program.split_first() {
            lines.shared.macros.clone_from(&first.macros);
            others.iter().for_each(|(line, _)| lines.shared.macros.retain(|it| line.macros.contains(it)));
        } else {
            lines.shared.macros = self.line(configured).macros;
        }
        lines
    }

    fn line(&self, flags: &[Word]) -> CommandLine {
        let undone: BTreeSet<_> =
            flags.iter().filter(|it| it.is_live()).filter_map(|it| it.text.strip_prefix("-U")).collect();
        let (mut arguments, mut folders) = (Vec::new(), Vec::new());
        for flag in flags.iter().filter(|it| it.truth >= Truth::ByDefault && !it.text.contains(UNKNOWN)) {
            let text = flag.text.as_str();
            if let Some(folder) = text.strip_prefix("-I") {
                folders.extend(in_project(folder).map(str::to_owned).filter(|folder| !folders.contains(folder)));
            } else if let Some(guard) = text.strip_prefix(GUARD) {
                arguments.push(format!("-D{guard}"));
            } else if let Some(definition) = text.strip_prefix("-D").or(text.strip_prefix("/D")) {
                let name = definition.split('=').next().unwrap_or_default();
                let is_path = definition.contains(ROOT) || definition.contains(BUILD);
                if !name.is_empty() && !is_path && !undone.contains(name) && !asks_for_generated_header(definition) {
                    arguments.push(format!("-D{definition}"));
                }
            } else if text.starts_with("-std=") || is_switch(text, false) && !listed("-nostdinc -mllvm", text) {
                arguments.push(text.to_owned());
            }
        }
        let (root, response_files) = (&*self.tree.root, &RefCell::default());
        let line = Parser { root, folder: root, moved: None, response_files }.parse(arguments, false);
        // A test may need a later standard than the library does, so only one past the compilers' default is passed on.
        let standard = line.standard.filter(|standard| standard.contains("++2"));
        CommandLine {
            macros: line.macros,
            include_dirs: folders,
            standard,
            toolchain: line.toolchain,
            ..CommandLine::default()
        }
    }
}
