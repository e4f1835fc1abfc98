//! Writes unit tests from generated inputs, with no model.
//!
//! | module | its job |
//! |---|---|
//! | `bench` | Runs inputs and mutants one at a time |
//! | `candidates`, `select` | Chooses a few short inputs |
//! | `style`, `observe` | Makes them read as a person's would, and show their effects |
//! | `draft`, `claims`, `naming` | Makes a test of each: statements, assertions and a name |
//! | `suite`, `framework`, `files`, `doubles` | The text of a source file's tests, and what builds them |
//! | `trial` | Builds and runs that, and drops what fails |
//! | `memory` | Keeps the tests the same from run to run |
//! | `grade` | What they cover and kill |

mod bench;
mod candidates;
mod claims;
mod doubles;
mod draft;
mod files;
mod framework;
mod grade;
mod memory;
mod naming;
mod observe;
pub(crate) mod report;
mod select;
mod style;
mod suite;
mod trial;

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use crate::base::error::{Error, Result};
use crate::base::model::{FactKind, Place};
use crate::base::progress::Progress;
use crate::base::record::{Condition, ConditionStatus};
use crate::check::generate::driver::trace::FaultKind;
use crate::check::generate::exploration::{Exploration, Explored};
use crate::check::generate::report::FindingKind;
use crate::check::generate::script::Script;
use crate::check::generate::search::stored::Stored;
use crate::check::generate::triage::findings::{Found, Reporter};
use crate::check::harness::report::LeftOut;
use crate::check::program::{Folder, Pattern};
use crate::check::verify::choose;
use crate::check::verify::plan::{Plan, Target};
use crate::check::verify::report::{VerifyOptions, VerifyReport};
use crate::index::Workspace;
use crate::summarize::refresh_records;
use bench::{Basis, Bench, Difference, Process, Sample};
use draft::{KnownFailure, Test};
use memory::Memory;
use report::{TestFile, TestReport};
use select::Selection;
use suite::Suite;
use trial::Trial;

/// With neither a time nor a number of inputs. A number gives the same tests on any machine, and the time bounds slow code.
const DEFAULT_RUNS: u64 = 20_000;
const LONGEST_DEFAULT_TIME: Duration = Duration::from_secs(60);

pub(crate) fn test(
    workspace: &Workspace,
    options: &VerifyOptions,
    out: &Path,
    progress: &dyn Progress,
) -> Result<TestReport> {
    let mut places = choose::functions(workspace, options, progress)?;
    let mut folder = Folder::open_for_tests(out, progress)?;
    let mut memories = Memory::read_all(&folder)?;
    // The tests are of the project, and not of themselves.
    places.retain(|it| !workspace.root.join(&it.file).starts_with(&folder.path));
    let mut options = options.clone();
    if options.time.is_none() && options.runs.is_none() {
        (options.runs, options.time) = (Some(DEFAULT_RUNS), Some(LONGEST_DEFAULT_TIME));
    }
    let places = with_earlier(workspace, places, &memories, &mut options, progress)?;
    let (options, covered) = (&options, with_callees(workspace, &places)?);
    let exploration = Exploration::run(workspace, places, options, progress)?;
    let verified = exploration.judge(workspace, options)?;
    refresh_records(&workspace.store)?;

    let plan = &exploration.plan;
    let held = slots_where(plan, &verified, |it| it.status == ConditionStatus::Held);
    let broken = slots_where(plan, &verified, |it| it.is_suspected_bug);
    let mut trial = Trial::new(exploration.scratch.folder.path(), &workspace.root, progress)?;
    let (mut files, mut failures, mut tests, mut killed) = (Vec::new(), Vec::new(), Vec::new(), BTreeSet::new());
    for explored in &exploration.units {
        let (driver, unit) = (&explored.driver, &explored.driver.target.api.unit.unit);
        if memories.iter().all(|it| it.unit != *unit) {
            memories.push(Memory::new(unit, driver.subject(), &memories, &folder));
        }
        let Some(memory) = memories.iter_mut().find(|it| it.unit == *unit) else { continue };
        let bench = Bench::new(driver, plan, [&held, &broken], &covered, progress)?;
        let mut writer = Writer { exploration: &exploration, explored, verified: &verified, bench };
        let samples = writer.samples(workspace, memory, options)?;
        let mut suite = Suite {
            driver,
            name: memory.name.clone(),
            tests: writer.draft(&samples)?,
            known_failures: memory.known_failures.clone(),
            framework: None,
            includes_unit: false,
            dropped_tests: 0,
            dropped_assertions: 0,
            unconfined_tests: 0,
        };
        suite.includes_unit = !suite.is_public();
        let outcome = trial.settle(&mut suite)?;
        suite.drop_needless();
        suite.correct_names();
        if let Some(reason) = outcome.err().or_else(|| suite.why_empty()) {
            failures.push(LeftOut { name: unit.clone(), reason });
            continue;
        }
        files::write(&mut folder, &workspace.root, &suite)?;
        memory.write(&mut folder)?;
        killed.extend(writer.killed(&suite.tests)?);
        files.push(TestFile {
            file: suite.file_name(),
            unit: unit.clone(),
            framework: suite.framework.as_ref().map(|it| it.kind.name().into()),
            includes_unit: suite.includes_unit,
            tests: suite.tests.len(),
            known_failures: suite.known_failures.len(),
            dropped_tests: suite.dropped_tests,
            dropped_assertions: suite.dropped_assertions,
            unconfined_tests: suite.unconfined_tests,
            doubles: Vec::from_iter(BTreeSet::from_iter(driver.doubles.iter().map(|it| it.name.clone()))),
        });
        tests.append(&mut suite.tests);
    }
    if let Some(LeftOut { name, reason }) = failures.first().filter(|_| files.is_empty()) {
        return Err(Error::Invalid(format!("no test of {name} can be written: {reason}")));
    }
    let functions = grade::functions(workspace, &exploration, &verified.functions, (&tests, &killed), progress)?;
    Ok(TestReport { folder: out.into(), files, failures, functions, findings: verified.findings, kept: folder.kept })
}

