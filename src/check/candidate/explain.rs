//! Says why a candidate failed, in words that may be shown to a model.
//!
//! A test can print any file that it can read. So nothing that it printed is repeated: its output only chooses among
//! its own lines, places in the project, numbers, and a list of phrases.

use crate::base::source::{Disclosure, Tree, normalize};
use crate::base::words::identifiers;
use crate::check::generate::driver::secrets::Secrets;
use crate::check::program::Stub;
use crate::compile::diagnostics::{self, Diagnostic};

const MAX_REASONS: usize = 12;

const PHRASES: &str = "heap-buffer-overflow|stack-buffer-overflow|stack-buffer-underflow|global-buffer-overflow|\
    heap-use-after-free|stack-use-after-scope|stack-use-after-return|stack-overflow|double-free|bad-free|\
    alloc-dealloc-mismatch|param-overlap|negative-size-param|SEGV|runtime error|signed integer overflow|\
    division by zero|out of bounds|null pointer|misaligned address|shift exponent|not a valid value|Assertion|\
    is false|crashed|hung|exited with status|C++ exception|has no double|is not of its result's type|\
    memory leak|cannot start a process|could not be guarded";

pub(super) struct Explainer<'e> {
    pub tree: &'e Tree,
    pub candidate: &'e str,
    /// What the compiler calls the candidate's file.
    pub name: &'e str,
    /// The folder of the project's copy.
    pub copy: String,
}

impl Explainer<'_> {
    /// The path from the project's folder, if all of that file may be shown.
    fn shown(&self, path: &str) -> Option<String> {
        let inside = normalize(path.split_once(&self.copy)?.1.trim_start_matches('/'));
        let file = self.tree.find(&inside)?;
        (self.tree.file(file).disclosure == Disclosure::Everything).then_some(inside)
    }

    fn is_own(&self, path: &str) -> bool {
        path.rsplit('/').next() == Some(self.name) && !path.contains(&self.copy)
    }

    pub fn compiler_errors(&self, output: &str, hidden_flags: &[&String]) -> Vec<String> {
        let secrets = Secrets::of_all(self.tree, hidden_flags);
        let describe = |error: &Diagnostic| {
            let is_public = |path: &str| {
                let path = normalize(path);
                path.starts_with("support/") || ["/usr/include/", "/usr/lib/gcc/"].iter().any(|it| path.starts_with(it))
            };
            if !error.places.iter().all(|it| self.is_own(it.0) || is_public(it.0) || self.shown(it.0).is_some()) {
                return "an error in a file that is not shown".to_owned();
            }
            let message = secrets.masked(error.message, self.candidate);
            let own = error.places.iter().find(|it| self.is_own(it.0));
            match (own, error.places.iter().find_map(|it| Some((self.shown(it.0)?, it.1)))) {
                (Some((_, line)), _) => format!("line {line}: {message}"),
                (None, Some((file, line))) => format!("{file}:{line}: {message}"),
                (None, None) => message,
            }
        };
        let mut errors: Vec<_> = diagnostics::errors(output).iter().map(describe).collect();
        errors.dedup();
        errors.truncate(MAX_REASONS);
        errors
    }

    pub fn failures(&self, output: &str, stubs: &[Stub]) -> Vec<String> {
        let mut reasons = Vec::new();
        for reason in output.lines().map(|line| self.facts(line, stubs).join(", ")) {
            if !reason.is_empty() && !reasons.contains(&reason) && reasons.len() < MAX_REASONS {
                reasons.push(reason);
            }
        }
        reasons
    }

    fn facts(&self, line: &str, stubs: &[Stub]) -> Vec<String> {
        let mut facts = Vec::new();
        let failed = line.strip_prefix("FAIL ").or(line.strip_prefix("[  FAILED  ] "));
        let name = failed.and_then(|rest| rest.split([':', ' ', ',']).next()?.rsplit('.').next());
        facts.extend(
            name.filter(|&name| identifiers(self.candidate).any(|it| it == name)).map(|it| format!("{it} fails")),
        );
        facts.extend(line.split(' ').find_map(|word| self.place(word)));
        facts.extend(PHRASES.split('|').filter(|phrase| line.contains(phrase)).map(String::from));
        let number = line.trim().strip_prefix("Which is: ").and_then(|it| it.parse::<i128>().ok());
        facts.extend(number.map(|it| format!("one side is {it}")));
        let stub = stubs.iter().find(|it| line.contains(&format!("the STUB of {};", it.name)));
        facts.extend(stub.map(|it| format!("{} has no definition, so define it or make it a double", it.name)));
        facts
    }

    fn place(&self, word: &str) -> Option<String> {
        let mut parts = word.split(':');
        let (path, line) = (parts.next()?, parts.next()?.parse::<usize>().ok()?);
        if !self.is_own(path) {
            return Some(format!("at {}:{line}", self.shown(path)?));
        }
        Some(format!("line {line} `{}`", self.candidate.lines().nth(line.checked_sub(1)?)?.trim()))
    }
}
