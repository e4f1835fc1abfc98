//! Builds and runs a suite as its users will, and drops what does not compile or pass.
//!
//! The builds differ in compiler, optimization, addresses, fresh memory, environment and date, so a value that depends on
//! one of those fails in some. A round that fails drops an assertion or a test, or prepares one once, so the rounds end.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::bench::Basis;
use super::draft::Line;
use super::files;
use super::framework::Framework;
use super::suite::{Part, Source, Suite};
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::check::guard::{self, Guard};
use crate::check::program::Folder;
use crate::compile::{self, Output, diagnostics};

const BUILD_TIME: Duration = Duration::from_secs(1800);
const RUN_TIME: Duration = Duration::from_secs(300);
const MAX_PRINTED_BYTES: u64 = 16 << 20;
/// The last build runs once for each, so a result that is one of a few by chance shows too. The C library fills fresh memory
/// with the byte's complement, or with nothing for 0. As a number, that is then zero, small or huge, and of either sign.
const PERTURBATIONS: [u8; 8] = [90, 0, 128, 255, 190, 1, 192, 254];

/// The driver had none of these.
const ENVIRONMENT: &str = "HOME=/nowhere USER=nobody LOGNAME=nobody PATH=/nowhere SHELL=/nowhere TERM=xterm LANG=C.UTF-8 \
    TZ=FAR-9 GLIBC_TUNABLES=glibc.malloc.tcache_count=0 UBSAN_OPTIONS=halt_on_error=1:symbolize=0 \
    ASAN_OPTIONS=detect_leaks=0:symbolize=0:detect_odr_violation=0:allocator_may_return_null=1";

/// What `focal_trial.c` and the guards' substitutes print, and the statement that such a test needs.
const PREPARATIONS: [(&str, &str); 2] = [
    ("focal: the test uses files", "focal_enter_empty_folder();"),
    ("focal: memory leak", "focal_allow_leaks(); /* No call is known that frees all that this makes. */"),
];
const REACHES_OUTSIDE: &str = "focal: the test reaches outside";

struct Build {
    name: &'static str,
    /// Those for C and C++, if not the user's. Such a build is left out where the project's code fails with it.
    compilers: Option<[&'static str; 2]>,
    flags: &'static str,
}

const BUILDS: [Build; 3] = [
    Build { name: "sanitized", compilers: None, flags: "-O0 -fsanitize=address,undefined -fno-sanitize=vptr" },
    Build { name: "clang", compilers: Some(["clang", "clang++"]), flags: "-O2 -ftrivial-auto-var-init=pattern" },
    Build { name: "optimized", compilers: None, flags: "-O2 -DNDEBUG" },
];

pub(super) struct Trial<'t> {
    folder: Folder<'t>,
    root: &'t Path,
    room: PathBuf,
    guard: Guard,
    progress: &'t dyn Progress,
}

impl<'t> Trial<'t> {
    pub fn new(scratch: &Path, root: &'t Path, progress: &'t dyn Progress) -> Result<Self> {
        let (mut folder, room) =
            (Folder::open_for_tests(&scratch.join("tests"), progress)?, scratch.join("tests-room"));
        folder.write("support/focal_trial.c", include_str!("templates/focal_trial.c"))?;
        for (name, text) in [guard::SUPPORT, guard::SUBSTITUTES] {
            folder.write(&format!("support/{name}"), text)?;
        }
        std::fs::create_dir_all(&room).map_err(Error::io("create", &room))?;
        Ok(Self { folder, root, guard: Guard::new(&room)?, room, progress })
    }

    /// Leaves what passes, in the project's framework if it passes there. The inner error says why nothing can be built.
    pub fn settle(&mut self, suite: &mut Suite) -> Result<Result<(), String>> {
        for build in &BUILDS {
            self.progress.stage(&format!("trying {}, {}", suite.file_name(), build.name), None);
            match self.rounds(suite, build)? {
                Err(reason) if build.compilers.is_none() => return Ok(Err(reason)),
                _ => {}
            }
        }
        let Some(name) = suite.driver.target.api.unit.test_framework.clone() else { return Ok(Ok(())) };
        let (build, mut trouble) = (&BUILDS[BUILDS.len() - 1], None);
        for framework in Framework::candidates(&name, self.root) {
            self.progress.stage(&format!("trying {} with {name}", suite.file_name()), None);
            suite.framework = Some(framework);
            let output = self.make(suite, build)?;
            if !output.succeeded() {
                trouble.get_or_insert_with(|| diagnostics::first_error(&output.text).to_owned());
            } else if self.run(suite, build, PERTURBATIONS[0])?.0 {
                return Ok(Ok(()));
            } else {
                trouble = Some("they do not pass in one process".into());
            }
        }
        suite.framework = None;
        if let Some(trouble) = trouble {
            self.progress.warn(&format!("the tests in {} do without {name}: {trouble}", suite.file_name()));
        }
        Ok(Ok(()))
    }

