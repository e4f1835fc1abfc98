//! One command of a compiler: read from a project's words, and spelt again for a compiler here.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::allowed::{is_allowed, is_routine};
use super::predefined::is_switch;
use super::toolchain::{Compiler, Toolchain, program_name};
use crate::base::source::{self, tree_path};
use crate::base::words::listed;

const MAX_RESPONSE_FILE_DEPTH: usize = 8;

/// The flags that are read and take a value, which may be joined to them.
const WITH_VALUE: &str = "-isystem -iquote -idirafter -include -imacros -imsvc -external:I -FI -std= -std: -D -U -I -x";

/// Long spellings, whose value follows `=` or is the next word, and the short ones that they stand for.
const LONG_SPELLINGS: &[(&str, &str)] = &[
    ("--std", "-std="),
    ("--include", "-include"),
    ("--imacros", "-imacros"),
    ("--define-macro", "-D"),
    ("--undefine-macro", "-U"),
    ("--include-directory", "-I"),
    ("--include-directory-after", "-idirafter"),
    ("--language", "-x"),
    ("--output", "-o"),
];

/// The compiler may follow a launcher or two, such as `ccache`.
const MAX_LAUNCHER_WORDS: usize = 4;

/// Those that are not read, and whose value is the next word.
const UNREAD_WITH_VALUE: &str = "-B -Xassembler -Xlinker -add-plugin -arch -include-pch -isysroot -load -mllvm -plugin \
    -specs -target -wrapper --config --param --sysroot";

/// What one command line says. Folders are spelt as the tree spells them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct CommandLine {
    /// `-D` and `-U` in order: a definition as written, or `None` and a name.
    pub macros: Vec<(String, Option<String>)>,
    pub quote_dirs: Vec<String>,
    pub include_dirs: Vec<String>,
    pub system_dirs: Vec<String>,
    /// As written, and as a path from the command's folder.
    pub forced_includes: Vec<(String, String)>,
    pub cpp: Option<bool>,
    pub standard: Option<String>,
    /// The flags that only a compiler heeds, such as `-fms-extensions`, unless they are routine.
    pub others: Vec<String>,
    pub toolchain: Toolchain,
}

impl CommandLine {
    /// The directives that have the effect of its `-D` and `-U`.
    pub fn directives(&self) -> String {
        let mut text = String::new();
        for (name, value) in &self.macros {
            let directive = value.as_ref().map_or(format!("#undef {name}"), |value| format!("#define {name} {value}"));
            text += &(directive.replace('\n', " ") + " /**/\n");
        }
        text
    }

    /// The flags for a command that runs in the project's folder, and those that are left out as not known to be harmless.
    pub(super) fn arguments(&self, standard: Option<&str>) -> (Vec<String>, Vec<String>) {
        let mut flags: Vec<_> =
            standard.map(|name| format!("-std={name}")).into_iter().chain(self.others.clone()).collect();
        flags.extend(self.macros.iter().map(|(name, value)| match value.as_deref() {
            None => format!("-U{name}"),
            Some("1") => format!("-D{name}"),
            Some(value) => format!("-D{name}={value}"),
        }));
        let (mut flags, left_out): (Vec<_>, _) = flags.into_iter().partition(|flag| is_allowed(flag));
        for (flag, dirs) in [("-iquote", &self.quote_dirs), ("-I", &self.include_dirs), ("-isystem", &self.system_dirs)]
        {
            flags.extend(dirs.iter().map(|folder| folder_flag(flag, folder)));
        }
        flags.extend(self.forced_includes.iter().flat_map(|(_, path)| ["-include".into(), path.clone()]));
        (flags, left_out)
    }
}

