//! Writes a file that the user has named. It replaces only a file of its own kind, and only when it is whole.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::error::{Error, Result};

/// A kind of file that focal writes.
pub(crate) struct Kind<'k> {
    /// With its article, as in "a focal report".
    pub name: &'k str,
    /// Whether a file that is not empty is of this kind.
    pub matches: &'k dyn Fn(File) -> io::Result<bool>,
}

/// A file that is being written. If it is dropped before [`finish`](Self::finish), what was there stays.
pub(crate) struct Output {
    /// As the user spelt it.
    path: PathBuf,
    file: File,
    /// The temporary name and the final one. A pipe or a device has neither.
    names: Option<(TempPath, PathBuf)>,
}

impl Output {
    /// Neither `database` nor a file that SQLite keeps beside it is ever replaced.
    pub fn create(path: &Path, kind: &Kind, database: &Path) -> Result<Self> {
        // Before it is opened, since closing it would drop SQLite's locks.
        if is_part_of(path, database) {
            return Err(Error::output_taken(path, "is the database"));
        }
        let has_content = path.metadata().is_ok_and(|earlier| earlier.is_file() && earlier.len() > 0);
        if has_content && !File::open(path).and_then(kind.matches).map_err(Error::io("read", path))? {
            return Err(Error::output_taken(path, format!("is not {}", kind.name)));
        }
        Self::replacing(path)
    }

    /// For a caller that knows that it may replace what is there.
    pub fn replacing(path: &Path) -> Result<Self> {
        let (target, earlier) = (behind_links(path), path.metadata().ok());
        if earlier.is_some() && !target.is_file() {
            let file = File::create(path).map_err(Error::io("write to", path))?;
            return Ok(Self { path: path.into(), file, names: None });
        }
        let create = |partial: &Path| File::create_new(partial);
        let partial = tempfile::Builder::new().make_in(target.parent().unwrap_or(&target), create);
        let (file, partial) = partial.map_err(Error::io("create", path))?.into_parts();
        if let Some(earlier) = earlier {
            file.set_permissions(earlier.permissions()).map_err(Error::io("create", path))?;
        }
        Ok(Self { path: path.into(), file, names: Some((partial, target)) })
    }

    /// The file that it would replace.
    pub fn earlier(&self) -> Option<File> {
        File::open(&self.names.as_ref()?.1).ok()
    }

    /// Writes all of it, and finishes.
    pub fn fill(mut self, text: &str) -> Result<()> {
        self.write_all(text.as_bytes()).map_err(Error::io("write to", &self.path))?;
        self.finish()
    }

    /// Puts it in the place of any earlier file.
    pub fn finish(self) -> Result<()> {
        let Some((partial, target)) = self.names else { return Ok(()) };
        self.file.sync_all().map_err(Error::io("write to", &self.path))?;
        drop(self.file);
        partial.persist(target).map_err(|failure| Error::io("create", &self.path)(failure.error))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// The file that `path` leads to, which need not exist.
fn behind_links(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(next) = path.read_link() else { break };
        path.pop();
        path.push(next);
    }
    path
}

fn is_part_of(file: &Path, database: &Path) -> bool {
    let (Ok(file), Ok(database)) = (file.canonicalize(), database.canonicalize()) else { return false };
    let (file, database) = (file.to_string_lossy(), database.to_string_lossy());
    matches!(file.strip_prefix(&*database), Some("" | "-wal" | "-shm"))
}
