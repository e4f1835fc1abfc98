//! Finds the flags that a file lacks: each change that the compiler's complaints suggest is kept if it leaves fewer.

use std::collections::BTreeSet;

use super::Subject;
use super::make::{Make, Said};
use crate::base::error::Result;
use crate::compile::Compilation;

/// Makes each of C's `inline` functions a definition that the linker sees.
pub(super) const EMIT_INLINES: &str = "-fgnu89-inline";

/// Warnings that mean that code was misread: a call of something undeclared, or a member that was dropped.
const MISREADINGS: &[&str] = &["implicit declaration", "undeclared function", "does not declare anything"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    /// For a file that stubs can stand in for.
    LikelyChanges,
    AllChanges,
}

impl Effort {
    fn max_trials(self) -> usize {
        if self == Self::AllChanges { 32 } else { 6 }
    }
}

/// What the compiler made of a file.
struct Verdict {
    text: String,
    compiles: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    Add(String),
    Remove(String),
}

fn errors(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| line.contains("error: "))
}

pub(super) fn first_error(text: &str) -> &str {
    errors(text).next().or(text.lines().next()).unwrap_or_default().trim()
}

fn quoted(line: &str) -> Option<&str> {
    line.split_once("error: ")?.1.split('\'').nth(1)
}

impl Verdict {
    fn of(said: Said) -> Self {
        Self { compiles: said.is_ok(), text: said.unwrap_or_else(|text| text) }
    }

    fn missing_header(&self) -> Option<&str> {
        errors(&self.text).find_map(|line| match line.strip_suffix(": No such file or directory") {
            Some(start) => Some(start.split_once("fatal error: ")?.1),
            None => quoted(line).filter(|_| line.ends_with("file not found")),
        })
    }

    fn unknown_flag(&self) -> Option<&str> {
        let is_about_flag =
            |line: &&str| ["unrecognized", "unknown argument", "unsupported"].iter().any(|it| line.contains(it));
        errors(&self.text).filter(is_about_flag).filter_map(quoted).find(|flag| flag.starts_with('-'))
    }

    /// What stopped the compiler before it had read the file.
    fn obstacle(&self) -> Option<&str> {
        self.unknown_flag().or(self.missing_header())
    }

    fn faults(&self) -> (bool, usize) {
        let is_fault = |line: &&str| line.contains("error: ") || MISREADINGS.iter().any(|it| line.contains(it));
        (!self.compiles, self.text.lines().filter(is_fault).count())
    }

    fn improves_on(&self, other: &Self) -> bool {
        match other.obstacle() {
            Some(obstacle) => self.obstacle() != Some(obstacle),
            None => self.obstacle().is_none() && self.faults() < other.faults(),
        }
    }

    /// Names in capitals that nothing declares, as those of a header that the build would have generated.
    fn undeclared_constants(&self) -> impl Iterator<Item = &str> {
        let lines = errors(&self.text).filter(|line| line.contains("undeclared") || line.contains("was not declared"));
        lines.filter_map(quoted).filter(|name| name.contains('_') && !name.contains(|it: char| it.is_lowercase()))
    }
}

pub(super) struct Mender<'m> {
    subject: &'m Subject<'m>,
    make: &'m Make,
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

impl<'m> Mender<'m> {
    pub fn new(subject: &'m Subject<'m>, make: &'m Make) -> Self {
        Self { subject, make, learnt: BTreeSet::new() }
    }

    pub fn into_guesses(self) -> Vec<String> {
        let added = |change| if let Change::Add(flag) = change { Some(flag) } else { None };
        self.learnt.into_iter().filter_map(added).collect()
    }

    /// Flags that the project gave lose what this compiler refuses, and gain nothing.
    pub fn with_learnt(&self, mut compilation: Compilation) -> Compilation {
        let is_inferred = compilation.flags_are_inferred;
        let changes = self.learnt.iter().filter(|change| is_inferred || matches!(change, Change::Remove(_)));
        changes.for_each(|change| apply(change, &mut compilation));
        compilation
    }

    /// The flags that the file compiles with, or the error that none of them cures.
    pub fn mend(&mut self, compilation: &Compilation, effort: Effort) -> Result<Result<Vec<String>, String>> {
        let mut best = self.with_learnt(compilation.clone());
        let mut verdict = Verdict::of(self.make.check_syntax(&best)?);
        let (mut tried, mut kept) = (BTreeSet::new(), Vec::new());
        let mut changes = self.changes(&best, &verdict, effort);
        while tried.len() < effort.max_trials()
            && let Some(change) = changes.iter().find(|&change| !tried.contains(change)).cloned()
        {
            let mut trial = best.clone();
            apply(&change, &mut trial);
            tried.insert(change.clone());
            if trial == best {
                continue;
            }
            self.subject.progress.step(&compilation.unit);
            let next = Verdict::of(self.make.check_syntax(&trial)?);
            if next.improves_on(&verdict) {
                (best, verdict) = (trial, next);
                changes = self.changes(&best, &verdict, effort);
                kept.push(change);
            }
        }
        if !verdict.compiles {
            return Ok(Err(first_error(&verdict.text).into()));
        }
        self.learnt.extend(kept);
        Ok(Ok(best.flags))
    }

    /// The changes worth trying, those that assume the least first.
    fn changes(&self, compilation: &Compilation, verdict: &Verdict, effort: Effort) -> Vec<Change> {
        if verdict.faults() == (false, 0) {
            return Vec::new();
        }
        if let Some(flag) = verdict.unknown_flag() {
            return vec![Change::Remove(flag.into())];
        }
        if let Some(header) = verdict.missing_header() {
            let (files, suffix) = (&self.subject.languages.tree.files, format!("/{header}"));
            let folders =
                files.iter().filter_map(|it| if it.path == header { Some(".") } else { it.path.strip_suffix(&suffix) });
            return folders.take(1).map(|folder| Change::Add(format!("-I{folder}"))).collect();
        }
        let switches = self.subject.native.switches(compilation);
        let define = |name: &String| format!("-D{name}");
        let [extensions, standards]: [&[&str]; 2] = if compilation.is_cpp() {
            [&[], &["-std=gnu++17", "-std=gnu++20", "-std=gnu++14", "-fms-extensions", "-fpermissive"]]
        } else {
            [&["-D_GNU_SOURCE", "-fms-extensions"], &["-std=gnu17", "-std=gnu2x"]]
        };
        let mut flags: Vec<String> = extensions.iter().map(|&flag| flag.into()).collect();
        if !verdict.compiles {
            flags.extend(switches.native.iter().map(define));
            flags.extend(verdict.undeclared_constants().take(8).map(|name| format!("-D{name}=0")));
        }
        if !verdict.compiles && effort == Effort::AllChanges {
            flags.extend(standards.iter().map(|&flag| flag.into()));
            flags.extend(switches.neutral.iter().map(define));
        }
        flags.into_iter().map(Change::Add).collect()
    }
}
