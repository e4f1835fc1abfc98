//! Builds a driver for each unit of the chosen functions, and runs its campaign.

use super::api::{Api, doubles::Replaced};
use super::driver::build::{Builder, Driver};
use super::search::campaign::{self, Outcome, add_log};
use super::search::stored::Stored;
use crate::base::error::{Error, Result};
use crate::base::model::{FactKind, Origin, Place};
use crate::base::progress::Progress;
use crate::base::record::Condition;
use crate::check::guard::Guard;
use crate::check::program::Pattern;
use crate::check::verify::{log::Slot, plan::Plan, report::VerifyOptions, scratch::Scratch};
use crate::index::{self, Analyser, Workspace};
use crate::store::Store;

pub(crate) struct Explored {
    pub driver: Driver,
    pub outcome: Outcome,
    pub replayed: usize,
}

pub(crate) struct Exploration {
    /// Its first targets are the chosen functions. The rest only have their preconditions checked.
    pub plan: Plan,
    pub chosen: usize,
    pub scratch: Scratch,
    pub units: Vec<Explored>,
    /// The chosen functions that no input calls directly, and why.
    pub left_out: Vec<(Place, String)>,
    pub shows_flags: bool,
}

impl Exploration {
    pub fn run(
        workspace: &Workspace,
        places: Vec<Place>,
        options: &VerifyOptions,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let (mut it, drivers) =
            workspace.analyse(progress, |analyser| Self::prepare(workspace, analyser, places, options, progress))?;
        for driver in drivers {
            let api = &driver.target.api;
            let stored = Stored::load(&workspace.store, api)?;
            let outcome = campaign::run(&driver, &mut it.plan, &stored.inputs, options, progress)?;
            let replayed = stored.inputs.len();
            stored.save(
                &workspace.store,
                api,
                outcome.cases.iter().map(|case| &case.input).chain(&outcome.inputs).chain(&outcome.aborting),
            )?;
            it.units.push(Explored { driver, outcome, replayed });
        }
        Ok(it)
    }

    /// Of all the units together.
    pub fn log(&self) -> Vec<Slot> {
        let mut total = vec![Slot::default(); self.plan.slots as usize];
        self.units.iter().for_each(|unit| add_log(&mut total, unit.outcome.log.clone()));
        total
    }

    fn prepare(
        workspace: &Workspace,
        analyser: &Analyser,
        places: Vec<Place>,
        options: &VerifyOptions,
        progress: &dyn Progress,
    ) -> Result<(Self, Vec<Driver>)> {
        progress.stage("reading types", None);
        let replaced = Replaced::new(&workspace.store, &options.stubs, &places)?;
        let mut apis = super::api::discover::apis(analyser, &places)?;
        for api in &mut apis {
            // A double makes and changes nothing.
            api.operations.retain(|it| it.is_target || !replaced.has(&it.place.qualified_name));
        }
        if !Guard::new(&std::env::temp_dir())?.guards.are_whole() {
            progress.warn("this system cannot confine code, so functions that may do I/O, or whose calls are not all known, are left out");
            apis.iter_mut().for_each(|api| leave_out_risks(analyser, api));
        }
        let (chosen, helpers) = (places.len(), helpers(&workspace.store, analyser, &apis, &places)?);
        let mut plan = Plan::new(&workspace.store, analyser, places, Some(helpers), options)?;
        let scratch = Scratch::new(workspace, plan.slots, options.keep)?;
        progress.stage("copying the project", None);
        scratch.copier(true, progress).copy(&workspace.root)?;

        let (mut drivers, mut left_out, mut failure) = (Vec::new(), Vec::new(), None);
        for (mut api, number) in apis.into_iter().zip(1..) {
            progress.stage(&format!("compiling {}", api.unit.unit), None);
            api.add_statements();
            let built = analyser.run(|languages| {
                Builder { languages, plan: &mut plan, scratch: &scratch, replaced: &replaced, progress }
                    .build(&mut api, &format!("driver{number}"))
            })?;
            match built {
                Ok(driver) => drivers.extend(driver),
                Err(Error::NoHarness { function, reason, lacks_flags }) => {
                    let targets = api.operations.iter().filter(|it| it.is_target);
                    left_out.extend(targets.map(|it| (it.place.clone(), reason.clone())));
                    failure.get_or_insert(Error::NoHarness { function, reason, lacks_flags });
                }
                Err(error) => return Err(error),
            }
            left_out.append(&mut api.left_out);
        }
        // A change may well touch only code that cannot be driven.
        if drivers.is_empty() && (options.changed.is_none() || failure.is_some()) {
            let reason = left_out.first().map_or("the paths hold no C or C++ function".into(), |(place, why)| {
                format!("no input can call {place}: {why}")
            });
            return Err(failure.unwrap_or(Error::NothingInstrumented { reason }));
        }
        if options.changed.is_none() && failure.is_none() {
            Pattern::require_matches(&replaced.patterns, drivers.iter().flat_map(|it: &Driver| &it.doubles))?;
        }
        let shows_flags = analyser.languages()?.shows_flags;
        Ok((Self { plan, chosen, scratch, units: Vec::new(), left_out, shows_flags }, drivers))
    }
}

fn leave_out_risks(analyser: &Analyser, api: &mut Api) {
    for operation in std::mem::take(&mut api.operations) {
        match super::api::risks::risks(analyser, operation.function) {
            None => api.operations.push(operation),
            Some(risk) if operation.is_target => {
                api.left_out.push((operation.place, format!("it cannot be confined here, and {risk}")))
            }
            Some(_) => {}
        }
    }
}

/// The operations that were not chosen, with their preconditions. One that is not built has those of its own text.
fn helpers(store: &Store, analyser: &Analyser, apis: &[Api], chosen: &[Place]) -> Result<Vec<(Place, Vec<Condition>)>> {
    let mut places: Vec<_> =
        apis.iter().flat_map(|api| &api.operations).map(|it| &it.place).filter(|it| !chosen.contains(it)).collect();
    places.sort_by_key(|place| place.function_id);
    places.dedup();
    let unbuilt: Vec<_> = places.iter().copied().filter(|it| store.fingerprint(it.function_id).is_err()).collect();
    let mut details =
        analyser.run(|languages| index::examine(languages, &unbuilt, |_, unit| languages.describe(unit)))?;
    let mut helpers = Vec::new();
    for place in places {
        let mut conditions = Vec::new();
        if !unbuilt.contains(&place) {
            conditions = store.last_conditions(place.function_id, FactKind::Precondition)?;
        } else if let Some(detail) = details.remove(&place.function_id) {
            let facts = detail.facts.into_iter().filter(|fact| fact.kind == FactKind::Precondition);
            conditions.extend(
                facts.map(|fact| Condition::stated(fact.text, fact.expr, fact.origin.unwrap_or(Origin::Assert))),
            );
        }
        if conditions.iter().any(|it| it.expr.is_some()) {
            helpers.push((place.clone(), conditions));
        }
    }
    Ok(helpers)
}
