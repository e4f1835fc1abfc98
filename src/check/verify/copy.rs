//! Copies a project, so that a build in the copy neither reads the original's objects nor writes outside the copy.
//!
//! A build writes through links, so what they lead to is copied too.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Component, Path, PathBuf};

use crate::base::error::{Error, Result};
use crate::base::progress::Progress;

/// A folder with one of these was configured with the original's absolute paths.
const BUILD_FOLDER_MARKS: [&str; 2] = ["CMakeCache.txt", "meson-private"];

const SOURCE_EXTENSIONS: &str = "h hh hpp hxx h++ inc inl ipp tcc def gen moc c cc cpp cxx c++ s";

/// A link to a file in these stays, since an installed program finds its parts from where it is.
const SYSTEM: [&str; 7] = ["/bin", "/usr/bin", "/usr/lib", "/nix/store", "/dev/null", "/dev/zero", "/dev/urandom"];

/// How much is copied from outside the project in all. An entry counts as no less than the second, which bounds their number.
const MAX_OUTSIDE_BYTES: u64 = 1 << 30;
const MIN_ENTRY_BYTES: u64 = 8 << 10;

const MAX_LINK_DEPTH: usize = 40;

fn is_left_out(path: &Path) -> bool {
    let is_object =
        path.extension().is_some_and(|it| ["o", "lo", "gch", "pch", "gcda", "gcno"].iter().any(|known| it == *known));
    let is_named = |names: &[&str]| path.file_name().is_some_and(|name| names.iter().any(|known| name == *known));
    is_object && path.is_file() || is_named(&[".git", ".focal"]) || is_named(&BUILD_FOLDER_MARKS)
}

fn is_build_folder(path: &Path) -> bool {
    BUILD_FOLDER_MARKS.iter().any(|mark| path.join(mark).exists())
}

/// Whether it is, or may hold, something of a build folder that a compiler reads.
fn may_be_generated_source(path: &Path) -> bool {
    if path.is_dir() {
        return !path.ends_with("CMakeFiles");
    }
    path.extension().is_some_and(|it| SOURCE_EXTENSIONS.split(' ').any(|known| it.eq_ignore_ascii_case(known)))
}

/// Where a path really leads, even if nothing is there yet. Absent for a loop of links.
fn resolve(path: &Path, links_followed: usize) -> Option<PathBuf> {
    if let Ok(real) = path.canonicalize() {
        return Some(real);
    }
    match path.read_link() {
        Ok(_) if links_followed == MAX_LINK_DEPTH => None,
        Ok(target) => resolve(&path.parent()?.join(target), links_followed + 1),
        Err(_) => Some(resolve(path.parent()?, links_followed)?.join(path.file_name()?)),
    }
}

/// All its paths are canonical.
pub(crate) struct Copier<'c> {
    pub root: &'c Path,
    pub database: &'c Path,
    pub scratch: &'c Path,
    /// Whether the headers and sources in build folders are copied. Nothing else of those is.
    pub takes_generated: bool,
    pub progress: &'c dyn Progress,
}

