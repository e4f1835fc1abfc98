//! A folder with a harness for each of several source files.

use std::path::Path;

use crate::base::error::{Error, Result};
use crate::base::output::Output;
use crate::check::program::Folder;

const RULES: &str = "harnesses.mk";

pub(super) fn exists(folder: &Path) -> bool {
    folder.join(RULES).is_file()
}

pub(super) fn open(folder: &Path) -> Result<()> {
    if folder.is_file() {
        return Err(Error::output_taken(folder, "is a file"));
    }
    if Folder::exists(folder) {
        return Err(Error::output_taken(folder, "holds the harness of one file, and cannot take more"));
    }
    let taken = ["Makefile", "makefile", "GNUmakefile"].into_iter().find(|name| folder.join(name).exists());
    if let Some(taken) = taken.filter(|_| !exists(folder)) {
        return Err(Error::output_taken(folder, format!("is no harness, and has a `{taken}` of its own")));
    }
    std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    let files = [
        (RULES, include_str!("templates/harnesses.mk")),
        ("Makefile", "include harnesses.mk\n"),
        (".gitignore", "!/Makefile\n!/harnesses.mk\n"),
    ];
    for (name, text) in files.into_iter().filter(|(name, _)| !folder.join(name).exists()) {
        Output::replacing(&folder.join(name))?.fill(text)?;
    }
    Ok(())
}

/// It means nothing to make or to a shell.
pub(super) fn folder_name(file: &str) -> String {
    let plain = |part: &str| part.replace(|letter: char| !letter.is_alphanumeric(), "_");
    file.split('/').filter(|part| !part.is_empty()).map(plain).collect::<Vec<_>>().join("-")
}
