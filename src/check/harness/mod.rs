//! Writes a test program around one C or C++ function, and asks the compiler and the linker what it lacks.
//!
//! Every question goes through the harness's own Makefile, so what focal saw work is what `make` does later.

mod flags;
mod folder;
mod link;
mod make;
mod makefile;
mod makers;
mod skeleton;
mod smoke;

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::model::Place;
use crate::base::progress::Progress;
use crate::base::record::Scenario;
use crate::compile::Compilation;
use crate::index::query::makers::{Lifecycle, lifecycles};
use crate::lang::native::Native;
use crate::lang::{Function, Languages};
use flags::{Effort, Mender};
use folder::Folder;
use link::Linker;
use make::Make;
use skeleton::Skeleton;
use smoke::Smoke;

use crate::base::model::Settings;
use crate::base::selector::Selector;
use crate::index;
use crate::index::Workspace;
use crate::index::build::BuildOptions;
use crate::summarize::survey;

/// How the source is read for a harness.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct HarnessOptions {
    /// The database remembers each of these that is set.
    pub settings: Settings,
    /// Forget the settings that it remembers first.
    pub forget_settings: bool,
}

pub(crate) fn harness(
    workspace: &Workspace,
    function: &Selector,
    folder: &Path,
    options: &HarnessOptions,
    progress: &dyn Progress,
) -> Result<HarnessReport> {
    let HarnessOptions { settings, forget_settings } = options.clone();
    if forget_settings || settings != Settings::default() {
        workspace.build(&[], &BuildOptions { settings, forget_settings, ..BuildOptions::default() }, progress)?;
    }
    workspace.ensure_indexed(progress)?;
    workspace.analyse(progress, |analyser| {
        let (found, place) = match analyser.run(|languages| index::find(languages, function))? {
            // Among namesakes, the one that was built is meant.
            Err(ambiguous @ Error::AmbiguousFunction { .. }) => {
                let Ok(built) = workspace.find_built(function) else { return Err(ambiguous) };
                let position = Selector::new(format!("{}:{}", built.file, built.start_line));
                analyser.run(|languages| index::find(languages, &position))??
            }
            found => found?,
        };
        let scenarios = scenarios(workspace, &place)?;
        let lifecycles = lifecycles(analyser, &place)?;
        analyser.run(|languages| write(languages, found, &scenarios, &lifecycles, folder, progress))?
    })
}

fn scenarios(workspace: &Workspace, function: &Place) -> Result<Vec<Scenario>> {
    let standings = survey::refresh(&workspace.store)?.standings;
    let current = standings.get(&function.function_id).filter(|it| it.state.has_current_record());
    current.and_then(|it| it.record_id).map_or(Ok(Vec::new()), |record| Ok(workspace.store.content(record)?.scenarios))
}

/// What was written, and what the test program is made of.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct HarnessReport {
    /// The function under test.
    pub function: Place,
    /// The harness's folder.
    pub folder: PathBuf,
    /// The file in it that tests go in.
    pub tests_file: String,
    /// How that is compiled.
    pub compilation: Compilation,
    /// The flags that were added because some file compiled only with them.
    pub guessed_flags: Vec<String>,
    /// The project's other files that are linked.
    pub linked_files: Vec<String>,
    /// What is still undefined then.
    pub stubs: Vec<Stub>,
    /// How many scenarios have a pending test.
    pub pending_tests: usize,
    /// Why there is no smoke test, if there is none.
    pub smoke_obstacle: Option<String>,
    /// The files that a user had changed. Each is as it was. If focal has something new for one, that is in `NAME.new`.
    pub kept_files: Vec<String>,
}

/// A symbol that the harness defines only so that it links.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Stub {
    /// As it is written in source.
    pub name: String,
    /// As the linker spells it.
    pub symbol: String,
    /// A variable is all zeros. A function fails the test that reaches it.
    pub is_variable: bool,
    /// Why the project's definition is not linked.
    pub reason: String,
}

/// The function under test, and all that the steps share.
struct Subject<'s> {
    languages: &'s Languages<'s>,
    native: &'s dyn Native,
    function: Function,
    place: Place,
    progress: &'s dyn Progress,
}

