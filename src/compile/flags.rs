//! Compiler flags: from `compile_commands.json`, `compile_flags.txt`, the build files and the user's own.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::Compilation;
use super::build_files::{self, Choice, Described};
use super::command_line::{CommandLine, Parser, definition};
use super::database::{Command, moved_checkout, unity_members};
use super::system_folders::{self, SystemFolders};
use super::toolchain::{System, Toolchain};
use crate::base::error::{Error, Result};
use crate::base::hash;
use crate::base::model::{Settings, Target};
use crate::base::source::{self, Tree, tree_path};

/// A command line that one or more units share.
pub(crate) struct UnitFlags {
    pub line: CommandLine,
    /// Its place among the project's distinct lines.
    pub index: usize,
    /// A hash of its include folders.
    pub folders: u64,
    /// A place among the project's distinct toolchains.
    pub toolchain: usize,
}

/// The flags of a whole project.
#[derive(Default)]
pub(crate) struct Flags {
    /// Each distinct line. The first is for every unit when there is no compile database.
    pub lines: Vec<UnitFlags>,
    places: HashMap<CommandLine, usize>,
    pub toolchains: Vec<Toolchain>,
    /// For each of `toolchains`.
    pub system_folders: Vec<SystemFolders>,
    /// The user's, or else the one that the commands are for, or else this system.
    pub target: Target,
    /// Places in `lines`.
    by_unit: HashMap<String, usize>,
    /// The same for the units that have their flags from the build files.
    by_described_unit: HashMap<String, usize>,
    /// The line of the units that neither says anything of.
    usual: usize,
    /// What the build files say, if there is no compile database.
    pub described: Described,
    /// The user's `-D`, `-U` and `-I`, which follow every line's own.
    given: CommandLine,
    /// The paths of `by_unit`, sorted.
    units: Vec<String>,
    /// Every include folder of every unit.
    pub all: CommandLine,
    /// The file that the flags came from.
    pub source: Option<PathBuf>,
    response_files: BTreeSet<PathBuf>,
}

impl Flags {
    /// The file of flags that `settings` name or that the project holds.
    fn locate(root: &Path, settings: &Settings) -> Option<PathBuf> {
        if let Some(given) = settings.compile_commands.as_ref().map(|path| root.join(path)) {
            return Some(if given.is_dir() { given.join("compile_commands.json") } else { given });
        }
        let usual = ["compile_commands.json", "build/compile_commands.json", "compile_flags.txt"];
        usual.iter().map(|name| root.join(name)).find(|path| path.is_file())
    }

