//! Tries a test that someone else wrote, and stores nothing of the outcome.
//!
//! The text becomes the tests of a harness around an instrumented copy of the project, with every mutant compiled in.
//! It is `run` three times inside the guards, and then once for each mutant that it reaches. `explain` says why it failed.

mod explain;
pub(crate) mod report;
mod run;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use crate::base::error::{Error, Result};
use crate::base::grade::{CoveredBranch, Grade, Mutant, MutantOutcome};
use crate::base::{progress::Progress, selector::Selector, source::Tree};
use crate::check::guard::{self, Guard};
use crate::check::harness::{skeleton, tests_file::clashing_names};
use crate::check::program::{Folder, Pattern, Program, Recipe, Stub, Subject};
use crate::check::verify::judge::{self, Inputs};
use crate::check::verify::{log::Slot, plan::Plan, report::VerifyOptions, scratch::Scratch};
use crate::index::{self, Workspace};
use crate::lang::Languages;
use explain::Explainer;
use report::{TrialOptions, TrialReport};

const RUNS: u32 = 3;
const TIME_LIMIT: Duration = Duration::from_secs(20);
const DEFAULT_MUTANTS: u32 = 100;
const MAX_CANDIDATE_BYTES: usize = 1 << 20;

/// A mutant may take this many times as long as the test does without one, and this much more.
const SLOWDOWN: u32 = 3;
const GRACE: Duration = Duration::from_secs(1);

const SANITIZERS: &str = "-fsanitize=address,undefined";
const COMPILE_FLAGS: &str =
    "-w -gz=none -fno-omit-frame-pointer -fno-sanitize=vptr -fno-sanitize-recover=all -Wp,-UNDEBUG";

const SUBJECT: &str = "support/test_subject.h";

/// A candidate that links.
struct Built {
    path: PathBuf,
    stubs: Vec<Stub>,
    name: &'static str,
}

struct Trial<'t> {
    candidate: &'t str,
    plan: Plan,
    scratch: Scratch,
    stored: Grade,
    report: TrialReport,
    progress: &'t dyn Progress,
}

pub(crate) fn try_test(
    workspace: &Workspace,
    function: &Selector,
    candidate: &str,
    options: &TrialOptions,
    progress: &dyn Progress,
) -> Result<TrialReport> {
    if candidate.len() > MAX_CANDIDATE_BYTES {
        return Err(Error::Usage("a candidate test may have at most 1 MB; try a part of it".into()));
    }
    let patterns = options.stubs.iter().map(|glob| Pattern::new(glob)).collect::<Result<Vec<_>>>()?;
    let guards = Guard::new(&std::env::temp_dir())?.guards;
    if !guards.are_whole() {
        return Err(Error::Invalid(format!("no test is tried, since this system's guards are {}", guards.describe())));
    }
    let places = workspace.ensure_built(std::slice::from_ref(function), progress)?;
    let stored = workspace.store.grade(places[0].function_id)?;
    let report = TrialReport::new(places[0].clone(), stored.coverage.is_some());
    let most = options.mutants.unwrap_or(DEFAULT_MUTANTS);
    // Whichever were drawn when the survivors were stored, they are among all.
    let all =
        VerifyOptions { coverage: true, mutants: if most > 0 { u32::MAX } else { 0 }, ..VerifyOptions::default() };
    workspace.analyse(progress, |analyser| {
        let plan = Plan::new(&workspace.store, analyser, places, None, &all)?;
        let scratch = Scratch::new(workspace, plan.slots, false)?;
        progress.stage("copying the project", None);
        scratch.copier(true, progress).copy(&workspace.root)?;
        let mut trial = Trial { candidate, plan, scratch, stored, report, progress };
        progress.stage("compiling", None);
        let Some(built) = analyser.run(|languages| trial.build(languages, patterns))?? else { return Ok(trial.report) };
        trial.report.compiles = true;
        if let Some((log, elapsed)) = trial.run(&built, &analyser.snapshot.tree)? {
            trial.compare_branches(&log);
            trial.try_mutants(&built, &log, most as usize, (elapsed * SLOWDOWN + GRACE).min(TIME_LIMIT))?;
        }
        Ok(trial.report)
    })
}

fn recipe(is_cpp: bool, copy: PathBuf, doubles: Vec<Pattern>) -> Recipe {
    let mut recipe = Recipe { copy: Some(copy), doubles, ..skeleton::recipe(is_cpp) };
    recipe.compile_flags = COMPILE_FLAGS.split(' ').map(Into::into).collect();
    recipe.compile_flags.insert(0, SANITIZERS.into());
    recipe.link_flags = vec![SANITIZERS.into()];
    let support = [guard::SUPPORT, guard::SUBSTITUTES, ("focal_trial.c", include_str!("focal_trial.c"))];
    recipe.support.extend(support.map(|(name, text)| (name.into(), text.into())));
    recipe
}

