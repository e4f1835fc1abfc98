//! What is known of the C and C++ files without analysing them: their outlines, directives and includers.

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;

use super::includes::{Candidates, HeaderName, Headers, Standing};
use super::lex::{Class, Lexer};
use super::outline::{Outline, Topic};
use super::platform::{self, Fit, listed};
use super::preprocess::SystemHeaders;
use super::script::{Action, Script};
use crate::base::model::Target;
use crate::base::source::{self, FileId, Tree};
use crate::compile::{Choice, Flags, UnitFlags};
use crate::lang::{catalog::Catalog, questions, slot::Slot};

const C_UNITS: &str = "c";
const CPP_UNITS: &str = "cc cpp cxx c++ cp cppm ccm cxxm c++m ixx mpp cu ino";
const C_HEADERS: &str = "h inc def";
const CPP_HEADERS: &str = "hh hpp hxx h++ inl ipp tcc tpp txx cuh";

/// How many units are tried as a header's includer.
const MAX_HOSTS: usize = 4;

/// Whether the file's name marks it as C or C++.
pub(super) fn is_source(path: &str) -> bool {
    let extension = source::extension_of(path).to_ascii_lowercase();
    [C_UNITS, C_HEADERS, CPP_UNITS, CPP_HEADERS].iter().any(|list| listed(list, &extension))
}

pub(super) fn is_unit(path: &str) -> bool {
    let extension = source::extension_of(path);
    extension.starts_with(['c', 'C', 'i', 'I', 'm', 'M'])
        && [C_UNITS, CPP_UNITS].iter().any(|list| listed(list, &extension.to_ascii_lowercase()))
}

/// Whether its name is one that included files are known to have, though it says nothing of the language.
pub(super) fn may_be_header(path: &str) -> bool {
    let extension = source::extension_of(path);
    extension.is_empty() || listed("x i ii tbl tab lst list gen imp impl hm", extension)
}

#[derive(Default)]
struct Known {
    script: Slot<Result<Box<Script>, String>>,
    is_list: OnceLock<bool>,
    standing: OnceLock<Standing>,
    includers: OnceLock<Box<[Includer]>>,
}

#[derive(Clone, Copy)]
pub(super) struct Includer {
    pub file: FileId,
    pub nested: bool,
}

pub(super) struct Files<'t> {
    pub tree: &'t Tree,
    pub flags: &'t Flags,
    pub target: Target,
    pub catalog: Arc<Catalog>,
    /// Absent for a file that is not C or C++.
    pub outlines: Vec<Option<Outline>>,
    pub system: SystemHeaders,
    headers: Headers,
    known: Vec<Known>,
    compiled: Vec<bool>,
    units: Vec<bool>,
    /// For each toolchain, in C and in C++.
    predefined: Vec<[OnceLock<Script>; 2]>,
    /// For each of the distinct command lines.
    flag_macros: Vec<OnceLock<Script>>,
    assert_header: Script,
    assumed_definition: Script,
    has_public_headers: OnceLock<bool>,
}

impl<'t> Files<'t> {
    pub fn new(
        tree: &'t Tree,
        flags: &'t Flags,
        target: Target,
        outlines: Vec<Option<Outline>>,
        catalog: Arc<Catalog>,
    ) -> Self {
        Self {
            headers: Headers::new(tree),
            known: tree.ids().map(|_| Known::default()).collect(),
            compiled: tree.files.iter().map(|file| flags.is_compiled(&file.path)).collect(),
            units: tree.files.iter().map(|file| is_unit(&file.path)).collect(),
            system: SystemHeaders::default(),
            predefined: flags.toolchains.iter().map(|_| Default::default()).collect(),
            flag_macros: flags.lines.iter().map(|_| OnceLock::new()).collect(),
            assert_header: Script::new(platform::ASSERT_HEADER.into()),
            assumed_definition: Script::new("#define ASSUMED 1".into()),
            has_public_headers: OnceLock::new(),
            tree,
            flags,
            target,
            catalog,
            outlines,
        }
    }

    pub fn predefined(&self, flags: &UnitFlags, cpp: bool) -> &Script {
        let text = || platform::PREDEFINED.to_owned() + &flags.line.toolchain.directives(self.target, cpp);
        self.predefined[flags.toolchain][usize::from(cpp)].get_or_init(|| Script::new(text()))
    }

    pub fn is_predefined(&self, script: &Script) -> bool {
        self.predefined.iter().flatten().filter_map(OnceLock::get).any(|it| std::ptr::eq(it, script))
    }

