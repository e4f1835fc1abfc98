//! The search: change an input of the corpus, run it, and keep it if it takes the code somewhere new.
//!
//! It goes in rounds of tasks. A task has its own seed and sees the corpus as the round began, and what the tasks find
//! is merged in their order. So a number of runs and a seed give the same inputs on any number of cores.
//! Tame inputs have their own coverage, since only they can show a bug, and the others would get everywhere first.

pub(crate) mod campaign;
mod comparisons;
pub(crate) mod input;
pub(crate) mod mutate;
pub(crate) mod stored;
pub(crate) mod tame;
mod task;
pub(crate) mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use crate::base::error::Result;
use crate::check::generate::api::Api;
use crate::check::generate::driver::build::Driver;
use crate::check::generate::driver::executor::{Executor, Isolation, in_parallel, mode};
use crate::check::generate::driver::secrets::Secrets;
use crate::check::generate::driver::symbols::Symbols;
use crate::check::generate::driver::trace::{FEATURES, Feature};
use crate::check::generate::triage::symptom::{Sign, Symptom};
use input::Input;
use mutate::{Change, Mutator, Parent};
use task::Task;

const TASKS: usize = 8;
const TASK_RUNS: u64 = 2000;
/// Costs are counted in blocks of code, and not in time, which would differ between runs.
const TASK_COST: u64 = 10_000_000;
const RUN_COST: u64 = 2000;
const RESTART_COST: u64 = 150_000;
/// How much more often an input is changed if it was the first to take an edge.
const FIRST_WORTH: f64 = 12.0;
/// The work after which a class that no maker has made is made up.
const PATIENCE: u64 = 4_000_000;

#[derive(Debug, Clone)]
pub(crate) struct Entry {
    pub parent: Parent,
    pub features: Vec<Feature>,
    cost: u64,
    is_tame: bool,
    pub has_aborted: bool,
    /// Whether what it added is in the file of a chosen function.
    is_central: bool,
    /// Whether it took an edge that no input had, and not only an old one more often.
    is_first: bool,
    picks: u32,
}

/// When the search ends.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Limit {
    pub deadline: Option<Instant>,
    pub runs: Option<u64>,
}

const MAX_CRASHING_INPUTS: usize = 32;

#[derive(Default)]
pub(crate) struct Tally {
    pub runs: u64,
    /// By the slot of the precondition.
    pub rejected: BTreeMap<u32, u64>,
    pub crashes_in_checks: BTreeMap<u32, u64>,
    /// For each check, a few inputs that a careful caller could make and on which it crashed.
    pub crashing_checks: BTreeMap<u32, Vec<Input>>,
    /// The operations that have ever returned.
    pub returned: BTreeSet<usize>,
    /// The classes that the project's makers have made.
    made: BTreeSet<usize>,
    pub stubs: BTreeSet<String>,
    /// The lightest input of each symptom.
    pub suspects: BTreeMap<Symptom, Input>,
    /// Signs that did not show again alone, as when a global keeps what looked like a leak.
    false_alarms: BTreeMap<Sign, u64>,
    work: u64,
    waste: BTreeMap<Change, u64>,
    rechecks: u32,
    /// How many inputs did something else alone.
    unrepeatable: u32,
}

impl Tally {
    fn add(&mut self, other: Self) {
        fn sum<K: Ord>(into: &mut BTreeMap<K, u64>, from: BTreeMap<K, u64>) {
            from.into_iter().for_each(|(key, count)| *into.entry(key).or_default() += count);
        }
        sum(&mut self.rejected, other.rejected);
        sum(&mut self.crashes_in_checks, other.crashes_in_checks);
        sum(&mut self.waste, other.waste);
        for (slot, inputs) in other.crashing_checks {
            inputs.into_iter().for_each(|input| self.add_crashing_check(slot, input));
        }
        self.returned.extend(other.returned);
        self.made.extend(other.made);
        self.stubs.extend(other.stubs);
        (self.runs, self.work) = (self.runs + other.runs, self.work + other.work);
        (self.rechecks, self.unrepeatable) = (self.rechecks + other.rechecks, self.unrepeatable + other.unrepeatable);
        sum(&mut self.false_alarms, other.false_alarms);
        for (symptom, input) in other.suspects {
            if self.is_lighter(&symptom, &input) {
                self.suspects.insert(symptom, input);
            }
        }
    }

