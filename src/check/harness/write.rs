//! The steps from a function to tests of it that link.

use std::collections::BTreeSet;
use std::path::Path;

use super::makers;
use super::report::HarnessReport;
use super::skeleton::Skeleton;
use super::smoke::{self, Smoke};
use crate::base::error::Result;
use crate::base::record::Scenario;
use crate::check::program::{Folder, Linked, Program, Subject};
use crate::compile::diagnostics;
use crate::index::query::makers::Lifecycle;

pub(super) fn harness(
    subject: &Subject,
    scenarios: &[Scenario],
    lifecycles: &[Lifecycle],
    out: &Path,
) -> Result<HarnessReport> {
    let invocation = subject.native.invocation(subject.function);
    let skeleton = Skeleton::new(&subject.place, &subject.compilation, invocation.as_ref(), scenarios, lifecycles);
    let mut folder = Folder::open(out, subject, skeleton.tests_file())?;
    folder.offer(".gitignore", "/build/\n")?;
    folder.write("support/subject.txt", &subject.place.file)?;

    subject.progress.stage("compiling", None);
    let mut program = Program::new(subject, folder, skeleton.recipe()?)?;
    let cpp = subject.compilation.is_cpp();
    let drafts = match invocation {
        Some(call) => smoke::drafts(&call, &makers::choose(subject, &call.parameters, lifecycles, cpp), cpp),
        None => Vec::new(),
    };
    let smoke = compile_tests(subject, &skeleton, drafts, &mut program)?;

    subject.progress.stage("linking", None);
    let Linked { units, stubs, .. } = program.link()?;
    let compilation = program.compilation().clone();
    let (guessed_flags, mut left_out) = program.changed_flags();
    left_out.extend(units.iter().chain([&compilation]).flat_map(|unit| unit.left_out.clone()));
    let linked_files: BTreeSet<_> = units.into_iter().map(|unit| unit.unit).collect();
    Ok(HarnessReport {
        function: subject.place.clone(),
        folder: out.into(),
        tests_file: skeleton.tests_file().into(),
        guessed_flags,
        left_out_flags: left_out.into_iter().collect(),
        pending_tests: scenarios.len(),
        smoke_obstacle: smoke.obstacle,
        kept_files: program.folder().kept.clone(),
        compilation,
        linked_files: linked_files.into_iter().collect(),
        stubs,
    })
}

/// Gives the first draft of the smoke test that compiles.
fn compile_tests(subject: &Subject, skeleton: &Skeleton, drafts: Vec<Smoke>, program: &mut Program) -> Result<Smoke> {
    let (tests_file, mut drafts) = (skeleton.tests_file(), drafts.into_iter());
    let mut smoke = drafts.next().unwrap_or_else(|| Smoke::absent("only its own function can name it"));
    loop {
        let output = program.compile_main(&skeleton.tests(&smoke)?)?;
        if output.succeeded() {
            return Ok(smoke);
        }
        let error = diagnostics::first_error(&output.text);
        if error.contains("gtest/gtest.h") {
            let advice = "install it, or say where it is with GTEST_CFLAGS and GTEST_LIBS";
            return Err(subject.failure(&format!("tests of C++ need GoogleTest; {advice}")));
        }
        if program.folder().kept.iter().any(|name| name == tests_file) || smoke.obstacle.is_some() {
            return Err(subject.failure(&format!("{tests_file} does not compile; correct this:\n{error}")));
        }
        smoke = drafts.next().unwrap_or_else(|| Smoke::absent(&format!("the one that was tried gave `{error}`")));
    }
}
