//! What a file of tests was made from. It is kept beside the tests, so that a later run keeps them.

use serde::{Deserialize, Serialize};

use super::draft::KnownFailure;
use super::naming::identifier;
use crate::base::error::{Error, Result};
use crate::base::record::digest;
use crate::base::source::name_of;
use crate::check::generate::api::Api;
use crate::check::program::Folder;
use crate::check::verify::{plan::Target, report::VerifyOptions};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Memory {
    pub name: String,
    pub unit: String,
    /// A hash of the code, its conditions and the options. While it is the same, so are the tests.
    pub stamp: String,
    /// The file and the qualified name of each function that was chosen.
    pub functions: Vec<(String, String)>,
    /// As inputs are stored.
    pub inputs: Vec<String>,
    /// For each of those, the place of the call that it is about.
    #[serde(default)]
    pub subjects: Vec<usize>,
    /// The globs of its doubles.
    #[serde(default)]
    pub stubs: Vec<String>,
    pub known_failures: Vec<KnownFailure>,
}

pub(super) fn stamp(api: &Api, targets: &[&Target], options: &VerifyOptions) -> String {
    let VerifyOptions { seed, runs, time, mutants, stubs, .. } = options;
    let settings = format!("{} {seed} {runs:?} {time:?} {mutants} {stubs:?}", env!("CARGO_PKG_VERSION"));
    let code = targets.iter().flat_map(|it| it.checks.iter().map(|check| &check.expr).chain([&it.version]));
    digest(code.chain([&settings, &api.unit.unit]).map(String::as_str))
}

impl Memory {
    pub fn read_all(folder: &Folder) -> Result<Vec<Self>> {
        let (support, mut all) = (folder.path.join("support"), Vec::new());
        for entry in std::fs::read_dir(&support).map_err(Error::io("read", &support))?.flatten() {
            let path = entry.path();
            let Some(name) = entry.file_name().to_str().and_then(|it| it.strip_suffix(".json")).map(str::to_owned)
            else {
                continue;
            };
            if name.ends_with("_test") && name == identifier(&name) {
                let text = std::fs::read(&path).map_err(Error::io("read", &path))?;
                let damaged = |error| Error::bad_file(&path, format!("it is damaged ({error}); restore or delete it"));
                all.push(Self { name, ..serde_json::from_slice(&text).map_err(damaged)? });
            }
        }
        Ok(all)
    }

    pub fn write(&self, folder: &mut Folder) -> Result<()> {
        let text = serde_json::to_string_pretty(self).unwrap_or_default() + "\n";
        folder.write(&format!("support/{}.json", self.name), &text)
    }

    /// For a unit that has no tests yet. Its name is no other's, nor that of a file of the user's.
    pub fn new(unit: &str, subject: &str, others: &[Self], folder: &Folder) -> Self {
        let stem = name_of(subject).rsplit_once('.').map_or(subject, |it| it.0);
        let wishes = [stem.into(), subject.into()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
        let is_free = |name: &String| {
            let has_file = ["c", "cc"].iter().any(|it| folder.path.join(format!("{name}.{it}")).exists());
            !has_file && name != "focal_test" && others.iter().all(|it| it.name != *name)
        };
        let name = wishes.map(|it: String| identifier(&format!("{it}_test"))).filter(|it| it != "test").find(is_free);
        Self { name: name.unwrap_or_default(), unit: unit.into(), ..Self::default() }
    }
}