    fn has_refuted(&self, slot: u32) -> bool {
        self.suspects.keys().any(|it| it.sign == Sign::Violation(slot))
    }

    fn add_crashing_check(&mut self, slot: u32, input: Input) {
        let inputs = self.crashing_checks.entry(slot).or_default();
        if inputs.len() < MAX_CRASHING_INPUTS && !inputs.contains(&input) {
            inputs.push(input);
        }
    }

    /// By enough to be worth a run in a new process.
    fn is_lighter(&self, symptom: &Symptom, input: &Input) -> bool {
        self.suspects.get(symptom).is_none_or(|known| input.weight() * 2 < known.weight())
    }
}

pub(crate) struct Search<'s> {
    symbols: &'s Symbols,
    secrets: &'s Secrets,
    /// Those of postconditions.
    slots: &'s BTreeSet<u32>,
    files: BTreeSet<String>,
    seed: u64,
    pub corpus: Vec<Entry>,
    pub tally: Tally,
    /// For all inputs, and for the tame.
    seen: [Vec<bool>; 2],
    pub isolation: Isolation,
    tasks_begun: u64,
}

impl<'s> Search<'s> {
    pub fn new(driver: &'s Driver, slots: &'s BTreeSet<u32>, files: BTreeSet<String>, seed: u64) -> Self {
        let seen = [vec![false; FEATURES], vec![false; FEATURES]];
        let Driver { symbols, secrets, .. } = driver;
        Self {
            symbols,
            secrets,
            slots,
            files,
            seed,
            corpus: Vec::new(),
            tally: Tally::default(),
            seen,
            isolation: Isolation::None,
            tasks_begun: 0,
        }
    }

    fn run_tasks<J: Sync>(
        &mut self,
        executors: &mut [Executor],
        jobs: Vec<J>,
        work: impl Fn(&mut Task, &J) -> Result<()> + Sync,
    ) -> Result<()> {
        let jobs: Vec<_> = (self.tasks_begun..).zip(jobs).collect();
        self.tasks_begun += jobs.len() as u64;
        let api = &executors[0].target.api;
        let has_maker = |class| api.operations.iter().any(|it| it.is_call() && it.makes().any(|made| made == class));
        let is_unmade =
            |&class: &usize| !self.tally.made.contains(&class) && (self.tally.work > PATIENCE || !has_maker(class));
        let unmade = (0..api.classes.len()).filter(is_unmade).collect();
        let results = in_parallel(executors, &jobs, |executor, (number, job)| {
            let seed = fastrand::Rng::with_seed(self.seed).u64(..) ^ fastrand::Rng::with_seed(*number).u64(..);
            let mutator = Mutator::forging(&executor.target.api, seed, &unmade);
            executor.refresh();
            let (found, firsts, seen, tally, picks) = Default::default();
            let mut task = Task { search: self, executor, mutator, found, firsts, seen, tally, picks };
            work(&mut task, job)?;
            Ok((task.found, task.tally, task.picks))
        })?;
        let mut round = Tally::default();
        for (found, tally, picks) in results {
            picks.into_iter().for_each(|at| self.corpus[at].picks += 1);
            found.into_iter().for_each(|entry| self.admit(entry));
            round.add(tally);
        }
        self.confirm(executors, &mut round)?;
        self.tally.add(round);
        Ok(())
    }