impl Copier<'_> {
    /// The project's copy has the original's name, which a build may go by.
    pub fn copy_of(&self, path: &Path) -> PathBuf {
        let (start, rest) = match path.strip_prefix(self.root) {
            Ok(inside) => (self.scratch.join("copy").join(self.root.file_name().unwrap_or("project".as_ref())), inside),
            Err(_) => (self.scratch.join("outside"), path),
        };
        rest.components().filter(|part| matches!(part, Component::Normal(_))).fold(start, |path, part| path.join(part))
    }

    /// Copies a folder, and then what its links lead to outside the project.
    pub fn copy(&self, folder: &Path) -> Result<()> {
        let (mut unlimited, mut room) = (u64::MAX, MAX_OUTSIDE_BYTES);
        let (mut targets, mut seen) = (self.copy_tree(folder, &mut unlimited)?, BTreeSet::new());
        while let Some(target) = targets.pop() {
            if !target.exists() || !seen.insert(target.clone()) {
                continue;
            }
            match self.copy_tree(&target, &mut room) {
                Ok(more) => targets.extend(more),
                Err(Error::Io { cause, .. }) => {
                    self.progress.warn(&format!("the copy lacks {}, which a link leads to: {cause}", target.display()));
                    if target.is_dir() {
                        fs::create_dir_all(self.copy_of(&target)).map_err(Error::io("copy", &target))?;
                    }
                }
                Err(other) => return Err(other),
            }
        }
        Ok(())
    }

    /// Gives what its links lead to.
    fn copy_tree(&self, top: &Path, room: &mut u64) -> Result<Vec<PathBuf>> {
        let mut targets = Vec::new();
        for (path, metadata) in self.list(top, room)? {
            targets.extend(self.copy_entry(&path, &metadata).map_err(Error::io("copy", &path))?);
        }
        Ok(targets)
    }

    /// What is to be copied, if it fits in `room`, which it is then taken from.
    fn list(&self, top: &Path, room: &mut u64) -> Result<Vec<(PathBuf, Metadata)>> {
        let (mut listed, mut pending, mut bytes) = (Vec::new(), vec![(top.to_owned(), false)], 0);
        while let Some((path, is_built)) = pending.pop() {
            let metadata = path.symlink_metadata().map_err(Error::io("read", &path))?;
            bytes += metadata.len().max(MIN_ENTRY_BYTES);
            if bytes > *room {
                return Err(Error::io("copy", top)(io::Error::other("it is too large")));
            }
            if metadata.is_dir() {
                for entry in path.read_dir().map_err(Error::io("read", &path))? {
                    let inner = entry.map_err(Error::io("read", &path))?.path();
                    if is_left_out(&inner) || [self.root, self.database, self.scratch].contains(&inner.as_path()) {
                        continue;
                    }
                    let is_built = is_built || is_build_folder(&inner);
                    if !is_built || self.takes_generated && may_be_generated_source(&inner) {
                        pending.push((inner, is_built));
                    }
                }
            }
            listed.push((path, metadata));
        }
        *room -= bytes;
        Ok(listed)
    }

    /// For a link, gives what else must be copied.
    fn copy_entry(&self, path: &Path, metadata: &Metadata) -> io::Result<Option<PathBuf>> {
        let copy = self.copy_of(path);
        if metadata.is_dir() {
            fs::create_dir_all(&copy)?;
            // A link to a folder above the project leads back down into it.
            if self.root.parent() == Some(path)
                && let Some(name) = self.root.file_name()
                && !copy.join(name).exists()
            {
                link(&self.copy_of(self.root), &copy.join(name))?;
            }
        } else if copy.symlink_metadata().is_ok() {
            // Another link led here first.
        } else if metadata.is_file() {
            fs::copy(path, &copy)?;
            // Or make would configure the project again.
            fs::File::open(&copy)?.set_modified(metadata.modified()?)?;
        } else if metadata.is_symlink()
            && let Some(target) = resolve(path, 0)
        {
            return self.copy_link(target, &copy);
        }
        Ok(None)
    }

    fn copy_link(&self, target: PathBuf, copy: &Path) -> io::Result<Option<PathBuf>> {
        let inner = self.copy_of(&target);
        if target.starts_with(self.root) {
            return link(&inner, copy).map(|()| None);
        }
        if SYSTEM.iter().any(|place| target.starts_with(place)) && target.exists() && !target.is_dir() {
            return link(&target, copy).map(|()| None);
        }
        fs::create_dir_all(inner.parent().unwrap_or(&inner))?;
        link(&inner, copy).map(|()| Some(target))
    }
}

fn link(target: &Path, new: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, new);
    #[cfg(windows)]
    return std::os::windows::fs::symlink_file(target, new);
}
