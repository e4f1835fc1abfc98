//! Which built function a name means. It is the one that `build` would take, whatever else has been built.

use super::{Analyser, Workspace, select};
use crate::base::error::{Error, Result};
use crate::base::model::{Place, SymbolId};
use crate::base::progress::Silent;
use crate::base::selector::{self, Selector};

impl Workspace {
    /// The built functions that `selector` matches.
    pub fn built_matching(&self, selector: &Selector) -> Result<Vec<Place>> {
        let mut found = match selector.text().parse() {
            Ok(id) => Vec::from_iter(self.store.built_function(SymbolId(id))?),
            Err(_) => self.store.built_named(selector.name().unwrap_or_default())?,
        };
        if found.is_empty() {
            found = self.store.built_functions()?;
        }
        found.retain(|place| selector.matches(place));
        Ok(found)
    }

    /// The built function that `selector` names.
    pub fn find_built(&self, selector: &Selector) -> Result<Place> {
        self.find_each_built(std::slice::from_ref(selector)).remove(0)
    }

    /// The same for several, with one look at the source.
    pub(super) fn find_each_built(&self, selectors: &[Selector]) -> Vec<Result<Place>> {
        // What is stored can be read though the source or its flags are gone.
        let snapshot = if selectors.is_empty() { None } else { self.current_snapshot().ok() };
        let analyser = snapshot.as_ref().map(|snapshot| Analyser::new(snapshot, &self.store, &Silent));
        selectors.iter().map(|selector| self.choose_built(selector, analyser.as_ref())).collect()
    }

    fn choose_built(&self, selector: &Selector, analyser: Option<&Analyser>) -> Result<Place> {
        let mut candidates = self.built_matching(selector)?;
        if candidates.is_empty() {
            let built = self.store.built_functions()?;
            let names = built.iter().map(|place| place.name.as_str());
            let nearest = selector.name().map(|name| selector::nearest(name, names)).unwrap_or_default();
            return Err(Error::NotBuilt { name: selector.to_string(), nearest });
        }
        if let Some(meant) = analyser.and_then(|analyser| in_source(analyser, selector, &candidates)) {
            let nearest = candidates.iter().take(5).map(Place::to_string).collect();
            let built = candidates.into_iter().find(|place| place.function_id == meant);
            return built.ok_or_else(|| Error::NotBuilt { name: selector.to_string(), nearest });
        }
        if candidates.len() == 1 {
            return Ok(candidates.remove(0));
        }
        // The source does not settle it, so one that was asked for as a focal wins.
        let focals = self.store.focal_ids()?;
        let mut asked_for = candidates.iter().filter(|place| focals.contains(&place.function_id));
        match (asked_for.next(), asked_for.next()) {
            (Some(focal), None) => Ok(focal.clone()),
            _ => Err(Error::AmbiguousFunction { name: selector.text().into(), candidates }),
        }
    }
}

/// The definition that wins over its namesakes, if it may have any and one does.
fn in_source(analyser: &Analyser, selector: &Selector, built: &[Place]) -> Option<SymbolId> {
    let name = selector.name()?;
    let found = analyser.run(|languages| {
        let files = languages.all().flat_map(|front_end| front_end.files_defining(name));
        let mut paths = files.map(|file| languages.tree.path(file)).filter(|path| selector.allows_file(path));
        if built.len() == 1 && paths.all(|path| path == built[0].file) {
            return None;
        }
        select::find(languages, selector).ok()
    });
    found.ok().flatten().map(|found| found.1.function_id)
}