    /// Keeps only the suspects that show their signs alone.
    fn confirm(&self, executors: &mut [Executor], round: &mut Tally) -> Result<()> {
        let suspects: Vec<_> = std::mem::take(&mut round.suspects).into_iter().collect();
        let confirmed = in_parallel(executors, &suspects, |executor, (symptom, input)| {
            let mode = if symptom.sign.is_leak() { mode::SCAN_GLOBALS } else { mode::RECOVER };
            Ok(symptom.sign.shows_in(self.symbols, &executor.run_alone(input, mode)?))
        })?;
        for ((symptom, input), is_confirmed) in suspects.into_iter().zip(confirmed) {
            round.rechecks += 1;
            if is_confirmed {
                round.suspects.insert(symptom, input);
            } else {
                round.unrepeatable += u32::from(!symptom.sign.is_leak() && !symptom.oddness.has_extreme);
                *round.false_alarms.entry(symptom.sign).or_default() += 1;
            }
        }
        Ok(())
    }

    fn is_central(&self, feature: &Feature) -> bool {
        self.symbols.file(feature.address.into()).is_some_and(|file| self.files.contains(file))
    }

    fn admit(&mut self, mut entry: Entry) {
        let seen = &self.seen[usize::from(entry.is_tame)];
        let new: Vec<_> = entry.features.iter().filter(|it| !seen[it.id as usize]).collect();
        if new.is_empty() {
            return;
        }
        let firsts: Vec<_> = new.iter().copied().filter(|it| !it.counts().any(|id| seen[id])).collect();
        entry.is_first = !firsts.is_empty();
        entry.is_central = if entry.is_first { firsts } else { new }.iter().any(|it| self.is_central(it));
        for seen in &mut self.seen[..=usize::from(entry.is_tame)] {
            entry.features.iter().for_each(|it| seen[it.id as usize] = true);
        }
        self.corpus.push(entry);
    }

    /// Runs each alone, as it is.
    pub fn replay(&mut self, executors: &mut [Executor], inputs: &[Input]) -> Result<()> {
        self.run_tasks(executors, inputs.chunks(16).collect(), |task, inputs| {
            for input in inputs.iter().filter(|input| !task.search.secrets.are_in(input)) {
                let trace = task.executor.run_alone(input, mode::ALL_FEATURES | mode::COMPARES)?;
                task.note(input, &trace, Change::Other);
                task.keep(input.clone(), &trace);
            }
            Ok(())
        })
    }

    /// Calls each operation a few times.
    pub fn start(&mut self, executors: &mut [Executor], limit: Limit) -> Result<()> {
        let all = &executors[0].target.api.operations;
        let operations: Vec<_> = (0..all.len()).filter(|&at| all[at].forges().is_none()).collect();
        self.run_tasks(executors, operations.chunks(8).collect(), |task, operations| {
            for &operation in operations.iter().cycle().take(3 * operations.len()).take_while(|_| !limit.has_passed()) {
                let input = task.mutator.start(operation);
                task.attempt(input, Change::Called(operation))?;
            }
            Ok(())
        })
    }