    fn rounds(&mut self, suite: &mut Suite, build: &Build) -> Result<Result<(), String>> {
        loop {
            let (source, output) = (suite.source(), self.make(suite, build)?);
            if output.succeeded() {
                if let Some(outcome) = self.runs(suite, &source, build)? {
                    return Ok(outcome);
                }
                continue;
            }
            let (file, errors) = (suite.file_name(), diagnostics::errors(&output.text));
            let places = errors.iter().flat_map(|it| &it.places).filter(|it| it.0 == file);
            let mut parts: BTreeSet<_> = places.map(|it| source.part_at(it.1)).collect();
            let is_condition = |part: &Part| matches!(*part, Part::Line(test, line) if is_of_condition(&suite.tests[test].lines[line]));
            if !suite.includes_unit
                && build.compilers.is_none()
                && (parts.is_empty() || !parts.iter().all(is_condition))
            {
                suite.includes_unit = true;
                continue;
            }
            // The tests' lines fail too if this compiler refuses the project's own.
            let is_refused =
                build.compilers.is_some() && errors.iter().any(|it| it.places.iter().all(|it| it.0 != file));
            parts.remove(&Part::Other);
            if parts.is_empty() || is_refused {
                return Ok(Err(format!("its tests do not build: {}", diagnostics::first_error(&output.text))));
            }
            drop_parts(suite, &parts);
        }
    }

    /// Absent if the suite had to be changed.
    fn runs(&self, suite: &mut Suite, source: &Source, build: &Build) -> Result<Option<Result<(), String>>> {
        let start = Instant::now();
        let count = if build.name == BUILDS[BUILDS.len() - 1].name { PERTURBATIONS.len() } else { 1 };
        for &perturbation in &PERTURBATIONS[..count] {
            let printed = self.run(suite, build, perturbation)?.1;
            if !printed.contains(" passed, ") {
                let last = printed.lines().last().unwrap_or_default();
                return Ok(Some(Err(format!("the program of its tests does not run: {last}"))));
            }
            if prepare(suite, &printed) || drop_failing(suite, source, &printed) {
                return Ok(None);
            }
            if start.elapsed() > RUN_TIME / 10 {
                break;
            }
        }
        Ok(Some(Ok(())))
    }

    fn make(&mut self, suite: &Suite, build: &Build) -> Result<Output> {
        files::write(&mut self.folder, self.root, suite)?;
        let (out, jobs) =
            (format!("build/{}", build.name), std::thread::available_parallelism().map_or(1, usize::from));
        let guard = if self.guard.guards.are_whole() { " focal_guard" } else { "" };
        let strict = if suite.driver.target.api.unit.is_cpp() || suite.includes_unit {
            "-w"
        } else {
            "-Werror=implicit-function-declaration"
        };
        let mut command = Command::new("make");
        command.args([
            format!("-skj{jobs}"),
            format!("{out}/{}", suite.name),
            format!("OUT={out}"),
            format!("CFLAGS={}", build.flags),
            format!("CXXFLAGS={}", build.flags),
            format!("TEST_FLAGS={strict}"),
            "SUPPORT_FLAGS=-fno-sanitize=all".into(),
            format!("MORE_SUPPORT=focal_trial focal_substitutes{guard}"),
        ]);
        command.args(build.compilers.iter().flat_map(|[c, cpp]| [format!("CC={c}"), format!("CXX={cpp}")]));
        command.current_dir(&self.folder.path).env("LC_ALL", "C").env_remove("MAKEFLAGS").env_remove("MAKELEVEL");
        compile::run(&mut command, BUILD_TIME, self.progress, &|| false)
    }

    /// Whether it succeeded, and what it printed.
    fn run(&self, suite: &Suite, build: &Build, perturbation: u8) -> Result<(bool, String)> {
        let path = self.folder.path.join("build").join(build.name).join(&suite.name);
        let (reader, writer) = std::io::pipe().map_err(Error::io("run", &path))?;
        let mut command = Command::new(&path);
        command.stdin(Stdio::piped()).stdout(writer.try_clone().map_err(Error::io("run", &path))?).stderr(writer);
        command.envs(ENVIRONMENT.split_whitespace().filter_map(|it| it.split_once('='))).env("TMPDIR", &self.room);
        command.env(
            "FOCAL_CONTAINED_CALLS",
            String::from_iter(guard::contained_calls().iter().map(|it| format!(" {it}"))),
        );
        command.env("MALLOC_PERTURB_", perturbation.to_string());
        let guard = &self.guard;
        let mut child = if guard.guards.are_whole() { guard.spawn(command) } else { guard.spawn_unguarded(command) }?;
        drop(child.stdin.take());
        let reading = std::thread::spawn(move || {
            let mut printed = Vec::new();
            // What came before an error is all there is.
            let _ = reader.take(MAX_PRINTED_BYTES).read_to_end(&mut printed);
            String::from_utf8_lossy(&printed).into_owned()
        });
        let start = Instant::now();
        let status = loop {
            let status = child.try_wait().map_err(Error::io("run", &path))?;
            if self.progress.is_cancelled() {
                return Err(Error::Cancelled);
            }
            if status.is_some() || start.elapsed() > RUN_TIME {
                break status;
            }
            std::thread::sleep(Duration::from_millis(10));
        };
        drop(child);
        Ok((status.is_some_and(|it| it.success()), reading.join().unwrap_or_default()))
    }
}