    pub fn load(root: &Path, settings: &Settings) -> Result<Self> {
        let source = Self::locate(root, settings);
        let mut flags = Self::default();
        flags.given.macros.extend(settings.defines.iter().map(|text| definition(text)));
        flags.given.macros.extend(settings.undefines.iter().map(|name| (name.clone(), None)));
        flags.given.include_dirs.extend(settings.include_dirs.iter().map(|dir| tree_path(root, Path::new(dir))));
        let response_files = &RefCell::default();
        let (mut common, mut commands) = (CommandLine::default(), Vec::new());
        if let Some(path) = &source {
            let text = source::decode(std::fs::read(path).map_err(Error::io("read", path))?);
            let folder = path.parent().unwrap_or(root);
            if is_list_of_flags(path) {
                let arguments = text.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned);
                common = Parser { root, folder, moved: None, response_files }.parse(arguments.collect(), false);
            } else {
                commands = serde_json::from_str::<Vec<Command>>(&text)
                    .map_err(|error| Error::BadCompileDatabase { path: path.clone(), problem: error.to_string() })?;
            }
        }
        flags.add(common);
        let moved = moved_checkout(root, &commands);
        let base = source.as_deref().and_then(Path::parent).unwrap_or(root);
        let from_base = Parser { root, folder: base, moved: moved.as_deref(), response_files };
        let folders: Vec<_> = commands.iter().map(|command| from_base.locate(&command.directory)).collect();
        let parser = |at: usize| Parser { folder: &folders[at], ..from_base };
        let mut rivals = BTreeMap::<_, Vec<_>>::new();
        for (at, command) in commands.iter().enumerate() {
            let path = parser(at).path(&command.file);
            for unit in unity_members(&path, &parser(at)).unwrap_or_else(|| vec![path]) {
                rivals.entry(unit).or_default().push(at);
            }
        }
        for (unit, mut places) in rivals {
            if places.len() > 1 {
                places.sort_by_cached_key(|&at| commands[at].likeness_to_test());
            }
            let line = flags.add(parser(places[0]).parse(commands[places[0]].arguments(), true));
            flags.by_unit.insert(unit.clone(), line);
            flags.units.push(unit);
        }
        flags.target = settings.target.or_else(|| flags.target_of_commands()).unwrap_or_default();
        (flags.source, flags.response_files) = (source.clone(), response_files.take());
        flags.gather_folders();
        Ok(flags)
    }

    /// With no compile database, takes what the build files among the project's own say.
    pub fn read_build_files(&mut self, tree: &Tree) {
        if self.has_commands() {
            return;
        }
        let (described, lines) = build_files::read(tree, self.target, &self.system_folders[0]);
        self.described = described;
        // A list of flags is the whole truth about them.
        if !self.are_guessed() {
            return;
        }
        self.usual = self.add(lines.shared);
        for (line, units) in lines.by_program {
            let place = self.add(line);
            self.by_described_unit.extend(units.into_iter().map(|unit| (unit, place)));
        }
        self.gather_folders();
    }

    /// Gives the line's place.
    fn add(&mut self, mut line: CommandLine) -> usize {
        line.macros.extend(self.given.macros.iter().cloned());
        // The user's folders come after a command's, but before those that were only read from build files.
        let at = if self.lines.is_empty() || self.described.files.is_empty() { line.include_dirs.len() } else { 0 };
        line.include_dirs.splice(at..at, self.given.include_dirs.iter().cloned());
        let outside = line.include_dirs.iter().filter(|dir| is_systems(dir));
        let outside = outside.chain(line.system_dirs.iter().filter(|dir| Path::new(dir).is_absolute()));
        line.toolchain.folders = outside.cloned().collect();
        if let Some(&place) = self.places.get(&line) {
            return place;
        }
        let toolchain = self.toolchains.iter().position(|it| *it == line.toolchain).unwrap_or(self.toolchains.len());
        if toolchain == self.toolchains.len() {
            self.toolchains.push(line.toolchain.clone());
        }
        let (index, folders) = (self.lines.len(), hash((&line.quote_dirs, &line.include_dirs, &line.system_dirs)));
        self.places.insert(line.clone(), index);
        self.lines.push(UnitFlags { line, index, folders, toolchain });
        index
    }

    fn gather_folders(&mut self) {
        let in_order = || self.lines[1..].iter().chain(&self.lines[..1]).map(|flags| &flags.line);
        self.all = CommandLine {
            include_dirs: distinct(in_order().flat_map(|line| line.quote_dirs.iter().chain(&line.include_dirs))),
            system_dirs: distinct(in_order().flat_map(|line| &line.system_dirs)),
            forced_includes: distinct(in_order().flat_map(|line| &line.forced_includes)),
            ..CommandLine::default()
        };
        let new = self.toolchains.iter().skip(self.system_folders.len());
        self.system_folders.extend(new.map(|toolchain| toolchain.system_folders(self.target)));
    }

    /// The target that most commands name.
    fn target_of_commands(&self) -> Option<Target> {
        let systems: Vec<_> = self.by_unit.values().map(|&at| self.lines[at].line.toolchain.system()).collect();
        let has_most = |target: &Target| {
            2 * systems.iter().filter(|it| **it == Some(System::Target(*target))).count() > systems.len()
        };
        [Target::Linux, Target::Macos, Target::Windows].into_iter().find(has_most)
    }

    /// The folders of system headers that some unit is compiled with.
    pub fn used_system_folders(&self) -> Vec<PathBuf> {
        let units = self.units.iter().map(String::as_str).chain([""]);
        let toolchains: BTreeSet<_> = units.map(|unit| self.of(unit).toolchain).collect();
        distinct(toolchains.into_iter().flat_map(|at| self.system_folders[at].all()))
    }

    /// Every file that flags were read from.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.source.iter().chain(&self.response_files).cloned()
    }

    /// The folders and files that may be included from. The system's own are left out.
    pub fn include_sources(&self) -> Vec<PathBuf> {
        let inside = self
            .all
            .system_dirs
            .iter()
            .filter(|dir| !Path::new(dir).is_absolute() || dir.contains("/_virtual_includes/"));
        let forced = self.all.forced_includes.iter().map(|forced| &forced.1);
        let given = self.all.include_dirs.iter().chain(inside).chain(forced);
        given.filter(|dir| !is_systems(dir)).map(Into::into).collect()
    }

    /// A hash of which units are compiled, of the folders that any of them includes from, and of the system's headers.
    pub fn layout(&self) -> u64 {
        let stamps: Vec<_> = self.used_system_folders().iter().map(|folder| system_folders::stamps(folder)).collect();
        hash((&self.units, &self.all, self.described.usual, &self.described.choices, stamps))
    }

    /// A hash of all the flags.
    pub fn digest(&self) -> u64 {
        let described: BTreeMap<_, _> = self.by_described_unit.iter().collect();
        let places: Vec<_> = self.units.iter().map(|unit| self.by_unit[unit]).collect();
        hash((self.lines.iter().map(|flags| &flags.line).collect::<Vec<_>>(), places, described, self.usual))
    }

    /// Whether these flags are guessed in part or whole, because the file that they used to come from is gone or empty.
    pub fn have_lost(&self, earlier: &Path) -> bool {
        match &self.source {
            _ if self.has_commands() => false,
            Some(source) if is_list_of_flags(source) => !is_list_of_flags(earlier) && !earlier.exists(),
            Some(_) => true,
            None => !earlier.exists(),
        }
    }

    /// Whether no file says anything of them.
    pub fn are_guessed(&self) -> bool {
        !self.has_commands() && !self.source.as_deref().is_some_and(is_list_of_flags)
    }

    pub fn has_commands(&self) -> bool {
        !self.units.is_empty()
    }

    pub fn is_compiled(&self, path: &str) -> bool {
        self.by_unit.contains_key(path)
    }

    /// What the build files do with a unit.
    pub fn choice(&self, path: &str) -> Choice {
        self.described.choices.get(path).copied().unwrap_or(self.described.usual)
    }

    pub fn units(&self) -> &[String] {
        &self.units
    }

    /// A file with no command of its own borrows its nearest neighbour's.
    pub fn of(&self, path: &str) -> &UnitFlags {
        if !self.has_commands() {
            return &self.lines[self.by_described_unit.get(path).copied().unwrap_or(self.usual)];
        }
        let after = self.units.partition_point(|unit| unit.as_str() < path);
        let neighbours = self.units[after.saturating_sub(1)..].iter().take(2);
        let nearest = neighbours.max_by_key(|unit| (*unit == path, source::shared_folders(unit, path)));
        &self.lines[nearest.map_or(0, |unit| self.by_unit[unit])]
    }

    /// How to compile a file, as far as the project says.
    pub fn compilation(&self, path: &str, cpp: bool) -> Compilation {
        let line = &self.of(path).line;
        // A command that is borrowed from a neighbour may be for the other language.
        let standard = line.standard.clone().filter(|standard| standard.contains("++") == cpp);
        let (flags, left_out) = line.arguments(standard.as_deref());
        Compilation {
            language: if cpp { "cpp" } else { "c" }.into(),
            unit: path.into(),
            flags,
            left_out,
            flags_are_inferred: !self.is_compiled(path) && (self.source.is_none() || self.has_commands()),
            standard,
            ..Compilation::default()
        }
    }
}

fn is_systems(folder: &str) -> bool {
    ["/usr/include", "/usr/lib/"].iter().any(|system| folder.starts_with(system))
}

fn is_list_of_flags(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "txt")
}

fn distinct<'a, T: Ord + Clone + 'a>(items: impl Iterator<Item = &'a T>) -> Vec<T> {
    let mut seen = BTreeSet::new();
    items.filter(|item| seen.insert(*item)).cloned().collect()
}
