//! One command of a compiler: read from a project's words, and spelt again for a compiler here.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::allowed::{is_allowed, is_routine};
use crate::base::source::{self, tree_path};
use crate::base::words::listed;

const MAX_RESPONSE_FILE_DEPTH: usize = 8;

/// The flags that are read and take a value, which may be joined to them.
const WITH_VALUE: &str = "-isystem -iquote -idirafter -include -imacros -external:I -FI -std= -std: -D -U -I -x";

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
}

impl CommandLine {
    /// The directives that have the effect of its `-std`, `-D` and `-U`.
    pub fn directives(&self) -> String {
        let mut text = self.standard.as_deref().and_then(standard_macro).unwrap_or_default();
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

pub(super) fn definition(text: &str) -> (String, Option<String>) {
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
            if listed("-o -MF -MJ -MQ -MT", &argument) {
                rest.next();
            } else if listed(UNREAD_WITH_VALUE, &argument) {
                line.others.extend(rest.next().map(|value| format!("{argument} {value}")));
            } else if listed("-TP -TC", &argument) {
                line.cpp = Some(argument == "-TP");
            } else if let Some(flag) = WITH_VALUE.split(' ').find(|flag| argument.starts_with(flag)) {
                let joined = Some(argument[flag.len()..].trim()).filter(|value| !value.is_empty());
                let Some(value) = joined.or_else(|| rest.next().map(String::as_str)) else { break };
                self.read(flag, value, &mut line);
            } else if !slashes && argument.starts_with(['-', '@']) && !is_routine(&argument) {
                line.others.push(argument);
            }
        }
        line
    }

    fn read(&self, flag: &str, value: &str, line: &mut CommandLine) {
        match flag {
            "-D" => line.macros.push(definition(value)),
            "-U" => line.macros.push((value.to_owned(), None)),
            "-I" => line.include_dirs.push(self.path(value)),
            "-iquote" => line.quote_dirs.push(self.path(value)),
            "-x" => line.cpp = Some(value.contains("++")),
            "-std=" | "-std:" => line.standard = Some(value.to_owned()),
            "-include" | "-imacros" | "-FI" => line.forced_includes.push((value.to_owned(), self.path(value))),
            _ => line.system_dirs.push(self.path(value)),
        }
    }
}
