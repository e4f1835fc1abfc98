//! A program's folder. It remembers what focal wrote there, so that nothing of a user's is lost.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Subject;
use crate::base::error::{Error, Result};
use crate::base::output::Output;
use crate::base::progress::Progress;
use crate::index;

const MANIFEST: &str = "support/manifest.json";

/// Stands for the function in a folder of written tests.
const TESTS: &str = "focal test";

#[derive(Serialize, Deserialize)]
struct Manifest {
    /// The one that the folder was made for, and its file. The first release did not note the file.
    function: String,
    file: Option<String>,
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

/// A function takes its folder with it when it moves.
fn is_of_same_file(manifest: &Manifest, subject: &Subject) -> bool {
    let has_function = |file: &str| {
        let mut functions = index::functions_in(subject.languages, file).into_iter();
        functions.any(|function| subject.languages.place(function).qualified_name == manifest.function)
    };
    match &manifest.file {
        Some(file) if *file == subject.place.file => true,
        Some(file) if has_function(file) => false,
        _ => has_function(&subject.place.file),
    }
}

impl<'p> Folder<'p> {
    /// Whether a program has been written there.
    pub fn exists(path: &Path) -> bool {
        path.join(MANIFEST).is_file()
    }

    pub fn open(path: &Path, subject: &Subject<'p>, main_file: &str) -> Result<Self> {
        let refuse = |what: &str| Error::output_taken(path, what);
        if path.is_file() {
            return Err(refuse("is a file"));
        }
        let (name, file) = (&subject.place.qualified_name, Some(subject.place.file.clone()));
        let manifest = match read(&path.join(MANIFEST))?.and_then(|text| serde_json::from_slice::<Manifest>(&text).ok())
        {
            Some(manifest) if is_of_same_file(&manifest, subject) => Manifest { file, ..manifest },
            Some(other) if other.function == TESTS => return Err(refuse("holds the tests that `focal test` wrote")),
            Some(other) => {
                return Err(refuse(&format!("holds the harness of {}, which is in another file", other.function)));
            }
            None => {
                let needed = ["Makefile", "makefile", "GNUmakefile", "support", "build", main_file];
                if let Some(taken) = needed.iter().find(|name| path.join(name).exists()) {
                    return Err(refuse(&format!("is no harness, and has a `{taken}` of its own")));
                }
                Manifest { function: name.clone(), file, files: BTreeMap::new() }
            }
        };
        Self::create(path, manifest, main_file, subject.progress)
    }

    /// One for written tests, which has a program for each of several source files.
    pub fn open_for_tests(path: &Path, progress: &'p dyn Progress) -> Result<Self> {
        let refuse = |what: &str| Error::output_taken(path, what);
        if path.is_file() {
            return Err(refuse("is a file"));
        }
        let manifest = match read(&path.join(MANIFEST))?.and_then(|text| serde_json::from_slice::<Manifest>(&text).ok())
        {
            Some(manifest) if manifest.function == TESTS => manifest,
            Some(other) => return Err(refuse(&format!("holds the harness of {}", other.function))),
            None => {
                let needed = ["Makefile", "makefile", "GNUmakefile", "CMakeLists.txt", "support", "build"];
                let is_taken =
                    |name: &&&str| path.join(name).read_dir().map_or(path.join(name).exists(), |it| it.count() > 0);
                if let Some(taken) = needed.iter().find(is_taken) {
                    return Err(refuse(&format!("has a `{taken}` of its own")));
                }
                Manifest { function: TESTS.into(), file: Some(String::new()), files: BTreeMap::new() }
            }
        };
        Self::create(path, manifest, "", progress)
    }

    fn create(path: &Path, manifest: Manifest, main_file: &str, progress: &'p dyn Progress) -> Result<Self> {
        std::fs::create_dir_all(path.join("support")).map_err(Error::io("create", path))?;
        let path = path.canonicalize().map_err(Error::io("read", path))?;
        Ok(Self { path, manifest, main_file: main_file.into(), kept: Vec::new(), progress })
    }

    /// The one function of a folder that only the first release has written to.
    pub fn function_of_first_release(path: &Path) -> Option<String> {
        let manifest: Manifest = serde_json::from_slice(&std::fs::read(path.join(MANIFEST)).ok()?).ok()?;
        manifest.file.is_none().then_some(manifest.function)
    }

    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        read(&self.path.join(name))
    }

    /// Adds to the end of a file that the user has changed. `before` is focal's text without the addition.
    pub fn append(&mut self, name: &str, before: &str, addition: &str) -> Result<()> {
        let (path, mut bytes) = (self.path.join(name), self.read(name)?.unwrap_or_default());
        if !bytes.ends_with(b"\n") {
            bytes.push(b'\n');
        }
        let mut output = Output::replacing(&path)?;
        output.write_all(&[&bytes, addition.as_bytes()].concat()).map_err(Error::io("write to", &path))?;
        output.finish()?;
        if self.manifest.files.get(name) == Some(&hash(before.as_bytes())) {
            return self.note(name, &format!("{before}{addition}"));
        }
        Ok(())
    }

    pub fn is_changed(&self, name: &str) -> Result<bool> {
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
        self.note(name, text)
    }

    fn note(&mut self, name: &str, text: &str) -> Result<()> {
        let new = hash(text.as_bytes());
        if self.manifest.files.get(name) == Some(&new) {
            return Ok(());
        }
        self.manifest.files.insert(name.into(), new);
        let manifest = serde_json::to_string_pretty(&self.manifest).unwrap_or_default() + "\n";
        Output::replacing(&self.path.join(MANIFEST))?.fill(&manifest)
    }
}