    /// Gives whether the limit leaves room for another.
    pub fn round(&mut self, executors: &mut [Executor], limit: Limit) -> Result<bool> {
        let left = limit.runs.map_or(u64::MAX, |runs| runs.saturating_sub(self.tally.runs));
        if left == 0 || limit.has_passed() {
            return Ok(false);
        }
        let tasks = if limit.runs.is_some() { TASKS } else { TASKS.max(2 * executors.len()) } as u64;
        // Small rounds at first, while nearly every task finds the same.
        let each = TASK_RUNS.min(60 + self.tally.runs / 12);
        let quotas = (0..tasks).map(|task| (left / tasks + u64::from(task < left % tasks)).min(each)).collect();
        let weights = self.weights(&executors[0].target.api);
        self.run_tasks(executors, quotas, |task, &quota| task.explore(quota, &weights, limit))?;

        // Some runs never repeat, as when a wild pointer is followed, so only a large share of the last ones counts.
        let Tally { unrepeatable, rechecks, .. } = self.tally;
        (self.tally.unrepeatable, self.tally.rechecks) = (unrepeatable - unrepeatable / 4, rechecks - rechecks / 4);
        if self.isolation != Isolation::Always && unrepeatable >= 4 && unrepeatable * 3 >= rechecks {
            (self.tally.unrepeatable, self.tally.rechecks) = (0, 0);
            self.tally.false_alarms.clear();
            if self.isolation == Isolation::None {
                self.isolation = Isolation::AfterCrashes;
                return Ok(true);
            }
            self.isolation = Isolation::Always;
            self.seen.iter_mut().for_each(|seen| seen.fill(false));
            let inputs: Vec<_> = self.corpus.drain(..).map(|entry| entry.parent.input).collect();
            self.replay(executors, &inputs)?;
        }
        Ok(true)
    }

    /// Running totals. An input is favoured if it was first, and is cheap, short and little used. The central ones get four picks in five.
    fn weights(&self, api: &Api) -> Vec<f64> {
        let own = |entry: &Entry| {
            let worth =
                if entry.is_first { FIRST_WORTH } else { 1.0 } / (entry.parent.input.calls.len() as f64 + 2.0).sqrt();
            worth * ((entry.cost + RUN_COST) as f64).powf(-0.6) / f64::from(entry.picks + 30)
        };
        // Each chosen function gets a share by its size, and more only slowly for having many inputs.
        let subject = |entry: &Entry| {
            let mut calls = entry.parent.input.calls.iter().map(|call| call.operation);
            calls.rfind(|&at| api.operations[at].is_target).filter(|_| entry.is_central)
        };
        let mut sums = BTreeMap::<_, f64>::new();
        self.corpus.iter().for_each(|entry| *sums.entry(subject(entry)).or_default() += own(entry));
        let share = |(at, sum): (&Option<usize>, &f64)| Some(f64::from(api.operations[(*at)?].shares()) * sum.sqrt());
        let central: f64 = sums.iter().filter_map(share).sum();
        let weight = |entry: &Entry| {
            let key = subject(entry);
            own(entry) / sums[&key]
                * share((&key, &sums[&key])).unwrap_or((central / 4.0).max(f64::MIN_POSITIVE.sqrt()))
        };
        let totals = self.corpus.iter().scan(0.0, |total, entry| {
            *total += weight(entry);
            Some(*total)
        });
        totals.collect()
    }

    /// Whether the change has had more than its share of the work, on inputs that ended their process.
    fn is_wasteful(&self, change: Change, own: &Tally) -> bool {
        let waste = |tally: &Tally| tally.waste.get(&change).copied().unwrap_or(0);
        let shares = 3 * (self.tally.waste.len() as u64 + 4);
        change != Change::Other
            && waste(&self.tally) + 4 * waste(own) > RESTART_COST / 8 + (self.tally.work + own.work) / shares
    }

    /// The lightest inputs that together take every edge of the files that matter, once and many times.
    pub fn distil(&self) -> Vec<&Entry> {
        let mut entries: Vec<_> = self.corpus.iter().collect();
        entries.sort_by_cached_key(|entry| (entry.has_aborted, !entry.is_tame, entry.parent.input.weight()));
        let mut is_settled = vec![false; FEATURES];
        entries.retain(|entry| {
            let settle = |it: &&Feature| {
                let is_many = it.id & 4 != 0;
                let was_settled = is_settled[it.counts().start + usize::from(is_many)];
                is_settled[it.counts().start..][..=usize::from(is_many)].fill(true);
                !was_settled
            };
            entry.features.iter().filter(settle).filter(|it| self.is_central(it)).count() > 0
        });
        entries
    }
}

impl Limit {
    fn has_passed(self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}
