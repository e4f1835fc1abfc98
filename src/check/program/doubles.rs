//! Replaces callees with doubles, whose results are chosen at run time and whose calls are counted.
//!
//! 1. Each object's symbols are matched against the globs. Nothing is inlined, so every call has a symbol.
//! 2. A double ignores its arguments, so it needs only its result's type. Several ways to spell that are put to
//!    the compiler after the unit, and the first that it takes is kept.
//! 3. The double is defined after that unit. A static is declared weak there, so that the linker sees its calls.
//! 4. The symbol is renamed in the project's objects, and the linker gives the new name to the double.
//!    So support files and libraries still call the real function.

use std::collections::BTreeSet;

use globset::{Glob, GlobMatcher};
use serde::Serialize;
use serde_json::json;

use super::{Linked, Subject, make::Make, text};
use crate::base::error::{Error, Result};
use crate::base::record::digest;
use crate::base::words::listed;
use crate::compile::symbols::{self, Symbols, demangle};
use crate::compile::{Compilation, diagnostics};

/// With these, each call in the source is a call in the object.
pub(crate) const FLAGS: [&str; 4] = ["-O0", "-fno-inline", "-fno-builtin", "-U_FORTIFY_SOURCE"];

/// The names and texts of the files that let a test set results and count calls.
pub(crate) const RESULTS: [(&str, &str); 2] = [
    ("focal_results.h", include_str!("templates/focal_results.h")),
    ("focal_results.c", include_str!("templates/focal_results.c")),
];

const MAX_ARGUMENTS: usize = 16;

/// How the names of what the compiler, the C++ library and the program's own source add start.
const NOT_THE_PROJECTS: &str = "__ _GLOBAL_ _Unwind_ std:: testing:: focal_ focal:: call_with_made_up";

const NEVER_RETURNING: &str = "abort exit _exit _Exit quick_exit longjmp siglongjmp pthread_exit err errx";

/// The file in `support/` that is compiled after a unit, if that needs one.
pub(crate) fn ending_name(unit: &Compilation) -> String {
    format!("doubles-{}.h", &digest([unit.unit.as_str()])[..10])
}

/// A function that is replaced wherever the project's code calls it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Double {
    /// As it is written in source, with no parameters.
    pub name: String,
    /// As the linker spells it.
    pub symbol: String,
    /// Its result's type, spelt for after `unit`.
    #[serde(skip)]
    result: String,
    #[serde(skip)]
    unit: String,
}

/// What a double returns, as the compiler sees it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gives {
    Nothing,
    Bool,
    Integer { bytes: usize, is_signed: bool },
    Real { bytes: usize },
    Pointer,
    Other,
}

impl Linked {
    /// Reads each `struct focal_double` of the program, which is one for this machine.
    pub fn results(&self) -> Option<Vec<(&Double, Gives)>> {
        const WORD: usize = size_of::<usize>();
        let names: Vec<_> = (0..self.doubles.len()).map(|at| format!("focal_double_{at}_state")).collect();
        let gives = |state: Vec<u8>| {
            let bytes = usize::from_ne_bytes(*state.get(2 * WORD..)?.first_chunk()?);
            Some(match u32::from_ne_bytes(*state.get(WORD..)?.first_chunk()?) {
                0 => Gives::Nothing,
                1 => Gives::Bool,
                kind @ (2 | 3) => Gives::Integer { bytes, is_signed: kind == 2 },
                4 => Gives::Real { bytes },
                5 => Gives::Pointer,
                _ => Gives::Other,
            })
        };
        let states = symbols::values(&self.path, &names)?;
        self.doubles.iter().zip(states).map(|(double, state)| Some((double, gives(state)?))).collect()
    }
}

/// Matches the names of functions.
#[derive(Debug, Clone)]
pub(crate) struct Pattern(GlobMatcher);

impl Pattern {
    pub fn new(glob: &str) -> Result<Self> {
        let invalid =
            |error| Error::Usage(format!("a stub pattern cannot be used: {error}; write a glob such as 'hal_*'"));
        Ok(Self(Glob::new(glob).map_err(invalid)?.compile_matcher()))
    }

