//! The steps from the functions of a file to tests of them that link.

use std::collections::BTreeSet;
use std::path::Path;

use super::members::Members;
use super::report::{HarnessReport, Tested};
use super::skeleton;
use super::tests_file::TestsFile;
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::check::program::{Folder, Linked, Pattern, Program, Recipe, Subject};
use crate::lang::Languages;

pub(super) fn harness(
    languages: &Languages,
    members: Members,
    out: &Path,
    progress: &dyn Progress,
) -> Result<HarnessReport> {
    let Members { list, left_out, compilation, stubs: globs, before, mut after } = members;
    let cpp = compilation.is_cpp();
    let subject = Subject { compilation, ..Subject::new(languages, list[0].function, progress)? };
    let mut folder = Folder::open(out, &subject, skeleton::tests_file(cpp))?;
    before.write(&mut folder)?;
    folder.offer(".gitignore", skeleton::GITIGNORE)?;
    folder.write("support/functions.txt", &skeleton::function_table(&list))?;

    progress.stage("compiling", None);
    let patterns = globs.iter().map(|glob| Pattern::new(glob)).collect::<Result<Vec<_>>>()?;
    let tested = list.iter().map(|member| member.place.qualified_name.clone()).collect();
    let mut program =
        Program::new(&subject, folder, Recipe { doubles: patterns.clone(), tested, ..skeleton::recipe(cpp) })?;
    let smokes = TestsFile::new(&subject, &list).write(&mut program)?;
    after.write(program.folder())?;

    progress.stage("linking", None);
    let Linked { units, stubs, doubles, .. } = program.link()?;
    for (glob, pattern) in globs.into_iter().zip(patterns) {
        if !after.stubs.contains(&glob) && doubles.iter().any(|double| pattern.matches(&double.name)) {
            after.stubs.push(glob);
        }
    }
    after.write(program.folder())?;

    let compilation = program.compilation().clone();
    let (guessed_flags, mut left_out_flags) = program.changed_flags();
    left_out_flags.extend(units.iter().chain([&compilation]).flat_map(|unit| unit.left_out.clone()));
    let linked_files: BTreeSet<_> = units.into_iter().map(|unit| unit.unit).collect();
    let tested = list.iter().zip(smokes).map(|(member, smoke)| Tested {
        function: member.place.clone(),
        pending_tests: member.scenarios.len(),
        smoke_obstacle: smoke.obstacle,
    });
    let functions: Vec<_> = tested.collect();
    let first = &functions[list.iter().position(|member| member.is_asked_for).unwrap_or_default()];
    Ok(HarnessReport {
        function: first.function.clone(),
        smoke_obstacle: first.smoke_obstacle.clone(),
        pending_tests: functions.iter().map(|it| it.pending_tests).sum(),
        functions,
        left_out_functions: left_out,
        folder: out.into(),
        tests_file: skeleton::tests_file(cpp).into(),
        guessed_flags,
        left_out_flags: left_out_flags.into_iter().collect(),
        kept_files: program.folder().kept.clone(),
        compilation,
        linked_files: linked_files.into_iter().collect(),
        stubs,
        doubles,
    })
}