fn is_of_condition(line: &Line) -> bool {
    matches!(line, Line::Saved(..) | Line::Assertion { basis: Basis::Check(..), .. })
}

/// A test goes whole if one of its statements is among them.
fn drop_parts(suite: &mut Suite, parts: &BTreeSet<Part>) {
    let count = suite.tests.len() + suite.known_failures.len();
    for (at, mut test) in std::mem::take(&mut suite.tests).into_iter().enumerate() {
        let is_blamed = |place| parts.contains(&Part::Line(at, place));
        if !test.lines.iter().enumerate().any(|(place, line)| is_blamed(place) && matches!(line, Line::Code(_))) {
            suite.dropped_assertions += test.drop_lines(|place, _| is_blamed(place));
            suite.tests.push(test);
        }
    }
    let known = std::mem::take(&mut suite.known_failures).into_iter().enumerate();
    suite.known_failures = known.filter(|it| !parts.contains(&Part::KnownFailure(it.0))).map(|it| it.1).collect();
    suite.dropped_tests += count - suite.tests.len() - suite.known_failures.len();
}

/// What was printed between the verdict that ends in `end`, and the one before it.
fn printed_before<'p>(printed: &'p str, end: &str) -> &'p str {
    let verdicts = ["ok     ", "FAILED ", "KNOWN FAILURE ", "FIXED  "];
    let Some(at) = verdicts.iter().find_map(|it| printed.find(&format!("{it}{end}"))) else { return "" };
    &printed[verdicts.iter().filter_map(|it| printed[..at].rfind(it)).max().unwrap_or(0)..at]
}

/// Drops the tests that must not run with no guards, and gives others what they need. Says whether anything changed.
fn prepare(suite: &mut Suite, printed: &str) -> bool {
    let (count, mut has_changed) = (suite.tests.len() + suite.known_failures.len(), false);
    suite.tests.retain_mut(|test| {
        let own = printed_before(printed, &format!("{}\n", test.title()));
        for (sign, statement) in PREPARATIONS {
            if own.contains(sign) && !test.preparations.contains(&statement) {
                test.preparations.push(statement);
                has_changed = true;
            }
        }
        !own.contains(REACHES_OUTSIDE)
    });
    suite.known_failures.retain_mut(|known| {
        let own =
            [':', ' '].map(|end| printed_before(printed, &format!("{}.{}{end}", known.suite, known.name))).concat();
        let (sign, statement) = PREPARATIONS[0];
        if own.contains(sign) && !known.calls.starts_with(statement) {
            known.calls = format!("{statement}\n{}", known.calls);
            has_changed = true;
        }
        !own.contains(REACHES_OUTSIDE)
    });
    let dropped = count - suite.tests.len() - suite.known_failures.len();
    suite.unconfined_tests += dropped;
    has_changed || dropped > 0
}

/// Says whether any test failed.
fn drop_failing(suite: &mut Suite, source: &Source, printed: &str) -> bool {
    let prefix = format!("{}:", suite.file_name());
    let line_of = |text: &str| text.split_once(&prefix)?.1.split_once(": expected ")?.0.parse().ok();
    let failed: BTreeSet<_> = printed.lines().filter_map(line_of).map(|line| source.part_at(line)).collect();
    let (mut parts, count) = (BTreeSet::new(), suite.tests.len());
    let mut hopeless = BTreeSet::new();
    for (at, test) in suite.tests.iter().enumerate() {
        if printed.contains(&format!("ok     {}\n", test.title())) {
            continue;
        }
        let all = || test.lines.iter().enumerate().map(|(place, line)| (Part::Line(at, place), line));
        let mut blamed: Vec<_> = all().map(|it| it.0).filter(|it| failed.contains(it)).collect();
        // It crashed, perhaps in a condition.
        if blamed.is_empty() {
            blamed.extend(all().filter(|it| is_of_condition(it.1)).map(|it| it.0));
        }
        hopeless.extend(blamed.is_empty().then(|| test.title()));
        parts.extend(blamed);
    }
    drop_parts(suite, &parts);
    let left = suite.tests.len();
    suite.tests.retain(|it| !hopeless.contains(&it.title()));
    suite.dropped_tests += left - suite.tests.len();
    !parts.is_empty() || suite.tests.len() < count
}