    /// With a pattern that matches nothing, the real function would be called.
    pub fn require_matches<'d>(patterns: &[Self], doubles: impl Iterator<Item = &'d Double> + Clone) -> Result<()> {
        let Some(unused) = patterns.iter().find(|it| !doubles.clone().any(|double| it.matches(&double.name))) else {
            return Ok(());
        };
        Err(Error::Usage(format!(
            "the stub pattern '{}' matches no callee that can be replaced; a macro, a template, \
             an `always_inline` function and a function under test cannot be",
            unused.0.glob()
        )))
    }

    /// With all its scopes, or with only the inner ones.
    pub fn matches(&self, qualified_name: &str) -> bool {
        let mut inner = qualified_name.match_indices("::").map(|(at, _)| &qualified_name[at + 2..]);
        self.0.is_match(qualified_name) || inner.any(|name| self.0.is_match(name))
    }
}

/// A symbol as source spells it.
struct Callee {
    symbol: String,
    name: String,
    /// In C++: what is between its parentheses, and whether `const` follows.
    signature: Option<(String, bool)>,
}

impl Callee {
    /// Absent for what has no address to replace, and for templates and operators.
    fn of(symbol: &str) -> Option<Self> {
        let text = demangle(symbol).replace("(anonymous namespace)::", "").replace("[abi:cxx11]", "");
        let (name, signature) = match text.split_once('(') {
            Some((name, rest)) => {
                rest.rsplit_once(')').map(|(list, end)| (name, Some((list.into(), end == " const"))))?
            }
            None if symbol.starts_with("_Z") => return None,
            // glibc's headers send `sscanf` and its like to these.
            None => (text.trim_start_matches("__isoc99_").trim_start_matches("__isoc23_"), None),
        };
        let mut parts = name.rsplit("::");
        let is_constructor = parts.next() == parts.next();
        let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || "_:".contains(letter));
        (is_plain && !is_constructor).then(|| Self { symbol: symbol.into(), name: name.into(), signature })
    }

    /// The ways to spell its result's type, the surest first.
    fn results(&self, subject: &Subject, cpp: bool) -> Vec<String> {
        let name = &self.name;
        if cpp {
            let mut choosers = Vec::new();
            if let Some((parameters, is_const)) = &self.signature {
                choosers.push(format!("focal::Taking<{parameters}>::{}", if *is_const { "of_const" } else { "of" }));
            }
            choosers.push("focal::result_of".into());
            return choosers.iter().map(|chooser| format!("decltype({chooser}(&::{name}))::type")).collect();
        }
        let calls =
            (0..=MAX_ARGUMENTS).map(|count| format!("FOCAL_RESULT_TYPE((&{name})({}))", vec!["0"; count].join(", ")));
        // No zero stands for a struct that is passed by value.
        let declared =
            subject.native.result_type(name).map(|it| format!("FOCAL_RESULT_TYPE((&{name}, (({it} (*)(void))0)()))"));
        calls.chain(declared).collect()
    }
}

pub(super) struct Doubles {
    patterns: Vec<Pattern>,
    /// The qualified names of the functions that stay real.
    tested: Vec<String>,
    doubles: Vec<Double>,
    refused: BTreeSet<String>,
    /// How many of the linked units have been looked at.
    examined: usize,
}

impl Doubles {
    pub fn new(patterns: Vec<Pattern>, tested: Vec<String>) -> Self {
        Self { patterns, tested, doubles: Vec::new(), refused: BTreeSet::new(), examined: 0 }
    }

    pub fn list(&self) -> Vec<Double> {
        self.doubles.clone()
    }

    pub fn has(&self, symbol: &str) -> bool {
        self.doubles.iter().any(|it| it.symbol == symbol)
    }

    pub fn renames(&self) -> impl Iterator<Item = (String, String)> {
        self.doubles.iter().enumerate().map(|(at, it)| (it.symbol.clone(), format!("focal_double_{at}")))
    }

    /// Defines the doubles that the main source and the newly linked units need.
    pub fn find(
        &mut self,
        subject: &Subject,
        make: &mut Make,
        main: &Symbols,
        units: &[(Compilation, Symbols)],
    ) -> Result<()> {
        if self.patterns.is_empty() {
            return Ok(());
        }
        let (own, new) = (make.main.clone(), &units[self.examined..]);
        self.examined = units.len();
        for (unit, symbols) in [(&own, main)].into_iter().chain(new.iter().map(|(unit, symbols)| (unit, symbols))) {
            if !unit.is_assembly() {
                self.add(subject, make, unit, symbols)?;
                self.write(make, unit, symbols)?;
            }
        }
        make.changes.doubles = self.doubles.len();
        Ok(())
    }

