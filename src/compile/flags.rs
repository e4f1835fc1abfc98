//! Compiler flags: from `compile_commands.json`, `compile_flags.txt` and the user's own.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde::Deserialize;

use super::Compilation;
use super::command_line::{CommandLine, Parser, definition, split};
use crate::base::error::{Error, Result};
use crate::base::hash;
use crate::base::model::Settings;
use crate::base::source::{self, tree_path};

/// A command line that one or more units share.
pub(crate) struct UnitFlags {
    pub line: CommandLine,
    /// Its place among the project's distinct lines.
    pub index: usize,
    /// A hash of its include folders.
    pub folders: u64,
}

/// The flags of a whole project.
pub(crate) struct Flags {
    /// Each distinct line. The first is for every unit when there is no compile database.
    pub lines: Vec<UnitFlags>,
    /// Places in `lines`.
    by_unit: HashMap<String, usize>,
    /// The paths of `by_unit`, sorted.
    units: Vec<String>,
    /// Every include folder of every unit.
    pub all: CommandLine,
    /// The file that the flags came from.
    pub source: Option<PathBuf>,
    response_files: BTreeSet<PathBuf>,
}

#[derive(Deserialize)]
struct Command {
    #[serde(default)]
    directory: String,
    file: String,
    arguments: Option<Vec<String>>,
    command: Option<String>,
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
        let (mut lines, mut known) = (Vec::new(), HashMap::default());
        let mut add = |mut line: CommandLine| {
            line.macros.extend(settings.defines.iter().map(|text| definition(text)));
            line.macros.extend(settings.undefines.iter().map(|name| (name.clone(), None)));
            line.include_dirs.extend(settings.include_dirs.iter().map(|dir| tree_path(root, Path::new(dir))));
            *known.entry(line.clone()).or_insert_with(|| {
                let folders = hash((&line.quote_dirs, &line.include_dirs, &line.system_dirs));
                lines.push(UnitFlags { line, index: lines.len(), folders });
                lines.len() - 1
            })
        };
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
        add(common);
        let moved = moved_checkout(root, &commands);
        let base = source.as_deref().and_then(Path::parent).unwrap_or(root);
        let mut by_unit = HashMap::default();
        for command in commands {
            let folder =
                Parser { root, folder: base, moved: moved.as_deref(), response_files }.locate(&command.directory);
            let parser = Parser { root, folder: &folder, moved: moved.as_deref(), response_files };
            by_unit.entry(parser.path(&command.file)).or_insert_with(|| {
                let arguments = command.arguments.or(command.command.as_deref().map(split)).unwrap_or_default();
                add(parser.parse(arguments, true))
            });
        }
        let mut units: Vec<String> = by_unit.keys().cloned().collect();
        units.sort();
        let in_order = || units.iter().map(|unit| by_unit[unit]).chain([0]).map(|at| &lines[at].line);
        let all = CommandLine {
            include_dirs: distinct(in_order().flat_map(|line| line.quote_dirs.iter().chain(&line.include_dirs))),
            system_dirs: distinct(in_order().flat_map(|line| &line.system_dirs)),
            forced_includes: distinct(in_order().flat_map(|line| &line.forced_includes)),
            ..CommandLine::default()
        };
        Ok(Self { lines, by_unit, units, all, source, response_files: response_files.take() })
    }

    /// Every file that flags were read from.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.source.iter().chain(&self.response_files).cloned()
    }

    /// The folders and files that may be included from. The system's own are left out.
    pub fn include_sources(&self) -> Vec<PathBuf> {
        let inside = self.all.system_dirs.iter().filter(|dir| !Path::new(dir).is_absolute());
        let forced = self.all.forced_includes.iter().map(|forced| &forced.1);
        let given = self.all.include_dirs.iter().chain(inside).chain(forced);
        given
            .filter(|dir| !["/usr/include", "/usr/lib/"].iter().any(|system| dir.starts_with(system)))
            .map(Into::into)
            .collect()
    }

    /// A hash of which units are compiled, and of the folders that any of them includes from.
    pub fn layout(&self) -> u64 {
        hash((&self.units, &self.all))
    }

    /// A hash of all the flags.
    pub fn digest(&self) -> u64 {
        hash((
            &self.lines[0].line,
            self.units.iter().map(|unit| &self.lines[self.by_unit[unit]].line).collect::<Vec<_>>(),
        ))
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

    pub fn units(&self) -> &[String] {
        &self.units
    }

    /// A file with no command of its own borrows its nearest neighbour's.
    pub fn of(&self, path: &str) -> &UnitFlags {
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

fn is_list_of_flags(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "txt")
}

fn distinct<'a, T: Ord + Clone + 'a>(items: impl Iterator<Item = &'a T>) -> Vec<T> {
    let mut seen = BTreeSet::new();
    items.filter(|item| seen.insert(*item)).cloned().collect()
}

/// The folder that stood for the project where the commands were recorded, if that was elsewhere.
fn moved_checkout(root: &Path, commands: &[Command]) -> Option<String> {
    let recorded = |command: &Command| {
        let file = command.file.replace('\\', "/");
        source::normalize(&if is_absolute(&file) {
            file
        } else {
            format!("{}/{file}", command.directory.replace('\\', "/"))
        })
    };
    let files: Vec<_> = commands.iter().take(200).map(recorded).filter(|file| is_absolute(file)).collect();
    if files.iter().any(|file| !Path::new(&tree_path(root, Path::new(file))).is_absolute() && Path::new(file).exists())
    {
        return None;
    }
    let prefix = |file: &String| {
        let at = file.match_indices('/').map(|found| found.0).find(|at| root.join(&file[at + 1..]).is_file())?;
        Some(file[..at].to_owned())
    };
    files.iter().filter_map(prefix).min_by_key(String::len)
}

fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || path.get(1..3) == Some(":/")
}
