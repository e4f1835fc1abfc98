//! Variables: those that CMake gives, their scopes, and their replacement in arguments.

use foldhash::HashMap;

use super::super::truth::{self, Truth, UNKNOWN, Word, only};
use super::super::{BUILD, MAX_DEPTH, ROOT};
use super::Cmake;
use super::syntax::{Argument, Command, Quoting};
use crate::base::model::Target;
use crate::base::words::listed;

/// The variables by which CMake tells systems apart.
const SYSTEM_FLAGS: &str = "WIN32 APPLE UNIX LINUX MSVC MSVC_IDE MINGW CYGWIN MSYS ANDROID IOS BSD AIX QNX QNXNTO HAIKU \
    EMSCRIPTEN WASI WINCE WINDOWS_STORE WINDOWS_PHONE BORLAND WATCOM CMAKE_HOST_WIN32 CMAKE_HOST_APPLE CMAKE_HOST_UNIX";

/// The starts and the ends of the names that CMake, a package or a check may have set.
const OPEN_STARTS: &str = "CMAKE_ MSVC_ HAVE_ HAS_ CONFIG_ PROJECT_";
const OPEN_ENDS: &str = "_FOUND _DIR _DIRS _LIBRARY _LIBRARIES _VERSION _MAJOR _MINOR _PATCH _TWEAK _POPULATED";

pub(super) fn is_of_system(name: &str) -> bool {
    listed(SYSTEM_FLAGS, name)
}

pub(super) fn system_name(target: Target) -> &'static str {
    match target {
        Target::Linux => "Linux",
        Target::Macos => "Darwin",
        Target::Windows => "Windows",
    }
}

pub(super) fn compiler_name(target: Target) -> &'static str {
    match target {
        Target::Linux => "GNU",
        Target::Macos => "AppleClang",
        Target::Windows => "MSVC",
    }
}

/// What is set before the first file is read.
pub(super) fn given(target: Target) -> HashMap<String, Vec<Word>> {
    let processor = match (std::env::consts::ARCH, target) {
        ("x86_64", Target::Windows) => "AMD64",
        ("aarch64", Target::Windows) => "ARM64",
        ("aarch64", Target::Macos) => "arm64",
        (processor, _) => processor,
    };
    let (system, usual, unusual) = match target {
        Target::Linux => ("UNIX LINUX CMAKE_HOST_UNIX", "CMAKE_COMPILER_IS_GNUCC CMAKE_COMPILER_IS_GNUCXX", ""),
        Target::Macos => ("UNIX APPLE CMAKE_HOST_UNIX CMAKE_HOST_APPLE", "", ""),
        Target::Windows => ("WIN32 CMAKE_HOST_WIN32", "MSVC", "MINGW MSVC_IDE"),
    };
    let rows = [
        (SYSTEM_FLAGS, "", Truth::Always),
        (system, "1", Truth::Always),
        (usual, "1", Truth::ByDefault),
        (unusual, "", Truth::ByDefault),
        ("CMAKE_SYSTEM_NAME CMAKE_HOST_SYSTEM_NAME CMAKE_SYSTEM", system_name(target), Truth::Always),
        ("CMAKE_SYSTEM_PROCESSOR CMAKE_HOST_SYSTEM_PROCESSOR", processor, Truth::Always),
        ("CMAKE_C_COMPILER_ID CMAKE_CXX_COMPILER_ID", compiler_name(target), Truth::ByDefault),
        ("CMAKE_SIZEOF_VOID_P", "8", Truth::ByDefault),
        ("CMAKE_VERSION", "3.31.0", Truth::ByDefault),
        ("CMAKE_SOURCE_DIR", ROOT, Truth::Always),
        ("CMAKE_BINARY_DIR", BUILD, Truth::Always),
    ];
    let mut variables = HashMap::default();
    for (names, text, truth) in rows {
        variables.extend(names.split_ascii_whitespace().map(|name| (name.to_owned(), vec![Word::new(text, truth)])));
    }
    let unset = "CMAKE_C_FLAGS CMAKE_CXX_FLAGS CMAKE_CXX_STANDARD CMAKE_MODULE_PATH CMAKE_CROSSCOMPILING";
    variables.extend(unset.split(' ').map(|name| (name.to_owned(), vec![Word::new("", Truth::NotByDefault)])));
    variables
}