/// With what they call in their own files, at any depth.
fn with_callees(workspace: &Workspace, places: &[Place]) -> Result<Vec<Place>> {
    let closure = workspace.store.built_graph()?.closure(places.iter().map(|it| it.function_id));
    let mut all = workspace.store.built_functions()?;
    all.retain(|it| closure.contains(&it.function_id) && places.iter().any(|place| place.file == it.file));
    Ok(all)
}

/// A file of tests keeps the functions and the doubles that it had.
fn with_earlier(
    workspace: &Workspace,
    places: Vec<Place>,
    memories: &[Memory],
    options: &mut VerifyOptions,
    progress: &dyn Progress,
) -> Result<Vec<Place>> {
    let is_touched = |memory: &&Memory| {
        places.iter().any(|place| place.file == memory.unit || memory.functions.iter().any(|it| it.0 == place.file))
    };
    options.stubs.extend(memories.iter().filter(is_touched).flat_map(|it| it.stubs.clone()));
    options.stubs.sort();
    options.stubs.dedup();
    let is_it = |place: &Place, (file, name): &(String, String)| place.file == *file && place.qualified_name == *name;
    let mut earlier: Vec<_> = memories.iter().filter(is_touched).flat_map(|it| &it.functions).collect();
    let doubles = options.stubs.iter().map(|glob| Pattern::new(glob)).collect::<Result<Vec<_>>>()?;
    let is_double = |name: &str| doubles.iter().any(|it| it.matches(name));
    earlier.retain(|it| !places.iter().any(|place| is_it(place, it)) && workspace.root.join(&it.0).is_file());
    earlier.retain(|it| !is_double(&it.1));
    let mut places = places;
    places.retain(|it| !options.functions.is_empty() || !is_double(&it.qualified_name));
    if earlier.is_empty() {
        return Ok(places);
    }
    let paths = Vec::from_iter(BTreeSet::from_iter(earlier.iter().map(|it| it.0.clone())));
    let mut all = workspace.store.built_functions()?;
    // The database may be newer than the tests.
    if !earlier.iter().all(|it| all.iter().any(|place| is_it(place, it))) {
        choose::functions(workspace, &VerifyOptions { paths, ..VerifyOptions::default() }, progress)?;
        all = workspace.store.built_functions()?;
    }
    all.retain(|place| places.contains(place) || earlier.iter().any(|it| is_it(place, it)));
    Ok(all)
}

/// The slots of the postconditions that pass a test.
fn slots_where(plan: &Plan, verified: &VerifyReport, test: fn(&Condition) -> bool) -> BTreeSet<u32> {
    let mut slots = BTreeSet::new();
    for (target, function) in plan.targets.iter().zip(&verified.functions) {
        for (slot, check) in target.check_slots().filter(|it| it.1.kind == FactKind::Postcondition) {
            let mut own = function.postconditions.iter().filter(|it| it.expr.as_ref() == Some(&check.expr));
            slots.extend(own.any(test).then_some(slot));
        }
    }
    slots
}

