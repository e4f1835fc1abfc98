//! Finds the flags that a file lacks: each change that the compiler's complaints suggest is kept if it leaves fewer.

use std::collections::BTreeSet;

use super::assembly;
use super::make::Make;
use super::subject::Subject;
use crate::base::error::Result;
use crate::base::words::listed;
use crate::compile::diagnostics::{self, Diagnostic};
use crate::compile::{Compilation, Output};

/// Makes each of C's `inline` functions a definition that the linker sees.
pub(super) const EMIT_INLINES: &str = "-fgnu89-inline";

/// Code that is compiled with these cannot be linked with this machine's libraries.
const OTHER_WORD_SIZES: &str = "-m32 -mx32";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    /// For a file that stubs can stand in for.
    LikelyChanges,
    AllChanges,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    Add(String),
    Remove(String),
}

/// What stopped the compiler before it had read the file.
fn obstacle(output: &Output) -> Option<&str> {
    let errors = diagnostics::errors(&output.text);
    errors.iter().find_map(Diagnostic::unknown_flag).or(errors.iter().find_map(Diagnostic::missing_header))
}

fn is_better(new: &Output, old: &Output) -> bool {
    let badness = |output: &Output| (!output.succeeded(), diagnostics::count_problems(&output.text));
    match obstacle(old) {
        Some(was) => obstacle(new) != Some(was),
        None => obstacle(new).is_none() && badness(new) < badness(old),
    }
}

/// As are those of a header that the build would have generated.
fn is_constant(name: &&str) -> bool {
    name.contains('_') && name.chars().all(|it| it == '_' || it.is_ascii_uppercase() || it.is_ascii_digit())
}

#[derive(Default)]
pub(super) struct FlagSearch {
    /// What has helped so far. A project's files are alike, so the next starts with these.
    learnt: BTreeSet<Change>,
}

fn apply(change: &Change, compilation: &mut Compilation) {
    match change {
        Change::Remove(flag) => compilation.flags.retain(|it| it != flag),
        Change::Add(flag) if flag.starts_with("-std=") && flag.contains("++") != compilation.is_cpp() => {}
        Change::Add(flag) if compilation.flags.contains(flag) => {}
        Change::Add(flag) => compilation.flags.push(flag.clone()),
    }
}

impl FlagSearch {
    /// The flags that were added, and those that were removed.
    pub fn changes(&self) -> (Vec<String>, BTreeSet<String>) {
        let (mut added, mut removed) = (Vec::new(), BTreeSet::new());
        for change in self.learnt.iter().cloned() {
            match change {
                Change::Add(flag) => added.push(flag),
                Change::Remove(flag) => drop(removed.insert(flag)),
            }
        }
        (added, removed)
    }

    /// Flags that the project gave lose what this compiler refuses, and gain nothing.
    pub fn with_learnt(&self, mut compilation: Compilation) -> Compilation {
        let is_inferred = compilation.flags_are_inferred;
        let changes = self.learnt.iter().filter(|change| is_inferred || matches!(change, Change::Remove(_)));
        changes.for_each(|change| apply(change, &mut compilation));
        if cfg!(target_pointer_width = "64") {
            let others = compilation.flags.extract_if(.., |flag| listed(OTHER_WORD_SIZES, flag));
            compilation.left_out.extend(others);
        }
        compilation
    }

    /// If this compiler refuses the flags that name a processor, they are a cross compiler's, and all of them go.
    fn drop_foreign_processor(&mut self, make: &Make, compilation: &Compilation) -> Result<bool> {
        let flags: Vec<_> = compilation.flags.iter().filter(|flag| flag.starts_with("-m")).cloned().collect();
        let empty = Compilation { unit: "/dev/null".into(), flags, ..compilation.clone() };
        if empty.flags.is_empty() || make.check_syntax(&empty)?.succeeded() {
            return Ok(false);
        }
        self.learnt.extend(empty.flags.into_iter().map(Change::Remove));
        Ok(true)
    }

    /// The same with the flags that it compiles with, or the error that none of them cures.
    pub fn find(
        &mut self,
        subject: &Subject,
        make: &Make,
        compilation: &Compilation,
        effort: Effort,
    ) -> Result<Result<Compilation, String>> {
        let mut best = self.with_learnt(compilation.clone());
        let mut output = make.check_syntax(&best)?;
        if !output.succeeded() && self.drop_foreign_processor(make, &best)? {
            best = self.with_learnt(best);
            output = make.check_syntax(&best)?;
        }
        if !output.succeeded() && assembly::set_aside(&mut best, &output.text) {
            output = make.check_syntax(&best)?;
        }
        let (mut tried, mut kept) = (BTreeSet::new(), Vec::new());
        let mut changes = changes_to_try(subject, &best, &output, effort);
        let max_attempts = if effort == Effort::AllChanges { 32 } else { 6 };
        while tried.len() < max_attempts
            && let Some(change) = changes.iter().find(|&change| !tried.contains(change)).cloned()
        {
            let mut candidate = best.clone();
            apply(&change, &mut candidate);
            tried.insert(change.clone());
            if candidate == best {
                continue;
            }
            subject.progress.step(&compilation.unit);
            let next = make.check_syntax(&candidate)?;
            if is_better(&next, &output) {
                (best, output) = (candidate, next);
                changes = changes_to_try(subject, &best, &output, effort);
                kept.push(change);
            }
        }
        if !output.succeeded() {
            return Ok(Err(diagnostics::first_error(&output.text).into()));
        }
        self.learnt.extend(kept);
        Ok(Ok(best))
    }
}

/// The changes worth trying, those that assume the least first.
fn changes_to_try(subject: &Subject, compilation: &Compilation, output: &Output, effort: Effort) -> Vec<Change> {
    let errors = diagnostics::errors(&output.text);
    if output.succeeded() && diagnostics::count_problems(&output.text) == 0 {
        return Vec::new();
    }
    if let Some(flag) = errors.iter().find_map(Diagnostic::unknown_flag) {
        return vec![Change::Remove(flag.into())];
    }
    if let Some(header) = errors.iter().find_map(Diagnostic::missing_header) {
        let (files, suffix) = (&subject.languages.tree.files, format!("/{header}"));
        let folders =
            files.iter().filter_map(|it| if it.path == header { Some(".") } else { it.path.strip_suffix(&suffix) });
        return folders.take(1).map(|folder| Change::Add(format!("-I{folder}"))).collect();
    }
    let switches = subject.native.switches(compilation);
    let define = |name: &String| format!("-D{name}");
    let [extensions, standards]: [&[&str]; 2] = if compilation.is_cpp() {
        [&[], &["-std=gnu++17", "-std=gnu++20", "-std=gnu++14", "-fms-extensions", "-fpermissive"]]
    } else {
        [&["-D_GNU_SOURCE", "-fms-extensions"], &["-std=gnu17", "-std=gnu2x"]]
    };
    let mut flags: Vec<String> = extensions.iter().map(|&flag| flag.into()).collect();
    if !output.succeeded() {
        flags.extend(switches.native.iter().map(define));
        let constants = errors.iter().filter_map(Diagnostic::undeclared_name).filter(is_constant);
        flags.extend(constants.take(8).map(|name| format!("-D{name}=0")));
    }
    if !output.succeeded() && effort == Effort::AllChanges {
        flags.extend(standards.iter().map(|&flag| flag.into()));
        flags.extend(switches.neutral.iter().map(define));
    }
    flags.into_iter().map(Change::Add).collect()
}
