//! A report as JUnit XML: a suite for each function, with a case for each condition, and one for the tests themselves.

use super::report::{VerifiedFunction, VerifyReport};
use crate::base::record::ConditionStatus;
use crate::base::terminal::printable;

enum Verdict {
    Passed,
    /// With the message, and more about it.
    Failed(String, String),
    Skipped(String),
}

struct Case {
    name: String,
    line: Option<u32>,
    verdict: Verdict,
}

impl VerifyReport {
    /// As JUnit XML.
    pub fn to_junit(&self) -> String {
        let verdict = self.tests.failure().map_or(Verdict::Passed, |it| Verdict::Failed(it, self.tests.output.clone()));
        let mut suites = vec![("tests", None, vec![Case { name: "the tests pass".into(), line: None, verdict }])];
        suites
            .extend(self.functions.iter().map(|it| (&*it.function.qualified_name, Some(&it.function.file), cases(it))));
        for it in self.crashes().filter(|it| !it.is_dismissed) {
            let verdict = Verdict::Failed(it.cause.clone(), it.reproducer.clone());
            suites.push((
                &it.function,
                Some(&it.file),
                vec![Case { name: it.cause.clone(), line: Some(it.line), verdict }],
            ));
        }

        let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
        xml += &format!("<testsuites name=\"focal verify\" {}>\n", counts(suites.iter().flat_map(|suite| &suite.2)));
        for (name, file, cases) in &suites {
            let name = escaped(name);
            xml += &format!("  <testsuite name=\"{name}\" {}>\n", counts(cases.iter()));
            for case in cases {
                xml += &format!("    <testcase classname=\"{name}\" name=\"{}\"", escaped(&case.name));
                if let (Some(file), Some(line)) = (file, case.line) {
                    xml += &format!(" file=\"{}\" line=\"{line}\"", escaped(file));
                }
                xml += &match &case.verdict {
                    Verdict::Passed => "/>\n".into(),
                    Verdict::Failed(message, more) => {
                        format!("><failure message=\"{}\">{}</failure></testcase>\n", escaped(message), escaped(more))
                    }
                    Verdict::Skipped(message) => format!("><skipped message=\"{}\"/></testcase>\n", escaped(message)),
                };
            }
            xml += "  </testsuite>\n";
        }
        xml + "</testsuites>\n"
    }
}

fn cases(function: &VerifiedFunction) -> Vec<Case> {
    let start = Some(function.function.start_line);
    if let Some(reason) = function.why_unchecked() {
        return vec![Case { name: "conditions".into(), line: start, verdict: Verdict::Skipped(reason) }];
    }
    let mut cases = Vec::new();
    for (name, condition) in function.conditions() {
        let finding = condition.finding().unwrap_or_default();
        let verdict = match condition.status {
            ConditionStatus::Held => Verdict::Passed,
            _ if condition.is_failing() => Verdict::Failed(finding, condition.text.clone()),
            status => Verdict::Skipped(format!("{status}: {finding}")),
        };
        cases.push(Case { name, line: condition.evidence.as_ref().and_then(|it| it.line).or(start), verdict });
    }
    cases
}

fn counts<'c>(cases: impl Iterator<Item = &'c Case> + Clone) -> String {
    let failures = cases.clone().filter(|case| matches!(case.verdict, Verdict::Failed(..))).count();
    let skipped = cases.clone().filter(|case| matches!(case.verdict, Verdict::Skipped(_))).count();
    format!("tests=\"{}\" failures=\"{failures}\" errors=\"0\" skipped=\"{skipped}\"", cases.count())
}

/// XML 1.0 has no way to write most control characters.
fn escaped(text: &str) -> String {
    let text = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;").replace('\n', "&#10;")
}
