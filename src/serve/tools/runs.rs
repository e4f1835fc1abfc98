//! The tools that compile and run code. None takes a command or a flag, and their replies keep to what is left to do.

use std::num::{NonZeroU32, NonZeroU64};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use super::table::{arguments, selector};
use super::{Context, Reply, wording};
use crate::base::error::{Error, Result};
use crate::{
    ConditionStatus, CoveredBranch, Finding, Mutant, Place, Tests, TrialOptions, VerifiedFunction, VerifyOptions, text,
};

/// For each source file. A longer search belongs in a shell.
const MAX_SECONDS: u32 = 300;

/// For each function, as `focal test` has it.
const MUTANTS_FOR_TESTS: u32 = 20;

arguments! {
    struct Verify {
        functions: Option<Vec<String>>,
        file: Option<String>,
        paths: Option<Vec<String>>,
        changed: Option<String>,
        seconds: Option<NonZeroU32>,
        runs: Option<NonZeroU64>,
        seed: Option<u64>,
        mutants: Option<u32>,
        stubs: Option<Vec<String>>,
    }
    struct Test {
        out: String,
        functions: Option<Vec<String>>,
        file: Option<String>,
        paths: Option<Vec<String>>,
        changed: Option<String>,
        seconds: Option<NonZeroU32>,
        runs: Option<NonZeroU64>,
        seed: Option<u64>,
        mutants: Option<u32>,
        stubs: Option<Vec<String>>,
    }
    struct TryTest { function: String, file: Option<String>, test: String, stubs: Option<Vec<String>>, mutants: Option<u32> }
}

fn place(function: &Place) -> String {
    format!("{} ({}:{})", function.qualified_name, function.file, function.start_line)
}

fn branches<'b>(branches: impl IntoIterator<Item = &'b CoveredBranch>) -> Vec<String> {
    branches.into_iter().map(|it| format!("line {}: `{}` {}", it.line, it.condition, it.direction)).collect()
}

fn mutants<'m>(mutants: impl IntoIterator<Item = &'m Mutant>) -> Vec<String> {
    mutants.into_iter().map(|it| format!("line {}: {}", it.line, it.change)).collect()
}

/// Without the fields that are null or empty lists.
fn compact(mut value: Value) -> Value {
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|_, it| !it.is_null() && it.as_array().is_none_or(|items| !items.is_empty()));
    }
    value
}

fn function(it: &VerifiedFunction) -> Value {
    let with_status = |status| it.conditions().filter(move |(_, condition)| condition.status == status);
    let titles = |status| Vec::from_iter(with_status(status).map(|(title, _)| title));
    let violated = with_status(ConditionStatus::Violated).map(|(title, condition)| {
        let calls = condition.evidence.as_ref().and_then(|it| it.calls.as_ref());
        compact(json!({ "condition": title, "is_suspected_bug": condition.is_suspected_bug, "calls": calls }))
    });
    let all = it.coverage.iter().flat_map(|it| &it.branches);
    compact(json!({
        "function": place(&it.function),
        "skipped": it.skipped,
        "calls": it.calls,
        "held": titles(ConditionStatus::Held),
        "violated": Vec::from_iter(violated),
        "unreached": titles(ConditionStatus::Unreached),
        "invalid": titles(ConditionStatus::Invalid),
        "branches": it.coverage.as_ref().map(|it| it.branches.len()),
        "open_branches": branches(all.filter(|it| !it.is_taken)),
        "surviving_mutants": mutants(it.mutants.iter().filter(|it| it.killed == Some(false))),
    }))
}

fn findings(all: &[Finding]) -> Vec<Value> {
    let one = |it: &Finding| json!({ "kind": it.kind, "file": it.file, "line": it.line, "cause": it.cause, "calls": it.calls });
    all.iter().filter(|it| !it.is_dismissed).map(one).collect()
}