    pub fn flag_macros(&self, flags: &UnitFlags) -> &Script {
        self.flag_macros[flags.index].get_or_init(|| Script::new(flags.line.directives()))
    }

    pub fn assert_header(&self) -> &Script {
        &self.assert_header
    }

    pub fn assumed_definition(&self) -> &Script {
        &self.assumed_definition
    }

    /// Whether the project sets its users' headers apart.
    pub fn has_public_headers(&self) -> bool {
        let is_one = |file: &source::SourceFile| {
            !file.include_only && is_source(&file.path) && platform::is_public_header(&file.path)
        };
        *self.has_public_headers.get_or_init(|| self.tree.files.iter().any(is_one))
    }

    pub fn free_unused(&mut self) {
        self.known.iter_mut().for_each(|known| drop(known.script.age(1)));
    }

    /// Kept from then on, as suits a header.
    pub fn script(&self, file: FileId) -> Result<&Script, &str> {
        let script =
            self.known[file.index()].script.get_or_init(|| self.tree.read(file).map(|text| Script::new(text).into()));
        script.as_deref().map_err(String::as_str)
    }

    /// Lends the script without keeping it, as suits a unit.
    pub fn with_script<T>(&self, file: FileId, work: impl FnOnce(&Script) -> T) -> Result<T, String> {
        if !self.is_unit(file) {
            return self.script(file).map(work).map_err(str::to_owned);
        }
        self.with_text(file, work)
    }

    /// Lends the script, and keeps it only if it was kept already.
    pub fn with_text<T>(&self, file: FileId, work: impl FnOnce(&Script) -> T) -> Result<T, String> {
        match self.known[file.index()].script.get() {
            Some(kept) => kept.as_deref().map(work).map_err(String::clone),
            None => Ok(work(&Script::new(self.tree.read(file)?))),
        }
    }

    /// Whether its text may differ each time that it is included, as an X-macro list's does. A header that merely
    /// lacks a guard is none: it undefines nothing, and no includer defines a macro for it.
    pub fn is_list(&self, file: FileId) -> bool {
        *self.known[file.index()].is_list.get_or_init(|| {
            let Some(script) = self.script(file).ok().filter(|script| !script.read_once && !self.is_unit(file)) else {
                return false;
            };
            let has_parameters = || {
                let words = Lexer::new(&script.text).filter(|token| token.class == Class::Word);
                let words: HashSet<_> = words.map(|token| token.text).collect();
                let keys: Vec<_> = words.into_iter().map(|word| Topic::Sets.key(word)).collect();
                let setters = questions::unrecorded(|| self.catalog.files(&keys));
                self.includers(file).iter().any(|includer| setters.binary_search(&includer.file).is_ok())
            };
            !source::extension_of(self.tree.path(file)).starts_with(['h', 'H'])
                || script.directives.iter().any(|directive| matches!(directive.action, Action::Undef))
                || has_parameters()
        })
    }

    pub fn outline(&self, file: FileId) -> Option<&Outline> {
        self.outlines[file.index()].as_ref()
    }

    /// Whether the compile database has a command for it.
    pub fn is_compiled(&self, file: FileId) -> bool {
        self.compiled[file.index()]
    }

    pub fn is_unit(&self, file: FileId) -> bool {
        self.units[file.index()]
    }

    /// Whether it is C or C++ by its name, or by being included.
    pub fn is_code(&self, file: FileId) -> bool {
        let is_named = || is_source(self.tree.path(file)) || self.is_compiled(file);
        self.outline(file).is_some() && (is_named() || !self.includers(file).is_empty())
    }

    /// The language of a file that is analysed by itself.
    pub fn is_cpp(&self, file: FileId) -> bool {
        let path = self.tree.path(file);
        let extension = source::extension_of(path).to_ascii_lowercase();
        let by_name = listed(CPP_UNITS, &extension) || listed(CPP_HEADERS, &extension);
        let by_text = || !path.ends_with(".c") && self.outline(file).is_some_and(|outline| outline.looks_cpp);
        let by_flags = self.flags.of(path).line.cpp.filter(|_| self.is_compiled(file) || !self.flags.has_commands());
        by_flags.unwrap_or_else(|| by_name || by_text())
    }

    pub fn is_undefined_by_user(&self, name: &str) -> bool {
        self.flags.of("").line.macros.iter().any(|(flagged, value)| flagged == name && value.is_none())
    }

