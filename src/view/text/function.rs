//! A function's record, facts and call tree as text.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::{self, Write};

use crate::base::feedback::Crash;
use crate::base::model::{ConnectionType, Fact, FactKind, Incidental, Outcome, SymbolId};
use crate::base::record::Condition;
use crate::view::show::{Call, ClosureFunction, FunctionReport};

use super::counted;

/// A function's record, facts and call tree.
pub fn write_function(out: &mut dyn Write, report: &FunctionReport) -> io::Result<()> {
    writeln!(out, "{}", report.function)?;
    let mut section = |heading: &str, lines: Vec<String>| {
        if !lines.is_empty() {
            writeln!(out, "\n{heading}")?;
        }
        lines.iter().flat_map(|text| text.lines()).try_for_each(|line| writeln!(out, "  {line}"))
    };
    let author = match (&report.provider, &report.model) {
        (Some(provider), Some(model)) if provider != model => format!(" (by {provider} {model})"),
        (Some(provider), _) => format!(" (by {provider})"),
        _ => String::new(),
    };
    let summary = [
        Some(report.summary.clone()).filter(|summary| !summary.is_empty()),
        report.reason.as_ref().map(|reason| format!("[{}] {reason}; run `focal summarize`", report.state)),
        report.stale_callee.as_ref().map(|callee| {
            format!("[may be out of date] {callee}, or something that it calls, has changed; run `focal summarize`")
        }),
        (!report.shed.is_empty()).then(|| format!("Left out of the prompt: {}", report.shed.join("; "))),
    ];
    section(&format!("Summary{author}"), summary.into_iter().flatten().collect())?;
    section("Comment", report.comment.lines().map(Into::into).collect())?;
    section("Preconditions", report.preconditions.iter().map(condition).collect())?;
    section("Postconditions", report.postconditions.iter().map(condition).collect())?;
    section("In an earlier record, and seen to be false", report.earlier_violations.iter().map(condition).collect())?;
    section("Crashes", report.crashes.iter().map(crash).collect())?;
    section("Arguments", report.arguments.iter().map(|argument| format!("- {argument}")).collect())?;
    section("Facts", facts(&report.facts))?;
    let scenarios = report.scenarios.iter().map(|case| format!("- given:  {}\n  expect: {}", case.given, case.expect));
    section("Scenarios", scenarios.collect())?;
    section("Comment and code disagree", report.discrepancies.iter().map(|text| format!("- {text}")).collect())?;
    section(&format!("Call tree ({})", counted(report.closure.len(), "function")), tree(&report.closure))?;

    let calls = || report.closure.iter().flat_map(|function| &function.calls);
    let external: BTreeSet<_> =
        calls().filter(|call| call.outcome == Outcome::External).map(|call| &*call.callee_name).collect();
    section("External", Vec::from_iter((!external.is_empty()).then(|| Vec::from_iter(external).join(", "))))?;
    let is_cut = |call: &&Call| !matches!(call.outcome, Outcome::Followed | Outcome::External | Outcome::NotCalled);
    let cut: BTreeSet<_> = calls().filter(is_cut).map(unfollowed).collect();
    section("Not followed", cut.into_iter().collect())?;
    section("Other definitions, not chosen", report.alternatives.iter().map(ToString::to_string).collect())
}

fn condition(condition: &Condition) -> String {
    let line = condition.line.map(|line| format!(", line {line}")).unwrap_or_default();
    let expr = match (&condition.expr, &condition.expr_problem) {
        (Some(expr), _) if *expr != condition.text => format!("\n    {expr}"),
        (None, Some(problem)) => format!("\n    dropped {problem}"),
        _ => String::new(),
    };
    let finding = condition.finding().map(|finding| format!("\n    {finding}")).unwrap_or_default();
    format!("- {} [{}{line}, {}]{expr}{finding}", condition.text, condition.origin, condition.status)
}

fn crash(crash: &Crash) -> String {
    let verdict = match &crash.bug_reason {
        Some(reason) => format!("SUSPECTED BUG: {reason}"),
        None => "A precondition may be missing.".into(),
    };
    format!("- {}\n    {verdict}\n    {}", crash.cause, crash.reproducer.trim_end().replace('\n', "\n    "))
}