    fn wanted(&self, subject: &Subject, symbol: &str) -> Option<Callee> {
        let mut callee = Callee::of(symbol).filter(|_| !self.has(symbol) && !self.refused.contains(symbol))?;
        let matches = |name: &str| self.patterns.iter().any(|pattern| pattern.matches(name));
        // With large files, glibc's headers send `open` to `open64`.
        if let Some(plain) = callee.name.strip_suffix("64")
            && !matches(&callee.name)
            && !subject.native.defines_function(&callee.name)
        {
            callee.name = plain.into();
        }
        let name = &callee.name;
        let is_named = self.patterns.iter().any(|pattern| pattern.0.glob().glob() == name);
        let is_added = name == "main" || NOT_THE_PROJECTS.split(' ').any(|start| name.starts_with(start));
        let is_tested = self.tested.iter().any(|it| it.replace("(anonymous namespace)::", "") == *name);
        let is_wanted = matches(name) && (is_named || !is_added) && !is_tested && !subject.native.is_variable(name);
        is_wanted.then_some(callee)
    }

    fn add(&mut self, subject: &Subject, make: &Make, unit: &Compilation, symbols: &Symbols) -> Result<()> {
        let callees: Vec<_> =
            symbols.undefined.union(&symbols.functions).filter_map(|it| self.wanted(subject, it)).collect();
        let mut spellings = Vec::new();
        for (at, callee) in callees.iter().enumerate() {
            spellings.extend(callee.results(subject, unit.is_cpp()).into_iter().map(|result| (at, result)));
        }
        // A compiler may stop early or report a name once, so only a run with no error is believed.
        while !spellings.is_empty() {
            let lines = spellings.iter().enumerate().map(|(line, (_, result))| {
                format!("void focal_try_{line}(void) {{ typedef {result} focal_result; }}\n")
            });
            let text = format!("#include \"support/focal_doubles.h\"\n#line 1\n{}", lines.collect::<String>());
            let (output, count) = (make.check_text_after(unit, &text)?, spellings.len());
            if output.succeeded() {
                break;
            }
            let failed: BTreeSet<_> = make.errors_by_line(&output).into_iter().map(|error| error.0).collect();
            let mut line = 0;
            spellings.retain(|_| {
                line += 1;
                !failed.contains(&line)
            });
            if spellings.len() == count {
                let error = diagnostics::first_error(&output.text);
                return Err(subject.failure(&format!("no double compiles after {}:\n{error}", unit.unit)));
            }
        }
        for (at, Callee { symbol, name, .. }) in callees.into_iter().enumerate() {
            match spellings.iter().find(|it| it.0 == at) {
                Some((_, result)) => {
                    self.doubles.push(Double { name, symbol, result: result.clone(), unit: unit.unit.clone() })
                }
                None => {
                    subject.progress.warn(&format!(
                        "{name} stays real, since it is no function that can be named after {}",
                        unit.unit
                    ));
                    self.refused.insert(symbol);
                }
            }
        }
        Ok(())
    }

    fn write(&self, make: &mut Make, unit: &Compilation, symbols: &Symbols) -> Result<()> {
        let own = self.doubles.iter().enumerate().filter(|(_, it)| it.unit == unit.unit);
        let own = own.map(|(at, Double { name, result, .. })| {
            json!({ "number": at, "name": name, "result": result, "never_returns": listed(NEVER_RETURNING, name) })
        });
        let doubles: Vec<_> = own.collect();
        // A static that is weak already is no longer local.
        let is_static = |symbol: &&String| symbols.local.contains(*symbol) || symbols.weak.contains(*symbol);
        let statics: Vec<_> = self.doubles.iter().map(|it| &it.symbol).filter(is_static).collect();
        if doubles.is_empty() && statics.is_empty() {
            return Ok(());
        }
        let values = json!({ "unit": unit.unit, "doubles": doubles, "statics": statics, "cpp": unit.is_cpp() });
        make.set_ending(unit, &text::render(include_str!("templates/doubles.h.jinja"), &values)?)
    }
}
