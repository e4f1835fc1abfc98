//! A project folder with its database: what every operation starts from.

use std::path::{Path, PathBuf};

use crate::base::error::{Error, Result};
use crate::base::model::Place;
use crate::base::selector::{self, Selector};
use crate::store::Store;

/// Where a project and its database are. What is left out is found as the command line finds it.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct OpenOptions {
    /// The project folder. By default the one that the database remembers, else the nearest folder above
    /// with `.focal/` or `.git`, else the current one.
    pub project: Option<PathBuf>,
    /// The database file, by default `.focal/focal.db` in the project.
    pub db: Option<PathBuf>,
}

pub(crate) struct Workspace {
    pub root: PathBuf,
    pub db_path: PathBuf,
    pub store: Store,
    /// Runs after each change to what is built, so that the layers above can follow it.
    pub(super) after_update: fn(&Store) -> Result<()>,
}

impl Workspace {
    /// Creates the database if there is none.
    pub fn open(options: &OpenOptions, after_update: fn(&Store) -> Result<()>) -> Result<Self> {
        let given_root = options.project.as_deref().map(existing_folder).transpose()?;
        let (db_path, given_root) = match (&options.db, given_root) {
            (Some(db), root) => (db.clone(), root),
            (None, root) => {
                let root = root.map_or_else(enclosing_project, Ok)?;
                (default_database(&root)?, Some(root))
            }
        };
        if let Some(folder) = db_path.parent() {
            std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        }
        let store = Store::open(&db_path)?;
        let root = match (given_root, store.metadata("repo")?) {
            (Some(root), _) => root,
            (None, Some(remembered)) => remembered.into(),
            (None, None) => enclosing_project()?,
        };
        Ok(Self { root, db_path, store, after_update })
    }

    /// A path that is absolute or starts at the project's folder, as the database spells it. The folder itself is empty.
    pub fn relative(&self, path: &str) -> String {
        crate::base::source::tree_path(&self.root, Path::new(path))
    }

    /// The built function that `selector` names. Among several, one that was asked for as a focal wins.
    pub fn find_built(&self, selector: &Selector) -> Result<Place> {
        let (mut candidates, others): (Vec<_>, Vec<_>) =
            self.store.built_functions()?.into_iter().partition(|place| selector.matches(place));
        let focals = self.store.focal_ids()?;
        let mut asked_for = candidates.iter().filter(|place| focals.contains(&place.function_id));
        if let (Some(focal), None) = (asked_for.next(), asked_for.next()) {
            return Ok(focal.clone());
        }
        match candidates.len() {
            0 => {
                let names = others.iter().map(|place| place.name.as_str());
                let nearest = selector.name().map(|name| selector::nearest(name, names)).unwrap_or_default();
                Err(Error::NotBuilt { name: selector.to_string(), nearest })
            }
            1 => Ok(candidates.remove(0)),
            _ => Err(Error::AmbiguousFunction { name: selector.text().into(), candidates }),
        }
    }
}

fn existing_folder(path: &Path) -> Result<PathBuf> {
    path.canonicalize().ok().filter(|found| found.is_dir()).ok_or_else(|| Error::NoProject { path: path.into() })
}

fn enclosing_project() -> Result<PathBuf> {
    let here = existing_folder(Path::new("."))?;
    let marked = here.ancestors().find(|folder| folder.join(".focal").is_dir() || folder.join(".git").exists());
    Ok(marked.unwrap_or(&here).to_owned())
}

/// Makes `.focal/`, which ignores itself in git, and gives the database's path in it.
fn default_database(root: &Path) -> Result<PathBuf> {
    let folder = root.join(".focal");
    if !folder.is_dir() {
        std::fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
        std::fs::write(folder.join(".gitignore"), "*\n").map_err(Error::io("write to", &folder))?;
    }
    Ok(folder.join("focal.db"))
}
