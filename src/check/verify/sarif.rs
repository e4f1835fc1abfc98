//! A report as SARIF 2.1.0, which code hosts show beside the lines of a change.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::report::{VerifiedFunction, VerifyReport};
use crate::base::grade::MutantOutcome;
use crate::base::record::{Condition, ConditionStatus, digest};
use crate::check::generate::report::Finding;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

#[derive(Clone, Copy)]
struct Rule {
    id: &'static str,
    level: &'static str,
    text: &'static str,
}

const REGRESSION: Rule = Rule { id: "regression", level: "error", text: "A condition that held before is violated" };
const BUG: Rule = Rule { id: "suspected-bug", level: "error", text: "The code does not do what is stated of it" };
const VIOLATED: Rule = Rule { id: "violated-condition", level: "error", text: "A model's condition is violated" };
const UNCHECKED: Rule = Rule { id: "not-checked", level: "note", text: "A function or a condition was not checked" };
const SURVIVOR: Rule =
    Rule { id: "surviving-mutant", level: "warning", text: "The tests pass with a change to the code" };
const MISSED: Rule = Rule { id: "missed-mutant", level: "note", text: "No postcondition notices a change to the code" };
const FINDING: Rule =
    Rule { id: "finding", level: "error", text: "Calls that meet every precondition make the code fail" };
const QUESTION: Rule = Rule { id: "question", level: "note", text: "The code crashes, and may lack a precondition" };
const RULES: [Rule; 8] = [REGRESSION, BUG, VIOLATED, UNCHECKED, SURVIVOR, MISSED, FINDING, QUESTION];

impl VerifyReport {
    /// As a SARIF 2.1.0 log. Its paths start at the project's folder.
    pub fn to_sarif(&self) -> Value {
        let rule = |it: Rule| json!({"id": it.id, "shortDescription": {"text": it.text}, "defaultConfiguration": {"level": it.level}});
        let mut invocation = json!({"executionSuccessful": self.tests.failure().is_none()});
        if let Some(failure) = self.tests.failure() {
            let text = format!("{failure}:\n{}", self.tests.output);
            invocation["toolExecutionNotifications"] = json!([{"level": "error", "message": {"text": text}}]);
        }
        let crashes =
            self.crashes().map(|it| crash(FINDING, it)).chain(self.questions.iter().map(|it| crash(QUESTION, it)));
        json!({
            "$schema": SCHEMA,
            "version": "2.1.0",
            "runs": [{
                "tool": {"driver": {"name": "focal", "version": env!("CARGO_PKG_VERSION"), "rules": RULES.map(rule)}},
                "invocations": [invocation],
                "logicalLocations": Vec::from_iter(self.functions.iter().map(logical_location)),
                "results": Vec::from_iter(self.functions.iter().flat_map(results).chain(crashes)),
            }],
        })
    }
}

fn logical_location(function: &VerifiedFunction) -> Value {
    let place = &function.function;
    json!({
        "kind": "function",
        "name": place.name,
        "fullyQualifiedName": place.qualified_name,
        "properties": {"functionId": place.function_id, "file": place.file, "calls": function.calls},
    })
}

fn physical_location(file: &str, line: u32) -> Value {
    let uri = utf8_percent_encode(file, ESCAPED_IN_PATH).to_string();
    json!({"artifactLocation": {"uri": uri}, "region": {"startLine": line.max(1)}})
}

fn crash(rule: Rule, it: &Finding) -> Value {
    json!({
        "ruleId": rule.id,
        "level": rule.level,
        "message": {"text": format!("{}, after these calls:\n{}", it.cause, it.calls)},
        "locations": [{"physicalLocation": physical_location(&it.file, it.line)}],
        "partialFingerprints": {"subject/v1": digest([&*it.of.function_id.to_string(), &it.cause])},
        "suppressions": Vec::from_iter(it.is_dismissed.then(|| json!({"kind": "external"}))),
    })
}

fn rule_of(condition: &Condition) -> Option<Rule> {
    match condition.status {
        ConditionStatus::Violated if condition.is_regression() => Some(REGRESSION),
        ConditionStatus::Violated if condition.is_suspected_bug => Some(BUG),
        ConditionStatus::Violated => Some(VIOLATED),
        ConditionStatus::Unreached | ConditionStatus::Invalid => Some(UNCHECKED),
        _ => None,
    }
}

fn results(function: &VerifiedFunction) -> Vec<Value> {
    let (place, mut results) = (&function.function, Vec::new());
    // `subject` knows a result again when its line has moved.
    let result = |rule: Rule, line: u32, subject: &str, text: String| {
        json!({
            "ruleId": rule.id,
            "level": rule.level,
            "message": {"text": format!("{}: {text}", place.qualified_name)},
            "locations": [{
                "physicalLocation": physical_location(&place.file, line),
                "logicalLocations": [logical_location(function)],
            }],
            "partialFingerprints": {"subject/v1": digest([&*place.function_id.to_string(), subject])},
        })
    };
    if let Some(reason) = function.why_unchecked() {
        results.push(result(UNCHECKED, place.start_line, "", reason));
    }
    for (title, condition) in function.conditions() {
        let (Some(rule), Some(evidence)) = (rule_of(condition), &condition.evidence) else { continue };
        let text = format!("{title} is {}. {}", condition.status, condition.finding().unwrap_or_default());
        let mut result = result(rule, evidence.line.unwrap_or(place.start_line), &title, text);
        if evidence.is_dismissed {
            result["suppressions"] = json!([{"kind": "external"}]);
        }
        results.push(result);
    }
    for mutant in &function.mutants {
        let (rule, text) = match (mutant.killed, mutant.outcome) {
            (Some(false), _) => (SURVIVOR, "the tests pass"),
            (_, MutantOutcome::Missed) => (MISSED, "no postcondition fails"),
            _ => continue,
        };
        results.push(result(rule, mutant.line, &mutant.change, format!("{text} when {}", mutant.change)));
    }
    results
}
