//! Which functions are verified.

use std::collections::BTreeSet;

use super::report::VerifyOptions;
use crate::base::error::{Error, Result};
use crate::base::model::Place;
use crate::base::progress::Progress;
use crate::check::program::Pattern;
use crate::index::Workspace;
use crate::index::build::BuildOptions;

/// By file and line, built first if need be. There are none only if paths or a revision choose none.
pub(crate) fn functions(workspace: &Workspace, options: &VerifyOptions, progress: &dyn Progress) -> Result<Vec<Place>> {
    let (store, unbounded) = (&workspace.store, BuildOptions::default());
    let mut named = workspace.ensure_built(&options.functions, progress)?;
    let by_name = named.len();
    if !options.paths.is_empty() {
        named.extend(workspace.build_in(&options.paths, &unbounded, progress)?.focals);
    }
    if let Some(revision) = &options.changed {
        named.extend(workspace.build_changed(revision, &unbounded, progress)?.focals);
    }
    let mut places = store.built_functions()?;
    if options.functions.is_empty() && options.paths.is_empty() && options.changed.is_none() {
        if places.is_empty() {
            return Err(Error::NothingBuilt { action: "verify", command: "verify" });
        }
        return Ok(places);
    }
    let mut chosen: BTreeSet<_> = named.iter().map(|place| place.function_id).collect();
    if options.closure {
        chosen = store.built_graph()?.closure(chosen);
    }
    if options.lapsed {
        chosen.extend(store.lapsed_functions()?);
    }
    places.retain(|place| chosen.contains(&place.function_id));
    // A function that was not named is a double before it is tested.
    let doubles = options.stubs.iter().map(|glob| Pattern::new(glob)).collect::<Result<Vec<_>>>()?;
    places.retain(|place| {
        named[..by_name].contains(place) || !doubles.iter().any(|it| it.matches(&place.qualified_name))
    });
    Ok(places)
}