impl Trial<'_> {
    fn explainer<'e>(&'e self, tree: &'e Tree, name: &'e str) -> Explainer<'e> {
        Explainer { tree, candidate: self.candidate, name, copy: self.scratch.copy.to_string_lossy().into_owned() }
    }

    /// Absent if it does not compile or link. The report then says why.
    fn build(&mut self, languages: &Languages, patterns: Vec<Pattern>) -> Result<Option<Built>> {
        let place = &self.report.function;
        let function =
            index::function_at(languages, place).ok_or_else(|| Error::NotNative { function: place.clone().into() })?;
        let subject = Subject::new(languages, function, self.progress)?;
        let is_cpp = subject.compilation.is_cpp();
        let name = skeleton::tests_file(is_cpp);
        let folder = Folder::open(&self.scratch.folder.path().join("trial"), &subject, name)?;
        let mut program = Program::new(&subject, folder, recipe(is_cpp, self.scratch.copy.clone(), patterns.clone()))?;
        // A probe that does not compile must not pass for a flag that is missing.
        program.find_flags()?;
        let has_subject = self.candidate.lines().any(|line| line.starts_with("#include") && line.contains(SUBJECT));
        let heading = if has_subject { String::new() } else { format!("#include \"{SUBJECT}\"\n#line 1\n") };
        let (text, mut clashes) = (format!("{heading}{}\n", self.candidate), BTreeSet::new());
        loop {
            self.scratch.instrument(&self.plan)?;
            program.folder().write(SUBJECT, &skeleton::test_subject(is_cpp, &clashes)?)?;
            let (output, known) = (program.compile_main(&text)?, clashes.len());
            if output.succeeded() {
                break;
            }
            clashes.extend(clashing_names(&languages.tree.root, &output.text).into_iter().filter(|_| is_cpp));
            if clashes.len() == known && !self.plan.drop_uncompilable(&output.text) {
                let hidden: Vec<_> = program.compilation().flags.iter().filter(|_| !languages.shows_flags).collect();
                self.report.errors = self.explainer(languages.tree, name).compiler_errors(&output.text, &hidden);
                self.report.keep_output(&output.text);
                return Ok(None);
            }
        }
        let linked = match program.link() {
            Err(Error::NoHarness { reason, .. }) => {
                self.report.errors.push("it does not link".into());
                self.report.keep_output(&reason);
                return Ok(None);
            }
            linked => linked?,
        };
        Pattern::require_matches(&patterns, linked.doubles.iter())?;
        if let Some(reason) = self.plan.dropped.get(&self.plan.targets[0].slot) {
            self.progress.warn(&format!("its branches and mutants cannot be measured: {reason}"));
        }
        Ok(Some(Built { path: linked.path, stubs: linked.stubs, name }))
    }

    /// If it passes, gives what every run reached, and the time of the longest.
    fn run(&mut self, built: &Built, tree: &Tree) -> Result<Option<(Vec<Slot>, Duration)>> {
        self.progress.stage("running the test", None);
        let (mut shared, mut longest) = (Vec::<Slot>::new(), Duration::ZERO);
        while self.report.runs_passed < RUNS {
            let run = run::run(&built.path, &self.scratch, None, TIME_LIMIT, self.progress)?;
            self.report.calls_function |= self.plan.is_any_called(&run.log);
            if !run.has_passed() {
                let mut errors = self.explainer(tree, built.name).failures(&run.text, &built.stubs);
                if run.timed_out {
                    errors.push(format!("it was stopped after {} seconds", TIME_LIMIT.as_secs()));
                } else if errors.is_empty() {
                    errors.push(if run.succeeded { "no test ran to its end" } else { "it failed" }.into());
                }
                self.report.errors = errors;
                self.report.keep_output(&run.text);
                return Ok(None);
            }
            self.report.runs_passed += 1;
            longest = longest.max(run.elapsed);
            shared.iter_mut().zip(&run.log).for_each(|(slot, new)| slot.begun = slot.begun.min(new.begun));
            if shared.is_empty() {
                shared = run.log;
            }
        }
        self.report.passes = true;
        Ok(Some((shared, longest)))
    }

    fn compare_branches(&mut self, log: &[Slot]) {
        let Some(own) = judge::functions(&self.plan, log, Inputs::Tests).remove(0).coverage else { return };
        let stored = self.stored.coverage.as_ref().map_or(&[][..], |it| &it.branches);
        let is_same = |a: &CoveredBranch, b: &CoveredBranch| (&a.condition, a.direction) == (&b.condition, b.direction);
        for (at, branch) in own.branches.into_iter().enumerate() {
            // The grade is of the same text, so the lists are alike.
            if stored.get(at).is_some_and(|old| old.is_taken && is_same(old, &branch)) {
                continue;
            }
            if branch.is_taken { &mut self.report.added_branches } else { &mut self.report.open_branches }.push(branch);
        }
    }

    /// Whether the stored grade shows that nothing has killed it.
    fn is_open(&self, line: u32, change: &str) -> bool {
        let Some(coverage) = &self.stored.coverage else { return true };
        let is_it = |it: &Mutant| it.line == line && it.change == change && it.killed != Some(true);
        coverage.unreached_lines.contains(&line) || self.stored.surviving_mutants.iter().any(is_it)
    }

    fn try_mutants(&mut self, built: &Built, log: &[Slot], most: usize, limit: Duration) -> Result<()> {
        let target = &self.plan.targets[0];
        let live = self.plan.live(target.mutant_slots().zip(&target.code.mutants));
        let reached = live.filter(|(slot, _)| log[*slot as usize].begun > 0);
        let mut reached: Vec<_> = reached.map(|(slot, it)| (self.is_open(it.line, &it.change), slot, it)).collect();
        reached.sort_by_key(|it| !it.0);
        reached.truncate(most);
        self.progress.stage("trying mutants", Some(reached.len() as u64));
        for (is_open, slot, mutation) in reached {
            self.progress.step(&format!("{}:{}", target.place.file, mutation.line));
            let run = run::run(&built.path, &self.scratch, Some(slot), limit, self.progress)?;
            let (is_killed, report) = (!run.has_passed(), &mut self.report);
            report.mutants_tried += 1;
            report.mutants_killed += usize::from(is_killed);
            if is_open {
                let outcome = if run.timed_out { MutantOutcome::TimedOut } else { MutantOutcome::Missed };
                let (line, change) = (mutation.line, mutation.change.clone());
                let list = if is_killed { &mut report.added_mutants } else { &mut report.surviving_mutants };
                list.push(Mutant { line, change, outcome, caught_by: None, killed: Some(is_killed) });
            }
        }
        Ok(())
    }
}