pub(crate) fn write<'s>(
    languages: &'s Languages<'s>,
    function: Function,
    scenarios: &[Scenario],
    lifecycles: &[Lifecycle],
    out: &Path,
    progress: &'s dyn Progress,
) -> Result<HarnessReport> {
    let (front_end, place) = (languages.of(function), languages.place(function));
    let (Some(native), Some(mut compilation)) = (front_end.native(), front_end.compilation(function)) else {
        return Err(Error::NotNative { function: place.into() });
    };
    let subject = Subject { languages, native, function, place, progress };
    if let Some(obstacle) = native.obstacle(function) {
        return Err(subject.failure(&obstacle));
    }
    let mut invocation = native.invocation(function);
    if let Some(invocation) = invocation.as_mut().filter(|_| subject.place.qualified_name == "main") {
        // As test_subject.h renames it.
        invocation.callee = "project_main".into();
    }
    let skeleton = Skeleton::new(&subject.place, &compilation, invocation.as_ref(), scenarios, lifecycles)?;
    let mut folder = Folder::open(out, &subject.place, skeleton.tests_file(), progress)?;
    skeleton.write_support(&mut folder, &languages.tree.root)?;
    folder.write(makefile::FLAGS, &makefile::flags(skeleton.tests_file(), &subject.place.file, &compilation)?)?;
    let make = Make::new(folder.path())?;

    progress.stage("compiling", None);
    let mut mender = Mender::new(&subject, &make);
    if !compilation.is_cpp() && subject.place.file != compilation.unit {
        compilation.flags.push(flags::EMIT_INLINES.into());
    }
    // A guess can compile and still be wrong, as when a function is called that nothing declares.
    let mut is_mended = compilation.flags_are_inferred;
    if is_mended {
        subject.mend(&mut mender, &mut compilation)?;
    }
    let cpp = compilation.is_cpp();
    let drafts =
        invocation.map(|it| smoke::drafts(&it, &makers::choose(&subject, &it.parameters, lifecycles, cpp), cpp));
    let mut drafts = drafts.into_iter().flatten();
    let mut smoke = drafts.next().unwrap_or_else(|| Smoke::absent("only its own function can name it"));
    loop {
        folder.write(makefile::FLAGS, &makefile::flags(skeleton.tests_file(), &subject.place.file, &compilation)?)?;
        let is_ours = folder.offer(skeleton.tests_file(), &skeleton.tests(&smoke)?)?;
        let Err(output) = make.compile_tests()? else { break };
        let error = flags::first_error(&output);
        if error.contains("gtest/gtest.h") {
            let advice = "install it, or say where it is with GTEST_CFLAGS and GTEST_LIBS";
            return Err(subject.failure(&format!("tests of C++ need GoogleTest; {advice}")));
        } else if !std::mem::replace(&mut is_mended, true) && subject.mend(&mut mender, &mut compilation)? {
            continue;
        } else if !is_ours || smoke.obstacle.is_some() {
            return Err(subject.failure(&format!("{} does not compile; correct this:\n{error}", skeleton.tests_file())));
        }
        smoke = drafts.next().unwrap_or_else(|| Smoke::absent(&format!("the one that was tried gave `{error}`")));
    }

    progress.stage("linking", None);
    let (linked_files, stubs) = Linker::new(&subject, &make, &mut mender, &compilation).complete(&mut folder)?;
    Ok(HarnessReport {
        folder: out.into(),
        tests_file: skeleton.tests_file().into(),
        guessed_flags: mender.into_guesses(),
        pending_tests: scenarios.len(),
        smoke_obstacle: smoke.obstacle,
        kept_files: folder.into_kept(),
        function: subject.place,
        compilation,
        linked_files,
        stubs,
    })
}

impl Subject<'_> {
    fn failure(&self, reason: &str) -> Error {
        Error::NoHarness { function: self.place.clone().into(), reason: reason.into(), lacks_flags: false }
    }

    /// Whether the flags of its own file had to change.
    fn mend(&self, mender: &mut Mender, compilation: &mut Compilation) -> Result<bool> {
        let flags = mender.mend(compilation, Effort::AllChanges)?.map_err(|error| {
            let reason = format!("{} does not compile here\n{error}", compilation.unit);
            Error::NoHarness { function: self.place.clone().into(), reason, lacks_flags: true }
        })?;
        Ok(std::mem::replace(&mut compilation.flags, flags) != compilation.flags)
    }
}
