//! The parts of the Makefile that depend on the project. Paths and flags stay text, to make and to the shell.

use std::path::Path;

use crate::base::error::{Error, Result};
use crate::base::record::digest;
use crate::base::source;
use crate::compile::Compilation;

pub(super) const FLAGS: &str = "support/flags.mk";
pub(super) const SOURCES: &str = "support/sources.mk";

const HEADING: &str = "# Written by `focal harness`. Change ../Makefile instead.\n";

/// The flags that are joined to a path, which starts at the project's folder.
const PATH_FLAGS: &[&str] = &["-iquote", "-isystem", "-I"];

fn escaped(text: &str) -> Result<String> {
    if text.contains(['\n', '\r']) {
        return Err(Error::Invalid(format!("a Makefile cannot hold {text:?}; take the line break out of it")));
    }
    Ok(text.replace('$', "$$").replace('#', "$(hash)"))
}

fn word(text: &str) -> Result<String> {
    let is_plain = text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./=+,".contains(letter));
    escaped(&if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) })
}

fn path(path: &str) -> Result<String> {
    Ok(format!("{}{}", if Path::new(path).has_root() { "" } else { "$(ROOT)/" }, word(path)?))
}

/// The value of `PROJECT`. A harness that is inside its project moves with it.
pub(super) fn project(root: &Path, folder: &Path) -> Result<String> {
    escaped(&match folder.strip_prefix(root).map(|inside| inside.components().count()) {
        Ok(0) => ".".into(),
        Ok(depth) => vec![".."; depth].join("/"),
        Err(_) => root.to_string_lossy().into_owned(),
    })
}

fn compiler(compilation: &Compilation) -> Result<String> {
    let mut words = vec![if compilation.is_cpp() { "$(COMPILE_CXX)" } else { "$(COMPILE_C)" }.to_owned()];
    let mut before = "";
    for flag in &compilation.flags {
        words.push(match PATH_FLAGS.iter().find_map(|name| Some((name, flag.strip_prefix(name)?))) {
            _ if before == "-include" => path(flag)?,
            Some((name, folder)) => format!("{name}{}", path(folder)?),
            None => word(flag)?,
        });
        before = flag;
    }
    Ok(words.join(" "))
}

/// The compiler, the flags and the file.
pub(super) fn command(compilation: &Compilation) -> Result<String> {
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
pub(super) fn object(compilation: &Compilation) -> String {
    let name = source::name_of(&compilation.unit).replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    format!("{name}-{}.o", &digest(compilation.flags.iter().chain([&compilation.unit]).map(String::as_str))[..10])
}

pub(super) fn flags(tests_file: &str, subject_file: &str, compilation: &Compilation) -> Result<String> {
    let for_cpp = if compilation.is_cpp() { " -fno-access-control\nLINKER = $(CXX)" } else { "" };
    let (subject, compiler) = (word(subject_file)?, compiler(compilation)?);
    Ok(format!("{HEADING}TESTS := {tests_file}\nSUBJECT := {subject}\nCOMPILE_TESTS = {compiler}{for_cpp}\n"))
}

pub(super) fn sources(units: &[Compilation]) -> Result<String> {
    let mut text = HEADING.to_owned();
    if units.iter().any(Compilation::is_cpp) {
        text += "LINKER = $(CXX)\n";
    }
    for unit in units {
        let (object, command) = (object(unit), command(unit)?);
        text += &format!("\nPROJECT_OBJECTS += $(SHARED)/{object}\n$(SHARED)/{object}: | $(SHARED)\n");
        text += &format!("\t$(FORGET) && {command} $(OBJECT_FLAGS) && $(NOTE_HEADERS)\n");
    }
    Ok(text)
}
