//! The function under test, and the steps from it to a program that links.

use std::collections::BTreeSet;
use std::path::Path;

use super::folder::Folder;
use super::guess::{EMIT_INLINES, Effort, FlagSearch};
use super::link::Linker;
use super::make::Make;
use super::report::HarnessReport;
use super::skeleton::Skeleton;
use super::smoke::{self, Smoke};
use super::{makefile, makers};
use crate::base::error::{Error, Result};
use crate::base::model::Place;
use crate::base::progress::Progress;
use crate::base::record::Scenario;
use crate::compile::{Compilation, diagnostics};
use crate::index::query::makers::Lifecycle;
use crate::lang::native::Native;
use crate::lang::{Function, Languages};

pub(super) struct Subject<'s> {
    pub languages: &'s Languages<'s>,
    pub native: &'s dyn Native,
    pub function: Function,
    pub place: Place,
    pub progress: &'s dyn Progress,
    /// Before any guess.
    compilation: Compilation,
}

impl<'s> Subject<'s> {
    pub fn new(languages: &'s Languages<'s>, function: Function, progress: &'s dyn Progress) -> Result<Self> {
        let (front_end, place) = (languages.of(function), languages.place(function));
        let (Some(native), Some(compilation)) = (front_end.native(), front_end.compilation(function)) else {
            return Err(Error::NotNative { function: place.into() });
        };
        let subject = Self { languages, native, function, place, progress, compilation };
        match native.obstacle(function) {
            Some(obstacle) => Err(subject.failure(&obstacle)),
            None => Ok(subject),
        }
    }

    pub fn failure(&self, reason: &str) -> Error {
        Error::NoHarness { function: self.place.clone().into(), reason: reason.into(), lacks_flags: false }
    }

    pub fn write_harness(&self, scenarios: &[Scenario], lifecycles: &[Lifecycle], out: &Path) -> Result<HarnessReport> {
        let mut invocation = self.native.invocation(self.function);
        if self.place.qualified_name == "main"
            && let Some(invocation) = &mut invocation
        {
            // As test_subject.h renames it.
            invocation.callee = "project_main".into();
        }
        let skeleton = Skeleton::new(&self.place, &self.compilation, invocation.as_ref(), scenarios, lifecycles)?;
        let mut folder = Folder::open(out, &self.place, skeleton.tests_file(), self.progress)?;
        skeleton.write_support(&mut folder, &self.languages.tree.root)?;
        folder.write(makefile::FLAGS, &makefile::flags(skeleton.tests_file(), &self.place.file, &self.compilation)?)?;
        let mut make = Make::new(folder)?;

        self.progress.stage("compiling", None);
        let cpp = self.compilation.is_cpp();
        let drafts = match invocation {
            Some(call) => smoke::drafts(&call, &makers::choose(self, &call.parameters, lifecycles, cpp), cpp),
            None => Vec::new(),
        };
        let mut search = FlagSearch::default();
        let (compilation, smoke) = self.compile_tests(&skeleton, drafts, &mut make, &mut search)?;

        self.progress.stage("linking", None);
        let (linked, stubs) = Linker::new(self, &mut make, &mut search, &compilation).complete()?;
        let (guessed_flags, mut left_out) = search.into_changes();
        left_out.extend(linked.iter().chain([&compilation]).flat_map(|unit| unit.left_out.clone()));
        let linked_files: BTreeSet<_> = linked.into_iter().map(|unit| unit.unit).collect();
        Ok(HarnessReport {
            function: self.place.clone(),
            folder: out.into(),
            tests_file: skeleton.tests_file().into(),
            guessed_flags,
            left_out_flags: left_out.into_iter().collect(),
            pending_tests: scenarios.len(),
            smoke_obstacle: smoke.obstacle,
            kept_files: make.folder.kept,
            compilation,
            linked_files: linked_files.into_iter().collect(),
            stubs,
        })
    }

    /// Gives the flags that the tests compile with, and the first draft of the smoke test that does.
    fn compile_tests(
        &self,
        skeleton: &Skeleton,
        drafts: Vec<Smoke>,
        make: &mut Make,
        search: &mut FlagSearch,
    ) -> Result<(Compilation, Smoke)> {
        let (mut compilation, tests_file) = (self.compilation.clone(), skeleton.tests_file());
        if !compilation.is_cpp() && self.place.file != compilation.unit {
            compilation.flags.push(EMIT_INLINES.into());
        }
        // A guess can compile and still be wrong, as when a function is called that nothing declares.
        let mut has_searched = compilation.flags_are_inferred;
        if has_searched {
            self.complete_flags(make, search, &mut compilation)?;
        }
        let mut drafts = drafts.into_iter();
        let mut smoke = drafts.next().unwrap_or_else(|| Smoke::absent("only its own function can name it"));
        loop {
            make.folder.write(makefile::FLAGS, &makefile::flags(tests_file, &self.place.file, &compilation)?)?;
            let is_ours = make.folder.offer(tests_file, &skeleton.tests(&smoke)?)?;
            let output = make.compile_tests()?;
            if output.succeeded() {
                return Ok((compilation, smoke));
            }
            let error = diagnostics::first_error(&output.text);
            if error.contains("gtest/gtest.h") {
                let advice = "install it, or say where it is with GTEST_CFLAGS and GTEST_LIBS";
                return Err(self.failure(&format!("tests of C++ need GoogleTest; {advice}")));
            }
            if !has_searched {
                has_searched = true;
                if self.complete_flags(make, search, &mut compilation)? {
                    continue;
                }
            }
            if !is_ours || smoke.obstacle.is_some() {
                return Err(self.failure(&format!("{tests_file} does not compile; correct this:\n{error}")));
            }
            smoke = drafts.next().unwrap_or_else(|| Smoke::absent(&format!("the one that was tried gave `{error}`")));
        }
    }

    /// Whether the flags of its own file had to change.
    fn complete_flags(&self, make: &Make, search: &mut FlagSearch, compilation: &mut Compilation) -> Result<bool> {
        let flags = search.find(self, make, compilation, Effort::AllChanges)?.map_err(|error| {
            let mut reason = format!("{} does not compile here\n{error}", compilation.unit);
            if !compilation.left_out.is_empty() {
                reason += &format!("\nleft out of its flags: {}", compilation.left_out.join(", "));
                reason += "; put those that you trust in CPPFLAGS";
            }
            Error::NoHarness { function: self.place.clone().into(), reason, lacks_flags: true }
        })?;
        Ok(std::mem::replace(&mut compilation.flags, flags) != compilation.flags)
    }
}
