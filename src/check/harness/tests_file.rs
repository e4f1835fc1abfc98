//! Writes the file of tests, with the best draft of each smoke test that compiles.
//!
//! An error moves the function whose lines it names on to its next draft, and the last is no call at all, so it ends.
//! A file that a user has changed only ever gains the sections of new functions, at its end.

use std::collections::BTreeSet;
use std::path::Path;

use super::members::Member;
use super::skeleton::{self, Section};
use super::smoke::Smoke;
use crate::base::error::{Error, Result};
use crate::check::program::{Program, Subject};
use crate::compile::{Output, diagnostics};

struct Part<'p> {
    member: &'p Member,
    section: Section<'p>,
    smoke: Smoke,
}

pub(super) struct TestsFile<'t> {
    subject: &'t Subject<'t>,
    cpp: bool,
    parts: Vec<Part<'t>>,
    clashes: BTreeSet<String>,
}

/// The names that a compiler's errors say that the system's headers give another meaning.
pub(crate) fn clashing_names(root: &Path, output: &str) -> Vec<String> {
    let (errors, root) = (diagnostics::errors(output), root.to_string_lossy());
    let is_in_system = |file: &str| file.starts_with("/usr/") || file.contains("/include/");
    let is_outside = |file: &str| is_in_system(file) && !file.starts_with(&*root);
    let outside = errors.iter().filter(|error| error.places.iter().any(|place| is_outside(place.0)));
    outside.filter_map(|error| error.clashing_name()).map(Into::into).collect()
}

impl<'t> TestsFile<'t> {
    pub fn new(subject: &'t Subject<'t>, members: &'t [Member]) -> Self {
        let cpp = subject.compilation.is_cpp();
        let part = |member: &'t Member| {
            let call = subject.native.invocation(member.function);
            let smoke = Smoke::new(member.plan.clone(), call.as_ref(), cpp);
            Part { member, section: Section::new(member, call.map(|it| it.namespaces).unwrap_or_default(), cpp), smoke }
        };
        Self { subject, cpp, parts: members.iter().map(part).collect(), clashes: BTreeSet::new() }
    }

    /// Leaves it compiled, and gives each function's smoke test.
    pub fn write(mut self, program: &mut Program) -> Result<Vec<Smoke>> {
        let name = skeleton::tests_file(self.cpp);
        program.folder().write("support/test_subject.h", &skeleton::test_subject(self.cpp, &self.clashes)?)?;
        if program.folder().is_changed(name)? {
            self.choose_drafts(program, Program::check_main)?;
            self.append_new_sections(program)?;
            let output = program.compile_main(&self.pieces()?.concat())?;
            if !output.succeeded() {
                return Err(self.failure(&output));
            }
        } else {
            self.choose_drafts(program, Program::compile_main)?;
            let missing = program.left_out(&self.parts.iter().map(|part| &part.member.place).collect::<Vec<_>>())?;
            // With no function left, linking says so.
            if !missing.is_empty() && missing.len() < self.parts.len() {
                for part in self.parts.iter_mut().filter(|part| missing.contains(&&part.member.place)) {
                    part.smoke = Smoke::absent("the compiler leaves it out; choose its arm with -D or -U");
                }
                self.choose_drafts(program, Program::compile_main)?;
            }
        }
        Ok(self.parts.into_iter().map(|part| part.smoke).collect())
    }

    /// The heading, and then each section.
    fn pieces(&self) -> Result<Vec<String>> {
        let mut included = BTreeSet::new();
        let sections = self.parts.iter().map(|part| part.section.text(&part.smoke, &mut included));
        [skeleton::heading(&self.subject.place.file, self.cpp)].into_iter().chain(sections).collect()
    }

    fn failure(&self, output: &Output) -> Error {
        let error = diagnostics::first_error(&output.text);
        if error.contains("gtest/gtest.h") {
            let advice = "install it, or say where it is with GTEST_CFLAGS and GTEST_LIBS";
            return self.subject.failure(&format!("tests of C++ need GoogleTest; {advice}"));
        }
        self.subject.failure(&format!("{} does not compile; correct this:\n{error}", skeleton::tests_file(self.cpp)))
    }

    fn choose_drafts<'p>(
        &mut self,
        program: &mut Program<'p>,
        compile: fn(&mut Program<'p>, &str) -> Result<Output>,
    ) -> Result<()> {
        loop {
            let pieces = self.pieces()?;
            let output = compile(program, &pieces.concat())?;
            if output.succeeded() {
                return Ok(());
            }
            if self.cpp && self.note_clashes(&output) {
                program.folder().write("support/test_subject.h", &skeleton::test_subject(true, &self.clashes)?)?;
                continue;
            }
            let is_missing_header = diagnostics::first_error(&output.text).contains("gtest/gtest.h");
            if is_missing_header || self.parts.iter().all(|part| part.smoke.obstacle.is_some()) {
                return Err(self.failure(&output));
            }
            self.next_drafts(&pieces, &program.errors_by_line(&output), diagnostics::first_error(&output.text));
        }
    }

    /// Gives whether there is a new one.
    fn note_clashes(&mut self, output: &Output) -> bool {
        let known = self.clashes.len();
        self.clashes.extend(clashing_names(&self.subject.languages.tree.root, &output.text));
        self.clashes.len() > known
    }

    fn next_drafts(&mut self, pieces: &[String], errors: &[(u32, &str)], first_error: &str) {
        let mut end = pieces[0].lines().count();
        let mut blamed = Vec::new();
        for (part, piece) in self.parts.iter().zip(&pieces[1..]) {
            let lines = end + 1..=end + piece.lines().count();
            let plan_ends = end + piece.lines().take_while(|it| !it.contains("call_with_made_up_zeros")).count();
            end = *lines.end();
            let own = errors.iter().find(|error| lines.contains(&(error.0 as usize)));
            blamed.push(own.filter(|_| part.smoke.obstacle.is_none()).map(|it| (it.0 as usize <= plan_ends, it.1)));
        }
        // An error in a header has no line here.
        if blamed.iter().all(Option::is_none) {
            let includes = |piece: &String| piece.contains("\n#include");
            let does_any = pieces[1..].iter().any(includes);
            let blame = |piece| (includes(piece) || !does_any).then_some((true, first_error));
            blamed = pieces[1..].iter().map(blame).collect();
        }
        for (part, blame) in self.parts.iter_mut().zip(blamed) {
            if let Some((is_plan, error)) = blame.filter(|_| part.smoke.obstacle.is_none()) {
                part.smoke.give_up(is_plan, error);
            }
        }
    }

    fn append_new_sections(&self, program: &mut Program) -> Result<()> {
        let (name, pieces) = (skeleton::tests_file(self.cpp), self.pieces()?);
        let theirs = String::from_utf8_lossy(&program.folder().read(name)?.unwrap_or_default()).into_owned();
        let (mut before, mut addition) = (pieces[0].clone(), String::new());
        for (part, piece) in self.parts.iter().zip(&pieces[1..]) {
            let is_added = part.member.is_new && !part.section.is_in(&theirs);
            if is_added { &mut addition } else { &mut before }.push_str(piece);
        }
        if addition.is_empty() {
            return Ok(());
        }
        program.folder().append(name, &before, &addition)
    }
}
