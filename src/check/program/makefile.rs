//! The parts of the Makefile that depend on the project. Paths and flags stay text, to make and to the shell.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Recipe, assembly};
use crate::base::error::{Error, Result};
use crate::base::record::digest;
use crate::base::source::{self, git};
use crate::compile::Compilation;

pub(super) const FLAGS: &str = "support/flags.mk";
pub(super) const SOURCES: &str = "support/sources.mk";

const HEADING: &str = "# Written by focal. Change ../Makefile instead.\n";

/// The flags that are joined to a path, which starts at the project's folder.
const PATH_FLAGS: &[&str] = &["-iquote", "-isystem", "-idirafter", "-I"];

pub(crate) fn escaped(text: &str) -> Result<String> {
    if text.contains(['\n', '\r']) {
        return Err(Error::Invalid(format!("a Makefile cannot hold {text:?}; take the line break out of it")));
    }
    Ok(text.replace('$', "$$").replace('#', "$(hash)"))
}

pub(crate) fn word(text: &str) -> Result<String> {
    let is_plain = text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./=+,".contains(letter));
    escaped(&if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) })
}

pub(crate) fn path(path: &str) -> Result<String> {
    Ok(format!("{}{}", if Path::new(path).has_root() { "" } else { "$(ROOT)/" }, word(path)?))
}

/// The value of `PROJECT`. A harness that is inside its project or its repository moves with it.
pub(super) fn project(root: &Path, folder: &Path) -> Result<String> {
    let top = git::top_folder(root).filter(|_| !folder.starts_with(root)).unwrap_or(root);
    let (Ok(up), Ok(down)) = (folder.strip_prefix(top), root.strip_prefix(top)) else {
        return escaped(&root.to_string_lossy());
    };
    let path: PathBuf = up.iter().map(|_| "..".as_ref()).chain(down).collect();
    escaped(if path.as_os_str().is_empty() { "." } else { path.to_str().unwrap_or_default() })
}

fn split_path_flag(flag: &str) -> Option<(&str, &str)> {
    PATH_FLAGS.iter().find_map(|&name| Some((name, flag.strip_prefix(name)?)))
}

pub(crate) fn compiler(compilation: &Compilation) -> Result<String> {
    let mut words = vec![if compilation.is_cpp() { "$(COMPILE_CXX)" } else { "$(COMPILE_C)" }.to_owned()];
    let mut before = "";
    for flag in &compilation.flags {
        words.push(match split_path_flag(flag) {
            _ if before == "-include" => path(flag)?,
            Some((name, folder)) => format!("{name}{}", path(folder)?),
            None => word(flag)?,
        });
        before = flag;
    }
    if compilation.flags.iter().any(|flag| flag.starts_with(assembly::FLAG)) {
        words.insert(1, format!("-include {}", assembly::HEADER));
    }
    if compilation.is_assembly() {
        words.push("-x assembler-with-cpp".into());
    }
    Ok(words.join(" "))
}

/// The compiler and the flags for a source that is read after the unit, and may name all that it declares.
pub(super) fn command_after(compilation: &Compilation) -> Result<String> {
    let access = if compilation.is_cpp() { " -fno-access-control" } else { "" };
    Ok(format!("{}{access} -include {}", compiler(compilation)?, path(&compilation.unit)?))
}

/// The compiler, the flags and the file.
pub(crate) fn command(compilation: &Compilation) -> Result<String> {
    // Compilers hand the file's bare name to their next stage.
    if source::name_of(&compilation.unit).starts_with('@') {
        return Err(Error::bad_file(
            &compilation.unit,
            "a compiler would take its name for a file of flags; rename it",
        ));
    }
    Ok(format!("{} {}", compiler(compilation)?, path(&compilation.unit)?))
}

/// The name of a unit's object, which differs if its flags do.
pub(crate) fn object(compilation: &Compilation) -> String {
    let name = source::name_of(&compilation.unit).replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    format!("{name}-{}.o", &digest(compilation.flags.iter().chain([&compilation.unit]).map(String::as_str))[..10])
}

