//! Answers a build's checks for headers, symbols and functions from the target's system files, with no compiler.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use foldhash::HashMap;

use super::super::symbols;
use super::super::system_folders::SystemFolders;
use super::truth::UNKNOWN;
use crate::base::{model::Target, source, words::listed};

/// How many headers are searched for one symbol, and how large each may be.
const MAX_HEADERS: usize = 400;
const MAX_BYTES: u64 = 8 << 20;

const GNU_WORDS: &str = "__builtin_expect __builtin_prefetch __builtin_unreachable __builtin_constant_p __builtin_ctz
    __builtin_ctzl __builtin_ctzll __builtin_clz __builtin_clzl __builtin_clzll __builtin_popcount __builtin_popcountl
    __builtin_popcountll __builtin_bswap16 __builtin_bswap32 __builtin_bswap64 __builtin_add_overflow __builtin_mul_overflow
    __sync_synchronize __sync_fetch_and_add __sync_add_and_fetch __sync_bool_compare_and_swap __sync_val_compare_and_swap
    __thread _Thread_local __func__ __FUNCTION__ __typeof__ __restrict __inline__";

struct Header {
    text: String,
    /// In any arm.
    includes: Vec<String>,
}

/// Each answer is `None` if the target's files are not on this machine, or the question is not wholly known.
pub(super) struct Checks<'f> {
    folders: &'f SystemFolders,
    /// Every header of one name, since the compiler's may lead on to the C library's.
    headers: RefCell<HashMap<String, Rc<[Header]>>>,
    c_library: OnceCell<Option<BTreeSet<String>>>,
}

impl<'f> Checks<'f> {
    pub fn new(folders: &'f SystemFolders) -> Self {
        Self { folders, headers: RefCell::default(), c_library: OnceCell::new() }
    }

    pub fn has_headers(&self, names: &[&str]) -> Option<bool> {
        if self.folders.c.is_empty() || names.is_empty() || !names.iter().all(|name| is_plain(name)) {
            return None;
        }
        Some(names.iter().all(|name| self.folders.all().any(|folder| folder.join(name).is_file())))
    }

    /// Whether the headers, or those that they include, name it in any arm.
    pub fn has_symbol(&self, symbol: &str, headers: &[&str]) -> Option<bool> {
        if !is_identifier(symbol) {
            return None;
        }
        if !self.has_headers(headers)? {
            return Some(false);
        }
        let mut left: Vec<_> = headers.iter().map(|name| name.to_string()).collect();
        let mut seen: BTreeSet<_> = left.iter().cloned().collect();
        while let Some(name) = left.pop() {
            if seen.len() > MAX_HEADERS {
                return None;
            }
            for header in self.read(&name).iter() {
                if has_word(&header.text, symbol) {
                    return Some(true);
                }
                left.extend(header.includes.iter().filter(|it| seen.insert(it.to_string())).cloned());
            }
        }
        // The compiler itself has many such names.
        if symbol.starts_with('_') { None } else { Some(false) }
    }

    /// Whether a test program compiles, if it asks only for a header that is missing or for what GCC and clang both have.
    pub fn compiles(&self, program: &str) -> Option<bool> {
        let headers: Vec<_> = program.lines().filter_map(included).collect();
        if !headers.is_empty() {
            return self.has_headers(&headers).filter(|found| !found && !program.contains("#if"));
        }
        let is_gnu = !self.folders.c.is_empty() && self.has_function("printf") == Some(true);
        let mut reserved = program.split(|it| !is_in_word(it)).filter(|word| word.starts_with('_')).peekable();
        (is_gnu && reserved.peek().is_some() && reserved.all(|word| listed(GNU_WORDS, word))).then_some(true)
    }

    /// Whether the C library has it.
    pub fn has_function(&self, name: &str) -> Option<bool> {
        if !is_identifier(name) || name.starts_with("__") {
            return None;
        }
        let read = || Some(symbols::read(self.folders.c_library.as_ref()?)?.exported);
        Some(self.c_library.get_or_init(read).as_ref()?.contains(name))
    }

    fn read(&self, name: &str) -> Rc<[Header]> {
        let read = || self.folders.all().filter_map(|folder| Header::read(&folder.join(name))).collect();
        self.headers.borrow_mut().entry(name.to_owned()).or_insert_with(read).clone()
    }
}

impl Header {
    fn read(path: &Path) -> Option<Self> {
        path.metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_BYTES)?;
        let text = source::decode(std::fs::read(path).ok()?);
        let includes = text.lines().filter_map(included).filter(|name| is_plain(name)).map(str::to_owned).collect();
        Some(Self { text, includes })
    }
}

/// The size of a type of the language or its library, with 64-bit pointers.
pub(super) fn size_of(name: &str, target: Target) -> Option<u8> {
    let is_windows = target == Target::Windows;
    let name = name.trim_start_matches("unsigned ").trim_start_matches("signed ");
    Some(match name {
        "char" | "int8_t" | "uint8_t" => 1,
        "short" | "int16_t" | "uint16_t" => 2,
        "int" | "unsigned" | "float" | "int32_t" | "uint32_t" => 4,
        "long" if is_windows => 4,
        "long" | "long long" | "double" | "int64_t" | "uint64_t" | "size_t" | "ptrdiff_t" | "intptr_t"
        | "uintptr_t" => 8,
        "ssize_t" | "off_t" | "time_t" if !is_windows => 8,
        _ if name.ends_with('*') => 8,
        _ => return None,
    })
}

fn included(line: &str) -> Option<&str> {
    let operand = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
    operand.split(['<', '>', '"']).nth(1)
}

/// Whether a header's name is known, and stays in the folder that is searched.
fn is_plain(name: &str) -> bool {
    !name.is_empty() && !name.contains(UNKNOWN) && !name.contains("..") && !Path::new(name).has_root()
}

pub(super) fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

fn is_identifier(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_in_word)
}

/// Outside comments.
fn has_word(text: &str, word: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), word).any(|at| {
        let (before, after) = (&text[..at], &text[at + word.len()..]);
        let is_in_comment =
            || before.rfind("/*") > before.rfind("*/") || before.rsplit('\n').take(1).any(|line| line.contains("//"));
        !before.ends_with(is_in_word) && !after.starts_with(is_in_word) && !is_in_comment()
    })
}