/// The tree spells its root as nothing, and a compiler as a dot.
pub(crate) fn folder_flag(flag: &str, folder: &str) -> String {
    format!("{flag}{}", if folder.is_empty() { "." } else { folder })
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

/// Splits a command as its shell would. On Windows a backslash is part of a path.
pub(super) fn split(command: &str) -> Vec<String> {
    let program = command.split_whitespace().next().unwrap_or_default().to_ascii_lowercase();
    let windows = command.contains("..\\")
        || program.starts_with("/nologo")
        || program.contains('\\')
        || command.contains(".exe")
        || command.contains(":\\")
        || listed("cl clang-cl", &program_name(&program))
        || command.contains("--driver-mode=cl")
        || program.starts_with("/d")
        || program.starts_with("/i");
    let command = if windows { command.replace('\\', "\\\\").replace("\\\\\"", "\\\"") } else { command.to_owned() };
    shlex::split(&command).unwrap_or_else(|| command.split_whitespace().map(str::to_owned).collect())
}

pub(super) fn definition(text: &str) -> (String, Option<String>) {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    (name.to_owned(), Some(value.to_owned()))
}

/// The same flags in their short spellings, and with those that are handed to the preprocessor last, as it gets them.
fn plainly(arguments: Vec<String>) -> Vec<String> {
    let (mut plain, mut handed_on) = (Vec::new(), Vec::new());
    let mut rest = arguments.into_iter();
    while let Some(argument) = rest.next() {
        let (name, value) = argument.split_once('=').map_or((&*argument, None), |(name, value)| (name, Some(value)));
        if let Some((_, short)) = LONG_SPELLINGS.iter().find(|(long, _)| *long == name) {
            plain.push((*short).to_owned());
            plain.extend(value.map(str::to_owned));
        } else if let Some(list) = argument.strip_prefix("-Wp,") {
            let (mut words, mut has_others) = (list.split(','), false);
            while let Some(word) = words.next() {
                if listed(WITH_VALUE, word) {
                    handed_on.extend(words.next().into_iter().flat_map(|value| [word.to_owned(), value.to_owned()]));
                } else if WITH_VALUE.split(' ').any(|flag| word.starts_with(flag)) {
                    handed_on.push(word.to_owned());
                } else {
                    has_others = true;
                }
            }
            if has_others {
                plain.push(argument);
            }
        } else {
            match (name, value) {
                ("-Xpreprocessor", _) => handed_on.extend(rest.next()),
                ("-Xclang", _) => {}
                ("--optimize", level) => plain.push(format!("-O{}", level.unwrap_or_default())),
                ("--ansi", _) => plain.push("-ansi".into()),
                ("--no-standard-includes", _) => plain.push("-nostdinc".into()),
                _ => plain.push(argument.strip_prefix("/clang:").unwrap_or(&argument).to_owned()),
            }
        }
    }
    // What follows `--` is files.
    plain.truncate(plain.iter().position(|it| it == "--").unwrap_or(plain.len()));
    plain.extend(handed_on);
    plain
}

/// The compiler that a command names, and whether that takes every file as C++.
fn driver(arguments: &[String], names_compiler: bool) -> (Toolchain, bool) {
    let programs = arguments.iter().take(if names_compiler { MAX_LAUNCHER_WORDS } else { 0 });
    let names: Vec<_> = programs.take_while(|it| !it.starts_with('-')).map(|it| program_name(it)).collect();
    let known = names.iter().find_map(|name| Some((Toolchain::of_program(name)?, name)));
    let is_cpp = known.as_ref().map(|it| it.1).or(names.first()).is_some_and(|name| name.contains("++"));
    let mut toolchain = known.map(|it| it.0).unwrap_or_default();
    let mode = arguments.iter().rev().find_map(|it| it.strip_prefix("--driver-mode="));
    if mode == Some("cl") {
        toolchain.compiler = Some(Compiler::ClangCl);
    }
    (toolchain, mode.map_or(is_cpp, |mode| mode == "g++"))
}

/// Reads the arguments of a command that ran in `folder`.
#[derive(Clone, Copy)]
pub(super) struct Parser<'a> {
    pub root: &'a Path,
    pub folder: &'a Path,
    /// The folder that stood for `root` where the command was recorded, if that was elsewhere.
    pub moved: Option<&'a str>,
    /// Those that have been read.
    pub response_files: &'a RefCell<BTreeSet<PathBuf>>,
}