fn words(texts: &[String]) -> Result<String> {
    Ok(texts.iter().map(|text| word(text)).collect::<Result<Vec<_>>>()?.join(" "))
}

/// The same, with each path that a copy of the project lacks leading to the project itself.
pub(super) fn in_copy(compilation: &Compilation, root: &Path, copy: &Path) -> Compilation {
    let original = |path: &str| root.join(path).to_string_lossy().into_owned();
    let locate = |path: &str| if copy.join(path).exists() { path.into() } else { original(path) };
    let (mut flags, mut before) = (Vec::new(), "");
    // A folder that was copied may lack one inside it.
    let mut fallbacks = vec![source::folder_of(&compilation.unit)];
    for flag in &compilation.flags {
        flags.push(match split_path_flag(flag) {
            _ if before == "-include" => locate(flag),
            Some((name, folder)) => {
                fallbacks.push(folder);
                format!("{name}{}", locate(folder))
            }
            None => flag.clone(),
        });
        before = flag;
    }
    // A compiler ignores `-I` of a folder that is named again in this way.
    fallbacks.retain(|folder| !Path::new(folder).has_root() && copy.join(folder).exists());
    flags.extend(fallbacks.into_iter().map(|folder| format!("-idirafter{}", original(folder))));
    Compilation { flags, unit: locate(&compilation.unit), ..compilation.clone() }
}

pub(super) fn flags(main_file: &str, compilation: &Compilation, recipe: &Recipe) -> Result<String> {
    let sources = recipe.support.iter().filter_map(|(name, _)| name.strip_suffix(".c").or(name.strip_suffix(".cc")));
    let support: Vec<_> = sources.map(Into::into).collect();
    let mut text = format!("{HEADING}MAIN := {}\n", word(main_file)?);
    for (name, values) in [
        ("SUPPORT", &support),
        ("WRAPPED", &recipe.wrapped),
        ("EXTRA_FLAGS", &recipe.compile_flags),
        ("EXTRA_SUPPORT_FLAGS", &recipe.support_flags),
        ("EXTRA_LINK_FLAGS", &recipe.link_flags),
    ] {
        if !values.is_empty() {
            text += &format!("{name} := {}\n", words(values)?);
        }
    }
    let for_cpp = if compilation.is_cpp() { " -fno-access-control\nLINKER = $(CXX)" } else { "" };
    Ok(format!("{text}COMPILE_MAIN = {}{for_cpp}\n", compiler(compilation)?))
}

/// What makes the project's objects into a program, besides themselves.
#[derive(Default)]
pub(super) struct Changes {
    /// The name in `support/` and the digest of what is compiled after a unit.
    pub endings: BTreeMap<String, (String, String)>,
    /// The new names of symbols in the project's code.
    pub renames: BTreeMap<String, String>,
    pub doubles: usize,
}

pub(super) fn sources(units: &[Compilation], changes: &Changes) -> Result<String> {
    let mut text = HEADING.to_owned();
    if units.iter().any(Compilation::is_cpp) {
        text += "LINKER = $(CXX)\n";
    }
    for (old, new) in &changes.renames {
        text += &format!("RENAMES += --redefine-sym {}\n", word(&format!("{old}={new}"))?);
    }
    for number in 0..changes.doubles {
        text += &format!("ALIASES += -Wl,--defsym=focal_double_{number}=focal_double_{number}_body\n");
    }
    for unit in units {
        let (object, command) = match changes.endings.get(&unit.unit) {
            Some((name, digest)) => {
                (format!("{digest}-{}", object(unit)), format!("{} support/{name}", command_after(unit)?))
            }
            None => (object(unit), command(unit)?),
        };
        text += &format!("\nPROJECT_OBJECTS += $(SHARED)/{object}\n$(SHARED)/{object}: | $(SHARED)\n");
        text += &format!("\t$(FORGET) && {command} $(OBJECT_FLAGS) && $(NOTE_HEADERS)\n");
    }
    Ok(text)
}
