//! Finds the file that an `#include` names.

use std::sync::OnceLock;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::lex::{Class, Lexer};
use super::platform::{self, Fit};
use crate::base::source::{self, FileId, Tree};
use crate::compile::{Choice, CommandLine, UnitFlags};

/// What stands between the quotes or angle brackets.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(super) struct HeaderName {
    pub text: String,
    pub angled: bool,
}

impl HeaderName {
    /// Reads the operand of an `#include`, unless that is a macro.
    pub fn parse(operand: &str) -> Option<Self> {
        let first = Lexer::new(operand).next()?;
        let angled = first.text.starts_with('<');
        if !angled && first.class != Class::String && first.text != "\"" {
            return None;
        }
        let (name, _) = operand[first.offset as usize + 1..].split_once(if angled { '>' } else { '"' })?;
        Some(Self { text: name.trim().replace("\\\\", "/").replace('\\', "/"), angled })
    }
}

/// The files that one `#include` could mean, whatever the flags.
pub(super) struct Candidates {
    pub name: HeaderName,
    beside: Option<FileId>,
    /// Every file of that name.
    namesakes: SmallVec<[FileId; 2]>,
    /// The one to take when no include folder has it.
    likeliest: Option<FileId>,
    /// Those that it reaches through a link, each with the folder that it is then under.
    linked: Vec<(String, FileId)>,
    /// The first choice that was made, with a hash of the folders that it was made from.
    chosen: OnceLock<(u64, Option<FileId>)>,
}

/// How well a file stands for what it defines, best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Standing {
    pub foreign: bool,
    pub auxiliary: bool,
    pub fit: Fit,
    pub choice: Choice,
    /// Nothing but the build files makes it foreign.
    pub is_only_left_out: bool,
}

pub(super) struct Headers {
    /// By lower-case file name: code written on Windows often has the case wrong.
    by_name: HashMap<String, SmallVec<[FileId; 2]>>,
    /// Places in the tree's links, by their lower-case names.
    links: HashMap<String, SmallVec<[usize; 2]>>,
}

impl Headers {
    pub fn new(tree: &Tree) -> Self {
        let mut by_name = HashMap::<_, SmallVec<_>>::default();
        for file in tree.ids() {
            by_name.entry(source::name_of(tree.path(file)).to_lowercase()).or_default().push(file);
        }
        let mut links = HashMap::<_, SmallVec<_>>::default();
        for (at, (link, _)) in tree.links.iter().enumerate() {
            links.entry(source::name_of(link).to_lowercase()).or_default().push(at);
        }
        Self { by_name, links }
    }

    /// The files that `name` means if its first parts are the last of some link's path, each with the folder that it is then under.
    fn through_links(&self, tree: &Tree, name: &str) -> Vec<(String, FileId)> {
        let mut found = Vec::new();
        if self.links.is_empty() {
            return found;
        }
        for (start, rest) in
            name.match_indices('/').map(|slash| slash.0).chain([name.len()]).map(|at| name.split_at(at))
        {
            for &at in self.links.get(&source::name_of(start).to_lowercase()).into_iter().flatten() {
                let (link, real) = &tree.links[at];
                let file = tree.find(format!("{real}{rest}").trim_start_matches('/'));
                found.extend(folder_before(link, start).map(str::to_owned).zip(file));
            }
        }
        found
    }

