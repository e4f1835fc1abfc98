//! Runs one driver: replays its stored inputs, searches for more, and looks into what went wrong.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::input::Input;
use super::{Limit, Search, Tally};
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::check::generate::driver::build::{Driver, postconditions};
use crate::check::generate::driver::executor::{Executor, in_parallel, mode};
use crate::check::generate::driver::trace::Trace;
use crate::check::generate::triage::symptom::Sign;
use crate::check::generate::triage::{Case, Triage};
use crate::check::verify::log::{Log, Slot};
use crate::check::verify::{plan::Plan, report::VerifyOptions};

const DEFAULT_TIME: Duration = Duration::from_secs(10);

/// A check that crashes this often, and in half the runs, is taken out at once.
const MAX_CRASHES_IN_CHECK: u64 = 100;

const CRASHES: &str = "checking it stopped the program on some inputs, as a wild pointer or a read past a buffer would";

/// What came of it.
pub(crate) struct Outcome {
    /// The lightest inputs that together reach all that the search did. None crashes.
    pub inputs: Vec<Input>,
    /// Those that end in an abort or an exit and reach more, and those on which a check crashes.
    pub aborting: Vec<Input>,
    pub cases: Vec<Case>,
    pub runs: u64,
    /// By the slot of the precondition.
    pub rejected: BTreeMap<u32, u64>,
    pub stubs_reached: BTreeSet<String>,
    /// The checks are those of the whole search, and all else is what `inputs` and `cases` reach.
    pub log: Vec<Slot>,
}

/// An executor for each core, each with its own log.
pub(crate) struct Workers<'w> {
    pub executors: Vec<Executor<'w>>,
    logs: Vec<Log>,
}

/// The first failure is that of `total`, if it has one.
pub(crate) fn add_log(total: &mut [Slot], log: Vec<Slot>) {
    for (total, slot) in total.iter_mut().zip(log) {
        if total.failed == 0 {
            (total.line, total.values) = (slot.line, slot.values);
        }
        total.begun += slot.begun;
        total.passed += slot.passed;
        total.failed += slot.failed;
        total.undefined += slot.undefined;
        total.vacuous += slot.vacuous;
        total.unknown += slot.unknown;
        total.armed |= slot.armed;
        total.was_cut_short |= slot.was_cut_short;
    }
}

impl<'w> Workers<'w> {
    pub fn new(driver: &'w Driver, slots: u32) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let logs: Vec<_> = (0..cores).map(|at| Log { path: driver.folder.join(format!("log{at}")), slots }).collect();
        Self { executors: logs.iter().map(|log| Executor::new(&driver.target, &log.path)).collect(), logs }
    }

    /// Starts new logs, with the slots that are on.
    pub fn begin(&mut self, is_on: &dyn Fn(u32) -> bool) -> Result<()> {
        self.executors.iter_mut().for_each(Executor::stop);
        self.logs.iter().try_for_each(|log| log.reset(is_on))
    }

    /// What has been logged since then.
    pub fn log(&self) -> Result<Vec<Slot>> {
        let mut total = vec![Slot::default(); self.logs[0].slots as usize];
        for log in &self.logs {
            add_log(&mut total, log.read()?);
        }
        Ok(total)
    }

    /// Runs each alone, and sees what its calls give.
    pub fn observe(&mut self, inputs: &[Input]) -> Result<Vec<Trace>> {
        in_parallel(&mut self.executors, inputs, |executor, input| executor.run_alone(input, mode::OBSERVE))
    }
}

