//! The macros of system headers, for conditions.
//!
//! A run only notes which system headers it includes. When a condition tests a name that the project has not defined,
//! each of them is run by itself, for its directives alone, into a table that all units share. Those macros are never
//! replaced in the project's text. So a slice has nothing of this machine's headers but the arms that they choose.

use std::cell::{Cell, OnceCell};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

use super::super::includes::HeaderName;
use super::super::keywords;
use super::super::lex::Class;
use super::super::script::{Action, Directive, MacroKey, Script};
use super::{Defined, Job, Preprocessor};
use crate::base::source;
use crate::base::words::listed;

/// How many system headers one command reads, how many one of them may include, and how large each may be.
const MAX_HEADERS: usize = 1 << 14;
const MAX_INCLUDES: usize = 2_000;
const MAX_BYTES: u64 = 8 << 20;

/// The macros by which a program asks the system's headers for more or less.
const FEATURE_TESTS: &str = "_GNU_SOURCE _DEFAULT_SOURCE _BSD_SOURCE _SVID_SOURCE _POSIX_SOURCE _POSIX_C_SOURCE \
    _XOPEN_SOURCE _XOPEN_SOURCE_EXTENDED _ISOC99_SOURCE _ISOC11_SOURCE _ATFILE_SOURCE _LARGEFILE_SOURCE \
    _LARGEFILE64_SOURCE _FILE_OFFSET_BITS _TIME_BITS _FORTIFY_SOURCE _DARWIN_C_SOURCE _WIN32_WINNT WINVER \
    WIN32_LEAN_AND_MEAN NOMINMAX UNICODE _GLIBCXX_USE_CXX11_ABI _GLIBCXX_DEBUG NDEBUG";

/// The starts of the C++ library's own macros. Its headers are long, so for other names those of C stand in for them.
const CPP_LIBRARY_MACROS: [&str; 6] = ["__cpp_lib_", "__GLIBCXX", "_GLIBCXX", "_LIBCPP", "_MSVC_STL", "_CPPLIB"];

/// A header's place among those that were read, and that of its folder in the search.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Found {
    place: usize,
    folder: usize,
}

/// For each macro, the place of its header and that of its directive.
type Table = HashMap<MacroKey, (u32, u32)>;

/// Which folders are searched.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Search {
    toolchain: usize,
    cpp: bool,
    with_cpp_library: bool,
}

struct Shared<K, V>(Mutex<HashMap<K, V>>);

impl<K: Hash + Eq, V: Clone> Shared<K, V> {
    /// `make` is told how many there are, and must not use this map.
    fn get(&self, key: K, make: impl FnOnce(usize) -> V) -> V {
        let mut map = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let count = map.len();
        map.entry(key).or_insert_with(|| make(count)).clone()
    }
}

impl<K, V> Default for Shared<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

struct Header {
    path: PathBuf,
    script: OnceLock<Script>,
}

/// What has been read of the system's headers, by all units together.
#[derive(Default)]
pub(in crate::lang::c) struct SystemHeaders {
    headers: OnceLock<Box<[OnceLock<Box<Header>>]>>,
    places: Shared<PathBuf, usize>,
    found: Shared<(Search, usize, String), Option<Found>>,
    tables: Shared<(Search, Found, Arc<str>), Arc<OnceLock<Table>>>,
    /// The macros of all those tables.
    names: Filter,
}

/// A bit for each macro, which some others share.
struct Filter([AtomicU64; 2048]);

impl Filter {
    fn bit(&self, key: MacroKey) -> (&AtomicU64, u64) {
        (&self.0[(key.bits() >> 6) as usize % self.0.len()], 1 << (key.bits() & 63))
    }

    fn insert(&self, key: MacroKey) {
        let (word, bit) = self.bit(key);
        word.fetch_or(bit, Ordering::Relaxed);
    }

    fn may_have(&self, key: MacroKey) -> bool {
        let (word, bit) = self.bit(key);
        word.load(Ordering::Relaxed) & bit != 0
    }
}

impl Default for Filter {
    fn default() -> Self {
        Self(std::array::from_fn(|_| AtomicU64::new(0)))
    }
}

impl SystemHeaders {
    fn place_of(&self, path: PathBuf) -> Option<usize> {
        path.metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_BYTES)?;
        let place = self.places.get(path.clone(), |count| count);
        let headers = self.headers.get_or_init(|| (0..MAX_HEADERS).map(|_| OnceLock::new()).collect());
        headers.get(place)?.get_or_init(|| Box::new(Header { path, script: OnceLock::new() }));
        Some(place)
    }

    fn header(&self, place: usize) -> Option<&Header> {
        self.headers.get()?.get(place)?.get().map(Box::as_ref)
    }

    fn script(&self, place: usize) -> Option<&Script> {
        let Header { path, script } = self.header(place)?;
        Some(script.get_or_init(|| Script::new(source::decode(std::fs::read(path).unwrap_or_default()))))
    }
}

