//! Compiler flags: from `compile_commands.json`, `compile_flags.txt` and the user's own.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use serde::Deserialize;

use super::script::Script;
use crate::base::error::{Error, Result};
use crate::base::model::Settings;
use crate::base::source::{self, tree_path};

const MAX_RESPONSE_FILE_DEPTH: usize = 8;

/// What one command line says. Folders are spelt as the tree spells them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct CommandLine {
    /// `-D` and `-U` in order: a definition as written, or `None` and a name.
    pub macros: Vec<(String, Option<String>)>,
    pub quote_dirs: Vec<String>,
    pub include_dirs: Vec<String>,
    pub system_dirs: Vec<String>,
    /// As written, and as a path from the command's folder.
    pub forced_includes: Vec<(String, String)>,
    pub cpp: Option<bool>,
    pub standard: Option<String>,
    /// The flags that only a compiler heeds, such as `-fms-extensions`.
    pub dialect: Vec<String>,
}

/// How one unit is compiled.
pub(super) struct UnitFlags {
    pub line: CommandLine,
    pub macros: Script,
    /// A hash of its include folders.
    pub folders: u64,
}

impl UnitFlags {
    fn new(line: CommandLine) -> Arc<Self> {
        let mut text = line.standard.as_deref().and_then(standard_macro).unwrap_or_default();
        for (name, value) in &line.macros {
            let directive = value.as_ref().map_or(format!("#undef {name}"), |value| format!("#define {name} {value}"));
            text += &(directive.replace('\n', " ") + " /**/\n");
        }
        let folders = super::digest::hash((&line.quote_dirs, &line.include_dirs, &line.system_dirs));
        Arc::new(Self { line, folders, macros: Script::new(text) })
    }
}

/// The flags of a whole project.
pub(crate) struct Flags {
    by_unit: HashMap<String, Arc<UnitFlags>>,
    /// The paths of `by_unit`, sorted.
    units: Vec<String>,
    /// For every unit, when there is no compile database.
    common: Arc<UnitFlags>,
    /// Every include folder of every unit.
    pub(super) all: CommandLine,
    /// The file that the flags came from.
    pub source: Option<PathBuf>,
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
    pub fn locate(root: &Path, settings: &Settings) -> Option<PathBuf> {
        if let Some(given) = settings.compile_commands.as_ref().map(|path| root.join(path)) {
            return Some(if given.is_dir() { given.join("compile_commands.json") } else { given });
        }
        let usual = ["compile_commands.json", "build/compile_commands.json", "compile_flags.txt"];
        usual.iter().map(|name| root.join(name)).find(|path| path.is_file())
    }