/// Makes the tests of one unit.
struct Writer<'w> {
    exploration: &'w Exploration,
    explored: &'w Explored,
    verified: &'w VerifyReport,
    bench: Bench<'w>,
}

impl<'w> Writer<'w> {
    /// The chosen functions that are this unit's to test: those that it calls, and the others of their files.
    fn targets(&self) -> Vec<&'w Target> {
        let (exploration, api) = (self.exploration, self.bench.api);
        let is_own =
            |target: &&Target| api.operations.iter().any(|it| it.is_target && it.place.file == target.place.file);
        exploration.plan.targets[..exploration.chosen].iter().filter(is_own).collect()
    }

    fn mutants(&self) -> Vec<u32> {
        let slots = self.targets().into_iter().flat_map(Target::mutant_slots);
        slots.filter(|slot| !self.bench.plan.dropped.contains_key(slot)).collect()
    }

    /// The inputs of the earlier tests, and more if the code or the options have changed. It brings the memory up to date.
    fn samples(&mut self, workspace: &Workspace, memory: &mut Memory, options: &VerifyOptions) -> Result<Vec<Sample>> {
        let (api, targets, mutants) = (self.bench.api, self.targets(), self.mutants());
        self.bench.progress.stage(&format!("choosing tests of {}", api.unit.unit), None);
        // The stored inputs grow with each search, so a new folder gets the same tests only if the database has them too.
        let (stamp, key) = (memory::stamp(api, &targets, options), format!("{}\ntests", api.unit.unit));
        let stored =
            workspace.store.generated_inputs(&key)?.pop().and_then(|it| serde_json::from_str::<Memory>(&it).ok());
        if let Some(stored) = stored.filter(|it| it.stamp == stamp && memory.stamp.is_empty()) {
            *memory = Memory { name: memory.name.clone(), ..stored };
        }
        let mut chosen = Vec::new();
        for (at, text) in memory.inputs.iter().enumerate() {
            let Some(input) = Stored::parse(vec![text.clone()], api).inputs.pop() else { continue };
            let Some(mut sample) = self.bench.sample(&input, Process::New)? else { continue };
            sample.subject = memory.subjects.get(at).map_or(sample.subject, |&it| it.min(sample.subject));
            chosen.push(sample);
        }
        let known_failures = self.known_failures();
        if memory.stamp == stamp {
            if known_failures.iter().any(|new| memory.known_failures.iter().all(|it| it.cause != new.cause)) {
                self.bench.progress.warn("a suspected bug is newer than the tests, which stay as they are until the code or the seed changes");
            }
            return Ok(chosen);
        }
        let points = |it: &&Target| (it.first_point..it.first_point + it.code.points.len() as u32).chain([it.slot]);
        let points = targets.iter().flat_map(points).collect();
        let mut selection = Selection { bench: &mut self.bench, chosen };
        selection.add(&self.explored.outcome.inputs, &points, &mutants, options.seed)?;
        let chosen = selection.chosen;
        memory.functions = targets.iter().map(|it| (it.place.file.clone(), it.place.qualified_name.clone())).collect();
        memory.inputs = Stored::texts(api, chosen.iter().map(|it| &it.input));
        memory.subjects = chosen.iter().map(|it| it.subject).collect();
        let is_used = |glob: &&String| {
            Pattern::new(glob).is_ok_and(|it| api.doubles.iter().any(|double| it.matches(&double.name)))
        };
        memory.stubs = options.stubs.iter().filter(is_used).cloned().collect();
        (memory.stamp, memory.known_failures) = (stamp, known_failures);
        workspace.store.set_generated_inputs(&key, &[serde_json::to_string(memory).unwrap_or_default()])?;
        Ok(chosen)
    }

    /// In the order of their functions.
    fn draft(&mut self, samples: &[Sample]) -> Result<Vec<Test>> {
        let mut wanted = vec![BTreeSet::new(); samples.len()];
        let api = self.bench.api;
        let has_fields = api.classes.iter().any(|it| it.fields.is_some());
        // A mutant that only a check or a field shows gets one of them asserted.
        for mutant in if self.bench.held.is_empty() && !has_fields { Vec::new() } else { self.mutants() } {
            let mut best = None;
            for (at, sample) in samples.iter().enumerate().filter(|it| it.1.reached.contains(&mutant)) {
                let Difference { is_fatal, mut bases } = self.bench.difference(sample, mutant, Process::New)?;
                select::keep_assertable(api, sample, &mut bases);
                let is_sure = |it: &Basis| !matches!(it, Basis::Check(..)) && !it.is_field(api, &sample.input);
                if is_fatal || bases.iter().any(|it| is_sure(it) || wanted[at].contains(it)) {
                    best = None;
                    break;
                }
                best = best.or(bases.last().map(|&basis| (at, basis)));
            }
            if let Some((at, basis)) = best {
                wanted[at].insert(basis);
            }
        }
        for &slot in self.bench.held {
            for (sample, wanted) in samples.iter().zip(&mut wanted) {
                if let Some(call) = self.bench.passing_call(&sample.input, slot, Process::New)? {
                    wanted.insert(Basis::Check(call, slot));
                    break;
                }
            }
        }
        // That a double is not called is worth saying where the same function calls it in another test.
        let subject = |it: &Sample| it.input.calls[it.subject].operation;
        for (sample, wanted) in samples.iter().zip(&mut wanted) {
            let alike = samples.iter().filter(|it| subject(it) == subject(sample));
            let counts = alike.flat_map(|it| it.calls_of_doubles(self.bench.api));
            wanted.extend(counts.filter(|it| it.1 > 0).map(|it| Basis::Calls(it.0)));
        }
        let targets = &self.exploration.plan.targets[..self.exploration.chosen];
        let (mut names, mut used, mut tests) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        for (sample, wanted) in samples.iter().zip(wanted) {
            if let Some(topic) = naming::topic(&mut self.bench, targets, (sample, samples), &mut used)? {
                tests.push(draft::draft(&mut self.bench, sample, &topic, wanted, &mut names)?);
            }
        }
        tests.sort_by_key(|test| targets.iter().position(|it| it.place.function_id == test.function));
        Ok(tests)
    }

    fn known_failures(&self) -> Vec<KnownFailure> {
        let (Explored { driver, outcome, .. }, api) = (self.explored, self.bench.api);
        let reporter = Reporter { driver, plan: self.bench.plan, shows_flags: self.exploration.shows_flags };
        let (mut known, mut names) = (Vec::<KnownFailure>::new(), BTreeSet::new());
        for case in &outcome.cases {
            let mut found = Found::default();
            reporter.report(std::slice::from_ref(case), &mut self.verified.functions.clone(), &mut found);
            let Some(finding) = found.findings.pop() else { continue };
            let stands = self.verified.findings.iter().any(|it| it.cause == finding.cause && !it.is_dismissed);
            // Where a callee breaks its condition, the calls alone would pass for fixed.
            let can_fail = finding.kind != FindingKind::ViolatedCondition || finding.calls.contains("assert(");
            if !stands || !can_fail || known.iter().any(|it| it.cause == finding.cause && it.calls == finding.calls) {
                continue;
            }
            let needs = match (finding.kind, &case.fault) {
                (FindingKind::ViolatedCondition, _) => "IN_ANY_BUILD",
                (FindingKind::Assert, _) => "WITH_ASSERTS",
                (_, Some(fault)) if fault.kind == FaultKind::Undefined => "WITH_UNDEFINED_SANITIZER",
                _ => "WITH_ADDRESS_SANITIZER",
            };
            let (script, suite) = (Script::new(api, &case.input, &case.trace), naming::suite(&finding.of));
            let name = naming::unique(&mut names, &suite, finding.kind.as_str());
            let ((headers, is_public), callbacks) =
                (draft::headers(api, &script), script.callbacks.into_values().collect());
            let (cause, calls) = (finding.cause, finding.calls);
            known.push(KnownFailure { suite, name, needs: needs.into(), cause, calls, callbacks, headers, is_public });
        }
        known
    }

    fn killed(&mut self, tests: &[Test]) -> Result<Vec<u32>> {
        self.bench.progress.stage("grading the tests", None);
        let mut killed = Vec::new();
        for mutant in self.mutants() {
            for test in tests.iter().filter(|it| it.sample.reached.contains(&mutant)) {
                if grade::is_killed_by(test, &self.bench.difference(&test.sample, mutant, Process::New)?) {
                    killed.push(mutant);
                    break;
                }
            }
        }
        Ok(killed)
    }
}
