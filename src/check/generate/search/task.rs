//! One worker's share of a round: makes inputs, runs them, and trims those that reach new code.

use std::collections::BTreeSet;

use super::input::Input;
use super::mutate::{Change, Mutator, Parent};
use super::{Entry, Limit, RESTART_COST, RUN_COST, Search, TASK_COST, Tally};
use crate::base::error::Result;
use crate::check::generate::driver::executor::{Executor, Isolation, mode};
use crate::check::generate::driver::trace::{Ending, Fault, FaultKind, Feature, Trace};
use crate::check::generate::triage::{
    shrink::without_calls,
    symptom::{Sign, Symptom},
};

const HANG_COST: u64 = 50_000_000;
const MAX_FALSE_ALARMS: u64 = 8;
const TRIMMING_RUNS: usize = 8;
/// How many times the arguments of a call are changed to meet its preconditions, and how seldom once some call has.
const SATISFYING_RUNS: usize = 12;
const SATISFY_EVERY: u32 = 64;
/// How seldom an input's bytes are marked, and how many comparisons are then tried.
const MARK_EVERY: u32 = 48;
const MARKED_RUNS: usize = 6;
/// One in so many new inputs is run again alone, to see whether the code keeps state.
const RECHECK_EVERY: u32 = 24;

pub(super) struct Task<'t, 'e> {
    pub search: &'t Search<'t>,
    pub executor: &'t mut Executor<'e>,
    pub mutator: Mutator<'e>,
    pub found: Vec<Entry>,
    /// The places of those that took a new edge in a chosen function's file.
    pub firsts: Vec<usize>,
    pub seen: [foldhash::HashSet<u32>; 2],
    pub tally: Tally,
    pub picks: Vec<usize>,
}

impl Task<'_, '_> {
    pub fn explore(&mut self, quota: u64, weights: &[f64], limit: Limit) -> Result<()> {
        let (search, empty) = (self.search, Parent::default());
        let mut refusals = 0;
        while self.tally.runs < quota && self.tally.work < TASK_COST && !limit.has_passed() {
            let rng = &mut self.mutator.rng;
            let parent = match (rng.u32(..50).saturating_sub(2), weights.last()) {
                // What this task has just found is followed up at once, the newest most.
                (1..20, _) if let Some(last) = self.firsts.len().checked_sub(1) => {
                    &self.found[self.firsts[rng.usize(..=last).max(rng.usize(..=last))]].parent
                }
                (1.., Some(total)) => {
                    let drawn = rng.f64() * total;
                    let at = weights.partition_point(|&sum| sum < drawn).min(weights.len() - 1);
                    self.picks.push(at);
                    &search.corpus[at].parent
                }
                _ => &empty,
            };
            if rng.u32(..MARK_EVERY) == 0 {
                let input = parent.input.clone();
                self.mark_and_meet(input)?;
                continue;
            }
            let other = rng.choice(&search.corpus).map_or(&empty, |entry| &entry.parent);
            let (input, change) = self.mutator.mutate(parent, &other.input);
            refusals += 1;
            if refusals < 50 && (input == parent.input || search.is_wasteful(change, &self.tally)) {
                continue;
            }
            refusals = 0;
            self.attempt(input, change)?;
        }
        Ok(())
    }

    fn run(&mut self, input: &Input, mode: u32) -> Result<Trace> {
        // Each pointer of a made-up object that is set right lets the code go a little further.
        let mode = if input.is_forged(self.mutator.api) { mode | mode::CRASH_FEATURES } else { mode };
        let trace = self.executor.run_apart(input, mode, self.search.isolation)?;
        self.tally.work +=
            trace.cost + if self.search.isolation == Isolation::Always { RESTART_COST } else { RUN_COST };
        Ok(trace)
    }

