//! Copies a folder, so that a build in the copy neither reads the original's objects nor writes to the original.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::error::{Error, Result};

/// A folder with one of these was configured with the original's absolute paths.
const BUILD_FOLDER_MARKS: [&str; 2] = ["CMakeCache.txt", "meson-private"];

fn is_left_out(path: &Path) -> bool {
    let is_object =
        path.extension().is_some_and(|it| ["o", "lo", "gch", "pch", "gcda", "gcno"].iter().any(|known| it == *known));
    let is_named = |names: &[&str]| path.file_name().is_some_and(|name| names.iter().any(|known| name == *known));
    is_object && path.is_file()
        || is_named(&[".git", ".focal"])
        || is_named(&BUILD_FOLDER_MARKS)
        || BUILD_FOLDER_MARKS.iter().any(|mark| path.join(mark).exists())
}

/// Files keep their times, or make would configure the project again. Nothing under `apart` is copied.
pub(super) fn copy(from: &Path, to: &Path, apart: &[&Path]) -> Result<()> {
    let mut folders = vec![PathBuf::new()];
    while let Some(folder) = folders.pop() {
        fs::create_dir_all(to.join(&folder)).map_err(Error::io("create", to.join(&folder)))?;
        for entry in from.join(&folder).read_dir().map_err(Error::io("read", from.join(&folder)))? {
            let entry = entry.map_err(Error::io("read", from.join(&folder)))?;
            let (source, relative) = (entry.path(), folder.join(entry.file_name()));
            let kind = entry.file_type().map_err(Error::io("read", &source))?;
            if is_left_out(&source) || apart.contains(&source.as_path()) {
                continue;
            }
            let copied = match () {
                _ if kind.is_symlink() => relink(&source, from, to, &to.join(&relative)),
                _ if kind.is_file() => copy_file(&source, &to.join(&relative)),
                _ => {
                    folders.extend(kind.is_dir().then_some(relative));
                    Ok(())
                }
            };
            copied.map_err(Error::io("copy", &source))?;
        }
    }
    Ok(())
}

fn copy_file(from: &Path, to: &Path) -> std::io::Result<()> {
    fs::copy(from, to)?;
    fs::File::open(to)?.set_modified(from.metadata()?.modified()?)
}

/// A link into the original leads into the copy, and any other to where it led.
fn relink(link: &Path, from: &Path, to: &Path, new: &Path) -> std::io::Result<()> {
    let target = link.canonicalize().or_else(|_| link.read_link())?;
    let target = target.strip_prefix(from).map_or(target.clone(), |inside| to.join(inside));
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, new);
    #[cfg(not(unix))]
    return fs::copy(target, new).map(drop);
}

/// Leaves a file that has this text already alone, so that it is not compiled again. The old one may be read-only.
pub(super) fn replace(path: &Path, text: &str) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    let _ = fs::remove_file(path);
    fs::write(path, text).map_err(Error::io("write", path))
}
