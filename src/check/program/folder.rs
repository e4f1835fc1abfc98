//! A program's folder. It remembers what focal wrote there, so that nothing of a user's is lost.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Subject;
use crate::base::error::{Error, Result};
use crate::base::output::Output;
use crate::base::progress::Progress;

const MANIFEST: &str = "support/manifest.json";

#[derive(Serialize, Deserialize)]
struct Manifest {
    function: String,
    /// A hash of each file as focal last wrote it.
    files: BTreeMap<String, String>,
}

pub(crate) struct Folder<'p> {
    pub path: PathBuf,
    /// The source that includes the unit.
    pub main_file: String,
    manifest: Manifest,
    /// The files that the user has changed.
    pub kept: Vec<String>,
    pub progress: &'p dyn Progress,
}

fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..16].into()
}

fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(Error::io("read", path)),
    }
}

impl<'p> Folder<'p> {
    pub fn open(path: &Path, subject: &Subject<'p>, main_file: &str) -> Result<Self> {
        let refuse = |what: &str| Error::output_taken(path, what);
        if path.is_file() {
            return Err(refuse("is a file"));
        }
        let name = &subject.place.qualified_name;
        let manifest = match read(&path.join(MANIFEST))?.and_then(|text| serde_json::from_slice::<Manifest>(&text).ok())
        {
            Some(manifest) if manifest.function == *name => manifest,
            Some(other) => return Err(refuse(&format!("holds the harness of {}", other.function))),
            None => {
                let needed = ["Makefile", "makefile", "GNUmakefile", "support", "build", main_file];
                if let Some(taken) = needed.iter().find(|name| path.join(name).exists()) {
                    return Err(refuse(&format!("is no harness, and has a `{taken}` of its own")));
                }
                Manifest { function: name.clone(), files: BTreeMap::new() }
            }
        };
        std::fs::create_dir_all(path.join("support")).map_err(Error::io("create", path))?;
        let path = path.canonicalize().map_err(Error::io("read", path))?;
        Ok(Self { path, manifest, main_file: main_file.into(), kept: Vec::new(), progress: subject.progress })
    }

    fn is_changed(&self, name: &str) -> Result<bool> {
        Ok(read(&self.path.join(name))?.is_some_and(|bytes| self.manifest.files.get(name) != Some(&hash(&bytes))))
    }

    /// Writes a file that is the user's to change, unless they have. Gives whether it is still focal's.
    pub fn offer(&mut self, name: &str, text: &str) -> Result<bool> {
        if !self.is_changed(name)? {
            return self.write(name, text).map(|()| true);
        }
        let has_news = self.manifest.files.get(name) != Some(&hash(text.as_bytes()));
        if has_news {
            self.write(&format!("{name}.new"), text)?;
        }
        self.kept.extend((!self.kept.iter().any(|kept| kept == name)).then(|| name.to_owned()));
        Ok(false)
    }

    /// Writes a file that is focal's. If someone has changed it all the same, their text is set aside.
    pub fn write(&mut self, name: &str, text: &str) -> Result<()> {
        let path = self.path.join(name);
        // A file that keeps its time is not compiled again.
        if read(&path)?.is_none_or(|bytes| bytes != text.as_bytes()) {
            if self.is_changed(name)? {
                let mut names = (1..).map(|number| format!("{name}.saved{number}"));
                let aside = names.find(|aside| !self.path.join(aside).exists()).unwrap_or_default();
                std::fs::rename(&path, self.path.join(&aside)).map_err(Error::io("move", &path))?;
                self.progress.warn(&format!("{name} is focal's to write, so your changes to it are now in {aside}"));
            }
            Output::replacing(&path)?.fill(text)?;
        }
        self.manifest.files.insert(name.into(), hash(text.as_bytes()));
        let manifest = serde_json::to_string_pretty(&self.manifest).unwrap_or_default() + "\n";
        Output::replacing(&self.path.join(MANIFEST))?.fill(&manifest)
    }
}