    pub fn load(root: &Path, settings: &Settings) -> Result<Self> {
        let source = Self::locate(root, settings);
        let finish = |mut line: CommandLine| {
            line.macros.extend(settings.defines.iter().map(|text| definition(text)));
            line.macros.extend(settings.undefines.iter().map(|name| (name.clone(), None)));
            line.include_dirs.extend(settings.include_dirs.iter().map(|dir| tree_path(root, Path::new(dir))));
            line
        };
        let (mut common, mut commands) = (CommandLine::default(), Vec::new());
        if let Some(path) = &source {
            let text = source::decode(std::fs::read(path).map_err(Error::io("read", path))?);
            let folder = path.parent().unwrap_or(root);
            if path.extension().is_some_and(|extension| extension == "txt") {
                let arguments = text.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned);
                common = Parser { root, folder, moved: None }.parse(arguments.collect(), false);
            } else {
                commands = serde_json::from_str::<Vec<Command>>(&text)
                    .map_err(|error| Error::BadCompileDatabase { path: path.clone(), problem: error.to_string() })?;
            }
        }
        let moved = moved_checkout(root, &commands);
        let base = source.as_deref().and_then(Path::parent).unwrap_or(root);
        let (mut by_unit, mut shared) = (HashMap::default(), HashMap::default());
        for command in commands {
            let folder = Parser { root, folder: base, moved: moved.as_deref() }.locate(&command.directory);
            let parser = Parser { root, folder: &folder, moved: moved.as_deref() };
            by_unit.entry(parser.path(&command.file)).or_insert_with(|| {
                let arguments = command.arguments.or(command.command.as_deref().map(split)).unwrap_or_default();
                let line = finish(parser.parse(arguments, true));
                Arc::clone(shared.entry(line.clone()).or_insert_with(|| UnitFlags::new(line)))
            });
        }
        let common = UnitFlags::new(finish(common));
        let mut units: Vec<String> = by_unit.keys().cloned().collect();
        units.sort();
        let lines = || units.iter().map(|unit| &by_unit[unit].line).chain([&common.line]);
        let all = CommandLine {
            include_dirs: distinct(lines().flat_map(|line| line.quote_dirs.iter().chain(&line.include_dirs))),
            system_dirs: distinct(lines().flat_map(|line| &line.system_dirs)),
            forced_includes: distinct(lines().flat_map(|line| &line.forced_includes)),
            ..CommandLine::default()
        };
        Ok(Self { by_unit, units, common, all, source })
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
        super::digest::hash((&self.units, &self.all))
    }

    /// A hash of all the flags.
    pub fn digest(&self) -> u64 {
        super::digest::hash((
            &self.common.line,
            self.units.iter().map(|unit| &self.by_unit[unit].line).collect::<Vec<_>>(),
        ))
    }

    pub(super) fn has_commands(&self) -> bool {
        !self.units.is_empty()
    }

    pub(super) fn is_compiled(&self, path: &str) -> bool {
        self.by_unit.contains_key(path)
    }

    pub(super) fn units(&self) -> &[String] {
        &self.units
    }

    /// A file with no command of its own borrows its nearest neighbour's.
    pub(super) fn of(&self, path: &str) -> &UnitFlags {
        let after = self.units.partition_point(|unit| unit.as_str() < path);
        let neighbours = self.units[after.saturating_sub(1)..].iter().take(2);
        let nearest = neighbours.max_by_key(|unit| (*unit == path, source::shared_folders(unit, path)));
        nearest.map_or(&self.common, |unit| &self.by_unit[unit])
    }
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

/// A path that was recorded on Windows need not have the case of the files.
fn join_in_any_case(folder: PathBuf, name: &str) -> PathBuf {
    let exact = folder.join(name);
    if exact.exists() {
        return exact;
    }
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_name().eq_ignore_ascii_case(name))
        .map(|entry| entry.path())
        .min()
        .unwrap_or(exact)
}

fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || path.get(1..3) == Some(":/")
}

/// Splits a command as its shell would. On Windows a backslash is part of a path.
fn split(command: &str) -> Vec<String> {
    let program = command.split_whitespace().next().unwrap_or_default().to_ascii_lowercase();
    let windows = command.contains("..\\")
        || program.starts_with("/nologo")
        || program.contains('\\')
        || command.contains(".exe")
        || command.contains(":\\")
        || is_cl(&program)
        || program.starts_with("/d")
        || program.starts_with("/i");
    let command = if windows { command.replace('\\', "\\\\").replace("\\\\\"", "\\\"") } else { command.to_owned() };
    shlex::split(&command).unwrap_or_else(|| command.split_whitespace().map(str::to_owned).collect())
}

fn is_cl(program: &str) -> bool {
    let name = program.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
    matches!(name.trim_end_matches(".exe"), "cl" | "clang-cl")
}

/// Whether a flag changes what code means. Those that instrument, optimize, report or load a plugin do not.
fn is_dialect(flag: &str) -> bool {
    const OTHERS: &str = "plugin pass-plugin profile test-coverage coverage sanitize lto fat-lto pch module dump diagnostics \
        color ansi-escape message syntax-only debug file-prefix macro-prefix use-ld deps opt-info stack-usage time-";
    match flag.strip_prefix("-f").map(|name| name.trim_start_matches("no-")) {
        Some(name) => !OTHERS.split_ascii_whitespace().any(|other| name.starts_with(other)),
        None => matches!(flag, "-pthread" | "-ansi" | "-trigraphs") || flag.starts_with("-m") && flag != "-mllvm",
    }
}

fn definition(text: &str) -> (String, Option<String>) {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    (name.to_owned(), Some(value.to_owned()))
}

