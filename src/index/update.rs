//! The step that keeps the database true to the source. Every call that reads source begins with it.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::base::config::Config;
use crate::base::error::{Error, Result};
use crate::base::model::{Settings, SymbolId};
use crate::base::progress::Progress;
use crate::base::source::tree_path;
use crate::index::Workspace;
use crate::index::{self, Analyser, Redo};
use crate::lang::{self, Snapshot, UserChoices};
use crate::store::Member;
use crate::store::Request;
use crate::store::Results;

/// Finds focals.
pub(crate) type Find<'f> = &'f dyn Fn(&Analyser) -> Result<Vec<Request>>;

/// The focals that were asked for, and all built functions.
type Built = (Vec<Request>, HashMap<SymbolId, Member>);

/// What a call wants besides having the database brought up to date.
#[derive(Default)]
pub(crate) struct Update<'u> {
    /// Settings to remember, in place of those of the same names.
    pub settings: Settings,
    pub forget_settings: bool,
    pub index: bool,
    /// Whether `change` leaves no result standing.
    pub redo_everything: bool,
    pub focals: Option<Find<'u>>,
    /// A hash of all but the source that `focals` goes by, if it can be had.
    pub question: Option<u64>,
    /// A write that the results rest on, to make first in the same transaction.
    pub change: Option<&'u dyn Fn() -> Result<()>>,
}

#[derive(Default)]
pub(crate) struct Updated {
    /// The focals that were asked for now.
    pub focals: Vec<Request>,
    /// All built functions, if there were such focals.
    pub members: HashMap<SymbolId, Member>,
    /// The manifests of their languages that do not parse, each with the reason.
    pub broken_manifests: Vec<(String, String)>,
    pub uses_flags: bool,
    pub flags_file: Option<String>,
}

/// What the stored results were made from.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Basis {
    version: String,
    configuration: u64,
    flags: u64,
    /// A hash of the files' paths, sizes and times, unless a time was too recent to be trusted.
    files: Option<u64>,
}

/// What the last `build` of named focals found, so that asking again reads no source.
#[derive(Serialize, Deserialize)]
struct LastBuild {
    question: u64,
    basis: Basis,
    focals: Vec<Request>,
}

impl Basis {
    fn of(snapshot: &Snapshot) -> Self {
        let (configuration, flags) = snapshot.configuration();
        let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
        hasher.update(format!("{:?} {:?}", snapshot.tree.root, snapshot.tree.passed_over).as_bytes());
        for file in &snapshot.tree.files {
            [file.path.as_bytes(), &file.size.to_le_bytes(), &file.changed.to_le_bytes(), &[file.class()]]
                .into_iter()
                .for_each(|part| hasher.update(part));
        }
        Self {
            version: env!("CARGO_PKG_VERSION").into(),
            configuration,
            flags,
            files: index::is_settled(snapshot).then(|| hasher.digest()),
        }
    }
}