    /// Hit counts matter only in the files of the chosen functions, and an abort only where no input has returned.
    fn is_new(&self, feature: &Feature, is_tame: bool) -> bool {
        let (known, own) = (&self.search.seen[usize::from(is_tame)], &self.seen[usize::from(is_tame)]);
        let is_seen = |id: usize| known[id] || own.contains(&(id as u32));
        if is_seen(feature.id as usize) {
            return false;
        }
        let (is_central, is_new_edge) = (self.search.is_central(feature), !feature.counts().any(is_seen));
        if feature.has_aborted() { is_central && is_new_edge } else { is_central || is_new_edge }
    }

    pub fn attempt(&mut self, mut input: Input, change: Change) -> Result<()> {
        if self.search.secrets.are_in(&input) {
            self.tally.work += RUN_COST;
            return Ok(());
        }
        let is_tame = input.is_tame(self.mutator.api);
        let mut trace = self.run(&input, if is_tame { mode::TAME } else { 0 })?;
        self.note(&input, &trace, change);
        if let Some(at) = trace.first_rejected.filter(|&at| at < input.calls.len())
            && (!self.has_returned(input.calls[at].operation) || self.mutator.rng.u32(..SATISFY_EVERY) == 0)
            && let Some(satisfying) = self.satisfy(&input, at)?
        {
            input = satisfying;
            trace = self.run(&input, mode::ALL_FEATURES)?;
            self.note(&input, &trace, change);
        }
        // The start of a call that was turned back counts for nothing.
        if !trace.rejected.is_empty() && trace.features.iter().any(|it| self.is_new(it, is_tame)) {
            input = trace.calls_made(&input);
            trace = self.run(&input, mode::ALL_FEATURES)?;
        }
        let wanted: BTreeSet<_> = trace.features.iter().filter(|it| self.is_new(it, is_tame)).map(|it| it.id).collect();
        if wanted.is_empty() {
            return Ok(());
        }
        let has_all =
            |trace: &Trace| trace.features.iter().filter(|it| wanted.contains(&it.id)).count() == wanted.len();
        let mut runs = 0;
        // An input's weight in the corpus is its cost, so it is worth a few runs to make it short.
        input = without_calls(trace.calls_made(&input), &mut |shorter| {
            runs += 1;
            Ok(runs <= TRIMMING_RUNS && has_all(&self.run(shorter, mode::ALL_FEATURES)?))
        })?;

        let mut again = self.run(&input, mode::ALL_FEATURES | mode::COMPARES)?;
        // What is done once in a process, such as filling a table, shows only in a new one.
        let is_sampled = !has_all(&again) || self.mutator.rng.u32(..RECHECK_EVERY) == 0;
        if self.search.isolation != Isolation::Always && is_sampled {
            again = self.executor.run_alone(&input, mode::ALL_FEATURES | mode::COMPARES)?;
            self.tally.rechecks += 1;
            self.tally.unrepeatable += u32::from(!has_all(&again));
        }
        let (known, own) = (&self.search.seen[usize::from(is_tame)], &self.seen[usize::from(is_tame)]);
        let is_first = |it: &Feature| {
            wanted.contains(&it.id)
                && !it.counts().any(|id| known[id] || own.contains(&(id as u32)))
                && self.search.is_central(it)
        };
        self.firsts.extend(again.features.iter().any(is_first).then_some(self.found.len()));
        self.seen[usize::from(is_tame)].extend(&wanted);
        self.keep(input, &again);
        Ok(())
    }

    /// A comparison with one of many zeros does not say where that zero is, so the runs of a buffer become random first.
    fn mark_and_meet(&mut self, mut input: Input) -> Result<()> {
        let Some(at) = self.mutator.mark(&mut input) else { return Ok(()) };
        let change = Change::Called(input.calls[at].operation);
        let trace = self.run(&input, mode::ALL_FEATURES | mode::COMPARES)?;
        if trace.ending != Ending::Returned {
            return self.attempt(input, change);
        }
        let parent = Parent::new(Input::default(), &trace);
        for _ in 0..MARKED_RUNS {
            let mut met = input.clone();
            if self.mutator.meet_comparison(&mut met, &parent, Some(at)) {
                self.attempt(met, change)?;
            }
        }
        Ok(())
    }

    fn has_returned(&self, operation: usize) -> bool {
        self.search.tally.returned.contains(&operation) || self.tally.returned.contains(&operation)
    }