/// The name in `${name}`, if that is all of the text.
fn whole_reference(text: &str) -> Option<&str> {
    let inner = text.strip_prefix("${")?;
    (closing_brace(inner)? + 1 == inner.len()).then(|| &inner[..inner.len() - 1])
}

fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 1;
    text.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    })
}

pub(super) fn split_list(word: &Word) -> Vec<Word> {
    word.text.split(';').filter(|part| !part.is_empty()).map(|part| word.with_text(part)).collect()
}

impl Cmake<'_> {
    pub(super) fn stored(&self, name: &str) -> Option<&[Word]> {
        self.reader.spend(1);
        self.scopes.iter().rev().find_map(|scope| scope.variables.get(name)).map(Vec::as_slice)
    }

    /// Whether something that was not read may have set it.
    pub(super) fn is_open(&self, name: &str) -> bool {
        let lower = name.to_ascii_lowercase();
        self.reader.spend(self.packages.len() / 8);
        self.is_blind
            || name.contains(UNKNOWN)
            || OPEN_STARTS.split(' ').any(|start| name.starts_with(start))
            || OPEN_ENDS.split(' ').any(|end| name.ends_with(end))
            || self.packages.iter().any(|package| lower.starts_with(package))
    }

    /// One that is not set is empty, unless the user sets it.
    pub(super) fn value(&self, name: &str) -> Vec<Word> {
        match self.stored(name) {
            // Whoever builds chooses this, whatever the project's default is.
            _ if name == "CMAKE_BUILD_TYPE" => vec![Word::unknown()],
            Some(words) => self.reader.paid(truth::seen_from(self.here, words)),
            None if self.is_open(name) => vec![Word::unknown()],
            None => vec![Word::new("", Truth::NotByDefault)],
        }
    }

    /// Sets it in this scope, whether or not the arm at hand is taken.
    pub(super) fn bind(&mut self, name: &str, value: Vec<Word>) {
        self.is_blind |= name.contains(UNKNOWN) && name.len() < 4 && self.reached() >= Truth::Unknown;
        if let Some(scope) = self.scopes.last_mut() {
            scope.variables.insert(name.to_owned(), value);
        }
    }

    pub(super) fn bind_text(&mut self, name: &str, text: &str) {
        self.bind(name, vec![Word::new(text, Truth::Always)]);
    }

    /// What the first `scopes` scopes have for it after it is set `when`.
    fn assigned(&self, scopes: usize, name: &str, value: Vec<Word>, when: Truth) -> Vec<Word> {
        let old = self.scopes[..scopes].iter().rev().find_map(|scope| scope.variables.get(name));
        let unset = if old.is_none() && self.is_open(name) { vec![Word::unknown()] } else { Vec::new() };
        self.reader.paid(truth::assign(old.unwrap_or(&unset), value, when))
    }

    pub(super) fn set(&mut self, name: &str, value: Vec<Word>) {
        if name.contains(UNKNOWN) {
            self.mention(&value);
        }
        self.bind(name, self.assigned(self.scopes.len(), name, value, self.here));
    }

    pub(super) fn append(&mut self, name: &str, words: &[Word]) {
        let own = self.scopes.last_mut().and_then(|scope| scope.variables.remove(name));
        let mut value = own.unwrap_or_else(|| self.reader.paid(self.stored(name).unwrap_or_default().to_vec()));
        value.extend(only(self.here, words.to_vec()));
        self.bind(name, value);
    }

    pub(super) fn set_in_parent(&mut self, name: &str, value: Vec<Word>) {
        let at = self.scopes.len() - 1;
        // The scope at hand keeps what it saw.
        self.bind(name, self.value(name));
        let value = self.assigned(at, name, value, self.scopes[at].entered.min(self.here));
        self.scopes[at - 1].variables.insert(name.to_owned(), value);
    }

    pub(super) fn set_in_cache(&mut self, name: &str, value: Vec<Word>) {
        let value = self.assigned(1, name, value, self.reached());
        self.scopes[0].variables.insert(name.to_owned(), value);
    }

    /// Gives an option the value that it has unless it is set already.
    pub(super) fn set_default(&mut self, name: &str, value: Vec<Word>) {
        let old = self.stored(name).unwrap_or_default();
        let is_set = old.iter().map(|word| word.truth).max().unwrap_or(Truth::Never);
        let value = truth::assign(old, only(Truth::ByDefault, value), self.reached().min(!is_set));
        let scope = self.scopes.iter().rposition(|scope| scope.variables.contains_key(name)).unwrap_or(0);
        self.scopes[scope].variables.insert(name.to_owned(), value);
    }

    /// The text with its variables and escapes replaced.
    pub(super) fn replaced(&self, text: &str, depth: usize) -> Word {
        let (mut word, mut rest) = (Word::new("", Truth::Always), text);
        while let Some(at) = rest.find(['$', '\\']).filter(|_| self.reader.spend(1)) {
            word.text += &rest[..at];
            rest = &rest[at..];
            if let Some(escaped) = rest.strip_prefix('\\') {
                let mut letters = escaped.chars();
                word.text.extend(letters.next().filter(|&letter| letter != '\n').map(|letter| match letter {
                    'n' => '\n',
                    't' => '\t',
                    other => other,
                }));
                rest = letters.as_str();
                continue;
            }
            let Some(inner) = ["${", "$CACHE{", "$ENV{"].iter().find_map(|start| rest.strip_prefix(start)) else {
                word.text.push('$');
                rest = &rest[1..];
                continue;
            };
            let Some(end) = closing_brace(inner).filter(|_| depth < MAX_DEPTH) else { return Word::unknown() };
            let name = self.replaced(&inner[..end], depth + 1);
            let value = if rest.starts_with("$ENV") { Word::unknown() } else { truth::single(&self.value(&name.text)) };
            word.text += &value.text;
            word.truth = word.truth.min(name.truth).min(value.truth);
            rest = &inner[end + 1..];
        }
        word.text += rest;
        word
    }

    /// The list that an argument stands for.
    fn list(&self, text: &str) -> Vec<Word> {
        let Some(name) = whole_reference(text) else { return self.reader.paid(split_list(&self.replaced(text, 0))) };
        let name = self.replaced(name, 0);
        only(name.truth, self.value(&name.text))
    }

    /// Each argument as a function gets it: a list if it was quoted, and else one word.
    pub(super) fn arguments(&self, arguments: &[Argument]) -> Vec<Vec<Word>> {
        let mut all = Vec::new();
        for Argument { text, quoting } in arguments {
            match quoting {
                Quoting::Literal => all.push(self.reader.paid(vec![Word::new(text, Truth::Always)])),
                Quoting::Bare => {
                    all.extend(self.list(text).into_iter().filter(|it| !it.text.is_empty()).map(|it| vec![it]))
                }
                Quoting::Quoted => {
                    let mut list = self.list(text);
                    if !list.iter().any(Word::is_live) {
                        list.push(Word::new("", self.replaced(text, 0).truth));
                    }
                    all.push(list);
                }
            }
        }
        all
    }

    /// A command's arguments as one list. A string of flags is taken as a list too, so that each has its own truth.
    pub(super) fn words_of(&self, command: &Command) -> Vec<Word> {
        let is_flags =
            |at: usize| command.arguments.get(at).is_some_and(|it| listed("CMAKE_C_FLAGS CMAKE_CXX_FLAGS", &it.text));
        if !(command.name == "set" && is_flags(0) || command.name == "string" && is_flags(1)) {
            let words = self.arguments(&command.arguments).concat();
            // A variable that is set from another is no more certain than that, even if it is empty.
            let is_copy = command.name == "set" && words.len() == 1 && command.arguments.len() == 2;
            let empty = is_copy.then(|| Word::new("", self.replaced(&command.arguments[1].text, 0).truth));
            return words.into_iter().chain(empty).collect();
        }
        let parts = command.arguments.iter().flat_map(|argument| argument.text.split_whitespace());
        let words = parts.flat_map(|part| self.list(part));
        words.flat_map(|word| word.text.split_whitespace().map(|it| word.with_text(it)).collect::<Vec<_>>()).collect()
    }
}