impl Workspace {
    pub fn stored<T: serde::de::DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        Ok(self.store.metadata(key)?.and_then(|text| serde_json::from_str(&text).ok()))
    }

    fn set_stored(&self, key: &str, value: &impl Serialize) -> Result<()> {
        self.store.set_metadata(key, &serde_json::to_string(value).unwrap_or_default())
    }

    pub fn is_indexed(&self) -> Result<bool> {
        Ok(self.stored("complete")?.unwrap_or(false))
    }

    fn uses_flags(&self) -> Result<bool> {
        Ok(self.stored("uses_flags")?.unwrap_or(false))
    }

    /// `remembered` comes before the settings of `focal.toml`.
    fn snapshot(&self, remembered: &Settings) -> Result<Snapshot> {
        if !self.root.is_dir() {
            return Err(Error::NoProject { path: self.root.clone() });
        }
        let database = self.db_path.canonicalize().unwrap_or_else(|_| self.db_path.clone());
        let mut own = Config::load(&self.root)?.index;
        if !self.is_filtered {
            (own.exclude, own.include) = Default::default();
        }
        Snapshot::take(
            &self.root,
            &remembered.clone().over_project(own),
            UserChoices { settings: remembered, disclose: &self.disclose },
            &tree_path(&self.root, &database),
        )
    }

    /// The source as it is now, under the settings that the database remembers.
    pub(super) fn current_snapshot(&self) -> Result<Snapshot> {
        self.snapshot(&self.stored("settings")?.unwrap_or_default())
    }

    /// Fails if the file of flags that the records were written under is gone, since guessed flags give other keys.
    fn snapshot_with_same_flags(&self, remembered: &Settings) -> Result<Snapshot> {
        let snapshot = self.snapshot(remembered);
        if self.stored("guesses_flags")? == Some(true) {
            return snapshot;
        }
        let Some(earlier) = self.stored::<String>("flags_file")? else { return snapshot };
        let path = self.root.join(earlier);
        let is_gone = match &snapshot {
            Ok(snapshot) => snapshot.flags().have_lost(&path),
            // A file that the settings name must be there.
            Err(Error::Io { path: unread, .. }) => path.starts_with(unread) && !path.exists(),
            Err(_) => false,
        };
        if is_gone && self.store.newest_record_id()? > 0 {
            return Err(Error::CompileDatabaseGone { path });
        }
        snapshot
    }

    /// Lends the front ends, over the source as it is now. Nothing is stored.
    pub fn analyse<T>(&self, progress: &dyn Progress, work: impl FnOnce(&Analyser) -> Result<T>) -> Result<T> {
        work(&Analyser::new(&self.current_snapshot()?, &self.store, progress))
    }

    /// Brings the built closures, and the index if there is one, up to date with the source.
    pub fn refresh(&self, progress: &dyn Progress) -> Result<()> {
        self.update(Update::default(), progress).map(drop)
    }

    pub fn update(&self, mut update: Update, progress: &dyn Progress) -> Result<Updated> {
        if let Some(problem) = self.store.take_backup_problem() {
            progress.warn(&problem);
        }
        // Roll-ups rest on the index, which a database that has come from the backup lacks.
        update.index |= self.store.keeps_rollups()?;
        if !update.index && update.focals.is_none() && self.store.metadata("basis")?.is_none() {
            return Ok(Updated::default());
        }
        let before: Settings = self.stored("settings")?.unwrap_or_default();
        let remembered =
            update.settings.clone().over(if update.forget_settings { Settings::default() } else { before.clone() });
        let chooses_flags = update.forget_settings || remembered.compile_commands != before.compile_commands;
        let snapshot =
            if chooses_flags { self.snapshot(&remembered)? } else { self.snapshot_with_same_flags(&remembered)? };
        let (basis, flags) = (Basis::of(&snapshot), snapshot.flags());
        let flags_file = flags.source.as_ref().map(|path| tree_path(&self.root, path));
        let is_current =
            basis.files.is_some() && self.stored("basis")?.as_ref() == Some(&basis) && remembered == before;
        if is_current && update.focals.is_none() && update.change.is_none() && (!update.index || self.is_indexed()?) {
            return Ok(Updated { uses_flags: self.uses_flags()?, flags_file, ..Updated::default() });
        }
        let repeated = if is_current && !update.index { self.repeated_build(&update, &basis)? } else { None };
        let write = || {
            update.change.map_or(Ok(()), |change| change())?;
            self.store.set_metadata("repo", &self.root.to_string_lossy())?;
            let built = self.write_update(&snapshot, &basis, &update, progress)?;
            self.set_stored("settings", &remembered)?;
            // Apart, since worktrees share the name but not the choice to go on without it.
            self.set_stored("guesses_flags", &flags.are_guessed())?;
            if !flags.are_guessed() {
                self.set_stored("flags_file", &flags_file)?;
            }
            // What was read of a file that changed meanwhile may be of either version, so none of it is relied on again.
            let unknown = Basis::default();
            self.set_stored("basis", if snapshot.tree.has_changed() { &unknown } else { &basis })?;
            if let Some(question) = update.question {
                self.set_stored("last_build", &LastBuild { question, basis: basis.clone(), focals: built.0.clone() })?;
            }
            Ok(built)
        };
        let (focals, members) = match repeated {
            Some(built) => built,
            None => self.store.write(write)?,
        };
        let broken_manifests = match update.focals {
            Some(_) => lang::broken_manifests(&snapshot.tree, members.values().map(|it| it.place.file.as_str())),
            None => Vec::new(),
        };
        Ok(Updated { focals, members, broken_manifests, uses_flags: self.uses_flags()?, flags_file })
    }

    /// The focals and the built functions, if the last build was the same and its requests still stand.
    fn repeated_build(&self, update: &Update, basis: &Basis) -> Result<Option<Built>> {
        if update.question.is_none() || update.forget_settings {
            return Ok(None);
        }
        self.store.read(|| {
            let Some(last) = self.stored::<LastBuild>("last_build")? else { return Ok(None) };
            let requests: HashMap<_, _> = self.store.requests()?.into_iter().map(|it| (it.id, it)).collect();
            let is_same = Some(last.question) == update.question
                && last.basis == *basis
                && last.focals.iter().all(|focal| requests.get(&focal.id) == Some(focal));
            Ok(if is_same { Some((last.focals, self.store.members_without_facts()?)) } else { None })
        })
    }

    fn write_update(
        &self,
        snapshot: &Snapshot,
        basis: &Basis,
        update: &Update,
        progress: &dyn Progress,
    ) -> Result<Built> {
        let (store, was_indexed) = (&self.store, self.is_indexed()?);
        let old: Basis = self.stored("basis")?.unwrap_or_default();
        let is_reconfigured = (&old.version, old.configuration) != (&basis.version, basis.configuration);
        if old.version != basis.version {
            store.forget_analyses(true)?;
        }
        let mut analyser = Analyser::new(snapshot, store, progress);
        let is_unchanged = old == *basis && basis.files.is_some();
        let is_reconfigured = is_reconfigured || !is_unchanged && analyser.survey()?.has_reclassified(&snapshot.tree);
        if is_reconfigured {
            index::withhold::withhold_stored_text(&analyser)?;
        }
        let [index_redo, built_redo] = if is_unchanged && !update.redo_everything {
            Default::default()
        } else if is_reconfigured || update.redo_everything || analyser.is_mostly_new()? {
            store.forget_analyses(false)?;
            [Redo::everything(), Redo::everything()]
        } else {
            let stale = index::find_stale(&analyser, store, old.flags != basis.flags)?;
            [
                index::plan(&analyser, store, Results::Index, &stale)?,
                index::plan(&analyser, store, Results::Built, &stale)?,
            ]
        };
        let focals = update.focals.map(|find| find(&analyser)).transpose()?.unwrap_or_default();
        let mut requests: std::collections::BTreeMap<_, _> =
            store.requests()?.into_iter().map(|request| (request.id, request)).collect();
        for focal in &focals {
            let is_named = focal.is_named || requests.get(&focal.id).is_some_and(|earlier| earlier.is_named);
            requests.insert(focal.id, Request { is_named, ..focal.clone() });
        }
        if was_indexed || update.index {
            index::update_index(&mut analyser, store, &if was_indexed { index_redo } else { Redo::everything() })?;
        }
        let annotated = crate::index::renames::Annotated::before_update(store)?;
        let members = index::update_closures(&analyser, &mut requests.into_values().collect::<Vec<_>>(), &built_redo)?;
        annotated.follow(&analyser, store, &members)?;
        if is_reconfigured {
            store.forget_unused_texts()?;
            store.forget_earlier_slices()?;
            store.forget_grades_of_unbuilt()?;
        }
        // Remembered, since opening the front ends is too dear for a call that finds nothing changed.
        if old != *basis || basis.files.is_none() {
            let languages = analyser.languages()?;
            let is_compiled = |file| languages.covering(file).is_some_and(|front_end| front_end.native().is_some());
            self.set_stored("uses_flags", &languages.indexed_files().into_iter().any(is_compiled))?;
        }
        analyser.save()?;
        if was_indexed || update.index {
            store.describe_index(if snapshot.is_filtered() { "filtered" } else { "all" })?;
        } else {
            store.set_metadata("complete", "false")?;
        }
        (self.after_update)(&analyser)?;
        Ok((focals, members))
    }
}