pub(crate) fn run(
    driver: &Driver,
    plan: &mut Plan,
    stored: &[Input],
    options: &VerifyOptions,
    progress: &dyn Progress,
) -> Result<Outcome> {
    let api = &driver.target.api;
    let slots = postconditions(plan).into_keys().collect();
    let files = api.operations.iter().filter(|it| it.is_target).map(|it| it.place.file.clone()).collect();
    let mut search = Search::new(driver, &slots, files, options.seed);
    let mut workers = Workers::new(driver, plan.slots);
    let mut checks = vec![Slot::default(); plan.slots as usize];
    workers.begin(&plan.is_on())?;

    progress.stage(&format!("generating inputs for {}", api.unit.unit), None);
    search.replay(&mut workers.executors, stored)?;
    let time = options.time.or(options.runs.is_none().then_some(DEFAULT_TIME));
    let deadline = time.and_then(|time| Instant::now().checked_add(time));
    let limit = Limit { deadline, runs: options.runs.map(|runs| runs.saturating_add(search.tally.runs)) };
    if options.runs != Some(0) {
        search.start(&mut workers.executors, limit)?;
    }
    while search.round(&mut workers.executors, limit)? {
        if progress.is_cancelled() {
            return Err(Error::Cancelled);
        }
        progress.step(&format!("rounds: {} inputs, {} kept", search.tally.runs, search.corpus.len()));
        if drop_crashing_checks(plan, &search.tally, &slots) {
            add_log(&mut checks, workers.log()?);
            workers.begin(&plan.is_on())?;
        }
    }
    add_log(&mut checks, workers.log()?);
    for (&slot, crashes) in &search.tally.crashes_in_checks {
        checks.get_mut(slot as usize).into_iter().for_each(|slot| slot.undefined += crashes);
    }

    let witnesses = blame_crashing_checks(&mut workers, &mut search, plan, &slots)?;

    progress.stage("shrinking what went wrong", None);
    let triage =
        Triage { api, symbols: &driver.symbols, returned: &search.tally.returned, isolation: search.isolation };
    let cases = triage.judge_all(&mut workers.executors, &search.tally.suspects)?;
    let distilled = search.distil();
    let mut inputs: Vec<_> = distilled.iter().map(|entry| entry.parent.input.clone()).collect();
    let log = final_log(&mut workers, plan, &inputs, &cases, checks)?;
    let aborting = [inputs.split_off(distilled.partition_point(|entry| !entry.has_aborted)), witnesses].concat();
    let Tally { runs, rejected, stubs, .. } = search.tally;
    Ok(Outcome { inputs, aborting, cases, runs, rejected, stubs_reached: stubs, log })
}

/// Runs the inputs on which postconditions crashed without those. One that then runs cleanly shows that the condition
/// cannot be said to hold, and any other may show a crash that the check hid. Gives the clean ones, and leaves those checks off.
fn blame_crashing_checks(
    workers: &mut Workers,
    search: &mut Search,
    plan: &mut Plan,
    postconditions: &BTreeSet<u32>,
) -> Result<Vec<Input>> {
    let mut crashing = std::mem::take(&mut search.tally.crashing_checks);
    crashing.retain(|&slot, _| postconditions.contains(&slot) && !search.tally.has_refuted(slot));
    if crashing.is_empty() {
        return Ok(Vec::new());
    }
    let on: Vec<_> = (0..plan.slots).map(plan.is_on()).collect();
    workers.begin(&|slot| on[slot as usize] && !crashing.contains_key(&slot))?;
    let mut witnesses = Vec::new();
    for (&slot, inputs) in &crashing {
        search.replay(&mut workers.executors, inputs)?;
        if let Some(at) = workers.observe(inputs)?.iter().position(Trace::is_clean) {
            plan.dropped.entry(slot).or_insert_with(|| CRASHES.into());
            witnesses.push(inputs[at].clone());
        }
    }
    Ok(witnesses)
}

/// Says whether it dropped any.
fn drop_crashing_checks(plan: &mut Plan, tally: &Tally, postconditions: &BTreeSet<u32>) -> bool {
    let count = plan.dropped.len();
    for (&slot, &crashes) in &tally.crashes_in_checks {
        if !postconditions.contains(&slot)
            || crashes < MAX_CRASHES_IN_CHECK.max(tally.runs / 2)
            || tally.has_refuted(slot)
        {
            continue;
        }
        plan.dropped.entry(slot).or_insert_with(|| CRASHES.into());
    }
    plan.dropped.len() > count
}

/// Coverage is what can be replayed, and a counterexample has the values of its shrunk input.
fn final_log(
    workers: &mut Workers,
    plan: &Plan,
    inputs: &[Input],
    cases: &[Case],
    mut checks: Vec<Slot>,
) -> Result<Vec<Slot>> {
    for case in cases {
        let Sign::Violation(slot) = case.sign else { continue };
        // The object may be one that the project could never make, so the condition is neither refuted nor held.
        if case.input.is_forged(&workers.executors[0].target.api) {
            checks[slot as usize] = Slot::default();
            continue;
        }
        workers.begin(&plan.is_on())?;
        workers.executors[0].run(&case.input, 0)?;
        let shown = workers.log()?.swap_remove(slot as usize);
        if shown.failed > 0 {
            let total = &mut checks[slot as usize];
            (total.line, total.values, total.failed) = (shown.line, shown.values, total.failed.max(1));
        }
    }
    workers.begin(&plan.is_on())?;
    workers.observe(&[inputs, &Vec::from_iter(cases.iter().map(|case| case.input.clone()))].concat())?;
    let mut log = workers.log()?;
    for target in &plan.targets {
        for slot in target.slot..target.mutant_slots().start {
            log[slot as usize] = std::mem::take(&mut checks[slot as usize]);
        }
    }
    Ok(log)
}
