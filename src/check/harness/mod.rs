//! Writes a test program around one C or C++ function.

mod makers;
pub(crate) mod report;
mod skeleton;
mod smoke;
mod write;

use std::path::Path;

use crate::base::error::{Error, Result};
use crate::base::model::{Place, Settings};
use crate::base::{progress::Progress, record::Scenario, selector::Selector};
use crate::check::program::Subject;
use crate::index::{self, Workspace, build::BuildOptions, query::makers::lifecycles};
use crate::summarize::survey;
use report::{HarnessOptions, HarnessReport};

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
        analyser.run(|languages| {
            write::harness(&Subject::new(languages, found, progress)?, &scenarios, &lifecycles, folder)
        })?
    })
}

fn scenarios(workspace: &Workspace, function: &Place) -> Result<Vec<Scenario>> {
    let standings = survey::refresh(&workspace.store)?.standings;
    let current = standings.get(&function.function_id).filter(|it| it.state.has_current_record());
    let Some(record) = current.and_then(|it| it.record_id) else { return Ok(Vec::new()) };
    Ok(workspace.store.content(record)?.scenarios)
}