struct Included {
    name: String,
    /// Without the C++ library's headers, and with them.
    tables: [OnceCell<Option<Arc<OnceLock<Table>>>>; 2],
}

/// What one run has to do with system headers.
#[derive(Default)]
pub(super) struct State {
    included: Vec<Included>,
    /// How many of them are known to have their tables, without the C++ library's headers and with them.
    tabled: [Cell<usize>; 2],
    /// The definitions of `FEATURE_TESTS` that the C library's first header met.
    features: Arc<str>,
    are_features_fixed: bool,
    /// For each macro that the project has undefined, how many headers had been included by then.
    undefined: HashMap<MacroKey, usize>,
    /// Set if the run is of a system header.
    reading: Option<Search>,
    /// The headers of such a run, by the address of their script.
    entered: HashMap<usize, Found>,
}

impl State {
    pub fn is_reading(&self) -> bool {
        self.reading.is_some()
    }

    pub fn undefine(&mut self, key: MacroKey) {
        if !self.included.is_empty() {
            self.undefined.insert(key, self.included.len());
        }
    }
}

fn address(script: &Script) -> usize {
    std::ptr::from_ref(script).addr()
}

impl<'a> Preprocessor<'a> {
    fn search(&self, with_cpp_library: bool) -> Search {
        let cpp = self.job.cpp;
        Search { toolchain: self.flags.toolchain, cpp, with_cpp_library: with_cpp_library && cpp }
    }

    /// Looks in the folders from the one at `start` on.
    fn find_header(&self, search: Search, start: usize, name: &str) -> Option<Found> {
        let (system, folders) = (&self.files.system, &self.files.flags.system_folders[search.toolchain]);
        if folders.all().next().is_none() || name.contains("..") || Path::new(name).is_absolute() {
            return None;
        }
        system.found.get((search, start, name.to_owned()), |_| {
            let library = folders.named.len()..folders.named.len() + folders.cpp.len();
            let find = |name: &str, with_library: bool| {
                let mut searched =
                    folders.all().enumerate().skip(start).filter(|it| with_library || !library.contains(&it.0));
                searched.find_map(|(folder, path)| Some(Found { place: system.place_of(path.join(name))?, folder }))
            };
            let found = find(name, search.with_cpp_library);
            if found.is_some() || !search.cpp || search.with_cpp_library || find(name, true).is_none() {
                return found;
            }
            let of_c =
                name.strip_prefix('c').filter(|_| name != "complex").and_then(|stem| find(&format!("{stem}.h"), false));
            of_c.or_else(|| find("stdlib.h", false))
        })
    }

    /// Whether the system has a header, unless it has none of that kind to go by.
    pub(super) fn system_has(&self, name: &str) -> Option<bool> {
        let folders = &self.files.flags.system_folders[self.flags.toolchain];
        let of_its_kind = if self.job.cpp && !name.contains('.') { &folders.cpp } else { &folders.c };
        let is_found = self.find_header(self.search(true), 0, name).is_some();
        (is_found || !of_its_kind.is_empty()).then_some(is_found)
    }

    /// Notes an include that is none of the project's.
    pub(super) fn note_system_header(&mut self, name: &str) {
        let is_known = self.system.included.iter().any(|it| it.name == name);
        if is_known || self.find_header(self.search(false), 0, name).is_none() {
            return;
        }
        if !self.system.are_features_fixed {
            let definition = |name: &str| {
                let Defined { script, directive, .. } = self.macros.get(MacroKey::of(name))?;
                let body: Vec<_> = script.operands(directive).skip(1).map(|token| token.text).collect();
                Some(format!("#define {name} {}\n", body.join(" ")))
            };
            let features: String = FEATURE_TESTS.split_ascii_whitespace().filter_map(definition).collect();
            self.system.features = features.into();
            self.system.are_features_fixed = !listed("stddef.h stdarg.h stdbool.h float.h", name);
        }
        self.system.included.push(Included { name: name.to_owned(), tables: Default::default() });
    }