fn facts(facts: &[Fact]) -> Vec<String> {
    let of = |kind| facts.iter().filter(move |fact| fact.kind == kind);
    let effects = of(FactKind::Effect).map(|fact| {
        let effect = match fact.text.as_str() {
            "allocates" => "allocate",
            "frees" => "free",
            "locks" => "lock",
            "io" => "do I/O",
            "aborts" => "abort",
            other => other,
        };
        let via = fact.via.as_ref().map(|callee| format!(", through {callee}")).unwrap_or_default();
        let only = match fact.incidental {
            Some(Incidental::Assert) => ", only in an assert",
            Some(_) => ", only in logging",
            None => "",
        };
        format!("may {effect}{via} (line {}){only}", fact.line)
    });
    let returns = of(FactKind::Return).map(|fact| {
        let guard = fact.expr.as_ref().map(|guard| format!(" when {guard}")).unwrap_or_default();
        format!("{}{guard} (line {})", fact.text, fact.line)
    });
    let accesses = [FactKind::Reads, FactKind::Writes].into_iter().filter_map(|kind| {
        let names: Vec<_> = of(kind).map(|fact| fact.text.as_str()).collect();
        (!names.is_empty()).then(|| format!("{kind} {}", names.join(", ")))
    });
    let discarded =
        of(FactKind::DiscardedResult).map(|fact| format!("discards the result of {} (line {})", fact.text, fact.line));
    effects.chain(returns).chain(accesses).chain(discarded).collect()
}

/// Each function is expanded once, under its caller nearest to the root, which keeps a large cycle's tree shallow.
fn tree(closure: &[ClosureFunction]) -> Vec<String> {
    let Some(root) = closure.first() else { return Vec::new() };
    let by_id: HashMap<_, _> = closure.iter().map(|function| (function.function.function_id, function)).collect();
    let callee_of = |call: &Call| by_id.get(&call.callee_id.filter(|_| call.outcome == Outcome::Followed)?).copied();
    let mut parents: HashMap<SymbolId, SymbolId> = HashMap::new();
    for caller in closure {
        for callee in caller.calls.iter().filter_map(callee_of) {
            parents.entry(callee.function.function_id).or_insert(caller.function.function_id);
        }
    }

    let mut lines = vec![root.function.to_string()];
    let mut expanded = HashSet::from([root.function.function_id]);
    let mut path = vec![(root.function.function_id, distinct_calls(root).into_iter(), String::new())];
    while let Some((caller, calls, indent)) = path.last_mut() {
        let Some(call) = calls.next() else {
            path.pop();
            continue;
        };
        let (branch, below) = if calls.len() == 0 { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        let (caller, start, indent) = (*caller, format!("{indent}{branch}"), format!("{indent}{below}"));
        let Some(callee) = callee_of(call) else {
            lines.push(format!("{start}{}{}", unfollowed(call), manner(call)));
            continue;
        };
        let (id, its_calls) = (callee.function.function_id, distinct_calls(callee));
        let note = if path.iter().any(|step| step.0 == id) {
            " [recursion]"
        } else if its_calls.is_empty() {
            ""
        } else if parents.get(&id) == Some(&caller) && expanded.insert(id) {
            path.push((id, its_calls.into_iter(), indent));
            ""
        } else if expanded.contains(&id) {
            " [see above]"
        } else {
            " [see below]"
        };
        lines.push(format!("{start}{}{}{note}", callee.function, manner(call)));
    }
    lines
}

fn unfollowed(call: &Call) -> String {
    let at = call.callee_file.as_ref().zip(call.callee_line).map(|(file, line)| format!(" ({file}:{line})"));
    format!("{}{} [{}]", call.callee_name, at.unwrap_or_default(), boundary(call.outcome))
}

fn manner(call: &Call) -> String {
    let via = call.via_macro.as_ref().map(|name| format!(" via {name}")).unwrap_or_default();
    match call.connection_type {
        ConnectionType::Direct => via,
        other => format!("{via} [{other}]"),
    }
}

/// The first call of each function that `caller` calls, without those that it only mentions.
pub(super) fn distinct_calls(caller: &ClosureFunction) -> Vec<&Call> {
    let mut seen = std::collections::HashSet::new();
    let made = caller.calls.iter().filter(|call| call.outcome != Outcome::NotCalled);
    made.filter(|call| seen.insert((call.callee_id, &call.callee_name, call.outcome))).collect()
}

/// Why the closure does not go on at a call.
pub(super) fn boundary(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Depth => "cut by --depth",
        Outcome::StopAt => "cut by --stop-at",
        Outcome::TooManyTargets => "one of too many targets",
        Outcome::TestOnly => "only in tests",
        other => other.as_str(),
    }
}