    pub fn standing(&self, file: FileId) -> Standing {
        *self.known[file.index()].standing.get_or_init(|| {
            let path = self.tree.path(file);
            let mut includes = self.outline(file).into_iter().flat_map(|outline| &outline.includes);
            let fit = platform::fit(path, self.target);
            let choice = if self.is_unit(file) { self.flags.choice(path) } else { Choice::Unknown };
            let looks_foreign = fit == Fit::Foreign && choice != Choice::Taken
                || fit != Fit::Native
                    && includes.any(|it| {
                        !it.conditional && it.name.angled && platform::is_foreign_header(&it.name.text, self.target)
                    });
            Standing {
                foreign: looks_foreign && !self.is_compiled(file) || choice == Choice::OtherSystem,
                auxiliary: platform::is_auxiliary(path),
                fit,
                choice,
                is_only_left_out: choice == Choice::OtherSystem && !looks_foreign,
            }
        })
    }

    pub fn candidates(&self, from: FileId, name: HeaderName) -> Candidates {
        self.headers.candidates(self.tree, from, name, |file| self.standing(file))
    }

    /// The files with an `#include` that could mean this one, whether or not it is compiled.
    pub fn includers(&self, file: FileId) -> &[Includer] {
        // A change to them is found by comparing where files are placed, so it is no question.
        self.known[file.index()].includers.get_or_init(|| {
            let name = source::name_of(self.tree.path(file));
            let includer = |from: FileId| {
                let line =
                    if self.is_compiled(from) { &self.flags.of(self.tree.path(from)).line } else { &self.flags.all };
                let includes = self.outline(from)?.includes.iter();
                let mut named = includes.filter(|it| source::name_of(&it.name.text).eq_ignore_ascii_case(name));
                let include = named.find(|it| {
                    self.candidates(from, it.name.clone()).choose(self.tree, line, true, None) == Some(file)
                })?;
                Some(Includer { file: from, nested: include.nested })
            };
            let files = questions::unrecorded(|| self.catalog.files(&[Topic::Includes.key(&name.to_lowercase())]));
            files.into_iter().filter(|&from| from != file).filter_map(includer).collect()
        })
    }

    /// Worst last: not in the compile database, for another platform, or no part of the product.
    pub fn rank(&self, unit: FileId) -> (bool, bool, bool) {
        let standing = self.standing(unit);
        (self.flags.has_commands() && !self.is_compiled(unit), standing.foreign, standing.auxiliary)
    }

    /// The units to see a header from, best first.
    pub fn hosts(&self, header: FileId) -> Vec<FileId> {
        let path = self.tree.path(header);
        let enabling = self.units_that_set_tested_macros(header);
        let (mut level, mut seen, mut units) = (vec![header], HashSet::from_iter([header]), Vec::new());
        for distance in 0.. {
            let above = level.iter().flat_map(|&file| self.includers(file)).map(|includer| includer.file);
            let (found, headers): (Vec<_>, Vec<_>) =
                above.filter(|&file| seen.insert(file)).partition(|&file| self.is_unit(file));
            units.extend(found.into_iter().map(|unit| (unit, distance)));
            level = headers;
            if level.is_empty() || units.iter().any(|&(unit, _)| self.rank(unit) == (false, false, false)) {
                break;
            }
        }
        let mut forced = self.flags.all.forced_includes.iter().filter_map(|forced| self.tree.find(&forced.1));
        if forced.any(|file| seen.contains(&file)) {
            let first = self.flags.units().iter().find_map(|unit| self.tree.find(unit));
            units.extend(first.map(|unit| (unit, 0)));
        }
        let stem = |path: &'t str| source::name_of(path).split('.').next();
        units.sort_by_cached_key(|&(unit, distance)| {
            let host = self.tree.path(unit);
            let nearness = (stem(host) != stem(path), Reverse(source::shared_folders(host, path)));
            let is_optional = self.standing(unit).choice == Choice::Optional;
            (self.rank(unit), enabling.binary_search(&unit).is_err(), is_optional, distance, nearness, unit)
        });
        units.into_iter().map(|(unit, _)| unit).take(MAX_HOSTS).collect()
    }

    /// A single-header library has its bodies behind a macro that one unit defines.
    fn units_that_set_tested_macros(&self, header: FileId) -> Vec<FileId> {
        let Ok(script) = self.script(header) else { return Vec::new() };
        let arms = script.directives.iter().filter(|directive| matches!(directive.action, Action::Arm { .. }));
        let tested = arms
            .flat_map(|arm| script.operands(arm))
            .filter(|token| token.class == Class::Word && !token.text.starts_with('_'));
        self.catalog.files(&tested.map(|token| Topic::Sets.key(token.text)).collect::<Vec<_>>())
    }
}