    pub fn candidates(
        &self,
        tree: &Tree,
        from: FileId,
        name: HeaderName,
        standing: impl Fn(FileId) -> Standing,
    ) -> Candidates {
        let namesakes = self.by_name.get(&source::name_of(&name.text).to_lowercase()).cloned().unwrap_or_default();
        let includer = tree.path(from);
        let beside = find_under(tree, &namesakes, source::folder_of(includer), &name.text).filter(|_| !name.angled);
        let suffix = source::normalize(&name.text);
        let suffix = suffix.trim_start_matches("../");
        let guessable = beside.is_none() && !(name.angled && platform::is_standard_header(&name.text));
        let ends_so =
            |file: &&FileId| guessable && **file != from && folder_before(tree.path(**file), suffix).is_some();
        let likeliest = namesakes.iter().filter(ends_so).copied().min_by_key(|&file| {
            let (path, it, own) = (tree.path(file), standing(file), standing(from));
            let root = folder_before(path, suffix).unwrap_or_default();
            let nearness =
                std::cmp::Reverse(source::shared_folders(&path[..(root.len() + 1).min(path.len())], includer));
            let generated_last = root.split('/').count();
            let is_apart = (it.foreign && !own.foreign, it.auxiliary && !own.auxiliary);
            (is_apart, nearness, !path.ends_with(suffix), it.fit, generated_last)
        });
        // A tool's or another platform's copy of a system header is no part of this build.
        let plausible = |&file: &FileId| {
            let (it, own) = (standing(file), standing(from));
            !name.angled || (own.foreign || !it.foreign) && (own.auxiliary || !it.auxiliary)
        };
        let mut linked = self.through_links(tree, suffix);
        linked.retain(|(_, file)| plausible(file));
        Candidates { likeliest: likeliest.filter(plausible), linked, chosen: OnceLock::new(), name, beside, namesakes }
    }
}

impl Candidates {
    /// `choose` for a unit. Most units have the same folders, and a header's includes are run for each.
    pub fn choose_for(&self, tree: &Tree, flags: &UnitFlags, infer: bool, after: Option<FileId>) -> Option<FileId> {
        let (folders, choose) = (flags.folders ^ u64::from(infer), || self.choose(tree, &flags.line, infer, after));
        let (first_folders, first) = *self.chosen.get_or_init(|| (folders, choose()));
        if first_folders == folders { first } else { choose() }
    }

    /// `after` is the includer, for an `#include_next`. With `infer`, the flags are not the whole truth.
    pub fn choose(&self, tree: &Tree, flags: &CommandLine, infer: bool, after: Option<FileId>) -> Option<FileId> {
        if self.namesakes.is_empty() && self.linked.is_empty() {
            return None;
        }
        if self.beside.is_some() && after.is_none() {
            return self.beside;
        }
        let quote_dirs = flags.quote_dirs.iter().filter(|_| !self.name.angled);
        let dirs = quote_dirs.chain(&flags.include_dirs).chain(&flags.system_dirs);
        let linked_under = |dir: &String| self.linked.iter().find(|it| it.0 == *dir).map(|it| it.1);
        let mut found = dirs
            .filter_map(|dir| find_under(tree, &self.namesakes, dir, &self.name.text).or_else(|| linked_under(dir)));
        match after {
            Some(includer) => found.skip_while(|&file| file != includer).find(|&file| file != includer),
            None => found.next().or(self.linked.first().map(|it| it.1)).or(self.likeliest.filter(|_| infer)),
        }
    }
}

/// The folder under which `suffix` names `path`.
pub(super) fn folder_before<'a>(path: &'a str, suffix: &str) -> Option<&'a str> {
    let (folder, end) = path.split_at_checked(path.len().checked_sub(suffix.len())?)?;
    end.eq_ignore_ascii_case(suffix).then_some(())?;
    if folder.is_empty() { Some("") } else { folder.strip_suffix('/') }
}

fn find_under(tree: &Tree, namesakes: &[FileId], folder: &str, name: &str) -> Option<FileId> {
    let files = || namesakes.iter().copied();
    if name.contains("./") || name.contains("//") || name.starts_with('/') {
        let joined =
            if name.starts_with('/') || folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") };
        let path = source::normalize(&joined);
        let path =
            std::path::Path::new(&path).strip_prefix(&tree.root).ok().and_then(|it| it.to_str()).unwrap_or(&path);
        let alike = files().filter(|&file| tree.path(file).eq_ignore_ascii_case(path));
        return alike.min_by_key(|&file| tree.path(file) != path);
    }
    let length = name.len() + if folder.is_empty() { 0 } else { folder.len() + 1 };
    let under =
        |&file: &FileId| tree.path(file).len() == length && folder_before(tree.path(file), name) == Some(folder);
    files().filter(under).min_by_key(|&file| !tree.path(file).ends_with(name))
}