    /// The macro that a condition means by `key`, given what the project has defined it as. Its `name` is seldom needed.
    pub(super) fn or_systems<'n>(
        &self,
        own: Option<Defined<'a>>,
        key: MacroKey,
        name: impl Fn() -> &'n str,
    ) -> Option<Defined<'a>> {
        // The C library's version is only assumed until one of its headers says it.
        let is_assumed = |own: Defined| {
            own.file.is_none()
                && self.system.are_features_fixed
                && self.files.is_predefined(own.script)
                && name().starts_with("__GLIBC")
        };
        if self.system.included.is_empty() || own.is_some_and(|own| !is_assumed(own)) {
            return own;
        }
        let search = self.search(self.job.cpp && CPP_LIBRARY_MACROS.iter().any(|start| name().starts_with(start)));
        let (included, kind) = (&self.system.included, usize::from(search.with_cpp_library));
        // Most names are no system's, and a search of every table for each is slow.
        if self.system.tabled[kind].get() == included.len() && !self.files.system.names.may_have(key) {
            return None;
        }
        let since = self.system.undefined.get(&key).copied().unwrap_or(0);
        let found = included[since..].iter().rev().find_map(|included| {
            included.tables[kind].get_or_init(|| self.table(search, &included.name)).as_ref()?.get()?.get(&key)
        });
        if found.is_none() && since == 0 {
            self.system.tabled[kind].set(included.len());
        }
        let &(place, at) = found?;
        let script = self.files.system.script(place as usize)?;
        Some(Defined { script, directive: &script.directives[at as usize], file: None })
    }

    /// Whether an `#ifndef` holds only a stand-in for a macro that arranges syntax, such as `__P(x)`. The system's own
    /// would not be replaced, and the parser needs one of them.
    pub(super) fn guards_stand_in(&self, script: &Script, test: &Directive) -> bool {
        let after = &script.directives[script.directives.partition_point(|it| it.start <= test.start)..];
        let [define @ Directive { action: Action::Define(_), .. }, Directive { action: Action::Endif, .. }, ..] = after
        else {
            return false;
        };
        let tokens: Vec<_> = script.operands(define).collect();
        let is_function =
            |name: &str| name.contains(char::is_lowercase) && !name.starts_with("__") && !keywords::is_keyword(name);
        let mut calls = tokens.windows(2).skip(1).filter(|pair| pair[0].class == Class::Word && pair[1].text == "(");
        define.key == test.key
            && tokens.get(1).is_some_and(|open| open.text == "(" && !open.after_space)
            && !calls.any(|pair| is_function(pair[0].text))
    }

    fn table(&self, search: Search, name: &str) -> Option<Arc<OnceLock<Table>>> {
        let found = self.find_header(search, 0, name)?;
        let table = self.files.system.tables.get((search, found, self.system.features.clone()), |_| Arc::default());
        table.get_or_init(|| self.read_alone(search, found));
        Some(table)
    }

    fn read_alone(&self, search: Search, found: Found) -> Table {
        let features = Script::new(self.system.features.to_string());
        let mut run = Preprocessor::new(self.files, self.arena, Job { trace: false, ..self.job }, &[]);
        run.queue.clear();
        run.frames.clear();
        run.system.reading = Some(search);
        run.enter_system_header(found);
        run.push_frame(&features, None, false);
        run.push_frame(self.files.predefined(self.flags, self.job.cpp), None, false);
        run.tokens();
        let entry = |(key, defined): (MacroKey, Defined)| {
            Some((key, (run.system.entered.get(&address(defined.script))?.place as u32, defined.index() as u32)))
        };
        let table: Table = run.macros.all().filter_map(entry).collect();
        table.keys().for_each(|&key| self.files.system.names.insert(key));
        table
    }

    /// Runs an `#include` of a system header's own.
    pub(super) fn include_from_system(&mut self, script: &'a Script, directive: &Directive) {
        let (Some(search), Some(&from)) = (self.system.reading, self.system.entered.get(&address(script))) else {
            return;
        };
        let name = HeaderName::parse(script.slice(directive.rest, directive.end)).or_else(|| {
            let operand = self.expand_operands(script, directive, self.job.unit);
            HeaderName::parse(&operand.iter().map(|token| token.text).collect::<String>())
        });
        let Some(name) = name else { return };
        let is_next = matches!(directive.action, Action::Include { next: true, .. });
        let system = &self.files.system;
        let beside =
            system.header(from.place).filter(|_| !name.angled && !is_next && Path::new(&name.text).is_relative());
        let beside = beside.and_then(|includer| system.place_of(includer.path.with_file_name(&name.text)));
        let found = match beside {
            Some(place) => Some(Found { place, ..from }),
            None => self.find_header(search, if is_next { from.folder + 1 } else { 0 }, &name.text),
        };
        found.into_iter().for_each(|found| self.enter_system_header(found));
    }

    fn enter_system_header(&mut self, found: Found) {
        let Some(script) = self.files.system.script(found.place) else { return };
        let was_entered = self.system.entered.insert(address(script), found).is_some();
        let is_closed = script.guard.map_or(was_entered && script.read_once, |guard| self.macros.has(guard));
        if !is_closed && self.includes_run < MAX_INCLUDES && self.frames.len() < super::MAX_INCLUDE_DEPTH {
            self.includes_run += 1;
            self.push_frame(script, None, false);
        }
    }
}
