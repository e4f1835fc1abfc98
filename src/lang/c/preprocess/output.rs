//! What a run of the preprocessor gives: tokens with their origins, and all that it met on the way.

use std::ops::Range;

use foldhash::HashSet;

use super::super::includes::HeaderName;
use super::super::lex::{self, Class, Lexeme};
use super::super::script::{MacroKey, Script};
use super::macros::{Defined, Macros};
use crate::base::source::FileId;

#[derive(Debug, Clone, Copy)]
pub(in crate::lang::c) struct Token<'a> {
    pub text: &'a str,
    pub class: Class,
    pub after_space: bool,
    /// Named a macro that was being expanded, and so is never expanded.
    pub(super) painted: bool,
    pub file: FileId,
    /// Where it was written or, if it came from a macro's body, where that macro was invoked.
    pub offset: u32,
    /// That invocation's index, plus one.
    pub(super) via: u32,
}

impl<'a> Token<'a> {
    pub fn written(lexeme: Lexeme<'a>, file: FileId) -> Self {
        let Lexeme { text, class, after_space, offset, .. } = lexeme;
        Self { text, class, after_space, painted: false, file, offset, via: 0 }
    }

    /// Another token from the same place.
    pub fn respelt(self, text: &'a str, class: Class) -> Self {
        Self { text, class, ..self }
    }

    pub fn via(&self) -> Option<usize> {
        (self.via as usize).checked_sub(1)
    }
}

/// A macro's use. `start..end` is the invocation as written, or that of the written macro which led to it.
pub(in crate::lang::c) struct Invocation<'a> {
    pub name: &'a str,
    pub definition: Defined<'a>,
    pub file: FileId,
    pub start: u32,
    pub end: u32,
    pub written: bool,
}

/// One arm of a conditional in text that is emitted.
#[derive(Clone)]
pub(in crate::lang::c) struct Arm<'a> {
    pub script: &'a Script,
    pub file: FileId,
    pub active: bool,
    pub text: Range<u32>,
    /// The directive that opens the arm, up to the one that ends it.
    pub(super) directives: Range<usize>,
    /// The `#if` of its conditional.
    pub(super) opener: usize,
}

impl Arm<'_> {
    /// Such as `#ifdef A` or `#ifdef A #else`.
    pub fn condition(&self) -> String {
        let written = |at: usize| {
            lex::squeeze(self.script.slice(self.script.directives[at].start, self.script.directives[at].end))
        };
        if self.opener == self.directives.start {
            written(self.opener)
        } else {
            written(self.opener) + " " + &written(self.directives.start)
        }
    }
}

pub(in crate::lang::c) struct Included {
    pub file: FileId,
    pub offset: u32,
    pub resolved: Option<FileId>,
}

/// An `#include` that found a file of the project, in any file of the run.
pub(in crate::lang::c) struct Reached {
    pub from: FileId,
    pub offset: u32,
    pub name: HeaderName,
    pub file: FileId,
}

#[derive(Default)]
pub(in crate::lang::c) struct Output<'a> {
    pub tokens: Vec<Token<'a>>,
    pub invocations: Vec<Invocation<'a>>,
    pub arms: Vec<Arm<'a>>,
    pub includes: Vec<Included>,
    /// In order, if the job traces.
    pub reached: Vec<Reached>,
    /// Every file that was entered.
    pub seen: HashSet<FileId>,
    /// The subject and the files that were expanded in it.
    pub emitted: Vec<FileId>,
    /// Those in force at the end.
    pub macros: Macros<'a>,
    /// The definitions that inactive arms have replaced or undone since, in order.
    pub displaced: Vec<(MacroKey, Defined<'a>)>,
    pub assumed: Vec<String>,
    /// The limits that were met.
    pub problems: Vec<String>,
}