impl Verify {
    fn options(self) -> Result<VerifyOptions> {
        let functions: Vec<_> = self.functions.iter().flatten().map(|name| selector(name, &self.file)).collect();
        let paths = self.paths.unwrap_or_default();
        if functions.is_empty() && paths.is_empty() && self.changed.is_none() {
            return Err(Error::Invalid(wording::messages().run_needs.clone()));
        }
        if self.seconds.is_some_and(|it| it.get() > MAX_SECONDS) {
            return Err(Error::Invalid(format!("`seconds` may be at most {MAX_SECONDS}")));
        }
        let seconds = self.seconds.map(NonZeroU32::get).or(self.runs.map(|_| MAX_SECONDS));
        Ok(VerifyOptions {
            functions,
            paths,
            changed: self.changed,
            time: seconds.map(|it| Duration::from_secs(it.into())),
            runs: self.runs.map(NonZeroU64::get),
            seed: self.seed.unwrap_or_default(),
            mutants: self.mutants.unwrap_or_default(),
            stubs: self.stubs.unwrap_or_default(),
            ..VerifyOptions::default()
        })
    }
}

pub(super) fn verify(context: &Context, arguments: Verify) -> Result<Reply> {
    let report = context.project.verify(&Tests::Generated, &arguments.options()?, context.progress)?;
    if !context.is_json {
        return Reply::text(&report, text::write_verification);
    }
    let stubs: Vec<_> = report.generated.iter().flat_map(|it| &it.stubs_reached).collect();
    Reply::json(compact(json!({
        "has_failed": report.has_failed(),
        "conditions": report.conditions,
        "mutants": report.mutants,
        "findings": findings(&report.findings),
        "questions": findings(&report.questions),
        "functions": Vec::from_iter(report.functions.iter().map(function)),
        "undefined_callees": stubs,
    })))
}

/// A folder below the project's, reached through no link and no hidden folder.
fn folder_within(root: &Path, out: &str) -> Result<PathBuf> {
    let (mut folder, refusal) = (root.to_owned(), || Error::Invalid(wording::messages().out_needs.clone()));
    let out = Path::new(out);
    for part in out.strip_prefix(root).unwrap_or(out).components().filter(|it| *it != Component::CurDir) {
        let Component::Normal(name) = part else { return Err(refusal()) };
        folder.push(name);
        if name.to_string_lossy().starts_with('.') || folder.is_symlink() {
            return Err(refusal());
        }
    }
    if folder == root || folder.join("support").is_symlink() { Err(refusal()) } else { Ok(folder) }
}

pub(super) fn test(context: &Context, arguments: Test) -> Result<Reply> {
    let Test { out, functions, file, paths, changed, seconds, runs, seed, mutants: most, stubs } = arguments;
    let folder = folder_within(context.project.root(), &out)?;
    let most = most.or(Some(MUTANTS_FOR_TESTS));
    let options = Verify { functions, file, paths, changed, seconds, runs, seed, mutants: most, stubs }.options()?;
    let report = context.project.test(&options, &folder, context.progress)?;
    if !context.is_json {
        return Reply::text(&report, text::write_tests);
    }
    let functions = report.functions.iter().map(|it| {
        compact(json!({
            "function": place(&it.function),
            "skipped": it.skipped,
            "tests": it.tests.len(),
            "branches": it.coverage.as_ref().map(|it| it.branches.len()),
            "open_branches": it.open_branches,
            "mutants": it.mutants,
            "surviving_mutants": mutants(&it.surviving_mutants),
        }))
    });
    Reply::json(compact(json!({
        "folder": out,
        "files": report.files,
        "failures": report.failures,
        "kept": report.kept,
        "findings": findings(&report.findings),
        "functions": Vec::from_iter(functions),
    })))
}

/// What the test printed is left out, since it can print any file.
pub(super) fn try_test(context: &Context, arguments: TryTest) -> Result<Reply> {
    let options = TrialOptions { stubs: arguments.stubs.unwrap_or_default(), mutants: arguments.mutants };
    let function = selector(&arguments.function, &arguments.file);
    let mut report = context.project.try_test(&function, &arguments.test, &options, context.progress)?;
    if !context.is_json {
        report.output.clear();
        return Reply::text(&report, text::write_trial);
    }
    Reply::json(json!({
        "function": place(&report.function),
        "compiles": report.compiles,
        "passes": report.passes,
        "runs_passed": report.runs_passed,
        "errors": report.errors,
        "calls_function": report.calls_function,
        "has_baseline": report.has_baseline,
        "added_branches": branches(&report.added_branches),
        "open_branches": branches(&report.open_branches),
        "mutants_tried": report.mutants_tried,
        "mutants_killed": report.mutants_killed,
        "added_mutants": mutants(&report.added_mutants),
        "surviving_mutants": mutants(&report.surviving_mutants),
    }))
}