impl Parser<'_> {
    pub fn locate(&self, written: &str) -> PathBuf {
        let written = written.replace('\\', "/");
        if let Some(moved) = self.moved
            && let Some((start, rest)) = written.split_at_checked(moved.len())
            && start.eq_ignore_ascii_case(moved)
            && (rest.is_empty() || rest.starts_with('/'))
        {
            return rest.split('/').filter(|name| !name.is_empty()).fold(self.root.into(), join_in_any_case);
        }
        self.folder.join(written)
    }

    pub fn path(&self, written: &str) -> String {
        tree_path(self.root, &self.locate(written))
    }

    fn with_response_files(&self, arguments: Vec<String>, depth: usize) -> Vec<String> {
        let expand = |argument: String| {
            let file =
                argument.strip_prefix('@').filter(|_| depth < MAX_RESPONSE_FILE_DEPTH).map(|file| self.locate(file));
            let file = file.filter(|file| file.is_file());
            self.response_files.borrow_mut().extend(file.clone());
            match file.and_then(|file| std::fs::read(file).ok()) {
                Some(bytes) => self.with_response_files(split(&source::decode(bytes)), depth + 1),
                None => vec![argument],
            }
        };
        arguments.into_iter().flat_map(expand).collect()
    }

    pub fn parse(&self, arguments: Vec<String>, names_compiler: bool) -> CommandLine {
        let arguments = plainly(self.with_response_files(arguments, 0));
        let (toolchain, is_cpp_driver) = driver(&arguments, names_compiler);
        let slashes = toolchain.is_cl();
        let mut line = CommandLine { toolchain, ..Default::default() };
        let (mut rest, mut valued) = (arguments.iter(), Vec::new());
        while let Some(argument) = rest.next() {
            let argument =
                argument.strip_prefix('/').filter(|_| slashes).map_or(argument.clone(), |rest| format!("-{rest}"));
            // To cl.exe, `-MT` names the runtime.
            if listed("-o -MF -MJ -MQ", &argument) || argument == "-MT" && !slashes {
                rest.next();
            } else if listed(UNREAD_WITH_VALUE, &argument) {
                let Some(value) = rest.next() else { break };
                self.read_toolchain(&argument, value, &mut line.toolchain);
                line.others.push(format!("{argument} {value}"));
            } else if listed("-TP -TC", &argument) || argument.starts_with("-Tp") || argument.starts_with("-Tc") {
                line.cpp = Some(argument[2..].starts_with(['P', 'p']));
            } else if let Some(flag) = WITH_VALUE.split(' ').find(|flag| argument.starts_with(flag)) {
                let joined = Some(argument[flag.len()..].trim()).filter(|value| !value.is_empty());
                let Some(value) = joined.or_else(|| rest.next().map(String::as_str)) else { break };
                valued.push((flag, value.to_owned()));
            } else {
                let joined = argument.strip_prefix("-isysroot").map(|value| ("-isysroot", value));
                if let Some((flag, value)) = joined.or(argument.split_once('=')) {
                    self.read_toolchain(flag, value, &mut line.toolchain);
                }
                if is_switch(&argument, slashes) {
                    line.toolchain.switches.push(argument.clone());
                }
                if !slashes && argument.starts_with(['-', '@']) && !is_routine(&argument) {
                    line.others.push(argument);
                }
            }
        }
        // Wherever they stand, `-imacros` comes before `-include`, and `-idirafter` after `-isystem`.
        valued.sort_by_key(|(flag, _)| (*flag == "-idirafter", *flag != "-imacros"));
        valued.iter().for_each(|(flag, value)| self.read(flag, value, &mut line));
        // A folder that is given both ways is searched as a system one.
        line.include_dirs.retain(|dir| !line.system_dirs.contains(dir) || Path::new(dir).is_absolute());
        line.cpp = line.cpp.or(is_cpp_driver.then_some(true));
        line.toolchain.standard.clone_from(&line.standard);
        line
    }

    fn read_toolchain(&self, flag: &str, value: &str, toolchain: &mut Toolchain) {
        match flag {
            "--sysroot" | "-isysroot" => toolchain.sysroot = Some(self.locate(value)),
            "--target" | "-target" if !value.contains(['/', '\\']) => toolchain.triple = Some(value.to_owned()),
            "-arch" => toolchain.switches.push(format!("-arch {value}")),
            _ => {}
        }
    }

    fn read(&self, flag: &str, value: &str, line: &mut CommandLine) {
        let folder = || match value.strip_prefix('=').or(value.strip_prefix("$SYSROOT")) {
            Some(rest) => {
                let sysroot = line.toolchain.sysroot.as_deref().unwrap_or(Path::new("/"));
                tree_path(self.root, &sysroot.join(rest.trim_start_matches('/')))
            }
            None => self.path(value),
        };
        match flag {
            "-D" => line.macros.push(definition(value)),
            "-U" => line.macros.push((value.to_owned(), None)),
            "-I" => line.include_dirs.push(folder()),
            "-iquote" => line.quote_dirs.push(folder()),
            "-x" => line.cpp = (value != "none").then(|| value.contains("++") || listed("cu cuda hip", value)),
            "-std=" | "-std:" => line.standard = Some(value.to_owned()),
            "-include" | "-imacros" | "-FI" => line.forced_includes.push((value.to_owned(), self.path(value))),
            _ => line.system_dirs.push(folder()),
        }
    }
}