fn standard_macro(standard: &str) -> Option<String> {
    let year = standard.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '+');
    let (name, value) = match (standard.contains("++"), year) {
        (true, "98" | "03") => ("__cplusplus", 199711),
        (true, "11" | "0x") => ("__cplusplus", 201103),
        (true, "14" | "1y") => ("__cplusplus", 201402),
        (true, "20" | "2a") => ("__cplusplus", 202002),
        (true, "23" | "2b" | "26" | "2c" | "") => ("__cplusplus", 202302),
        (false, "89" | "90") => return Some("#undef __STDC_VERSION__\n".into()),
        (false, "99" | "9x") => ("__STDC_VERSION__", 199901),
        (false, "11" | "1x") => ("__STDC_VERSION__", 201112),
        (false, "23" | "2x") => ("__STDC_VERSION__", 202311),
        _ => return None,
    };
    Some(format!("#ifdef {name}\n#define {name} {value}L\n#endif\n"))
}

/// Reads the arguments of a command that ran in `folder`.
struct Parser<'a> {
    root: &'a Path,
    folder: &'a Path,
    moved: Option<&'a str>,
}

impl Parser<'_> {
    fn locate(&self, written: &str) -> PathBuf {
        let written = written.replace('\\', "/");
        match self
            .moved
            .and_then(|moved| written.split_at_checked(moved.len()).filter(|parts| parts.0.eq_ignore_ascii_case(moved)))
            .map(|parts| parts.1)
            .filter(|rest| rest.is_empty() || rest.starts_with('/'))
        {
            Some(rest) => rest.split('/').filter(|name| !name.is_empty()).fold(self.root.into(), join_in_any_case),
            None => self.folder.join(written),
        }
    }

    fn path(&self, written: &str) -> String {
        tree_path(self.root, &self.locate(written))
    }

    fn with_response_files(&self, arguments: Vec<String>, depth: usize) -> Vec<String> {
        let expand = |argument: String| {
            let file =
                argument.strip_prefix('@').filter(|_| depth < MAX_RESPONSE_FILE_DEPTH).map(|file| self.locate(file));
            match file.filter(|file| file.is_file()).and_then(|file| std::fs::read(file).ok()) {
                Some(bytes) => self.with_response_files(split(&source::decode(bytes)), depth + 1),
                None => vec![argument],
            }
        };
        arguments.into_iter().flat_map(expand).collect()
    }

    fn parse(&self, arguments: Vec<String>, names_compiler: bool) -> CommandLine {
        const WITH_VALUE: &[&str] = &[
            "-isystem",
            "-iquote",
            "-idirafter",
            "-include",
            "-imacros",
            "-external:I",
            "-FI",
            "-std=",
            "-std:",
            "-D",
            "-U",
            "-I",
            "-x",
        ];
        let arguments = self.with_response_files(arguments, 0);
        let compiler = || arguments.iter().take(if names_compiler { 2 } else { 0 });
        let slashes = compiler().any(|program| is_cl(program));
        let mut line = CommandLine {
            cpp: compiler().any(|it| it.contains("++") && !it.starts_with('-')).then_some(true),
            ..Default::default()
        };
        let mut rest = arguments.iter().filter(|argument| *argument != "-Xclang");
        while let Some(argument) = rest.next() {
            let argument =
                argument.strip_prefix('/').filter(|_| slashes).map_or(argument.clone(), |rest| format!("-{rest}"));
            match argument.as_str() {
                "-TP" | "-TC" => line.cpp = Some(argument == "-TP"),
                "-include-pch" | "-o" | "-MF" | "-MT" => drop(rest.next()),
                _ if !slashes && is_dialect(&argument) => line.dialect.push(argument),
                _ => {
                    let Some(&flag) = WITH_VALUE.iter().find(|flag| argument.starts_with(**flag)) else { continue };
                    let joined = Some(argument[flag.len()..].trim()).filter(|value| !value.is_empty());
                    let Some(value) = joined.or_else(|| rest.next().map(String::as_str)) else { break };
                    match flag {
                        "-D" => line.macros.push(definition(value)),
                        "-U" => line.macros.push((value.to_owned(), None)),
                        "-I" => line.include_dirs.push(self.path(value)),
                        "-iquote" => line.quote_dirs.push(self.path(value)),
                        "-x" => line.cpp = Some(value.contains("++")),
                        "-std=" | "-std:" => line.standard = Some(value.to_owned()),
                        "-include" | "-imacros" | "-FI" => {
                            line.forced_includes.push((value.to_owned(), self.path(value)))
                        }
                        _ => line.system_dirs.push(self.path(value)),
                    }
                }
            }
        }
        line
    }
}