    /// Changes a call that was turned back by what its preconditions compare, until it is made.
    fn satisfy(&mut self, input: &Input, at: usize) -> Result<Option<Input>> {
        let mut input = Input { calls: input.calls[..=at].to_vec() };
        for _ in 0..SATISFYING_RUNS {
            let trace = self.run(&input, mode::ALL_FEATURES | mode::COMPARES)?;
            if trace.first_rejected.is_none() {
                return Ok(Some(input));
            }
            let parent = Parent::new(Input::default(), &trace);
            if !self.mutator.meet_comparison(&mut input, &parent, Some(at)) || self.search.secrets.are_in(&input) {
                break;
            }
        }
        Ok(None)
    }

    pub fn keep(&mut self, input: Input, trace: &Trace) {
        let (is_tame, has_aborted) = (input.is_tame(self.mutator.api), trace.ending != Ending::Returned);
        if trace.features.is_empty() {
            return;
        }
        for seen in &mut self.seen[..=usize::from(is_tame)] {
            seen.extend(trace.features.iter().map(|it| it.id).filter(|&id| !self.search.seen[1][id as usize]));
        }
        let (parent, features) = (Parent::new(input, trace), trace.features.clone());
        self.found.push(Entry {
            parent,
            features,
            cost: trace.cost,
            is_tame,
            has_aborted,
            is_central: false,
            is_first: false,
            picks: 0,
        });
    }

    /// Counts a run, and keeps it if it is the lightest to show a symptom.
    pub fn note(&mut self, input: &Input, trace: &Trace, change: Change) {
        let tally = &mut self.tally;
        tally.runs += 1;
        trace.rejected.iter().for_each(|&slot| *tally.rejected.entry(slot).or_default() += 1);
        tally.returned.extend(trace.steps.iter().filter(|step| step.has_returned).map(|step| step.operation));
        let (api, is_forged) = (self.mutator.api, input.is_forged(self.mutator.api));
        for step in trace.steps.iter().filter(|step| !step.made.is_empty() && !is_forged) {
            tally.made.extend(api.operations[step.operation].makes());
        }
        match trace.ending {
            Ending::CrashedInCheck => {
                *tally.crashes_in_checks.entry(trace.check).or_default() += 1;
                let is_sure = |it: &Fault| it.kind != FaultKind::Undefined && !it.is_in_guessed_room;
                if trace.faults.iter().any(is_sure)
                    && !is_forged
                    && input.calls.iter().all(|it| it.has_tame_arguments(api))
                {
                    tally.add_crashing_check(trace.check, trace.calls_made(input));
                }
            }
            Ending::ReachedStub => drop(tally.stubs.insert(trace.message.clone())),
            _ => {}
        }
        if trace.ending != Ending::Returned {
            let cost = if trace.keeps_process { 3 * RUN_COST } else { RESTART_COST };
            *tally.waste.entry(change).or_default() +=
                trace.cost + if trace.ending == Ending::Hung { HANG_COST } else { cost };
            tally.work += cost;
        }
        // An abandoned input may have left a lock taken.
        if trace.ending == Ending::Hung && self.search.isolation == Isolation::None {
            tally.unrepeatable += 2;
        }
        let calls_target = trace.steps.iter().any(|step| self.mutator.api.operations[step.operation].is_target);
        for symptom in Symptom::all_of(self.mutator.api, self.search.symbols, self.search.slots, input, trace) {
            // A crash on such an object says nothing of the code.
            if is_forged && matches!(symptom.sign, Sign::Fault { .. }) {
                continue;
            }
            let (known, made) = (&self.search.tally, trace.calls_made(input));
            let is_given_up = known.false_alarms.get(&symptom.sign) >= Some(&MAX_FALSE_ALARMS);
            let is_central = calls_target || symptom.sign.may_be_in(&self.search.files);
            if is_central && !is_given_up && known.is_lighter(&symptom, &made) && self.tally.is_lighter(&symptom, &made)
            {
                self.tally.suspects.insert(symptom, made);
            }
        }
    }
}
