//! The headers that the build would write, as definitions for every unit.
//!
//! A project often keeps such a header ready-made for some other build, as in `msvc/config.h`. An include that finds
//! nothing would be taken to mean that one, so its guard is defined too.

use std::collections::BTreeSet;

use super::truth::{Truth, UNKNOWN, Word};
use super::{BUILD, Program, ROOT, Reader, in_project};
use crate::base::source::{self, SourceFile};

/// One of these marks the folder of a real build.
const BUILD_MARKS: [&str; 3] = ["CMakeCache.txt", "build.ninja", "config.status"];

/// Starts a flag that defines a guard, whose name looks like that of a macro which asks for the header.
pub(super) const GUARD: &str = "-#guard=";

pub(super) struct Configured {
    /// As much of its path's end as is known.
    end: String,
    flags: Vec<Word>,
}

/// The name in a first `#ifndef`, if a `#define` of it follows.
fn guard(text: &str) -> Option<&str> {
    let mut directives = text.lines().filter_map(|line| line.trim_start().strip_prefix('#')).map(str::split_whitespace);
    let (mut first, mut second) = (directives.next()?, directives.next()?);
    let name = first.next().filter(|it| *it == "ifndef").and(first.next())?;
    (second.next() == Some("define") && second.next() == Some(name)).then_some(name)
}

impl Reader<'_> {
    pub(super) fn configure(&self, header: &str, flags: Vec<Word>) {
        self.spend(self.tree.files.len() / 32);
        let end = header.rsplit(UNKNOWN).next().unwrap_or(header).trim_start_matches(BUILD).trim_start_matches(ROOT);
        let flags = self.paid(flags);
        self.configured.borrow_mut().push(Configured { end: end.trim_start_matches('/').into(), flags });
    }

    /// The definitions of those that are not here to be read.
    pub(super) fn configured_flags(&self, programs: &[Program]) -> Vec<Word> {
        let flags = programs.iter().flat_map(|program| program.flags.iter().flatten()).filter(|it| it.is_live());
        let sources = programs.iter().flat_map(|program| &program.sources).filter(|it| it.is_live());
        let folders =
            flags.filter_map(|it| it.text.strip_prefix("-I")).chain(sources.map(|it| source::folder_of(&it.text)));
        let searched: BTreeSet<_> = folders.filter_map(in_project).chain([""]).collect();
        let mut all = Vec::new();
        for Configured { end, flags } in self.configured.borrow().iter() {
            let start_of = |file: &SourceFile| {
                let start = file.path.strip_suffix(end.as_str()).filter(|it| it.is_empty() || it.ends_with('/'))?;
                Some(start.trim_end_matches('/').to_owned())
            };
            let namesakes: Vec<_> = self.tree.files.iter().filter_map(|file| Some((file, start_of(file)?))).collect();
            let is_own = |(file, start): &(&SourceFile, String)| {
                let is_searched = searched.contains(start.as_str()) || searched.contains(source::folder_of(&file.path));
                is_searched || file.include_only || self.is_in_build(&file.path)
            };
            if namesakes.iter().any(is_own) {
                continue;
            }
            all.extend(flags.iter().cloned());
            for (file, _) in namesakes {
                let text = self.text(&format!("{ROOT}/{}", file.path)).unwrap_or_default();
                all.extend(guard(&text).map(|name| Word::new(format!("{GUARD}{name}"), Truth::Always)));
            }
        }
        all
    }

    fn is_in_build(&self, path: &str) -> bool {
        let mut folders = std::path::Path::new(path).ancestors().skip(1).filter(|it| !it.as_os_str().is_empty());
        folders.any(|folder| BUILD_MARKS.iter().any(|mark| self.tree.root.join(folder).join(mark).is_file()))
    }
}
